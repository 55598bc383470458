//! Verdicts that rest on a node's state, and on whole logs.

use inquest_analyzers::report::{Confidence, Reason, Report, Status};
use inquest_model::*;

use crate::made_up::{ago, covered, node};
use crate::verdict;

const DAY: i64 = 86_400;
const NO_NETWORK: &str = r#"E0305 09:59:00.0 1 kubelet.go:1] "Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized""#;

/// The log's lines are (seconds ago, program, text), of the first node.
fn judge(nodes: Vec<Snapshot>, log: &[(i64, &str, &str)]) -> Report {
    crate::made_up::judge(nodes, &[("node-a", log)])
}

fn with_certificate(path: &str, ended: i64) -> Snapshot {
    let (not_before, not_after) = (Some(ago(ended + 365 * DAY)), Some(ago(ended)));
    let certificate = Certificate {
        path: path.into(),
        not_before,
        not_after,
        ..Certificate::default()
    };
    Snapshot {
        certificates: Listing::whole([certificate]),
        ..node(ProbeOutcome::Answered)
    }
}

fn with_full_disk(mount: &str) -> Snapshot {
    let disk = |mount: &str, available| Disk {
        mount: mount.into(),
        size: Some(1 << 34),
        available: Some(available),
        ..Disk::default()
    };
    Snapshot {
        disks: Listing::whole([disk("/", 1 << 33), disk(mount, 0)]),
        ..node(ProbeOutcome::Answered)
    }
}

#[test]
fn a_full_disk_shows_with_no_log_line_unless_the_node_does_not_use_it() {
    assert_eq!(
        verdict(&judge(vec![with_full_disk("/var")], &[])),
        Some("disk-full")
    );
    assert_eq!(
        judge(vec![with_full_disk("/mnt/films")], &[]).status,
        Status::NoFailureFound
    );
}

#[test]
fn an_expired_certificate_shows_with_no_log_line_unless_it_is_a_leftover() {
    let report = judge(
        vec![with_certificate("/etc/kubernetes/pki/apiserver.crt", DAY)],
        &[],
    );
    assert_eq!(verdict(&report), Some("certificate-expired"));
    let leftover = with_certificate("/var/lib/kubelet/pki/kubelet-client-2023-01-01.pem", DAY);
    assert_eq!(judge(vec![leftover], &[]).status, Status::NoFailureFound);
}

#[test]
fn a_certificate_about_to_expire_is_a_warning() {
    let report = judge(
        vec![with_certificate(
            "/etc/kubernetes/pki/apiserver.crt",
            -5 * DAY,
        )],
        &[],
    );
    assert_eq!(report.status, Status::NoFailureFound);
    assert!(
        report.warnings[0].contains("apiserver.crt on node-a expires in 5 days"),
        "{:?}",
        report.warnings
    );
}

#[test]
fn a_clock_that_is_far_ahead_is_the_cause_of_what_looks_like_expiry() {
    let mut node = with_certificate("/etc/kubernetes/pki/ca.crt", DAY);
    (node.probes.items[0].time, node.probes.items[0].date) = (Some(ago(0)), Some(ago(400 * DAY)));
    let report = judge(vec![node], &[]);
    assert_eq!(
        (verdict(&report), report.findings.len()),
        (Some("clock-skew"), 0)
    );
}

#[test]
fn a_clock_that_is_seconds_off_is_never_the_sure_cause_of_an_outage() {
    let nodes = [("node-a", 6.0), ("node-b", 0.0), ("node-c", 0.0)].map(|(name, offset)| {
        let mut node = node(ProbeOutcome::Refused);
        (node.node, node.clock_offset) = (name.into(), Some(offset));
        node
    });
    let verdict = judge(nodes.into(), &[]).verdict.unwrap();
    assert_eq!(
        (verdict.class.as_str(), verdict.confidence),
        ("clock-skew", Confidence::Medium)
    );
}

#[test]
fn a_runtime_that_we_may_not_ask_is_not_down_and_a_slow_one_not_surely() {
    let with_runtime = |answer| {
        let runtime = Runtime {
            name: "containerd".into(),
            answer,
            ..Runtime::default()
        };
        judge(
            vec![Snapshot {
                runtimes: Listing::whole([runtime]),
                ..node(ProbeOutcome::Answered)
            }],
            &[],
        )
    };
    assert_eq!(with_runtime(Answer::Denied).status, Status::NoFailureFound);
    for (answer, confidence) in [
        (Answer::Down, Confidence::High),
        (Answer::NoCri, Confidence::High),
        (Answer::Hung, Confidence::Medium),
    ] {
        let found = with_runtime(answer).verdict.unwrap();
        assert_eq!(found.class, "runtime-unavailable");
        assert_eq!(found.confidence, confidence, "{answer:?}");
    }
}

#[test]
fn a_missing_pod_network_is_too_early_at_first_and_a_verdict_later() {
    let not_ready = "Container runtime network not ready: reason:NetworkPluginNotReady";
    let after = |seconds: i64| {
        let errors = (0..=seconds)
            .rev()
            .step_by(5)
            .map(|ago| (ago, "kubelet", not_ready));
        let log: Vec<_> = [(seconds, "kubelet", "Successfully registered node")]
            .into_iter()
            .chain(errors)
            .collect();
        let report = judge(vec![node(ProbeOutcome::Answered)], &log);
        (
            report.reason,
            report.verdict.map(|verdict| verdict.confidence),
        )
    };
    assert_eq!(after(30), (Some(Reason::TooEarly), None));
    assert_eq!(after(200), (None, Some(Confidence::Medium)));
    assert_eq!(after(900), (None, Some(Confidence::High)));
}

#[test]
fn the_vip_is_unowned_for_sure_only_when_its_holders_were_all_seen() {
    let with_addresses = |addresses| {
        let text = "virtual_ipaddress { 10.0.0.5/32 }".into();
        let file = NodeFile {
            path: "/etc/keepalived/keepalived.conf".into(),
            text,
            modified: None,
        };
        let node = Snapshot {
            addresses,
            files: Listing::whole([file]),
            ..node(ProbeOutcome::HostUnreachable)
        };
        let log = [
            (900, "kubelet", "Successfully registered node"),
            (600, "Keepalived", "Stopping"),
        ];
        judge(vec![node], &log)
            .verdict
            .map(|verdict| (verdict.class, verdict.confidence))
    };
    assert_eq!(
        with_addresses(Listing::whole([])),
        Some(("api-vip-unowned".into(), Confidence::High))
    );
    assert_eq!(
        with_addresses(Listing::default()),
        Some(("api-vip-unowned".into(), Confidence::Medium))
    );
}

/// The old pod was told to stop some seconds ago, with some seconds of grace.
fn held_port(told: i64, grace: u32) -> Report {
    let container = |id: &str, name: &str, age, command: &str| Container {
        id: ContainerId(id.repeat(16)),
        name: name.into(),
        state: ContainerState::Running,
        sandbox: Some(ContainerId(id.repeat(8))),
        pod: Some(PodRef {
            name: "kube-apiserver-node-a".into(),
            ..PodRef::default()
        }),
        created: Some(ago(age)),
        command: vec![command.into()],
        ..Container::default()
    };
    let (old, new) = (
        container("a1", "readyz", DAY, "serve"),
        container("b2", "setup", told, "wait :6080"),
    );
    let owner = Some(Process {
        pid: Pid(2810),
        container: Some(old.id.clone()),
        ..Process::default()
    });
    let socket = Socket {
        state: "LISTEN".into(),
        port: Port(6080),
        owner: owner.map(Into::into),
        ..Socket::default()
    };
    let stop = format!("msg=\"Stopping container: {} (timeout: {grace}s)\"", old.id);
    let node = Snapshot {
        containers: Listing::whole([old, new]),
        sockets: Listing::whole([socket]),
        ..node(ProbeOutcome::Refused)
    };
    judge(
        vec![node],
        &[
            (DAY, "kubelet", "Successfully registered node"),
            (told, "crio", &stop),
        ],
    )
}

#[test]
fn a_held_port_is_judged_by_the_holders_deadline() {
    assert_eq!(held_port(79, 135).reason, Some(Reason::TooEarly));
    assert_eq!(
        held_port(79, 3600).verdict.unwrap().confidence,
        Confidence::Medium
    );
    let verdict = held_port(600, 135).verdict.unwrap();
    assert_eq!(
        (&*verdict.class, verdict.confidence),
        ("orphaned-container-holds-port", Confidence::High)
    );
    assert_eq!(
        verdict.next_steps[0].command.as_deref(),
        Some("crictl stop a1a1a1a1a1a1a")
    );
}

#[test]
fn a_missing_image_explains_the_pod_network_only_if_it_is_the_plugins() {
    for (pod, class) in [
        ("calico-node-x7k2p", "image-not-found"),
        ("log-shipper-x7k2p", "cni-not-ready"),
    ] {
        let pull = format!(
            r#"E0305 09:59:00.0 1 pod_workers.go:1] "Error syncing pod, skipping" err="ErrImagePull: failed to pull image \"mirror.lab.test/agent:9\": manifest unknown" pod="kube-system/{pod}""#
        );
        let moments = (1..400).rev().map(|it| it * 5);
        let log = moments.flat_map(|it| [(it, "kubelet", NO_NETWORK), (it, "kubelet", &*pull)]);
        let report = judge(vec![node(ProbeOutcome::Answered)], &Vec::from_iter(log));
        assert_eq!(verdict(&report), Some(class), "{pod}");
    }
}

#[test]
fn a_node_that_is_listed_as_not_ready_is_not_blamed_for_what_it_said_at_its_start() {
    let mut listed = node(ProbeOutcome::Answered);
    listed.api.nodes = Listing::whole([ApiNode {
        name: "node-a".into(),
        ready: Some(false),
        ..ApiNode::default()
    }]);
    let missing =
        r#"E0305 09:00:00.0 1 a.go:1] "Failed to get node" err="nodes \"node-a\" not found""#;
    let registered = r#"I0305 09:00:01.0 1 a.go:1] "Successfully registered node" node="node-a""#;
    let mut log = vec![(2001, "kubelet", missing), (2000, "kubelet", registered)];
    let report = judge(vec![listed.clone()], &log);
    assert_ne!(report.status, Status::NoFailureFound);
    assert!(!report.summary.contains("not found"), "{}", report.summary);

    log.extend((1..390).rev().map(|it| (it * 5, "kubelet", NO_NETWORK)));
    assert_eq!(verdict(&judge(vec![listed], &log)), Some("cni-not-ready"));
}

#[test]
fn a_large_disk_that_has_a_little_room_is_a_warning() {
    let mut node = with_full_disk("/var");
    let disk = &mut node.disks.items[1];
    (disk.size, disk.available) = (Some(500 << 30), Some(4 << 30));
    assert_eq!(
        judge(vec![node], &[]).warnings,
        ["/var on node-a is 99% full."]
    );
}

#[test]
fn a_lease_that_fails_no_more_is_over_in_a_thinned_log_too() {
    let failed =
        r#"E0305 09:59:00.0 1 controller.go:1] "Failed to update lease" err="it timed out""#;
    let status = |coverage, last| {
        let log = [(last + 60, "kubelet", failed), (last, "kubelet", failed)];
        let nodes = vec![node(ProbeOutcome::Answered)];
        covered(coverage, nodes, &[("node-a", &log)])
            .report(None)
            .status
    };
    for coverage in [Coverage::Whole, Coverage::Thinned] {
        assert_eq!(status(coverage, 5), Status::Diagnosed);
        assert_eq!(status(coverage, 60), Status::NoFailureFound);
    }
}
