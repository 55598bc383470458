//! The components that run, while the function that they provide is down.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{Coverage, ProbeTarget};

use super::deciding::Candidates;
use super::{Node, Status, shared};
use crate::diagnose::episodes::{Episode, State, Stretch};
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::{Said, Subject, pod_named_in};
use crate::diagnose::signals::{Level, Peer, Writer};
use crate::report::{ComponentState, Function};

/// An error that began this many seconds before the outage may still be its cause.
const LEAD: f64 = 60.0;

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

    let is_own = |it: &&Episode| {
        it.component.as_ref().is_none_or(|it| it.id == component.id)
            || it.down().contains(&function)
    };
    let functions = match component.role {
        Role::Kubelet => vec![function, Function::Api, Function::Registration],
        _ => vec![function],
    };
    // An error is harmless if the function worked after it, as with errors during start-up.
    let is_outlived = |stretch: &Stretch, state: State| {
        state != State::Ongoing && vitals.worked_after(node.name, function, &stretch.last)
    };
    let troubles = Vec::from_iter(
        functions
            .iter()
            .flat_map(|it| vitals.trouble(node.name, *it))
            .filter(|it| is_own(it) && !is_outlived(&it.stretch, it.state)),
    );
    let logged = troubles.iter().filter(|it| !it.last().in_snapshot());
    status.since = logged
        .map(|it| it.first())
        .min_by_key(|it| it.key())
        .cloned();

    let mut lines = Candidates::new(node.incident.rules);
    // What began with the outage and goes on to the end explains it best.
    let fit = |stretch: &Stretch, state: State| {
        let lead = status
            .since
            .as_ref()
            .and_then(|since| stretch.first.mark.seconds_until(since));
        let has_ceased = state != State::Ongoing && trouble.coverage != Coverage::Excerpt;
        -5 * i32::from(lead.is_some_and(|lead| lead > LEAD)) - 4 * i32::from(has_ceased)
    };
    let is_its = |it: &Option<Arc<Component>>| it.as_ref().is_some_and(|it| it.id == component.id);
    for episode in troubles.iter().filter(|it| !it.last().in_snapshot()) {
        let bonus =
            2 + i32::from(is_its(&episode.component)) + fit(&episode.stretch, episode.state);
        lines.add(&Said::of_stretch(&episode.stretch, Level::Error), bonus);
    }
    for episode in node
        .incident
        .episodes
        .iter()
        .filter(|it| it.node == *node.name && is_its(&it.component))
    {
        if episode.is_open()
            && episode.down().is_empty()
            && !episode.last().in_snapshot()
            && !episode.is_of_a_workload()
            && (episode.peer != Peer::Registry || function == Function::Runtime)
        {
            // The kubelet has many jobs, and its other troubles are seldom why it fails at this one.
            let bonus = if component.role == Role::Kubelet {
                -2
            } else {
                4
            };
            lines.add(
                &Said::of_stretch(&episode.stretch, Level::Error),
                bonus + fit(&episode.stretch, episode.state),
            );
        }
    }
    // Where only a probe shows the failure, nothing ties it to an error that ceased long before.
    let is_stale = |stretch: &Stretch, state: State| {
        let age = stretch.last.seconds_until(trouble.last());
        status.since.is_none() && state != State::Ongoing && age.is_some_and(|it| it > LEAD)
    };
    for group in node
        .incident
        .errors
        .iter()
        .filter(|it| it.node == *node.name && it.state != State::Recovered)
        .filter(|it| !is_outlived(&it.stretch, it.state) && !is_stale(&it.stretch, it.state))
    {
        let is_of_a_workload =
            component.role <= Role::Kubelet && pod_named_in(&group.stretch.first.text).is_some();
        if (is_its(&group.component) || group.writer == Writer::Unknown) && !is_of_a_workload {
            lines.add(
                &Said::of_stretch(&group.stretch, group.level.min(Level::Error)),
                fit(&group.stretch, group.state),
            );
        }
    }
    // A runtime says once, at its start, that a plugin did not load, and runs on without it.
    if let Some(life) = node
        .program(component)
        .filter(|_| component.role == Role::Runtime)
    {
        let (attempt, before) = (life.last(), life.attempts.iter().rev().nth(1));
        let is_at_start = |said: &&Said| {
            attempt
                .first
                .seconds_until(&said.last)
                .is_some_and(|it| it < 5.0)
                && said.level > Level::Info
                && before.is_none_or(|it| it.said.iter().all(|usual| usual.key != said.key))
        };
        let began_then = (status.since.as_ref()).is_none_or(|since| {
            attempt
                .first
                .seconds_until(since)
                .is_some_and(|it| it < LEAD)
        });
        for said in attempt
            .said
            .iter()
            .filter(is_at_start)
            .filter(|_| began_then)
        {
            lines.add(said, 2);
        }
    }
    // A network plugin that never had a container is known only by the name of its pod.
    let table = &node.incident.rules.components;
    let is_a_plugin = |pod: &str| {
        let own = table.of_pod(pod, node.name);
        own.is_some_and(|it| it.role == Role::PodNetwork)
    };
    let is_its_pod = |pod: &str| {
        component.runs_in(pod, node.name) || component.role == Role::PodNetwork && is_a_plugin(pod)
    };
    lines.add_complaints(node, is_its_pod, status.since.as_ref(), -1);
    lines.add_nameless(node);
    status.lines = lines.best();
    status
}
