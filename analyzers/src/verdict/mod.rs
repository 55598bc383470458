//! From episodes and health to the report: the cause that explains what is down, and that
//! nothing else explains.

mod baseline;
mod finding;
mod rank;
mod steps;
mod symptoms;
mod undecided;
mod warnings;
mod weigh;

use std::collections::BTreeSet;

use crate::across;
use crate::episodes::{Mark, node_name};
use crate::health::{FUNCTIONS, Vitals};
use crate::incident::Incident;
use crate::quote::redact;
use crate::report::{self, Finding, Gap, Health, Node, Reason, Report, Status};

/// The most hints that a report lists.
const MOST_HINTS: usize = 5;

impl Incident<'_> {
    /// Judges the incident. With a baseline, the report also says how the two differ.
    pub fn report(&self, baseline: Option<&Incident<'_>>) -> Report {
        let vitals = Vitals::of(self);
        let (candidates, ended) = weigh::candidates(self, &vitals);
        let mut causes = rank::rank(self, &candidates);
        let mut hinted = BTreeSet::new();
        causes.retain(|it| {
            it.root.counts() || (hinted.len() < MOST_HINTS && hinted.insert(it.root.class.id()))
        });

        let mut findings: Vec<Finding> = causes
            .iter()
            .map(|cause| finding::finding(self, cause, &candidates))
            .collect();
        let verdict = causes
            .first()
            .is_some_and(|it| it.root.counts())
            .then(|| findings.remove(0));
        let reason = undecided::reason(self, &vitals, &candidates).filter(|_| verdict.is_none());
        let status = match (&verdict, reason) {
            (Some(_), _) => Status::Diagnosed,
            (None, Some(_)) => Status::Inconclusive,
            (None, None) => Status::NoFailureFound,
        };
        Report {
            schema: report::SCHEMA,
            status,
            reason,
            summary: match &verdict {
                Some(verdict) => verdict.summary.clone(),
                None => undecided::summary(reason, &vitals),
            },
            symptoms: verdict
                .as_ref()
                .map_or(Vec::new(), |it| symptoms::explained(self, &causes, it)),
            unexplained: match reason {
                Some(_) => symptoms::unexplained(self, &vitals),
                None => Vec::new(),
            },
            next_steps: reason.map_or(Vec::new(), |it: Reason| {
                undecided::next_steps(self, &vitals, it)
            }),
            verdict,
            findings,
            leads: match reason {
                Some(Reason::TooEarly) => Vec::new(),
                _ => across::leads(self, &vitals, status),
            },
            history: symptoms::history(ended, &causes),
            warnings: warnings::warnings(self),
            assumptions: self
                .evidence
                .assumptions
                .iter()
                .map(|it| redact(&it.what).into_owned())
                .collect(),
            baseline: baseline.map(|good| baseline::differences(self, good)),
            gaps: self.gaps(),
            nodes: self.node_reports(&vitals),
            distribution: self.distribution.map(|it| it.id().to_owned()),
            anonymized: self.evidence.anonymized,
        }
    }

    fn gaps(&self) -> Vec<Gap> {
        let gaps = BTreeSet::from_iter(&self.evidence.gaps)
            .into_iter()
            .map(|gap| Gap {
                node: gap.node.as_deref().and_then(node_name),
                source: redact(&gap.source).into_owned(),
                why: redact(&gap.why).into_owned(),
            });
        gaps.collect()
    }

    fn node_reports(&self, vitals: &Vitals<'_>) -> Vec<Node> {
        let nodes = self.nodes.iter().map(|(name, reach)| {
            let versions = self.versions(name).into_iter();
            Node {
                name: node_name(name),
                from: reach.first.as_ref().and_then(Mark::dated),
                to: self.end(name).and_then(Mark::dated),
                health: FUNCTIONS
                    .into_iter()
                    .map(|it| (it, vitals.health(name, it)))
                    .collect(),
                versions: versions
                    .map(|(a, (b, _))| (redact(a).into_owned(), redact(b).into_owned()))
                    .collect(),
            }
        });
        // Logs that name no node are not one more node beside those that are named.
        let tells = |node: &Node| node.health.values().any(|&health| health == Health::Down);
        nodes
            .filter(|node| node.name.is_some() || self.nodes.len() == 1 || tells(node))
            .collect()
    }
}
