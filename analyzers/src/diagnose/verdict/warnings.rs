//! What is not a failure yet, and what puts the report in doubt.

use std::collections::BTreeSet;

use inquest_model::Snapshot;

use crate::diagnose::checks::Failed;
use crate::diagnose::components::Status;
use crate::diagnose::incident::Incident;
use crate::diagnose::observe::{Use, has_no_space, use_of, vital_disks};
use crate::report::CheckKind;
use crate::wording::{quote, words};

const DAY: f64 = 86_400.0;

pub(super) fn warnings<'a>(
    incident: &Incident<'_>,
    statuses: &[Status],
    checks: impl Iterator<Item = &'a Failed>,
) -> Vec<String> {
    let mut warnings = Vec::from_iter(several_incidents(incident));
    warnings.extend(checks.map(|check| of_check(check, statuses)));
    for snapshot in &incident.evidence.nodes {
        let place = words::on(&snapshot.node);
        warnings.extend(expiring(snapshot, &place));
        for disk in vital_disks(snapshot) {
            let used = disk.size.zip(disk.available).filter(|&(size, _)| size > 0);
            let used = used.map(|(size, free)| 100.0 * (1.0 - free as f64 / size as f64));
            if let Some(used) = used.filter(|used| *used >= 90.0 && !has_no_space(disk)) {
                warnings.push(format!("{}{place} is {used:.0}% full.", disk.mount));
            }
        }
    }
    if incident.overflowed {
        warnings.push(
            "The logs name more distinct subjects than are followed; the rest were merged.".into(),
        );
    }
    warnings
        .iter()
        .map(|warning| quote::redact(warning).into_owned())
        .collect()
}

/// A failed check that is no evidence of the verdict, with what will come of it.
fn of_check(check: &Failed, statuses: &[Status]) -> String {
    let is_its = |it: &&Status| it.node == check.node && it.component.id == check.component;
    let running = statuses.iter().find(is_its).filter(|it| !it.is_down());
    let outlook = match (check.kind, running.map(|it| it.component.name())) {
        (CheckKind::DuplicatePod, _) => " After a restart, the kubelet may run either.".to_owned(),
        (CheckKind::Version, _) => " Kubernetes does not support that.".to_owned(),
        (CheckKind::Load, _) => " Components miss their deadlines on such a node.".to_owned(),
        (CheckKind::Range, _) => " Traffic to those addresses goes astray.".to_owned(),
        (CheckKind::Program, Some(name)) => format!(" That will break {name} when it is next run."),
        (_, Some(name)) => format!(" That will break {name} at its next restart."),
        (_, None) => String::new(),
    };
    let place = match words::on(&check.node).strip_prefix(" o") {
        Some(rest) => format!("O{rest}, "),
        None => String::new(),
    };
    format!("{place}{}.{outlook}", check.summary)
}

/// Warns of a certificate with under a tenth of its life, and under 30 days, left. Automatic
/// renewal would have replaced it by then.
fn expiring(snapshot: &Snapshot, place: &str) -> Option<String> {
    let now = snapshot.taken?;
    let relied_on = snapshot
        .certificates
        .iter()
        .filter(|it| use_of(snapshot, it) != Use::No);
    let soon: Vec<_> = relied_on
        .filter_map(|certificate| {
            let end = certificate.not_after?;
            let left = end.duration_since(now).as_secs_f64();
            let life = certificate
                .not_before
                .map_or(f64::MAX, |it| end.duration_since(it).as_secs_f64());
            (left > 0.0 && left < (life / 10.0).min(30.0 * DAY)).then_some((end, left, certificate))
        })
        .collect();
    let (end, left, first) = soon.iter().min_by_key(|(end, ..)| *end)?;
    let others = match soon.len() - 1 {
        0 => String::new(),
        count => format!(" {count} more follow soon."),
    };
    let name = if first.path.is_empty() {
        &first.subject
    } else {
        &first.path
    };
    Some(format!(
        "The certificate {name}{place} expires in {}, at {end}.{others}",
        words::duration(*left)
    ))
}

fn several_incidents(incident: &Incident<'_>) -> Option<String> {
    let nodes = &incident.evidence.nodes;
    let authorities: Vec<BTreeSet<&String>> = (nodes.iter())
        .map(|node| {
            node.certificates
                .iter()
                .filter(|it| it.is_ca)
                .filter_map(|it| it.fingerprint.as_ref())
        })
        .map(BTreeSet::from_iter)
        .filter(|set| !set.is_empty())
        .collect();
    let strangers = authorities
        .iter()
        .any(|set| set.is_disjoint(&authorities[0]));
    let moments = || nodes.iter().filter_map(|node| node.taken);
    let apart = moments()
        .max()
        .zip(moments().min())
        .map_or(0.0, |(a, b)| a.duration_since(b).as_secs_f64());
    let why = if strangers {
        "share no certificate authority".to_owned()
    } else if apart > DAY {
        format!("were collected {} apart", words::duration(apart))
    } else {
        let between = time_between_logs(incident).filter(|&between| between > DAY)?;
        format!("have logs that lie {} apart", words::duration(between))
    };
    Some(format!(
        "These nodes {why}, so they may not be one incident. For many incidents, use `inquest fleet`."
    ))
}

/// The seconds from the end of one node's whole logs to the start of another's.
fn time_between_logs(incident: &Incident<'_>) -> Option<f64> {
    let whole = || incident.nodes.values().filter(|it| !it.covered.is_empty());
    let start = whole().filter_map(|it| it.first.as_ref()?.dated()).max()?;
    let end = whole().filter_map(|it| it.last.as_ref()?.dated()).min()?;
    Some(start.duration_since(end).as_secs_f64())
}
