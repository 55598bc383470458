//! Reads what log stores export: rows of JSON or CSV, each around one line of a log.
//!
//! No store is known by name. A row's message and time are found by the names of its columns, the
//! rows are sorted by time, and each message is then read as a line of any other log.

mod json;
mod row;
mod source;
mod table;

use std::collections::HashMap;
use std::io::{self, BufRead};

use inquest_model::{ContainerLog, Coverage, Gap, GapKind, Origin, Sink};

use self::row::Row;
use self::table::Table;
use super::order::Order;
use super::order::spool::{Key, Spool, unpack};
use super::recorder::Recorder;
use super::sieve::{Gate, Standing};
use super::{Context, Reading, Survey, colour};
use crate::calendar::Clock;

/// Further containers share one stream.
const MOST_CONTAINERS: usize = 10_000;

/// A file that is known to be an export.
pub(super) struct Export {
    /// None for JSON.
    table: Option<Table>,
    /// Its first rows.
    sample: Vec<Row>,
}

impl Export {
    pub fn of(start: &str) -> Option<Export> {
        let opens = |starts: &[&str], text: &str| starts.iter().any(|it| text.starts_with(it));
        let text = start.trim_start();
        let inside = text.get(1..).unwrap_or_default().trim_start();
        let is_json = text.starts_with('{') && opens(&["\""], inside)
            || text.starts_with('[') && opens(&["{", "["], inside);
        // Docker's own log has partial lines to join, and a pod's status quotes its last words.
        let is_docker = text.starts_with("{\"log\":") && text.contains("\\n\",\"stream\":");
        if is_docker || is_json && super::lines::head(text, 256).contains("\"apiVersion\"") {
            return None;
        }
        let mut export = Export {
            table: if is_json {
                None
            } else {
                Some(Table::of(start)?)
            },
            sample: Vec::new(),
        };
        let mut sample = Vec::new();
        // The start may end inside a row.
        let unreadable = export.rows(&mut start.as_bytes(), &mut |row| sample.push(row));
        let is_wrapper = |row: &&Row| row.wraps_a_line() && (!is_json || row.stamp().is_some());
        let wrappers = sample.iter().filter(is_wrapper).count();
        let others = sample.len() + 10 * unreadable.unwrap_or(0).saturating_sub(1);
        export.sample = sample;
        (wrappers > 0 && wrappers * 10 >= others).then_some(export)
    }

    /// Gives each row, and then the number of those that could not be read.
    fn rows(&self, input: &mut dyn BufRead, take: &mut dyn FnMut(Row)) -> io::Result<usize> {
        let mut take = |mut row: Row| {
            if let Some(inner) = json::inside(row.message()).filter(Row::wraps_a_line) {
                row.merge(inner);
            }
            take(row);
        };
        match &self.table {
            Some(table) => table.rows(input, &mut take),
            None => json::rows(input, &mut take),
        }
    }

    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        for row in &self.sample {
            let lines = row.message().lines();
            lines.for_each(|line| survey.entry(row.entry(&colour::strip(line))));
        }
        survey
    }

    /// An error comes after all that could be read.
    pub fn read(
        &self,
        input: &mut dyn BufRead,
        standing: Standing,
        context: &Context<'_>,
        reading: &mut Reading,
        sink: &mut dyn Sink,
    ) -> io::Result<()> {
        let mut sorter = Sorter::new(self.is_newest_first());
        let outcome = self.rows(input, &mut |row| sorter.push(&row));
        sorter.spool.close();
        let lost = sorter.spool.loss();
        let unreadable = outcome.as_ref().ok().filter(|rows| **rows > 0);
        let unreadable = unreadable.map(|rows| format!("{rows} of its rows cannot be read"));
        let gap = |why| Gap::new(None, context.file, GapKind::Cut, why);
        reading
            .gaps
            .extend(lost.into_iter().chain(unreadable).map(gap));

        let hints = self.survey().hints;
        let hints = || &hints;
        let clock = Clock::new(context.calendar, context.node, &hints);
        let mut recorder = Recorder::new(context, clock);
        let mut gate = self.gate(standing);
        let mut rows = sorter.spool.into_items();
        for (group, origin) in (0..).zip(sorter.origins) {
            let origin = origin.map_or_else(|| context.origin.clone(), Origin::Container);
            recorder.restart(context.node, &origin);
            // An export holds only the rows that a query matched, so it is an excerpt.
            let stream = reading.stream(context.file, origin, Coverage::Excerpt);
            let mut order = Order::of_text(stream, reading, sink);
            while let Some(mut bytes) = rows.next_if(|key| key.group == group) {
                let row: Row = unpack(&mut bytes).unwrap_or_default();
                for (index, line) in row.message().lines().enumerate() {
                    let line = colour::strip(line);
                    let entry = row.entry(&line);
                    if (entry.unit.is_some() || row.container().is_some() || gate.admits(&line))
                        && let Some(record) = recorder.record(row.line, entry)
                    {
                        order.push(&record, index > 0);
                    }
                }
            }
            order.finish();
        }
        gate.report(context.file, reading);
        reading.assumptions.extend(recorder.clock.assumptions());
        outcome.map(drop)
    }

    fn gate(&self, standing: Standing) -> Gate {
        let messages = Vec::from_iter(self.sample.iter().map(Row::message));
        Gate::of_start(&messages.join("\n"), standing)
    }

    /// Which way the rows of one instant run.
    fn is_newest_first(&self) -> bool {
        let stamps = Vec::from_iter(self.sample.iter().filter_map(Row::stamp));
        let steps = stamps.windows(2).map(|pair| pair[1].order(&pair[0]) as i64);
        steps.sum::<i64>() < 0
    }
}

/// Sorts rows by their container, and then by time.
struct Sorter {
    spool: Spool,
    /// By group. The first is that of the rows of no container.
    origins: Vec<Option<ContainerLog>>,
    groups: HashMap<ContainerLog, u32>,
    last: Key,
    step: i64,
}

impl Sorter {
    fn new(is_newest_first: bool) -> Sorter {
        Sorter {
            spool: Spool::default(),
            origins: vec![None],
            groups: HashMap::new(),
            last: Key::default(),
            step: if is_newest_first { -1 } else { 1 },
        }
    }

    fn push(&mut self, row: &Row) {
        self.last = Key {
            group: row.container().map_or(0, |log| self.group(log)),
            time: (row.stamp().and_then(|it| it.microsecond())).unwrap_or(self.last.time),
            tie: self.last.tie + self.step,
        };
        self.spool.push(self.last, row);
    }

    fn group(&mut self, mut log: ContainerLog) -> u32 {
        if self.groups.len() >= MOST_CONTAINERS && !self.groups.contains_key(&log) {
            log = ContainerLog {
                name: "other containers".into(),
                ..ContainerLog::default()
            };
        }
        *self.groups.entry(log).or_insert_with_key(|log| {
            self.origins.push(Some(log.clone()));
            self.origins.len() as u32 - 1
        })
    }
}
