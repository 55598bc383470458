//! Writes a cause out: its rivals, its chain and its fingerprint.

use inquest_model::components::Role;
use sha2::{Digest, Sha256};

use super::rank::Cause;
use super::weigh::Candidate;
use super::{naming, steps};
use crate::diagnose::checks::Failed;
use crate::diagnose::classes::Suspicion;
use crate::diagnose::components::{Fault, Line};
use crate::diagnose::episodes::node_name;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::Class;
use crate::report::{Citation, ComponentState, Confidence, Finding, Link, Rival};
use crate::wording::templates::message;
use crate::wording::{quote, words};

/// A class that began this many seconds before the cause is no link of its chain.
const LEAD: f64 = 60.0;
const MOST_EFFECTS: usize = 12;
/// Past so many functions that are down, a lesser finding lists only those of its own node. With a
/// finding on each node, the report would grow with the square of their number.
const MOST_DOWN: usize = 50;
const MOST_CHECKS: usize = 3;

pub(super) fn finding(
    incident: &Incident<'_>,
    cause: &Cause<'_, '_>,
    fault: Option<&Fault<'_>>,
    checks: &[&Failed],
    all: &[Candidate<'_>],
    is_first: bool,
) -> Finding {
    let Candidate {
        class,
        found,
        confidence,
        refined,
        ..
    } = cause.root;
    let rivals = rivals(cause, all);
    let ceiling = if rivals.iter().all(|it| it.ruled_out) {
        Confidence::High
    } else {
        Confidence::Medium
    };
    let mut evidence = found.evidence.clone();
    // A general or refined finding already has the deciding line first, and must keep its order.
    let is_general = class.is_general() || refined.is_some();
    if !is_general && evidence.iter().all(|citation| citation.time.is_some()) {
        evidence.sort_by_key(|citation| citation.time);
    }
    let mut facts = found.facts.clone();
    if let Some(Fault { root, .. }) = fault.filter(|_| !is_general) {
        facts.set("component", root.label());
        // A class that only says that a component is gone shows first what it died of.
        let is_new = |line: &Citation| {
            !evidence.iter().any(|it| {
                (&it.file, it.line) == (&line.file, line.line)
                    || message(&it.text) == message(&line.text)
            })
        };
        let mut lines = naming::evidence(root);
        lines.sort_by_key(|line| {
            let kinds = incident.rules.kinds_in(&line.text);
            !naming::overruled(incident.rules, found).any(|it| kinds.contains(&it))
        });
        let own = lines.into_iter().take(1).find(is_new);
        // systemd's exit code says more than that the unit failed.
        let shown = root.shown.0.cite(Some(root.shown.1.clone()), 1);
        let is_shown = |it: &&mut Citation| (&it.file, it.line) == (&shown.file, shown.line);
        if root.state == ComponentState::NotStarted
            && let Some(same) = evidence.iter_mut().find(is_shown)
        {
            same.summary = shown.summary;
        }
        let has_own_words = root.is_down() || root.component.role == Role::Runtime;
        let is_telling = has_own_words && root.lines.first().is_some_and(Line::is_telling);
        if let Some(line) = own.filter(|_| is_telling) {
            evidence.insert(
                if class.page.follows.is_empty() {
                    evidence.len().min(2)
                } else {
                    0
                },
                line,
            );
        }
    }
    let checked = checks
        .iter()
        .take(MOST_CHECKS)
        .flat_map(|it| it.evidence.first().cloned());
    let at = evidence.len().min(if refined.is_some() { 2 } else { 3 });
    evidence.splice(at..at, checked);
    for sentence in ["what", "problem"] {
        facts.remove(sentence);
    }
    let mut summary = summary(class, found);
    let mut next_steps = steps::of_class(incident, class, found);
    if let Some(general) = refined.filter(|it| it.is_general()) {
        next_steps.extend(
            steps::of_class(incident, general, found)
                .into_iter()
                .take(1),
        );
    }
    if let Some(twin) = fault.and_then(|it| steps::of_twin(it.root)) {
        summary = format!(
            "{summary} ({})",
            twin.why.split(", and").next().unwrap_or_default()
        );
        next_steps.insert(0, twin);
    }
    Finding {
        class: class.id().to_owned(),
        confidence: ceiling.min(*confidence),
        node: node_name(&found.node),
        since: found.since.dated(),
        summary,
        facts: facts.to_json(),
        evidence,
        changes: Vec::new(),
        rivals,
        chain: chain(
            incident,
            cause,
            fault.filter(|_| refined.unwrap_or(class).is_general()),
            is_first,
        ),
        next_steps,
        link: class.page.link.clone(),
        fingerprint: fingerprint(class, found),
    }
}

pub(super) fn summary(class: &Class, found: &Suspicion) -> String {
    let sentence = found.facts.sentence(&found.summary);
    sentence.unwrap_or_else(|| class.gist().to_owned())
}

fn rivals(cause: &Cause<'_, '_>, all: &[Candidate<'_>]) -> Vec<Rival> {
    let Candidate { class, found, .. } = cause.root;
    let mut rivals = found.rivals.clone();
    for rival in &class.page.rival {
        let id = rival.class.get_ref();
        if rivals.iter().any(|known| known.class == *id) {
            continue;
        }
        let is_it = |it: &Candidate<'_>| it.class.id() == id && it.counts();
        let raised = all
            .iter()
            .any(|it| is_it(it) && may_be_same(&it.found.node, &found.node));
        let (ruled_out, because) = if cause.links.iter().any(|link| is_it(link)) {
            (true, "it follows from this")
        } else if raised && rival.replaces {
            (true, "this is the more exact reading of the same evidence")
        } else if !raised && found.covered && found.direct {
            // The rival has no evidence for or against it, so it is not worth listing.
            continue;
        } else {
            (false, &*rival.tell)
        };
        rivals.push(Rival {
            class: id.clone(),
            ruled_out,
            because: because.to_owned(),
        });
    }
    rivals
}

fn chain(
    incident: &Incident<'_>,
    cause: &Cause<'_, '_>,
    fault: Option<&Fault<'_>>,
    is_first: bool,
) -> Vec<Link> {
    let since = &cause.root.found.since;
    // What a snapshot shows may have begun at any time before it.
    let is_later = |it: &&Candidate<'_>| {
        since.in_snapshot()
            || incident
                .seconds_between(&it.found.since, since)
                .is_none_or(|lead| lead < LEAD)
    };
    let classes = [cause.root].into_iter().chain(
        cause
            .links
            .iter()
            .copied()
            .filter(|it| it.counts())
            .filter(is_later),
    );
    let mut links: Vec<Link> = classes
        .map(|it| Link {
            class: Some(it.class.id().to_owned()),
            node: node_name(&it.found.node),
            summary: summary(it.class, &it.found),
        })
        .collect();
    let is_whole = is_first || cause.root.down.len() <= MOST_DOWN;
    let down =
        (cause.root.down.iter()).filter(|(node, _)| is_whole || **node == *cause.root.found.node);
    links.extend(down.map(|&(node, function)| Link {
        class: None,
        node: node_name(node),
        summary: words::is_down(function).to_owned(),
    }));
    links.extend(
        fault
            .into_iter()
            .flat_map(|it| &it.effects)
            .take(MOST_EFFECTS)
            .map(|effect| Link {
                class: None,
                node: node_name(&effect.node),
                summary: quote::redact(&format!("{} {}", effect.component.name(), effect.how))
                    .into_owned(),
            }),
    );
    links
}

fn fingerprint(class: &Class, found: &Suspicion) -> String {
    let mut hash = Sha256::new_with_prefix(class.id());
    for name in &class.page.fingerprint {
        hash.update([0]);
        hash.update(found.facts.get(name).unwrap_or_default());
    }
    hex::encode(&hash.finalize()[..8])
}
