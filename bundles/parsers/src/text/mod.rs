//! Reads text: logs of any size, the output of commands, and what people paste into bug reports.
//!
//! Reading takes two passes. [`survey`] looks at the start of each file for host names and for
//! hints of the year and the zone. [`read`] then gives one file's records and snapshots.

mod colour;
mod export;
mod header;
mod likeness;
mod lines;
mod log;
mod marker;
mod order;
mod partial;
mod paste;
mod prefix;
mod recorder;
mod relayed;
mod shape;
mod sieve;
mod survey;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use export::Export;
use inquest_model::{
    Assumption, ContainerLog, Coverage, Gap, GapKind, Origin, Record, Sink, Snapshot, Stream,
    UNKNOWN_NODE,
};
pub use lines::MAX_LINE;
pub use order::Order;
pub use order::spool::{pack, unpack};
use recorder::Recorder;
use sieve::Gate;
pub use sieve::{Standing, UNRECOGNISED};
pub use survey::{SURVEY_BYTES, Survey};

use crate::calendar::{Calendar, Clock, Hints};
use crate::commands::Index;

/// What is known of a file before it is read.
pub struct Context<'a> {
    /// The path that citations give.
    pub file: &'a str,
    /// The node of all that names no host.
    pub node: &'a str,
    pub origin: Origin,
    pub coverage: Coverage,
    pub calendar: &'a Calendar,
    /// The node that a host name belongs to. None means [`node`](Self::node).
    pub node_of: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Context<'a> {
    fn unknown(origin: Origin, calendar: &'a Calendar) -> Self {
        Context {
            file: "",
            node: UNKNOWN_NODE,
            origin,
            coverage: Coverage::Excerpt,
            calendar,
            node_of: &|_| None,
        }
    }
}

/// What the files read so far gave, besides their records.
#[derive(Debug, Default)]
pub struct Reading {
    /// The id of the next stream.
    pub next_stream: u32,
    /// By node. Pass each to [`commands::link`](crate::commands::link) after the last file.
    pub snapshots: BTreeMap<String, Snapshot>,
    /// Of the snapshots, by node.
    indexes: BTreeMap<String, Index>,
    /// About the bytes of memory that the snapshots take.
    pub footprint: u64,
    pub assumptions: BTreeSet<Assumption>,
    pub gaps: Vec<Gap>,
}

impl Reading {
    /// Lists a file that lost lines to the sieve. `has_rest` says that some of it was taken.
    fn left_out(&mut self, file: &str, lines: usize, has_rest: bool) {
        let gap = |why| Gap::new(None, file, GapKind::Failed, why);
        self.gaps.extend(sieve::loss(lines, has_rest).map(gap));
    }

    pub fn stream_id(&mut self) -> u32 {
        let id = self.next_stream;
        self.next_stream = id.wrapping_add(1);
        id
    }

    fn stream(&mut self, file: &str, origin: Origin, coverage: Coverage) -> Stream {
        Stream {
            id: self.stream_id(),
            file: file.to_owned(),
            origin,
            coverage,
            is_stored: false,
        }
    }
}

/// Text of more bytes or lines than this is read as a log, without repair.
const MAX_PASTE: usize = 4 * 1024 * 1024;
const MAX_PASTE_LINES: usize = 100_000;

/// Looks at the start of a file, of which [`SURVEY_BYTES`] are enough.
pub fn survey(start: &[u8]) -> Survey {
    let text = decode_start(start);
    if let Some(export) = Export::of(&text) {
        return export.survey();
    }
    if paste::is_plain_log(&text) {
        return Survey::of_log(&text);
    }
    paste::survey(&text, &Context::unknown(Origin::Text, &Calendar::default()))
}

/// Whether a file that starts so is the export of a log store.
pub fn is_export(start: &[u8]) -> bool {
    Export::of(&decode_start(start)).is_some()
}

fn decode_start(start: &[u8]) -> Cow<'_, str> {
    let start = &start[..start.len().min(SURVEY_BYTES)];
    encoding_rs::UTF_8.decode(start).0
}

pub fn has_klog_header(text: &str) -> bool {
    header::klog(text).is_some()
}

/// Reads one file. Records go to the sink, and all else into the reading. An error comes after all
/// that could be read.
pub fn read(
    input: &mut dyn Read,
    context: &Context<'_>,
    reading: &mut Reading,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    read_sifted(input, Standing::Vouched, context, reading, sink)
}

/// The same for a file that may be anything. What is not recognised in it becomes a gap.
pub fn read_sifted(
    input: &mut dyn Read,
    standing: Standing,
    context: &Context<'_>,
    reading: &mut Reading,
    sink: &mut dyn Sink,
) -> io::Result<()> {
    let mut input = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    let mut start = Vec::new();
    let mut outcome = read_up_to(&mut input, SURVEY_BYTES, &mut start);
    if !matches!(context.origin, Origin::Container(_))
        && let Some(export) = Export::of(&lines::decode(&start))
    {
        let mut all = BufReader::new(start.chain(input));
        return outcome.and(export.read(&mut all, standing, context, reading, sink));
    }
    let is_collected_log = context.origin != Origin::Text && context.coverage != Coverage::Excerpt;
    if !is_collected_log {
        outcome = outcome.and_then(|()| read_up_to(&mut input, MAX_PASTE, &mut start));
    }
    if !is_collected_log && start.len() < MAX_PASTE {
        let text = lines::decode(&start);
        let has_few_lines = memchr::memchr_iter(b'\n', &start)
            .nth(MAX_PASTE_LINES)
            .is_none();
        if has_few_lines && (start.len() < SURVEY_BYTES || !paste::is_plain_log(&text)) {
            paste::read(&text, standing, context, reading, sink);
            return outcome;
        }
    }
    let surveyed = &start[..start.len().min(SURVEY_BYTES)];
    let hints = LazyCell::new(|| Survey::of_log(&lines::decode(surveyed)).hints);
    let hints = || &*hints;
    let mut recorder = Recorder::new(context, Clock::new(context.calendar, context.node, &hints));
    let stream = reading.stream(context.file, context.origin.clone(), context.coverage);
    let mut gate = Gate::of_start(&lines::decode(surveyed), standing);
    let mut order = Order::of_text(stream, reading, sink);
    let rest = log::read(
        &mut start.chain(input),
        &mut |line| gate.admits(line),
        &mut recorder,
        &mut |record, continues| order.push(record, continues),
    );
    order.finish();
    gate.report(context.file, reading);
    reading.assumptions.extend(recorder.clock.assumptions());
    outcome.and(rest)
}

fn read_up_to(input: &mut dyn Read, size: usize, start: &mut Vec<u8>) -> io::Result<()> {
    let wanted = (size - start.len()) as u64;
    input.take(wanted).read_to_end(start).map(drop)
}

/// Reads a container's log as CRI runtimes and Docker write it, with partial lines joined.
pub fn read_container_log(
    input: &mut dyn Read,
    take: &mut dyn FnMut(&Record<'_>),
) -> io::Result<()> {
    let (calendar, hints) = (Calendar::default(), Hints::default());
    let context = Context::unknown(Origin::Container(ContainerLog::default()), &calendar);
    let hints = || &hints;
    let clock = Clock::new(&calendar, UNKNOWN_NODE, &hints);
    log::read(
        input,
        &mut |_| true,
        &mut Recorder::new(&context, clock),
        &mut |record, _| take(record),
    )
}
