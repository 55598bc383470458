//! One file of an input, or a cited line in its context.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::str::FromStr;

use super::{Records, Row, State};
use crate::Rules;
use crate::views::tables::selection::Unanswered;
use crate::views::terminal::inert;
use crate::views::timeline::{Shelf, push_time};
use crate::wording::{places, quote};

const MOST_CHOICES: usize = 20;

/// How much is shown of each snapshot item next to the cited one.
const NEIGHBOUR: usize = 150;

/// `PATH` or `PATH:LINE`, as a report prints it.
#[derive(Clone, Debug)]
pub struct Place {
    path: String,
    pub(crate) line: Option<u64>,
}

impl FromStr for Place {
    type Err = &'static str;

    /// What is copied from a sentence may bring a comma or backticks along.
    fn from_str(text: &str) -> Result<Place, Self::Err> {
        let text = text.trim().trim_end_matches([',', ':']).trim_matches('`');
        let cited = text
            .rsplit_once(':')
            .and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = cited.unzip();
        let path = path.unwrap_or(text).trim_start_matches("./").to_owned();
        (!path.is_empty())
            .then_some(Place { path, line })
            .ok_or("expected PATH or PATH:LINE")
    }
}

impl Place {
    /// Keeps the records of the files that it may mean.
    pub fn records<'c>(&'c self, rules: &'c Rules, shelf: Box<dyn Shelf>) -> Records<'c> {
        let mut known = HashMap::new();
        Records::new(&rules.components, shelf, move |stream, _, writer| {
            let fits = || places::fit(&writer.file, &self.path).is_some();
            *known.entry(stream.id).or_insert_with(fits)
        })
    }
}

/// A file that has been found.
pub struct Cat<'a> {
    records: &'a Records<'a>,
    state: State<'a>,
    file: String,
    line: Option<u64>,
}

impl<'a> Cat<'a> {
    pub fn find(
        place: &Place,
        evidence: &'a inquest_model::Evidence,
        records: &'a Records<'a>,
    ) -> Result<Cat<'a>, Unanswered> {
        let (state, path) = (State::of(evidence), &place.path);
        let files = BTreeSet::from_iter(records.files().chain(state.files()));
        let fit = |file: &str| places::fit(file, path).or(state.is_at(file, path).then_some(0));
        let best = files.iter().filter_map(|it| fit(it)).min();
        let found = Vec::from_iter(
            files
                .into_iter()
                .filter(|it| best.is_some() && fit(it) == best),
        );
        let why = match found[..] {
            [only] => {
                let file = only.to_owned();
                return Ok(Cat {
                    records,
                    state,
                    file,
                    line: place.line,
                });
            }
            [] => match evidence
                .gaps
                .iter()
                .find(|it| places::fit(&it.source, path).is_some())
            {
                Some(gap) => format!("{} is not read: {}", gap.source, gap.why),
                None => {
                    format!("no file that is read is called `{path}`; `inquest files` lists them")
                }
            },
            _ => {
                let choices = found
                    .iter()
                    .take(MOST_CHOICES)
                    .map(|it| format!("\n  {it}"));
                format!(
                    "`{path}` fits {} files; name one:{}",
                    found.len(),
                    String::from_iter(choices)
                )
            }
        };
        Err(Unanswered::new(why))
    }

    /// Writes all of it, or the cited line with `reach` on each side. The note says what is amiss.
    pub fn write(&self, reach: usize, out: &mut impl Write) -> io::Result<Option<String>> {
        let Some(cited) = self.line else {
            self.write_all(out)?;
            return Ok(self.records.left_out());
        };
        let (rows, _) = self
            .records
            .around(&self.file, cited, reach)
            .unwrap_or_default();
        let logged = rows
            .iter()
            .map(|row| (row.line, self.records.with_prefix(row)));
        let state = self
            .state
            .lines(&self.file, |it| it.abs_diff(cited) <= reach as u64);
        let listed = state.into_iter().map(|it| {
            let fields = it
                .fields
                .iter()
                .map(|(name, value)| format!("{name}: {value}"));
            let text = match (it.fields.is_empty(), it.line == cited) {
                (true, _) => it.text,
                (_, true) => Vec::from_iter(fields).join("\n"),
                (_, false) => quote::cut(&it.text, NEIGHBOUR),
            };
            (it.line, text)
        });
        let mut lines = Vec::from_iter(logged.chain(listed));
        // A paste has both logs and tables. A log alone stays in the order of its times.
        if lines.len() > rows.len() {
            lines.sort_by_key(|it| it.0);
        }
        let shown = lines.iter().map(|it| it.0).filter(|it| *it <= cited).max();
        let width = lines
            .iter()
            .map(|it| it.0.to_string().len())
            .max()
            .unwrap_or(0);
        for (line, text) in &lines {
            let mark = if Some(*line) == shown { '>' } else { ' ' };
            let mut number = line.to_string();
            for part in text.split('\n') {
                writeln!(
                    out,
                    "{mark} {:>width$}  {}",
                    std::mem::take(&mut number),
                    inert(part)
                )?;
            }
        }
        Ok(match shown {
            Some(line) if line == cited => None,
            Some(line) => Some(format!(
                "no record starts at line {cited}; the one before it is at {line}"
            )),
            None => Some(format!("nothing is read at line {cited} of {}", self.file)),
        })
    }

    fn write_all(&self, out: &mut impl Write) -> io::Result<()> {
        let mut state = self
            .state
            .lines(&self.file, |_| true)
            .into_iter()
            .peekable();
        let mut write = |text: &str| {
            text.split('\n')
                .try_for_each(|it| writeln!(out, "{}", inert(it)))
        };
        let flow = self.records.each(
            |writer| *writer.file == *self.file,
            |row| {
                let before = std::iter::from_fn(|| state.next_if(|it| it.line < row.line));
                let mut texts = before
                    .map(|it| it.text)
                    .chain([self.records.with_prefix(&row)]);
                texts
                    .try_for_each(|it| write(&it))
                    .map_or_else(ControlFlow::Break, ControlFlow::Continue)
            },
        );
        flow.break_value().map_or(Ok(()), Err)?;
        state.try_for_each(|it| write(&it.text))
    }
}

impl Records<'_> {
    /// A record as `journalctl` shows it. A container's has only its time before it.
    pub(crate) fn with_prefix(&self, row: &Row<impl AsRef<str>>) -> String {
        let (mut text, writer) = (String::new(), self.writer(row));
        if let Some(time) = row.time {
            push_time(&mut text, time);
            text.push(' ');
        }
        if !writer.is_container && !writer.source.is_empty() {
            let pid = row.pid.map(|pid| format!("[{pid}]")).unwrap_or_default();
            text.extend([&writer.source, &pid, ": "]);
        }
        text + row.text.as_ref()
    }
}
