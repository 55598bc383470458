//! The kernel lacks a module, or enforces a policy; systemd enforces a watchdog.

use anyhow::Result;

use crate::lab::host::asset;
use crate::lab::inquest::Trial;

pub fn module_missing(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.put(
        "/etc/modprobe.d/hardening.conf",
        "install veth /bin/false\n",
    )?;
    cp.ask_for_pod()?;
    cp.wait_for_journal("kubelet", "failed to make veth pair")?;
    trial.linger(20)?;
    trial.expect("host-prerequisite-missing", &cp)
}

pub fn watchdog(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    // With no limit on its starts it might be running when it is collected, which is another class.
    cp.put(
        "/etc/systemd/system/containerd.service.d/watchdog.conf",
        "[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=3\n[Service]\nWatchdogSec=15\n",
    )?;
    cp.run("systemctl daemon-reload; systemctl restart containerd")?;
    cp.wait("systemctl is-failed containerd")?;
    trial.expect("runtime-unavailable", &cp)
}

pub fn selinux(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.upload(&asset("selinux/policy.cil"), "/run/policy.cil")?;
    // The kernel takes a policy only in one write.
    cp.run(
        "secilc --policyvers 33 -o /run/policy -f /dev/null /run/policy.cil
        dd if=/run/policy of=/sys/fs/selinux/load bs=1M; echo 1 > /sys/fs/selinux/enforce
        chcon system_u:object_r:user_home_t:s0 /var/lib/etcd/member",
    )?;
    cp.kill_container("etcd")?;
    cp.wait_for_log("etcd", "permission denied")?;
    trial.expect("selinux-denied", &cp)
}
