//! Failure classes. Each has a rule file with its page, its next steps and its simple triggers.
//! One that needs a real join also has a file here, and a line in [`JOINS`].

mod api_path;
mod held_port;
mod port_in_use;
mod signer;
mod suspicion;
mod vip;

pub(crate) use self::suspicion::Suspicion;
pub(crate) use self::vip::is_exclusive;
use crate::diagnose::episodes::{Episode, State};
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::{Class, Trigger};

type Join = fn(&Incident<'_>, &Vitals<'_>) -> Vec<Suspicion>;

const JOINS: &[(&str, Join)] = &[
    ("api-unreachable", api_path::unreachable),
    ("api-vip-duplicated", vip::duplicated),
    ("api-vip-unowned", vip::unowned),
    ("etcd-signer-unavailable", signer::unavailable),
    ("orphaned-container-holds-port", held_port::orphaned),
    ("port-in-use", port_in_use::taken),
];

/// What the evidence shows of a class, including what is over. The verdict decides whether that
/// matters.
pub(crate) fn detect(
    class: &Class,
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
) -> Vec<Suspicion> {
    let joins = JOINS.iter().filter(|(id, _)| *id == class.id());
    let joined = joins.flat_map(|(_, join)| join(incident, vitals));
    joined
        .chain(class.triggers.iter().flat_map(|it| triggered(it, incident)))
        .collect()
}

/// A suspicion for each episode that fits the trigger, unless a kind in its `unless` goes on.
/// Recovered episodes are included, for the report's history.
fn triggered(trigger: &Trigger, incident: &Incident<'_>) -> Vec<Suspicion> {
    let rule = &trigger.rule;
    let refuting = rule
        .unless
        .iter()
        .flat_map(|kind| incident.of_kind(kind.get_ref()));
    let refuting = Vec::from_iter(refuting.filter(|it| it.state != State::Recovered));
    let fits = |episode: &&Episode| {
        (rule.peer.is_empty() || rule.peer.contains(&episode.peer))
            && (rule.from.is_empty() || episode.writer.is_among(&rule.from))
            && episode.stretch.count >= rule.count
            && trigger.admits(&episode.facts)
            && !misses_a_held_address(episode, incident)
            && !refuting
                .iter()
                .any(|other| may_be_same(&other.node, &episode.node))
    };
    let suspect = |episode| Suspicion {
        direct: !rule.indirect,
        ..Suspicion::of(episode, rule.harm, &rule.summary)
    };
    incident
        .of_kind(rule.kind.get_ref())
        .filter(fits)
        .map(suspect)
        .collect()
}

/// A program in a network namespace of its own misses an address that its node still has.
fn misses_a_held_address(episode: &Episode, incident: &Incident<'_>) -> bool {
    let is_held = |text: &str| {
        let address = text.trim_matches(['[', ']']).parse().ok();
        let node = incident.snapshot(&episode.node);
        node.is_some_and(|it| it.addresses.iter().any(|it| Some(it.address) == address))
    };
    episode.is("address-gone")
        && incident.is_live(&episode.node)
        && episode.facts.get("address").is_some_and(is_held)
}
