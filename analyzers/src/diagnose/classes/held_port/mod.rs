//! `orphaned-container-holds-port`: joins a wanted port to its socket, the socket to its
//! container, and the container to a pod that was replaced.

mod node;

use inquest_model::{Cited, Container, Port, Socket};

use self::node::Node;
use super::Suspicion;
use crate::diagnose::episodes::Episode;
use crate::diagnose::health::Vitals;
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::format::Harm;
use crate::diagnose::signals::Writer;
use crate::wording::words;

/// A healthy roll-out waits for up to about 80 s, within a grace period of 135 s.
const ROLL_OUT: f64 = 150.0;

/// No control-plane pod is given this many seconds to stop.
const BEYOND_ANY_GRACE: f64 = 7200.0;

/// What a runtime needs, in seconds, to kill a container whose time is up.
const KILLING: f64 = 5.0;

const SUMMARY: &str = "{waiter|A new container} cannot start: it needs port {port}, which \
    `{container}`, left over from the pod that it replaced, still holds.[[ {deadline}]]";

pub(super) fn orphaned(incident: &Incident<'_>, _: &Vitals<'_>) -> Vec<Suspicion> {
    let mut found = Vec::new();
    for snapshot in &incident.evidence.nodes {
        let node = Node { incident, snapshot };
        let listening = snapshot
            .sockets
            .iter()
            .filter(|socket| socket.is_listening());
        found.extend(listening.filter_map(|socket| node.judge(socket)));
    }
    found
}

/// The episodes on a node that say that the port is wanted.
pub(super) fn wanting<'a>(
    incident: &'a Incident<'_>,
    node: &'a str,
    port: Port,
) -> impl Iterator<Item = &'a Episode> {
    let episodes = incident
        .of_kind("waiting-for-port")
        .chain(incident.open("bind-failed"));
    episodes.filter(move |episode| {
        let ports = || episode.facts.get("ports").or(episode.facts.get("port"));
        may_be_same(&episode.node, node) && ports().is_some_and(|ports| mentions(ports, port))
    })
}

fn mentions(text: &str, port: Port) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| word.parse() == Ok(port.0))
}

impl<'a> Node<'a> {
    fn judge(&self, socket: &'a Cited<Socket>) -> Option<Suspicion> {
        let snapshot = self.snapshot;
        let owner = socket.owner.as_ref()?;
        let (holder, certain) = self.container_of(owner)?;
        let stop = self.stop_request(&holder.id);
        let successor = self.successor(holder, socket.port);
        let abandoned = holder.forgotten || self.sandbox_is_stopped(holder);
        let want =
            wanting(self.incident, &snapshot.node, socket.port).max_by_key(|it| it.last().key());
        let is_wanted = want.is_some() || successor.is_some_and(|it| self.names(it, socket.port));
        if !is_wanted || (successor.is_none() && stop.is_none() && !abandoned) {
            return None;
        }

        let mut found = Suspicion::of_state(snapshot, socket, Harm::Certain, SUMMARY);
        found.facts.set("port", socket.port);
        found.facts.set("pid", owner.pid);
        found.facts.set("container", &holder.name);
        found.facts.set("container_id", &holder.id);
        found.facts.set("short_id", holder.id.short());
        found.facts.set(
            "engine",
            if holder.forgotten {
                "none"
            } else {
                self.engine(holder)
            },
        );
        if let Some(successor) = successor {
            let pod = successor
                .pod
                .as_ref()
                .map(|pod| format!(" of pod {}", pod.name));
            found.facts.set(
                "waiter",
                format!("Container `{}`{}", successor.name, pod.unwrap_or_default()),
            );
        }
        if let Some(start) = stop.or(want) {
            found.since = start.earliest().clone();
        }
        self.weigh_deadline(&mut found, holder, stop, successor);
        found.direct &= certain;
        found.rival(
            "port-in-use",
            certain,
            "pid {pid} is in container `{container}`, of the old pod",
        );

        stop.into_iter()
            .chain(want)
            .for_each(|episode| found.cite(episode));
        found.cite_state(
            snapshot,
            holder,
            format!("`{}` of the old pod still runs", holder.name),
        );
        if let Some(successor) = successor {
            found.cite_state(
                snapshot,
                successor,
                format!("`{}` of the new pod gets no further", successor.name),
            );
        }
        found.cite_state(
            snapshot,
            socket,
            format!("port {} is held by pid {}", socket.port, owner.pid),
        );
        Some(found)
    }

    /// High confidence needs a holder that is past its stop deadline, or was never told to stop.
    fn weigh_deadline(
        &self,
        found: &mut Suspicion,
        holder: &Container,
        stop: Option<&Episode>,
        successor: Option<&Cited<Container>>,
    ) {
        let node = &self.snapshot.node;
        let asked = stop.and_then(|stop| stop.earliest().seconds_until(self.incident.end(node)?));
        let grace = stop
            .and_then(|stop| stop.facts.parse::<u32>("grace"))
            .map(u64::from);
        let grace = grace.or(holder.grace_period).map(|seconds| seconds as f64);
        if let (Some(asked), Some(grace)) = (asked, grace) {
            let (ago, period) = (words::duration(asked), words::duration(grace));
            found.direct = asked > grace + KILLING;
            found.early = !found.direct && grace <= ROLL_OUT;
            let verdict = if found.direct {
                "is over"
            } else {
                "is still running"
            };
            let deadline = format!(
                "It was told to stop {ago} ago, and its grace period of {period} {verdict}."
            );
            return found.facts.set("deadline", deadline);
        }

        // The waiting container times out and restarts, so add 100 s for each earlier attempt.
        let waited = successor.and_then(|it| {
            let attempts = f64::from(it.attempt.unwrap_or(0));
            Some(self.age(it)? + attempts * 100.0)
        });
        let runtime_log_is_whole = !self.incident.overflowed
            && self
                .incident
                .nodes
                .get(&**node)
                .is_some_and(|it| it.covered.contains(&Writer::Runtime));
        let never_asked = stop.is_none() && runtime_log_is_whole;
        found.early = waited.is_some_and(|waited| waited < ROLL_OUT) && !holder.forgotten;
        found.direct = holder.forgotten
            || (never_asked && !found.early)
            || waited.is_some_and(|waited| waited > BEYOND_ANY_GRACE);
        if never_asked {
            found.facts.set("deadline", "It was never told to stop.");
        }
    }
}
