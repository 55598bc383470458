//! How grave a program says that its message is.

use inquest_model::Record;

/// Every logger puts its level within this many bytes of the start.
const HEADER: usize = 72;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Info,
    Warning,
    Error,
    /// The program ends after saying it.
    Fatal,
}

impl Level {
    /// By a logger's header.
    pub fn stated(text: &str) -> Option<Level> {
        klog(text.as_bytes()).or_else(|| named(text.as_bytes()))
    }

    /// By the journal's priority.
    pub fn given(record: &Record<'_>) -> Level {
        match record.priority {
            Some(0..=3) => Level::Error,
            Some(4) => Level::Warning,
            _ => Level::Info,
        }
    }

    /// Whether a line has a logger's header, and so says how grave it is.
    pub fn is_stated(text: &str) -> bool {
        matches!(text.as_bytes(), [b'I', b'0' | b'1', b'0'..=b'9', ..])
            || Level::stated(text).is_some()
    }
}

/// `E0102 15:04:05.000000`
fn klog(text: &[u8]) -> Option<Level> {
    let (letter, rest) = match text {
        [
            letter,
            b'0' | b'1',
            b'0'..=b'9',
            b'0'..=b'3',
            b'0'..=b'9',
            b' ',
            rest @ ..,
        ] => (letter, rest),
        // People cut the time out.
        [letter, b' ', rest @ ..]
            if after(&rest[..rest.len().min(HEADER)], b".go:", 3).is_some() =>
        {
            (letter, rest)
        }
        _ => return None,
    };
    let head = &rest[..rest.len().min(HEADER + 24)];
    let says = |words: &[u8]| after(head, words, 0).is_some();
    match letter {
        b'I' => Some(Level::Info),
        b'W' => Some(Level::Warning),
        b'E' if says(b"\"command failed\"")
            || says(b"\"Failed to run kubelet")
            || says(b"\"Error running ProxyServer")
            || says(b"\"Failed to start Container") =>
        {
            Some(Level::Fatal)
        }
        b'E' => Some(Level::Error),
        b'F' => Some(Level::Fatal),
        _ => None,
    }
}

/// logrus, zap, capnslog, Go's panics, and the errors of command-line tools.
fn named(text: &[u8]) -> Option<Level> {
    const STARTS: &[(&[u8], Level)] = &[
        (b"panic: ", Level::Fatal),
        (b"fatal error: ", Level::Fatal),
        (b"FATA", Level::Fatal),
        (b"Error: ", Level::Error),
        (b"error: ", Level::Error),
        (b"error execution ", Level::Fatal),
        (b"error: error execution ", Level::Fatal),
        (b"[ERROR ", Level::Fatal),
        (b"[FATAL]", Level::Fatal),
        (b"Fatal", Level::Fatal),
        (b"ERRO", Level::Error),
        (b"[ERROR]", Level::Error),
        (b"[WARN", Level::Warning),
        (b"WARN", Level::Warning),
        (b"[INFO]", Level::Info),
        (b"INFO", Level::Info),
    ];
    let text = text.trim_ascii_start();
    let starts = || {
        STARTS
            .iter()
            .rev()
            .find(|(start, _)| text.starts_with(start))
    };
    if !text.starts_with(b"time=")
        && let Some(&(_, level)) = starts()
    {
        return Some(level);
    }
    let head = &text[..text.len().min(HEADER)];
    let word = match text.first()? {
        b'{' => head.strip_prefix(b"{\"level\":\"")?,
        b't' | b'l' => after(head, b"level=", 5)?,
        b'0'..=b'9' => {
            return match head.get(26..31)? {
                b" C | " => Some(Level::Fatal),
                b" E | " => Some(Level::Error),
                b" W | " => Some(Level::Warning),
                b" I | " | b" N | " => Some(Level::Info),
                // After a time: `[ERROR]` for Calico and Go's own logger, and between tabs for zap.
                _ => {
                    let at = memchr::memchr2(b'[', b'\t', &head[..head.len().min(40)])?;
                    let is_word = |word: &[u8]| {
                        head[at + 1..]
                            .get(..4)
                            .is_some_and(|it| it.eq_ignore_ascii_case(word))
                    };
                    WORDS.iter().find(|(word, _)| is_word(word)).map(|it| it.1)
                }
            };
        }
        _ => return None,
    };
    let known = WORDS.iter().find(|(start, _)| word.starts_with(start));
    (word.len() > 3).then(|| known.map_or(Level::Info, |it| it.1))
}

const WORDS: [(&[u8], Level); 5] = [
    (b"info", Level::Info),
    (b"warn", Level::Warning),
    (b"erro", Level::Error),
    (b"fata", Level::Fatal),
    (b"pani", Level::Fatal),
];

/// What follows the first `words` in a header. They are looked for by their rarest byte, since
/// setting up a search for all of them costs more than a header does.
#[inline]
fn after<'h>(head: &'h [u8], words: &[u8], rarest: usize) -> Option<&'h [u8]> {
    memchr::memchr_iter(words[rarest], head)
        .find_map(|at| head[at.checked_sub(rarest)?..].strip_prefix(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_loggers_level() {
        for (text, level) in [
            ("F0102 15:04:05.000000 1 a.go:1] no", Level::Fatal),
            (
                "E0102 15:04:05.000000 1 run.go:72] \"command failed\" err=\"no\"",
                Level::Fatal,
            ),
            ("I0102 15:04:05.000000 1 a.go:1] level=error", Level::Info),
            (
                "time=\"2024-01-02T15:04:05Z\" level=error msg=no",
                Level::Error,
            ),
            ("{\"level\":\"warn\",\"ts\":1}", Level::Warning),
            (
                "2021-06-28 16:12:32.303933 C | etcdserver: no",
                Level::Fatal,
            ),
            (
                "2024-01-02 15:04:05.486 [WARNING][9] a.go 1: no",
                Level::Warning,
            ),
            ("2024-01-02T15:04:05.486Z\tFATAL\tsetup\tno", Level::Fatal),
            ("panic: no", Level::Fatal),
            ("level=", Level::Info),
        ] {
            assert_eq!(Level::stated(text).unwrap_or(Level::Info), level, "{text}");
        }
    }
}
