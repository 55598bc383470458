//! What stands for a program's reason where its last line does not give it.

use inquest_analyzers::report::Report;

use crate::{analyze, verdict};

const EXIT: &str =
    "systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE";

/// Each line comes after its minutes and seconds.
fn report(lines: &[(&str, &str)]) -> Report {
    let line = |(time, text): &(&str, &str)| format!("2024-03-05T10:{time}+0000 node-a {text}\n");
    analyze(&String::from_iter(lines.iter().map(line)))
}

fn cites(report: &Report, words: &str) -> bool {
    let verdict = report.verdict.as_ref().expect(&report.summary);
    verdict.evidence.iter().any(|it| it.text.contains(words))
}

#[test]
fn the_kernels_kill_decides_until_a_later_attempt_has_a_reason_of_its_own() {
    let killed = [
        ("00:00.0", "keepalived[7]: Starting Keepalived"),
        (
            "05:00.0",
            "kernel: Out of memory: Killed process 7 (keepalived) total-vm:1kB",
        ),
        (
            "05:00.1",
            "systemd[1]: keepalived.service: Main process exited, code=killed, status=9/KILL",
        ),
    ];
    let summary = report(&killed).summary;
    assert!(
        summary.contains("killed keepalived for lack of memory"),
        "{summary}"
    );

    let again = [
        ("05:20.0", "systemd[1]: Starting keepalived.service..."),
        ("05:21.0", "keepalived[9]: FATAL: the flux gate is jammed"),
        (
            "05:21.1",
            "systemd[1]: keepalived.service: Main process exited, code=exited, status=1/FAILURE",
        ),
    ];
    assert!(cites(&report(&[killed, again].concat()), "flux gate"));
}

#[test]
fn the_error_just_before_the_last_words_is_cited_also_where_lines_are_missing() {
    let reason = "E0305 10:00:00.0 7 a.go:1] the flux gate is jammed";
    let last = r#"E0305 10:00:00.0 7 a.go:2] "command failed" err="nothing to fall back on""#;
    let line = |pid: u32, text: &str| format!("kubelet[{pid}]: {text}");
    let report = report(&[
        ("00:00.01", &line(7, reason)),
        ("00:00.02", &line(7, last)),
        ("00:11.01", &line(8, reason)),
        ("00:22.01", &line(9, reason)),
        ("00:22.02", &line(9, last)),
    ]);
    assert!(cites(&report, "flux gate"));
}

#[test]
fn a_program_that_dies_of_an_unreachable_network_lacks_a_route() {
    let error = "dial tcp 192.0.2.7:443: connect: network is unreachable";
    let line = |level| format!("kubelet[7]: {level}0305 10:00:00.0 7 a.go:1] no zone: {error}");
    let died = report(&[("00:00.0", &line('F')), ("00:00.1", EXIT)]);
    assert_eq!(verdict(&died), Some("route-missing"));
    assert_eq!(verdict(&report(&[("00:00.0", &line('E'))])), None);
}
