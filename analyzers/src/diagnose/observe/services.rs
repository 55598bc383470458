//! Units, runtimes, containers and manifests.

use std::collections::HashMap;

use inquest_model::components::{Component, Role};
use inquest_model::{Answer, Cited, Container, ContainerState, Engine, Listing, Unit};

use super::Observer;
use crate::diagnose::facts::Facts;
use crate::diagnose::signals::{Writer, component_of_container};

/// A unit that restarts, caught within this many seconds of a start, is not yet shown to work.
const SETTLED: f64 = 5.0;

pub(super) fn observe(observer: &mut Observer<'_>) {
    let snapshot = observer.snapshot;
    for unit in &snapshot.units {
        observe_unit(observer, unit);
    }
    observe_runtimes(observer);
    for container in last_attempts(&snapshot.containers) {
        observe_container(observer, container);
    }
    for manifest in &snapshot.manifests {
        if let Some(error) = &manifest.error {
            let facts = Facts::default()
                .with("path", &manifest.path)
                .with("error", error);
            observer
                .see("manifest-unparsable", &manifest.at, facts)
                .since(manifest.modified);
        }
    }
}

fn observe_unit(observer: &mut Observer<'_>, unit: &Cited<Unit>) {
    let Some(name) = unit.name.strip_suffix(".service") else {
        return;
    };
    let failing = unit.active == "failed" || unit.sub == "auto-restart";
    let stopped = unit.active == "inactive" && unit.enabled == Some(true);
    let fresh = observer
        .seconds_since(unit.since)
        .is_some_and(|age| age < SETTLED);
    let running = unit.sub == "running" && !(fresh && unit.restarts.is_some_and(|n| n > 0));
    let role = observer.rules.components.of_unit(name).map(|it| it.role);
    let other_runtime_answers = observer
        .snapshot
        .runtimes
        .iter()
        .any(|it| it.answer == Answer::Answered && it.name != "podman");

    let kind = match role {
        Some(Role::Kubelet) if running => "kubelet-running",
        Some(Role::Runtime)
            if (failing || stopped && !waits_for_set_up(observer, name))
                && !other_runtime_answers =>
        {
            "runtime-not-running"
        }
        Some(Role::Vip) if name == "keepalived" && (failing || stopped) => "vip-released",
        _ => return,
    };
    let state = if unit.sub == "auto-restart" {
        "restarting in a loop"
    } else {
        &unit.active
    };
    let facts = Facts::default().with("unit", name).with("state", state);
    let episode = observer.see(kind, &unit.at, facts);
    if !running {
        episode.since(unit.since);
    }
}

fn observe_runtimes(observer: &mut Observer<'_>) {
    let runtimes = || {
        observer
            .snapshot
            .runtimes
            .iter()
            .filter(|runtime| runtime.name != "podman")
    };
    // A second runtime that is installed and not in use is no fault.
    let answering = runtimes().find(|runtime| runtime.answer == Answer::Answered);
    let Some(runtime) = answering.or(runtimes().next()) else {
        return;
    };
    let unit = if runtime.name == "cri-o" {
        "crio"
    } else {
        &runtime.name
    };
    let facts = Facts::default()
        .with("unit", unit)
        .with_some("endpoint", runtime.endpoint.as_ref());
    let (kind, state) = match runtime.answer {
        Answer::Answered => ("runtime-answers", "answers"),
        Answer::Down if is_held_back(observer) || waits_for_set_up(observer, unit) => return,
        Answer::Down => ("runtime-silent", "is not listening"),
        Answer::Hung => ("runtime-silent", "does not answer"),
        Answer::NoCri => ("runtime-silent", "serves no CRI"),
        Answer::Denied | Answer::NotAsked => return,
    };
    observer.see(kind, &runtime.at, facts.with("state", state));
    if runtime.network_ready == Some(true) {
        observer.see("network-configured", &runtime.at, Facts::default());
    }
}

/// The units of the table's components, each with its component.
fn components<'a>(observer: &Observer<'a>) -> impl Iterator<Item = (&'a Component, &'a Unit)> {
    let (units, table) = (observer.snapshot.units.iter(), &observer.rules.components);
    units.filter_map(|unit| Some((&**table.of_unit(&unit.name)?, &unit.value)))
}

/// k3s starts its own runtime, and takes it along when it ends, whatever the reason.
fn is_held_back(observer: &Observer<'_>) -> bool {
    let in_use = |unit: &Unit| unit.active != "inactive" || unit.enabled == Some(true);
    let mut units = components(observer).filter(|(_, unit)| in_use(unit));
    let has_own_unit =
        components(observer).any(|(it, unit)| it.role == Role::Runtime && in_use(unit));
    !has_own_unit
        && units.any(|(it, unit)| it.embeds.contains(&Role::Runtime) && unit.sub != "running")
}

/// On CoreOS, systemd starts the runtime only after the network is set up, or the release is pulled.
fn waits_for_set_up(observer: &Observer<'_>, runtime: &str) -> bool {
    // A unit that ran and was stopped has a `since`; one that never started has none.
    let is_unstarted = |unit: &Unit| {
        unit.name.strip_suffix(".service") == Some(runtime)
            && unit.active == "inactive"
            && unit.since.is_none()
    };
    let mut unstarted = components(observer).filter(|(_, unit)| is_unstarted(unit));
    unstarted.any(|(runtime, _)| {
        components(observer).any(|(step, unit)| {
            (step.role == Role::Setup && !step.needs(runtime))
                && matches!(&*unit.active, "activating" | "failed")
        })
    })
}

/// For each container name, the running attempt, or else the newest.
fn last_attempts(containers: &Listing<Container>) -> impl Iterator<Item = &Cited<Container>> {
    let rank = |it: &Container| (it.state.is_alive(), it.created, it.attempt);
    let mut highest = HashMap::new();
    for container in containers {
        let known = highest.entry(&container.name).or_insert(rank(container));
        *known = rank(container).max(*known);
    }
    (containers.iter()).filter(move |it| highest[&it.name] == rank(it))
}

fn observe_container(observer: &mut Observer<'_>, container: &Cited<Container>) {
    let snapshot = observer.snapshot;
    let component = component_of_container(
        &observer.rules.components,
        &container.name,
        container.pod.as_ref(),
    );
    let writer = component.map_or(Writer::Pod, |it| Writer::of_role(it.role));
    if container.engine == Engine::Podman || container.state != ContainerState::Exited {
        return;
    }
    if !writer.is_vital() || container.name == "setup" {
        return;
    }
    let facts = Facts::default()
        .with("container", &container.name)
        .with("container_id", container.id.short())
        .with_some("code", container.exit_code);
    if container.reason.as_deref() == Some("OOMKilled") {
        let facts = facts.clone().with("process", &container.name);
        observer
            .see("oom-killed", &container.at, facts)
            .since(container.finished);
    }
    if let Some(message) = &container.message {
        observer.hear(message, &container.at);
    }
    // Where the list is filtered, the attempt that runs may just not be in it.
    let expected = snapshot
        .manifests
        .iter()
        .any(|it| it.containers.contains(&container.name));
    let kind = match (writer, container.name.as_str()) {
        _ if !expected || !snapshot.containers.is_whole() => return,
        (Writer::Etcd, "etcd" | "etcd-member") => "etcd-not-running",
        (Writer::Api, _) => "api-not-running",
        _ => return,
    };
    observer
        .see(kind, &container.at, facts)
        .since(container.finished);
}
