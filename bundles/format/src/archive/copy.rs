//! Writes whatever a reading gives into a bundle.

use std::collections::BTreeMap;
use std::io;

use inquest_model::{Record, Sink, Stream};

use super::segment::Title;
use super::writer::Log;
use super::writer::Writer;

/// What the open logs of one stream may hold together. A file may name thousands of nodes.
const HELD_BYTES: usize = 40 << 20;

/// A sink that makes a log of each stream, for each node that it has records of.
pub struct Copier {
    writer: Writer,
    stream: Stream,
    logs: BTreeMap<String, Log>,
    held: usize,
    result: io::Result<()>,
}

impl Copier {
    pub fn new(writer: &Writer) -> Copier {
        Copier {
            writer: writer.clone(),
            stream: Stream::default(),
            logs: BTreeMap::new(),
            held: 0,
            result: Ok(()),
        }
    }

    /// Ends the last stream, and gives the first error that writing met.
    pub fn finish(mut self) -> io::Result<()> {
        let ended = self.end_stream();
        self.result.and(ended)
    }

    fn end_stream(&mut self) -> io::Result<()> {
        self.held = 0;
        let mut logs = std::mem::take(&mut self.logs).into_values();
        logs.try_for_each(|log| log.finish(self.stream.coverage))
    }

    fn copy(&mut self, stream: &Stream, record: &Record<'_>) -> io::Result<()> {
        if self.logs.is_empty() || stream.id != self.stream.id {
            self.end_stream()?;
            self.stream = stream.clone();
        }
        let log = match self.logs.get_mut(record.node) {
            Some(log) => log,
            None => {
                let title = Title {
                    node: record.node.to_owned(),
                    origin: stream.origin.clone(),
                    file: Some(stream.file.clone()),
                    coverage: stream.coverage,
                    ..Title::default()
                };
                let log = Log::new(self.writer.clone(), &title);
                self.logs.entry(title.node).or_insert(log)
            }
        };
        self.held -= log.held();
        let result = log.record(record);
        self.held += log.held();
        if self.held > HELD_BYTES
            && let Some(largest) = self.logs.values_mut().max_by_key(|log| log.held())
        {
            self.held -= largest.held();
            largest.flush(false)?;
        }
        result
    }
}

impl Sink for Copier {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        if self.result.is_ok() {
            self.result = self.copy(stream, record);
        }
    }
}
