//! Lists what the folders and prefixes hold.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use inquest_bundles::redact::redact;

use super::s3::{self, Object};

/// An incident, or a file of results.
pub struct Entry {
    /// Its path or URL.
    pub name: PathBuf,
    /// None on this machine's disk.
    pub object: Option<Object>,
}

impl From<PathBuf> for Entry {
    fn from(name: PathBuf) -> Entry {
        Entry { name, object: None }
    }
}

/// The entries, in order. Hidden ones and our own output are left out.
pub fn list(places: &[PathBuf], output: Option<&Path>) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for place in places {
        entries.extend(list_one(place).with_context(|| shown(place))?);
    }
    entries.retain(|entry| output.is_none_or(|output| !is_same(&entry.name, output)));
    entries.sort_by(|a, b| a.name.as_os_str().cmp(b.name.as_os_str()));
    entries.dedup_by(|a, b| a.name.as_os_str() == b.name.as_os_str());
    Ok(entries)
}

fn list_one(place: &Path) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    if let Some(url) = s3::as_url(place) {
        entries.extend(Object::list(url)?.into_iter().map(|object| Entry {
            name: object.url().into(),
            object: Some(object),
        }));
    } else if fs::metadata(place)?.is_dir() {
        for entry in fs::read_dir(place)? {
            entries.push(entry?.path().into());
        }
    } else {
        entries.push(place.to_owned().into());
    }
    entries.retain(|entry| entry.name == place || !is_hidden(&entry.name));
    ensure!(!entries.is_empty(), "there is nothing in it");
    Ok(entries)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn is_same(one: &Path, other: &Path) -> bool {
    one == other
        || matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// A path or URL for a message. Some tools take keys in the URL.
pub fn shown(place: &Path) -> String {
    redact(&place.to_string_lossy()).into_owned()
}
