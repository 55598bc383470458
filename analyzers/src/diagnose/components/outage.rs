//! The lines that may say why a component that runs cannot provide a function.

use std::sync::Arc;

use inquest_model::Coverage;
use inquest_model::components::{Component, Role};

use super::Node;
use super::deciding::{Candidates, Line};
use crate::diagnose::episodes::{Episode, Mark, State, Stretch};
use crate::diagnose::health::Vitals;
use crate::diagnose::lives::{Said, pod_named_in};
use crate::diagnose::signals::{Level, Peer, Writer};
use crate::report::Function;

/// An error that began this many seconds before the outage may still be its cause.
const LEAD: f64 = 60.0;

/// A function that is down on a node, and the component that is held to account for it.
pub(super) struct Outage<'a> {
    pub node: &'a Node<'a>,
    pub vitals: &'a Vitals<'a>,
    pub component: &'a Component,
    pub function: Function,
    /// What shows that it is down.
    pub trouble: &'a Episode,
}

impl Outage<'_> {
    /// When it began, if a log shows that, and the lines that explain it, the best first.
    pub fn explain(&self) -> (Option<Mark>, Vec<Line>) {
        let troubles = self.logged_troubles();
        let firsts = troubles.iter().map(|it| it.first());
        let since = firsts.min_by_key(|it| it.key());

        let mut lines = Candidates::new(self.node.incident.rules);
        for episode in &troubles {
            let bonus = 2
                + i32::from(self.is_its(&episode.component))
                + self.fit(&episode.stretch, episode.state, since);
            lines.add(&Said::of_stretch(&episode.stretch, Level::Error), bonus);
        }
        self.add_other_troubles(&mut lines, since);
        self.add_errors(&mut lines, since);
        self.add_start_of_runtime(&mut lines, since);
        lines.add_complaints(self.node, |pod| self.is_its_pod(pod), since, -1);
        lines.add_nameless(self.node);
        (since.cloned(), lines.best())
    }

    fn logged_troubles(&self) -> Vec<&Episode> {
        let functions = match self.component.role {
            Role::Kubelet => vec![self.function, Function::Api, Function::Registration],
            _ => vec![self.function],
        };
        let is_own = |it: &Episode| {
            it.component.is_none()
                || self.is_its(&it.component)
                || it.down().contains(&self.function)
        };
        let all = (functions.iter()).flat_map(|it| self.vitals.trouble(self.node.name, *it));
        all.filter(|it| is_own(it) && !it.last().in_snapshot())
            .filter(|it| !self.is_outlived(&it.stretch, it.state))
            .collect()
    }

    /// Its open episodes that take no function down.
    fn add_other_troubles(&self, lines: &mut Candidates<'_>, since: Option<&Mark>) {
        // The kubelet has many jobs, and its other troubles are seldom why it fails at this one.
        let bonus = match self.component.role {
            Role::Kubelet => -2,
            _ => 4,
        };
        for episode in &self.node.incident.episodes {
            if episode.node == *self.node.name
                && self.is_its(&episode.component)
                && episode.is_open()
                && episode.down().is_empty()
                && !episode.last().in_snapshot()
                && !episode.is_of_a_workload()
                && (episode.peer != Peer::Registry || self.function == Function::Runtime)
            {
                lines.add(
                    &Said::of_stretch(&episode.stretch, Level::Error),
                    bonus + self.fit(&episode.stretch, episode.state, since),
                );
            }
        }
    }

    /// Its errors that no signal knows.
    fn add_errors(&self, lines: &mut Candidates<'_>, since: Option<&Mark>) {
        // Where only a probe shows the failure, nothing ties it to an error that ceased long before.
        let is_stale = |stretch: &Stretch, state: State| {
            let age = stretch.last.seconds_until(self.trouble.last());
            since.is_none() && state != State::Ongoing && age.is_some_and(|it| it > LEAD)
        };
        let is_of_a_workload = |stretch: &Stretch| {
            self.component.role <= Role::Kubelet && pod_named_in(&stretch.first.text).is_some()
        };
        for group in &self.node.incident.errors {
            let (stretch, state) = (&group.stretch, group.state);
            if group.node == *self.node.name
                && (self.is_its(&group.component) || group.writer == Writer::Unknown)
                && state != State::Recovered
                && !self.is_outlived(stretch, state)
                && !is_stale(stretch, state)
                && !is_of_a_workload(stretch)
            {
                lines.add(
                    &Said::of_stretch(stretch, group.level.min(Level::Error)),
                    self.fit(stretch, state, since),
                );
            }
        }
    }

    /// A runtime says once, at its start, that a plugin did not load, and runs on without it.
    fn add_start_of_runtime(&self, lines: &mut Candidates<'_>, since: Option<&Mark>) {
        let life = self.node.program(self.component);
        let Some(life) = life.filter(|_| self.component.role == Role::Runtime) else {
            return;
        };
        let (attempt, before) = (life.last(), life.attempts.iter().rev().nth(1));
        let is_within = |seconds: f64, mark: &Mark| {
            (attempt.first.seconds_until(mark)).is_some_and(|it| it < seconds)
        };
        if since.is_some_and(|since| !is_within(LEAD, since)) {
            return;
        }
        for said in &attempt.said {
            let is_new = before.is_none_or(|it| it.said.iter().all(|usual| usual.key != said.key));
            if is_within(5.0, &said.last) && said.level > Level::Info && is_new {
                lines.add(said, 2);
            }
        }
    }

    /// What began with the outage and goes on to the end explains it best.
    fn fit(&self, stretch: &Stretch, state: State, since: Option<&Mark>) -> i32 {
        let lead = since.and_then(|since| stretch.first.mark.seconds_until(since));
        let has_ceased = state != State::Ongoing && self.trouble.coverage != Coverage::Excerpt;
        -5 * i32::from(lead.is_some_and(|lead| lead > LEAD)) - 4 * i32::from(has_ceased)
    }

    /// An error is harmless if the function worked after it, as with errors during start-up.
    fn is_outlived(&self, stretch: &Stretch, state: State) -> bool {
        state != State::Ongoing
            && (self.vitals).worked_after(self.node.name, self.function, &stretch.last)
    }

    fn is_its(&self, writer: &Option<Arc<Component>>) -> bool {
        writer.as_ref().is_some_and(|it| it.id == self.component.id)
    }

    /// A network plugin that never had a container is known only by the name of its pod.
    fn is_its_pod(&self, pod: &str) -> bool {
        let is_a_plugin = || {
            let table = &self.node.incident.rules.components;
            let own = table.of_pod(pod, self.node.name);
            own.is_some_and(|it| it.role == Role::PodNetwork)
        };
        self.component.runs_in(pod, self.node.name)
            || (self.component.role == Role::PodNetwork && is_a_plugin())
    }
}
