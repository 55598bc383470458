//! Whether a program was killed at its own memory limit, and which, or because the node ran out.

use std::collections::BTreeMap;

use inquest_model::Evidence;

use crate::diagnose::episodes::{Episode, State};

/// The lines of one kill lie within so many seconds.
const ONE_KILL: f64 = 5.0;

/// Gives each kill the facts `scope` (`own` or `node`), `limit`, `configuration` and `reason`.
pub(crate) fn explain_kills(episodes: &mut [Episode], evidence: &Evidence) {
    let kinds = ["own-limit-reached", "limit-printed", "node-out-of-memory"];
    let telling =
        Vec::from_iter((0..episodes.len()).filter(|&at| kinds.contains(&&*episodes[at].kind.id)));
    for at in 0..episodes.len() {
        let kill = &episodes[at];
        let Some(process) = kill.facts.get("process").filter(|_| kill.is("oom-killed")) else {
            continue;
        };
        // In a snapshot, the first mark is the time of the kill and the last that of collection.
        let moment = if kill.last().in_snapshot() {
            kill.first()
        } else {
            kill.last()
        };
        let beside = |kind: &'static str| {
            let all = telling
                .iter()
                .map(|&at| &episodes[at])
                .filter(move |it| it.is(kind) && it.node == kill.node);
            all.filter(|it| {
                let (first, last) = (it.first(), it.last());
                moment.seconds_until(first).is_none_or(|it| it < ONE_KILL)
                    && last.seconds_until(moment).is_none_or(|it| it < ONE_KILL)
            })
        };
        // The kernel cuts a name to 15 letters.
        let is_it = |name: &str| name.starts_with(process) || process.starts_with(name);
        let in_manifest = limit_in_manifest(evidence, &kill.node, is_it);
        let is_own =
            beside("own-limit-reached").any(|it| it.facts.get("process").is_some_and(is_it));
        let printed = beside("limit-printed").find_map(|it| it.facts.parse::<u64>("kilobytes"));
        let printed = printed
            .filter(|_| is_own)
            .map(|it| format!("{} MiB", it >> 10));
        let limit = in_manifest.map(|it| it.1.to_owned()).or(printed);
        let mut state = kill.state;
        let (scope, reason) = match &limit {
            _ if !is_own && beside("node-out-of-memory").next().is_some() => {
                let holder = holder_of_most(evidence, &kill.node);
                // The victims may be back, but the memory is not.
                if holder.is_some() && state == State::Unknown {
                    state = State::Ongoing;
                }
                let holder = holder.unwrap_or_default();
                ("node", format!("The whole node had run out.{holder}"))
            }
            Some(limit) => ("own", format!("It reached its own limit of {limit}.")),
            None if is_own => ("own", "It reached its own limit.".into()),
            None => continue,
        };
        episodes[at].state = state;
        let facts = std::mem::take(&mut episodes[at].facts)
            .with("scope", scope)
            .with("reason", reason);
        episodes[at].facts = facts
            .with_some("limit", limit)
            .with_some("configuration", in_manifest.map(|it| it.0));
    }
}

/// A sentence on the unit or container that has over half of the node's memory, if one has.
fn holder_of_most(evidence: &Evidence, node: &str) -> Option<String> {
    let snapshot = evidence.nodes.iter().find(|it| it.node == node)?;
    let mut held = BTreeMap::<&str, u64>::new();
    for process in &snapshot.processes {
        let holder = process.container_name.as_ref().or(process.unit.as_ref());
        let sum = held.entry(holder.unwrap_or(&process.name)).or_default();
        *sum = sum.saturating_add(process.memory.unwrap_or(0));
    }
    let (holder, bytes) = held.into_iter().max_by_key(|it| it.1)?;
    let total = snapshot.host.memory.as_ref()?.total;
    let (held, all) = (bytes >> 20, total >> 20);
    (bytes > total / 2).then(|| format!(" `{holder}` now holds {held} of its {all} MiB."))
}

/// The manifest of a pod that has only this container, and the limit in it.
fn limit_in_manifest<'a>(
    evidence: &'a Evidence,
    node: &str,
    is_it: impl Fn(&str) -> bool,
) -> Option<(&'a str, &'a str)> {
    let snapshot = evidence.nodes.iter().find(|it| it.node == node)?;
    let mut manifests = snapshot.manifests.iter();
    let manifest = manifests.find(|it| matches!(&it.containers[..], [only] if is_it(only)))?;
    let file = snapshot.files.iter().find(|it| it.path == manifest.path)?;
    let lines = file.text.lines().map(str::trim);
    let limits = lines.skip_while(|it| *it != "limits:").skip(1);
    let limit = limits
        .take_while(|it| !it.ends_with(':'))
        .find_map(|it| it.strip_prefix("memory:"))?;
    Some((&file.path, limit.trim().trim_matches('"')))
}
