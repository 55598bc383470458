//! Finds the year and the zone that timestamps leave out.
//!
//! Each file gives [`Hints`], and a [`Calendar`] holds those of the whole incident. The user's
//! options come first, then the timestamp's own line, its file, its node and the other nodes.
//! Today's date and this machine's zone are never used.

mod clock;
mod cursor;
mod hints;
mod names;
mod stamp;

use std::collections::BTreeMap;

pub(crate) use clock::Clock;
pub use hints::Hints;
pub(crate) use hints::Side;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
pub use stamp::Stamp;

/// What all the files of an incident show of years and zones.
#[derive(Clone, Debug, Default)]
pub struct Calendar {
    zone: Option<TimeZone>,
    year: Option<i16>,
    nodes: BTreeMap<String, Hints>,
    all: Hints,
}

impl Calendar {
    /// A calendar that knows only what the user said. The year is that of a log's first line.
    pub fn new(zone: Option<TimeZone>, year: Option<i16>) -> Calendar {
        Calendar {
            zone,
            year,
            ..Calendar::default()
        }
    }

    /// Adds what one file of a node shows.
    pub fn learn(&mut self, node: &str, hints: &Hints) {
        self.nodes.entry(node.to_owned()).or_default().merge(hints);
        self.all.merge(hints);
    }

    /// Adds a moment near the incident, such as that of collection.
    pub fn learn_instant(&mut self, node: &str, instant: Timestamp) {
        let mut hints = Hints::default();
        hints.date(Some(Offset::UTC.to_datetime(instant).date()), Side::Around);
        self.learn(node, &hints);
    }

    /// Adds the zone that a node's logs are written in.
    pub fn learn_zone(&mut self, node: &str, zone: TimeZone) {
        let mut hints = Hints::default();
        hints.zone = Some(zone);
        self.learn(node, &hints);
    }
}
