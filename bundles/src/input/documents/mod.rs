//! JSON and YAML files that show state: API objects, manifests, service records.
//!
//! Each is known by its shape, so it is read the same in any layout and under any name.

mod api;
mod json;
mod manifest;
mod pod;
mod tools;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use self::json::Fields;
pub use self::manifest::manifest;
use super::limits::DOCUMENT_VALUES;
use crate::commands;
use crate::model::{Place, Snapshot, UNKNOWN_NODE};

const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    Yaml,
}

/// A file that may be a document.
pub(super) struct Document<'a> {
    pub text: &'a str,
    /// The path that citations give.
    pub file: &'a str,
    /// Its path on the node, where the layout tells.
    pub node_path: Option<&'a str>,
    pub modified: Option<Timestamp>,
}

impl Syntax {
    /// The syntax of a file that begins so, if it may be one document.
    pub fn of(head: &[u8]) -> Option<Syntax> {
        let head = String::from_utf8_lossy(head.get(..2048).unwrap_or(head));
        let mut lines = (body(&head).lines().map(str::trim_end))
            .filter(|line| !line.is_empty() && !line.starts_with('#') && *line != "---");
        let first = lines.next()?;
        let keys = ["apiVersion:", "kind:", "metadata:", "items:"];
        if keys.iter().any(|key| first.starts_with(key)) {
            return Some(Syntax::Yaml);
        }
        let opens = ["{\"", "[{", "[ {"].iter().any(|s| first.starts_with(s));
        let alone = lines.next().is_none();
        (matches!(first, "{" | "[" | "[{" | "[ {") || opens && alone).then_some(Syntax::Json)
    }

    fn parse(self, text: &str) -> Result<Value, String> {
        match self {
            Syntax::Json => {
                // An object costs as much memory as about ten plain values.
                let bytes = text.as_bytes();
                let objects = memchr::memchr2_iter(b'{', b'[', bytes).count();
                if objects * 10 + memchr::memchr_iter(b',', bytes).count() > DOCUMENT_VALUES {
                    return Err("its JSON passes the limit on the number of values".into());
                }
                serde_json::from_str(text).map_err(|error| error.to_string())
            }
            Syntax::Yaml => {
                let options = serde_saphyr::options! {
                    with_snippet: false,
                    strict_booleans: true,
                    // As the kubelet does.
                    duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
                };
                let value = serde_saphyr::from_str_with_options(text, options);
                value.map_err(|error| match error.to_string() {
                    why if why.contains("budget") => {
                        "its YAML passes the limit on depth or on nodes".into()
                    }
                    why => why,
                })
            }
        }
    }
}

/// The text after a byte order mark, and after the warnings of a `crictl` that has no endpoint set.
fn body(text: &str) -> &str {
    let mut rest = text.trim_start_matches(BOM);
    while let Some((line, after)) = rest.split_once('\n')
        && (line.starts_with("time=") || line.starts_with("WARN[") || line.starts_with("ERRO["))
        && line.contains("endpoint")
    {
        rest = after;
    }
    rest
}

impl Document<'_> {
    /// The state that it shows as a manifest, whatever it holds.
    pub fn read_as_manifest(&self) -> Vec<Snapshot> {
        let mut found = Found::new(self);
        found.manifest();
        found.nodes.into_values().collect()
    }

    /// The state that it shows, by node; [`UNKNOWN_NODE`] stands for the file's own. Empty if its
    /// shape is not known. The error says why it does not parse.
    pub fn read(&self, syntax: Syntax) -> Result<Vec<Snapshot>, String> {
        let mut found = Found::new(self);
        match syntax.parse(body(self.text)) {
            Ok(value) if manifest::is_static_pod(&value) => found.manifest(),
            Ok(value) => {
                found.value(&value);
                if syntax == Syntax::Json && found.nodes.is_empty() {
                    found.inspected();
                }
            }
            Err(_) if manifest::is_broken_static_pod(self) => found.manifest(),
            Err(why) => return Err(why),
        }
        Ok(found.nodes.into_values().collect())
    }
}

/// The state read from one document so far.
struct Found<'a> {
    document: &'a Document<'a>,
    nodes: BTreeMap<String, Snapshot>,
    /// Where the last citation was, since items are read in their order.
    offset: usize,
    line: u64,
}

impl<'a> Found<'a> {
    fn new(document: &'a Document<'a>) -> Self {
        Found {
            document,
            nodes: BTreeMap::new(),
            offset: 0,
            line: 1,
        }
    }

    fn value(&mut self, value: &Value) {
        if let Some(items) = value.as_array() {
            return items.iter().for_each(|item| self.item(item, ""));
        }
        match value.text("/kind").strip_suffix("List") {
            Some(kind) => (value.list("/items").iter()).for_each(|item| self.item(item, kind)),
            None => self.item(value, ""),
        }
    }

    fn item(&mut self, item: &Value, kind_of_list: &str) {
        match item["kind"].as_str().unwrap_or(kind_of_list) {
            "Pod" => self.pod(item),
            "Node" => self.api_node(item),
            "Event" => self.event(item),
            "CertificateSigningRequest" => self.csr(item),
            _ if item.has("/phase") && item.has("/timestamp") => self.service_record(item),
            _ if item.has("/ifname") && item.has("/addr_info") => self.interface(item),
            _ if item.has("/dst") && item.has("/dev") => self.route(item),
            _ if item.has("/certificateChain") => self.certificate_chain(item),
            _ => {}
        }
    }

    fn inspected(&mut self) {
        let mut snapshot = Snapshot::default();
        if commands::inspect(self.document.text, &self.first_line(), &mut snapshot) {
            *self.own_node() = snapshot;
        }
    }

    fn node(&mut self, name: &str) -> &mut Snapshot {
        let entry = self.nodes.entry(name.to_owned());
        entry.or_insert_with(|| Snapshot::named(name))
    }

    fn own_node(&mut self) -> &mut Snapshot {
        self.node(UNKNOWN_NODE)
    }

    /// The next line that holds a text, or else the last line that was cited.
    fn place(&mut self, needle: &str) -> Place {
        /// Keeps a document full of texts that are written with escapes from taking long.
        const REACH: usize = 128 << 10;
        let text = self.document.text.as_bytes();
        let ahead = text.get(self.offset..).unwrap_or_default();
        let ahead = ahead.get(..REACH).unwrap_or(ahead);
        if let Some(distance) = memchr::memmem::find(ahead, needle.as_bytes()) {
            self.line += memchr::memchr_iter(b'\n', &ahead[..distance]).count() as u64;
            self.offset += distance;
        }
        // A line is followed no further than shows that it is long.
        let (before, after) = text.split_at(self.offset);
        let in_line = |byte: &&u8| **byte != b'\n';
        let back = before
            .iter()
            .rev()
            .take(Place::SHARED + 1)
            .take_while(in_line);
        let on = after.iter().take(Place::SHARED + 1).take_while(in_line);
        let line = &text[self.offset - back.count()..self.offset + on.count()];
        let line = String::from_utf8_lossy(line);
        Place::among(self.document.file, self.line, &line, needle)
    }

    fn first_line(&self) -> Place {
        Place::first_line(self.document.file, self.document.text)
    }
}
