//! A first look at a file: its kind, the hosts that it names, and what it shows of the date.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;

use inquest_format::written::{Partial, Product};
use inquest_model::{NodeFile, Place, Snapshot};
use inquest_parsers::calendar::{Hints, Stamp};
use inquest_parsers::documents::{Document, Syntax, Unparsed};
use inquest_parsers::journal::{self, Entry, Format, JournalFile, Query};
use inquest_parsers::text::{self, Standing};
use inquest_redact::configuration;
use jiff::Timestamp;

use super::inventory::File;
use super::limits::{DOCUMENT, NODE_FILE};
use super::names::is_localhost;
use super::store::{Body, Sample};
use crate::layouts::Role;

/// How a file is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// The survey took all that it has.
    #[default]
    Done,
    Journal(Format),
    Text,
}

#[derive(Default)]
pub(super) struct Survey {
    pub kind: Kind,
    /// The names in its host column, with the number of lines seen.
    pub hosts: BTreeMap<String, u64>,
    /// The hosts of its prompts.
    pub shell_hosts: BTreeSet<String>,
    /// What `hostname` printed.
    pub hostname: Option<String>,
    pub hints: Hints,
    /// The time of one of its entries.
    pub instant: Option<Timestamp>,
    /// What `date` printed.
    pub date: Option<Timestamp>,
    /// Whether it is a journal that has a boot from its start.
    pub has_boot: bool,
    pub is_certificate: bool,
    /// What it shows as a document, by node.
    pub state: Vec<Snapshot>,
}

impl Survey {
    pub fn of(file: &File, role: &Role, standing: Standing) -> io::Result<Survey> {
        let mut survey = Survey::default();
        match role {
            _ if file.size == 0 && !matches!(role, Role::Manifest(_)) => {}
            Role::Skip => {}
            Role::Config(path) => {
                let state = config(file, path, &whole_text(file, NODE_FILE)?);
                survey.state = vec![state.ok_or_else(unrecognised)?];
            }
            Role::Manifest(path) => {
                let text = whole_text(file, NODE_FILE)?;
                survey.state = document(file, &text, Some(path)).read_as_manifest();
            }
            Role::Container(_) => survey.kind = Kind::Text,
            _ => survey.content(file, role, standing)?,
        }
        Ok(survey)
    }

    fn content(&mut self, file: &File, role: &Role, standing: Standing) -> io::Result<()> {
        let sample = file.body.sample()?;
        // Skip our own reports: they quote logs, and would bring back a fault that is over.
        let name = file.path.rsplit('/').next().unwrap_or_default();
        if Partial::is_hidden_name(name)
            || Product::of_text(&sample.head).is_some_and(|ours| ours.is_result())
        {
            return Ok(());
        }
        if let Some(format) = journal::detect(&sample.head) {
            self.journal(file, format, &sample);
            return Ok(());
        }
        if is_binary(&sample.head) {
            return Err(io::Error::other(
                "not text, a journal or an archive that inquest reads",
            ));
        }
        let must_be_document = *role == Role::Document;
        if let Some(syntax) = Syntax::of(&sample.head)
            && (file.size <= DOCUMENT || must_be_document)
            && (must_be_document || !text::is_export(&sample.head))
        {
            match document(file, &whole_text(file, DOCUMENT)?, None).read(syntax) {
                Ok(state) => self.state = state,
                Err(Unparsed::Malformed(_)) if !must_be_document => {}
                Err(why) => return Err(io::Error::other(why)),
            }
        }
        if !self.state.is_empty() || must_be_document {
            self.hostname = self.state.iter().find_map(|it| it.host.hostname.clone());
            return Ok(());
        }
        let is_recognised = self.text(file, role, &sample);
        if standing == Standing::Vouched || self.kind == Kind::Done {
            return Ok(());
        }
        // Skip scripts: the error messages in their source were never printed.
        if sample.head.starts_with(b"#!") {
            return Err(unrecognised());
        }
        if !is_recognised && sample.head.len() as u64 == file.size {
            let whole = String::from_utf8_lossy(&sample.head);
            if let Some(state) = config(file, &file.path, &whole) {
                *self = Survey::default();
                self.state = vec![state];
            } else if standing == Standing::Unknown && sample.head.len() <= text::SURVEY_BYTES {
                return Err(unrecognised());
            }
        }
        Ok(())
    }

    /// Says whether its start has a line of a log or of a command.
    fn text(&mut self, file: &File, role: &Role, sample: &Sample) -> bool {
        let (start, rest) = sample
            .head
            .split_at(sample.head.len().min(text::SURVEY_BYTES));
        let first = text::survey(start);
        // A file of one word is a host name only if something says so.
        let is_one_word = !start.trim_ascii().iter().any(u8::is_ascii_whitespace);
        let word = is_one_word.then(|| String::from_utf8_lossy(start.trim_ascii()).into_owned());
        let is_called_so = *role == Role::Hostname || is_named_hostname(&file.path);
        self.hostname = if is_one_word {
            word.filter(|word| is_called_so && (1..=253).contains(&word.len()))
        } else {
            first.hostname
        };
        (self.hosts, self.shell_hosts, self.hints) = (first.hosts, first.shell_hosts, first.hints);
        for later in [rest, &sample.tail] {
            let later = text::survey(after_first_line(later));
            for (host, lines) in later.hosts {
                *self.hosts.entry(host).or_default() += lines;
            }
            self.shell_hosts.extend(later.shell_hosts);
        }

        while self.hosts.len() > MOST_HOSTS {
            self.hosts.pop_last();
        }

        let has = |text: &str| memchr::memmem::find(start, text.as_bytes()).is_some();
        self.has_boot =
            !self.hosts.is_empty() && (has("]: Journal started") || has(" kernel: Linux version "));
        self.is_certificate = start.starts_with(b"-----BEGIN ");
        self.date = date(start, *role == Role::Date);
        let is_used_up = is_one_word && (is_called_so || self.date.is_some());
        if !is_used_up && *role != Role::Date {
            self.kind = Kind::Text;
        }
        !first.is_unrecognised
    }

    /// Reads up to the first entry with a real host name. What fails here fails again, with a
    /// gap, when the file is read.
    fn journal(&mut self, file: &File, format: Format, sample: &Sample) {
        self.kind = Kind::Journal(format);
        self.has_boot = format == Format::Binary;
        let mut visit = |entry: &Entry<'_>| {
            self.instant = entry.record.time.map(|time| time.at);
            let Some(host) = entry.record.host else {
                return ControlFlow::Continue(());
            };
            self.hosts.insert(host.to_owned(), 1);
            if is_localhost(host) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let query = Query::default();
        let mut content = match file.body.open() {
            Some(Ok(content)) => BufReader::new(content),
            _ => BufReader::new(Box::new(sample.head.as_slice()) as Box<dyn Read>),
        };
        let mut start = Vec::new();
        if let Some(read) = format.stream_reader() {
            read("", &mut content, &query, &mut visit);
            // The machine may have another name by the end.
            let mut tail = match sample.tail.is_empty() {
                true => sample.head.as_slice(),
                false => after_first_line(&sample.tail),
            };
            read("", &mut tail, &query, &mut |entry| {
                let host = entry.record.host.filter(|_| self.hosts.len() < MOST_HOSTS);
                self.hosts.extend(host.map(|host| (host.to_owned(), 1)));
                ControlFlow::Continue(())
            });
            return;
        }
        let opened = match &file.body {
            Body::Disk(path) => std::fs::File::open(path)
                .ok()
                .and_then(|file| JournalFile::open("", file).ok()),
            _ => {
                let read = content.take(JOURNAL_START).read_to_end(&mut start);
                read.ok()
                    .and_then(|_| JournalFile::from_bytes("", &start).ok())
            }
        };
        journal::read(opened.as_slice(), &query, &mut visit);
    }
}

/// A name that the survey leaves out is still a node when its lines are read.
const MOST_HOSTS: usize = 64;
/// Past the hash tables of the largest journal file, where its entries begin.
const JOURNAL_START: u64 = 16 << 20;

/// Logs may hold stray control bytes, and a crash leaves runs of zeros in them.
fn is_binary(head: &[u8]) -> bool {
    if head.starts_with(&[0xff, 0xfe]) || head.starts_with(&[0xfe, 0xff]) {
        return false;
    }
    let head = head.get(..4096).unwrap_or(head);
    let is_control = |byte: &&u8| matches!(byte, 1..=6 | 14..=26 | 28..=31);
    let controls = head.iter().filter(is_control).count();
    let zeros = head.iter().filter(|&&byte| byte == 0).count();
    controls * 50 > head.len() || zeros * 10 > head.len() * 6 && !head.contains(&b'\n')
}

fn unrecognised() -> io::Error {
    io::Error::other(text::UNRECOGNISED)
}

fn is_named_hostname(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    parts.next().is_some_and(|name| name.contains("hostname")) || parts.next() == Some("hostname")
}

fn after_first_line(bytes: &[u8]) -> &[u8] {
    memchr::memchr(b'\n', bytes).map_or(&[], |at| &bytes[at + 1..])
}

/// The instant that a file gives if it holds nothing else, or else begins with.
fn date(start: &[u8], may_go_on: bool) -> Option<Timestamp> {
    let text = std::str::from_utf8(start).ok()?.trim();
    let mut forms = [Stamp::iso, Stamp::ctime, Stamp::day_first].into_iter();
    // In support-bundle-kit's metadata it is the value of a key.
    let value = text.split_once("bundlecreatedat: ").filter(|_| may_go_on);
    let text = value.map_or(text, |(_, value)| value.trim_start_matches('"'));
    let (stamp, rest) = forms.find_map(|form| form(text))?;
    stamp.instant().filter(|_| may_go_on || rest.is_empty())
}

fn whole_text(file: &File, limit: u64) -> io::Result<String> {
    if file.size > limit {
        let why = format!("larger than the limit of {} MiB for its kind", limit >> 20);
        return Err(io::Error::other(why));
    }
    let no_room = || io::Error::other("the archive is too large to hold it; unpack that first");
    let mut bytes = Vec::new();
    file.body
        .open()
        .ok_or_else(no_room)??
        .take(limit)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn document<'a>(file: &'a File, text: &'a str, node_path: Option<&'a str>) -> Document<'a> {
    Document {
        text,
        file: &file.path,
        node_path,
        // Only a tool that keeps a file's path keeps its time.
        modified: node_path.and(file.modified),
    }
}

/// None unless it is a configuration that we know.
fn config(file: &File, path: &str, text: &str) -> Option<Snapshot> {
    if !configuration::is_known(path, text) {
        return None;
    }
    let text = configuration::masked(path, text)?;
    let at = Place::first_line(&file.path, &text);
    let mut snapshot = Snapshot::default();
    let (path, modified) = (path.to_owned(), None);
    snapshot.files.push(
        NodeFile {
            path,
            modified,
            text,
        },
        at,
    );
    Some(snapshot)
}
