//! Turns the items of a binary entry into its fields.

use super::fields::{Field, Fields, push_text};
use super::file::offsets;
use super::payload::{COMPRESSED, Inflater};
use super::walk::{ENTRY_HEADER, Walk};
use super::{MAX_VALUE, Query};

const DATA: u8 = 1;
const CACHE_BITS: u32 = 13;
const MAX_CACHED_VALUE: usize = 512;

/// Decodes the entries of all files of one reading.
///
/// A file stores each distinct `NAME=value` once, and nearly every item of an entry points to one
/// that came before. A cache by offset spares reading those again.
pub(super) struct Decoder {
    cache: Vec<Slot>,
    inflater: Inflater,
    items: Vec<u64>,
    deferred: Vec<u64>,
}

#[derive(Clone, Default)]
struct Slot {
    /// The file and the offset.
    key: Option<(usize, u64)>,
    /// None for a field that records do not keep.
    field: Option<Field>,
    value: String,
}

/// What decoding a file has cost and lost so far.
#[derive(Default)]
pub(super) struct Tally {
    pub bytes: u64,
    pub damaged_entries: u64,
}

/// One entry being decoded.
struct Job<'j, 'f> {
    file: usize,
    walk: &'j mut Walk<'f>,
    fields: &'j mut Fields,
    tally: &'j mut Tally,
    damaged: bool,
}

impl Decoder {
    pub fn new() -> Self {
        Decoder {
            cache: vec![Slot::default(); 1 << CACHE_BITS],
            inflater: Inflater::default(),
            items: Vec::new(),
            deferred: Vec::new(),
        }
    }

    /// Fills in the fields of the entry that the walk is at. False if the query refuses it.
    pub fn decode(
        &mut self,
        file: usize,
        walk: &mut Walk<'_>,
        query: &Query<'_>,
        fields: &mut Fields,
        tally: &mut Tally,
    ) -> bool {
        let (at, item_size) = (walk.location, walk.file.header.item_size());
        let entry = walk.window.get(at.offset, at.size);
        let items = entry.and_then(|entry| entry.get(ENTRY_HEADER..));
        let damaged = items.is_none();
        self.items.clear();
        self.items
            .extend(offsets(items.unwrap_or_default(), item_size));
        self.deferred.clear();
        fields.clear();
        let mut job = Job {
            file,
            walk,
            fields,
            tally,
            damaged,
        };

        for index in 0..self.items.len() {
            let offset = self.items[index];
            let slot = &self.cache[slot_index(file, offset)];
            if slot.key != Some((file, offset)) {
                job.damaged |= self
                    .load(&mut job, offset, query.select.is_some())
                    .is_none();
            } else if let Some(field) = slot.field {
                job.fields.set(field, &slot.value);
                job.tally.bytes += slot.value.len() as u64;
            }
        }
        let selected = query.selects(job.fields);
        if selected {
            for index in 0..self.deferred.len() {
                job.damaged |= self.load(&mut job, self.deferred[index], false).is_none();
            }
            if job.fields.has_repeat && !self.deferred.is_empty() {
                // Deferring some items changed their order, which matters for a repeated field.
                job.fields.clear();
                for index in 0..self.items.len() {
                    self.load(&mut job, self.items[index], false);
                }
            }
        }
        job.tally.damaged_entries += u64::from(job.damaged);
        selected
    }

    /// Reads one data object, or puts it off if it is the message or too large to name a writer.
    fn load(&mut self, job: &mut Job<'_, '_>, offset: u64, may_defer: bool) -> Option<()> {
        let is_shared = offset < job.walk.location.previous;
        let start = job.walk.file.header.payload_start();
        let (flags, size) = job.walk.window.object(offset, DATA)?;
        let object = job.walk.window.get(offset, size.min(start + MAX_VALUE))?;
        let stored = object.get(start..)?;
        job.tally.bytes += object.len() as u64;
        if may_defer && (flags & COMPRESSED != 0 || stored.starts_with(b"MESSAGE=")) {
            self.deferred.push(offset);
            return Some(());
        }
        let payload = self.inflater.inflate(flags, stored);
        // A payload may fail only at its end, so a failure costs as much as the largest.
        job.tally.bytes += payload.map_or(MAX_VALUE, <[u8]>::len) as u64;
        // No field's name starts with a zero byte, but a page that was never written does.
        let kept = Field::split(payload.filter(|bytes| bytes.first() > Some(&0))?);
        if let Some((field, value)) = kept {
            job.fields.set_bytes(field, value);
        }
        let value = kept.map_or(&[][..], |(_, value)| value);
        if is_shared && value.len() <= MAX_CACHED_VALUE {
            let slot = &mut self.cache[slot_index(job.file, offset)];
            slot.key = Some((job.file, offset));
            slot.field = kept.map(|(field, _)| field);
            slot.value.clear();
            push_text(&mut slot.value, value);
        }
        Some(())
    }
}

/// Fibonacci hashing, which spreads offsets that are close together.
fn slot_index(file: usize, offset: u64) -> usize {
    let key = offset.wrapping_add(file as u64);
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
}
