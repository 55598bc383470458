//! Reads a bundle of ours in one pass, file by file, in any order.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use inquest_model::footprint;
use inquest_model::{
    Coverage, Evidence, Extent, Gap, GapKind, Listing, NodeFile, Place, Sink, Snapshot, Stream,
};

use super::BUNDLE;
use super::index::{self, FORMAT, HEADER_FILE, Header, INDEX_FILE, Identity, Index, Source};
use super::segment::{Title, for_each_record};
use super::state::{StateFile, StoredFile};
use crate::buffer::refill;

/// Far above any file that we write.
const FILE_BYTES: usize = 128 << 20;
/// Twice what a Kubernetes cluster may have.
const INDEXED_NODES: usize = 10_000;
const NODE_FILES: &str = "files/";

/// A bundle that only a later version can read.
#[derive(Debug, thiserror::Error)]
#[error(
    "this bundle has format {format}, and this inquest reads up to format {FORMAT}; \
     install inquest {version} or later"
)]
pub struct NewerFormat {
    format: u32,
    version: String,
}

pub(super) struct Loaded {
    pub text: String,
    pub is_whole: bool,
}

#[derive(Default)]
struct Node {
    snapshot: Snapshot,
    files: Listing<StoredFile>,
}

/// Takes the files of one bundle, and gives its evidence.
#[derive(Default)]
pub struct Reader {
    prefix: String,
    anonymized: bool,
    index: Option<Index>,
    nodes: BTreeMap<String, Node>,
    /// The nodes' own files, by their path in the bundle.
    texts: HashMap<String, String>,
    /// The hash of each file that came, or none if it has a gap already.
    hashes: HashMap<String, Option<String>>,
    gaps: Vec<Gap>,
    footprint: u64,
}

impl Reader {
    /// Citations give `prefix`, and then the path below the bundle's top folder.
    pub fn new(prefix: &str) -> Reader {
        Reader {
            prefix: prefix.to_owned(),
            ..Reader::default()
        }
    }

    /// Reads one file, named by its path below the top folder. If it is a log, its records go to
    /// the sink as the stream `stream_id`. What cannot be read becomes a gap. One buffer serves
    /// all bundles of an input.
    pub fn entry(
        &mut self,
        path: &str,
        content: &mut dyn Read,
        buffer: &mut Vec<u8>,
        stream_id: u32,
        sink: &mut dyn Sink,
    ) -> Result<(), NewerFormat> {
        let file = self.load(path, content, std::mem::take(buffer));
        if self.take(path, &file.text)? {
            self.segment(path, &file.text, file.is_whole, stream_id, sink);
        }
        *buffer = file.text.into_bytes();
        Ok(())
    }

    /// Reads as many whole lines of a file as there are, and notes its hash.
    pub(super) fn load(
        &mut self,
        path: &str,
        content: &mut dyn Read,
        mut bytes: Vec<u8>,
    ) -> Loaded {
        let trouble = match refill(&mut bytes, content, FILE_BYTES) {
            Err(error) => Some(format!("it is cut or damaged: {error}")),
            Ok(()) if bytes.len() == FILE_BYTES => {
                Some(format!("only its first {} MiB are read", FILE_BYTES >> 20))
            }
            Ok(()) => None,
        };
        let is_whole = trouble.is_none();
        if let Some(why) = trouble {
            self.gap(path, GapKind::Cut, why);
            bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
        }
        let hash = is_whole.then(|| index::hash(&bytes));
        self.hashes.insert(path.to_owned(), hash);
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Loaded { text, is_whole }
    }

    /// Takes in any file but a log, and says whether it is one.
    pub(super) fn take(&mut self, path: &str, text: &str) -> Result<bool, NewerFormat> {
        match below_node(path) {
            None if path == HEADER_FILE && self.admits(path, text) => self.header(text)?,
            None if path == INDEX_FILE && self.admits(path, text) => {
                self.index = serde_json::from_str(text).ok();
            }
            Some(name) if name.starts_with(NODE_FILES) => {
                self.footprint += footprint::of_items(1, text.len(), path);
                self.texts.insert(path.to_owned(), text.to_owned());
            }
            Some(name) if name.ends_with(".json") && self.admits(path, text) => {
                self.state(path, text);
            }
            _ => {}
        }
        Ok(is_log(path))
    }

    /// Whether a JSON file is small enough to parse.
    fn admits(&mut self, path: &str, text: &str) -> bool {
        let objects = footprint::count_objects(text);
        match &objects {
            Ok(items) => {
                self.footprint += footprint::of_items(*items, text.len(), &self.cited(path))
            }
            Err(error) => self.gap(path, GapKind::Failed, error.to_string()),
        }
        objects.is_ok()
    }

    /// About the bytes of memory that the files since the last call have taken.
    pub fn take_footprint(&mut self) -> u64 {
        std::mem::take(&mut self.footprint)
    }

    /// What has come of the snapshots since the last call.
    pub(super) fn take_snapshots(&mut self) -> Vec<Snapshot> {
        let nodes = std::mem::take(&mut self.nodes).into_values();
        nodes.map(|node| self.with_files(node)).collect()
    }

    pub(super) fn take_sources(&mut self) -> Vec<Source> {
        let sources = self.index.as_mut().map(|index| &mut index.sources);
        sources.map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn has_index(&self) -> bool {
        self.index.is_some()
    }

    /// All but the records. Without the index, a gap says that the bundle is cut.
    pub fn finish(mut self) -> Evidence {
        let mut assumptions = Vec::new();
        match self.index.take() {
            Some(index) => {
                self.check_files(&index);
                for node in index.nodes.iter().take(INDEXED_NODES) {
                    let snapshot = &mut self.node(&node.name).snapshot;
                    snapshot.clock_offset = node.clock_offset.or(snapshot.clock_offset);
                }
                self.gaps.extend(index.gaps);
                assumptions = index.assumptions;
            }
            None => {
                let why = "it ends before its index, so any log may lack its end";
                self.gaps.push(Gap::new(None, BUNDLE, GapKind::Cut, why));
            }
        }
        Evidence {
            nodes: self.take_snapshots(),
            gaps: self.gaps,
            assumptions,
            anonymized: self.anonymized,
        }
    }

    fn header(&mut self, text: &str) -> Result<(), NewerFormat> {
        if let Some(Identity {
            format, version, ..
        }) = Identity::read(text.as_bytes())
            && format > FORMAT
        {
            let version = version.escape_debug().to_string();
            return Err(NewerFormat { format, version });
        }
        self.anonymized = serde_json::from_str(text).is_ok_and(|header: Header| header.anonymized);
        Ok(())
    }

    fn state(&mut self, path: &str, text: &str) {
        let cited_as = self.cited(path);
        let Some(mut file) = StateFile::open(&cited_as, text) else {
            return;
        };
        let node = self.node(&file.node);
        // A node's files come in several lists, as the sources that take them finish.
        let earlier = std::mem::take(&mut node.files.items);
        let extent = node.files.extent;
        file.fill(&mut node.snapshot, &mut node.files);
        if !earlier.is_empty() {
            node.files.extent = extent;
            node.files.items.splice(..0, earlier);
        }
        self.footprint = self.footprint.saturating_sub(file.spared);
        if file.damaged {
            self.gap(path, GapKind::Failed, "some of its items cannot be read");
        }
    }

    fn segment(&mut self, path: &str, text: &str, is_whole: bool, id: u32, sink: &mut dyn Sink) {
        let Some((title, lines)) = Title::split(text) else {
            return;
        };
        self.node(&title.node);
        // A cut tar can end a file early with no error.
        let is_whole = is_whole && text.ends_with('\n');
        let stream = Stream {
            id,
            file: self.cited(path),
            origin: title.origin,
            is_stored: true,
            coverage: if is_whole {
                title.coverage
            } else {
                Coverage::Excerpt
            },
        };
        for_each_record(lines, &title.node, |record| sink.record(&stream, record));
    }

    fn check_files(&mut self, index: &Index) {
        let mut has_hole = false;
        for file in &index.files {
            let why = match self.hashes.get(&file.path) {
                None => Some("the index lists it, but the bundle lacks it"),
                Some(Some(hash)) if *hash == file.xxh3 => continue,
                Some(Some(_)) => Some("it differs from its hash in the index"),
                Some(None) => None,
            };
            has_hole |= is_log(&file.path);
            if let Some(why) = why {
                self.gap(&file.path, GapKind::Cut, why);
            }
        }
        if has_hole {
            let why = "a log is missing or changed, so silence proves nothing";
            self.gaps.push(Gap::new(None, BUNDLE, GapKind::Cut, why));
        }
    }

    fn with_files(
        &mut self,
        Node {
            mut snapshot,
            files,
        }: Node,
    ) -> Snapshot {
        snapshot.files.extent = files.extent;
        for file in files.items {
            let StoredFile {
                path,
                modified,
                stored,
            } = file.value;
            let Some(text) = self.texts.remove(&stored) else {
                snapshot.files.extent = Extent::Partial;
                continue;
            };
            let at = Place::first_line(&self.cited(&stored), &text);
            snapshot.files.push(
                NodeFile {
                    path,
                    modified,
                    text,
                },
                at,
            );
        }
        snapshot
    }

    fn node(&mut self, name: &str) -> &mut Node {
        self.nodes.entry(name.to_owned()).or_insert_with(|| {
            self.footprint += footprint::NODE + 2 * name.len() as u64;
            Node {
                snapshot: Snapshot::named(name),
                ..Node::default()
            }
        })
    }

    fn cited(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    fn gap(&mut self, path: &str, kind: GapKind, why: impl Into<String>) {
        self.gaps.push(Gap::new(None, &self.cited(path), kind, why));
    }
}

fn below_node(path: &str) -> Option<&str> {
    Some(path.strip_prefix("nodes/")?.split_once('/')?.1)
}

fn is_log(path: &str) -> bool {
    below_node(path).is_some_and(|name| name.ends_with(".log") && !name.starts_with(NODE_FILES))
}
