//! JSON and YAML files that show state: API objects, manifests, service records.
//!
//! Each is known by its shape, so it is read the same in any layout and under any name.

mod api;
mod manifest;
mod pod;
mod syntax;
mod talos;
mod tools;

use std::collections::BTreeMap;

use inquest_model::footprint::NODES;
use inquest_model::{Place, Snapshot, UNKNOWN_NODE};
use jiff::Timestamp;
use serde_json::Value;

pub use self::manifest::manifest;
pub use self::syntax::{Syntax, Unparsed};
use crate::commands;
use crate::json::Fields;

/// A file that may be a document.
pub struct Document<'a> {
    pub text: &'a str,
    /// The path that citations give.
    pub file: &'a str,
    /// Its path on the node, where the layout tells.
    pub node_path: Option<&'a str>,
    pub modified: Option<Timestamp>,
}

impl Document<'_> {
    /// The state that it shows as a manifest, whatever it holds.
    pub fn read_as_manifest(&self) -> Vec<Snapshot> {
        let mut found = Found::new(self);
        found.manifest();
        found.nodes.into_values().collect()
    }

    /// The state that it shows, by node; [`UNKNOWN_NODE`] stands for the file's own. Empty if its
    /// shape is not known.
    pub fn read(&self, syntax: Syntax) -> Result<Vec<Snapshot>, Unparsed> {
        let mut found = Found::new(self);
        match syntax.parse(syntax::body(self.text)) {
            Ok(values) if matches!(&values[..], [only] if manifest::is_static_pod(only)) => {
                found.manifest();
            }
            // A pod with no status is a manifest, and says nothing of what runs.
            Ok(values) if values.iter().any(manifest::is_static_pod) => {}
            Ok(values) => {
                values.iter().for_each(|value| found.value(value));
                if found.nodes.is_empty() {
                    found.inspected(&values);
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
            // A list from a typed client has no kind, and neither have its items.
            None if value.has("/items") => {
                (value.list("/items").iter()).for_each(|item| self.item(item, ""));
            }
            None => self.item(value, ""),
        }
    }

    fn item(&mut self, item: &Value, kind_of_list: &str) {
        match item["kind"].as_str().unwrap_or(kind_of_list) {
            "Pod" => self.pod(item),
            "Node" => self.api_node(item),
            "Event" => self.event(item),
            "CertificateSigningRequest" => self.csr(item),
            kind @ ("ClusterOperator" | "MachineConfigPool") => self.conditions(kind, item),
            "" if item.has("/status/nodeInfo") => self.api_node(item),
            "" if item.has("/spec/containers") && item.has("/status/phase") => self.pod(item),
            "" if item.has("/metadata/type") => self.talos_resource(item),
            "" if item.text("/status/conditions/0/type") == "RuntimeReady" => self.runtime(item),
            _ if item.has("/phase") && item.has("/timestamp") => self.service_record(item),
            _ if item.has("/ifname") && item.has("/addr_info") => self.interface(item),
            _ if item.has("/dst") && item.has("/dev") => self.route(item),
            _ if item.has("/certificateChain") => self.certificate_chain(item),
            _ => {}
        }
    }

    fn inspected(&mut self, values: &[Value]) {
        let mut snapshot = Snapshot::default();
        if commands::inspect(
            values,
            self.document.text,
            &self.first_line(),
            &mut snapshot,
        ) {
            *self.own_node() = snapshot;
        }
    }

    fn node(&mut self, name: &str) -> &mut Snapshot {
        // One more than the limit is enough for the input to be refused.
        let has_room = self.nodes.len() <= NODES + 1 || self.nodes.contains_key(name);
        let name = if has_room { name } else { UNKNOWN_NODE };
        let entry = self.nodes.entry(name.to_owned());
        entry.or_insert_with(|| Snapshot::named(name))
    }

    fn own_node(&mut self) -> &mut Snapshot {
        self.node(UNKNOWN_NODE)
    }

    /// The next line that holds a text, or else the last line that was cited.
    fn place(&mut self, needle: &str) -> Place {
        /// Bounds the search, since a string that is written with escapes is never found.
        const REACH: usize = 128 << 10;
        let text = self.document.text.as_bytes();
        let ahead = text.get(self.offset..).unwrap_or_default();
        let ahead = ahead.get(..REACH).unwrap_or(ahead);
        if let Some(distance) = memchr::memmem::find(ahead, needle.as_bytes()) {
            self.line += memchr::memchr_iter(b'\n', &ahead[..distance]).count() as u64;
            self.offset += distance;
        }
        // Look for the line's ends only far enough to know that it is too long to quote.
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
