//! A step is a promise: runs each printed command that destroys nothing, on its node.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::inquest::{Printed, Report, Trial};
use super::node::{Node, quote};

/// How the shell and the tools refuse a command that is not well formed, or not there. A command
/// may fail in other ways: the node is broken, or an earlier step has done its work.
const REFUSALS: [&str; 14] = [
    "bad substitution",
    "command not found",
    "flag provided but not defined",
    "for more information",
    "invalid option",
    "is expected rather than",
    "missing operand",
    "no help topic",
    "syntax error",
    "unknown command",
    "unknown flag",
    "unknown shorthand flag",
    "unrecognized option",
    "usage:",
];

impl Trial<'_> {
    /// `nodes` are those of the report. A step that names none of them is run on the first.
    pub fn note_printed_commands(&self, report: &Report, nodes: &[&Node]) {
        let mut noted = self.printed.borrow_mut();
        for step in steps(&report.0) {
            let named = nodes.iter().find(|node| step["node"] == node.name);
            if let (Some(command), Some(node)) = (step["command"].as_str(), named.or(nodes.first()))
                && step["destructive"] == false
            {
                let (node, command) = (node.dir().to_owned(), command.to_owned());
                let printed = Printed { node, command };
                if !noted.contains(&printed) {
                    noted.push(printed);
                }
            }
        }
    }

    pub fn try_printed_commands(&self) -> Result<()> {
        let printed = self.printed.take();
        for Printed { node, command } in &printed {
            let node = Node::at(node.clone())?;
            // What it prints may be a log, which has any words. A refusal goes to standard error.
            let script = format!(
                "cd /root; timeout -k 5 40 bash -c {} > /dev/null",
                quote(command)
            );
            let output = node.shell(&script)?.output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            let errors = errors.trim_end();
            ensure!(
                !is_refusal(errors),
                "{} refuses `{command}`: {errors}",
                node.name
            );
            let first = errors.lines().next().unwrap_or_default();
            self.say(&format!("`{command}`: {} {first}", output.status));
        }
        if !printed.is_empty() {
            let note = format!("commands run {}", printed.len());
            self.notes.borrow_mut().push(note);
        }
        Ok(())
    }
}

/// The steps of the verdict, of the other findings and of the report itself.
fn steps(report: &Value) -> Vec<&Value> {
    let findings = report["findings"].as_array().into_iter().flatten();
    let holders = [&report["verdict"]].into_iter().chain(findings);
    let lists = holders.chain([report]).map(|holder| &holder["next_steps"]);
    lists.filter_map(Value::as_array).flatten().collect()
}

fn is_refusal(errors: &str) -> bool {
    let errors = errors.to_lowercase();
    REFUSALS.iter().any(|words| errors.contains(words))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_malformed_command_is_told_from_one_that_only_fails() -> Result<()> {
        for (command, is_malformed) in [
            ("cat <file>", true),
            ("ls --no-such-option", true),
            ("no-such-tool", true),
            ("cp only-one", true),
            ("cat /no/such/file", false),
        ] {
            let mut bash = Command::new("bash");
            let output = bash.args(["-c", command]).env("LC_ALL", "C").output()?;
            let errors = String::from_utf8_lossy(&output.stderr);
            assert_eq!(is_refusal(&errors), is_malformed, "{command}: {errors}");
        }
        Ok(())
    }
}
