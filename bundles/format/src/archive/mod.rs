//! Our own bundle, which `docs/bundle-format.md` describes.
//!
//! A [`Writer`] takes snapshots and records from any thread, and redacts, compresses and writes
//! them on one of its own. A [`Reader`] takes the bundle's files one by one, from an archive or a
//! folder, and gives the model back.
//!
//! ```
//! use inquest_format::archive::{Options, Writer};
//! use inquest_model::{Coverage, Record, Snapshot};
//!
//! let writer = Writer::new(std::io::sink(), Options::default())?;
//! writer.snapshot(Snapshot::named("cp1"))?;
//! let mut journal = writer.journal("cp1");
//! journal.record(&Record { text: "token=hunter2hunter2", ..Record::default() })?;
//! journal.finish(Coverage::Whole)?;
//! assert_eq!(writer.finish()?.redactions, 1);
//! # Ok::<(), std::io::Error>(())
//! ```

mod authors;
mod clean;
mod copy;
mod escape;
mod hold;
mod index;
mod line;
mod merge;
mod names;
mod options;
mod reader;
pub mod schemas;
mod segment;
mod size;
mod stamp;
mod state;
mod store;
mod thin;
mod writer;

pub use clean::pack::Packing;
pub use copy::Copier;
pub use index::{FORMAT, HEADER_FILE, is_header};
pub use merge::{Merged, read_state};
pub use options::{Options, Summary};
pub use reader::{NewerFormat, Reader};
pub use size::parse_size;
pub use thin::Wordings;
pub use writer::{Journal, Log, Writer};

/// The source of a gap that says that some log of the bundle may lack its end, unmarked.
pub const BUNDLE: &str = "bundle";

/// The source of a gap that says which lines were left out because they may hold credentials.
pub const CREDENTIALS: &str = "credentials";
