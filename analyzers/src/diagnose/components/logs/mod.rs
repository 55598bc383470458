//! The state of a component by its own attempts, where no snapshot shows it.

mod excerpts;

use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{Coverage, Snapshot};

use super::deciding::Candidates;
use super::{Node, Status};
use crate::diagnose::episodes::Mark;
use crate::diagnose::facts::Facts;
use crate::diagnose::lives::{Attempt, How, LONG_LIVED, Life, Said, Subject};
use crate::diagnose::signals::Level;
use crate::report::{ComponentState as State, Function};

/// The kubelet's longest back-off, in seconds, with some room.
const BACK_OFF: f64 = 330.0;

pub(super) fn statuses(node: &Node<'_>) -> Vec<Status> {
    let mut found = Vec::new();
    let has_listed =
        |is_whole: fn(&Snapshot) -> bool| node.is_live() && node.snapshot.is_some_and(is_whole);
    for life in node.lives {
        let status = match (&life.subject, &life.component) {
            (Subject::Program(_), _) if has_listed(|it| it.units.is_whole()) => None,
            (Subject::Container { .. }, _) if has_listed(|it| it.containers.is_whole()) => None,
            (Subject::Program(_) | Subject::Container { .. }, Some(component)) => {
                found.extend(dependency_of(node, component, life, |other| {
                    other.component.is_none()
                }));
                of_life(node, component, life)
                    .or_else(|| excerpts::of_last_error(node, component, life))
            }
            (Subject::Pod(_), Some(component)) => of_complaints(node, component, life),
            (Subject::Nameless(_), _) => excerpts::of_nameless(node, life),
            _ => None,
        };
        found.extend(status);
    }
    found
}

fn of_life(node: &Node<'_>, component: &Arc<Component>, life: &Life) -> Option<Status> {
    let last = life.last();
    let Some(failed) = life
        .attempts
        .iter()
        .rev()
        .take(2)
        .find(|it| it.has_failed())
    else {
        return stopped(node, component, life);
    };
    // A set-up unit in a retry loop waits long before each failure, so a long attempt is no
    // recovery.
    let is_retried = component.role == Role::Setup
        && matches!(life.subject, Subject::Program(_))
        && life.failures > 2;
    // The failure is over if the next attempt ran much longer, or ended cleanly.
    let is_older = last.seconds() > 2.0 * failed.seconds().min(LONG_LIVED) + 10.0;
    let outlived = !last.has_failed() && (last.end.is_some() || is_older && !is_retried);
    let is_settled = if life.coverage == Coverage::Excerpt {
        true
    } else {
        // In whole logs, programs die now and then while a cluster rolls out, and come back.
        let silence = node.age(&last.last).unwrap_or(0.0);
        let is_looping = (failures(life) > 2 || is_backed_off(node, life)) && silence < BACK_OFF;
        let is_unit = matches!(life.subject, Subject::Program(_));
        is_looping || is_unit && last.end.is_some() && last.has_failed()
    };
    // A set-up unit may be killed by a reboot, or fail while the node registers all the same.
    let is_passed = component.role == Role::Setup
        && (failed.end.as_ref().is_some_and(|it| it.how == How::Killed)
            || failures(life) < 3
                && node.incident.nodes[node.name]
                    .worked
                    .get(&Function::Registration)
                    .is_some_and(|it| it.is_after(&failed.last)));
    let is_over = outlived
        || is_passed
        || is_built_on(node, component, &failed.last)
        || has_worked_after(node, component, &failed.last);
    (is_settled && !is_over).then(|| of_failure(node, component, life))
}

/// Whether the kubelet has held a container back for minutes. A tool may keep only its last log.
fn is_backed_off(node: &Node<'_>, life: &Life) -> bool {
    let Subject::Container { name, .. } = &life.subject else {
        return false;
    };
    node.incident.open("crash-loop").any(|it| {
        let lasted = it.first().seconds_until(it.last());
        it.node == life.node
            && it.facts.get("container") == Some(name)
            && lasted.is_some_and(|it| it > BACK_OFF)
    })
}

/// Whether a step of the set-up that needs this one ran later, so that this one must have passed.
fn is_built_on(node: &Node<'_>, step: &Component, failure: &Mark) -> bool {
    step.role == Role::Setup
        && node.lives.iter().any(|life| {
            let lead = failure.seconds_until(&life.last().first);
            life.component.as_ref().is_some_and(|it| it.needs(step))
                && !life.last().said.is_empty()
                && lead.is_some_and(|lead| lead > BACK_OFF)
        })
}

fn failures(life: &Life) -> u64 {
    let last = life.last();
    let numbered = last
        .container
        .as_ref()
        .and_then(|it| it.attempt)
        .filter(|_| last.seconds() < LONG_LIVED);
    (life.failures + u64::from(last.end.is_none() && last.has_died()))
        .max(numbered.map_or(0, u64::from))
}

pub(super) fn has_worked_after(node: &Node<'_>, component: &Component, mark: &Mark) -> bool {
    let reach = &node.incident.nodes[node.name];
    let worked = Function::of(component.role).and_then(|it| reach.worked.get(&it));
    worked
        .into_iter()
        .chain(&reach.boot)
        .any(|it| it.is_after(mark))
}

/// A whole log in which the kubelet or the runtime is stopped, and the node goes on without it.
fn stopped(node: &Node<'_>, component: &Arc<Component>, life: &Life) -> Option<Status> {
    let end = life
        .last()
        .end
        .as_ref()
        .filter(|it| it.how == How::Stopped)?;
    let is_left = component.role == Role::Kubelet
        && life.coverage != Coverage::Excerpt
        && node
            .age(&end.at.mark)
            .is_some_and(|age| age > 2.0 * BACK_OFF)
        && !has_worked_after(node, component, &end.at.mark);
    is_left.then(|| Status {
        since: Some(end.at.mark.clone()),
        ..Status::new(
            node,
            component,
            State::Stopped,
            "was stopped, and not started again",
            end.at.clone(),
        )
    })
}

/// A life whose last attempts failed.
pub(super) fn of_failure(node: &Node<'_>, component: &Arc<Component>, life: &Life) -> Status {
    let newest_first = || life.attempts.iter().rev();
    let last = newest_first()
        .find(|it| it.has_failed())
        .unwrap_or(life.last());
    let (state, how) = match (last.end.as_ref().map(|it| it.how), failures(life)) {
        (Some(How::NotRun), _) => (State::NotStarted, "cannot be started"),
        (Some(How::Dependency), _) => (
            State::NotStarted,
            "is not started, because a unit that it requires failed",
        ),
        (Some(How::Killed), _) if !last.has_died() => (State::Stopped, "is killed from outside"),
        (_, 0 | 1) => (State::Crashing, "has died"),
        _ => (State::Crashing, "dies at each start"),
    };
    let mut lines = Candidates::new(node.incident.rules);
    let failed = newest_first()
        .skip_while(|it| !it.has_failed())
        .take_while(|it| it.has_failed());
    lines.add_attempts(failed, newest_first().skip(1).find(|it| !it.has_failed()));
    if life.coverage == Coverage::Excerpt {
        lines.add_nameless(node);
    }
    // A program that dies of a signal such as SIGSEGV has no last words but systemd's.
    let crash = last.end.as_ref().filter(|end| {
        end.how == How::Failed
            && ["code=killed", "code=dumped"]
                .iter()
                .any(|it| end.at.text.contains(it))
    });
    if let Some(crash) = crash {
        lines.add_text(crash.at.clone(), Level::Error, 2);
    }
    let lines = lines.best();
    let shown = last
        .end
        .as_ref()
        .map(|it| &it.at)
        .or(last.said.last().map(|it| &it.first));
    let mut status = Status::new(
        node,
        component,
        state,
        how,
        shown.cloned().unwrap_or_default(),
    );
    status.since = life.outage.clone().or(Some(last.last.clone()));
    status.lines = lines;
    if let Subject::Container { pod, name } = &life.subject {
        status.facts = Facts::default().with("pod", pod).with("container", name);
    }
    status
}

/// The unit that failed just before systemd gave up on this one.
pub(super) fn dependency_of(
    node: &Node<'_>,
    component: &Component,
    life: &Life,
    has_no_status: impl Fn(&Life) -> bool,
) -> Option<Status> {
    let end = life
        .last()
        .end
        .as_ref()
        .filter(|it| it.how == How::Dependency)?;
    let is_just_before = |it: &Attempt| {
        let is_near = it
            .last
            .seconds_until(&end.at.mark)
            .is_some_and(|seconds| (-1.0..5.0).contains(&seconds));
        is_near && it.has_failed() && it.end.as_ref().is_some_and(|it| it.how != How::Dependency)
    };
    let mut others = node.lives.iter().filter(|other| has_no_status(other));
    others.find_map(|other| {
        let unit = match &other.subject {
            Subject::Unit(unit) => unit,
            _ => other.unit.as_ref()?,
        };
        let required = Component {
            units: vec![unit.clone()],
            needed_by: vec![component.id.clone()],
            ..Component::other(unit)
        };
        let has_failed = other.attempts.iter().any(is_just_before);
        has_failed.then(|| of_failure(node, &Arc::new(required), other))
    })
}

/// A pod of the platform that the kubelet cannot start, keep running or get ready, up to the end.
fn of_complaints(node: &Node<'_>, component: &Arc<Component>, life: &Life) -> Option<Status> {
    let is_lasting = |it: &&Said| {
        let span = it.first.mark.seconds_until(&it.last).unwrap_or(0.0);
        it.count > 4 && span > 2.0 * BACK_OFF
    };
    let is_picked = |it: &&Said| {
        life.coverage == Coverage::Excerpt
            && (it.level == Level::Error || it.first.text.contains("restarting failed"))
    };
    let said = life
        .last()
        .said
        .iter()
        .rfind(|it| is_lasting(it) || is_picked(it))?;
    let is_over = node.age(&said.last).is_some_and(|age| age > BACK_OFF);
    if is_over || has_worked_after(node, component, &said.last) {
        return None;
    }
    let mut lines = Candidates::new(node.incident.rules);
    lines.add_complaints(node, |pod| component.runs_in(pod, node.name), None, 0);
    lines.add_nameless(node);
    let (state, how) = match &said.first.text {
        text if text.contains("CrashLoopBackOff") || text.contains("restarting failed") => {
            (State::Crashing, "dies at each start")
        }
        text if text.contains("robe f") => (State::Failing, "runs, and fails its probes"),
        _ => (State::NotStarted, "cannot be started"),
    };
    let mut status = Status::new(node, component, state, how, said.first.clone());
    (status.since, status.lines) = (Some(life.last().first.clone()), lines.best());
    if let Subject::Pod(pod) = &life.subject {
        status.facts = Facts::default().with("pod", pod);
    }
    Some(status)
}
