//! Collecting through the API, with the commands of `docs/pods.md`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Scenario, fault};
use crate::lab::inquest::{Expected, Report, Trial};
use crate::lab::node::Node;
use crate::lab::shipped::Commands;
use crate::lab::{host, install};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "debug-pod",
        about: "A worker has lost its pod network; kubectl debug and the DaemonSet collect it.",
        fault: fault(
            &["pod-network"],
            &["cni plugin not initialized", "no network config found"],
        ),
        run: debug_pod,
    },
    Scenario {
        name: "must-gather",
        about: "oc debug and oc adm must-gather collect two healthy nodes, and name a third that is silent.",
        fault: None,
        run: must_gather,
    },
];

const PAGE: &str = "pods.md";

/// What stands in for privilege, which would give a pod the host's `/proc/sys`.
const UNPRIVILEGED: &str = r#"{"securityContext": {"capabilities": {"add": ["SYS_PTRACE"]}}}"#;

fn debug_pod(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane_for_pods()?;
    let worker = trial.worker(1, &cp)?;
    worker.run("rm /etc/cni/net.d/*")?;
    trial.load_image(&[&cp, &worker])?;
    cp.wait_for_condition("/api/v1/nodes/w1", "False")?;
    // Every new node lacks a pod network for a while.
    trial.linger(100)?;
    let expected = Expected::Verdict("cni-not-ready", "w1");
    let direct = trial.diagnose(&[&cp, &worker], expected)?;

    cp.put("/root/custom.json", UNPRIVILEGED)?;
    Commands::under(PAGE, "kubectl debug")?
        .replacing(
            "--profile sysadmin",
            "--profile general --custom custom.json",
        )?
        .run(&cp, "node=w1")?;
    let report = trial.analyze(&[fetch(trial, &cp, "w1.tar.zst")?])?;
    report.check(expected)?;
    check_nothing_lacks(&report, &direct)?;

    Commands::under(PAGE, "A DaemonSet")?.run(&cp, "")?;
    let report = trial.analyze(&[fetch(trial, &cp, "bundles")?])?;
    report.check(expected)?;
    check_nodes(&report, &["cp1", "w1"])?;
    check_nothing_lacks(&report, &direct)?;
    let owner = cp.run("inquest ports /root/bundles --node cp1 | grep ':6443 '")?;
    ensure!(
        owner.contains("kube-apiserver"),
        "port 6443 has no owner: {owner}"
    );
    Ok(())
}

fn must_gather(trial: &Trial) -> Result<()> {
    let oc = install::tool("openshift-cli=4.20", "oc")?;
    let cp = trial.control_plane_for_pods()?;
    let worker = trial.worker(1, &cp)?;
    trial.load_image(&[&cp, &worker])?;
    cp.upload(&oc, "/usr/bin/oc")?;
    imitate_openshift(&cp)?;

    let unprivileged = format!("| jq '.spec.containers[0] += {UNPRIVILEGED}' | oc create");
    Commands::under(PAGE, "oc debug")?
        .replacing("| oc create", &unprivileged)?
        .run(&cp, "node=w1")?;
    check_nodes(
        &trial.analyze(&[fetch(trial, &cp, "w1.tar.zst")?])?,
        &["w1"],
    )?;

    let labels = json!({"kubernetes.io/os": "linux"});
    let silent =
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "w2", "labels": labels}});
    cp.run(&format!("kubectl create -f - <<< '{silent}'"))?;
    cp.wait_for_condition("/api/v1/nodes/w2", "Unknown")?;
    let import = r#"podman save "$image-gather" | ctr -n k8s.io images import -"#;
    let log = Commands::under(PAGE, "oc adm must-gather")?
        .replacing(
            "$(oc adm release info --image-for must-gather)",
            "localhost/base",
        )?
        .replacing(r#"podman push "$image-gather""#, import)?
        .run(&cp, "exec 2>&1")?;
    host::write(&trial.out.join("must-gather.log"), &log)?;
    ensure!(
        log.contains("w2: not collected"),
        "the silent node is not named:\n{log}"
    );
    let report = trial.analyze(&[fetch(trial, &cp, "gathered")?])?;
    check_nodes(&report, &["cp1", "w1", "w2"])?;
    let health = [
        "/nodes/0/health/etcd",
        "/nodes/1/health/runtime",
        "/nodes/2/health/registration",
    ];
    ensure!(
        health.map(|it| report.text(it)) == ["up", "up", "down"].map(Some),
        "only w2 should be down: {:#}",
        report.0["nodes"]
    );
    Ok(())
}

/// Gives `oc` what it expects of a cluster, and makes a base image with the node's own programs.
fn imitate_openshift(cp: &Node) -> Result<()> {
    cp.run(
        r#"kubectl create priorityclass openshift-user-critical --value 1000000000
        kubectl label node cp1 node-role.kubernetes.io/control-plane=
        ip address add 10.96.0.1 dev lo
        systemd-run socat TCP-LISTEN:443,bind=10.96.0.1,fork TCP:127.0.0.1:6443
        programs=$(which bash awk df sed sleep rm sync tar timeout wc oc)
        tar -ch /bin/bash $programs $(ldd $programs | grep -o '/[^ ]*\.so[^ ]*' | sort -u) |
            podman import --change ENV=PATH=/usr/bin - localhost/base"#,
    )
    .map(drop)
}

/// Copies a file or folder of `/root` to the host.
fn fetch(trial: &Trial, node: &Node, name: &str) -> Result<PathBuf> {
    let archive = host::output_of(node.enter()?.args(["tar", "-cC", "/root", name]))?;
    let folder = trial.out.join("through-pods");
    // An earlier run into the same folder has left bundles of other pods.
    host::remove(&folder.join(name))?;
    tar::Archive::new(&archive[..]).unpack(&folder)?;
    Ok(folder.join(name))
}

fn check_nodes(report: &Report, expected: &[&str]) -> Result<()> {
    let mut nodes = column(report, "nodes", "name");
    nodes.sort_unstable();
    ensure!(
        nodes == expected,
        "the report is of {nodes:?}, not {expected:?}"
    );
    Ok(())
}

/// A pod gets what root on the node gets, but for what needs the node's own programs.
fn check_nothing_lacks(report: &Report, direct: &Report) -> Result<()> {
    let known = column(direct, "gaps", "source");
    let is_expected = |source| source == "firewall" || known.contains(&source);
    ensure!(
        column(report, "gaps", "source")
            .into_iter()
            .all(is_expected),
        "a pod has more gaps than {known:?}: {:#}",
        report.0["gaps"]
    );
    Ok(())
}

fn column<'a>(report: &'a Report, list: &str, field: &str) -> Vec<&'a str> {
    let rows = report.0[list].as_array().into_iter().flatten();
    rows.filter_map(|row| row[field].as_str()).collect()
}
