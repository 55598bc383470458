//! A node that is systemd as process 1 of its own namespaces, on the host's kernel.
//!
//! Its disk is `var/`, and `upper/` over the layers that the file `layers` names.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::kind::Kind;
use super::node::Node;
use super::place::Lab;
use super::process::Process;
use super::{cgroups, host};

/// Makes the disk that the others come from: nothing but what Debian has in `/var`.
pub fn write_bare_disk(lab: &Lab, disk: &Path) -> Result<()> {
    fs::create_dir_all(disk.join("upper"))?;
    fs::create_dir_all(disk.join("images"))?;
    let var = lab.base.join("var");
    host::output_of(Command::new("cp").arg("-a").arg(var).arg(disk)).map(drop)
}

/// Fills a node's folder. Images are linked, since nothing writes to them; the rest is copied.
pub fn copy_disk(lab: &Lab, disk: &Path, node: &Path) -> Result<()> {
    let layers = format!("{}:{}", lab.layer().display(), lab.base.display());
    host::write(&node.join("layers"), layers)?;
    let copy = "mkdir work root && cp -a \"$0/upper\" \"$0/var\" . && cp -al \"$0/images/.\" var";
    let mut shell = Command::new("sh");
    host::output_of(shell.args(["-c", copy]).arg(disk).current_dir(node)).map(drop)
}

/// Takes over the disk of a node that is off.
pub fn take_disk(node: &Path, disk: &Path) -> Result<()> {
    fs::create_dir_all(disk)?;
    for part in ["upper", "var"] {
        fs::rename(node.join(part), disk.join(part))?;
    }
    for store in [
        "lib/containerd/io.containerd.content.v1.content/blobs",
        "lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots",
    ] {
        let linked = disk.join("images").join(store);
        fs::create_dir_all(&linked)?;
        fs::rename(disk.join("var").join(store), linked)?;
    }
    Ok(())
}

/// Returns once systemd takes requests.
pub fn boot(node: &Node) -> Result<()> {
    let dir = node.dir();
    let cluster = dir.parent().context("a node has a cluster")?;
    let switch = Process::recall(&cluster.join("switch")).context("the bridge is gone")?;
    let group = format!("lab-{}-{}", host::name_of(cluster), node.name);
    cgroups::create(&group, &dir.join("cgroups"))?;

    let log = dir.join("boot.log");
    let mut boot = Command::new("setsid")
        .arg("bash")
        .args(Kind::Namespaces.plumbing("boot", dir).get_args())
        .arg(fs::read_to_string(dir.join("layers"))?)
        .args([&node.address, &switch.pid.to_string()])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&log)?)
        .spawn()?;
    host::wait_for("systemd", || {
        let ended = boot.try_wait()?.is_some();
        ensure!(!ended, "no boot: {}", fs::read_to_string(&log)?);
        // Until the root has changed, this path would lead to the host's own systemd.
        Ok(node.process().is_some_and(|init| {
            let process = Path::new("/proc").join(init.pid.to_string());
            fs::read_to_string(process.join("comm")).is_ok_and(|name| name == "systemd\n")
                && process.join("root/run/systemd/private").exists()
        }))
    })
}
