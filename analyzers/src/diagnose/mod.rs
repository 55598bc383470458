//! From records and snapshots to a report, one way: each module uses only those before it.
//!
//! | Step | Modules |
//! |---|---|
//! | The rules | `facts`, `distribution`, `signals`, `rules` |
//! | The one pass over the records | `episodes`, `lives`, `clocks`, `flags`, `scan` |
//! | All that is known | `settings`, `observe`, `incident`, `summary`, `health` |
//! | What is not well, and the deepest of that | `components` |
//! | What is wrong with its configuration, and what changed | `checks`, `classes`, `across`, `changes` |
//! | Its name | `verdict` |
//! | The components as a page shows them | `parts` |

mod across;
mod changes;
mod checks;
mod classes;
mod clocks;
mod components;
pub(crate) mod distribution;
pub(crate) mod episodes;
pub(crate) mod facts;
mod flags;
mod health;
mod incident;
mod lives;
mod observe;
mod parts;
pub(crate) mod rules;
mod scan;
mod settings;
mod signals;
mod summary;
mod verdict;

use std::collections::BTreeSet;
use std::sync::Arc;

use inquest_model::Evidence;

use self::components::Status;
use self::incident::Incident;
pub(crate) use self::parts::Part;
use self::rules::Rules;
pub use self::scan::Scan;
pub(crate) use self::signals::component_of;
pub(crate) use self::summary::EpisodeSummary;
use self::verdict::Detail;
use crate::report::{Change, Report};
use crate::wording::places;

/// An incident whose evidence is complete, with the state of its components.
pub struct Diagnosis<'r> {
    incident: Incident<'r>,
    statuses: Vec<Status>,
    /// The input files that had records.
    files: BTreeSet<Arc<str>>,
}

impl<'r> Scan<'r> {
    /// Joins the records that were scanned with the rest of the evidence.
    pub fn finish(mut self, evidence: Evidence) -> Diagnosis<'r> {
        let files = std::mem::take(&mut self.files);
        let mut incident = self.into_incident(evidence);
        let statuses = components::statuses(&incident);
        components::reopen(&mut incident, &statuses);
        let shown = statuses
            .iter()
            .filter_map(|status| components::episode_of(&incident, status));
        incident.add(Vec::from_iter(shown));
        Diagnosis {
            incident,
            statuses,
            files,
        }
    }
}

impl Diagnosis<'_> {
    /// With a baseline, the report also says how the two differ.
    pub fn report(&self, baseline: Option<&Diagnosis<'_>>) -> Report {
        let baseline = baseline.map(|good| &good.incident);
        Report {
            short_names: places::of_input(self.files.iter().map(|it| &**it), self.evidence()),
            ..self
                .incident
                .report(&self.statuses, baseline, Detail::Usual)
        }
    }

    /// A fleet shows no node's components or changes, and quoting their evidence takes time.
    pub(crate) fn report_without_components(&self) -> Report {
        self.incident.report(&self.statuses, None, Detail::OfFleet)
    }

    /// All changes, oldest first. Those that the verdict shows have their bearing on it.
    pub fn changes(&self, baseline: Option<&Diagnosis<'_>>) -> Vec<Change> {
        let baseline = baseline.map(|good| &good.incident);
        (self
            .incident
            .report(&self.statuses, baseline, Detail::AllChanges))
        .changes
    }

    /// Each line that gave a signal holds one of these.
    pub fn wordings(&self) -> impl Iterator<Item = &str> {
        let seen = BTreeSet::from_iter(self.incident.episodes.iter().map(|it| &it.kind.id));
        let gates = self.incident.rules.matcher.gates();
        gates.filter_map(move |(gate, kind)| seen.contains(&kind.id).then_some(gate))
    }

    /// The evidence as it was judged.
    pub fn evidence(&self) -> &Evidence {
        &self.incident.evidence
    }

    /// The evidence as it was given, unless the scan's `at` has cut its snapshots back.
    pub fn into_evidence(self) -> Evidence {
        let mut evidence = self.incident.evidence;
        evidence.gaps.retain(|gap| gap.source != scan::ANALYSIS);
        evidence
    }

    pub(crate) fn parts(&self, report: &Report) -> Vec<Part> {
        parts::parts(&self.incident, &self.statuses, report)
    }

    pub(crate) fn rules(&self) -> &Rules {
        self.incident.rules
    }

    pub(crate) fn episodes(&self) -> impl Iterator<Item = EpisodeSummary> {
        self.incident.episodes()
    }
}
