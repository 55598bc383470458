//! An endpoint that a component dials has no listener or is not this cluster's, or an address that
//! it listens on is not this node's.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use inquest_model::Protocol;
use inquest_model::components::Role;

use super::{Failed, Node};
use crate::diagnose::components::Status;
use crate::diagnose::settings::Setting;
use crate::report::{CheckKind, ComponentState};

pub(super) fn failed(node: &Node<'_>) -> Vec<Failed> {
    if !node.snapshot.sockets.is_whole() || node.snapshot.addresses.items.is_empty() {
        return Vec::new();
    }
    let mut failed = Vec::new();
    for (status, path, settings) in &node.manifests {
        for setting in settings {
            let (name, value) = (setting.name(), setting.value());
            let trouble = match name {
                "--etcd-servers" => dialled(node, status, value, Role::Etcd),
                "--master" => dialled(node, status, value, Role::KubeApiserver),
                "--bind-address" | "--listen-client-urls" | "--listen-peer-urls" => {
                    bound(node, value)
                }
                _ => None,
            };
            failed.extend(trouble.map(|(subject, why)| {
                let summary = format!("`{name}` in {path} names {subject}, {why}");
                node.fail_in(
                    CheckKind::Endpoint,
                    &status.component.id,
                    &subject,
                    summary,
                    (path, setting),
                )
            }));
        }
    }
    for named in node.snapshot.paths.iter().filter(|it| !it.unmounted) {
        let trouble = named.server.as_ref().zip(node.status(&named.component));
        let trouble =
            trouble.and_then(|(url, status)| dialled(node, status, url, Role::KubeApiserver));
        let is_in_use = named.setting.as_deref() != Some("--bootstrap-kubeconfig");
        failed.extend(trouble.filter(|_| is_in_use).map(|(subject, why)| {
            let summary = format!("{} names the server {subject}, {why}", named.path);
            let setting = Setting::new(node.snapshot, &format!("server: {subject}"), &named.at);
            node.fail_in(
                CheckKind::Endpoint,
                &named.component,
                &subject,
                summary,
                (&named.path, &setting),
            )
        }));
    }
    failed
}

/// None for a host name other than `localhost`, which cannot be resolved offline.
fn address_of(url: &str) -> Option<SocketAddr> {
    let authority = url.rsplit("://").next()?.split('/').next()?;
    let local = authority
        .strip_prefix("localhost:")
        .and_then(|port| port.parse().ok());
    let local = local.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    local.or(authority.parse().ok())
}

fn is_own(node: &Node<'_>, address: IpAddr) -> bool {
    address.is_loopback()
        || node
            .snapshot
            .addresses
            .iter()
            .any(|it| it.address == address)
}

/// If no endpoint in the list can work, the first of them and why.
fn dialled(node: &Node<'_>, client: &Status, urls: &str, role: Role) -> Option<(String, String)> {
    // If the server is down, nothing listens, and the client's configuration is not to blame.
    let server = node
        .statuses
        .iter()
        .find(|it| it.component.role == role || it.component.embeds.contains(&role))?;
    if server.is_down() || server.state == ComponentState::Starting {
        return None;
    }
    let endpoints: Vec<SocketAddr> = urls.split(',').map(address_of).collect::<Option<_>>()?;
    let listeners = node.snapshot.sockets.iter();
    let listeners = listeners.filter(|it| it.is_listening() && it.protocol == Protocol::Tcp);
    let is_dead = |endpoint: &SocketAddr| match is_own(node, endpoint.ip()) {
        true => !listeners.clone().any(|it| {
            let is_there = |at: IpAddr| {
                at.is_unspecified()
                    || at == endpoint.ip()
                    || at.is_loopback() && urls.contains("localhost")
            };
            it.port.0 == endpoint.port() && it.address.is_none_or(is_there)
        }),
        false => role == Role::Etcd && client.is_unwell() && !is_a_member(node, endpoint.ip()),
    };
    let mut ports = listeners
        .clone()
        .filter(|it| server.component.ports.first() == Some(&it.port.0));
    let socket = ports.next().filter(|_| endpoints.iter().all(is_dead))?;
    let first = endpoints.first()?;
    let why = match is_own(node, first.ip()) {
        true => "where nothing listens",
        false => "which is no known member of this cluster",
    };
    let serves = SocketAddr::new(socket.address?, socket.port.0);
    Some((
        first.to_string(),
        format!("{why}; {} listens on {serves}", server.component.name()),
    ))
}

/// Whether an address is that of a node in the input, or of one that this node is connected to or
/// that its etcd was told of.
fn is_a_member(node: &Node<'_>, address: IpAddr) -> bool {
    let mut addresses = node
        .incident
        .evidence
        .nodes
        .iter()
        .flat_map(|it| &it.addresses);
    let mut sockets = node.snapshot.sockets.iter();
    let settings = node.manifests.iter().flat_map(|it| &it.2);
    let members = settings.filter(|it| it.name() == "--initial-cluster");
    let mut members = members.flat_map(|it| it.value().split(','));
    addresses.any(|it| it.address == address)
        || sockets.any(|it| it.state == "ESTABLISHED" && it.peer_address == Some(address))
        || members.any(|it| address_of(it).is_none_or(|it| it.ip() == address))
}

fn bound(node: &Node<'_>, list: &str) -> Option<(String, String)> {
    let mut sysctls = node.snapshot.sysctls.iter();
    if sysctls.any(|it| it.name.ends_with("nonlocal_bind") && it.set_to.as_deref() == Some("1")) {
        return None;
    }
    let mut addresses = list
        .split(',')
        .filter_map(|it| it.parse().ok().or(address_of(it).map(|it| it.ip())));
    let foreign = addresses.find(|it: &IpAddr| !it.is_unspecified() && !is_own(node, *it))?;
    Some((
        foreign.to_string(),
        "which is no address of this node".into(),
    ))
}
