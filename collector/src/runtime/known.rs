//! The runtimes that we know where to look for.

use crate::node::Node;
use crate::options::Options;

/// A runtime, as one distribution installs it.
#[derive(Clone, Debug)]
pub(crate) struct Install {
    pub name: &'static str,
    pub socket: String,
    pub store: Store,
}

/// Where a runtime's own files are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Store {
    Containerd {
        root: &'static str,
        state: &'static str,
    },
    Crio,
    /// The `docker` source reads Docker's. Others we do not know.
    Elsewhere,
}

const fn containerd(root: &'static str, state: &'static str) -> Store {
    Store::Containerd { root, state }
}

/// Runtimes bundled with a distribution come first, since the host may have another as well.
#[rustfmt::skip]
const KNOWN: &[(&str, &str, Store)] = &[
    ("cri-o", "/run/crio/crio.sock", Store::Crio),
    ("containerd", "/run/k3s/containerd/containerd.sock",
        containerd("/var/lib/rancher/k3s/agent/containerd", "/run/k3s/containerd")),
    ("containerd", "/run/k3s/containerd/containerd.sock",
        containerd("/var/lib/rancher/rke2/agent/containerd", "/run/k3s/containerd")),
    ("containerd", "/run/k0s/containerd.sock",
        containerd("/var/lib/k0s/containerd", "/run/k0s/containerd")),
    ("containerd", "/var/snap/microk8s/common/run/containerd.sock",
        containerd("/var/snap/microk8s/common/var/lib/containerd", "/var/snap/microk8s/common/run/containerd")),
    ("docker", "/run/cri-dockerd.sock", Store::Elsewhere),
    ("docker", "/run/dockershim.sock", Store::Elsewhere),
    ("containerd", "/run/containerd/containerd.sock",
        containerd("/var/lib/containerd", "/run/containerd")),
];

/// The runtimes that the node has, and whether the first is known to be the kubelet's.
pub(crate) fn find(node: &Node, options: &Options) -> (Vec<Install>, bool) {
    let mut known: Vec<Install> = (KNOWN.iter())
        .map(|&(name, socket, store)| Install {
            name,
            socket: socket.to_owned(),
            store,
        })
        .collect();
    known.sort_by_cached_key(|it| (!it.has_socket(node), !it.has_store(node)));

    let named = options
        .runtime_endpoint
        .as_ref()
        .or(node.kubelet.runtime_endpoint.as_ref());
    let named = named.map(|endpoint| {
        let socket = endpoint.trim_start_matches("unix://");
        let plain = socket
            .strip_prefix("/var")
            .filter(|it| it.starts_with("/run/"));
        let known = known.iter().find(|it| it.socket == plain.unwrap_or(socket));
        known.cloned().unwrap_or(Install {
            name: "runtime",
            socket: socket.to_owned(),
            store: Store::Elsewhere,
        })
    });
    let is_named = named.is_some();
    let mut found = Vec::from_iter(named);
    for install in known {
        let is_new = found.iter().all(|it| it.socket != install.socket);
        if is_new && (install.has_socket(node) || install.has_store(node)) {
            found.push(install);
        }
    }
    (found, is_named)
}

impl Install {
    fn has_socket(&self, node: &Node) -> bool {
        !node
            .root
            .locate(&self.socket)
            .is_err_and(|it| it.is_absent())
    }

    fn has_store(&self, node: &Node) -> bool {
        match self.store {
            Store::Containerd { root, .. } => node.root.has(root),
            Store::Crio => node.root.has("/var/lib/crio"),
            Store::Elsewhere => false,
        }
    }

    /// Whether connecting would make systemd start it.
    pub fn is_asleep(&self, node: &Node) -> bool {
        self.socket.ends_with("cri-dockerd.sock") && !node.runs("cri-dockerd")
    }
}
