//! Where several components fail in the same way, the fault is in the one that they share: the
//! kubelet for pods that do not start, and the API server for clients that it refuses.

use std::collections::BTreeMap;

use inquest_model::components::Role;

use super::{Line, Node, Status};
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::Said;
use crate::diagnose::signals::Level;
use crate::report::{ComponentState, Function};
use crate::wording::{quote, templates};

pub(super) fn blame(incident: &Incident<'_>, all: &mut [Status]) {
    for statuses in all.chunk_by_mut(|a, b| a.node == b.node) {
        let name = statuses[0].node.clone();
        let node = Node::of(incident, &name);
        let kubelet = without_manifests(&node, statuses).or_else(|| starting_none(&node, statuses));
        for blamed in [kubelet, refusing_all(&node, statuses)]
            .into_iter()
            .flatten()
        {
            if let Some(known) = statuses
                .iter_mut()
                .find(|it| it.component == blamed.component)
            {
                *known = blamed;
            }
        }
    }
}

/// A kubelet whose folder of manifests is gone has removed all the static pods that its node should run.
fn without_manifests(node: &Node<'_>, all: &[Status]) -> Option<Status> {
    let is_lost = |it: &Status| {
        it.state == ComponentState::Stopped
            && it.facts.get("pod").is_some()
            && it.facts.get("configuration").is_none()
    };
    let kubelet = all
        .iter()
        .find(|it| it.component.role == Role::Kubelet && !it.is_down())?;
    let missing = (node.incident.open("pod-folder-missing"))
        .find(|it| it.node == *node.name)
        .filter(|_| all.iter().any(is_lost))?;
    let how = "runs no static pod, because its staticPodPath does not exist";
    let shown = missing.stretch.first.clone();
    Some(Status {
        since: Some(missing.first().clone()),
        fails_at: Some(Function::Kubelet),
        lines: vec![Line::plain(Said::of_stretch(
            &missing.stretch,
            Level::Error,
        ))],
        ..Status::new(
            node,
            &kubelet.component,
            ComponentState::Failing,
            how,
            shown,
        )
    })
}

fn starting_none(node: &Node<'_>, all: &[Status]) -> Option<Status> {
    let is_blameless = |it: &&Status| {
        it.component.role == Role::Kubelet
            && !it.is_down()
            && it.fails_at != Some(Function::Kubelet)
    };
    let kubelet = all.iter().find(is_blameless)?;
    if all
        .iter()
        .any(|it| it.component.role == Role::Runtime && it.is_unwell())
    {
        return None;
    }
    let pods = all
        .iter()
        .filter(|it| it.state == ComponentState::NotStarted && it.facts.get("pod").is_some());
    let how = "runs, and cannot start the node's pods";
    Some(taking_over(
        node,
        kubelet,
        how,
        Function::Kubelet,
        alike(pods, 3)?,
    ))
}

fn refusing_all(node: &Node<'_>, all: &[Status]) -> Option<Status> {
    let server = all
        .iter()
        .find(|it| it.component.role == Role::KubeApiserver && !it.is_unwell())?;
    let clients = all.iter().filter(|it| {
        it.state == ComponentState::Failing
            && it.fails_at > Some(Function::Etcd)
            && it.component.needs(&server.component)
    });
    let how = "runs, and refuses its clients";
    Some(taking_over(
        node,
        server,
        how,
        Function::Api,
        alike(clients, 2)?,
    ))
}

/// The first of at least `least` components whose deciding lines end in the same reason.
fn alike<'s>(statuses: impl Iterator<Item = &'s Status>, least: usize) -> Option<&'s Status> {
    let mut groups = BTreeMap::<String, Vec<&Status>>::new();
    for status in statuses {
        if let Some(line) = status.lines.first().filter(|it| it.is_telling()) {
            let last = quote::gist(&line.said.first.text).rsplit(": ").next()?;
            let mut reason = String::new();
            templates::template(last.rsplit("err=").next()?.trim_matches('"'), &mut reason);
            groups.entry(reason).or_default().push(status);
        }
    }
    groups
        .into_values()
        .find(|group| group.len() >= least)
        .map(|group| group[0])
}

fn taking_over(
    node: &Node<'_>,
    blamed: &Status,
    how: &str,
    function: Function,
    from: &Status,
) -> Status {
    let shown = from.lines[0].said.first.clone();
    Status {
        since: from.since.clone(),
        lines: from.lines.clone(),
        fails_at: Some(function),
        facts: blamed.facts.clone(),
        ..Status::new(node, &blamed.component, ComponentState::Failing, how, shown)
    }
}
