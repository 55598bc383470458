//! What is compared of a node's state, in words that are the same on every node.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use inquest_model::components;
use inquest_model::{Answer, ContainerState, Engine, Place, Route, Snapshot};

use super::cite;
use crate::diagnose::incident::Incident;
use crate::report::{Citation, Topic};

/// How the interfaces of pod networks start. Their routes differ from node to node.
const POD_INTERFACES: &[&str] = &[
    "cali", "cilium", "cni", "flannel", "kube-", "lxc", "ovn-", "tun", "veth", "vxlan", "weave",
];

const MOST_IMAGES: usize = 50;

/// What the evidence shows of one node. A trait that it does not show is left out.
pub(super) struct Traits<'a> {
    node: &'a Snapshot,
    /// By topic and name: `the kernel`.
    pub values: BTreeMap<(Topic, String), Trait>,
}

pub(super) struct Trait {
    pub value: String,
    pub citation: Citation,
}

impl<'a> Traits<'a> {
    /// `model` is a node that works. What it has is looked for here, and may be found missing.
    pub fn of(incident: &Incident<'_>, node: &'a Snapshot, model: &Snapshot) -> Traits<'a> {
        let values = BTreeMap::new();
        let mut traits = Traits { node, values };
        traits.authorities();
        for (program, (value, citation)) in incident.versions(&node.node) {
            let name = (Topic::Version, format!("the {program} version"));
            let value = value.to_owned();
            traits.values.insert(name, Trait { value, citation });
        }
        traits.host();
        traits.manifests();
        traits.images(model);
        traits.network(incident, model);
        traits.units(model);
        traits
    }

    fn set(&mut self, topic: Topic, name: impl Into<String>, value: impl ToString, at: &Place) {
        let (value, citation) = (value.to_string(), cite(self.node, at));
        (self.values).insert((topic, name.into()), Trait { value, citation });
    }

    fn authorities(&mut self) {
        let mut files = BTreeMap::<&str, (Vec<&str>, &Place)>::new();
        // Each kubelet makes an authority of its own for its serving certificate.
        let authorities = self.node.certificates.iter().filter(|it| it.is_ca);
        for authority in authorities.filter(|it| !it.path.contains("/kubelet/pki/")) {
            if let Some(start) = authority.fingerprint.as_ref().and_then(|it| it.get(..12)) {
                let file = files.entry(&authority.path);
                file.or_insert((Vec::new(), &authority.at)).0.push(start);
            }
        }
        for (path, (mut fingerprints, at)) in files {
            fingerprints.sort_unstable();
            fingerprints.dedup();
            let name = format!("the CA fingerprint in {path}");
            self.set(
                Topic::CertificateAuthority,
                name,
                fingerprints.join("+"),
                at,
            );
        }
    }

    fn host(&mut self) {
        let host = &self.node.host;
        for runtime in &self.node.runtimes {
            if let Some(version) = &runtime.version {
                let name = format!("the {} version", runtime.name);
                self.set(Topic::Version, name, version, &runtime.at);
            }
        }
        let on = |is_on: bool| if is_on { "on" } else { "off" }.to_owned();
        let cgroups = host.cgroup_version.map(|it| it.to_string());
        for (name, value) in [
            ("the architecture", host.architecture.clone()),
            ("the API's URL", host.api_server.clone()),
            ("the cgroup version", cgroups),
            ("SELinux", host.selinux.clone()),
            ("swap", host.memory.as_ref().map(|it| on(it.swap_total > 0))),
            ("time synchronization", host.clock_synchronized.map(on)),
        ] {
            if let Some(value) = value {
                self.set(Topic::Host, name, value, &host.at);
            }
        }
        // Only our collector, which also lists the tools, reads the proxy settings.
        if host.tools.is_some() {
            for name in ["HTTPS_PROXY", "NO_PROXY"] {
                let value = host.proxy.get(name).map_or("not set", String::as_str);
                self.set(Topic::Host, name, value, &host.at);
            }
        }
    }

    /// A wrong indent changes no setting, and yet breaks the file.
    fn manifests(&mut self) {
        for manifest in &self.node.manifests {
            let state = manifest.error.as_ref().map_or("valid", |_| "invalid");
            self.set(Topic::File, &manifest.path, state, &manifest.at);
        }
    }

    /// The images of the containers that a node cannot do without.
    fn images(&mut self, model: &Snapshot) {
        let node = self.node;
        let stored = || node.images.iter().filter(|it| it.engine == Engine::Cri);
        let lister = (node.runtimes.iter())
            .find(|it| it.answer == Answer::Answered && it.name != "podman")
            .filter(|_| stored().next().is_some());
        let vital = model.containers.iter().filter(|it| {
            let pod = it.pod.as_ref().map(|pod| &*pod.name);
            it.state == ContainerState::Running
                && components::built_in().of_container(&it.name, pod).is_some()
        });
        for wanted in vital.filter_map(|it| it.image.as_ref()).take(MOST_IMAGES) {
            let name = format!("image {wanted}");
            let image = stored().find(|it| it.id == *wanted || it.names.contains(wanted));
            if let Some(image) = image {
                let id = image.id.trim_start_matches("sha256:");
                self.set(Topic::Image, name, id.get(..13).unwrap_or(id), &image.at);
            } else if let Some(runtime) = lister {
                self.set(Topic::Image, name, "missing", &runtime.at);
            }
        }
    }

    fn network(&mut self, incident: &Incident<'_>, model: &Snapshot) {
        let node = self.node;
        for address in &node.addresses {
            if let (Some(interface), Some(mtu)) = (&address.interface, address.mtu) {
                let name = format!("the MTU of {interface}");
                self.set(Topic::Network, name, mtu, &address.at);
            }
        }
        let name = |route: &Route| match (route.prefix, route.destination.is_ipv4()) {
            (0, true) => "the default route".to_owned(),
            (0, false) => "the IPv6 default route".to_owned(),
            (prefix, _) => format!("the route to {}/{prefix}", route.destination),
        };
        let addresses = incident.evidence.nodes.iter().flat_map(|it| &it.addresses);
        let addresses = addresses.map(|it| it.address).collect();
        let leaves = |route: &Route| leaves_the_cluster(route, &addresses);
        if node.routes.is_whole() {
            for route in model.routes.iter().filter(|it| leaves(it)) {
                let at = node.routes.iter().next().map_or(&node.host.at, |it| &it.at);
                self.set(Topic::Network, name(route), "missing", at);
            }
        }
        // Of several routes to one place, the first is taken.
        for route in node.routes.iter().rev().filter(|it| leaves(it)) {
            let way = route
                .gateway
                .map_or("direct".into(), |it| format!("via {it}"));
            self.set(Topic::Network, name(route), way, &route.at);
        }
    }

    /// Services that are enabled on the model, and any that fails.
    fn units(&mut self, model: &Snapshot) {
        let enabled = model.units.iter().filter(|it| it.enabled == Some(true));
        let enabled: BTreeSet<&String> = enabled.map(|it| &it.name).collect();
        for unit in &self.node.units {
            let state = match (&*unit.active, &*unit.sub) {
                ("failed", _) | (_, "auto-restart") => FAILING,
                _ if !enabled.contains(&unit.name) => continue,
                ("active", _) => "active",
                ("inactive", _) => "stopped",
                _ => continue,
            };
            self.set(Topic::Unit, &unit.name, state, &unit.at);
        }
    }
}

/// A unit in this state is a lead even if the peers do not list the unit at all.
pub(super) const FAILING: &str = "failing";

/// Whether it is a route that all nodes should have alike, and not one to another node's pods.
fn leaves_the_cluster(route: &Route, nodes: &BTreeSet<IpAddr>) -> bool {
    let interface = route.interface.as_deref().unwrap_or_default();
    route.prefix == 0
        || (route.gateway.is_some_and(|it| !nodes.contains(&it))
            && !POD_INTERFACES.iter().any(|it| interface.starts_with(it)))
}
