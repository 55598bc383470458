//! How a scenario ends: its verdict is checked, also once shared, and its case is kept.

use anyhow::Result;
use serde_json::json;

use super::host;
use super::inquest::{Expected, Report, Trial};
use super::node::Node;

impl Trial<'_> {
    /// Collects the nodes, analyzes them together and checks the report. Leaves a case in `out`.
    pub fn diagnose(&self, nodes: &[&Node], expected: Expected) -> Result<Report> {
        let bundles = nodes.iter().map(|node| self.collect(node));
        let bundles = bundles.collect::<Result<Vec<_>>>()?;
        let (class, node) = match expected {
            Expected::NoFailure => ("none", None),
            Expected::Verdict(class, node) => (class, Some(node)),
            Expected::Class(class) => (class, None),
        };
        let fault = self.fault.unwrap_or_default();
        let label = json!({
            "class": class,
            "node": node,
            "component": fault.component,
            "deciding": fault.deciding,
            "healthy": self.fault.is_none(),
            "also_acceptable": [],
            "not": [],
            "source": "lab",
            "why": self.about,
            "cause_established_by": "injected fault",
            "labelled": "model-labelled",
        });
        host::write(&self.out.join("expected.json"), format!("{label:#}\n"))?;

        let report = self.analyze(&bundles)?;
        host::write(&self.out.join("report.json"), format!("{:#}\n", report.0))?;
        self.say(&report.to_string());
        report.check(expected)?;
        self.check_sharing(&bundles, &report)?;
        self.note_printed_commands(&report, nodes);
        Ok(report)
    }

    /// The usual end of a scenario: lets the fault go on a little, and expects `class` on `node`.
    pub fn expect(&self, class: &str, node: &Node) -> Result<()> {
        self.linger(20)?;
        self.diagnose(&[node], Expected::Verdict(class, &node.name))
            .map(drop)
    }
}
