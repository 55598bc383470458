//! `inquest collect --ssh`: its options, and a progress bar for each node.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use inquest_analyzers::views::terminal::inert;
use inquest_collector::remote::{Cluster, Host, News, Phase, Ssh};

#[derive(clap::Args)]
#[group(id = "remote")]
#[command(next_help_heading = "Several nodes")]
pub struct Args {
    /// Collect this node over ssh, and not this machine; may be repeated
    #[arg(long = "ssh", value_name = "[USER@]HOST")]
    pub hosts: Vec<Host>,

    /// The configuration file for ssh
    #[arg(short = 'F', value_name = "SSH_CONFIG", requires = "hosts")]
    config: Option<PathBuf>,

    /// Go through these jump hosts
    #[arg(short = 'J', value_name = "JUMP", value_delimiter = ',')]
    #[arg(requires = "hosts")]
    jumps: Vec<Host>,

    /// Log in to the nodes with this key; may be repeated
    #[arg(short = 'i', value_name = "KEY", requires = "hosts")]
    keys: Vec<PathBuf>,

    /// Also collect the nodes that the first one tells of, through it
    #[arg(long, requires = "hosts")]
    discover: bool,

    /// Send this Linux build to the nodes of its architecture; may be repeated [default: this
    /// program, on Linux]
    #[arg(long = "node-binary", value_name = "FILE", requires = "hosts")]
    binaries: Vec<PathBuf>,
}

pub fn run(args: &super::Args, stop: &AtomicBool) -> anyhow::Result<ExitCode> {
    let cluster = cluster(args);
    if args.dry_run {
        for line in cluster.plan() {
            crate::output::print(&format!("{}\n", inert(&line)))?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let output = args.open_output(&cluster.name())?;
    let path = output.path().map(PathBuf::from);
    let bars = Bars::default();
    let outcome = cluster.write(output, stop, &|host, news| bars.show(host, news))?;
    Ok(args.conclude(path.as_deref(), &outcome, stop))
}

fn cluster(args: &super::Args) -> Cluster {
    let remote = &args.remote;
    let mut hosts = Vec::new();
    for host in &remote.hosts {
        if !hosts.contains(host) {
            hosts.push(host.clone());
        }
    }
    Cluster {
        hosts,
        ssh: Ssh {
            config: remote.config.clone(),
            jumps: remote.jumps.clone(),
            keys: remote.keys.clone(),
        },
        discover: remote.discover,
        binaries: remote.binaries.clone(),
        options: args.options(),
        began: jiff::Timestamp::now(),
    }
}

/// They draw nothing unless standard error is a terminal.
#[derive(Default)]
struct Bars {
    all: MultiProgress,
    by_host: Mutex<BTreeMap<String, (ProgressBar, Phase)>>,
}

impl Bars {
    fn show(&self, host: &Host, news: News<'_>) {
        let mut bars = self.by_host.lock().unwrap_or_else(PoisonError::into_inner);
        match (news, bars.get(host.as_str())) {
            (News::Entered(phase), known) => {
                let bar = known.map_or_else(|| self.add(host), |(bar, _)| bar.clone());
                restyle(&bar, phase);
                bars.insert(host.to_string(), (bar, phase));
            }
            (News::Sent(bytes), Some((bar, Phase::Sending { .. })))
            | (News::Received(bytes), Some((bar, Phase::Collecting))) => bar.inc(bytes),
            (News::Sent(_) | News::Received(_), _) => {}
            (News::Discovered(place), _) => self.say(host, &format!("found in {place}")),
            (News::DiscoveredNone, _) => {
                self.say(host, "it tells of no other node; name them with --ssh");
            }
            (News::Warned(line), _) => self.say(host, line),
            (News::Collected, known) => {
                known.inspect(|(bar, _)| bar.finish_and_clear());
                self.say(host, "collected");
            }
            (News::Missed(trouble), known) => {
                known.inspect(|(bar, _)| bar.finish_and_clear());
                self.say(host, &format!("not collected: {}", trouble.why));
                self.say(host, &trouble.advice);
            }
        }
    }

    fn add(&self, host: &Host) -> ProgressBar {
        // Style the bar before adding it, since adding it draws it.
        let bar = ProgressBar::hidden().with_prefix(host.to_string());
        restyle(&bar, Phase::Connecting);
        let bar = self.all.add(bar);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }

    fn say(&self, host: &Host, line: &str) {
        // A terminal that has gone away must not cost the bundle.
        let _ = self
            .all
            .suspend(|| writeln!(anstream::stderr(), "inquest: {host}: {}", inert(line)));
    }
}

fn restyle(bar: &ProgressBar, phase: Phase) {
    let rest = match phase {
        Phase::Connecting => "connecting",
        Phase::Sending { size } => {
            bar.set_length(size);
            "sending    {bar:24} {bytes}"
        }
        Phase::Collecting => "collecting {bytes}",
    };
    let template = format!("{{spinner}} {{elapsed:>3}} {{prefix:24}} {rest}");
    let style = ProgressStyle::with_template(&template);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    bar.set_position(0);
}
