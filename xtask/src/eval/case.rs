//! One labelled case, and what the analyzer makes of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::label::Label;
use crate::product;

pub struct Case {
    pub name: String,
    pub label: Label,
    input: PathBuf,
}

/// A file of a case, with its path below `input/`.
pub struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Case {
    pub fn all_in(folder: &Path) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, label) = (
                entry.file_name().display().to_string(),
                entry.path().join("expected.json"),
            );
            if label.is_file() {
                let label =
                    serde_json::from_slice(&fs::read(label)?).with_context(|| name.clone())?;
                cases.push(Case {
                    name,
                    label,
                    input: entry.path().join("input"),
                });
            }
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(cases)
    }

    pub fn files(&self) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&self.input).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.push(File {
                    path: entry.path().strip_prefix(&self.input)?.to_owned(),
                    bytes: fs::read(entry.path())?,
                });
            }
        }
        Ok(files)
    }
}

/// Runs the analyzer on a copy, since a case's own path holds the answer. There is no report
/// if inquest refuses the input.
pub fn report_on(files: &[File], binary: &Path, flags: &[&str]) -> Result<Option<Value>> {
    let copy = tempfile::tempdir()?;
    write(files, copy.path())?;
    Ok(product::report(binary, flags, &[copy.path().into()])?.ok())
}

pub fn write(files: &[File], folder: &Path) -> Result<()> {
    for file in files {
        let path = folder.join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &file.bytes)?;
    }
    Ok(())
}
