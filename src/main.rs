//! The `inquest` command line: one file a subcommand, wiring only.

mod analyze;
mod browse;
mod certs;
mod collect;
mod explain;
mod fleet;
#[cfg(target_os = "linux")]
mod idle;
mod inputs;
mod logs;
mod pods;
mod ports;
mod ps;
mod rules;
mod share;
mod timeline;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Snapshots a broken Kubernetes or OpenShift node, and names the cause offline.
#[derive(Parser)]
#[command(name = "inquest", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Collect(collect::Args),
    Analyze(analyze::Args),
    Timeline(timeline::Args),
    Ps(ps::Args),
    Pods(pods::Args),
    Ports(ports::Args),
    Certs(certs::Args),
    Logs(logs::Args),
    Share(share::Args),
    Fleet(fleet::Args),
    Explain(explain::Args),
    #[cfg(target_os = "linux")]
    Idle(idle::Args),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Collect(args) => collect::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Timeline(args) => timeline::run(&args),
        Command::Ps(args) => ps::run(&args),
        Command::Pods(args) => pods::run(&args),
        Command::Ports(args) => ports::run(&args),
        Command::Certs(args) => certs::run(&args),
        Command::Logs(args) => logs::run(&args),
        Command::Share(args) => share::run(&args),
        Command::Fleet(args) => fleet::run(&args),
        Command::Explain(args) => explain::run(&args),
        #[cfg(target_os = "linux")]
        Command::Idle(args) => idle::run(&args),
    };
    match result {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "inquest: {error:#}");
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
