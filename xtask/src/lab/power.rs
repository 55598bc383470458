//! Switches a node of either kind on and off.

use std::path::Path;

use anyhow::{Context, Result};

use super::kind::Kind;
use super::node::Node;
use super::process::Process;
use super::{cgroups, host, machine, namespaces};

impl Node {
    pub fn power_on(&self) -> Result<()> {
        match Kind::of(self.dir()) {
            Kind::Namespaces => namespaces::boot(self)?,
            Kind::Machine => machine::boot(self)?,
        }
        self.wait("[[ $(timeout 5 systemctl is-system-running --wait) =~ running|degraded ]]")
    }

    /// Shuts down in order, and keeps the disk.
    pub fn power_off(&self) -> Result<()> {
        let process = self.process().context("the node is off")?;
        // The shutdown may end this command before it returns.
        self.holds("kill -s RTMIN+4 1")?;
        host::wait_for("the shutdown", || Ok(!process.lives()))?;
        pull_plug(self.dir())
    }
}

/// Ends the node in `dir` at once. A machine loses what it had not yet written to its disk.
pub fn pull_plug(dir: &Path) -> Result<()> {
    if let Some(process) = Process::recall(&dir.join("pid")) {
        process.kill()?;
    }
    cgroups::remove(&dir.join("cgroups"))
}
