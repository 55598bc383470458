//! Joins the lines that a terminal or a mail program wrapped.
//!
//! A terminal cuts at its edge, in the middle of a word, so all its cut lines are equally wide.
//! Other programs break between words and drop the space.

use std::collections::HashMap;

use super::markup::FENCE;
use super::prompt::Prompt;
use super::vocabulary;
use crate::commands::Line;
use crate::text::header;
use crate::text::likeness::{self, Likeness};
use crate::text::lines::{MAX_LINE, head};
use crate::text::marker::Marker;
use crate::text::prefix::{self, Form};
use crate::text::shape::{self, Shape};

/// Quotes are counted only this far into a line, which keeps the cost of joining linear.
const LONGEST_CHECKED: usize = 8192;
/// Nothing wraps at fewer columns.
const NARROWEST: usize = 40;
/// The margin of mail. Narrower lines that are equally wide are so by chance, unless logs set it.
const MAIL: usize = 70;
/// No program that breaks lines between words leaves them wider than this.
const WIDEST_WORD_WRAP: usize = 160;

/// What a line is, as far as wrapping goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// The journal's or the kernel's prefix, which every line of such a log has.
    Prefix,
    /// Another kind of log line.
    Log,
    Row,
    Prompt,
    /// A fence, an elision, or one of journalctl's explanations.
    Mark,
    Other,
}

struct Measured {
    line: Line,
    start: Start,
    /// In characters, less the indentation that all of its paragraph has.
    width: usize,
    indent: usize,
    /// The width of the widest log line or row of its paragraph.
    widest: usize,
    /// The width of the widest line of its paragraph that could have been broken between words.
    margin: usize,
}

/// A line's end, and the line below it, which starts nothing of its own.
struct Break<'a> {
    last: &'a Measured,
    next: &'a Measured,
}

/// How a paste was wrapped.
struct Margins {
    /// The widths at which a terminal cut it.
    edges: Vec<usize>,
    /// Those of them at which rows of an unknown table do not just happen to end.
    sure_edges: Vec<usize>,
    is_between_words: bool,
}

pub(super) fn join(lines: Vec<Line>) -> Vec<Line> {
    let lines = measure(lines);
    let margins = Margins::of(&lines);
    let mut joined: Vec<Line> = Vec::new();
    let mut first = Start::Other;
    for (index, next) in lines.iter().enumerate() {
        let at = index
            .checked_sub(1)
            .and_then(|index| Break::new(&lines[index], next));
        let open = joined
            .last_mut()
            .filter(|open| open.text.len() < MAX_LINE && !starts_alike(open, &next.line));
        if let (Some(at), Some(open)) = (at, open)
            && let Some(lost_space) = margins.rejoin(&at, first, &open.text)
        {
            let spaces = next
                .indent
                .max(usize::from(lost_space && !open.text.ends_with(' ')));
            open.text.extend(std::iter::repeat_n(' ', spaces));
            open.text.push_str(&next.line.text);
        } else {
            first = next.start;
            joined.push(next.line.clone());
        }
    }
    for line in &mut joined {
        line.text.truncate(line.text.trim_end().len());
    }
    joined
}

fn measure(lines: Vec<Line>) -> Vec<Measured> {
    let measured = |line| Measured {
        start: start(&line),
        width: 0,
        indent: 0,
        widest: 0,
        margin: 0,
        line,
    };
    let mut lines: Vec<Measured> = lines.into_iter().map(measured).collect();
    let is_one_paragraph = |a: &Measured, b: &Measured| {
        !b.line.after_blank && a.start != Start::Mark && b.start != Start::Mark
    };
    for paragraph in lines.chunk_by_mut(is_one_paragraph) {
        let left = paragraph
            .iter()
            .map(|each| each.line.indent)
            .min()
            .unwrap_or(0);
        for each in paragraph.iter_mut() {
            each.indent = each.line.indent - left;
            each.width = each.indent + each.line.text.chars().count();
        }
        let printed = paragraph
            .iter()
            .filter(|each| matches!(each.start, Start::Prefix | Start::Log | Start::Row));
        let widest = printed.map(|each| each.width).max().unwrap_or(0);
        let is_printed = |each: &&Measured| {
            each.start != Start::Other || shape::of(&each.line.text) < Shape::Sentence
        };
        let breakable = paragraph
            .iter()
            .filter(|each| each.line.text.contains(' '))
            .filter(is_printed);
        let margin = breakable.map(|each| each.width).max().unwrap_or(0);
        for each in paragraph.iter_mut() {
            (each.widest, each.margin) = (widest, margin);
        }
    }
    lines
}

fn start(line: &Line) -> Start {
    let text = line.text.trim_end();
    match prefix::of_line(text).map(|entry| entry.form) {
        Some(Form::Journal | Form::Kernel) => Start::Prefix,
        _ if shape::is_log(text) && header::source_line(text).is_none() => Start::Log,
        _ if text == FENCE || line.is_elision() || Marker::parse(text).is_some() => Start::Mark,
        _ if Prompt::shell(text).or_else(|| Prompt::sign(text)).is_some() => Start::Prompt,
        _ if shape::is_row(text) => Start::Row,
        _ => Start::Other,
    }
}

/// Two lines of one program, which may well be as long as each other.
fn starts_alike(a: &Line, b: &Line) -> bool {
    a.text
        .get(..8)
        .is_some_and(|start| b.text.starts_with(start))
}

impl Margins {
    fn of(lines: &[Measured]) -> Margins {
        let breaks = lines
            .windows(2)
            .filter_map(|pair| Break::new(&pair[0], &pair[1]));
        let mut by_width: HashMap<usize, Vec<Break<'_>>> = HashMap::new();
        for at in breaks.clone().filter(Break::may_be_at_edge) {
            by_width.entry(at.last.width).or_default().push(at);
        }
        by_width.retain(|_, breaks| match breaks.len() {
            1 => false,
            2 => !breaks
                .iter()
                .any(|at| at.awaits_more() || at.next.indent >= 8),
            _ => true,
        });
        let is_sure = |breaks: &[Break<'_>]| {
            let ends = breaks
                .iter()
                .filter(|at| at.next.width < at.last.width)
                .count();
            ends >= 2 && 6 * ends >= breaks.len()
        };
        // A space at the edge is often trimmed, so one column less still counts as reaching it.
        let filled =
            breaks.filter(|at| at.fills_margin() && !at.starts_message() && at.next.indent == 0);
        let (full, short): (Vec<_>, Vec<_>) =
            filled.partition(|at| at.last.width + 1 >= at.last.margin);
        Margins {
            edges: by_width.keys().copied().collect(),
            sure_edges: by_width
                .iter()
                .filter(|(_, at)| is_sure(at))
                .map(|(width, _)| *width)
                .collect(),
            is_between_words: short.len() >= 2 && 2 * short.len() >= full.len(),
        }
    }

    /// Whether a space was lost at a break. None if the two lines do not belong together.
    fn rejoin(&self, at: &Break<'_>, first: Start, open: &str) -> Option<bool> {
        let width = at.last.width;
        let is_printed = || first != Start::Other || shape::of(open) == Shape::Machine;
        let is_edge = |width| {
            self.sure_edges.contains(&width)
                || self.edges.contains(&width)
                    && (first != Start::Other || shape::of(open) != Shape::Unsure)
        };
        if self.is_between_words {
            let goes_on = at.fills_margin()
                && is_printed()
                && at.next.indent < 2
                && !at.is_prose()
                && (!at.starts_message() || at.awaits_more());
            return (goes_on || at.goes_on(first, open)).then(|| !at.is_in_long_word());
        }
        if at.may_be_at_edge() && is_edge(width) {
            return Some(at.is_between_words());
        }
        if is_edge(width + 1) && width + 1 >= at.last.widest && is_printed() && !at.starts_message()
        {
            return Some(true);
        }
        let is_cut =
            (width == 80 || width >= 100) && width >= at.last.widest || at.is_in_long_word();
        at.goes_on(first, open)
            .then(|| !is_cut || at.is_between_words() || at.awaits_more())
    }
}

impl<'a> Break<'a> {
    fn new(last: &'a Measured, next: &'a Measured) -> Option<Self> {
        let is_open =
            next.start == Start::Other && !next.line.after_blank && last.start != Start::Mark;
        let is_next_string = last.line.text.trim_end().ends_with(['[', ','])
            && next.line.text.starts_with('"')
            && last.line.text.starts_with('"');
        // The lines of a value of klog's are joined later, with their line ends.
        let is_value = last.line.text.trim_end().ends_with("=<");
        let is_rule = next.line.text.starts_with("---") || next.line.text.starts_with("===");
        (is_open
            && !is_next_string
            && !is_value
            && !is_rule
            && !starts_alike(&last.line, &next.line))
        .then_some(Break { last, next })
    }

    fn text(&self) -> &str {
        self.next.line.text.trim_end()
    }

    /// The openers that are not also found in the middle of a message.
    fn starts_message(&self) -> bool {
        shape::has_opener(self.text())
            && self
                .text()
                .starts_with(['E', 'W', 'I', 'D', 'T', 'J', '[', '+'])
            || self.text().starts_with(", error: exit")
    }

    fn may_be_at_edge(&self) -> bool {
        let Break { last, next } = self;
        last.width >= NARROWEST.max(last.widest).max(next.width)
            && (last.widest > 0 || last.width >= MAIL)
            && (next.indent < 8 || last.start != Start::Prefix)
            && !self.starts_message()
    }

    /// The width that the last line would have had with the next word on it.
    fn unbroken_width(&self) -> usize {
        self.last.width + 1 + self.text().chars().take_while(|c| *c != ' ').count()
    }

    /// Whether the next word did not fit on the last line.
    fn fills_margin(&self) -> bool {
        self.unbroken_width() > self.last.margin.max(MAIL) && self.last.margin <= WIDEST_WORD_WRAP
    }

    fn awaits_more(&self) -> bool {
        let is_address = self
            .text()
            .starts_with(|c: char| c.is_ascii_digit() || c == '/');
        self.last.line.text.trim_end().ends_with([':', ',']) && !is_address
    }

    fn is_prose(&self) -> bool {
        let text = self.text();
        match shape::of(text) {
            Shape::Personal => true,
            Shape::Sentence | Shape::Telling
                if text.contains(['=', '/']) && !text.contains('`') =>
            {
                false
            }
            Shape::Sentence | Shape::Telling => {
                text.starts_with(char::is_uppercase)
                    || text.starts_with(['*', '#'])
                    || text.ends_with(':') && !self.fills_margin()
            }
            _ => false,
        }
    }

    /// Whether the next line is the rest of the open one, although no margin shows it.
    fn goes_on(&self, first: Start, open: &str) -> bool {
        let (Break { last, next }, text) = (self, self.text());
        if first == Start::Prompt {
            return open.trim_end().ends_with('\\');
        }
        let is_filled = self.unbroken_width() >= last.widest.clamp(NARROWEST + 5, MAIL);
        let is_own_line = next.indent > 4
            || !text.contains(char::is_alphanumeric)
            || Prompt::parse(text).is_some();
        if !is_filled
            || is_own_line
            || self.is_prose()
            || self.starts_message() && !self.awaits_more()
        {
            return false;
        }
        let open = head(open, LONGEST_CHECKED);
        let is_unclosed = open.matches('"').count() % 2 == 1
            || open.matches('(').count() > open.matches(')').count();
        // A password below a line of a log would pass the sieve as the end of that line.
        if !is_unclosed && likeness::may_be_credential(text) {
            return false;
        }
        let reaches_margin =
            self.unbroken_width() >= last.widest && next.width <= last.widest.max(last.width) + 20;
        // `wal: sync duration …` and `panic: …` are lines of their own.
        let names_its_source = text.split(' ').next().is_some_and(|word| {
            word.ends_with(':') && word.len() < 12 && !word.contains(['/', '.'])
                || word.contains(".go:")
        });
        let reads_on = reaches_margin
            && !text.starts_with(char::is_uppercase)
            && !names_its_source
            && !shape::has_opener(text);
        match first {
            Start::Prefix => is_unclosed || self.awaits_more() || reads_on,
            // A program prints its last error bare, often just below a routine line.
            Start::Log if open.starts_with('I') && likeness::of(text) <= Likeness::Failure => {
                is_unclosed
            }
            Start::Log => is_unclosed || reads_on,
            Start::Row => is_unclosed,
            _ => is_unclosed && !shape::has_opener(text) && shape::of(open) == Shape::Machine,
        }
    }

    /// Even programs that break between words cut one that is longer than a line.
    fn is_in_long_word(&self) -> bool {
        let tail = self.last.line.text.rsplit(' ').next().unwrap_or_default();
        let head = self.text().split(' ').next().unwrap_or_default();
        self.last.width == self.last.margin
            && tail.len() > 20
            && tail.len() + head.len() > self.last.width
            && !self.awaits_more()
    }

    fn is_between_words(&self) -> bool {
        vocabulary::are_two_words(&self.last.line.text, self.text())
    }
}
