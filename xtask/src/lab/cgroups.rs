//! A node's cgroups: one in each hierarchy, below the caller's own so that its limits still apply.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::host;

const ROOT: &str = "/sys/fs/cgroup";

/// Each hierarchy's folder, and its name in `/proc/self/cgroup`.
const HIERARCHIES: [(&str, &str); 10] = [
    ("blkio", "blkio"),
    ("cpu", "cpu"),
    ("cpuacct", "cpuacct"),
    ("cpuset", "cpuset"),
    ("devices", "devices"),
    ("freezer", "freezer"),
    ("memory", "memory"),
    ("pids", "pids"),
    ("systemd", "name=systemd"),
    ("unified", ""),
];

pub fn check_layout() -> Result<()> {
    own().map(drop)
}

fn own() -> Result<Vec<PathBuf>> {
    let memberships = fs::read_to_string("/proc/self/cgroup")?;
    let find = |(folder, name): &(&str, &str)| {
        let path = memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            (controllers == *name).then(|| path.trim_start_matches('/'))
        });
        let group = path.map(|path| Path::new(ROOT).join(folder).join(path));
        group.filter(|group| group.is_dir()).with_context(|| {
            format!("nodes in namespaces need cgroups v1, with {ROOT}/{folder} mounted by itself: use --vm")
        })
    };
    HIERARCHIES.iter().map(find).collect()
}

/// Makes the groups, and names them in the file `list`.
pub fn create(name: &str, list: &Path) -> Result<()> {
    let parents = own()?;
    let lines = parents
        .iter()
        .map(|parent| format!("{}\n", parent.join(name).display()));
    host::write(list, lines.collect::<String>())?;

    for parent in parents {
        let group = parent.join(name);
        fs::create_dir_all(&group).with_context(|| format!("cannot make {}", group.display()))?;
        if group.starts_with(Path::new(ROOT).join("cpuset")) {
            for file in ["cpuset.cpus", "cpuset.mems"] {
                fs::write(group.join(file), fs::read(parent.join(file))?)?;
            }
        }
        // By default a whole node would weigh as much as one process of a busy host.
        if group.starts_with(Path::new(ROOT).join("cpu")) {
            fs::write(group.join("cpu.shares"), "4096")?;
        }
    }
    Ok(())
}

/// Removes the groups that `list` names, once their processes have left.
pub fn remove(list: &Path) -> Result<()> {
    for group in fs::read_to_string(list).unwrap_or_default().lines() {
        ensure!(group.starts_with(ROOT), "{group} is not a cgroup");
        remove_tree(Path::new(group))?;
    }
    host::remove(list)
}

fn remove_tree(group: &Path) -> Result<()> {
    for _ in 0..300 {
        let entries = WalkDir::new(group).contents_first(true).into_iter();
        for entry in entries.flatten().filter(|entry| entry.file_type().is_dir()) {
            // A group is busy until the kernel has reaped its last process.
            let _ = fs::remove_dir(entry.path());
        }
        if !group.exists() {
            return Ok(());
        }
        thread::sleep(Duration::from_millis(100));
    }
    bail!("{} is still in use", group.display())
}
