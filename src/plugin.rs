//! Speaks of the program as the user called it: `inquest`, `kubectl inquest` or `oc inquest`.

use std::path::Path;

use clap::Command;
use inquest_analyzers::report::Report;

/// `kubectl` and `oc` run a plugin by its file's name.
fn name() -> &'static str {
    let program = std::env::args_os().next().unwrap_or_default();
    match Path::new(&program).file_stem().and_then(|it| it.to_str()) {
        Some("kubectl-inquest") => "kubectl inquest",
        Some("oc-inquest") => "oc inquest",
        _ => "inquest",
    }
}

/// Rewrites the commands in a text: those in backquotes, indented, or after a pipe. One after
/// `sudo` is run on a node, where the program has its own name.
pub fn in_text(text: &str) -> String {
    let starts = ["`", "  ", "| "].into_iter();
    starts.fold(text.to_owned(), |text, start| {
        text.replace(&format!("{start}inquest "), &format!("{start}{} ", name()))
    })
}

/// Rewrites the usage lines and the examples.
pub fn in_help(command: Command) -> Command {
    let examples = |command: Command| match command.get_after_help().map(ToString::to_string) {
        Some(help) => command.after_help(in_text(&help)),
        None => command,
    };
    examples(command.bin_name(name())).mut_subcommands(examples)
}

/// Rewrites a report's own advice, and never its evidence. This is for the text report alone: the
/// other forms go to people and scripts that may have no plugin.
pub fn in_report(mut report: Report) -> Report {
    let steps = report.next_steps.iter_mut();
    for command in steps.filter_map(|step| step.command.as_mut()) {
        if let Some(arguments) = command.strip_prefix("inquest ") {
            *command = format!("{} {arguments}", name());
        }
    }
    for warning in &mut report.warnings {
        *warning = in_text(warning);
    }
    report
}
