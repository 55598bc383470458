//! As a plugin of `kubectl` or `oc`, the program advises commands that the user can type.

use std::os::unix::process::CommandExt;
use std::process;

use assert_cmd::Command;

use crate::{EXAMPLE, printed_by};

fn called(program: &str, args: &[&str]) -> String {
    let mut command = process::Command::new(env!("CARGO_BIN_EXE_inquest"));
    command.arg0(program).args(args);
    printed_by(&mut Command::from_std(command))
}

#[test]
fn help_and_errors_use_the_name_that_it_was_called_by() {
    for (program, name) in [
        ("/usr/bin/kubectl-inquest", "kubectl inquest"),
        ("oc-inquest", "oc inquest"),
        ("./inquest-0.1.0", "inquest"),
    ] {
        let help = called(program, &["analyze", "--help"]);
        for expected in [
            format!("Usage: {name} analyze "),
            format!("\n  {name} analyze bundle"),
            format!("| {name} analyze -"),
        ] {
            assert!(help.contains(&expected), "{help}");
        }
        let error = called(program, &["explain", "nothing-like-it"]);
        assert!(error.contains(&format!("`{name} explain`")), "{error}");
        let help = called(program, &["--help"]);
        assert!(help.contains("\n  sudo inquest collect\n"), "{help}");
    }
}

#[test]
fn the_json_is_the_same_by_any_name() {
    let args = ["analyze", EXAMPLE, "--format", "json"];
    assert_eq!(called("kubectl-inquest", &args), called("inquest", &args));
}
