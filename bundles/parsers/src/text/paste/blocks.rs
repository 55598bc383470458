//! Sorts the lines of a paste into command output, excerpts of logs, and prose.

use inquest_model::Origin;
use inquest_model::footprint;

use super::markup::{FENCE, PROSE};
use super::prompt::Prompt;
use crate::calendar::{Side, Stamp};
use crate::commands::{self, Invocation, Line, Output};
use crate::text::marker::Marker;
use crate::text::prefix::{self, Form};
use crate::text::shape::{self, Shape};
use crate::text::{Context, Reading, Survey};

/// The lines between two prompts or pieces of prose, less those that became snapshot.
#[derive(Default)]
pub(super) struct Block {
    /// The node that its prompt names.
    pub node: Option<String>,
    /// What its command says wrote it.
    pub origin: Option<Origin>,
    /// Whether it follows a prompt whose command prints logs or state, and never a file's content.
    pub shows_state: bool,
    pub lines: Vec<Line>,
}

pub(super) struct Sorted {
    pub blocks: Vec<Block>,
    pub survey: Survey,
    /// The memory that was added to the snapshots, at most.
    pub footprint: u64,
    /// Whether there was no prompt, elision or prose, so that the text seems to be unedited.
    pub is_untouched: bool,
    /// The lines that became snapshot.
    pub output_lines: usize,
    /// The lines of prose, and the commands that stand without a prompt as in a script.
    pub by_hand: usize,
}

impl Sorted {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty() && self.output_lines == 0
    }
}

/// What a line is, by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Fence,
    Prompt,
    Log,
    Text(Shape),
}

struct Sorter<'a> {
    context: &'a Context<'a>,
    reading: &'a mut Reading,
    sorted: Sorted,
    block: Block,
    command: Option<Invocation>,
    /// The host that `ssh` or `oc debug` opened a shell on, for the prompts that name none.
    remote: Option<String>,
    subject: Option<String>,
    in_fence: bool,
    has_prose: bool,
    last: Last,
}

/// What the line before was.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Prose,
    /// A prompt, an opening fence, or the start of a file that has no prose.
    Opening,
    /// A table or a journal, which unprefixed lines are no part of.
    Closed,
    /// Output that may go on in any form.
    Open,
}

/// Adds what the commands show to the snapshots, and gives the rest of the programs' lines back.
pub(super) fn sort(lines: &[Line], context: &Context<'_>, reading: &mut Reading) -> Sorted {
    let kinds: Vec<Kind> = lines.iter().map(kind).collect();
    let has_prose = kinds
        .iter()
        .any(|kind| matches!(kind, Kind::Text(shape) if *shape >= Shape::Sentence));
    let mut sorter = Sorter {
        context,
        reading,
        sorted: Sorted {
            blocks: Vec::new(),
            survey: Survey::default(),
            footprint: 0,
            is_untouched: true,
            output_lines: 0,
            by_hand: 0,
        },
        block: Block::default(),
        command: None,
        remote: None,
        subject: None,
        in_fence: false,
        has_prose,
        last: if has_prose && context.origin == Origin::Text {
            Last::Prose
        } else {
            Last::Opening
        },
    };
    let (mut index, mut output_end) = (0, 0);
    while let Some(line) = lines.get(index) {
        if output_end <= index {
            let boundary = kinds[index..]
                .iter()
                .position(|kind| matches!(kind, Kind::Fence | Kind::Prompt));
            output_end = boundary.map_or(lines.len(), |distance| index + distance);
        }
        let mut taken = 1;
        match kinds[index] {
            Kind::Fence => sorter.fence(lines.get(index + 1)),
            Kind::Prompt => sorter.prompt(&line.text),
            Kind::Log => sorter.log(line),
            Kind::Text(shape) => {
                let is_whole_file = output_end == lines.len()
                    && (index == 0 || sorter.sorted.is_untouched && line.text.starts_with("-----"));
                match sorter.output(&lines[index..output_end], is_whole_file) {
                    Some(lines) => taken = lines,
                    None => {
                        let before = index.checked_sub(1).map(|index| &lines[index]);
                        sorter.text(
                            line,
                            shape,
                            before,
                            leads_to_log(&lines[index..], &kinds[index..]),
                        );
                    }
                }
            }
        }
        index += taken;
    }
    sorter.end_block();
    sorter.sorted
}

fn kind(line: &Line) -> Kind {
    if line.text == FENCE {
        Kind::Fence
    } else if line.text == PROSE {
        Kind::Text(Shape::Personal)
    } else if shape::is_log(&line.text) {
        Kind::Log
    } else if Prompt::parse(&line.text).is_some() {
        Kind::Prompt
    } else {
        Kind::Text(shape::of(&line.text))
    }
}

/// Whether a log line follows within a few lines, with no blank line or prose before it.
fn leads_to_log(lines: &[Line], kinds: &[Kind]) -> bool {
    let below = lines
        .iter()
        .zip(kinds)
        .skip(1)
        .take(8)
        .take_while(|(line, _)| !line.after_blank);
    below
        .map(|(_, kind)| *kind)
        .find(|kind| *kind != Kind::Text(Shape::Unsure))
        == Some(Kind::Log)
}

impl Sorter<'_> {
    fn end_block(&mut self) {
        let block = std::mem::take(&mut self.block);
        if !block.lines.is_empty() {
            self.sorted.blocks.push(block);
        }
        self.command = None;
    }

    fn fence(&mut self, next: Option<&Line>) {
        // An excerpt may start inside a fence, so that the first one closes.
        let ends_output = matches!(self.last, Last::Open | Last::Closed)
            && next.is_none_or(|next| next.after_blank);
        self.in_fence = !self.in_fence && !ends_output;
        // A command is often given above the fence that holds its output.
        if !self.in_fence || !self.block.lines.is_empty() {
            self.end_block();
        }
        self.last = if self.in_fence {
            Last::Opening
        } else {
            Last::Prose
        };
        self.sorted.is_untouched = false;
    }

    fn prompt(&mut self, text: &str) {
        let Some(prompt) = Prompt::parse(text) else {
            return;
        };
        self.end_block();
        let command = Invocation::parse(prompt.command);
        let host = command
            .host
            .as_deref()
            .or(prompt.host)
            .or(self.remote.as_deref())
            .map(str::to_owned);
        if command.program().is_empty() && command.host.is_some() {
            self.remote.clone_from(&command.host);
        } else if prompt.host.is_some() || command.program() == "exit" {
            self.remote = None;
        }
        // What the API says is not about the machine that asked.
        if let Some(host) = host.filter(|_| !command.asks_api()) {
            self.block.node = (self.context.node_of)(&host);
            self.sorted.survey.shell_hosts.insert(host);
        }
        let has_sign = prompt.command != text.trim();
        self.sorted.by_hand += usize::from(!has_sign);
        self.block.origin = prompt.origin.or_else(|| command.origin());
        self.block.shows_state = has_sign && (self.block.origin.is_some() || command.shows_state());
        // `watch` shows the time at the end of its heading.
        if let Some((now, "")) = text
            .rsplit_once(": ")
            .and_then(|(_, end)| Stamp::ctime(end))
        {
            self.sorted.survey.hints.local(&now, Side::Around);
        }
        self.command = Some(command);
        (self.last, self.subject) = (Last::Opening, None);
        self.sorted.is_untouched = false;
    }

    fn log(&mut self, line: &Line) {
        let in_container = matches!(self.block.origin, Some(Origin::Container(_)));
        let is_journal =
            prefix::of_line(&line.text).is_some_and(|entry| entry.form == Form::Journal);
        if in_container && line.after_blank && is_journal {
            self.end_block();
        }
        self.record(line);
        if is_journal {
            self.last = Last::Closed;
        }
    }

    fn record(&mut self, line: &Line) {
        self.last = Last::Open;
        // A commit's subject is a person's words, and its date is not the incident's.
        if self
            .command
            .as_ref()
            .is_some_and(|command| command.program() == "git")
        {
            return;
        }
        self.sorted.survey.line(&line.text);
        self.block.lines.push(line.clone());
    }

    fn output(&mut self, lines: &[Line], is_whole_file: bool) -> Option<usize> {
        let mut records = Vec::new();
        let taken = commands::read(&mut Output {
            file: self.context.file,
            lines,
            words: &lines.first()?.words(),
            is_whole_file,
            command: self.command.as_ref(),
            node: self.block.node.as_deref().unwrap_or(self.context.node),
            snapshots: &mut self.reading.snapshots,
            indexes: &mut self.reading.indexes,
            hints: &mut self.sorted.survey.hints,
            subject: &mut self.subject,
            records: &mut records,
        })?;
        let bytes = lines.iter().take(taken).map(|line| line.text.len()).sum();
        self.sorted.footprint += footprint::of_items(taken, bytes, self.context.file);
        // Keys and objects in YAML are read only to be passed over.
        let first = &lines[0].text;
        let is_key = first.starts_with("-----BEGIN ") && !first.contains("CERTIFICATE-");
        if !is_key && !first.starts_with("apiVersion:") && !first.starts_with("kind:") {
            self.sorted.output_lines += taken;
        }
        self.sorted.output_lines += records.len();
        self.block.lines.append(&mut records);
        self.last = Last::Closed;
        Some(taken)
    }

    fn text(&mut self, line: &Line, shape: Shape, before: Option<&Line>, leads_to_log: bool) {
        if line.is_elision() || line.text != PROSE && is_decoration(&line.text) {
            self.sorted.is_untouched &= !line.is_elision();
            return;
        }
        let origin = self.block.origin.as_ref().unwrap_or(&self.context.origin);
        let is_attached = match self.last {
            Last::Prose => false,
            Last::Opening => true,
            Last::Closed => self.sorted.is_untouched && (!line.after_blank || !self.has_prose),
            Last::Open => !line.after_blank || !self.has_prose,
        };
        let is_code = self.in_fence || line.indent >= 4;
        let ends_sentence = self.last == Last::Prose
            && !line.after_blank
            && before.is_some_and(|before| shape::is_unfinished(&before.text));
        let is_output = match shape {
            Shape::Machine => !ends_sentence,
            Shape::Unsure => !ends_sentence && (is_attached || is_code || leads_to_log),
            Shape::Sentence => {
                let is_inside = self.context.origin != Origin::Text
                    || leads_to_log
                    || self.last == Last::Opening;
                self.in_fence || matches!(origin, Origin::Container(_)) && is_attached && is_inside
            }
            Shape::Telling | Shape::Personal => false,
        };
        if is_output {
            return self.record(line);
        }
        self.sorted.by_hand += 1;
        // Programs print sentences too. One is never evidence, but it does not end their output.
        let is_within_output = self.in_fence
            || self.command.is_some() && !line.after_blank
            || line.indent > 0 && !line.after_blank && self.last != Last::Prose
            || shape == Shape::Unsure && !self.has_prose;
        if shape == Shape::Personal || !is_within_output {
            self.end_block();
            (self.last, self.remote) = (Last::Prose, None);
            self.sorted.is_untouched = false;
        }
    }
}

/// Rules, a pager's status, and journalctl's explanations.
fn is_decoration(text: &str) -> bool {
    !text.contains(char::is_alphanumeric)
        || text == "^C"
        || text.starts_with("time->")
        || text.starts_with("lines ") && text.split(' ').count() <= 3
        || Marker::parse(text).is_some()
}
