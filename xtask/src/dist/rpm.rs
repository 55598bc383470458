//! The `.rpm`. It has no scripts, so installing it starts and enables nothing.

use anyhow::Result;
use rpm::{BuildConfig, CompressionType, FileOptions, PackageBuilder};

use super::contents::{DOCS, Entry};
use super::{Artifact, DESCRIPTION, LICENCE, Release, SUMMARY, VERSION};

pub fn package(release: &Release<'_>, architecture: &str) -> Result<Artifact> {
    let version = VERSION.replace('-', "~");
    // RHEL 8 reads only version 4 of the format.
    let config = BuildConfig::v4()
        .compression(CompressionType::Gzip)
        .source_date(release.time);
    let mut builder = PackageBuilder::new("inquest", &version, LICENCE, architecture, SUMMARY);
    builder
        .using_config(config)
        .release("1")
        .description(DESCRIPTION)
        .packager(release.maintainer);

    let contents = release.contents.under("/usr", release.target)?;
    // A package owns, and so removes, only the folders that are its own.
    for folder in contents
        .folders()
        .iter()
        .filter(|it| it.contains("/inquest"))
    {
        builder.with_dir_entry(FileOptions::dir(format!("/usr/{folder}")).permissions(0o755))?;
    }
    for (below, entry) in contents.0 {
        let path = format!("/usr/{below}");
        match entry {
            Entry::Link(name) => builder.with_symlink(FileOptions::symlink(path, name))?,
            Entry::Program(bytes) => {
                builder.with_file_contents(bytes, FileOptions::new(path).permissions(0o755))?
            }
            Entry::Data(bytes) => {
                let file = FileOptions::new(path).permissions(0o644);
                let file = match below.strip_prefix(DOCS) {
                    Some("/LICENSE" | "/THIRD-PARTY-NOTICES") => file.license(),
                    Some(_) => file.doc(),
                    None => file,
                };
                builder.with_file_contents(bytes, file)?
            }
        };
    }
    let mut bytes = Vec::new();
    builder.build()?.write(&mut bytes)?;
    Ok((format!("inquest-{version}-1.{architecture}.rpm"), bytes))
}
