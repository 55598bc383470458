//! Gives the records of a log oldest first, whatever order its file has them in.
//!
//! [`Direction`] looks at the first times, and turns a log round or sorts it if they ask for that.
//! [`Steps`] then watches for a place where time goes back. A log that is in order passes both
//! without being copied, but for its first few records.

mod direction;
pub(super) mod spool;
mod steps;

use std::hash::BuildHasher;

use inquest_model::{Coverage, Gap, GapKind, Origin, Record, Sink, Stream};

use self::direction::Direction;
use self::steps::Steps;
use super::Reading;

/// Takes the records of one stream as they stand in the file.
pub struct Order<'a> {
    direction: Direction,
    steps: Steps<'a>,
}

impl<'a> Order<'a> {
    pub fn of_text(stream: Stream, reading: &'a mut Reading, sink: &'a mut dyn Sink) -> Self {
        // A tool's copy of a whole log is in the order of its writing, whatever the clock did.
        let is_watched = stream.coverage == Coverage::Excerpt;
        Order {
            direction: match stream.origin {
                Origin::Container(_) if !is_watched => Direction::Forward,
                _ => Direction::default(),
            },
            steps: Steps::new(stream, is_watched, reading, sink),
        }
    }

    /// For a journal, whose reader finds clock steps itself by the monotonic clock.
    pub fn of_journal(stream: Stream, reading: &'a mut Reading, sink: &'a mut dyn Sink) -> Self {
        Order {
            direction: Direction::default(),
            steps: Steps::new(stream, false, reading, sink),
        }
    }

    /// `continues` says that it is a further line of the record before it, and stays below that.
    #[inline]
    pub fn push(&mut self, record: &Record<'_>, continues: bool) {
        let steps = &mut self.steps;
        self.direction
            .push(record, continues, &mut |record| steps.push(record));
    }

    /// Gives what was held back, and says whether the file was newest first.
    pub fn finish(self) -> bool {
        let Order {
            mut direction,
            mut steps,
        } = self;
        if let Some(why) = direction.close(&mut |record| steps.push(record)) {
            steps.stream.coverage = Coverage::Excerpt;
            let gap = Gap::new(None, &steps.stream.file, GapKind::Cut, why);
            steps.reading.gaps.push(gap);
        }
        let is_newest_first = direction.drain(&mut |record| steps.push(record));
        steps.finish();
        is_newest_first
    }
}

/// A record's time in microseconds, and a number for the clock that it was read from. Two hosts
/// have two clocks, and so have a local time of unknown zone and a time in UTC.
#[inline]
fn reading_of_clock(record: &Record<'_>) -> Option<(u64, i64)> {
    let time = record.time?;
    let clock = foldhash::fast::FixedState::default().hash_one((record.host, time.zone as u8));
    Some((clock, time.at.as_microsecond()))
}

const SECOND: i64 = 1_000_000;

/// The most bytes of records that are held to decide something.
const WINDOW: usize = 4 << 20;
