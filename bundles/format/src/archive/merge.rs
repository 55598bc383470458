//! Moves a bundle that arrives as a stream into the one that is being written.

use std::collections::BTreeMap;
use std::io::{self, Read};

use inquest_model::{Coverage, Evidence, Snapshot};

use super::BUNDLE;
use super::index::{HEADER_FILE, is_header};
use super::reader::Reader;
use super::segment::Title;
use super::store::{Job, Segment};
use super::writer::Writer;

/// What a merged bundle brought.
#[derive(Debug)]
pub struct Merged {
    /// Its nodes, under the names that they have now.
    pub nodes: Vec<String>,
    /// Whether it arrived up to its index.
    pub is_whole: bool,
}

struct Merge<'a> {
    writer: &'a Writer,
    label: &'a str,
    reader: Reader,
    /// The new name of each node.
    names: BTreeMap<String, String>,
}

impl Writer {
    /// Adds a `.tar.zst` bundle segment by segment, as far as it goes. Clones of the writer can
    /// merge several at once. `label`, such as the host that it comes from, tells apart nodes
    /// that have the same name.
    ///
    /// A stream that is no bundle, or one of a newer format, gives [`io::ErrorKind::InvalidData`]
    /// and adds nothing. Any other error is the output's.
    pub fn merge(&self, stream: impl Read, label: &str) -> io::Result<Merged> {
        let mut merge = Merge {
            writer: self,
            label,
            reader: Reader::new(""),
            names: BTreeMap::new(),
        };
        let mut archive = tar::Archive::new(zstd::Decoder::new(stream)?);
        let mut entries = archive.entries()?.map_while(Result::ok);
        let header = entries
            .next()
            .map(|mut entry| merge.reader.load(HEADER_FILE, &mut entry, Vec::new()));
        let Some(header) = header.filter(|header| is_header(header.text.as_bytes())) else {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "it sent no bundle",
            ));
        };
        let newer = |error| io::Error::new(io::ErrorKind::InvalidData, error);
        merge
            .reader
            .take(HEADER_FILE, &header.text)
            .map_err(newer)?;
        for mut entry in entries {
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            if let Some((_, path)) = path.split_once('/') {
                merge.entry(path, &mut entry)?;
            }
        }
        merge.finish()
    }
}

/// All but the records of a `.tar.zst` bundle, as far as it goes.
pub fn read_state(stream: impl Read) -> io::Result<Evidence> {
    let mut reader = Reader::new("");
    let mut archive = tar::Archive::new(zstd::Decoder::new(stream)?);
    for mut entry in archive.entries()?.map_while(Result::ok) {
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if let Some((_, path)) = path.split_once('/') {
            let file = reader.load(path, &mut entry, Vec::new());
            reader.take(path, &file.text).map_err(io::Error::other)?;
        }
    }
    Ok(reader.finish())
}

impl Merge<'_> {
    fn entry(&mut self, path: &str, content: &mut dyn Read) -> io::Result<()> {
        let file = self.reader.load(path, content, Vec::new());
        let is_log = self.reader.take(path, &file.text).unwrap_or(false);
        let Some((mut title, lines)) = Title::split(&file.text).filter(|_| is_log) else {
            return Ok(());
        };
        for snapshot in self.reader.take_snapshots() {
            self.snapshot(snapshot)?;
        }
        title.node = self.name(&title.node);
        if !file.is_whole {
            title.coverage = Coverage::Excerpt;
        }
        self.writer.submit(Job::Segment(Segment {
            log: self.writer.next_log(),
            title: Box::new(title),
            lines: lines.to_owned(),
            is_last: true,
        }))
    }

    fn finish(mut self) -> io::Result<Merged> {
        let is_whole = self.reader.has_index();
        let sources = self.reader.take_sources();
        let evidence = std::mem::take(&mut self.reader).finish();
        for snapshot in evidence.nodes {
            self.snapshot(snapshot)?;
        }
        for mut source in sources {
            source.node = self.name(&source.node);
            self.writer.submit(Job::Source(source))?;
        }
        let first = self
            .names
            .values()
            .next()
            .map_or(self.label, String::as_str)
            .to_owned();
        for mut gap in evidence.gaps {
            let renamed = gap.node.as_ref().and_then(|node| self.names.get(node));
            gap.node = renamed
                .cloned()
                .or(gap.node)
                .or_else(|| Some(first.clone()));
            if gap.source == BUNDLE && self.names.is_empty() {
                // No log arrived, and a `bundle` gap would mark all other nodes' logs as cut.
                self.label.clone_into(&mut gap.source);
            }
            self.writer.gap(gap)?;
        }
        for assumption in evidence.assumptions {
            self.writer.assumption(assumption)?;
        }
        Ok(Merged {
            nodes: self.names.into_values().collect(),
            is_whole,
        })
    }

    fn snapshot(&mut self, mut snapshot: Snapshot) -> io::Result<()> {
        snapshot.node = self.name(&snapshot.node);
        self.writer.snapshot(snapshot)
    }

    fn name(&mut self, node: &str) -> String {
        let name = self.names.entry(node.to_owned());
        name.or_insert_with(|| self.writer.claim_node(node, self.label))
            .clone()
    }
}
