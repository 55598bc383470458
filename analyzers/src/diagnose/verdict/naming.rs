//! Gives each fault its class: a named one where that explains this very component, and else one
//! of the five general ones.

use inquest_model::components::Role;

use super::weigh::{Candidate, FAILING_LIVE, victim};
use crate::diagnose::classes::Suspicion;
use crate::diagnose::components::{Fault, Line, SLACK, Status};
use crate::diagnose::episodes::State;
use crate::diagnose::facts::Facts;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::Rules;
use crate::diagnose::rules::format::Harm;
use crate::diagnose::signals::{Level, Peer, Writer};
use crate::report::{Citation, ComponentState, Confidence, Function};
use crate::wording::{quote, templates};

/// Whole logs are read at any moment of a roll-out, in which the API is away for minutes.
const FAILING_IN_LOGS: f64 = 600.0;

/// Whether a class's evidence is about this component: one of its deciding lines, its state, or
/// something that it needs. A known error that it merely logs on the side is not.
pub(super) fn names(incident: &Incident<'_>, candidate: &Candidate<'_>, fault: &Fault<'_>) -> bool {
    let (root, found, page) = (fault.root, &candidate.found, &candidate.class.page);
    let role = root.component.role;
    let is_shared = matches!(role, Role::Etcd | Role::KubeApiserver | Role::Vip);
    if !(may_be_same(&found.node, &root.node)
        || page.cluster_wide
        || is_shared && root.state == ComponentState::Failing)
    {
        return false;
    }
    // A runtime that was stopped minutes after the API server failed is a fault of its own.
    let delay = (root.since.as_ref()).and_then(|it| incident.seconds_between(it, &found.since));
    let is_of_another = Function::of(role)
        .is_some_and(|own| !page.follows.is_empty() && !page.follows.contains(&own));
    if is_of_another
        && root.is_down()
        && !found.since.in_snapshot()
        && delay.is_some_and(|it| it > SLACK)
    {
        return false;
    }
    let rules = incident.rules;
    // A process that reaches its own limit harms only those that need it.
    let is_own_limit = found.facts.get("scope") == Some("own");
    match victim(rules, found) {
        Some(it) if it.id == root.component.id && root.is_down() => return true,
        Some(it) if it.id == root.component.id => {}
        Some(it) if is_own_limit && it.role > role.min(Role::KubeApiserver) => return false,
        _ => {}
    }
    let quoted = found
        .evidence
        .iter()
        .flat_map(|it| rules.kinds_in(&it.text));
    let kinds = Vec::from_iter(
        quoted
            .filter(|kind| candidate.class.is_raised_by(kind))
            .chain(found.facts.get("kind"))
            .chain(overruled(rules, found)),
    );
    let is_cited = |line: &Line| {
        let is_same = |it: &Citation| {
            *it.file == *line.said.first.mark.file && it.line == line.said.first.mark.line
        };
        found.evidence.iter().any(is_same)
            || rules
                .kinds_in(&line.said.first.text)
                .iter()
                .any(|it| kinds.contains(it))
    };
    let telling = root.lines.first().filter(|it| it.is_telling());
    if root.state == ComponentState::Failing
        && found.harm == Harm::Contributing
        && !found.direct
        && telling.is_some()
    {
        return false;
    }
    // A program may give its reason in the line before its last.
    let fatal = telling
        .filter(|it| root.state == ComponentState::Crashing && it.said.level == Level::Fatal);
    let is_last_words = |it: &&Line| {
        let is_beside = |fatal: &Line| {
            it.said
                .last
                .seconds_until(&fatal.said.last)
                .is_some_and(|it| it.abs() < 1.0)
        };
        it.said.level == Level::Fatal
            || fatal
                .is_none_or(|fatal| is_beside(fatal) && found.direct && found.peer == Peer::Unknown)
    };
    let outweighs = |it: &&Line| found.direct || telling.is_none() || !it.is_vague;
    if root
        .lines
        .iter()
        .filter(is_last_words)
        .filter(outweighs)
        .any(is_cited)
        && !is_effect(candidate, root)
    {
        return true;
    }
    if needs_own_line(incident, found, root) {
        return false;
    }
    let own = Function::of(role).into_iter().chain(
        root.component
            .embeds
            .iter()
            .filter_map(|it| Function::of(*it)),
    );
    let own = Vec::from_iter(own.chain((role == Role::Vip).then_some(Function::Api)));
    if root.state == ComponentState::Failing {
        // Its words are only those of the trouble, so a cause of that is a cause of this.
        let is_deeper = |it: &Function| {
            root.fails_at.is_some_and(|fails| {
                *it != Function::PodNetwork && it.takes_along(true).contains(&fails)
            })
        };
        let is_either = |it: &Function| {
            role == Role::Kubelet && matches!(it, Function::Api | Function::Registration)
        };
        return page.breaks.iter().any(|it| {
            Some(*it) == root.fails_at || own.contains(it) || is_deeper(it) || is_either(it)
        });
    }
    let reaches_it = candidate.reach.iter().any(|it| own.contains(it));
    let breaks_it = reaches_it || role > Role::KubeApiserver && found.harm == Harm::Certain;
    let is_of_the_host =
        found.last.in_snapshot() || matches!(found.writer, Writer::Kernel | Writer::Systemd);
    let is_its_state =
        page.follows.iter().any(|it| own.contains(it)) && matches!(role, Role::Runtime | Role::Vip);
    if root.state == ComponentState::Stopped || root.is_frozen() {
        // Whatever plainly keeps it from its job also makes its probe fail.
        return is_its_state
            || root.failed_a_probe && reaches_it && found.direct && !is_effect(candidate, root);
    }
    let has_no_reason = telling.is_none()
        || root.state == ComponentState::NotStarted && found.direct && page.follows.is_empty();
    is_its_state
        || breaks_it
            && !is_effect(candidate, root)
            && (has_no_reason || is_of_the_host && found.direct)
        || breaks_it
            && !incident.is_live(&root.node)
            && telling.is_some_and(|it| it.said.level < Level::Fatal)
            && !is_effect(candidate, root)
}

/// The kinds whose usual reading this evidence rules out, and which are therefore its own. Under a
/// clock that is years ahead, "certificate has expired" tells of the clock.
pub(super) fn overruled<'r>(
    rules: &'r Rules,
    found: &'r Suspicion,
) -> impl Iterator<Item = &'r str> {
    let is_found = |kind: &toml::Spanned<String>| found.facts.get("kind") == Some(kind.get_ref());
    let triggers = rules.classes.values().flat_map(|class| &class.triggers);
    triggers
        .filter(move |trigger| trigger.rule.unless.iter().any(is_found))
        .map(|trigger| trigger.rule.kind.get_ref().as_str())
}

/// On a node that was looked at, an image that is not in a component's lines is some workload's.
pub(super) fn needs_own_line(incident: &Incident<'_>, found: &Suspicion, root: &Status) -> bool {
    matches!(found.peer, Peer::Registry | Peer::WorkloadRegistry) && incident.is_live(&root.node)
}

/// `api-unreachable` only says again that the API server is down.
fn is_effect(candidate: &Candidate<'_>, root: &Status) -> bool {
    let follows = &candidate.class.page.follows;
    root.is_down() && root.component.role == Role::KubeApiserver && follows.contains(&Function::Api)
}

/// The general class for a fault. It is a hint where the evidence does not locate the fault here.
pub(super) fn general<'a>(
    incident: &'a Incident<'_>,
    vitals: &Vitals<'a>,
    all: &[Status],
    fault: &Fault<'_>,
) -> Option<Candidate<'a>> {
    let root = fault.root;
    let class = incident
        .rules
        .classes
        .get(&format!("component-{}", root.state))?;
    let best = root.lines.first();
    let since = root.since.clone().unwrap_or(root.shown.0.mark.clone());
    let is_live = incident.is_live(&root.node);
    let is_sure = match root.state {
        ComponentState::Crashing | ComponentState::NotStarted => {
            best.is_some_and(|it| it.is_telling() && it.said.level == Level::Fatal)
        }
        ComponentState::Stopped => {
            root.facts.get("unit").is_some() && root.component.role != Role::Vip
        }
        ComponentState::Hung => root.is_frozen(),
        _ => false,
    };
    let confidence = match (is_located(incident, vitals, all, fault), is_sure && is_live) {
        (false, _) => return None,
        (true, false) => Confidence::Medium,
        (true, true) => Confidence::High,
    };
    let found = Suspicion {
        summary: "{what}[[: {line}]]".to_owned(),
        facts: facts(root),
        evidence: evidence(root),
        last: root.shown.0.mark.clone(),
        covered: is_live,
        ..Suspicion::since(since, Harm::Certain)
    };
    Some(Candidate {
        class,
        found: Suspicion {
            node: root.node.clone(),
            state: State::Ongoing,
            ..found
        },
        confidence,
        reach: Vec::new(),
        down: [].into(),
        refined: None,
    })
}

/// The component, what is the matter with it, and its deciding line.
pub(super) fn facts(root: &Status) -> Facts {
    let best = root.lines.first();
    let mut facts = root
        .facts
        .clone()
        .with("component", root.label())
        .with("program", &root.component.id);
    let reason = best.filter(|it| {
        !it.is_noise && (it.said.level > Level::Info || root.state != ComponentState::Stopped)
    });
    if let Some(line) = reason {
        let clean = quote::redact(&line.said.first.text);
        let mut template = String::new();
        templates::template(quote::gist(&clean), &mut template);
        facts.set(
            "line",
            quote::with_its_end(quote::gist(&clean), quote::IN_SENTENCE),
        );
        facts.set("template", template);
    }
    if reason.is_none() && root.component.embeds.contains(&Role::Runtime) {
        facts.set("holds", "runtime");
    }
    let name = root.component.name();
    let name = match name.split_once(' ') {
        Some(("the", rest)) => format!("The {rest}"),
        Some(("a", rest)) => format!("A {rest}"),
        _ => name.to_owned(),
    };
    facts.set("what", format!("{name} {}", root.how));
    facts
}

/// The deciding line, what may be its reason, and what shows the state.
pub(super) fn evidence(root: &Status) -> Vec<Citation> {
    let cite = |line: &Line| {
        let summary = match line.said.level {
            Level::Info if root.state == ComponentState::Stopped => "it is told to stop",
            Level::Fatal if root.is_self_evident => "how it ends",
            Level::Fatal if root.state != ComponentState::NotStarted => "its last words",
            _ if root.state == ComponentState::Crashing => "before it ends",
            _ if root.state == ComponentState::Failing && line.said.count == 1 => {
                "it fails with this"
            }
            _ if root.state == ComponentState::Failing => "it keeps failing with this",
            _ => "what is said of it",
        };
        line.said
            .first
            .cite(Some(summary.to_owned()), line.said.count)
    };
    let mut evidence = Vec::from_iter(root.lines.iter().map(cite));
    let shown = root.shown.0.cite(Some(root.shown.1.clone()), 1);
    match evidence
        .iter_mut()
        .find(|it| (&it.file, it.line) == (&shown.file, shown.line))
    {
        Some(same) => same.summary = shown.summary,
        None => evidence.insert(evidence.len().min(2), shown),
    }
    evidence
}

/// Whether the fault is shown to be this component's, and to last.
fn is_located(
    incident: &Incident<'_>,
    vitals: &Vitals<'_>,
    all: &[Status],
    fault: &Fault<'_>,
) -> bool {
    let root = fault.root;
    let is_telling = root.lines.iter().any(Line::is_telling);
    let reach = &incident.nodes[&root.node];
    if root.component.role == Role::Setup && fault.effects.is_empty() && vitals.is_well(&root.node)
    {
        return false;
    }
    let lasted = root
        .since
        .as_ref()
        .and_then(|it| it.seconds_until(incident.end(&root.node)?));
    let is_plain = match root.state {
        ComponentState::Failing => is_telling && lasted.is_some_and(|it| it > 2.0 * FAILING_LIVE),
        ComponentState::NotStarted => root.lines.iter().any(|it| !it.is_noise && !it.is_vague),
        ComponentState::Stopped => root.since.is_some(),
        _ => is_telling || root.is_self_evident,
    };
    if vitals.is_starting(incident, &root.node) && !is_plain {
        return false;
    }
    if root.is_down() {
        // A controller gives up when it loses the API, which is no fault of its own.
        let follows_the_api = matches!(
            root.component.role,
            Role::KubeControllerManager | Role::KubeScheduler | Role::Setup
        );
        let waits = !root.lines.is_empty() && !is_telling && root.state == ComponentState::Crashing;
        return incident.is_live(&root.node) || !(waits && follows_the_api);
    }
    let enough = match (incident.is_live(&root.node), reach.covered.is_empty()) {
        (true, _) => FAILING_LIVE,
        (false, false) => FAILING_IN_LOGS,
        (false, true) => 0.0,
    };
    // Where the API is seen to be up, it is this node's way to it that is broken.
    let api_is_up = all
        .iter()
        .any(|it| it.component.role == Role::KubeApiserver && it.state == ComponentState::Up);
    let role = root.component.role;
    let lacks_api = role > Role::KubeApiserver && vitals.is_down(&root.node, Function::Api);
    let only_waits = role == Role::Kubelet || lacks_api;
    // The lesser errors of a client that cannot reach the API follow from that.
    let is_cut_off = lacks_api && root.lines.first().is_some_and(|it| it.is_outward);
    lasted.is_none_or(|it| it >= enough)
        && (is_telling && !is_cut_off || incident.is_live(&root.node) && (api_is_up || !only_waits))
}
