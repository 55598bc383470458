//! Bounds the memory of a scan, by an estimate in bytes, and decides what gives way.
//!
//! No real incident comes near it. A log with 60,000 distinct images does, and the fault that
//! matters may come after all of them, so there is a reserve that such a flood cannot use up.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Past this, a line is kept only as far as a report quotes it.
const WHOLE_LINES: usize = 16 << 20;

/// Past this, a new subject needs the reserve, and a known one's history stops growing.
const ORDINARY: usize = 40 << 20;

/// For each [`Claim`].
const RESERVE: usize = 6 << 20;

/// How many of the latest subjects that found no room are remembered.
const REFUSED: usize = 4096;

#[derive(Default)]
pub(crate) struct Budget {
    /// Whether sources or subjects were taken for one, because there were too many.
    pub has_merged: bool,
    /// Whether a warning or an error of no known kind was left out for that reason.
    pub has_lost_errors: bool,
    held: usize,
    reserved: [usize; 2],
    /// Hashes of the subjects that last found no room, in a direct-mapped table.
    refused: Vec<u64>,
}

/// Why a subject should be followed though there is no ordinary room.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    /// A program died of it, or it is among the first of its kind.
    Rare,
    /// It recurred soon, as an ongoing fault does and a flood of distinct subjects does not.
    Repeated,
}

impl Budget {
    pub fn keeps_whole_lines(&self) -> bool {
        self.held < WHOLE_LINES
    }

    pub fn is_spent(&self) -> bool {
        self.held >= ORDINARY
    }

    pub fn has_cut(&self) -> bool {
        self.has_merged || self.has_lost_errors || self.is_spent()
    }

    pub fn take(&mut self, bytes: usize) {
        self.held += bytes;
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.held -= bytes;
    }

    /// Whether a subject that takes so many bytes gets room from the reserve.
    pub fn grants(&mut self, claim: Claim, bytes: usize) -> bool {
        let reserved = &mut self.reserved[claim as usize];
        let fits = *reserved + bytes <= RESERVE;
        *reserved += if fits { bytes } else { 0 };
        fits
    }

    /// Notes a subject that has no room, and says whether it was among the latest such.
    pub fn is_repeated(&mut self, source: usize, key: &str) -> bool {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((source as u64, key));
        self.refused.resize(REFUSED, 0);
        let slot = &mut self.refused[(hash % REFUSED as u64) as usize];
        std::mem::replace(slot, hash) == hash
    }
}
