//! The one pass over the records. Memory follows the number of distinct things in them.

mod reading;
mod repeats;
mod source;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use inquest_model::components::distributions::{self, Distribution};
use inquest_model::literals::same;
use inquest_model::{Coverage, Gap, GapKind, Record, Sink, Stream, Time};
use inquest_redact::{Handler, Lines};
use jiff::Timestamp;

use self::reading::Reading;
use self::repeats::Repeats;
use self::source::Line;
pub(crate) use self::source::Source;
use crate::diagnose::distribution;
use crate::diagnose::episodes::{Budget, Mark};
use crate::diagnose::flags::Flags;
use crate::diagnose::lives::Lives;
use crate::diagnose::rules::format::{Lasts, Role};
use crate::diagnose::rules::{Matcher, Rules};
use crate::diagnose::signals::{Level, Writer, component_of};

/// The source of the gap that says what gave way to the limits.
pub(super) const ANALYSIS: &str = "analysis";

/// How many lines back the start of a wrapped message is looked for.
const WRAPPED: usize = 3;

/// The most sources that are told apart. Further ones are known only by node and writer.
const MOST_SOURCES: usize = 50_000;

/// Takes an incident's records, and keeps what diagnosis needs of them.
pub struct Scan<'r> {
    pub(crate) rules: &'r Rules,
    pub(crate) at: Option<Timestamp>,
    pub(crate) sources: Vec<Source>,
    pub(crate) files: BTreeSet<Arc<str>>,
    pub(crate) lives: Lives,
    pub(crate) flags: Flags,
    pub(crate) distribution: Option<&'static Distribution>,
    pub(crate) budget: Budget,
    known: HashMap<SourceKey, usize>,
    /// The sources of the current stream, most recent first.
    recent: Vec<Recent>,
    /// Where the current record stands.
    cursor: Mark,
    /// The lines of a paste since the last with a time, newest first: perhaps one wrapped message.
    wrapped: VecDeque<String>,
    repeats: Repeats,
}

#[derive(PartialEq, Eq, Hash)]
struct SourceKey {
    node: Arc<str>,
    name: Arc<str>,
    writer: Writer,
    excerpt: Option<u32>,
}

struct Recent {
    source: usize,
    unit: Option<String>,
    life: Option<usize>,
}

impl<'r> Scan<'r> {
    /// With `at`, later records and a later snapshot are ignored.
    pub fn new(rules: &'r Rules, at: Option<Timestamp>) -> Scan<'r> {
        Scan {
            rules,
            at,
            sources: Vec::new(),
            files: BTreeSet::new(),
            lives: Lives::default(),
            flags: Flags::default(),
            distribution: None,
            budget: Budget::default(),
            known: HashMap::new(),
            recent: Vec::new(),
            cursor: Mark::default(),
            wrapped: VecDeque::new(),
            repeats: Repeats::default(),
        }
    }

    fn advance(&mut self, stream: &Stream, record: &Record<'_>) {
        if self.cursor.position == 0 || self.cursor.stream != stream.id {
            let file: Arc<str> = stream.file.as_str().into();
            self.files.insert(file.clone());
            self.cursor = Mark {
                file,
                stream: stream.id,
                is_whole: stream.coverage != Coverage::Excerpt,
                ..Mark::default()
            };
            self.recent.clear();
            self.wrapped.clear();
            self.saw(distribution::of_stream(stream));
        }
        self.cursor.position += 1;
        self.cursor.line = record.line;
        // A line with no time of its own, such as one of a panic, goes with the line before it.
        // One of `dmesg` or of a journal by uptime is of another log, and may be days older.
        let is_own_entry = record.host.is_some() || record.program == Some("kernel");
        self.cursor.time = record.time.or(self.cursor.time.filter(|_| !is_own_entry));
    }

    fn saw(&mut self, distribution: Option<&'static Distribution>) {
        self.distribution =
            distributions::likeliest(self.distribution.into_iter().chain(distribution));
    }

    fn source_of(&mut self, stream: &Stream, record: &Record<'_>) -> usize {
        let name = record.source(stream);
        let name = if name == stream.file { "" } else { name };
        let is_it = |recent: &Recent| {
            let source = &self.sources[recent.source];
            same(&source.name, name)
                && same(&source.node, record.node)
                && recent.unit.is_some() == record.unit.is_some()
                && (recent.unit.as_deref().zip(record.unit)).is_none_or(|(a, b)| same(a, b))
        };
        if let Some(index) = self.recent.iter().position(is_it) {
            if index > 0 {
                self.recent[..=index].rotate_right(1);
            }
            return self.recent[0].source;
        }

        let mut key = SourceKey {
            node: record.node.into(),
            name: name.into(),
            writer: Writer::of(&self.rules.components, stream, record),
            excerpt: (stream.coverage == Coverage::Excerpt).then_some(stream.id),
        };
        if self.sources.len() >= MOST_SOURCES && !self.known.contains_key(&key) {
            // The kubelet may come after a flood of programs, and must still be heard.
            self.budget.has_merged = true;
            (key.name, key.excerpt) = ("".into(), None);
        }
        let life = (self.lives).of_writer(&self.rules.components, stream, record, key.writer);
        let source = match self.known.get(&key) {
            Some(&source) => source,
            None => self.add_source(key, stream, record),
        };
        if stream.coverage == Coverage::Thinned {
            self.sources[source].coverage = Coverage::Thinned;
        }
        self.recent.truncate(15);
        self.recent.insert(
            0,
            Recent {
                source,
                unit: record.unit.map(str::to_owned),
                life,
            },
        );
        source
    }

    fn add_source(&mut self, key: SourceKey, stream: &Stream, record: &Record<'_>) -> usize {
        self.saw(distributions::of_name(&key.name));
        let mark = Mark {
            node: key.node.clone(),
            ..self.cursor.clone()
        };
        self.sources.push(Source {
            number: self.sources.len(),
            node: key.node.clone(),
            name: key.name.clone(),
            writer: key.writer,
            coverage: stream.coverage,
            component: component_of(&self.rules.components, stream, record),
            redactor: Handler::of(stream, record).map(|it| Box::new(Lines::of(Some(it)))),
            first: mark.clone(),
            last: mark,
            behind: None,
            signals: BTreeMap::new(),
            errors: BTreeMap::new(),
            runs_etcd_copy: false,
        });
        self.known.insert(key, self.sources.len() - 1);
        self.sources.len() - 1
    }

    /// Takes a record of a source, which is redacted if that handles credentials.
    fn take(&mut self, index: usize, stream: &Stream, record: &Record<'_>) {
        let (rules, source, text) = (self.rules, &mut self.sources[index], record.text);
        let (matcher, writer) = (&rules.matcher, source.writer);
        // What a line of unknown origin means depends on those above it.
        let known = (writer != Writer::Unknown).then_some(index);
        let above = self.wrapped.iter().map(String::as_str);
        let reading =
            (self.repeats).reading(text, known, |it| it.fill(matcher, text, writer, above));
        let (mark, level) = (&self.cursor, reading.level.unwrap_or(Level::given(record)));
        let line = Line { mark, text, level };
        for signal in reading.signals() {
            match &source.component {
                Some(component) if matcher.kind(signal.0).id == "flag-logged" => {
                    self.flags.hear(component, mark, text);
                }
                _ => source.fold_signal(matcher, signal, line, &mut self.budget),
            }
        }
        if level == Level::Fatal || (level > Level::Info && !reading.has_signal()) {
            source.fold_error(reading.template(text), line, &mut self.budget);
        }

        let (lives, table, words) = (&mut self.lives, &rules.components, reading.words(text));
        // What systemd says between its fork and its exec comes under the name `(program)`.
        let is_forked = record.program.is_some_and(|it| it.starts_with('('));
        let may_supervise = matches!(writer, Writer::Systemd | Writer::Unknown) || is_forked;
        if may_supervise && lives.hear_of_unit(table, stream, mark, record) {
            return;
        }
        if let Some(life) = self.recent[0].life {
            lives[life].hear(rules, stream, mark, record.pid, words, level);
        }
        if matches!(writer, Writer::Kubelet | Writer::Runtime | Writer::Unknown)
            && let Some(level) = as_complaint(matcher, reading, level)
            && let Some(life) = (reading.pod).get_or_init(|| lives.of_pod(table, stream, record))
        {
            lives[*life].hear_complaint(mark, words, level);
        }
    }

    /// Says what gave way to the limits, if anything did.
    pub(crate) fn gap(&self) -> Option<Gap> {
        let why = "the logs have more distinct things than fit the memory limit, so some are \
            merged or left out; fatal and repeated errors are kept first";
        (self.budget.has_cut()).then(|| Gap::new(None, ANALYSIS, GapKind::Cut, why))
    }
}

/// How grave a line is for the pod that it names. The kubelet logs at its lowest level that it
/// refuses a pod, or that a probe failed.
fn as_complaint(matcher: &Matcher, reading: &Reading, level: Level) -> Option<Level> {
    let kinds = reading.signals().map(|(hit, _)| matcher.kind(hit));
    let troubles = kinds.filter(|kind| kind.role == Role::Trouble);
    let levels = troubles.map(|kind| match kind.lasts {
        Lasts::UntilReversed => Level::Error,
        _ => Level::Warning,
    });
    let level = levels.fold(level, Level::max);
    (level > Level::Info).then_some(level.min(Level::Error))
}

impl Sink for Scan<'_> {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        self.advance(stream, record);
        if let Some(at) = self.at
            && self
                .cursor
                .time
                .and_then(Time::dated)
                .is_none_or(|time| time > at)
        {
            return;
        }
        let index = self.source_of(stream, record);
        let source = &mut self.sources[index];
        if !Arc::ptr_eq(&self.cursor.node, &source.node) {
            self.cursor.node = Arc::clone(&source.node);
        }
        source.extend_to(&self.cursor);
        let writer = source.writer;
        let redacted = source.redactor.as_mut().map(|it| it.redact(record.text));
        if record.time.is_some() {
            self.wrapped.clear();
        }
        match &redacted {
            Some(text) => self.take(index, stream, &Record { text, ..*record }),
            None => self.take(index, stream, record),
        }
        if writer == Writer::Unknown {
            self.wrapped.truncate(WRAPPED - 1);
            (self.wrapped).push_front(redacted.as_deref().unwrap_or(record.text).to_owned());
        }
    }
}
