//! The segments that wait in memory, compressed, until it is known how much room is left.

use std::collections::BTreeMap;
use std::io;

use inquest_model::{Coverage, Gap, GapKind, Origin};

use super::clean::pack::{Archive, Packed};
use super::index::File;
use super::names;
use super::segment::Title;
use super::thin::{self, Finder, Level, Wordings, Worth};

/// What is left of a log's segments is joined up to this size, and thinned as one.
const JOINED_BYTES: u64 = 2 << 20;
/// The first pass skips a segment this small: it saves little, and loses how often lines repeat.
const SMALL_BYTES: u64 = 4 << 10;
/// About what the index of a small bundle takes.
const INDEX_BYTES: u64 = 1500;
/// The logs that a gap names.
const NAMED_LOGS: usize = 5;

pub struct Held {
    pub file: File,
    pub packed: Packed,
    title: Title,
    level: Option<Level>,
    /// Known once it is thinned.
    worth: Worth,
}

impl Held {
    pub fn new(file: File, packed: Packed, title: Title) -> Held {
        Held {
            file,
            packed,
            title,
            level: None,
            worth: Worth::Nothing,
        }
    }

    /// Whether the other is a later part of the same log. Excerpts never belong together.
    fn goes_on_in(&self, later: &Held) -> bool {
        let (a, b) = (&self.title, &later.title);
        (&a.node, &a.origin) == (&b.node, &b.origin)
            && (a.origin != Origin::Text || a.file == b.file)
            && a.coverage != Coverage::Excerpt
            && b.coverage != Coverage::Excerpt
            && a.to <= b.from
    }
}

/// What a node lost.
#[derive(Default)]
struct Loss {
    records: u64,
    level: Option<Level>,
    logs: Vec<String>,
}

pub struct Hold {
    /// In the order in which they came. A place is empty once its segment is joined or dropped.
    segments: Vec<Option<Held>>,
    cost: u64,
    losses: BTreeMap<String, Loss>,
    finder: Option<Finder>,
}

impl Hold {
    pub fn new(wordings: Option<&Wordings>) -> Hold {
        Hold {
            segments: Vec::new(),
            cost: 0,
            losses: BTreeMap::new(),
            finder: wordings.map(Finder::new),
        }
    }

    /// What all the segments would add to the archive.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    pub fn segments(&self) -> impl Iterator<Item = &Held> {
        self.segments.iter().flatten()
    }

    pub fn push(&mut self, segment: Held) {
        self.cost += segment.packed.cost();
        self.segments.push(Some(segment));
    }

    /// Gives up records, the least useful first, until the rest costs no more than `room`.
    /// `most` is what they and the index may take together.
    pub fn shrink(&mut self, room: u64, most: u64, archive: &mut Archive) -> io::Result<()> {
        if self.cost <= room {
            return Ok(());
        }
        self.segments.retain(Option::is_some);
        for level in [Level::Older, Level::Repeats, Level::Chatter, Level::Rest] {
            self.thin_until(room, level, archive)?;
        }
        self.drop_until(room, most, |worth| worth == Worth::Nothing);
        self.thin_until(room, Level::Signals, archive)?;
        self.thin_oversized(room, most, archive)?;
        self.drop_until(room, most, |worth| worth < Worth::Cited);
        self.thin_until(room, Level::Cited, archive)?;
        self.drop_until(room, most, |_| true);
        Ok(())
    }

    /// A log that could not fit even alone would be dropped first, whatever it is worth.
    fn thin_oversized(&mut self, room: u64, most: u64, archive: &mut Archive) -> io::Result<()> {
        for level in [Level::Short, Level::Cited] {
            for at in 0..self.segments.len() {
                if self.cost > room && !self.fits_alone(at, most) {
                    self.thin(at, level, archive)?;
                }
            }
        }
        Ok(())
    }

    fn thin_until(&mut self, room: u64, level: Level, archive: &mut Archive) -> io::Result<()> {
        if self.cost > room {
            for at in self.oldest_first() {
                if self.cost > room {
                    self.thin(at, level, archive)?;
                }
            }
        }
        Ok(())
    }

    /// Drops whole logs. One whose signals ended long ago goes before one in which they go on.
    fn drop_until(&mut self, room: u64, most: u64, may_go: fn(Worth) -> bool) {
        if self.cost <= room {
            return;
        }
        let held = self.segments.iter().enumerate().rev();
        let mut ends: Vec<_> = held
            .filter_map(|(at, held)| Some((at, held.as_ref()?.worth)))
            .filter(|(at, worth)| may_go(*worth) && self.ends_log(*at))
            .collect();
        // Drop first a log that could never fit beside the index, or all others would go before it.
        ends.sort_by_key(|(at, worth)| (self.fits_alone(*at, most), *worth));
        for (at, _) in ends {
            if self.cost > room {
                self.drop_log(at);
            }
        }
    }

    fn fits_alone(&self, at: usize, most: u64) -> bool {
        (self.segments[at].iter()).all(|held| held.packed.cost() + INDEX_BYTES <= most)
    }

    /// What was given up.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (node, loss) in &self.losses {
            let mut gap = |why| gaps.push(Gap::new(Some(node), "logs", GapKind::Cut, why));
            if let Some(level) = loss.level {
                let kept = match level {
                    Level::Older | Level::Repeats => "each message",
                    Level::Chatter | Level::Rest | Level::Signals | Level::Short => {
                        "the messages that diagnosis reads"
                    }
                    Level::Cited => "the messages that the verdict cites",
                };
                gap(format!(
                    "{} records were left out to fit --max-size; the first and last of {kept} are kept",
                    loss.records
                ));
            }
            if !loss.logs.is_empty() {
                let named = loss.logs.iter().rev().take(NAMED_LOGS).map(String::as_str);
                let more = (loss.logs.len() > NAMED_LOGS).then_some("…");
                let named = named.chain(more).collect::<Vec<_>>().join(", ");
                gap(format!(
                    "{} {} --max-size: {named}",
                    loss.logs.len(),
                    Gap::LOST_LOGS
                ));
            }
        }
        gaps
    }

    /// The segments that a later one follows, by age; then the ends of the logs, largest first.
    fn oldest_first(&self) -> Vec<usize> {
        let held = self.segments.iter().enumerate();
        let held = held.filter_map(|(at, held)| Some((at, held.as_ref()?)));
        let (mut ends, mut older): (Vec<_>, Vec<_>) = held.partition(|(at, _)| self.ends_log(*at));
        older.sort_by_key(|(_, held)| held.title.to);
        ends.sort_by_key(|(_, held)| std::cmp::Reverse(held.packed.cost()));
        older.into_iter().chain(ends).map(|(at, _)| at).collect()
    }

    fn ends_log(&self, at: usize) -> bool {
        let mut later = self.segments[at + 1..].iter().flatten();
        let held = self.segments[at].as_ref();
        !later.any(|later| held.is_some_and(|held| held.goes_on_in(later)))
    }

    fn thin(&mut self, at: usize, level: Level, archive: &mut Archive) -> io::Result<()> {
        let ends_log = self.ends_log(at);
        let is_due = |held: &mut Held| {
            held.level < Some(level)
                && match level {
                    Level::Older => held.packed.cost() > SMALL_BYTES,
                    Level::Cited => held.worth == Worth::Cited,
                    _ => true,
                }
        };
        let Some(held) = self.segments[at].take_if(is_due) else {
            return Ok(());
        };
        let earlier = self.segments[..at].iter_mut().rev();
        let mut same_log = earlier.filter(|it| it.as_ref().is_some_and(|it| it.goes_on_in(&held)));
        let is_digest = |it: &mut Held| it.level.is_some() && it.file.size < JOINED_BYTES;
        let digest = same_log.next().and_then(|it| it.take_if(is_digest));

        let mut text = archive.unpack(&held.packed)?;
        let mut path = held.file.path;
        self.cost -= held.packed.cost();
        if let Some(digest) = digest {
            self.cost -= digest.packed.cost();
            text = archive.unpack(&digest.packed)?.followed_by(&text);
            path = digest.file.path;
        }
        let mut worth = Worth::Nothing;
        let choose = |lines: &str| {
            let kept;
            (kept, worth) = thin::choose(lines, level, ends_log, self.finder.as_ref());
            kept
        };
        let (title, text, dropped) = text.thinned(choose);
        if dropped > 0 {
            let loss = self.losses.entry(title.node.clone()).or_default();
            loss.records += dropped;
            loss.level = loss.level.max(Some(level));
        }
        let packed = archive.pack(&path, &text)?;
        self.cost += packed.cost();
        let file = File::of(path, &text);
        self.segments[at] = Some(Held {
            file,
            packed,
            title,
            level: Some(level),
            worth,
        });
        Ok(())
    }

    /// Drops a log's last segment, and with it the earlier ones, whose silence would mislead.
    fn drop_log(&mut self, at: usize) {
        let Some(last) = self.segments[at].take() else {
            return;
        };
        self.cost -= last.packed.cost();
        for place in &mut self.segments {
            let earlier = place.take_if(|held| held.goes_on_in(&last));
            self.cost -= earlier.map_or(0, |held| held.packed.cost());
        }
        let loss = self.losses.entry(last.title.node.clone()).or_default();
        loss.logs.push(names::log_stem(&last.title));
    }
}
