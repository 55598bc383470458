//! Tells results that are there to be merged from those that an earlier run left in a folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path};

use inquest_format::written::paths;

use super::entries::Entry;
use super::shard::Found;
use crate::fleet::Outcome;

/// Turns each earlier result into [`Found::Earlier`]. One that the user named is always merged.
pub fn pass_over(entries: &[Entry], found: &mut [Found]) {
    let folders = HashSet::<&Path>::from_iter(entries.iter().filter_map(|it| it.folder.as_deref()));
    for folder in folders {
        let is_inside = |index: &usize| entries[*index].folder.as_deref() == Some(folder);
        let inside = Vec::from_iter((0..entries.len()).filter(is_inside));
        let contents = Contents::of(folder, inside.iter().map(|&index| &found[index]));
        let is_earlier = |index: &&usize| match &found[**index] {
            Found::Results(rows) => contents.supersede(rows),
            Found::Incident(_) | Found::Earlier => false,
        };
        for &index in Vec::from_iter(inside.iter().filter(is_earlier)) {
            found[index] = Found::Earlier;
        }
    }
}

/// One note for each entry that was passed over.
pub fn notes(entries: &[Entry], found: &[Found]) -> Vec<String> {
    let all = entries.iter().zip(found);
    let passed_over = all.filter(|(_, found)| matches!(found, Found::Earlier));
    Vec::from_iter(passed_over.map(|(entry, _)| {
        let name = entry.name.display();
        format!("{name} is an earlier result of inquest, and is not counted")
    }))
}

/// What one folder holds.
struct Contents<'a> {
    folder: &'a Path,
    incident_names: HashSet<&'a OsStr>,
    has_readable_incident: bool,
    inputs_of_shards: HashSet<&'a str>,
}

impl<'a> Contents<'a> {
    fn of(folder: &'a Path, found: impl Iterator<Item = &'a Found>) -> Contents<'a> {
        let mut contents = Contents {
            folder,
            incident_names: HashSet::new(),
            has_readable_incident: false,
            inputs_of_shards: HashSet::new(),
        };
        for found in found {
            match found {
                Found::Incident(outcome) => {
                    let name = Path::new(&outcome.input).file_name();
                    contents.incident_names.extend(name);
                    contents.has_readable_incident |= outcome.status.is_some();
                }
                Found::Results(rows) => {
                    let rows = rows.iter().filter(|row| row.is_of_a_shard());
                    let inputs = rows.map(|row| row.input.as_str());
                    contents.inputs_of_shards.extend(inputs);
                }
                Found::Earlier => {}
            }
        }
        contents
    }

    /// Whether these rows are an old result that the rest of the folder replaces.
    fn supersede(&self, rows: &[Outcome]) -> bool {
        let inputs = || rows.iter().map(|row| Path::new(&row.input));
        let parents = HashSet::<&Path>::from_iter(inputs().filter_map(Path::parent));
        let is_here = |name| self.incident_names.contains(name);
        let is_of_this_folder = parents.into_iter().any(|it| self.is_called(it))
            || inputs().filter_map(Path::file_name).any(is_here);
        // A stray log beside the results of shards must not stop their merge.
        if rows.iter().any(Outcome::is_of_a_shard) {
            return is_of_this_folder;
        }
        let is_in_a_shard = |row: &Outcome| self.inputs_of_shards.contains(row.input.as_str());
        is_of_this_folder || self.has_readable_incident || rows.iter().any(is_in_a_shard)
    }

    /// The earlier run may have had another working folder, so the end of the path is enough.
    fn is_called(&self, name: &Path) -> bool {
        let has_name = matches!(name.components().next(), Some(Component::Normal(_)));
        name == self.folder
            || paths::is_same_file(name, self.folder)
            || has_name && (self.folder.canonicalize()).is_ok_and(|full| full.ends_with(name))
    }
}
