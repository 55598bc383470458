//! A place in the evidence, and what can be said of the order of two.

use std::cmp::Ordering;
use std::sync::Arc;

use inquest_model::{Basis, Place, Time, UNKNOWN_NODE};
use jiff::{SignedDuration, Timestamp};

use crate::report::Citation;
use crate::wording::quote;

/// No two time zones are further apart, in seconds.
const ZONES_APART: f64 = 26.0 * 3600.0;

/// The stream of all that comes from a snapshot.
const SNAPSHOT: u32 = u32::MAX;

/// When and where something was seen.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mark {
    pub time: Option<Time>,
    pub node: Arc<str>,
    pub file: Arc<str>,
    pub stream: u32,
    /// Its position in the stream. Line numbers would not do: a paste may be newest first.
    pub position: u64,
    pub line: u64,
    /// The seconds that `time` was moved by, because the node's clock was stepped afterwards.
    pub stepped: i32,
    /// Whether its log runs up to the moment of collection, as no block of a paste does.
    pub is_whole: bool,
}

/// A mark with the words that stand there, not yet redacted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sighting {
    pub mark: Mark,
    pub text: String,
    /// Where in the text the words that matter start.
    pub focus: usize,
}

impl Mark {
    pub fn in_snapshot(&self) -> bool {
        self.stream == SNAPSHOT
    }

    /// The seconds from this mark to the other, where their clocks can be compared. Two blocks
    /// of one paste cannot: they may be from different days or machines. Nor can a local time
    /// of unknown zone and a time in UTC, even in one file.
    pub fn seconds_until(&self, other: &Mark) -> Option<f64> {
        let (from, to) = (self.time?, other.time?);
        let seconds = to.at.duration_since(from.at).as_secs_f64();
        let assumed = |basis| basis == Basis::Assumed;
        let is_one_clock = self.stream == other.stream || self.is_whole && other.is_whole;
        let comparable = (is_one_clock || self.file != other.file)
            && assumed(from.year) == assumed(to.year)
            && (assumed(from.zone) == assumed(to.zone) || seconds.abs() > ZONES_APART);
        comparable.then_some(seconds)
    }

    /// Whether the evidence shows that this came later than the other.
    pub fn is_after(&self, other: &Mark) -> bool {
        if self.stream == other.stream && !self.in_snapshot() {
            return self.position > other.position;
        }
        other
            .seconds_until(self)
            .is_some_and(|seconds| seconds > 0.0)
    }

    /// The instant, unless its year is unknown.
    pub fn dated(&self) -> Option<Timestamp> {
        self.time.and_then(Time::dated)
    }

    /// A total order that does not depend on the order in which files were read.
    pub fn key(&self) -> (Option<Timestamp>, &str, u64) {
        (self.time.map(|time| time.at), &self.file, self.position)
    }

    /// The order of their [keys](Mark::key), at less cost for two marks of one stream.
    pub fn order(&self, other: &Mark) -> Ordering {
        if !Arc::ptr_eq(&self.file, &other.file) {
            return self.key().cmp(&other.key());
        }
        let place = |mark: &Mark| (mark.time.map(|time| time.at), mark.position);
        place(self).cmp(&place(other))
    }

    /// Like `clone_from`, but within one file it skips the `Arc` reference counting.
    pub fn move_to(&mut self, other: &Mark) {
        if Arc::ptr_eq(&self.file, &other.file) && Arc::ptr_eq(&self.node, &other.node) {
            (self.time, self.position, self.line) = (other.time, other.position, other.line);
        } else {
            self.clone_from(other);
        }
    }
}

impl Sighting {
    /// A whole line. A long one is redacted before it is cut, since half a secret is not
    /// recognised.
    pub fn of_line(mark: &Mark, text: &str) -> Sighting {
        const WHOLE: usize = 1500;
        let text = match text.len() > WHOLE {
            true => quote::quote(&text[..text.floor_char_boundary(16 * WHOLE)], 0),
            false => text.to_owned(),
        };
        Sighting {
            mark: mark.clone(),
            text,
            focus: 0,
        }
    }

    /// An item of a node's snapshot.
    pub fn of_state(node: &str, place: &Place, at: Option<Timestamp>) -> Sighting {
        let mark = Mark {
            time: at.map(Time::exact),
            node: node.into(),
            file: place.file.as_str().into(),
            stream: SNAPSHOT,
            position: place.line,
            line: place.line,
            stepped: 0,
            is_whole: false,
        };
        Sighting {
            mark,
            text: place.text.trim().to_owned(),
            focus: 0,
        }
    }

    pub fn cite(&self, summary: Option<String>, count: u64) -> Citation {
        // Undo the clock correction, so that the citation has the time that its line shows.
        let logged = |at: Timestamp| {
            at.checked_sub(SignedDuration::from_secs(self.mark.stepped.into()))
                .ok()
        };
        Citation {
            file: quote::redact(&self.mark.file).into_owned(),
            line: self.mark.line,
            time: self.mark.dated().and_then(logged),
            in_any_year: self.mark.time.and_then(|time| logged(time.at)),
            node: node_name(&self.mark.node),
            text: quote::quote(&self.text, self.focus),
            summary: summary.map(|summary| quote::redact(&summary).into_owned()),
            count,
        }
    }
}

/// A node as the report names it.
pub(crate) fn node_name(node: &str) -> Option<String> {
    (node != UNKNOWN_NODE).then(|| quote::redact(node).into_owned())
}
