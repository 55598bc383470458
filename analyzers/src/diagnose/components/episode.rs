//! Lets health and the named classes see a component's state, as they see any episode.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::Coverage;

use super::Status;
use crate::diagnose::episodes::{Episode, State, Stretch};
use crate::diagnose::facts::Facts;
use crate::diagnose::incident::Incident;
use crate::diagnose::signals::{Peer, Writer};
use crate::report::{ComponentState, Function};

pub(crate) fn episode_of(incident: &Incident<'_>, status: &Status) -> Option<Episode> {
    // Running counts as working only for the scheduler, controller manager, kube-proxy and DNS.
    let has_no_other_proof = Function::of(status.component.role) > Some(Function::Bootstrap);
    let kind = match status.state {
        ComponentState::Up if has_no_other_proof => "component-runs",
        _ if status.is_unwell() => "component-down",
        _ => return None,
    };
    let mut first = status.shown.0.clone();
    let last = first.mark.clone();
    first.mark.time = status.since.as_ref().map_or(first.mark.time, |it| it.time);
    Some(Episode {
        kind: Arc::clone(&incident.rules.kinds[kind]),
        node: status.node.clone(),
        source: "".into(),
        writer: Writer::Unknown,
        component: Some(Arc::clone(&status.component)),
        peer: Peer::Unknown,
        coverage: if incident.is_live(&status.node) {
            Coverage::Whole
        } else {
            Coverage::Excerpt
        },
        fatal: false,
        merged: false,
        facts: Facts::default().with("what", &status.shown.1),
        stretch: Stretch {
            first,
            latest: None,
            last,
            count: 1,
            cadence: 0.0,
        },
        earlier: Vec::new(),
        state: State::Ongoing,
    })
}

/// Marks a recovered episode as ongoing again if a crashing component still dies of it. In a crash
/// loop each attempt shows signs of life before it dies, which look like a recovery.
pub(crate) fn reopen(incident: &mut Incident<'_>, statuses: &[Status]) {
    let crashing = statuses
        .iter()
        .filter(|it| it.state == ComponentState::Crashing);
    let by_last_words = BTreeMap::from_iter(crashing.filter_map(|status| {
        let last = &status.lines.first().filter(|it| it.is_telling())?.said.last;
        Some(((last.stream, last.position), status))
    }));
    for episode in &mut incident.episodes {
        let last = episode.last();
        let status = by_last_words.get(&(last.stream, last.position));
        let Some(status) = status.filter(|_| !last.in_snapshot()) else {
            continue;
        };
        if episode.is("oom-killed") {
            // Whatever the program, its kill matters if it is a component that has not come back.
            let facts = std::mem::take(&mut episode.facts).with("victim", "down");
            episode.facts = facts.with_some("unit", status.facts.get("unit"));
            episode.state = State::Ongoing;
        } else if episode.state == State::Recovered {
            episode.state = State::Ongoing;
        }
    }
}
