//! Runs scenarios side by side, and prints how each ended.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::cluster::Cluster;
use super::host;
use super::inquest::Trial;
use super::kind::Choice;
use super::place::Lab;
use super::scenarios::{self, Scenario};

#[derive(clap::Args)]
pub struct Options {
    /// The scenarios to run
    #[arg(value_name = "SCENARIO", default_values = ["healthy", "held-port"])]
    names: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    /// List the scenarios
    #[arg(long)]
    list: bool,
    /// Run every scenario that such nodes can show
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Leave the nodes up afterwards
    #[arg(long)]
    keep: bool,
    /// How many scenarios run at once [default: 2, or 1 with --vm]
    #[arg(long, value_name = "N", default_value = "2", hide_default_value = true)]
    #[arg(default_value_if("vm", "true", "1"), value_parser = clap::value_parser!(u8).range(1..))]
    jobs: u8,
    /// The inquest to test, instead of a fresh release build
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Keep each scenario's bundles, label and report in DIR/SCENARIO
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    if options.list {
        for (_, scenario) in scenarios::all() {
            println!("{:<28}{}", scenario.name, scenario.about);
        }
        return Ok(());
    }
    let chosen = choose(options)?;
    let lab = Lab::install(&options.choice)?;
    let binary = crate::product::binary(options.binary.as_deref())?;

    let queue = Mutex::new(chosen.iter());
    let next = || queue.lock().ok()?.next().filter(|_| !host::interrupted());
    let work = || {
        std::iter::from_fn(next)
            .filter(|scenario| attempt(scenario, &lab, &binary, options))
            .count()
    };
    let passed: usize = thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs).map(|_| scope.spawn(work)).collect();
        // A worker that panicked has said so, and its scenarios count as failed.
        workers.into_iter().flat_map(|worker| worker.join()).sum()
    });
    let summary = format!("{passed} of {} scenarios passed", chosen.len());
    ensure!(passed == chosen.len(), summary);
    println!("{summary}");
    Ok(())
}

fn choose(options: &Options) -> Result<Vec<&'static Scenario>> {
    if options.all {
        let fitting = scenarios::all().filter(|(needs, _)| needs.are_met_by(&options.choice));
        return Ok(fitting.map(|(_, scenario)| scenario).collect());
    }
    let find = |name: &String| {
        let scenario = scenarios::all().find(|(_, scenario)| scenario.name == name);
        let (needs, scenario) = scenario.with_context(|| {
            format!("there is no scenario {name}: see `cargo xtask lab --list`")
        })?;
        ensure!(needs.are_met_by(&options.choice), "{name} {needs}");
        Ok(scenario)
    };
    options.names.iter().map(find).collect()
}

/// Runs one scenario, prints its line, and says whether it passed.
fn attempt(scenario: &Scenario, lab: &Lab, binary: &Path, options: &Options) -> bool {
    let start = Instant::now();
    let mut notes = Vec::new();
    let result = set_up(scenario, lab, binary, options).and_then(|trial| {
        let result = (scenario.run)(&trial).and_then(|()| trial.try_printed_commands());
        notes = trial.notes.take();
        if options.keep {
            trial.keep()?;
        }
        result
    });
    let (name, seconds) = (scenario.name, start.elapsed().as_secs());
    let line = format!("{name:<28}{seconds:>4} s  {}", notes.join(", "));
    match &result {
        Ok(()) => println!("ok    {line}"),
        Err(error) => println!("FAIL  {line}\n      {error:#}"),
    }
    result.is_ok()
}

fn set_up<'a>(
    scenario: &Scenario,
    lab: &Lab,
    binary: &'a Path,
    options: &Options,
) -> Result<Trial<'a>> {
    let name = format!("{}-{}", scenario.name, std::process::id());
    let cluster = Cluster::create(lab, &name, scenario.name)?;
    let out = match &options.out {
        Some(dir) => std::path::absolute(dir)?.join(scenario.name),
        None => cluster.dir().join("out"),
    };
    fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    Ok(Trial {
        cluster,
        binary,
        out,
        about: scenario.about,
        fault: scenario.fault,
        notes: RefCell::default(),
        printed: RefCell::default(),
    })
}
