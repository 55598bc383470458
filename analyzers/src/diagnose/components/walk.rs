//! From the components that are not well to the deepest: those that no other explains.

use std::cmp::Reverse;

use inquest_model::components::Role;

use super::{Line, Status};
use crate::diagnose::incident::{Incident, may_be_same};
use crate::report::{ComponentState as State, Function};

/// An effect may show this many seconds before its cause does, since each is dated by its first line.
pub(crate) const SLACK: f64 = 30.0;

/// The most components that are tried as a root, taken in order of node name.
const MOST_TRIED: usize = 2000;

/// The most faults that a report lists.
const MOST_FAULTS: usize = 20;

/// A component whose failure no other explains, and those that fail because of it.
pub(crate) struct Fault<'s> {
    pub root: &'s Status,
    pub effects: Vec<&'s Status>,
}

/// The gravest first. The time grows with the square of the components that are not well, since
/// any may need another on any node.
pub(crate) fn faults<'s>(incident: &Incident<'_>, all: &'s [Status]) -> Vec<Fault<'s>> {
    let unwell = Vec::from_iter(all.iter().filter(|it| it.is_unwell()));
    let explains = |cause: &Status, effect: &Status| {
        !std::ptr::eq(cause, effect)
            && can_explain(cause, effect)
            && !began_before(incident, effect, cause)
    };
    // Removes from `rest`, and returns, all that a root explains directly or indirectly.
    let take_effects = |root: &'s Status, rest: &mut Vec<&'s Status>| {
        rest.retain(|it| !std::ptr::eq(*it, root));
        let (mut chain, mut next) = (vec![root], 0);
        while let Some(&cause) = chain.get(next) {
            chain.extend(rest.extract_if(.., |it| explains(cause, it)));
            next += 1;
        }
        chain.split_off(1)
    };
    // Keeps the roots that no earlier root in the list explains.
    let unexplained = |mut roots: Vec<&'s Status>| {
        let mut rest = unwell.clone();
        roots.retain(|root| {
            let is_left = rest.iter().any(|it| std::ptr::eq(*it, *root));
            is_left.then(|| take_effects(root, &mut rest)).is_some()
        });
        roots
    };

    let api_is_down =
        (unwell.iter()).any(|it| it.component.role == Role::KubeApiserver && it.is_down());
    let mut roots = Vec::from_iter(unwell.iter().copied().take(MOST_TRIED));
    roots.sort_by_cached_key(|root| {
        // On a collected node the state needs no log line as proof, so the earliest fault wins.
        let is_telling = incident.is_live(&root.node) || root.lines.iter().any(Line::is_telling);
        let is_vital = match root.component.role {
            Role::Vip => !api_is_down,
            Role::Setup => true,
            role => role <= Role::KubeApiserver || unwell.iter().any(|it| explains(root, it)),
        };
        let weight = (
            root.is_down(),
            is_vital,
            is_telling,
            incident.may_host_api(&root.node),
        );
        let since = root.since.as_ref().and_then(|it| it.time).map(|it| it.at);
        (Reverse(weight), since.is_none(), since, root.component.role)
    });
    // Where two explain each other, the graver one stays. A lesser one may still explain a graver.
    let mut roots = unexplained(roots);
    roots.reverse();
    let roots = unexplained(roots).into_iter().rev().take(MOST_FAULTS);
    Vec::from_iter(roots.map(|root| {
        let mut effects = take_effects(root, &mut unwell.clone());
        effects.sort_by_key(|it| (!it.is_down(), it.component.role));
        Fault { root, effects }
    }))
}

fn can_explain(cause: &Status, effect: &Status) -> bool {
    let (from, to) = (&cause.component, &effect.component);
    let is_near = may_be_same(&cause.node, &effect.node);
    let is_shared = matches!(from.role, Role::Etcd | Role::KubeApiserver | Role::Vip);
    if !is_near && !is_shared && from.embeds.is_empty() {
        return false;
    }
    let is_in_pod = effect.facts.get("pod").is_some();
    // A broken kubelet or runtime explains a missing pod. Static pods do not need the API.
    let runs_pods = matches!(from.role, Role::Kubelet | Role::Runtime)
        && (cause.is_down()
            || matches!(cause.fails_at, Some(Function::Runtime | Function::Kubelet)));
    if is_near && runs_pods && (is_in_pod || to.role == Role::PodNetwork) {
        let has_own_reason =
            effect.state == State::Crashing && effect.lines.iter().any(Line::is_telling);
        return !has_own_reason && effect.state != State::Hung;
    }
    if from.role == Role::Kubelet && to.role == Role::PodNetwork && effect.state == State::Failing {
        return is_near && cause.lines.iter().any(|it| !it.is_vague);
    }
    if from.role == Role::Setup
        && is_near
        && cause.is_down()
        && matches!(to.role, Role::Kubelet | Role::Runtime)
    {
        return effect.state != State::Crashing || !effect.lines.iter().any(Line::is_telling);
    }
    let needs_api = to.needs.iter().any(|it| it == Role::KubeApiserver.name());
    let is_needed = (to.needs(from) && (is_near || is_shared))
        || (cause.is_down() && from.embeds.contains(&Role::KubeApiserver) && needs_api);
    // A member that is gone is why the others have no leader.
    let is_peer =
        from.role == Role::Etcd && to.role == Role::Etcd && cause.is_down() && !effect.is_down();
    // The API server stays up when etcd only refuses to write.
    let is_behind_the_api = from.role == Role::Etcd
        && matches!(effect.state, State::Failing | State::Crashing)
        && needs_api;
    if !is_needed && !is_peer && !is_behind_the_api {
        return false;
    }
    match effect.state {
        State::Failing => match (effect.fails_at, from.role) {
            (Some(Function::Kubelet), Role::KubeApiserver | Role::Vip | Role::Etcd) => false,
            (Some(Function::Api), Role::Runtime) => false,
            // A kubelet that a remote API rejects, or that trusts another CA, has its own fault.
            (_, Role::KubeApiserver | Role::Vip) => {
                is_near || cause.is_down() || !effect.lines.first().is_some_and(Line::is_telling)
            }
            _ => true,
        },
        State::Crashing => {
            let blames = |line: &Line| match from.role {
                Role::Runtime => line.said.first.text.contains(&from.id),
                Role::Etcd => line.said.first.text.contains("etcdserver: "),
                _ => false,
            };
            effect
                .lines
                .first()
                .is_none_or(|it| !it.is_telling() || blames(it))
                && !(to.role == Role::Kubelet && to.embeds.is_empty() && from.role != Role::Runtime)
        }
        State::NotStarted => !is_in_pod && is_near && !is_shared,
        // A static pod fails its liveness probe, or hangs, while what it needs is down.
        State::Stopped => is_in_pod && effect.facts.get("configuration").is_some(),
        State::Hung => from.role == Role::Etcd && !effect.is_frozen(),
        State::Up | State::Starting => false,
    }
}

fn began_before(incident: &Incident<'_>, effect: &Status, cause: &Status) -> bool {
    // A container's crash loop is dated by its oldest log, which may be younger than its effects.
    let is_dated =
        cause.state == State::Stopped || cause.is_down() && cause.facts.get("pod").is_none();
    let lead = effect
        .since
        .as_ref()
        .zip(cause.since.as_ref())
        .and_then(|(a, b)| incident.seconds_between(a, b));
    is_dated && effect.is_down() && lead.is_some_and(|lead| lead > SLACK)
}
