//! The state of components in pasted excerpts, which seldom show an exit or name their program.

use std::sync::Arc;

use inquest_model::Coverage;
use inquest_model::components::{Component, Role};

use super::{has_worked_after, of_failure};
use crate::diagnose::components::deciding::Candidates;
use crate::diagnose::components::{Node, Status};
use crate::diagnose::lives::{Life, Subject};
use crate::diagnose::signals::Level;
use crate::report::ComponentState as State;

/// Text that names no writer. Its lines may show whose they are.
pub(super) fn of_nameless(node: &Node<'_>, life: &Life) -> Option<Status> {
    let rules = node.incident.rules;
    let Some(attempt) = life.attempts.iter().rfind(|it| it.has_died()) else {
        return of_last_error(node, life.signer.as_ref()?, life);
    };
    let fatal = || {
        attempt
            .said
            .iter()
            .rev()
            .filter(|it| it.level == Level::Fatal)
    };
    let signer = fatal().find_map(|it| rules.signer_of(&it.first.text));
    let component = signer.or(life.signer.as_ref()).cloned().or_else(|| {
        let is_of_a_node = fatal().any(|it| rules.phrases.is_of_a_node(&it.first.text));
        is_of_a_node.then(|| {
            Arc::new(Component {
                name: Some("a component".into()),
                ..Component::other("unknown")
            })
        })
    })?;
    (!has_worked_after(node, &component, &attempt.last)).then(|| of_failure(node, &component, life))
}

/// Judges an excerpt that shows no exit. A last line that is an error with no log header means a
/// crash. Other errors count only for set-up programs, since daemons log errors all day.
pub(super) fn of_last_error(
    node: &Node<'_>,
    component: &Arc<Component>,
    life: &Life,
) -> Option<Status> {
    let attempt = life.last();
    if life.coverage != Coverage::Excerpt
        || attempt.end.is_some()
        || has_worked_after(node, component, &attempt.last)
    {
        return None;
    }
    let mut lines = Candidates::new(node.incident.rules);
    if attempt.ends_in_error() {
        lines.add(attempt.said.last()?, 4);
    }
    lines.add_attempts([attempt], None);
    let lines = lines.best();
    let best = lines.first().filter(|it| it.is_telling())?;
    let is_last = attempt.ends_in_error() && attempt.said.last()?.key == best.said.key;
    // Not the kubelet or the runtime: their routine errors are often pasted without headers.
    let is_quiet = component.role > Role::Kubelet || !component.embeds.is_empty();
    let (state, how) = match life.subject {
        Subject::Container { .. } if is_last => (State::Crashing, "ends in an error"),
        Subject::Nameless(_) if is_last && is_quiet && component.role != Role::Setup => {
            (State::Crashing, "ends in an error")
        }
        _ if component.role == Role::Setup && !component.is_command => {
            (State::Failing, "cannot do its job")
        }
        _ => return None,
    };
    let status = Status::new(node, component, state, how, best.said.first.clone());
    Some(Status { lines, ..status })
}
