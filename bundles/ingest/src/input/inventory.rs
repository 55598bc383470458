//! The first walk: lists and holds the files of the inputs, and reads our own bundles at once.

use std::io::{self, Read};

use inquest_format::archive;
use inquest_model::{Gap, GapKind};
use inquest_parsers::text::Standing;
use jiff::Timestamp;

use super::limits::{BUNDLES, Limits, MIB};
use super::output::Output;
use super::store::{Body, Store};
use super::walk::{self, Content, Label, Visitor};
use super::{Error, Input};

/// A plain file of an input.
pub(super) struct File {
    /// The path that citations give.
    pub path: String,
    /// Its input, and its number among that input's files: how another walk finds it.
    pub id: (usize, usize),
    pub size: u64,
    pub modified: Option<Timestamp>,
    pub body: Body,
    pub is_cut: bool,
    /// How far it is trusted to be a log, by how it was given: piped, alone or among others.
    pub standing: Standing,
    /// For a section of a file, the lines above it.
    pub lines_before: u64,
}

/// What is left to read after the first walk.
#[derive(Default)]
pub(super) struct Inventory {
    pub files: Vec<File>,
    pub folders: Vec<String>,
    pub gaps: Vec<Gap>,
}

impl Inventory {
    pub fn take(inputs: &[Input], limits: Limits, output: &mut Output<'_>) -> Result<Self, Error> {
        let mut taker = Taker {
            inventory: Inventory::default(),
            store: Store::default(),
            output,
            next: (0, 0),
            is_only_input: inputs.len() == 1,
            is_piped: false,
            bundles: Vec::new(),
            buffer: Vec::new(),
            refusal: None,
        };
        for (index, input) in inputs.iter().enumerate() {
            taker.next = (index, 0);
            taker.is_piped = input.is_piped();
            let name = name_among(inputs, input);
            let walked = walk::walk(input, name.as_deref(), limits, &mut taker);
            let walked = taker.refusal.take().map_or(walked, Err);
            walked.map_err(|why| input.error(why))?;
            for (_, reader) in taker.bundles.drain(..) {
                let added = taker.output.add_bundle(reader.finish());
                added.map_err(|why| input.error(why))?;
            }
        }
        // A folder or an archive with one file is a way to name that file.
        if let [file] = &mut taker.inventory.files[..]
            && file.standing == Standing::Unknown
            && inputs.len() == 1
        {
            file.standing = Standing::Alone;
        }
        Ok(taker.inventory)
    }

    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|file| file.size == 0)
    }
}

/// What an input's paths begin with, to tell them from those of the others.
pub(super) fn name_among(inputs: &[Input], input: &Input) -> Option<String> {
    let name = input.file_name();
    let namesakes = inputs.iter().filter(|other| other.file_name() == name);
    match namesakes.count() {
        _ if inputs.len() == 1 => None,
        1 => Some(name),
        _ => Some(input.name().replace('\\', "/").trim_matches('/').to_owned()),
    }
}

struct Taker<'o, 's> {
    inventory: Inventory,
    store: Store,
    output: &'o mut Output<'s>,
    next: (usize, usize),
    is_only_input: bool,
    /// Whether the current input comes through a pipe.
    is_piped: bool,
    /// Our bundles in the current input, each after the path of its top folder with a `/`.
    bundles: Vec<(String, archive::Reader)>,
    buffer: Vec<u8>,
    refusal: Option<String>,
}

impl Visitor for Taker<'_, '_> {
    fn file(&mut self, label: &Label, content: Content<'_>) -> io::Result<()> {
        let id = self.next;
        self.next.1 += 1;
        if self.refusal.is_some() {
            return Ok(());
        }
        if let Some(bundle) = self.bundle_of(&label.path) {
            match content {
                Content::Disk(path) => {
                    self.feed(bundle, &label.path, &mut std::fs::File::open(path)?)
                }
                Content::Stream(reader) => self.feed(bundle, &label.path, reader),
            }
            return Ok(());
        }
        let (body, size, result) = match content {
            Content::Disk(path) => (Body::Disk(path.into()), path.metadata()?.len(), Ok(())),
            Content::Stream(reader) => self.store.keep(reader),
        };
        let file = File {
            path: label.path.clone(),
            id,
            size,
            modified: label.modified,
            body,
            is_cut: result.is_err(),
            standing: match label.is_member {
                false if self.is_piped => Standing::Vouched,
                false if self.is_only_input => Standing::Alone,
                _ => Standing::Unknown,
            },
            lines_before: 0,
        };
        let top = top_of_our_bundle(&file);
        self.inventory.files.push(file);
        if let Some(top) = top {
            self.begin_bundle(top);
        }
        result
    }

    fn folder(&mut self, path: &str) {
        self.inventory.folders.push(path.to_owned());
    }

    fn gap(&mut self, path: &str, kind: GapKind, why: String) {
        self.inventory.gaps.push(Gap::new(None, path, kind, why));
    }
}

impl Taker<'_, '_> {
    fn bundle_of(&self, path: &str) -> Option<usize> {
        let mut bundles = self.bundles.iter();
        bundles.rposition(|(top, _)| path.starts_with(top))
    }

    /// Starts on a bundle, with its files that came so far: one that was unpacked and packed again
    /// has them in any order.
    fn begin_bundle(&mut self, top: String) {
        if self.bundles.len() == BUNDLES {
            self.refusal = Some(format!(
                "has more than the limit of {BUNDLES} bundles; `inquest fleet` takes many incidents"
            ));
            return;
        }
        let input = self.next.0;
        let is_its = |file: &mut File| file.id.0 == input && file.path.starts_with(&top);
        let files: Vec<File> = self.inventory.files.extract_if(.., is_its).collect();
        let is_alone = self.is_only_input && self.bundles.is_empty();
        let prefix = if is_alone && top.matches('/').count() <= 1 {
            ""
        } else {
            &top
        };
        // A bundle counts as one file: none of its lines is in it twice.
        self.output.begin_file(!is_alone);
        let reader = archive::Reader::new(prefix);
        self.bundles.push((top, reader));
        for file in files {
            if self.refusal.is_some() {
                return;
            }
            // One that was dropped is reported as missing from the bundle.
            if let Some(Ok(mut content)) = file.body.open() {
                self.feed(self.bundles.len() - 1, &file.path, &mut content);
            }
        }
    }

    fn feed(&mut self, bundle: usize, path: &str, content: &mut dyn Read) {
        let (top, reader) = &mut self.bundles[bundle];
        let below = path.strip_prefix(top.as_str()).unwrap_or(path);
        let stream = self.output.next_stream();
        let read = reader.entry(
            below,
            content,
            &mut self.buffer,
            stream,
            &mut self.output.records,
        );
        let read = read.map_err(|newer| newer.to_string());
        if let Err(why) = read.and_then(|()| self.output.hold(reader.take_footprint())) {
            self.refusal = Some(why);
        }
    }
}

fn top_of_our_bundle(file: &File) -> Option<String> {
    let top = file.path.strip_suffix(archive::HEADER_FILE)?;
    let mut bytes = Vec::new();
    file.body
        .open()?
        .ok()?
        .take(MIB)
        .read_to_end(&mut bytes)
        .ok()?;
    let is_header = (top.is_empty() || top.ends_with('/')) && archive::is_header(&bytes);
    is_header.then(|| top.to_owned())
}
