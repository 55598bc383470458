//! What is kept of one writer: its signals by subject, and its other errors by template.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use inquest_model::Coverage;
use inquest_model::components::Component;
use inquest_redact::Lines;

use super::reading::Key;
use crate::diagnose::episodes::{Budget, Claim, Mark, Runs};
use crate::diagnose::facts::Facts;
use crate::diagnose::rules::{Hit, Kind, Matcher};
use crate::diagnose::signals::{Level, Peer, Writer};

/// The most distinct subjects, and the most templates, that are followed in one source.
const MOST_SUBJECTS: usize = 2000;

/// So many subjects of a kind in a source, or templates, are too few to be a flood.
const FEW: usize = 4;

/// What a subject takes besides its strings and runs, with all that the verdict makes of it.
const FOLD_BYTES: usize = 3 << 10;

/// The same for a template, which is short.
const TEMPLATE_BYTES: usize = 1 << 10;

/// One program or container on one node. Each excerpt of it is a source of its own.
pub(crate) struct Source {
    /// Its place among the sources, in the order in which they were met.
    pub(super) number: usize,
    pub node: Arc<str>,
    pub name: Arc<str>,
    pub writer: Writer,
    pub component: Option<Arc<Component>>,
    pub coverage: Coverage,
    /// Where it handles credentials, what is kept of its lines is redacted with more care.
    pub(super) redactor: Option<Box<Lines>>,
    pub first: Mark,
    pub last: Mark,
    /// Its last record in the file, where that is dated before `last`.
    pub behind: Option<Mark>,
    /// k3s starts with an etcd of one member, which wins its election whatever the peers do.
    pub(super) runs_etcd_copy: bool,
    pub signals: BTreeMap<String, Fold>,
    /// Warnings and errors that no signal matched, by template.
    pub errors: BTreeMap<String, (Level, Runs)>,
}

/// The occurrences of one kind with one subject.
pub(crate) struct Fold {
    pub kind: Arc<Kind>,
    pub peer: Peer,
    pub fatal: bool,
    pub facts: Facts,
    /// Whether it takes all the subjects of its kind that found no room.
    pub merged: bool,
    pub runs: Runs,
}

/// A record, as far as it is folded.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub mark: &'a Mark,
    pub text: &'a str,
    pub level: Level,
}

impl Source {
    pub(super) fn extend_to(&mut self, mark: &Mark) {
        let at = |mark: &Mark| mark.time.map(|time| time.at);
        // A whole log is in the order of its writing, whatever the clock did.
        let is_in_order = self.coverage != Coverage::Excerpt || at(mark) >= at(&self.last);
        if mark.stream == self.last.stream && is_in_order {
            // The common case, without the cost of a clone.
            (self.last.time, self.last.position, self.last.line) =
                (mark.time, mark.position, mark.line);
        } else if mark.key() > self.last.key() {
            self.last = mark.clone();
        } else {
            self.behind = Some(mark.clone());
        }
        if mark.time.is_some() && at(&self.first).is_none_or(|first| at(mark) < Some(first)) {
            self.first = mark.clone();
        }
    }

    pub(super) fn fold_signal(
        &mut self,
        matcher: &Matcher,
        (hit, key): (Hit, &Key),
        line: Line<'_>,
        budget: &mut Budget,
    ) {
        let kind = matcher.kind(hit);
        match kind.id.as_str() {
            "etcd-copy-started" => self.runs_etcd_copy = true,
            "etcd-copy-ended" => self.runs_etcd_copy = false,
            "etcd-serving" | "etcd-election" if self.runs_etcd_copy => return,
            _ => {}
        }
        let fold = match self.signals.get_mut(&key.text) {
            Some(fold) => fold,
            None => {
                let merged = !self.has_room_for(key, line.level, budget);
                budget.has_merged |= merged;
                // One fold of each kind is always kept, so that a flood cannot hide a fault.
                let name = match merged {
                    true => key.without_subject(),
                    false => &key.text,
                };
                self.signals.entry(name.to_owned()).or_insert_with(|| {
                    let mut facts = matcher.captures(hit, line.text);
                    if !budget.keeps_whole_lines() {
                        facts.shorten();
                    }
                    budget.take(FOLD_BYTES + name.len() + 2 * facts.bytes());
                    Fold {
                        kind: Arc::clone(kind),
                        peer: key.peer,
                        fatal: false,
                        facts,
                        merged,
                        runs: Runs::default(),
                    }
                })
            }
        };
        fold.fatal |= line.level == Level::Fatal;
        fold.runs.add(line.mark, line.text, hit.offset, budget);
    }

    fn has_room_for(&self, key: &Key, level: Level, budget: &mut Budget) -> bool {
        let kind = key.without_subject();
        let is_full = self.signals.len() >= MOST_SUBJECTS || budget.is_spent();
        !is_full || kind == key.text || {
            let later = (self.signals).range::<str, _>((Bound::Included(kind), Bound::Unbounded));
            let is_rare = level == Level::Fatal
                || (later.map(|it| it.0).nth(FEW)).is_none_or(|it| !it.starts_with(kind));
            gets_reserve(budget, self.number, &key.text, is_rare)
        }
    }

    pub(super) fn fold_error(&mut self, template: &str, line: Line<'_>, budget: &mut Budget) {
        let is_full = self.errors.len() >= MOST_SUBJECTS || budget.is_spent();
        let is_rare = line.level == Level::Fatal || self.errors.len() < FEW;
        let (gravest, runs) = match self.errors.get_mut(template) {
            Some(known) => known,
            None if is_full && !gets_reserve(budget, self.number, template, is_rare) => {
                budget.has_lost_errors = true;
                return;
            }
            None => {
                budget.take(TEMPLATE_BYTES);
                let entry = self.errors.entry(template.to_owned());
                entry.or_insert((line.level, Runs::default()))
            }
        };
        *gravest = line.level.max(*gravest);
        runs.add(line.mark, line.text, 0, budget);
    }
}

/// Whether a subject or template that has no ordinary room is followed all the same.
fn gets_reserve(budget: &mut Budget, source: usize, key: &str, is_rare: bool) -> bool {
    let bytes = FOLD_BYTES + key.len();
    is_rare && budget.grants(Claim::Rare, bytes)
        || budget.is_repeated(source, key) && budget.grants(Claim::Repeated, bytes)
}
