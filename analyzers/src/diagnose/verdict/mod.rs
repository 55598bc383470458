//! From episodes and health to the report: the cause that explains what is down, and that
//! nothing else explains.

mod baseline;
mod finding;
mod local;
mod naming;
mod rank;
mod reasons;
mod steps;
mod symptoms;
mod undecided;
mod warnings;
mod weigh;

use std::collections::BTreeSet;

use self::reasons::Grounds;
use self::weigh::Candidate;
use crate::diagnose::changes::{self, Failure, Found};
use crate::diagnose::episodes::{Mark, node_name};
use crate::diagnose::health::{FUNCTIONS, Vitals};
use crate::diagnose::incident::Incident;
use crate::diagnose::{across, checks, components};
use crate::report::{self, CheckKind, Finding, Gap, Health, Node, Reason, Report, Status};
use crate::wording::quote::redact;

/// The most changes that a report lists, beyond those that bear on its verdict.
const MOST_CHANGES: usize = 100;
/// The most changes that a verdict has.
const MOST_NEAR: usize = 30;

/// How much a report holds besides its findings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    OfFleet,
    Usual,
    AllChanges,
}

impl Incident<'_> {
    pub(super) fn report(
        &self,
        statuses: &[components::Status],
        baseline: Option<&Incident<'_>>,
        detail: Detail,
    ) -> Report {
        let vitals = Vitals::of(self);
        let (candidates, ended) = weigh::candidates(self, &vitals);
        let statuses = components::with_failing(self, &vitals, statuses);
        let faults = components::faults(self, &statuses);
        let general = |fault| naming::general(self, &vitals, &statuses, fault);
        let generals = Vec::from_iter(faults.iter().map(general));
        let hints = Vec::from_iter(candidates.iter().map(Candidate::as_hint));
        let named = rank::rank(self, &candidates);
        let causes = rank::by_fault(self, named, &hints, faults.iter().zip(&generals));

        let checks = checks::failed(self, &statuses);
        let grounds = causes
            .iter()
            .map(|(cause, fault)| Grounds::of(cause.root, *fault, &checks));
        let mut grounds = Vec::from_iter(grounds);
        let refined = causes
            .iter()
            .zip(&mut grounds)
            .map(|((cause, _), grounds)| {
                cause
                    .root
                    .counts()
                    .then(|| reasons::refine(self, cause.root, grounds))?
            });
        let refined = Vec::from_iter(refined);
        let causes = causes.into_iter().zip(&refined);
        let causes =
            Vec::from_iter(causes.map(|((cause, fault), it)| (cause.refined(it.as_ref()), fault)));

        let findings =
            causes
                .iter()
                .zip(&grounds)
                .enumerate()
                .map(|(rank, ((cause, fault), grounds))| {
                    finding::finding(
                        self,
                        cause,
                        *fault,
                        &grounds.checks(),
                        &candidates,
                        rank == 0,
                    )
                });
        let mut findings = Vec::from_iter(findings);
        let causes = Vec::from_iter(causes.into_iter().map(|(cause, _)| cause));
        let is_open = (findings.first()).is_some_and(|it| undecided::is_cut_off(self, &vitals, it));
        let cause = causes
            .first()
            .map(|it| it.root)
            .filter(|it| it.counts() && !is_open);
        let mut verdict = cause.map(|_| findings.remove(0));

        let only = (detail == Detail::OfFleet).then(|| cause.map(|it| &*it.found.node));
        let mut changes = match only {
            Some(None) => Vec::new(),
            only => changes::find(self, &vitals, baseline, only.flatten()),
        };
        if let Some((verdict, cause)) = verdict.as_mut().zip(cause) {
            self.add_changes(verdict, cause, &grounds[0], &mut changes);
        }
        let evident = Vec::from_iter(cause.into_iter().flat_map(|_| grounds[0].checks()));
        let is_evident = |check: &checks::Failed| evident.iter().any(|it| std::ptr::eq(*it, check));
        let reason =
            undecided::reason(self, &vitals, &statuses, &candidates).filter(|_| verdict.is_none());
        // A high load is common, and worth a word only where nothing else explains a failure.
        let is_told = |check: &checks::Failed| {
            !check.is_quiet || check.kind == CheckKind::Load && reason == Some(Reason::Unexplained)
        };
        let is_named = verdict.is_some() && !causes[0].root.class.is_general();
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
                None => undecided::summary(reason, &vitals, undecided::lacks_end(self)),
            },
            symptoms: verdict
                .as_ref()
                .map_or(Vec::new(), |it| symptoms::explained(self, &causes, it)),
            unexplained: match reason {
                Some(_) => symptoms::unexplained(self, &vitals, &faults),
                None => Vec::new(),
            },
            background: match status {
                Status::NoFailureFound => symptoms::background(self),
                _ => Vec::new(),
            },
            next_steps: reason.map_or(Vec::new(), |it: Reason| {
                undecided::next_steps(self, &vitals, it)
            }),
            verdict,
            findings,
            leads: match reason {
                Some(Reason::TooEarly) => Vec::new(),
                _ => across::leads(self, &vitals, is_named),
            },
            history: symptoms::history(ended, &causes),
            changes: listed(&changes, detail),
            checks: (checks.iter().filter(|it| is_told(it) || is_evident(it)))
                .map(checks::Failed::to_report)
                .collect(),
            warnings: warnings::warnings(
                self,
                &statuses,
                checks.iter().filter(|it| is_told(it) && !is_evident(it)),
            ),
            assumptions: self
                .evidence
                .assumptions
                .iter()
                .map(|it| redact(&it.what).into_owned())
                .collect(),
            baseline: baseline.map(|good| baseline::differences(self, good)),
            gaps: self.gaps(),
            nodes: self.node_reports(
                &vitals,
                if detail == Detail::OfFleet {
                    &[]
                } else {
                    &statuses
                },
            ),
            distribution: self.distribution.map(|it| it.id.clone()),
            anonymized: self.evidence.anonymized,
            short_names: Default::default(),
        }
    }

    /// Gives the verdict the changes that bear on it, and the step that takes its cause back.
    fn add_changes(
        &self,
        verdict: &mut Finding,
        cause: &Candidate<'_>,
        grounds: &Grounds<'_>,
        all: &mut [Found],
    ) {
        let since = grounds.root.and_then(|it| it.since.as_ref());
        let failure = Failure {
            node: &cause.found.node,
            since: since.unwrap_or(&cause.found.since),
            root: grounds.root,
            lines: grounds.lines.clone(),
            evidence: &verdict.evidence,
            checks: grounds.explaining.clone(),
        };
        let changes = changes::judge(self, &failure, all);
        let undoing = self
            .snapshot(failure.node)
            .and_then(|it| changes::undoing(it, grounds.root, &changes));
        verdict.next_steps.splice(..0, undoing);
        verdict.changes = changes
            .iter()
            .take(MOST_NEAR)
            .map(Found::to_report)
            .collect();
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

    fn node_reports(&self, vitals: &Vitals<'_>, statuses: &[components::Status]) -> Vec<Node> {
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
                components: (statuses.iter().filter(|it| it.node == *name))
                    .map(|it| report::Component {
                        name: redact(&it.component.id).into_owned(),
                        role: it.component.role,
                        state: it.state,
                        evidence: naming::evidence(it),
                    })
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

fn listed(changes: &[Found], detail: Detail) -> Vec<report::Change> {
    let most = match detail {
        Detail::OfFleet => return Vec::new(),
        Detail::Usual => MOST_CHANGES,
        Detail::AllChanges => usize::MAX,
    };
    let oldest = changes.len().saturating_sub(most);
    let kept = changes.iter().enumerate().filter(|(at, it)| {
        *at >= oldest || it.bearing < Some(report::Bearing::Near) && it.bearing.is_some()
    });
    kept.map(|(_, it)| it.to_report()).collect()
}
