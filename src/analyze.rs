//! `inquest analyze`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use inquest_analyzers::report::Status;
use inquest_analyzers::views::browse::{Casebook, Reader};
use inquest_analyzers::views::render;
use inquest_analyzers::{Diagnosis, Rules, Scan};
use inquest_format::archive::parse_size;
use inquest_format::written::Product;
use inquest_ingest::input::{self, Input, Options};
use inquest_model::When;
use jiff::Timestamp;

use crate::destination::Destination;
use crate::inputs::{self, ReadArgs};
use crate::output;
use crate::plugin;
use crate::rules::{RuleArgs, SkipArgs, check_fail_on};

const DIGEST_BYTES: usize = 32_000;

/// Name the cause of a failure, with its evidence and the next step
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inquest analyze bundle.tar.zst
  inquest analyze master-*.tar.zst --format json
  journalctl -u kubelet | inquest analyze -

Exit code: 0 if no failure is found, 1 if one is named or the evidence is inconclusive, and 2 if
nothing can be read or the report cannot be written.")]
pub struct Args {
    /// A bundle of ours or of another tool, a folder, a file, or - for standard input. Several are
    /// one incident
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// The form of the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The most that a digest may take [default: 32k]
    #[arg(long, value_name = "SIZE", value_parser = parse_digest_size)]
    max_size: Option<usize>,

    /// Write the report to this file. It replaces no file but an earlier report
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    skip: SkipArgs,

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
    /// To paste for an assistant: the text report, and the last lines of what fails
    Digest,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let rules = args.skip.apply(args.rules.load()?)?;
    check_fail_on(&rules, &args.fail_on, &[])?;
    ensure!(
        args.max_size.is_none() || matches!(args.format, Format::Digest),
        "--max-size is for --format digest"
    );
    let destination = args.destination()?;
    let options = args.read.options();
    let inputs = inputs::open(&args.inputs, &args.read)?;
    let baseline = match &args.baseline {
        Some(path) => Some(examine(
            &rules,
            &inputs::open(std::slice::from_ref(path), &args.read)?,
            &options,
            None,
        )?),
        None => None,
    };

    let (report, text) = match args.format {
        Format::Html | Format::Digest => {
            let casebook = casebook(&rules, &inputs, &options, args.at)?;
            let report = casebook.diagnosis().report(baseline.as_ref());
            let text = match args.format {
                Format::Html => render::page(&casebook, &report),
                _ => render::digest(&casebook, &report, args.max_size.unwrap_or(DIGEST_BYTES)),
            };
            (report, text)
        }
        format => {
            // Freeing hundreds of snapshots piece by piece would only delay the exit.
            let diagnosis = ManuallyDrop::new(examine(&rules, &inputs, &options, args.at)?);
            let report = diagnosis.report(baseline.as_ref());
            let text = match format {
                Format::Json => serde_json::to_string_pretty(&report)? + "\n",
                Format::Markdown => render::markdown(&report),
                _ => render::text(&plugin::in_report(report.clone())),
            };
            (report, text)
        }
    };
    match destination {
        Some(destination) => destination.write(&text)?,
        None => output::print(&text)?,
    }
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
) -> Result<Diagnosis<'r>, input::Error> {
    let mut scan = Scan::new(rules, at);
    let evidence = inputs::read(inputs, options, &mut scan)?;
    Ok(scan.finish(evidence))
}

/// The same, but the records are kept.
pub fn casebook<'r>(
    rules: &'r Rules,
    inputs: &[Input],
    options: &Options,
    at: Option<Timestamp>,
) -> anyhow::Result<Casebook<'r>> {
    let mut reader = Reader::new(rules, at, output::shelf());
    let evidence = inputs::read(inputs, options, &mut reader)?;
    Ok(reader.finish(evidence)?)
}

impl Args {
    /// None for standard output.
    fn destination(&self) -> anyhow::Result<Option<Destination>> {
        let inputs = [&self.inputs, self.baseline.as_slice(), self.rules.folders()].concat();
        let name = self.output.as_ref().filter(|path| path.as_os_str() != "-");
        name.map(|name| Destination::check(name, &[Product::Report], &inputs))
            .transpose()
    }
}

fn parse_digest_size(text: &str) -> anyhow::Result<usize> {
    let size = parse_size(text).map_err(anyhow::Error::msg)?;
    let size = size.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX);
    ensure!(
        size >= render::LEAST_DIGEST,
        "a digest takes at least {} bytes",
        render::LEAST_DIGEST
    );
    Ok(size)
}

/// The scan needs the moment before it has seen the input's end, which other times count from.
fn parse_moment(text: &str) -> Result<Timestamp, &'static str> {
    match text.parse() {
        Ok(When::At(moment)) => Ok(moment),
        _ => Err("expected a date and a time, like \"2024-05-01 12:00\""),
    }
}
