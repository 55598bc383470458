//! Many incidents at once: which faults they share, how often, and since when.
//!
//! Each incident is reduced to an [`Outcome`]. A [`Fleet`] groups outcomes, whether they were
//! just found or were read from the results of shards, and gives the same bytes either way. With the
//! feature `fleet`, a `Job` does a whole run, from its folders and stores to its result.

mod csv;
mod html;
mod outcome;
mod plot;
#[cfg(feature = "fleet")]
mod run;
#[cfg(test)]
mod tests;
mod text;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use inquest_model::schema::Rfc3339;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::outcome::{Grep, Outcome};
#[cfg(feature = "fleet")]
pub use self::run::{Job, LookUp, OpenLocal, Program, Shard, Writer};
use crate::report::{Reason, SCHEMA, Status};
use crate::views::tables::inert_json;
use crate::wording::words;

/// Incidents in groups. Serialized, it is the JSON of `fleet --format json`.
#[derive(Serialize, JsonSchema)]
pub struct Fleet<'o> {
    schema: u32,
    /// All incidents, the unreadable ones included.
    total: usize,
    /// The incidents that the results of shards speak of, and that none of them holds.
    pub missing: usize,
    unreadable: Vec<Unreadable<'o>>,
    groups: Vec<Group<'o>>,
    grep: Option<Matches<'o>>,
    #[serde(skip)]
    outcomes: &'o [Outcome],
}

#[derive(Serialize, JsonSchema)]
struct Unreadable<'o> {
    input: &'o str,
    why: &'o str,
}

/// Incidents with the same status, class and fingerprint.
#[derive(Serialize, JsonSchema)]
struct Group<'o> {
    status: Status,
    reason: Option<Reason>,
    class: Option<&'o str>,
    fingerprint: Option<&'o str>,
    template: Option<&'o str>,
    /// That of its first incident.
    summary: &'o str,
    #[serde(flatten)]
    tally: Tally<'o>,
}

/// The incidents in which `--grep` matched.
#[derive(Serialize, JsonSchema)]
struct Matches<'o> {
    pattern: &'o str,
    records: u64,
    #[serde(flatten)]
    tally: Tally<'o>,
}

/// Some of the fleet's incidents, counted.
#[derive(Serialize, JsonSchema)]
struct Tally<'o> {
    count: usize,
    share: f64,
    #[schemars(with = "Option<Rfc3339>")]
    first: Option<Timestamp>,
    #[schemars(with = "Option<Rfc3339>")]
    last: Option<Timestamp>,
    versions: Vec<Split<'o>>,
    platforms: Vec<Split<'o>>,
    inputs: Vec<&'o str>,
    #[serde(skip)]
    times: Vec<Timestamp>,
}

/// How many of the incidents with one version, or on one platform, are in a tally.
#[derive(Serialize, JsonSchema)]
struct Split<'o> {
    value: Option<&'o str>,
    count: usize,
    of: usize,
}

/// How many readable incidents have each value.
type Census<'o> = BTreeMap<Option<&'o str>, usize>;

struct Totals<'o> {
    all: usize,
    versions: Census<'o>,
    platforms: Census<'o>,
}

impl<'o> Fleet<'o> {
    /// Groups the outcomes. Their order is kept within each group.
    pub fn new(outcomes: &'o [Outcome], missing: usize) -> Fleet<'o> {
        let (readable, unreadable): (Vec<_>, Vec<_>) =
            outcomes.iter().partition(|it| it.status.is_some());
        let totals = Totals::of(&readable, outcomes.len());
        let mut members = BTreeMap::<_, Vec<&Outcome>>::new();
        for outcome in &readable {
            members
                .entry((outcome.status, &outcome.class, &outcome.fingerprint))
                .or_default()
                .push(outcome);
        }
        let mut groups = Vec::from_iter(members.values().filter_map(|it| Group::of(it, &totals)));
        groups.sort_by_key(|it| (it.status == Status::NoFailureFound, Reverse(it.tally.count)));

        let matching = Vec::from_iter(readable.iter().copied().filter(|it| it.matches > Some(0)));
        let grep = readable
            .iter()
            .find_map(|it| it.grep.as_deref())
            .map(|pattern| Matches {
                pattern,
                records: matching
                    .iter()
                    .filter_map(|it| it.matches)
                    .fold(0, u64::saturating_add),
                tally: Tally::of(&matching, &totals, |it| it.first_match.or(it.time)),
            });
        let unreadable = unreadable.iter().map(|it| Unreadable {
            input: &it.input,
            why: &it.summary,
        });
        Fleet {
            schema: SCHEMA,
            total: outcomes.len(),
            missing,
            unreadable: unreadable.collect(),
            groups,
            grep,
            outcomes,
        }
    }

    pub fn json(&self) -> String {
        inert_json(&serde_json::to_string_pretty(self).unwrap_or_default()).into_owned() + "\n"
    }

    /// One line for each incident.
    pub fn json_lines(&self) -> String {
        self.outcomes.iter().map(Outcome::line).collect()
    }

    /// What the reader must know of results that are not all there.
    pub fn warning(&self) -> Option<String> {
        let missing = words::number(self.missing as u64);
        (self.missing > 0).then(|| format!("The result of a shard is missing or cut: {missing} more incidents are not counted here."))
    }

    /// The number of incidents with each status that occurs.
    fn statuses(&self) -> Vec<(String, usize)> {
        let mut counts = BTreeMap::<Status, usize>::new();
        for group in &self.groups {
            *counts.entry(group.status).or_default() += group.tally.count;
        }
        let unreadable =
            Some((Outcome::UNREADABLE.into(), self.unreadable.len())).filter(|it| it.1 > 0);
        counts
            .into_iter()
            .map(|(status, count)| (status.to_string(), count))
            .chain(unreadable)
            .collect()
    }
}

impl<'o> Totals<'o> {
    fn of(outcomes: &[&'o Outcome], all: usize) -> Totals<'o> {
        let mut totals = Totals {
            all,
            versions: Census::new(),
            platforms: Census::new(),
        };
        for outcome in outcomes {
            *totals
                .versions
                .entry(outcome.version.as_deref())
                .or_default() += 1;
            *totals
                .platforms
                .entry(outcome.platform.as_deref())
                .or_default() += 1;
        }
        totals
    }
}

impl<'o> Group<'o> {
    fn of(members: &[&'o Outcome], totals: &Totals<'o>) -> Option<Group<'o>> {
        let first = members.first()?;
        Some(Group {
            status: first.status?,
            reason: first.reason,
            class: first.class.as_deref(),
            fingerprint: first.fingerprint.as_deref(),
            template: first.template.as_deref(),
            summary: &first.summary,
            tally: Tally::of(members, totals, |it| it.time),
        })
    }

    fn title(&self) -> String {
        self.class
            .map_or_else(|| self.status.to_string(), str::to_owned)
    }
}

impl<'o> Tally<'o> {
    fn of(
        members: &[&'o Outcome],
        totals: &Totals<'o>,
        time: fn(&Outcome) -> Option<Timestamp>,
    ) -> Tally<'o> {
        let times = Vec::from_iter(members.iter().filter_map(|it| time(it)));
        let own = Totals::of(members, members.len());
        // Also list versions with no such incident, since one of them may have the fix.
        let split = |own: Census<'o>, all: &Census<'o>| {
            let splits = all.iter().map(|(&value, &of)| Split {
                value,
                count: own.get(&value).copied().unwrap_or(0),
                of,
            });
            let mut splits = Vec::from_iter(splits.filter(|it| it.count > 0 || it.value.is_some()));
            splits.sort_by_key(|split| Reverse((split.count, split.of)));
            splits
        };
        Tally {
            count: own.all,
            share: own.all as f64 / totals.all as f64,
            first: times.iter().min().copied(),
            last: times.iter().max().copied(),
            versions: split(own.versions, &totals.versions),
            platforms: split(own.platforms, &totals.platforms),
            inputs: members.iter().map(|it| it.input.as_str()).collect(),
            times,
        }
    }

    fn undated(&self) -> usize {
        self.count - self.times.len()
    }

    fn percent(&self) -> String {
        format!("{:.1}%", 100.0 * self.share)
    }

    /// Like `2024-03-01 09:30 to 2024-03-20 18:02`.
    fn seen(&self) -> Option<String> {
        let (first, last) = (plot::minute(self.first?), plot::minute(self.last?));
        Some(if first == last {
            first
        } else {
            format!("{first} to {last}")
        })
    }

    /// The splits that say something, by their title.
    fn splits(&self) -> impl Iterator<Item = (&'static str, &[Split<'o>])> {
        let splits = [
            ("Version", &self.versions[..]),
            ("Platform", &self.platforms[..]),
        ];
        splits
            .into_iter()
            .filter(|(_, splits)| splits.iter().any(|it| it.value.is_some()))
    }
}

impl Split<'_> {
    fn name(&self) -> &str {
        self.value.unwrap_or("unknown")
    }
}

fn number(count: usize) -> String {
    words::number(count as u64)
}
