//! Disks, kernel limits, routes and the clock.

use inquest_model::{Certificate, Cited, Disk, Evidence, Place, Snapshot};

use super::Observer;
use crate::diagnose::facts::Facts;
use crate::wording::words;

/// The folders that a node must be able to write to.
const WRITTEN: &[&str] = &[
    "/etc/kubernetes",
    "/run",
    "/sysroot",
    "/var/lib/containerd",
    "/var/lib/containers",
    "/var/lib/docker",
    "/var/lib/etcd",
    "/var/lib/kubelet",
    "/var/lib/rancher",
    "/var/log/pods",
];

/// An offset of more seconds than this can make a good certificate look expired.
const FAR_OFF: f64 = 3600.0;

pub(super) fn observe(observer: &mut Observer<'_>, evidence: &Evidence) {
    let snapshot = observer.snapshot;
    for disk in vital_disks(snapshot) {
        observe_disk(observer, disk);
    }
    for limit in snapshot
        .limits
        .iter()
        .filter(|it| it.limit > 0 && it.used >= it.limit - it.limit / 100)
    {
        let facts = Facts::default()
            .with("limit", &limit.name)
            .with("value", limit.limit);
        observer.see("limit-reached", &limit.at, facts);
    }
    if snapshot.routes.is_whole() && snapshot.routes.iter().any(|route| route.prefix == 0) {
        observer.see("default-route-present", &snapshot.host.at, Facts::default());
    }

    observe_steps(observer);

    // Compare with the median offset of all nodes; of two nodes, with the smaller offset.
    let mut offsets: Vec<f64> = evidence
        .nodes
        .iter()
        .filter_map(|it| it.clock_offset)
        .collect();
    offsets.sort_by(f64::total_cmp);
    let middle = match offsets[..] {
        [] | [_] => return,
        [a, b] => {
            if a.abs() < b.abs() {
                a
            } else {
                b
            }
        }
        _ => offsets[offsets.len() / 2],
    };
    if let Some(offset) = snapshot
        .clock_offset
        .map(|it| it - middle)
        .filter(|it| it.abs() >= 5.0)
    {
        see_offset(observer, &snapshot.host.at, offset, "the other nodes");
    }
}

/// Reports a clock step that made a valid certificate invalid, unless the clock is synchronized.
fn observe_steps(observer: &mut Observer<'_>) {
    let snapshot = observer.snapshot;
    let boot = snapshot
        .boots
        .items
        .last()
        .filter(|_| snapshot.boots.items.len() > 1)
        .and_then(|it| it.first);
    let steps = Vec::from_iter(
        snapshot
            .clock_steps
            .iter()
            .filter(|it| boot.is_none_or(|boot| it.value.at >= boot)),
    );
    let seconds: f64 = steps.iter().map(|it| it.seconds).sum();
    let (Some(step), Some(now)) = (steps.last(), snapshot.taken) else {
        return;
    };
    let Ok(unstepped) = now.checked_sub(jiff::SignedDuration::from_secs(seconds as i64)) else {
        return;
    };
    let is_valid = |it: &Certificate, at| it.not_before <= Some(at) && Some(at) <= it.not_after;
    let is_spoilt = snapshot
        .certificates
        .iter()
        .any(|it| is_valid(it, unstepped) && !is_valid(it, now));
    if seconds.abs() > FAR_OFF && is_spoilt && snapshot.host.clock_synchronized != Some(true) {
        let direction = if seconds > 0.0 { "ahead" } else { "behind" };
        let offset = format!(
            "{} {direction}, since it was stepped",
            words::duration(seconds.abs())
        );
        observer
            .see(
                "clock-far-off",
                &step.at,
                Facts::default().with("offset", offset),
            )
            .since(Some(step.value.at));
    }
}

pub(super) fn see_offset(observer: &mut Observer<'_>, at: &Place, seconds: f64, from: &str) {
    let direction = if seconds > 0.0 { "ahead of" } else { "behind" };
    let offset = format!("{} {direction} {from}", words::duration(seconds.abs()));
    let kind = if seconds.abs() > FAR_OFF {
        "clock-far-off"
    } else {
        "clock-off"
    };
    observer.see(kind, at, Facts::default().with("offset", offset));
}

/// The file systems that hold what a node writes, less those that are read-only by design.
pub(crate) fn vital_disks(snapshot: &Snapshot) -> impl Iterator<Item = &Cited<Disk>> {
    let holds = |disk: &Disk, folder: &str| {
        let rest = folder.strip_prefix(disk.mount.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let mount_of = |folder: &&str| {
        let holders = snapshot.disks.iter().filter(|disk| holds(disk, folder));
        holders
            .max_by_key(|disk| disk.mount.len())
            .map(|disk| disk.mount.as_str())
    };
    let mounts: Vec<&str> = WRITTEN.iter().filter_map(mount_of).collect();
    snapshot.disks.iter().filter(move |disk| {
        let name = disk.mount.rsplit('/').next().unwrap_or_default();
        let named = ["kubelet", "kubernetes", "docker", "containerd", "etcd"].contains(&name);
        let kind = disk.kind.as_deref().unwrap_or(&disk.device);
        let image = ["squashfs", "composefs", "erofs", "iso9660"].contains(&kind)
            // `df -T` gives `overlay` as the type of a composefs root.
            || disk.device == "composefs"
            || (disk.kind.is_none() && disk.device.starts_with("/dev/loop"))
            || (disk.read_only == Some(true) && matches!(&*disk.mount, "/" | "/sysroot"));
        (named || mounts.contains(&&*disk.mount)) && !image
    })
}

/// Whether under a hundredth is left, and that is little in itself.
fn is_used_up(total: Option<u64>, free: Option<u64>, little: u64) -> bool {
    (total.zip(free)).is_some_and(|(total, free)| free < (total / 100).min(little))
}

pub(crate) fn has_no_space(disk: &Disk) -> bool {
    is_used_up(disk.size, disk.available, 1 << 30)
}

fn observe_disk(observer: &mut Observer<'_>, disk: &Cited<Disk>) {
    let folders = observer
        .snapshot
        .large_folders
        .iter()
        .filter(|it| it.mount == disk.mount);
    let largest = folders
        .max_by_key(|folder| folder.bytes)
        .map(|folder| &folder.path);
    let facts = Facts::default()
        .with("mount", &disk.mount)
        .with_some("largest", largest);
    if has_no_space(disk) {
        observer.see(
            "disk-at-capacity",
            &disk.at,
            facts.with("resource", "space"),
        );
    } else if is_used_up(disk.inodes, disk.inodes_free, 1000) {
        observer.see(
            "disk-at-capacity",
            &disk.at,
            facts.with("resource", "inodes"),
        );
    } else if disk.read_only == Some(true) && disk.mount != "/etc" {
        observer.see(
            "disk-read-only",
            &disk.at,
            facts.with("device", &disk.device),
        );
    }
}
