//! The state of one node.

use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Address, AddressPool, ApiObjects, Boot, Certificate, Cited, ClockStep, Container, Disk, Engine,
    FolderSize, Host, Image, Limit, Listing, Module, NamedPath, Neighbour, PackageChange, Pressure,
    Probe, Process, Route, Runtime, Sandbox, ServiceRecord, Socket, Sysctl, Unit,
};
use crate::schema::Rfc3339;

/// The state of one node at the moment of collection. What an input lacks is left at its default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The node's name, or [`UNKNOWN_NODE`](super::UNKNOWN_NODE).
    pub node: String,
    /// The moment of collection by the node's own clock. A dead node's disk has none.
    pub taken: Option<Timestamp>,
    /// The node's clock less the reference clock of the incident, in seconds.
    pub clock_offset: Option<f64>,

    pub host: Cited<Host>,
    pub boots: Listing<Boot>,
    pub clock_steps: Listing<ClockStep>,
    pub disks: Listing<Disk>,
    /// The largest folders of each full disk.
    pub large_folders: Listing<FolderSize>,
    pub limits: Listing<Limit>,
    pub sysctls: Listing<Sysctl>,
    pub modules: Listing<Module>,
    pub pressures: Listing<Pressure>,
    /// Oldest first.
    pub packages: Listing<PackageChange>,

    pub units: Listing<Unit>,
    pub service_records: Listing<ServiceRecord>,

    pub runtimes: Listing<Runtime>,
    pub sandboxes: Listing<Sandbox>,
    /// Whole when it has all the containers of the runtime that the kubelet uses.
    pub containers: Listing<Container>,
    pub images: Listing<Image>,

    /// Whole when it has all listening sockets of the host network.
    pub sockets: Listing<Socket>,
    pub processes: Listing<Process>,

    pub addresses: Listing<Address>,
    pub routes: Listing<Route>,
    pub neighbours: Listing<Neighbour>,
    pub address_pools: Listing<AddressPool>,

    pub certificates: Listing<Certificate>,
    pub probes: Listing<Probe>,
    pub manifests: Listing<Manifest>,
    /// Manifests and configuration, as text.
    pub files: Listing<NodeFile>,
    pub paths: Listing<NamedPath>,
    pub api: ApiObjects,
}

/// A static pod manifest, by the fields that diagnosis joins on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Manifest {
    pub path: String,
    #[schemars(with = "Option<Rfc3339>")]
    pub modified: Option<Timestamp>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub containers: Vec<String>,
    pub init_containers: Vec<String>,
    /// Why it does not parse as a pod.
    pub error: Option<String>,
}

/// A text file of the node. Its place is its first line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeFile {
    /// Absolute, as on the node.
    pub path: String,
    pub modified: Option<Timestamp>,
    pub text: String,
}

impl Snapshot {
    /// A snapshot that knows nothing but the node's name.
    pub fn named(node: &str) -> Snapshot {
        Snapshot {
            node: node.to_owned(),
            ..Snapshot::default()
        }
    }

    /// A port that podman publishes is held by a helper outside the container, which has the
    /// container's id among its arguments. Users know the port by the container.
    pub fn name_publishers(&mut self) {
        let owners = self
            .sockets
            .items
            .iter_mut()
            .filter_map(|it| it.owner.as_mut());
        for owner in owners.filter(|it| it.container.is_none() && it.name == "conmon") {
            let command = owner.command.as_deref().unwrap_or_default();
            let mut containers = self
                .containers
                .iter()
                .filter(|it| it.engine == Engine::Podman);
            if let Some(container) = containers.find(|it| command.contains(&it.id.0)) {
                let owner = Arc::make_mut(owner);
                owner.container = Some(container.id.clone());
                owner.container_name = Some(container.name.clone());
            }
        }
    }

    /// Whether a file is only there as the backup of another.
    pub fn is_earlier_copy(&self, path: &str) -> bool {
        let is_read = self.manifests.iter().any(|it| it.path == path);
        !is_read && (self.paths.iter()).any(|it| it.earlier.as_deref() == Some(path))
    }
}
