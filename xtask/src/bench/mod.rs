//! `cargo xtask bench`: times inquest beside the tools that it replaces. See `docs/performance.md`.

mod checks;
mod entries;
mod inputs;
mod job;
mod rows;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use inputs::Inputs;
use job::{Cost, Job};
use rows::Row;
use table::Table;

use crate::product;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure [default: all]
    #[arg(value_name = "ROW")]
    rows: Vec<Row>,
    /// The inquest to time, instead of a fresh release build
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Another inquest, whose reports must be the same
    #[arg(long, value_name = "PATH")]
    same_as: Option<PathBuf>,
    /// Where the inputs are kept between runs [default: target/bench]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// A real cluster's must-gather as a tar archive, or a folder of such archives
    #[arg(long, value_name = "PATH")]
    must_gather: Option<PathBuf>,
    /// What `cargo xtask lab --out` wrote, to make a fleet and many nodes from
    #[arg(long, value_name = "DIR")]
    captures: Option<PathBuf>,
    /// What rg looks for, one pattern a line [default: xtask/bench/patterns.txt]
    #[arg(long, value_name = "FILE")]
    patterns: Option<PathBuf>,
    /// Take the best of N runs. Slow peers get one
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// How many entries a journal has
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(1000..100_000_000))]
    entries: u64,
    /// How many incidents the fleet has
    #[arg(long, value_name = "N", default_value_t = 1030)]
    incidents: usize,
    /// Leave out the inputs of ten times the size
    #[arg(long)]
    no_growth: bool,
    /// Make the inputs, and time nothing
    #[arg(long, conflicts_with = "rows")]
    prepare: bool,
}

/// One run of the benchmark.
struct Bench<'a> {
    args: &'a Args,
    binary: PathBuf,
    inputs: Inputs,
    /// For what the jobs write.
    scratch: &'a Path,
    table: Table,
}

pub fn run(args: &Args) -> Result<()> {
    let work = args.work.clone();
    let work = work.unwrap_or_else(|| product::workspace().join("target/bench"));
    let folder = std::path::absolute(work)?;
    fs::create_dir_all(&folder)?;
    let inputs = Inputs { folder };
    if args.prepare {
        return rows::prepare(args, &inputs);
    }
    let scratch = tempfile::tempdir_in(&inputs.folder)?;
    let mut bench = Bench {
        args,
        binary: product::binary(args.binary.as_deref())?,
        inputs,
        scratch: scratch.path(),
        table: Table::default(),
    };
    bench.table.note(hardware()?);

    let mut failed = 0;
    for row in Row::value_variants() {
        if args.rows.is_empty() || args.rows.contains(row) {
            eprintln!("measuring {row}");
            if let Err(error) = row.measure(&mut bench) {
                failed += 1;
                bench.table.note(format!("**`{row}` failed**: {error:#}"));
            }
        }
    }
    print!("{}", bench.table);
    ensure!(failed == 0, "{failed} of the rows failed");
    Ok(())
}

impl Bench<'_> {
    fn inquest(&self) -> Job {
        Job::new(&self.binary)
    }

    /// A peer's best run, or nothing if one of its programs is not installed.
    fn peer(&self, programs: &[&str], job: &Job, runs: u32) -> Result<Option<Cost>> {
        let is_installed = programs.iter().all(|program| job::is_installed(program));
        is_installed.then(|| job.best_of(runs)).transpose()
    }

    fn skip(&mut self, row: Row, why: &str) -> Result<()> {
        self.table.note(format!("`{row}` was skipped: {why}."));
        Ok(())
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn hardware() -> Result<String> {
    let field = |file: &str, key: &str| {
        let text = fs::read_to_string(file).ok()?;
        let line = text.lines().find(|line| line.starts_with(key))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    };
    let processor = field("/proc/cpuinfo", "model name");
    let processor = processor.unwrap_or_else(|| std::env::consts::ARCH.into());
    let memory = rustix::system::sysinfo();
    let memory = memory.totalram as f64 * f64::from(memory.mem_unit) / 1e9;
    let load = fs::read_to_string("/proc/loadavg")?;
    Ok(format!(
        "Hardware: {} cores of {processor}, {memory:.0} GB of memory; load {} at the start.",
        cores(),
        load.split(' ').next().unwrap_or_default()
    ))
}
