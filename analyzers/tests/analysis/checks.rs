//! The checks of a node's configuration against its state.

use inquest_analyzers::report::{CheckKind, Report, Status};
use inquest_model::*;
use serde_json::{Value, json};

use crate::made_up::{add_pod, ago, control_plane, judge, put, whole};

fn with_paths(mut paths: Value) -> Report {
    for path in paths.as_array_mut().unwrap() {
        let fields = path.as_object_mut().unwrap();
        fields.entry("component").or_insert(json!("kube-apiserver"));
        fields.entry("changed").or_insert(json!(ago(60)));
    }
    let node = Snapshot {
        paths: whole(paths),
        ..control_plane()
    };
    judge(vec![node], &[])
}

#[track_caller]
fn only_check(report: &Report) -> (CheckKind, &str) {
    assert_eq!(report.checks.len(), 1, "{:#?}", report.checks);
    (report.checks[0].kind, &report.checks[0].summary)
}

#[test]
fn a_node_whose_configuration_fits_fails_none() {
    let report = judge(vec![control_plane()], &[]);
    assert_eq!(
        (report.status, report.checks, report.warnings),
        (Status::NoFailureFound, vec![], vec![])
    );
}

#[test]
fn a_named_file_that_cannot_be_used_is_a_warning_while_its_reader_runs() {
    for (path, kind, words) in [
        (
            json!({"need": "file", "kind": "absent"}),
            CheckKind::File,
            "does not exist",
        ),
        (
            json!({"need": "content", "kind": "file", "size": 0}),
            CheckKind::File,
            "is empty",
        ),
        (
            json!({"need": "file", "kind": "folder"}),
            CheckKind::File,
            "is a folder",
        ),
        (
            json!({"need": "file", "kind": "file", "user": 7, "owner": 0, "mode": "600"}),
            CheckKind::File,
            "closed to user 7",
        ),
        (
            json!({"need": "program", "kind": "file", "mode": "644"}),
            CheckKind::Program,
            "not executable",
        ),
        (
            json!({"need": "content", "kind": "file", "mismatch": "/a.crt"}),
            CheckKind::Key,
            "not the key of /a.crt",
        ),
    ] {
        let mut path = path;
        path["path"] = json!("/etc/a");
        let report = with_paths(json!([path]));
        assert_eq!(report.status, Status::NoFailureFound);
        assert!(
            matches!(only_check(&report), (it, summary) if it == kind && summary.contains(words)),
            "{words}"
        );
        assert!(
            report.warnings[0].contains("That will break kube-apiserver"),
            "{:?}",
            report.warnings
        );
    }
}

#[test]
fn what_a_component_can_do_without_is_no_failure() {
    let report = with_paths(json!([
        {"path": "/optional", "need": "optional", "kind": "absent"},
        {"path": "/may-be-empty", "need": "file", "kind": "file", "size": 0},
        {"path": "/of-its-group", "need": "file", "kind": "file", "user": 7, "owner": 0, "mode": "640"},
        {"path": "/in-the-image", "need": "file", "kind": "absent", "unmounted": true},
        {"path": "/gone-before-its-start", "need": "file", "kind": "absent", "changed": ago(90_000)},
        {"path": "/of-an-idle-unit", "need": "file", "kind": "absent", "component": "docker"},
    ]));
    assert_eq!(report.checks, []);
}

#[test]
fn two_manifests_of_one_pod_are_found() {
    let mut node = control_plane();
    let mut twin = node.manifests.items[0].clone();
    twin.path += ".bak";
    node.manifests.items.push(twin);
    assert_eq!(
        only_check(&judge(vec![node], &[])).0,
        CheckKind::DuplicatePod
    );
}

#[test]
fn an_endpoint_needs_a_listener_at_its_very_address() {
    let check = |servers: &str| {
        let mut node = control_plane();
        add_pod(
            &mut node,
            "kube-apiserver",
            "v1.30.2",
            &[&format!("--etcd-servers={servers}")],
        );
        judge(vec![node], &[]).checks.pop().map(|it| it.summary)
    };
    for servers in ["https://127.0.0.1:2397", "https://10.0.0.11:2379"] {
        assert!(
            check(servers)
                .unwrap()
                .ends_with("where nothing listens; etcd listens on 127.0.0.1:2379")
        );
    }
    for servers in [
        "https://localhost:2379",
        "https://127.0.0.1:1,https://127.0.0.1:2379",
        "https://10.0.0.99:2379",
        "https://etcd.lab.test:2379",
    ] {
        assert_eq!(check(servers), None, "{servers}");
    }
}

#[test]
fn versions_are_held_to_the_skew_policy() {
    let fails = |kubelet: &str, scheduler: &str| {
        let mut node = control_plane();
        add_pod(&mut node, "kube-scheduler", scheduler, &[]);
        let line = format!(r#""Kubelet version" kubeletVersion="{kubelet}""#);
        let checks = judge(vec![node], &[("m1", &[(50, "kubelet", &line)])]).checks;
        Vec::from_iter(checks.into_iter().map(|it| it.component))
    };
    assert_eq!(fails("v1.27.9", "v1.29.0"), [""; 0]);
    assert_eq!(fails("v1.26.9", "v1.30.9"), ["kubelet"]);
    assert_eq!(fails("v1.31.0", "v1.28.0"), ["kubelet", "kube-scheduler"]);
}

#[test]
fn a_range_must_not_overlap_the_hosts_network() {
    let fails = |flags: &[&str]| {
        let mut node = control_plane();
        add_pod(&mut node, "kube-controller-manager", "v1.30.2", flags);
        judge(vec![node], &[]).checks.pop().map(|it| it.kind)
    };
    assert_eq!(
        fails(&["--allocate-node-cidrs=true", "--cluster-cidr=10.0.0.0/16"]),
        Some(CheckKind::Range)
    );
    assert_eq!(
        fails(&["--allocate-node-cidrs=true", "--cluster-cidr=10.1.0.0/16"]),
        None
    );
    assert_eq!(fails(&["--cluster-cidr=10.0.0.0/16"]), None);
}

#[test]
fn a_sysctl_is_checked_only_where_something_needs_it() {
    let mut node = control_plane();
    node.sysctls = whole(
        json!([{"name": "net.ipv4.ip_forward", "set_to": "0"}, {"name": "kernel.panic", "set_to": "0"}]),
    );
    assert_eq!(judge(vec![node.clone()], &[]).checks, []);

    node.sandboxes =
        whole(json!([{"ready": true, "host_network": false, "address": "10.244.0.2"}]));
    put(
        &mut node,
        "/var/lib/kubelet/config.yaml",
        "protectKernelDefaults: true\n",
    );
    let checks = judge(vec![node], &[]).checks;
    let starts = Vec::from_iter(checks.iter().filter_map(|it| it.summary.split(',').next()));
    assert_eq!(starts, ["kernel.panic is 0", "net.ipv4.ip_forward is 0"]);
}

#[test]
fn load_names_a_failure_only_where_it_is_high_and_the_failure_is_a_time_out() {
    let class = |load: f64, line: &str| {
        let mut node = control_plane();
        node.pressures =
            whole(json!([{"resource": "load", "last_minute": load, "last_five_minutes": load}]));
        let log = [50, 40, 30, 20, 10, 1].map(|seconds| (seconds, "kubelet", line));
        judge(vec![node], &[("m1", &log)]).verdict.unwrap().class
    };
    let slow = r#"E0305 10:00:00.000000 1 a.go:1] "Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen active 3m5s ago""#;
    let other = r#"E0305 10:00:00.000000 1 a.go:1] "Skipping pod synchronization" err="the gate is jammed""#;
    assert_eq!(class(9.0, slow), "node-starved");
    assert_eq!(class(2.0, slow), "pleg-unhealthy");
    assert_eq!(class(9.0, other), "component-failing");
}

#[test]
fn a_kill_at_its_own_limit_is_told_from_a_node_that_ran_out() {
    let summary = |lines: &[&str]| {
        let text = String::from_iter(
            lines
                .iter()
                .map(|it| format!("Mar 05 10:00:00 node-a kernel: {it}\n")),
        );
        let verdict = crate::analyze(&text).verdict.unwrap();
        format!("{} {}", verdict.summary, verdict.next_steps[0].why)
    };
    let own = summary(&[
        "etcd invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0",
        "memory: usage 204800kB, limit 204800kB, failcnt 96",
        "Memory cgroup out of memory: Killed process 812 (etcd) total-vm:1kB",
    ]);
    assert!(
        own.contains("its own limit of 200 MiB. Raise its limit"),
        "{own}"
    );
    let all = summary(&["Out of memory: Killed process 812 (etcd) total-vm:1kB"]);
    assert!(
        all.contains("The whole node had run out. See what uses"),
        "{all}"
    );
}

#[test]
fn a_node_that_ran_out_is_one_failure_and_names_who_has_the_memory() {
    let unit = |name| json!({"name": name, "active": "failed", "sub": "failed", "enabled": true});
    let mut node = crate::made_up::node(inquest_model::ProbeOutcome::Answered);
    node.units = whole(json!([unit("kubelet.service"), unit("keepalived.service")]));
    node.host.memory = serde_json::from_value(json!({
        "total": 1000 << 20, "available": 0, "swap_total": 0, "swap_free": 0,
    }))
    .unwrap();
    let leak =
        |pid| json!({"pid": pid, "name": "java", "unit": "shop.service", "memory": 400 << 20});
    node.processes = whole(json!([leak(8), leak(9)]));
    let log = [
        (
            60,
            "kernel",
            "Out of memory: Killed process 5 (kubelet) total-vm:1kB",
        ),
        (
            60,
            "systemd",
            "kubelet.service: A process of this unit has been killed by the OOM killer.",
        ),
        (
            30,
            "kernel",
            "Out of memory: Killed process 6 (keepalived) total-vm:1kB",
        ),
        (
            30,
            "systemd",
            "keepalived.service: A process of this unit has been killed by the OOM killer.",
        ),
    ];
    let report = judge(vec![node], &[("node-a", &log)]);
    let summary = report.summary;
    assert!(
        summary.ends_with("`shop.service` now holds 800 of its 1000 MiB."),
        "{summary}"
    );
    assert_eq!(report.findings, []);
}
