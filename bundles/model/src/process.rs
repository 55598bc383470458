//! Processes, and the sockets that they hold.

use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ContainerId, Pid, PodRef, Port};
use crate::schema::Rfc3339;

/// A process, and what it runs in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    /// The short name, which the kernel and `netstat` cut to about 15 characters.
    pub name: String,
    /// The full command line, joined with spaces.
    pub command: Option<String>,
    /// As `ps` has it: `R`, `S`, `D`, `T`, `Z`.
    pub state: Option<String>,
    #[schemars(with = "Option<Rfc3339>")]
    pub started: Option<Timestamp>,
    /// Resident memory in bytes.
    pub memory: Option<u64>,
    pub unit: Option<String>,
    pub container: Option<ContainerId>,
    pub container_name: Option<String>,
    pub sandbox: Option<ContainerId>,
    /// Its name is empty where only the cgroup's uid is known.
    pub pod: Option<PodRef>,
}

/// A socket of the host network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Socket {
    pub protocol: Protocol,
    /// As `netstat` has it: `LISTEN`, `ESTABLISHED`, `SYN_SENT`. A bound UDP socket is `LISTEN`.
    pub state: String,
    /// None where it is masked, or written as `*`.
    pub address: Option<IpAddr>,
    pub port: Port,
    pub peer_address: Option<IpAddr>,
    pub peer_port: Option<Port>,
    // An API server has hundreds of sockets, and a long command.
    pub owner: Option<Arc<Process>>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
}

impl Socket {
    pub fn is_listening(&self) -> bool {
        self.state == "LISTEN"
    }
}
