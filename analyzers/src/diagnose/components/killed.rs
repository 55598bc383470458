//! A program that the kernel kills for memory has no last words. The kernel's line stands for them.

use super::logs::has_worked_after;
use super::{Line, Node, SLACK, Status};
use crate::diagnose::episodes::Episode;
use crate::diagnose::lives::Said;
use crate::diagnose::signals::{Level, Writer};
use crate::report::ComponentState as State;

/// Makes the kill that began a component's outage its deciding line.
pub(super) fn explain(node: &Node<'_>, status: &mut Status) {
    if !status.is_down() || status.state == State::Hung {
        return;
    }
    let table = &node.incident.rules.components;
    let is_its = |kill: &&Episode| {
        let victim = kill
            .facts
            .get("process")
            .and_then(|it| table.of_program(it));
        kill.node == *node.name && !kill.last().in_snapshot() && victim == Some(&status.component)
    };
    let kills = node.incident.of_kind("oom-killed").filter(is_its);
    let Some(kill) = kills.max_by_key(|it| (it.writer == Writer::Kernel, it.last().key())) else {
        return;
    };
    let seconds_after = |mark| kill.last().seconds_until(mark);
    let onset = status.since.as_ref().and_then(seconds_after);
    let had_come_back = onset.is_some_and(|it| it > SLACK)
        || has_worked_after(node, &status.component, kill.last());
    // A later attempt may find the data that the kill left half written, or its peer gone.
    let has_later_reason = status.lines.iter().any(|line| {
        let may_be_later = seconds_after(&line.said.last).is_none_or(|it| it > 1.0);
        (line.is_telling() || line.is_outward) && may_be_later
    });
    // One that was stopped long before had no process left, so the victim was a namesake.
    let was_stopped = status.state == State::Stopped && onset.is_some_and(|it| it < -SLACK);
    if had_come_back || has_later_reason || was_stopped {
        return;
    }
    status.lines = vec![Line::plain(Said::of_stretch(&kill.stretch, Level::Fatal))];
    if !std::mem::replace(&mut status.is_self_evident, true) {
        (status.state, status.how) = (State::Crashing, "is killed for lack of memory".into());
    }
}
