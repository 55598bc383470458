//! A snapshot as JSON files with one list item a line, so that a citation is a line.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::schema::Rfc3339;
use inquest_model::{
    Cited, Extent, Host, Listing, Place, Snapshot, Socket, each_listing, footprint,
};
use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A file of the node, as `files.json` lists it.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StoredFile {
    pub path: String,
    #[schemars(with = "Option<Rfc3339>")]
    pub modified: Option<Timestamp>,
    /// Where the bundle has its text.
    pub stored: String,
}

/// A JSON object that is written one member, or one list item, a line.
#[derive(Default)]
pub struct Document(String);

impl Document {
    pub fn value(&mut self, key: &str, value: &impl Serialize) {
        self.key(key);
        self.json(value);
    }

    pub fn list(&mut self, key: &str, items: &[impl Serialize]) {
        self.key(key);
        self.items(items);
    }

    pub fn listing<T: Serialize>(&mut self, key: &str, listing: &Listing<T>) {
        self.key(key);
        self.0.push_str("{\"extent\": ");
        self.json(&listing.extent);
        self.0.push_str(", \"items\": ");
        self.items(&listing.items);
        self.0.push('}');
    }

    pub fn finish(self) -> String {
        format!("{{{}\n}}\n", self.0.strip_prefix(',').unwrap_or_default())
    }

    fn key(&mut self, key: &str) {
        self.0.push_str(",\n");
        self.json(&key);
        self.0.push_str(": ");
    }

    fn items(&mut self, items: &[impl Serialize]) {
        self.0.push('[');
        for (n, item) in items.iter().enumerate() {
            self.0.push_str(if n == 0 { "\n  " } else { ",\n  " });
            self.json(item);
        }
        self.0.push_str(if items.is_empty() { "]" } else { "\n]" });
    }

    fn json(&mut self, value: &impl Serialize) {
        let json = serde_json::to_string(value);
        self.0.push_str(json.as_deref().unwrap_or("null"));
    }
}

/// The documents of one node, by file name less `.json`.
struct Documents<'a> {
    node: &'a str,
    files: Vec<(&'static str, Document)>,
}

impl Documents<'_> {
    fn file(&mut self, name: &'static str) -> &mut Document {
        let found = self.files.iter().position(|(file, _)| *file == name);
        let at = found.unwrap_or_else(|| {
            let mut document = Document::default();
            document.value("node", &self.node);
            self.files.push((name, document));
            self.files.len() - 1
        });
        &mut self.files[at].1
    }

    fn listing<T: Serialize>(&mut self, file: &'static str, key: &str, listing: &Listing<T>) {
        if listing.extent != Extent::NotCollected || !listing.items.is_empty() {
            self.file(file).listing(key, listing);
        }
    }
}

/// The JSON files of all that a snapshot holds but the node's own files, by name less `.json`.
pub fn write(snapshot: &Snapshot) -> Vec<(&'static str, String)> {
    let mut documents = Documents {
        node: &snapshot.node,
        files: Vec::new(),
    };
    if let Some(taken) = &snapshot.taken {
        documents.file("host").value("taken", taken);
    }
    if let Some(offset) = &snapshot.clock_offset {
        documents.file("host").value("clock_offset", offset);
    }
    if snapshot.host.value != Host::default() {
        documents.file("host").value("host", &snapshot.host);
    }
    each_listing!(snapshot, documents.listing, &);
    let files = documents.files.into_iter();
    files.map(|(name, file)| (name, file.finish())).collect()
}

/// The list of the node's own files, if they were collected.
pub fn write_files(node: &str, files: &Listing<StoredFile>) -> Option<String> {
    let mut documents = Documents {
        node,
        files: Vec::new(),
    };
    documents.listing("files", "files", files);
    documents.files.pop().map(|(_, file)| file.finish())
}

/// The schema of each JSON file of a node. It is one for all, because readers go by the key alone.
pub fn schema(generator: SchemaGenerator) -> Schema {
    let mut members = Members {
        generator,
        schemas: BTreeMap::new(),
    };
    members.add::<String>("node");
    members.add::<Rfc3339>("taken");
    members.add::<f64>("clock_offset");
    members.add::<Host>("host");
    members.add::<Listing<StoredFile>>("files");
    let snapshot = Snapshot::default();
    each_listing!(snapshot, members.listing, &);
    json_schema!({
        "$schema": members.generator.settings().meta_schema,
        "type": "object",
        "required": ["node"],
        "properties": members.schemas,
        "$defs": members.generator.definitions(),
    })
}

struct Members {
    generator: SchemaGenerator,
    schemas: BTreeMap<&'static str, Schema>,
}

impl Members {
    fn add<T: JsonSchema>(&mut self, key: &'static str) {
        self.schemas
            .insert(key, self.generator.subschema_for::<T>());
    }

    fn listing<T: JsonSchema>(&mut self, _file: &str, key: &'static str, _: &Listing<T>) {
        self.add::<Listing<T>>(key);
    }
}

/// One JSON file of a node, as it is read.
pub struct StateFile<'a> {
    pub node: String,
    /// Whether any of what it holds could not be read.
    pub damaged: bool,
    /// About the memory that it does not take, though its text would suggest so.
    pub spared: u64,
    cited_as: &'a str,
    text: &'a str,
    members: BTreeMap<String, &'a RawValue>,
    /// The last offset that was looked up, and its line. Items are read in order.
    cursor: (usize, u64),
}

#[derive(Deserialize)]
struct RawListing<'a> {
    #[serde(default)]
    extent: Extent,
    #[serde(default, borrow)]
    items: Vec<&'a RawValue>,
}

impl<'a> StateFile<'a> {
    /// None where it is no file of a snapshot.
    pub fn open(cited_as: &'a str, text: &'a str) -> Option<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        Some(StateFile {
            node: serde_json::from_str(members.get("node")?.get()).ok()?,
            damaged: false,
            spared: 0,
            cited_as,
            text,
            members,
            cursor: (0, 1),
        })
    }

    /// Sets all that the file holds, and leaves the rest.
    pub fn fill(&mut self, snapshot: &mut Snapshot, files: &mut Listing<StoredFile>) {
        if let Some(taken) = self.member("taken") {
            snapshot.taken = taken.value;
        }
        if let Some(offset) = self.member("clock_offset") {
            snapshot.clock_offset = offset.value;
        }
        if let Some(host) = self.member("host") {
            snapshot.host = host;
        }
        each_listing!(snapshot, self.listing, &mut);
        self.listing("files", "files", files);
        if self.members.contains_key("sockets") {
            self.spared = share_owners(&mut snapshot.sockets);
        }
    }

    fn member<T: DeserializeOwned>(&mut self, key: &str) -> Option<Cited<T>> {
        self.cite(self.members.get(key)?)
    }

    fn listing<T: DeserializeOwned>(&mut self, _file: &str, key: &str, listing: &mut Listing<T>) {
        let Some(raw) = self.members.get(key).copied() else {
            return;
        };
        let Ok(raw) = serde_json::from_str::<RawListing<'a>>(raw.get()) else {
            self.damaged = true;
            return;
        };
        let items = raw.items.iter().filter_map(|item| self.cite(item));
        listing.items = items.collect();
        listing.extent = if listing.items.len() == raw.items.len() {
            raw.extent
        } else {
            Extent::Partial
        };
    }

    fn cite<T: DeserializeOwned>(&mut self, raw: &RawValue) -> Option<Cited<T>> {
        let json = raw.get();
        let Ok(value) = serde_json::from_str(json) else {
            self.damaged = true;
            return None;
        };
        let line = self.line_at(json.as_ptr().addr() - self.text.as_ptr().addr());
        let at = Place::new(self.cited_as, line, json.lines().next().unwrap_or_default());
        Some(Cited { value, at })
    }

    fn line_at(&mut self, offset: usize) -> u64 {
        let (from, line) = if offset >= self.cursor.0 {
            self.cursor
        } else {
            (0, 1)
        };
        let between = &self.text.as_bytes()[from..offset];
        let line = line + memchr::memchr_iter(b'\n', between).count() as u64;
        self.cursor = (offset, line);
        line
    }
}

/// Each socket repeats its owner, which would be half of a control plane's snapshot. A connection
/// is never quoted for its owner, so its place loses that too. Gives the footprint that is spared.
fn share_owners(sockets: &mut Listing<Socket>) -> u64 {
    let (mut known, mut spared) = (BTreeMap::new(), 0);
    for Cited { value, at } in &mut sockets.items {
        let is_listening = value.is_listening();
        let Some(owner) = &mut value.owner else {
            continue;
        };
        let Some(first) = known.get(&owner.pid).filter(|first| *first == owner) else {
            known.insert(owner.pid, Arc::clone(owner));
            continue;
        };
        *owner = Arc::clone(first);
        if let Some((own, rest)) = at.text.split_once(",\"owner\":").filter(|_| !is_listening) {
            let objects = footprint::count_objects(rest).unwrap_or(0);
            spared += footprint::of_items(objects, rest.len(), &at.file);
            at.text = own.to_owned();
        }
    }
    spared
}

/// At most so many bytes of a text.
pub fn start_of(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}
