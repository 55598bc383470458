//! What differs between distributions of Kubernetes: units, paths, tools, and how a job is done.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Role;

/// The programs that the collector looks for. One that a bundle's list lacks is not on the node,
/// so a name that is added here seems absent from every older bundle, whose steps then do without it.
pub const TOOLS: &[&str] = &[
    "audit2why",
    "ausearch",
    "chronyc",
    "crictl",
    "ctr",
    "curl",
    "dig",
    "docker",
    "etcdctl",
    "etcdutl",
    "firewall-cmd",
    "getent",
    "hostnamectl",
    "iostat",
    "ip",
    "iptables",
    "journalctl",
    "jq",
    "k0s",
    "k3s",
    "kubeadm",
    "kubectl",
    "microk8s",
    "nerdctl",
    "netstat",
    "nft",
    "nmcli",
    "oc",
    "openssl",
    "podman",
    "resolvectl",
    "restorecon",
    "rke2",
    "rpm-ostree",
    "ss",
    "systemctl",
    "tcpdump",
    "timedatectl",
    "ufw",
];

/// `docs/distributions.md` describes the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Distribution {
    pub id: String,
    /// The distribution that it is one kind of node of.
    pub variant_of: Option<String>,
    #[serde(default)]
    signs: Vec<String>,
    /// The folders that the collector searches for certificates.
    #[serde(default)]
    pub certificates: Vec<String>,
    /// For a node with no shell, the program that every command goes through.
    pub only_tool: Option<String>,
    pub parts: BTreeMap<Role, Part>,
    words: BTreeMap<String, Word>,
}

/// Where a distribution has the component of one role.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    /// A node has one of them. With none, it runs in a pod.
    pub units: Vec<String>,
    /// Its log, where that is no journal.
    pub log: Option<String>,
    pub configuration: Option<String>,
    pub data: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Word {
    One(String),
    FirstOf(Vec<String>),
}

#[derive(Deserialize)]
struct Table {
    words: BTreeMap<String, Word>,
    distribution: Vec<Distribution>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("distributions.toml")).expect("the tests read this table")
});

/// One entry for each distribution and variant. The last is that of any other node.
pub fn all() -> &'static [Distribution] {
    &TABLE.distribution
}

pub fn by_id(id: &str) -> Option<&'static Distribution> {
    all().iter().find(|it| it.id == id)
}

pub fn unknown() -> &'static Distribution {
    &all()[all().len() - 1]
}

/// The names of the words of all distributions.
pub fn word_names() -> impl Iterator<Item = &'static str> {
    let lists = all().iter().map(|it| &it.words).chain([&TABLE.words]);
    lists.flat_map(|words| words.keys().map(String::as_str))
}

/// By the name of a program, a unit, a namespace, a file or an operating system.
pub fn of_name(name: &str) -> Option<&'static Distribution> {
    all().iter().find(|it| it.is_shown_by(name))
}

/// By a path in a log line. A bare word could be part of a host's or an image's name.
pub fn of_line(line: &str) -> Option<&'static Distribution> {
    let has = |sign: &String| sign.starts_with('/') && line.contains(sign.as_str());
    all().iter().find(|it| it.signs.iter().any(has))
}

/// Of those whose signs were seen, the one that is first in the table: MicroShift has OpenShift's
/// namespaces, and RKE2 has k3s's socket.
pub fn likeliest(
    seen: impl IntoIterator<Item = &'static Distribution>,
) -> Option<&'static Distribution> {
    let place = |seen: &&Distribution| all().iter().position(|it| it.id == seen.id);
    seen.into_iter().min_by_key(place)
}

impl Distribution {
    pub fn is_shown_by(&self, name: &str) -> bool {
        self.signs.iter().any(|sign| name.contains(sign.as_str()))
    }

    /// Whether a rule's `on` names it.
    pub fn is(&self, id: &str) -> bool {
        self.id == id || self.variant_of.as_deref() == Some(id)
    }

    /// Each word, with the templates that it can stand for, the best first.
    pub fn words(&self) -> impl Iterator<Item = (&str, &[String])> {
        let common = (TABLE.words.iter()).filter(|(name, _)| !self.words.contains_key(*name));
        common.chain(&self.words).map(|(name, word)| match word {
            Word::One(only) => (name.as_str(), std::slice::from_ref(only)),
            Word::FirstOf(several) => (name.as_str(), several.as_slice()),
        })
    }
}
