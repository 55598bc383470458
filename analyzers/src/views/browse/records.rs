//! An input's records, redacted and compressed, so that many questions need only one reading.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use foldhash::HashMap;
use inquest_model::components::Table;
use inquest_model::{Pid, Record, Sink, Stream, Time};
use inquest_redact::{Handler, Lines, Sieve, describe_left_out, redact};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::writer::{Writer, unit_of};
use crate::views::timeline::Shelf;

const BLOCK_BYTES: usize = 64 << 10;

/// Says whether a record is kept.
type Choice<'c> = Box<dyn FnMut(&Stream, &Record<'_>, &Writer) -> bool + Send + 'c>;

/// A [`Sink`]. Call [`close`](Self::close) before the first question.
pub struct Records<'c> {
    table: &'c Table,
    takes: Choice<'c>,
    /// Whether the routine lines of programs that handle credentials are kept too.
    is_whole: bool,
    writers: Vec<Writer>,
    blocks: Vec<Block>,
    shelf: RefCell<Box<dyn Shelf>>,
    failure: Option<io::Error>,
    /// The blocks of each file, in its order.
    files: BTreeMap<Arc<str>, Vec<usize>>,
    reading: Reading,
    sieve: Sieve<Row>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Row<T = String> {
    writer: usize,
    pub line: u64,
    pub time: Option<Time>,
    /// Its own time, or else that of the record before it.
    pub at: Option<Timestamp>,
    pub pid: Option<Pid>,
    pub text: T,
}

#[derive(Default)]
struct Block {
    writers: BTreeSet<usize>,
    lines: Option<(u64, u64)>,
    /// The first time of its stream, which orders rotated files, and its own last.
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    on_shelf: Range<u64>,
    unpacked_bytes: usize,
}

/// Where the reading of a stream stands.
#[derive(Default)]
struct Reading {
    stream: Option<u32>,
    file: Arc<str>,
    known: HashMap<String, usize>,
    /// By node and source: a secret may span one program's lines, with those of others in between.
    redactors: HashMap<(String, String), Lines>,
    key: String,
    start: Option<Timestamp>,
    at: Option<Timestamp>,
    open: Block,
    bytes: Vec<u8>,
}

impl<'c> Records<'c> {
    pub(crate) fn new(
        table: &'c Table,
        shelf: Box<dyn Shelf>,
        takes: impl FnMut(&Stream, &Record<'_>, &Writer) -> bool + Send + 'c,
    ) -> Self {
        Records {
            table,
            takes: Box::new(takes),
            is_whole: false,
            writers: Vec::new(),
            blocks: Vec::new(),
            shelf: RefCell::new(shelf),
            failure: None,
            files: BTreeMap::new(),
            reading: Reading::default(),
            sieve: Sieve::default(),
        }
    }

    /// Keeps even the routine lines of programs that handle credentials, for a user who names one.
    pub(crate) fn whole(self) -> Self {
        Records {
            is_whole: true,
            ..self
        }
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.shelve();
        self.failure.take().map_or(Ok(()), Err)
    }

    fn shelve(&mut self) {
        let mut block = std::mem::take(&mut self.reading.open);
        if block.lines.is_some() && self.failure.is_none() {
            let start = self.blocks.last().map_or(0, |it| it.on_shelf.end);
            block.unpacked_bytes = self.reading.bytes.len();
            let written = zstd::bulk::compress(&self.reading.bytes, 1).and_then(|packed| {
                block.on_shelf = start..start + packed.len() as u64;
                self.shelf.get_mut().write_all(&packed)
            });
            (self.failure, block.start) = (written.err(), self.reading.start);
            let blocks = self.files.entry(self.reading.file.clone()).or_default();
            blocks.push(self.blocks.len());
            self.blocks.push(block);
        }
        self.reading.bytes.clear();
    }

    fn unpacked(&self, block: &Block) -> Vec<u8> {
        let (mut shelf, Range { start, end }) = (self.shelf.borrow_mut(), &block.on_shelf);
        let mut packed = vec![0; (end - start) as usize];
        let read = shelf
            .seek(SeekFrom::Start(*start))
            .and_then(|_| shelf.read_exact(&mut packed));
        read.and_then(|()| zstd::bulk::decompress(&packed, block.unpacked_bytes))
            .expect("the shelf gives back what it took")
    }

    /// Says which lines were left out because they may hold credentials.
    pub(crate) fn left_out(&self) -> Option<String> {
        describe_left_out(self.sieve.left_out())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(|it| &**it)
    }

    /// Those that have records here.
    pub(crate) fn writers(&self) -> impl Iterator<Item = &Writer> {
        let used = BTreeSet::from_iter(self.blocks.iter().flat_map(|it| &it.writers));
        used.into_iter().map(|&index| &self.writers[index])
    }

    pub(crate) fn writer<T>(&self, row: &Row<T>) -> &Writer {
        &self.writers[row.writer]
    }

    /// Gives the records of some writers: each stream in its own order, and the oldest stream first.
    pub(crate) fn each<B>(
        &self,
        wants: impl Fn(&Writer) -> bool,
        mut take: impl FnMut(Row<&str>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let wanted = Vec::from_iter(self.writers.iter().map(wants));
        let blocks = self.blocks.iter();
        let mut blocks =
            Vec::from_iter(blocks.filter(|it| it.writers.iter().any(|&it| wanted[it])));
        blocks.sort_by_key(|block| block.start);
        blocks.into_iter().try_for_each(|block| {
            let bytes = self.unpacked(block);
            rows(&bytes)
                .filter(|row| wanted[row.writer])
                .try_for_each(&mut take)
        })
    }

    /// The newest records of some writers, oldest first.
    pub(crate) fn last(&self, wants: impl Fn(&Writer) -> bool, count: usize) -> Vec<Row> {
        let is_wanted = |writer: &usize| wants(&self.writers[*writer]);
        let blocks = self
            .blocks
            .iter()
            .filter(|it| it.writers.iter().any(is_wanted));
        let mut blocks = Vec::from_iter(blocks);
        blocks.sort_by_key(|block| block.end);
        let mut found: Vec<Row> = Vec::new();
        while let Some(block) = blocks.pop()
            && (found.len() < count || block.end > found[0].at)
        {
            let bytes = self.unpacked(block);
            let own = rows(&bytes).filter(|row| is_wanted(&row.writer));
            found.splice(..0, own.map(Row::owned));
            found.sort_by_key(|row| row.at);
            found.drain(..found.len().saturating_sub(count));
        }
        redacted_together(found)
    }

    /// The record that has a line of a file, with `reach` on each side, and its place among them.
    pub(crate) fn around(&self, file: &str, line: u64, reach: usize) -> Option<(Vec<Row>, usize)> {
        let blocks = self.files.get(file)?;
        let distance = |index: &usize| {
            let (first, last) = self.blocks[blocks[*index]].lines?;
            (first <= line).then(|| line.saturating_sub(last))
        };
        let (_, index) = (0..blocks.len())
            .filter_map(|it| Some((distance(&it)?, it)))
            .min()?;
        let read = |index: usize| {
            Vec::from_iter(rows(&self.unpacked(&self.blocks[blocks[index]])).map(Row::owned))
        };
        let mut all = read(index);
        let before = (0..all.len()).filter(|&it| all[it].line <= line);
        let mut cited = before.min_by_key(|&it| line - all[it].line)?;
        let (mut earlier, mut later) = (0..index, index + 1..blocks.len());
        while cited < reach
            && let Some(rows) = earlier.next_back().map(read)
        {
            cited += rows.len();
            all.splice(..0, rows);
        }
        while all.len() <= cited + reach
            && let Some(index) = later.next()
        {
            all.extend(read(index));
        }
        let start = cited.saturating_sub(reach);
        let window = all.into_iter().take(cited + reach + 1).skip(start);
        Some((redacted_together(window.collect()), cited - start))
    }

    fn begin(&mut self, stream: &Stream) {
        self.shelve();
        let file: Arc<str> = redact(&stream.file).into();
        let earlier = std::mem::take(&mut self.reading);
        self.reading.stream = Some(stream.id);
        if file == earlier.file {
            (self.reading.redactors, self.reading.at) = (earlier.redactors, earlier.at);
        }
        self.reading.file = file;
    }

    fn writer_of(&mut self, stream: &Stream, record: &Record<'_>) -> usize {
        let (source, unit) = (record.source(stream), unit_of(stream, record));
        let Reading { key, known, .. } = &mut self.reading;
        key.clear();
        key.extend([record.node, "\n", source, "\n", unit.unwrap_or_default()]);
        if let Some(&index) = known.get(key) {
            return index;
        }
        known.insert(key.clone(), self.writers.len());
        let file = self.reading.file.clone();
        self.writers
            .push(Writer::new(self.table, file, stream, record));
        self.writers.len() - 1
    }

    fn push(&mut self, row: &Row<impl Serialize>) {
        let block = &mut self.reading.open;
        let (first, last) = block.lines.unwrap_or((row.line, row.line));
        block.lines = Some((first.min(row.line), last.max(row.line)));
        block.end = block.end.max(row.at);
        block.writers.insert(row.writer);
        postcard::to_io(row, &mut self.reading.bytes).expect("it writes into memory");
        if self.reading.bytes.len() >= BLOCK_BYTES {
            self.shelve();
        }
    }
}

impl Sink for Records<'_> {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        if self.reading.stream != Some(stream.id) {
            self.begin(stream);
        }
        let at = record.time.map(|it| it.at).or(self.reading.at);
        (self.reading.start, self.reading.at) = (self.reading.start.or(at), at);
        let writer = self.writer_of(stream, record);
        if !(self.takes)(stream, record, &self.writers[writer]) {
            return;
        }
        let handler = Handler::of(stream, record);
        let Writer { node, source, .. } = &self.writers[writer];
        let redactor = self.reading.redactors.entry((node.clone(), source.clone()));
        let text = redactor
            .or_insert_with(|| Lines::of(handler))
            .redact(record.text);
        let (line, time, pid) = (record.line, record.time, record.pid);
        let row = Row {
            writer,
            line,
            time,
            at,
            pid,
            text: &*text,
        };
        // Lines in our own bundle were filtered at collection, or asked for: keep them all.
        let sifted = handler.filter(|_| !stream.is_stored && !self.is_whole);
        let mut released = Vec::new();
        let hold = || row.clone().owned();
        let is_kept = self
            .sieve
            .keeps(sifted, record, hold, |it| released.push(it));
        released.retain(|it| self.writers[it.writer].file == self.reading.file);
        released.iter().for_each(|it| self.push(it));
        if is_kept {
            self.push(&row);
        }
    }
}

impl Row<&str> {
    pub fn owned(self) -> Row {
        let Row {
            writer,
            line,
            time,
            at,
            pid,
            text,
        } = self;
        Row {
            writer,
            line,
            time,
            at,
            pid,
            text: text.to_owned(),
        }
    }
}

fn rows(mut bytes: &[u8]) -> impl Iterator<Item = Row<&str>> {
    std::iter::from_fn(move || {
        let (row, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(row)
    })
}

/// Redacts rows as one text, since some secrets are recognised only by the lines after them.
fn redacted_together(mut rows: Vec<Row>) -> Vec<Row> {
    let joined = Vec::from_iter(rows.iter().map(|it| it.text.as_str())).join("\n");
    let joined = redact(&joined);
    let mut lines = joined.split('\n');
    for row in &mut rows {
        let own = lines.by_ref().take(row.text.split('\n').count());
        row.text = Vec::from_iter(own).join("\n");
    }
    rows
}
