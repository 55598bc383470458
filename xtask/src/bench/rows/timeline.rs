//! `timeline --all`, beside lnav.

use anyhow::Result;

use super::{ANALYZER_MEMORY, collect, faster};
use crate::bench::entries::Story;
use crate::bench::job::{Cost, Job};
use crate::bench::{Bench, checks};

const WORK: &str = "`timeline --all` of the journal's bundle";

pub fn all(bench: &mut Bench) -> Result<()> {
    let entries = bench.args.entries;
    let ours = timed(bench, entries, bench.args.runs)?;

    // lnav keeps its settings in the home folder.
    let lnav = Job::script(r#"HOME=$1 XDG_CONFIG_HOME=$1 lnav -n "$2" | wc -l"#);
    let text = bench.inputs.text(Story::Busy, entries)?;
    let theirs = bench.peer(&["lnav"], &lnav.arg(bench.scratch).arg(text), 1)?;
    if let Some(theirs) = &theirs {
        checks::printed_lines(theirs, entries)?;
    }
    let theirs = ("`lnav -n` of its plain text", theirs.as_ref());
    let table = &mut bench.table;
    table.compare((WORK, &ours), theirs, faster(7.0, 10.0));

    if !bench.args.no_growth {
        let tenfold = timed(bench, entries * 10, bench.args.runs)?;
        bench.table.grow(WORK, &ours, &tenfold, ANALYZER_MEMORY);
    }
    let bundle = collect::bundle(bench, Story::Busy, entries)?;
    let words = ["timeline".as_ref(), "--all".as_ref(), bundle.as_os_str()];
    bench.check_sameness("the timeline", &words)
}

fn timed(bench: &Bench, entries: u64, runs: u32) -> Result<Cost> {
    let bundle = collect::bundle(bench, Story::Busy, entries)?;
    let job = bench.inquest().args(["timeline", "--all"]).arg(bundle);
    let cost = job.piped_to("wc -l").best_of(runs)?;
    checks::printed_lines(&cost, entries)?;
    Ok(cost)
}
