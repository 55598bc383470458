//! What the node's certificates say: from PEM files, kubeconfigs and Ignition configs.
//!
//! No byte of these files is copied. Only the fields of a parsed certificate leave.

use std::collections::{BTreeSet, HashSet};

use inquest_model::components::distributions;
use inquest_model::{Certificate, Extent};
use inquest_parsers::certificates::parse;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::kubeconfig::{self, Kubeconfig};
use crate::node::Node;
use crate::root::base_name;
use crate::source::{Context, Source, Stage, present};

pub(super) const SOURCE: Source = Source {
    name: "certificates",
    stage: Stage::State,
    is_core: true,
    plan: |node, _| present(node, places(node)),
    read,
};

const MAX_CERTIFICATES: usize = 3000;
/// A file with more is a store of public authorities, some of which have always expired.
const MAX_IN_A_FILE: usize = 30;
const DEPTH: usize = 6;

/// The places common to all nodes. Each distribution adds its own.
const PLACES: &[&str] = &[
    "/var/lib/kubelet/pki",
    "/var/lib/kubelet/kubeconfig",
    "/etc/ssl/etcd",
    "/etc/etcd",
    "/etc/origin/master",
    "/etc/origin/node",
    "/etc/mcs/bootstrap",
    "/etc/ssl/mcs",
    "/boot/ignition",
    "/run/ignition.json",
    "/usr/lib/ignition",
];
/// Searched only at the top, since their subfolders hold container images.
const SHALLOW_PLACES: &[&str] = &["/var/lib/rancher/k3s/agent", "/var/lib/rancher/rke2/agent"];

fn places(node: &Node) -> Vec<&str> {
    let kubelet = [
        &node.kubelet.kubeconfig_file,
        &node.kubelet.certificate_folder,
    ];
    let mut places: Vec<&str> = kubelet.into_iter().flatten().map(String::as_str).collect();
    let theirs = distributions::all().iter().flat_map(|it| &it.certificates);
    places.extend(BTreeSet::from_iter(theirs.map(String::as_str)));
    places.extend(PLACES.iter().chain(SHALLOW_PLACES));
    places
}

fn read(context: &Context) -> Result<()> {
    let root = &context.node.root;
    let mut seen = HashSet::new();
    let mut count = 0;
    for place in places(&context.node) {
        let depth = if SHALLOW_PLACES.contains(&place) {
            1
        } else {
            DEPTH
        };
        for path in context
            .files([place], depth)
            .filter(|path| may_hold_one(path))
        {
            context.deadline.check()?;
            if !seen.insert(path.clone()) || is_superseded(context, &path) {
                continue;
            }
            let mut found = certificates(&context.optional(root.text(&path)).unwrap_or_default());
            found
                .iter_mut()
                .for_each(|certificate| certificate.path = path.clone());
            count += found.len();
            if count > MAX_CERTIFICATES {
                return Err(Failure::cut(format!(
                    "only the first {MAX_CERTIFICATES} are listed"
                )));
            }
            context.update(|snapshot| {
                snapshot.certificates.extent = Extent::Partial;
                snapshot
                    .certificates
                    .items
                    .extend(found.into_iter().map(Into::into));
            });
        }
    }
    if !context.has_gaps() {
        context.update(|snapshot| snapshot.certificates.extent = Extent::Whole);
    }
    Ok(())
}

fn may_hold_one(path: &str) -> bool {
    let name = base_name(path);
    let endings = [".crt", ".pem", ".cert", ".conf", ".ign", "ignition.json"];
    let is_key = name.ends_with("key.pem") || name.ends_with(".key");
    !is_key && (endings.iter().any(|end| name.ends_with(end)) || name.contains("kubeconfig"))
}

/// Whether it is an earlier revision, which nothing uses and which may well have expired.
fn is_superseded(context: &Context, path: &str) -> bool {
    let root = &context.node.root;
    // The kubelet keeps each `kubelet-client-DATE.pem`, and links `…-current.pem` to the newest.
    let is_rotated = ["/kubelet-client-", "/kubelet-server-"].iter().any(|kind| {
        path.rsplit_once(kind).is_some_and(|(folder, rest)| {
            rest != "current.pem" && root.has(&format!("{folder}{kind}current.pem"))
        })
    });
    // OpenShift keeps the last few `NAME-pod-N`, and kubeadm its backups in `tmp`.
    let revision = path.split_once("-pod-").and_then(|(name, rest)| {
        let next = rest
            .split('/')
            .next()?
            .parse::<u32>()
            .ok()?
            .checked_add(1)?;
        Some(format!("{name}-pod-{next}"))
    });
    is_rotated
        || revision.is_some_and(|next| root.has(&next))
        || path.starts_with("/etc/kubernetes/tmp/")
}

fn certificates(text: &str) -> Vec<Certificate> {
    if text.contains("\"ignition\"") {
        return in_ignition(&serde_json::from_str(text).unwrap_or_default());
    }
    if !text.contains("-data") || text.contains("-----BEGIN") {
        return in_pem(text.as_bytes(), None);
    }
    let Some(config) = Kubeconfig::parse(text) else {
        return Vec::new();
    };
    let clusters = (config.clusters.iter()).map(|it| {
        (
            format!("cluster {}", it.name),
            &it.cluster.certificate_authority_data,
        )
    });
    let users = (config.users.iter().flatten()).map(|it| {
        (
            format!("user {}", it.name),
            &it.user.client_certificate_data,
        )
    });
    let embedded = clusters.chain(users).filter_map(|(within, data)| {
        Some(in_pem(&kubeconfig::decode(data.as_ref()?)?, Some(within)))
    });
    embedded.flatten().collect()
}

/// The authorities that a machine trusts for fetching its real config.
fn in_ignition(config: &Value) -> Vec<Certificate> {
    let authorities = config["ignition"]["security"]["tls"]["certificateAuthorities"].as_array();
    let embedded = authorities.into_iter().flatten().filter_map(|authority| {
        let (_, data) = authority["source"].as_str()?.split_once(";base64,")?;
        Some(in_pem(
            &kubeconfig::decode(data)?,
            Some("ignition authority".into()),
        ))
    });
    embedded.flatten().collect()
}

fn in_pem(pem: &[u8], within: Option<String>) -> Vec<Certificate> {
    let found = Some(parse(pem)).filter(|found| found.len() <= MAX_IN_A_FILE);
    let place = |certificate| Certificate {
        within: within.clone(),
        ..certificate
    };
    found.into_iter().flatten().map(place).collect()
}
