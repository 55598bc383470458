//! The two files that `share` writes. Neither replaces anything, or lands in an input.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use inquest_bundles::archive::Packing;
use tempfile::NamedTempFile;

const DEFAULT_STEM: &str = "shared-bundle";

pub struct Outputs {
    pub bundle: PathBuf,
    pub report: PathBuf,
    pub packing: Packing,
    /// The bundle until it is whole.
    partial: PathBuf,
}

impl Outputs {
    pub fn choose(wanted: Option<&Path>, inputs: &[PathBuf]) -> anyhow::Result<Outputs> {
        let outputs = match wanted {
            Some(path) => Outputs::at(path.to_owned())?,
            None => Outputs::first_free()?,
        };
        if let Some(taken) = outputs.taken() {
            anyhow::bail!(
                "{} exists; remove it, or name another file with -o",
                taken.display()
            );
        }
        refuse_inside_input(&outputs.bundle, inputs, "-o")?;
        Ok(outputs)
    }

    /// The bundle's file, which only its owner can read. Unless it is persisted, it is removed.
    pub fn create(&self) -> io::Result<NamedTempFile> {
        let mut exact = tempfile::Builder::new();
        let name = self.partial.file_name().unwrap_or_default();
        let folder = self.partial.parent().unwrap_or(Path::new(""));
        exact.prefix(name).rand_bytes(0).tempfile_in(folder)
    }

    fn at(bundle: PathBuf) -> anyhow::Result<Outputs> {
        let packing = Packing::named_by(&bundle).with_context(|| {
            format!(
                "-o {}: the name must end in .zip, .tar.gz or .tar.zst",
                bundle.display()
            )
        })?;
        let mut stem = bundle.with_extension("");
        if stem.extension().is_some_and(|extension| extension == "tar") {
            stem.set_extension("");
        }
        Ok(Outputs {
            report: with_ending(&stem, ".md"),
            partial: with_ending(&bundle, ".partial"),
            bundle,
            packing,
        })
    }

    fn first_free() -> anyhow::Result<Outputs> {
        let mut outputs = Outputs::at(format!("{DEFAULT_STEM}.zip").into())?;
        let mut number = 1;
        while outputs.taken().is_some() {
            number += 1;
            outputs = Outputs::at(format!("{DEFAULT_STEM}-{number}.zip").into())?;
        }
        Ok(outputs)
    }

    fn taken(&self) -> Option<&PathBuf> {
        let mut paths = [&self.bundle, &self.report, &self.partial].into_iter();
        paths.find(|path| fs::symlink_metadata(path).is_ok())
    }
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// The nearest folder above a file that exists, with links resolved.
pub fn folder_of(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors()
        .skip(1)
        .find_map(|folder| folder.canonicalize().ok())
}

pub fn refuse_inside_input(path: &Path, inputs: &[PathBuf], flag: &str) -> anyhow::Result<()> {
    let place = path.canonicalize().ok().or_else(|| folder_of(path));
    for input in inputs {
        let both = input.canonicalize().ok().zip(place.as_ref());
        ensure!(
            !both.is_some_and(|(input, place)| place.starts_with(input)),
            "{} would be part of the input {}; name a file elsewhere with {flag}",
            path.display(),
            input.display()
        );
    }
    Ok(())
}
