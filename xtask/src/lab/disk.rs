//! The prepared disks that nodes start from.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::kind::Kind;
use super::place::Lab;
use super::{machine, namespaces};

/// What a new node's disk holds.
#[derive(Clone, Copy)]
pub enum Disk {
    /// Debian and our layer.
    Bare,
    /// And every image, imported into the runtime.
    Plain,
    /// And all that kubeadm writes for `cp1` before the kubelet starts.
    ControlPlane,
    /// And the memory of a `cp1` that is Ready. Only machines have it: they take minutes to get there.
    Running,
}

impl Disk {
    pub fn dir(self, lab: &Lab) -> PathBuf {
        lab.prepared.join(match self {
            Self::Bare => "bare",
            Self::Plain => "plain",
            Self::ControlPlane => "control-plane",
            Self::Running => "running",
        })
    }

    pub fn copy_to(self, lab: &Lab, node: &Path) -> Result<()> {
        match lab.choice.kind() {
            Kind::Namespaces => namespaces::copy_disk(lab, &self.dir(lab), node),
            Kind::Machine => machine::copy_disk(lab, &self.dir(lab), node),
        }
    }
}
