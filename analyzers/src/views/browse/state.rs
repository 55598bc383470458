//! The files that a snapshot was read from, as lines: its configuration, and the things it lists.

use std::collections::BTreeMap;

use inquest_model::{Cited, Evidence, Item, NodeFile};
use inquest_redact::redact;
use serde_json::Value;

use crate::views::tables::redact_strings;

/// The fields that tell most. The others follow by name.
const FIRST: [&str; 9] = [
    "name",
    "path",
    "address",
    "port",
    "state",
    "active",
    "outcome",
    "owner.name",
    "owner.container_name",
];

/// By the name that citations give each file.
pub(crate) struct State<'e>(BTreeMap<String, File<'e>>);

enum File<'e> {
    Text(&'e Cited<NodeFile>),
    Items(BTreeMap<u64, Item<'e>>),
}

/// A line of such a file, redacted.
pub(crate) struct Line {
    pub line: u64,
    pub text: String,
    /// What it stands for, a field at a time. Those that are empty are left out.
    pub fields: Vec<(String, String)>,
}

impl<'e> State<'e> {
    pub fn of(evidence: &'e Evidence) -> State<'e> {
        let mut files = BTreeMap::<&str, File<'e>>::new();
        for item in evidence.nodes.iter().flat_map(|node| node.items()) {
            let file = files
                .entry(&item.at.file)
                .or_insert(File::Items(BTreeMap::new()));
            if let File::Items(items) = file {
                items.entry(item.at.line).or_insert(item);
            }
        }
        let texts = evidence.nodes.iter().flat_map(|node| &node.files);
        files.extend(texts.map(|it| (it.at.file.as_str(), File::Text(it))));
        State(
            files
                .into_iter()
                .map(|(name, it)| (redact(name).into_owned(), it))
                .collect(),
        )
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether the user means a file by the path that it has on the node.
    pub fn is_at(&self, file: &str, path: &str) -> bool {
        matches!(self.0.get(file), Some(File::Text(it)) if it.path == path)
    }

    /// The lines of a file that pass, in their order.
    pub fn lines(&self, file: &str, takes: impl Fn(u64) -> bool) -> Vec<Line> {
        match self.0.get(file) {
            None => Vec::new(),
            Some(File::Text(file)) => {
                let text = redact(&file.text);
                let lines = (file.at.line.max(1)..).zip(text.lines());
                let line = |(line, text): (u64, &str)| Line {
                    line,
                    text: text.to_owned(),
                    fields: Vec::new(),
                };
                lines.filter(|it| takes(it.0)).map(line).collect()
            }
            Some(File::Items(items)) => {
                let items = items.values().filter(|it| takes(it.at.line));
                items.map(line_of).collect()
            }
        }
    }
}

/// Renders the parsed item. Its source line may be cut, or hold arguments that were removed.
fn line_of(item: &Item<'_>) -> Line {
    let (mut value, mut fields) = (item.json(), Vec::new());
    redact_strings(&mut value);
    flatten("", &value, &mut fields);
    let place = |name: &str| {
        FIRST
            .iter()
            .position(|it| *it == name)
            .unwrap_or(FIRST.len())
    };
    fields.sort_by_key(|(name, _)| place(name));
    let pairs = Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={value}")));
    Line {
        line: item.at.line,
        text: pairs.join("  "),
        fields,
    }
}

fn flatten(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    let inner = |key: &str| format!("{name}.{key}").trim_start_matches('.').to_owned();
    let word = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    let text = match value {
        Value::Null => return,
        Value::Object(all) => {
            return all
                .iter()
                .for_each(|(key, it)| flatten(&inner(key), it, fields));
        }
        Value::Array(all) if all.iter().any(Value::is_object) => {
            return (0..)
                .zip(all)
                .for_each(|(at, it): (u32, _)| flatten(&inner(&at.to_string()), it, fields));
        }
        Value::Array(all) => Vec::from_iter(all.iter().map(word)).join(" "),
        plain => word(plain),
    };
    fields.extend((!text.is_empty()).then(|| (name.to_owned(), text)));
}
