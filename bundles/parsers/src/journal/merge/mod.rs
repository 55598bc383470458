//! Merges the entries of many files in journalctl's order.

#[cfg(feature = "libsystemd")]
mod libsystemd;

use std::cmp::Ordering;
use std::ops::Range;

use inquest_model::{Gap, GapKind};

use super::decode::{Decoder, Tally};
use super::emit::{Emitter, Stamp};
use super::fields::Fields;
use super::walk::{Head, Walk};
use super::{JournalFile, Query, Summary, Visit};

/// Entries share their fields, so a small file could expand without end. It may give this many
/// bytes, and [`MAX_EXPANSION`] times its size on top.
const BYTES_ALLOWED: u64 = 1 << 30;
const MAX_EXPANSION: u64 = 32;

/// Reads the files as one journal. An entry that is in several of them counts once.
pub fn read(files: &[JournalFile<'_>], query: &Query<'_>, visit: &mut Visit<'_>) -> Summary {
    merge(files.iter().map(|file| cursor(file, query)), query, visit)
}

fn cursor<'f>(file: &'f JournalFile<'f>, query: &Query<'_>) -> Box<dyn Cursor + 'f> {
    #[cfg(feature = "libsystemd")]
    if let Some(cursor) = libsystemd::cursor(file, query) {
        return cursor;
    }
    Box::new(OwnCursor {
        walk: Walk::new(file, &query.span()),
        tally: Tally::default(),
    })
}

/// Steps through the entries of one file.
pub(super) trait Cursor {
    fn next(&mut self) -> Option<Head>;

    /// Fills in the fields of the current entry. False if the query refuses it.
    fn fields(&mut self, reading: &mut Reading<'_>, file: usize) -> bool;

    /// What was lost, once there is no next entry.
    fn gap(&self) -> Option<Gap>;
}

/// What the cursors of one reading share.
pub(super) struct Reading<'r> {
    pub query: &'r Query<'r>,
    pub fields: Fields,
    decoder: Decoder,
}

/// A file that has entries left.
struct Lane<'c> {
    file: usize,
    head: Head,
    cursor: Box<dyn Cursor + 'c>,
}

fn merge<'c>(
    cursors: impl Iterator<Item = Box<dyn Cursor + 'c>>,
    query: &Query<'_>,
    visit: &mut Visit<'_>,
) -> Summary {
    let mut gaps = Vec::new();
    let mut lanes = Vec::new();
    for (file, mut cursor) in cursors.enumerate() {
        match cursor.next() {
            Some(head) => lanes.push(Lane { file, head, cursor }),
            None => gaps.extend(cursor.gap()),
        }
    }
    let mut reading = Reading {
        query,
        fields: Fields::default(),
        decoder: Decoder::new(),
    };
    let span = query.span();
    let mut emitter = Emitter::new(visit);
    let mut last: Option<(usize, Head)> = None;

    'merge: while let Some(index) = earliest(&lanes, None) {
        // Files seldom overlap, so one is read for as long as it stays ahead of the next.
        let rival = earliest(&lanes, Some(index)).map(|rival| lanes[rival].head);
        loop {
            let Lane { file, head, cursor } = &mut lanes[index];
            let is_copy =
                last.is_some_and(|(from, last)| from != *file && order(&last, head).is_eq());
            if !is_copy && span.contains(&head.realtime) {
                last = Some((*file, *head));
                let stamp = Stamp::of(head, *file);
                emitter.count(&stamp);
                let selected = cursor.fields(&mut reading, *file);
                if selected && emitter.emit(&stamp, &reading.fields).is_break() {
                    break 'merge;
                }
            }
            let Some(next) = cursor.next() else {
                gaps.extend(lanes.remove(index).cursor.gap());
                break;
            };
            *head = next;
            if rival.is_some_and(|rival| order(&next, &rival).is_ge()) {
                break;
            }
        }
    }
    emitter.finish(gaps)
}

/// A plain search, since [`order`] is not transitive once a clock has gone back.
fn earliest(lanes: &[Lane<'_>], except: Option<usize>) -> Option<usize> {
    (0..lanes.len())
        .filter(|index| Some(*index) != except)
        .min_by(|a, b| order(&lanes[*a].head, &lanes[*b].head))
}

/// By the most trustworthy measure that two entries share. Equal ones are the same entry.
fn order(a: &Head, b: &Head) -> Ordering {
    let within = |comparable: bool, a: u64, b: u64| match comparable {
        true => a.cmp(&b),
        false => Ordering::Equal,
    };
    within(a.series == b.series, a.seqnum, b.seqnum)
        .then_with(|| within(a.boot == b.boot, a.monotonic, b.monotonic))
        .then(a.realtime.cmp(&b.realtime))
        .then(a.hash.cmp(&b.hash))
}

struct OwnCursor<'f> {
    walk: Walk<'f>,
    tally: Tally,
}

impl OwnCursor<'_> {
    fn is_over_limit(&self) -> bool {
        let expanded = self.walk.file.size.saturating_mul(MAX_EXPANSION);
        self.tally.bytes > expanded.saturating_add(BYTES_ALLOWED)
    }
}

impl Cursor for OwnCursor<'_> {
    fn next(&mut self) -> Option<Head> {
        if self.is_over_limit() {
            return None;
        }
        self.walk.next()
    }

    fn fields(&mut self, reading: &mut Reading<'_>, file: usize) -> bool {
        let Reading {
            query,
            fields,
            decoder,
        } = reading;
        decoder.decode(file, &mut self.walk, query, fields, &mut self.tally)
    }

    fn gap(&self) -> Option<Gap> {
        let walk = &self.walk;
        let cause = match self.is_over_limit() {
            true => Some(format!("it expands more than {MAX_EXPANSION} times")),
            false => walk.window.error.as_ref().map(ToString::to_string),
        };
        loss(
            walk.file,
            &walk.remaining,
            self.tally.damaged_entries,
            cause,
        )
    }
}

/// The gap for the entries of a file that were not found, or not whole.
pub(super) fn loss(
    file: &JournalFile<'_>,
    unread: &Range<u64>,
    damaged: u64,
    cause: Option<String>,
) -> Option<Gap> {
    let mut losses = Vec::new();
    if !unread.is_empty() {
        let (lost, all) = (unread.end - unread.start, file.header.entries);
        losses.push(format!("{lost} of its {all} entries could not be read"));
    }
    if damaged > 0 {
        losses.push(format!("fields are missing from {damaged} of its entries"));
    }
    let cause = cause.as_deref().unwrap_or("the file is cut or damaged");
    let why = format!("{cause}: {}", losses.join(", and "));
    (!losses.is_empty()).then(|| Gap::new(None, &file.name, GapKind::Cut, why))
}
