//! The general path: each component's state, the deepest of them, and its deciding line. No rule
//! knows any error in here.

use inquest_analyzers::report::{ComponentState, Confidence, Function, Health, Status};
use inquest_analyzers::{RuleText, Rules};
use inquest_model::ProbeOutcome;
use serde_json::json;

use crate::made_up::{
    JAMMED, ago, container, control_plane, failed, judge, node, report, whole, with_pod, with_units,
};
use crate::{analyze, incident, named, verdict};

#[test]
fn a_disabled_kubelet_is_no_healthy_node() {
    let node =
        with_units(json!([{"name": "kubelet.service", "active": "inactive", "enabled": false}]));
    let report = report(
        node,
        &[(900, "kubelet", "I0305 09:45:00.0 1 a.go:1] at work")],
    );
    assert_eq!(named(&report), ("component-stopped", "kubelet"));
}

#[test]
fn each_step_for_a_stopped_pod_has_a_command() {
    let mut etcd = container("etcd", "etcd-node-a", "kube-system", "exited");
    (etcd["id"], etcd["exit_code"]) = (json!("0123456789abcdef"), json!(0));
    (etcd["created"], etcd["finished"]) = (json!(ago(500)), json!(ago(1)));
    let stop = r#"msg="StopContainer for \"0123456789abcdef\" with timeout 30 (s)""#;
    let report = report(with_pod("etcd", json!([etcd])), &[(2, "containerd", stop)]);
    assert_eq!(named(&report), ("component-stopped", "etcd"));
    let steps = report.verdict.unwrap().next_steps;
    assert!(steps[0].why.contains("kubelet"), "{steps:?}");
    assert!(steps.iter().all(|it| it.command.is_some()), "{steps:?}");
}

#[test]
fn a_frozen_process_is_hung() {
    let mut node = node(ProbeOutcome::Answered);
    node.units.items[0].main_pid = serde_json::from_value(json!(7)).unwrap();
    node.processes = whole(json!([{"pid": 7, "name": "kubelet", "state": "T"}]));
    let report = report(node, &[]);
    assert_eq!(named(&report), ("component-hung", "kubelet"));
    assert!(!report.verdict.unwrap().next_steps.is_empty());
}

#[test]
fn a_crashing_scheduler_is_a_failure_though_the_api_answers() {
    let dead = container(
        "kube-scheduler",
        "kube-scheduler-node-a",
        "kube-system",
        "exited",
    );
    let report = report(with_pod("kube-scheduler", json!([dead])), &[]);
    assert_eq!(named(&report), ("component-crashing", "kube-scheduler"));
    let node = &report.nodes[0];
    assert_eq!(node.health[&Function::Scheduler], Health::Down);
    let states = Vec::from_iter(node.components.iter().map(|it| (&*it.name, it.state)));
    assert_eq!(
        states,
        [
            ("kubelet", ComponentState::Up),
            ("kube-scheduler", ComponentState::Crashing)
        ]
    );
}

#[test]
fn a_crash_loop_is_one_between_two_attempts_too_until_the_next_is_overdue() {
    let attempt = |state, seconds| {
        let mut it = container(
            "kube-scheduler",
            "kube-scheduler-node-a",
            "kube-system",
            state,
        );
        it["created"] = json!(ago(seconds));
        it
    };
    for (age, class) in [(3, "component-crashing"), (90, "component-not-started")] {
        let attempts = json!([attempt("exited", 100), attempt("created", age)]);
        let report = report(with_pod("kube-scheduler", attempts), &[]);
        assert_eq!(named(&report), (class, "kube-scheduler"));
        let steps = report.verdict.unwrap().next_steps;
        assert!(steps.iter().all(|it| it.command.is_some()), "{steps:?}");
    }
}

#[test]
fn a_restart_by_hand_is_no_crash_loop() {
    let name = "kube-scheduler";
    let attempt = |state| container(name, "kube-scheduler-node-a", "kube-system", state);
    let led = "I0305 09:59:55.0 1 a.go:1] successfully acquired lease kube-system/kube-scheduler";
    let led = [(5, name, led)];
    for (code, restarts, log, is_looping) in [
        (1, 1, &[][..], true),
        (0, 1, &[], false),
        (0, 2, &[], true),
        (0, 2, &led, false),
        (1, 2, &led, true),
    ] {
        let (mut old, mut new) = (attempt("exited"), attempt("running"));
        (old["attempt"], old["exit_code"]) = (json!(restarts - 1), json!(code));
        (old["created"], old["started"]) = (json!(ago(120)), json!(ago(120)));
        (old["finished"], old["message"]) = (json!(ago(11)), json!(JAMMED));
        (new["attempt"], new["created"]) = (json!(restarts), json!(ago(10)));
        let report = report(with_pod(name, json!([old, new])), log);
        let is_crashing = verdict(&report) == Some("component-crashing");
        assert_eq!(is_crashing, is_looping, "{code}, {restarts}, {log:?}");
    }
}

#[test]
fn a_manifest_with_no_container_quotes_what_the_kubelet_says_of_that_pod() {
    let complaint = |pod, error| {
        format!(r#"E0305 09:59:00.0 1 a.go:1] "Error syncing pod" err="{error}" pod="{pod}""#)
    };
    let own = complaint("kube-system/kube-scheduler-node-a", "the sprocket is bent");
    let other = complaint("shop/web-1", "the cart is empty");
    let log = [(30, "kubelet", &*own), (20, "kubelet", &*other)];
    let report = report(with_pod("kube-scheduler", json!([])), &log);
    assert_eq!(named(&report), ("component-not-started", "kube-scheduler"));
    assert!(
        report.summary.contains("the sprocket is bent"),
        "{}",
        report.summary
    );
}

#[test]
fn a_container_that_ends_after_its_manifest_broke_is_not_the_fault() {
    let pod = "kube-scheduler-node-a";
    let mut ended = container("kube-scheduler", pod, "kube-system", "exited");
    (ended["attempt"], ended["exit_code"]) = (json!(0), json!(0));
    ended["created"] = json!(ago(900));
    let mut node = with_pod("kube-scheduler", json!([ended]));
    node.manifests.items[0].error = Some("did not find expected key at line 35".into());
    assert_eq!(verdict(&report(node, &[])), Some("manifest-invalid"));
}

#[test]
fn a_workloads_etcd_is_not_the_nodes() {
    for namespace in ["shop", "kube-system"] {
        let own = container("etcd", "etcd-node-a", "kube-system", "running");
        let mut theirs = container("etcd", "etcd-0", namespace, "exited");
        theirs["created"] = json!(ago(5));
        let report = report(with_pod("etcd", json!([own, theirs])), &[]);
        assert_eq!(report.status, Status::NoFailureFound, "{namespace}");
    }
}

#[test]
fn the_walk_goes_on_to_what_a_component_waits_for_and_stops_at_its_own_reason() {
    let refused = "F0305 09:59:01.0 1 a.go:1] dial tcp 10.0.0.7:7: connect: connection refused";
    let bent = "F0305 09:59:01.0 1 a.go:1] the sprocket is bent";
    let both = |of_the_api| {
        let node = with_units(json!([failed("etcd"), failed("kube-apiserver")]));
        report(
            node,
            &[(60, "etcd", JAMMED), (59, "kube-apiserver", of_the_api)],
        )
    };
    let one = both(refused);
    assert_eq!(named(&one), ("component-crashing", "etcd"));
    assert_eq!(one.findings, []);
    assert!(
        one.verdict.unwrap().chain[1]
            .summary
            .starts_with("kube-apiserver")
    );

    let two = both(bent);
    assert_eq!(named(&two).1, "etcd");
    assert_eq!(two.findings[0].facts["component"], "kube-apiserver");
}

#[test]
fn a_known_but_idle_error_does_not_beat_the_one_that_kills() {
    let typo = r#"E0305 09:59:50.0 1 a.go:1] failed to pull image "typo.test/etcd-ui:1": dial tcp: lookup typo.test on 10.0.0.2:53: no such host"#;
    let log = [
        (60, "kube-apiserver", JAMMED),
        (20, "kubelet", typo),
        (10, "kubelet", typo),
    ];
    let report = report(with_units(json!([failed("kube-apiserver")])), &log);
    assert_eq!(named(&report), ("component-crashing", "kube-apiserver"));
    assert!(
        report
            .findings
            .iter()
            .all(|it| it.confidence == Confidence::Low)
    );
}

#[test]
fn a_dump_is_no_reason_though_it_holds_a_word_of_trouble() {
    let fields = r#""port": 1, "#.repeat(400);
    let dump = format!(r#"{{{}"onError": true, {fields}}}"#, &fields[..550]);
    let log = [
        (61, "kubelet", "cannot turn the sprocket"),
        (60, "kubelet", &*dump),
    ];
    let report = report(with_units(json!([failed("kubelet")])), &log);
    assert!(report.summary.contains("sprocket"), "{}", report.summary);
}

#[test]
fn a_long_deciding_line_keeps_its_end() {
    let wrapped = "failed to prepare the frame: ".repeat(30);
    let line = JAMMED.replace("the flux", &format!("{wrapped}the flux"));
    let report = report(
        with_units(json!([failed("kubelet")])),
        &[(60, "kubelet", &line)],
    );
    let quoted = &report.verdict.as_ref().unwrap().evidence[0].text;
    for text in [&report.summary, quoted] {
        assert!(
            text.len() < 400 && text.contains("the flux gate is jammed"),
            "{text}"
        );
    }
}

#[test]
fn an_all_clear_lists_the_errors_that_go_on() {
    let warm = "E0305 09:59:00.0 1 a.go:1] the sprocket is warm";
    let log = [30, 20, 10, 0].map(|seconds| (seconds, "kubelet", warm));
    let report = report(node(ProbeOutcome::Answered), &log);
    assert_eq!(report.status, Status::NoFailureFound);
    assert!(
        report.background[0]
            .summary
            .ends_with("the sprocket is warm")
    );
}

#[test]
fn each_unit_that_holds_a_kubelet_is_the_kubelet() {
    for unit in ["kubelet", "k0sworker", "rke2-agent", "microshift"] {
        let report = analyze(&format!(
            "Mar 05 10:00:00 node-a systemd[1]: {unit}.service: Failed with result 'exit-code'.\n"
        ));
        assert_eq!(
            report.nodes[0].health[&Function::Kubelet],
            Health::Down,
            "{unit}"
        );
    }
}

#[test]
fn the_sentence_has_the_facts_of_the_last_outage() {
    let line = |time, text| format!("Mar 05 {time} node-a kubelet[7]: {text}\n");
    let refused = |flag| {
        format!(
            r#"E0305 10:00:00.0 7 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: {flag}""#
        )
    };
    let text = line("03:00:00", refused("--old"))
        + &line(
            "03:05:00",
            r#"I0305 03:05:00.0 7 a.go:1] "Started kubelet""#.into(),
        )
        + &line("10:00:00", refused("--new"));
    assert!(analyze(&text).summary.contains("--new"));
}

#[test]
fn the_manuals_component_is_diagnosed() {
    let manual = include_str!("../../../docs/rules.md");
    let from = manual.find("[[component]]\nid").unwrap();
    let text = manual[from..].split("```").next().unwrap();
    let rules = Rules::load(&[RuleText {
        name: "site.toml",
        text,
    }])
    .unwrap();
    let log = "Mar 05 10:00:00 node-a kms-plugin[7]: panic: the flux gate is jammed\n\
        Mar 05 10:00:00 node-a systemd[1]: kms-plugin.service: Failed with result 'exit-code'.\n";
    assert_eq!(verdict(&analyze(log)), None);
    assert_eq!(
        named(&incident(&rules, log).report(None)),
        ("program-panic", "kms-plugin")
    );
}

#[test]
fn ready_nodes_beside_an_excerpts_errors_are_no_all_clear() {
    let table = "$ kubectl get nodes\nNAME     STATUS   ROLES    AGE   VERSION\n\
        node-a   Ready    <none>   9d    v1.30.1\n";
    assert_eq!(analyze(table).status, Status::NoFailureFound);
    let error = "$ journalctl -u rke2-agent\n\
        Mar 05 10:00:00 node-b rke2[7]: level=error msg=\"the flux gate is jammed\"\n";
    assert_eq!(
        analyze(&format!("{table}{error}")).status,
        Status::Inconclusive
    );
}

#[test]
fn an_exit_after_a_restart_is_a_new_attempt() {
    let report = analyze(
        "Mar 05 10:00:00 node-a systemd[1]: kubelet.service: Scheduled restart job, restart counter is at 9.\n\
        Mar 05 10:00:00 node-a systemd[1]: kubelet.service: Main process exited, code=exited, status=203/EXEC\n",
    );
    assert_eq!(named(&report), ("component-not-started", "kubelet"));
    assert!(
        report.verdict.unwrap().evidence[0]
            .text
            .contains("203/EXEC")
    );
}

#[test]
fn a_pasted_containers_last_bare_error_is_its_reason() {
    let report = analyze(
        "$ kubectl logs -n kube-system kube-proxy-x7k2p\n\
        I0305 10:00:00.000000 1 server.go:1] at work\n\
        open /flux/gate: no such file or directory\n",
    );
    assert_eq!(named(&report), ("component-crashing", "kube-proxy"));
    assert!(report.summary.contains("/flux/gate"), "{}", report.summary);
}

#[test]
fn a_listed_pod_that_keeps_dying_counts_only_if_it_is_a_component() {
    let list = |namespace, pod| {
        analyze(&format!(
            "NAMESPACE     NAME                    READY   STATUS             RESTARTS   AGE\n\
            {namespace:14}{pod:24}0/1     CrashLoopBackOff   9          20m\n"
        ))
    };
    let report = list("kube-system", "kube-scheduler-node-a");
    assert_eq!(named(&report), ("component-crashing", "kube-scheduler"));
    assert_eq!(verdict(&list("shop", "etcd-0")), None);
}

#[test]
fn a_program_that_prints_its_usage_or_fails_an_assertion_has_died() {
    for (class, last_words) in [
        (
            "component-crashing",
            "Incorrect Usage: no such gate: -flux\nMar 05 10:00:00 node-a k3s[7]: USAGE:",
        ),
        (
            "program-panic",
            "k3s: src/gate.c:40: open: Assertion `flux == NULL' failed.",
        ),
    ] {
        let report = analyze(&format!("Mar 05 10:00:00 node-a k3s[7]: {last_words}\n"));
        assert_eq!(named(&report), (class, "k3s"));
        assert!(report.summary.contains("flux"), "{}", report.summary);
    }
}

#[test]
fn a_static_pod_that_the_kubelet_refuses_never_starts() {
    let refusal = r#"I0305 09:59:00.0 1 a.go:1] "Pod admission denied" pod="kube-system/etcd-node-a" reason="OutOfcpu""#;
    let report = report(with_pod("etcd", json!([])), &[(60, "kubelet", refusal)]);
    assert_eq!(named(&report), ("component-not-started", "etcd"));
    assert!(report.summary.contains("OutOfcpu"), "{}", report.summary);
}

#[test]
fn a_scheduler_is_not_blamed_for_an_api_that_refuses_the_kubelet_too() {
    let refused = r#"E0305 09:59:00.0 1 reflector.go:1] "Failed to watch" err="failed to list *v1.Pod: Get \"https://10.0.0.5:6443/api/v1/pods\": dial tcp 10.0.0.5:6443: connect: connection refused""#;
    let moments = (1..60).rev().map(|it| it * 2);
    let lesser = r#"E0305 09:59:00.0 1 informer.go:1] "The flux gate has no cache""#;
    let log = moments.flat_map(|it| {
        [
            (it, "kubelet", refused),
            (it, "kube-scheduler", lesser),
            (it, "kube-scheduler", refused),
        ]
    });
    let mut node = node(ProbeOutcome::Answered);
    node.probes = Default::default();
    let report = report(node, &Vec::from_iter(log));
    assert_eq!(report.nodes[0].health[&Function::Scheduler], Health::Down);
    assert_ne!(report.status, Status::NoFailureFound);
    let mut findings = report.verdict.iter().chain(&report.findings);
    assert!(
        findings.all(|it| !it.summary.contains("kube-scheduler")),
        "{}",
        report.summary
    );
}

#[test]
fn a_last_line_that_only_counts_the_tries_gives_way_to_their_reason() {
    let reason =
        r#"E0305 09:59:00.0 1 a.go:1] "Failed to update lease" err="the flux gate is jammed""#;
    let count = r#"I0305 09:59:00.0 1 a.go:2] "failed to update lease using latest lease, fallback to ensure lease" err="failed 5 attempts to update lease""#;
    let log = [
        (43, reason),
        (33, reason),
        (33, count),
        (2, count),
        (2, reason),
        (2, count),
    ];
    let log = log.map(|(seconds, text)| (seconds, "kubelet", text));
    let report = report(node(ProbeOutcome::Answered), &log);
    assert!(report.summary.contains("flux gate"), "{}", report.summary);
}

#[test]
fn a_failed_probe_is_not_put_down_to_an_error_that_ceased_long_before() {
    let error = r#"E0305 09:55:00.0 1 a.go:1] "Failed to ensure a sprocket" err="it is not found""#;
    let mut node = control_plane();
    node.probes = whole(json!([
        {"target": "local-api", "host": "127.0.0.1", "port": 6443, "outcome": "answered",
         "status": 500, "failed_checks": ["etcd"]},
        {"target": "etcd", "host": "127.0.0.1", "port": 2381, "outcome": "answered", "status": 200},
    ]));
    for (age, is_quoted) in [(20, true), (300, false)] {
        let log = [(age, "kube-apiserver", error)];
        let summary = judge(vec![node.clone()], &[("m1", &log)]).summary;
        assert!(summary.contains("cannot use etcd"), "{summary}");
        assert_eq!(summary.contains("sprocket"), is_quoted, "{summary}");
    }
}
