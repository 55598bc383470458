//! Writes a cause out: its rivals, its chain and its fingerprint.

use sha2::{Digest, Sha256};

use super::rank::Cause;
use super::steps;
use super::weigh::Candidate;
use crate::classes::{Class, Suspicion};
use crate::episodes::node_name;
use crate::incident::{Incident, may_be_same};
use crate::report::{Confidence, Finding, Link, Rival};
use crate::words;

pub(super) fn finding(
    incident: &Incident<'_>,
    cause: &Cause<'_, '_>,
    all: &[Candidate<'_>],
) -> Finding {
    let Candidate {
        class,
        found,
        confidence,
        ..
    } = cause.root;
    let rivals = rivals(cause, all);
    let ceiling = if rivals.iter().all(|it| it.ruled_out) {
        Confidence::High
    } else {
        Confidence::Medium
    };
    let mut evidence = found.evidence.clone();
    if evidence.iter().all(|citation| citation.time.is_some()) {
        evidence.sort_by_key(|citation| citation.time);
    }
    Finding {
        class: class.id().to_owned(),
        confidence: ceiling.min(*confidence),
        node: node_name(&found.node),
        since: found.since.dated(),
        summary: summary(class, found),
        facts: found.facts.to_json(),
        evidence,
        rivals,
        chain: chain(cause),
        next_steps: steps::of_class(incident, class, found),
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
            (true, "nothing in the node's logs or state shows it")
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

fn chain(cause: &Cause<'_, '_>) -> Vec<Link> {
    let classes = [cause.root]
        .into_iter()
        .chain(cause.links.iter().copied().filter(|it| it.counts()));
    let mut links: Vec<Link> = classes
        .map(|it| Link {
            class: Some(it.class.id().to_owned()),
            node: node_name(&it.found.node),
            summary: summary(it.class, &it.found),
        })
        .collect();
    links.extend(cause.root.down.iter().map(|&(node, function)| Link {
        class: None,
        node: node_name(node),
        summary: words::is_down(function).to_owned(),
    }));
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
