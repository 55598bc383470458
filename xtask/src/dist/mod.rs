//! `cargo xtask dist`: the binary, and the packages of a release.

mod archive;
mod binary;
mod contents;
mod deb;
pub mod image;
mod notices;
mod rpm;
mod target;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use self::contents::Contents;
use self::target::Target;
use crate::product;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCE: &str = env!("CARGO_PKG_LICENSE");
const SUMMARY: &str = "Names the cause of a broken Kubernetes or OpenShift node";
const DESCRIPTION: &str = "\
It snapshots a node into a bundle without the API server, correlates the logs
and the state offline, and names the failure with its evidence and the next
step. It also reads other tools' bundles, and pasted logs.";

#[derive(clap::Args)]
pub struct Args {
    /// The Rust target to build and package for [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,

    /// Package this binary, and build none
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,

    /// For another target: an inquest that runs here, to write the man pages and completions
    /// [default: a fresh release build]
    #[arg(long, value_name = "FILE", requires = "target")]
    native: Option<PathBuf>,

    /// Who answers for the .deb and the .rpm, as NAME <ADDRESS>
    #[arg(long, default_value = "The inquest developers")]
    maintainer: String,

    /// Where to write [default: target/dist, or target/dist/TRIPLE for another target]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

/// All that the packages are made from. The same release gives the same bytes.
struct Release<'a> {
    target: &'static Target,
    contents: Contents,
    maintainer: &'a str,
    /// The time of every file, in seconds since 1970.
    time: u32,
}

/// A file of the release: its name and its bytes.
type Artifact = (String, Vec<u8>);

pub fn run(args: &Args) -> Result<()> {
    let target = Target::named(args.target.as_deref().unwrap_or(&host()?))?;
    let is_native = target.triple == host()?;
    let binary = match &args.binary {
        Some(path) => binary::given(path, target)?,
        None => binary::build(target)?,
    };
    let (native, subfolder) = match is_native {
        true => (binary.clone(), ""),
        false => (product::binary(args.native.as_deref())?, target.triple),
    };
    let default = product::workspace().join("target/dist").join(subfolder);
    let folder = args.output.as_ref().unwrap_or(&default);
    fs::create_dir_all(folder)?;
    let bare = place(&binary, &folder.join(target.program("inquest")))?;

    let release = Release {
        target,
        contents: Contents::gather(target, &bare.1, &native)?,
        maintainer: &args.maintainer,
        time: source_date()?,
    };
    let mut packages = vec![archive::tarball(&release)?];
    if let Some(linux) = &target.linux {
        packages.push(deb::package(&release, linux.debian)?);
        packages.push(rpm::package(&release, linux.rpm)?);
        packages.push(image::package(target, linux, &bare.1)?);
    }
    for (name, bytes) in &packages {
        fs::write(folder.join(name), bytes)?;
    }
    for (name, bytes) in [&bare].into_iter().chain(&packages) {
        let megabytes = bytes.len() as f64 / 1e6;
        println!("{} ({megabytes:.1} MB)", folder.join(name).display());
    }
    fs::write(folder.join(format!("{}.sha256", bare.0)), checksum(&bare))?;
    let sums: String = packages.iter().map(checksum).collect();
    Ok(fs::write(folder.join("SHA256SUMS"), sums)?)
}

/// Copies the binary to its place, unless it is there already.
fn place(binary: &Path, path: &Path) -> Result<Artifact> {
    if path.canonicalize().ok() != Some(binary.canonicalize()?) {
        fs::copy(binary, path)?;
    }
    let name = path.file_name().unwrap_or_default();
    Ok((name.to_string_lossy().into(), fs::read(path)?))
}

/// A line for `sha256sum --check`.
fn checksum((name, bytes): &Artifact) -> String {
    format!("{}  {name}\n", hex::encode(Sha256::digest(bytes)))
}

fn host() -> Result<String> {
    let triple = output_of(Command::new("rustc").args(["--print", "host-tuple"]))?;
    Ok(triple.trim().to_owned())
}

fn source_date() -> Result<u32> {
    let seconds = env::var("SOURCE_DATE_EPOCH").or_else(|_| {
        output_of(Command::new("git").args(["log", "-1", "--format=%ct"]))
            .context("outside a git clone, set SOURCE_DATE_EPOCH")
    })?;
    let parsed = seconds.trim().parse();
    parsed.with_context(|| format!("SOURCE_DATE_EPOCH={seconds} is no number of seconds"))
}

/// Runs a command in the workspace, and gives what it prints.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.current_dir(product::workspace()).output();
    let output = output.with_context(|| format!("{command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?}: {}", errors.trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// A file of the workspace.
fn source(path: &str) -> Result<Vec<u8>> {
    fs::read(product::workspace().join(path)).with_context(|| path.to_owned())
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes)?;
    encoder.finish()
}
