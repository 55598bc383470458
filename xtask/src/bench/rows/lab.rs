//! `collect` on a real control plane, beside `sos report`.

use anyhow::Result;

use super::{Row, faster};
use crate::bench::Bench;
use crate::bench::job::Job;
use crate::lab::{Choice, Cluster, Lab, SOS_REPORT};

pub fn node(bench: &mut Bench) -> Result<()> {
    if !rustix::process::geteuid().is_root() {
        return bench.skip(Row::Lab, "it needs root");
    }
    let name = format!("bench-{}", std::process::id());
    let cluster = Cluster::create(&Lab::install(&Choice::default())?, &name, "bench")?;
    let node = cluster.control_plane()?;
    node.upload(&bench.binary, "/usr/local/bin/inquest")?;
    let inside = |script| {
        let shell = node.shell(script)?;
        anyhow::Ok(Job::new(shell.get_program()).args(shell.get_args()))
    };

    // With `--strict`, a core source that is missing or cut is a failure.
    let ours = "rm -f /run/b.tar.zst; inquest collect --strict --no-analyze -o /run/b.tar.zst";
    let ours = inside(ours)?.best_of(bench.args.runs)?;
    let theirs = inside(SOS_REPORT)?.cost()?;
    let (work, peer) = ("`collect` on a lab node", "`sos report`");
    let table = &mut bench.table;
    table.compare((work, &ours), (peer, Some(&theirs)), faster(3.0, 10.0));
    Ok(())
}
