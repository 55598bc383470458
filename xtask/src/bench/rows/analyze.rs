//! `analyze`, beside a search for 50 well-known errors.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{ANALYZER_MEMORY, Row, at_most, collect, subject};
use crate::bench::entries::Story;
use crate::bench::job::{Cost, Job};
use crate::bench::table::Targets;
use crate::bench::{Bench, checks, inputs};
use crate::product;

const CRASH_LOOP_CLASS: &str = "certificate-expired";
pub const HEALTHY: &str = "no-failure-found";

pub fn bundle(bench: &mut Bench, story: Story) -> Result<()> {
    let (entries, runs) = (bench.args.entries, bench.args.runs);
    let work = format!("`analyze` of {}'s bundle", subject(story));
    let expected = match story {
        // Its entries show no failure, and no proof of health.
        Story::Busy => "inconclusive",
        Story::CrashLoop => CRASH_LOOP_CLASS,
    };
    let bundle = collect::bundle(bench, story, entries)?;
    let ours = timed(bench, &bundle, expected, runs)?;

    let search = Job::script(r#"zstd -dc "$1" | rg --text -c -f "$2""#);
    let search = search.arg(&bundle).arg(patterns(bench));
    let search = bench.peer(&["zstd", "rg"], &search, runs)?;
    let unpack = Job::script(r#"zstd -dc "$1" > /dev/null"#).arg(&bundle);
    let unpack = bench.peer(&["zstd"], &unpack, runs)?;
    let (of_search, of_unpack) = match story {
        Story::Busy => (at_most(0.7, 0.5), at_most(2.0, 1.5)),
        Story::CrashLoop => (at_most(1.0, 0.5), Targets::default()),
    };
    for (peer, theirs, targets) in [
        ("`zstd -dc | rg -c -f`", search, of_search),
        ("`zstd -dc`", unpack, of_unpack),
    ] {
        let theirs = (peer, theirs.as_ref());
        bench.table.compare((&work, &ours), theirs, targets);
    }

    if !bench.args.no_growth {
        let large = collect::bundle(bench, story, entries * 10)?;
        let tenfold = timed(bench, &large, expected, runs)?;
        bench.table.grow(&work, &ours, &tenfold, ANALYZER_MEMORY);
    }
    bench.check_same_report(&bundle)
}

pub fn must_gathers(bench: &mut Bench) -> Result<()> {
    let Some(path) = &bench.args.must_gather else {
        return bench.skip(Row::MustGather, "it needs `--must-gather`");
    };
    let mut archives = inputs::files(path)?;
    archives.retain(|file| file.to_string_lossy().contains(".tar"));
    ensure!(!archives.is_empty(), "{} has no tar", path.display());
    archives.iter().try_for_each(|it| must_gather(bench, it))
}

fn must_gather(bench: &mut Bench, archive: &Path) -> Result<()> {
    let runs = bench.args.runs;
    let work = format!("`analyze` of the folder {}", inputs::stem_of(archive));
    let folder = bench.inputs.unpacked(archive, 1)?;
    let ours = timed(bench, &folder, HEALTHY, runs)?;

    let theirs = search_of(bench, &folder)?;
    let theirs = ("`rg -c -f`", theirs.as_ref());
    let table = &mut bench.table;
    table.compare((&work, &ours), theirs, at_most(1.2, 1.0));

    if !bench.args.no_growth {
        let tenfold = timed(bench, &bench.inputs.unpacked(archive, 10)?, HEALTHY, runs)?;
        bench.table.grow(&work, &ours, &tenfold, ANALYZER_MEMORY);
    }
    bench.check_same_report(&folder)
}

pub fn paste(bench: &mut Bench) -> Result<()> {
    let paste = bench.inputs.text(Story::CrashLoop, 20)?;
    // So short a run is easily disturbed, and more of them cost nothing.
    let ours = timed(bench, &paste, CRASH_LOOP_CLASS, bench.args.runs * 10)?;
    let [must, goal] = [30, 10].map(Duration::from_millis);
    let table = &mut bench.table;
    table.hold_to("`analyze` of a 20-line paste", &ours, must, goal);
    bench.check_same_report(&paste)
}

pub fn timed(bench: &Bench, input: &Path, expected: &str, runs: u32) -> Result<Cost> {
    let job = bench.inquest().arg("analyze").arg(input);
    let cost = job.answering_with_1().best_of(runs)?;
    checks::report_begins(&cost, expected)?;
    Ok(cost)
}

pub fn search_of(bench: &Bench, folder: &Path) -> Result<Option<Cost>> {
    // The folder may lie under a `target` that git ignores.
    let search = Job::new("rg").args(["--no-ignore", "-c", "-f"]);
    let search = search.arg(patterns(bench)).arg(folder);
    bench.peer(&["rg"], &search, bench.args.runs)
}

fn patterns(bench: &Bench) -> PathBuf {
    let named = bench.args.patterns.clone();
    named.unwrap_or_else(|| product::workspace().join("xtask/bench/patterns.txt"))
}
