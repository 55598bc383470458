//! All that is known of an incident once its records have been read.

mod assemble;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use inquest_model::components::distributions::Distribution;
use inquest_model::components::{Component, Role};
use inquest_model::{Evidence, Place, Snapshot, UNKNOWN_NODE};
use jiff::Timestamp;

use crate::diagnose::clocks::Clocks;
use crate::diagnose::episodes::{Episode, Mark, Sighting, State, Stretch};
use crate::diagnose::flags::Flags;
use crate::diagnose::lives::Life;
use crate::diagnose::rules::Rules;
use crate::diagnose::signals::{Level, Writer};
use crate::report::{Citation, Function};

/// The episodes and the state of one or more nodes.
pub(crate) struct Incident<'r> {
    pub(crate) rules: &'r Rules,
    pub(crate) evidence: Evidence,
    /// Add to them with [`Incident::add`].
    pub(crate) episodes: Vec<Episode>,
    /// Indices into `episodes`, by kind.
    kinds: BTreeMap<String, Vec<usize>>,
    pub(crate) errors: Vec<ErrorGroup>,
    /// In order of node.
    pub(crate) lives: Vec<Life>,
    pub(crate) flags: Flags,
    pub(crate) clocks: Clocks,
    pub(crate) nodes: BTreeMap<Arc<str>, Reach>,
    pub(crate) distribution: Option<&'static Distribution>,
    pub(crate) overflowed: bool,
}

/// Warnings or errors of one source that share a template.
pub(crate) struct ErrorGroup {
    pub node: Arc<str>,
    pub source: Arc<str>,
    pub writer: Writer,
    pub component: Option<Arc<Component>>,
    pub template: String,
    pub level: Level,
    pub stretch: Stretch,
    pub state: State,
}

/// How far the evidence of one node reaches.
#[derive(Default)]
pub(crate) struct Reach {
    pub first: Option<Mark>,
    pub last: Option<Mark>,
    /// The moment of collection, if the snapshot is of a running node and not a paste.
    pub collected: Option<Mark>,
    /// The start of its last boot.
    pub boot: Option<Mark>,
    /// The writers whose logs are more than an excerpt.
    pub covered: BTreeSet<Writer>,
    pub writers: BTreeSet<Writer>,
    /// The last moment at which its logs show each function at work.
    pub worked: BTreeMap<Function, Mark>,
    /// Which of the evidence's snapshots is its own.
    snapshot: Option<usize>,
    /// Which of the incident's episodes give its versions.
    versions: Vec<usize>,
}

/// Whether two pieces of evidence can be of one node. Pasted text often names none.
pub(crate) fn may_be_same(one: &str, other: &str) -> bool {
    one == other || one == UNKNOWN_NODE || other == UNKNOWN_NODE
}

impl Incident<'_> {
    pub(crate) fn add(&mut self, episodes: Vec<Episode>) {
        for (index, episode) in (self.episodes.len()..).zip(&episodes) {
            let places = self.kinds.entry(episode.kind.id.clone()).or_default();
            places.push(index);
        }
        self.episodes.extend(episodes);
    }

    pub(crate) fn of_kind<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Episode> + use<'a> {
        let (places, episodes) = (self.kinds.get(kind), &self.episodes);
        places.into_iter().flatten().map(|&index| &episodes[index])
    }

    /// The trouble of a kind that is not known to have ended.
    pub(crate) fn open<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Episode> {
        self.of_kind(kind).filter(|episode| episode.is_open())
    }

    pub(crate) fn snapshot(&self, node: &str) -> Option<&Snapshot> {
        Some(&self.evidence.nodes[self.nodes.get(node)?.snapshot?])
    }

    pub(crate) fn logged_versions(&self, node: &str) -> impl Iterator<Item = &Episode> {
        let logged = self.nodes.get(node).into_iter().flat_map(|it| &it.versions);
        logged.map(|&index| &self.episodes[index])
    }

    /// The node's versions by program, and of its `os` and `kernel`, with what shows each.
    pub(crate) fn versions(&self, node: &str) -> BTreeMap<&str, (&str, Citation)> {
        let mut logged = Vec::from_iter(self.logged_versions(node));
        logged.sort_by_key(|it| it.last().key());
        let mut versions = BTreeMap::new();
        for episode in logged {
            let fact = |name| episode.facts.get(name);
            if let (Some(product), Some(version)) = (fact("product"), fact("version")) {
                versions.insert(product, (version, episode.cite()));
            }
        }
        if let Some(Snapshot { host, taken, .. }) = self.snapshot(node) {
            let citation = Sighting::of_state(node, &host.at, *taken).cite(None, 1);
            let programs = host.versions.iter().map(|(name, it)| (&**name, Some(it)));
            let system = [("os", host.os.as_ref()), ("kernel", host.kernel.as_ref())];
            for (name, version) in programs.chain(system) {
                versions.extend(version.map(|it| (name, (&**it, citation.clone()))));
            }
        }
        versions
    }

    /// Whether one mark came later than the other, once their nodes' clocks are set alike.
    pub(crate) fn is_after(&self, one: &Mark, other: &Mark) -> bool {
        let offset = |mark: &Mark| self.snapshot(&mark.node)?.clock_offset;
        match (other.seconds_until(one), offset(one), offset(other)) {
            (Some(seconds), Some(a), Some(b)) if one.node != other.node => seconds > a - b,
            _ => one.is_after(other),
        }
    }

    /// The seconds from one mark to the other, once their nodes' clocks are set alike.
    pub(crate) fn seconds_between(&self, from: &Mark, to: &Mark) -> Option<f64> {
        let offset = |mark: &Mark| self.snapshot(&mark.node).and_then(|it| it.clock_offset);
        let apart = offset(to)
            .zip(offset(from))
            .map_or(0.0, |(to, from)| to - from);
        Some(from.seconds_until(to)? - apart)
    }

    /// A moment that a node's snapshot gives, by its clock as that was at the end.
    pub(crate) fn moment(&self, node: &str, at: Timestamp) -> Mark {
        let mut mark = Sighting::of_state(node, &Place::default(), Some(at)).mark;
        self.clocks.correct(&mut mark);
        mark
    }

    /// The last moment that the node's evidence shows.
    pub(crate) fn end(&self, node: &str) -> Option<&Mark> {
        let reach = self.nodes.get(node)?;
        reach.collected.as_ref().or(reach.last.as_ref())
    }

    /// Whether the node has a snapshot that was collected while it ran, and not only logs or a
    /// paste.
    pub(crate) fn is_live(&self, node: &str) -> bool {
        self.nodes
            .get(node)
            .is_some_and(|reach| reach.collected.is_some())
    }

    /// False only where whole evidence shows a node with no control plane.
    pub(crate) fn may_host_api(&self, node: &str) -> bool {
        let hosts = |reach: &Reach| {
            [Writer::Api, Writer::Etcd]
                .iter()
                .any(|it| reach.writers.contains(it))
        };
        !self.is_live(node)
            || self.nodes.get(node).is_some_and(hosts)
            || self
                .snapshot(node)
                .is_some_and(|it| it.manifests.iter().any(|it| it.path.contains("apiserver")))
            || self.holds_api_within()
    }

    /// Whether the distribution's service runs the API server itself, under its own name.
    fn holds_api_within(&self) -> bool {
        let part = self
            .distribution
            .and_then(|it| it.parts.get(&Role::Kubelet));
        let holder = part.and_then(|it| self.rules.components.of_unit(it.units.first()?));
        holder.is_some_and(|it| it.embeds.contains(&Role::KubeApiserver))
    }
}
