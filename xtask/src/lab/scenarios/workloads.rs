//! A healthy cluster whose workloads fail in every way. `eval --noise` takes its noise from the
//! capture of this scenario.

use anyhow::Result;
use serde_json::{Value, json};

use super::Scenario;
use super::images::{self, REGISTRY};
use crate::lab::image::BUSYBOX;
use crate::lab::inquest::{Expected, Trial};
use crate::lab::node::quote;

pub const SCENARIOS: &[Scenario] = &[Scenario {
    name: "noisy-workloads",
    about: "No fault: workloads crash, print a node's errors, lack images and run out of memory.",
    fault: None,
    run: noisy,
}];

/// What the programs of broken nodes say.
const ERRORS: [&str; 14] = [
    "x509: certificate has expired or is not yet valid: current time is after 2024-01-01T00:00:00Z",
    "tls: failed to verify certificate: x509: certificate signed by unknown authority",
    "x509: certificate is valid for shop.lab.test, not api-int.lab.test",
    "dial tcp 198.51.100.100:6443: connect: connection refused",
    "dial tcp 198.51.100.100:6443: connect: no route to host",
    "dial tcp: lookup api-int.lab.test on 198.51.100.50:53: no such host",
    "proxyconnect tcp: dial tcp 198.51.100.31:3128: i/o timeout",
    "etcdserver: mvcc: database space exceeded",
    "etcdserver: no leader",
    "walpb: crc mismatch",
    "open /data/lock: read-only file system",
    "accept4: too many open files",
    "listen tcp 0.0.0.0:6443: bind: address already in use",
    "panic: write /data/wal/0.tmp: no space left on device",
];

fn noisy(trial: &Trial) -> Result<()> {
    let registry = trial.boot("registry", 50)?;
    images::serve(&registry, images::CONFIG)?;
    registry.run(
        "systemd-run --unit dnsmasq dnsmasq --keep-in-foreground --no-hosts --no-resolv --local=/lab.test/",
    )?;
    let cp = trial.control_plane()?;
    let worker = trial.worker(1, &cp)?;
    images::point_at(&worker, &registry)?;
    worker.put(
        "/etc/resolv.conf",
        format!("nameserver {}\n", registry.address),
    )?;

    let list = json!({"apiVersion": "v1", "kind": "List", "items": pods()});
    cp.put("/run/workloads.json", list.to_string())?;
    // It fails until each namespace has its service account.
    cp.wait("kubectl apply -f /run/workloads.json")?;
    for effect in [
        "ErrImagePull.*not found",
        "ErrImagePull.*no such host",
        "back-off 40s",
    ] {
        worker.wait_for_journal("kubelet", effect)?;
    }
    worker.wait_for_journal("containerd", "TaskOOM event")?;
    trial.linger(20)?;
    trial
        .diagnose(&[&cp, &worker], Expected::NoFailure)
        .map(drop)
}

/// Most are in kube-system, where they look most like parts of the node.
fn pods() -> [Value; 7] {
    let print = format!("printf '%s\\n' {} >&2", ERRORS.map(quote).join(" "));
    let (crash, complain) = (
        format!("{print}; exit 1"),
        format!("while {print}; do sleep 5; done"),
    );
    let mut exporter = pod("kube-system", "exporter", BUSYBOX, &crash);
    exporter["spec"]["hostNetwork"] = json!(true);
    let mut chart = pod("default", "etcd-0", BUSYBOX, &crash);
    chart["spec"]["containers"][0]["name"] = json!("etcd");
    let mut hog = pod(
        "kube-system",
        "indexer",
        BUSYBOX,
        "echo loading; sleep 1; exec tail /dev/zero",
    );
    hog["spec"]["containers"][0]["resources"] = json!({"limits": {"memory": "32Mi"}});
    [
        exporter,
        chart,
        hog,
        pod("kube-system", "log-shipper", BUSYBOX, &complain),
        pod(
            "kube-system",
            "dashboard",
            &format!("{REGISTRY}/dashboard:2.7"),
            "true",
        ),
        pod(
            "default",
            "storefront",
            "regsitry.lab.test/storefront:1",
            "true",
        ),
        pod("default", "checkout", BUSYBOX, &crash),
    ]
}

fn pod(namespace: &str, name: &str, image: &str, script: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "nodeName": "w1",
            "automountServiceAccountToken": false,
            "containers": [{"name": "app", "image": image, "command": ["sh", "-c", script]}],
        },
    })
}
