//! Folds any number of occurrences into a bounded picture of when they came.

use inquest_model::Time;
use jiff::SignedDuration;

use super::{Budget, Mark, Sighting};
use crate::wording::quote;

/// When there are more runs than this, the closest are joined.
const MOST_RUNS: usize = 24;

/// The runs that are kept even when the memory budget is spent: the last, and some history.
const FEWEST_RUNS: usize = 3;

/// What a run takes besides its text, with the row that a timeline makes of it.
const RUN_BYTES: usize = 3 * size_of::<Run>();

/// How much of a record is kept for quoting, on each side of what matched.
const KEPT: usize = 4096;

/// Occurrences with no long pause between them.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub first: Sighting,
    pub last: Mark,
    pub count: u64,
}

/// The occurrences of one thing, in order of time.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    runs: Vec<Run>,
    /// A pause up to this long does not start a new run.
    pause: SignedDuration,
}

impl Default for Runs {
    fn default() -> Runs {
        Runs {
            // Most things come in one run, and a first push would make room for four.
            runs: Vec::with_capacity(1),
            pause: SignedDuration::from_secs(1),
        }
    }
}

impl Run {
    fn bytes(&self) -> usize {
        RUN_BYTES + self.first.text.len()
    }

    fn absorb(&mut self, later: &Run) {
        self.count += later.count;
        if later.last.key() > self.last.key() {
            self.last = later.last.clone();
        }
    }
}

impl Runs {
    pub fn add(&mut self, mark: &Mark, text: &str, focus: usize, budget: &mut Budget) {
        let is_begun = |run: &Run| run.first.mark.order(mark).is_le();
        let next = match self.runs.last() {
            Some(last) if is_begun(last) => self.runs.len(),
            _ => self.runs.partition_point(is_begun),
        };
        let pause = self.pause;
        match next.checked_sub(1).map(|index| &mut self.runs[index]) {
            Some(run) if is_near(run.last.time, mark.time, pause) => {
                run.count += 1;
                if mark.order(&run.last).is_gt() {
                    run.last.move_to(mark);
                }
            }
            _ => {
                let run = Run {
                    first: sighting(mark, text, focus, budget),
                    last: mark.clone(),
                    count: 1,
                };
                budget.take(run.bytes());
                self.runs.insert(next, run);
                if budget.is_spent() && self.runs.len() > FEWEST_RUNS {
                    self.join_closest(budget);
                }
            }
        }
        // A record from another file may bridge two runs.
        if next + 1 < self.runs.len() || self.runs.len() > MOST_RUNS {
            let before = self.bytes();
            self.join();
            budget.give_back(before - self.bytes());
        }
    }

    fn bytes(&self) -> usize {
        self.runs.iter().map(Run::bytes).sum()
    }

    /// Merges the two closest runs. The last run is spared, since it decides the episode's state.
    fn join_closest(&mut self, budget: &mut Budget) {
        let pause_before = |&index: &usize| {
            let times = self.runs[index - 1]
                .last
                .time
                .zip(self.runs[index].first.mark.time);
            times.map_or(SignedDuration::MAX, |(last, next)| {
                next.at.duration_since(last.at)
            })
        };
        if let Some(index) = (1..self.runs.len() - 1).min_by_key(pause_before) {
            let later = self.runs.remove(index);
            self.runs[index - 1].absorb(&later);
            budget.give_back(later.bytes());
        }
    }

    fn join(&mut self) {
        loop {
            let pause = self.pause;
            self.runs.dedup_by(|later, run| {
                let near = is_near(run.last.time, later.first.mark.time, pause);
                if near {
                    run.absorb(later);
                }
                near
            });
            if self.runs.len() <= MOST_RUNS {
                return;
            }
            self.pause *= 2;
        }
    }

    /// Moves each mark, and puts the runs in their new order.
    pub fn correct(&mut self, correct: impl Fn(&mut Mark)) {
        for run in &mut self.runs {
            correct(&mut run.first.mark);
            correct(&mut run.last);
        }
        self.runs.sort_by(|a, b| a.first.mark.order(&b.first.mark));
    }

    /// Never empty once something was added.
    pub fn into_vec(mut self) -> Vec<Run> {
        self.join();
        self.runs
    }
}

fn is_near(last: Option<Time>, next: Option<Time>, pause: SignedDuration) -> bool {
    match (last, next) {
        (Some(last), Some(next)) => next.at.duration_since(last.at) <= pause,
        (None, None) => true,
        _ => false,
    }
}

fn sighting(mark: &Mark, text: &str, focus: usize, budget: &Budget) -> Sighting {
    let start = text.floor_char_boundary(focus.saturating_sub(KEPT));
    let end = text.floor_char_boundary(focus + KEPT);
    let (text, focus) = (&text[start..end], focus - start);
    let (text, focus) = match budget.keeps_whole_lines() || text.len() <= quote::QUOTED {
        true => (text.to_owned(), focus),
        // Redact before cutting, since half a secret is not recognised.
        false => (quote::quote(text, focus), 0),
    };
    Sighting {
        mark: mark.clone(),
        text,
        focus,
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn fold(seconds: impl Iterator<Item = i64>) -> Vec<(i64, i64, u64)> {
        let (mut runs, mut budget) = (Runs::default(), Budget::default());
        for second in seconds {
            let time = Some(Time::exact(Timestamp::from_second(second).unwrap()));
            runs.add(
                &Mark {
                    time,
                    ..Mark::default()
                },
                "text",
                0,
                &mut budget,
            );
        }
        let second = |mark: &Mark| mark.time.unwrap().at.as_second();
        let runs = runs.into_vec();
        runs.iter()
            .map(|run| (second(&run.first.mark), second(&run.last), run.count))
            .collect()
    }

    #[test]
    fn thousands_of_repeats_keep_their_long_pause_in_any_order() {
        let seconds = || {
            (0..4000)
                .map(|n| n * 7)
                .chain((0..10).map(|n| 90_000 + n * 7))
        };
        let expected = [(0, 27_993, 4000), (90_000, 90_063, 10)];
        assert_eq!(fold(seconds()), expected);
        assert_eq!(fold(seconds().rev()), expected);
    }
}
