//! The manifests and configuration in which one node differs from all its peers.

use std::collections::BTreeMap;

use inquest_model::{Cited, NodeFile, Snapshot};

use super::peers::Group;
use super::{cite, lead};
use crate::diagnose::settings::{self, Difference, FIREWALL, Setting};
use crate::report::{Citation, Lead, Topic};
use crate::wording::quote;

/// A bound for hostile input: a real node has far fewer files.
const MOST_FILES: usize = 500;
/// A file with more changes than this gets one lead for them all.
const MOST_OF_A_FILE: usize = 3;
const LONGEST_SETTING: usize = 100;

/// Settings that each node has a value of its own for.
const BY_NATURE: &[&str] = &[
    "BOOT_IMAGE",
    "creationTimestamp",
    "initial-cluster",
    "initial-cluster-state",
    "node-labels",
    "ostree",
    "priority",
    "provider-id",
    "providerID",
    "root",
    "state",
    "subnet",
];

pub(super) fn leads(group: &Group<'_>) -> Vec<Lead> {
    let mut leads = missing_or_extra(group);
    for (path, differences) in differing_files(group) {
        leads.extend(leads_of(group, path, differences));
    }
    leads
}

/// Each file that all nodes have, with the settings in which this node differs from all peers.
pub(crate) fn differing_files<'a>(group: &Group<'a>) -> Vec<(&'a str, Vec<Difference>)> {
    let of_file = |file: &'a Cited<NodeFile>| {
        let of_peer = |peer: &&Snapshot| {
            let same = peer.files.iter().find(|it| it.path == file.path)?;
            Some(settings::of_file(peer, same))
        };
        let peers: Vec<_> = group.peers.iter().map(of_peer).collect::<Option<_>>()?;
        let own = settings::of_file(group.node, file);
        let mut differences = settings::differences(&own, &peers, |it| group.neutral(it).into());
        let is_by_nature = |it: &Setting| BY_NATURE.contains(&it.name().trim_start_matches('-'));
        differences.retain(|it| !it.own.iter().chain(&it.theirs).any(is_by_nature));
        Some((&*file.path, differences))
    };
    let files = group.node.files.iter().take(MOST_FILES);
    let files = files.filter(|it| !group.node.is_earlier_copy(&it.path));
    files.filter_map(of_file).collect()
}

fn missing_or_extra(group: &Group<'_>) -> Vec<Lead> {
    let is_whole = |node: &Snapshot| node.files.is_whole() && node.manifests.is_whole();
    let (node, others) = (group.node, group.peer_names());
    let own = paths(node);
    let peers: Vec<_> = group.peers.iter().map(|peer| paths(peer)).collect();
    let mut leads = Vec::new();
    let mut add = |summary: String, citation: &Citation| {
        leads.push(lead(Topic::File, node, &summary, vec![citation.clone()]));
    };
    for (path, citation) in peers.first().into_iter().flatten() {
        if is_whole(node) && !own.contains_key(path) && peers.iter().all(|it| it.contains_key(path))
        {
            let summary = format!("{path} is missing on {}, but not on {others}", node.node);
            add(summary, citation);
        }
    }
    if group.peers.iter().all(|peer| is_whole(peer)) {
        for (path, citation) in &own {
            if !peers.iter().any(|it| it.contains_key(path)) {
                let summary = format!("{path} is on {}, but not on {others}", node.node);
                add(summary, citation);
            }
        }
    }
    leads
}

/// A manifest that does not parse is listed, but its text may not be kept.
fn paths(node: &Snapshot) -> BTreeMap<&str, Citation> {
    let manifests = node.manifests.iter().map(|it| (&*it.path, &it.at));
    let all = manifests.chain(node.files.iter().map(|it| (&*it.path, &it.at)));
    all.filter(|(path, _)| !path.starts_with(FIREWALL) && !node.is_earlier_copy(path))
        .map(|(path, at)| (path, cite(node, at)))
        .collect()
}

fn leads_of(group: &Group<'_>, path: &str, mut differences: Vec<Difference>) -> Vec<Lead> {
    let all = Difference {
        own: differences.iter().flat_map(|it| it.own.clone()).collect(),
        theirs: differences
            .iter()
            .flat_map(|it| it.theirs.clone())
            .collect(),
    };
    let (node, others) = (&group.node.node, group.peer_names());
    if differences.len() > MOST_OF_A_FILE {
        let count = differences.len();
        let summary = format!("{path} on {node} differs from that on {others} in {count} settings");
        let sides = [all.own, all.theirs].into_iter();
        let firsts =
            sides.filter_map(|side| side.into_iter().min_by_key(|it| it.sighting.mark.line));
        let evidence = firsts.map(|it| it.sighting.cite(None, 1)).collect();
        return vec![lead(Topic::File, group.node, &summary, evidence)];
    }
    // A line such as `ADDRESS NAME` has no key, so one added and one removed count as one change.
    if all.own.len() == 1 && all.theirs.len() == 1 {
        differences = vec![all];
    }
    let mut leads = Vec::new();
    for Difference { own, theirs } in differences {
        let shown = |side: &[Setting]| Some(quote::cut(&side.first()?.text, LONGEST_SETTING));
        let summary = match (shown(&own), shown(&theirs)) {
            (Some(own), Some(usual)) => {
                format!("{path} has `{own}` on {node}, but `{usual}` on {others}")
            }
            (Some(own), None) => format!("{path} has `{own}` on {node}, but not on {others}"),
            (None, Some(usual)) => format!("{path} has `{usual}` on {others}, but not on {node}"),
            (None, None) => continue,
        };
        let cited = own.iter().take(2).chain(theirs.iter().take(2));
        let evidence = cited.map(|it| it.sighting.cite(None, 1)).collect();
        leads.push(lead(Topic::File, group.node, &summary, evidence));
    }
    leads
}
