//! The lines of the input that the page carries: around each citation, and at the end of each log.

use std::collections::BTreeMap;

use serde::Serialize;

use super::frame;
use crate::diagnose::Part;
use crate::report::{Citation, Report};
use crate::views::browse::{Casebook, Listed, Row, State};
use crate::views::terminal::inert;
use crate::wording::{quote, templates, words};

/// With the limits of the timeline and the tables, this keeps the page under 3 MB.
const ALL_BYTES: usize = 1_000_000;

/// How much is shown of a cited record, of any other, and of a snapshot item next to a cited one.
const CITED: usize = 8000;
const NEIGHBOUR: usize = 600;
const LISTED: usize = 160;

pub(super) struct Excerpts<'a> {
    casebook: &'a Casebook<'a>,
    report: &'a Report,
    state: State<'a>,
    /// By the place of a citation, or by the name of a log.
    pub all: BTreeMap<String, Vec<Line>>,
    size: usize,
}

#[derive(Serialize)]
pub(super) struct Line {
    line: u64,
    /// Its time and its writer.
    head: String,
    text: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cited: bool,
    /// Of a cited thing that a snapshot lists.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields: Vec<(String, String)>,
}

impl<'a> Excerpts<'a> {
    pub fn new(casebook: &'a Casebook<'a>, report: &'a Report) -> Excerpts<'a> {
        Excerpts {
            casebook,
            report,
            state: casebook.state(),
            all: BTreeMap::new(),
            size: 0,
        }
    }

    /// A cited line, as its header and the rest. A line of JSON says less than its summary does, and
    /// is left to the dialog.
    pub fn quote(&self, citation: &Citation, is_whole: bool) -> (String, String) {
        let text = match is_whole.then(|| self.casebook.cited(citation)).flatten() {
            Some(row) => quote::with_its_end(&row.text, CITED),
            None if citation.is_of_state() => String::new(),
            None => citation.text.clone(),
        };
        let header = text
            .strip_suffix(templates::message(&text))
            .unwrap_or_default();
        (header.to_owned(), text[header.len()..].to_owned())
    }

    pub fn add_context(&mut self, citation: &Citation, reach: usize) {
        let place = inert(&self.report.place(citation)).into_owned();
        if self.size >= ALL_BYTES || self.all.contains_key(&place) {
            return;
        }
        let (file, cited) = (&citation.file, citation.line);
        let listed = self
            .state
            .lines(file, |it| it.abs_diff(cited) <= reach as u64);
        let around = self.casebook.records.around(file, cited, reach);
        let rows = around.filter(|(rows, at)| rows[*at].has_line(cited) || listed.is_empty());
        let lines = match rows {
            Some((rows, _)) => {
                Vec::from_iter(rows.iter().map(|it| self.line(it, it.has_line(cited))))
            }
            None => {
                let line = |it: Listed| {
                    let cited = it.line == cited;
                    let fields = it.fields.iter().filter(|_| cited);
                    Line {
                        line: it.line,
                        head: String::new(),
                        text: shown(
                            &quote::cut(&it.text, if cited { CITED } else { LISTED }),
                            CITED,
                        ),
                        cited,
                        fields: fields
                            .map(|(name, value)| (shown(name, 80), shown(value, CITED)))
                            .collect(),
                    }
                };
                listed.into_iter().map(line).collect()
            }
        };
        self.add(place, lines);
    }

    /// Gives its name, if it has records and there is room.
    pub fn add_log(&mut self, part: &Part, count: usize) -> Option<String> {
        let rows = (self.size < ALL_BYTES).then(|| self.casebook.last_of(part, count))?;
        let file = &self.casebook.records.writer(rows.last()?).file;
        let name = format!("The end of {} in {}", part.id, self.report.short_name(file));
        let name = inert(&(name + &words::on(&part.node))).into_owned();
        let lines = rows.iter().map(|it| self.line(it, false)).collect();
        self.add(name.clone(), lines);
        Some(name)
    }

    fn add(&mut self, name: String, lines: Vec<Line>) {
        self.size += frame::embedded(&lines).len();
        self.all.insert(name, lines);
    }

    fn line(&self, row: &Row, cited: bool) -> Line {
        let time = row
            .time
            .map(|it| it.at.strftime("%H:%M:%S%.3f ").to_string());
        let source = &self.casebook.records.writer(row).source;
        Line {
            line: row.line,
            head: time.unwrap_or_default() + &shown(source, 60),
            text: shown(&row.text, if cited { CITED } else { NEIGHBOUR }),
            cited,
            fields: Vec::new(),
        }
    }
}

fn shown(text: &str, bytes: usize) -> String {
    Vec::from_iter(quote::with_its_end(text, bytes).split('\n').map(inert)).join("\n")
}
