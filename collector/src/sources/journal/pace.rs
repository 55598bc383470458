//! Makes sure that a journal too large for the time loses its middle, and not its newest entries.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use inquest_parsers::journal::Entry;
use jiff::Timestamp;

use super::files::Files;
use crate::source::Context;

/// Watches whether a reading, which goes from old to new, will reach the end in time.
pub(super) struct Pace<'a> {
    context: &'a Context,
    files: &'a Files,
    began: Instant,
    /// When to judge: early enough that most of the time is left for the newest entries.
    trial: Duration,
    entries: Cell<u64>,
    pub has_leapt: bool,
}

impl<'a> Pace<'a> {
    const LOOK_EVERY: u64 = 1024;

    pub fn new(context: &'a Context, files: &'a Files) -> Pace<'a> {
        let trial = context.deadline.left() / 5;
        Pace {
            context,
            files,
            began: Instant::now(),
            trial,
            entries: Cell::new(0),
            has_leapt: false,
        }
    }

    /// Counts an entry, and says whether it is time to look.
    pub fn count(&self) -> bool {
        self.entries.set(self.entries.get() + 1);
        self.is_due()
    }

    fn is_due(&self) -> bool {
        self.entries.get().is_multiple_of(Self::LOOK_EVERY)
    }

    /// Breaks when the time is up. Otherwise gives the span of entries to skip, if any.
    pub fn look(&self, entry: &Entry<'_>) -> ControlFlow<(), Option<(Timestamp, Timestamp)>> {
        if !self.is_due() {
            return ControlFlow::Continue(None);
        }
        let (spent, left) = (self.began.elapsed(), self.context.deadline.left());
        if left.is_zero() {
            return ControlFlow::Break(());
        }
        // With `--until`, the newest files are not the ones that are wanted.
        let may_leap = spent > self.trial && self.context.options.until.is_none();
        let now = entry.record.time.filter(|_| may_leap);
        let affordable = self.entries.get() as f64 * left.div_duration_f64(spent);
        let files = self.files.readable.iter();
        let files = files.filter_map(|file| Some((file.entries(), file.end()?)));
        let span = now.and_then(|now| Some((now.at, leap(files, now.at, affordable as u64)?)));
        ControlFlow::Continue(span)
    }
}

/// The end of the newest file that there is no time for, unless the reading is past or inside it.
fn leap(
    files: impl Iterator<Item = (u64, Timestamp)>,
    now: Timestamp,
    affordable: u64,
) -> Option<Timestamp> {
    let mut ahead: Vec<_> = files.filter(|(_, end)| *end > now).collect();
    ahead.sort_by_key(|(_, end)| Reverse(*end));
    let (_, untouched) = ahead.split_last()?;
    if untouched.iter().map(|(entries, _)| entries).sum::<u64>() <= affordable {
        return None;
    }
    let mut room = affordable / 2;
    let fitting = ahead.iter().take_while(|(entries, _)| {
        room.checked_sub(*entries)
            .inspect(|left| room = *left)
            .is_some()
    });
    ahead.get(fitting.count().max(1)).map(|(_, end)| *end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_reading_leaps_to_the_files_that_fit() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let files = || (1..=10).rev().map(|n| (100, at(n * 10)));
        assert_eq!(leap(files(), at(15), 5000), None);
        assert_eq!(leap(files(), at(15), 600), Some(at(70)));
        assert_eq!(leap(files(), at(15), 1), Some(at(90)));
        assert_eq!(leap(files(), at(95), 1), None);
    }
}
