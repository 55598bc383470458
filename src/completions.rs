//! `inquest completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a script that completes inquest's commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inquest completions bash > ~/.local/share/bash-completion/completions/inquest
  inquest completions fish > ~/.config/fish/completions/inquest.fish
  inquest completions zsh > /usr/local/share/zsh/site-functions/_inquest")]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut crate::Cli::command(),
        "inquest",
        &mut script,
    );
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
