//! Every record of an incident, merged in order of time.

use std::io::{self, Write};

use inquest_model::{Basis, Evidence, Precision, Record, Sink, Stream, Time};
use inquest_redact::{Lines, Sieve, describe_left_out};
use jiff::Timestamp;

use super::filter::{Filter, end_of};
use super::labels::Labels;
use super::line::{Format, push_time};
use super::spool::{Shelf, Spool};
use crate::views::tables::grid::{shown, some_of};
use crate::views::terminal::inert;

/// The key of a record that has no time near it. It comes last.
const NO_TIME: i64 = i64::MAX;

/// How many records at the start of a stream wait for its first time.
const MOST_WAITING: usize = 10_000;

/// Takes an incident's records, and holds them compressed until it has them all.
pub struct AllRecords<'f> {
    filter: &'f Filter,
    spool: Spool,
    labels: Labels,
    stream: Option<u32>,
    file: String,
    /// The key of the last record of this stream that had a time, and that of this file.
    stream_key: Option<i64>,
    file_key: Option<i64>,
    waiting: Vec<(Header, String)>,
    /// Of a record that the filter takes, it holds the key, if there is one yet, the header and the text.
    sieve: Sieve<Option<(Option<i64>, Header, String)>>,
    last: Option<Time>,
    /// A few of the sources that the filter refused, to suggest when it lets nothing through.
    refused: Vec<String>,
}

/// What is kept of a record besides its key and its text.
#[derive(Clone, Copy)]
struct Header {
    label: u32,
    line: u64,
    /// None for a record whose key is only that of its neighbour.
    time: Option<(Precision, bool)>,
}

impl<'f> AllRecords<'f> {
    pub fn new(filter: &'f Filter, shelf: Box<dyn Shelf>) -> Self {
        AllRecords {
            filter,
            spool: Spool::new(shelf),
            labels: Labels::default(),
            stream: None,
            file: String::new(),
            stream_key: None,
            file_key: None,
            waiting: Vec::new(),
            sieve: Sieve::default(),
            last: None,
            refused: Vec::new(),
        }
    }

    fn begin(&mut self, stream: &Stream) {
        self.release(self.file_key.unwrap_or(NO_TIME));
        if self.file != stream.file {
            self.file.clone_from(&stream.file);
            self.file_key = None;
            self.labels.begin_file();
        }
        (self.stream, self.stream_key) = (Some(stream.id), None);
    }

    fn release(&mut self, key: i64) {
        for (header, text) in self.waiting.drain(..) {
            self.spool.push(key, &[&header.to_bytes(), text.as_bytes()]);
        }
    }

    fn push(&mut self, key: Option<i64>, header: Header, text: &str) {
        match key {
            Some(key) => self.spool.push(key, &[&header.to_bytes(), text.as_bytes()]),
            None => self.waiting.push((header, text.to_owned())),
        }
        if self.waiting.len() == MOST_WAITING {
            self.release(self.file_key.unwrap_or(NO_TIME));
        }
    }

    /// Writes the timeline. The note says what it leaves out, or else why it is empty.
    pub fn write(
        mut self,
        evidence: &Evidence,
        format: Format,
        out: &mut impl Write,
    ) -> io::Result<Option<String>> {
        self.release(self.file_key.unwrap_or(NO_TIME));
        let window = self.filter.window(end_of(evidence, self.last));
        let (mut is_empty, mut row) = (true, String::new());
        self.spool.drain(|key, item| {
            let (header, text) = Header::split(item).ok_or(io::ErrorKind::InvalidData)?;
            let at = Timestamp::from_microsecond(key).ok();
            if at.is_some_and(|at| !window.contains(&at)) {
                return Ok(());
            }
            is_empty = false;
            let (label, time) = (&self.labels.all[header.label as usize], header.time(at));
            match format {
                Format::JsonLines => label.json(time, header.line, text).write(out),
                Format::Text => {
                    row.clear();
                    match time {
                        Some(time) => push_time(&mut row, time),
                        None => row.push('-'),
                    }
                    row.extend([label.prefix.as_str(), &inert(text), "\n"]);
                    out.write_all(row.as_bytes())
                }
            }
        })?;
        if let Some(why) = describe_left_out(self.sieve.left_out()) {
            return Ok(Some(why + "; --source shows one whole"));
        }
        Ok(is_empty.then(
            || match some_of(self.refused.iter().map(String::as_str), 12) {
                sources if self.labels.all.is_empty() && !sources.is_empty() => shown(&format!(
                    "no record is from that source; there are {sources}"
                )),
                _ => "there is no such record".to_owned(),
            },
        ))
    }
}

impl Sink for AllRecords<'_> {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        if self.stream != Some(stream.id) {
            self.begin(stream);
        }
        if let Some(time) = record.time {
            let key = time.at.as_microsecond();
            self.release(key);
            (self.stream_key, self.file_key) = (Some(key), Some(key));
            self.last = self.last.max(record.time);
        }
        if !self.filter.takes_writer(stream, record) {
            let source = record.source(stream);
            let is_wanted = self.labels.all.is_empty() && self.refused.len() < 13;
            if is_wanted && !self.refused.iter().any(|known| known == source) {
                self.refused.push(source.to_owned());
            }
            return;
        }
        let label = self.labels.of(stream, record);
        let known = &mut self.labels.all[label as usize];
        let handler = known.handler;
        let redactor = known.redactor.get_or_insert_with(|| Lines::of(handler));
        let text = redactor.redact(record.text);
        let time = record
            .time
            .map(|time| (time.precision, time.year == Basis::Assumed));
        let header = Header {
            label,
            line: record.line,
            time,
        };
        let is_wanted = self.filter.takes_text(&text)
            && record
                .time
                .is_none_or(|time| !self.filter.excludes(time.at));
        // Keep all lines of a source that the user named, or that our own bundle already holds.
        let sifted = handler.filter(|_| !stream.is_stored && self.filter.source.is_none());
        let (key, mut saved) = (self.stream_key, Vec::new());
        let hold = || is_wanted.then(|| (key, header, text.to_string()));
        let is_kept = self
            .sieve
            .keeps(sifted, record, hold, |it| saved.extend(it));
        for (key, header, text) in saved {
            self.push(key, header, &text);
        }
        if is_kept && is_wanted {
            self.push(key, header, &text);
        }
    }
}

impl Header {
    const PRECISIONS: [Precision; 3] = [
        Precision::Microsecond,
        Precision::Millisecond,
        Precision::Second,
    ];

    fn to_bytes(self) -> [u8; 14] {
        let mut bytes = [u8::MAX; 14];
        bytes[..4].copy_from_slice(&self.label.to_le_bytes());
        bytes[4..12].copy_from_slice(&self.line.to_le_bytes());
        if let Some((precision, lacks_year)) = self.time {
            bytes[12..].copy_from_slice(&[precision as u8, lacks_year.into()]);
        }
        bytes
    }

    fn split(item: &[u8]) -> Option<(Header, &str)> {
        let (label, rest) = item.split_first_chunk()?;
        let (line, rest) = rest.split_first_chunk()?;
        let (&[precision, lacks_year], text) = rest.split_first_chunk()?;
        let precision = Header::PRECISIONS
            .into_iter()
            .find(|it| *it as u8 == precision);
        let header = Header {
            label: u32::from_le_bytes(*label),
            line: u64::from_le_bytes(*line),
            time: precision.map(|precision| (precision, lacks_year == 1)),
        };
        Some((header, str::from_utf8(text).ok()?))
    }

    fn time(self, at: Option<Timestamp>) -> Option<Time> {
        let (precision, lacks_year) = self.time?;
        let year = if lacks_year {
            Basis::Assumed
        } else {
            Basis::Stated
        };
        Some(Time {
            precision,
            year,
            ..Time::exact(at?)
        })
    }
}
