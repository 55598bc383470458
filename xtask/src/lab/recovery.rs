//! Follows a report's next steps on a node, and sees whether it recovers.

use anyhow::{Context, Result};

use super::image::BUSYBOX;
use super::inquest::{Expected, Report, Trial};
use super::node::Node;

impl Trial<'_> {
    /// Runs one of the verdict's next steps as it is printed. They count from 0.
    pub fn follow(&self, report: &Report, step: usize, node: &Node) -> Result<()> {
        let command = report.text(&format!("/verdict/next_steps/{step}/command"));
        let command = command.with_context(|| format!("step {step} has no command"))?;
        self.say(&format!("on {}: {command}", node.name));
        node.run(command).map(drop)
    }

    /// Lets a fault go on, expects `class` on `node`, and takes the first step.
    pub fn diagnose_and_mend(&self, class: &str, node: &Node) -> Result<()> {
        self.linger(30)?;
        let report = self.diagnose(&[node], Expected::Verdict(class, &node.name))?;
        self.follow(&report, 0, node)
    }

    /// Waits until a new deployment has a ready pod, which takes every component of the node.
    pub fn await_recovery(&self, cp: &Node) -> Result<()> {
        cp.wait_for_api()?;
        cp.end_stale_leases()?;
        cp.wait(&format!(
            "kubectl create deployment proof --image {BUSYBOX} -- sleep 600"
        ))?;
        cp.wait(
            "api /apis/apps/v1/namespaces/default/deployments/proof | jq -e .status.readyReplicas",
        )?;
        self.say("a new deployment runs");
        Ok(())
    }
}

impl Node {
    /// Asks for a pod on this node, past the scheduler. A pod that cannot start shows many a fault.
    pub fn ask_for_pod(&self) -> Result<()> {
        self.wait(&format!(
            r#"kubectl run hello --image {BUSYBOX} --overrides '{{"spec": {{"nodeName": "{}"}}}}' -- sleep 600"#,
            self.name
        ))
    }
}
