//! A fault that is over, and two faults at once.

use anyhow::{Result, ensure};

use super::{Scenario, disks, fault, kubelet, runtime};
use crate::lab::inquest::{Expected, Trial};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "repaired",
        about: "containerd was stopped, and started again before the collection.",
        fault: None,
        run: repaired,
    },
    Scenario {
        name: "two-faults",
        about: "etcd's disk is full on the control plane, and the worker's kubelet has a bad flag.",
        fault: fault(&["etcd"], &["no space left on device"]),
        run: two_faults,
    },
];

fn repaired(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    runtime::stop_runtime(trial, &cp)?;
    cp.wait_for_condition("/api/v1/nodes/cp1", "False")?;
    cp.run("systemctl start containerd")?;
    trial.wait_until_ready(&cp, &cp)?;
    trial.linger(30)?;
    trial.diagnose(&[&cp], Expected::NoFailure).map(drop)
}

fn two_faults(trial: &Trial) -> Result<()> {
    let cp = disks::control_plane_with_small_disk(trial)?;
    let worker = trial.worker(1, &cp)?;
    disks::fill(&cp)?;
    kubelet::pass_removed_flag(&worker)?;
    trial.linger(20)?;
    let report = trial.diagnose(&[&cp, &worker], Expected::Verdict("disk-full", "cp1"))?;

    let mut findings = report.0["findings"].as_array().into_iter().flatten();
    ensure!(
        findings.any(|found| found["class"] == "kubelet-config-invalid" && found["node"] == "w1"),
        "kubelet-config-invalid on w1 is not among the findings"
    );
    Ok(())
}
