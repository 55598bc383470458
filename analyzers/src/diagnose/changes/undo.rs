//! The step that takes a change back, where the node still has what was there before.

use inquest_model::Snapshot;

use super::{Content, Found};
use crate::diagnose::components::Status;
use crate::diagnose::episodes::node_name;
use crate::diagnose::facts::Facts;
use crate::report::{Bearing, ChangeKind, Step};

/// Undoes the change that is the cause, or else the only changed file or package that the component
/// reads. `changes` are those related to the verdict, strongest first.
pub(crate) fn undoing(node: &Snapshot, root: Option<&Status>, changes: &[Found]) -> Option<Step> {
    let is_undoable = |it: &&Found| matches!(it.kind, ChangeKind::File | ChangeKind::Package);
    let mut edits = changes.iter().filter(is_undoable);
    let change = edits.next()?;
    let opening = match change.bearing? {
        Bearing::Cause => "Take the change back:",
        Bearing::Read
            if edits
                .all(|it| it.bearing == Some(Bearing::Near) || it.subject == change.subject) =>
        {
            "Nothing else that it reads has changed. If the error fits, take the change back:"
        }
        _ => return None,
    };
    let way_back = change.way_back.as_deref()?;
    let unit = root
        .filter(|it| it.facts.get("pod").is_none())
        .and_then(|it| it.facts.get("unit"));
    let facts = Facts::default()
        .with("subject", &change.subject)
        .with("earlier", way_back)
        .with_some("before", change.before.as_ref())
        .with_some("unit", unit);
    let is_manifest = node.manifests.iter().any(|it| it.path == change.subject);
    let (why, command) = match (change.kind, way_back) {
        (ChangeKind::Package, "dpkg") => (
            "install {subject} {before} again.",
            "apt-get install --allow-downgrades {subject}={before}",
        ),
        (ChangeKind::Package, "dnf") => (
            "install {subject} {before} again.",
            "dnf install {subject}-{before}",
        ),
        // OpenShift's operators write these manifests, and would write them again.
        (ChangeKind::File, copy) if copy.contains("/static-pod-resources/") => return None,
        (ChangeKind::File, _) if change.content == Content::Absent => {
            ("put {earlier} in its place.", "cp -p {earlier} {subject}")
        }
        // The kubelet would run a backup that lay among the manifests.
        (ChangeKind::File, copy)
            if is_manifest && node.manifests.iter().all(|it| it.path != copy) =>
        {
            (
                "put back {earlier}, if that is as the file last worked. The present one is kept in /var/tmp.",
                "cp -p {subject} /var/tmp/ && cp {earlier} {subject}",
            )
        }
        (ChangeKind::File, _) if !is_manifest => (
            "put back {earlier}, if that is as the file last worked. The present one is kept beside it.",
            "cp -p --backup=numbered {earlier} {subject}",
        ),
        _ => return None,
    };
    let restart = "[[ && systemctl daemon-reload && systemctl restart {unit}]]";
    Some(Step {
        why: facts.sentence(&format!("{opening} {why}"))?,
        command: Some(facts.command(&format!("{command}{restart}"))?),
        destructive: false,
        node: node_name(&change.node),
    })
}
