//! `inquest analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use inquest_analyzers::report::Status;
use inquest_analyzers::{Incident, Rules, Scan, render};
use inquest_bundles::input::{self, Input, Options};
use inquest_bundles::model::{Record, Sink, Stream, Time};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::inputs::{self, ReadArgs};
use crate::output;
use crate::plugin;
use crate::rules::{RuleArgs, check_fail_on};

/// Name the cause of a failure, with its evidence and the next step
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inquest analyze bundle.tar.zst
  inquest analyze master-*.tar.zst --format json
  journalctl -u kubelet | inquest analyze -

Exit code: 0 if no failure is found, 1 if one is named or the evidence is inconclusive, and 2 if
nothing can be read.")]
pub struct Args {
    /// A bundle of ours or of another tool, a folder, a file, or - for standard input. Several are
    /// one incident
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleArgs,

    /// Also show what the input logs and runs that this healthy one does not
    #[arg(long, value_name = "INPUT")]
    baseline: Option<PathBuf>,

    /// Judge as of this moment, such as "2024-03-01 09:30" (UTC unless it gives a zone)
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    at: Option<Timestamp>,

    /// Exit with 1 only for this status, or when this class is in the verdict's chain
    #[arg(long, value_name = "STATUS|CLASS")]
    fail_on: Vec<String>,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a bug tracker
    Markdown,
    /// One page with a timeline, which loads nothing from the network
    Html,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let rules = args.rules.load()?;
    check_fail_on(&rules, &args.fail_on)?;
    args.refuse_to_overwrite_an_input()?;
    let options = args.read.options();
    let mut inputs = inputs::open(&args.inputs, &args.read)?;
    if matches!(args.format, Format::Html) {
        inputs
            .iter_mut()
            .try_for_each(|input| inputs::hold_a_pipe(input, &options))?;
    }
    let incident = examine(&rules, &inputs, &options, args.at)?;
    let baseline = match &args.baseline {
        Some(path) => Some(examine(
            &rules,
            &inputs::open(std::slice::from_ref(path), &args.read)?,
            &options,
            None,
        )?),
        None => None,
    };

    let report = incident.report(baseline.as_ref());
    let text = match args.format {
        Format::Text => render::text(&plugin::in_report(report.clone())),
        Format::Markdown => render::markdown(&report),
        Format::Html => {
            let mut page = render::HtmlPage::new(&incident, &report);
            let mut until_then = |stream: &Stream, record: &Record<'_>| {
                let time = record.time.and_then(Time::dated);
                if time.zip(args.at).is_none_or(|(time, at)| time <= at) {
                    page.record(stream, record);
                }
            };
            input::read(&inputs, &options, &mut until_then)?;
            page.finish()
        }
        Format::Json => serde_json::to_string_pretty(&report)? + "\n",
    };
    args.write(&text)?;
    let failed = match &args.fail_on[..] {
        [] => report.status != Status::NoFailureFound,
        words => words.iter().any(|word| report.matches(word)),
    };
    Ok(ExitCode::from(u8::from(failed)))
}

/// Reads the inputs as one incident.
pub fn examine<'r>(
    rules: &'r Rules,
    inputs: &[Input],
    options: &Options,
    at: Option<Timestamp>,
) -> Result<Incident<'r>, input::Error> {
    let mut scan = Scan::new(rules, at);
    let evidence = input::read_on_two_threads(inputs, options, &mut scan)?;
    Ok(scan.finish(evidence))
}

impl Args {
    fn refuse_to_overwrite_an_input(&self) -> anyhow::Result<()> {
        let Some(output) = self
            .output
            .as_ref()
            .and_then(|path| path.canonicalize().ok())
        else {
            return Ok(());
        };
        let mut inputs = self
            .inputs
            .iter()
            .chain(&self.baseline)
            .filter_map(|path| path.canonicalize().ok());
        ensure!(
            inputs.all(|input| input != output),
            "-o {}: that is an input",
            output.display()
        );
        Ok(())
    }

    fn write(&self, text: &str) -> anyhow::Result<()> {
        match self.output.as_ref().filter(|path| path.as_os_str() != "-") {
            Some(path) => std::fs::write(path, anstream::adapter::strip_str(text).to_string())
                .with_context(|| path.display().to_string()),
            None => output::print(text),
        }
    }
}

fn parse_moment(text: &str) -> Result<Timestamp, jiff::Error> {
    text.parse()
        .or_else(|_| TimeZone::UTC.to_timestamp(text.parse()?))
}
