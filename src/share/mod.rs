//! `inquest share`.

mod files;
mod key_file;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use indicatif::DecimalBytes;
use inquest_analyzers::report::Report;
use inquest_analyzers::views::render;
use inquest_analyzers::views::terminal::inert;
use inquest_analyzers::{Diagnosis, Scan};
use inquest_format::archive::{self, Copier, Summary, Wordings, Writer};
use inquest_ingest::input::{Input, Options};
use inquest_model::{Evidence, GapKind, Record, Sink, Stream};
use inquest_redact::anonymize::{Anonymizer, Survey};

use self::files::Outputs;
pub use self::key_file::AnonymizeArgs;
use self::key_file::KeyFile;
use crate::analyze::examine;
use crate::inputs::{self, ReadArgs};
use crate::rules::RuleArgs;

/// The gaps that are listed on the screen. The report has all.
const LISTED_GAPS: usize = 10;

/// Make a clean, small bundle and its Markdown report, to attach to a bug report
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  inquest share bundle-cp1-20240301T093000Z.tar.zst
  inquest share must-gather.local.123 --anonymize -o incident.zip")]
pub struct Args {
    /// A bundle of ours or of another tool, a folder, a file, or - for standard input. Several are
    /// one incident
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// The bundle to write: .zip, .tar.gz or .tar.zst. The report goes beside it, as .md
    /// [default: shared-bundle.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    anonymize: AnonymizeArgs,

    /// Keep all of this unit's lines although it handles credentials; may be repeated
    #[arg(long = "unit", value_name = "NAME")]
    units: Vec<String>,

    /// The most that the bundle may take, or `none`
    #[arg(long, value_name = "SIZE", default_value = "20M", value_parser = archive::parse_size)]
    // The full path keeps clap from taking the flag for an optional one.
    max_size: std::option::Option<u64>,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let outputs = Outputs::choose(args.output.as_deref(), &args.inputs)?;
    let key_file = args
        .anonymize
        .key_file(&args.inputs, Some(&outputs.bundle))?;
    let (rules, read) = (args.rules.load()?, args.read.options());
    let inputs = inputs::open(&args.inputs, &args.read)?;
    // This starts a thread that stays. After a reading, it would get the heap that the reading's
    // thread has left, and keep that from the next one.
    let name = || outputs.bundle.display().to_string();
    let partial = outputs.begin().with_context(name)?;

    // The snapshot goes first into a bundle, and names must be known before they are replaced,
    // so the input is read twice.
    let (mut scan, mut survey) = (Scan::new(&rules, None), Survey::default());
    let mut both = |stream: &Stream, record: &Record<'_>| {
        scan.record(stream, record);
        if key_file.is_some() {
            survey.record(stream, record);
        }
    };
    let evidence = inputs::read(&inputs, &read, &mut both)?;
    let diagnosis = scan.finish(evidence);
    let (original, wordings) = {
        let report = diagnosis.report(None);
        (outcome(&report), wordings(&diagnosis, &report))
    };
    let evidence = diagnosis.into_evidence();
    let options = archive::Options {
        packing: outputs.packing,
        max_size: args.max_size,
        whole_units: args.units.clone(),
        wordings: Some(wordings),
        ..archive::Options::default()
    };
    let (file, names) = (
        partial.file().try_clone()?,
        key_file.as_ref().map(|it| (it, survey)),
    );
    let summary = copy(&inputs, &read, evidence, names, (file, options, &name()))?;

    // The report comes from the new bundle, so that it cites that, and shows nothing more.
    let shared = [Input::Path(partial.path().to_owned())];
    let report = examine(&rules, &shared, &read, None)?.report(None);
    outputs.finish(partial, &render::markdown(&report))?;

    let outcome = outcome(&report);
    // Both files are written by now, so a closed standard error is no failure.
    let _ = warn(&summary, &original, &outcome);
    let (size, secrets) = (DecimalBytes(summary.size), summary.redactions);
    let mut text = format!(
        "Attach:  {} ({size}; secrets removed: {secrets})\nPaste:   {} ({outcome})\n",
        outputs.bundle.display(),
        outputs.report.display(),
    );
    if let Some(key_file) = key_file {
        let path = key_file.path.display();
        text += &format!("Keep to yourself:  {path} (the key to the stand-ins)\n");
    }
    crate::output::print(&text)?;
    Ok(ExitCode::SUCCESS)
}

/// The inputs as one bundle in memory, with stand-ins for their names.
pub fn anonymized(
    mut inputs: Vec<Input>,
    read: &Options,
    key_file: &KeyFile,
) -> anyhow::Result<Input> {
    inputs
        .iter_mut()
        .try_for_each(|it| inputs::hold_a_pipe(it, read))?;
    let mut survey = Survey::default();
    let evidence = inputs::read(
        &inputs,
        read,
        &mut |stream: &Stream, record: &Record<'_>| survey.record(stream, record),
    )?;
    let (mut file, mut bytes) = (tempfile::tempfile()?, Vec::new());
    let to = (
        file.try_clone()?,
        archive::Options::default(),
        "a temporary file",
    );
    copy(&inputs, read, evidence, Some((key_file, survey)), to)?;
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(Input::Bytes {
        name: "bundle.tar.zst".into(),
        bytes: bytes.into(),
    })
}

/// Reads the inputs again, into a bundle. `names` has the names to replace, and the key for that.
fn copy(
    inputs: &[Input],
    read: &Options,
    evidence: Evidence,
    names: Option<(&KeyFile, Survey)>,
    (file, mut options, name): (File, archive::Options, &str),
) -> anyhow::Result<Summary> {
    let (key_file, survey) = names.unzip();
    let _lock = key_file.map(KeyFile::lock).transpose()?;
    if let Some((key_file, mut survey)) = key_file.zip(survey) {
        survey.evidence(&evidence);
        options.anonymizer = Some(Anonymizer::new(key_file.load()?, survey)?);
    }
    options.created = evidence.nodes.iter().filter_map(|node| node.taken).max();
    options.anonymized = evidence.anonymized;

    let write = || -> anyhow::Result<Summary> {
        let writer = Writer::new(file, options)?;
        evidence
            .nodes
            .into_iter()
            .try_for_each(|it| writer.snapshot(it))?;
        evidence
            .gaps
            .into_iter()
            .try_for_each(|it| writer.gap(it))?;
        evidence
            .assumptions
            .into_iter()
            .try_for_each(|it| writer.assumption(it))?;
        let mut copier = Copier::new(&writer);
        inputs::read(inputs, read, &mut copier)?;
        copier.finish()?;
        Ok(writer.finish()?)
    };
    let mut summary = write().context(name.to_owned())?;
    if let Some((key_file, anonymizer)) = key_file.zip(summary.anonymizer.take()) {
        key_file.save(&anonymizer.into_key())?;
    }
    Ok(summary)
}

fn wordings(diagnosis: &Diagnosis<'_>, report: &Report) -> Wordings {
    // A quote of a long line has lost its start, its middle or its end.
    let quotes = report.verdict.iter().flat_map(|it| &it.evidence);
    let pieces = quotes.flat_map(|it| it.text.split('…').max_by_key(|piece| piece.len()));
    Wordings {
        cited: pieces
            .filter(|it| it.len() > 10)
            .map(str::to_owned)
            .collect(),
        other: diagnosis.wordings().map(str::to_owned).collect(),
        since: report.verdict.as_ref().and_then(|it| it.since),
    }
}

fn warn(summary: &Summary, before: &str, after: &str) -> std::io::Result<()> {
    let mut err = anstream::stderr();
    let lost = summary.gaps.iter().filter(|gap| {
        gap.node.is_none() || gap.kind == GapKind::Cut || gap.source == archive::CREDENTIALS
    });
    let lost: Vec<_> = lost.collect();
    for gap in lost.iter().take(LISTED_GAPS) {
        let node = gap.node.as_ref().map(|node| format!(" on {node}"));
        let what = format!("{}{}: {}", gap.source, node.unwrap_or_default(), gap.why);
        writeln!(err, "Left out: {}", inert(&what))?;
    }
    if lost.len() > LISTED_GAPS {
        let more = lost.len() - LISTED_GAPS;
        writeln!(
            err,
            "Left out: {more} more, which index.json in the bundle lists"
        )?;
    }
    if before != after {
        writeln!(
            err,
            "Warning: the input gives {before}, but the shared bundle gives {after}. A larger \
             --max-size, or leaving out --anonymize, may keep the verdict."
        )?;
    }
    Ok(())
}

/// The verdict's class, or else the status.
fn outcome(report: &Report) -> String {
    let class = report.verdict.as_ref().map(|verdict| verdict.class.clone());
    class.unwrap_or_else(|| report.status.to_string())
}
