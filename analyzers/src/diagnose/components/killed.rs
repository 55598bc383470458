//! A program that the kernel kills for memory has no last words. The kernel's line stands for them.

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
    let seconds_after = |mark| kill.last().seconds_until(mark).unwrap_or(0.0);
    let had_come_back = status
        .since
        .as_ref()
        .is_some_and(|it| seconds_after(it) > SLACK);
    // A later attempt may find the data that the kill left half written, or its peer gone.
    let has_later_reason = (status.lines.iter())
        .any(|it| (it.is_telling() || it.is_outward) && seconds_after(&it.said.last) > 1.0);
    if had_come_back || has_later_reason {
        return;
    }
    status.lines = vec![Line::plain(Said::of_stretch(&kill.stretch, Level::Fatal))];
    if !std::mem::replace(&mut status.is_self_evident, true) {
        (status.state, status.how) = (State::Crashing, "is killed for lack of memory".into());
    }
}
