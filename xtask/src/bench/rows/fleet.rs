//! `fleet`, beside unpacking every bundle.

use std::ffi::OsStr;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Row, at_most};
use crate::bench::job::Job;
use crate::bench::table::Targets;
use crate::bench::{Bench, checks, cores, inputs};
use crate::fleet_sample::{CORRUPT, HELD};

const HELD_CLASS: &str = "orphaned-container-holds-port";

/// One zstd and one tar for each core, not for each bundle: starting them would cost the most.
const UNPACK: &str = r#"into=$1 each=$2; shift 2; mkdir "$into"
    printf '%s\0' "$@" | xargs -0 -P 0 -n "$each" bash -o pipefail -c \
        'zstd -dc "$@" | tar -x --ignore-zeros -C "$(mktemp -d -p "$0")"' "$into""#;
const DECOMPRESS: &str = r#"each=$1; shift
    printf '%s\0' "$@" | xargs -0 -P 0 -n "$each" zstd -dc > /dev/null"#;

pub fn fleet(bench: &mut Bench) -> Result<()> {
    let Some(captures) = &bench.args.captures else {
        return bench.skip(Row::Fleet, "it needs `--captures`");
    };
    let (incidents, runs) = (bench.args.incidents, bench.args.runs);
    let folder = bench.inputs.fleet(captures, incidents)?;
    let words = ["fleet", "--no-cache", "--format", "json"].map(OsStr::new);
    let words = [&words[..], &[folder.as_os_str()]].concat();
    let ours = bench.inquest().args(&words).best_of(runs)?;
    check(&checks::json(&ours)?, incidents)?;

    // The corrupt ones come last, and would end a stream.
    let mut bundles = inputs::files(&folder)?;
    bundles.truncate(bundles.len() - CORRUPT);
    let each = bundles.len().div_ceil(cores()).to_string();
    let memory = tempfile::tempdir_in("/dev/shm")?;
    let into = memory.path().join("unpacked");
    let unpack = Job::script(UNPACK).arg(&into).writing(&into);
    let work = format!("`fleet` of {incidents} incidents");
    for (name, job, targets) in [
        ("`zstd -dc | tar -x` into memory", unpack, at_most(3.0, 1.5)),
        ("`zstd -dc`", Job::script(DECOMPRESS), Targets::default()),
    ] {
        let theirs = bench.peer(&["zstd", "tar"], &job.arg(&each).args(&bundles), runs)?;
        let theirs = (name, theirs.as_ref());
        bench.table.compare((&work, &ours), theirs, targets);
    }
    bench.check_sameness("the fleet's report", &words)
}

fn check(report: &Value, incidents: usize) -> Result<()> {
    let groups = report["groups"].as_array().into_iter().flatten();
    let held = groups.filter(|group| group["class"] == HELD_CLASS);
    let held: u64 = held.filter_map(|group| group["count"].as_u64()).sum();
    let unreadable = report["unreadable"].as_array().map_or(0, Vec::len);
    let total = &report["total"];
    ensure!(
        *total == incidents && held == HELD as u64 && unreadable == CORRUPT,
        "of {total} incidents, {held} have the held port and {unreadable} are unreadable"
    );
    Ok(())
}
