//! `port-in-use`: joins a port that a component could not bind to whoever holds it now.

use inquest_model::components::{Role, built_in};
use inquest_model::{Cited, Engine, Port, Process, Snapshot, Socket};

use super::Suspicion;
use super::held_port::wanting;
use crate::diagnose::episodes::State;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::format::Harm;
use crate::diagnose::signals::Writer;

const SUMMARY: &str = "{program|A component} cannot listen on port {port}, which \
    {holder|another process}[[ (pid {pid})]][[ of {holder_unit}]] holds.";

pub(super) fn taken(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    let mut found = failed_binds(incident);
    found.extend(waits(incident));
    found
}

fn failed_binds(incident: &Incident<'_>) -> Vec<Suspicion> {
    let mut found = Vec::new();
    for episode in incident.of_kind("bind-failed") {
        let port = episode.facts.parse("port").map(Port);
        // A pasted line may be a workload's, so it counts only if the port is one of Kubernetes'
        // own.
        let is_ours = episode.writer != Writer::Unknown || port.is_some_and(is_platform_port);
        let harm = if is_ours { Harm::Harmful } else { Harm::Hint };
        let mut suspicion = Suspicion::of(episode, harm, SUMMARY);
        let snapshots = incident
            .evidence
            .nodes
            .iter()
            .filter(|it| may_be_same(&it.node, &episode.node));
        let holder = snapshots
            .flat_map(|snapshot| snapshot.sockets.iter().map(move |it| (snapshot, it)))
            .find(|(_, socket)| socket.is_listening() && Some(socket.port) == port);
        let owner = holder.and_then(|(_, socket)| socket.owner.as_ref());
        let is_itself = owner.is_some_and(|it| {
            episode.component.is_some()
                && incident.rules.components.of_program(&it.name) == episode.component.as_ref()
        });
        if incident.is_live(&episode.node) && (holder.is_none() || is_itself) {
            suspicion.state = State::Recovered;
        }
        match holder.zip(owner) {
            Some(((snapshot, socket), owner)) => {
                name_holder(&mut suspicion, snapshot, socket, owner);
                if owner.container.is_none() && suspicion.covered {
                    suspicion.rival(
                        "orphaned-container-holds-port",
                        true,
                        "pid {pid} runs in no container",
                    );
                }
            }
            None => suspicion.direct = false,
        }
        found.push(suspicion);
    }
    found
}

/// An init container that waits for a port logs no failure.
fn waits(incident: &Incident<'_>) -> Vec<Suspicion> {
    let mut found = Vec::new();
    for snapshot in &incident.evidence.nodes {
        for socket in snapshot.sockets.iter().filter(|it| it.is_listening()) {
            let is_a_service = |it: &&Process| it.container.is_none() && service_of(it).is_some();
            let mut wants = wanting(incident, &snapshot.node, socket.port);
            if let Some(owner) = socket.owner.as_deref().filter(is_a_service)
                && let Some(want) = wants.find(|it| it.is("waiting-for-port") && it.is_open())
            {
                let mut suspicion = Suspicion::of(want, Harm::Harmful, SUMMARY);
                suspicion.facts.set("port", socket.port);
                name_holder(&mut suspicion, snapshot, socket, owner);
                found.push(suspicion);
            }
        }
    }
    found
}

fn name_holder(found: &mut Suspicion, node: &Snapshot, socket: &Cited<Socket>, owner: &Process) {
    let mut containers = node.containers.iter();
    let container =
        containers.find(|it| it.engine != Engine::Cri && owner.container.as_ref() == Some(&it.id));
    if let Some(container) = container {
        let is_podmans = container.engine == Engine::Podman;
        let engine = if is_podmans { "podman" } else { "docker" };
        found.facts.set("holder_engine", engine);
        found.facts.set("holder_container", &container.name);
    }
    let of_container = container.map(|it| format!(" of container `{}`", it.name));
    found.facts.set(
        "holder",
        format!("`{}`{}", owner.name, of_container.unwrap_or_default()),
    );
    found.facts.set("pid", owner.pid);
    found
        .facts
        .set("holder_unit", service_of(owner).unwrap_or_default());
    let summary = format!("port {} is held by `{}`", socket.port, owner.name);
    found.cite_state(node, socket, summary);
}

/// The service that could be stopped to free the port. A runtime holds ports for its containers, and
/// stopping it would end them all.
fn service_of(process: &Process) -> Option<&str> {
    let is_runtime = |unit| {
        built_in()
            .of_unit(unit)
            .is_some_and(|it| it.role == Role::Runtime)
    };
    let unit = process.unit.as_deref();
    unit.filter(|unit| unit.ends_with(".service") && !is_runtime(unit))
}

/// The default ports of the API, etcd, the kubelet and its peers, DNS, ingress and the pod network.
fn is_platform_port(port: Port) -> bool {
    let api = matches!(
        port.0,
        6080 | 6443 | 6444 | 8443 | 9345 | 9445 | 16443 | 22623 | 22624
    );
    let node = matches!(port.0, 2379..=2381 | 4001 | 4194 | 10010 | 10248..=10259 | 19001 | 25000);
    api || node || matches!(port.0, 53 | 80 | 179 | 443 | 9099)
}
