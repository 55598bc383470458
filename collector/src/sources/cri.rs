//! The pods and containers of the kubelet's runtime: over CRI, or else from the runtime's files.

use std::collections::{BTreeMap, HashSet};

use inquest_model::{
    Answer, Container, ContainerState, Extent, GapKind, Listing, Process, Runtime,
};

use super::docker;
use crate::failure::{Failure, Result};
use crate::node::Node;
use crate::options::Options;
use crate::runtime::cri::{self, Listed, Refusal};
use crate::runtime::known::{self, Install, Store};
use crate::runtime::{Inventory, containerd, crio, log_links};
use crate::source::{Context, Source, Stage};

pub(super) const SOURCE: Source = Source {
    name: "cri",
    stage: Stage::State,
    is_core: true,
    plan,
    read,
};

fn plan(node: &Node, options: &Options) -> Result<Vec<String>> {
    let describe = |install: &Install| {
        let files = match install.store {
            Store::Containerd { root, .. } => root,
            Store::Crio => "/var/lib/containers/storage",
            Store::Elsewhere => "/var/log/containers",
        };
        format!(
            "{} (list and status calls), or else {files}",
            install.socket
        )
    };
    let (installs, _) = known::find(node, options);
    if installs.is_empty() {
        return Err(no_runtime());
    }
    Ok(installs.iter().map(describe).collect())
}

fn read(context: &Context) -> Result<()> {
    let (installs, first_is_named) = known::find(&context.node, &context.options);
    let mut has_own = false;
    for (at, install) in installs.iter().enumerate() {
        let mut runtime = Runtime {
            name: install.name.to_owned(),
            endpoint: Some(format!("unix://{}", install.socket)),
            ..Runtime::default()
        };
        let listed = ask(context, install, &mut runtime);
        // Docker's own containerd serves no CRI, and is not meant to.
        let is_dockers = install.name == "containerd"
            && context
                .node
                .root
                .has(&docker::containers_folder(&context.node.root));
        let is_named = first_is_named && at == 0;
        if listed.is_err() && !is_named && (has_own || is_dockers && !has_pods(context, install)) {
            continue;
        }
        runtime.answer = listed
            .as_ref()
            .map_or_else(|it| it.answer, |_| Answer::Answered);
        runtime.error = listed.as_ref().err().map(|refusal| refusal.why.clone());
        context.update(|snapshot| add_runtime(&mut snapshot.runtimes, runtime, !has_own));
        let (inventory, extent) = match listed {
            Ok(Listed {
                mut inventory,
                gaps,
            }) => {
                gaps.into_iter().for_each(|failure| context.gap(failure));
                if installs.len() == 1 || is_named {
                    add_forgotten(context, install, &mut inventory);
                }
                (inventory, Extent::whole_if(!has_own))
            }
            Err(refusal) => {
                context.gap(gap(context, install, refusal));
                (from_files(context, install), Extent::Partial)
            }
        };
        context.update(|snapshot| inventory.add_to(snapshot, extent));
        has_own = true;
    }
    if has_own { Ok(()) } else { Err(no_runtime()) }
}

fn no_runtime() -> Failure {
    Failure::absent("no runtime found; name one with --runtime-endpoint")
}

fn has_pods(context: &Context, install: &Install) -> bool {
    let Store::Containerd { root, .. } = install.store else {
        return false;
    };
    context
        .node
        .root
        .has(&format!("{root}/io.containerd.grpc.v1.cri/sandboxes"))
}

/// The kubelet's own comes first.
fn add_runtime(runtimes: &mut Listing<Runtime>, runtime: Runtime, is_own: bool) {
    runtimes.extent = Extent::Whole;
    let at = if is_own { 0 } else { runtimes.items.len() };
    runtimes.items.insert(at, runtime.into());
}

fn ask(context: &Context, install: &Install, runtime: &mut Runtime) -> Result<Listed, Refusal> {
    let node = &context.node;
    node.require_running()
        .map_err(|failure| Refusal::new(Answer::NotAsked, failure))?;
    if install.socket.contains("://") {
        return Err(Refusal::new(
            Answer::NotAsked,
            "only Unix sockets are supported",
        ));
    }
    let socket = node
        .root
        .outside(&install.socket)
        .map_err(|failure| match failure.kind {
            GapKind::Absent if !shows_run(node) => Refusal::new(
                Answer::NotAsked,
                "the node's /run is not mounted under --root",
            ),
            GapKind::Absent => Refusal::new(Answer::Down, "the socket does not exist"),
            GapKind::Denied => Refusal::new(Answer::Denied, "permission denied"),
            _ => Refusal::new(Answer::NotAsked, failure),
        })?;
    if install.is_asleep(node) {
        return Err(Refusal::new(
            Answer::NotAsked,
            "it is not running, and asking would start it",
        ));
    }
    // The rest of the time is for its files.
    let deadline = context.deadline.within(context.deadline.left() * 3 / 4);
    cri::ask(&socket, runtime, &deadline)
}

/// Whether the node's `/run` is visible. A non-recursive bind mount of `/` leaves it empty.
fn shows_run(node: &Node) -> bool {
    let run = node.root.folder("/run");
    run.is_ok_and(|run| run.scan().is_ok_and(|mut names| names.next().is_some()))
}

fn gap(context: &Context, install: &Install, refusal: Refusal) -> Failure {
    let kind = match refusal.answer {
        Answer::Denied => GapKind::Denied,
        Answer::Hung => GapKind::TimedOut,
        _ if !context.node.is_running() => GapKind::Skipped,
        _ => GapKind::Failed,
    };
    let why = format!("{}; its files are read instead", refusal.why);
    Failure::new(kind, why).of(&install.socket)
}

fn from_files(context: &Context, install: &Install) -> Inventory {
    let inventory = match install.store {
        Store::Containerd { root, state } => containerd::read(context, root, state),
        Store::Crio => crio::read(context),
        Store::Elsewhere => return Inventory::default(),
    };
    let mut inventory = context.optional(inventory).unwrap_or_default();
    log_links::complete(&mut inventory, &context.node.root);
    inventory.check_against_processes(&context.node);
    inventory
}

/// Adds the containers of pods that ran before the runtime was asked, still do, and were not listed.
fn add_forgotten(context: &Context, install: &Install, inventory: &mut Inventory) {
    let containers = inventory.containers.iter().map(|it| &it.id);
    let listed: HashSet<_> = containers
        .chain(inventory.sandboxes.iter().map(|it| &it.id))
        .collect();
    let mut forgotten: BTreeMap<_, &Process> = BTreeMap::new();
    for process in context.node.processes.iter().filter(|it| it.pod.is_some()) {
        let id = process.container.as_ref().filter(|id| !listed.contains(id));
        if let Some(id) = id.filter(|_| is_settled(context, process)) {
            forgotten.entry(id).or_insert(process);
        }
    }
    if forgotten.is_empty() {
        return;
    }
    let files = from_files(context, install);
    for (id, process) in forgotten {
        if files.sandboxes.iter().any(|sandbox| sandbox.id == *id) {
            continue;
        }
        let recorded = files.containers.iter().find(|it| it.id == *id).cloned();
        let container = recorded.unwrap_or_else(|| Container {
            id: id.clone(),
            pod: process.pod.clone(),
            started: process.started,
            ..Container::default()
        });
        inventory.containers.push(Container {
            state: ContainerState::Running,
            pid: Some(process.pid),
            forgotten: true,
            ..container
        });
    }
}

/// A runtime lists a container only once it has set it up, some time after its process began.
fn is_settled(context: &Context, process: &Process) -> bool {
    let times = context.node.taken.zip(process.started);
    let is_new = times.is_some_and(|(now, started)| now.duration_since(started).as_secs() < 10);
    let is_there = context.node.root.has(&format!("/proc/{}", process.pid));
    !is_new && is_there && process.state.as_deref() != Some("Z")
}
