//! The state of each component of each node, and the line that decides it.
//!
//! `units`, `pods` and `logs` find the states that need no wording: a component that dies, was
//! stopped, never started or hangs. `failing` adds those that run and cannot do their job,
//! `shared` those whose fault shows in others, and `walk` finds the deepest of them all.

mod deciding;
mod episode;
mod failing;
mod killed;
mod listed;
mod logs;
mod outage;
mod pods;
mod shared;
mod stalled;
mod units;
mod walk;

use std::sync::Arc;

use inquest_model::components::{Component, Role};
use inquest_model::{Place, Snapshot};
use jiff::Timestamp;

pub(crate) use self::deciding::Line;
pub(crate) use self::episode::{episode_of, reopen};
pub(crate) use self::failing::with_failing;
pub(crate) use self::walk::{Fault, SLACK, faults};
use crate::diagnose::episodes::{Mark, Sighting};
use crate::diagnose::facts::Facts;
use crate::diagnose::incident::Incident;
use crate::diagnose::lives::{Life, Subject};
use crate::report::{ComponentState, Function};

/// One component on one node, at the end of the evidence.
#[derive(Clone)]
pub(crate) struct Status {
    pub node: Arc<str>,
    pub component: Arc<Component>,
    pub state: ComponentState,
    /// What goes after its name in a sentence: `dies at each start`.
    pub how: String,
    /// The state needs no line to explain it: a signal froze the process, or it ran out of memory.
    pub is_self_evident: bool,
    /// The kubelet stopped it over a probe, which may have failed with good reason.
    pub failed_a_probe: bool,
    /// The line or snapshot item that shows the state, and a summary of it.
    pub shown: (Sighting, String),
    /// The start of the outage, where that is known.
    pub since: Option<Mark>,
    /// The best first.
    pub lines: Vec<Line>,
    /// For a failing one, the function that it fails at.
    pub fails_at: Option<Function>,
    /// Where its log and its configuration are.
    pub facts: Facts,
}

/// The evidence of one node.
struct Node<'a> {
    incident: &'a Incident<'a>,
    name: &'a Arc<str>,
    snapshot: Option<&'a Snapshot>,
    lives: &'a [Life],
}

/// The components whose state the snapshot or their own attempts show.
pub(crate) fn statuses(incident: &Incident<'_>) -> Vec<Status> {
    let mut all = Vec::new();
    for name in incident.nodes.keys() {
        let node = Node::of(incident, name);
        let mut found = units::statuses(&node);
        for status in pods::statuses(&node)
            .into_iter()
            .chain(logs::statuses(&node))
        {
            // A snapshot beats a log, and a pod that runs beats a unit that is merely installed.
            match found
                .iter_mut()
                .find(|it| it.component.id == status.component.id)
            {
                Some(known)
                    if status.facts.get("pod").is_some()
                        && status.shown.0.mark.in_snapshot()
                        && known.state != ComponentState::Up =>
                {
                    *known = status;
                }
                // That a container runs does not show that it works.
                Some(known)
                    if known.state == ComponentState::Up
                        && status.state == ComponentState::Failing =>
                {
                    *known = status
                }
                Some(_) => {}
                None => found.push(status),
            }
        }
        (found.iter_mut()).for_each(|it| killed::explain(&node, it));
        // k3s's containerd ends with k3s, and is no fault of its own then.
        let holders = found.iter().filter(|it| it.is_unwell());
        let embedded = Vec::from_iter(holders.flat_map(|it| it.component.embeds.clone()));
        found.retain(|it| !embedded.contains(&it.component.role));
        found.sort_by(|a, b| {
            (a.component.role, &a.component.id).cmp(&(b.component.role, &b.component.id))
        });
        all.extend(found);
    }
    for stalled in stalled::statuses(incident, &all) {
        all.retain(|it| it.node != stalled.node || it.component != stalled.component);
        all.insert(all.partition_point(|it| it.node <= stalled.node), stalled);
    }
    all
}

impl Status {
    fn new(
        node: &Node<'_>,
        component: &Arc<Component>,
        state: ComponentState,
        how: &str,
        shown: Sighting,
    ) -> Status {
        let mut facts = Facts::default();
        let files = node.snapshot.into_iter().flat_map(|it| &it.files);
        let files = Vec::from_iter(files.map(|it| it.path.as_str()));
        let is_there = |path: &&String| files.iter().any(|it| it.starts_with(path.as_str()));
        let configuration = &component.configuration;
        if let Some(path) = configuration
            .iter()
            .find(is_there)
            .or(configuration.first())
        {
            facts.set("configuration", path);
        }
        if let Some(unit) = node
            .program(component)
            .and_then(|it| it.unit.as_ref())
            .or(component.units.first())
        {
            facts.set("unit", unit);
        }
        Status {
            node: Arc::clone(node.name),
            component: Arc::clone(component),
            state,
            how: how.to_owned(),
            is_self_evident: false,
            failed_a_probe: false,
            shown: (shown, format!("{} {how}", component.name())),
            since: None,
            lines: Vec::new(),
            fails_at: None,
            facts,
        }
    }

    pub fn is_unwell(&self) -> bool {
        !matches!(self.state, ComponentState::Up | ComponentState::Starting)
    }

    /// Whether it does not run at all, or does not answer.
    pub fn is_down(&self) -> bool {
        self.is_unwell() && self.state != ComponentState::Failing
    }

    pub fn is_frozen(&self) -> bool {
        self.state == ComponentState::Hung && self.is_self_evident
    }

    /// The name in `facts.component`: its role, or its id if it has no role or embeds others.
    pub fn label(&self) -> String {
        match self.component.role {
            Role::Other => self.component.id.clone(),
            _ if !self.component.embeds.is_empty() => self.component.id.clone(),
            role => role.to_string(),
        }
    }
}

impl<'a> Node<'a> {
    fn of(incident: &'a Incident<'a>, name: &'a Arc<str>) -> Node<'a> {
        let lives = &incident.lives;
        let start = lives.partition_point(|life| life.node < *name);
        let end = lives.partition_point(|life| life.node <= *name);
        Node {
            incident,
            name,
            snapshot: incident.snapshot(name),
            lives: &lives[start..end],
        }
    }

    fn life(&self, subject: &Subject) -> Option<&'a Life> {
        self.lives.iter().find(|life| life.subject == *subject)
    }

    /// A component's life as a program of the host.
    fn program(&self, component: &Component) -> Option<&'a Life> {
        self.life(&Subject::Program(component.id.clone()))
    }

    fn is_live(&self) -> bool {
        self.incident.is_live(self.name)
    }

    fn sighting(&self, place: &Place) -> Sighting {
        Sighting::of_state(self.name, place, self.snapshot.and_then(|it| it.taken))
    }

    /// A moment that the snapshot gives.
    fn moment(&self, at: Option<Timestamp>) -> Option<Mark> {
        Some(self.incident.moment(self.name, at?))
    }

    /// The seconds from a mark to the end of the node's evidence.
    fn age(&self, mark: &Mark) -> Option<f64> {
        mark.seconds_until(self.incident.end(self.name)?)
    }

    fn age_of(&self, at: Option<Timestamp>) -> Option<f64> {
        self.age(&self.moment(at)?)
    }
}
