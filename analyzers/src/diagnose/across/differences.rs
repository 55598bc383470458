//! The state and the errors in which one node differs from all its peers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::lead;
use super::peers::Group;
use super::traits::{FAILING, Trait, Traits};
use crate::diagnose::episodes::State;
use crate::diagnose::incident::{ErrorGroup, Incident};
use crate::diagnose::signals::Level;
use crate::report::{Lead, Topic};
use crate::wording::quote;

const MOST_ERRORS: usize = 3;
const LONGEST_VALUE: usize = 100;

/// Reports a value only if all peers agree on another: one that varies among them is per-node.
pub(super) fn in_state(incident: &Incident<'_>, group: &Group<'_>) -> Vec<Lead> {
    let Some(model) = group.peers.first() else {
        return Vec::new();
    };
    let traits = |node| Traits::of(incident, node, model).values;
    let peers: Vec<_> = group.peers.iter().map(|peer| traits(peer)).collect();
    let same = |a: &Trait, b: &Trait| group.neutral(&a.value) == group.neutral(&b.value);
    let shown = |it: &Trait| quote::cut(&quote::redact(&it.value), LONGEST_VALUE);
    let (node, others) = (&group.node.node, group.peer_names());

    let mut leads = Vec::new();
    for (key, own) in traits(group.node) {
        let theirs: Vec<&Trait> = peers.iter().filter_map(|it| it.get(&key)).collect();
        let (topic, name) = key;
        let is_usual = |usual: &&&Trait| {
            theirs.len() == peers.len() && theirs.iter().all(|it| same(it, usual))
        };
        let mut evidence = vec![own.citation.clone()];
        let summary = match theirs.first().filter(is_usual) {
            Some(usual) if same(usual, &own) || usual.value == FAILING => continue,
            Some(usual) => {
                evidence.push(usual.citation.clone());
                let (own, usual) = (shown(&own), shown(usual));
                format!("{name} is {own} on {node}, but {usual} on {others}")
            }
            None if own.value == FAILING
                && theirs.is_empty()
                && group.peers.iter().all(|it| it.units.is_whole()) =>
            {
                format!("{name} is failing on {node}, but not on {others}")
            }
            None => continue,
        };
        leads.push(lead(topic, group.node, &summary, evidence));
    }
    leads
}

/// Ongoing errors that the same program never logs on any peer, going by complete logs only.
pub(super) fn in_errors(incident: &Incident<'_>, group: &Group<'_>) -> Vec<Lead> {
    let is_of_peer = |it: &&ErrorGroup| group.peers.iter().any(|peer| *peer.node == *it.node);
    let usual = incident.errors.iter().filter(is_of_peer);
    let mut seen: BTreeSet<_> = usual.map(|it| group.neutral(&it.template)).collect();
    let peers_would_show = |error: &ErrorGroup| {
        let mut reaches = group.peers.iter().map(|it| incident.nodes.get(&*it.node));
        reaches.all(|it| it.is_some_and(|reach| reach.covered.contains(&error.writer)))
    };
    let mut errors: Vec<&ErrorGroup> = (incident.errors.iter())
        .filter(|it| *it.node == *group.node.node && it.writer.is_vital())
        .filter(|it| it.level >= Level::Error && it.state != State::Recovered)
        .filter(|it| peers_would_show(it))
        .collect();
    errors.sort_by_key(|it| (Reverse((it.level, it.state)), it.stretch.first.mark.key()));
    errors.retain(|it| seen.insert(group.neutral(&it.template)));

    let as_lead = |error: &ErrorGroup| {
        let symptom = error.symptom();
        let summary = format!("only on {}, {}", group.node.node, symptom.summary);
        lead(Topic::Error, group.node, &summary, symptom.evidence)
    };
    errors.into_iter().take(MOST_ERRORS).map(as_lead).collect()
}
