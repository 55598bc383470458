//! Lists what the folders and prefixes hold.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use inquest_format::written::Product;
use inquest_format::written::paths::{is_json_lines, is_same_file};
use inquest_redact::redact;

use super::s3::{self, LookUp, Object};

/// An incident, or a file of results.
pub struct Entry {
    /// Its path or URL.
    pub name: PathBuf,
    /// None on this machine's disk.
    pub object: Option<Object>,
    /// The folder or prefix that it was found in. None if the user named it.
    pub folder: Option<PathBuf>,
}

impl Entry {
    /// Whether it is a result, which a shard must not count as an incident. In a store, only
    /// objects named like a result are fetched, since every shard checks every entry.
    pub fn is_result(&self) -> bool {
        let Some(object) = &self.object else {
            return is_result(&self.name);
        };
        let ending = self.name.extension().and_then(|it| it.to_str());
        matches!(
            ending,
            Some("jsonl" | "json" | "csv" | "html" | "md" | "txt")
        ) && object.start().is_ok_and(|start| match start.is_empty() {
            true => is_json_lines(&self.name),
            false => Product::of_text(&start).is_some_and(|it| it.is_result()),
        })
    }
}

impl From<PathBuf> for Entry {
    fn from(name: PathBuf) -> Entry {
        Entry {
            name,
            object: None,
            folder: None,
        }
    }
}

/// The entries, in order. Hidden ones and our own output are left out.
pub fn list(
    places: &[PathBuf],
    output: Option<&Path>,
    look_up: Option<LookUp>,
) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for place in places {
        entries.extend(list_one(place, look_up).with_context(|| shown(place))?);
    }
    // The shell has made the file of `fleet DIR > DIR/result` by now, and it is empty.
    let output = output.unwrap_or(Path::new("/dev/stdout"));
    entries.retain(|entry| entry.name != output && !is_same_file(&entry.name, output));
    entries.sort_by(|a, b| a.name.as_os_str().cmp(b.name.as_os_str()));
    entries.dedup_by(|a, b| a.name.as_os_str() == b.name.as_os_str());
    Ok(entries)
}

fn list_one(place: &Path, look_up: Option<LookUp>) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    if let Some(url) = s3::as_url(place) {
        entries.extend(Object::list(url, look_up)?.into_iter().map(|object| Entry {
            name: object.url().into(),
            object: Some(object),
            folder: None,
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
    for entry in entries.iter_mut().filter(|entry| entry.name != place) {
        entry.folder = Some(place.to_owned());
    }
    Ok(entries)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether `analyze` or `fleet` wrote the file. An empty shard's result is known by its extension.
pub fn is_result(path: &Path) -> bool {
    match path.metadata() {
        Ok(file) if file.is_file() && file.len() == 0 => is_json_lines(path),
        Ok(file) if file.is_file() => {
            Product::of_file(path).is_ok_and(|ours| ours.is_some_and(|it| it.is_result()))
        }
        _ => false,
    }
}

/// A path or URL for a message. Some tools take keys in the URL.
pub fn shown(place: &Path) -> String {
    redact(&place.to_string_lossy()).into_owned()
}
