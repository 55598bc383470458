//! The status when no class is the verdict, and how to get the evidence that would settle it.

use std::collections::BTreeSet;

use inquest_model::Gap;

use super::local::{Command, Local};
use super::weigh::Candidate;
use crate::diagnose::components::Status;
use crate::diagnose::episodes::{State, node_name};
use crate::diagnose::facts::Facts;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::signals::Level;
use crate::report::{ComponentState, Confidence, Finding, Function, Health, Reason, Step};
use crate::wording::quote::redact;
use crate::wording::words;

/// None when no failure was found.
pub(super) fn reason(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    statuses: &[Status],
    all: &[Candidate<'_>],
) -> Option<Reason> {
    let crashes = incident.errors.iter().any(|it| {
        it.level == Level::Fatal
            && it.writer.is_vital()
            && it.state == State::Ongoing
            && it.stretch.count > 1
    });
    let is_starting = |(node, function, _): (&str, Function, _)| {
        function > Function::Kubelet && vitals.is_starting(incident, node)
    };
    // An all-clear needs one node that is well, and a working kubelet on every collected node.
    let mut nodes = incident.nodes.keys();
    let is_proven = nodes.clone().any(|node| vitals.is_well(node))
        && nodes.all(|node| {
            !incident.is_live(node) || vitals.health(node, Function::Kubelet) == Health::Up
        })
        && !has_loose_end(incident)
        && !lacks_end(incident)
        && !(incident.evidence.gaps.iter()).any(|gap| gap.why.contains(Gap::LOST_LOGS));
    if all.iter().any(|candidate| candidate.found.early) {
        Some(Reason::TooEarly)
    } else if vitals.down().next().is_some() {
        let early = !crashes && vitals.down().all(is_starting);
        Some(if early {
            Reason::TooEarly
        } else {
            Reason::Unexplained
        })
    } else if statuses.iter().any(Status::is_unwell) {
        Some(Reason::Unexplained)
    } else if statuses
        .iter()
        .any(|it| it.state == ComponentState::Starting && incident.is_live(&it.node))
    {
        Some(Reason::TooEarly)
    } else if is_proven {
        None
    } else {
        Some(if crashes {
            Reason::Unexplained
        } else {
            Reason::TooLittleEvidence
        })
    }
}

/// Whether the input is known to break off. A node may have failed in the part that is lost.
pub(super) fn lacks_end(incident: &Incident<'_>) -> bool {
    incident.evidence.gaps.iter().any(|gap| gap.loses_end())
}

/// Whether the part of the input that is lost may show a finding to be over, or to be the effect
/// of another.
pub(super) fn is_cut_off(incident: &Incident<'_>, vitals: &Vitals<'_>, finding: &Finding) -> bool {
    let gaps = &incident.evidence.gaps;
    let mut cuts = gaps.iter().filter(|gap| gap.why.ends_with(Gap::LOST_END));
    if gaps.iter().any(Gap::is_of_a_cut_bundle) {
        // A cut bundle keeps its snapshot, which shows what is down, but may lose the log with why.
        let has_reason = finding.class != "component-not-started"
            && finding.evidence.iter().any(|it| it.file.ends_with(".log"));
        return cuts.next().is_some() && !(has_reason && vitals.down().next().is_some());
    }
    let is_cited = |file: &str| finding.evidence.iter().any(|it| it.file == redact(file));
    let is_settled = finding.confidence == Confidence::High && vitals.down().next().is_some();
    !is_settled && cuts.any(|gap| is_cited(&gap.source))
}

/// Whether an excerpt has an error of a node's component, and no sign of life after it. A list of
/// ready nodes beside such lines says nothing of the node that wrote them.
fn has_loose_end(incident: &Incident<'_>) -> bool {
    incident.errors.iter().any(|error| {
        let reach = &incident.nodes[&error.node];
        error.level >= Level::Error
            && error.state != State::Recovered
            && error.writer.is_vital()
            && !incident.is_live(&error.node)
            && !reach.covered.contains(&error.writer)
            && !incident.rules.phrases.is_noise(&error.stretch.first.text)
            && !(reach.worked.values()).any(|sign| sign.is_after(&error.stretch.last))
    })
}

pub(super) fn summary(reason: Option<Reason>, vitals: &Vitals<'_>, lacks_end: bool) -> String {
    let functions: BTreeSet<Function> = vitals.down().map(|(_, function, _)| function).collect();
    let down = functions
        .into_iter()
        .map(words::is_down)
        .collect::<Vec<_>>()
        .join("; ");
    match reason {
        None => "Nothing vital is down. Errors that go on while all is up are background.".into(),
        Some(_) if lacks_end && down.is_empty() => {
            "The input breaks off. Nothing vital is down up to there, but what followed is lost."
                .into()
        }
        Some(_) if lacks_end => {
            format!("The input breaks off while {down}. What followed is lost.")
        }
        Some(Reason::TooEarly) => "This is what a node looks like while it starts or rolls out. \
            Collect again in 5 minutes."
            .into(),
        Some(Reason::TooLittleEvidence) => {
            "Nothing here is a known cause of a failed node, and nothing shows a healthy one."
                .into()
        }
        Some(Reason::Unexplained) if down.is_empty() => {
            "A component keeps dying, and no known class fits.".into()
        }
        Some(Reason::Unexplained) => format!("No known class explains why {down}."),
    }
}

pub(super) fn next_steps(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    reason: Reason,
) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut add = |node: Option<&str>, why: &str, command: &str, facts: Facts| {
        let local = Local::new(incident, node.unwrap_or_default(), facts);
        let command = local.command(command, node.is_none());
        if let (Some(why), Command::Runs(command)) = (local.sentence(why), command) {
            let node = node.and_then(node_name);
            let step = Step {
                why,
                command: Some(command),
                destructive: false,
                node,
            };
            if !steps.contains(&step) && steps.len() < 6 {
                steps.push(step);
            }
        }
    };
    let collect = "sudo inquest collect";
    if reason == Reason::TooEarly {
        add(
            None,
            "If it is still down in 5 minutes, collect again.",
            collect,
            Facts::default(),
        );
        return steps;
    }
    if vitals.down().next().is_none() {
        add(
            None,
            "Collect the node, which has the logs and state that this input lacks.",
            collect,
            Facts::default(),
        );
    }
    for (node, function, episode) in vitals.down() {
        let here = Some(node);
        let has_api = incident
            .nodes
            .keys()
            .any(|it| incident.is_live(it) && incident.may_host_api(it));
        if function == Function::Api && !has_api {
            let why = "Collect the control-plane nodes[[ behind {address}]] too, and analyze all bundles together.";
            add(None, why, collect, episode.facts.clone());
        } else if !incident.is_live(node) {
            add(
                here,
                "Collect the node, which has the logs and state that this input lacks.",
                collect,
                Facts::default(),
            );
        } else if function == Function::Kubelet {
            add(
                here,
                "Read why the kubelet stops.",
                "{read_kubelet} | tail -n 50",
                Facts::default(),
            );
        } else {
            let why = "Also try the node's resolver, proxy, registries and etcd peers.";
            add(
                here,
                why,
                "sudo inquest collect --probe-dependencies",
                Facts::default(),
            );
        }
    }
    steps
}
