//! The components that run in pods: by manifests, the runtime's containers, and the API's list.

mod absent;
mod ended;
mod running;

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{
    Cited, Container, ContainerState, Engine, Manifest, Place, PodRef, Probe, Process, Sandbox,
    Snapshot,
};

use super::deciding::Candidates;
use super::{Node, Status, listed};
use crate::diagnose::episodes::Mark;
use crate::diagnose::facts::Facts;
use crate::diagnose::lives::{Attempt, Subject};
use crate::diagnose::signals::component_of_container;
use crate::report::ComponentState as State;

/// The kubelet starts a pod within this many seconds, unless it has to pull the image.
const STARTS_WITHIN: f64 = 25.0;
/// A component's pod on a node.
struct Pod<'a> {
    node: &'a Node<'a>,
    snapshot: &'a Snapshot,
    component: Arc<Component>,
    manifest: Option<&'a Cited<Manifest>>,
    /// The attempts of its main container in this boot, newest first.
    attempts: Vec<&'a Cited<Container>>,
}

pub(super) fn statuses<'a>(node: &'a Node<'a>) -> Vec<Status> {
    let Some(snapshot) = node.snapshot else {
        return Vec::new();
    };
    let table = &node.incident.rules.components;
    let mut pods = BTreeMap::<String, Pod<'a>>::new();
    let new = |component: &Arc<Component>| Pod {
        node,
        snapshot,
        component: Arc::clone(component),
        manifest: None,
        attempts: Vec::new(),
    };
    for manifest in &snapshot.manifests {
        let stem = manifest
            .path
            .rsplit('/')
            .next()
            .and_then(|it| it.split('.').next());
        let Some(name) = manifest.name.as_deref().or(stem) else {
            continue;
        };
        let known = manifest
            .containers
            .iter()
            .find_map(|it| table.of_container(it, Some(name)));
        let component = match known.or(table.of_pod(name, "").filter(|_| manifest.error.is_some()))
        {
            Some(component) => Arc::clone(component),
            None if manifest.error.is_some() => continue,
            None => Arc::new(Component {
                containers: manifest.containers.iter().take(1).cloned().collect(),
                pods: vec![name.to_owned()],
                ..Component::other(name)
            }),
        };
        // Of two files that define one pod, the kubelet runs the first.
        let pod = pods
            .entry(component.id.clone())
            .or_insert_with(|| new(&component));
        pod.manifest = pod
            .manifest
            .filter(|it| it.error.is_none())
            .or(Some(manifest));
    }
    let boot = node.incident.nodes[node.name]
        .boot
        .as_ref()
        .and_then(Mark::dated);
    for container in snapshot
        .containers
        .iter()
        .filter(|it| it.engine != Engine::Podman)
    {
        let pod = container.pod.as_ref().filter(|it| !it.name.is_empty());
        let is_main = |it: &Component| {
            it.containers.contains(&container.name) && !container.name.ends_with("-monitor")
        };
        let known = component_of_container(table, &container.name, pod).filter(|it| is_main(it));
        let is_its = |it: &&Pod<'_>| {
            it.component.role == Role::Other
                && is_main(&it.component)
                && pod.is_some_and(|pod| it.component.runs_in(&pod.name, node.name))
        };
        let component = known
            .or_else(|| pods.values().find(is_its).map(|it| &it.component))
            .cloned();
        let is_of_this_boot = container.state.is_alive()
            || container
                .created
                .zip(boot)
                .is_none_or(|(created, boot)| created >= boot);
        if let Some(component) = component.filter(|_| is_of_this_boot) {
            pods.entry(component.id.clone())
                .or_insert_with(|| new(&component))
                .attempts
                .push(container);
        }
    }
    // Add a static pod whose manifest and containers are gone, but whose certificates remain.
    let has = |path: &String| snapshot.certificates.iter().any(|it| it.path == *path);
    for component in table.iter().filter(|it| it.expected_with.iter().any(has)) {
        let runs = |it: &Cited<Process>| table.of_program(&it.name) == Some(component);
        if node.is_live()
            && snapshot.host.api_server.is_some()
            && !snapshot.processes.iter().any(runs)
        {
            pods.entry(component.id.clone())
                .or_insert_with(|| new(component));
        }
    }
    let mut found = Vec::from_iter(pods.into_values().filter_map(|mut pod| {
        let newness =
            |it: &&Cited<Container>| (it.created, it.age.map(std::cmp::Reverse), it.attempt);
        pod.attempts
            .sort_by_key(|it| std::cmp::Reverse(newness(it)));
        if pod.is_between_attempts() {
            pod.attempts.remove(0);
        }
        pod.status()
    }));
    found.extend(listed::statuses(node, snapshot));
    found
}

impl Pod<'_> {
    fn status(&self) -> Option<Status> {
        let running = self.attempts.iter().find(|it| it.state.is_alive());
        let mut status = match (running, self.attempts.first()) {
            (Some(running), _) if self.is_outdated(running) => return None,
            (Some(running), Some(newest))
                if self.is_same_pod(running, newest) || self.manifest.is_none() =>
            {
                self.running(running)
            }
            (_, Some(newest))
                if newest.state == ContainerState::Exited && !self.is_replaced(newest) =>
            {
                self.exited(newest)?
            }
            _ => self.absent()?,
        };
        let newest = self.attempts.first();
        let pod = newest.and_then(|it| it.pod.as_ref());
        let named = self
            .manifest
            .and_then(|it| Some(format!("{}-{}", it.name.as_ref()?, self.node.name)));
        status.facts = Facts::default()
            .with(
                "pod",
                pod.map(|it| it.name.clone())
                    .or(named)
                    .unwrap_or(self.component.id.clone()),
            )
            .with_some(
                "container",
                newest
                    .map(|it| &it.name)
                    .or(self.component.containers.first()),
            )
            .with_some("namespace", pod.map(|it| &it.namespace))
            .with_some("configuration", self.manifest.map(|it| &it.path));
        if status.state != State::NotStarted {
            let ended = self
                .attempts
                .iter()
                .find(|it| it.state == ContainerState::Exited);
            let attempt = if status.state == State::Crashing {
                ended
            } else {
                newest
            };
            status.facts = status
                .facts
                .with_some("container_id", attempt.map(|it| it.id.short()));
        }
        if status.is_unwell() {
            self.name_twin(&mut status);
        }
        Some(status)
    }

    fn new_status(&self, state: State, how: &str, at: &Place) -> Status {
        Status::new(
            self.node,
            &self.component,
            state,
            how,
            self.node.sighting(at),
        )
    }

    /// Whether its next attempt has just been made, and not yet started. The last one still decides.
    fn is_between_attempts(&self) -> bool {
        let [next, last, ..] = self.attempts[..] else {
            return false;
        };
        next.state == ContainerState::Created
            && self.is_same_pod(next, last)
            && (self.node.age_of(next.created)).is_some_and(|age| age < STARTS_WITHIN)
    }

    fn is_same_pod(&self, one: &Container, other: &Container) -> bool {
        one.pod == other.pod
    }

    /// Whether the logs have a later attempt that died, as when a list was made before them.
    fn is_outdated(&self, listed: &Container) -> bool {
        let is_later = |it: &Attempt| {
            it.container.as_ref().and_then(|log| log.attempt) > listed.attempt.or(Some(0))
        };
        let logs = self.logs_of(&Container {
            attempt: None,
            ..listed.clone()
        });
        !self.snapshot.containers.is_whole()
            && logs.first().is_some_and(|it| {
                it.has_died() && is_later(it) && it.first.dated() > listed.created
            })
    }

    /// Whether it ended because its manifest changed or went.
    fn is_replaced(&self, container: &Container) -> bool {
        let is_older = |it: &Cited<Manifest>| {
            it.modified
                .zip(container.created)
                .is_some_and(|(saved, created)| created < saved)
        };
        let is_retired = self
            .snapshot
            .sandboxes
            .iter()
            .any(|it| Some(&it.id) == container.sandbox.as_ref() && it.ready == Some(false));
        let is_gone = self.manifest.is_none()
            && !self.component.expected_with.is_empty()
            && self.node.is_live();
        let is_successor = |it: &Cited<Sandbox>| {
            container.pod.as_ref().is_some_and(|pod| {
                self.component.runs_in(&it.pod.name, self.node.name) && pod.uid != it.pod.uid
            }) && it.created > container.created
        };
        let is_saved_since = self.manifest.is_some_and(is_older);
        // The kubelet takes a file that it cannot parse for gone, and stops the sandbox last.
        let is_broken = self.manifest.is_some_and(|it| it.error.is_some());
        self.snapshot.sandboxes.iter().any(is_successor)
            || is_retired && is_gone
            || (is_retired || is_broken) && is_saved_since
    }

    fn probe(&self) -> Option<&Cited<Probe>> {
        use inquest_model::ProbeTarget::{Etcd, LocalApi};
        let target = [(Role::Etcd, Etcd), (Role::KubeApiserver, LocalApi)]
            .into_iter()
            .find(|it| it.0 == self.component.role)?;
        self.snapshot.probes.iter().find(|it| it.target == target.1)
    }

    fn answers(&self) -> bool {
        self.probe().is_some_and(|it| it.status == Some(200))
    }

    fn is_refusing(&self) -> bool {
        self.probe().is_some_and(|it| it.status.is_none())
    }

    /// The logs of an attempt and of those before it in its pod, newest first.
    fn logs_of(&self, ended: &Container) -> Vec<&Attempt> {
        let is_its = |subject: &Subject| matches!(subject, Subject::Container { name, .. } if *name == ended.name);
        let lives = self.node.lives.iter().filter(|life| is_its(&life.subject));
        let uid = |pod: Option<&PodRef>| pod.and_then(|it| it.uid.clone());
        let mut attempts =
            Vec::from_iter(lives.flat_map(|life| &life.attempts).filter(|attempt| {
                let log = attempt.container.as_ref();
                let uids = uid(log.and_then(|it| it.pod.as_ref())).zip(uid(ended.pod.as_ref()));
                uids.is_none_or(|(a, b)| a == b)
                    && log
                        .and_then(|it| it.attempt)
                        .zip(ended.attempt)
                        .is_none_or(|(a, b)| a <= b)
            }));
        attempts.sort_by(|a, b| b.first.order(&a.first));
        attempts
    }

    fn complaints(&self, since: Option<&Mark>, bonus: i32) -> Candidates<'_> {
        let mut lines = Candidates::new(self.node.incident.rules);
        let name = self
            .attempts
            .first()
            .and_then(|it| it.pod.as_ref())
            .map(|it| it.name.as_str());
        lines.add_complaints(
            self.node,
            |pod| {
                name.map_or(self.component.runs_in(pod, self.node.name), |it| {
                    it == pod || self.component.runs_in(pod, self.node.name)
                })
            },
            since,
            bonus,
        );
        lines
    }

    /// A copy of a manifest in the same folder defines the same pod, and either may be the one that runs.
    fn name_twin(&self, status: &mut Status) {
        let is_twin = |it: &&Cited<Manifest>| {
            self.manifest
                .is_some_and(|own| own.path != it.path && own.name.is_some() && own.name == it.name)
        };
        if let Some(twin) = self.snapshot.manifests.iter().find(is_twin) {
            status.facts.set("twin", &twin.path);
        }
    }
}

fn lifetime(container: &Container) -> Option<f64> {
    Some(
        container
            .finished?
            .duration_since(
                container
                    .started
                    .filter(|it| it.as_second() > 0)
                    .or(container.created)?,
            )
            .as_secs_f64(),
    )
}
