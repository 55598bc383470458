//! The runtime is down or damaged, or a component is short of tasks or memory.

use anyhow::Result;
use serde_json::json;

use super::{Scenario, fault};
use crate::lab::inquest::Trial;
use crate::lab::node::Node;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "runtime-stopped",
        about: "containerd is stopped. Its containers live on, so the API still answers.",
        fault: fault(
            &["runtime"],
            &["Stopped containerd", "Stopping containerd", "inactive"],
        ),
        run: stopped,
    },
    Scenario {
        name: "runtime-frozen",
        about: "The runtime is stopped by SIGSTOP. It takes connections, and never answers.",
        fault: fault(&["runtime"], &["DeadlineExceeded", "no answer"]),
        run: frozen,
    },
    Scenario {
        name: "cri-disabled",
        about: "containerd runs with its CRI plugin disabled, as Docker's package ships it.",
        fault: fault(
            &["runtime"],
            &[
                "unknown service runtime.v1.RuntimeService",
                "disabled_plugins",
            ],
        ),
        run: cri_disabled,
    },
    Scenario {
        name: "runtime-database-corrupt",
        about: "The pages of containerd's metadata database are overwritten.",
        fault: fault(&["runtime"], &["panic: "]),
        run: corrupt_database,
    },
    Scenario {
        name: "task-limit",
        about: "containerd's unit has too few tasks left to start a container.",
        fault: fault(&["runtime"], &["temporarily unavailable"]),
        run: task_limit,
    },
    Scenario {
        name: "out-of-memory",
        about: "The kernel kills the API server, whose memory limit is far too low.",
        fault: fault(&["kube-apiserver"], &["OOMKilled", "TaskOOM"]),
        run: out_of_memory,
    },
];

pub fn stop_runtime(trial: &Trial, node: &Node) -> Result<()> {
    let unit = trial.lab.choice.runtime().unit();
    node.run(&format!("systemctl stop {unit}"))?;
    node.wait_for_journal("kubelet", "container runtime is down")
}

fn stopped(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    stop_runtime(trial, &cp)?;
    trial.expect("runtime-unavailable", &cp)
}

fn frozen(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    let unit = trial.lab.choice.runtime().unit();
    // CRI-O's watchdog would have it back within a minute.
    cp.run(&format!(
        "systemctl service-watchdogs no; systemctl kill --kill-who main -s STOP {unit}"
    ))?;
    cp.wait_for_journal("kubelet", "container runtime is down")?;
    trial.expect("runtime-unavailable", &cp)
}

fn cri_disabled(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    cp.break_kubelet(
        r#"echo 'disabled_plugins = ["cri"]' > /etc/containerd/config.toml
        systemctl restart containerd"#,
        "unknown service runtime.v1.RuntimeService",
    )?;
    trial.expect("runtime-unavailable", &cp)
}

fn corrupt_database(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    // The first two pages stay, so that the file still opens.
    cp.run(
        "systemctl stop containerd
        db=/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db
        dd if=/dev/zero of=$db bs=4096 seek=2 count=$(($(stat -c %s $db) / 4096 - 2)) conv=notrunc
        systemctl start --no-block containerd",
    )?;
    cp.wait_for_journal("containerd", "^panic: ")?;
    trial.expect("runtime-storage-corrupt", &cp)
}

fn task_limit(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    cp.break_kubelet(
        "tasks=$(systemctl show --value -p TasksCurrent containerd)
        systemctl set-property containerd TasksMax=$((tasks + 8))",
        "[Rr]esource temporarily unavailable|failed to create new OS thread",
    )?;
    trial.expect("resource-limit-exhausted", &cp)
}

fn out_of_memory(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    let mut pod = cp.manifest("kube-apiserver")?;
    pod["spec"]["containers"][0]["resources"]["limits"] = json!({"memory": "40Mi"});
    cp.put_manifest("kube-apiserver", &pod)?;
    // If the program's pages were the container's own, a machine would page them out and in, and never kill.
    cp.run("find /var/lib/containerd -type f -name kube-apiserver -exec cat {} + > /dev/null")?;
    cp.start_kubelet()?;
    cp.wait_for_journal("containerd", "TaskOOM event")?;
    trial.expect("out-of-memory", &cp)
}
