//! One run of a program, and the few lines of it that could say why it ended.

use std::cell::OnceCell;
use std::sync::LazyLock;

use inquest_model::{ContainerLog, Pid};
use regex::bytes::{Regex, RegexBuilder};

use crate::diagnose::episodes::{Mark, Sighting, Stretch};
use crate::diagnose::signals::Level;
use crate::wording::templates::message;

/// The distinct lines of an attempt that are kept.
const MOST_SAID: usize = 8;
/// The letters at each end of a message that tell it from others.
const TELLING: usize = 20;

/// How any program says that something went wrong, where it has no levels.
static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)err(?:or|no)|fail|fatal|panic|alert|abort|cannot|can't|can not|could not|couldn't|unable|not found|no such|denied|unreachable|refused|invalid|illegal|unknown|unbound|unexpected|incorrect|unsupported|not (?:supported|permitted|exist|defined|allowed|valid)|n't exist|missing|killed|fault\b|exception|too (?:many|long|large)|timed out|exiting";
    RegexBuilder::new(words)
        .unicode(false)
        .build()
        .expect("the tests use this pattern")
});

/// How a runtime or a C library says that a program ends, also where a prefix hides the level.
static LAST_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"Assertion .* failed|Segmentation fault|panicked at| panic: |^failed to (?:start|run): |^(?:\S+ )?\S+\.go:\d+\] .?(?:Failed to start ContainerManager|command failed|[Ff]ailed to run [Kk]ubelet)";
    RegexBuilder::new(words)
        .unicode(false)
        .build()
        .expect("the tests use this pattern")
});

pub(crate) struct Attempt {
    pub first: Mark,
    pub last: Mark,
    /// In the order in which each was last said.
    pub said: Vec<Said>,
    pub end: Option<End>,
    pub container: Option<ContainerLog>,
    pub(super) pid: Option<Pid>,
    pub(super) is_started: bool,
    /// Whether it is printing usage text or stack traces, whose words must not be read as errors.
    is_dumping: bool,
}

/// A message, as it was first said in an attempt.
#[derive(Clone)]
pub(crate) struct Said {
    pub first: Sighting,
    pub last: Mark,
    pub count: u64,
    pub level: Level,
    /// Equal for messages that differ only in numbers.
    pub key: u64,
}

/// The text of a line, and where its [`Said::key`] is kept for the next time that it is logged.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
    pub text: &'a str,
    pub key: &'a OnceCell<u64>,
}

pub(crate) struct End {
    pub how: How,
    pub at: Sighting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum How {
    Failed,
    /// systemd could not run it, or a command that comes before it failed.
    NotRun,
    /// A unit that it requires failed.
    Dependency,
    /// By SIGKILL or SIGTERM, which no program sends itself.
    Killed,
    /// On request.
    Stopped,
    /// By itself, with no error.
    Finished,
}

impl Attempt {
    pub(super) fn starting(mark: &Mark, container: Option<ContainerLog>) -> Attempt {
        Attempt {
            first: mark.clone(),
            last: mark.clone(),
            said: Vec::new(),
            end: None,
            container,
            pid: None,
            is_started: false,
            is_dumping: false,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.first.seconds_until(&self.last).unwrap_or(0.0)
    }

    /// Whether it said something fatal, and nothing of its own for long after.
    pub fn has_died(&self) -> bool {
        let is_last = |it: &Said| {
            it.last
                .seconds_until(&self.last)
                .is_none_or(|seconds| seconds < 10.0)
        };
        self.said
            .iter()
            .any(|it| it.level == Level::Fatal && is_last(it))
    }

    /// Whether its last line is an error with no logger's header, as a program prints it on its way out.
    pub fn ends_in_error(&self) -> bool {
        self.said.last().is_some_and(|it| {
            it.level == Level::Error
                && it.last.position == self.last.position
                && !Level::is_stated(&it.first.text)
                // With its header cut off, a logger's line still starts with its place in the source.
                && !it.first.text.split(' ').take(1).any(|word| word.contains(".go:"))
        })
    }

    pub fn has_failed(&self) -> bool {
        match &self.end {
            Some(end) => !matches!(end.how, How::Stopped | How::Finished),
            None => self.has_died(),
        }
    }

    pub(super) fn hear(&mut self, mark: &Mark, words: Words<'_>, level: Level) {
        let text = words.text;
        self.last.move_to(mark);
        let level = match level {
            Level::Info if Level::is_stated(text) => return self.is_dumping = false,
            Level::Info => match self.level_of_bare(text) {
                Some(level) => level,
                None => return,
            },
            // How cobra, and most programs with a command line, say their last word.
            Level::Error if text.starts_with("Error: ") || text.starts_with("ERROR: failed") => {
                Level::Fatal
            }
            level => level,
        };
        let key = *words.key.get_or_init(|| key_of(text));
        // Keep only the latest info line. When the list is full, fatal lines are dropped last.
        (self.said).retain(|it| it.level > Level::Info || it.key == key);
        if let Some(index) = self.said.iter().position(|it| it.key == key) {
            self.said[index].last.move_to(mark);
            self.said[index].count += 1;
            return self.said[index..].rotate_left(1);
        }
        if self.said.len() == MOST_SAID {
            let oldest = self.said.iter().position(|it| it.level < Level::Fatal);
            self.said.remove(oldest.unwrap_or(1));
        }
        (self.said).push(Said::once(Sighting::of_line(mark, text), level));
    }

    /// Ends the attempt. If it failed with no error line, the line just before counts as a warning.
    pub(super) fn end_with(&mut self, how: How, at: Sighting) {
        let is_plain = |it: &Said| it.level == Level::Info;
        if how == How::Failed
            && self.said.iter().all(is_plain)
            && let Some(last) = self.said.last_mut()
            && last.last.seconds_until(&at.mark).is_some_and(|it| it < 1.5)
        {
            last.level = Level::Warning;
        }
        self.end = Some(End { how, at });
    }

    /// None for a line that can say nothing of a failure.
    fn level_of_bare(&mut self, text: &str) -> Option<Level> {
        let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        let is_usage = starts(&["Usage:", "USAGE:", "Usage of "]);
        // Usage text means that the program is exiting, so the error before it was fatal.
        if is_usage
            && let Some(complaint) = self.said.iter_mut().rfind(|it| it.level > Level::Info)
            && !Level::is_stated(&complaint.first.text)
        {
            complaint.level = Level::Fatal;
        }
        self.is_dumping |= is_usage || starts(&["goroutine ", "Flags:"]);
        if self.is_dumping
            || text.trim().len() < 4
            || starts(&["+", "Flag --", "--", "Hint: ", "See ", "To see "])
        {
            return None;
        }
        // A line of many kilobytes is data, such as a manifest, unless it opens with a complaint.
        let is_long = text.len() > 4000;
        let head = &text.as_bytes()[..text.len().min(if is_long { 200 } else { 2000 })];
        Some(match TROUBLE.is_match(head) {
            _ if text.starts_with("Caused by: ") && self.has_died() => Level::Fatal,
            true if LAST_WORDS.is_match(head) => Level::Fatal,
            true => Level::Error,
            false if is_long => return None,
            false => Level::Info,
        })
    }

    pub(super) fn correct(&mut self, correct: &impl Fn(&mut Mark)) {
        let said = self
            .said
            .iter_mut()
            .flat_map(|it| [&mut it.first.mark, &mut it.last]);
        let end = self.end.iter_mut().map(|it| &mut it.at.mark);
        [&mut self.first, &mut self.last]
            .into_iter()
            .chain(said)
            .chain(end)
            .for_each(correct);
    }
}

impl Said {
    /// The newest burst of a stretch.
    pub fn of_stretch(stretch: &Stretch, level: Level) -> Said {
        let newest = stretch.latest.as_deref().unwrap_or(&stretch.first);
        Said {
            last: stretch.last.clone(),
            count: stretch.count,
            ..Said::once(newest.clone(), level)
        }
    }

    pub fn once(first: Sighting, level: Level) -> Said {
        Said {
            last: first.mark.clone(),
            key: key_of(&first.text),
            count: 1,
            level,
            first,
        }
    }
}

/// Hashes the letters at both ends of a message, since Go puts the cause last. Digits and the
/// letters up to `f` are skipped, so that hex ids do not count.
fn key_of(text: &str) -> u64 {
    let message = message(text).as_bytes();
    /// Hashes the first `TELLING` letters after `f`, without branching on each byte's class.
    fn hash<'b>(key: u64, bytes: impl Iterator<Item = &'b u8>) -> u64 {
        let (mut key, mut taken) = (key, 0);
        for &byte in bytes {
            let is_letter = byte > b'f';
            let next = key.wrapping_mul(131).wrapping_add(byte.into());
            key = std::hint::select_unpredictable(is_letter, next, key);
            taken += usize::from(is_letter);
            if taken == TELLING {
                break;
            }
        }
        key
    }
    hash(hash(0, message.iter()), message.iter().rev())
}
