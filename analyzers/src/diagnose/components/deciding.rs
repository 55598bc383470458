//! Chooses the lines that say why a component is not well.

use std::cmp::Reverse;

use super::Node;
use crate::diagnose::episodes::{Mark, Sighting, State};
use crate::diagnose::incident::may_be_same;
use crate::diagnose::lives::{Attempt, Life, Said, Subject};
use crate::diagnose::rules::Rules;
use crate::diagnose::signals::Level;
use crate::wording::quote;

/// The most lines that are given for one component.
const MOST: usize = 3;

/// A log line that may say why a component is not well.
#[derive(Clone)]
pub(crate) struct Line {
    pub said: Said,
    /// It says that something failed, and not why: `context deadline exceeded`.
    pub is_vague: bool,
    /// It blames something else that did not answer.
    pub is_outward: bool,
    /// Healthy nodes say it too.
    pub is_noise: bool,
    /// It is from a pasted block that names no writer, and may be another program's.
    pub is_borrowed: bool,
    score: i32,
}

impl Line {
    /// A line that is not checked against the rules' noise, vague and outward phrases.
    pub(super) fn plain(said: Said) -> Line {
        Line {
            said,
            is_vague: false,
            is_outward: false,
            is_noise: false,
            is_borrowed: false,
            score: 0,
        }
    }

    /// Whether it could be the cause itself.
    pub fn is_telling(&self) -> bool {
        !self.is_vague && !self.is_outward && !self.is_noise && self.said.level >= Level::Warning
    }
}

/// Lines on their way to being ranked.
pub(super) struct Candidates<'r> {
    rules: &'r Rules,
    lines: Vec<Line>,
}

impl<'r> Candidates<'r> {
    pub fn new(rules: &'r Rules) -> Candidates<'r> {
        Candidates {
            rules,
            lines: Vec::new(),
        }
    }

    /// A line that recurs, as in each failed attempt, gains by it.
    pub fn add(&mut self, said: &Said, bonus: i32) {
        if let Some(known) = self.lines.iter_mut().find(|it| it.said.key == said.key) {
            known.score += i32::from(known.said.count == said.count);
            if known.said.first.mark.key() != said.first.mark.key() {
                known.said.count += said.count;
            }
            return;
        }
        let phrases = &self.rules.phrases;
        let gist = quote::gist(&said.first.text);
        let mut line = Line {
            is_vague: phrases.is_vague(gist),
            is_outward: phrases.is_outward(gist),
            is_noise: phrases.is_noise(&said.first.text),
            score: bonus,
            ..Line::plain(said.clone())
        };
        line.score += match said.level {
            Level::Fatal => 8,
            Level::Error => 4,
            Level::Warning => 2,
            Level::Info => 0,
        };
        line.score -= 7 * i32::from(line.is_vague)
            + 2 * i32::from(line.is_outward)
            + 9 * i32::from(line.is_noise);
        self.lines.push(line);
    }

    pub fn add_text(&mut self, sighting: Sighting, level: Level, bonus: i32) {
        self.add(&Said::once(sighting, level), bonus);
    }

    /// Adds the lines of failed attempts, given newest first. A line scores higher near the end of
    /// its attempt, and lower if the `good` attempt logged it too.
    pub fn add_attempts<'a>(
        &mut self,
        failed: impl IntoIterator<Item = &'a Attempt>,
        good: Option<&Attempt>,
    ) {
        for (age, attempt) in (0..3).zip(failed) {
            let known = self.lines.len();
            for (distance, said) in (0..).zip(attempt.said.iter().rev()) {
                let is_stale = said
                    .last
                    .seconds_until(&attempt.last)
                    .is_some_and(|it| it > 30.0);
                let is_usual =
                    good.is_some_and(|good| good.said.iter().any(|it| it.key == said.key));
                let nearness = 2 - i32::min(distance, 2);
                self.add(
                    said,
                    nearness - 2 * age - 4 * i32::from(is_stale) - 4 * i32::from(is_usual),
                );
            }
            // An attempt that ends with "leader election lost" did not die of its earlier errors.
            if let [last, earlier @ ..] = &mut self.lines[known..]
                && last.is_outward
                && last.is_vague
                && last.said.last.position == attempt.last.position
            {
                earlier.iter_mut().for_each(|line| line.is_outward = true);
            }
        }
    }

    /// What the kubelet and the runtime have said of a pod since a moment.
    pub fn add_complaints(
        &mut self,
        node: &Node<'_>,
        is_its_pod: impl Fn(&str) -> bool,
        since: Option<&Mark>,
        bonus: i32,
    ) {
        let is_of_it = |life: &&Life| matches!(&life.subject, Subject::Pod(pod) if is_its_pod(pod));
        for said in node
            .lives
            .iter()
            .filter(is_of_it)
            .flat_map(|life| &life.last().said)
        {
            if since.is_none_or(|since| !since.is_after(&said.last)) {
                self.add(said, bonus + i32::from(said.count > 1));
            }
        }
    }

    /// The errors of the node's kubelet that name a file, and go on.
    pub fn add_mentions(&mut self, node: &Node<'_>, path: &str) {
        let errors = node
            .incident
            .errors
            .iter()
            .filter(|it| it.node == *node.name && it.state != State::Recovered);
        let episodes = node
            .incident
            .episodes
            .iter()
            .filter(|it| it.node == *node.name && it.is_open() && !it.last().in_snapshot());
        for stretch in errors
            .map(|it| &it.stretch)
            .chain(episodes.map(|it| &it.stretch))
        {
            if stretch.first.text.contains(path) {
                self.add(&Said::of_stretch(stretch, Level::Error), 1);
            }
        }
    }

    /// In pasted text, the reason often stands in lines that name no writer, or in an event.
    pub fn add_nameless(&mut self, node: &Node<'_>) {
        if node.is_live() {
            return;
        }
        let own = self.lines.len();
        let is_near = |life: &&Life| {
            matches!(life.subject, Subject::Nameless(_)) && may_be_same(&life.node, node.name)
        };
        for said in node
            .incident
            .lives
            .iter()
            .filter(is_near)
            .flat_map(|life| &life.attempts)
            .flat_map(|it| &it.said)
        {
            if said.level >= Level::Warning {
                // A nameless line that follows all the unit's own lines is probably its last words.
                let is_last = self.lines[..own].iter().all(|it| {
                    said.last.stream == it.said.last.stream && said.last.is_after(&it.said.last)
                });
                self.add(said, if is_last && own > 0 { 3 } else { -1 });
            }
        }
        self.lines[own..]
            .iter_mut()
            .for_each(|it| it.is_borrowed = true);
        let snapshots = node.incident.evidence.nodes.iter();
        let snapshots =
            snapshots.filter(|it| may_be_same(&it.node, node.name) && it.taken.is_none());
        for event in snapshots
            .flat_map(|it| &it.api.events)
            .filter(|it| it.warning)
            .take(100)
        {
            self.add_text(node.sighting(&event.at), Level::Error, 0);
        }
    }

    /// Takes out the lines that were last said before a moment.
    pub fn forget_before(&mut self, moment: &Mark) {
        self.lines.retain(|it| !moment.is_after(&it.said.last));
    }

    pub fn best(mut self) -> Vec<Line> {
        self.lines.sort_by_key(|line| Reverse(line.score));
        let best = self.lines.first().map_or(0, |line| line.score);
        // A program may give its reason in the line before its last.
        let last_words = self
            .lines
            .first()
            .filter(|it| it.said.level == Level::Fatal);
        let last_words = last_words.map(|it| it.said.last.clone());
        let is_just_before = |line: &Line| {
            last_words.as_ref().is_some_and(|it| {
                let lead = line.said.last.seconds_until(it);
                line.said.level == Level::Error && lead.is_some_and(|it| (0.0..0.1).contains(&it))
            })
        };
        let mut rank = 0;
        // After the best line, keep only fatal lines, the error just before, and close runners-up.
        self.lines.retain(|line| {
            rank += 1;
            rank == 1 && (line.score > -4 || !line.is_noise && line.said.level >= Level::Error)
                || !line.is_noise
                    && (line.said.level == Level::Fatal
                        || line.score >= best - 5
                        || is_just_before(line))
                    && line.score > -2
                    && line.said.level > Level::Info
        });
        self.lines.truncate(MOST);
        self.lines
    }
}
