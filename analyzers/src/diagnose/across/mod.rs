//! Leads that only several nodes together give: whose certificate a node is shown, and how a node
//! that is down differs from its peers that are up. They have no part in the verdict.

mod differences;
mod files;
mod peers;
mod served;
mod traits;

use inquest_model::{Place, Snapshot, UNKNOWN_NODE};

pub(crate) use self::files::differing_files;
pub(crate) use self::peers::{Group, Role};
use crate::diagnose::episodes::Sighting;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::report::{Citation, Lead, Topic};
use crate::wording::quote;

/// If more nodes than this are down, the fault is unlikely to lie in any one of them.
pub(crate) const MOST_NODES: usize = 3;
const MOST_ON_A_TOPIC: usize = 6;
const LONGEST_SUMMARY: usize = 400;

/// The leads for the nodes that are down, in the order of [`Topic`].
pub(crate) fn leads(incident: &Incident<'_>, vitals: &Vitals<'_>, is_named: bool) -> Vec<Lead> {
    let named = || (incident.evidence.nodes.iter()).filter(|it| it.node != UNKNOWN_NODE);
    if named().count() < 2 {
        return Vec::new();
    }
    let mut down: Vec<_> = named()
        .filter_map(|node| Some((peers::first_down(vitals, node)?, node)))
        .collect();
    down.sort_by_key(|&(function, _)| function);

    let mut leads = Vec::new();
    for (_, node) in down.into_iter().take(MOST_NODES) {
        leads.extend(served::leads(incident, node));
        if let Some(group) = peers::Group::around(incident, vitals, node) {
            leads.extend(differences::in_state(incident, &group));
            leads.extend(files::leads(&group));
            // Once the verdict names a cause, the node's errors are its symptoms and not leads.
            if !is_named {
                leads.extend(differences::in_errors(incident, &group));
            }
        }
    }
    leads.sort_by_key(|lead| lead.topic);
    let topics = leads.chunk_by(|a, b| a.topic == b.topic);
    let most = |leads: &[Lead]| leads.iter().take(MOST_ON_A_TOPIC).cloned().collect();
    topics.flat_map::<Vec<_>, _>(most).collect()
}

fn lead(topic: Topic, node: &Snapshot, summary: &str, evidence: Vec<Citation>) -> Lead {
    Lead {
        topic,
        node: quote::redact(&node.node).into_owned(),
        summary: quote::cut(&quote::redact(summary), LONGEST_SUMMARY),
        evidence,
    }
}

fn cite(node: &Snapshot, at: &Place) -> Citation {
    Sighting::of_state(&node.node, at, node.taken).cite(None, 1)
}

/// Like `m0 and m1`.
fn names<'a>(nodes: impl IntoIterator<Item = &'a Snapshot>) -> String {
    let names: Vec<&str> = nodes.into_iter().map(|it| &*it.node).collect();
    match &names[..] {
        [one, _, _, ..] => format!("{one} and {} others", names.len() - 1),
        few => few.join(" and "),
    }
}
