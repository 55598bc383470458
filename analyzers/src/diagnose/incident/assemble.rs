//! Makes an incident of a finished scan: how far each node's evidence reaches, and what goes on.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::components::distributions::{self, Distribution};
use inquest_model::{Coverage, Evidence, Gap, Place, Snapshot};
use jiff::{SignedDuration, Timestamp};

use super::{ErrorGroup, Incident, Reach};
use crate::diagnose::clocks::Clocks;
use crate::diagnose::distribution;
use crate::diagnose::episodes::{Ends, Episode, Mark, Sighting, State, Stretch, settle};
use crate::diagnose::observe::{explain_kills, is_live, observe, set_volumes_apart};
use crate::diagnose::rules::Rules;
use crate::diagnose::rules::format::Lasts;
use crate::diagnose::scan::{Scan, Source};
use crate::diagnose::signals::Level;

/// Another tool gathers a node's logs one by one, so one may end this long before another.
const GATHERING: SignedDuration = SignedDuration::from_mins(5);

impl<'r> Scan<'r> {
    pub(crate) fn into_incident(mut self, mut evidence: Evidence) -> Incident<'r> {
        if let Some(at) = self.at {
            let later = |snapshot: &&mut Snapshot| snapshot.taken.is_none_or(|taken| taken > at);
            for snapshot in evidence.nodes.iter_mut().filter(later) {
                let mut boots = std::mem::take(&mut snapshot.boots);
                boots
                    .items
                    .retain(|boot| boot.first.is_some_and(|first| first <= at));
                *snapshot = Snapshot {
                    boots,
                    ..Snapshot::named(&snapshot.node)
                };
            }
        }
        if evidence.gaps.iter().any(Gap::is_of_a_cut_bundle) {
            self.sources
                .iter_mut()
                .for_each(|source| source.coverage = Coverage::Excerpt);
        }
        evidence.gaps.extend(self.gap());
        let clocks = Clocks::of(&evidence, |node| last_written(&self.sources, node));
        for source in self
            .sources
            .iter_mut()
            .filter(|it| clocks.is_stepped(&it.node))
        {
            source.correct(&clocks);
        }
        self.sources.sort_by(|a, b| {
            (&a.node, &a.name, a.writer, a.first.key()).cmp(&(
                &b.node,
                &b.name,
                b.writer,
                b.first.key(),
            ))
        });

        let nodes = reach(&self.sources, &evidence, &clocks);
        let last_times = nodes
            .iter()
            .filter_map(|(name, it)| Some((&**name, it.last.as_ref()?.dated()?)));
        let mut episodes = observe(self.rules, &evidence, &last_times.collect());
        let mut ends: Vec<Ends> = episodes.iter().map(|_| Ends::default()).collect();
        let mut errors = Vec::new();
        let all_ends = ends_of(&self.sources, &nodes);
        for (mut source, source_ends) in self.sources.into_iter().zip(all_ends) {
            errors.extend(source.take_errors(&source_ends));
            episodes.extend(source.into_episodes());
            ends.resize(episodes.len(), source_ends);
        }
        settle(&mut episodes, &ends);
        for episode in episodes
            .iter_mut()
            .filter(|it| !it.earlier.is_empty() && it.is_open())
        {
            refresh_facts(self.rules, episode);
        }

        explain_kills(&mut episodes, &evidence);
        set_volumes_apart(self.rules, &mut episodes, &evidence);

        let distribution = distribution_of(self.distribution, &episodes, &evidence);
        let mut incident = Incident {
            rules: self.rules,
            evidence,
            episodes: Vec::new(),
            kinds: BTreeMap::new(),
            errors,
            lives: self.lives.finish(|mark| clocks.correct(mark)),
            flags: self.flags,
            clocks,
            nodes,
            distribution,
            overflowed: self.budget.has_merged,
        };
        incident.add(episodes);
        for (index, episode) in incident.episodes.iter().enumerate() {
            let node = incident.nodes.entry(episode.node.clone()).or_default();
            if episode.is("version-logged") {
                node.versions.push(index);
            }
            for function in episode.up().filter(|_| !episode.last().in_snapshot()) {
                let worked = node
                    .worked
                    .entry(function)
                    .or_insert(episode.last().clone());
                if episode.last().key() > worked.key() {
                    *worked = episode.last().clone();
                }
            }
        }
        incident
    }
}

/// `of_names` is what the names of programs and pods show. A paste may have only its lines.
fn distribution_of(
    of_names: Option<&'static Distribution>,
    episodes: &[Episode],
    evidence: &Evidence,
) -> Option<&'static Distribution> {
    let products = episodes.iter().filter_map(|it| it.facts.get("product"));
    let named = products.filter_map(distributions::of_name).chain(of_names);
    distributions::likeliest(named.chain(distribution::of_snapshots(evidence))).or_else(|| {
        let of_text = |it: &Episode| {
            let stated = it.facts.get("distribution").and_then(distributions::by_id);
            let of_writer = it
                .component
                .as_ref()
                .and_then(|it| distributions::of_name(&it.id));
            (stated.or(of_writer)).or_else(|| distributions::of_line(&it.stretch.first.text))
        };
        distributions::likeliest(episodes.iter().filter_map(of_text))
    })
}

/// The time of the last record in each of a node's logs, by position and not by time.
fn last_written(sources: &[Source], node: &str) -> Vec<Timestamp> {
    let sources = sources.iter().filter(|source| *source.node == *node);
    let marks = sources.flat_map(|source| source.behind.iter().chain([&source.last]));
    let mut ends = BTreeMap::<u32, (u64, Timestamp)>::new();
    for (mark, time) in marks.filter_map(|mark| Some((mark, mark.time?))) {
        let end = ends.entry(mark.stream).or_insert((mark.position, time.at));
        *end = (mark.position, time.at).max(*end);
    }
    Vec::from_iter(ends.into_values().map(|(_, at)| at))
}

/// Takes a recurring trouble's facts from its latest stretch, not from its first occurrence.
fn refresh_facts(rules: &Rules, episode: &mut Episode) {
    let (text, mut hits) = (&episode.stretch.first.text, Vec::new());
    rules.matcher.find(text, episode.writer, &mut hits);
    if let Some(&hit) = hits
        .iter()
        .find(|hit| rules.matcher.kind(**hit).id == episode.kind.id)
    {
        let mut facts = rules.matcher.captures(hit, text);
        for name in ["program", "peer"] {
            facts.set(name, episode.facts.get(name).unwrap_or_default());
        }
        episode.facts = facts;
    }
}

fn reach(sources: &[Source], evidence: &Evidence, clocks: &Clocks) -> BTreeMap<Arc<str>, Reach> {
    let mut nodes = BTreeMap::<Arc<str>, Reach>::new();
    for source in sources {
        let node = nodes.entry(source.node.clone()).or_default();
        node.writers.insert(source.writer);
        if source.coverage != Coverage::Excerpt {
            node.covered.insert(source.writer);
        }
        // A time whose year is a placeholder must not pass for the earliest.
        let rank = |mark: &Mark| {
            (
                mark.dated().is_none(),
                mark.time.is_none(),
                mark.time.map(|it| it.at),
            )
        };
        if node
            .first
            .as_ref()
            .is_none_or(|first| rank(&source.first) < rank(first))
        {
            node.first = Some(source.first.clone());
        }
        if node
            .last
            .as_ref()
            .is_none_or(|last| source.last.key() > last.key())
        {
            node.last = Some(source.last.clone());
        }
    }
    for (index, snapshot) in evidence.nodes.iter().enumerate() {
        let node = nodes.entry(snapshot.node.as_str().into()).or_default();
        node.snapshot = Some(index);
        let mark = |at| Sighting::of_state(&snapshot.node, &Place::default(), Some(at)).mark;
        node.collected = snapshot.taken.filter(|_| is_live(snapshot)).map(mark);
        if snapshot.boots.items.len() > 1 {
            node.boot = snapshot
                .boots
                .items
                .last()
                .and_then(|boot| boot.first)
                .map(mark);
            node.boot.iter_mut().for_each(|it| clocks.correct(it));
        }
    }
    nodes
}

/// The ends of each source. The sources are sorted, so that the excerpts of one program, such as
/// the logs of a container's attempts, stand together.
fn ends_of(sources: &[Source], nodes: &BTreeMap<Arc<str>, Reach>) -> Vec<Ends> {
    let mut stream_ends = BTreeMap::<(&str, u32), &Mark>::new();
    for source in sources {
        let end = stream_ends
            .entry((&source.node, source.last.stream))
            .or_insert(&source.last);
        if source.last.key() > end.key() {
            *end = &source.last;
        }
    }
    let mut ends = Vec::new();
    for excerpts in sources.chunk_by(|a, b| (&a.node, &a.name) == (&b.node, &b.name)) {
        let latest = excerpts
            .iter()
            .map(|source| &source.last)
            .max_by_key(|mark| mark.key());
        for source in excerpts {
            let node = &nodes[&source.node];
            let later = |mark: &&Mark| mark.is_after(&source.last);
            let writer = latest
                .filter(|_| !source.name.is_empty())
                .filter(later)
                .unwrap_or(&source.last);
            let stream = stream_ends[&(&*source.node, source.last.stream)];
            let outer = match source.coverage {
                Coverage::Excerpt => None,
                _ => node
                    .collected
                    .clone()
                    .or_else(|| node.last.clone().and_then(gathered_before)),
            };
            // Lines in UTC say nothing of how long a log in local time has been silent.
            let stream = Some(stream).filter(|end| {
                source.last.time.is_none() || source.last.seconds_until(end).is_some()
            });
            let candidates = [Some(writer), stream, outer.as_ref()].into_iter().flatten();
            let log = candidates
                .filter(later)
                .max_by_key(|mark| mark.key())
                .unwrap_or(&source.last);
            ends.push(Ends {
                log: Some(log.clone()),
                writer: Some(writer.clone()),
                boot: node.boot.clone(),
            });
        }
    }
    ends
}

fn gathered_before(mut mark: Mark) -> Option<Mark> {
    let time = mark.time.as_mut()?;
    time.at = time.at.checked_sub(GATHERING).ok()?;
    Some(mark)
}

impl Source {
    fn correct(&mut self, clocks: &Clocks) {
        let correct = |mark: &mut Mark| clocks.correct(mark);
        [&mut self.first, &mut self.last]
            .into_iter()
            .chain(&mut self.behind)
            .for_each(correct);
        if let Some(behind) = self.behind.take_if(|it| it.key() > self.last.key()) {
            self.last = behind;
        }
        let signals = self.signals.values_mut().map(|it| &mut it.runs);
        let errors = self.errors.values_mut().map(|(_, runs)| runs);
        signals.chain(errors).for_each(|runs| runs.correct(correct));
    }

    fn take_errors(&mut self, ends: &Ends) -> Vec<ErrorGroup> {
        let groups = std::mem::take(&mut self.errors).into_iter();
        let groups = groups.filter_map(|(template, (level, runs))| {
            let stretch = Stretch::take(&mut runs.into_vec(), |_, _| false)?;
            let lasts = if level == Level::Fatal {
                Lasts::UntilRestarted
            } else {
                Lasts::WhileRepeated
            };
            let rebooted = ends
                .boot
                .as_ref()
                .is_some_and(|boot| boot.is_after(&stretch.last));
            let state = if rebooted {
                State::Recovered
            } else {
                stretch.state(lasts, self.coverage, ends)
            };
            let (node, source) = (self.node.clone(), self.name.clone());
            Some(ErrorGroup {
                node,
                source,
                writer: self.writer,
                component: self.component.clone(),
                template,
                level,
                stretch,
                state,
            })
        });
        groups.collect()
    }

    fn into_episodes(self) -> impl Iterator<Item = Episode> {
        self.signals.into_values().filter_map(move |mut fold| {
            let mut earlier = fold.runs.into_vec();
            let stretch = Stretch::take(&mut earlier, |_, _| true)?;
            fold.facts.set("program", &self.name);
            if fold.kind.by_peer {
                fold.facts.set("peer", fold.peer.name());
            }
            Some(Episode {
                kind: fold.kind,
                node: self.node.clone(),
                source: self.name.clone(),
                writer: self.writer,
                component: self.component.clone(),
                peer: fold.peer,
                coverage: self.coverage,
                fatal: fold.fatal,
                facts: fold.facts,
                merged: fold.merged,
                stretch,
                earlier,
                state: State::Ongoing,
            })
        })
    }
}
