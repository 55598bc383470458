//! The lab: real Kubernetes nodes, in namespaces or virtual machines, broken on purpose. See `docs/lab.md`.
//!
//! A scenario is a function of an empty [`cluster::Cluster`]. It boots [`node::Node`]s, injects a
//! fault, awaits the fault's effect, and checks what `inquest` makes of it.

mod cgroups;
mod cluster;
mod disk;
mod host;
mod image;
mod inquest;
mod install;
mod judge;
mod kind;
mod kubernetes;
mod layer;
mod machine;
mod namespaces;
mod node;
mod packages;
mod place;
mod power;
mod prepare;
mod process;
mod promises;
mod recovery;
mod runner;
mod scenarios;
mod sharing;
mod shipped;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
pub use cluster::Cluster;
pub use kind::Choice;
use node::Node;
pub use place::Lab;
pub use scenarios::SOS_REPORT;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    scenarios: runner::Options,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install what the nodes need, and boot nothing
    Install(Choice),
    /// Boot a healthy cluster, and leave it up
    Up {
        cluster: String,
        /// How many workers (w1, w2, ...) join the control plane, cp1
        #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(..10))]
        workers: u8,
        #[command(flatten)]
        choice: Choice,
    },
    /// Run a command in a node, or a shell if none is given
    Exec {
        cluster: String,
        node: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
    /// Copy a file into a node, keeping its mode
    Put {
        cluster: String,
        node: String,
        from: PathBuf,
        to: String,
    },
    /// List the clusters that are up
    Ps,
    /// Remove a cluster
    Down { cluster: String },
}

pub fn run(args: Args) -> Result<()> {
    let Some(action) = args.action else {
        return runner::run(&args.scenarios);
    };
    match action {
        Action::Install(choice) => Lab::install(&choice).map(drop),
        Action::Up {
            cluster,
            workers,
            choice,
        } => up(&cluster, workers, &choice),
        Action::Exec {
            cluster,
            node,
            command,
        } => {
            let mut entered = Node::find(&cluster, &node)?.enter()?;
            if command.is_empty() {
                entered.arg("bash");
            }
            Err(entered.args(command).exec().into())
        }
        Action::Put {
            cluster,
            node,
            from,
            to,
        } => Node::find(&cluster, &node)?.upload(&from, &to),
        Action::Ps => {
            for dir in host::folders(&place::clusters_dir())? {
                let nodes = host::folders(&dir)?.into_iter().flat_map(Node::at);
                let nodes: Vec<_> = nodes.map(|node| node.name).collect();
                println!("{}: {}", host::name_of(&dir), nodes.join(" "));
            }
            Ok(())
        }
        Action::Down { cluster } => {
            let dir = place::cluster_dir(&cluster)?;
            ensure!(dir.is_dir(), "there is no cluster {cluster}");
            cluster::remove(&dir)
        }
    }
}

fn up(name: &str, workers: u8, choice: &Choice) -> Result<()> {
    let cluster = Cluster::create(&Lab::install(choice)?, name, name)?;
    let control_plane = cluster.control_plane()?;
    for number in 1..=workers {
        cluster.worker(number, &control_plane)?;
    }
    cluster.keep()
}
