//! `etcd-signer-unavailable`: joins an etcd member's failed certificate requests to the state of
//! the signer, which usually runs on another node.

use inquest_model::{Cited, Container, ContainerState, Snapshot};

use super::Suspicion;
use crate::diagnose::episodes::Episode;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::Incident;
use crate::diagnose::rules::format::Harm;

const SUMMARY: &str = "The bootstrap etcd signer is not answering, so the etcd member\
    [[ on {member}]] gets no certificate and cannot start.[[ {fate}.]]";

pub(super) fn unavailable(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    let mut signers = incident.evidence.nodes.iter().flat_map(|node| {
        node.containers
            .iter()
            .filter(|it| it.name == "etcd-signer")
            .map(move |it| (node, it))
    });
    let running = signers
        .clone()
        .find(|(_, it)| it.state == ContainerState::Running);
    let signer = running.or(signers.next());
    incident
        .of_kind("signer-request-failed")
        .filter_map(|it| judge(incident, it, signer))
        .collect()
}

fn judge(
    incident: &Incident<'_>,
    request: &Episode,
    signer: Option<(&Snapshot, &Cited<Container>)>,
) -> Option<Suspicion> {
    // Ignore failures of the signer that were over before the member's first request.
    let deaths = ["signer-died", "bootstrap-step-failing"]
        .iter()
        .flat_map(|kind| incident.of_kind(kind));
    let deaths: Vec<&Episode> = deaths
        .filter(|death| death.is_open() || !incident.is_after(request.earliest(), death.last()))
        .collect();
    let is_running = signer.is_some_and(|(_, it)| it.state == ContainerState::Running);
    let steady = is_running && deaths.is_empty();
    if steady && !super::api_path::is_refused(request) {
        return None;
    }

    let harm = if steady { Harm::Hint } else { Harm::Harmful };
    let mut found = Suspicion::of(request, harm, SUMMARY);
    found.facts.set("member", &request.node);
    found.direct = false;
    for death in deaths.iter().take(2) {
        found.cite(death);
    }
    if let Some(death) = deaths.first() {
        let with_bootkube = deaths.iter().any(|it| it.is("bootstrap-step-failing"));
        let fate = if with_bootkube {
            "It ends each time that bootkube restarts"
        } else {
            "Its container died"
        };
        found.facts.set("fate", fate);
        (found.node, found.direct) = (death.node.clone(), true);
    }
    if let Some((node, container)) = signer.filter(|_| !is_running) {
        found.cite_state(
            node,
            container,
            "the signer's container is not running".into(),
        );
        (found.node, found.direct) = (node.node.as_str().into(), true);
    }
    if !found.direct {
        found.rival(
            "api-unreachable",
            false,
            "nothing shows the signer itself; collect the bootstrap node",
        );
    }
    Some(found)
}
