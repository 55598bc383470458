//! Corrects the times that a node logged before its clock was stepped, to restore their order.

use std::collections::BTreeMap;

use inquest_model::Evidence;
use jiff::{SignedDuration, Timestamp};

use crate::diagnose::episodes::Mark;

/// A smaller step, in seconds, changes no order that matters.
const LEAST_STEP: f64 = 20.0;

/// For each node whose clock was stepped, its spans between the steps, newest first.
#[derive(Default)]
pub(crate) struct Clocks(BTreeMap<String, Vec<Span>>);

struct Span {
    /// By the clock as it was then.
    from: Timestamp,
    to: Timestamp,
    /// The seconds that the clock has been stepped by since.
    behind: i32,
}

impl Clocks {
    /// `ends` gives the time of the last record of each log of a node.
    pub fn of(evidence: &Evidence, ends: impl Fn(&str) -> Vec<Timestamp>) -> Clocks {
        let mut clocks = Clocks::default();
        for snapshot in &evidence.nodes {
            let steps = snapshot
                .clock_steps
                .iter()
                .filter(|it| it.seconds.abs() >= LEAST_STEP);
            let (mut spans, mut to, mut behind) = (Vec::new(), Timestamp::MAX, 0_i32);
            // After a step back, an end time nearer to the old clock's may predate the step: skip
            // it.
            let end_of_logs = || {
                let step = steps
                    .clone()
                    .next_back()
                    .filter(|step| step.seconds < 0.0)?;
                let since = |end: &Timestamp| end.duration_since(step.value.at).as_secs_f64();
                let ends = ends(&snapshot.node).into_iter();
                ends.filter(|end| (0.0..-step.seconds / 2.0).contains(&since(end)))
                    .max()
            };
            to = (snapshot.taken.or_else(end_of_logs))
                .and_then(|it| it.checked_add(SignedDuration::from_mins(5)).ok())
                .unwrap_or(to);
            for step in Vec::from_iter(steps).into_iter().rev() {
                let Ok(before) = step
                    .value
                    .at
                    .checked_sub(SignedDuration::from_secs(step.seconds as i64 - 1))
                else {
                    continue;
                };
                spans.push(Span {
                    from: step.value.at,
                    to,
                    behind,
                });
                (to, behind) = (before, behind.saturating_add(step.seconds as i32));
            }
            if !spans.is_empty() {
                spans.push(Span {
                    from: Timestamp::MIN,
                    to,
                    behind,
                });
                clocks.0.insert(snapshot.node.clone(), spans);
            }
        }
        clocks
    }

    /// Shifts a mark by all later clock steps. If a step back made its time occur twice, the later
    /// occurrence is assumed.
    pub fn correct(&self, mark: &mut Mark) {
        let Some((spans, time)) = self.0.get(&*mark.node).zip(mark.time.as_mut()) else {
            return;
        };
        let distance = |it: &&Span| {
            it.from
                .duration_since(time.at)
                .max(time.at.duration_since(it.to))
                .max(SignedDuration::ZERO)
        };
        if let Some(span) = spans.iter().min_by_key(distance)
            && let Ok(at) = time
                .at
                .checked_add(SignedDuration::from_secs(span.behind.into()))
        {
            (time.at, mark.stepped) = (at, span.behind);
        }
    }

    pub fn is_stepped(&self, node: &str) -> bool {
        self.0.contains_key(node)
    }
}
