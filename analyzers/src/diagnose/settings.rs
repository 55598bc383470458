//! A manifest or a configuration file as a set of settings, so that their order and layout do not
//! count, and so that a file which no longer parses can be compared too.

use std::collections::{BTreeMap, BTreeSet};

use inquest_model::{Cited, NodeFile, Place, Snapshot};

use crate::diagnose::episodes::Sighting;
use crate::wording::quote;

/// Where the collector keeps the firewall's rules.
pub(crate) const FIREWALL: &str = "/run/inquest/";

const LONGEST: usize = 400;

#[derive(Clone)]
pub(crate) struct Setting {
    /// Like `--max-pods=3` or `image: etcd`.
    pub text: String,
    pub sighting: Sighting,
}

/// The settings of one name in which a file differs from others. One side may be empty.
#[derive(Clone, Default)]
pub(crate) struct Difference {
    pub own: Vec<Setting>,
    pub theirs: Vec<Setting>,
}

impl Setting {
    pub fn new(node: &Snapshot, text: &str, at: &Place) -> Setting {
        Setting {
            text: quote::cut(text, LONGEST),
            sighting: Sighting::of_state(&node.node, at, node.taken),
        }
    }

    /// `--max-pods` of `--max-pods=3`, and `image` of `"image": "x"`.
    pub fn name(&self) -> &str {
        let name = self.text.trim_start_matches(['"', '\'']);
        name.split(['=', ':', ' ', '"']).next().unwrap_or(name)
    }

    /// Empty for a switch.
    pub fn value(&self) -> &str {
        let rest = self.text.split_once(self.name()).map_or("", |it| it.1);
        let rest = rest.trim_start_matches(['"', '\'']).trim_start();
        let rest = rest.strip_prefix(['=', ':']).unwrap_or(rest);
        rest.trim().trim_matches(['"', '\''])
    }
}

pub(crate) fn of_file(node: &Snapshot, file: &Cited<NodeFile>) -> Vec<Setting> {
    let mut settings = Vec::new();
    // Redact the whole file first: a secret may not be recognised from one line or a piece of it.
    let text = quote::redact(&file.text);
    for (offset, line) in (0..).zip(text.lines()) {
        for piece in pieces(&file.path, line.trim()) {
            let words = Vec::from_iter(piece.split_whitespace()).join(" ");
            let words = words.trim_start_matches("- ").trim_end_matches(',');
            if words.contains(char::is_alphanumeric) {
                let at = Place {
                    file: file.at.file.clone(),
                    line: file.at.line + offset,
                    text: quote::cut(piece, LONGEST),
                };
                settings.push(Setting::new(node, words, &at));
            }
        }
    }
    settings
}

/// The settings of the file at `path`; empty if the snapshot lacks it.
pub(crate) fn at_path(node: &Snapshot, path: &str) -> Vec<Setting> {
    let file = node.files.iter().find(|it| it.path == path);
    file.map(|it| of_file(node, it)).unwrap_or_default()
}

/// The settings in which `own` differs from all `others`, less those that vary among the others.
/// `neutral` masks what is specific to a node, such as its name.
pub(crate) fn differences(
    own: &[Setting],
    others: &[Vec<Setting>],
    neutral: impl Fn(&str) -> String,
) -> Vec<Difference> {
    let by_text = |settings: &[Setting]| {
        BTreeMap::from_iter(
            settings
                .iter()
                .rev()
                .map(|it| (neutral(&it.text), it.clone())),
        )
    };
    let (own, others) = (
        by_text(own),
        Vec::from_iter(others.iter().map(|it| by_text(it))),
    );
    let all_have = |text: &String| others.iter().all(|it| it.contains_key(text));
    let disputed = others.iter().flatten().filter(|(text, _)| !all_have(text));
    let varying = BTreeSet::from_iter(disputed.map(|(_, it)| it.name()));

    let mut by_name = BTreeMap::<&str, Difference>::new();
    for (_, setting) in own.iter().filter(|(text, _)| !all_have(text)) {
        by_name
            .entry(setting.name())
            .or_default()
            .own
            .push(setting.clone());
    }
    let theirs = others.first().into_iter().flatten();
    for (_, setting) in theirs.filter(|(text, _)| !own.contains_key(*text)) {
        by_name
            .entry(setting.name())
            .or_default()
            .theirs
            .push(setting.clone());
    }
    by_name.retain(|name, _| !varying.contains(name));
    by_name.into_values().collect()
}

/// The settings in a line.
fn pieces<'a>(path: &str, line: &'a str) -> Vec<&'a str> {
    if path.starts_with(FIREWALL) {
        // Skip the rules of kube-proxy and the CNI, which change with the pods, and nft's copy.
        let blocks = line.contains("-j DROP") || line.contains("-j REJECT");
        let is_managed = ["KUBE-", "cali", "CILIUM"]
            .iter()
            .any(|it| line.contains(it));
        Vec::from_iter((blocks && !is_managed).then_some(line))
    } else if line.starts_with(['#', ';']) || path == "/proc/swaps" {
        Vec::new()
    } else if line.starts_with(['{', '"']) && line.contains("{\"") {
        line.split([',', '{', '}', '[', ']'])
            .flat_map(|it| it.split("\\n"))
            .collect()
    } else if path == "/proc/cmdline" || line.starts_with("ExecStart=") {
        line.split(' ').collect()
    } else if let Some(at) = line.find("=\"--").or(line.find("=--")) {
        line[at + 1..].split([' ', '"']).collect()
    } else {
        vec![line]
    }
}
