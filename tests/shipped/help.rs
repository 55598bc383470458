//! Help, man pages and completions, read through the real `man` and `bash`.

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin_cmd;

use crate::{printed_by, skip};

fn inquest(args: &[&str]) -> String {
    printed_by(cargo_bin_cmd!("inquest").args(args))
}

/// The indented lines under a heading of a help text.
fn lines_under<'h>(help: &'h str, heading: &str) -> Vec<&'h str> {
    let from = help.lines().skip_while(|line| !line.starts_with(heading));
    from.skip(1).take_while(|it| it.starts_with("  ")).collect()
}

fn commands() -> Vec<String> {
    let help = inquest(&["-h"]);
    let lines = lines_under(&help, "Commands:").into_iter();
    let names = lines.filter_map(|line| line[2..].split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    let names: Vec<_> = names.map(str::to_owned).collect();
    assert!(names.contains(&"analyze".to_owned()), "{help}");
    names
}

fn is_installed(program: &str) -> bool {
    let version = Command::new(program).arg("--version").output();
    let installed = version.is_ok_and(|it| it.status.success());
    if !installed {
        skip(&format!("{program} is not installed"));
    }
    installed
}

#[test]
fn each_command_has_examples_that_use_only_its_options() {
    for command in commands() {
        let help = inquest(&[&command, "--help"]);
        let (options, _) = help.split_once("\nExample").expect(&command);
        let call = format!("inquest {command}");
        let examples = lines_under(&help, "Example").into_iter();
        let calls = Vec::from_iter(examples.filter_map(|it| Some(it.split_once(&call)?.1)));
        assert!(!calls.is_empty(), "{help}");
        for arguments in calls {
            let words = arguments.split(' ').take_while(|word| *word != "|");
            for option in words.filter(|word| word.starts_with("--")) {
                let mut known = options.split_whitespace();
                assert!(known.any(|it| it == option), "{call}{arguments}");
            }
        }
    }
}

#[test]
fn man_shows_each_page_with_examples_and_exit_codes() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    assert_eq!(inquest(&["man", pages.to_str().unwrap()]), "");
    if !is_installed("man") {
        return;
    }
    let read = |name: &str| {
        let mut man = Command::new("man");
        man.env("MANPATH", folder.path()).env("LC_ALL", "C");
        printed_by(man.args(["--warnings", name]))
    };
    let top = read("inquest");
    for command in commands() {
        let page = read(&format!("inquest-{command}"));
        assert!(top.contains(&format!("inquest-{command}(1)")), "{top}");
        assert!(!page.contains("troff:"), "{page}");
        for section in ["\nOPTIONS\n", "\nEXAMPLES\n", "\nEXIT STATUS\n"] {
            assert!(page.contains(section), "{page}");
        }
    }
    assert!(read("inquest-analyze").contains("0 if no failure is found"));
}

#[test]
fn bash_completes_commands_options_and_values() {
    if !is_installed("bash") {
        return;
    }
    let script = inquest(&["completions", "bash"]);
    let complete = |line: &str| {
        let press_tab = format!(
            r#"COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _inquest inquest "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        printed_by(Command::new("bash").write_stdin(format!("{script}\n{press_tab}")))
    };
    assert_eq!(complete("inquest ana"), "analyze\n");
    assert_eq!(complete("inquest analyze --fai"), "--fail-on\n");
    assert_eq!(complete("inquest analyze --format m"), "markdown\n");
}
