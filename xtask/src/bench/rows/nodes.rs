//! One incident of many nodes, beside a search of the same files.

use anyhow::Result;

use super::analyze::{HEALTHY, search_of, timed};
use super::{ANALYZER_MEMORY, Row, at_most};
use crate::bench::Bench;

const NODES: usize = 300;

pub fn many(bench: &mut Bench) -> Result<()> {
    let Some(captures) = &bench.args.captures else {
        return bench.skip(Row::Nodes, "it needs `--captures`");
    };
    for (scenario, state, expected) in [
        ("healthy", "healthy", HEALTHY),
        ("held-port", "broken", "orphaned-container-holds-port"),
    ] {
        let folder = bench.inputs.nodes(&captures.join(scenario), NODES)?;
        let ours = timed(bench, &folder, expected, bench.args.runs)?;
        let theirs = search_of(bench, &folder)?;
        let work = format!("`analyze` of {NODES} {state} nodes");
        let theirs = ("`rg -c -f`", theirs.as_ref());
        (bench.table).compare((&work, &ours), theirs, at_most(2.0, 1.0));
        bench.table.hold_memory(&work, &ours, ANALYZER_MEMORY);
        bench.check_same_report(&folder)?;

        let share = bench.inquest().args(["share", "--anonymize"]).arg(&folder);
        let share = share.arg("--key-file").arg(bench.scratch.join("keys/key"));
        let share = share.arg("-o").arg(bench.scratch.join("shared.tar.zst"));
        let work = format!("`share --anonymize` of {NODES} {state} nodes");
        (bench.table).hold_memory(&work, &share.best_of(1)?, ANALYZER_MEMORY);
    }
    Ok(())
}
