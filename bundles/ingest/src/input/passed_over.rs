//! Lists the files of other tools' bundles that their layouts do not read.
//!
//! A sosreport has thousands, so each bundle gets one gap, which names where they are. A log may
//! hold the cause, so a further gap names each of those.

use std::collections::{BTreeMap, BTreeSet};

use inquest_model::{Gap, GapKind};

use super::item::Item;
use super::output::PASSED_OVER;

const MOST_NAMES: usize = 6;
const MOST_LOGS: usize = 40;

/// By a bundle's top folder.
#[derive(Default)]
pub(super) struct PassedOver(BTreeMap<String, Unused>);

#[derive(Default)]
struct Unused {
    files: usize,
    /// The entries of the top folder that hold those files.
    entries: BTreeSet<String>,
    logs: Vec<String>,
}

impl PassedOver {
    pub fn add(&mut self, item: &Item) {
        let Some((root, _)) = &item.place else { return };
        let below = item.file.path[root.len()..].trim_start_matches('/');
        let unused = self.0.entry(root.clone()).or_default();
        if item.file.size > 0 && is_log(below) {
            return unused.logs.push(below.to_owned());
        }
        unused.files += 1;
        let entry = below.split_inclusive('/').next();
        unused.entries.extend(entry.map(str::to_owned));
    }

    pub fn gaps(self) -> impl Iterator<Item = Gap> {
        self.0.into_iter().flat_map(|(root, unused)| {
            let source = if root.is_empty() { "input" } else { &root };
            let gap = |count: usize, what: &str, mut names: Vec<String>, most: usize| {
                if names.len() > most {
                    names.splice(most.., ["and others".to_owned()]);
                }
                let plural = if count == 1 { "" } else { "s" };
                let why = format!("{count} {what}{plural} {PASSED_OVER}: {}", names.join(", "));
                (count > 0).then(|| Gap::new(None, source, GapKind::Skipped, why))
            };
            let entries = Vec::from_iter(unused.entries);
            let files = gap(unused.files, "file", entries, MOST_NAMES);
            let logs = gap(unused.logs.len(), "log", unused.logs, MOST_LOGS);
            files.into_iter().chain(logs)
        })
    }
}

/// `frobd.log`, `frobd.log.1`, `frobd-log.txt`, or any file right in a folder of logs.
fn is_log(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let mut words = parts.next().unwrap_or_default().split(['.', '-', '_']);
    let is_of_logs = |folder: &str| folder == "log" || folder.ends_with("logs");
    // The kernel has settings with such names.
    !path.starts_with("proc/")
        && !path.starts_with("sys/")
        && (words.any(|word| matches!(word, "log" | "logs"))
            || parts.next().is_some_and(is_of_logs))
}
