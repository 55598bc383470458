//! Reads a journal file through the host's libsystemd.

use std::ops::Range;
use std::os::fd::AsRawFd;

use inquest_model::Gap;
use systemd::journal::{Journal, OpenFilesOptions};

use super::{Cursor, Reading, loss};
use crate::journal::fields::Field;
use crate::journal::walk::{Head, Walk};
use crate::journal::window::Storage;
use crate::journal::{JournalFile, MAX_VALUE, Query};

struct LibraryCursor<'f> {
    file: &'f JournalFile<'f>,
    journal: Journal,
    /// The indexes of the entries still to come.
    remaining: Range<u64>,
    damaged_entries: u64,
}

/// None for what the library cannot open: bytes in memory, or a cut file.
pub(super) fn cursor<'f>(
    file: &'f JournalFile<'f>,
    query: &Query<'_>,
) -> Option<Box<dyn Cursor + 'f>> {
    let Storage::File(handle) = &file.storage else {
        return None;
    };
    // By its descriptor, since journald may have renamed the file since it was opened.
    let path = format!("/proc/self/fd/{}", handle.as_raw_fd());
    let mut journal = OpenFilesOptions::default().open_files([path]).ok()?;
    journal.set_data_threshold(MAX_VALUE).ok()?;
    // The library can seek to a time, but does not tell the number of the entry that it finds.
    let remaining = Walk::new(file, &query.span()).remaining;
    if remaining.start > 0 && journal.next_skip(remaining.start).ok()? < remaining.start {
        return None;
    }
    Some(Box::new(LibraryCursor {
        file,
        journal,
        remaining,
        damaged_entries: 0,
    }))
}

impl Cursor for LibraryCursor<'_> {
    fn next(&mut self) -> Option<Head> {
        if self.remaining.is_empty() || self.journal.next().ok()? == 0 {
            return None;
        }
        // Before systemd 254, only the cursor's text gives an entry's sequence number and hash.
        let cursor = self.journal.cursor().ok()?;
        let part = |key: &str| {
            let hex = cursor.split(';').find_map(|part| part.strip_prefix(key))?;
            u128::from_str_radix(hex, 16).ok()
        };
        let small = |key: &str| u64::try_from(part(key)?).ok();
        let head = Head {
            series: part("s=")?,
            seqnum: small("i=")?,
            boot: part("b=")?,
            monotonic: small("m=")?,
            realtime: small("t=")?,
            hash: small("x=")?,
            number: self.remaining.start + 1,
        };
        self.remaining.start += 1;
        Some(head)
    }

    fn fields(&mut self, reading: &mut Reading<'_>, _file: usize) -> bool {
        reading.fields.clear();
        self.journal.restart_data();
        while let Some(data) = self.journal.enumerate_data().transpose() {
            let Ok(data) = data else {
                self.damaged_entries += 1;
                break;
            };
            if let Some((field, value)) = Field::split(data.data()) {
                reading.fields.set_bytes(field, value);
            }
        }
        reading.query.selects(&reading.fields)
    }

    fn gap(&self) -> Option<Gap> {
        loss(self.file, &self.remaining, self.damaged_entries, None)
    }
}
