//! Containers' logs: every attempt, with its rotated files.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;

use inquest_model::{Container, ContainerLog, Engine, Origin, PodRef, Sandbox};
use inquest_parsers::text::read_container_log;
use rustix::fs::FileType;

use super::docker;
use crate::failure::{Failure, Result};
use crate::node::Node;
use crate::options::Options;
use crate::root::{Folder, base_name};
use crate::runtime::storage::Storage;
use crate::source::{Context, Source, Stage, present};
use crate::window::Window;

pub(super) const SOURCE: Source = Source {
    name: "pod-logs",
    stage: Stage::Rest,
    is_core: true,
    plan,
    read,
};

/// A larger log waits until the others are in, lest it take all the time.
const LARGE: u64 = 64 << 20;
const PLATFORM_NAMESPACES: &[&str] = &[
    "kube-system",
    "kube-flannel",
    "kube-ovn",
    "kube-vip",
    "calico-system",
    "tigera-operator",
    "cilium",
    "metallb-system",
    "cattle-system",
    "assisted-installer",
    "openshift",
];

/// One attempt of one container.
struct Attempt {
    origin: ContainerLog,
    /// The oldest first.
    paths: Vec<String>,
    size: u64,
}

fn folder(node: &Node) -> &str {
    node.kubelet.pod_logs.as_deref().unwrap_or("/var/log/pods")
}

fn plan(node: &Node, options: &Options) -> Result<Vec<String>> {
    present(node, [folder(node)])?;
    let folder = node.root.folder(folder(node))?;
    let pods = folder.entries()?.into_iter();
    let pods = pods.filter(|it| rank(&pod_of(&it.name), None, options).is_some());
    let mut reads: Vec<String> = pods.map(|it| folder.path_of(&it.name)).collect();
    reads.push("and those of pods on the host network or a host port, and of podman".into());
    reads.push("and those of Docker's containers on the host network".into());
    Ok(reads)
}

fn read(context: &Context) -> Result<()> {
    let docker = docker::containers_folder(&context.node.root);
    let mut attempts = outside_pods(context, &docker);
    let listed = of_pods(context).map(|of_pods| attempts.extend(of_pods));
    attempts.sort_by_key(|attempt| attempt.size > LARGE);
    let window = Window::of(context);
    for Attempt { origin, paths, .. } in attempts {
        context.deadline.check()?;
        // All are opened before any is read, so that a rotation cannot make us miss one.
        let open = |path: String| {
            Some((
                path.clone(),
                context.optional(open(context, &path, &docker))?,
            ))
        };
        let mut files: Vec<_> = paths.into_iter().filter_map(open).collect();
        files.retain(|(_, file)| !window.is_after(file));
        if !files.is_empty() {
            let log = context
                .writer
                .log(&context.node.name, Origin::Container(origin));
            window.copy(context, log, files, |file, keep| {
                read_container_log(file, keep)
            })?;
        }
    }
    listed
}

/// A workload may be able to write to its log folder, so a link there is followed only to where
/// Docker keeps a log.
fn open(context: &Context, path: &str, docker: &str) -> Result<File> {
    let root = &context.node.root;
    let (parent, name) = path.rsplit_once('/').unwrap_or_default();
    let parent = root.folder(parent)?;
    if parent.link(name).is_err() {
        return parent.file(name);
    }
    let target = root.locate(path).ok().filter(|(folder, name)| {
        let is_dockers = root
            .folder(docker)
            .is_ok_and(|it| folder.path() == it.path_of(base_name(folder.path())));
        is_dockers && *name == format!("{}-json.log", base_name(folder.path()))
    });
    let (folder, name) =
        target.ok_or_else(|| Failure::failed("a symlink, which is not followed").of(path))?;
    folder.file(&name)
}

/// podman's containers, and those of Docker's that are on the host's network, as RKE1 runs the
/// kubelet and the control plane.
fn outside_pods(context: &Context, docker: &str) -> Vec<Attempt> {
    let storage = Storage::find(&context.node.root);
    let attempt = |container: &Container| {
        let id = &container.id.0;
        let is_wanted = |is_on_host| is_on_host || context.options.all_pods;
        let paths = match container.engine {
            Engine::Podman => vec![storage.data(id, "ctr.log")],
            Engine::Docker if container.host_network.is_some_and(is_wanted) => {
                let path = format!("{docker}/{id}/{id}-json.log");
                vec![format!("{path}.1"), path]
            }
            _ => return None,
        };
        Some(Attempt {
            origin: ContainerLog {
                name: container.name.clone(),
                id: Some(container.id.clone()),
                ..ContainerLog::default()
            },
            paths,
            size: 0,
        })
    };
    let containers = context.state.containers.iter();
    containers.filter_map(|it| attempt(it)).collect()
}

fn of_pods(context: &Context) -> Result<Vec<Attempt>> {
    let state = &context.state;
    let sandboxes: HashMap<_, &Sandbox> = state
        .sandboxes
        .iter()
        .map(|it| (&it.pod.uid, &it.value))
        .collect();
    let containers: HashMap<_, &Container> = (state.containers.iter())
        .filter_map(|it| Some(((&it.pod.as_ref()?.uid, &it.name, it.attempt), &it.value)))
        .collect();

    let path = folder(&context.node);
    let (top, entries) = context.promptly(path, |root, path| {
        let top = root.folder(path)?;
        Ok((top.clone(), top.entries()?))
    })?;
    let mut pods = Vec::new();
    let mut others = 0;
    for entry in entries {
        let pod = pod_of(&entry.name);
        let sandbox = sandboxes.get(&pod.uid).copied();
        let pod = sandbox.map_or(pod, |sandbox| sandbox.pod.clone());
        match rank(&pod, sandbox, &context.options) {
            Some(rank) => pods.push((rank, pod, entry.name)),
            None => others += 1,
        }
    }
    if others > 0 {
        context.gap(Failure::skipped(format!(
            "{others} other pods; see --namespace and --all-pods"
        )));
    }
    pods.sort();

    let mut attempts = Vec::new();
    for (_, pod, name) in pods {
        context.deadline.check()?;
        let top = top.clone();
        let found = context.promptly(&top.path_of(&name), move |_, _| attempts_in(&top, &name));
        for mut attempt in context.optional(found).unwrap_or_default() {
            let container =
                containers.get(&(&pod.uid, &attempt.origin.name, attempt.origin.attempt));
            attempt.origin.id = container.map(|container| container.id.clone());
            attempt.origin.pod = Some(pod.clone());
            attempts.push(attempt);
        }
    }
    Ok(attempts)
}

/// From `NAMESPACE_POD_UID`, or the bare uid that old kubelets use.
fn pod_of(folder: &str) -> PodRef {
    let mut parts = folder.rsplitn(3, '_').map(str::to_owned);
    PodRef {
        uid: parts.next(),
        name: parts.next().unwrap_or_default(),
        namespace: parts.next().unwrap_or_default(),
    }
}

/// The lower, the sooner its logs are taken. None for a pod whose logs are not wanted.
fn rank(pod: &PodRef, sandbox: Option<&Sandbox>, options: &Options) -> Option<u8> {
    // The uid of a static pod is a hash, where any other's has dashes.
    let is_hash = pod
        .uid
        .as_ref()
        .is_some_and(|uid| uid.len() == 32 && !uid.contains('-'));
    let namespace = pod.namespace.as_str();
    if sandbox.and_then(|it| it.is_static).unwrap_or(is_hash) {
        Some(0)
    } else if sandbox.is_some_and(|it| it.host_network == Some(true) || !it.host_ports.is_empty()) {
        Some(1)
    } else if PLATFORM_NAMESPACES.contains(&namespace) || namespace.starts_with("openshift-") {
        Some(2)
    } else {
        (options.all_pods || options.namespaces.contains(&pod.namespace)).then_some(3)
    }
}

fn attempts_in(top: &Folder, pod: &str) -> Result<Vec<Attempt>> {
    let pod = top.folder(pod)?;
    let mut attempts = Vec::new();
    for container in pod
        .entries()?
        .into_iter()
        .filter(|it| it.kind == FileType::Directory)
    {
        let Ok(folder) = pod.folder(&container.name) else {
            continue;
        };
        let names: Vec<String> = folder.entries()?.into_iter().map(|it| it.name).collect();
        for (number, names) in by_attempt(&names).into_iter().rev() {
            let sizes = names.iter().filter_map(|name| folder.stat(name).ok());
            attempts.push(Attempt {
                origin: ContainerLog {
                    name: container.name.clone(),
                    attempt: Some(number),
                    ..ContainerLog::default()
                },
                size: sizes.fold(0, |sum, stat| sum.saturating_add_signed(stat.st_size)),
                paths: names.iter().map(|name| folder.path_of(name)).collect(),
            });
        }
    }
    Ok(attempts)
}

/// The kubelet renames `N.log` to `N.log.TIME`, and later packs that as `….gz` by way of `….tmp`.
fn by_attempt(sorted: &[String]) -> BTreeMap<u32, Vec<&str>> {
    let mut attempts: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
    for name in sorted {
        let number = name
            .split_once(".log")
            .and_then(|(number, _)| number.parse().ok());
        let is_packed_too = sorted.binary_search(&format!("{name}.gz")).is_ok();
        if let Some(number) = number.filter(|_| !name.ends_with(".tmp") && !is_packed_too) {
            attempts.entry(number).or_default().push(name);
        }
    }
    attempts
        .values_mut()
        .for_each(|names| names.sort_by_key(|name| name.ends_with(".log")));
    attempts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotated_files_come_once_and_in_order() {
        let names = [
            "0.log",
            "0.log.1",
            "0.log.1.gz",
            "0.log.2",
            "0.log.2.tmp",
            "1.log",
            "core",
        ];
        let names = names.map(str::to_owned);
        let expected = [
            (0, vec!["0.log.1.gz", "0.log.2", "0.log"]),
            (1, vec!["1.log"]),
        ];
        assert_eq!(by_attempt(&names), expected.into());
    }
}
