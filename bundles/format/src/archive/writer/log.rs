//! Logs that are being written: records go in, segments come out.

use std::collections::BTreeMap;
use std::io;

use inquest_model::{Coverage, Gap, GapKind, Origin, Record};

use super::Writer;
use crate::archive::segment::{Draft, Title};
use crate::archive::state::start_of;
use crate::archive::store::{Job, LogId, Segment};
use crate::archive::{BUNDLE, names};

const SEGMENT_BYTES: usize = 2 << 20;
/// Each segment of an excerpt is judged by itself, so one is cut only where it must be.
const EXCERPT_BYTES: usize = 32 << 20;
/// A longer record is cut.
const RECORD_BYTES: usize = 1 << 20;
/// What all the open segments of a journal may hold.
const JOURNAL_BYTES: usize = 6 << 20;
/// Further services share one log with the entries of no service.
const JOURNAL_LOGS: usize = 200;

/// One log. If it is dropped unfinished, what it holds is written as an excerpt.
pub struct Log {
    writer: Writer,
    id: LogId,
    draft: Draft,
    /// Whether a segment has gone out.
    flushed: bool,
    finished: bool,
}

impl Log {
    pub(crate) fn new(writer: Writer, title: &Title) -> Log {
        Log {
            id: writer.next_log(),
            writer,
            draft: Draft::like(title),
            flushed: false,
            finished: false,
        }
    }

    /// Adds the next record. Its `line` and `node` are not used.
    pub fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let limit = match self.draft.title.coverage {
            Coverage::Excerpt => EXCERPT_BYTES,
            Coverage::Whole | Coverage::Thinned => SEGMENT_BYTES,
        };
        if self.draft.lines.len() >= limit {
            self.flush(false)?;
        }
        if record.text.len() <= RECORD_BYTES {
            self.draft.push(record);
        } else {
            let text = &format!("{}…", start_of(record.text, RECORD_BYTES - '…'.len_utf8()));
            self.draft.push(&Record { text, ..*record });
        }
        Ok(())
    }

    /// The bytes that wait for the end of their segment.
    pub(crate) fn held(&self) -> usize {
        self.draft.lines.len()
    }

    /// Ends the log, and says whether it reaches the moment of collection.
    pub fn finish(mut self, coverage: Coverage) -> io::Result<()> {
        self.end(coverage)
    }

    fn end(&mut self, coverage: Coverage) -> io::Result<()> {
        self.finished = true;
        let title = &mut self.draft.title;
        if self.flushed && coverage == Coverage::Excerpt && title.coverage != coverage {
            // Its earlier segments were written as part of a whole log, so record that it is cut.
            let why = format!("{} ends early", names::log_stem(title));
            self.writer
                .gap(Gap::new(Some(&title.node), BUNDLE, GapKind::Cut, why))?;
        }
        title.coverage = coverage;
        self.flush(true)
    }

    pub(crate) fn flush(&mut self, is_last: bool) -> io::Result<()> {
        let mut next = Draft::like(&self.draft.title);
        if !is_last && self.draft.lines.len() >= SEGMENT_BYTES {
            // A log that has filled one segment will likely fill the next, and growing copies it.
            next.lines.reserve(SEGMENT_BYTES + SEGMENT_BYTES / 64);
        }
        let draft = std::mem::replace(&mut self.draft, next);
        self.flushed = true;
        self.writer.submit(Job::Segment(Segment {
            log: self.id,
            title: Box::new(draft.title),
            lines: draft.lines,
            is_last,
        }))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if !self.finished {
            // The writer keeps the failure, and `Writer::finish` reports it.
            let _ = self.end(Coverage::Excerpt);
        }
    }
}

/// A node's journal. Like `journalctl -u`, it puts what systemd says of a service with what the
/// service says itself.
pub struct Journal {
    writer: Writer,
    node: String,
    /// By service; the rest are under the empty name.
    logs: BTreeMap<String, Log>,
    held: usize,
}

impl Journal {
    pub(super) fn new(writer: Writer, node: &str) -> Journal {
        Journal {
            writer,
            node: node.to_owned(),
            logs: BTreeMap::new(),
            held: 0,
        }
    }

    /// Adds the next entry.
    pub fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let mut service = service_of(record);
        if self.logs.len() >= JOURNAL_LOGS && !self.logs.contains_key(service) {
            service = "";
        }
        let log = match self.logs.get_mut(service) {
            Some(log) => log,
            None => {
                let unit = (!service.is_empty()).then(|| service.to_owned());
                let log = self.writer.log(&self.node, Origin::Journal { unit });
                self.logs.entry(service.to_owned()).or_insert(log)
            }
        };
        self.held -= log.draft.lines.len();
        let result = log.record(record);
        self.held += log.draft.lines.len();
        if self.held > JOURNAL_BYTES {
            self.flush_largest()?;
        }
        result
    }

    /// Ends the journal, and says whether it reaches the moment of collection.
    pub fn finish(self, coverage: Coverage) -> io::Result<()> {
        self.logs
            .into_values()
            .try_for_each(|log| log.finish(coverage))
    }

    fn flush_largest(&mut self) -> io::Result<()> {
        let Some(log) = self
            .logs
            .values_mut()
            .max_by_key(|log| log.draft.lines.len())
        else {
            return Ok(());
        };
        self.held -= log.draft.lines.len();
        log.flush(false)
    }
}

/// Instances of a template come and go by the hundred, as scopes do, and get no log of their own.
fn service_of<'a>(record: &Record<'a>) -> &'a str {
    let units = [record.about_unit, record.unit].into_iter().flatten();
    let mut services = units.filter(|unit| unit.ends_with(".service") && !unit.contains('@'));
    services.next().unwrap_or_default()
}
