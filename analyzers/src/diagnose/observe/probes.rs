//! What the collector saw when it tried the API, etcd and the node's other dependencies.

use inquest_model::{Cited, Probe, ProbeOutcome, ProbeTarget};

use super::Observer;
use crate::diagnose::facts::Facts;
use crate::diagnose::signals::Peer;

pub(super) fn observe(observer: &mut Observer<'_>) {
    for probe in &observer.snapshot.probes {
        let facts = Facts::default()
            .with("host", &probe.host)
            .with("port", probe.port)
            .with_some("address", probe.addresses.first());
        observe_answer(observer, probe, facts.clone());
        observe_failure(observer, probe, facts);
        if let Some(offset) = probe
            .date
            .and_then(|date| Some(probe.time?.duration_since(date)))
        {
            // Allow for the `Date` header's whole seconds, and for the time that the answer took.
            if offset.abs().as_secs() >= 10 {
                super::host::see_offset(observer, &probe.at, offset.as_secs_f64(), &probe.host);
            }
        }
    }
}

fn observe_answer(observer: &mut Observer<'_>, probe: &Cited<Probe>, facts: Facts) {
    let is_api = matches!(probe.target, ProbeTarget::Api | ProbeTarget::LocalApi);
    if is_api || probe.target == ProbeTarget::Etcd {
        super::certificates::observe_served(observer, probe);
    }
    let kind = match (probe.target, probe.outcome, probe.status) {
        _ if probe.error.as_deref() == Some("timed out") => return,
        (ProbeTarget::Etcd, _, Some(500..)) => "etcd-unhealthy",
        (ProbeTarget::Etcd, ProbeOutcome::Answered | ProbeOutcome::Connected, _) => "etcd-listens",
        (_, ProbeOutcome::NotTls, _) if is_api => "api-port-not-tls",
        (_, ProbeOutcome::Answered, Some(500..)) if is_api => "api-not-ready",
        (ProbeTarget::Api, ProbeOutcome::Answered, _) => "api-answers",
        (ProbeTarget::LocalApi, ProbeOutcome::Answered, _) => "local-api-answers",
        _ => return,
    };
    observer.see(
        kind,
        &probe.at,
        facts.clone().with("checks", probe.failed_checks.join(", ")),
    );
    if probe
        .failed_checks
        .iter()
        .any(|check| check.starts_with("etcd"))
    {
        observer.see("etcd-check-failed", &probe.at, facts);
    } else if probe.target == ProbeTarget::LocalApi && probe.status == Some(200) {
        observer.see("etcd-check-passed", &probe.at, facts);
    }
}

fn observe_failure(observer: &mut Observer<'_>, probe: &Cited<Probe>, facts: Facts) {
    let (kind, errno) = match probe.outcome {
        ProbeOutcome::NotResolved => ("lookup-failed", ""),
        ProbeOutcome::Refused => ("dial-failed", "connection refused"),
        ProbeOutcome::HostUnreachable => ("dial-failed", "no route to host"),
        ProbeOutcome::NetworkUnreachable => ("dial-failed", "network is unreachable"),
        ProbeOutcome::TimedOut => ("dial-failed", "i/o timeout"),
        _ => return,
    };
    let has_manifest = |name: &str| {
        observer
            .snapshot
            .manifests
            .iter()
            .any(|it| it.containers.iter().any(|c| c == name))
    };
    // The probe goes direct, where the node itself may go through its proxy.
    let direct = observer.snapshot.host.proxy.is_empty();
    let (kind, peer) = match probe.target {
        ProbeTarget::Api => (kind, Peer::Api),
        ProbeTarget::LocalApi if has_manifest("kube-apiserver") => ("api-not-running", Peer::Api),
        ProbeTarget::Etcd if has_manifest("etcd") => ("etcd-not-running", Peer::Etcd),
        ProbeTarget::Proxy => ("proxy-failed", Peer::WorkloadRegistry),
        ProbeTarget::Registry if direct => (kind, Peer::WorkloadRegistry),
        ProbeTarget::EtcdPeer => (kind, Peer::Etcd),
        _ => return,
    };
    let facts = facts
        .with("errno", errno)
        .with("name", &probe.host)
        .with("peer", peer.name());
    observer.see(kind, &probe.at, facts).peer = peer;
}
