//! Keeps each incident's outcome in the user's cache folder. No failure here is an error.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use inquest_format::written::Partial;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::entries::Entry;
use crate::fleet::Outcome;

pub struct Cache {
    folder: PathBuf,
    settings: String,
    /// Identifies this build, since a new one may diagnose the same input differently.
    program: String,
}

/// Where one outcome is kept, and what it must have been made from. A changed input or a new
/// build takes the old one's file, so that the cache does not grow with them.
pub struct Slot {
    file: PathBuf,
    stamp: String,
}

impl Cache {
    /// `settings` is all that an outcome depends on, besides the input and this program.
    pub fn open(settings: &str) -> Option<Cache> {
        let folder = cache_home()?.join("inquest").join("fleet");
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).ok()?;
        let program = stamp_of(&env::current_exe().ok()?)? + env!("CARGO_PKG_VERSION");
        Some(Cache {
            folder,
            settings: hash(&[settings]),
            program,
        })
    }

    pub fn slot(&self, entry: &Entry) -> Option<Slot> {
        let (input, stamp) = match &entry.object {
            Some(object) => (object.identity(), object.stamp()?),
            None => {
                let path = entry.name.canonicalize().ok()?;
                (path.to_string_lossy().into_owned(), stamp_of(&path)?)
            }
        };
        Some(Slot {
            file: self.folder.join(hash(&[&self.settings, &input])),
            stamp: hash(&[&self.program, &stamp]),
        })
    }
}

impl Slot {
    pub fn get(&self) -> Option<Outcome> {
        let text = fs::read_to_string(&self.file).ok()?;
        serde_json::from_str(text.strip_prefix(&self.stamp)?).ok()
    }

    /// Writes atomically, since another run may be reading the file.
    pub fn put(&self, outcome: &Outcome) {
        let _ = Partial::hidden(&self.file).and_then(|partial| {
            let text = format!("{}\n{}", self.stamp, outcome.line());
            partial.file().write_all(text.as_bytes())?;
            partial.replace()
        });
    }
}

/// Changes whenever the file, or any file in the folder, does.
fn stamp_of(path: &Path) -> Option<String> {
    let mut stamp = String::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let path = entry.ok()?.into_path();
        let metadata = path.metadata().or_else(|_| path.symlink_metadata()).ok()?;
        let state = format!(
            "{:?} {} {:?}",
            path,
            metadata.len(),
            metadata.modified().ok()?
        );
        // Unlike the time of modification, this one cannot be set back by `cp -p` or `tar`.
        #[cfg(unix)]
        let state = {
            use std::os::unix::fs::MetadataExt;
            format!("{state} {} {}", metadata.ctime(), metadata.ctime_nsec())
        };
        stamp = hash(&[&stamp, &state]);
    }
    Some(stamp)
}

fn hash(parts: &[&str]) -> String {
    let digest = Sha256::digest(parts.join("\0"));
    digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn cache_home() -> Option<PathBuf> {
    let folder = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    folder("XDG_CACHE_HOME").or_else(|| match env::consts::OS {
        "windows" => folder("LOCALAPPDATA"),
        "macos" => Some(folder("HOME")?.join("Library/Caches")),
        _ => Some(folder("HOME")?.join(".cache")),
    })
}
