//! Nodes on one bridge, removed when the value is dropped.

use std::cell::Cell;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::disk::Disk;
use super::kind::Kind;
use super::node::Node;
use super::place::{self, Lab};
use super::process::Process;
use super::{host, machine, power};

/// The first three parts of every address. There is no route beyond it.
pub const NETWORK: &str = "198.51.100";
/// The API's virtual address, and its name in every `/etc/hosts`.
pub const VIP: &str = "198.51.100.100";
pub const API_NAME: &str = "api-int.lab.test";

pub struct Cluster {
    pub lab: Lab,
    dir: PathBuf,
    label: String,
    created: Instant,
    kept: Cell<bool>,
}

impl Cluster {
    /// Makes the bridge. `label` starts each line of progress.
    pub fn create(lab: &Lab, name: &str, label: &str) -> Result<Self> {
        let dir = place::cluster_dir(name)?;
        fs::create_dir_all(place::clusters_dir())?;
        fs::create_dir(&dir).with_context(|| format!("cannot make the cluster {name}"))?;
        let cluster = Self {
            lab: lab.clone(),
            dir,
            label: label.to_owned(),
            created: Instant::now(),
            kept: Cell::new(false),
        };
        Process::remember(std::process::id(), &cluster.dir.join("owner"))?;
        cluster.start_switch()?;
        Ok(cluster)
    }

    /// The bridge lives in a network namespace that a sleeping process holds.
    fn start_switch(&self) -> Result<()> {
        let script = "ip link add br0 type bridge && ip link set br0 up && exec sleep infinity";
        let mut switch = Command::new("unshare")
            .args(["--net", "sh", "-c", script])
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot run unshare")?;
        Process::remember(switch.id(), &self.dir.join("switch"))?;
        host::wait_for("the bridge", || {
            ensure!(
                switch.try_wait()?.is_none(),
                "cannot make a bridge: the lab needs iproute2 and network namespaces"
            );
            Ok(fs::read_to_string(format!("/proc/{}/comm", switch.id()))? == "sleep\n")
        })
    }

    /// Boots a node with its runtime and our images, but no kubelet, at `198.51.100.NUMBER`.
    pub fn boot(&self, name: &str, number: u8) -> Result<Node> {
        self.boot_from(Disk::Plain, name, number)
    }

    pub fn boot_from(&self, disk: Disk, name: &str, number: u8) -> Result<Node> {
        let dir = self.dir.join(name);
        let address = format!("{NETWORK}.{number}");
        fs::create_dir(&dir)?;
        disk.copy_to(&self.lab, &dir)?;
        if self.lab.choice.kind() == Kind::Machine && matches!(disk, Disk::Plain) {
            host::write(&dir.join(machine::LESSER), "")?;
        }

        let machine_id = fs::read_to_string("/proc/sys/kernel/random/uuid")?.replace('-', "");
        let hosts =
            format!("127.0.0.1 localhost\n::1 localhost\n{address} {name}\n{VIP} {API_NAME}\n");
        let kubelet = format!("KUBELET_EXTRA_ARGS=--node-ip={address}\n");
        for (file, content) in [
            ("address", address.clone()),
            ("upper/etc/lab/address", address),
            ("upper/etc/hostname", format!("{name}\n")),
            ("upper/etc/machine-id", machine_id),
            ("upper/etc/hosts", hosts),
            ("upper/etc/default/kubelet", kubelet),
        ] {
            host::write(&dir.join(file), content)?;
        }
        let node = Node::at(dir)?;
        node.power_on()?;
        self.say(&format!("{name} booted"));
        Ok(node)
    }

    /// A folder of the host that goes with the cluster.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn say(&self, text: &str) {
        let seconds = self.created.elapsed().as_secs();
        eprintln!("[{} +{seconds}s] {text}", self.label);
    }

    /// Leaves the nodes up after this process has ended.
    pub fn keep(&self) -> Result<()> {
        self.kept.set(true);
        let name = host::name_of(&self.dir);
        self.say(&format!(
            "kept: `cargo xtask lab exec {name} NODE`, then `cargo xtask lab down {name}`"
        ));
        host::remove(&self.dir.join("owner"))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if !self.kept.get()
            && let Err(error) = remove(&self.dir)
        {
            self.say(&format!("cannot clean up: {error:#}"));
        }
    }
}

/// Ends a cluster's processes and removes its disks.
pub fn remove(dir: &Path) -> Result<()> {
    for node in host::folders(dir)? {
        power::pull_plug(&node)?;
    }
    if let Some(switch) = Process::recall(&dir.join("switch")) {
        switch.kill()?;
    }
    host::remove(dir)
}

/// Removes the clusters of runs that were killed before they could.
pub fn remove_abandoned() -> Result<()> {
    for dir in host::folders(&place::clusters_dir())? {
        let owner = dir.join("owner");
        let named = fs::metadata(&owner).is_ok_and(|file| file.len() > 0);
        if named && Process::recall(&owner).is_none() {
            remove(&dir)?;
        }
    }
    Ok(())
}
