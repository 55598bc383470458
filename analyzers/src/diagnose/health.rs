//! Whether each vital function of each node is up at the end. Only these set the status.

use std::collections::BTreeMap;

use inquest_model::Coverage;

use crate::diagnose::episodes::{Episode, Mark, State};
use crate::diagnose::incident::{Incident, may_be_same};
use crate::diagnose::rules::format::Lasts;
use crate::diagnose::signals::Writer;
use crate::report::{Function, Health};

pub(crate) const FUNCTIONS: [Function; 11] = [
    Function::Runtime,
    Function::Kubelet,
    Function::Etcd,
    Function::Api,
    Function::Registration,
    Function::PodNetwork,
    Function::Bootstrap,
    Function::Scheduler,
    Function::ControllerManager,
    Function::KubeProxy,
    Function::ClusterDns,
];

/// For this many seconds after its kubelet first starts, a node may lack an API and a network.
const STARTING: f64 = 120.0;

/// The episodes that show each function of each node to be up or down.
pub(crate) struct Vitals<'a> {
    all: BTreeMap<(&'a str, Function), Vital<'a>>,
    /// Found once, since each suspicion is weighed against it.
    down: BTreeMap<(&'a str, Function), &'a Episode>,
}

#[derive(Default)]
struct Vital<'a> {
    up: Vec<&'a Episode>,
    trouble: Vec<&'a Episode>,
}

impl<'a> Vitals<'a> {
    pub fn of(incident: &'a Incident<'_>) -> Vitals<'a> {
        let mut vitals = BTreeMap::<_, Vital<'a>>::new();
        for episode in &incident.episodes {
            // A listening API server may still reject the node, which only the kubelet's log shows.
            let is_unproven = episode.is("api-is-there")
                && !(incident.nodes[&episode.node].covered).contains(&Writer::Kubelet);
            for function in episode.up().filter(|_| !is_unproven) {
                vitals
                    .entry((&*episode.node, function))
                    .or_default()
                    .up
                    .push(episode);
            }
            for function in episode.down().into_iter().filter(|_| episode.is_open()) {
                vitals
                    .entry((&*episode.node, function))
                    .or_default()
                    .trouble
                    .push(episode);
            }
        }
        // A bootstrap node's kubelet runs alone: it has no pod network, and never registers.
        for episode in incident
            .of_kind("bootstrap-node")
            .filter(|it| it.writer == Writer::Bootstrap)
        {
            if incident
                .of_kind("node-registered")
                .all(|it| it.node != episode.node)
            {
                vitals.remove(&(&*episode.node, Function::PodNetwork));
                vitals.remove(&(&*episode.node, Function::Registration));
            }
        }
        let down = vitals
            .iter()
            .filter(|(_, vital)| vital.proofs().next().is_some());
        let down = down.filter_map(|(&key, vital)| {
            let trouble = vital.trouble.iter();
            Some((key, *trouble.max_by_key(|it| (it.state, it.stretch.count))?))
        });
        Vitals {
            down: down.collect(),
            all: vitals,
        }
    }

    pub fn health(&self, node: &str, function: Function) -> Health {
        if self.down.contains_key(&(node, function)) {
            Health::Down
        } else if function == Function::Registration
            && self.down.contains_key(&(node, Function::Kubelet))
        {
            // That it registered before its kubelet failed says nothing of now.
            Health::Unknown
        } else if self.signs_of_life(node, function).next().is_some() {
            Health::Up
        } else {
            Health::Unknown
        }
    }

    /// Each function that is down, with the episode that shows it best.
    pub fn down(&self) -> impl Iterator<Item = (&'a str, Function, &'a Episode)> {
        (self.down.iter()).map(|(&(node, function), &episode)| (node, function, episode))
    }

    /// What shows a function to be down.
    pub fn trouble<'s>(
        &'s self,
        node: &'s str,
        function: Function,
    ) -> impl Iterator<Item = &'s Episode> {
        let key = (node, function);
        let vital = self.all.get(&key).filter(|_| self.down.contains_key(&key));
        vital
            .into_iter()
            .flat_map(|vital| vital.trouble.iter().copied())
    }

    /// Whether the node is merely listed as not ready, as a kubelet with no pod network reports it.
    pub fn only_lacks_network(&self, node: &str) -> bool {
        let registration = self.all.get(&(node, Function::Registration));
        self.down.contains_key(&(node, Function::PodNetwork))
            && registration.is_some_and(|it| it.proofs().all(|it| it.is("node-is-not-ready")))
    }

    /// Whether the node's kubelet has only just started, in this boot, and has yet to reach the API.
    pub fn is_starting(&self, incident: &Incident<'_>, node: &str) -> bool {
        let reach = &incident.nodes[node];
        let is_of_this_boot =
            |mark: &&Mark| reach.boot.as_ref().is_none_or(|boot| !boot.is_after(mark));
        let starts = incident
            .of_kind("kubelet-started")
            .filter(|it| *it.node == *node);
        let starts = starts.flat_map(|it| {
            it.earlier
                .iter()
                .map(|run| &run.first.mark)
                .chain([it.first()])
        });
        let first = starts.filter(is_of_this_boot).min_by_key(|mark| mark.key());
        let age = first.and_then(|first| first.seconds_until(incident.end(node)?));
        reach.covered.contains(&Writer::Kubelet)
            && reach
                .worked
                .get(&Function::Registration)
                .filter(is_of_this_boot)
                .is_none()
            && age.is_some_and(|age| age < STARTING)
    }

    pub fn is_down(&self, node: &str, function: Function) -> bool {
        self.down()
            .any(|(other, down, _)| down == function && may_be_same(node, other))
    }

    fn signs_of_life<'s>(
        &'s self,
        node: &'s str,
        function: Function,
    ) -> impl Iterator<Item = &'s Episode> {
        let vital = self.all.get(&(node, function));
        vital.into_iter().flat_map(|vital| vital.up.iter().copied())
    }

    /// Whether the node's logs show the function at work after the mark.
    pub fn worked_after(&self, node: &str, function: Function, mark: &Mark) -> bool {
        self.signs_of_life(node, function)
            .any(|it| !it.last().in_snapshot() && it.last().is_after(mark))
    }

    /// Whether the node's logs ever show the function at work.
    pub fn ever_worked(&self, node: &str, function: Function) -> bool {
        self.signs_of_life(node, function)
            .any(|it| !it.last().in_snapshot())
    }

    /// Whether there is positive evidence that the node does its job, and none against.
    pub fn is_well(&self, node: &str) -> bool {
        let up = |function| self.health(node, function) == Health::Up;
        let serves = (up(Function::Api) && up(Function::Kubelet)) || up(Function::Bootstrap);
        serves
            && FUNCTIONS
                .iter()
                .all(|&function| self.health(node, function) != Health::Down)
    }
}

impl Vital<'_> {
    /// The troubles that show the function to be down, each by itself.
    fn proofs(&self) -> impl Iterator<Item = &Episode> {
        let outlived =
            |trouble: &Episode| self.up.iter().any(|it| it.last().is_after(trouble.last()));
        let is_blip = |trouble: &Episode| {
            let could_tell = !self.up.is_empty() || trouble.coverage != Coverage::Excerpt;
            trouble.kind.lasts == Lasts::WhileRepeated && !trouble.fatal && could_tell
        };
        let is_down =
            move |it: &&Episode| it.state == State::Ongoing || !(outlived(it) || is_blip(it));
        self.trouble.iter().copied().filter(is_down)
    }
}

impl Function {
    /// The functions that stop with this one. A worker's kubelet does not stop the control plane.
    pub(crate) fn takes_along(self, hosts_api: bool) -> &'static [Function] {
        use Function::{Api, Bootstrap, Etcd, Kubelet, PodNetwork, Registration};
        use Function::{ClusterDns, ControllerManager, KubeProxy, Scheduler};
        match (self, hosts_api) {
            (Function::Runtime, true) => &[
                Kubelet,
                Etcd,
                Api,
                Registration,
                PodNetwork,
                Bootstrap,
                Scheduler,
                ControllerManager,
            ],
            (Function::Runtime, false) => &[Kubelet, Registration, PodNetwork, Bootstrap],
            (Kubelet, true) => &[
                Etcd,
                Api,
                Registration,
                PodNetwork,
                Bootstrap,
                Scheduler,
                ControllerManager,
            ],
            (Kubelet, false) => &[Registration, PodNetwork, Bootstrap],
            (Api, _) => &[
                Registration,
                PodNetwork,
                Bootstrap,
                Scheduler,
                ControllerManager,
            ],
            (Etcd, _) => &[
                Api,
                Registration,
                PodNetwork,
                Bootstrap,
                Scheduler,
                ControllerManager,
            ],
            (Registration, _) => &[PodNetwork],
            (PodNetwork, _) => &[Registration, ClusterDns],
            (Bootstrap, _) => &[Api, Registration, PodNetwork],
            (Scheduler | ControllerManager | KubeProxy | ClusterDns, _) => &[],
        }
    }
}
