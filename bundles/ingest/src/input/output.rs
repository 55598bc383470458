//! Passes records to the sink, and gathers the rest of the evidence.

use std::collections::{BTreeMap, BTreeSet};

use inquest_format::archive;
use inquest_model::footprint::NODES;
use inquest_model::literals::same;
use inquest_model::{
    Evidence, Gap, GapKind, Origin, Place, Record, Sink, Snapshot, Stream, UNKNOWN_NODE,
};
use inquest_parsers::commands;
use inquest_parsers::text;
use inquest_redact::Redactor;
use jiff::Timestamp;

use super::limits::{GAPS, Limits};
use super::merge::{as_one_machine, merge};
use super::offsets;
use super::repeats::Repeats;
use super::values::Values;

/// In the reason of each gap for files that a layout does not read.
pub(super) const PASSED_OVER: &str = "that diagnosis does not use";

/// All that was read so far.
pub(super) struct Output<'s> {
    pub records: Records<'s>,
    pub reading: text::Reading,
    /// The snapshots of our own bundles, which loose text must not write over.
    collected: BTreeMap<String, Snapshot>,
    anonymized: bool,
    limits: Limits,
}

/// Passes records on, with the lines of a value joined.
pub(super) struct Records<'s> {
    values: Values,
    whole: Whole<'s>,
}

impl Sink for Records<'_> {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        self.values.push(stream, record, &mut self.whole);
    }
}

impl Records<'_> {
    fn flush(&mut self) {
        self.values.finish(&mut self.whole);
    }
}

/// Passes whole records on, less those that an earlier file gave.
struct Whole<'s> {
    sink: &'s mut dyn Sink,
    nodes: Nodes,
    /// Whether a later file may have the current one's records.
    remember: bool,
}

/// The nodes that have a record.
#[derive(Default)]
struct Nodes {
    all: Vec<(String, Repeats)>,
    places: BTreeMap<String, usize>,
    /// Those of the current file, and the one that had its last record.
    in_file: BTreeSet<usize>,
    last: Option<usize>,
    /// Whether there were more than the limit.
    has_surplus: bool,
}

impl Nodes {
    /// None past the limit.
    fn repeats_of(&mut self, node: &str) -> Option<&mut Repeats> {
        if !self.last.is_some_and(|last| same(&self.all[last].0, node)) {
            self.last = self.places.get(node).copied();
            if self.last.is_none() && self.all.len() < NODES {
                self.last = Some(self.all.len());
                self.places.insert(node.to_owned(), self.all.len());
                self.all.push((node.to_owned(), Repeats::default()));
            }
            self.has_surplus |= self.last.is_none();
            self.in_file.extend(self.last);
        }
        Some(&mut self.all[self.last?].1)
    }

    fn end_file(&mut self) {
        self.last = None;
        for node in std::mem::take(&mut self.in_file) {
            self.all[node].1.end_file();
        }
    }
}

impl Sink for Whole<'_> {
    #[inline]
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        let Some(repeats) = self.nodes.repeats_of(record.node) else {
            let node = UNKNOWN_NODE;
            return self.sink.record(stream, &Record { node, ..*record });
        };
        let is_log = record.host.is_some() || matches!(stream.origin, Origin::Container(_));
        if !(is_log && repeats.is_repeat(record, self.remember)) {
            self.sink.record(stream, record);
        }
    }
}

impl<'s> Output<'s> {
    pub fn new(sink: &'s mut dyn Sink, limits: Limits) -> Self {
        Output {
            records: Records {
                values: Values::default(),
                whole: Whole {
                    sink,
                    nodes: Nodes::default(),
                    remember: false,
                },
            },
            reading: text::Reading::default(),
            collected: BTreeMap::new(),
            anonymized: false,
            limits,
        }
    }

    pub fn gap(&mut self, gap: Gap) {
        self.reading.gaps.push(gap);
    }

    /// Counts the memory of further snapshots. The error says that there are too many by now.
    pub fn hold(&mut self, footprint: u64) -> Result<(), String> {
        self.reading.footprint += footprint;
        self.check_room()
    }

    pub fn check_room(&self) -> Result<(), String> {
        // Besides those, there may be one of no name.
        if self.reading.snapshots.len().max(self.collected.len()) > NODES + 1 {
            return Err(format!(
                "has snapshots of more than the limit of {NODES} nodes"
            ));
        }
        self.limits.admit_snapshots(self.reading.footprint)
    }

    pub fn next_stream(&mut self) -> u32 {
        self.reading.stream_id()
    }

    /// `remember` says that a later file may have some of its lines.
    pub fn begin_file(&mut self, remember: bool) {
        self.records.flush();
        self.records.whole.nodes.end_file();
        self.records.whole.remember = remember;
    }

    /// The error says that it does not belong with the bundles before it.
    pub fn add_bundle(&mut self, evidence: Evidence) -> Result<(), String> {
        for snapshot in evidence.nodes {
            if let Some(known) = self.collected.get(&snapshot.node) {
                let assumed = as_one_machine(known, &snapshot)?;
                self.reading.assumptions.extend(assumed);
            }
            add(&mut self.collected, snapshot);
        }
        self.reading.gaps.extend(evidence.gaps);
        self.reading.assumptions.extend(evidence.assumptions);
        self.anonymized |= evidence.anonymized;
        self.check_room()
    }

    pub fn add_state(&mut self, snapshot: Snapshot) {
        add(&mut self.reading.snapshots, snapshot);
    }

    pub fn add_hostname(&mut self, node: &str, hostname: &str, file: &str) {
        let mut snapshot = Snapshot::named(node);
        snapshot.host.hostname = Some(hostname.to_owned());
        snapshot.host.at = Place::new(file, 1, hostname);
        self.add_state(snapshot);
    }

    /// The nodes of our own bundles.
    pub fn nodes(&self) -> Vec<String> {
        self.collected.keys().cloned().collect()
    }

    /// The error says that nothing was read, with a gap that may tell why.
    pub fn finish(mut self, taken: &BTreeMap<String, Timestamp>) -> Result<Evidence, Option<Gap>> {
        self.records.flush();
        let text::Reading {
            snapshots,
            mut gaps,
            mut assumptions,
            ..
        } = self.reading;
        let mut nodes = self.collected;
        for (node, mut snapshot) in snapshots {
            if snapshot != Snapshot::named(&node) {
                commands::link(&mut snapshot);
                add(&mut nodes, snapshot);
            }
        }
        for node in self.records.whole.nodes.places.into_keys() {
            add(&mut nodes, Snapshot::named(&node));
        }
        if self.records.whole.nodes.has_surplus {
            add(&mut nodes, Snapshot::named(UNKNOWN_NODE));
            let why = format!("records past the limit of {NODES} host names have no node");
            gaps.push(Gap::new(None, "input", GapKind::Cut, why));
        }
        if nodes.is_empty() {
            // A gap of a whole bundle only follows from those of its files.
            let by_cause = |gap: &Gap| (gap.source == archive::BUNDLE, gap.clone());
            // That files were left out is no failure to read them.
            gaps.retain(|gap| gap.why != text::UNRECOGNISED && !gap.why.contains(PASSED_OVER));
            return Err(gaps.into_iter().min_by_key(by_cause));
        }
        let mut nodes: Vec<Snapshot> = nodes.into_values().collect();
        nodes.iter_mut().for_each(Snapshot::name_publishers);
        for node in &mut nodes {
            Redactor::default().commands_of(node);
            node.taken = node.taken.max(taken.get(&node.node).copied());
        }
        assumptions.extend(offsets::estimate(&mut nodes));
        Ok(Evidence {
            nodes,
            gaps: shortened(gaps),
            assumptions: assumptions.into_iter().collect(),
            anonymized: self.anonymized,
        })
    }
}

fn shortened(mut gaps: Vec<Gap>) -> Vec<Gap> {
    gaps.sort();
    gaps.dedup();
    if gaps.len() > GAPS {
        // Keep the gaps about cuts first: diagnosis needs them to know which logs are incomplete.
        gaps.sort_by_key(|gap| (gap.kind != GapKind::Cut, gap.node.is_none()));
        let more = gaps.drain(GAPS..).count();
        let why = format!("{more} more gaps are not listed");
        gaps.push(Gap::new(None, "input", GapKind::Failed, why));
    }
    gaps
}

fn add(nodes: &mut BTreeMap<String, Snapshot>, snapshot: Snapshot) {
    match nodes.get_mut(&snapshot.node) {
        Some(known) => merge(known, snapshot),
        None => drop(nodes.insert(snapshot.node.clone(), snapshot)),
    }
}
