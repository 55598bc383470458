//! Signals folded by node, kind and subject, and whether each fold went on to the end.

mod budget;
mod mark;
mod runs;
mod state;

use std::sync::Arc;

use inquest_model::Coverage;
use inquest_model::components::Component;

pub(crate) use self::budget::{Budget, Claim};
pub(crate) use self::mark::{Mark, Sighting, node_name};
pub(crate) use self::runs::{Run, Runs};
pub(crate) use self::state::{Ends, Stretch, settle};
use crate::diagnose::facts::Facts;
use crate::diagnose::rules::Kind;
use crate::diagnose::rules::format::Role;
use crate::diagnose::signals::{Peer, Writer};
use crate::report::{Citation, Function};

/// All the times that one source said one thing.
pub(crate) struct Episode {
    pub kind: Arc<Kind>,
    pub node: Arc<str>,
    /// The program or container that said it; empty for the snapshot, or where unknown.
    pub source: Arc<str>,
    pub writer: Writer,
    pub component: Option<Arc<Component>>,
    pub peer: Peer,
    pub coverage: Coverage,
    /// Whether the program ended after saying it.
    pub fatal: bool,
    pub facts: Facts,
    /// Whether it stands for all the subjects that found no room. Its facts are those of one.
    pub merged: bool,
    /// The last stretch: what came after the last recovery or long pause.
    pub stretch: Stretch,
    /// The stretches before it.
    pub earlier: Vec<Run>,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Recovered,
    /// The excerpt is too short to tell.
    Unknown,
    Ongoing,
}

impl Episode {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.id == kind
    }

    /// Whether it is trouble that is not known to have ended.
    pub fn is_open(&self) -> bool {
        self.kind.role == Role::Trouble && self.state != State::Recovered
    }

    pub fn first(&self) -> &Mark {
        &self.stretch.first.mark
    }

    pub fn last(&self) -> &Mark {
        &self.stretch.last
    }

    /// When it was seen for the very first time.
    pub fn earliest(&self) -> &Mark {
        self.earlier
            .first()
            .map_or(self.first(), |run| &run.first.mark)
    }

    /// The functions that are down while it goes on.
    pub fn down(&self) -> Vec<Function> {
        if self.kind.of_writer {
            return Vec::from_iter(
                self.function_of_writer()
                    .filter(|_| self.kind.role == Role::Trouble),
            );
        }
        if !self.kind.by_peer {
            return self.kind.down.clone();
        }
        // Only these callers count: controllers and sidecars also dial servers that are long gone.
        let depends = match (self.peer, self.writer) {
            _ if self.is_through_service() => return Vec::new(),
            (Peer::Api, Writer::Kubelet | Writer::Bootstrap | Writer::Unknown) => Function::Api,
            (Peer::Etcd, Writer::Api | Writer::Unknown) if self.fatal => Function::Etcd,
            (Peer::Registry | Peer::ConfigServer, Writer::Bootstrap) => Function::Bootstrap,
            _ => return Vec::new(),
        };
        self.kind
            .down
            .iter()
            .copied()
            .filter(|&function| function == depends)
            .collect()
    }

    /// The functions that it shows to work.
    pub fn up(&self) -> impl Iterator<Item = Function> {
        let is_own = self.kind.of_writer && self.kind.role == Role::Recovery;
        self.kind
            .up
            .iter()
            .copied()
            .chain(self.function_of_writer().filter(|_| is_own))
    }

    fn function_of_writer(&self) -> Option<Function> {
        Function::of(self.component.as_ref()?.role)
    }

    /// Whether it is the trouble of some pod that the node does not need.
    pub fn is_of_a_workload(&self) -> bool {
        self.kind.by_peer && matches!(self.peer, Peer::WorkloadRegistry | Peer::Aside)
    }

    /// Whether it dials the `kubernetes` Service IP, which can fail while the API itself is up.
    fn is_through_service(&self) -> bool {
        let is_first = |address: &str| address.ends_with(".0.1") || address.ends_with("::1]");
        self.facts.get("port") == Some("443") && self.facts.get("address").is_some_and(is_first)
    }

    pub fn summary(&self) -> String {
        self.facts
            .sentence(&self.kind.summary)
            .unwrap_or_else(|| self.kind.id.replace('-', " "))
    }

    pub fn cite(&self) -> Citation {
        self.stretch
            .first
            .cite(Some(self.summary()), self.stretch.count)
    }
}
