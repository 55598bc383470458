//! Merges what two outputs say of one thing. The later one wins where they differ.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::net::IpAddr;
use std::sync::Arc;

use inquest_model::{
    Address, ApiNode, ApiPod, Boot, Container, ContainerId, ContainerState, Csr, Disk, Engine,
    Event, Listing, Neighbour, PodRef, Process, Route, Sandbox, Snapshot, Socket, Unit,
};

/// What two things share if they are the same.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// One may be the start of the other, as tables cut ids short.
    Id(String),
    Fields(u64),
}

impl Key {
    pub fn of(fields: impl Hash) -> Key {
        Key::Fields(BuildHasherDefault::<DefaultHasher>::default().hash_one(fields))
    }
}

/// A thing that several commands may each show a part of.
pub(super) trait Merge: Sized + 'static {
    fn listing(snapshot: &mut Snapshot) -> &mut Listing<Self>;

    /// No update may change it, but for making an id longer.
    fn key(&self) -> Key;

    fn is_same(&self, other: &Self) -> bool;

    fn update(&mut self, newer: Self) {
        *self = newer;
    }
}

/// The start of a [`Merge`]: the thing's listing, and its id or the fields that tell it apart.
macro_rules! listed_in {
    ($($listing:ident).+) => {
        fn listing(snapshot: &mut Snapshot) -> &mut Listing<Self> {
            &mut snapshot.$($listing).+
        }
    };
    ($($listing:ident).+ by its id) => {
        listed_in!($($listing).+);

        fn key(&self) -> Key {
            Key::Id(self.id.0.clone())
        }

        fn is_same(&self, other: &Self) -> bool {
            self.id.same_as(&other.id)
        }
    };
    ($($listing:ident).+ by $($field:ident),+) => {
        listed_in!($($listing).+);

        fn key(&self) -> Key {
            Key::of(($(&self.$field,)+))
        }

        fn is_same(&self, other: &Self) -> bool {
            $(self.$field == other.$field)&&+
        }
    };
}

/// Takes each of the named fields that the newer value knows.
macro_rules! take_known {
    ($known:ident, $newer:ident: $($field:ident),+) => {
        $(if is_known(&$newer.$field) {
            $known.$field = $newer.$field;
        })+
    };
}

fn is_known<T: Default + PartialEq>(value: &T) -> bool {
    *value != T::default()
}

fn keep_longer(known: &mut ContainerId, newer: ContainerId) {
    if newer.0.len() > known.0.len() {
        *known = newer;
    }
}

fn update_pod(known: &mut PodRef, newer: PodRef) {
    take_known!(known, newer: namespace, name, uid);
}

impl Merge for Container {
    listed_in!(containers by its id);

    fn update(&mut self, newer: Self) {
        keep_longer(&mut self.id, newer.id);
        if let Some(pod) = newer.pod {
            update_pod(self.pod.get_or_insert_default(), pod);
        }
        if newer.state == ContainerState::Exited {
            self.pid = None;
        }
        if newer.engine != Engine::Cri {
            self.engine = newer.engine;
        }
        take_known!(self, newer: name, state, sandbox, attempt, image, created, age, started);
        take_known!(self, newer: finished, exit_code, reason, message, pid, command, grace_period);
    }
}

impl Merge for Sandbox {
    listed_in!(sandboxes by its id);

    fn update(&mut self, newer: Self) {
        keep_longer(&mut self.id, newer.id);
        update_pod(&mut self.pod, newer.pod);
        take_known!(self, newer: ready, attempt, created, age, host_network, is_static, address);
    }
}

impl Merge for Process {
    listed_in!(processes by pid);

    fn update(&mut self, newer: Self) {
        if !self.name.starts_with(&newer.name) {
            self.name = newer.name;
        }
        take_known!(self, newer: parent, command, state, memory, unit, container, pod);
    }
}

impl Merge for Socket {
    listed_in!(sockets);

    fn key(&self) -> Key {
        Key::of((self.port, self.peer_port, &self.state, bound_address(self)))
    }

    fn is_same(&self, other: &Self) -> bool {
        let pid = |socket: &Socket| socket.owner.as_ref().map(|owner| owner.pid);
        (self.port, self.protocol, self.peer_port) == (other.port, other.protocol, other.peer_port)
            && self.state == other.state
            && bound_address(self) == bound_address(other)
            && pid(self)
                .zip(pid(other))
                .is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn update(&mut self, newer: Self) {
        take_known!(self, newer: address, peer_address);
        match (&mut self.owner, newer.owner) {
            (Some(known), Some(newer)) => Arc::make_mut(known).update(Arc::unwrap_or_clone(newer)),
            (known, newer) => *known = known.take().or(newer),
        }
    }
}

/// `ss` writes `*` where `netstat` writes `::`.
fn bound_address(socket: &Socket) -> Option<IpAddr> {
    socket.address.filter(|address| !address.is_unspecified())
}

impl Merge for Disk {
    listed_in!(disks by mount);

    fn update(&mut self, newer: Self) {
        take_known!(self, newer: device, kind, read_only, size, available, inodes, inodes_free);
    }
}

impl Merge for Unit {
    listed_in!(units by name);

    fn update(&mut self, newer: Self) {
        if newer.active != self.active {
            *self = newer;
            return;
        }
        take_known!(self, newer: sub, result, enabled, since, restarts, main_pid, exit_status);
    }
}

impl Merge for ApiNode {
    listed_in!(api.nodes by name);

    fn update(&mut self, newer: Self) {
        take_known!(self, newer: ready, message, pressures, addresses, version, age);
    }
}

// One output shows each of these in full.

impl Merge for Address {
    listed_in!(addresses by address, interface);
}

impl Merge for ApiPod {
    listed_in!(api.pods by pod);
}

impl Merge for Boot {
    listed_in!(boots by id);
}

impl Merge for Csr {
    listed_in!(api.csrs by name);
}

impl Merge for Event {
    listed_in!(api.events by reason, object, message, count);
}

impl Merge for Neighbour {
    listed_in!(neighbours by address, interface);
}

impl Merge for Route {
    listed_in!(routes by destination, prefix, gateway, interface);
}
