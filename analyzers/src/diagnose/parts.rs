//! The components of an incident as a page or a digest shows them.

use std::collections::BTreeMap;

use inquest_model::components::{Component, Role};
use jiff::Timestamp;

use crate::diagnose::components::{self, Status};
use crate::diagnose::episodes::Mark;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::{Attempt, How, Life, Subject};
use crate::report::{ComponentState, Function, Health, Report};
use crate::wording::quote::redact;

/// One component on one node. Its strings are redacted.
pub(crate) struct Part {
    pub node: String,
    pub id: String,
    /// None for one of which the input has only the log.
    pub state: Option<ComponentState>,
    /// `etcd dies at each start`
    pub sentence: String,
    /// The ids of those on its node that it cannot work without.
    pub needs: Vec<String>,
    /// Whether it is the verdict's, or with no verdict the gravest that no other explains.
    pub is_deepest: bool,
    /// Oldest first. Where there is none, nothing is known.
    pub spans: Vec<Span>,
    pub unit: Option<String>,
    pub pod: Option<String>,
    pub container: Option<String>,
}

pub(crate) struct Span {
    pub from: Timestamp,
    pub to: Timestamp,
    pub is_up: bool,
}

impl Part {
    pub fn is_unwell(&self) -> bool {
        !matches!(
            self.state,
            None | Some(ComponentState::Up | ComponentState::Starting)
        )
    }
}

/// In order of node.
pub(super) fn parts(incident: &Incident<'_>, statuses: &[Status], report: &Report) -> Vec<Part> {
    let all = components::with_failing(incident, &Vitals::of(incident), statuses);
    let faults = components::faults(incident, &all);
    let roots = faults.iter().map(|it| it.root);
    let is_the_verdicts = |root: &&Status| {
        report.verdict.as_ref().is_some_and(|verdict| {
            verdict.node.as_deref().is_none_or(|it| *it == *root.node)
                && verdict
                    .facts
                    .get("component")
                    .is_none_or(|it| *it == root.label())
        })
    };
    let deepest = roots.clone().find(is_the_verdicts).or(roots.clone().next());

    let mut nodes = BTreeMap::<&str, BTreeMap<&str, Known<'_>>>::new();
    let of_statuses = all
        .iter()
        .map(|it| (&it.node, &it.component, Some(it), None));
    let lives = incident.lives.iter().filter(|it| is_main(it));
    let of_lives = lives.filter_map(|it| Some((&it.node, it.component.as_ref()?, None, Some(it))));
    for (node, component, status, life) in of_statuses.chain(of_lives) {
        let known = nodes.entry(node).or_default().entry(&component.id);
        let known = known.or_insert(Known {
            component,
            status,
            lives: Vec::new(),
        });
        known.lives.extend(life);
    }
    let all = nodes
        .iter()
        .flat_map(|(node, own)| own.values().map(move |it| (*node, own, it)));
    let parts = all.map(
        |(
            node,
            own,
            known @ Known {
                component, status, ..
            },
        )| {
            let clean = |text: &str| redact(text).into_owned();
            let fact = |name| Some(clean(status.as_ref()?.facts.get(name)?));
            let works = does_its_job(report, node, component.role);
            let how = match status {
                Some(status) => &status.how,
                None if works => "does its job",
                None => "has a log, but the input does not show its state",
            };
            let needed = own.values().filter(|it| known.needs(it.component));
            Part {
                node: clean(node),
                id: clean(&component.id),
                state: status
                    .map(|it| it.state)
                    .or(works.then_some(ComponentState::Up)),
                sentence: clean(&format!("{} {how}", component.name())),
                needs: needed.map(|it| clean(&it.component.id)).collect(),
                is_deepest: deepest
                    .zip(*status)
                    .is_some_and(|(a, b)| std::ptr::eq(a, b)),
                spans: spans(known, incident.end(node).and_then(Mark::dated)),
                unit: fact("unit"),
                pod: fact("pod"),
                container: fact("container"),
            }
        },
    );
    parts.collect()
}

/// What there is of one component on one node.
struct Known<'a> {
    component: &'a Component,
    status: Option<&'a Status>,
    lives: Vec<&'a Life>,
}

impl Known<'_> {
    /// A pod also needs the runtime that runs it.
    fn needs(&self, other: &Component) -> bool {
        let is_pod = self.status.is_some_and(|it| it.facts.get("pod").is_some());
        let is_its_runtime =
            other.role == Role::Runtime && is_pod && self.component.needs.is_empty();
        self.component != other && (self.component.needs(other) || is_its_runtime)
    }
}

/// The API that a node reaches may be that of another node.
fn does_its_job(report: &Report, node: &str, role: Role) -> bool {
    let function = Function::of(role).filter(|it| *it != Function::Api);
    let node = report
        .nodes
        .iter()
        .find(|it| it.name.as_deref().unwrap_or_default() == node);
    let health = node
        .zip(function)
        .and_then(|(node, it)| node.health.get(&it));
    health == Some(&Health::Up)
}

fn is_main(life: &Life) -> bool {
    let component = life.component.as_ref().filter(|it| it.role != Role::Host);
    component.is_some_and(|component| match &life.subject {
        Subject::Container { name, .. } => !component.init_containers.contains(name),
        Subject::Program(_) => true,
        _ => false,
    })
}

/// It is up during each attempt, and down from an attempt's end to the next, and since its outage began.
fn spans(known: &Known<'_>, end: Option<Timestamp>) -> Vec<Span> {
    let attempts = known.lives.iter().flat_map(|it| &it.attempts);
    let mut attempts = Vec::from_iter(attempts.filter_map(|it| Some((it.first.dated()?, it))));
    attempts.sort_by_key(|(from, _)| *from);
    // With no status, nothing is known after its last line.
    let last_line = attempts.iter().filter_map(|it| it.1.last.dated()).max();
    let Some(end) = known.status.map_or(last_line, |_| end) else {
        return Vec::new();
    };
    let unwell = known.status.filter(|it| it.is_unwell());
    let outage = unwell.map(|it| {
        it.since
            .as_ref()
            .and_then(Mark::dated)
            .unwrap_or(end)
            .min(end)
    });

    let mut spans = Vec::new();
    let mut add = |from: Timestamp, to: Timestamp, is_up| {
        let to = to.min(outage.unwrap_or(end));
        spans.extend((from < to).then_some(Span { from, to, is_up }));
    };
    for (index, (from, attempt)) in attempts.iter().enumerate() {
        let next = attempts.get(index + 1).map(|(from, _)| *from);
        // A set-up step that has finished is well, and so is a program that has been silent since.
        let ended = next.and(end_of(attempt)).filter(|it| Some(*it) < next);
        add(*from, ended.or(next).unwrap_or(end), true);
        if let Some((ended, next)) = ended.zip(next) {
            add(ended, next, false);
        }
    }
    spans.extend(outage.map(|from| Span {
        from,
        to: end,
        is_up: false,
    }));
    spans
}

/// When an attempt failed or was stopped. A container logs no exit, so its fatal line is used.
fn end_of(attempt: &Attempt) -> Option<Timestamp> {
    match &attempt.end {
        Some(end) if end.how != How::Finished => end.at.mark.dated(),
        None if attempt.has_died() => attempt.last.dated(),
        _ => None,
    }
}
