//! `api-unreachable`: joins the address that a node cannot reach to the node that has it.

use std::net::IpAddr;

use inquest_model::{Cited, NodeFile, Place, Snapshot, Socket};

use super::Suspicion;
use crate::diagnose::episodes::Episode;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::rules::format::Harm;
use crate::report::Function;

const SUMMARY: &str = "The API at {address}:{port} cannot be reached: {errno}.\
    [[ It does answer on {server}, so the path between drops or rejects the traffic.]]";

const ELSEWHERE: &str = "The API at {address}:{port} refuses connections, because the API server \
    listens only at {listener}.";

/// The episodes in which a node's own parts fail to connect to the API.
pub(super) fn failed_dials<'a>(incident: &'a Incident<'_>) -> impl Iterator<Item = &'a Episode> {
    incident
        .of_kind("dial-failed")
        .filter(|episode| episode.down().contains(&Function::Api))
}

pub(super) fn address_of(episode: &Episode) -> Option<IpAddr> {
    episode
        .facts
        .get("address")?
        .trim_matches(['[', ']'])
        .parse()
        .ok()
}

pub(super) fn is_refused(episode: &Episode) -> bool {
    episode
        .facts
        .get("errno")
        .is_some_and(|errno| errno.contains("refused"))
}

/// The nodes that have the address.
pub(super) fn holders<'a>(
    incident: &'a Incident<'_>,
    address: IpAddr,
) -> impl Iterator<Item = &'a Snapshot> {
    let has_it = move |node: &&Snapshot| node.addresses.iter().any(|it| it.address == address);
    incident.evidence.nodes.iter().filter(has_it)
}

pub(super) fn unreachable(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    failed_dials(incident)
        .filter(|dial| dial.is_open())
        .filter_map(|dial| judge(incident, dial))
        .collect()
}

fn judge(incident: &Incident<'_>, dial: &Episode) -> Option<Suspicion> {
    let address = address_of(dial);
    if address.is_some_and(|address| address.is_loopback()) {
        return None;
    }
    let server = address.and_then(|address| holders(incident, address).next());
    let on_server =
        |kind| server.and_then(|server| incident.of_kind(kind).find(|it| *it.node == *server.node));
    let answering = on_server("local-api-answers");
    // Unless the API answers on its own node, "refused" means that it is down, not the network.
    if answering.is_none() && (is_refused(dial) || on_server("api-not-running").is_some()) {
        return None;
    }

    let mut found = Suspicion::of(dial, Harm::Harmful, SUMMARY);
    found.direct = answering.is_some();
    if let Some(answering) = answering {
        found.facts.set("server", &answering.node);
        found.cite(answering);
        found.rival("api-vip-unowned", true, "{server} holds {address}");
    } else if server.is_none() {
        found.rival(
            "api-vip-unowned",
            false,
            "if {address} is a virtual IP, collect the nodes that should hold it",
        );
    }
    if let Some((server, socket)) = server
        .zip(address)
        .and_then(|(it, address)| Some((it, listener_elsewhere(it, address, dial)?)))
    {
        found.summary = ELSEWHERE.to_owned();
        found.facts = found.facts.with_some("listener", socket.address);
        found.cite_state(server, socket, "nothing else listens on that port".into());
        return Some(found);
    }
    for snapshot in incident.snapshot(&dial.node).into_iter().chain(server) {
        let rules = snapshot
            .files
            .iter()
            .filter(|it| it.path.contains("tables") || it.path.contains("nft"));
        if let Some(rule) = rules
            .filter_map(|file| blocking_rule(file, dial.facts.get("port")?))
            .next()
        {
            found.facts.set("firewall", &snapshot.node);
            found.cite_state(snapshot, &rule, "a firewall rule blocks the port".into());
            found.direct = true;
        }
    }
    Some(found)
}

/// The socket of an API server that listens only at another address than its clients dial.
fn listener_elsewhere<'a>(
    server: &'a Snapshot,
    address: IpAddr,
    dial: &Episode,
) -> Option<&'a Cited<Socket>> {
    let port = dial.facts.get("port")?;
    let mut listeners = server
        .sockets
        .iter()
        .filter(|it| it.is_listening() && it.port.to_string() == port);
    let is_reached = listeners.clone().any(|it| {
        it.address
            .is_none_or(|own| own == address || own.is_unspecified())
    });
    listeners.next().filter(|_| !is_reached && is_refused(dial))
}

fn blocking_rule(file: &Cited<NodeFile>, port: &str) -> Option<Cited<()>> {
    let blocks = |line: &str| {
        let words: Vec<String> = line.split_whitespace().map(str::to_lowercase).collect();
        words
            .windows(2)
            .any(|pair| pair[0].ends_with("dport") && pair[1] == port)
            && words.iter().any(|word| word == "drop" || word == "reject")
    };
    let (offset, text) = (0..)
        .zip(file.text.lines())
        .find(|(_, line)| blocks(line))?;
    let at = Place {
        file: file.at.file.clone(),
        line: file.at.line + offset,
        text: text.to_owned(),
    };
    Some(Cited { value: (), at })
}
