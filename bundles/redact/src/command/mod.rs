//! Command lines, wherever they stand. Any argument may be a secret, so few are kept.
//!
//! One [`Reader`] judges the words of them all. The other files find the words: `places` in a line
//! of a log, `audit` in the kernel's records, and `lists` over several lines of a manifest.

mod audit;
mod kept;
mod lists;
mod places;
mod programs;
mod reader;

pub use audit::decoded;
pub use lists::{Lists, programs_of_lists};
pub use places::Search;
pub use reader::Reader;
pub use reader::shell::read as read_shell;
