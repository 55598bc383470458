//! The power is cut, and comes back.

use anyhow::Result;

use crate::lab::inquest::{Expected, Trial};
use crate::lab::node::Node;
use crate::lab::power::pull_plug;

fn cut(node: &Node) -> Result<()> {
    pull_plug(node.dir())?;
    node.power_on()
}

pub fn survived(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cut(&cp)?;
    trial.await_recovery(&cp)?;
    trial.linger(20)?;
    trial.diagnose(&[&cp], Expected::NoFailure).map(drop)
}

pub fn unsaved(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    // The new file's name reaches the disk with its folder. Its content is still only in memory.
    cp.run("cd /var/lib/kubelet; mv config.yaml /run; cp /run/config.yaml .; sync .")?;
    cut(&cp)?;
    cp.wait_for_journal("kubelet", "was empty")?;
    trial.expect("kubelet-config-invalid", &cp)
}
