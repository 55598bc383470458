//! Memory runs out, in a container or in the whole node; or the node is given swap.

use anyhow::Result;
use serde_json::json;

use crate::lab::inquest::Trial;
use crate::lab::node::Node;

/// Takes nearly all memory, and then more bit by bit. dd holds what it has read, since nothing takes it.
const LEAK: &str = r"
    take() { dd if=/dev/zero bs=$1k count=1 iflag=fullblock | sleep 1h & }
    take $(awk '/MemAvailable/ {print $2 - 150000}' /proc/meminfo); sleep 15
    until dmesg | grep -q 'Killed process.*kube-apiserver'; do take 30000; sleep 2; done
    wait";

fn wait_for_kill(node: &Node, process: &str) -> Result<()> {
    node.wait(&format!("dmesg | grep -qE 'Killed process .*{process}'"))
}

pub fn container(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    let mut pod = cp.manifest("kube-scheduler")?;
    pod["spec"]["containers"][0]["resources"]["limits"] = json!({"memory": "10Mi"});
    cp.put_manifest("kube-scheduler", &pod)?;
    wait_for_kill(&cp, "kube-scheduler")?;
    trial.expect("out-of-memory", &cp)
}

pub fn node(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.put("/usr/local/bin/cache", LEAK)?;
    // Without the first line the kernel would page programs out and in for many minutes before it kills.
    cp.run(
        "echo 10000 > /sys/kernel/mm/lru_gen/min_ttl_ms
        systemd-run --unit cache -p OOMScoreAdjust=-1000 sh /usr/local/bin/cache",
    )?;
    wait_for_kill(&cp, "kube-apiserver")?;
    trial.expect("out-of-memory", &cp)
}

pub fn swap(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.break_kubelet(
        "sed -i '/^failSwapOn/d' /var/lib/kubelet/config.yaml
        fallocate -l 256M /swapfile; chmod 600 /swapfile; mkswap /swapfile
        echo '/swapfile none swap defaults 0 0' >> /etc/fstab; swapon -a",
        "running with swap on is not supported",
    )?;
    trial.diagnose_and_mend("swap-enabled", &cp)?;
    trial.await_recovery(&cp)
}
