//! A pod whose main container has exited.

use inquest_model::components::Role;
use inquest_model::{Cited, Container};

use super::{Pod, lifetime};
use crate::diagnose::components::{Line, Status};
use crate::diagnose::episodes::{Mark, Sighting};
use crate::diagnose::lives::LONG_LIVED;
use crate::diagnose::signals::Level;
use crate::report::ComponentState as State;

/// The kubelet's longest back-off, in seconds.
const BACK_OFF: f64 = 300.0;
/// The exit codes of a container that ended on request.
const ON_REQUEST: [i32; 3] = [0, 137, 143];

impl Pod<'_> {
    pub(super) fn exited(&self, container: &Cited<Container>) -> Option<Status> {
        let is_retried = container.attempt > Some(1);
        let is_ours = self.manifest.is_some()
            || self
                .snapshot
                .sandboxes
                .iter()
                .any(|it| Some(&it.id) == container.sandbox.as_ref() && it.ready == Some(true));
        // Where the list is filtered, the attempt that runs may just not be in it.
        let is_sure =
            self.snapshot.containers.is_whole() && is_ours || is_retried && !self.node.is_live();
        let is_done =
            self.component.role == Role::Other && container.exit_code == Some(0) && !is_retried;
        (is_sure && !is_done).then(|| self.crashing(container))
    }

    pub(super) fn crashing(&self, ended: &Cited<Container>) -> Status {
        let is_killed = ended.exit_code.is_some_and(|it| ON_REQUEST.contains(&it));
        let logs = self.logs_of(ended);
        let was_told = self.node.incident.of_kind("stop-requested").any(|it| {
            it.facts
                .get("container_id")
                .is_some_and(|id| ended.id.0.starts_with(id))
        });
        let is_first = ended.attempt == Some(0) && self.attempts[0].attempt == Some(0);
        let (state, how) = match ended.reason.as_deref() {
            Some("OOMKilled") => (
                State::Crashing,
                "is killed for lack of memory (OOMKilled), at its own limit or the node's",
            ),
            Some("StartError" | "ContainerCannotRun") => (State::NotStarted, "cannot be started"),
            _ if was_told && !logs.first().is_some_and(|it| it.has_died()) => (
                State::Stopped,
                "is stopped by the kubelet, as after a failed liveness or startup probe",
            ),
            _ if is_killed && ended.exit_code != Some(0) => {
                (State::Stopped, "is killed from outside")
            }
            _ if is_first => (State::Crashing, "has died"),
            _ => (State::Crashing, "dies at each start"),
        };
        let mut status = self.new_status(state, how, &ended.at);
        let code = ended
            .exit_code
            .map(|it| format!(" with {it}"))
            .unwrap_or_default();
        let attempt = ended
            .attempt
            .map(|it| format!("attempt {it} of "))
            .unwrap_or_default();
        status.shown.1 = format!("{attempt}`{}` exited{code}", ended.name);
        status.failed_a_probe = was_told && state == State::Stopped;
        status.since = self.outage(ended);
        let mut lines = self.complaints(
            self.node.moment(ended.created).as_ref(),
            if state == State::Crashing { -4 } else { 3 },
        );
        status.is_self_evident = ended.reason.as_deref() == Some("OOMKilled");
        if !status.is_self_evident {
            lines.add_attempts(logs, None);
        }
        if let Some(message) = ended.message.as_ref().filter(|it| !it.contains('\n')) {
            let at = Sighting {
                text: message.clone(),
                ..self.node.sighting(&ended.at)
            };
            lines.add_text(at, Level::Fatal, 0);
        }
        lines.add_nameless(self.node);
        let finish = self.node.moment(ended.finished);
        if let Some(lead) = finish.as_ref().and_then(|it| self.lead_before(it)) {
            lines.forget_before(lead);
        }
        status.lines = lines.best();
        // One that was killed had no last words, and an error of minutes before is not the reason.
        let age = |line: &Line| line.said.last.seconds_until(finish.as_ref()?);
        let is_old = |line: &Line| age(line).is_some_and(|it| it > LONG_LIVED);
        status.lines.retain(|it| !(is_killed && is_old(it)));
        // A killed container restarts in seconds, so an error after the kill is why it has not.
        let is_later = |line: &Line| {
            finish
                .as_ref()
                .is_some_and(|it| line.said.first.mark.is_after(it))
        };
        if is_killed
            && status
                .lines
                .first()
                .is_some_and(|it| it.is_telling() && it.said.level == Level::Error && is_later(it))
        {
            (status.state, status.how) = (State::NotStarted, "cannot be started again".into());
        }
        status
    }

    /// When a controller last took its lease before a moment. What it failed at until then was over.
    fn lead_before(&self, end: &Mark) -> Option<&Mark> {
        let leads = self.node.incident.of_kind("lead-taken").filter(|it| {
            it.node == *self.node.name && it.component.as_ref() == Some(&self.component)
        });
        let marks = leads.flat_map(|it| {
            let earlier = it.earlier.iter().map(|run| &run.last);
            earlier.chain([it.first(), it.last()])
        });
        marks
            .filter(|it| end.is_after(it))
            .max_by(|a, b| a.order(b))
    }

    /// When the crash loop began. The kubelet keeps only the last attempts, so this is the pod's
    /// start if the restarts and their back-offs account for all the time since.
    fn outage(&self, ended: &Container) -> Option<Mark> {
        let lived = lifetime(ended).unwrap_or(0.0);
        let sandbox = self
            .snapshot
            .sandboxes
            .iter()
            .find(|it| Some(&it.id) == ended.sandbox.as_ref());
        let attempts = f64::from(ended.attempt.unwrap_or(0));
        let waited: f64 = (0..ended.attempt.unwrap_or(0).min(6))
            .map(|it| 10.0 * f64::from(1 << it))
            .sum();
        let spent = waited + (attempts - 6.0).max(0.0) * BACK_OFF + attempts * lived;
        let start = self.node.moment(sandbox.and_then(|it| it.created));
        let finish = self.node.moment(ended.finished);
        if lived > LONG_LIVED || ended.attempt == Some(0) {
            return finish;
        }
        let fits = |start: &Mark| {
            finish
                .as_ref()
                .and_then(|it| start.seconds_until(it))
                .is_some_and(|it| it < spent + lived + 10.0)
        };
        let oldest = self
            .logs_of(ended)
            .into_iter()
            .rev()
            .map(|it| it.last.clone())
            .next();
        // If the pod ran well for a while, the kubelet's first logged back-off is the better date.
        let reach = self.node.incident.nodes[self.node.name].first.as_ref();
        let back_off = self.node.incident.open("crash-loop").find(|it| {
            it.node == *self.node.name && it.facts.get("container") == Some(&ended.name)
        });
        let back_off = back_off.map(|it| it.first().clone()).filter(|first| {
            start.as_ref().zip(reach).is_some_and(|(start, reach)| {
                start.is_after(reach)
                    && start
                        .seconds_until(first)
                        .is_some_and(|it| it > 2.0 * lived + 15.0)
            })
        });
        back_off.or(start.filter(fits)).or(oldest).or(finish)
    }
}
