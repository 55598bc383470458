//! What inquest lists of a node, beside what each runtime's own tool lists.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Scenario;
use crate::lab::host;
use crate::lab::image::BUSYBOX;
use crate::lab::inquest::Trial;
use crate::lab::node::Node;

pub const CRIO: &[Scenario] = &[Scenario {
    name: "crictl",
    about: "ps, pods and logs agree with crictl, also when CRI-O is down and only its files are read.",
    fault: None,
    run: crictl,
}];

pub const DOCKER: &[Scenario] = &[Scenario {
    name: "docker",
    about: "ps, ports and logs agree with docker, also when dockerd is down. Its container takes port 6443.",
    fault: None,
    run: docker,
}];

fn crictl(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    cp.wait(&format!(
        r"kubectl run once -n kube-system --image {BUSYBOX} --restart Never -- \
            sh -c 'echo out; sleep 1; echo error >&2; sleep 1; seq -s , 5000; exit 3'"
    ))?;
    cp.ask_for_pod()?;
    cp.container("hello")?;
    cp.wait("crictl pods -q --name once --state notready | grep .")?;

    let containers = cp.run(
        r#"crictl inspect $(crictl ps -aq) | jq -r '.[].status | [.id, .metadata.name, .metadata.attempt,
            .labels["io.kubernetes.pod.name"], (.state[10:] | ascii_downcase),
            if .state == "CONTAINER_EXITED" then .exitCode else null end] | map(tostring) | join(" ")'"#,
    )?;
    let pods = cp.run(
        r#"crictl pods -o json | jq -r '.items[] | [.id, .metadata.namespace, .metadata.name,
            .metadata.attempt, .state == "SANDBOX_READY"] | map(tostring) | join(" ")'"#,
    )?;
    let log = cp.run("crictl logs $(crictl ps -aq --name once) 2>&1")?;
    let compare = |bundle: &Path| {
        let fields = "/id /name /attempt /pod/name /state /exit_code";
        agree("ps", &listed(trial, "ps", bundle, fields)?, &containers)?;
        let fields = "/id /pod/namespace /pod/name /attempt /ready";
        agree("pods", &listed(trial, "pods", bundle, fields)?, &pods)?;
        same_log(trial, bundle, "once", &log)
    };
    compare(&trial.collect(&cp)?)?;
    cp.run("systemctl stop crio")?;
    compare(&trial.collect(&cp)?)
}

fn docker(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    cp.put("/etc/docker/daemon.json", r#"{"live-restore": true}"#)?;
    cp.run(&format!(
        "systemctl start docker; docker load -qi /opt/images/busybox.tar
        docker run -d --name old-proxy -p 6443:80 {BUSYBOX} httpd -f
        docker run -d --name web --network host {BUSYBOX} httpd -f -p 8099
        docker run -d --name resting {BUSYBOX} sleep 1h; docker pause resting
        docker create --name unused {BUSYBOX}
        ! docker run --name once --network host {BUSYBOX} sh -c 'echo out; sleep 1; echo error >&2; sleep 1; seq -s , 5000; exit 3'"
    ))?;
    let containers = cp.run(
        r#"docker inspect $(docker ps -aq) | jq -r '.[] | [.Id, .Name[1:], .State.Status,
            if .State.Status == "exited" then .State.ExitCode else null end] | map(tostring) | join(" ")'"#,
    )?;
    let log = cp.run("docker logs once 2>&1")?;
    let compare = |bundle: &Path, held: &[&str]| {
        let ours = listed(trial, "ps", bundle, "/id /name /state /exit_code")?;
        agree("ps", &ours, &containers)?;
        let ports = listed(trial, "ports", bundle, "/port /owner/container_name")?;
        for &port in held {
            ensure!(ports.contains(port), "no {port} among {ports:?}");
        }
        same_log(trial, bundle, "once", &log)
    };
    compare(&trial.collect(&cp)?, &["8099 web", "6443 old-proxy"])?;
    // Published ports end with dockerd, though their containers live on.
    cp.run("systemctl stop docker.socket docker")?;
    compare(&trial.collect(&cp)?, &["8099 web"])?;
    ensure!(
        !cp.holds("systemctl is-active docker")?,
        "the collector has started dockerd"
    );
    cp.run("systemctl start docker")?;
    holds_the_apis_port(trial, &cp)
}

fn holds_the_apis_port(trial: &Trial, cp: &Node) -> Result<()> {
    cp.start_kubelet()?;
    cp.wait_for_log("kube-apiserver", "address already in use")?;
    trial.diagnose_and_mend("port-in-use", cp)?;
    cp.wait("! docker ps | grep old-proxy")
}

/// The rows of one of inquest's listings, each as the values at some JSON pointers.
fn listed(trial: &Trial, listing: &str, bundle: &Path, fields: &str) -> Result<BTreeSet<String>> {
    let mut inquest = Command::new(trial.binary);
    let rows = host::output_of(inquest.args([listing, "--format", "json"]).arg(bundle))?;
    let text = |value: Option<&Value>| match value.unwrap_or(&Value::Null) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let line = |row: &Value| Vec::from_iter(fields.split(' ').map(|at| text(row.pointer(at))));
    let rows: Vec<Value> = serde_json::from_slice(&rows)?;
    Ok(rows.iter().map(|row| line(row).join(" ")).collect())
}

fn agree(listing: &str, ours: &BTreeSet<String>, theirs: &str) -> Result<()> {
    let theirs = BTreeSet::from_iter(theirs.lines().map(str::to_owned));
    ensure!(theirs.len() >= 5, "the runtime lists only {theirs:#?}");
    let (extra, missing) = (ours - &theirs, &theirs - ours);
    ensure!(
        *ours == theirs,
        "`inquest {listing}` has {extra:#?}, where the runtime has {missing:#?}"
    );
    Ok(())
}

fn same_log(trial: &Trial, bundle: &Path, container: &str, theirs: &str) -> Result<()> {
    let mut inquest = Command::new(trial.binary);
    let ours = host::text_of(inquest.arg("logs").arg(bundle).arg(container))?;
    ensure!(
        ours == theirs && ours.lines().count() == 3,
        "`inquest logs` gives {ours:.200}, and the runtime {theirs:.200}"
    );
    Ok(())
}
