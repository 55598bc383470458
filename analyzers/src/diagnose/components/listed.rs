//! The components in what the API says, where the node itself was not looked at: `kubectl get pods`,
//! events, and the conditions of OpenShift's operators.

use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{ApiPod, Cited, Event, Place, Snapshot};

use super::deciding::Candidates;
use super::failing::pod_network;
use super::{Node, Status};
use crate::diagnose::episodes::Sighting;
use crate::diagnose::facts::Facts;
use crate::diagnose::signals::{Level, is_platform_namespace};
use crate::report::{ComponentState as State, Function};

/// A pod that has restarted more often than once in so many seconds of its life keeps dying.
const BETWEEN_RESTARTS: u64 = 600;

pub(super) fn statuses(node: &Node<'_>, snapshot: &Snapshot) -> Vec<Status> {
    if node.is_live() {
        return Vec::new();
    }
    let pods = snapshot.api.pods.iter().filter_map(|pod| of_pod(node, pod));
    // Use only pasted events, which are taken to be current. A bundle's reach back for hours.
    let events = snapshot
        .api
        .events
        .iter()
        .filter(|_| snapshot.taken.is_none());
    let conditions = snapshot.api.events.iter();
    pods.chain(events.filter_map(|event| of_event(node, snapshot, event)))
        .chain(conditions.filter_map(|condition| of_operator(node, condition)))
        .collect()
}

/// The node component whose OpenShift operator is degraded or unavailable, if it has one.
fn of_operator(node: &Node<'_>, condition: &Cited<Event>) -> Option<Status> {
    let object = condition.object.as_deref()?;
    let id = match object.split_once('/')? {
        ("machineconfigpool", _) | ("clusteroperator", "machine-config") => "machine-config-daemon",
        ("clusteroperator", "dns") => "coredns",
        ("clusteroperator", "network") => "pod-network",
        ("clusteroperator", name) if name == "etcd" || name.starts_with("kube-") => name,
        _ => return None,
    };
    let mut table = node.incident.rules.components.iter();
    let component = match table.find(|it| it.id == id) {
        Some(component) => Arc::clone(component),
        None if id == "pod-network" => Arc::new(pod_network()),
        None => return None,
    };
    // Conditions are stored as events with no time. A real event has one, and may be long over.
    if condition.last.is_some() {
        return None;
    }
    let said = Sighting {
        text: condition.message.clone(),
        ..node.sighting(&condition.at)
    };
    let mut lines = Candidates::new(node.incident.rules);
    lines.add_text(said.clone(), Level::Error, 0);
    let how = format!("is {}, says {object}", condition.reason);
    Some(Status {
        lines: lines.best(),
        fails_at: Function::of(component.role),
        ..Status::new(node, &component, State::Failing, &how, said)
    })
}

fn of_pod(node: &Node<'_>, pod: &Cited<ApiPod>) -> Option<Status> {
    let (name, namespace) = (&pod.pod.name, &pod.pod.namespace);
    let component = node.incident.rules.components.of_pod(name, "")?;
    let is_anywhere = matches!(component.role, Role::PodNetwork | Role::Vip);
    let restarts = u64::from(pod.restarts.unwrap_or(0));
    let keeps_dying = pod.status.ends_with("CrashLoopBackOff")
        || pod.ready == Some(false)
            && restarts > 2
            && (pod.status != "Running"
                || pod.age.is_some_and(|age| age < restarts * BETWEEN_RESTARTS));
    if !keeps_dying || !(namespace.is_empty() || is_anywhere || is_platform_namespace(namespace)) {
        return None;
    }
    let mut status = crashing(node, component, &pod.at);
    status.shown.1 = format!("{name} is not ready, and keeps restarting");
    status.facts = Facts::default()
        .with("pod", name)
        .with("namespace", namespace);
    Some(status)
}

fn of_event(node: &Node<'_>, snapshot: &Snapshot, event: &Cited<Event>) -> Option<Status> {
    if !event.message.contains("restarting failed container") {
        return None;
    }
    // `describe pod` may be cut down to its events, of which the scheduler's names the pod.
    let assigned = || {
        snapshot.api.events.iter().find_map(|it| {
            it.message
                .strip_prefix("Successfully assigned ")?
                .split(' ')
                .next()
        })
    };
    let named = event
        .message
        .split_once(" in pod ")
        .and_then(|(_, it)| it.split('_').next());
    let pod = event
        .object
        .as_deref()
        .or(named)
        .or_else(assigned)
        .and_then(|it| it.rsplit('/').next());
    let table = &node.incident.rules.components;
    let started = snapshot
        .api
        .events
        .iter()
        .filter_map(|it| it.message.strip_prefix("Started container "));
    // A chart's container may be called `etcd` too.
    let component = match pod {
        Some(pod) => table.of_pod(pod, "")?,
        None => started
            .filter(|it| it.contains('-'))
            .find_map(|it| table.of_container(it, None))?,
    };
    let mut status = crashing(node, component, &event.at);
    status.facts = Facts::default().with_some("pod", pod);
    Some(status)
}

fn crashing(node: &Node<'_>, component: &Arc<Component>, at: &Place) -> Status {
    let mut lines = Candidates::new(node.incident.rules);
    let lives = node.incident.lives.iter();
    let logs = lives.filter(|life| life.component.as_ref() == Some(component));
    lines.add_attempts(logs.map(|life| life.last()), None);
    lines.add_nameless(node);
    Status {
        lines: lines.best(),
        ..Status::new(
            node,
            component,
            State::Crashing,
            "dies at each start",
            node.sighting(at),
        )
    }
}
