//! Makes sure that what was timed was the whole work, and gave the right result.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Bench;
use super::job::{Cost, Job};

/// Counts with other tools than ours.
pub fn bundle_holds(bundle: &Path, entries: u64) -> Result<()> {
    let script = r#"zstd -dc "$1" | tar -xO --wildcards '*/journal/*.log' | grep -cv '^# '"#;
    let found = Job::script(script).arg(bundle).output()?;
    ensure!(
        found.parse() == Ok(entries),
        "the bundle has {found} of {entries} entries"
    );
    Ok(())
}

/// For a job that ends in `wc -l`.
pub fn printed_lines(cost: &Cost, entries: u64) -> Result<()> {
    let lines = &cost.printed;
    ensure!(
        lines.parse() == Ok(entries),
        "{lines} lines were printed for {entries} entries"
    );
    Ok(())
}

pub fn json(cost: &Cost) -> Result<Value> {
    serde_json::from_str(&cost.printed).context("the report is not JSON")
}

/// The text report begins with the verdict's class, or else with the status.
pub fn report_begins(cost: &Cost, expected: &str) -> Result<()> {
    let first = cost.printed.lines().next().unwrap_or_default();
    ensure!(
        first.starts_with(expected),
        "expected {expected}, but the report begins: {first}"
    );
    Ok(())
}

impl Bench<'_> {
    /// inquest must print the same on one core as on all, and the same as the build of `--same-as`.
    pub(super) fn check_sameness(&self, work: &str, words: &[&OsStr]) -> Result<()> {
        let digest = |inquest: Job| {
            let job = inquest.args(words).answering_with_1();
            job.piped_to("sha256sum").output()
        };
        let allowed = rustix::thread::sched_getaffinity(None)?;
        let core = (0..rustix::thread::CpuSet::MAX_CPU).find(|core| allowed.is_set(*core));
        let taskset = Job::new("taskset").args(["--cpu-list", &core.unwrap_or(0).to_string()]);

        let on_all = digest(self.inquest())?;
        let on_one = digest(self.inquest().under(taskset))?;
        ensure!(on_one == on_all, "{work} differs on one core");
        if let Some(other) = &self.args.same_as {
            let others = digest(Job::new(std::path::absolute(other)?))?;
            ensure!(others == on_all, "{work} differs in {}", other.display());
        }
        Ok(())
    }

    /// The JSON report holds all that the other forms show.
    pub(super) fn check_same_report(&self, input: &Path) -> Result<()> {
        let words = ["analyze", "--format", "json"].map(OsStr::new);
        let words = [&words[..], &[input.as_os_str()]].concat();
        self.check_sameness("the report", &words)
    }
}
