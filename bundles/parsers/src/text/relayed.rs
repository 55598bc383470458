//! Chooses between a line's own time and the one that a CI job or a log store put before it.
//!
//! That outer time is when the line was seen. If a job prints an hour of journal at its end, all
//! lines have one outer time, and an old error would look as recent as the last sign of life.

use inquest_model::Time;
use jiff::SignedDuration;

use crate::calendar::{Clock, Stamp};

/// A line that is seen within this many seconds was seen as it was written.
const LAG: i64 = 5;

#[derive(Default)]
pub(super) struct Relayed {
    /// How far the outer clock was ahead on the first line with two times. The inner option is
    /// none unless that was the distance between two zones.
    first: Option<Option<i32>>,
    /// Whether the last line with two times was seen long after it was written.
    is_replay: bool,
}

impl Relayed {
    pub fn time(
        &mut self,
        clock: &mut Clock<'_>,
        outer: &Stamp,
        own: Option<Stamp>,
    ) -> Option<Time> {
        let Some(own) = own else {
            return self.outer_time(clock, outer).filter(|_| !self.is_replay);
        };
        let ahead = outer.ahead_within(&own, LAG);
        // Only the first line gives the zone: a replayed line may lag by a zone's offset by chance.
        if self.first.is_none() && ahead.is_some() && own.offset.is_none() {
            clock.compare(&own, outer);
        }
        self.is_replay = ahead != *self.first.get_or_insert(ahead) || ahead.is_none();
        match ahead {
            Some(0) if !self.is_replay => clock.time(outer),
            _ => clock.time(&own),
        }
    }

    /// An outer time of no stated zone is moved to the zone of the lines' own times.
    fn outer_time(&self, clock: &mut Clock<'_>, outer: &Stamp) -> Option<Time> {
        let time = clock.time(outer)?;
        let ahead = self.first.flatten().filter(|_| outer.offset.is_none());
        let ahead = SignedDuration::from_secs(ahead.unwrap_or(0).into());
        let at = time.at.checked_sub(ahead).ok()?;
        Some(Time { at, ..time })
    }
}
