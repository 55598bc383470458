//! The components that run, while the function that they provide is down.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::ProbeTarget;
use inquest_model::components::{Component, Role};

use super::outage::Outage;
use super::{Node, Status, shared};
use crate::diagnose::episodes::Episode;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::{Said, Subject};
use crate::diagnose::signals::Level;
use crate::report::{ComponentState, Function};

/// The statuses, with those of the components that fail.
pub(crate) fn with_failing(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    statuses: &[Status],
) -> Vec<Status> {
    let by_node = statuses.chunk_by(|a, b| a.node == b.node);
    let mut by_node = BTreeMap::from_iter(by_node.map(|it| (&it[0].node, it.to_vec())));
    for (name, function, _) in vitals.down() {
        let Some((name, _)) = incident.nodes.get_key_value(name) else {
            continue;
        };
        if function == Function::Registration && vitals.only_lacks_network(name) {
            continue;
        }
        let (node, all) = (Node::of(incident, name), by_node.entry(name).or_default());
        for trouble in vitals
            .trouble(name, function)
            .filter(|it| !it.is("component-down"))
        {
            let Some(component) = blamed(&node, all, function, trouble) else {
                continue;
            };
            let known = all.iter().position(|it| it.component.id == component.id);
            if known.is_some_and(|index| all[index].is_unwell()) {
                continue;
            }
            let mut status = failing(&node, vitals, &component, function, trouble);
            match known {
                Some(index) => {
                    status.facts = std::mem::take(&mut all[index].facts);
                    all[index] = status;
                }
                None => all.push(status),
            }
        }
    }
    let mut all = Vec::from_iter(by_node.into_values().flatten());
    shared::blame(incident, &mut all);
    all
}

/// The component that does a function's job on this node. Where that is another node's job, it is
/// the one that complains.
fn blamed(
    node: &Node<'_>,
    all: &[Status],
    function: Function,
    trouble: &Episode,
) -> Option<Arc<Component>> {
    let table = &node.incident.rules.components;
    let here = |role: Role| {
        let statuses = all.iter().map(|it| &it.component);
        let lives = node
            .lives
            .iter()
            .filter(|it| !matches!(it.subject, Subject::Pod(_)));
        let mut known = statuses.chain(lives.filter_map(|it| it.component.as_ref()));
        known.find(|it| it.role == role).cloned()
    };
    let usual =
        |role: Role| here(role).or_else(|| table.iter().find(|it| it.role == role).cloned());
    let own = trouble.component.clone().filter(|it| !it.is_command);
    let own = own.or_else(|| {
        node.incident
            .rules
            .signer_of(&trouble.stretch.first.text)
            .cloned()
    });
    let is_served = trouble.is("api-not-ready") || trouble.is("api-certificate-invalid");
    let is_local = trouble
        .facts
        .get("host")
        .is_some_and(|it| it == "127.0.0.1")
        || is_served;
    let mut probes = node.snapshot.into_iter().flat_map(|it| &it.probes);
    let etcd_is_well = probes.any(|it| it.target == ProbeTarget::Etcd && it.status == Some(200));
    match function {
        Function::Api if is_local && trouble.last().in_snapshot() => {
            here(Role::KubeApiserver).or_else(|| usual(Role::Kubelet))
        }
        // `kubectl` on somebody's laptop says nothing of a kubelet.
        Function::Api if own.is_none() && !trouble.last().in_snapshot() => None,
        Function::Api | Function::Registration => own.or_else(|| usual(Role::Kubelet)),
        // If etcd is well, the fault is in what the API server was told.
        Function::Etcd
            if etcd_is_well
                && own.as_ref().is_none_or(|it| it.role != Role::Etcd)
                && !trouble.is("etcd-over-quota") =>
        {
            here(Role::KubeApiserver)
        }
        Function::Etcd => here(Role::Etcd)
            .or(own)
            .or_else(|| usual(Role::Etcd).filter(|_| !node.is_live())),
        Function::Runtime => here(Role::Runtime).or_else(|| {
            Some(Arc::new(Component {
                role: Role::Runtime,
                name: Some("the runtime".into()),
                ..Component::other("runtime")
            }))
        }),
        Function::Kubelet => usual(Role::Kubelet),
        Function::PodNetwork => here(Role::PodNetwork).or_else(|| Some(Arc::new(pod_network()))),
        _ => own,
    }
}

/// Stands for a pod network whose plugin is not known.
pub(super) fn pod_network() -> Component {
    Component {
        role: Role::PodNetwork,
        name: Some("the pod network".into()),
        needs: vec!["kube-apiserver".into()],
        ..Component::other("pod-network")
    }
}

/// The pod and container of a component that only a container's log shows.
fn in_a_pod<'a>(node: &Node<'a>, component: &Arc<Component>) -> Option<(&'a String, &'a String)> {
    let mut own = (node.lives.iter()).filter(|it| it.component.as_ref() == Some(component));
    let main = own.find_map(|life| match &life.subject {
        Subject::Container { pod, name } if component.containers.contains(name) => {
            Some((pod, name))
        }
        _ => None,
    });
    main.filter(|_| node.program(component).is_none())
}

fn failing(
    node: &Node<'_>,
    vitals: &Vitals<'_>,
    component: &Arc<Component>,
    function: Function,
    trouble: &Episode,
) -> Status {
    let how = match function {
        _ if trouble.is("pod-start-failed") || trouble.is("pod-not-prepared") => {
            "runs, and cannot start a pod"
        }
        _ if trouble.is("node-under-pressure") => "runs, and refuses and evicts pods",
        _ if Function::of(component.role) == Some(function) => "cannot do its job",
        Function::Api => "cannot use the API",
        Function::Etcd => "cannot use etcd",
        _ => "cannot register its node or keep it ready",
    };
    let mut status = Status::new(
        node,
        component,
        ComponentState::Failing,
        how,
        Said::of_stretch(&trouble.stretch, Level::Error).first,
    );
    status.shown.1 = trouble.summary();
    status.fails_at = Some(function);
    if let Some((pod, container)) = in_a_pod(node, component) {
        status.facts.remove("unit");
        status.facts.set("pod", pod);
        status.facts.set("container", container);
    }

    let outage = Outage {
        node,
        vitals,
        component,
        function,
        trouble,
    };
    (status.since, status.lines) = outage.explain();
    status
}
