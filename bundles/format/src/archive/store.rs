//! The writer's own thread: it cleans, names, packs and writes each file, and keeps the index.
//!
//! Under a size limit, segments are written at once while plenty of room is left. The rest wait
//! in the [`Hold`], where they can still be thinned, so that no log is read twice.

use std::collections::HashMap;
use std::io::{self, Write};
use std::mem::take;

use inquest_model::{Assumption, Gap, GapKind, Listing, Snapshot};
use inquest_redact::{Redactor, describe_left_out};

use super::authors::Authors;
use super::clean::pack::{Archive, END_BYTES, Packed};
use super::clean::{Clean, Cleaner};
use super::hold::{Held, Hold};
use super::index::{File, HEADER_FILE, Header, INDEX_FILE, Index, Node, Source};
use super::names::{self, Names};
use super::options::{Options, Summary};
use super::segment::Title;
use super::state::{self, StoredFile};

/// The most that waits in memory.
const HOLD_BYTES: u64 = 20_000_000;
/// Room for an index that holds nothing but one gap.
const LEAST_INDEX_BYTES: u64 = 1024;
/// Room for a file's line in the compressed index, on the generous side.
const INDEX_LINE_BYTES: u64 = 64;

/// Tells the logs of one bundle apart.
pub type LogId = u64;

/// Something to add to the bundle.
pub enum Job {
    Snapshot(Box<Snapshot>),
    Segment(Segment),
    Gap(Gap),
    Assumption(Assumption),
    Source(Source),
    ClockOffset(String, f64),
}

/// A part of a log, as it was collected.
pub struct Segment {
    pub log: LogId,
    pub title: Box<Title>,
    pub lines: String,
    pub is_last: bool,
}

pub struct Store {
    archive: Archive,
    cleaner: Cleaner,
    names: Names,
    /// All its strings are clean.
    index: Index,
    authors: HashMap<LogId, Authors>,
    hold: Hold,
    /// What files may still take, the index too.
    room: u64,
}

impl Store {
    pub fn new(out: Box<dyn Write + Send>, options: Options) -> io::Result<Store> {
        let header = Header {
            created: options.created,
            anonymized: options.anonymized || options.anonymizer.is_some(),
            options: options.settings,
            ..Header::current()
        };
        let mut cleaner = Cleaner::new(Redactor::keyed(), options.anonymizer, options.whole_units);
        let header = cleaner.json(&(serde_json::to_string_pretty(&header)? + "\n"));
        let folder = match options.name.as_str() {
            "" => "bundle".to_owned(),
            name => names::safe(cleaner.text(name).as_str()),
        };
        let modified = options.created.unwrap_or_default();
        let mut store = Store {
            archive: Archive::new(out, options.packing, folder, modified)?,
            cleaner,
            names: Names::default(),
            index: Index::default(),
            authors: HashMap::new(),
            hold: Hold::new(options.wordings.as_ref()),
            room: options
                .max_size
                .unwrap_or(u64::MAX)
                .saturating_sub(END_BYTES),
        };
        if !store.add(HEADER_FILE.to_owned(), &header)? {
            let why = "--max-size is too small for even an empty bundle";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        Ok(store)
    }

    /// `waiting` gives the next job if that is a segment, and is there already.
    pub fn run(&mut self, job: Job, waiting: impl FnMut() -> Option<Segment>) -> io::Result<()> {
        match job {
            Job::Snapshot(mut snapshot) => {
                self.cleaner.commands_of(&mut snapshot);
                return self.snapshot(&snapshot);
            }
            Job::Segment(segment) => return self.segments(segment, waiting),
            Job::Gap(gap) => self.index.gaps.extend(self.cleaner.value(&gap)),
            Job::Assumption(it) => self.index.assumptions.extend(self.cleaner.value(&it)),
            Job::Source(source) => self.index.sources.extend(self.cleaner.value(&source)),
            Job::ClockOffset(node, seconds) => {
                let node = self.cleaner.text(&node);
                self.node(node.as_str()).clock_offset = Some(seconds);
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Summary> {
        for (node, counts) in take(&mut self.cleaner.left_out) {
            if let Some(why) = describe_left_out(counts) {
                let node = Some(node.as_str()).filter(|node| !node.is_empty());
                let why = why + "; --unit takes one whole";
                let gap = Gap::new(node, super::CREDENTIALS, GapKind::Skipped, why);
                self.index.gaps.extend(self.cleaner.value(&gap));
            }
        }
        let mut room = self.room;
        let (index, packed) = loop {
            self.hold.shrink(room, self.room, &mut self.archive)?;
            let mut index = self.index.clone();
            index
                .files
                .extend(self.hold.segments().map(|held| held.file.clone()));
            index.gaps.extend(self.hold.gaps());
            let packed = self.pack_index(&index)?;
            let over = (self.hold.cost() + packed.cost()).saturating_sub(self.room);
            if over == 0 {
                break (index, packed);
            }
            if self.hold.cost() == 0 {
                let why = "--max-size leaves no room for its logs or its index";
                let gaps = vec![Gap::new(None, super::BUNDLE, GapKind::Cut, why)];
                let index = Index {
                    gaps,
                    ..Index::default()
                };
                break (index.clone(), self.pack_index(&index)?);
            }
            // Each log that goes also shortens the index, so half a step may be enough.
            room = self.hold.cost().saturating_sub(over.div_ceil(2));
        };
        for held in self.hold.segments() {
            self.archive.write(&held.packed)?;
        }
        self.archive.write(&packed)?;
        let counts = index.files.iter().flat_map(|file| file.redacted.values());
        Ok(Summary {
            size: self.archive.finish()?,
            redactions: counts.sum(),
            gaps: index.gaps,
            anonymizer: self.cleaner.into_anonymizer(),
        })
    }

    fn pack_index(&mut self, index: &Index) -> io::Result<Packed> {
        let json = self.cleaner.json_of_clean_parts(&index.to_json());
        self.archive.pack(INDEX_FILE, &json)
    }

    fn snapshot(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        let node = self.cleaner.text(&snapshot.node);
        let node = node.as_str();
        self.node(node);
        let mut left_out = 0;
        for (name, json) in state::write(snapshot) {
            let (path, json) = (self.names.state(node, name), self.cleaner.json(&json));
            left_out += u32::from(!self.add(path, &json)?);
        }

        let mut stored = Listing::whole([]);
        stored.extent = snapshot.files.extent;
        for file in &snapshot.files {
            let path = self.cleaner.text(&file.path).as_str().to_owned();
            stored.items.push(
                StoredFile {
                    stored: self.names.node_file(node, &path),
                    path,
                    modified: file.modified,
                }
                .into(),
            );
        }
        if let Some(json) = state::write_files(node, &stored) {
            let path = self.names.state(node, "files");
            let json = self.cleaner.json_of_clean_parts(&json);
            left_out += u32::from(!self.add(path, &json)?);
        }
        for (file, stored) in snapshot.files.iter().zip(stored.items) {
            let text = self.cleaner.text(&file.text);
            left_out += u32::from(!self.add(stored.value.stored, &text)?);
        }
        if left_out > 0 {
            let why = format!("{left_out} of its files were left out to fit --max-size");
            self.index
                .gaps
                .push(Gap::new(Some(node), "snapshot", GapKind::Cut, why));
        }
        Ok(())
    }

    /// Packs each segment on a second thread, while this one cleans the next.
    fn segments(
        &mut self,
        first: Segment,
        mut waiting: impl FnMut() -> Option<Segment>,
    ) -> io::Result<()> {
        let (mut cleaner, mut authors) = (take(&mut self.cleaner), take(&mut self.authors));
        let mut clean = |segment: Segment| {
            let mut open = authors.remove(&segment.log).unwrap_or_default();
            let clean = cleaner.segment(&segment.title, &segment.lines, &mut open);
            if !segment.is_last {
                authors.insert(segment.log, open);
            }
            clean
        };
        let mut ready = Some(clean(first));
        while let Some(last) = ready.take() {
            let (mut last, mut outcome) = (Some(last), Ok(()));
            let mut pack = || {
                if let Some((title, text)) = last.take() {
                    outcome = self.segment(title, &text);
                }
            };
            std::thread::scope(|scope| {
                // Spawn the helper before `waiting` wakes the source, so that this short job gets
                // the idle core first and then frees it.
                let helper = std::thread::Builder::new().spawn_scoped(scope, &mut pack);
                ready = waiting().map(&mut clean);
                // Join it, so that the next helper reuses its malloc arena.
                if let Ok(Err(panic)) = helper.map(|it| it.join()) {
                    std::panic::resume_unwind(panic);
                }
            });
            // If no thread could start, as on a node out of pids, the packing happens here.
            pack();
            outcome?;
        }
        (self.cleaner, self.authors) = (cleaner, authors);
        Ok(())
    }

    fn segment(&mut self, title: Title, text: &Clean) -> io::Result<()> {
        self.node(&title.node);
        let path = self.names.segment(&title);
        let packed = self.archive.pack(&path, text)?;
        let file = File::of(path, text);
        if self.hold.cost() == 0 && self.fits(packed.cost() + HOLD_BYTES) {
            return self.write(file, &packed);
        }
        self.hold.push(Held::new(file, packed, title));
        if self.hold.cost() > HOLD_BYTES {
            self.hold
                .shrink(HOLD_BYTES / 20 * 19, self.room, &mut self.archive)?;
        }
        Ok(())
    }

    fn node(&mut self, name: &str) -> &mut Node {
        let nodes = &mut self.index.nodes;
        let at = nodes
            .iter()
            .position(|node| node.name == name)
            .unwrap_or_else(|| {
                nodes.push(Node {
                    name: name.to_owned(),
                    clock_offset: None,
                });
                nodes.len() - 1
            });
        &mut nodes[at]
    }

    /// Writes a file if there is room for it, and says whether there was.
    fn add(&mut self, path: String, text: &Clean) -> io::Result<bool> {
        let packed = self.archive.pack(&path, text)?;
        let fits = self.fits(packed.cost());
        if fits {
            self.write(File::of(path, text), &packed)?;
        }
        Ok(fits)
    }

    fn fits(&self, cost: u64) -> bool {
        cost + LEAST_INDEX_BYTES + INDEX_LINE_BYTES * self.index.files.len() as u64 <= self.room
    }

    fn write(&mut self, file: File, packed: &Packed) -> io::Result<()> {
        self.room -= packed.cost();
        self.index.files.push(file);
        self.archive.write(packed)
    }
}
