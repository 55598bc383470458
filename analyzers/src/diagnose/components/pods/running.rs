//! A pod whose main container runs. It may still hang, be told to stop, or be between two deaths.

use inquest_model::components::Role;
use inquest_model::{Cited, Container, ContainerState, Process};

use super::{Pod, STARTS_WITHIN, lifetime};
use crate::diagnose::components::logs::has_worked_after;
use crate::diagnose::components::{Line, Status, units};
use crate::diagnose::episodes::Episode;
use crate::diagnose::lives::LONG_LIVED;
use crate::report::ComponentState as State;

impl Pod<'_> {
    pub(super) fn running(&self, container: &Cited<Container>) -> Status {
        if container.state == ContainerState::Paused {
            return Status {
                is_self_evident: true,
                ..self.new_status(
                    State::Hung,
                    "is paused: its cgroup is frozen",
                    &container.at,
                )
            };
        }
        let is_inside = |it: &&Cited<Process>| {
            it.container
                .as_ref()
                .is_some_and(|id| id.same_as(&container.id))
        };
        let mut processes = self.snapshot.processes.iter().filter(is_inside);
        let frozen = processes
            .clone()
            .find(|it| it.state.as_deref() == Some("T"));
        let age = self
            .node
            .age_of(container.started.or(container.created))
            .or(container.age.map(|it| it as f64));
        if let Some(hung) = units::hung(self.node, &self.component, frozen.or(processes.next()))
            && (frozen.is_some()
                || !self.is_looping(container, age) && age.is_none_or(|age| age > STARTS_WITHIN))
        {
            return hung;
        }
        if let Some(stopped) = self.told_to_stop(container) {
            return stopped;
        }
        match self
            .attempts
            .iter()
            .find(|it| it.state == ContainerState::Exited)
        {
            Some(previous) if self.is_looping(container, age) => self.crashing(previous),
            _ => self.new_status(State::Up, "is running", &container.at),
        }
    }

    /// Whether a running container is in a crash loop: it has not yet outlived its last attempt.
    fn is_looping(&self, container: &Container, age: Option<f64>) -> bool {
        let is_before = |it: &&&Cited<Container>| {
            it.state == ContainerState::Exited && self.is_same_pod(it, container)
        };
        let Some(previous) = self.attempts.iter().find(is_before) else {
            return false;
        };
        let lived = lifetime(previous).filter(|lived| *lived < 3.0 * LONG_LIVED);
        let Some((lived, age)) = lived.zip(age) else {
            return false;
        };
        // One restart is no loop, unless the last attempt logged a reason or the probe fails.
        let death = self.crashing(previous);
        // A clean end that the kubelet did not ask for is a restart by hand, whatever it logged.
        let is_clean = death.state == State::Crashing && previous.exit_code == Some(0);
        if is_clean && self.has_worked(container) == Some(true) {
            return false;
        }
        let has_reason = death.state == State::Crashing
            && !is_clean
            && death.lines.first().is_some_and(Line::is_telling);
        let needs = match has_reason && self.awaits_its_lease(container) {
            true => LONG_LIVED,
            false => lived.min(LONG_LIVED) + 3.0,
        };
        container.attempt > Some(0)
            && age < needs
            && !self.answers()
            && (container.attempt > Some(1) || self.is_refusing() || has_reason)
    }

    /// Whether a scheduler or controller manager still waits for its leader lease. It is idle until
    /// then, so staying up proves nothing.
    fn awaits_its_lease(&self, container: &Container) -> bool {
        matches!(
            self.component.role,
            Role::KubeControllerManager | Role::KubeScheduler
        ) && self.has_worked(container) == Some(false)
    }

    /// Whether the logs show it at its job since this attempt was made, if that has a date.
    fn has_worked(&self, container: &Container) -> Option<bool> {
        let start = self.node.moment(container.created)?;
        Some(has_worked_after(self.node, &self.component, &start))
    }

    /// The kubelet stops a container whose pod has not changed only when a probe has failed.
    fn told_to_stop(&self, container: &Cited<Container>) -> Option<Status> {
        let is_of_it = |it: &&Episode| {
            it.node == *self.node.name
                && it
                    .facts
                    .get("container_id")
                    .is_some_and(|id| container.id.0.starts_with(id))
        };
        let request = self
            .node
            .incident
            .of_kind("stop-requested")
            .find(is_of_it)?;
        let (saved, created) = (self.manifest?.modified?, container.created?);
        if saved > created {
            return self.absent().filter(|_| {
                self.node
                    .age(request.first())
                    .is_some_and(|age| age > STARTS_WITHIN)
            });
        }
        let how = "is told to stop by the kubelet, as after a failed liveness or startup probe";
        let mut status = Status::new(
            self.node,
            &self.component,
            State::Stopped,
            how,
            request.stretch.first.clone(),
        );
        status.failed_a_probe = true;
        status.since = Some(request.first().clone());
        status.lines = self
            .complaints(self.node.moment(container.created).as_ref(), 0)
            .best();
        Some(status)
    }
}
