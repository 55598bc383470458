//! What is measured, beside what, and the targets.

mod analyze;
mod collect;
mod fleet;
mod lab;
mod nodes;
mod timeline;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;

use super::entries::{AN_HOUR, Story};
use super::inputs::{Inputs, JOURNAL_REMOTE};
use super::table::{Memory, Targets};
use super::{Args, Bench, job};

const COLLECTOR_MEMORY: Memory = Memory::Own(64_000_000);
const ANALYZER_MEMORY: Memory = Memory::Resident(256_000_000);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Row {
    /// `collect` of a busy node's journal
    Collect,
    /// `analyze` of that bundle
    Analyze,
    /// `timeline --all` of that bundle
    Timeline,
    /// `collect --since 1h` of a large journal
    Since,
    /// `collect` of a crash loop
    CrashCollect,
    /// `analyze` of that bundle
    CrashAnalyze,
    /// `analyze` of 20 lines
    Paste,
    /// `analyze` of a real cluster's logs
    MustGather,
    /// `analyze` and `share` of one incident of many nodes
    Nodes,
    /// `fleet` of many bundles
    Fleet,
    /// `collect` on a node of the lab
    Lab,
}

impl Row {
    pub(super) fn measure(self, bench: &mut Bench) -> Result<()> {
        match self {
            Row::MustGather => analyze::must_gathers(bench),
            Row::Nodes => nodes::many(bench),
            Row::Fleet => fleet::fleet(bench),
            Row::Lab => lab::node(bench),
            _ if !job::is_installed(JOURNAL_REMOTE) => {
                bench.skip(self, "systemd-journal-remote is not installed")
            }
            Row::Collect => collect::journal(bench, Story::Busy),
            Row::Analyze => analyze::bundle(bench, Story::Busy),
            Row::Timeline => timeline::all(bench),
            Row::Since => collect::last_hour(bench),
            Row::CrashCollect => collect::journal(bench, Story::CrashLoop),
            Row::CrashAnalyze => analyze::bundle(bench, Story::CrashLoop),
            Row::Paste => analyze::paste(bench),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// Makes the large inputs, the smaller of them first.
pub(super) fn prepare(args: &Args, inputs: &Inputs) -> Result<()> {
    if let Some(captures) = &args.captures {
        inputs.fleet(captures, args.incidents)?;
    }
    inputs.node(Story::CrashLoop, args.entries)?;
    inputs.node(Story::Busy, AN_HOUR)?;
    inputs.text(Story::Busy, args.entries)?;
    if !args.no_growth {
        inputs.node(Story::Busy, args.entries * 10)?;
        inputs.node(Story::CrashLoop, args.entries * 10)?;
    }
    Ok(())
}

fn faster(must: f64, goal: f64) -> Targets {
    at_most(must.recip(), goal.recip())
}

fn at_most(must: f64, goal: f64) -> Targets {
    Targets {
        must: Some(must),
        goal: Some(goal),
    }
}

fn subject(story: Story) -> &'static str {
    match story {
        Story::Busy => "the journal",
        Story::CrashLoop => "the crash loop",
    }
}
