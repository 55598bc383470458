//! The manifests, units, configuration, certificates and programs that changed, by their times.

use std::collections::BTreeMap;

use inquest_model::{Cited, NamedPath, Need, PathKind, Place, Snapshot};
use jiff::{SignedDuration, Timestamp};

use super::{Content, Found};
use crate::diagnose::incident::Incident;
use crate::diagnose::settings::{self, FIREWALL};
use crate::report::ChangeKind;

/// A missing file is dated by its folder's mtime, which other files change too. So it counts as
/// removed only if the configuration that names it is older by this much.
const SETTLED: SignedDuration = SignedDuration::from_hours(1);

/// `others` are the node's other changes. A program that came with a package is no change of its own.
pub(super) fn changed(incident: &Incident<'_>, node: &Snapshot, others: &[Found]) -> Vec<Found> {
    let change = |path: &str, event: String, at: Timestamp, place: &Place| {
        let at = Some(incident.moment(&node.node, at));
        Found {
            is_saved: event.starts_with(&saved(path)),
            ..Found::of_state(ChangeKind::File, path, event, at, (node, place))
        }
    };
    // A bundle with no list of paths still has the times of the files that it holds.
    let mut by_path = BTreeMap::<&str, Vec<Found>>::new();
    let kept = node.files.iter().map(|it| (&it.path, it.modified, &it.at));
    let manifests = node
        .manifests
        .iter()
        .map(|it| (&it.path, it.modified, &it.at));
    for (path, modified, place) in manifests.chain(kept) {
        if let Some(at) =
            modified.filter(|_| !path.starts_with(FIREWALL) && !node.is_earlier_copy(path))
        {
            by_path.insert(path, vec![change(path, saved(path), at, place)]);
        }
    }
    for named in node
        .paths
        .iter()
        .filter(|it| !it.unmounted && !node.is_earlier_copy(&it.path))
    {
        let Some((event, at)) = event(node, named).zip(named.changed) else {
            continue;
        };
        let mut found = change(&named.path, event, at, &named.at);
        if others.iter().any(|it| is_its_package(it, &found)) {
            continue;
        }
        found.way_back = named.earlier.clone();
        if named.kind == PathKind::Absent {
            found.content = Content::Absent;
        }
        by_path.insert(&named.path, against_copy(node, found));
    }
    by_path.into_values().flatten().collect()
}

fn event(node: &Snapshot, named: &Cited<NamedPath>) -> Option<String> {
    let path = &named.path;
    let mut event = match (named.kind, named.need) {
        (_, Need::Nothing | Need::Presence) => return None,
        (PathKind::Absent, need) => {
            // If the configuration was edited at about that time, the path may never have existed.
            let naming = node
                .paths
                .iter()
                .find(|it| Some(&it.path) == named.named_in.as_ref());
            let is_older = |naming: &Cited<NamedPath>| {
                let times = naming.changed.zip(named.changed);
                times.is_some_and(|(named_at, gone)| gone.duration_since(named_at) > SETTLED)
            };
            let was_there = match need {
                Need::Optional => named.named_in.is_none() && named.earlier.is_some(),
                _ => named.earlier.is_some() || naming.is_none_or(is_older),
            };
            let copy = named
                .earlier
                .as_ref()
                .map(|it| format!(", and {it} is left"));
            return was_there.then(|| {
                format!(
                    "{path} was removed, at the latest then{}",
                    copy.unwrap_or_default()
                )
            });
        }
        (PathKind::File, _) if named.changed?.duration_since(named.modified?).as_secs() < 2 => {
            saved(path)
        }
        (PathKind::File, _) => format!("{path} was put in place, or got another mode or owner"),
        _ => return None,
    };
    // A service reads its program, its unit and its own configuration only when it starts.
    let is_read_once =
        named.named_in.is_none() && named.need == Need::Optional && !path.contains("/cni/")
            || matches!(
                named.setting.as_deref(),
                Some("ExecStart" | "EnvironmentFile" | "--config")
            );
    let unit = node
        .units
        .iter()
        .find(|it| it.name == format!("{}.service", named.component));
    if is_read_once
        && unit
            .is_some_and(|it| it.sub == "running" && it.since.is_some() && it.since < named.changed)
    {
        event += &format!(
            " (after {} started, which has not read it yet)",
            named.component
        );
    }
    Some(event)
}

fn is_its_package(package: &Found, file: &Found) -> bool {
    let apart = package
        .at
        .as_ref()
        .zip(file.at.as_ref())
        .and_then(|(a, b)| a.seconds_until(b));
    package.kind == ChangeKind::Package
        && package.subject.split('.').next() == file.subject.rsplit('/').next()
        && !file.subject.starts_with("/etc/")
        && apart.is_some_and(|it| it.abs() < 120.0)
}

/// Where the node has the text of both, one change for each setting that differs from the copy.
fn against_copy(node: &Snapshot, mut found: Found) -> Vec<Found> {
    let kept = |path: &String| node.files.iter().find(|it| it.path == *path);
    let Some((file, copy)) = kept(&found.subject).zip(found.way_back.as_ref().and_then(kept))
    else {
        return vec![found];
    };
    let (own, earlier) = (settings::of_file(node, file), settings::of_file(node, copy));
    let differences = settings::differences(&own, &[earlier], str::to_owned);
    if differences.is_empty() {
        // An indent or a bracket may have changed all the same.
        found.event += &format!("; its settings are those of {}", copy.path);
        found.content = Content::Compared;
        return vec![found];
    }
    found.by_setting(differences, &Content::Compared)
}

fn saved(path: &str) -> String {
    format!("{path} was saved")
}
