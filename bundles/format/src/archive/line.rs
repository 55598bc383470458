//! One record as one line: `TIME [HOST PROGRAM[PID] [PRIORITY] [KEY=VALUE]...] | TEXT`.
//!
//! What rarely changes stands in a line of its own, `# {"boot":"…"}`, and holds until the next.

use std::fmt::Write;
use std::ops::Range;

use inquest_model::literals::same;
use inquest_model::{Basis, Pid, PodmanFields, Precision, Record, Time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::escape;
use super::stamp::Stamps;

/// Starts a line that is not a record.
pub const NOTE: &str = "# ";
/// Stands before a record's text.
pub const BAR: &str = " | ";

const PRIORITIES: [&str; 8] = [
    "emerg", "alert", "crit", "err", "warning", "notice", "info", "debug",
];

/// What holds for the records that follow.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Context {
    #[serde(skip_serializing_if = "Option::is_none")]
    boot: Option<String>,
    /// None where it is stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    year: Option<Basis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zone: Option<Basis>,
}

/// The fields between a line's time and its text, with the strings as places in one buffer.
#[derive(Default)]
struct Fields {
    /// As the line has them.
    written: String,
    strings: String,
    host: Option<Range<usize>>,
    program: Option<Range<usize>>,
    pid: Option<Pid>,
    priority: Option<u8>,
    unit: Option<Range<usize>>,
    about_unit: Option<Range<usize>>,
    container_id: Option<Range<usize>>,
    container_name: Option<Range<usize>>,
    event: Option<Range<usize>>,
    exit_code: Option<i32>,
}

/// Turns consecutive records into lines.
#[derive(Default)]
pub struct Encoder {
    stamps: Stamps,
    context: Context,
    last: Fields,
    written: String,
}

/// Turns consecutive lines into records.
#[derive(Default)]
pub struct Decoder {
    stamps: Stamps,
    context: Context,
    last: Fields,
    text: String,
}

/// Reads lines that differ from the last only in their time and text, as most do, with no new record.
pub struct Like<'a> {
    stamps: &'a mut Stamps,
    context: &'a Context,
    fields: &'a Fields,
    record: Record<'a>,
}

impl<'a> Like<'a> {
    /// None for any other line. It must have no escape.
    pub fn read(&mut self, number: u64, line: &'a str) -> Option<&Record<'a>> {
        let (at, precision, rest) = self.stamps.read(line)?;
        self.record.text = self.fields.text_after(rest)?;
        self.record.time = Some(self.context.time(at, precision));
        self.record.line = number;
        Some(&self.record)
    }
}

impl Context {
    fn time(&self, at: Timestamp, precision: Precision) -> Time {
        Time {
            at,
            precision,
            year: self.year.unwrap_or(Basis::Stated),
            zone: self.zone.unwrap_or(Basis::Stated),
        }
    }
}

impl Encoder {
    /// Appends the record's line, after a context line if one is due.
    pub fn push(&mut self, out: &mut String, record: &Record<'_>) {
        self.push_context(out, record);
        match record.time {
            Some(time) => self.stamps.push(out, time.at, time.precision),
            None => out.push('-'),
        }
        if fields_of(record) != fields_of(&self.last.record()) {
            self.written.clear();
            push_fields(&mut self.written, record);
            self.last.read(&self.written);
        }
        out.push_str(&self.last.written);
        out.push_str(BAR);
        escape::push_text(out, record.text);
        out.push('\n');
    }

    fn push_context(&mut self, out: &mut String, record: &Record<'_>) {
        let unstated = |basis| (basis != Basis::Stated).then_some(basis);
        let before = (self.context.year, self.context.zone);
        let (year, zone) = record
            .time
            .map_or(before, |time| (unstated(time.year), unstated(time.zone)));
        if (year, zone) != before || record.boot != self.context.boot.as_deref() {
            let boot = record.boot.map(str::to_owned);
            self.context = Context { boot, year, zone };
            push_note(out, &self.context);
        }
    }
}

/// A record's line, as it is written.
pub struct Parts<'a> {
    pub stamp: &'a str,
    pub fields: &'a str,
    pub text: &'a str,
}

/// None for a line that is no record's.
pub fn split(line: &str) -> Option<Parts<'_>> {
    let bar = memchr::memchr(b'|', line.as_bytes())?;
    let (head, rest) = line.split_at_checked(bar.checked_sub(1)?)?;
    let is_stamp = |b: &u8| b.is_ascii_digit() || matches!(b, b'-' | b':' | b'.' | b'T' | b'Z');
    let (stamp, fields) = head.split_at(head.bytes().take(30).take_while(is_stamp).count());
    let text = rest.strip_prefix(BAR)?;
    (!stamp.is_empty()).then_some(Parts {
        stamp,
        fields,
        text,
    })
}

/// Appends a line that holds JSON.
pub fn push_note(out: &mut String, value: &impl Serialize) {
    out.push_str(NOTE);
    out.push_str(&serde_json::to_string(value).unwrap_or_default());
    out.push('\n');
}

/// The part of a record that [`Fields`] holds.
fn fields_of<'a>(record: &Record<'a>) -> impl PartialEq + use<'a> {
    let Record {
        host,
        unit,
        program,
        pid,
        priority,
        about_unit,
        podman,
        line: _,
        time: _,
        node: _,
        boot: _,
        text: _,
    } = *record;
    (pid, priority, about_unit, podman, host, unit, program)
}

fn push_fields(out: &mut String, fields: &Record<'_>) {
    if fields_of(fields) == fields_of(&Record::default()) {
        return;
    }
    for field in [fields.host, fields.program] {
        out.push(' ');
        match field {
            Some(field) => escape::push_field(out, field),
            None => out.push('-'),
        }
    }
    if let Some(pid) = fields.pid {
        let _ = write!(out, "[{pid}]");
    }
    if let Some(name) = fields.priority.and_then(|n| PRIORITIES.get(usize::from(n))) {
        out.push(' ');
        out.push_str(name);
    }
    let podman = fields.podman;
    for (key, value) in [
        (" unit=", fields.unit),
        (" about=", fields.about_unit),
        (" container=", podman.map(|podman| podman.name)),
        (" id=", podman.map(|podman| podman.id)),
        (" event=", podman.and_then(|podman| podman.event)),
    ] {
        if let Some(value) = value {
            out.push_str(key);
            escape::push_field(out, value);
        }
    }
    if let Some(code) = podman.and_then(|podman| podman.exit_code) {
        let _ = write!(out, " exit={code}");
    }
}

impl Decoder {
    /// The record of a line without its newline, or none for a note. A line of another shape,
    /// such as one that a person added, is all text.
    ///
    /// The caller may clear `escaped` where it knows that the line has no `\x`.
    pub fn read<'a>(&'a mut self, line: &'a str, escaped: bool) -> Option<Record<'a>> {
        if let Some(note) = line.strip_prefix(NOTE) {
            self.context = serde_json::from_str(note).unwrap_or_default();
            return None;
        }
        let (time, rest) = match self.stamps.read(line) {
            Some((at, precision, rest)) => (Some(self.context.time(at, precision)), Some(rest)),
            None => (None, line.strip_prefix('-')),
        };
        let mut text = match rest.and_then(|rest| self.last.take(rest)) {
            Some(text) => text,
            None => {
                self.last.read("");
                line
            }
        };
        if escaped {
            self.text.clear();
            escape::restore_text(&mut self.text, text);
            text = &self.text;
        }
        Some(Record {
            time,
            boot: self.context.boot.as_deref(),
            text,
            ..self.last.record()
        })
    }

    /// For the lines that follow.
    pub fn like_the_last<'a>(&'a mut self, node: &'a str) -> Like<'a> {
        let (context, fields) = (&self.context, &self.last);
        let boot = context.boot.as_deref();
        Like {
            stamps: &mut self.stamps,
            record: Record {
                node,
                boot,
                ..fields.record()
            },
            context,
            fields,
        }
    }

    /// A record with only the fields of [`Parts::fields`].
    pub fn fields(&mut self, written: &str) -> Record<'_> {
        self.last.read(written);
        self.last.record()
    }

    /// The record that [`Self::fields`] gave last.
    pub fn last_fields(&self) -> Record<'_> {
        self.last.record()
    }
}

impl Fields {
    /// The text of a line that has these very fields.
    fn text_after<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let (written, after) = rest.split_at_checked(self.written.len())?;
        after
            .strip_prefix(BAR)
            .filter(|_| same(written, &self.written))
    }

    /// Reads the fields that start `rest`, and gives the text after them.
    fn take<'a>(&mut self, rest: &'a str) -> Option<&'a str> {
        if let Some(text) = self.text_after(rest) {
            return Some(text);
        }
        let (written, text) = rest.split_at(memchr::memchr(b'|', rest.as_bytes())?);
        self.read(written.strip_suffix(' ')?);
        Some(text.strip_prefix("| ").unwrap_or(&text[1..]))
    }

    fn read(&mut self, written: &str) {
        *self = Fields {
            written: std::mem::take(&mut self.written),
            strings: std::mem::take(&mut self.strings),
            ..Fields::default()
        };
        written.clone_into(&mut self.written);
        self.strings.clear();

        let mut words = written.split(' ').skip(1);
        self.host = words.next().and_then(|host| self.keep(host));
        if let Some(word) = words.next() {
            let (program, pid) = word.split_once('[').unwrap_or((word, ""));
            self.program = self.keep(program);
            self.pid = pid.trim_end_matches(']').parse().ok().map(Pid);
        }
        for word in words {
            match word.split_once('=') {
                Some(("unit", value)) => self.unit = self.keep(value),
                Some(("about", value)) => self.about_unit = self.keep(value),
                Some(("container", value)) => self.container_name = self.keep(value),
                Some(("id", value)) => self.container_id = self.keep(value),
                Some(("event", value)) => self.event = self.keep(value),
                Some(("exit", value)) => self.exit_code = value.parse().ok(),
                Some(_) => {}
                None => {
                    let priority = (0..).zip(PRIORITIES).find(|(_, name)| *name == word);
                    self.priority = priority.map(|(number, _)| number).or(self.priority);
                }
            }
        }
    }

    fn keep(&mut self, field: &str) -> Option<Range<usize>> {
        (field != "-").then(|| {
            let start = self.strings.len();
            escape::restore_field(&mut self.strings, field);
            start..self.strings.len()
        })
    }

    fn record(&self) -> Record<'_> {
        let get = |place: &Option<Range<usize>>| self.strings.get(place.clone()?);
        Record {
            host: get(&self.host),
            unit: get(&self.unit),
            program: get(&self.program),
            pid: self.pid,
            priority: self.priority,
            about_unit: get(&self.about_unit),
            podman: get(&self.container_id).map(|id| PodmanFields {
                id,
                name: get(&self.container_name).unwrap_or_default(),
                event: get(&self.event),
                exit_code: self.exit_code,
            }),
            ..Record::default()
        }
    }
}
