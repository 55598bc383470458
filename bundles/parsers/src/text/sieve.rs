//! Decides which lines of a file of unknown origin become records.
//!
//! A log is taken whole. Of any other file, only the lines that look like a log's are taken, and
//! doubtful ones only if enough others do. So one dated line does not bring the passwords below it
//! along.

use super::Reading;
use super::likeness::{self, Likeness};

/// The reason of the gap for a file of which nothing is taken.
pub const UNRECOGNISED: &str = "not a log, command output, a manifest or a known configuration";

/// A file with more lines of a log than this can be a log as a whole.
const FEW: usize = 8;

/// How far a file is trusted to be a log, by its name or by how it was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It was piped in, or its place in a tool's bundle is that of a log. All of it is read.
    Vouched,
    /// It is the only input. A line of plain words is enough.
    Alone,
    /// It is named as a log is. Several such lines are enough; one may be a passphrase.
    Named,
    #[default]
    Unknown,
}

/// What the lines of a file are like, in all.
#[derive(Default)]
pub(super) struct Sieve {
    standing: Standing,
    counts: [usize; Likeness::Nothing as usize + 1],
    /// The lines that the readers of commands' output took.
    output: usize,
}

impl Sieve {
    pub fn new(standing: Standing, output: usize) -> Sieve {
        Sieve {
            standing,
            output,
            ..Sieve::default()
        }
    }

    /// For a text that is too large to repair, by its start.
    fn of_start(start: &str, standing: Standing) -> Sieve {
        let mut sieve = Sieve::new(standing, 0);
        if standing != Standing::Vouched {
            for line in start.lines().filter(|line| !line.trim().is_empty()) {
                let likeness = likeness::of(&super::colour::strip(line));
                if likeness <= Likeness::Timed || !line.starts_with([' ', '\t']) {
                    sieve.count(likeness);
                }
            }
        }
        sieve
    }

    pub fn count(&mut self, likeness: Likeness) {
        self.counts[likeness as usize] += 1;
    }

    /// The lines that are at least so sure.
    fn up_to(&self, likeness: Likeness) -> usize {
        self.counts[..=likeness as usize].iter().sum()
    }

    pub fn takes_all(&self) -> bool {
        let logged = self.up_to(Likeness::Log) + self.counts[Likeness::Timed as usize];
        let one_in = if self.standing == Standing::Unknown {
            2
        } else {
            10
        };
        self.standing == Standing::Vouched
            || logged > FEW && logged * one_in >= self.up_to(Likeness::Nothing)
    }

    pub fn takes(&self, likeness: Likeness) -> bool {
        let worded = self.up_to(Likeness::Phrase) + self.output;
        let unlike = self.counts[Likeness::Nothing as usize];
        let is_most = worded > unlike;
        let sure = self.up_to(Likeness::Failure) + self.output;
        let is_firm = self.up_to(Likeness::Error) + self.output > 0;
        let is_likely =
            self.standing == Standing::Alone || self.standing == Standing::Named && worded > 1;
        match likeness {
            Likeness::Log | Likeness::Error => true,
            Likeness::Failure => {
                is_firm || self.standing == Standing::Alone || worded * 2 >= unlike
            }
            Likeness::Timed => is_most && self.up_to(Likeness::Timed) > 1,
            Likeness::Phrase => is_firm && worded > 2 || is_most && (sure > 0 || is_likely),
            Likeness::Scrap => is_most && worded > 2 && (sure > 0 || is_likely),
            Likeness::Nothing => false,
        }
    }
}

/// A sieve for lines that are streamed, which counts what it leaves out.
pub(super) struct Gate {
    sieve: Sieve,
    takes_all: bool,
    left_out: usize,
    has_rest: bool,
}

impl Gate {
    pub fn of_start(start: &str, standing: Standing) -> Gate {
        let sieve = Sieve::of_start(start, standing);
        Gate {
            takes_all: sieve.takes_all(),
            has_rest: sieve.takes_all(),
            left_out: 0,
            sieve,
        }
    }

    #[inline]
    pub fn admits(&mut self, line: &str) -> bool {
        let is_taken = self.takes_all || self.sieve.takes(likeness::of(line));
        self.left_out += usize::from(!is_taken && !line.is_empty());
        self.has_rest |= is_taken;
        is_taken
    }

    pub fn report(&self, file: &str, reading: &mut Reading) {
        reading.left_out(file, self.left_out, self.has_rest || self.left_out == 0);
    }
}

/// The reason of the gap for a file that lost lines, if it did.
pub(super) fn loss(left_out: usize, has_rest: bool) -> Option<String> {
    match left_out {
        _ if !has_rest => Some(UNRECOGNISED.to_owned()),
        0 => None,
        1 => Some("1 line that is not of a log or a known command".to_owned()),
        lines => Some(format!(
            "{lines} lines that are not of a log or a known command"
        )),
    }
}
