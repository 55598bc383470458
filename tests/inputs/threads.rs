//! The number of threads changes nothing, through the real binary.

use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::entry;
use crate::pack::{folder, noise, tar, zstd};

const MESSAGES: [&str; 4] = [
    "F0304 10:00:00.000000 812 a.go:1] running with swap on is not supported",
    "E0304 10:00:00.000000 812 a.go:1] dial tcp 10.0.0.5:6443: connect: connection refused",
    "E0304 10:00:00.000000 812 a.go:1] the frobnicator is stuck, password=hunter2",
    "I0304 10:00:00.000000 812 a.go:1] Successfully registered node",
];

/// The logs of two nodes. The noise makes it large enough to be unpacked on a thread of its own.
fn incident(messages: &[&str]) -> Vec<u8> {
    let log = |host| {
        let lines = (0..).zip(messages);
        String::from_iter(lines.map(|(second, text)| entry(second, host, text))).into_bytes()
    };
    let files = [("a", log("cp1")), ("b", noise(70_000)), ("c", log("w1"))];
    zstd(tar(&files))
}

fn printed(folder: &Path, on_one_core: bool, arguments: &str) -> String {
    let binary = env!("CARGO_BIN_EXE_inquest");
    let mut command = Command::new(binary);
    if on_one_core && cfg!(target_os = "linux") {
        let first_core = r#"$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')"#;
        command = Command::new("sh");
        command.args(["-c", &format!(r#"exec taskset -c {first_core} "$@""#)]);
        command.args(["sh", binary]);
    }
    command.current_dir(folder).args(arguments.split(' '));
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("cp1") || text.contains("in/0"), "{text}");
    text
}

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_number_of_threads_changes_nothing(
        incidents in prop::collection::vec(prop::collection::vec(prop::sample::select(&MESSAGES[..]), 1..40), 3..8),
        jobs in 2..9,
    ) {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        for (number, messages) in incidents.iter().enumerate() {
            folder(root, &[(&format!("in/{number}"), incident(messages))]);
        }
        for command in ["analyze in/0 --format json", "timeline in/0 --all"] {
            prop_assert_eq!(printed(root, true, command), printed(root, false, command));
        }
        let fleet = |jobs| printed(root, false, &format!("fleet in --no-cache --format jsonl --jobs {jobs}"));
        prop_assert_eq!(fleet(1), fleet(jobs));
    }
}
