//! Reads systemd's journal: its binary files, its export format, and `journalctl -o json` and `verbose`.
//!
//! [`read`] merges any number of [`JournalFile`]s in journalctl's order. It needs no library and
//! maps nothing, so a file may be open, unclean, cut, or change while it is read: what is lost
//! comes back as a gap in the [`Summary`]. [`read_export`], [`read_json`] and [`read_verbose`] give
//! the same [`Entry`]s from a stream.
//!
//! With the cargo feature `libsystemd`, a file on disk that the host's library can open is read
//! through it. That library maps the file.
//!
//! ```no_run
//! use std::ops::ControlFlow;
//! use inquest_parsers::journal::{self, JournalFile, Query};
//!
//! let file = JournalFile::open("system.journal", std::fs::File::open("system.journal")?)?;
//! let summary = journal::read(&[file], &Query::default(), &mut |entry| {
//!     println!("{}", entry.record.text);
//!     ControlFlow::Continue(())
//! });
//! println!("{} boots, {} gaps", summary.boots.len(), summary.gaps.len());
//! # Ok::<(), journal::Error>(())
//! ```

mod clock;
mod decode;
mod emit;
mod export;
mod fields;
mod file;
mod json;
mod merge;
mod payload;
mod verbose;
mod walk;
mod window;

use std::io::BufRead;
use std::ops::ControlFlow;

pub use export::read_export;
pub use file::JournalFile;
use inquest_model::{Boot, ClockStep, Gap, Record};
use jiff::{SignedDuration, Timestamp};
pub use json::read_json;
pub use merge::read;
pub use verbose::read_verbose;

/// The longest value of a field that is kept, in bytes. journald cuts lines at 48 KiB.
const MAX_VALUE: usize = 1 << 20;

/// One entry of a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Its node is the entry's host name, and its time the one that journalctl shows.
    pub record: Record<'a>,
    /// Microseconds since its boot.
    pub monotonic: Option<u64>,
    /// Which of the files given to [`read`] holds it.
    pub file: usize,
}

/// Takes each entry, and may end the reading.
pub type Visit<'v> = dyn FnMut(&Entry<'_>) -> ControlFlow<()> + 'v;

/// Which entries to read. The default is all.
#[derive(Clone, Copy, Default)]
pub struct Query<'q> {
    /// As for journalctl, both ends are included and go by the time at which journald got the entry.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Decides on an entry before its message is decoded.
    pub select: Option<&'q dyn Fn(&Writer<'_>) -> bool>,
}

/// What wrote an entry, named as in [`Record`].
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    pub unit: Option<&'a str>,
    pub program: Option<&'a str>,
    pub about_unit: Option<&'a str>,
    /// Whether it is a container's line or event that podman or Docker logged.
    pub is_container: bool,
}

/// What a reading found besides the entries. It covers those that `select` refused too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// The entries between `since` and `until`.
    pub entries: u64,
    pub boots: Vec<Boot>,
    pub clock_steps: Vec<ClockStep>,
    /// Each has the name of its file as its source, and no node.
    pub gaps: Vec<Gap>,
}

impl Summary {
    /// Makes it what it would be if entries that came newest first had come oldest first.
    pub fn turn_round(&mut self) {
        self.boots.reverse();
        for boot in &mut self.boots {
            std::mem::swap(&mut boot.first, &mut boot.last);
        }
        self.clock_steps.reverse();
        for step in &mut self.clock_steps {
            step.seconds = -step.seconds;
            let by = SignedDuration::try_from_secs_f64(step.seconds).unwrap_or_default();
            step.at = step.at.checked_add(by).unwrap_or(step.at);
        }
    }
}

/// Why a file cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not a journal file")]
    NotAJournal,
    #[error("the journal file ends inside its header")]
    CutHeader,
    /// The journalctl of the machine that wrote it can still export it.
    #[error(
        "the journal file has a newer format (flags {flags:#x}); \
         convert it with `journalctl --file FILE -o export`"
    )]
    Unsupported { flags: u32 },
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A form of the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Binary,
    Export,
    Json,
    Verbose,
}

/// Reads entries from a stream, under the name that gaps give them.
pub type ReadStream = fn(&str, &mut dyn BufRead, &Query<'_>, &mut Visit<'_>) -> Summary;

impl Format {
    /// None for binary files, which cannot be read from start to end.
    pub fn stream_reader(self) -> Option<ReadStream> {
        match self {
            Format::Binary => None,
            Format::Export => Some(read_export),
            Format::Json => Some(read_json),
            Format::Verbose => Some(read_verbose),
        }
    }
}

/// The form that a file has, judged by its first few kilobytes.
pub fn detect(head: &[u8]) -> Option<Format> {
    if head.starts_with(file::SIGNATURE) {
        Some(Format::Binary)
    } else if export::begins(head) {
        Some(Format::Export)
    } else if json::begins(head) {
        Some(Format::Json)
    } else if verbose::begins(head) {
        Some(Format::Verbose)
    } else {
        None
    }
}

impl Query<'_> {
    /// The span asked for, in the journal's microseconds.
    fn span(&self) -> std::ops::RangeInclusive<u64> {
        let micros = |time: Timestamp| u64::try_from(time.as_microsecond()).unwrap_or(0);
        self.since.map_or(0, micros)..=self.until.map_or(u64::MAX, micros)
    }

    fn selects(&self, fields: &fields::Fields) -> bool {
        self.select.is_none_or(|select| select(&fields.writer()))
    }
}

fn timestamp(micros: u64) -> Option<Timestamp> {
    Timestamp::from_microsecond(i64::try_from(micros).ok()?).ok()
}
