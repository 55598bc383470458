//! The two files that `share` writes. They land in no input, and replace only an earlier pair.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use inquest_format::archive::Packing;
use inquest_format::written::{Partial, Product, numbered, paths};

use crate::destination::Destination;

const DEFAULT_BUNDLE: &str = "shared-bundle.zip";

pub struct Outputs {
    pub bundle: PathBuf,
    pub report: PathBuf,
    pub packing: Packing,
    bundle_destination: Destination,
    report_destination: Destination,
}

impl Outputs {
    pub fn choose(wanted: Option<&Path>, inputs: &[PathBuf]) -> anyhow::Result<Outputs> {
        let bundle = wanted.map_or_else(first_free, Path::to_owned);
        let report = report_of(&bundle);
        let packing = Packing::named_by(&bundle).with_context(|| {
            format!(
                "-o {}: the name must end in .zip, .tar.gz or .tar.zst",
                bundle.display()
            )
        })?;
        refuse_inside_input(&bundle, inputs, "-o")?;
        refuse_inside_input(&report, inputs, "-o")?;
        // A shared bundle with no report beside it was probably received from somebody else, and
        // cannot be made again. `share -o received-*.zip` must not replace it.
        let has_report = report.metadata().is_ok_and(|report| report.len() > 0);
        let replaces: &[Product] = match has_report {
            true => &[Product::SharedBundle],
            false => &[],
        };
        Ok(Outputs {
            bundle_destination: Destination::check(&bundle, replaces, inputs)?,
            report_destination: Destination::check(&report, &[Product::Report], inputs)?,
            bundle,
            report,
            packing,
        })
    }

    /// The bundle's file until it is whole.
    pub fn begin(&self) -> anyhow::Result<Partial> {
        let file = self.bundle_destination.file();
        let partial = Partial::private(file.context("it is not a plain file")?)?;
        #[cfg(unix)]
        remove_on_signal(partial.path().to_owned())?;
        Ok(partial)
    }

    /// The report comes first: a bundle without one could not be replaced by the next run.
    pub fn finish(&self, bundle: Partial, report: &str) -> anyhow::Result<()> {
        (bundle.file().sync_all()).with_context(|| self.bundle.display().to_string())?;
        self.report_destination.write(report)?;
        self.bundle_destination.finish(bundle)
    }
}

/// Half of a shared bundle is worth nothing, and must not be attached by mistake.
#[cfg(unix)]
fn remove_on_signal(path: PathBuf) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _ = std::fs::remove_file(path);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

fn first_free() -> PathBuf {
    let is_taken = |path: &Path| path.symlink_metadata().is_ok();
    let (mut bundle, mut number) = (PathBuf::from(DEFAULT_BUNDLE), 1);
    while is_taken(&bundle) || is_taken(&report_of(&bundle)) {
        number += 1;
        bundle = numbered(Path::new(DEFAULT_BUNDLE), number);
    }
    bundle
}

fn report_of(bundle: &Path) -> PathBuf {
    let stem = bundle.with_extension("");
    match stem.extension().is_some_and(|ending| ending == "tar") {
        true => stem.with_extension("md"),
        false => bundle.with_extension("md"),
    }
}

pub fn refuse_inside_input(path: &Path, inputs: &[PathBuf], flag: &str) -> anyhow::Result<()> {
    if let Some(input) = paths::input_around(path, inputs) {
        bail!(
            "{} would be part of the input {}; name a file elsewhere with {flag}",
            path.display(),
            input.display()
        );
    }
    Ok(())
}
