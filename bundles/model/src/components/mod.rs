//! What a node is made of: the one table that the collector, the analyzer and the timeline read.
//!
//! ```
//! use inquest_model::components::{Role, built_in};
//!
//! let k3s = built_in().of_unit("k3s-agent.service").unwrap();
//! assert!(k3s.role == Role::Kubelet && k3s.embeds.contains(&Role::Runtime));
//! ```

pub mod distributions;

use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Suffixes of the pods that manage a component and are not it, as in `etcd-operator`.
const HELPERS: [&str; 9] = [
    "operator",
    "guard",
    "quorum",
    "backup",
    "defrag",
    "metrics",
    "autoscaler",
    "envoy",
    "controller",
];

/// A part of a node. `docs/rules.md` describes the fields for users.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Component {
    pub id: String,
    /// What a sentence calls it, if not by its id.
    pub name: Option<String>,
    #[serde(default)]
    pub role: Role,
    /// Its systemd services, without `.service`.
    #[serde(default)]
    pub units: Vec<String>,
    /// How the names start that it logs under.
    #[serde(default)]
    pub programs: Vec<String>,
    /// Its containers. Their sidecars are not among them.
    #[serde(default)]
    pub containers: Vec<String>,
    /// Containers that belong to it only in one of its `pods`.
    #[serde(default)]
    pub init_containers: Vec<String>,
    /// How the names of its pods start.
    #[serde(default)]
    pub pods: Vec<String>,
    #[serde(default)]
    pub ports: Vec<u16>,
    /// The roles, or the ids of components, that it cannot work without.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The roles that it runs within itself, so that they end when it does.
    #[serde(default)]
    pub embeds: Vec<Role>,
    /// The roles, or the ids of components, that cannot work without it.
    #[serde(default)]
    pub needed_by: Vec<String>,
    /// The files that configure it, where no manifest does.
    #[serde(default)]
    pub configuration: Vec<String>,
    /// The folder that holds its state.
    pub data: Option<String>,
    /// A node that has a certificate in one of these files should run it.
    #[serde(default)]
    pub expected_with: Vec<String>,
    /// Literals that show a line to be its own, in text that names no writer.
    #[serde(default)]
    pub signs: Vec<String>,
    /// Whether others run it for a moment, so that it has no state of its own.
    #[serde(default)]
    pub is_command: bool,
}

/// What a component does for its node, in the order in which they come up.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Runtime,
    Kubelet,
    Etcd,
    KubeApiserver,
    /// A virtual IP or a local load balancer in front of the API.
    Vip,
    KubeControllerManager,
    KubeScheduler,
    KubeProxy,
    PodNetwork,
    ClusterDns,
    Setup,
    /// Any other static pod, or a component of the user's.
    #[default]
    Other,
    /// A service of the host that is never the verdict.
    Host,
}

impl Role {
    /// As the tables and the reports write it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl Component {
    /// One that the table does not know: a static pod, or a unit that a component requires.
    pub fn other(id: &str) -> Component {
        Component {
            id: id.to_owned(),
            ..Component::default()
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    pub fn needs(&self, other: &Component) -> bool {
        let names = |list: &[String], it: &Component| {
            (list.iter()).any(|name| *name == it.id || name == it.role.name())
        };
        names(&self.needs, other) || names(&other.needed_by, self)
    }

    /// Whether a pod's name starts as its own do. A bootstrap node's have a prefix.
    pub fn has_pod(&self, pod: &str) -> bool {
        self.rests_of(pod).next().is_some()
    }

    /// Whether a pod is its own, and no `etcd-backup` or `cilium-operator`: a static pod is named
    /// after its node, and any other gets generated letters. The node's name may be unknown.
    pub fn runs_in(&self, pod: &str, node: &str) -> bool {
        fn short(name: &str) -> &str {
            name.split('.').next().unwrap_or_default()
        }
        self.rests_of(pod).any(|rest| {
            let parts = Vec::from_iter(rest.split('-'));
            let is_generated = |part: &str| {
                !part.contains(['a', 'e', 'i', 'o', 'u']) || part.contains(char::is_numeric)
            };
            let is_of_a_set = self.role > Role::KubeScheduler
                && parts.len() <= 2
                && parts.iter().all(|it| is_generated(it));
            let is_of_a_helper = HELPERS.contains(&parts[0]) || rest.parse::<u8>().is_ok();
            rest.is_empty()
                || is_of_a_set
                || if node.is_empty() {
                    !is_of_a_helper
                } else {
                    short(rest) == short(node)
                }
        })
    }

    fn rests_of<'p>(&self, pod: &'p str) -> impl Iterator<Item = &'p str> {
        let pod = pod.strip_prefix("bootstrap-").unwrap_or(pod);
        let rests = self
            .pods
            .iter()
            .filter(move |start| start.bytes().next() == pod.bytes().next())
            .filter_map(move |start| pod.strip_prefix(start.as_str()));
        rests.filter_map(|rest| rest.strip_prefix('-').or(rest.is_empty().then_some(rest)))
    }
}

#[derive(Clone, Deserialize)]
pub struct Table {
    #[serde(rename = "component", deserialize_with = "shared")]
    all: Vec<Arc<Component>>,
}

fn shared<'de, D: serde::Deserializer<'de>>(list: D) -> Result<Vec<Arc<Component>>, D::Error> {
    let list = Vec::<Component>::deserialize(list)?;
    Ok(list.into_iter().map(Arc::new).collect())
}

pub fn built_in() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        toml::from_str(include_str!("components.toml")).expect("the tests read this table")
    });
    &TABLE
}

impl Table {
    /// The table with further components, which come before its own.
    pub fn with(&self, further: impl IntoIterator<Item = Component>) -> Table {
        let further = further.into_iter().map(Arc::new);
        Table {
            all: further.chain(self.all.iter().cloned()).collect(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Component>> {
        self.all.iter()
    }

    /// The names of all services, without `.service`.
    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(|it| &it.units).map(String::as_str)
    }

    pub fn of_unit(&self, unit: &str) -> Option<&Arc<Component>> {
        let unit = unit.strip_suffix(".service").unwrap_or(unit);
        self.iter()
            .find(|it| it.units.iter().any(|own| own == unit))
    }

    /// By a syslog identifier, a process's name, a podman container's, or a unit's.
    pub fn of_program(&self, name: &str) -> Option<&Arc<Component>> {
        let name = name.rsplit('/').next().unwrap_or(name);
        let bare = name.strip_prefix("snap.").unwrap_or(name);
        let bare = bare.strip_prefix("microk8s.daemon-").unwrap_or(bare);
        let fit = |it: &Component| {
            let starts = it
                .programs
                .iter()
                .filter(|start| bare.starts_with(start.as_str()));
            starts.map(String::len).max()
        };
        let fitting = self.all.iter().rev().filter_map(|it| Some((fit(it)?, it)));
        let longest = fitting.max_by_key(|(length, _)| *length).map(|(_, it)| it);
        longest.or_else(|| self.of_unit(name))
    }

    /// A name as plain as `api` or `setup` counts only in the component's own pod.
    pub fn of_container(&self, name: &str, pod: Option<&str>) -> Option<&Arc<Component>> {
        self.iter().find(|it| {
            let is_its_pod = pod.is_none_or(|pod| it.has_pod(pod));
            let is_plain =
                !name.contains('-') && !it.id.starts_with(name) && it.id.ends_with("server");
            let has = |names: &[String]| names.iter().any(|own| own == name);
            has(&it.containers) && (is_its_pod || !is_plain)
                || has(&it.init_containers) && is_its_pod
        })
    }

    pub fn of_pod(&self, pod: &str, node: &str) -> Option<&Arc<Component>> {
        self.iter()
            .find(|it| !it.pods.is_empty() && it.runs_in(pod, node))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_component_has_many_names() {
        let role = |name| built_in().of_program(name).map(|it| it.role);
        for name in [
            "hyperkube",
            "k3s-agent.service",
            "microk8s.daemon-kubelite",
            "k0sworker",
        ] {
            assert_eq!(role(name), Some(Role::Kubelet), "{name}");
        }
        assert_eq!(role("crio-configure.sh"), Some(Role::Setup));
        assert_eq!(role("sshd"), None);
    }

    #[test]
    fn sidecars_and_namesakes_are_no_components() {
        let role = |name, pod| built_in().of_container(name, Some(pod)).map(|it| it.role);
        assert_eq!(
            role("setup", "kube-apiserver-cp1"),
            Some(Role::KubeApiserver)
        );
        assert_eq!(role("setup", "shop-7d9"), None);
        assert_eq!(role("api", "shop-7d9"), None);
        assert_eq!(
            role("kube-apiserver-cert-syncer", "kube-apiserver-cp1"),
            None
        );
    }

    #[test]
    fn a_pod_is_named_after_its_node_or_its_set() {
        for (pod, node, id) in [
            ("etcd-cp1", "cp1.lab.test", Some("etcd")),
            ("etcd-cp1", "", Some("etcd")),
            ("coredns-7d9f8b6c5d-x2x7k", "w1", Some("coredns")),
            ("etcd-backup-x2x7k", "cp1", None),
            ("etcd-0", "", None),
            ("cilium-operator-7d9f8b6c5d-x2x7k", "", None),
        ] {
            assert_eq!(
                built_in().of_pod(pod, node).map(|it| it.id.as_str()),
                id,
                "{pod}"
            );
        }
    }

    #[test]
    fn all_that_is_needed_exists() {
        for need in built_in().iter().flat_map(|it| &it.needs) {
            let is_it = |it: &Arc<Component>| it.id == *need || it.role.to_string() == *need;
            assert!(built_in().iter().any(is_it), "{need}");
        }
    }
}
