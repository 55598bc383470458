//! Which nodes a node that is down can be compared with.

use std::borrow::Cow;

use inquest_model::{Address, Snapshot, UNKNOWN_NODE};
use regex::Regex;

use crate::diagnose::classes::is_exclusive;
use crate::diagnose::health::{FUNCTIONS, Vitals};
use crate::diagnose::incident::Incident;
use crate::diagnose::signals::Writer;
use crate::report::{Function, Health};

/// More peers than this tell no more of what is usual.
const MOST_PEERS: usize = 8;
const MOST_ADDRESSES: usize = 64;

/// Redaction markers are keyed per bundle, so one secret looks different on each node.
const MARKER: &str = r"\[redacted:[^\]]*\]";
const UUID: &str = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Bootstrap,
    ControlPlane,
    Worker,
}

/// A node that is down, and at least one of the same role that is not.
pub(crate) struct Group<'a> {
    pub node: &'a Snapshot,
    pub peers: Vec<&'a Snapshot>,
    /// What differs between them by nature: names, addresses and ids.
    identities: Regex,
}

impl Role {
    pub fn of(incident: &Incident<'_>, node: &Snapshot) -> Role {
        let runs_bootkube = (incident.of_kind("bootstrap-node"))
            .any(|it| *it.node == *node.node && it.writer == Writer::Bootstrap)
            || node.units.iter().any(|it| it.name == "bootkube.service");
        // One sign of a control plane is enough: a missing manifest may be the very fault.
        let manifests = node.manifests.iter().map(|it| &it.path);
        let mut paths = manifests.chain(node.certificates.iter().map(|it| &it.path));
        let writers = incident.nodes.get(&*node.node).map(|it| &it.writers);
        if runs_bootkube {
            Role::Bootstrap
        } else if paths.any(|path| path.contains("apiserver") || path.contains("/etcd"))
            || writers.is_some_and(|it| it.contains(&Writer::Api) || it.contains(&Writer::Etcd))
        {
            Role::ControlPlane
        } else {
            Role::Worker
        }
    }
}

/// Of the node's functions that are down, the one that comes up first.
pub(super) fn first_down(vitals: &Vitals<'_>, node: &Snapshot) -> Option<Function> {
    let is_down = |&function: &Function| vitals.health(&node.node, function) == Health::Down;
    FUNCTIONS.into_iter().find(is_down)
}

impl<'a> Group<'a> {
    /// Finds peers on which the node's first failed function works. Later ones may be down on both.
    pub fn around(
        incident: &'a Incident<'_>,
        vitals: &Vitals<'_>,
        node: &'a Snapshot,
    ) -> Option<Group<'a>> {
        let (function, role) = (first_down(vitals, node)?, Role::of(incident, node));
        let is_peer = |other: &&Snapshot| {
            (vitals.health(&other.node, function) == Health::Up || vitals.is_well(&other.node))
                && first_down(vitals, other).is_none_or(|other| other > function)
                && other.node != UNKNOWN_NODE
                && Role::of(incident, other) == role
        };
        let peers = incident.evidence.nodes.iter().filter(is_peer);
        Group::of(node, peers.take(MOST_PEERS).collect())
    }

    pub fn of(node: &'a Snapshot, peers: Vec<&'a Snapshot>) -> Option<Group<'a>> {
        if peers.is_empty() {
            return None;
        }
        let identities = identities(peers.iter().copied().chain([node]))?;
        Some(Group {
            node,
            peers,
            identities,
        })
    }

    /// The text with each node's names, addresses and ids replaced by `*`, for comparing.
    pub fn neutral<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.identities.replace_all(text, "*")
    }

    pub fn peer_names(&self) -> String {
        super::names(self.peers.iter().copied())
    }
}

fn identities<'a>(nodes: impl Iterator<Item = &'a Snapshot>) -> Option<Regex> {
    let mut words = Vec::new();
    for node in nodes {
        for name in node.host.hostname.iter().chain([&node.node]) {
            words.push(name.clone());
            words.extend(name.split_once('.').map(|(short, _)| short.to_owned()));
        }
        let addresses = node.addresses.iter().take(MOST_ADDRESSES);
        let addresses = addresses.filter(|it| is_own(node, it));
        words.extend(addresses.map(|it| it.address.to_string()));
    }
    words.retain(|word| !word.is_empty() && !word.starts_with("localhost"));
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let words = words.iter().map(|word| regex::escape(word));
    let words = Vec::from_iter(words.chain([UUID.to_owned()])).join("|");
    Regex::new(&format!(r"{MARKER}|(?-u:\b)(?:{words})(?-u:\b)")).ok()
}

/// False for a virtual IP, recognised as a /32 or /128 beside the interface's ordinary address.
fn is_own(node: &Snapshot, address: &Address) -> bool {
    let is_lone = |it: &Address| it.prefix == if it.address.is_ipv4() { 32 } else { 128 };
    let has_other = node.addresses.iter().any(|other| {
        other.interface == address.interface
            && other.address.is_ipv4() == address.address.is_ipv4()
            && !is_lone(other)
            && is_exclusive(other)
    });
    is_exclusive(address) && !(is_lone(address) && has_other)
}
