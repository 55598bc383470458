//! Turns the stamps of one file into instants, in the order that they are written.

use inquest_model::{Assumption, Basis, Time};
use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::hints::candidates;
use super::stamp::midnight;
use super::{Calendar, Hints, Stamp};

/// A log may step back by this many days. Further back, it has gone into the next year.
const DAYS_BACK: i64 = 60;
/// A year that is taken from a date further away than this is worth telling the user of.
const DAYS_NEAR: i64 = 45;

/// The year and the zone of one file, as they change from line to line.
pub(crate) struct Clock<'a> {
    calendar: &'a Calendar,
    /// The file's own hints. Most files have whole timestamps, and are never searched for any.
    own: &'a dyn Fn() -> &'a Hints,
    /// Those of its node.
    shared: Option<&'a Hints>,
    day: Option<Day>,
    zone: Option<Zone>,
    /// The offset that a line last showed by giving its time twice, and the minute of that line.
    seen: Option<(i32, Minute)>,
    last_second: Option<i64>,
    doubts: Doubts,
}

type Minute = (i8, i8, i32);

#[derive(Clone, Copy)]
struct Day {
    written: (Option<i16>, i8, i8),
    date: Date,
    midnight: i64,
    basis: Basis,
}

#[derive(Clone, Copy)]
struct Zone {
    minute: Minute,
    offset: i32,
    basis: Basis,
}

#[derive(Default)]
struct Doubts {
    no_year: bool,
    no_zone: bool,
    far_year: Option<i16>,
}

fn minute(stamp: &Stamp) -> Minute {
    (stamp.month, stamp.day, stamp.second / 60)
}

impl<'a> Clock<'a> {
    pub fn new(calendar: &'a Calendar, node: &str, own: &'a dyn Fn() -> &'a Hints) -> Self {
        Clock {
            calendar,
            own,
            shared: calendar.nodes.get(node),
            day: None,
            zone: None,
            seen: None,
            last_second: None,
            doubts: Doubts::default(),
        }
    }

    /// Forgets the lines so far: what follows is another excerpt.
    pub fn restart(&mut self) {
        (self.day, self.zone, self.seen, self.last_second) = (None, None, None, None);
    }

    /// Whether [`compare`](Self::compare) could learn anything from a line with this stamp.
    pub fn is_curious(&self, stamp: &Stamp) -> bool {
        stamp.offset.is_none() && self.seen.is_none_or(|(_, at)| at != minute(stamp))
    }

    /// Learns the zone from a line that gives its time twice, which follows daylight saving.
    pub fn compare(&mut self, outer: &Stamp, inner: &Stamp) {
        if let Some(offset) = inner.offset
            && let Some(ahead) = outer.ahead_of(inner)
        {
            self.seen = Some((offset + ahead, minute(outer)));
            self.zone = None;
        }
    }

    /// The time of a stamp that was written in the node's zone, unless it states another.
    pub fn time(&mut self, stamp: &Stamp) -> Option<Time> {
        let day = self.day(stamp)?;
        let (offset, zone) = match (stamp.offset, self.zone) {
            (Some(offset), _) => (offset, Basis::Stated),
            (_, Some(zone)) if zone.minute == minute(stamp) => (zone.offset, zone.basis),
            _ => {
                let (offset, basis) = self.find_zone(stamp, day);
                self.doubts.no_zone |= basis == Basis::Assumed;
                let minute = minute(stamp);
                self.zone = Some(Zone {
                    minute,
                    offset,
                    basis,
                });
                (offset, basis)
            }
        };
        let at = stamp.at(day.midnight, offset)?;
        self.last_second = Some(at.as_second());
        Some(Time {
            at,
            precision: stamp.precision,
            year: day.basis,
            zone,
        })
    }

    /// The time of a stamp that was written in a container, whose zone is nearly always UTC.
    pub fn container_time(&mut self, stamp: &Stamp) -> Option<Time> {
        if stamp.offset.is_some() || self.calendar.zone.is_some() && self.is_alone() {
            return self.time(stamp);
        }
        let time = self.time(&Stamp {
            offset: Some(0),
            ..*stamp
        })?;
        Some(Time {
            zone: Basis::Inferred,
            ..time
        })
    }

    /// Whether no journal or syslog line lacks a zone, so that `--tz` must be meant for containers.
    fn is_alone(&self) -> bool {
        self.hints().all(|hints| !hints.has_local_prefixes)
    }

    /// What the user should know of the times that this clock gave.
    pub fn assumptions(&self) -> impl Iterator<Item = Assumption> {
        let Doubts {
            no_year,
            no_zone,
            far_year,
        } = self.doubts;
        let no_year = no_year
            .then(|| "Some timestamps have no year, and nothing in the input shows it.".to_owned());
        let far_year = far_year.map(|year| {
            format!("Timestamps without a year were put in {year}, going by a date months away.")
        });
        let no_zone = no_zone.then(|| {
            "Some timestamps have no zone, and nothing in the input shows it. They were read as UTC."
                .to_owned()
        });
        [(no_year, "--year"), (far_year, "--year"), (no_zone, "--tz")]
            .into_iter()
            .filter_map(|(what, option)| {
                Some(Assumption {
                    what: what?,
                    option: Some(option.to_owned()),
                })
            })
    }

    /// The file's own hints, its node's, and everybody's.
    fn hints(&self) -> impl DoubleEndedIterator<Item = &'a Hints> + Clone + use<'a> {
        let all = [Some((self.own)()), self.shared, Some(&self.calendar.all)];
        all.into_iter().flatten()
    }

    fn day(&mut self, stamp: &Stamp) -> Option<Day> {
        let written = (stamp.year, stamp.month, stamp.day);
        if let Some(day) = self.day.filter(|day| day.written == written) {
            return Some(day);
        }
        let (date, basis) = match stamp.year {
            Some(_) => (stamp.date()?, Basis::Stated),
            None => self.find_date(stamp)?,
        };
        self.doubts.no_year |= basis == Basis::Assumed;
        let midnight = midnight(date);
        self.day = Some(Day {
            written,
            date,
            midnight,
            basis,
        });
        self.day
    }

    fn find_date(&mut self, stamp: &Stamp) -> Option<(Date, Basis)> {
        let following = self.day.and_then(|last| {
            let (date, _) = candidates(stamp, last.date).find(|(_, days)| *days >= -DAYS_BACK)?;
            let is_dated = last.basis == Basis::Assumed || last.date.year() >= 2000;
            is_dated.then_some((date, last.basis.max(Basis::Inferred)))
        });
        if let Some(year) = self.calendar.year {
            let date = following.map(|(date, _)| date);
            let date = date.or_else(|| Date::new(year, stamp.month, stamp.day).ok())?;
            return Some((date, Basis::Stated));
        }
        let mut nearest = self.hints().filter_map(|hints| hints.nearest_date(stamp));
        let close = nearest.clone().find(|(_, days)| *days <= DAYS_NEAR);
        match (close, following) {
            (Some((date, ..=1)), _) | (Some((date, _)), None) => Some((date, Basis::Inferred)),
            (_, Some(following)) => Some(following),
            (None, None) => match nearest.next() {
                Some((date, _)) => {
                    self.doubts.far_year = Some(date.year());
                    Some((date, Basis::Inferred))
                }
                None => Some((self.placeholder(stamp)?, Basis::Assumed)),
            },
        }
    }

    /// The date in the placeholder year, chosen so that files that span New Year stay in order.
    fn placeholder(&self, stamp: &Stamp) -> Option<Date> {
        let first = self.hints().rev().find_map(|hints| hints.yearless);
        first
            .and_then(|first| candidates(stamp, first).min_by_key(|(_, days)| days.abs()))
            .map(|(date, _)| date)
            .or_else(|| Date::new(Time::PLACEHOLDER_YEAR, stamp.month, stamp.day).ok())
    }

    fn find_zone(&self, stamp: &Stamp, day: Day) -> (i32, Basis) {
        if let Some(zone) = &self.calendar.zone {
            return (self.offset_in(zone, stamp, day), Basis::Stated);
        }
        let shown = |hints: &Hints| {
            let in_zone = || Some(self.offset_in(hints.zone.as_ref()?, stamp, day));
            hints.offset(stamp).or_else(in_zone)
        };
        let seen_today = self
            .seen
            .filter(|(_, at)| (at.0, at.1) == (stamp.month, stamp.day));
        seen_today
            .map(|(offset, _)| offset)
            .or_else(|| self.hints().find_map(shown))
            .or(self.seen.map(|(offset, _)| offset))
            .or_else(|| self.hints().find_map(|hints| hints.likely_offset(stamp)))
            .map_or((0, Basis::Assumed), |offset| (offset, Basis::Inferred))
    }

    /// When daylight saving ends, an hour comes twice. It is the second once the log steps back.
    fn offset_in(&self, zone: &TimeZone, stamp: &Stamp, day: Day) -> i32 {
        let Some(as_utc) = stamp.at(day.midnight, 0) else {
            return 0;
        };
        let offset = match zone
            .to_ambiguous_timestamp(Offset::UTC.to_datetime(as_utc))
            .offset()
        {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { before, .. } => before,
            AmbiguousOffset::Fold { before, after } => {
                let first_time = as_utc.as_second() - i64::from(before.seconds());
                let stepped_back = self.last_second.is_some_and(|last| first_time + 60 < last);
                if stepped_back { after } else { before }
            }
        };
        offset.seconds()
    }
}
