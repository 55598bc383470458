//! Finds which candidates follow from which, and which cause explains the most.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use inquest_model::components::Role;

use super::naming;
use super::weigh::Candidate;
use crate::diagnose::components::{Fault, Line, Status};
use crate::diagnose::episodes::State;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::format::Harm;
use crate::diagnose::signals::Peer;
use crate::report::{ComponentState, Function};

/// The most hints that a report lists.
const MOST_HINTS: usize = 5;

/// A candidate that nothing else explains, and those that follow from it.
pub(super) struct Cause<'c, 'a> {
    pub root: &'c Candidate<'a>,
    pub links: Vec<&'c Candidate<'a>>,
}

impl<'c, 'a> Cause<'c, 'a> {
    /// With a more exact class. A named one that it had stays in its chain, for `--fail-on`.
    pub fn refined(mut self, by: Option<&'c Candidate<'a>>) -> Cause<'c, 'a> {
        if let Some(exact) = by {
            let former = std::mem::replace(&mut self.root, exact);
            self.links
                .splice(..0, Some(former).filter(|it| !it.class.is_general()));
        }
        self
    }
}

/// The causes, best first, and then the hints.
pub(super) fn rank<'c, 'a>(
    incident: &Incident<'_>,
    all: &'c [Candidate<'a>],
) -> Vec<Cause<'c, 'a>> {
    let is_replaced = |it: &Candidate<'_>| {
        all.iter().any(|other| {
            (other.counts() || other.found.early)
                && other.class.replaces(it.class)
                && may_be_same(&other.found.node, &it.found.node)
        })
    };
    let standing: Vec<&Candidate<'a>> = all.iter().filter(|it| !is_replaced(it)).collect();
    let follows_from = |root: &'c Candidate<'a>| {
        let mut chain = vec![root];
        let mut next = 0;
        while let Some(&link) = chain.get(next) {
            for &other in &standing {
                if explains(incident, link, other)
                    && !chain.iter().any(|it| std::ptr::eq(*it, other))
                {
                    chain.push(other);
                }
            }
            next += 1;
        }
        Cause {
            root,
            links: chain.split_off(1),
        }
    };

    let mut causes: Vec<Cause<'c, 'a>> = standing.iter().map(|root| follows_from(root)).collect();
    causes.sort_by_key(|cause| {
        let (root, found) = (cause.root, &cause.root.found);
        let links = cause.links.iter().filter(|link| link.counts()).count();
        let weight = (
            root.confidence,
            links,
            found.direct,
            found.harm,
            found.fatal,
            !root.down.is_empty(),
        );
        (
            Reverse(weight),
            root.class.page.follows.len(),
            found.since.time.map(|time| time.at),
        )
    });
    // Where two explain each other, the better one stays.
    let mut kept = vec![true; causes.len()];
    for (index, cause) in causes.iter().enumerate().rev() {
        let has_it =
            |other: &Cause<'_, '_>| other.links.iter().any(|it| std::ptr::eq(*it, cause.root));
        kept[index] = !causes
            .iter()
            .zip(&kept)
            .any(|(other, &kept)| kept && has_it(other));
    }
    causes
        .into_iter()
        .zip(kept)
        .filter_map(|(cause, kept)| kept.then_some(cause))
        .collect()
}

/// Gives each fault, the gravest first, the best class that names it, or else its general one.
/// Where a component is down, a class that names no fault is only a hint, unless it is certain or
/// of another node.
pub(super) fn by_fault<'c, 'a, 's>(
    incident: &Incident<'_>,
    mut named: Vec<Cause<'c, 'a>>,
    hints: &'c [Candidate<'a>],
    faults: impl Iterator<Item = (&'c Fault<'s>, &'c Option<Candidate<'a>>)>,
) -> Vec<(Cause<'c, 'a>, Option<&'c Fault<'s>>)> {
    let mut causes: Vec<(Cause<'c, 'a>, Option<&'c Fault<'s>>)> = Vec::new();
    let mut located = Vec::new();
    for (fault, general) in faults {
        let names = |it: &Candidate<'_>| it.counts() && naming::names(incident, it, fault);
        // A controller that only fails to reach an API that is cut off has no fault of its own.
        let is_cut_off = |cause: &Candidate<'_>| {
            let root = fault.root;
            let is_its = |(node, function): &(&str, Function)| {
                **node == *root.node && Some(*function) == root.fails_at
            };
            root.component.role > Role::KubeApiserver
                && !root.lines.first().is_some_and(Line::is_telling)
                && cause.down.iter().any(is_its)
        };
        let is_explained = |cause: &Candidate<'_>| {
            let fells_many =
                cause.class.page.cluster_wide || cause.found.facts.get("scope") == Some("node");
            fells_many && names(cause) || is_cut_off(cause)
        };
        if causes.iter().any(|(it, _)| is_explained(it.root)) {
            continue;
        }
        let alone = |root| Cause {
            root,
            links: Vec::new(),
        };
        // A full disk is the cause of the damaged database that etcd dies of.
        let is_behind = |it: &Cause<'_, '_>| {
            let mut links = it.links.iter();
            it.root.found.peer != Peer::WorkloadRegistry
                && !naming::needs_own_line(incident, &it.root.found, fault.root)
                && links.any(|link| it.root.class.causes(link.class) && names(link))
        };
        let own = named.iter().position(|it| names(it.root));
        let own = own
            .or_else(|| named.iter().position(is_behind))
            .map(|index| named.remove(index));
        let link = || {
            named
                .iter()
                .flat_map(|it| &it.links)
                .copied()
                .find(|it| names(it))
                .map(alone)
        };
        // If a class finds it too early to tell, do not report its component as failing either.
        let is_early = |it: &Cause<'_, '_>| {
            it.root.found.early && !fault.root.is_down() && naming::names(incident, it.root, fault)
        };
        let general = general.as_ref().filter(|_| !named.iter().any(is_early));
        if let Some(cause) = own.or_else(link).or(general.map(alone)) {
            // In a paste, one named cause must not demote another to a hint: both may be real.
            if cause.root.class.is_general() || incident.is_live(&fault.root.node) {
                located.push(fault);
            }
            causes.push((cause, Some(fault)));
        }
    }
    for mut cause in named {
        let found = &cause.root.found;
        let is_of_it = |status: &Status| may_be_same(&status.node, &found.node);
        let is_near = |fault: &&Fault<'_>| {
            is_of_it(fault.root) || fault.effects.iter().any(|it| is_of_it(it))
        };
        // On a collected node with a known fault, a class that takes nothing down is only a hint.
        let is_idle = incident.is_live(&found.node)
            && !located.is_empty()
            && !cause
                .root
                .down
                .iter()
                .any(|(node, _)| **node == *found.node);
        if found.harm < Harm::Certain && (is_idle || located.iter().any(is_near)) {
            let is_it = |it: &&Candidate<'_>| {
                it.class.id() == cause.root.class.id() && it.found.node == found.node
            };
            cause.root = hints.iter().find(is_it).unwrap_or(cause.root);
        }
        if !causes
            .iter()
            .any(|(it, _)| it.root.class.id() == cause.root.class.id() && !cause.root.counts())
        {
            causes.push((cause, None));
        }
    }
    // A class with its own evidence comes before a component that merely fails, and before one
    // whose reason is only a guess.
    let is_weak = |root: &Status| {
        !root.is_down()
            || root
                .lines
                .first()
                .map_or(root.state == ComponentState::NotStarted, |it| {
                    it.is_borrowed
                })
    };
    causes.sort_by_key(|(it, fault)| {
        (
            !it.root.counts(),
            it.root.class.is_general() && fault.is_some_and(|it| is_weak(it.root)),
        )
    });
    let mut hinted = BTreeSet::new();
    causes.retain(|(it, _)| {
        it.root.counts() || hinted.len() < MOST_HINTS && hinted.insert(it.root.class.id())
    });
    causes
}

fn explains(incident: &Incident<'_>, one: &Candidate<'_>, other: &Candidate<'_>) -> bool {
    if !one.counts() || one.class.id() == other.class.id() || other.class.causes(one.class) {
        return false;
    }
    // A mere sign that has fallen silent is not why plain trouble goes on.
    let goes_on = |it: &Candidate<'_>| it.found.state == State::Ongoing;
    if !one.found.direct && !goes_on(one) && other.found.direct && goes_on(other) {
        return false;
    }
    let near = one.class.page.cluster_wide || may_be_same(&one.found.node, &other.found.node);
    let takes_down = |function: &Function| {
        let shared = matches!(function, Function::Api | Function::Etcd);
        one.reach.contains(function)
            && !one.class.page.follows.contains(function)
            && (near || (shared && incident.may_host_api(&one.found.node)))
    };
    let page = &other.class.page;
    (near && one.class.causes(other.class))
        || page.follows.iter().any(takes_down)
        || (!other.counts() && page.normal_without.iter().any(|it| one.reach.contains(it)))
}
