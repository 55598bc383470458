//! Shortens a story to a screen or two: first by joining rows, then by dropping the lightest.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use inquest_model::Time;
use jiff::SignedDuration;

use super::row::{Row, Weight};
use crate::views::tables::grid::some_of;

const MOST_ROWS: usize = 60;
const MEMBERS_NAMED: usize = 3;
const SAME_MOMENT: SignedDuration = SignedDuration::from_secs(2);

/// Rows of this weight or less are joined if they are no further apart than this.
#[derive(Clone, Copy)]
struct Step {
    weight: Weight,
    gap: SignedDuration,
    across_nodes: bool,
}

const fn step(weight: Weight, seconds: i64, across_nodes: bool) -> Step {
    Step {
        weight,
        gap: SignedDuration::from_secs(seconds),
        across_nodes,
    }
}

/// From the least loss to the most. Each includes those before it.
const STEPS: [Step; 9] = [
    step(Weight::Routine, 5, false),
    step(Weight::Trouble, 5, false),
    step(Weight::Past, 60, false),
    step(Weight::Trouble, 60, false),
    step(Weight::Past, 600, true),
    step(Weight::Milestone, 60, true),
    step(Weight::Past, i64::MAX, true),
    step(Weight::Milestone, 600, true),
    step(Weight::Trouble, 600, true),
];

/// Shortens rows that are in order of time, and gives how many were dropped.
pub(super) fn fit(rows: &mut Vec<Row>) -> usize {
    let mut joined = Vec::new();
    for taken in 1..=STEPS.len() {
        joined = join(rows, &STEPS[..taken]);
        if joined.len() <= MOST_ROWS {
            break;
        }
    }
    let dropped = joined.len().saturating_sub(MOST_ROWS);
    // Among `Frame` rows, the later ones are worth more.
    let worth = |row: &Row| {
        (
            row.weight,
            if row.weight == Weight::Frame {
                0
            } else {
                row.count
            },
            row.first,
        )
    };
    joined.sort_by_key(|row| Reverse(worth(row)));
    joined.truncate(MOST_ROWS);
    joined.sort_by(|a, b| a.order().cmp(&b.order()));
    *rows = joined;
    dropped
}

fn join(rows: &[Row], steps: &[Step]) -> Vec<Row> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut latest = HashMap::new();
    for row in rows {
        let applying = steps.iter().filter(|step| row.weight <= step.weight);
        let widest = applying.clone().map(|step| step.gap).max();
        let across_nodes =
            row.weight == Weight::Frame || applying.clone().any(|step| step.across_nodes);
        // Where no step applies, only rows that say the same at the same moment are joined.
        let words = widest.is_none().then_some((&row.source, &row.text));
        let key = (
            &row.family,
            row.weight,
            (!across_nodes).then_some(&row.node),
            words,
        );
        let widest = widest.or(Some(SAME_MOMENT));
        match latest.get(&key).map(|index: &usize| &mut groups[*index]) {
            Some(group) if group.gap_to(row) <= widest => group.add(row),
            _ => {
                latest.insert(key, groups.len());
                groups.push(Group::of(row));
            }
        }
    }
    groups.into_iter().map(Group::into_row).collect()
}

struct Group<'r> {
    /// Never empty.
    rows: Vec<&'r Row>,
    last: Option<Time>,
}

impl<'r> Group<'r> {
    fn of(row: &'r Row) -> Self {
        Group {
            rows: vec![row],
            last: row.last,
        }
    }

    fn add(&mut self, row: &'r Row) {
        self.rows.push(row);
        self.last = self.last.max(row.last);
    }

    fn gap_to(&self, row: &Row) -> Option<SignedDuration> {
        Some(row.first?.at.duration_since(self.last?.at))
    }

    fn into_row(self) -> Row {
        let first = self.rows[0];
        let main = self
            .rows
            .iter()
            .rev()
            .max_by_key(|row| row.count)
            .unwrap_or(&first);
        let is_uniform = self.rows.iter().all(|row| row.text == first.text);
        let members = self.rows.iter().filter_map(|row| row.member.as_deref());
        let is_list =
            first.member.is_some() && self.rows.iter().any(|row| row.member != first.member);
        let sources = self.rows.iter().map(|row| row.source.as_str());
        let is_one_source = sources.clone().all(|source| source == first.source);
        Row {
            last: self.last,
            count: self.rows.iter().map(|row| row.count).sum(),
            node: one_and_more(&first.node, self.rows.iter().map(|row| row.node.as_str())),
            source: if is_list && !is_one_source {
                String::new()
            } else {
                one_and_more(&main.source, sources)
            },
            text: match is_list {
                true => format!("{}: {}", first.family, some_of(members, MEMBERS_NAMED)),
                false if is_uniform => first.text.clone(),
                false => format!("{}, and the like", main.text),
            },
            ..first.clone()
        }
    }
}

/// Like `kubelet +3`.
fn one_and_more<'n>(one: &str, all: impl Iterator<Item = &'n str>) -> String {
    let all = BTreeSet::from_iter(all.filter(|name| !name.is_empty()));
    let one = all.get(one).or(all.first()).copied().unwrap_or_default();
    match all.len() {
        ..2 => one.to_owned(),
        distinct => format!("{one} +{}", distinct - 1),
    }
}
