//! Decides whether trouble went on to the end, ended, or was cut off by the excerpt.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::Coverage;

use super::{Episode, Mark, Run, Sighting, State};
use crate::diagnose::rules::format::{Lasts, Role};

/// The kubelet's longest back-off, in seconds, with some room. A retry can take this long.
const BACK_OFF: f64 = 330.0;

/// A request that was under way when things recovered still fails this many seconds later.
const STRAGGLERS: f64 = 3.0;

/// Trouble seen this many seconds before a recovery was what the recovery ended.
const RECENT: f64 = 30.0;

/// An attempt that lives this many seconds did not die of what killed the last one.
const SURVIVED: f64 = 60.0;

/// The occurrences since the last recovery or long pause.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    pub first: Sighting,
    /// The first line of its last run, where it has several runs. The reason in it may have changed.
    pub latest: Option<Box<Sighting>>,
    pub last: Mark,
    pub count: u64,
    /// The longest pause within it, in seconds.
    pub cadence: f64,
}

/// How far the evidence around an episode reaches.
#[derive(Clone, Default)]
pub(crate) struct Ends {
    /// The last moment at which its source could have repeated it.
    pub log: Option<Mark>,
    /// The last thing that its program wrote.
    pub writer: Option<Mark>,
    /// The start of the node's last boot.
    pub boot: Option<Mark>,
}

impl Stretch {
    /// Takes the last stretch off the runs, which are in order of time.
    pub fn take(runs: &mut Vec<Run>, is_break: impl Fn(&Mark, &Mark) -> bool) -> Option<Stretch> {
        let Run { first, last, count } = runs.pop()?;
        let spacing = |run_first: &Mark, run_last: &Mark, count: u64| {
            run_first.seconds_until(run_last).unwrap_or(0.0) / count.saturating_sub(1).max(1) as f64
        };
        let cadence = spacing(&first.mark, &last, count);
        let mut stretch = Stretch {
            first,
            latest: None,
            last,
            count,
            cadence,
        };
        while let Some(run) = runs.pop_if(|run| {
            let pause = run.last.seconds_until(&stretch.first.mark).unwrap_or(0.0);
            pause <= 2.0 * BACK_OFF && !is_break(&run.last, &stretch.first.mark)
        }) {
            let pause = run.last.seconds_until(&stretch.first.mark).unwrap_or(0.0);
            stretch.cadence = stretch.cadence.max(pause);
            stretch.count += run.count;
            let later = std::mem::replace(&mut stretch.first, run.first);
            stretch.latest.get_or_insert_with(|| Box::new(later));
        }
        Some(stretch)
    }

    fn into_run(self) -> Run {
        Run {
            first: self.first,
            last: self.last,
            count: self.count,
        }
    }
}

/// Sets each trouble's state, and cuts its stretch at the last recovery. On entry `earlier` holds
/// all runs but the last, which is the stretch.
pub(crate) fn settle(episodes: &mut [Episode], ends: &[Ends]) {
    let mut by_kind: BTreeMap<(Arc<str>, String), Vec<usize>> = BTreeMap::new();
    for (index, episode) in episodes.iter().enumerate() {
        by_kind
            .entry((episode.node.clone(), episode.kind.id.clone()))
            .or_default()
            .push(index);
    }
    let mut silent = Vec::new();
    for (index, ends) in ends.iter().enumerate() {
        let episode = &episodes[index];
        if episode.kind.role != Role::Trouble {
            continue;
        }
        let enders = (episode.kind.ends_with.iter())
            .filter_map(|kind| by_kind.get(&(episode.node.clone(), kind.clone())))
            .flatten()
            .map(|&other| &episodes[other])
            .filter(|recovery| applies(recovery, episode));
        let recoveries = Vec::from_iter(enders.clone().map(|recovery| recovery.last().clone()));
        // Earlier recoveries split a stretch too: two short etcd elections are not one long one.
        let former = enders.flat_map(|recovery| &recovery.earlier);
        let former = Vec::from_iter(former.map(|run| run.last.clone()));

        let episode = &mut episodes[index];
        if !episode.last().in_snapshot() {
            episode.earlier.push(episode.stretch.clone().into_run());
            let between = |before: &Mark, after: &Mark| {
                let mut breaks = recoveries.iter().chain(&former).chain(&ends.boot);
                breaks.any(|mark| mark.is_after(before) && after.is_after(mark))
            };
            if let Some(stretch) = Stretch::take(&mut episode.earlier, between) {
                episode.stretch = stretch;
            }
        }
        episode.state = if is_ended(episode, &recoveries, ends) {
            State::Recovered
        } else if episode.last().in_snapshot() {
            episode.state
        } else {
            let lasts = match episode.kind.lasts {
                Lasts::WhileRepeated if episode.fatal => Lasts::UntilRestarted,
                lasts => lasts,
            };
            episode.stretch.state(lasts, episode.coverage, ends)
        };
        let mut enders = recoveries.iter().chain(&ends.boot);
        if !episode.kind.goes_on_with.is_empty() && !enders.any(|it| it.is_after(episode.last())) {
            silent.push(index);
        }
    }
    for index in silent {
        let episode = &episodes[index];
        let sequels = (episode.kind.goes_on_with.iter())
            .filter_map(|kind| by_kind.get(&(episode.node.clone(), kind.clone())))
            .flatten();
        let goes_on = sequels.map(|&other| &episodes[other]).any(|sequel| {
            let pause = episode.last().seconds_until(sequel.first());
            sequel.state == State::Ongoing && pause.is_some_and(|it| it.abs() < RECENT)
        });
        if goes_on {
            episodes[index].state = State::Ongoing;
        }
    }
}

/// Whether the recovery is about the same thing as the trouble.
fn applies(recovery: &Episode, trouble: &Episode) -> bool {
    let same_peer =
        !trouble.kind.by_peer || recovery.kind.peer.is_none_or(|peer| peer == trouble.peer);
    let agree = |name: &String| match (recovery.facts.get(name), trouble.facts.get(name)) {
        // One image that was pulled at last says nothing of the others that were merged with it.
        (Some(one), Some(other)) => one == other && !recovery.merged && !trouble.merged,
        _ => true,
    };
    same_peer && recovery.kind.subject.iter().all(agree)
}

fn is_ended(episode: &Episode, recoveries: &[Mark], ends: &Ends) -> bool {
    let last = episode.last();
    let end = match episode.coverage {
        Coverage::Whole | Coverage::Thinned => ends.log.as_ref(),
        // In an excerpt, silence counts only after several repeats, up to the writer's last line.
        Coverage::Excerpt if episode.stretch.count > 3 => ends.writer.as_ref(),
        Coverage::Excerpt => None,
    };
    let silence = end.and_then(|end| last.seconds_until(end));
    let may_straggle = episode.kind.lasts == Lasts::WhileRepeated && !episode.fatal;
    let straggled = |recovery: &Mark| {
        let within = |from: &Mark, to: &Mark, most: f64| {
            from.seconds_until(to)
                .is_some_and(|seconds| (0.0..=most).contains(&seconds))
        };
        let was_going_on = recovery.is_after(episode.first())
            || (episode.earlier.last()).is_some_and(|run| within(&run.last, recovery, RECENT));
        may_straggle && was_going_on && within(recovery, last, STRAGGLERS)
    };
    recoveries
        .iter()
        .any(|recovery| recovery.is_after(last) || straggled(recovery))
        || ends.boot.as_ref().is_some_and(|boot| boot.is_after(last))
        || silence
            .zip(episode.kind.every)
            .is_some_and(|(silence, every)| silence > every.into())
}

impl Stretch {
    /// What the silence after it means, where nothing says that it ended.
    pub fn state(&self, lasts: Lasts, coverage: Coverage, ends: &Ends) -> State {
        let until = |end: &Option<Mark>| end.as_ref().and_then(|end| self.last.seconds_until(end));
        let holds = if coverage == Coverage::Excerpt {
            State::Unknown
        } else {
            State::Ongoing
        };
        // Under ten later lines in an excerpt prove neither a silence nor that the program lived
        // on.
        let is_picked = |end: &Option<Mark>| {
            let end = end.as_ref().filter(|end| end.stream == self.last.stream);
            let following = end.map(|end| end.position.saturating_sub(self.last.position));
            coverage == Coverage::Excerpt && following.is_some_and(|lines| (1..10).contains(&lines))
        };
        match lasts {
            Lasts::UntilReversed => holds,
            Lasts::UntilRestarted => match until(&ends.writer).filter(|_| !is_picked(&ends.writer))
            {
                Some(lived) if lived > SURVIVED.max(2.0 * self.cadence) => State::Recovered,
                _ if self.count > 1 => State::Ongoing,
                _ => holds,
            },
            Lasts::WhileRepeated => match until(&ends.log) {
                Some(silence) if is_picked(&ends.log) && (BACK_OFF..1800.0).contains(&silence) => {
                    State::Unknown
                }
                Some(silence) => self.after_silence(silence, coverage),
                None => State::Unknown,
            },
        }
    }

    fn after_silence(&self, silence: f64, coverage: Coverage) -> State {
        // A few records, or a thinned log, show no cadence; a back-off doubles it each time.
        let has_cadence = self.count >= 5 && coverage != Coverage::Thinned;
        let usual = if has_cadence {
            (4.0 * self.cadence).max(45.0)
        } else {
            BACK_OFF
        };
        let expected = usual.min(self.cadence + BACK_OFF);
        let enough = if coverage == Coverage::Excerpt {
            2.0 * expected + 120.0
        } else {
            expected
        };
        if silence > enough {
            State::Recovered
        } else if self.count > 1 && silence <= 2.0 * self.cadence + 10.0 {
            State::Ongoing
        } else {
            State::Unknown
        }
    }
}
