//! How a node's processes, containers and pods belong together.

use inquest_model::{
    Answer, Cited, Container, ContainerId, ContainerState, Engine, Port, Process, Snapshot,
};
use jiff::Timestamp;

use super::mentions;
use crate::diagnose::episodes::Episode;
use crate::diagnose::incident::Incident;

pub(super) struct Node<'a> {
    pub incident: &'a Incident<'a>,
    pub snapshot: &'a Snapshot,
}

impl<'a> Node<'a> {
    /// The container that a process runs in, and whether that is known or only likely.
    pub fn container_of(&self, owner: &Process) -> Option<(&'a Cited<Container>, bool)> {
        let containers = || self.snapshot.containers.iter();
        if let Some(id) = &owner.container {
            return containers()
                .find(|it| it.id.same_as(id))
                .map(|it| (it, true));
        }
        if owner
            .unit
            .as_ref()
            .is_some_and(|unit| unit.ends_with(".service"))
        {
            return None;
        }
        // A paste has no cgroups. A container is mostly named after its command.
        let command = owner.command.as_deref().unwrap_or(&owner.name);
        let words: Vec<&str> = command
            .split([' ', '/'])
            .filter(|it| it.len() > 3)
            .collect();
        let running = || containers().filter(|it| it.state.is_alive());
        let score = |it: &Container| words.iter().rposition(|word| it.name.ends_with(word));
        if let Some(named) = running()
            .filter(|it| score(it).is_some())
            .max_by_key(|it| score(it))
        {
            return Some((named, true));
        }
        let has_dead_sibling = |it: &Container| {
            containers().any(|other| {
                same_pod(it, other)
                    && other.name == "kube-apiserver"
                    && other.state == ContainerState::Exited
            })
        };
        running()
            .find(|it| has_dead_sibling(it))
            .map(|it| (it, false))
    }

    /// The container of a later pod that replaces the holder's: preferably one that names the port,
    /// then the newest.
    pub fn successor(&self, holder: &Container, port: Port) -> Option<&'a Cited<Container>> {
        let containers = || self.snapshot.containers.iter();
        let pod_name = |it: &Container| {
            Some(
                it.pod
                    .as_ref()?
                    .name
                    .trim_start_matches("bootstrap-")
                    .to_owned(),
            )
        };
        let stands_in = |it: &Container| match (pod_name(it), pod_name(holder)) {
            (Some(one), Some(other)) => one == other,
            _ => containers().any(|old| same_pod(old, holder) && old.name == it.name),
        };
        let is_later = |it: &Container| {
            self.age(it)
                .zip(self.age(holder))
                .is_none_or(|(a, b)| a < b)
        };
        containers()
            .filter(|it| !same_pod(it, holder) && is_later(it) && stands_in(it))
            .max_by_key(|it| (self.names(it, port), it.created, it.attempt))
    }

    /// Whether the container's command names the port, as a script that waits for it does.
    pub fn names(&self, container: &Container, port: Port) -> bool {
        let inside = |it: &&Cited<Process>| {
            it.container
                .as_ref()
                .is_some_and(|id| id.same_as(&container.id))
        };
        let processes = self.snapshot.processes.iter().filter(inside);
        let mut commands = container
            .command
            .iter()
            .chain(processes.filter_map(|it| it.command.as_ref()));
        commands.any(|command| mentions(command, port))
    }

    pub fn stop_request(&self, id: &ContainerId) -> Option<&'a Episode> {
        let names_it = |episode: &&Episode| {
            episode
                .facts
                .get("container_id")
                .is_some_and(|it| id.same_as(&ContainerId(it.into())))
        };
        self.incident
            .of_kind("stop-requested")
            .filter(names_it)
            .min_by_key(|it| it.earliest().key())
    }

    pub fn sandbox_is_stopped(&self, container: &Container) -> bool {
        let id = container.sandbox.as_ref();
        let mut sandboxes = self.snapshot.sandboxes.iter();
        sandboxes.any(|it| it.ready == Some(false) && id.is_some_and(|id| id.same_as(&it.id)))
    }

    pub fn age(&self, container: &Container) -> Option<f64> {
        let since =
            |created: Timestamp| Some(self.snapshot.taken?.duration_since(created).as_secs_f64());
        container
            .created
            .and_then(since)
            .or(container.age.map(|age| age as f64))
    }

    /// What can be asked to stop the container.
    pub fn engine(&self, container: &Container) -> &'static str {
        let silent = |answer| matches!(answer, Answer::Down | Answer::Hung | Answer::NoCri);
        match container.engine {
            Engine::Podman => "podman",
            Engine::Docker => "docker",
            Engine::Cri
                if self
                    .snapshot
                    .runtimes
                    .iter()
                    .next()
                    .is_some_and(|it| silent(it.answer)) =>
            {
                "none"
            }
            Engine::Cri => "cri",
        }
    }
}

fn same_pod(one: &Container, other: &Container) -> bool {
    match (&one.sandbox, &other.sandbox) {
        (Some(one), Some(other)) => one.same_as(other),
        _ => one.pod.is_some() && one.pod == other.pod,
    }
}
