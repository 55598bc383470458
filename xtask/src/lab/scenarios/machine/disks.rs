//! etcd's data is on a disk of the device mapper, whose table is then swapped for a bad one.

use anyhow::Result;

use crate::lab::inquest::Trial;
use crate::lab::node::Node;

/// From the first sector, for 512 MB.
const SECTORS: &str = "0 1048576";

fn move_etcd(trial: &Trial) -> Result<Node> {
    let cp = trial.control_plane()?;
    cp.run(&format!(
        "truncate -s 512M /srv/disk; losetup /dev/loop0 /srv/disk
        dmsetup create etcd --table '{SECTORS} linear /dev/loop0 0'
        mkfs.ext4 -q -e remount-ro -E lazy_itable_init=0 /dev/mapper/etcd
        mount /dev/mapper/etcd /mnt; pkill -STOP -x etcd
        cp -a /var/lib/etcd/. /mnt; mount --bind /mnt /var/lib/etcd; umount /mnt"
    ))?;
    cp.kill_container("etcd")?;
    cp.wait("grep -q 'ready to serve' /var/log/pods/*/etcd/1.log")?;
    cp.wait_for_api()?;
    Ok(cp)
}

fn swap_table(cp: &Node, target: &str) -> Result<()> {
    cp.run(&format!(
        "dmsetup reload etcd --table '{SECTORS} {target}'
        dmsetup suspend --nolockfs etcd; dmsetup resume etcd"
    ))
    .map(drop)
}

pub fn fails(trial: &Trial) -> Result<()> {
    let cp = move_etcd(trial)?;
    swap_table(&cp, "error")?;
    cp.wait_for_log("etcd", "input/output error|read-only file system")?;
    trial.expect("filesystem-error", &cp)
}

pub fn stalls(trial: &Trial) -> Result<()> {
    let cp = move_etcd(trial)?;
    swap_table(&cp, "delay /dev/loop0 0 0 /dev/loop0 0 6000")?;
    cp.wait_for_journal(
        "kubelet",
        "Failed to update lease|Error updating node status",
    )?;
    trial.linger(40)?;
    trial.expect("etcd-slow-disk", &cp)
}
