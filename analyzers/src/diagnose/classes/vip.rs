//! `api-vip-unowned` and `api-vip-duplicated`: joins the API's address, the nodes that are set up
//! to hold it, and those that do.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use inquest_model::{Address, Cited, Snapshot, UNKNOWN_NODE};

use super::Suspicion;
use super::api_path::{address_of, failed_dials, holders, is_refused};
use crate::diagnose::episodes::{Episode, State};
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::rules::format::Harm;
use crate::wording::words;

const UNOWNED: &str = "No node holds the API's virtual IP[[ {address}]][[: {what}]].\
    [[ {client} cannot reach it: {errno}.]]";

const PERHAPS_UNOWNED: &str = "{what}. Check that another node took the virtual IP over.";

const DUPLICATED: &str = "The address {address} is on {holders} at once, so traffic to it \
    reaches whichever answered ARP last.";

/// Prefixes of the interfaces on which every node has the same address by design.
const SHARED_BY_DESIGN: &[&str] = &[
    "lo",
    "docker",
    "cni",
    "kube-",
    "nodelocal",
    "virbr",
    "podman",
    "br-",
    "ovn-",
    "tun",
    "dummy",
];

pub(super) fn unowned(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    let vips = configured(incident);
    let lost = ["vip-fault", "vip-lease-failed", "vip-released"];
    let losses: Vec<&Episode> = lost.iter().flat_map(|kind| incident.open(kind)).collect();
    // A dial to a VIP that nobody holds is never refused: nothing is there to refuse it.
    let dials = failed_dials(incident).filter(|dial| dial.is_open() && !is_refused(dial));
    let dials = dials.filter(|dial| {
        address_of(dial).is_none_or(|address| {
            holders(incident, address).next().is_none()
                && (vips.is_empty() || vips.contains_key(&address))
        })
    });
    let dial = dials.max_by_key(|dial| {
        (
            dial.facts.get("errno") == Some("no route to host"),
            dial.stretch.count,
        )
    });
    let vip = dial
        .and_then(address_of)
        .and_then(|address| vips.get_key_value(&address));

    let is_held = vips
        .keys()
        .any(|&vip| holders(incident, vip).next().is_some());
    let mut acquired = incident.of_kind("vip-acquired");
    let taken_over = acquired.any(|it| losses.iter().all(|loss| loss.node != it.node));
    if vip.is_none() && (is_held || taken_over) {
        return Vec::new();
    }
    let mut found = match (losses.first(), dial) {
        // A bootstrap node releases the VIP when it hands over, so a release alone is only a hint.
        (Some(loss), None) if loss.is("vip-released") => {
            if incident
                .of_kind("bootstrap-node")
                .any(|it| it.node == loss.node)
            {
                return Vec::new();
            }
            Suspicion::of(loss, Harm::Hint, PERHAPS_UNOWNED)
        }
        (Some(loss), _) => Suspicion::of(loss, Harm::Harmful, UNOWNED),
        (None, Some(dial)) if vip.is_some() => Suspicion::of(dial, Harm::Contributing, UNOWNED),
        (None, _) => return Vec::new(),
    };
    if let Some(loss) = losses.first() {
        let mut place = words::on(&loss.node);
        // A pasted line with no host is assigned to the only known node, which may be the wrong
        // one.
        let holder = losses.iter().find_map(|it| it.facts.get("holder"));
        let mut bootstraps = incident.of_kind("bootstrap-node");
        if let Some(holder) = holder.filter(|_| bootstraps.all(|it| it.node != loss.node)) {
            place = format!(" on {holder}");
            found.node = UNKNOWN_NODE.into();
        }
        holder.inspect(|it| found.facts.set("holder", it));
        found
            .facts
            .set("what", format!("{}{place}", loss.summary()));
        losses[1..]
            .iter()
            .take(2)
            .for_each(|other| found.cite(other));
    }
    found.direct = false;
    if let Some(dial) = dial {
        found.facts.set(
            "client",
            if dial.node.is_empty() {
                "A node"
            } else {
                &dial.node
            },
        );
        found.facts = found.facts.with_some("errno", dial.facts.get("errno"));
        found.facts = found.facts.with_some("address", dial.facts.get("address"));
        found.facts = found.facts.with_some("port", dial.facts.get("port"));
        if !losses.is_empty() {
            found.cite(dial);
        }
        (found.state, found.last) = (dial.state, dial.last().clone());
    }
    match vip {
        Some((&address, managers)) => confirm_absence(incident, &mut found, address, managers),
        None => found.rival(
            "api-unreachable",
            false,
            "nothing shows that the API's address is the one that was given up; collect that node",
        ),
    }
    vec![found]
}

/// Looks for proof that nobody has the address, which needs lists that were collected whole.
fn confirm_absence(
    incident: &Incident<'_>,
    found: &mut Suspicion,
    address: IpAddr,
    managers: &[&Snapshot],
) {
    let unanswered = incident.evidence.nodes.iter().find_map(|node| {
        let failed = |state: &str| matches!(state, "FAILED" | "INCOMPLETE");
        Some((
            node,
            node.neighbours
                .iter()
                .find(|it| it.address == address && failed(&it.state))?,
        ))
    });
    if let Some((node, neighbour)) = unanswered {
        found.cite_state(
            node,
            neighbour,
            format!("nobody on the link answers for {address}"),
        );
    }
    let all_seen = managers.iter().all(|node| node.addresses.is_whole());
    let was_given_up = found.facts.get("what").is_some();
    found.direct = all_seen && (was_given_up || unanswered.is_some());
    let because = match found.direct {
        true => "{address} is a virtual IP, and none of the nodes set up to hold it does",
        false => "a node that was not collected may hold {address}; collect all the control plane",
    };
    found.rival("api-unreachable", found.direct, because);
    if let (false, Some(manager)) = (was_given_up, managers.first()) {
        found.node = manager.node.as_str().into();
    }
}

pub(super) fn duplicated(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    let mut by_address = BTreeMap::<IpAddr, Vec<(&Snapshot, &Cited<Address>)>>::new();
    for node in &incident.evidence.nodes {
        for address in node.addresses.iter().filter(|it| is_exclusive(it)) {
            by_address
                .entry(address.address)
                .or_default()
                .push((node, address));
        }
    }
    let vips = configured(incident);
    let mut found = Vec::new();
    for (address, holders) in by_address {
        let names: BTreeSet<&str> = holders.iter().map(|(node, _)| &*node.node).collect();
        // Machines behind a NAT each have the same first address; a virtual IP is an extra one.
        let is_extra = |(node, it): &(&Snapshot, &Cited<Address>)| {
            !node.addresses.is_whole()
                || node.addresses.iter().any(|other| {
                    other.interface == it.interface
                        && other.address != address
                        && is_exclusive(other)
                        && other.address.is_ipv4() == address.is_ipv4()
                })
        };
        let is_vip = vips.contains_key(&address);
        if names.len() < 2 || names.contains("") || !(is_vip || holders.iter().all(is_extra)) {
            continue;
        }
        let harm = if is_vip { Harm::Certain } else { Harm::Harmful };
        let mut suspicion = Suspicion::of_state(holders[0].0, holders[0].1, harm, DUPLICATED);
        suspicion.facts.set("address", address);
        suspicion
            .facts
            .set("holders", Vec::from_iter(names).join(" and "));
        suspicion.facts = suspicion
            .facts
            .with_some("interface", holders[0].1.interface.as_ref());
        (suspicion.direct, suspicion.state) = (is_vip, State::Ongoing);
        for (node, item) in holders {
            suspicion.cite_state(node, item, format!("{} has {address}", node.node));
        }
        found.push(suspicion);
    }
    found
}

/// Whether no other node should have the address.
pub(crate) fn is_exclusive(address: &Address) -> bool {
    let link_local = match address.address {
        IpAddr::V4(it) => it.is_link_local(),
        // OVN-Kubernetes masquerades with 169.254.0.0/17 and fd69::/112 on every node.
        IpAddr::V6(it) => {
            it.is_unicast_link_local() || it.segments()[..7] == [0xfd69, 0, 0, 0, 0, 0, 0]
        }
    };
    let interface = address.interface.as_deref().unwrap_or_default();
    let by_design =
        interface != "br-ex" && SHARED_BY_DESIGN.iter().any(|it| interface.starts_with(it));
    !link_local && !address.address.is_loopback() && !by_design
}

/// Each virtual IP that a keepalived or kube-vip configuration names, and the nodes that have it.
fn configured<'a>(incident: &'a Incident<'_>) -> BTreeMap<IpAddr, Vec<&'a Snapshot>> {
    let mut vips = BTreeMap::<IpAddr, Vec<&Snapshot>>::new();
    for node in &incident.evidence.nodes {
        let files = node
            .files
            .iter()
            .filter(|it| it.path.contains("keepalived") || it.path.contains("kube-vip"));
        for address in files.flat_map(|file| virtual_addresses(&file.text)) {
            vips.entry(address).or_default().push(node);
        }
    }
    vips
}

fn virtual_addresses(text: &str) -> impl Iterator<Item = IpAddr> {
    let blocks = text
        .split("virtual_ipaddress")
        .skip(1)
        .filter_map(|rest| rest.split('}').next());
    let variables = ["name: address", "name: vip_address"].into_iter();
    let values = variables.filter_map(|name| text.split_once(name)?.1.lines().nth(1));
    let words = blocks
        .chain(values)
        .flat_map(|part| part.split([' ', '\t', '\n', '"', '/', '{']));
    words.filter_map(|word| word.parse().ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_vip_from_either_managers_configuration() {
        let read = |text| {
            super::virtual_addresses(text)
                .map(|it| it.to_string())
                .collect::<Vec<_>>()
        };
        let keepalived = "unicast_peer { 10.0.0.2 }\nvirtual_ipaddress {\n fd00::5/128 label a\n}";
        assert_eq!(read(keepalived), ["fd00::5"]);
        assert_eq!(
            read("- name: address\n  value: \"10.0.0.9\"\n- name: dns\n  value: 10.0.0.1"),
            ["10.0.0.9"]
        );
    }
}
