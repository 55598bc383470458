//! Lets a line that is in several files count once, and one repeated in a file count each time.
//!
//! A line is remembered in eight bytes: its second, then a hash. As logs run in order of time,
//! the keys come nearly sorted, and neighbouring look-ups touch the same memory.

use inquest_model::Record;
use twox_hash::XxHash3_64;

/// One node's lines in the files that were read so far.
#[derive(Default)]
pub(super) struct Repeats {
    /// Each is at least twice as long as the next, so there are few.
    runs: Vec<Run>,
    /// The lines that the current file is the first to have.
    fresh: Vec<u64>,
}

struct Run {
    sorted: Vec<u64>,
    /// For the first of each group of equal keys, how many of them the current file has matched.
    matched: Vec<u16>,
    touched: bool,
    /// Where the last look-up ended.
    cursor: usize,
}

impl Repeats {
    /// Whether an earlier file gave this record. `remember` says that a later file may have it.
    pub fn is_repeat(&mut self, record: &Record<'_>, remember: bool) -> bool {
        if self.runs.is_empty() && !remember {
            return false;
        }
        let Some(key) = key(record) else {
            return false;
        };
        let repeat = self.runs.iter_mut().any(|run| run.claim(key));
        if remember && !repeat {
            self.fresh.push(key);
        }
        repeat
    }

    pub fn end_file(&mut self) {
        for run in self.runs.iter_mut().filter(|run| run.touched) {
            run.matched.fill(0);
            run.touched = false;
        }
        let mut sorted = std::mem::take(&mut self.fresh);
        if sorted.is_empty() {
            return;
        }
        while let Some(mut run) = self.runs.pop_if(|run| run.sorted.len() < 2 * sorted.len()) {
            run.sorted.append(&mut sorted);
            sorted = run.sorted;
        }
        sorted.sort_unstable();
        sorted.shrink_to_fit();
        self.runs.push(Run {
            matched: vec![0; sorted.len()],
            sorted,
            touched: false,
            cursor: 0,
        });
    }
}

impl Run {
    fn claim(&mut self, key: u64) -> bool {
        let first = self.seek(key);
        let Some(matched) = self.matched.get_mut(first) else {
            return false;
        };
        let found = self.sorted.get(first + usize::from(*matched)) == Some(&key);
        if found {
            *matched = matched.saturating_add(1);
            self.touched = true;
        }
        found
    }

    /// The place of the first key that is not below this one. It is searched for in ever larger
    /// steps from the last.
    fn seek(&mut self, key: u64) -> usize {
        let (mut low, mut high, mut step) = (self.cursor, self.cursor, 8);
        while low > 0 && self.sorted[low - 1] >= key {
            (low, high, step) = (low.saturating_sub(step), low, step * 4);
        }
        while self.sorted.get(high).is_some_and(|&other| other < key) {
            (low, high, step) = (high, self.sorted.len().min(high + step), step * 4);
        }
        self.cursor = low + self.sorted[low..high].partition_point(|&other| other < key);
        self.cursor
    }
}

/// Takes only what every form of a log keeps: the second, and the first line of the message.
fn key(record: &Record<'_>) -> Option<u64> {
    let time = record.time?.at;
    let second = time.as_second() as u32;
    let text = record.text.trim_start();
    let first_line = &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())];
    // A runtime's timestamp is the same in every copy, and tells containers apart.
    let fraction = match record.host {
        None => u64::from(time.subsec_microsecond().cast_unsigned()),
        Some(_) => u64::MAX,
    };
    let hash = [
        XxHash3_64::oneshot(first_line.trim_end().as_bytes()),
        fraction,
    ]
    .map(u64::to_le_bytes);
    Some(u64::from(second) << 32 | XxHash3_64::oneshot(hash.as_flattened()) >> 32)
}
