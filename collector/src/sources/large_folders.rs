//! The largest folders of each full disk.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use inquest_model::{Disk, Extent, FolderSize};
use rustix::fs::{FileType, Stat};

use crate::deadline::Deadline;
use crate::failure::{Failure, Result};
use crate::root::Folder;
use crate::source::{Context, Source, Stage, listed};

pub(super) const SOURCE: Source = Source {
    name: "large-folders",
    stage: Stage::Rest,
    is_core: false,
    plan: |_, _| listed(&["the sizes of the files on each local disk that is over 90% full"]),
    read,
};

const TIME: Duration = Duration::from_secs(10);
const LOCAL: &[&str] = &[
    "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay",
];
/// How many folders of a disk are listed, and how far below its top they may be.
const LISTED: usize = 15;
const LISTED_DEPTH: usize = 5;
const MAX_DEPTH: usize = 64;

fn read(context: &Context) -> Result<()> {
    let disks = &context.state.disks;
    let deadline = context.deadline.within(TIME);
    // A `stat` of another mount could hang, so mount points are recognised by their paths.
    let mounts = disks.iter().map(|disk| disk.mount.as_str()).collect();
    let mut measured = HashSet::new();
    for disk in disks.iter().filter(|disk| is_full(disk)) {
        let top = context.node.root.folder(&disk.mount)?;
        let stat = top.stat(".")?;
        if !measured.insert((stat.st_dev, stat.st_ino)) {
            continue;
        }
        let mut walk = Walk {
            device: stat.st_dev,
            mounts: &mounts,
            deadline: &deadline,
            largest: Vec::new(),
        };
        walk.measure(&top, 0);
        let sized = walk.largest.into_iter().map(|(bytes, path)| FolderSize {
            mount: disk.mount.clone(),
            path,
            bytes,
        });
        context.update(|snapshot| {
            snapshot.large_folders.extent = Extent::Partial;
            snapshot.large_folders.items.extend(sized.map(Into::into));
        });
        if deadline.has_passed() {
            return Err(Failure::cut("not all of it was measured in time").of(&disk.mount));
        }
    }
    Ok(())
}

/// The kubelet begins to evict pods with 10% of the space or 5% of the inodes left.
fn is_full(disk: &Disk) -> bool {
    let is_below = |free: Option<u64>, all: Option<u64>, part| {
        free.zip(all).is_some_and(|(free, all)| free < all / part)
    };
    let is_local = disk
        .kind
        .as_deref()
        .is_none_or(|kind| LOCAL.contains(&kind));
    let is_low =
        is_below(disk.available, disk.size, 10) || is_below(disk.inodes_free, disk.inodes, 20);
    is_local && is_low && disk.read_only != Some(true)
}

struct Walk<'a> {
    device: u64,
    mounts: &'a HashSet<&'a str>,
    deadline: &'a Deadline,
    /// The largest first.
    largest: Vec<(u64, String)>,
}

impl Walk<'_> {
    fn measure(&mut self, folder: &Folder, depth: usize) -> u64 {
        let mut total: u64 = 0;
        for entry in folder.scan().into_iter().flatten() {
            if self.deadline.has_passed() {
                break;
            }
            let bytes = match entry.kind {
                FileType::Directory if depth < MAX_DEPTH => self.enter(folder, &entry.name, depth),
                _ => folder.stat(&entry.name).ok().map(|stat| share(&stat)),
            };
            total = total.saturating_add(bytes.unwrap_or(0));
        }
        if depth <= LISTED_DEPTH && total > 0 && !folder.path().is_empty() {
            self.largest.push((total, folder.path().to_owned()));
            self.largest
                .sort_by_key(|(bytes, path)| (Reverse(*bytes), path.len()));
            self.largest.truncate(LISTED);
        }
        total
    }

    fn enter(&mut self, parent: &Folder, name: &str, depth: usize) -> Option<u64> {
        let path = parent.path_of(name);
        // A pod's volumes may be remote, and are not among the disks.
        let is_volume = path.contains("/volumes/kubernetes.io~") && !path.contains("~empty-dir");
        if is_volume
            || self.mounts.contains(path.as_str())
            || parent.stat(name).ok()?.st_dev != self.device
        {
            return None;
        }
        Some(self.measure(&parent.folder(name).ok()?, depth + 1))
    }
}

/// A file's size on disk, divided among its hard links.
#[allow(
    clippy::unnecessary_cast,
    reason = "the fields' types differ between architectures"
)]
fn share(stat: &Stat) -> u64 {
    (stat.st_blocks as u64).saturating_mul(512) / (stat.st_nlink as u64).max(1)
}
