//! The trouble that is not a cause: what a finding explains, what is over, and what nothing does.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::finding::summary;
use super::rank::Cause;
use crate::diagnose::classes::Suspicion;
use crate::diagnose::components::Fault;
use crate::diagnose::episodes::{Episode, State, node_name};
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{ErrorGroup, Incident};
use crate::diagnose::rules::Class;
use crate::diagnose::rules::format::Harm;
use crate::diagnose::signals::Level;
use crate::report::{Ended, Finding, Symptom};
use crate::wording::{quote, templates, words};

/// The most rows of any one list.
const MOST: usize = 15;

/// A fault that was over in fewer seconds is part of any start, unless a program died of it.
const WORTH_TELLING: f64 = 60.0;

/// The open trouble behind each function that a cause takes down, less what the verdict cites.
pub(super) fn explained(
    incident: &Incident<'_>,
    causes: &[Cause<'_, '_>],
    verdict: &Finding,
) -> Vec<Symptom> {
    let mut groups = BTreeMap::<(&str, &str), Symptom>::new();
    let mut first_cause = BTreeMap::new();
    for (index, cause) in causes.iter().enumerate().filter(|it| it.1.root.counts()) {
        for down in cause.root.down.iter() {
            first_cause.entry(*down).or_insert(index);
        }
    }
    for episode in incident.episodes.iter().filter(|episode| episode.is_open()) {
        let functions = episode.down().into_iter();
        let first = functions.filter_map(|it| first_cause.get(&(&*episode.node, it)));
        let Some(cause) = first.min().map(|&index| &causes[index]) else {
            continue;
        };
        let summary = episode.summary();
        if (verdict.evidence.iter()).any(|cited| cited.summary.as_ref() == Some(&summary)) {
            continue;
        }
        let group = groups.entry((&episode.node, &episode.kind.id));
        group
            .and_modify(|symptom| symptom.count += episode.stretch.count)
            .or_insert_with(|| Symptom {
                explained_by: Some(cause.root.class.id().to_owned()),
                ..of_episode(episode, summary)
            });
    }
    let mut symptoms: Vec<Symptom> = groups.into_values().collect();
    symptoms.sort_by_key(|symptom| Reverse(symptom.count));
    symptoms.truncate(MOST);
    symptoms
}

/// What is down, the fatal error of each crash loop, and then the errors that go on, by onset.
pub(super) fn unexplained(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    faults: &[Fault<'_>],
) -> Vec<Symptom> {
    let down = vitals.down().map(|(_, function, episode)| {
        of_episode(
            episode,
            format!("{}: {}", words::is_down(function), episode.summary()),
        )
    });
    let mut errors: Vec<&ErrorGroup> = (incident.errors.iter())
        .filter(|group| group.level >= Level::Error && group.state != State::Recovered)
        .collect();
    errors.sort_by_key(|it| {
        (
            Reverse((it.writer.is_vital(), it.level, it.state)),
            it.stretch.first.mark.key(),
        )
    });
    let mut seen = BTreeSet::new();
    errors.retain(|it| match it.level {
        Level::Fatal => seen.insert((&*it.node, &*it.source)),
        _ => seen.insert(("", &*it.template)),
    });
    let deciding = faults.iter().take(3).filter_map(|Fault { root, .. }| {
        let line = root.lines.first()?;
        Some(Symptom {
            summary: quote::redact(&format!("{} {}", root.component.name(), root.how)).into_owned(),
            count: line.said.count,
            explained_by: None,
            evidence: vec![line.said.first.cite(None, line.said.count)],
            node: node_name(&root.node),
            since: root.since.as_ref().and_then(|it| it.dated()),
            template: None,
        })
    });
    let mut quoted = BTreeSet::new();
    deciding
        .chain(down.take(MOST))
        .chain(errors.into_iter().take(MOST).map(ErrorGroup::symptom))
        .filter(|it| {
            it.evidence
                .iter()
                .all(|it| quoted.insert((it.file.clone(), it.line)))
        })
        .collect()
}

/// The errors of the node's components that recur to the end, and that are not known to be usual.
pub(super) fn background(incident: &Incident<'_>) -> Vec<Symptom> {
    let mut errors = Vec::from_iter(incident.errors.iter().filter(|it| {
        let is_noise = || incident.rules.phrases.is_noise(&it.stretch.first.text);
        it.component.is_some()
            && it.level >= Level::Error
            && it.state == State::Ongoing
            && it.stretch.count > 2
            && !is_noise()
    }));
    errors.sort_by_key(|it| Reverse(it.stretch.count));
    errors
        .into_iter()
        .take(2)
        .map(ErrorGroup::symptom)
        .collect()
}

pub(super) fn history(mut ended: Vec<(&Class, Suspicion)>, open: &[Cause<'_, '_>]) -> Vec<Ended> {
    ended.retain(|(class, found)| {
        let lasted = found.since.seconds_until(&found.last).unwrap_or(0.0);
        found.harm >= Harm::Harmful
            && (found.fatal || lasted >= WORTH_TELLING.max(f64::from(class.page.patience)))
            && open.iter().all(|cause| cause.root.class.id() != class.id())
    });
    ended.sort_by(|(_, a), (_, b)| b.last.key().cmp(&a.last.key()));
    let mut seen = BTreeSet::new();
    ended.retain(|(class, _)| seen.insert(class.id()));
    let ended = ended.into_iter().map(|(class, found)| Ended {
        class: class.id().to_owned(),
        node: node_name(&found.node),
        from: found.since.dated(),
        to: found.last.dated(),
        summary: summary(class, &found),
        evidence: found.evidence,
    });
    ended.take(MOST).collect()
}

pub(super) fn of_episode(episode: &Episode, summary: String) -> Symptom {
    Symptom {
        summary,
        count: episode.stretch.count,
        explained_by: None,
        evidence: vec![episode.cite()],
        node: node_name(&episode.node),
        since: episode.first().dated(),
        template: None,
    }
}

impl ErrorGroup {
    pub fn symptom(&self) -> Symptom {
        // The template was made before redaction; one from the redacted record cannot hold a secret.
        let mut template = String::new();
        templates::template(&quote::redact(&self.stretch.first.text), &mut template);
        let source = if self.source.is_empty() {
            "a program".into()
        } else {
            quote::redact(&self.source)
        };
        let verb = if self.level == Level::Fatal {
            "dies with"
        } else {
            "logs"
        };
        Symptom {
            summary: format!("{source} {verb}: {template}"),
            count: self.stretch.count,
            explained_by: None,
            evidence: vec![self.stretch.first.cite(None, self.stretch.count)],
            node: node_name(&self.node),
            since: self.stretch.first.mark.dated(),
            template: Some(template),
        }
    }
}
