//! What the fuzz targets share: reading an input, and what must hold of all that follows from it.

mod analysis;
mod reading;

pub use analysis::{RULES, analyze, browse};
pub use reading::{Reading, Seen, line_count};
