//! Finds which node owns the certificate that an endpoint served, by all nodes' files and
//! addresses.

use std::collections::BTreeSet;
use std::net::IpAddr;

use inquest_model::{Certificate, Cited, Probe, ProbeTarget, Snapshot};

use super::peers::Role;
use super::{cite, lead, names};
use crate::diagnose::episodes::Episode;
use crate::diagnose::incident::Incident;
use crate::report::{Citation, Lead, Topic};

/// The collector probes each kind of endpoint only once.
const MOST_PROBES: usize = 4;

/// How the paths of the kubelet's kubeconfig end.
const KUBECONFIGS: &[&str] = &[
    "/kubelet.conf",
    "/kubelet/kubeconfig",
    "/kubelet.kubeconfig",
];

/// The nodes that have a certificate on disk, each with its first copy.
struct Owners<'a>(Vec<(&'a Snapshot, &'a Cited<Certificate>)>);

pub(super) fn leads(incident: &Incident<'_>, node: &Snapshot) -> Vec<Lead> {
    let probes = node.probes.iter();
    let probes =
        probes.filter(|it| matches!(it.target, ProbeTarget::Api | ProbeTarget::ConfigServer));
    let mut leads: Vec<_> = probes
        .take(MOST_PROBES)
        .filter_map(|it| of_probe(incident, node, it))
        .collect();
    if leads.is_empty() {
        let errors = incident.open("name-not-covered");
        let mut errors = errors.filter(|it| *it.node == *node.node);
        leads.extend(errors.find_map(|it| of_error(incident, node, it)));
    }
    leads
}

/// None when the certificate is one that the node should expect.
fn of_probe(incident: &Incident<'_>, node: &Snapshot, probe: &Cited<Probe>) -> Option<Lead> {
    let leaf = probe.certificates.first()?;
    let owners = Owners::of(incident, |it| {
        it.fingerprint.is_some() && it.fingerprint == leaf.fingerprint
    });
    let mut evidence = vec![cite(node, &probe.at)];
    evidence.extend(owners.citation());

    let mut faults = Vec::new();
    if !leaf.names.iter().any(|name| covers(name, &probe.host)) {
        faults.push("It does not cover that name.".to_owned());
    }
    if leaf
        .not_after
        .zip(probe.time)
        .is_some_and(|(end, now)| end < now)
    {
        faults.push(format!("By {}'s clock it has expired.", node.node));
    }
    if probe.target == ProbeTarget::Api {
        faults.extend(distrust(incident, node, probe, &mut evidence));
    }
    let is_bootstrap = |node| Role::of(incident, node) == Role::Bootstrap;
    let from_bootstrap = owners.nodes().any(is_bootstrap) && owners.nodes().all(is_bootstrap);
    if faults.is_empty() && (!from_bootstrap || is_bootstrap(node)) {
        return None;
    }

    let whose = match (
        owners.describe(incident),
        holder(incident, &probe.addresses),
    ) {
        (Some(owners), _) => owners,
        (None, Some((holder, citation))) => {
            evidence.push(citation);
            format!(
                "a certificate for {}, at an address of {}",
                leaf.subject, holder.node
            )
        }
        (None, None) => format!(
            "a certificate for {} that no collected file holds",
            leaf.subject
        ),
    };
    let (host, port, faults) = (&probe.host, probe.port, faults.join(" "));
    let summary = format!("{host}:{port} answers {} with {whose}. {faults}", node.node);
    Some(lead(
        Topic::ServedCertificate,
        node,
        summary.trim_end(),
        evidence,
    ))
}

/// Says who has the chain's CA, if the node's kubeconfig does not. Clusters name their CAs alike,
/// so only key ids can tell.
fn distrust(
    incident: &Incident<'_>,
    node: &Snapshot,
    probe: &Probe,
    evidence: &mut Vec<Citation>,
) -> Option<String> {
    let issuers = probe.certificates.iter().map(|it| {
        let is_root = it.subject == it.issuer;
        it.issuer_key_id
            .as_ref()
            .or(it.key_id.as_ref().filter(|_| is_root))
    });
    let issuers: Vec<&String> = issuers.collect::<Option<_>>()?;
    let signed = |it: &Certificate| it.key_id.as_ref().is_some_and(|id| issuers.contains(&id));
    let trusted: Vec<_> = (node.certificates.iter())
        .filter(|it| it.is_ca && KUBECONFIGS.iter().any(|end| it.path.ends_with(end)))
        .collect();
    if trusted.iter().any(|it| it.key_id.is_none() || signed(it)) {
        return None;
    }
    let own = trusted.first()?;
    evidence.push(cite(node, &own.at));

    let mut others = Owners::of(incident, |it| it.is_ca && signed(it));
    others.0.retain(|(other, _)| other.node != node.node);
    evidence.extend(others.citation());
    let elsewhere = match others.0.is_empty() {
        true => {
            "nor was it found on another node, so it may be another cluster's or a proxy's".into()
        }
        false => format!("but is on {}", names(others.nodes())),
    };
    Some(format!("Its CA is not in {}, {elsewhere}.", own.path))
}

/// Finds the certificate by the names in Go's x509 error: all its IPs, or all its DNS names.
fn of_error(incident: &Incident<'_>, node: &Snapshot, error: &Episode) -> Option<Lead> {
    let covered: BTreeSet<&str> = error.facts.get("covered")?.split(", ").collect();
    let is_address = |name: &str| name.parse::<IpAddr>().is_ok();
    let lists_addresses = covered.iter().any(|name| is_address(name));
    let owners = Owners::of(incident, |it| {
        let names = it.names.iter().map(String::as_str);
        let listed = names.filter(|name| is_address(name) == lists_addresses);
        !it.is_ca && listed.collect::<BTreeSet<_>>() == covered
    });
    let addresses: Vec<IpAddr> = covered.iter().filter_map(|it| it.parse().ok()).collect();
    let (whose, citation) = match owners.describe(incident) {
        Some(whose) => (format!("the names of {whose}"), owners.citation()?),
        None => {
            let (holder, citation) = holder(incident, &addresses)?;
            (format!("an address of {}", holder.node), citation)
        }
    };
    let (name, client) = (error.facts.get("name")?, &node.node);
    let summary = format!("{name} answers {client} with a certificate that has {whose}.");
    let evidence = vec![error.cite(), citation];
    Some(lead(Topic::ServedCertificate, node, &summary, evidence))
}

/// The one node that has any of the addresses.
fn holder<'a>(
    incident: &'a Incident<'_>,
    addresses: &[IpAddr],
) -> Option<(&'a Snapshot, Citation)> {
    let mut holders = incident.evidence.nodes.iter().filter_map(|node| {
        let mut own = node.addresses.iter().filter(|it| !it.address.is_loopback());
        let address = own.find(|it| addresses.contains(&it.address))?;
        Some((node, cite(node, &address.at)))
    });
    holders.next().filter(|_| holders.next().is_none())
}

fn covers(name: &str, host: &str) -> bool {
    let host = host.trim_end_matches('.');
    match (name.strip_prefix("*."), name.parse::<IpAddr>()) {
        (Some(domain), _) => {
            (host.split_once('.')).is_some_and(|(_, it)| it.eq_ignore_ascii_case(domain))
        }
        (None, Ok(address)) => host.parse() == Ok(address),
        (None, Err(_)) => name.eq_ignore_ascii_case(host),
    }
}

impl<'a> Owners<'a> {
    fn of(incident: &'a Incident<'_>, is_it: impl Fn(&Certificate) -> bool) -> Owners<'a> {
        let copy =
            |node: &'a Snapshot| Some((node, node.certificates.iter().find(|it| is_it(it))?));
        Owners(incident.evidence.nodes.iter().filter_map(copy).collect())
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Snapshot> {
        self.0.iter().map(|&(node, _)| node)
    }

    fn citation(&self) -> Option<Citation> {
        self.0.first().map(|(node, copy)| cite(node, &copy.at))
    }

    /// Like `/opt/tls/api.crt of the bootstrap node b0`.
    fn describe(&self, incident: &Incident<'_>) -> Option<String> {
        let (first, copy) = self.0.first()?;
        let role = match (self.0.len(), Role::of(incident, first)) {
            (1, Role::Bootstrap) => "the bootstrap node ",
            _ => "",
        };
        Some(format!("{} of {role}{}", copy.path, names(self.nodes())))
    }
}
