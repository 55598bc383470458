//! A node that is a virtual machine, under QEMU's software emulation.
//!
//! Its disk is `disk.qcow2`. The files of `upper/` are laid over that at its first boot.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rustix::process::{Pid, setpriority_process};

use super::host;
use super::kind::Kind;
use super::node::Node;
use super::place::Lab;
use super::process::Process;

const DISK: &str = "disk.qcow2";
const BARE: &str = "bare.raw";
/// The name of the state that a disk holds, if it was taken from a running machine.
const SNAPSHOT: &str = "running";
/// In the folder of a node that is no control plane. It gets one core, and yields the host's.
pub const LESSER: &str = "lesser";
/// In a cluster's folder: by how many seconds its machines' clocks are behind the host's.
const LAG: &str = "../lag";

pub fn write_bare_disk(lab: &Lab, disk: &Path) -> Result<()> {
    fs::create_dir_all(disk)?;
    symlink(&lab.base, disk.join("base"))?;
    host::output_of(Kind::Machine.plumbing("root", disk).arg(lab.layer())).map(drop)
}

/// Gives a node a disk that keeps its own writes, and reads all else from `disk`.
pub fn copy_disk(lab: &Lab, disk: &Path, node: &Path) -> Result<()> {
    symlink(&lab.base, node.join("base"))?;
    if disk.join(SNAPSHOT).exists() {
        // QEMU loads a state only from the disk that it writes to.
        fs::copy(disk.join(DISK), node.join(DISK))?;
        return host::write(&node.join(SNAPSHOT), "");
    }
    let (file, format) = if disk.join(BARE).exists() {
        (BARE, "raw")
    } else {
        (DISK, "qcow2")
    };
    host::output_of(
        Kind::Machine
            .plumbing("disk", node)
            .arg(disk.join(file))
            .arg(format),
    )
    .map(drop)
}

/// Takes over the disk of a machine that is off.
pub fn take_disk(node: &Path, disk: &Path) -> Result<()> {
    fs::create_dir_all(disk)?;
    Ok(fs::rename(node.join(DISK), disk.join(DISK))?)
}

/// Ends a machine, and takes over its disk with its memory. Each copy goes on from this moment.
pub fn take_snapshot(node: &Node, disk: &Path) -> Result<()> {
    let qemu = node.process().context("the node is off")?;
    let mut monitor = UnixStream::connect(node.dir().join("monitor"))?;
    write!(monitor, "savevm {SNAPSHOT}\nquit\n")?;
    let mut answer = String::new();
    monitor.read_to_string(&mut answer)?;
    ensure!(!answer.contains("Error"), "no snapshot: {answer}");
    host::wait_for("QEMU's end", || Ok(!qemu.lives()))?;
    take_disk(node.dir(), disk)?;
    host::write(&disk.join(SNAPSHOT), "")
}

/// Returns once the machine takes commands.
pub fn boot(node: &Node) -> Result<()> {
    let dir = node.dir();
    let number = node.address.rsplit('.').next().unwrap_or_default();
    let lag = fs::read_to_string(dir.join(LAG)).map_or(Ok(0), |lag| lag.parse())?;
    let now = Timestamp::now() - SignedDuration::from_secs(lag);
    let clock = format!("base={},clock=vm", now.strftime("%FT%T"));
    let mut qemu = Kind::Machine.plumbing("boot", dir);
    qemu.args([number, "-rtc", &clock]);
    // Emulated cores wait for each other in a spin, so a host with fewer real ones grinds to a halt.
    let is_lesser = dir.join(LESSER).exists();
    if is_lesser {
        qemu.args(["-smp", "1"]);
    }
    let resumes = dir.join(SNAPSHOT).exists();
    if resumes {
        qemu.args(["-loadvm", SNAPSHOT]);
        host::remove(&dir.join(SNAPSHOT))?;
    }

    // The connection to the last boot would take commands, and never answer.
    host::remove(&dir.join("entry"))?;
    let log = dir.join("boot.log");
    let mut qemu = qemu
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .spawn()?;
    if is_lesser {
        setpriority_process(Some(Pid::from_child(&qemu)), 10)?;
    }
    Process::remember(qemu.id(), &dir.join("pid"))?;
    host::wait_for("the machine's boot", || {
        let ended = qemu.try_wait()?.is_some();
        ensure!(!ended, "no boot: {}", fs::read_to_string(&log)?);
        node.holds("true")
    })?;

    if resumes {
        // Its clock went on from the snapshot. Machines that boot later take their time from it.
        let own: i64 = node.run("date +%s")?.parse()?;
        let lag = Timestamp::now().as_second() - own;
        host::write(&dir.join(LAG), lag.to_string())?;
        // It keeps the snapshot's id, or its next boot would be taken for a new node's first.
        node.download("/etc/machine-id", &dir.join("upper/etc/machine-id"))?;
    }
    Ok(())
}
