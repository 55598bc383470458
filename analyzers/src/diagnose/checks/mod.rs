//! Checks a node's configuration against its state. They need no log, and no error's wording.

mod endpoints;
mod files;
mod host;
mod pods;
mod ranges;
mod versions;

use std::sync::Arc;

use inquest_model::components::Role;
use inquest_model::{Place, Snapshot};
use jiff::Timestamp;

use crate::diagnose::components::Status;
use crate::diagnose::episodes::{Sighting, node_name};
use crate::diagnose::facts::Facts;
use crate::diagnose::incident::Incident;
use crate::diagnose::settings::{self, Setting};
use crate::report::{Check, CheckKind, Citation};
use crate::wording::quote;

/// A check that failed.
pub(crate) struct Failed {
    pub kind: CheckKind,
    pub node: Arc<str>,
    /// The id of the component that it is about.
    pub component: String,
    /// What an error about it would name: a path, a program, an address.
    pub subject: String,
    /// The setting that is at fault, with its file.
    pub setting: Option<(String, Setting)>,
    /// A clause: `/etc/a.key, which --tls-key names, does not exist`.
    pub summary: String,
    pub facts: Facts,
    pub evidence: Vec<Citation>,
    /// Healthy nodes can fail this check too, so it is reported only if it explains a failure.
    pub is_quiet: bool,
}

/// What the checks of one node look at.
struct Node<'a> {
    incident: &'a Incident<'a>,
    snapshot: &'a Snapshot,
    statuses: &'a [Status],
    /// The settings in the manifest of each component of the table that has one.
    manifests: Vec<(&'a Status, &'a str, Vec<Setting>)>,
}

/// `statuses` are in order of node.
pub(crate) fn failed(incident: &Incident<'_>, statuses: &[Status]) -> Vec<Failed> {
    let mut all = Vec::new();
    for snapshot in &incident.evidence.nodes {
        let start = statuses.partition_point(|it| *it.node < *snapshot.node);
        let end = statuses.partition_point(|it| *it.node <= *snapshot.node);
        let statuses = &statuses[start..end];
        let in_pods = statuses.iter().filter(|it| it.facts.get("pod").is_some());
        let manifests = in_pods
            .filter(|it| it.component.role != Role::Other)
            .filter_map(|status| {
                let path = status.facts.get("configuration")?;
                Some((status, path, settings::at_path(snapshot, path)))
            });
        let node = Node {
            incident,
            snapshot,
            statuses,
            manifests: manifests.collect(),
        };
        all.extend(files::failed(&node));
        all.extend(pods::failed(&node));
        all.extend(endpoints::failed(&node));
        all.extend(versions::failed(&node));
        all.extend(ranges::failed(&node));
        all.extend(host::failed(&node));
    }
    all
}

impl Node<'_> {
    fn status(&self, component: &str) -> Option<&Status> {
        self.statuses.iter().find(|it| it.component.id == component)
    }

    fn of_role(&self, role: Role) -> Option<&Status> {
        self.statuses.iter().find(|it| it.component.role == role)
    }

    /// When the attempt of a component that runs now began.
    fn started(&self, status: &Status) -> Option<Timestamp> {
        if let Some(id) = status.facts.get("container_id") {
            return self
                .snapshot
                .containers
                .iter()
                .find(|it| it.id.0.starts_with(id))?
                .started;
        }
        let unit = format!("{}.service", status.facts.get("unit")?);
        self.snapshot.units.iter().find(|it| it.name == unit)?.since
    }

    /// `at` is the item of the snapshot that shows it.
    fn fail(
        &self,
        kind: CheckKind,
        component: &str,
        subject: &str,
        summary: String,
        at: &Place,
    ) -> Failed {
        let sighting = Sighting::of_state(&self.snapshot.node, at, self.snapshot.taken);
        self.fail_by(kind, component, subject, summary, &sighting)
    }

    fn fail_by(
        &self,
        kind: CheckKind,
        component: &str,
        subject: &str,
        summary: String,
        by: &Sighting,
    ) -> Failed {
        Failed {
            kind,
            node: self.snapshot.node.as_str().into(),
            component: component.to_owned(),
            subject: subject.to_owned(),
            setting: None,
            evidence: vec![by.cite(Some(summary.clone()), 1)],
            facts: Facts::default().with("problem", &summary),
            summary,
            is_quiet: false,
        }
    }

    /// A failed check that blames one setting in a file.
    fn fail_in(
        &self,
        kind: CheckKind,
        component: &str,
        subject: &str,
        summary: String,
        (path, setting): (&str, &Setting),
    ) -> Failed {
        let mut failed = self.fail_by(kind, component, subject, summary, &setting.sighting);
        failed.facts.set("configuration", path);
        failed.setting = Some((path.to_owned(), setting.clone()));
        failed
    }
}

impl Failed {
    pub fn to_report(&self) -> Check {
        Check {
            kind: self.kind,
            node: node_name(&self.node),
            component: quote::redact(&self.component).into_owned(),
            summary: quote::redact(&self.summary).into_owned(),
            evidence: self.evidence.clone(),
        }
    }
}

/// Whether a line has this path, name or address whole, and not as a part of a longer one.
pub(crate) fn mentions(line: &str, subject: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || "_-/".contains(c);
    !subject.is_empty()
        && line.match_indices(subject).any(|(at, _)| {
            let (before, after) = (&line[..at], &line[at + subject.len()..]);
            let is_delimited = subject.starts_with('/') || before.ends_with("//");
            (is_delimited || !before.ends_with(|c| goes_on(c) || c == '.'))
                && !after.trim_start_matches('.').starts_with(goes_on)
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_subject_is_mentioned_only_whole() {
        let line = r#"open /etc/ca.crt.bak: dial https://10.0.0.12:2379: exec: "runc-shim". --v."#;
        for subject in ["/etc/ca.crt.bak", "10.0.0.12:2379", "runc-shim", "--v"] {
            assert!(super::mentions(line, subject), "{subject}");
        }
        for subject in ["/etc/ca.crt", "/etc", "0.0.12:2379", "10.0.0.1", "runc", ""] {
            assert!(!super::mentions(line, subject), "{subject}");
        }
    }
}
