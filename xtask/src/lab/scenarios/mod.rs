//! The scenarios: one file a family, and one line each in [`FAMILIES`].

mod across;
mod bootstrap;
mod certificates;
mod collector;
mod combined;
mod disks;
mod etcd;
mod fleet;
mod healthy;
mod held_port;
mod images;
mod kubelet;
mod network;
mod other_tools;
mod pods;
mod runtime;
mod secrets;
mod ssh;

use anyhow::Result;

use super::inquest::Trial;
pub use other_tools::SOS_REPORT;

pub struct Scenario {
    pub name: &'static str,
    /// The fault, in one sentence.
    pub about: &'static str,
    pub run: fn(&Trial) -> Result<()>,
}

const FAMILIES: &[&[Scenario]] = &[
    healthy::SCENARIOS,
    held_port::SCENARIOS,
    across::SCENARIOS,
    bootstrap::SCENARIOS,
    certificates::SCENARIOS,
    collector::SCENARIOS,
    combined::SCENARIOS,
    disks::SCENARIOS,
    etcd::SCENARIOS,
    fleet::SCENARIOS,
    images::SCENARIOS,
    kubelet::SCENARIOS,
    network::SCENARIOS,
    other_tools::SCENARIOS,
    pods::SCENARIOS,
    runtime::SCENARIOS,
    secrets::SCENARIOS,
    ssh::SCENARIOS,
];

pub fn all() -> impl Iterator<Item = &'static Scenario> {
    FAMILIES.iter().copied().flatten()
}
