//! The `inquest` command line: one file a subcommand, wiring only.

mod analyze;
mod browse;
mod cat;
mod changes;
mod collect;
mod completions;
mod destination;
mod explain;
mod fleet;
#[cfg(target_os = "linux")]
mod idle;
mod inputs;
mod logs;
mod man;
mod mcp;
mod output;
mod plugin;
mod rules;
mod share;
mod timeline;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Snapshots a broken Kubernetes or OpenShift node, and names the cause offline
///
/// `collect` only reads the node, needs no API server, and writes one bundle. `analyze` reads that
/// bundle, another tool's, or pasted logs, and names the failure with its evidence and the next
/// step. Keys, tokens and passwords are removed from bundles and reports.
#[derive(Parser)]
#[command(
    name = "inquest",
    version,
    after_help = "\
Examples:
  sudo inquest collect
  inquest analyze bundle-*.tar.zst
  journalctl -u kubelet | inquest analyze -
  inquest share bundle-*.tar.zst

Exit code: 0 when done, and 2 for bad usage or if nothing could be done. `analyze` gives 1 if a
failure is named or the evidence is inconclusive; `fleet --fail-on` and `collect --strict` can too."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Collect(collect::Args),
    Analyze(analyze::Args),
    Timeline(timeline::Args),
    Changes(changes::Args),
    Cat(cat::Args),
    Logs(logs::Args),
    #[command(flatten)]
    Table(browse::Command),
    Mcp(mcp::Args),
    Share(share::Args),
    Fleet(fleet::Args),
    Explain(explain::Args),
    #[cfg(target_os = "linux")]
    Idle(idle::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    /// Whether the command only prints, so that a closed pipe, as after `head`, is no error.
    fn only_lists(&self) -> bool {
        use Command::{Cat, Changes, Completions, Explain, Logs, Table, Timeline};
        matches!(
            self,
            Timeline(_) | Changes(_) | Cat(_) | Logs(_) | Table(_) | Explain(_) | Completions(_)
        )
    }
}

fn main() -> ExitCode {
    let matches = plugin::in_help(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let may_be_cut_short = cli.command.only_lists();
    let result = match cli.command {
        Command::Collect(args) => collect::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Timeline(args) => timeline::run(&args),
        Command::Changes(args) => changes::run(&args),
        Command::Logs(args) => logs::run(&args),
        Command::Cat(args) => cat::run(&args),
        Command::Table(command) => browse::run(&command),
        Command::Mcp(args) => mcp::run(&args),
        Command::Share(args) => share::run(&args),
        Command::Fleet(args) => fleet::run(&args),
        Command::Explain(args) => explain::run(&args),
        #[cfg(target_os = "linux")]
        Command::Idle(args) => idle::run(&args),
        Command::Completions(args) => completions::run(&args),
        Command::Man(args) => man::run(&args),
    };
    match result {
        Ok(code) => code,
        Err(error) if may_be_cut_short && is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let message = plugin::in_text(&format!("{error:#}"));
            let _ = writeln!(anstream::stderr(), "inquest: {message}");
            ExitCode::from(2)
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
