//! The components that systemd runs, by the snapshot's units, processes and probes.

use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{Answer, Cited, ProbeOutcome, ProbeTarget, Process, Runtime, Snapshot, Unit};

use super::deciding::Candidates;
use super::{Node, Status, logs};
use crate::diagnose::lives::{How, Life, Said};
use crate::diagnose::signals::Level;
use crate::report::{ComponentState as State, Function};

/// A restarted unit must outlive its failed attempt by this many seconds to count as working.
const SETTLING: f64 = 5.0;

pub(super) fn statuses(node: &Node<'_>) -> Vec<Status> {
    let Some(snapshot) = node.snapshot else {
        return Vec::new();
    };
    let table = &node.incident.rules.components;
    let units = snapshot
        .units
        .iter()
        .filter_map(|unit| Some((table.of_unit(&unit.name)?, unit)));
    let mut units = Vec::from_iter(units.filter(|(it, _)| it.role != Role::Host));
    // Of several that could do one job, the one that runs is the one in use.
    units.sort_by_key(|(it, unit)| {
        (
            it.role,
            !is_active(unit),
            !is_failing(unit),
            unit.enabled != Some(true),
            node.program(it).is_none(),
        )
    });
    let runs = |role: Role| {
        let is_it = |it: &Component| it.role == role || it.embeds.contains(&role);
        units.iter().any(|(it, unit)| is_it(it) && is_active(unit))
    };
    let mut found: Vec<Status> = Vec::new();
    for &(component, unit) in &units {
        let is_taken = match component.role {
            Role::Runtime
                if runtime_of(snapshot, component)
                    .is_some_and(|it| it.answer != Answer::Answered)
                    && !answers(snapshot) =>
            {
                found.iter().any(|it| it.component.id == component.id)
            }
            Role::Runtime => {
                !is_active(unit)
                    && (answers(snapshot) || runs(Role::Runtime) || has(&found, Role::Runtime))
            }
            Role::Kubelet => has(&found, Role::Kubelet),
            _ => found
                .iter()
                .any(|it| it.component.id == component.id && (it.is_unwell() || !is_failing(unit))),
        };
        if !is_taken && let Some(mut status) = of_unit(node, snapshot, component, unit) {
            status
                .facts
                .set("unit", unit.name.trim_end_matches(".service"));
            found.retain(|it| it.component.id != component.id);
            found.push(status);
        }
    }
    found.extend(required(node, &found));
    found
}

/// The exit codes of systemd's own that are met most, from `man systemd.exec`.
fn unrun(code: i32) -> Option<(&'static str, &'static str)> {
    Some(match code {
        200 => ("CHDIR", "enter its working directory"),
        203 => ("EXEC", "run its program"),
        205 => ("LIMITS", "set its limits"),
        209 => ("STDOUT", "open its output"),
        216 => ("GROUP", "find its group"),
        217 => ("USER", "find its user"),
        219 => ("CGROUP", "set up its cgroup"),
        226 => ("NAMESPACE", "set up its mounts"),
        _ => return None,
    })
}

fn has(found: &[Status], role: Role) -> bool {
    found.iter().any(|it| it.component.role == role)
}

fn is_failing(unit: &Unit) -> bool {
    unit.active == "failed" || unit.sub.starts_with("auto-restart")
}

fn is_active(unit: &Unit) -> bool {
    unit.active != "inactive" && !is_failing(unit)
}

fn answers(snapshot: &Snapshot) -> bool {
    snapshot
        .runtimes
        .iter()
        .any(|it| it.answer == Answer::Answered && it.name != "podman")
}

fn runtime_of<'a>(snapshot: &'a Snapshot, component: &Component) -> Option<&'a Cited<Runtime>> {
    snapshot
        .runtimes
        .iter()
        .find(|it| component.units.contains(&it.name))
}

fn of_unit(
    node: &Node<'_>,
    snapshot: &Snapshot,
    component: &Arc<Component>,
    unit: &Cited<Unit>,
) -> Option<Status> {
    let life = node.program(component);
    let status =
        |state, how: &str| Status::new(node, component, state, how, node.sighting(&unit.at));
    let failure = || {
        let mut status = match life.filter(|it| it.attempts.iter().any(|it| it.has_failed())) {
            Some(life) => logs::of_failure(node, component, life),
            None => {
                let how = if unit.sub.starts_with("auto") {
                    "dies at each start"
                } else {
                    "has failed"
                };
                let (mut status, mut lines) = (
                    status(State::Crashing, how),
                    Candidates::new(node.incident.rules),
                );
                lines.add_attempts(life.map(Life::last), None);
                lines.add_nameless(node);
                status.lines = lines.best();
                status
            }
        };
        let state = match unit.active.as_str() {
            "failed" => "has failed".to_owned(),
            _ if is_failing(unit) => "is restarting in a loop".to_owned(),
            "active" => "is between two failures".to_owned(),
            active => format!("is {active}"),
        };
        let exit = unit
            .exit_status
            .filter(|it| *it != 0)
            .map(|code| match unrun(code) {
                Some((name, _)) => format!(", with status={code}/{name}"),
                None if matches!(unit.result.as_deref(), Some("signal" | "core-dump")) => {
                    format!(", after signal {code}")
                }
                None => format!(", after exit status {code}"),
            });
        if let Some((_, step)) = unit.exit_status.and_then(unrun) {
            status.state = State::NotStarted;
            status.how = format!("cannot be started, because systemd cannot {step}");
        }
        status.shown = (
            node.sighting(&unit.at),
            format!("{} {state}{}", unit.name, exit.unwrap_or_default()),
        );
        status.since = status.since.or(node.moment(unit.since));
        if status.lines.iter().all(|it| !it.is_telling()) && unit.at.text.contains("(code=") {
            let mut lines = Candidates::new(node.incident.rules);
            lines.add_text(node.sighting(&unit.at), Level::Error, 0);
            status.lines.splice(..0, lines.best());
        }
        status
    };
    let end = life.and_then(|it| it.last().end.as_ref());
    let ended = |how| end.is_some_and(|it| it.how == how);
    // A unit that is slow to stop is killed, and counts as failed.
    let was_stopped = unit.active == "failed" && ended(How::Stopped);
    if is_failing(unit) && !was_stopped || unit.active == "inactive" && ended(How::Dependency) {
        return Some(failure());
    }
    if unit.active == "inactive" || was_stopped {
        let was_in_use =
            life.is_some() || component.role == Role::Kubelet && snapshot.host.api_server.is_some();
        let is_needed = matches!(component.role, Role::Kubelet | Role::Runtime)
            || end.is_some() && node.is_live();
        if component.role == Role::Setup || unit.enabled != Some(true) && !(was_in_use && is_needed)
        {
            return None;
        }
        let how = match (end.map(|it| it.how), unit.enabled) {
            (None, Some(true)) if node.is_live() => "was not started, though it is enabled",
            (None, _) => "is stopped (inactive), and is disabled or masked",
            (Some(How::Finished), _) => "has ended, and is stopped (inactive)",
            (_, Some(false)) => "was stopped, and is disabled or masked",
            _ => "was stopped, and is inactive",
        };
        let how = if end.is_none() && !node.is_live() {
            "is stopped (inactive)"
        } else {
            how
        };
        let is_refusal = |said: &&Said| said.first.text.contains(".service: Service has ");
        let refusal = life.and_then(|it| it.last().said.iter().find(is_refusal));
        let how = refusal.map_or(
            how,
            |_| "was not started, because systemd refuses its unit file",
        );
        let is_unstarted = how.starts_with("was not");
        let mut status = status(
            if is_unstarted {
                State::NotStarted
            } else {
                State::Stopped
            },
            how,
        );
        status.shown.1 = format!("{} is inactive", unit.name);
        status.since = end.map(|it| it.at.mark.clone()).or(node.moment(unit.since));
        let mut lines = Candidates::new(node.incident.rules);
        match (refusal, end) {
            (Some(refusal), _) => lines.add(refusal, 0),
            (_, Some(end)) if end.how == How::Stopped => {
                lines.add_text(end.at.clone(), Level::Info, 0)
            }
            _ => lines.add_attempts(life.map(Life::last), None),
        }
        status.lines = lines.best();
        return Some(status);
    }

    let process = snapshot
        .processes
        .iter()
        .find(|it| Some(it.pid) == unit.main_pid);
    if let Some(hung) = hung(node, component, process) {
        return Some(hung);
    }
    // A unit that keeps failing is still in its loop until it outlives its last attempt.
    let previous = life.and_then(|it| it.attempts.iter().rev().find(|it| it.end.is_some()));
    let age = node
        .age_of(unit.since)
        .or(life.and_then(|it| node.age(&it.last().first)));
    if let Some((life, previous)) = life.zip(previous.filter(|it| it.has_failed()))
        && life.failures > 1
        && age.is_some_and(|age| age < previous.seconds() + SETTLING)
    {
        return Some(failure());
    }
    let unwell = match unit.sub.as_str() {
        Unit::UNHEALTHY => Some((State::Failing, "runs, and fails its health check")),
        Unit::STALLED => Some((State::NotStarted, "never starts")),
        _ => None,
    };
    if let Some((state, how)) = unwell {
        let mut lines = Candidates::new(node.incident.rules);
        lines.add_text(node.sighting(&unit.at), Level::Error, 0);
        lines.add_attempts(life.map(Life::last), None);
        return Some(Status {
            lines: lines.best(),
            fails_at: Function::of(component.role).filter(|_| state == State::Failing),
            ..status(state, how)
        });
    }
    Some(match unit.active.as_str() {
        "activating" if component.role != Role::Setup => {
            let mut status = status(State::Starting, "has not finished starting");
            if age.is_some_and(|age| age > 30.0) && unit.sub == "start-pre" {
                (status.state, status.since) = (State::NotStarted, node.moment(unit.since));
                status.how = "never starts: a command before it (ExecStartPre) does not end".into();
            }
            status
        }
        _ => status(
            State::Up,
            if unit.sub == "exited" {
                "has run"
            } else {
                "is running"
            },
        ),
    })
}

/// A process that is frozen, or one that takes connections and answers none.
pub(super) fn hung(
    node: &Node<'_>,
    component: &Arc<Component>,
    process: Option<&Cited<Process>>,
) -> Option<Status> {
    let snapshot = node.snapshot?;
    let status = |how: &str, at| {
        Some(Status::new(
            node,
            component,
            State::Hung,
            how,
            node.sighting(at),
        ))
    };
    if let Some(process) = process.filter(|it| matches!(it.state.as_deref(), Some("T" | "t"))) {
        let how = "is frozen: its process was stopped by a signal such as SIGSTOP (state T)";
        return status(how, &process.at).map(|frozen| Status {
            is_self_evident: true,
            ..frozen
        });
    }
    let target = match component.role {
        Role::Kubelet => Some(ProbeTarget::Kubelet),
        Role::Etcd => Some(ProbeTarget::Etcd),
        Role::KubeApiserver => Some(ProbeTarget::LocalApi),
        _ => None,
    };
    let mut probes = snapshot
        .probes
        .iter()
        .filter(|it| Some(it.target) == target);
    let silent = probes.find(|it| {
        it.outcome == ProbeOutcome::Connected && it.error.as_deref() == Some("timed out")
    });
    let runtime = runtime_of(snapshot, component).filter(|it| it.answer == Answer::Hung);
    let at = silent.map(|it| &it.at).or(runtime.map(|it| &it.at))?;
    match process.and_then(|it| it.state.as_deref()) {
        Some("D") => status(
            "does not answer: its process is stuck or frozen in the kernel (state D)",
            at,
        ),
        _ => status(
            "is hung or frozen: it takes connections, and does not answer",
            at,
        ),
    }
}

/// The units whose failure kept a component from starting.
fn required(node: &Node<'_>, found: &[Status]) -> Vec<Status> {
    let lives = found
        .iter()
        .filter_map(|it| Some((it, node.program(&it.component)?)));
    // Docker may be required, though another runtime is in use.
    let has_no_status = |life: &Life| {
        found
            .iter()
            .all(|it| Some(&it.component) != life.component.as_ref())
    };
    lives
        .filter_map(|(status, life)| {
            logs::dependency_of(node, &status.component, life, has_no_status)
        })
        .collect()
}
