//! Runtimes, sandboxes, containers and images.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ContainerId, Pid, Port};
use crate::schema::Rfc3339;

/// A pod, by name.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
pub struct PodRef {
    /// Empty where unknown.
    pub namespace: String,
    pub name: String,
    pub uid: Option<String>,
}

/// A container runtime that the node has, and whether it answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Runtime {
    /// `containerd`, `cri-o`, `docker`, `podman`.
    pub name: String,
    pub endpoint: Option<String>,
    pub version: Option<String>,
    /// The CRI version that it served: `v1` or `v1alpha2`.
    pub api: Option<String>,
    pub answer: Answer,
    pub error: Option<String>,
    /// The runtime's own `NetworkReady` condition.
    pub network_ready: Option<bool>,
    pub network_message: Option<String>,
}

/// What came of asking a runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Answered,
    /// Its socket is missing, or nothing listens there.
    Down,
    Hung,
    /// It runs, and serves no CRI version.
    NoCri,
    /// The collector was not allowed to ask.
    Denied,
    #[default]
    #[serde(other)]
    NotAsked,
}

/// A pod's sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sandbox {
    pub id: ContainerId,
    pub pod: PodRef,
    pub ready: Option<bool>,
    pub attempt: Option<u32>,
    #[schemars(with = "Option<Rfc3339>")]
    pub created: Option<Timestamp>,
    /// Seconds since its creation, where a table gives only "2 hours ago".
    pub age: Option<u64>,
    pub host_network: Option<bool>,
    pub host_ports: Vec<Port>,
    /// Whether it comes from a manifest file.
    pub is_static: Option<bool>,
    pub address: Option<String>,
}

/// One attempt of a container.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Container {
    pub id: ContainerId,
    pub name: String,
    pub engine: Engine,
    pub state: ContainerState,
    pub sandbox: Option<ContainerId>,
    pub pod: Option<PodRef>,
    pub attempt: Option<u32>,
    pub image: Option<String>,
    #[schemars(with = "Option<Rfc3339>")]
    pub created: Option<Timestamp>,
    /// Seconds since its creation, where a table gives only "2 hours ago".
    pub age: Option<u64>,
    #[schemars(with = "Option<Rfc3339>")]
    pub started: Option<Timestamp>,
    #[schemars(with = "Option<Rfc3339>")]
    pub finished: Option<Timestamp>,
    pub exit_code: Option<i32>,
    /// `Completed`, `Error`, `OOMKilled`.
    pub reason: Option<String>,
    pub message: Option<String>,
    pub pid: Option<Pid>,
    pub command: Vec<String>,
    /// The seconds that its pod allows it for stopping.
    pub grace_period: Option<u64>,
    /// Whether it runs although its runtime no longer lists it.
    pub forgotten: bool,
    /// For one of Docker's that is in no pod: whether it is on the host's network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_network: Option<bool>,
    /// The ports of the host that Docker publishes for it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub host_ports: Vec<Port>,
}

/// What manages a container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    Podman,
    Docker,
    #[default]
    #[serde(other)]
    Cri,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ContainerState {
    Created,
    Running,
    /// Its processes are there, and frozen.
    Paused,
    Exited,
    #[default]
    #[serde(other)]
    Unknown,
}

impl ContainerState {
    /// Whether it has processes, which hold their ports and files.
    pub fn is_alive(self) -> bool {
        matches!(self, ContainerState::Running | ContainerState::Paused)
    }
}

/// An image in a runtime's store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Image {
    pub id: String,
    pub engine: Engine,
    /// Its tags and digests.
    pub names: Vec<String>,
    pub size: Option<u64>,
}
