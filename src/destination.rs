//! Where a command's result goes. It replaces no input, and no file but an earlier result.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use inquest_analyzers::fleet::Writer;
use inquest_format::written::paths::{self, is_json_lines, is_same_file};
use inquest_format::written::{Partial, Product};

use crate::output;

/// A path that was checked before the work began.
pub struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    kind: Kind,
    replaces: &'static [Product],
    /// Whether the path lies inside an input, where even an empty file must not be replaced.
    is_in_an_input: bool,
}

enum Kind {
    StandardOutput,
    /// A device, a pipe, or a file that the caller holds open. It cannot be renamed into place.
    Stream,
    /// With links resolved, so that a link stays one.
    File(PathBuf),
}

impl Destination {
    /// `replaces` is what the command may have written there before.
    pub fn check(
        name: &Path,
        replaces: &'static [Product],
        inputs: &[PathBuf],
    ) -> anyhow::Result<Destination> {
        let checked = Kind::of(name).and_then(|kind| {
            let destination = Destination {
                name: name.to_owned(),
                kind,
                replaces,
                is_in_an_input: paths::input_around(name, inputs).is_some(),
            };
            let is_input = inputs.iter().any(|input| is_same_file(input, name));
            ensure!(!(is_input && name.is_file()), "that is an input");
            destination.earlier()?;
            Ok(destination)
        });
        checked.with_context(|| name.display().to_string())
    }

    /// The file that the result will be; none for a stream.
    pub fn file(&self) -> Option<&Path> {
        match &self.kind {
            Kind::File(path) => Some(path),
            Kind::StandardOutput | Kind::Stream => None,
        }
    }

    /// Writes all of a text, without its colours.
    pub fn write(&self, text: &str) -> anyhow::Result<()> {
        let text = anstream::adapter::strip_str(text).to_string();
        let name = || self.name.display().to_string();
        match &self.kind {
            Kind::StandardOutput => output::print(&text),
            Kind::Stream => {
                let stream = OpenOptions::new().append(true).open(&self.name);
                let written = stream.and_then(|mut stream| stream.write_all(text.as_bytes()));
                written.with_context(name)
            }
            Kind::File(path) => {
                let partial = Partial::hidden(path).with_context(name)?;
                // Copy the permissions before writing, since the earlier file may have been
                // private.
                if let Ok(earlier) = path.metadata() {
                    let _ = partial.file().set_permissions(earlier.permissions());
                }
                (partial.file().write_all(text.as_bytes())).with_context(name)?;
                self.finish(partial)
            }
        }
    }

    /// Renames the finished file into place. It checks the target again, as hours may have passed.
    pub fn finish(&self, partial: Partial) -> anyhow::Result<()> {
        let finished = self.earlier().and_then(|earlier| {
            // A full disk may show only now.
            partial.file().sync_all()?;
            Ok(match earlier {
                Some(_) => partial.replace(),
                None => partial.add(),
            }?)
        });
        finished.with_context(|| self.name.display().to_string())
    }

    /// The file that is there now. It is an error unless that may be replaced.
    fn earlier(&self) -> anyhow::Result<Option<Metadata>> {
        let Some(path) = self.file() else {
            return Ok(None);
        };
        let earlier = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            earlier => earlier?,
        };
        ensure!(earlier.is_file(), "it exists, and is not a plain file");
        ensure!(!earlier.permissions().readonly(), "it is read-only");
        if earlier.len() == 0 {
            // `mktemp` makes such a file, and a shard that has no incident writes one.
            let is_shard = self.replaces.contains(&Product::ShardResult) && is_json_lines(path);
            ensure!(is_shard || !self.is_in_an_input, "it is part of an input");
        } else {
            Product::admit(Product::of_file(path)?, self.replaces)?;
        }
        Ok(Some(earlier))
    }
}

/// What writes to a checked file, or to standard output for none.
pub fn writer(
    name: Option<&Path>,
    replaces: &'static [Product],
    inputs: &[PathBuf],
) -> anyhow::Result<Writer> {
    let Some(name) = name else {
        return Ok(Box::new(output::print));
    };
    let destination = Destination::check(name, replaces, inputs)?;
    Ok(Box::new(move |text| destination.write(text)))
}

impl Kind {
    fn of(name: &Path) -> anyhow::Result<Kind> {
        let descriptor = paths::descriptor(name);
        if descriptor == Some(1) {
            return Ok(Kind::StandardOutput);
        }
        match fs::metadata(name) {
            Ok(there) if there.is_dir() => bail!("that is a folder"),
            Ok(there) if is_disk(&there) => bail!("that is a disk"),
            Ok(there) if !there.is_file() || descriptor == Some(2) => Ok(Kind::Stream),
            Ok(there) if descriptor.is_some() && there.len() == 0 => Ok(Kind::Stream),
            Ok(_) => Ok(Kind::File(name.canonicalize()?)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                ensure!(!name.is_symlink(), "that is a link to nothing");
                let file = name.file_name().ok_or(io::Error::from(error.kind()))?;
                let names_a_folder = name.to_string_lossy().ends_with(std::path::is_separator);
                ensure!(!names_a_folder, error);
                Ok(Kind::File(paths::parent(name).canonicalize()?.join(file)))
            }
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(unix)]
fn is_disk(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_block_device(&file.file_type())
}

#[cfg(not(unix))]
fn is_disk(_: &Metadata) -> bool {
    false
}
