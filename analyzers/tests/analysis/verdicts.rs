//! Cause over symptom, mostly on pasted logs.

use inquest_analyzers::report::{Confidence, Reason, Status};
use inquest_analyzers::views::render;
use inquest_analyzers::{RuleText, Rules};
use inquest_model::ProbeOutcome;

use crate::made_up::{judge, node};
use crate::{RULES, analyze, fixture, incident, verdict};

fn kubelet(time: &str, level: char, message: &str) -> String {
    format!(
        "Mar 05 {time} node-a kubelet[812]: {level}0305 {time}.120000     812 a.go:1] {message}\n"
    )
}

/// The lines of several fixtures, as one journal.
fn merged(classes: &[&str]) -> String {
    let texts: Vec<String> = classes.iter().map(|class| fixture(class).0).collect();
    let mut lines: Vec<&str> = texts.iter().flat_map(|text| text.lines()).collect();
    lines.sort_by_key(|line| &line[..15]);
    lines.join("\n")
}

#[test]
fn the_deepest_cause_is_the_verdict_and_the_rest_its_chain() {
    let report = analyze(&merged(&[
        "cni-not-ready",
        "api-unreachable",
        "etcd-data-corrupt",
        "disk-full",
    ]));
    let chain = report.verdict.unwrap().chain;
    let links: Vec<&str> = chain
        .iter()
        .map(|it| it.class.as_deref().unwrap_or(&it.summary))
        .collect();
    assert_eq!(links[0], "disk-full");
    for link in ["etcd-data-corrupt", "api-unreachable", "the API is down"] {
        assert!(links.contains(&link), "{links:?}");
    }
    assert_eq!(report.findings, []);
}

#[test]
fn two_independent_faults_are_both_reported() {
    let report = analyze(&merged(&["swap-enabled", "dns-resolution-failed"]));
    let mut classes: Vec<_> = report
        .verdict
        .iter()
        .chain(&report.findings)
        .map(|it| &*it.class)
        .collect();
    classes.sort();
    assert_eq!(classes, ["dns-resolution-failed", "swap-enabled"]);
    assert!(report.findings[0].confidence > Confidence::Low);
}

#[test]
fn a_fatal_error_followed_by_an_hour_of_health_is_history() {
    let mut text = fixture("swap-enabled").0;
    text += &kubelet(
        "10:01:00",
        'I',
        "\"Successfully registered node\" node=\"node-a\"",
    );
    text += &kubelet(
        "11:01:00",
        'I',
        "\"SyncLoop (PLEG): event for pod\" pod=\"shop/web\"",
    );
    let report = analyze(&text);
    assert_eq!(report.status, Status::NoFailureFound);
    assert_eq!(report.history[0].class, "swap-enabled");
}

#[test]
fn errors_that_fell_silent_are_over() {
    let quiet = kubelet("11:00:00", 'I', "\"Cleaned up orphaned pod volumes dir\"");
    let report = analyze(&(fixture("certificate-untrusted").0 + &quiet));
    assert_eq!(report.reason, Some(Reason::TooLittleEvidence));
}

#[test]
fn one_pasted_block_does_not_refute_another() {
    let registered = kubelet(
        "10:05:00",
        'I',
        "\"Successfully registered node\" node=\"node-a\"",
    );
    let prompt = "[root@node-a ~]# journalctl -u kubelet\n";
    let text = format!(
        "{prompt}{}{prompt}{registered}",
        fixture("certificate-expired").0
    );
    assert_eq!(verdict(&analyze(&text)), Some("certificate-expired"));
}

#[test]
fn a_short_paste_is_never_high_confidence() {
    let verdict = analyze(&fixture("certificate-expired").0).verdict.unwrap();
    assert_eq!(verdict.confidence, Confidence::Medium);
    assert!(
        verdict
            .rivals
            .iter()
            .any(|rival| rival.class == "clock-skew" && !rival.ruled_out)
    );
}

fn unknown_crash_loop() -> String {
    ["10:00:00", "10:00:10", "10:00:20"]
        .map(|time| {
            kubelet(time, 'E', &format!("\"Sprocket {} is warm\"", &time[6..]))
                + &kubelet(time, 'F', "the flux gate is jammed")
                + &format!("Mar 05 {time} node-a systemd[1]: kubelet.service: Failed with result 'exit-code'.\n")
        })
        .concat()
}

#[test]
fn with_no_named_class_the_component_and_its_last_words_are_the_verdict() {
    let verdict = analyze(&unknown_crash_loop()).verdict.unwrap();
    assert_eq!(
        verdict.summary,
        "The kubelet dies at each start: the flux gate is jammed"
    );
    assert_eq!(
        (&*verdict.class, verdict.evidence[0].count),
        ("component-crashing", 3)
    );
    assert_eq!(verdict.facts["component"], "kubelet");
}

#[test]
fn a_baseline_takes_away_what_a_healthy_node_logs_too() {
    let good = incident(&RULES, &kubelet("09:00:00", 'E', "\"Sprocket 77 is warm\""));
    let rows = incident(&RULES, &unknown_crash_loop())
        .report(Some(&good))
        .baseline
        .unwrap();
    let rows: Vec<_> = rows.iter().map(|row| &*row.summary).collect();
    assert_eq!(
        rows,
        [
            "the kubelet dies at each start",
            "kubelet dies with: the flux gate is jammed"
        ]
    );
}

#[test]
fn the_manuals_worked_example_names_its_class() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md")).unwrap();
    let block = |language| {
        manual
            .split(language)
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let rules = Rules::load(&[RuleText {
        name: "site.toml",
        text: block("```toml\n"),
    }])
    .unwrap();
    let verdict = incident(&rules, block("```log\n"))
        .report(None)
        .verdict
        .unwrap();
    assert_eq!(verdict.class, "vault-sealed");
    assert_eq!(
        verdict.next_steps[0].command.as_deref(),
        Some("vault status -address https://vault.corp.test:8200")
    );
}

#[test]
fn the_text_report_is_inert_and_keeps_secrets() {
    let proxy = "proxyconnect tcp: dial tcp 10.0.0.9:3128: i/o timeout";
    let message = format!(
        "Get https://10.0.0.5:6443/api: {proxy} \x07\x1b]0;x via http://me:hunter2pw@p.test"
    );
    let report = analyze(&kubelet("10:00:00", 'E', &message));
    let text = anstream::adapter::strip_str(&render::text(&report)).to_string();
    assert!(
        text.starts_with("proxy-misconfigured on node-a (medium confidence)\n"),
        "{text}"
    );
    assert!(!render::text(&report).contains(['\x07']) && !render::text(&report).contains("\x1b]"));
    assert!(
        !serde_json::to_string(&report)
            .unwrap()
            .contains("hunter2pw")
    );
}

#[test]
fn a_capture_that_ends_inside_a_secret_does_not_leak_it() {
    let url =
        "http://a-service-account-with-a-long-name:Zq9BXy7Kw2Lm4Pv8Zq9BXy7Kw2@proxy.test:3128";
    let message = format!("Get https://10.0.0.5:6443/api: proxyconnect tcp: parse {url}: bad");
    let report = analyze(&kubelet("10:00:00", 'E', &message));
    assert_eq!(verdict(&report), Some("proxy-misconfigured"));
    assert!(!serde_json::to_string(&report).unwrap().contains("Zq9B"));
}

#[test]
fn a_pasted_workloads_own_trouble_is_no_verdict() {
    for text in [
        "error: listen tcp :8085: bind: address already in use",
        "error: write data/wal/00000690: no space left on device",
        "error: failed calling webhook \"check.shop.test\":\n\
         tls: failed to verify certificate: x509: certificate has expired or is not yet valid",
        "error: leases.coordination.k8s.io \"a\" is forbidden: User \"system:node:a\" cannot get",
    ] {
        assert_eq!(verdict(&analyze(text)), None, "{text}");
    }
    let ours = "error: listen tcp :10257: bind: address already in use";
    assert_eq!(verdict(&analyze(ours)), Some("port-in-use"));
}

#[test]
fn a_workloads_trouble_is_not_the_nodes() {
    let mismatch = "request sent was ignored (cluster ID mismatch: peer[c878]=ecc7, local=bb81)";
    let full = "Error: could not write its lock file: No space left on device";
    let taken = |name| {
        format!("Error: Conflict. The container name \"/{name}\" is already in use by container 01")
    };
    let peer = |host| format!("Error: failed to dial http://{host}:2380\nError: {mismatch}");
    let logs = |command, line| format!("➜  shop git:(main) ✗ kubectl logs {command}\n{line}");
    let expired =
        |start: &str| format!("{start}: x509: certificate has expired or is not yet valid");
    for (nodes, workloads) in [
        (
            expired("Error: Get https://10.0.0.5/healthz"),
            expired("Error: Get https://shop.test/cart"),
        ),
        (
            expired("Mar 05 10:00:00 node-a k3s[7]: handshake"),
            expired("Mar 05 10:00:00 node-a shop[7]: handshake"),
        ),
        (taken("k8s_etcd_etcd-a"), taken("shop-web-1")),
        (peer("10.0.0.6"), peer("db-1.db.shop.svc.cluster.local")),
        (logs("etcd-a", full), logs("shop-db-0", full)),
        (
            logs("-n kube-system etcd-a -c etcd", mismatch),
            logs("-n shop etcd-0 -c etcd", mismatch),
        ),
    ] {
        assert!(verdict(&analyze(&nodes)).is_some(), "{nodes}");
        assert_eq!(verdict(&analyze(&workloads)), None, "{workloads}");
    }
}

#[test]
fn the_first_step_fits_the_line() {
    for (line, command) in [
        (
            r#"Error: Conflict. The container name "/etcd" is already in use by container "01""#,
            "docker stop etcd; docker logs etcd > etcd.log 2>&1",
        ),
        (
            r#"failed to get CA certs: Get "https://127.0.0.1:6444/cacerts": EOF"#,
            "curl -k --max-time 5 SERVER_URL/cacerts",
        ),
        (
            r#"with /etc/kubernetes/pki/ca.crt: Get "https://10.0.0.9:6443/api": x509: certificate is valid for 10.0.0.5, not 10.0."#,
            "kubeadm init phase certs apiserver --apiserver-cert-extra-sans 10.0.0.9",
        ),
    ] {
        let steps = analyze(line).verdict.expect(line).next_steps;
        assert_eq!(steps[0].command.as_deref(), Some(command));
    }
}

#[test]
fn a_drivers_name_is_no_node() {
    let report = analyze(
        "[  900.100000] EXT4-fs (sda1): Remounting filesystem read-only\n\
         [  901.100000] somefs check_opts:15:mount[77]: odd option\n",
    );
    assert_eq!(report.verdict.unwrap().node, None);
}

#[test]
fn a_drift_between_etcds_members_is_not_why_they_have_no_leader() {
    let log = |messages: &[&str]| {
        let lines = (10..50).step_by(5).flat_map(|second| {
            let line = move |text| format!("Mar 05 10:00:{second} node-a etcd[7]: {text}\n");
            messages.iter().map(line)
        });
        analyze(&String::from_iter(lines))
    };
    let drift = "the clock difference against peer 17 is too high [1.8s > 1s]";
    let alone = log(&[drift]);
    assert_eq!(
        alone.summary,
        "The clocks of the etcd members differ by 1.8s."
    );
    let report = log(&[drift, "/health error; no leader (status code 503)"]);
    assert_eq!(verdict(&report), Some("etcd-quorum-lost"));
    assert!(report.findings.iter().any(|it| it.class == "clock-skew"));
}

#[test]
fn a_slow_disk_is_why_etcd_has_no_leader_only_while_it_is_still_slow() {
    for sign in [
        "wal: sync duration of 2.1s, expected less than 1s",
        "etcdserver: failed to send out heartbeat on time",
    ] {
        for (until, class) in [(5, "etcd-slow-disk"), (120, "etcd-quorum-lost")] {
            let signs = [until + 10, until + 5, until].map(|age| (age, "etcd", sign));
            let elections = ["8e9e became candidate at term 2", "etcdserver: no leader"];
            let elections = (1..100).flat_map(|age| elections.map(|text| (age, "etcd", text)));
            let mut log = Vec::from_iter(elections.chain(signs));
            log.sort_by_key(|line| -line.0);
            let report = judge(vec![node(ProbeOutcome::Answered)], &[("node-a", &log)]);
            assert_eq!(verdict(&report), Some(class), "{sign}");
        }
    }
}

#[test]
fn an_election_that_has_just_begun_is_too_early_to_tell() {
    let with_elections = |seconds: i64| {
        let mut log = vec![(500, "etcd", "8e9e became leader at term 2")];
        for age in (0..seconds).rev() {
            log.push((age, "etcd", "8e9e became candidate at term 3"));
            log.push((age, "etcd", "etcdserver: no leader"));
        }
        judge(vec![node(ProbeOutcome::Answered)], &[("node-a", &log)])
    };
    assert_eq!(with_elections(3).status, Status::Inconclusive);
    assert_eq!(verdict(&with_elections(20)), Some("etcd-quorum-lost"));
}
