//! Parts the prompts, rows and log lines that a web page ran together on one line.

use super::markup::{FENCE, PROSE};
use super::prompt::Prompt;
use crate::commands::{self, Invocation, Line};
use crate::text::header::{BEFORE_FLAGS, Header};
use crate::text::lines::head;
use crate::text::prefix::{self, Entry, Form};
use crate::text::shape::{self, Shape};

/// How the parts of a bug report's form start.
const SECTIONS: [&str; 4] = [
    "Additional info:",
    "Expected results:",
    "Actual results:",
    "Steps to Reproduce:",
];

/// Of the text before a gap, no more than this is looked at, which keeps a long line's cost linear.
const LOOK_BACK: usize = 256;

/// What a part of a line starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Prefixed(Form),
    /// A program's own header.
    Headed,
    Prompt,
    Row,
    /// An unprefixed line of a program.
    Message,
    Fence,
    Prose,
}

pub(super) fn split(lines: Vec<Line>) -> Vec<Line> {
    let mut parted = Vec::with_capacity(lines.len());
    for line in lines {
        let text = without_label(&line.text);
        let parts = parts(text);
        if parts.len() == 1 && text.len() == line.text.len() {
            parted.push(line);
            continue;
        }
        let ends = parts
            .iter()
            .skip(1)
            .map(|(start, _)| *start)
            .chain([text.len()]);
        let mut after_blank = line.after_blank;
        let mut push = |text: &str| {
            let after_blank = std::mem::take(&mut after_blank);
            parted.push(Line {
                text: text.trim().to_owned(),
                after_blank,
                ..line
            });
        };
        for (&(start, part), end) in parts.iter().zip(ends) {
            let own = &text[start..end];
            let is_label =
                start == 0 && own.split_whitespace().count() <= 2 && shape::is_log(&text[end..]);
            match part {
                // Tools label each line: `12`, `web_1 |`, `master:`, `[pod/a/b]`.
                Part::Prose | Part::Message if is_label => {}
                Part::Prose if parts.len() > 1 && !shape::has_opener(own) => push(PROSE),
                Part::Prefixed(_) | Part::Headed if start > 0 => match trailing_prose(own) {
                    Some(prose) => [&own[..prose], PROSE].into_iter().for_each(&mut push),
                    None => push(own),
                },
                _ => push(own),
            }
        }
    }
    parted
}

/// A log line without the file name or line number that `grep` put before it.
fn without_label(text: &str) -> &str {
    if shape::is_log(text) {
        return text;
    }
    let is_dated = |rest: &&str| {
        let own = || Header::parse(rest).and_then(|header| header.stamp);
        !rest.starts_with(' ')
            && prefix::outermost(rest)
                .and_then(|entry| entry.stamp)
                .or_else(own)
                .is_some()
    };
    let first_word = text.split(' ').next().unwrap_or(text);
    let mut after_labels = first_word
        .match_indices(':')
        .take(2)
        .map(|(colon, _)| &text[colon + 1..]);
    after_labels.find(is_dated).unwrap_or(text)
}

/// Where each part starts.
fn parts(text: &str) -> Vec<(usize, Part)> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut parts = vec![(0, first_part(text, &words))];
    let (mut first_word, mut quotes) = (0, 0);
    for (index, word) in words.iter().enumerate() {
        let at = word.as_ptr().addr() - text.as_ptr().addr();
        let (start, current) = parts[parts.len() - 1];
        // Output that has no line end runs straight into the next prompt.
        let bracket = word
            .rfind('[')
            .filter(|_| word.contains('@'))
            .map(|bracket| at + bracket);
        let found = match bracket.filter(|at| *at > start && Prompt::shell(&text[*at..]).is_some())
        {
            Some(at) => Some((at, Part::Prompt)),
            None if index == first_word => None,
            None => {
                let gap = Gap {
                    current,
                    start: head(&text[start..at], LOOK_BACK),
                    before: &words[first_word..index],
                    in_quotes: quotes % 2 == 1,
                    is_run_together: parts.len() > 1,
                    text: &text[at..],
                    words: &words[index..],
                };
                gap.next_part().map(|part| (at, part))
            }
        };
        if let Some(found) = found {
            parts.push(found);
            (first_word, quotes) = (index, 0);
        }
        quotes += word.bytes().filter(|byte| *byte == b'"').count();
    }
    parts
}

fn first_part(text: &str, words: &[&str]) -> Part {
    if let Some(entry) = prefix::of_line(text) {
        Part::Prefixed(entry.form)
    } else if Header::parse(text).is_some() {
        Part::Headed
    } else if text == FENCE {
        Part::Fence
    } else if Prompt::shell(text).or_else(|| Prompt::sign(text)).is_some() {
        Part::Prompt
    } else if commands::starts(words) {
        Part::Row
    } else if shape::has_opener(text) || shape::of(head(text, 160)) == Shape::Machine {
        Part::Message
    } else {
        Part::Prose
    }
}

/// The white space between two words.
struct Gap<'a> {
    current: Part,
    /// How the current part starts, and its words up to here.
    start: &'a str,
    before: &'a [&'a str],
    in_quotes: bool,
    /// Whether the line has been cut already.
    is_run_together: bool,
    /// The rest of the line, and its words.
    text: &'a str,
    words: &'a [&'a str],
}

impl Gap<'_> {
    /// The part that starts here, if one does.
    fn next_part(&self) -> Option<Part> {
        if self.current == Part::Fence {
            return Some(first_part(self.text, self.words));
        }
        if self.word() == FENCE {
            return Some(Part::Fence);
        }
        if self.is_run_together
            && SECTIONS
                .iter()
                .any(|section| self.text.starts_with(section))
        {
            return Some(Part::Prose);
        }
        if let Some(entry) = prefix::outermost(self.text).filter(|entry| self.starts_entry(entry)) {
            return Some(Part::Prefixed(entry.form));
        }
        if self.starts_prompt() {
            return Some(Part::Prompt);
        }
        match self.current {
            Part::Prefixed(_) => None,
            _ if starts_with_header(self.text) => self.starts_headed().then_some(Part::Headed),
            Part::Headed => None,
            _ if self.starts_row() => Some(Part::Row),
            Part::Prompt => self.output_of_command(),
            _ => None,
        }
    }

    fn word(&self) -> &str {
        self.words.first().unwrap_or(&"")
    }

    fn last(&self) -> &str {
        self.before.last().unwrap_or(&"")
    }

    /// After a colon, prose starts pasted output, but a log message only quotes something.
    fn follows_colon(&self) -> bool {
        self.last().ends_with([':', '='])
    }

    fn starts_entry(&self, entry: &Entry<'_>) -> bool {
        let is_tagged = entry.host.is_some() && entry.program.is_some();
        let is_sure = entry.chunk.is_some()
            || (is_tagged || entry.stamp.is_some())
                && (entry.pid.is_some()
                    || entry.form == Form::Journal && entry.program == Some("kernel"));
        match self.current {
            Part::Prefixed(form) => {
                // A prefix may wrap another, which then follows it directly.
                let has_text = || {
                    self.before.len() > 8
                        || prefix::of_line(self.start)
                            .is_some_and(|own| !own.text.trim().is_empty())
                };
                form == entry.form && (is_sure || is_tagged || form == Form::Kernel) && has_text()
            }
            Part::Headed => is_sure && !self.follows_colon(),
            Part::Message => is_sure && (!self.follows_colon() || self.before.len() <= 2),
            Part::Prompt | Part::Row | Part::Fence => {
                is_sure || is_tagged || entry.form == Form::Kernel
            }
            Part::Prose => is_sure || self.follows_colon() && entry.program.is_some(),
        }
    }

    fn starts_prompt(&self) -> bool {
        let word = self.word();
        // Such a prompt has spaces of its own.
        let is_within_prompt =
            self.current == Part::Prompt && !self.start.contains(['#', '$', '%']);
        match self.words {
            _ if is_within_prompt => false,
            ["$" | "#", program, ..] => {
                let is_quoted =
                    self.current != Part::Prose && (self.in_quotes || self.follows_colon());
                !is_quoted && Invocation::is_program(program)
            }
            _ => {
                (word.ends_with(['#', '$']) || word.contains('@') && self.current != Part::Prompt)
                    && Prompt::shell(self.text).is_some()
            }
        }
    }

    fn starts_headed(&self) -> bool {
        let is_label = || self.before.len() <= 2 && !self.start.contains(char::is_uppercase);
        match self.current {
            Part::Headed => {
                // logrus has its level after its time.
                let is_own_field =
                    self.word().starts_with("level=") && !self.start.starts_with("level=");
                !self.follows_colon() && !self.in_quotes && self.before.len() > 3 && !is_own_field
            }
            // An event's message may quote a log.
            Part::Row if self.before.iter().take(10).any(|word| *word == "Warning") => false,
            Part::Message => {
                !self.follows_colon() && !self.in_quotes && (self.is_run_together || is_label())
            }
            Part::Row => true,
            Part::Prose => self.follows_colon() || self.last().ends_with(['.', ')']) || is_label(),
            Part::Prompt => true,
            _ => false,
        }
    }

    fn starts_row(&self) -> bool {
        let may_start = match self.current {
            Part::Prose => {
                self.follows_colon()
                    || self.word() == "Warning"
                    || !self.word().contains(char::is_lowercase) && self.word().len() > 2
            }
            Part::Prompt => self.before.len() >= 2,
            Part::Row => true,
            _ => false,
        };
        // The end of one row can look like a whole row of another table.
        may_start
            && commands::starts(self.words)
            && (self.current != Part::Row || commands::starts(self.before))
    }

    /// Arguments are rarely capitalised, and output mostly is.
    fn output_of_command(&self) -> Option<Part> {
        let word = self.word().trim_start_matches('(');
        let in_quotes = self.in_quotes || self.start.matches('\'').count() % 2 == 1;
        let is_argument = self.last().starts_with('-')
            || self.last().ends_with("grep")
            || word.contains('=')
            || in_quotes;
        let is_output = word.starts_with(char::is_uppercase) || shape::has_opener(self.text);
        if is_argument || !is_output || self.words.len() < 3 || !self.start.contains(['#', '$']) {
            return None;
        }
        let is_unknown_table = !word.contains(char::is_lowercase) && !shape::has_opener(self.text);
        Some(if is_unknown_table {
            Part::Prose
        } else {
            Part::Message
        })
    }
}

/// The headers that cannot be a date or a field within a message.
fn starts_with_header(text: &str) -> bool {
    let starts = [
        BEFORE_FLAGS,
        "time=\"",
        "level=",
        "{\"level\":",
        "FATA[",
        "ERRO[",
        "WARN[",
        "INFO[",
        "type=",
    ];
    let is_distinct = match text.as_bytes() {
        [b'I' | b'W' | b'E' | b'F', b'0' | b'1', ..] | [b'2', b'0', _, _, b'/', ..] => true,
        // capnslog
        [b'2', b'0', ..] => head(text, 32).contains(" | "),
        // keepalived
        [b'A'..=b'Z', _, _, b' ', b'A'..=b'Z', _, _, b' ', ..] => true,
        _ => starts.iter().any(|start| text.starts_with(start)),
    };
    is_distinct && Header::parse(text).is_some()
}

/// Where a person's words start after a log line that was run together with them.
fn trailing_prose(text: &str) -> Option<usize> {
    let mut at = text.len() - prefix::of_line(text).map_or(text, |entry| entry.text).len();
    let (mut quotes, mut is_introduced) = (0, true);
    for word in text[at..].split_inclusive(' ') {
        if quotes % 2 == 0 && !is_introduced && shape::starts_telling(word) {
            return Some(at);
        }
        quotes += word.matches('"').count();
        // capnslog's severity `I` follows the time.
        is_introduced =
            word.ends_with(": ") || word.ends_with("] ") || at < 28 && text.contains(" I | ");
        at += word.len();
    }
    None
}
