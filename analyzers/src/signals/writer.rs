//! Which part of a node wrote a record.

use inquest_bundles::model::{ContainerLog, Coverage, Origin, Record, Stream};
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

/// How the names of programs, units and podman containers start.
const PROGRAMS: &[(Writer, &[&str])] = &[
    (Writer::Bootstrap, &["kubelet-pause", "crio-configure"]),
    (
        Writer::Kubelet,
        &[
            "kubelet",
            "kubenswrapper",
            "hyperkube",
            "origin-",
            "atomic-openshift",
            "openshift-node",
            "microshift",
            "k3s",
            "k0s",
            "rke2",
        ],
    ),
    (
        Writer::Runtime,
        &[
            "containerd",
            "crio",
            "cri-o",
            "cri-docker",
            "docker",
            "podman",
            "conmon",
        ],
    ),
    (Writer::Bootstrap, &["etcd-signer", "etcdctl"]),
    (Writer::Etcd, &["etcd"]),
    (Writer::Api, &["kube-apiserver", "apiserver"]),
    (Writer::Controller, &["kube-controller", "kube-scheduler"]),
    (
        Writer::Bootstrap,
        &[
            "bootkube",
            "cluster-bootstrap",
            "release-image",
            "node-image",
            "approve-csr",
            "ignition",
            "machine-config-daemon",
            "pivot",
            "kubeadm",
            "nodeadm",
            "openshift-install",
        ],
    ),
    (Writer::Vip, &["keepalived", "Keepalived", "kube-vip"]),
    (Writer::Network, &["flanneld", "calico"]),
    (Writer::Kernel, &["kernel", "audit", "setroubleshoot"]),
];

/// The names of the containers that a node cannot do without. Their sidecars are not among them.
const CONTAINERS: &[(Writer, &[&str])] = &[
    (Writer::Etcd, &["etcd", "etcd-member"]),
    (Writer::Api, &["kube-apiserver", "apiserver", "api"]),
    (
        Writer::Controller,
        &["kube-controller-manager", "kube-scheduler"],
    ),
    (Writer::Kubelet, &["kubelet"]),
    (
        Writer::Vip,
        &["keepalived", "keepalived-monitor", "kube-vip"],
    ),
    (
        Writer::Bootstrap,
        &[
            "machine-config-daemon",
            "machine-config-server",
            "etcd-signer",
        ],
    ),
    (
        Writer::Network,
        &[
            "calico-node",
            "cilium-agent",
            "kube-flannel",
            "ovnkube-node",
            "ovnkube-controller",
            "sdn",
            "weave",
        ],
    ),
];

/// Parts of the names of the pods that make up a cluster, in whatever namespace.
const PLATFORM_PODS: &[&str] = &[
    "kube-",
    "apiserver",
    "master-",
    "etcd",
    "keepalived",
    "machine-config",
    "calico",
    "canal",
    "cilium",
    "coredns",
    "flannel",
    "sdn",
    "weave",
];

impl Writer {
    pub(crate) fn of(stream: &Stream, record: &Record<'_>) -> Writer {
        let stream_unit = match &stream.origin {
            Origin::Container(log) => return Writer::of_log(log),
            Origin::Journal { unit } => unit.as_deref(),
            Origin::Text => None,
        };
        if record.program == Some("systemd") {
            return Writer::Systemd;
        }
        let podman = record.podman.filter(|fields| fields.event.is_none());
        let names = [
            podman.map(|fields| fields.name),
            record.program,
            record.unit,
            stream_unit,
        ];
        match names.into_iter().flatten().find_map(Writer::of_program) {
            Some(writer) => writer,
            // Whoever pastes a program's lines thinks that they matter, whatever it is called.
            None if stream.coverage == Coverage::Excerpt || names == [None; 4] => Writer::Unknown,
            None => Writer::Host,
        }
    }

    /// A chart may bring an etcd of its own, and `kubectl logs` often names only the pod.
    fn of_log(log: &ContainerLog) -> Writer {
        let Some(pod) = &log.pod else {
            return Writer::of_container(&log.name, None);
        };
        let is_system = pod.namespace == "kube-system" || pod.namespace.starts_with("openshift-");
        let is_platform = || PLATFORM_PODS.iter().any(|part| pod.name.contains(part));
        match Writer::of_container(&log.name, Some(&pod.name)) {
            Writer::Etcd if !is_system && !pod.namespace.is_empty() => Writer::Pod,
            Writer::Unknown if !is_system && !is_platform() => Writer::Pod,
            writer => writer,
        }
    }

    pub(crate) fn of_program(name: &str) -> Option<Writer> {
        let name = name.rsplit('/').next().unwrap_or(name);
        let name = name
            .trim_start_matches("snap.")
            .trim_start_matches("microk8s.daemon-");
        let name = if name.starts_with("kubelite") {
            "kubelet"
        } else {
            name
        };
        let known = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        PROGRAMS
            .iter()
            .find(|(_, starts)| known(starts))
            .map(|&(writer, _)| writer)
    }

    pub(crate) fn of_container(name: &str, pod: Option<&str>) -> Writer {
        let pod = pod.map(|pod| pod.trim_start_matches("bootstrap-"));
        let in_pod = |start: &str| pod.is_none_or(|pod| pod.starts_with(start));
        match name {
            "" => Writer::Unknown,
            "setup" if in_pod("kube-apiserver") => Writer::Api,
            "certs" | "discovery" | "setup" if in_pod("etcd") => Writer::Etcd,
            "api" | "apiserver" if !in_pod("master-api") && !in_pod("kube-apiserver") => {
                Writer::Pod
            }
            _ => CONTAINERS
                .iter()
                .find(|(_, names)| names.contains(&name))
                .map_or(Writer::Pod, |&(writer, _)| writer),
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

#[cfg(test)]
mod tests {
    use super::Writer;

    #[test]
    fn one_kubelet_has_many_names() {
        for name in [
            "kubelet",
            "hyperkube",
            "k3s-agent.service",
            "microk8s.daemon-kubelite",
        ] {
            assert_eq!(Writer::of_program(name), Some(Writer::Kubelet), "{name}");
        }
        assert_eq!(Writer::of_program("sshd"), None);
    }

    #[test]
    fn sidecars_and_namesakes_are_ordinary_pods() {
        let of = |name, pod| Writer::of_container(name, Some(pod));
        assert_eq!(of("setup", "kube-apiserver-cp1"), Writer::Api);
        assert_eq!(of("setup", "shop-7d9"), Writer::Pod);
        assert_eq!(of("api", "shop-7d9"), Writer::Pod);
        assert_eq!(
            of("kube-apiserver-cert-syncer", "kube-apiserver-cp1"),
            Writer::Pod
        );
    }
}
