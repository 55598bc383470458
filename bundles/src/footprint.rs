//! Estimates the memory that snapshots take. A few bytes of input can stand for a large item, so
//! the limits on an input's size do not bound it.

use std::fmt::{self, Write};

use crate::model::Snapshot;

/// The largest kind of item, with its place, less its strings.
const ITEM: usize = 640;

/// A node that has no items yet, with what its analysis takes.
pub(crate) const NODE: u64 = 16 << 10;

/// Of some items that were read from so many bytes of a file. Each item's place has the file's
/// path, and a copy of its line.
pub(crate) fn of_items(items: usize, bytes: usize, file: &str) -> u64 {
    items as u64 * (ITEM + file.len()) as u64 + 2 * bytes as u64
}

/// Of a snapshot that keeps little of its file, so that the file's size says nothing.
pub(crate) fn of_snapshot(snapshot: &Snapshot) -> u64 {
    // Its debug form has every string, and a name for each field that is about as long as one.
    let mut length = Length(0);
    let _ = write!(length, "{snapshot:?}");
    length.0
}

struct Length(u64);

impl Write for Length {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.len() as u64;
        Ok(())
    }
}
