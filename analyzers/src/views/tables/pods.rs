//! The table of `crictl pods`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use inquest_model::{Cited, ContainerState, Sandbox};

use super::grid::cell;
use super::{Definition, Node, Part, Row};

pub(super) const TABLE: Definition = Definition {
    noun: "pods",
    sources: &["cri", "containers"],
    columns: &[
        "POD ID",
        "CREATED",
        "STATE",
        "NAME",
        "NAMESPACE",
        "ATTEMPT",
        "RUNNING",
    ],
    part,
};

fn part(node: &Node<'_>) -> Part {
    let listed = &node.snapshot.sandboxes;
    let (mut sandboxes, stand_in) = match listed.items.is_empty() && !listed.is_whole() {
        true => (
            named_elsewhere(node),
            Some("the ones that containers, logs or the API name"),
        ),
        false => (listed.items.clone(), None),
    };
    sandboxes.sort_by_key(|sandbox| (Reverse(sandbox.created), sandbox.age));
    Part {
        rows: sandboxes.iter().map(|sandbox| row(node, sandbox)).collect(),
        extent: listed.extent,
        stand_in,
    }
}

fn named_elsewhere(node: &Node<'_>) -> Vec<Cited<Sandbox>> {
    let snapshot = node.snapshot;
    let of_containers = snapshot
        .containers
        .iter()
        .map(|it| (it.pod.as_ref(), &it.at));
    let of_logs = node
        .survey
        .logs_of(&snapshot.node)
        .map(|it| (it.container.pod.as_ref(), &it.place));
    let is_here = |name: &Option<String>| name.as_ref().is_none_or(|name| *name == snapshot.node);
    let of_api = snapshot
        .api
        .pods
        .iter()
        .filter(|it| is_here(&it.node))
        .map(|it| (Some(&it.pod), &it.at));
    let mut pods = BTreeMap::new();
    for (pod, place) in of_containers.chain(of_logs).chain(of_api) {
        if let Some(pod) = pod {
            pods.entry((&pod.namespace, &pod.name))
                .or_insert_with(|| Cited {
                    value: Sandbox {
                        pod: pod.clone(),
                        ..Sandbox::default()
                    },
                    at: place.clone(),
                });
        }
    }
    pods.into_values().collect()
}

fn row(node: &Node<'_>, sandbox: &Cited<Sandbox>) -> Row {
    // Count running containers, since one that outlives its sandbox is a common fault. Skip a pod
    // with no sandbox id: there is nothing to match, and each container may have such a pod.
    let containers = (!sandbox.id.0.is_empty()).then_some(&node.snapshot.containers);
    let running = containers.into_iter().flatten().filter(|container| {
        container.state == ContainerState::Running
            && container
                .sandbox
                .as_ref()
                .is_some_and(|id| id.same_as(&sandbox.id))
    });
    let cells = [
        sandbox.id.short().to_owned(),
        node.created(sandbox.created, sandbox.age),
        cell(
            sandbox
                .ready
                .map(|ready| if ready { "Ready" } else { "NotReady" }),
        ),
        sandbox.pod.name.clone(),
        sandbox.pod.namespace.clone(),
        cell(sandbox.attempt),
        Vec::from_iter(running.map(|container| container.name.as_str())).join(","),
    ];
    Row::new(sandbox, &sandbox.at, cells)
}
