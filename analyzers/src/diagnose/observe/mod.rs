//! Reads a snapshot as signals, so that state and logs are weighed by the same rules: a full disk
//! or an expired certificate shows with no log line at all.

mod api;
mod certificates;
mod host;
mod memory;
mod probes;
mod running;
mod services;
mod volumes;

use std::collections::BTreeMap;

use inquest_model::{Coverage, Evidence, Place, Snapshot};
use jiff::{SignedDuration, Timestamp};

pub(crate) use self::certificates::{Use, use_of};
pub(crate) use self::host::{has_no_space, vital_disks};
pub(crate) use self::memory::explain_kills;
pub(crate) use self::volumes::set_volumes_apart;
use crate::diagnose::episodes::{Episode, Sighting, State, Stretch};
use crate::diagnose::facts::Facts;
use crate::diagnose::rules::Rules;
use crate::diagnose::signals::{Peer, Writer};

/// Collects the episodes of one snapshot.
struct Observer<'a> {
    rules: &'a Rules,
    snapshot: &'a Snapshot,
    /// The moment of collection, or failing that of the node's last record.
    now: Option<Timestamp>,
    episodes: Vec<Episode>,
}

/// Whether the snapshot is a full look at a running node, and not a few pasted tables.
pub(crate) fn is_live(snapshot: &Snapshot) -> bool {
    snapshot.taken.is_some() && (snapshot.sockets.is_whole() || !snapshot.probes.items.is_empty())
}

/// `ends` has the time of each node's last record.
pub(crate) fn observe(
    rules: &Rules,
    evidence: &Evidence,
    ends: &BTreeMap<&str, Timestamp>,
) -> Vec<Episode> {
    let mut episodes = Vec::new();
    for snapshot in &evidence.nodes {
        let now = snapshot
            .taken
            .or(ends.get(&*snapshot.node).or(ends.values().max()).copied());
        let mut observer = Observer {
            rules,
            snapshot,
            now,
            episodes,
        };
        services::observe(&mut observer);
        running::observe(&mut observer);
        probes::observe(&mut observer);
        certificates::observe(&mut observer);
        host::observe(&mut observer, evidence);
        api::observe(&mut observer, evidence);
        episodes = observer.episodes;
    }
    episodes
}

impl Observer<'_> {
    /// Notes that the item at this place is of a kind. The kinds are in `rules/kinds.toml`.
    fn see(&mut self, kind: &str, at: &Place, facts: Facts) -> &mut Episode {
        let first = Sighting::of_state(&self.snapshot.node, at, self.snapshot.taken);
        let live = is_live(self.snapshot);
        self.episodes.push(Episode {
            kind: self.rules.kinds[kind].clone(),
            node: first.mark.node.clone(),
            source: "".into(),
            writer: Writer::Unknown,
            component: None,
            peer: Peer::Unknown,
            coverage: if live {
                Coverage::Whole
            } else {
                Coverage::Excerpt
            },
            fatal: false,
            facts,
            merged: false,
            stretch: Stretch {
                last: first.mark.clone(),
                first,
                latest: None,
                count: 1,
                cadence: 0.0,
            },
            earlier: Vec::new(),
            state: State::Ongoing,
        });
        let last = self.episodes.len() - 1;
        &mut self.episodes[last]
    }

    /// Reads a message that the snapshot quotes as if it were a record, and gives its episodes.
    fn hear(&mut self, message: &str, at: &Place) -> &mut [Episode] {
        let (rules, start) = (self.rules, self.episodes.len());
        let mut hits = Vec::new();
        rules.matcher.find(message, Writer::Unknown, &mut hits);
        for hit in hits {
            let kind = rules.matcher.kind(hit);
            let episode = self.see(&kind.id, at, rules.matcher.captures(hit, message));
            episode.stretch.first.focus = hit.offset.min(at.text.trim().len());
            if kind.by_peer {
                episode.peer = Peer::of(message, false);
                episode.facts.set("peer", episode.peer.name());
            }
        }
        &mut self.episodes[start..]
    }

    fn seconds_since(&self, then: Option<Timestamp>) -> Option<f64> {
        Some(self.now?.duration_since(then?).as_secs_f64())
    }

    fn before_now(&self, seconds: u64) -> Option<Timestamp> {
        self.now?
            .checked_sub(SignedDuration::from_secs(seconds.try_into().ok()?))
            .ok()
    }
}

impl Episode {
    /// Dates the start of a state that the snapshot shows.
    fn since(&mut self, start: Option<Timestamp>) -> &mut Episode {
        if let Some(start) = start {
            self.stretch.first.mark.time = Some(inquest_model::Time::exact(start));
        }
        self
    }
}
