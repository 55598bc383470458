//! One row of the story, and the text of many.

use std::collections::BTreeSet;

use inquest_model::{Basis, Place, Time};
use inquest_redact::redact;
use jiff::Timestamp;

use crate::views::tables::grid::{Grid, span};
use crate::views::timeline::line::{JsonLine, Repeats};
use crate::wording::words::number;

/// How much a row matters. The lighter give way when the story is too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Weight {
    /// What a working node logs all the time. The text has it only when asked.
    SignOfLife,
    Routine,
    /// Trouble that ended.
    Past,
    Milestone,
    Trouble,
    /// The landmarks in time: boots, clock steps and the collection.
    Frame,
}

/// Its strings are redacted.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub first: Option<Time>,
    pub last: Option<Time>,
    pub count: u64,
    pub node: String,
    pub source: String,
    pub text: String,
    pub file: String,
    pub line: u64,
    pub weight: Weight,
    /// Rows of one family can become one: `containers started`, or an episode's kind.
    pub family: String,
    /// Its name in the list that a joined row shows. Episodes have none.
    pub member: Option<String>,
    /// Whether it is trouble that is not known to have ended.
    pub open: bool,
}

/// What happened, without the node and the time.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event {
    pub weight: Weight,
    pub family: &'static str,
    pub member: String,
    pub source: String,
    pub text: String,
}

impl Event {
    /// An event whose source is what it happened to.
    pub fn new(
        weight: Weight,
        family: &'static str,
        source: &str,
        text: impl Into<String>,
    ) -> Event {
        Event {
            weight,
            family,
            member: source.into(),
            source: source.into(),
            text: text.into(),
        }
    }

    pub fn of_member(self, member: &str) -> Event {
        Event {
            member: member.into(),
            ..self
        }
    }

    pub fn row(&self, node: &str, time: Option<Time>, place: &Place) -> Row {
        let clean = |text: &str| redact(text).into_owned();
        Row {
            first: time,
            last: time,
            count: 1,
            node: clean(node),
            source: clean(&self.source),
            text: clean(&self.text),
            file: clean(&place.file),
            line: place.line,
            weight: self.weight,
            family: self.family.to_owned(),
            member: Some(clean(&self.member)),
            open: false,
        }
    }
}

impl Row {
    /// By time, and with no time last. The rest makes it independent of the order of files.
    pub fn order(&self) -> impl Ord + '_ {
        let at = self.first.map_or(Timestamp::MAX, |time| time.at);
        (
            at,
            self.weight != Weight::Frame,
            &self.node,
            &self.file,
            self.line,
            &self.text,
        )
    }

    pub fn json(&self) -> JsonLine<'_> {
        JsonLine {
            time: self.first.and_then(Time::dated),
            node: Some(self.node.as_str()).filter(|node| !node.is_empty()),
            source: &self.source,
            text: &self.text,
            file: &self.file,
            line: self.line,
            repeats: Some(Repeats {
                count: self.count,
                until: self.last.and_then(Time::dated),
            }),
        }
    }

    /// Its text, with how often and how long it happened.
    fn sentence(&self) -> String {
        let lasted = self
            .first
            .zip(self.last)
            .map(|(first, last)| last.at.duration_since(first.at));
        let times = number(self.count);
        match lasted.map_or(0, |lasted| lasted.as_secs().unsigned_abs()) {
            _ if self.count == 1 => self.text.clone(),
            0 => format!("{} ({times}×)", self.text),
            seconds => format!("{} ({times}× in {})", self.text, span(seconds)),
        }
    }
}

/// Drops the domain from the names of the nodes, if they stay distinct.
pub(super) fn shorten_nodes(rows: &mut [Row]) {
    fn short(node: &str) -> &str {
        let is_name = |(_, domain): &(&str, &str)| domain.contains(char::is_alphabetic);
        node.split_once('.')
            .filter(is_name)
            .map_or(node, |(host, _)| host)
    }
    let nodes = BTreeSet::from_iter(rows.iter().map(|row| row.node.as_str()));
    if BTreeSet::from_iter(nodes.iter().copied().map(short)).len() == nodes.len() {
        for row in rows {
            row.node.truncate(short(&row.node).len());
        }
    }
}

/// The rows as a table. The date stands only where it changes.
pub(super) fn text(rows: &[Row]) -> String {
    let mut grid = Grid::new(["TIME (UTC)", "NODE", "SOURCE", "WHAT"]);
    let several_nodes = rows.iter().any(|row| row.node != rows[0].node);
    let mut last_date = String::new();
    for row in rows {
        let time = row.first.map_or_else(String::new, |time| {
            let format = if time.year == Basis::Assumed {
                "????-%m-%d"
            } else {
                "%Y-%m-%d"
            };
            let date = time.at.strftime(format).to_string();
            let shown = if date == last_date { "" } else { &date };
            let text = format!("{shown:10} {}", time.at.strftime("%H:%M:%S"));
            last_date = date;
            text
        });
        let what = format!("{} {}", if row.open { '!' } else { ' ' }, row.sentence());
        let what = if rows.iter().any(|row| row.open) {
            &what
        } else {
            &what[2..]
        };
        grid.push([
            time.as_str(),
            if several_nodes { row.node.as_str() } else { "" },
            &row.source,
            what,
        ]);
    }
    let legend = rows
        .iter()
        .any(|row| row.open)
        .then_some("\n! is trouble that is not known to have ended.\n");
    grid.to_string() + legend.unwrap_or_default()
}
