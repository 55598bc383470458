//! Joins what the sources found apart: socket to process to container to sandbox to pod.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use inquest_model::{ContainerId, ContainerState, Engine, Pid, PodRef, Process, Snapshot};

use crate::process_table;
use crate::root::Root;

/// The most text of commands that is repeated beside sockets. The list of processes has them all.
const COMMAND_BYTES: usize = 2 << 20;

pub(crate) fn join(snapshot: &mut Snapshot, root: &Root) {
    order_containers(snapshot);
    for container in &mut snapshot.containers.items {
        let pid = container.pid.filter(|_| container.state.is_alive());
        if pid.is_some_and(|pid| process_table::is_frozen(root, pid)) {
            container.state = ContainerState::Paused;
        }
    }
    place_processes(snapshot);
    name_owners(snapshot);
    place_published_ports(snapshot);
    for runtime in &snapshot.runtimes {
        let version = runtime.version.clone().map(|it| (runtime.name.clone(), it));
        snapshot.host.versions.extend(version);
    }
}

/// Docker's files list the containers of cri-dockerd a second time. The answer over CRI wins.
fn order_containers(snapshot: &mut Snapshot) {
    let (containers, sandboxes) = (
        &mut snapshot.containers.items,
        &mut snapshot.sandboxes.items,
    );
    containers.sort_by_key(|container| container.engine != Engine::Cri);
    let mut seen = HashSet::new();
    containers.retain(|container| seen.insert(container.id.clone()));
    containers.sort_by(|a, b| (&a.pod, &a.name, a.created).cmp(&(&b.pod, &b.name, b.created)));

    sandboxes.sort_by_key(|sandbox| sandbox.ready.is_none());
    let mut seen = HashSet::new();
    sandboxes.retain(|sandbox| seen.insert(sandbox.id.clone()));
    sandboxes.sort_by(|a, b| (&a.pod, a.created).cmp(&(&b.pod, b.created)));
}

fn place_processes(snapshot: &mut Snapshot) {
    let containers: HashMap<&ContainerId, _> =
        snapshot.containers.iter().map(|it| (&it.id, it)).collect();
    let sandboxes: HashMap<&ContainerId, _> =
        snapshot.sandboxes.iter().map(|it| (&it.id, it)).collect();
    // A container may be run with no cgroup of its own.
    let by_pid: HashMap<Pid, _> = (snapshot.containers.iter())
        .filter_map(|container| Some((container.pid?, container)))
        .collect();
    let pods: HashMap<&String, &PodRef> = (snapshot.sandboxes.iter())
        .map(|sandbox| &sandbox.pod)
        .chain(snapshot.containers.iter().filter_map(|it| it.pod.as_ref()))
        .filter_map(|pod| Some((pod.uid.as_ref()?, pod)))
        .collect();

    for process in &mut snapshot.processes.items {
        let container = match &process.container {
            Some(id) => containers.get(id),
            None => by_pid.get(&process.pid),
        };
        if let Some(container) = container {
            process.container = Some(container.id.clone());
            process.container_name = Some(container.name.clone()).filter(|it| !it.is_empty());
            process.sandbox = container.sandbox.clone();
        } else if let Some(sandbox) = process.container.as_ref().and_then(|id| sandboxes.get(id)) {
            process.sandbox = Some(sandbox.id.clone());
        }
        let uid = process.pod.as_ref().and_then(|pod| pod.uid.as_ref());
        let pod = container.and_then(|container| container.pod.as_ref());
        if let Some(pod) = pod.or_else(|| pods.get(uid?).copied()) {
            process.pod = Some(pod.clone());
        }
    }
}

fn name_owners(snapshot: &mut Snapshot) {
    let processes: HashMap<Pid, &Process> = snapshot
        .processes
        .iter()
        .map(|it| (it.pid, &it.value))
        .collect();
    let mut room = COMMAND_BYTES;
    for owner in snapshot
        .sockets
        .items
        .iter_mut()
        .filter_map(|it| it.owner.as_mut().map(Arc::make_mut))
    {
        if let Some(&process) = processes.get(&owner.pid) {
            *owner = process.clone();
            match room.checked_sub(process.command.as_ref().map_or(0, String::len)) {
                Some(left) => room = left,
                None => owner.command = None,
            }
        }
    }
}

/// Docker holds a published port in a process of its own unit, on the container's behalf.
fn place_published_ports(snapshot: &mut Snapshot) {
    let alive = snapshot.containers.iter().filter(|it| it.state.is_alive());
    let mut publishers = HashMap::<_, Vec<_>>::new();
    for container in alive {
        for port in &container.host_ports {
            publishers.entry(*port).or_default().push(container);
        }
    }
    for socket in &mut snapshot.sockets.items {
        if let Some(containers) = publishers.get(&socket.port)
            && let Some(owner) = &mut socket.owner
            && matches!(&*owner.name, "docker-proxy" | "dockerd")
        {
            let owner = Arc::make_mut(owner);
            owner.unit = None;
            // Two may publish one number, on other addresses or protocols. Then neither is named.
            if containers.iter().all(|it| it.id == containers[0].id) {
                owner.container = Some(containers[0].id.clone());
                owner.container_name = Some(containers[0].name.clone());
            }
        }
    }
}
