//! `cargo xtask dist`: the static Linux binary, which needs nothing on the node.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::product;

const MOST_BYTES: usize = 15_000_000;

pub fn run() -> Result<()> {
    // With a target named, the flag does not reach build scripts and macros, which cannot be static.
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("RUSTFLAGS", "-C target-feature=+crt-static");
    let built = product::build(cargo.args(["build", "--profile", "dist", "--target", &target]))?;

    let bytes = fs::read(&built)?;
    ensure!(
        !has_interpreter(&bytes),
        "{} is not static",
        built.display()
    );
    ensure!(
        bytes.len() < MOST_BYTES,
        "{} has grown to {} bytes",
        built.display(),
        bytes.len()
    );

    let folder = product::workspace().join("target/dist");
    fs::create_dir_all(&folder)?;
    fs::copy(&built, folder.join("inquest"))?;
    let sum: String = Sha256::digest(&bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    fs::write(folder.join("inquest.sha256"), format!("{sum}  inquest\n"))?;
    println!(
        "{} ({:.1} MB)",
        folder.join("inquest").display(),
        bytes.len() as f64 / 1e6
    );
    Ok(())
}

/// A dynamic executable names its loader right after its program headers.
fn has_interpreter(executable: &[u8]) -> bool {
    executable[..executable.len().min(4096)]
        .windows(7)
        .any(|bytes| bytes == b"/ld-lin" || bytes == b"/ld64.s")
}
