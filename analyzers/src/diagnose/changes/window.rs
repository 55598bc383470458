//! How far back a change can lie, and still have to do with a failure.

use super::Found;
use crate::diagnose::components::Status;
use crate::diagnose::episodes::Mark;
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::{Attempt, How, Subject};
use crate::report::{ChangeKind, Function};

/// How many seconds before a failure a change is near it.
pub(super) const NEAR: f64 = 900.0;

/// How many seconds before `since` to look for changes. `changes` are all those of the node.
pub(super) fn reach(
    incident: &Incident<'_>,
    node: &str,
    since: &Mark,
    root: Option<&Status>,
    changes: &[&mut Found],
) -> f64 {
    let worked = root.and_then(|root| last_good_start(incident, root, since));
    let lead = |mark: &Mark| mark.seconds_until(since);

    // The median file dates from the node's installation, which must not count as a change.
    let files = changes.iter().filter(|it| it.kind == ChangeKind::File);
    let mut leads = Vec::from_iter(files.filter_map(|it| lead(it.at.as_ref()?)));
    leads.sort_by(f64::total_cmp);
    let usual = leads.get(leads.len() / 2).filter(|_| leads.len() > 7);
    let set_up = match (usual, incident.nodes[node].first.as_ref().and_then(lead)) {
        (Some(&usual), Some(first)) if (first..first + NEAR).contains(&usual) => first,
        (Some(&usual), _) => usual - 2.0,
        (None, _) => f64::MAX,
    };
    worked.unwrap_or(NEAR).min(set_up)
}

/// Seconds from the last start that worked to the failure. Most files are read only at start, so
/// any edit since then is suspect, even if it is months old.
fn last_good_start(incident: &Incident<'_>, root: &Status, since: &Mark) -> Option<f64> {
    let lives = incident.lives.iter().filter(|life| {
        life.node == root.node
            && matches!(
                life.subject,
                Subject::Program(_) | Subject::Container { .. }
            )
            && life
                .component
                .as_ref()
                .is_some_and(|it| it.id == root.component.id)
    });
    let function = root.fails_at.or(Function::of(root.component.role));
    let signs = incident.episodes.iter().filter(|it| {
        let is_mere_start = it.is("kubelet-started") || it.is("runtime-started");
        it.node == root.node && !is_mere_start && it.up().any(|it| Some(it) == function)
    });
    let signs = signs.flat_map(|it| {
        it.earlier
            .iter()
            .map(|run| &run.first.mark)
            .chain([it.first(), it.last()])
    });
    let signs = Vec::from_iter(signs.filter(|it| !it.in_snapshot()));

    let reach_of = |attempt: &Attempt| {
        let lead = attempt
            .first
            .seconds_until(since)
            .filter(|lead| *lead > 1.0)?;
        let is_within = |sign: &&Mark| sign.is_after(&attempt.first) && since.is_after(sign);
        let was_stopped = attempt
            .end
            .as_ref()
            .is_some_and(|it| it.how == How::Stopped);
        let has_worked = was_stopped && root.fails_at.is_none() || signs.iter().any(is_within);
        match (attempt.has_failed(), attempt.seconds() > NEAR) {
            (false, _) | (_, true) if has_worked => Some(lead),
            // A long run with no sign of work may have been broken all along: look before it too.
            (_, true) => Some(lead + NEAR),
            _ => None,
        }
    };
    lives
        .flat_map(|life| &life.attempts)
        .filter_map(reach_of)
        .min_by(f64::total_cmp)
}
