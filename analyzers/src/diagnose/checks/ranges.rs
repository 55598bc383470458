//! The range of the pods or of the services overlaps the host's own network.

use inquest_model::Address;
use inquest_model::components::Role;
use ipnet::IpNet;

use super::{Failed, Node};
use crate::diagnose::settings::{self, Setting};
use crate::report::CheckKind;

pub(super) fn failed(node: &Node<'_>) -> Vec<Failed> {
    let mut failed = Vec::new();
    for (status, path, settings) in &node.manifests {
        // Where the cloud gives pods their addresses, those are of the host's network by design.
        let allocates = settings
            .iter()
            .any(|it| it.text == "--allocate-node-cidrs=true");
        for setting in settings {
            let whose = match (status.component.role, setting.name()) {
                (Role::KubeApiserver, "--service-cluster-ip-range") => "service",
                (Role::KubeControllerManager, "--cluster-cidr") if allocates => "pod",
                _ => continue,
            };
            failed.extend(overlap(node, &status.component.id, whose, (path, setting)));
        }
    }
    let networks = node
        .snapshot
        .files
        .iter()
        .filter(|it| it.path.contains("/cni/net.d/"));
    let network = networks
        .filter(|it| !node.snapshot.is_earlier_copy(&it.path))
        .min_by_key(|it| &it.path);
    // Only a gateway bridge routes its whole subnet. macvlan shares the host's subnet on purpose.
    if let Some(file) = network.filter(|it| it.text.contains("\"isGateway\"")) {
        for setting in settings::of_file(node.snapshot, file)
            .iter()
            .filter(|it| it.name() == "subnet")
        {
            failed.extend(overlap(node, "pod-network", "pod", (&file.path, setting)));
        }
    }
    failed
}

fn overlap(
    node: &Node<'_>,
    component: &str,
    whose: &str,
    (path, setting): (&str, &Setting),
) -> Option<Failed> {
    let mut ranges = setting
        .value()
        .split(',')
        .filter_map(|it| it.parse::<IpNet>().ok());
    let (range, own) = ranges.find_map(|range| {
        let overlaps = |it: &&Address| {
            IpNet::new(it.address, it.prefix)
                .is_ok_and(|own| own.contains(&range) || range.contains(&own))
        };
        Some((range, own_addresses(node).find(overlaps)?))
    })?;
    let (address, prefix, interface) = (own.address, own.prefix, own.interface.as_ref()?);
    let summary = format!(
        "the {whose} range {range} in {path} overlaps the host's network, {address}/{prefix} on {interface}"
    );
    Some(node.fail_in(
        CheckKind::Range,
        component,
        &range.to_string(),
        summary,
        (path, setting),
    ))
}

/// The addresses of the default route's interface, and the node IP. Pod networks add many others.
fn own_addresses<'a>(node: &Node<'a>) -> impl Iterator<Item = &'a Address> {
    let snapshot = node.snapshot;
    let defaults = snapshot.routes.iter().filter(|it| it.prefix == 0);
    let is_own = move |address: &&Address| {
        let flags =
            ["--node-ip", "--advertise-address"].map(|it| format!("{it}={}", address.address));
        let mut texts = snapshot.files.iter().map(|it| &it.text);
        defaults.clone().any(|it| it.interface == address.interface)
            || texts.any(|text| flags.iter().any(|flag| super::mentions(text, flag)))
    };
    snapshot.addresses.iter().map(|it| &it.value).filter(is_own)
}
