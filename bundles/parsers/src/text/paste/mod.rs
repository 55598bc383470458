//! Reads text that people have pasted, as into a bug report.
//!
//! The lines lose their markup, are joined where they were wrapped and parted where they were run
//! together, and are then sorted into blocks. Each keeps the number that it had in the file.

mod blocks;
mod escaped;
mod markup;
mod prompt;
mod run_together;
mod sift;
mod vocabulary;
mod wrapped;

use super::shape::{self, Shape};
use blocks::{Block, Sorted};
use inquest_model::{ContainerLog, Coverage, Origin, Sink, Snapshot};
use prompt::Prompt;

use super::lines::head;
use super::order::Order;
use super::partial::Joiner;
use super::prefix::{self, Entry};
use super::recorder::Recorder;
use super::{Context, Reading, SURVEY_BYTES, Standing, Survey};
use crate::calendar::Clock;
use crate::commands::Line;

fn sort(text: &str, context: &Context<'_>, reading: &mut Reading) -> Sorted {
    let lines = run_together::split(escaped::expand(wrapped::join(markup::lines(text))));
    blocks::sort(&lines, context, reading)
}

pub(super) fn survey(text: &str, context: &Context<'_>) -> Survey {
    let mut reading = Reading::default();
    let mut sorted = sort(text, context, &mut reading);
    sift::sift(&mut sorted, Standing::Unknown);
    let is_unrecognised = sorted.is_empty();
    let mut survey = Survey {
        is_unrecognised,
        ..sorted.survey
    };
    let named = reading
        .snapshots
        .into_values()
        .find_map(|snapshot| snapshot.host.value.hostname);
    let only_word = Some(text.trim()).filter(|word| prefix::is_host(word));
    survey.hostname = named.or(only_word.map(str::to_owned));
    survey
}

pub(super) fn read(
    text: &str,
    standing: Standing,
    context: &Context<'_>,
    reading: &mut Reading,
    sink: &mut dyn Sink,
) {
    let mut sorted = sort(text, context, reading);
    let left_out = sift::sift(&mut sorted, standing);
    let has_rest = standing == Standing::Vouched || !sorted.is_empty();
    reading.left_out(context.file, left_out, has_rest);
    reading.footprint += sorted.footprint;
    let coverage = if sorted.is_untouched {
        context.coverage
    } else {
        Coverage::Excerpt
    };
    let hints = || &sorted.survey.hints;
    let clock = Clock::new(context.calendar, context.node, &hints);
    let mut recorder = Recorder::new(context, clock);
    for block in sorted.blocks {
        let node = block.node.as_deref().unwrap_or(context.node);
        let origin =
            origin(&block, reading.snapshots.get(node)).unwrap_or_else(|| context.origin.clone());
        recorder.restart(node, &origin);
        let stream = reading.stream(context.file, origin, coverage);
        let mut order = Order::of_text(stream, reading, sink);
        let mut give = |line: u64, entry: Entry<'_>| {
            if let Some(record) = recorder.record(line, entry) {
                order.push(&record, entry.is_indented());
            }
        };
        let mut joiner = Joiner::default();
        let margin = block
            .lines
            .iter()
            .map(|line| line.indent)
            .min()
            .unwrap_or(0);
        // The indentation of the line whose value klog has left open.
        let mut open = None;
        for Line {
            number,
            text,
            indent,
            ..
        } in &block.lines
        {
            // The journal indents the further lines of a message to where its text starts.
            let is_further = indent - margin >= 16 && !shape::is_log(text);
            if is_further || open.is_some_and(|open| indent > open) {
                give(*number, Entry::bare(&format!("\t{text}")));
            } else {
                open = text.ends_with("=<").then_some(indent);
                joiner.push(*number, text, &mut give);
            }
        }
        joiner.finish(&mut give);
        order.finish();
    }
    reading.assumptions.extend(recorder.clock.assumptions());
}

/// Whether a large text is a log that needs no repair.
pub(super) fn is_plain_log(text: &str) -> bool {
    let lines = text
        .lines()
        .filter(|line| !line.starts_with([' ', '\t']) && !line.is_empty());
    let (logs, others): (Vec<&str>, Vec<&str>) = lines.partition(|line| shape::is_log(line));
    let is_by_hand = |line: &&str| {
        line.starts_with(markup::FENCE)
            || Prompt::parse(line).is_some()
            || shape::of(line) >= Shape::Telling
    };
    logs.len() > 8
        && others.len() <= 1 + logs.len() / 50
        && !others.iter().any(is_by_hand)
        && !head(text, SURVEY_BYTES).contains("&quot;")
}

/// What wrote a block, with what the tables of the paste add to a bare id.
fn origin(block: &Block, snapshot: Option<&Snapshot>) -> Option<Origin> {
    let Origin::Container(log) = block.origin.as_ref()? else {
        return block.origin.clone();
    };
    let refusals = [
        "FATA[",
        "Error from server",
        "Unable to connect to the server",
        "The connection to the server",
        "Error response from daemon",
        "Error: No such",
        "Error: no container",
    ];
    let is_refusal = |line: &Line| refusals.iter().any(|start| line.text.starts_with(start));
    if block.lines.len() <= 2 && block.lines.iter().any(is_refusal) {
        return None;
    }
    let listed = log.id.as_ref().zip(snapshot).and_then(|(id, snapshot)| {
        snapshot
            .containers
            .iter()
            .find(|container| container.id.same_as(id))
    });
    Some(Origin::Container(match listed {
        Some(container) => ContainerLog {
            name: container.name.clone(),
            id: Some(container.id.clone()),
            pod: container.pod.clone(),
            attempt: container.attempt,
        },
        None => log.clone(),
    }))
}
