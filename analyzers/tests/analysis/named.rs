//! Named classes beside the state of a node's components: which of them is the verdict.

use inquest_analyzers::report::Bearing;
use inquest_model::{Cited, ClockStep, ProbeOutcome, Snapshot};
use serde_json::json;

use crate::made_up::{
    JAMMED, ago, container, failed, judge, node, report, whole, with_pod, with_units,
};
use crate::{named, verdict};

#[test]
fn a_fault_goes_on_after_the_clock_was_set_back() {
    let mut node = with_units(json!([failed("kubelet")]));
    let step = ClockStep {
        at: ago(100),
        seconds: -86_400.0,
    };
    node.clock_steps.items.push(Cited {
        value: step,
        at: Default::default(),
    });
    let swap =
        "F0305 09:59:00.0 1 a.go:1] failed to run Kubelet: running with swap on is not supported";
    let log = [
        (
            -86_000,
            "kubelet",
            r#"I0306 09:53:20.0 1 a.go:1] "Successfully registered node""#,
        ),
        (60, "kubelet", swap),
    ];
    let report = report(node, &log);
    assert_eq!(verdict(&report), Some("swap-enabled"));
    assert_eq!(report.history, []);
}

#[test]
fn a_kill_at_its_own_limit_is_the_fault_of_that_component_and_of_none_below_it() {
    let dead = container(
        "kube-scheduler",
        "kube-scheduler-node-a",
        "kube-system",
        "exited",
    );
    let refusal = r#"E0305 09:59:50.0 1 a.go:1] "Error syncing pod" err="the sprocket is bent" pod="kube-system/kube-scheduler-node-a""#;
    let kill = "Memory cgroup out of memory: Killed process 70 (kube-scheduler) total-vm:9kB";
    let log = [
        (40, "kernel", kill),
        (20, "kernel", kill),
        (10, "kubelet", refusal),
    ];
    let alone = report(with_pod("kube-scheduler", json!([dead])), &log);
    assert_eq!(named(&alone), ("out-of-memory", "kube-scheduler"));
    assert_eq!(alone.findings, []);

    let mut node = with_pod("kube-scheduler", json!([dead]));
    node.units.items = whole(json!([failed("kubelet")])).items;
    assert_eq!(named(&report(node, &log)).1, "kubelet");
}

#[test]
fn a_kubelet_that_finds_its_certificate_expired_under_a_stepped_clock_tells_of_the_clock() {
    const DAY: i64 = 86_400;
    let mut node = with_units(json!([failed("kubelet")]));
    node.certificates = whole(json!([
        {"path": "/etc/kubernetes/kubelet.conf", "not_before": ago(401 * DAY), "not_after": ago(36 * DAY)},
    ]));
    node.clock_steps = whole(json!([{"at": ago(100), "seconds": 400 * DAY}]));
    let expired = "E0305 09:59:00.0 1 a.go:1] part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2024-01-29 10:00:00 +0000 UTC";
    let report = report(node, &[(60, "kubelet", expired), (60, "kubelet", JAMMED)]);
    assert_eq!(named(&report), ("clock-skew", "kubelet"));
    assert_eq!(
        report.verdict.unwrap().changes[0].bearing,
        Some(Bearing::Cause)
    );
}

#[test]
fn two_elections_that_were_won_at_once_are_no_lost_quorum() {
    let (called, won) = (
        "8e9e became candidate at term 2",
        "8e9e became leader at term 2",
    );
    let log = [
        (500, "etcd", called),
        (499, "etcd", won),
        (90, "etcd", called),
        (89, "etcd", won),
    ];
    assert_eq!(report(node(ProbeOutcome::Answered), &log).history, []);
}

#[test]
fn a_stop_over_a_probe_follows_from_a_plain_fault_of_that_component() {
    let id = "0123456789abcdef";
    let stop = format!(r#"msg="StopContainer for \"{id}\" with timeout 30 (s)""#);
    for state in ["running", "exited"] {
        let mut etcd = container("etcd", "etcd-node-a", "kube-system", state);
        (etcd["id"], etcd["created"]) = (json!(id), json!(ago(500)));
        (etcd["finished"], etcd["exit_code"]) = (json!(ago(1)), json!(0));
        for (said, class) in [
            ("8e9e became candidate at term 2", "etcd-quorum-lost"),
            ("wal: sync duration of 2.1s", "component-stopped"),
            ("all is well", "component-stopped"),
        ] {
            let mut log = Vec::from_iter((3..100).rev().map(|age| (age, "etcd", said)));
            log.push((2, "containerd", &stop));
            let report = report(with_pod("etcd", json!([etcd])), &log);
            assert_eq!(verdict(&report), Some(class), "{state}: {said}");
        }
    }
}

#[test]
fn a_denial_counts_through_its_victims_crash_loop_though_the_kubelet_works_on() {
    let denial = r#"avc:  denied  { search } for  pid=7 comm="etcd" name="member" permissive=0"#;
    let waits = r#"E0305 09:59:00.0 1 a.go:1] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"etcd\" with CrashLoopBackOff: \"back-off 40s restarting failed container=etcd pod=etcd-node-a_kube-system(0f)\"" pod="kube-system/etcd-node-a""#;
    let works = r#"I0305 09:59:55.0 1 a.go:1] "SyncLoop (PLEG): event for pod" pod="a/b""#;
    for (age, class) in [(60, "selinux-denied"), (120, "component-not-started")] {
        let mut log = Vec::from_iter([80, 50, 20].map(|age| (age, "kubelet", waits)));
        log.extend([age + 10, age].map(|age| (age, "kernel", denial)));
        log.push((5, "kubelet", works));
        log.sort_by_key(|line| -line.0);
        let report = report(with_pod("etcd", json!([])), &log);
        assert_eq!(verdict(&report), Some(class), "{age}");
    }
}

#[test]
fn an_address_that_the_node_still_has_is_not_gone() {
    for (held, wanted, class) in [
        ("10.0.0.6", "10.0.0.5", "node-identity-changed"),
        ("10.0.0.5", "10.0.0.5", "component-crashing"),
        ("fd00::5", "[fd00::5]", "component-crashing"),
    ] {
        let mut node = with_units(json!([failed("etcd")]));
        node.addresses = whole(json!([{"address": held, "prefix": 24}]));
        let last = format!(
            "2024-03-05 09:59:50.0 C | etcdmain: listen tcp {wanted}:2380: bind: cannot assign requested address"
        );
        let report = report(node, &[(10, "etcd", &last)]);
        assert_eq!(named(&report), (class, "etcd"), "{held}");
    }
}

#[test]
fn a_controllers_way_to_the_api_is_mended_once_it_takes_its_lease() {
    let led = "I0305 09:59:50.0 1 a.go:1] successfully acquired lease kube-system/kube-scheduler";
    for error in [
        "proxyconnect tcp: dial tcp 127.0.0.1:3128: connect: connection refused",
        "x509: certificate signed by unknown authority",
    ] {
        let line = format!(
            r#"E0305 09:59:00.0 1 a.go:1] error retrieving resource lock kube-system/kube-scheduler: Get "https://10.0.0.5:6443/apis": {error}"#
        );
        for (leader, is_over) in [("kube-scheduler", true), ("kube-controller-manager", false)] {
            let mut log = Vec::from_iter((12..90).rev().map(|age| (age, "kube-scheduler", &*line)));
            log.push((10, leader, led));
            let report = report(node(ProbeOutcome::Answered), &log);
            let is_open = report.verdict.is_some() || !report.findings.is_empty();
            assert_eq!(is_open, !is_over, "{error}: {leader}");
        }
    }
}

#[test]
fn a_fault_counts_though_its_sign_came_after_its_node_was_collected() {
    let signer = container("etcd-signer", "signer", "a", "exited");
    let bootstrap = Snapshot {
        node: "node-b".into(),
        taken: Some(ago(10)),
        containers: whole(json!([signer])),
        ..node(ProbeOutcome::Refused)
    };
    let refused = "error sending CSR to signer: Post https://api:6443/apis: dial tcp 10.0.0.9:6443: connect: connection refused";
    let nodes = vec![node(ProbeOutcome::Refused), bootstrap];
    let report = judge(nodes, &[("node-a", &[(5, "etcd", refused)])]);
    assert_eq!(verdict(&report), Some("etcd-signer-unavailable"));
}
