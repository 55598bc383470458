//! Certificates that are past their end, not yet valid, or for another node.

use inquest_model::components::Role;
use inquest_model::{Certificate, Cited, Place, Probe, ProbeTarget, Snapshot};
use jiff::Timestamp;

use super::Observer;
use crate::diagnose::facts::Facts;

/// Issuers date a certificate a little back, and clocks differ by this many seconds anyway.
const TOLERANCE: i64 = 60;

/// Whether a node relies on a certificate. Healthy nodes keep many expired ones on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Needed,
    Perhaps,
    No,
}

pub(crate) fn use_of(snapshot: &Snapshot, certificate: &Certificate) -> Use {
    let path = &certificate.path;
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_under = |folders: &[&str]| folders.iter().any(|folder| path.contains(folder));
    let has_rotated = || {
        snapshot
            .certificates
            .iter()
            .any(|it| it.path.ends_with("client-current.pem"))
    };
    // A CA bundle keeps the old authority beside its successor.
    let has_successor = || {
        snapshot.certificates.iter().any(|other| {
            !path.is_empty()
                && other.path == *path
                && other.is_ca
                && other.not_after > certificate.not_after
        })
    };
    match name {
        _ if certificate.is_ca && has_successor() => Use::No,
        _ if is_under(&["backup", ".bak", "old/", ".old", "/tmp/", "/expired"]) => Use::No,
        "kubelet-client-current.pem" | "controller-manager.conf" | "scheduler.conf" => Use::Needed,
        "kubeconfig" | "kubelet.conf" | "bootstrap-kubelet.conf" if has_rotated() => Use::No,
        "healthcheck-client.crt" | "admin.conf" | "super-admin.conf" | "kubelet.crt" => Use::No,
        _ if is_under(&["/kubelet/pki/"]) => Use::No,
        _ if is_under(&["/etc/kubernetes/pki/"]) => {
            let known = ["apiserver", "ca.", "server.", "peer.", "front-proxy"];
            if known.iter().any(|start| name.starts_with(start)) {
                Use::Needed
            } else {
                Use::Perhaps
            }
        }
        // Each past revision of an OpenShift static pod keeps the certificates of its day.
        _ if is_under(&["static-pod-resources/"]) && !is_under(&["-certs/"]) => Use::No,
        _ => Use::Perhaps,
    }
}

pub(super) fn observe(observer: &mut Observer<'_>) {
    let snapshot = observer.snapshot;
    for certificate in &snapshot.certificates {
        let role = match use_of(snapshot, certificate) {
            Use::Needed => "needed",
            Use::Perhaps => "perhaps",
            Use::No => continue,
        };
        observe_dates(
            observer,
            certificate,
            &certificate.at,
            Facts::default().with("use", role),
        );
        if certificate.path.ends_with("kubelet-client-current.pem") {
            observe_identity(observer, certificate);
        }
    }
}

pub(super) fn observe_served(observer: &mut Observer<'_>, probe: &Cited<Probe>) {
    let Some(served) = probe.certificates.first() else {
        return;
    };
    let same =
        |it: &&Cited<Certificate>| it.fingerprint.is_some() && it.fingerprint == served.fingerprint;
    let path = observer
        .snapshot
        .certificates
        .iter()
        .find(same)
        .map(|it| &it.path);
    let facts = Facts::default()
        .with("use", "served")
        .with("host", &probe.host)
        .with("port", probe.port)
        .with_some("path", path);
    let valid = observe_dates(observer, served, &probe.at, facts.clone());
    match (probe.target, valid) {
        (ProbeTarget::Api, true) => observer.see("api-certificate-valid", &probe.at, facts),
        (ProbeTarget::Api, false) => observer.see("api-certificate-invalid", &probe.at, facts),
        _ => return,
    };
}

/// Gives whether the certificate is valid now, as far as is known.
fn observe_dates(
    observer: &mut Observer<'_>,
    certificate: &Certificate,
    at: &Place,
    facts: Facts,
) -> bool {
    let Some(now) = observer.now else { return true };
    let facts = facts
        .with("path", &certificate.path)
        .with("subject", &certificate.subject);
    let is_ahead = |start: &Timestamp| start.duration_since(now).as_secs() > TOLERANCE;
    if let Some(end) = certificate.not_after.filter(|&end| end < now) {
        observer
            .see("certificate-past-end", at, facts.with("limit", end))
            .since(Some(end));
    } else if let Some(start) = certificate.not_before.filter(is_ahead) {
        observer.see("certificate-before-start", at, facts.with("limit", start));
    } else {
        return true;
    }
    false
}

fn observe_identity(observer: &mut Observer<'_>, certificate: &Cited<Certificate>) {
    let snapshot = observer.snapshot;
    let identity = certificate
        .common_name()
        .and_then(|name| name.strip_prefix("system:node:"));
    let (Some(identity), Some(hostname)) = (identity, &snapshot.host.hostname) else {
        return;
    };
    let table = &observer.rules.components;
    let is_kubelet = |name: &str| {
        table
            .of_program(name)
            .is_some_and(|it| it.role == Role::Kubelet)
    };
    let processes = snapshot.processes.iter().filter(|it| is_kubelet(&it.name));
    let commands = Vec::from_iter(processes.filter_map(|it| it.command.as_deref()));
    let files = snapshot.files.iter().map(|it| it.text.as_str());
    let mut words =
        (commands.iter().copied().chain(files)).flat_map(|it| it.split([' ', '"', '\n']));
    // OpenShift always passes these flags, and leaves them empty where the host's name counts.
    let named_otherwise = words.any(|word| {
        word.split_once('=').is_some_and(|(flag, value)| {
            matches!(flag, "--hostname-override" | "--cloud-provider")
                && value.starts_with(char::is_alphanumeric)
        })
    });
    // Without the kubelet's flags, a cloud provider may explain a name that differs only in domain.
    let label = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
    let may_be_clouds = commands.is_empty() && label(identity) == label(hostname);
    if !named_otherwise && !may_be_clouds && !identity.eq_ignore_ascii_case(hostname) {
        let facts = Facts::default()
            .with("identity", identity)
            .with("name", hostname);
        observer.see("certificate-for-other-node", &certificate.at, facts);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leftovers_are_not_relied_on() {
        for (path, expected) in [
            ("/etc/kubernetes/pki/etcd/peer.crt", Use::Needed),
            (
                "/var/lib/kubelet/pki/kubelet-client-current.pem",
                Use::Needed,
            ),
            (
                "/var/lib/kubelet/pki/kubelet-client-2020-01-01-00-00-00.pem",
                Use::No,
            ),
            ("/etc/kubernetes/pki/old/apiserver.crt", Use::No),
            (
                "/etc/kubernetes/static-pod-resources/kube-apiserver-pod-3/secrets/a/tls.crt",
                Use::No,
            ),
            ("/opt/openshift/tls/kubelet-signer.crt", Use::Perhaps),
        ] {
            let certificate = Certificate {
                path: path.into(),
                ..Certificate::default()
            };
            assert_eq!(
                use_of(&Snapshot::default(), &certificate),
                expected,
                "{path}"
            );
        }
    }
}
