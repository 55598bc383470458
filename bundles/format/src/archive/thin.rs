//! Chooses the records of a segment that stay when the bundle is over its size.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use inquest_model::Record;
use inquest_model::literals::Literals;
use jiff::Timestamp;

use super::segment::for_each_record;

/// The part of a message that tells it from others.
const MESSAGE_BYTES: usize = 400;
/// Where no rules are at hand, messages that start alike are taken for one signal.
const SIGNAL_BYTES: usize = 100;
/// A longer record is mostly a dump, such as a stack trace in an error's text.
const LONG_BYTES: usize = 1000;
/// Ports from here on are the kernel's choice, and tell nothing.
const EPHEMERAL_PORTS: u32 = 32768;
const TROUBLE: [&str; 7] = ["rror", "fail", "Fail", "fatal", "panic", "nable to", "WARN"];

/// Pieces of the lines that diagnosis reads. A record that holds one is among the last to go.
#[derive(Default)]
pub struct Wordings {
    /// Of the lines that the verdict cites. Their logs go last of all.
    pub cited: Vec<String>,
    pub other: Vec<String>,
    /// When the failure began. Without that record it would seem too young for a verdict.
    pub since: Option<Timestamp>,
}

/// [`Wordings`], ready for searching.
pub struct Finder {
    literals: Literals,
    cited: usize,
    since: Option<Timestamp>,
}

impl Finder {
    pub fn new(wordings: &Wordings) -> Finder {
        let all = wordings.cited.iter().chain(&wordings.other);
        Finder {
            literals: Literals::new(all.map(String::as_str)),
            cited: wordings.cited.len(),
            since: wordings.since,
        }
    }

    fn starts_failure(&self, record: &Record<'_>) -> bool {
        record.time.is_some_and(|it| Some(it.at) == self.since)
    }

    /// A number that is equal for the records of one writer that hold the same wordings, and what
    /// such a record is worth. None where it holds none.
    fn signal(&self, record: &Record<'_>) -> Option<(u64, Worth)> {
        let mut held = BTreeSet::new();
        self.literals.find(record.text.as_bytes(), &mut |it| {
            held.insert(it.literal);
        });
        let worth = match *held.first()? < self.cited {
            true => Worth::Cited,
            false => Worth::Signals(record.time.map(|time| time.at)),
        };
        let is_start = self.starts_failure(record);
        let mut hasher = DefaultHasher::new();
        (record.program, record.about_unit, held, is_start).hash(&mut hasher);
        Some((hasher.finish(), worth))
    }
}

/// How hard a segment is thinned. Each level keeps a part of what the one before keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The first and last of each message, each boot's start, and the newest quarter of a log.
    Older,
    /// The same, with only the last lines of a log.
    Repeats,
    /// Only messages that matter or that sound like trouble.
    Chatter,
    /// Only messages that matter.
    Rest,
    /// The same, with all messages of one signal taken for one.
    Signals,
    /// The same, with no long record.
    Short,
    /// Of a log that the verdict cites, only those messages.
    Cited,
}

/// What a segment is worth to diagnosis, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    #[default]
    Nothing,
    /// With the time of the last one.
    Signals(Option<Timestamp>),
    Cited,
}

struct Line {
    number: u64,
    /// None if its message is no reason to keep it.
    message: Option<u64>,
    matters: bool,
    /// Set only at [`Level::Cited`].
    is_cited: bool,
    since_boot: usize,
}

/// The numbers of the lines that stay, in order, and what they are worth. `ends_log` is for a
/// log's newest segment.
pub fn choose(
    lines: &str,
    level: Level,
    ends_log: bool,
    finder: Option<&Finder>,
) -> (Vec<u64>, Worth) {
    let mut worth = Worth::Nothing;
    let mut all: Vec<Line> = Vec::new();
    let mut boot = None;
    for_each_record(lines, "", |record| {
        let mut since_boot = all.last().map_or(0, |line| line.since_boot + 1);
        if record.boot != boot.as_deref() {
            (boot, since_boot) = (record.boot.map(str::to_owned), 0);
        }
        if level >= Level::Short && record.text.len() > LONG_BYTES {
            return;
        }
        let signal = match finder {
            Some(finder) => finder.signal(record),
            None => is_trouble(record).then(|| {
                let time = record.time.map(|time| time.at);
                (message(record, SIGNAL_BYTES), Worth::Signals(time))
            }),
        };
        let (signal, its_worth) = signal.unzip();
        let matters = signal.is_some();
        worth = worth.max(its_worth.unwrap_or_default());
        let stays = match level {
            Level::Older | Level::Repeats => true,
            Level::Chatter => matters || is_trouble(record),
            _ => matters,
        };
        all.push(Line {
            number: record.line,
            message: match level {
                Level::Signals | Level::Short => signal,
                _ => stays.then(|| message(record, MESSAGE_BYTES)),
            },
            is_cited: level == Level::Cited
                && (its_worth == Some(Worth::Cited)
                    || finder.is_some_and(|it| it.starts_failure(record))),
            // At the last levels, one last record of each signal has to do.
            matters: matters && level < Level::Signals,
            since_boot,
        });
    });

    if level == Level::Cited {
        forget_uncited(&mut all);
    }
    (edges(&all, level, ends_log), worth)
}

/// Leaves a reason to stay only to the cited lines and to the repeats of their messages.
fn forget_uncited(all: &mut [Line]) {
    let cited = all.iter().filter(|line| line.is_cited);
    let cited = BTreeSet::from_iter(cited.map(|line| line.message));
    for line in all.iter_mut().filter(|line| !cited.contains(&line.message)) {
        line.message = None;
    }
}

/// The numbers of the cited lines, and of those at an end of a message's run, a boot or the log.
fn edges(all: &[Line], level: Level, ends_log: bool) -> Vec<u64> {
    let (start, end) = match level {
        Level::Older => (50, (all.len() / 4).max(20)),
        Level::Repeats => (50, 20),
        Level::Chatter => (3, 3),
        Level::Rest => (1, 1),
        Level::Signals | Level::Short | Level::Cited => (0, 1),
    };
    let newest = all.len().saturating_sub(if ends_log { end } else { 0 });
    // For each message: how many there are, and how many were passed.
    let mut counts = HashMap::<u64, (usize, usize)>::new();
    for message in all.iter().filter_map(|line| line.message) {
        counts.entry(message).or_default().0 += 1;
    }
    let mut kept = Vec::new();
    for (at, line) in all.iter().enumerate() {
        let count = line.message.and_then(|message| counts.get_mut(&message));
        let is_edge = count.is_some_and(|(total, passed)| {
            *passed += 1;
            // The last few show whether it was still going on.
            *passed == 1 || *total - *passed < if line.matters { 3 } else { 1 }
        });
        if is_edge || line.is_cited || line.since_boot < start || at >= newest {
            kept.push(line.number);
        }
    }
    kept
}

fn is_trouble(record: &Record<'_>) -> bool {
    let is_klog = matches!(
        record.text.as_bytes(),
        [b'E' | b'W' | b'F', b'0' | b'1', ..]
    );
    is_klog
        || record.priority.is_some_and(|priority| priority <= 4)
        || record.about_unit.is_some()
        || TROUBLE.iter().any(|word| record.text.contains(word))
}

/// Equal for records that differ only in times, counts and ids. Addresses and ports tell apart.
fn message(record: &Record<'_>, bytes: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    let podman = record.podman.map(|podman| (podman.name, podman.event));
    (record.boot, record.host, record.program, podman).hash(&mut hasher);
    let text = record.text.as_bytes();
    let text = &text[..text.len().min(bytes)];
    let mut after_colon = false;
    for piece in text.split_inclusive(|b| !b.is_ascii_alphanumeric() && *b != b'.') {
        let word = piece.strip_suffix(b":").unwrap_or(piece);
        let is_address = || word.iter().filter(|b| **b == b'.').count() == 3;
        if !word.iter().any(u8::is_ascii_digit) || is_address() || (after_colon && is_port(word)) {
            hasher.write(word);
        }
        after_colon = piece.ends_with(b":");
    }
    hasher.finish()
}

fn is_port(word: &[u8]) -> bool {
    let digits = word.iter().take(6).take_while(|b| b.is_ascii_digit());
    let port = digits.fold(0, |port, digit| port * 10 + u32::from(digit - b'0'));
    (100..EPHEMERAL_PORTS).contains(&port)
}
