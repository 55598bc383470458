//! `cargo xtask fuzz`: seeds the targets of `fuzz/`, and runs one after the other.

mod literals;
mod targets;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use self::targets::{TARGETS, Target};
use crate::product;

#[derive(clap::Args)]
pub struct Args {
    /// Only these
    #[arg(value_name = "TARGET", value_parser = PossibleValuesParser::new(TARGETS.map(|it| it.name)))]
    targets: Vec<String>,

    /// How long each runs
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,

    /// Only check that the targets compile, which needs no cargo-fuzz
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let folder = product::workspace().join("fuzz");
    // What is fuzzed has the versions that are shipped.
    fs::copy(
        product::workspace().join("Cargo.lock"),
        folder.join("Cargo.lock"),
    )?;
    if args.check {
        let mut clippy = cargo(&folder);
        clippy.args(["clippy", "--no-default-features", "--target-dir=../target"]);
        let status = clippy.args(["--", "-D", "warnings"]).status()?;
        ensure!(status.success(), "the fuzz targets do not compile cleanly");
        return Ok(());
    }

    let status = cargo_fuzz(&folder, "build").status()?;
    ensure!(
        status.success(),
        "the build failed; it needs `cargo install cargo-fuzz` and a C++ compiler"
    );
    let mut found = Vec::new();
    for target in TARGETS {
        let is_wanted = args.targets.is_empty() || args.targets.iter().any(|it| it == target.name);
        if is_wanted && !fuzz(&folder, &target, args.seconds)? {
            found.push(target.name);
        }
    }
    ensure!(
        found.is_empty(),
        "fuzz/artifacts has findings of {}",
        found.join(", ")
    );
    Ok(())
}

/// Says whether the target ran to the end with no finding.
fn fuzz(folder: &Path, target: &Target, seconds: u32) -> Result<bool> {
    let dictionary = seed(folder, target).with_context(|| format!("seeding {}", target.name))?;
    let mut run = cargo_fuzz(folder, "run");
    run.args([target.name, "--", "-print_final_stats=1"]);
    run.args(["-timeout=10", "-rss_limit_mb=1024"]);
    // With this many counters, weighing inputs by their rare features takes longer than running them.
    run.args(["-entropic=0", "-len_control=0"]);
    run.arg(format!("-max_len={}", target.longest));
    run.arg(format!("-max_total_time={seconds}"));
    run.arg(format!("-dict={}", dictionary.display()));
    Ok(run.status()?.success())
}

/// Adds the seeds to the target's corpus, and gives the path of its dictionary.
fn seed(folder: &Path, target: &Target) -> Result<PathBuf> {
    let corpus = folder.join("corpus").join(target.name);
    fs::create_dir_all(&corpus)?;
    for (number, seed) in (target.seeds)()?.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed)?;
    }
    let dictionary = corpus.with_extension("dict");
    fs::write(&dictionary, literals::dictionary(target.parsers)?)?;
    Ok(dictionary)
}

fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder);
    cargo
}

/// Our crates have no unsafe code, so a sanitizer would only cost time and a nightly compiler.
fn cargo_fuzz(folder: &Path, action: &str) -> Command {
    let mut cargo = cargo(folder);
    cargo.env("RUSTC_WRAPPER", folder.join("instrument-ours"));
    cargo.args(["fuzz", action, "--sanitizer=none", "--codegen-units=64"]);
    cargo.args(["--release", "--debug-assertions"]);
    cargo
}
