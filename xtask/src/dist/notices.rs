//! The licences of all that is linked into the binary, which must travel with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;
use walkdir::WalkDir;

use super::target::Target;
use super::{output_of, source};

const OPENING: &str = "\
inquest is licensed under Apache-2.0. Its binary also holds the work listed here,
and Rust's standard library (MIT OR Apache-2.0). Where a crate offers a choice of
licences, it is used under the permissive one.
";

const GLIBC: &str = "\
The GNU C Library (LGPL-2.1-or-later), Copyright Free Software Foundation, Inc.

The Linux binary is linked statically with it, unmodified, as packaged by the
distribution on which the binary was built. You may replace it: build inquest from
its source with `cargo xtask dist` on a system that has your version of the library.
You may reverse engineer the binary to debug such a change.

Whoever passes this binary on must pass on this notice, and offer the source of
inquest and of that version of the library (section 6 of the licence below).
";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    authors: Vec<String>,
    /// None for our own.
    source: Option<String>,
    manifest_path: PathBuf,
}

pub fn text(target: &Target) -> Result<String> {
    let mut list = String::new();
    let mut users = BTreeMap::<String, BTreeSet<String>>::new();
    for package in linked(target)? {
        let licence = package.license.as_deref().unwrap_or("see its text");
        list += &format!("{} {} ({licence})\n", package.name, package.version);
        let texts = licence_texts(package.manifest_path.parent().unwrap_or(Path::new(".")))?;
        if texts.is_empty() {
            let authors = package.authors.join(", ");
            list += &format!("    It ships no text of its licence. Authors: {authors}\n");
        }
        for text in texts {
            users.entry(text).or_default().insert(package.name.clone());
        }
    }

    let mut sections = vec![format!("{OPENING}\n{list}")];
    if target.linux.is_some() {
        let licence = String::from_utf8(source("packaging/LGPL-2.1")?)?;
        sections.push(format!("{GLIBC}\n{licence}"));
    }
    for (text, names) in users {
        sections.push(format!("{}\n\n{text}\n", Vec::from_iter(names).join(", ")));
    }
    Ok(sections.join(&format!("\n{}\n", "=".repeat(80))))
}

/// `cargo metadata` alone would add what only the tests and the chores need.
fn linked(target: &Target) -> Result<Vec<Package>> {
    let cargo = |args: &str| output_of(Command::new(env!("CARGO")).args(args.split(' ')));
    let triple = target.triple;
    let tree = cargo(&format!(
        "tree --locked --package node-inquest --edges normal,no-proc-macro --prefix none --target {triple}"
    ))?;
    let metadata = cargo(&format!(
        "metadata --locked --format-version 1 --filter-platform {triple}"
    ))?;
    let Metadata { mut packages } = serde_json::from_str(&metadata)?;
    packages.retain(|package| {
        let version = format!("v{}", package.version);
        let is_it = |line: &str| line.split(' ').take(2).eq([&package.name, &version]);
        package.source.is_some() && tree.lines().any(is_it)
    });
    packages.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
    Ok(packages)
}

/// Also from folders below, where a crate keeps the C library that it wraps.
fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in WalkDir::new(folder).max_depth(4) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let starts = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];
        if entry.file_type().is_file()
            && starts.iter().any(|start| name.starts_with(start))
            && ![".RS", ".SH"].iter().any(|code| name.ends_with(code))
        {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace('\r', "");
            // zstd offers the GPL as its other choice, and xz has it for scripts that are not built.
            if !text.trim_start().starts_with("GNU ") {
                texts.push(text.trim().to_owned());
            }
        }
    }
    Ok(texts)
}
