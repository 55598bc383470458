//! Where the lab keeps things.
//!
//! ```text
//! $LAB/base/            Debian 12, the lowest layer of a node in namespaces
//! $LAB/machine/         Debian 13: the root of a virtual machine, and its QEMU
//! $LAB/conda/           Kubernetes and etcd
//! $LAB/PACKAGE/         a program that only some scenarios need
//! $LAB/prepared/HASH/   our layer, and the disks that nodes start from
//! $LAB/nodes/CLUSTER/   the clusters that are up
//! ```

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::kind::Choice;

/// An installed lab.
#[derive(Clone)]
pub struct Lab {
    pub choice: Choice,
    pub base: PathBuf,
    pub conda: PathBuf,
    pub prepared: PathBuf,
}

impl Lab {
    /// Our files and programs, which are laid over Debian.
    pub fn layer(&self) -> PathBuf {
        self.prepared.join("layer")
    }
}

/// The lab's folder.
pub fn dir() -> PathBuf {
    let chosen = env::var_os("LAB").and_then(|dir| std::path::absolute(dir).ok());
    chosen.unwrap_or_else(|| "/var/tmp/inquest-lab".into())
}

pub fn clusters_dir() -> PathBuf {
    dir().join("nodes")
}

pub fn cluster_dir(name: &str) -> Result<PathBuf> {
    ensure!(
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
        "a cluster's name is made of letters, digits and dashes, unlike {name:?}"
    );
    Ok(clusters_dir().join(name))
}
