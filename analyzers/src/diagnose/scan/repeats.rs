//! What was read in the last errors, since a broken node says the same few again and again.
//!
//! Two lines of one source are the same if they differ only in times of day, and in klog's pid.

use std::ops::Range;

use super::reading::Reading;
use crate::diagnose::signals::Level;

/// A line's length and source choose a set, which has the last few lines that chose it.
const SETS: usize = 128;
const WAYS: usize = 4;
const LONGEST: usize = 4096;
/// Where klog's header has the time and the pid.
const KLOG_STAMP: Range<usize> = "E0102 ".len().."E0102 15:04:05.000000 1234567".len();

pub(super) struct Repeats {
    sets: Vec<Set>,
    /// For the record that is not known.
    fresh: Reading,
}

#[derive(Default)]
struct Set {
    /// The length and the source of each line. Most records differ in those, and touch no more.
    tags: [(usize, usize); WAYS],
    lines: Vec<Line>,
    added: usize,
}

#[derive(Default)]
struct Line {
    text: String,
    /// Where other digits may stand, in order.
    times: Vec<Range<usize>>,
    reading: Reading,
}

impl Default for Repeats {
    fn default() -> Repeats {
        Repeats {
            sets: Vec::from_iter((0..SETS).map(|_| Set::default())),
            fresh: Reading::default(),
        }
    }
}

impl Repeats {
    /// The record's reading, which `read` fills unless an earlier record was the same. A record
    /// with no source is not remembered.
    pub fn reading(
        &mut self,
        text: &str,
        source: Option<usize>,
        read: impl FnOnce(&mut Reading),
    ) -> &mut Reading {
        let Some(source) = source.filter(|_| (1..=LONGEST).contains(&text.len())) else {
            read(&mut self.fresh);
            return &mut self.fresh;
        };
        let (set, tag) = (
            &mut self.sets[(text.len() + 31 * source) % SETS],
            (text.len(), source),
        );
        let is_it = |&way: &usize| set.tags[way] == tag && set.lines[way].is_same(text);
        if let Some(way) = (0..WAYS).find(is_it) {
            return &mut set.lines[way].reading;
        }
        read(&mut self.fresh);
        // Any other line is read as quickly as it would be remembered.
        if !self.fresh.has_signal() && self.fresh.level <= Some(Level::Info) {
            return &mut self.fresh;
        }
        let way = set.added % WAYS;
        (set.tags[way], set.added) = (tag, set.added + 1);
        set.lines.resize_with(WAYS, Line::default);
        let line = &mut set.lines[way];
        std::mem::swap(&mut line.reading, &mut self.fresh);
        line.remember(text);
        &mut line.reading
    }
}

impl Line {
    fn remember(&mut self, text: &str) {
        text.clone_into(&mut self.text);
        self.times.clear();
        let is_stamp = |it: &str| it.bytes().all(|it| matches!(it, b'0'..=b':' | b'.' | b' '));
        if text.starts_with(['I', 'W', 'E', 'F']) && text.get(KLOG_STAMP).is_some_and(is_stamp) {
            self.times.push(KLOG_STAMP);
        }
        for colon in memchr::memchr_iter(b':', text.as_bytes()) {
            let is_subject = |time: &Range<usize>| {
                let mut keys = self.reading.signals();
                keys.any(|(_, key)| key.text.contains(&text[time.start..colon + 3]))
            };
            if self.times.last().is_none_or(|last| last.end + 2 < colon) {
                let time = time_around(text.as_bytes(), colon);
                self.times.extend(time.filter(|it| !is_subject(it)));
            }
        }
    }

    /// `text` is as long as this one.
    fn is_same(&self, text: &str) -> bool {
        let (own, other, mut to) = (self.text.as_bytes(), text.as_bytes(), text.len());
        let varies = |byte: u8| byte.is_ascii_digit() | (byte == b' ');
        // Lines differ in their messages, which come last.
        for time in self.times.iter().rev() {
            let pairs = own[time.clone()].iter().zip(&other[time.clone()]);
            if own[time.end..to] != other[time.end..to]
                || !pairs.fold(true, |is, (&a, &b)| is & ((a == b) | varies(a) & varies(b)))
            {
                return false;
            }
            to = time.start;
        }
        own[..to] == other[..to]
    }
}

/// The `15:04:05.000` that has its first colon here. A MAC or an IPv6 address goes on with a colon.
fn time_around(text: &[u8], colon: usize) -> Option<Range<usize>> {
    let start = colon.checked_sub(2)?;
    let [b'T' | b' ', a, b, _, c, d, b':', e, f, rest @ ..] = &text[start.checked_sub(1)?..] else {
        return None;
    };
    let fraction = match rest {
        [b':', ..] => return None,
        [b'.' | b',', digits @ ..] => {
            1 + digits.iter().take_while(|it| it.is_ascii_digit()).count()
        }
        _ => 0,
    };
    let is_time = [a, b, c, d, e, f].into_iter().all(u8::is_ascii_digit);
    is_time.then_some(start..start + 8 + fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_times_and_the_pid_may_differ_in_a_line_that_is_not_read_again() {
        let mut repeats = Repeats::default();
        for (text, source, is_new) in [
            ("E0102 15:04:05.000000       7 a.go:1] no 1", 0, true),
            ("E0102 15:09:00.000000      81 a.go:1] no 1", 0, false),
            ("E0102 15:09:00.000000      81 a.go:1] no 2", 0, true),
            ("W0102 15:09:00.000000      81 a.go:1] no 2", 0, true),
            ("W0102 15:09:00.000000      81 a.go:1] no 2", 1, true),
            ("E0102 15:10:00.000000      81 a.go:1] no 1", 0, false),
            ("it is 2024-01-02T15:04:05.25Z, on port 80", 0, true),
            ("it is 2024-01-02T16:30:59.99Z, on port 80", 0, false),
            ("it is 2024-01-02T16:30:59.99Z, on port 81", 0, true),
            ("it is 2024-01-02T16:30:5x.99Z, on port 81", 0, true),
            ("the address 02:42:10:00:00:01 is taken", 0, true),
            ("the address 02:42:11:00:00:01 is taken", 0, true),
        ] {
            let mut was_read = false;
            repeats.reading(text, Some(source), |it| {
                (was_read, it.level) = (true, Some(Level::Error));
            });
            assert_eq!(was_read, is_new, "{text}");
        }
    }
}
