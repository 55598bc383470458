//! What a reading gives besides the records.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::schema::Rfc3339;

/// One incident, less its logs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// One for each node that has a record or any state, in order of name.
    pub nodes: Vec<Snapshot>,
    pub gaps: Vec<Gap>,
    pub assumptions: Vec<Assumption>,
    /// Whether names and addresses are stand-ins.
    pub anonymized: bool,
}

/// Evidence that was wanted and is not there.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
pub struct Gap {
    pub node: Option<String>,
    /// A source of the collector (`cri`, `podman`, `journal`), or the path of a file.
    pub source: String,
    pub kind: GapKind,
    /// The reason, as a user reads it: `not installed`.
    pub why: String,
}

/// Why evidence is missing.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// The node has no such thing.
    Absent,
    /// An option turned it off, or it cannot be had from where the collector ran.
    Skipped,
    /// The collector was not allowed. It says nothing about the node.
    Denied,
    TimedOut,
    /// Part of it is there: the input is cut or damaged, or records were dropped to fit.
    Cut,
    #[default]
    #[serde(other)]
    Failed,
}

/// Something that the input left open, and what the reader took it to be.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Assumption {
    /// A sentence for the user.
    pub what: String,
    /// The option that settles it: `--year`.
    pub option: Option<String>,
}

/// A moment at which a node's wall clock jumped against its monotonic clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClockStep {
    /// The time just after the step.
    #[schemars(with = "Rfc3339")]
    pub at: Timestamp,
    /// Negative when the clock went back.
    pub seconds: f64,
}

impl Gap {
    pub fn new(node: Option<&str>, source: &str, kind: GapKind, why: impl Into<String>) -> Gap {
        Gap {
            node: node.map(str::to_owned),
            source: source.to_owned(),
            kind,
            why: why.into(),
        }
    }

    /// The suffix of `why` when a file or an archive is truncated.
    pub const LOST_END: &str = "what followed is lost";

    /// For a file that cannot be read past one of its lines.
    pub fn lost_end(file: &str, line: u64, cause: impl std::fmt::Display) -> Gap {
        let why = format!("unreadable from line {line}: {cause}; {}", Gap::LOST_END);
        Gap::new(None, file, GapKind::Cut, why)
    }

    /// Follows the count in `why` when whole logs were dropped to fit a size limit.
    pub const LOST_LOGS: &str = "logs were left out to fit";

    /// Whether the newest part of some log may be missing.
    pub fn loses_end(&self) -> bool {
        self.is_of_a_cut_bundle() || self.why.ends_with(Gap::LOST_END)
    }

    /// Whether it says that any log of a bundle of ours may lack its end.
    pub fn is_of_a_cut_bundle(&self) -> bool {
        self.kind == GapKind::Cut && self.source == "bundle"
    }
}
