//! What the fuzz targets share: reading an input, and what must hold of all that follows from it.

mod analysis;
mod reading;
mod text;

pub use analysis::{RULES, analyze, browse};
pub use reading::{Reading, Seen, line_count};
pub use text::read_text;

/// Whether an input is the one in so many that goes through a slow step too.
pub fn is_one_in(count: usize, bytes: &[u8]) -> bool {
    let sum: usize = bytes.iter().copied().map(usize::from).sum();
    sum.is_multiple_of(count)
}
