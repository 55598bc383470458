//! Joins what several commands said of one thing: socket, process, container, sandbox and pod.

use std::collections::HashMap;
use std::sync::Arc;

use inquest_model::{Container, ContainerId, Listing, Pid, PodRef, Process, Sandbox, Snapshot};

/// Items are compared pair by pair. No real node has more pairs; one that does is not linked.
const MOST_PAIRS: usize = 100_000_000;

/// Fills in what the listings of a snapshot show of each other. Doing it twice changes nothing.
pub fn link(snapshot: &mut Snapshot) {
    let Snapshot {
        sandboxes,
        containers,
        processes,
        sockets,
        ..
    } = snapshot;
    let holders = sandboxes.items.len() + containers.items.len();
    let held = containers.items.len() + processes.items.len() + sockets.items.len();
    if holders.saturating_mul(held) > MOST_PAIRS {
        return;
    }

    // `ctr` lists sandboxes as if they were containers.
    containers.items.retain(|container| {
        let sandbox = sandboxes
            .items
            .iter_mut()
            .find(|sandbox| sandbox.id.same_as(&container.id));
        let Some(sandbox) = sandbox else { return true };
        sandbox.ready = sandbox.ready.or(Some(container.pid.is_some()));
        false
    });
    for container in &mut containers.items {
        place_in_sandbox(container, sandboxes);
    }
    for process in &mut processes.items {
        place_in_container(process, containers, sandboxes);
    }
    let by_pid: HashMap<Pid, &Process> = processes.iter().map(|p| (p.pid, &p.value)).collect();
    for owner in sockets
        .items
        .iter_mut()
        .filter_map(|socket| socket.owner.as_mut().map(Arc::make_mut))
    {
        if let Some(process) = by_pid
            .get(&owner.pid)
            .filter(|process| may_be(owner, process))
        {
            let name = std::mem::take(&mut owner.name);
            *owner = Process::clone(process);
            if !owner.name.starts_with(&name) && !name.is_empty() {
                owner.name = name;
            }
        }
        place_in_container(owner, containers, sandboxes);
    }
}

/// Outputs of different moments can show two processes under one pid.
fn may_be(owner: &Process, process: &Process) -> bool {
    let name = owner.name.trim_end_matches(':');
    let command = process.command.as_deref().unwrap_or_default();
    process.name.starts_with(name) || name.starts_with(&process.name) || command.contains(name)
}

fn place_in_sandbox(container: &mut Container, sandboxes: &Listing<Sandbox>) {
    let uid = container.pod.as_ref().and_then(|pod| pod.uid.as_ref());
    let sandbox = match &container.sandbox {
        Some(id) => sandboxes.iter().find(|sandbox| sandbox.id.same_as(id)),
        // The newest sandbox of its pod that is not newer than the container.
        None => sandboxes
            .iter()
            .filter(|sandbox| uid.is_some() && sandbox.pod.uid.as_ref() == uid)
            .filter(|sandbox| container.created.is_none() || sandbox.created <= container.created)
            .max_by_key(|sandbox| (sandbox.created, sandbox.attempt)),
    };
    let Some(sandbox) = sandbox else { return };
    container.sandbox.get_or_insert_with(|| sandbox.id.clone());
    if !sandbox.pod.name.is_empty() {
        let uid = sandbox.pod.uid.clone().or(uid.cloned());
        container.pod = Some(PodRef {
            uid,
            ..sandbox.pod.clone()
        });
    }
}

fn place_in_container(
    process: &mut Process,
    containers: &Listing<Container>,
    sandboxes: &Listing<Sandbox>,
) {
    let is_its = |id: &ContainerId| {
        process
            .container
            .as_ref()
            .is_some_and(|own| own.same_as(id))
    };
    let container = containers
        .iter()
        .find(|container| is_its(&container.id) || container.pid == Some(process.pid));
    if let Some(container) = container {
        process
            .container
            .get_or_insert_with(|| container.id.clone());
        process.container_name = Some(container.name.clone()).filter(|name| !name.is_empty());
        process.sandbox = container.sandbox.clone().or(process.sandbox.take());
        process.pod = container.pod.clone().or(process.pod.take());
    } else if let Some(sandbox) = sandboxes.iter().find(|sandbox| is_its(&sandbox.id)) {
        process.container = None;
        process.sandbox = Some(sandbox.id.clone());
        process.pod = Some(sandbox.pod.clone());
    }
}
