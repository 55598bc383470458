//! Every `inquest` command in the README is run as it stands there, and its sample output is true.

#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Output};

const README: &str = include_str!("../README.md");
const EXAMPLE: &str = "examples/typo.tar.zst";

/// What stands in for the reader's machine. `collect` reads a made-up node, and never this one.
const STAND_INS: &str = r#"
    inquest() { if [ "$1" = collect ]; then "$INQUEST" "$@" --root node; else "$INQUEST" "$@"; fi; }
    sudo() { "$@"; }
    cargo() { [ "$1 $2 $3" = "run --release --" ] && inquest "${@:4}"; }
    journalctl() { echo 'Mar 05 10:00:00 cp1 kubelet[8]: Started kubelet'; }
"#;

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    let fenced = README.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn commands() -> impl Iterator<Item = &'static str> {
    let runs_inquest = |line: &&str| {
        let mut stages = line.split(" | ").map(|it| it.trim_start_matches("sudo "));
        let starts = ["inquest ", "./inquest ", "cargo run "];
        stages.any(|stage| starts.iter().any(|start| stage.starts_with(start)))
    };
    blocks("sh").flat_map(str::lines).filter(runs_inquest)
}

/// Each command gets a folder of its own, with the example and a node's bundle in it.
fn run(command: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["examples", "node/etc"] {
        fs::create_dir_all(path(name)).unwrap();
    }
    fs::write(path("node/etc/hostname"), "cp1").unwrap();
    for name in [EXAMPLE, "bundle-cp1-20260101T000000Z.tar.zst"] {
        fs::copy(EXAMPLE, path(name)).unwrap();
    }
    Command::new("bash")
        .args([
            "-c",
            &format!("{STAND_INS}{}", command.replace("./inquest", "inquest")),
        ])
        .env("INQUEST", env!("CARGO_BIN_EXE_inquest"))
        .env("XDG_STATE_HOME", path("state"))
        .current_dir(&folder)
        .output()
        .unwrap()
}

#[test]
fn every_command_works() {
    assert!(commands().count() >= 5);
    for command in commands() {
        // One that would reach another machine is only parsed.
        let is_remote = command.contains("--ssh") || command.contains("://");
        let words = command.split(" #").next().unwrap();
        let output = run(&format!(
            "{words}{}",
            if is_remote { " --help" } else { "" }
        ));
        // Only `analyze` gives its answer as exit code 1.
        let expected = i32::from(words.contains(" analyze ") && !is_remote);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(expected), "{command}: {errors}");
        assert!(!output.stdout.is_empty(), "{command}");
    }
}

#[test]
fn the_first_command_prints_what_is_shown() {
    let output = run(commands().next().unwrap());
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        report.starts_with(blocks("text").next().unwrap()),
        "{report}"
    );
    assert_eq!(output.stderr, b"");
}
