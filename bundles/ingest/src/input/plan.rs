//! Decides what each file is, whose it is, whether it is a complete log, and when it is read.

use std::collections::{BTreeMap, BTreeSet};

use inquest_model::footprint;
use inquest_model::{Evidence, Extent, Gap, GapKind, UNKNOWN_NODE};
use inquest_parsers::calendar::Calendar;
use jiff::Timestamp;

use super::Options;
use super::inventory::{File, Inventory};
use super::item::Item;
use super::names::Names;
use super::output::Output;
use super::passed_over::PassedOver;
use super::sections::Splitter;
use super::survey::Kind;
use crate::layouts::{Owner, Role, Roots};

pub(super) struct Plan {
    /// In the order of reading.
    pub items: Vec<Item>,
    pub names: Names,
    pub calendar: Calendar,
    /// The moment of collection, by node.
    pub taken: BTreeMap<String, Timestamp>,
    pub has_no_bytes: bool,
}

/// The error names a limit that was passed.
pub(super) fn make(
    inventory: Inventory,
    options: &Options,
    output: &mut Output<'_>,
) -> Result<Plan, String> {
    let has_no_bytes = inventory.is_empty();
    let Inventory {
        mut files,
        folders,
        gaps,
    } = inventory;
    files.sort_by(|a, b| (&a.path, a.size).cmp(&(&b.path, b.size)));
    let roots = Roots::find(files.iter().map(|file| file.path.as_str()));
    // Other tools' bundles are full of links to files that they also hold.
    let matters = |gap: &Gap| gap.kind != GapKind::Skipped || roots.place(&gap.source).is_none();
    gaps.into_iter()
        .filter(matters)
        .for_each(|gap| output.gap(gap));
    let unreached = |folder: &&String| roots.is_machine_folder(folder) && is_empty(folder, &files);
    for folder in folders.iter().filter(unreached) {
        let node = folder.rsplit('/').next();
        let why = "empty: the gather script could not reach this machine";
        output.gap(Gap::new(node, folder, GapKind::Failed, why));
    }
    let (mut items, mut passed_over) = (Vec::new(), PassedOver::default());
    let mut splitter = Splitter::default();
    for file in files {
        for item in Item::all_of(file, &roots, &mut splitter, output) {
            output.hold(item.survey.state.iter().map(footprint::of_snapshot).sum())?;
            match item.role {
                Role::Skip => passed_over.add(&item),
                _ => items.push(item),
            }
        }
    }
    passed_over.gaps().for_each(|gap| output.gap(gap));
    let mut plan = Plan {
        items,
        names: Names::default(),
        calendar: Calendar::new(options.zone.clone(), options.year),
        taken: BTreeMap::new(),
        has_no_bytes,
    };
    let machines = plan.machines();
    plan.name_nodes(&machines, &output.nodes());
    plan.date();
    machines.iter().for_each(|machine| plan.cover(machine));
    for item in &mut plan.items {
        for mut state in std::mem::take(&mut item.survey.state) {
            let node = if state.node == UNKNOWN_NODE {
                &item.node
            } else {
                plan.names.node(&state.node)
            };
            state.node = node.to_owned();
            output.add_state(state);
            output.check_room()?;
        }
        if let (Some(hostname), Kind::Done) = (&item.survey.hostname, item.survey.kind) {
            output.add_hostname(&item.node, hostname, &item.file.path);
        }
    }
    plan.items.retain(|item| item.survey.kind != Kind::Done);
    plan.items.sort_by_cached_key(Item::turn);
    Ok(plan)
}

/// Whether a folder has none of the files, which are in order of path.
fn is_empty(folder: &str, files: &[File]) -> bool {
    let inside = format!("{folder}/");
    let next = files.get(files.partition_point(|file| file.path < inside));
    next.is_none_or(|file| !file.path.starts_with(&inside))
}

impl Plan {
    /// Names the state that another tool did not take from a machine, and that many classes need.
    pub fn with_lacks(&self, mut evidence: Evidence) -> Evidence {
        let gathered: BTreeSet<&String> = (self.items.iter())
            .filter(|item| matches!(item.place, Some((_, Owner::Machine(_)))))
            .map(|item| &item.node)
            .collect();
        for node in evidence
            .nodes
            .iter()
            .filter(|node| gathered.contains(&node.node))
        {
            let lists = [
                ("containers", node.containers.extent),
                ("sockets", node.sockets.extent),
            ];
            for (source, extent) in lists {
                if extent == Extent::NotCollected {
                    let why = "not in this bundle; `inquest collect` lists them";
                    evidence
                        .gaps
                        .push(Gap::new(Some(&node.node), source, GapKind::Failed, why));
                }
            }
        }
        evidence
    }
}
