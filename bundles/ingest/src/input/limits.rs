//! How much an input may ask of the reader. `docs/limits.md` has those that a user can act on.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

pub(super) const MIB: u64 = 1 << 20;

/// Archives and compressions inside one another. An assisted-installer download has seven.
pub(super) const NESTING: usize = 12;
/// The memory that one zstd or xz stream may ask for, as a power of two.
pub(super) const WINDOW_LOG: u32 = 27;
/// The bytes of a path that are kept.
pub(super) const PATH: usize = 1024;
/// The headers of one tar entry, which the tar reader holds in memory.
pub(super) const TAR_HEADERS: u64 = MIB;

/// A JSON, YAML or configuration file, which is read whole.
pub(super) const DOCUMENT: u64 = 32 * MIB;

/// A configuration file or a manifest, whose text is kept.
pub(super) const NODE_FILE: u64 = MIB;
/// Bundles of ours in one input.
pub(super) const BUNDLES: usize = 1000;
/// Gaps that are listed one by one.
pub(super) const GAPS: usize = 1000;

const UNPACKED: u64 = 32 << 30;
/// Logs shrink 10 to 100 times. A bomb shrinks 1,000 times or more.
const RATIO: u64 = 500;
const FREE_OF_RATIO: u64 = 256 * MIB;
const BUFFERED: u64 = 256 * MIB;
/// The snapshot of one node takes a megabyte or two.
const SNAPSHOTS: u64 = 384 * MIB;
const ENTRIES: u64 = 250_000;

/// The limits that a user can raise.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The bytes that one input may unpack to, and that may be held in memory at once.
    pub size: Option<u64>,
    /// The files and folders of one input.
    pub entries: Option<u64>,
}

impl Limits {
    /// The most that is held of what cannot be streamed: standard input, a zip or a binary
    /// journal inside an archive.
    pub(super) fn buffered(&self) -> u64 {
        self.size.unwrap_or(BUFFERED)
    }

    /// Refuses snapshots that take this much memory, if it is too much.
    pub(super) fn admit_snapshots(&self, bytes: u64) -> Result<(), String> {
        let limit = SNAPSHOTS.max(self.size.unwrap_or(0));
        if bytes <= limit {
            return Ok(());
        }
        Err(format!(
            "its snapshots take more than the limit of {} of memory; --max-input raises it",
            in_units(limit)
        ))
    }

    /// Reads all of something that cannot be streamed. After an error, `bytes` has what came
    /// before it.
    pub fn buffer(&self, reader: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
        let limit = self.buffered();
        let mut reader = reader.take(limit);
        reader.read_to_end(bytes)?;
        if reader.into_inner().read(&mut [0])? == 0 {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "larger than the limit of {} on what is held in memory; --max-input raises it",
            in_units(limit)
        )))
    }
}

/// What one walk has used of its limits. Once one is passed, every metered read fails.
#[derive(Clone)]
pub(super) struct Meter(Arc<Counts>);

#[derive(Default)]
struct Counts {
    limits: Limits,
    packed: AtomicU64,
    unpacked: AtomicU64,
    entries: AtomicU64,
    refusal: OnceLock<String>,
}

impl Meter {
    pub fn new(limits: Limits) -> Meter {
        Meter(Arc::new(Counts {
            limits,
            ..Counts::default()
        }))
    }

    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// The limit that was passed, in words.
    pub fn refusal(&self) -> Option<&str> {
        self.0.refusal.get().map(String::as_str)
    }

    pub fn count_entry(&self) {
        let limit = self.0.limits.entries.unwrap_or(ENTRIES);
        if self.0.entries.fetch_add(1, Relaxed) >= limit {
            self.refuse(format!(
                "has more than the limit of {limit} entries; --max-entries raises it"
            ));
        }
    }

    /// Counts the bytes of the input itself.
    pub fn packed<R>(&self, inner: R) -> Metered<R> {
        Metered {
            inner,
            meter: self.clone(),
            count: Meter::count_packed,
        }
    }

    /// Counts the bytes that come out of a decompressor.
    pub fn unpacked<R>(&self, inner: R) -> Metered<R> {
        Metered {
            count: Meter::count_unpacked,
            ..self.packed(inner)
        }
    }

    pub fn count_packed(&self, bytes: u64) {
        self.0.packed.fetch_add(bytes, Relaxed);
    }

    fn count_unpacked(&self, bytes: u64) {
        let unpacked = self.0.unpacked.fetch_add(bytes, Relaxed) + bytes;
        let limit = self.0.limits.size.unwrap_or(UNPACKED);
        let plausible = self.0.packed.load(Relaxed).saturating_mul(RATIO);
        if unpacked > limit {
            self.refuse(format!(
                "unpacks to more than the limit of {}; --max-input raises it",
                in_units(limit)
            ));
        } else if self.0.limits.size.is_none() && unpacked > plausible.max(FREE_OF_RATIO) {
            self.refuse(format!(
                "unpacks to more than the limit of {RATIO} times its size; --max-input raises it"
            ));
        }
    }

    fn refuse(&self, why: String) {
        self.0.refusal.get_or_init(|| why);
    }
}

pub(super) struct Metered<R> {
    inner: R,
    meter: Meter,
    count: fn(&Meter, u64),
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(why) = self.meter.refusal() {
            return Err(io::Error::other(why));
        }
        let read = self.inner.read(buffer)?;
        (self.count)(&self.meter, read as u64);
        Ok(read)
    }
}

fn in_units(bytes: u64) -> String {
    [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift > 0 && bytes.trailing_zeros() >= *shift)
        .map_or(format!("{bytes} bytes"), |(shift, unit)| {
            format!("{} {unit}", bytes >> shift)
        })
}
