//! Packages, versions, boots, names, addresses, clock steps, and the commands that people ran.

use std::collections::BTreeMap;

use inquest_model::{Boot, Snapshot};

use super::Found;
use crate::diagnose::episodes::{Episode, Mark, Sighting};
use crate::diagnose::incident::Incident;
use crate::diagnose::signals::Writer;
use crate::report::ChangeKind;
use crate::wording::words;

/// A smaller step of the clock, in seconds, is a routine NTP correction.
const LEAST_STEP: f64 = 5.0;

/// Values to track: the signal's kind, the kind of change, the fact that names the owner, and the
/// fact that holds the value.
const VALUES: [(&str, ChangeKind, &str, &str); 3] = [
    ("version-logged", ChangeKind::Version, "product", "version"),
    ("host-named", ChangeKind::HostName, "", "name"),
    (
        "address-leased",
        ChangeKind::Address,
        "interface",
        "address",
    ),
];

pub(super) fn of_snapshot(incident: &Incident<'_>, node: &Snapshot) -> Vec<Found> {
    let moment = |at| Some(incident.moment(&node.node, at));
    let mut found = Vec::new();
    for package in &node.packages {
        let name = match &*package.manager {
            "ostree" => format!("the OS deployment {}", package.name),
            _ => format!("the package {}", package.name),
        };
        let event = match (&package.before, &package.after) {
            (Some(before), Some(after)) if before == after => {
                format!("{name} {after} was installed again")
            }
            (Some(before), Some(after)) => format!("{name} went from {before} to {after}"),
            (Some(before), None) => format!("{name} {before} was removed"),
            (None, after) => format!(
                "{name} {} was installed",
                after.as_deref().unwrap_or_default()
            ),
        };
        found.push(Found {
            before: package.before.clone(),
            after: package.after.clone(),
            by: package.by.clone(),
            way_back: Some(package.manager.clone()),
            ..Found::of_state(
                ChangeKind::Package,
                &package.name,
                event,
                package.time.and_then(moment),
                (node, &package.at),
            )
        });
    }
    for pair in node.boots.items.windows(2) {
        let event = match has_ended_unclean(incident, node, &pair[0]) {
            true => "the node booted, after a boot that ended with no shutdown",
            false => "the node booted",
        };
        let at = pair[1].first.and_then(moment);
        found.push(Found::of_state(
            ChangeKind::Boot,
            &node.node,
            event.into(),
            at,
            (node, &pair[1].at),
        ));
    }
    for step in node
        .clock_steps
        .iter()
        .filter(|it| it.seconds.abs() >= LEAST_STEP)
    {
        let way = if step.seconds > 0.0 { "ahead" } else { "back" };
        let event = format!(
            "the clock was stepped {} {way}",
            words::duration(step.seconds.abs())
        );
        found.push(Found::of_state(
            ChangeKind::Clock,
            "clock",
            event,
            moment(step.value.at),
            (node, &step.at),
        ));
    }
    found.retain(|it| it.at.is_some());
    found
}

/// Whether a boot ended with no shutdown. False if the logs do not reach back to its end.
fn has_ended_unclean(incident: &Incident<'_>, node: &Snapshot, boot: &Boot) -> bool {
    let (reach, Some(last)) = (&incident.nodes[&*node.node], boot.last) else {
        return false;
    };
    let last = incident.moment(&node.node, last);
    let is_at_end = |(first, end): (&Mark, &Mark)| {
        first.seconds_until(&last).is_some_and(|it| it > -1.0)
            && end.seconds_until(&last).is_some_and(|it| it < 300.0)
    };
    let shutdowns = incident
        .of_kind("shutdown-begun")
        .filter(|it| *it.node == *node.node);
    reach.covered.contains(&Writer::Systemd)
        && reach.first.as_ref().is_some_and(|it| last.is_after(it))
        && !shutdowns
            .flat_map(runs)
            .any(|(first, end)| is_at_end((&first.mark, end)))
}

/// The first line and the last mark of each run, oldest first.
fn runs(episode: &Episode) -> impl Iterator<Item = (&Sighting, &Mark)> {
    let earlier = episode.earlier.iter().map(|run| (&run.first, &run.last));
    earlier.chain([(&episode.stretch.first, episode.last())])
}

pub(super) fn logged(incident: &Incident<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Found> {
    let mut found = Vec::new();
    let wanted = |kind| Vec::from_iter(incident.of_kind(kind).filter(|it| is_wanted(&it.node)));
    for episode in wanted("command-run") {
        let command = episode.facts.get("command").unwrap_or_default();
        found.extend(runs(episode).map(|(line, _)| Found {
            by: episode.facts.get("user").map(str::to_owned),
            ..Found::new(
                ChangeKind::Command,
                command,
                episode.summary(),
                Some(line.mark.clone()),
                line.clone(),
            )
        }));
    }
    for (id, kind, whose, value) in VALUES {
        let mut owners = BTreeMap::<(&str, &str), Vec<(&Episode, &str)>>::new();
        for episode in wanted(id) {
            let owner = episode.facts.get(whose).unwrap_or("the node");
            let values = owners.entry((&episode.node, owner)).or_default();
            values.extend(episode.facts.get(value).map(|value| (episode, value)));
        }
        for ((_, owner), mut values) in owners {
            values.sort_by(|a, b| a.0.last().order(b.0.last()));
            found.extend(
                values
                    .windows(2)
                    .filter_map(|pair| succession(kind, owner, pair[0], pair[1])),
            );
        }
    }
    found.retain(|it| it.time().is_some());
    found
}

fn succession(
    kind: ChangeKind,
    owner: &str,
    (old, before): (&Episode, &str),
    (new, after): (&Episode, &str),
) -> Option<Found> {
    let (line, _) = runs(new).find(|(line, _)| line.mark.is_after(old.last()))?;
    let event = match kind {
        _ if before == after => return None,
        ChangeKind::Version => format!("{owner} went from {before} to {after}"),
        ChangeKind::HostName => format!("the host's name went from {before} to {after}"),
        _ => format!("the address of {owner} went from {before} to {after}"),
    };
    let mut found = Found::new(kind, owner, event, Some(line.mark.clone()), line.clone());
    (found.before, found.after) = (Some(before.to_owned()), Some(after.to_owned()));
    found.evidence.push(old.stretch.first.clone());
    Some(found)
}
