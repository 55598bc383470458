//! Episodes as a timeline shows them.

use inquest_bundles::model::Time;

use super::{State, node_name};
use crate::incident::Incident;
use crate::quote;
use crate::report::Citation;
use crate::rules::format::Role;

/// One stretch of one episode in the logs. Its strings are redacted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EpisodeSummary {
    /// The id of its kind: `dial-failed`.
    pub kind: String,
    pub node: Option<String>,
    /// The program or container that wrote it; empty where unknown.
    pub source: String,
    pub summary: String,
    /// False for a recovery or a milestone.
    pub trouble: bool,
    /// Whether it is trouble that is not known to have ended.
    pub open: bool,
    pub first: Option<Time>,
    pub last: Option<Time>,
    pub count: u64,
    /// Its first record.
    pub citation: Citation,
}

impl Incident<'_> {
    /// Every episode in the logs, in order of its start. One that paused for long, or that ended
    /// and came back, gives several.
    pub(crate) fn episodes(&self) -> Vec<EpisodeSummary> {
        let mut rows = Vec::new();
        for episode in self.episodes.iter().filter(|it| !it.last().in_snapshot()) {
            let mut earlier = episode.earlier.clone();
            let earlier = std::iter::from_fn(|| super::Stretch::take(&mut earlier, |_, _| false));
            for (index, stretch) in [episode.stretch.clone()]
                .into_iter()
                .chain(earlier)
                .enumerate()
            {
                let trouble = episode.kind.role == Role::Trouble;
                rows.push(EpisodeSummary {
                    kind: episode.kind.id.clone(),
                    node: node_name(&episode.node),
                    source: quote::redact(&episode.source).into_owned(),
                    summary: episode.summary(),
                    trouble,
                    open: trouble && index == 0 && episode.state != State::Recovered,
                    first: stretch.first.mark.time,
                    last: stretch.last.time,
                    count: stretch.count,
                    citation: stretch.first.cite(None, stretch.count),
                });
            }
        }
        rows.sort_by_key(|row| row.first.map(|time| time.at));
        rows
    }
}
