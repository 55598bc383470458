//! Merges each class's suspicions into one candidate for each node, and sets its confidence.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use inquest_model::UNKNOWN_NODE;
use inquest_model::components::Component;

use crate::diagnose::classes::{self, Suspicion};
use crate::diagnose::episodes::State;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::format::Harm;
use crate::diagnose::rules::{Class, Rules};
use crate::diagnose::signals::{Peer, Writer};
use crate::report::{Citation, Confidence, Function, Health};

/// On a starting node, confidence is at most medium until this many times the class's `patience`.
const UNSURE_FOR: f64 = 5.0;

/// On a node that was looked at, what has failed for fewer seconds may be a restart or an election.
pub(super) const FAILING_LIVE: f64 = 8.0;

/// One class on one node.
#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub class: &'a Class,
    pub found: Suspicion,
    /// At most this, until its rivals are weighed.
    pub confidence: Confidence,
    /// The functions on its node that it can take down.
    pub reach: Vec<Function>,
    /// What is down that it accounts for, in the order in which it would fall.
    pub down: Rc<[(&'a str, Function)]>,
    /// The class that it had before a reason gave it this one.
    pub refined: Option<&'a Class>,
}

/// The candidates, and the suspicions that are over.
pub(super) fn candidates<'a>(
    incident: &'a Incident<'_>,
    vitals: &Vitals<'a>,
) -> (Vec<Candidate<'a>>, Vec<(&'a Class, Suspicion)>) {
    let (mut all, mut ended) = (Vec::new(), Vec::new());
    for class in incident.rules.classes.values() {
        let (over, open): (Vec<_>, Vec<_>) = classes::detect(class, incident, vitals)
            .into_iter()
            .partition(|it| it.state == State::Recovered);
        ended.extend(over.into_iter().map(|found| (class, found)));

        let mut weighed: Vec<_> = open
            .into_iter()
            .map(|it| weigh(incident, vitals, class, it))
            .collect();
        weighed.sort_by_key(|it| {
            let found = &it.found;
            (
                Reverse((
                    it.confidence,
                    found.harm,
                    found.direct,
                    *found.node != *UNKNOWN_NODE,
                    found.state,
                )),
                found.since.time,
            )
        });
        // Keep one suspicion of each kind from each node's logs, and one from its snapshot.
        let mut seen = BTreeSet::new();
        weighed.retain(|Candidate { found, .. }| {
            let kind = found.facts.get("kind").map(str::to_owned);
            kind.is_none() || seen.insert((kind, found.node.clone(), found.last.in_snapshot()))
        });
        let mut heaps: Vec<Candidate<'a>> = Vec::new();
        for next in weighed {
            let joins = |heap: &&mut Candidate<'_>| {
                class.page.cluster_wide || may_be_same(&heap.found.node, &next.found.node)
            };
            match heaps.iter_mut().find(joins) {
                Some(heap) => heap.absorb(next),
                None => heaps.push(next.with_down(incident, vitals)),
            }
        }
        all.extend(heaps);
    }
    (all, ended)
}

fn weigh<'a>(
    incident: &Incident<'_>,
    vitals: &Vitals<'a>,
    class: &'a Class,
    mut found: Suspicion,
) -> Candidate<'a> {
    let (page, node) = (&class.page, &*found.node.clone());
    let hosts_api = incident.may_host_api(node);
    let along = page
        .breaks
        .iter()
        .flat_map(|function| function.takes_along(hosts_api));
    let reach: Vec<Function> = page.breaks.iter().chain(along).copied().collect();

    // Every node lacks a pod network while it starts, so that alone must not turn a warning into
    // the verdict.
    let hurts = accounted_for(incident, vitals, class, node, &reach)
        .any(|(_, it)| it != Function::PodNetwork || page.breaks.contains(&it));
    let is_well = vitals.is_well(node);
    let mut went_on = page
        .breaks
        .iter()
        .chain(is_well.then_some(&Function::Kubelet));
    let outlived = found.state == State::Unknown
        && !found.fatal
        && !is_in_crash_loop(incident, &found)
        && went_on.any(|&it| vitals.worked_after(node, it, &found.last));
    // Logs show health only up to their last sign of life, so a plain fault after that still counts.
    let seems_well = is_well && (incident.is_live(node) || !(found.direct || found.fatal));
    let is_normal = page
        .normal_without
        .iter()
        .any(|&function| vitals.is_down(node, function));
    let counts = match found.harm {
        _ if is_normal => false,
        // One workload that names a registry wrongly is no failure of its node.
        Harm::Harmful if found.peer == Peer::WorkloadRegistry && is_well => false,
        Harm::Hint => false,
        Harm::Contributing => hurts && !outlived,
        Harm::Harmful => !outlived && (hurts || !seems_well),
        Harm::Certain => true,
    };

    let starting = page
        .breaks
        .first()
        .is_some_and(|&function| !vitals.ever_worked(node, function));
    let age = incident
        .end(node)
        .and_then(|end| found.since.seconds_until(end))
        // Its first sign may be on another node, which was collected later.
        .map(|age| age.max(0.0));
    let age = age.filter(|_| found.covered && !found.fatal);
    // A log that merely ends may have been saved for its last lines.
    let may_pass = page.patience > 0 && incident.is_live(node) && !found.since.in_snapshot();
    let is_blip = may_pass && age.is_some_and(|age| age < FAILING_LIVE);
    let age = age.filter(|_| starting).unwrap_or(f64::INFINITY);
    found.early |= counts && (is_blip || age < f64::from(page.patience));
    let sure = found.direct
        && found.covered
        && found.state == State::Ongoing
        && (hurts || found.harm == Harm::Certain)
        && age >= UNSURE_FOR * f64::from(page.patience);
    let confidence = match (counts && !found.early, sure) {
        (false, _) => Confidence::Low,
        (true, false) => Confidence::Medium,
        (true, true) => Confidence::High,
    };
    Candidate {
        class,
        found,
        confidence,
        reach,
        down: [].into(),
        refined: None,
    }
}

/// The component whose process the kernel kills or denies.
pub(super) fn victim<'r>(rules: &'r Rules, found: &Suspicion) -> Option<&'r Component> {
    let process = found.facts.get("process");
    let process = process.filter(|_| found.writer == Writer::Kernel && found.direct)?;
    rules.components.of_program(process).map(AsRef::as_ref)
}

/// Whether its victim was hit within a crash loop that goes on. The kernel is silent between the
/// attempts, and that the rest of the node works meanwhile refutes nothing.
fn is_in_crash_loop(incident: &Incident<'_>, found: &Suspicion) -> bool {
    victim(incident.rules, found).is_some_and(|victim| {
        incident.open("crash-loop").any(|it| {
            let container = it.facts.get("container");
            it.node == found.node
                && container.is_some_and(|name| victim.containers.iter().any(|it| it == name))
                && found.last.is_after(it.first())
        })
    })
}

/// What is down, on any node, that a class on this node could have taken down.
fn accounted_for<'a>(
    incident: &Incident<'_>,
    vitals: &Vitals<'a>,
    class: &Class,
    node: &str,
    reach: &[Function],
) -> impl Iterator<Item = (&'a str, Function)> {
    let is_wide = class.page.cluster_wide;
    // It reaches other nodes only through what it breaks, so not where that is seen to work.
    let works = |&function: &Function| {
        vitals.health(node, function) == Health::Up && vitals.down().all(|it| it.1 != function)
    };
    let may_travel = is_wide || (incident.may_host_api(node) && reach.contains(&Function::Api));
    let travels = may_travel && !(incident.is_live(node) && class.page.breaks.iter().all(works));
    let down = vitals.down().map(|(other, function, _)| (other, function));
    down.filter(move |&(other, function)| {
        let shared = function >= Function::Api || (function == Function::Etcd && is_wide);
        reach.contains(&function) && ((travels && shared) || may_be_same(node, other))
    })
}

impl<'a> Candidate<'a> {
    /// Only for those that stay: the list may have every node of the incident.
    fn with_down(mut self, incident: &Incident<'_>, vitals: &Vitals<'a>) -> Candidate<'a> {
        let node = &*self.found.node;
        let mut down = Vec::from_iter(accounted_for(
            incident,
            vitals,
            self.class,
            node,
            &self.reach,
        ));
        down.sort_by_key(|&(other, function)| (function, other != node));
        self.down = down.into();
        self
    }

    /// Takes in weaker evidence for the same thing.
    fn absorb(&mut self, other: Candidate<'a>) {
        let found = &mut self.found;
        if other.confidence > Confidence::Low && found.since.is_after(&other.found.since) {
            found.since = other.found.since;
        }
        if *found.node == *UNKNOWN_NODE {
            found.node = other.found.node;
        }
        found.facts.fill_from(&other.found.facts);
        found.fatal |= other.found.fatal;
        for citation in other.found.evidence {
            let same = |it: &Citation| {
                (&it.file, it.line) == (&citation.file, citation.line)
                    || (&it.node, &it.summary) == (&citation.node, &citation.summary)
            };
            if found.evidence.len() < 8 && !found.evidence.iter().any(same) {
                found.evidence.push(citation);
            }
        }
    }

    pub fn as_hint(&self) -> Candidate<'a> {
        Candidate {
            confidence: Confidence::Low,
            ..self.clone()
        }
    }

    pub fn counts(&self) -> bool {
        self.confidence > Confidence::Low
    }
}
