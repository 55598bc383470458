//! Text as people save and paste it gives the verdict of the clean text.

use std::io::Write as _;
use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;

/// A journal, whose class shows in the last words of its longest line.
const JOURNAL: &str = r#"Oct 05 12:00:01 n1 systemd[1]: Started kubelet: The Kubernetes Node Agent.
Oct 05 12:00:02 n1 kubelet[71]: I1005 12:00:02.000100      71 server.go:467] "Kubelet version" kubeletVersion="v1.29.0" address=192.0.2.5
Oct 05 12:00:03 n1 kubelet[71]: E1005 12:00:03.000100      71 run.go:74] "command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap! or set --fail-swap-on flag to false"
Oct 05 12:00:03 n1 systemd[1]: kubelet.service: Main process exited, code=exited, status=1/FAILURE
Oct 05 12:00:04 n1 systemd[1]: kubelet.service: Failed with result 'exit-code'.
"#;

/// A shell session, whose class takes three tables and a log.
const SESSION: &str = r#"[root@n1 ~]# crictl ps -a | grep -E "kube-apiserver|setup"
aaaa111122223   5d2f1c0b9e8a7   2 minutes ago   Exited    setup                            41   cccc111122223
aaaa444455556   5d2f1c0b9e8a7   5 hours ago     Running   kube-apiserver-insecure-readyz   0    dddd111122223
aaaa777788889   5d2f1c0b9e8a7   5 hours ago     Exited    kube-apiserver                   0    dddd111122223
aaaa000000001   5d2f1c0b9e8a7   5 hours ago     Exited    setup                            0    dddd111122223
[root@n1 ~]# crictl logs aaaa111122223
Waiting for port :6443 and :6080 to be released......
[root@n1 ~]# netstat -ntlp | grep 6080
tcp6       0      0 192.0.2.5:6080          :::*                    LISTEN      2810/cluster-kube-a
[root@n1 ~]# ps -ef | grep 2810
root        2810    2798  0 07:46 ?        00:00:03 cluster-kube-apiserver-operator insecure-readyz --insecure-port=6080
"#;

const PROSE: &str = "Last week we had x509: certificate has expired or is not yet valid here too.";

/// The status, and the verdict's class and confidence.
fn verdict(command: &mut Command) -> [Value; 3] {
    let output = command.args(["--format", "json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let verdict = &report["verdict"];
    [&report["status"], &verdict["class"], &verdict["confidence"]].map(Value::clone)
}

fn analyze() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_inquest"));
    command.arg("analyze");
    command
}

fn verdict_of(bytes: impl Into<Vec<u8>>) -> [Value; 3] {
    verdict(analyze().arg("-").write_stdin(bytes))
}

fn forms(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each = |change: &dyn Fn(&str) -> String| -> String {
        clean.lines().map(|line| change(line) + "\n").collect()
    };
    let cut_at = |width: usize| {
        each(&|line| {
            Vec::from_iter(line.as_bytes().chunks(width).map(String::from_utf8_lossy)).join("\n")
        })
    };
    let utf16 = format!("\u{feff}{clean}").replace('\n', "\r\n");
    let mut forms = vec![(
        "UTF-16",
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    )];
    let texts = [
        ("CRLF", clean.replace('\n', "\r\n")),
        ("a BOM", format!("\u{feff}{clean}")),
        (
            "colour codes",
            each(&|line| format!("\x1b[1;31m{line}\x1b[0m")),
        ),
        ("indentation", each(&|line| format!("\t  {line}"))),
        ("blank lines", clean.replace('\n', "\n\n")),
        (
            "prompts",
            format!("admin@n1:~$ sudo journalctl -u kubelet\n{clean}admin@n1:~$ "),
        ),
        ("a quote", each(&|line| format!("> {line}"))),
        ("a fence", format!("```console\n{clean}```")),
        (
            "HTML",
            format!(
                "<pre>{}</pre>",
                clean.replace('"', "&quot;").replace('\'', "&#39;")
            ),
        ),
        (
            "Ansible",
            format!(
                "fatal: [n1]: FAILED! => {{\"stdout\": {}}}",
                Value::from(clean)
            ),
        ),
        ("German months", clean.replace("Oct ", "Okt ")),
        ("Chinese months", clean.replace("Oct ", "10月 ")),
        (
            "a pager",
            each(&|line| {
                line.get(..189)
                    .map_or(line.to_owned(), |cut| format!("{cut}>"))
            }) + "lines 1-5/5 (END)",
        ),
        ("wrapped at 80", cut_at(80)),
        ("wrapped at 140", cut_at(140)),
        ("run together", clean.replace('\n', " ")),
        (
            "masked addresses",
            clean.replace("192.0.2.5", "***.***.***.5"),
        ),
        ("prose around", format!("{PROSE}\n\n{clean}\n{PROSE}")),
        (
            "prose between",
            clean
                .replace("\n[root", &format!("\n{PROSE}\n[root"))
                .replacen("Agent.\n", &format!("Agent.\n{PROSE}\n"), 1),
        ),
    ];
    forms.extend(texts.map(|(name, text)| (name, text.into_bytes())));
    forms
}

#[test]
fn every_form_gives_the_clean_verdict() {
    for (clean, class) in [
        (JOURNAL, "swap-enabled"),
        (SESSION, "orphaned-container-holds-port"),
    ] {
        let expected = verdict_of(clean);
        assert_eq!(expected[1], class);
        let differing = forms(clean)
            .into_iter()
            .filter(|(_, bytes)| verdict_of(bytes.clone()) != expected);
        assert_eq!(
            Vec::from_iter(differing.map(|(name, _)| name)),
            [""; 0],
            "{class}"
        );
    }
}

#[test]
fn newest_first_gives_the_clean_verdict() {
    let reversed = Vec::from_iter(JOURNAL.lines().rev()).join("\n");
    assert_eq!(verdict_of(reversed), verdict_of(JOURNAL));
}

#[test]
fn an_error_that_prose_quotes_gives_no_verdict() {
    let quoted = "The kubelet says failed to run Kubelet: running with swap on is not supported, please disable swap";
    let [_, class, _] = verdict_of(format!("{quoted}\n\n{}", JOURNAL.lines().next().unwrap()));
    assert_eq!(class, Value::Null);
}

#[test]
fn whole_bug_reports_give_their_class() {
    let Ok(reports) = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/reports")
        .read_dir()
    else {
        assert!(
            std::env::var_os("CI").is_none_or(|ci| ci != "true"),
            "../shared/reports is missing"
        );
        let _ = writeln!(std::io::stderr(), "skipped: ../shared/reports is missing");
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let renamed = folder.path().join("report.txt");
    for report in reports.map(|entry| entry.unwrap().path()) {
        let class = report.file_stem().unwrap().to_str().unwrap();
        let text = std::fs::read(&report).unwrap();
        std::fs::write(&renamed, &text).unwrap();
        assert_eq!(verdict(analyze().arg(&renamed))[1], class);
        assert_eq!(verdict_of(text)[1], class);
    }
}

#[test]
fn a_line_with_no_year_keeps_its_time_of_day() {
    for format in ["text", "markdown", "html"] {
        let mut command = analyze();
        let output = command.args(["-", "--format", format]).write_stdin(JOURNAL);
        let report = String::from_utf8(output.output().unwrap().stdout).unwrap();
        let shown = ["12:00:03  ", "<time>12:00:03</time>"];
        assert!(shown.iter().any(|it| report.contains(it)), "{report}");
    }
}

#[test]
fn a_component_that_only_a_pods_log_shows_is_not_looked_for_in_the_journal() {
    let root = tempfile::tempdir().unwrap();
    let folder =
        "pods/kube-system_kube-scheduler-n1_5ff5435e977345fe7230301d88861521/kube-scheduler";
    let folder = root.path().join(folder);
    let log = ["00", "20", "40"].map(|second| {
        format!(
            "2024-03-05T09:59:{second}.0Z stderr F E0305 09:59:{second}.000000 1 leaderelection.go:448] \
             error retrieving resource lock kube-system/kube-scheduler: the flux gate is jammed\n"
        )
    });
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("0.log"), log.concat()).unwrap();
    let report = analyze().arg(root.path()).output().unwrap().stdout;
    let report = String::from_utf8(report).unwrap();
    assert!(report.contains("/kube-scheduler-n1_*"), "{report}");
    assert!(!report.contains("journalctl"), "{report}");
}
