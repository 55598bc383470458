//! The text that a family reads, and where what it finds goes.

use std::collections::BTreeMap;

use inquest_model::{Extent, Place, Snapshot};

use super::merge::Merge;
use super::{Index, Invocation};
use crate::calendar::Hints;

/// A line that is not blank, without its indentation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Line {
    /// Where it starts in the original file.
    pub number: u64,
    pub text: String,
    pub indent: usize,
    pub after_blank: bool,
}

/// The lines from some point up to the next prompt.
pub(crate) struct Output<'a> {
    pub file: &'a str,
    pub lines: &'a [Line],
    /// The words of the first line.
    pub words: &'a [&'a str],
    /// Whether the lines are all that the file has.
    pub is_whole_file: bool,
    pub command: Option<&'a Invocation>,
    pub node: &'a str,
    pub snapshots: &'a mut BTreeMap<String, Snapshot>,
    /// Of the snapshots, by node.
    pub indexes: &'a mut BTreeMap<String, Index>,
    pub hints: &'a mut Hints,
    /// The object that `kubectl describe` is speaking of, like `pod/etcd-cp1`.
    pub subject: &'a mut Option<String>,
    /// Takes the lines of an output that are also passed on as log records.
    pub records: &'a mut Vec<Line>,
}

/// The rows of one table.
pub(super) struct Table<T> {
    pub rows: Vec<(T, Place)>,
    pub extent: Extent,
    /// How many lines it has, with its header.
    pub lines: usize,
}

impl Line {
    pub fn words(&self) -> Vec<&str> {
        self.text.split_whitespace().collect()
    }

    /// Whether it stands for lines that were left out: `...`, `[snip]`.
    pub fn is_elision(&self) -> bool {
        let inner = self
            .text
            .trim_matches(['[', ']', '<', '>', '(', ')', ' ', '-']);
        let word = inner.trim_matches(['.', '…', ' ']).to_ascii_lowercase();
        word.is_empty() && !inner.is_empty() && inner != "."
            || ["snip", "snipped", "truncated", "omitted", "output omitted"]
                .contains(&word.as_str())
    }
}

impl Output<'_> {
    pub(super) fn snapshot(&mut self) -> &mut Snapshot {
        self.indexed().0
    }

    pub(super) fn indexed(&mut self) -> (&mut Snapshot, &mut Index) {
        let node = self.node;
        let snapshot = self.snapshots.entry(node.to_owned());
        (
            snapshot.or_insert_with(|| Snapshot::named(node)),
            self.indexes.entry(node.to_owned()).or_default(),
        )
    }

    /// Adds a thing to its listing, or to what the listing already has of it.
    pub(super) fn add(&mut self, value: impl Merge, at: Place) {
        let (snapshot, index) = self.indexed();
        index.add(snapshot, value, at);
    }

    pub(super) fn place(&self, line: &Line) -> Place {
        Place::new(self.file, line.number, &line.text)
    }

    /// Whether the typed command is known, and is this program.
    pub(super) fn ran(&self, program: &str) -> bool {
        self.command
            .is_some_and(|command| command.program() == program)
    }

    /// How much an output of some lines shows, given whether its start is there.
    pub(super) fn extent(&self, has_start: bool, lines: usize) -> Extent {
        let is_cut = self.lines.get(lines).is_some_and(Line::is_elision);
        let is_filtered = self.command.is_some_and(Invocation::is_filtered);
        if has_start && !is_cut && !is_filtered {
            Extent::Whole
        } else {
            Extent::Partial
        }
    }

    /// Reads rows, after a header if the first line is one, up to the first line that is no row.
    pub(super) fn table<T>(
        &self,
        is_header: impl Fn(&[&str]) -> bool,
        row: impl Fn(&[&str]) -> Option<T>,
    ) -> Option<Table<T>> {
        let has_header = is_header(self.words);
        if !has_header {
            row(self.words)?;
        }
        let rows: Vec<_> = self.lines[usize::from(has_header)..]
            .iter()
            .map_while(|line| Some((row(&line.words())?, self.place(line))))
            .collect();
        let lines = rows.len() + usize::from(has_header);
        // A table with an unreadable row is partial, or that row would be reported as missing.
        let goes_on = self
            .lines
            .get(lines + 1)
            .is_some_and(|line| row(&line.words()).is_some());
        let lost_rows = rows.is_empty() && self.lines.get(lines).is_some_and(|l| !l.after_blank);
        let extent = self.extent(has_header && !goes_on && !lost_rows, lines);
        Some(Table {
            rows,
            extent,
            lines,
        })
    }
}

impl<T> Table<T> {
    /// Says that the table cannot show all that there is, unless a condition holds.
    pub fn whole_only_if(mut self, condition: bool) -> Self {
        if !condition {
            self.extent = Extent::Partial;
        }
        self
    }

    /// Leaves out the rows that hold nothing.
    pub fn flatten<U>(self) -> Table<U>
    where
        T: IntoIterator<Item = U>,
    {
        let spread = |(row, at): (T, Place)| row.into_iter().map(move |item| (item, at.clone()));
        Table {
            rows: self.rows.into_iter().flat_map(spread).collect(),
            extent: self.extent,
            lines: self.lines,
        }
    }

    /// Adds the rows to their listing, and gives the number of lines.
    pub fn add_to(self, output: &mut Output<'_>) -> usize
    where
        T: Merge,
    {
        let (snapshot, index) = output.indexed();
        let listing = T::listing(snapshot);
        listing.extent = listing.extent.max(self.extent);
        for (row, at) in self.rows {
            index.add(snapshot, row, at);
        }
        self.lines
    }
}
