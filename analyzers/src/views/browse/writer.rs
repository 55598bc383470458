//! Who wrote a record, and the names by which a user or a page asks for them.

use std::sync::Arc;

use inquest_model::components::{Component, Table};
use inquest_model::{Origin, Record, Stream};
use inquest_redact::redact;

use crate::diagnose::{Part, component_of};

/// Who wrote some records of one file. Its strings are redacted.
pub(crate) struct Writer {
    pub file: Arc<str>,
    pub node: String,
    /// Empty where only the file tells.
    pub source: String,
    /// Its service, or the one that systemd speaks of, without `.service`.
    pub unit: Option<String>,
    pub pod: Option<String>,
    pub is_container: bool,
    pub component: Option<Arc<Component>>,
}

impl Writer {
    /// `file` is the stream's, redacted.
    pub(super) fn new(
        table: &Table,
        file: Arc<str>,
        stream: &Stream,
        record: &Record<'_>,
    ) -> Writer {
        let (source, unit) = (record.source(stream), unit_of(stream, record));
        let clean = |text: &str| redact(text).into_owned();
        let log = match &stream.origin {
            Origin::Container(log) => Some(log),
            _ => None,
        };
        let of_unit = || table.of_unit(unit?).cloned();
        Writer {
            file,
            node: clean(record.node),
            source: if source == stream.file {
                String::new()
            } else {
                clean(source)
            },
            unit: unit.map(clean),
            pod: log.and_then(|it| Some(clean(&it.pod.as_ref()?.name))),
            is_container: log.is_some(),
            component: component_of(table, stream, record).or_else(of_unit),
        }
    }

    /// Whether the user means it: by its unit, its program, its pod, or its component's id or role.
    pub fn is(&self, name: &str) -> bool {
        let name = name.trim_end_matches(".service");
        [Some(&self.source), self.unit.as_ref(), self.pod.as_ref()]
            .into_iter()
            .flatten()
            .any(|it| it == name)
            || (self.component.iter()).any(|it| it.id == name || it.role.name() == name)
    }

    /// Whether it writes the log of a component, which may be one that no table knows.
    pub fn is_of(&self, part: &Part) -> bool {
        let is_its = match (&part.container, self.is_container) {
            (Some(container), true) => self.source == *container && self.pod == part.pod,
            (None, false) => self.unit.is_some() && self.unit == part.unit,
            _ => false,
        };
        let is_known = self.component.iter().any(|it| it.id == part.id);
        (self.node == part.node || self.node.is_empty()) && (is_its || is_known)
    }
}

/// A text form of the journal has no fields, and shows systemd's subject only in its words.
pub(super) fn unit_of<'a>(stream: &'a Stream, record: &Record<'a>) -> Option<&'a str> {
    let service = |name: &'a str| name.trim_end_matches([':', '.']).strip_suffix(".service");
    let of_stream = match &stream.origin {
        Origin::Journal { unit } => unit.as_deref().map(|it| it.trim_end_matches(".service")),
        _ => None,
    };
    let named = || record.text.split(' ').take(4).find_map(service);
    let own = match record.program {
        Some("systemd") => record.about_unit.and_then(service).or_else(named),
        _ => record.unit.and_then(service),
    };
    own.or(of_stream)
}
