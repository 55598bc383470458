//! Verdicts that only several nodes together give.

use std::collections::BTreeSet;

use inquest_analyzers::report::{Confidence, Finding, Report, Status};
use inquest_model::{ProbeOutcome, Snapshot};
use serde_json::json;

use crate::made_up::{judge, master, node, put, whole};

fn verdict(report: &Report) -> Option<(&str, &str, Confidence)> {
    let verdict = report.verdict.as_ref()?;
    Some((&verdict.class, verdict.node.as_deref()?, verdict.confidence))
}

/// Three masters are set up to hold the VIP, and keepalived has stopped on the first.
fn with_vip_on(holders: &[u8]) -> Report {
    let nodes = [0, 1, 2].map(|number| {
        let mut node = master(number);
        put(
            &mut node,
            "/etc/keepalived/keepalived.conf",
            "virtual_ipaddress { 10.0.0.5/32 }",
        );
        if holders.contains(&number) {
            let vip = whole(json!([{"address": "10.0.0.5", "prefix": 32, "interface": "eth0"}]));
            node.addresses.items.extend(vip.items);
        } else if holders.is_empty() {
            node.probes.items[0].outcome = ProbeOutcome::HostUnreachable;
        }
        node
    });
    judge(nodes.into(), &[("m0", &[(600, "Keepalived", "Stopping")])])
}

#[test]
fn the_vip_must_be_on_exactly_one_of_the_nodes() {
    assert_eq!(
        verdict(&with_vip_on(&[])),
        Some(("api-vip-unowned", "m0", Confidence::High))
    );
    assert_eq!(with_vip_on(&[2]).status, Status::NoFailureFound);
    let twice = with_vip_on(&[1, 2]).verdict.unwrap();
    assert_eq!(twice.class, "api-vip-duplicated");
    assert_eq!(twice.facts["holders"], "m1 and m2");
}

#[test]
fn the_odd_clock_is_the_one_that_the_other_nodes_disagree_with() {
    let with_offsets = |offsets: [f64; 3]| {
        let node = |(number, offset)| Snapshot {
            clock_offset: Some(offset),
            ..master(number)
        };
        judge((0..).zip(offsets).map(node).collect(), &[])
    };
    let report = with_offsets([0.1, 7200.0, -0.1]);
    assert_eq!(
        verdict(&report),
        Some(("clock-skew", "m1", Confidence::High))
    );
    assert_eq!(report.summary, "The clock is 2 h ahead of the other nodes.");
    // The clock of the machine that collected them counts for nothing.
    assert_eq!(
        verdict(&with_offsets([9000.0, 9000.0, 0.0])).unwrap().1,
        "m2"
    );
    assert_eq!(with_offsets([9000.0; 3]).status, Status::NoFailureFound);
}

/// The member first asks 300 s ago. The signer died some seconds ago, by a clock that is ahead by
/// some seconds, and was back 20 s later.
fn signer_died(seconds: i64, ahead: f64) -> Report {
    let bootstrap = Snapshot {
        node: "bootstrap".into(),
        clock_offset: Some(ahead),
        containers: whole(json!([{"name": "etcd-signer", "engine": "podman", "state": "running"}])),
        ..master(9)
    };
    let member = Snapshot {
        clock_offset: Some(0.0),
        ..master(0)
    };
    let asks = "error sending CSR to signer: dial tcp 10.0.0.5:6443: connect: connection refused";
    let signer = [
        (
            seconds,
            "podman",
            "container died 0123 (image=signer, name=etcd-signer)",
        ),
        (
            seconds - 20,
            "podman",
            "container start 4567 (image=signer, name=etcd-signer)",
        ),
    ];
    let requests = [(300, "etcd", asks), (290, "etcd", asks)];
    judge(
        vec![bootstrap, member],
        &[("bootstrap", &signer), ("m0", &requests)],
    )
}

#[test]
fn the_signer_is_blamed_only_if_it_died_after_the_member_began_to_ask() {
    let blames = |report: Report| {
        verdict(&report).is_some_and(|it| (it.0, it.1) == ("etcd-signer-unavailable", "bootstrap"))
    };
    assert!(blames(signer_died(297, 0.0)));
    assert!(!blames(signer_died(303, 0.0)));
    assert!(blames(signer_died(303, -4.0)));
    assert!(!blames(signer_died(297, 4.0)));
}

#[test]
fn with_a_fault_on_each_of_many_nodes_only_the_verdict_lists_them_all() {
    let nodes = (0..60).map(|number| Snapshot {
        node: format!("node-{number}"),
        manifests: whole(json!([{
            "path": "/etc/kubernetes/manifests/kube-apiserver.yaml",
            "error": "did not find expected key",
        }])),
        containers: whole(json!([])),
        ..node(ProbeOutcome::Refused)
    });
    let report = judge(nodes.collect(), &[]);
    let nodes_of = |it: &Finding| BTreeSet::from_iter(it.chain.iter().map(|link| &link.node)).len();
    assert_eq!(nodes_of(report.verdict.as_ref().unwrap()), 60);
    let others = BTreeSet::from_iter(report.findings.iter().map(nodes_of));
    assert_eq!(others, [1].into());
}

#[test]
fn an_etcd_that_serves_is_not_why_another_node_has_lost_the_api() {
    let slow = "wal: sync duration of 1.35s, expected less than 1s";
    let class = |etcd_status: u16| {
        let mut server = master(1);
        let etcd = json!([{"target": "etcd", "outcome": "answered", "status": etcd_status}]);
        server.probes.items.extend(whole(etcd).items);
        let nodes = vec![server, node(ProbeOutcome::TimedOut)];
        let joined = [(
            900,
            "kubelet",
            r#""Successfully registered node" node="node-a""#,
        )];
        let report = judge(nodes, &[("m1", &[(30, "etcd", slow)]), ("node-a", &joined)]);
        report.verdict.expect(&report.summary).class
    };
    assert_eq!(class(200), "api-unreachable");
    assert_eq!(class(503), "etcd-slow-disk");
}
