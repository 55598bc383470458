//! Which part of a node wrote a record.

use std::sync::Arc;

use inquest_model::components::{Component, Role, Table};
use inquest_model::{Coverage, Origin, PodRef, Record, Stream};
use schemars::JsonSchema;
use serde::Deserialize;

/// The same words mean a failed node from the kubelet, and nothing from a monitoring pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Writer {
    /// The kubelet, or a program that holds it with the whole control plane, as k3s does.
    Kubelet,
    Runtime,
    Etcd,
    Api,
    /// The controller manager and the scheduler.
    Controller,
    /// What sets a node up: bootkube, Ignition, the machine-config daemon, kubeadm.
    Bootstrap,
    /// keepalived, its monitor, and kube-vip.
    Vip,
    /// The pod network's agents.
    Network,
    Kernel,
    Systemd,
    /// Any other program of the host.
    Host,
    /// Any other container.
    Pod,
    /// Loose text.
    Unknown,
}

impl Writer {
    pub(crate) fn of(table: &Table, stream: &Stream, record: &Record<'_>) -> Writer {
        if let Origin::Container(log) = &stream.origin {
            let is_platform = |pod: &PodRef| {
                is_platform_namespace(&pod.namespace)
                    || table.iter().any(|it| it.has_pod(&pod.name))
            };
            return match component_of_container(table, &log.name, log.pod.as_ref()) {
                Some(component) => Writer::of_role(component.role),
                // `kubectl logs` often names only the pod.
                None if log.name.is_empty() && log.pod.as_ref().is_none_or(is_platform) => {
                    Writer::Unknown
                }
                None => Writer::Pod,
            };
        }
        let names = names(stream, record);
        match (record.program, component_of(table, stream, record)) {
            (Some("systemd"), _) => Writer::Systemd,
            (_, Some(component)) => Writer::of_role(component.role),
            (Some(name), _)
                if ["kernel", "audit", "setroubleshoot"]
                    .iter()
                    .any(|it| name.starts_with(it)) =>
            {
                Writer::Kernel
            }
            // Whoever pastes a program's lines thinks that they matter, whatever it is called.
            _ if stream.coverage == Coverage::Excerpt || names == [None; 4] => Writer::Unknown,
            _ => Writer::Host,
        }
    }

    pub(crate) fn of_role(role: Role) -> Writer {
        match role {
            Role::Runtime => Writer::Runtime,
            Role::Kubelet => Writer::Kubelet,
            Role::Etcd => Writer::Etcd,
            Role::KubeApiserver => Writer::Api,
            Role::KubeControllerManager | Role::KubeScheduler => Writer::Controller,
            Role::Setup => Writer::Bootstrap,
            Role::Vip => Writer::Vip,
            Role::PodNetwork | Role::KubeProxy => Writer::Network,
            Role::ClusterDns => Writer::Pod,
            Role::Other | Role::Host => Writer::Host,
        }
    }

    /// Whether it is a part of the node itself, or may be.
    pub(crate) fn is_vital(self) -> bool {
        !matches!(self, Writer::Host | Writer::Pod)
    }

    /// Whether a rule's `from` admits it. An empty list admits all that is vital.
    pub(crate) fn is_among(self, from: &[Writer]) -> bool {
        self == Writer::Unknown || from.contains(&self) || (from.is_empty() && self.is_vital())
    }
}

/// The names that a record of a journal has, the most exact first.
fn names<'a>(stream: &'a Stream, record: &Record<'a>) -> [Option<&'a str>; 4] {
    let of_stream = match &stream.origin {
        Origin::Journal { unit } => unit.as_deref(),
        _ => None,
    };
    let podman = record.podman.filter(|fields| fields.event.is_none());
    [
        podman.map(|it| it.name),
        record.program,
        record.unit,
        of_stream,
    ]
}

/// The component that wrote a record.
pub(crate) fn component_of(
    table: &Table,
    stream: &Stream,
    record: &Record<'_>,
) -> Option<Arc<Component>> {
    let component = match &stream.origin {
        Origin::Container(log) => component_of_container(table, &log.name, log.pod.as_ref()),
        _ if record.program == Some("systemd") => None,
        _ => names(stream, record)
            .into_iter()
            .flatten()
            .find_map(|it| table.of_program(it)),
    };
    component.filter(|it| it.role != Role::Host).cloned()
}

/// The node component that a container is. None for a namesake, such as a Helm chart's own etcd.
pub(crate) fn component_of_container<'t>(
    table: &'t Table,
    name: &str,
    pod: Option<&PodRef>,
) -> Option<&'t Arc<Component>> {
    let component = table.of_container(name, pod.map(|it| it.name.as_str()))?;
    let is_elsewhere =
        pod.is_some_and(|it| !it.namespace.is_empty() && !is_platform_namespace(&it.namespace));
    let is_anywhere = matches!(
        component.role,
        Role::PodNetwork | Role::Vip | Role::Other | Role::Setup
    );
    let is_namesake =
        pod.is_some_and(|it| component.has_pod(&it.name) && !component.runs_in(&it.name, ""));
    (is_anywhere || !is_elsewhere && !is_namesake).then_some(component)
}

pub(crate) fn is_platform_namespace(namespace: &str) -> bool {
    ["kube-", "openshift-", "calico-", "cilium"]
        .iter()
        .any(|it| namespace.starts_with(it))
}
