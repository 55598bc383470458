//! The program under test: collects in a node, analyzes outside, and checks the report.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::host;
use super::node::Node;

/// One run of a scenario: its cluster, the binary under test, and a folder for what that writes.
pub struct Trial<'a> {
    pub cluster: Cluster,
    pub binary: &'a Path,
    /// The scenario's own folder under `--out`, or a temporary one.
    pub out: PathBuf,
    pub about: &'a str,
    pub fault: Option<Fault>,
    /// What was measured, for the closing table.
    pub notes: RefCell<Vec<String>>,
    /// The commands that reports have printed. They are run last, since some mend the fault.
    pub printed: RefCell<Vec<Printed>>,
}

impl Deref for Trial<'_> {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

/// What a verdict must show of a fault, also when no class names it.
#[derive(Clone, Copy, Default)]
pub struct Fault {
    /// Each component that may be named as the deepest one that is not well.
    pub component: &'static [&'static str],
    /// Strings from the line or fact that decides it. One is enough.
    pub deciding: &'static [&'static str],
}

/// A command of a report's steps.
#[derive(PartialEq)]
pub struct Printed {
    /// The node's folder.
    pub node: PathBuf,
    pub command: String,
}

/// What the report must say.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    NoFailure,
    /// This class, on this node.
    Verdict(&'a str, &'a str),
    /// This class, for a fault that lies between nodes.
    Class(&'a str),
}

/// What `inquest analyze --format json` printed.
pub struct Report(pub Value);

impl Trial<'_> {
    /// Lets a fault go on. Trouble that began a moment ago looks like a normal restart.
    pub fn linger(&self, seconds: u64) -> Result<()> {
        self.say(&format!("collecting in {seconds} s"));
        let end = Instant::now() + Duration::from_secs(seconds);
        host::wait_for("time to pass", || Ok(Instant::now() >= end))
    }

    /// Puts the binary at `/usr/local/bin/inquest`.
    pub fn install_inquest(&self, node: &Node) -> Result<()> {
        node.upload(self.binary, "/usr/local/bin/inquest")
    }

    /// Runs the collector in a node, and returns the bundle's path on the host.
    pub fn collect(&self, node: &Node) -> Result<PathBuf> {
        self.install_inquest(node)?;
        let start = Instant::now();
        node.run("rm -f /run/bundle.tar.zst; inquest collect --no-analyze -o /run/bundle.tar.zst")?;
        self.note_time(&format!("collect {}", node.name), start);
        let bundle = self.out.join(format!("input/{}.tar.zst", node.name));
        node.download("/run/bundle.tar.zst", &bundle)?;
        Ok(bundle)
    }

    /// Analyzes on the host, with the inputs as one incident.
    pub fn analyze(&self, inputs: &[PathBuf]) -> Result<Report> {
        let start = Instant::now();
        let report = self.report_on(inputs);
        self.note_time("analyze", start);
        report
    }

    /// The same, with no note of the time.
    pub fn report_on(&self, inputs: &[PathBuf]) -> Result<Report> {
        let report = crate::product::report(self.binary, &[], inputs)?;
        report.map(Report).map_err(anyhow::Error::msg)
    }

    fn note_time(&self, what: &str, start: Instant) {
        let note = format!("{what} {:.2} s", start.elapsed().as_secs_f64());
        self.notes.borrow_mut().push(note);
    }
}

impl Report {
    /// The text at a JSON pointer, such as `/verdict/class`.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.0.pointer(pointer)?.as_str()
    }

    pub fn check(&self, expected: Expected) -> Result<()> {
        let found = ["/status", "/verdict/class", "/verdict/node"].map(|field| self.text(field));
        match expected {
            Expected::NoFailure => {
                ensure!(
                    found == [Some("no-failure-found"), None, None],
                    "expected no-failure-found, got {self}"
                );
                let checks = &self.0["checks"];
                ensure!(
                    *checks == json!([]),
                    "checks failed on a healthy node: {checks:#}"
                );
            }
            Expected::Verdict(class, node) => ensure!(
                found == [Some("diagnosed"), Some(class), Some(node)],
                "expected {class} on {node}, got {self}"
            ),
            Expected::Class(class) => ensure!(
                found[..2] == [Some("diagnosed"), Some(class)],
                "expected {class}, got {self}"
            ),
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = |pointer| self.text(pointer).unwrap_or("?");
        match (self.text("/verdict/class"), self.text("/reason")) {
            (Some(class), _) => {
                let (node, confidence) = (text("/verdict/node"), text("/verdict/confidence"));
                write!(f, "{class} on {node} ({confidence})")
            }
            (None, Some(reason)) => write!(f, "{} ({reason})", text("/status")),
            (None, None) => f.write_str(text("/status")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_class_and_node_must_all_be_right() {
        let verdict = json!({"class": "disk-full", "node": "cp1"});
        let diagnosed = Report(json!({"status": "diagnosed", "verdict": verdict}));
        let passes = |report: &Report, expected| report.check(expected).is_ok();
        assert!(passes(&diagnosed, Expected::Verdict("disk-full", "cp1")));
        assert!(!passes(&diagnosed, Expected::Verdict("disk-full", "w1")));
        assert!(!passes(&diagnosed, Expected::Verdict("clock-skew", "cp1")));
        assert!(!passes(&diagnosed, Expected::NoFailure));

        let inconclusive = Report(json!({"status": "inconclusive", "verdict": null}));
        assert!(!passes(&inconclusive, Expected::NoFailure));
    }
}
