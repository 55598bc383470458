//! The scenarios: one file a family, and one line each in [`FAMILIES`].

mod across;
mod bootstrap;
mod causes;
mod certificates;
mod collector;
mod combined;
mod disks;
mod edits;
mod engines;
mod etcd;
mod fleet;
mod healthy;
mod held_port;
mod images;
mod kubelet;
mod machine;
mod network;
mod other_tools;
mod pods;
mod runtime;
mod secrets;
mod ssh;
mod workloads;

use std::fmt;

use anyhow::Result;
pub use other_tools::SOS_REPORT;

use super::inquest::{Fault, Trial};
use super::kind::{Choice, Kind, Runtime};

pub struct Scenario {
    pub name: &'static str,
    /// The fault, in one sentence.
    pub about: &'static str,
    /// Nothing, unless the scenario leaves the capture of a broken cluster.
    pub fault: Option<Fault>,
    pub run: fn(&Trial) -> Result<()>,
}

const fn fault(
    component: &'static [&'static str],
    deciding: &'static [&'static str],
) -> Option<Fault> {
    Some(Fault {
        component,
        deciding,
    })
}

/// What the scenarios of a family ask of their nodes.
#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Namespaces,
    Machines,
    Crio,
}

const FAMILIES: &[(Needs, &[Scenario])] = &[
    (Needs::Nothing, healthy::SCENARIOS),
    (Needs::Nothing, held_port::SCENARIOS),
    (Needs::Nothing, across::SCENARIOS),
    (Needs::Nothing, bootstrap::SCENARIOS),
    (Needs::Nothing, causes::SCENARIOS),
    (Needs::Nothing, certificates::SCENARIOS),
    (Needs::Namespaces, collector::SCENARIOS),
    (Needs::Nothing, combined::SCENARIOS),
    (Needs::Nothing, disks::SCENARIOS),
    (Needs::Nothing, edits::SCENARIOS),
    (Needs::Crio, engines::CRIO),
    (Needs::Machines, engines::DOCKER),
    (Needs::Nothing, etcd::SCENARIOS),
    (Needs::Nothing, fleet::SCENARIOS),
    (Needs::Nothing, images::SCENARIOS),
    (Needs::Nothing, kubelet::SCENARIOS),
    (Needs::Machines, machine::SCENARIOS),
    (Needs::Nothing, network::SCENARIOS),
    (Needs::Nothing, other_tools::SCENARIOS),
    (Needs::Nothing, pods::SCENARIOS),
    (Needs::Nothing, runtime::SCENARIOS),
    (Needs::Nothing, secrets::SCENARIOS),
    (Needs::Nothing, ssh::SCENARIOS),
    (Needs::Nothing, workloads::SCENARIOS),
];

/// Each scenario, with what it needs.
pub fn all() -> impl Iterator<Item = (Needs, &'static Scenario)> {
    (FAMILIES.iter()).flat_map(|(needs, family)| family.iter().map(|it| (*needs, it)))
}

impl Needs {
    pub fn are_met_by(self, choice: &Choice) -> bool {
        match self {
            Self::Nothing => true,
            Self::Namespaces => choice.kind() == Kind::Namespaces,
            Self::Machines => choice.kind() == Kind::Machine,
            Self::Crio => choice.runtime() == Runtime::Crio,
        }
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "runs on any node",
            Self::Namespaces => "runs only in namespaces: leave out --vm",
            Self::Machines => "needs --vm",
            Self::Crio => "needs --vm and --crio",
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_fault_has_a_kept_capture_that_bears_out_its_label() -> Result<()> {
        let captures = crate::product::workspace().join("tests/captures");
        for (_, scenario) in all() {
            let (name, Some(fault)) = (scenario.name, scenario.fault) else {
                continue;
            };
            let case = captures.join(name);
            let label = fs::read(case.join("expected.json")).expect(name);
            let label: Value = serde_json::from_slice(&label)?;
            assert_eq!(label["component"], json!(fault.component), "{name}");
            assert_eq!(label["deciding"], json!(fault.deciding), "{name}");

            let mut text = String::new();
            for bundle in fs::read_dir(case.join("input"))? {
                let tar = zstd::decode_all(fs::File::open(bundle?.path())?)?;
                text += &String::from_utf8_lossy(&tar);
            }
            for string in fault.deciding {
                assert!(text.contains(string), "{name} lacks {string:?}");
            }
        }
        Ok(())
    }
}
