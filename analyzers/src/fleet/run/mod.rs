//! Runs a fleet: lists its incidents, analyzes those that the cache lacks, and writes the result.
//!
//! This is the only part of the crate that does I/O.

mod cache;
mod earlier;
mod entries;
mod s3;
mod shard;
mod target;
mod work;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use inquest_ingest::input::Options;
use regex::Regex;

use self::cache::Cache;
use self::entries::Entry;
pub use self::s3::LookUp;
use self::s3::Object;
use self::shard::Found;
pub use self::shard::Shard;
use self::target::Target;
pub use self::target::{OpenLocal, Writer};
use self::work::Examiner;
use super::{Fleet, Outcome};
use crate::Rules;

/// One run of `inquest fleet`.
pub struct Job<'a> {
    /// Folders, files and `s3://` URLs.
    pub places: &'a [PathBuf],
    /// A file or an `s3://` URL. None for standard output.
    pub output: Option<&'a Path>,
    pub render: fn(&Fleet<'_>) -> String,
    pub grep: Option<&'a Regex>,
    pub shard: Option<Shard>,
    pub use_cache: bool,
    /// None for one on each core.
    pub threads: Option<NonZeroUsize>,
    pub options: Options,
    pub rules: &'a Rules,
    /// The user's rules are an input, which the result must not replace.
    pub rule_folders: &'a [PathBuf],
    /// The text and the name of each of the user's rule files, for the cache's key.
    pub rule_files: &'a [(String, String)],
    pub program: Program,
}

/// What the program does for a run, in the same way as for its other commands.
pub struct Program {
    pub open_local: OpenLocal,
    pub print_notes: fn(Vec<String>),
    /// None for the system's resolver.
    pub look_up: Option<LookUp>,
}

impl Job<'_> {
    /// Writes the result, and gives each incident's outcome. It is an error, after the result is
    /// written, if a shard is missing or nothing could be read.
    pub fn run(&self) -> Result<Vec<Outcome>> {
        let inputs = [self.places, self.rule_folders].concat();
        let target = Target::check(self.output, self.shard.is_some(), &inputs, &self.program)?;
        let mut entries = entries::list(self.places, self.output, self.program.look_up)?;
        let mut fleet_size = None;
        if let Some(shard) = self.shard {
            // The other shards may be writing theirs into this very folder.
            entries.retain(|entry| !entry.is_result());
            fleet_size = Some(entries.len());
            entries.retain(|entry| shard.takes(&entry.name));
        }

        let mut found = self.examine(&entries)?;
        earlier::pass_over(&entries, &mut found);
        (self.program.print_notes)(earlier::notes(&entries, &found));
        let (outcomes, missing) = shard::merge(found, self.grep, fleet_size)?;

        let fleet = Fleet::new(&outcomes, missing);
        target.write(&(self.render)(&fleet))?;
        if let Some(warning) = fleet.warning() {
            bail!(warning);
        }
        // An empty shard is no error, or a job scheduler would retry it.
        let is_read = outcomes.iter().any(|outcome| outcome.status.is_some());
        ensure!(is_read || self.shard.is_some(), "no incident could be read");
        Ok(outcomes)
    }

    fn examine(&self, entries: &[Entry]) -> Result<Vec<Found>> {
        let cache = self.use_cache.then(|| Cache::open(&self.settings()));
        let examiner = Examiner {
            rules: self.rules,
            options: &self.options,
            grep: self.grep,
            cache: cache.flatten(),
        };
        let cores = || std::thread::available_parallelism().ok();
        let threads = self.threads.or_else(cores).map_or(1, usize::from);
        let found = work::in_parallel(entries, threads, |entry| examiner.examine(entry));
        let mut objects = entries.iter().filter_map(|entry| entry.object.as_ref());
        objects
            .try_for_each(Object::check_store)
            .context("the run is not complete")?;
        Ok(found)
    }

    /// All that an outcome depends on, besides its input and this program.
    fn settings(&self) -> String {
        let grep = self.grep.map(Regex::as_str);
        let classes = Vec::from_iter(self.rules.class_ids());
        format!(
            "{:?} {classes:?} {:?} {grep:?}",
            self.rule_files, self.options
        )
    }
}
