//! Made-up nodes, with whole logs.

use inquest_analyzers::report::Report;
use inquest_analyzers::{Diagnosis, Scan};
use inquest_model::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::RULES;

/// Lines of (seconds ago, program, text).
pub type Log<'a> = &'a [(i64, &'a str, &'a str)];

/// Last words that no rule knows.
pub const JAMMED: &str =
    r#"E0305 09:59:00.0 1 run.go:72] "command failed" err="the flux gate is jammed""#;

pub fn ago(seconds: i64) -> Timestamp {
    "2024-03-05T10:00:00Z".parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

fn probe(target: ProbeTarget, outcome: ProbeOutcome) -> Probe {
    let addresses = vec!["10.0.0.5".parse().unwrap()];
    Probe {
        target,
        outcome,
        addresses,
        host: "10.0.0.5".into(),
        port: Port(6443),
        ..Probe::default()
    }
}

pub fn node(api: ProbeOutcome) -> Snapshot {
    let kubelet = Unit {
        name: "kubelet.service".into(),
        active: "active".into(),
        sub: "running".into(),
        ..Unit::default()
    };
    Snapshot {
        taken: Some(ago(0)),
        units: Listing::whole([kubelet]),
        sockets: Listing::whole([]),
        probes: Listing::whole([probe(ProbeTarget::Api, api)]),
        ..Snapshot::named("node-a")
    }
}

pub fn judge(nodes: Vec<Snapshot>, logs: &[(&str, Log)]) -> Report {
    incident(nodes, logs).report(None)
}

/// Each log comes with the name of its node.
pub fn incident(nodes: Vec<Snapshot>, logs: &[(&str, Log)]) -> Diagnosis<'static> {
    covered(Coverage::Whole, nodes, logs)
}

pub fn covered(
    coverage: Coverage,
    nodes: Vec<Snapshot>,
    logs: &[(&str, Log)],
) -> Diagnosis<'static> {
    let mut scan = Scan::new(&RULES, None);
    for (id, &(node, log)) in (0..).zip(logs) {
        let stream = Stream {
            id,
            file: format!("{node}/journal"),
            coverage,
            ..Stream::default()
        };
        for (line, &(seconds, program, text)) in (1..).zip(log) {
            let (time, program) = (Some(Time::exact(ago(seconds))), Some(program));
            let record = Record {
                line,
                time,
                node,
                program,
                text,
                ..Record::default()
            };
            scan.record(&stream, &record);
        }
    }
    let evidence = Evidence {
        nodes,
        ..Evidence::default()
    };
    scan.finish(evidence)
}

/// A whole listing, from the JSON of its items.
pub fn whole<T: serde::de::DeserializeOwned>(items: Value) -> Listing<T> {
    Listing::whole(serde_json::from_value::<Vec<T>>(items).unwrap())
}

/// Adds a file, which is cited as `NODE/PATH`.
pub fn put(node: &mut Snapshot, path: &str, text: &str) {
    node.files.items.retain(|file| file.path != path);
    let file = NodeFile {
        path: path.into(),
        text: text.into(),
        modified: None,
    };
    let at = Place {
        file: format!("{}{path}", node.node),
        line: 1,
        ..Place::default()
    };
    node.files.push(file, at);
}

/// A control-plane node that is well: `m1` at 10.0.0.11.
pub fn master(number: u8) -> Snapshot {
    let address = format!("10.0.0.1{number}");
    Snapshot {
        node: format!("m{number}"),
        addresses: whole(
            json!([{"address": address, "prefix": 24, "interface": "eth0", "mtu": 1500}]),
        ),
        manifests: whole(json!([{"path": "/etc/kubernetes/manifests/etcd.yaml"}])),
        files: Listing::whole([]),
        ..node(ProbeOutcome::Answered)
    }
}

/// `m1`, with etcd and an API server of v1.30 that have run for an hour.
pub fn control_plane() -> Snapshot {
    let listener = |address, port| json!({"state": "LISTEN", "address": address, "port": port});
    let mut node = Snapshot {
        manifests: Listing::whole([]),
        containers: Listing::whole([]),
        sockets: whole(json!([listener("127.0.0.1", 2379), listener("::", 6443)])),
        routes: whole(json!([{"destination": "0.0.0.0", "prefix": 0, "interface": "eth0"}])),
        ..master(1)
    };
    add_pod(&mut node, "etcd", "3.5.12", &[]);
    add_pod(
        &mut node,
        "kube-apiserver",
        "v1.30.2",
        &["--etcd-servers=https://127.0.0.1:2379"],
    );
    node
}

/// Adds a static pod that runs, or replaces that of the same name.
pub fn add_pod(node: &mut Snapshot, name: &str, tag: &str, flags: &[&str]) {
    let path = format!("/etc/kubernetes/manifests/{name}.yaml");
    let flags = String::from_iter(flags.iter().map(|it| format!("    - {it}\n")));
    put(
        node,
        &path,
        &format!("  - command:\n{flags}    image: images.lab.test/{name}:{tag}\n"),
    );
    if node.manifests.iter().all(|it| it.path != path) {
        let manifest = whole(json!([{"path": path, "name": name, "containers": [name]}]));
        node.manifests.items.extend(manifest.items);
        let pod = json!({"namespace": "kube-system", "name": format!("{name}-{}", node.node)});
        let container =
            json!({"id": name, "name": name, "state": "running", "pod": pod, "started": ago(3600)});
        node.containers
            .items
            .extend(whole(json!([container])).items);
    }
}

/// A node that is well, with these units beside its kubelet, or in its place.
pub fn with_units(units: Value) -> Snapshot {
    let mut node = node(ProbeOutcome::Answered);
    node.units.items.splice(..0, whole(units).items);
    node.units.items.dedup_by_key(|unit| unit.name.clone());
    node
}

pub fn failed(name: &str) -> Value {
    json!({"name": format!("{name}.service"), "active": "failed", "sub": "failed", "enabled": true})
}

pub fn report(node: Snapshot, log: Log) -> Report {
    judge(vec![node], &[("node-a", log)])
}

pub fn container(name: &str, pod: &str, namespace: &str, state: &str) -> Value {
    json!({
        "id": format!("{pod}-{state}"), "name": name, "state": state, "attempt": 4, "exit_code": 1,
        "created": ago(20), "finished": ago(19), "pod": {"name": pod, "namespace": namespace},
    })
}

/// A node with one static pod.
pub fn with_pod(name: &str, containers: Value) -> Snapshot {
    let path = format!("/etc/kubernetes/manifests/{name}.yaml");
    Snapshot {
        manifests: whole(
            json!([{"path": path, "name": name, "containers": [name], "modified": ago(600)}]),
        ),
        containers: whole(containers),
        ..node(ProbeOutcome::Answered)
    }
}
