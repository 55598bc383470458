//! What the API said: nodes, certificate requests and events.

use inquest_model::{ApiPod, Cited, Evidence, Time};

use super::Observer;
use crate::diagnose::episodes::State;
use crate::diagnose::facts::Facts;
use crate::report::Function;

/// An approver that works answers a request within this many seconds.
const APPROVAL: u64 = 60;

/// A warning that was not repeated for this many seconds is over.
const STALE: f64 = 600.0;

pub(super) fn observe(observer: &mut Observer<'_>, evidence: &Evidence) {
    let api = &observer.snapshot.api;
    for node in &api.nodes {
        let start = observer.episodes.len();
        let facts = Facts::default().with("name", &node.name);
        match node.ready {
            Some(true) => observer.see("node-is-ready", &node.at, facts),
            Some(false) => observer.see("node-is-not-ready", &node.at, facts),
            None => continue,
        };
        if let (Some(false), Some(message)) = (node.ready, &node.message) {
            observer.hear(message, &node.at);
        }
        if node
            .pressures
            .iter()
            .any(|pressure| pressure == "DiskPressure")
        {
            observer.see("disk-pressure", &node.at, Facts::default());
        }
        // Assign these episodes to the node that the object describes, not the one that fetched it.
        let short = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
        let mut names = evidence.nodes.iter().map(|snapshot| &snapshot.node);
        let described = names.clone().find(|name| **name == node.name);
        let described = described.or_else(|| names.find(|name| short(name) == short(&node.name)));
        for episode in &mut observer.episodes[start..] {
            episode.node = described.unwrap_or(&node.name).as_str().into();
        }
    }

    let runs = |pod: &Cited<ApiPod>| pod.status == "Completed" || pod.ready == Some(true);
    let dns = api
        .pods
        .iter()
        .find(|it| it.pod.name.starts_with("coredns-") && it.status == "Running");
    if let Some(dns) = dns.filter(|_| api.pods.iter().all(runs)) {
        observer.see("all-pods-run", &dns.at, Facts::default());
    }

    for csr in api
        .csrs
        .iter()
        .filter(|csr| csr.condition.starts_with("Pending"))
    {
        let of_a_node = [
            "system:node:",
            "system:bootstrap:",
            "node-bootstrapper",
            "kubelet",
        ];
        if of_a_node.iter().any(|part| csr.requestor.contains(part))
            && csr.age.is_none_or(|age| age >= APPROVAL)
        {
            let facts = Facts::default()
                .with("csr", &csr.name)
                .with("requestor", &csr.requestor);
            let since = csr.age.and_then(|age| observer.before_now(age));
            observer.see("csr-pending", &csr.at, facts).since(since);
        }
    }

    for event in api.events.iter().filter(|event| event.warning) {
        let stale = observer
            .seconds_since(event.last)
            .is_some_and(|age| age > STALE);
        let live = super::is_live(observer.snapshot);
        // On a collected node the log has the same message, with its time and what followed.
        if stale || live {
            continue;
        }
        for episode in observer.hear(&event.message, &event.at) {
            if let Some(time) = event.last.map(Time::exact) {
                episode.stretch.first.mark.time = Some(time);
                episode.stretch.last.time = Some(time);
            }
            episode.stretch.count = event.count.unwrap_or(1);
            // The API stored this event and gave it out, so it is not away any more.
            episode.state = if event.last.is_some() && episode.down().contains(&Function::Api) {
                State::Recovered
            } else if episode.stretch.count > 1 {
                State::Ongoing
            } else {
                State::Unknown
            };
        }
    }
}
