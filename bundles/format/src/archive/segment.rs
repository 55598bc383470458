//! A segment: a few megabytes of one log, under a first line that describes them.

use inquest_model::{Coverage, Origin, Record};
use jiff::Timestamp;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::line::{Decoder, Encoder, NOTE, push_note};

/// The context that holds at a segment's start.
const NO_CONTEXT: &str = "# {}";

/// What a segment's first line says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Title {
    pub node: String,
    #[serde(deserialize_with = "or_default")]
    pub origin: Origin,
    /// The file of the input that `share` read it from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub coverage: Coverage,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    pub records: u64,
    /// The records of that span that were left out to make the bundle fit.
    pub dropped: u64,
}

/// A later version may know origins and coverages that this one does not.
fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::de::DeserializeOwned + Default,
{
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(T::deserialize(value).unwrap_or_default())
}

/// A segment that is being filled.
#[derive(Default)]
pub struct Draft {
    pub title: Title,
    pub lines: String,
    encoder: Encoder,
}

impl Title {
    /// Splits a file into its title and its lines, if it is a segment.
    pub fn split(file: &str) -> Option<(Title, &str)> {
        let (first, lines) = file.strip_prefix(NOTE)?.split_once('\n')?;
        inquest_model::footprint::count_objects(first).ok()?;
        Some((serde_json::from_str(first).ok()?, lines))
    }

    pub fn line(&self) -> String {
        let mut line = String::new();
        push_note(&mut line, self);
        line
    }
}

impl Draft {
    /// An empty segment of the same log as the title's.
    pub fn like(title: &Title) -> Draft {
        Draft {
            title: Title {
                from: None,
                to: None,
                records: 0,
                dropped: 0,
                ..title.clone()
            },
            ..Draft::default()
        }
    }

    pub fn push(&mut self, record: &Record<'_>) {
        self.encoder.push(&mut self.lines, record);
        self.title.records += 1;
        if let Some(time) = record.time {
            self.title.from.get_or_insert(time.at);
            self.title.to = Some(time.at);
        }
    }
}

/// The lines of a text, each with whether it may hold an escape.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut escapes = memmem::find_iter(text.as_bytes(), b"\\x");
    let mut next_escape = escapes.next();
    let unended = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended);
    let mut start = 0;
    ends.map(move |end| {
        let escaped = next_escape.is_some_and(|at| at < end);
        if escaped {
            next_escape = escapes.find(|&at| at > end);
        }
        (&text[std::mem::replace(&mut start, end + 1)..end], escaped)
    })
}

/// Gives each record of the lines that follow a title, numbered as in the file.
pub fn for_each_record(text: &str, node: &str, mut each: impl FnMut(&Record<'_>)) {
    let mut decoder = Decoder::default();
    let mut lines = (2..).zip(lines(text)).peekable();
    while let Some((line, (text, escaped))) = lines.next() {
        if let Some(record) = decoder.read(text, escaped) {
            each(&Record {
                line,
                node,
                ..record
            });
        }
        let mut like = decoder.like_the_last(node);
        while let Some(&(line, (text, false))) = lines.peek()
            && let Some(record) = like.read(line, text)
        {
            each(record);
            lines.next();
        }
    }
}

/// One segment of two that follow each other.
pub fn join(earlier: &str, later: &str) -> String {
    let (first, earlier) = Title::split(earlier).unwrap_or_default();
    let (second, later) = Title::split(later).unwrap_or_default();
    let title = Title {
        coverage: if first.coverage == Coverage::Whole {
            second.coverage
        } else {
            first.coverage
        },
        from: first.from.or(second.from),
        to: second.to.or(first.to),
        records: first.records.saturating_add(second.records),
        dropped: first.dropped.saturating_add(second.dropped),
        ..first
    };
    [&title.line(), earlier, NO_CONTEXT, "\n", later].concat()
}

/// The records with these line numbers, which are in order, each under its context line.
pub fn select(text: &str, numbers: &[u64]) -> String {
    let mut out = String::new();
    let mut wanted = numbers.iter().peekable();
    let (mut context, mut written) = (NO_CONTEXT, NO_CONTEXT);
    for (number, line) in (2..).zip(text.split_terminator('\n')) {
        if line.starts_with(NOTE) {
            context = line;
        } else if wanted.next_if_eq(&&number).is_some() {
            if std::mem::replace(&mut written, context) != context {
                out.extend([context, "\n"]);
            }
            out.extend([line, "\n"]);
        }
    }
    out
}
