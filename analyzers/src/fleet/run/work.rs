//! Analyzes the entries on all cores. Whatever goes wrong with one stays with that one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use inquest_ingest::input::{self, Input, Options};
use inquest_model::{Record, Sink, Stream};
use regex::Regex;

use super::cache::{Cache, Slot};
use super::entries::{self, Entry};
use super::s3::Object;
use super::shard::{self, Found};
use crate::fleet::{Grep, Outcome};
use crate::{Rules, Scan};

/// The stack size of a main thread, so that `fleet` can read whatever `analyze` can.
const STACK: usize = 8 << 20;

pub struct Examiner<'a> {
    pub rules: &'a Rules,
    pub options: &'a Options,
    pub grep: Option<&'a Regex>,
    pub cache: Option<Cache>,
}

impl Examiner<'_> {
    pub fn examine(&self, entry: &Entry) -> anyhow::Result<Found> {
        let slot = self.cache.as_ref().and_then(|cache| cache.slot(entry));
        if let Some(outcome) = slot.as_ref().and_then(Slot::get) {
            return Ok(incident(entry, outcome));
        }
        let copy = entry.object.as_ref().map(Object::download).transpose()?;
        let path = copy.as_ref().map_or(&entry.name, |(path, _folder)| path);
        if let Some(rows) = shard::read_results(path)? {
            return Ok(Found::Results(rows));
        }
        if entries::is_result(path) {
            // Skipping a file that the user named would go unnoticed, so that is an error.
            let why = "it is a result of inquest, of which only JSON Lines can be merged";
            ensure!(entry.folder.is_some(), why);
            return Ok(Found::Earlier);
        }
        let outcome = self.analyze(path)?;
        if let Some(slot) = slot {
            slot.put(&outcome);
        }
        Ok(incident(entry, outcome))
    }

    fn analyze(&self, path: &Path) -> anyhow::Result<Outcome> {
        // A pipe would hold up the run for ever.
        let kind = path.metadata()?;
        ensure!(
            kind.is_file() || kind.is_dir(),
            "it is neither a file nor a folder"
        );
        let mut scan = Scan::new(self.rules, None);
        let mut grep = self.grep.map(Grep::new);
        let inputs = [Input::Path(path.to_owned())];
        let evidence = match &mut grep {
            None => input::read(&inputs, self.options, &mut scan),
            Some(grep) => input::read(
                &inputs,
                self.options,
                &mut |stream: &Stream, record: &Record<'_>| {
                    scan.record(stream, record);
                    grep.record(stream, record);
                },
            ),
        };
        let evidence = evidence.map_err(|error| anyhow!(error.why))?;
        Ok(Outcome::of(&scan.finish(evidence), grep))
    }
}

/// What each entry gives, in their order. One that fails or panics is unreadable.
pub fn in_parallel(
    entries: &[Entry],
    jobs: usize,
    examine: impl Fn(&Entry) -> anyhow::Result<Found> + Sync,
) -> Vec<Found> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len}, {eta} left");
    let bar = ProgressBar::new(entries.len() as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = indices.map_while(|index| Some((index, guarded(entries.get(index)?, &examine))));
        Vec::from_iter(done.inspect(|_| bar.inc(1)))
    };
    let mut found = thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(STACK)
                .spawn_scoped(scope, work)
                .ok()
        };
        let others = Vec::from_iter((1..jobs.min(entries.len())).map_while(spawn));
        let mut found = work();
        for other in others {
            found.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        found
    });
    bar.finish_and_clear();
    found.sort_by_key(|(index, _)| *index);
    found.into_iter().map(|(_, found)| found).collect()
}

fn guarded(entry: &Entry, examine: impl Fn(&Entry) -> anyhow::Result<Found>) -> Found {
    let why = match catch_unwind(AssertUnwindSafe(|| examine(entry))) {
        Ok(Ok(found)) => return found,
        Ok(Err(error)) => format!("{error:#}"),
        Err(_) => "inquest crashed on it, which is a bug; please report it".into(),
    };
    incident(entry, Outcome::unreadable(&why))
}

fn incident(entry: &Entry, outcome: Outcome) -> Found {
    Found::Incident(outcome.named(&entry.name.to_string_lossy()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_that_panics_is_listed_and_stops_nothing() {
        let entries = ["a", "b", "c", "d"].map(|name| Path::new(name).to_owned().into());
        let found = in_parallel(&entries, 2, |entry| {
            assert_ne!(entry.name, Path::new("b"));
            Ok(Found::Results(Vec::new()))
        });
        let [
            Found::Results(_),
            Found::Incident(bad),
            Found::Results(_),
            Found::Results(_),
        ] = &found[..]
        else {
            panic!("only the second should be an incident");
        };
        assert!(bad.input == "b" && bad.status.is_none() && bad.summary.contains("crashed"));
    }
}
