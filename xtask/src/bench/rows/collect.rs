//! `collect` of a journal, beside `journalctl`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{COLLECTOR_MEMORY, faster, subject};
use crate::bench::entries::{AN_HOUR, Story};
use crate::bench::inputs::AS_TEXT;
use crate::bench::job::{Cost, Job};
use crate::bench::table::Targets;
use crate::bench::{Bench, checks};

const MOST_SIZE: f64 = 1.2;

pub fn journal(bench: &mut Bench, story: Story) -> Result<()> {
    let (entries, runs) = (bench.args.entries, bench.args.runs);
    let work = format!("`collect` of {}", subject(story));
    let (bundle, ours) = timed(bench, story, entries, runs)?;

    let text = bench.scratch.join("journal.zst");
    let peer = Job::script(&format!(r#"{AS_TEXT} | zstd -3 > "$2""#));
    let peer = peer.arg(bench.inputs.node(story, entries)?).arg(&text);
    let theirs = bench.peer(&["journalctl", "zstd"], &peer, 1)?;
    let name = "`journalctl -o short-iso-precise | zstd -3`";
    let table = &mut bench.table;
    table.compare((&work, &ours), (name, theirs.as_ref()), faster(10.0, 15.0));
    if theirs.is_some() {
        let (ours, theirs) = (bundle.metadata()?.len(), text.metadata()?.len());
        table.compare_sizes("its bundle's size", ours, theirs, MOST_SIZE);
    }

    if !bench.args.no_growth {
        let (_, tenfold) = timed(bench, story, entries * 10, runs)?;
        bench.table.grow(&work, &ours, &tenfold, COLLECTOR_MEMORY);
    }
    Ok(())
}

pub fn last_hour(bench: &mut Bench) -> Result<()> {
    let entries = bench.args.entries * if bench.args.no_growth { 1 } else { 10 };
    let hour = AN_HOUR.min(entries);
    let since = |count| {
        let bundle = bench.scratch.join("hour.tar.zst");
        let job = job(bench, &bench.inputs.node(Story::Busy, count)?, &bundle);
        let cost = job.args(["--since", "1h"]).best_of(bench.args.runs)?;
        checks::bundle_holds(&bundle, hour).map(|()| cost)
    };
    let (large, small) = (since(entries)?, since(hour)?);
    let work = format!("`collect --since 1h` of {entries} entries");
    let peer = format!("the same, of that hour's {hour} alone");
    let table = &mut bench.table;
    table.compare((&work, &large), (&peer, Some(&small)), Targets::default());
    Ok(())
}

/// The bundle of a journal, which an earlier row may have left.
pub fn bundle(bench: &Bench, story: Story, entries: u64) -> Result<PathBuf> {
    match path_of(bench, story, entries) {
        bundle if bundle.exists() => Ok(bundle),
        _ => Ok(timed(bench, story, entries, 1)?.0),
    }
}

fn timed(bench: &Bench, story: Story, entries: u64, runs: u32) -> Result<(PathBuf, Cost)> {
    // Later rows must not find a bundle that failed its check.
    let unchecked = bench.scratch.join("unchecked.tar.zst");
    let cost = job(bench, &bench.inputs.node(story, entries)?, &unchecked).best_of(runs)?;
    checks::bundle_holds(&unchecked, entries)?;
    let bundle = path_of(bench, story, entries);
    std::fs::rename(unchecked, &bundle)?;
    Ok((bundle, cost))
}

fn path_of(bench: &Bench, story: Story, entries: u64) -> PathBuf {
    let name = format!("{}-{entries}.tar.zst", story.name());
    bench.scratch.join(name)
}

fn job(bench: &Bench, root: &Path, bundle: &Path) -> Job {
    let options = ["--max-size", "none", "--no-analyze", "--timeout", "1h"];
    let collect = bench.inquest().arg("collect").args(options);
    let collect = collect.arg("--root").arg(root);
    collect.arg("-o").arg(bundle).writing(bundle)
}
