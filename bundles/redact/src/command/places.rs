//! Finds the commands in a line of a log: after a word such as `COMMAND=` or `args:`, in a shell's
//! trace, in an exec URL, or where a program's name is followed by a flag.

use std::ops::Range;

use super::lists::Lists;
use super::programs::{CLIENTS, Program};
use super::reader::shell;
use super::reader::{Reader, is_flag, is_program, moved};
use super::{audit, kept};
use crate::found::Found;
use crate::marker::Kind;
use crate::values::{self, after_spaces};
use crate::vocabulary::{self, is_among};
use crate::{generated, names};

/// How names end whose value is a command, and those whose value is its arguments.
const COMMANDS: &str = "command cmd cmdline commandline entrypoint proctitle cmdend rawparams";
const ARGUMENTS: &str = "args arguments argv";
/// A command may follow these in a sentence.
const VERBS: &str = "exec execute executed executing running execsync";
/// What systemd says before the command that describes a transient unit.
const JOBS: &str = "started starting stopped stopping finished start - [systemd-run] CWD";
/// Where a command in a sentence ends.
const ENDS: &str = "failed returned exited timed finished completed because was has is";
/// Programs that print a file.
const PAGERS: &str = "cat head tail grep sed awk tee";
/// How far a flag may stand from its program.
const NEAR: usize = 4;

/// The search of one line.
pub struct Search<'s> {
    line: &'s [u8],
    lists: &'s mut Lists,
    /// The end of the last command, and how it left off.
    done: usize,
    last: Option<Reader>,
    /// Whether a string in double quotes is open at this offset.
    quotes: (usize, bool),
    /// The cues whose commands were read.
    pub spent: Vec<usize>,
    /// How many cues were only a part of some word, as `exec` is of `operationExecutor`.
    pub idle: usize,
    /// Whether the line is the trace of a command that prints a file.
    pub prints_file: bool,
}

impl<'s> Search<'s> {
    /// Starts with what needs no cue: a list or a command that goes on, or a shell's trace.
    pub fn new(line: &'s [u8], lists: &'s mut Lists, found: &mut Found) -> Search<'s> {
        let done = if lists.take(line, found) {
            line.len()
        } else {
            0
        };
        let mut search = Search {
            line,
            lists,
            done,
            last: None,
            quotes: (0, false),
            spent: Vec::new(),
            idle: 0,
            prints_file: false,
        };
        if done == 0
            && let Some(start) = traced(line)
        {
            search.trace(start, found);
        }
        search
    }

    /// Looks at the word around a cue.
    pub fn at(&mut self, at: usize, found: &mut Found) {
        if at >= self.done {
            self.read_at(at, found);
        }
        if at < self.done {
            self.spent.push(at);
        }
    }

    fn read_at(&mut self, at: usize, found: &mut Found) {
        let line = self.line;
        let word = names::around(line, at);
        let rest = &line[at..];
        if rest.starts_with(b"bin/") || rest.starts_with(b"exec/") {
            self.path(at, found);
        } else if matches!(rest, [b']' | b'~', b'#' | b'$', b' ', ..]) {
            self.read_to_the_end(at + 3, Reader::default(), found);
        } else if matches!(rest, [b'\'' | b'`' | b'"', b' ', ..]) {
            self.before_outcome(at, found);
        } else if rest.starts_with(b"EXECVE") || rest.starts_with(b"argc=") {
            audit::find_arguments(line, at, found);
            self.done = line.len();
        } else if rest.starts_with(b"Invoked with ") {
            self.module(at + b"Invoked with ".len(), found);
        } else if rest.starts_with(b"command continued) ") {
            self.read_to_the_end(
                at + b"command continued) ".len(),
                Reader::of_arguments(),
                found,
            );
        } else if rest.starts_with(b"command=")
            && matches!(line[..at], [.., b'?' | b'&'] | [.., b'0', b'2', b'6'])
        {
            self.query(at, found);
        } else if matches!(line.get(word.end), Some(b' '))
            && line[word.start].is_ascii_lowercase()
            && is_among(&line[word.clone()], CLIENTS)
        {
            self.in_sentence(word.start, false, found);
        } else {
            self.named(word, found);
        }
    }

    /// What follows a name such as `cmd`, `Args` or `ExecStart`.
    fn named(&mut self, word: Range<usize>, found: &mut Found) {
        let (line, name) = (self.line, &self.line[word.clone()]);
        let is_arguments = names::ends_with_any(name, ARGUMENTS);
        // systemd names the setting in a sentence: `has no ExecStart=, …`, `one ExecStart= setting`.
        let is_unit = name.starts_with(b"Exec")
            && matches!(line[word.end..], [b'=', ..])
            && ![&b"=, "[..], b"= setting", b"= process", b"= and ", b"= or "]
                .iter()
                .any(|it| line[word.end..].starts_with(it));
        let is_command = is_arguments || is_unit || names::ends_with_any(name, COMMANDS);
        // `KUBELET_EXTRA_ARGS=` and `--kubelet-args=` are judged as variables and flags are.
        let is_setting = name.starts_with(b"-") || name.starts_with(b"KUBELET_");
        if is_setting || !is_command && !is_among(name, VERBS) {
            self.idle += usize::from(!is_setting);
            return;
        }
        let mut from = word.end;
        for glue in [&b" line"[..], b"[]", b"\"", b"'"] {
            from += if line[from..].starts_with(glue) {
                glue.len()
            } else {
                0
            };
        }
        let is_assigned = matches!(line.get(from), Some(b':' | b'='));
        let is_tight = line.get(from) == Some(&b'=');
        from = after_spaces(line, from + usize::from(is_assigned));
        if name == b"ExecSync" && !is_assigned {
            // `ExecSync ID 'COMMAND'`
            from = after_spaces(
                line,
                from + line[from..]
                    .iter()
                    .take_while(|b| b.is_ascii_hexdigit())
                    .count(),
            );
        }
        let reader = match is_arguments {
            true => self.reader_of_arguments(word.start, from),
            false => Reader::default(),
        };
        let rest = &line[from..];
        let list = ["[]string{", "'[", "["]
            .into_iter()
            .find(|it| rest.starts_with(it.as_bytes()));
        match (rest, list) {
            ([] | [b'['] | [b'|' | b'>', ..], _) if is_command && is_assigned && rest.len() < 3 => {
                self.lists.open(line, word.start, is_arguments);
            }
            _ if shell::is_marker(rest) || rest.starts_with(b"[USER=") => {}
            ([b'[', b'\\', ..] | [b'\\' | b'{', ..], _) => {}
            (_, Some(opening)) if is_command || self.has_flag(from + 1) => {
                let (start, mut reader) = (from + opening.len(), reader);
                let closer = if opening.ends_with('{') { b'}' } else { b']' };
                let mut hide = |place| found.add(place, Kind::Argument);
                let hide = &mut moved(&mut hide, start);
                self.done = start + shell::read_list(&line[start..], closer, &mut reader, hide);
                self.last = Some(reader);
                self.lists.ran(line, word.start, reader, is_arguments);
            }
            ([b'(', ..], _) if name.starts_with(b"CMD") => {
                let end = line.len() - usize::from(line.ends_with(b")") && rest.len() > 1);
                self.read(from + 1..end, reader, found);
            }
            ([b'"' | b'\'', ..], _)
                if is_command || name == b"ExecSync" || self.has_flag(from + 1) =>
            {
                let place = self.string(from);
                if is_command || name == b"ExecSync" || self.looks_like_command(place.start) {
                    self.read(place, reader, found);
                }
            }
            _ if is_tight && is_command => match audit::hex_length(rest) {
                Some(length) => found.add(from..from + length, Kind::HexCommand),
                None if is_unit => self.read_to_the_end(
                    from + rest.iter().take_while(|b| b"-@+!".contains(b)).count(),
                    reader,
                    found,
                ),
                None if is_among(name, "proctitle argv _raw_params")
                    || names::is_variable(name) =>
                {
                    self.read_to_the_end(from, reader, found);
                }
                None => self.in_sentence(from, true, found),
            },
            _ if is_arguments && is_assigned && is_flag(rest) => {
                let end = self.end_of_quoted_line(from);
                self.read(from..end, reader, found);
            }
            _ => self.in_sentence(from, is_assigned && is_command, found),
        }
    }

    /// Arguments belong to the command just before them, or start with their program.
    fn reader_of_arguments(&mut self, name: usize, from: usize) -> Reader {
        let first = values::words(self.line, from)
            .find(|it| self.line[it.clone()].iter().any(u8::is_ascii_alphabetic));
        let first = &self.line[first.unwrap_or_default()];
        let first = first.strip_prefix(b"[").unwrap_or(first);
        match self
            .last
            .filter(|_| name < self.done + 4)
            .or(self.lists.program())
        {
            Some(reader) => reader,
            None if first.starts_with(b"/") || Program::named(first) != Program::Other => {
                Reader::default()
            }
            None if is_among(first, CLIENTS) => Reader::default(),
            None => Reader::of_arguments(),
        }
    }

    /// A program by its path, as `ps`, `systemctl status` and systemd's own lines show it.
    fn path(&mut self, at: usize, found: &mut Found) {
        let line = self.line;
        let is_inner = |b: &&u8| names::is_name_byte(**b) || **b == b'/';
        let start = at
            - line[..at]
                .iter()
                .rev()
                .take(256)
                .take_while(is_inner)
                .count();
        let end = at + line[at..].iter().take(256).take_while(is_inner).count();
        if line[start] != b'/' || line.get(end) != Some(&b' ') || start < self.done {
            return;
        }
        let before = line[..start].trim_ascii_end();
        let before = &before[before.len().saturating_sub(24)..];
        let before = before.rsplit(|b| *b == b' ').next().unwrap_or_default();
        let is_time = before.contains(&b':') && before.last().is_some_and(u8::is_ascii_digit);
        let is_pid = !before.is_ascii() && before.last().is_some_and(u8::is_ascii_digit);
        if is_among(before, JOBS) || is_time || is_pid || before == b"\\_" {
            self.read_to_the_end(start, Reader::default(), found);
        } else {
            self.in_sentence(start, false, found);
        }
    }

    /// `'a b c' returned 1`, where `at` is the closing quote.
    fn before_outcome(&mut self, at: usize, found: &mut Found) {
        let from = self.done.max(at.saturating_sub(4096));
        let Some(start) =
            memchr::memrchr(self.line[at], &self.line[from..at]).map(|it| from + it + 1)
        else {
            return;
        };
        let first = &self.line[values::words(self.line, start).next().unwrap_or_default()];
        if is_program(first) && !vocabulary::is_phrase(first) && !first.ends_with(b":") {
            self.read(start..at, Reader::default(), found);
        }
    }

    /// Ansible's `Invoked with name=value …`. The module's arguments are a program's.
    fn module(&mut self, mut at: usize, found: &mut Found) {
        let (line, mut reader) = (self.line, Reader::of_arguments());
        let mut hide = |place| found.add(place, Kind::Argument);
        while at < line.len() {
            let (end, _) = shell::word_end(line, at);
            let name =
                kept::name_length(&line[at..end]).map_or(&line[..0], |it| &line[at..=at + it]);
            if is_among(name, "_raw_params= cmd=") {
                at += name.len();
                reader.restart();
            } else if is_among(
                name,
                "_uses_shell= stdin= chdir= argv= creates= executable=",
            ) {
                reader = Reader::of_arguments();
            }
            shell::read(&line[at..end], &mut reader, &mut moved(&mut hide, at));
            at = after_spaces(line, end);
        }
        self.done = line.len();
    }

    /// `?command=a&command=b`
    fn query(&mut self, mut at: usize, found: &mut Found) {
        let (line, mut reader) = (self.line, Reader::default());
        let mut hide = |place| found.add(place, Kind::Argument);
        while line[at..].starts_with(b"command=") {
            let start = at + b"command=".len();
            let length = line[start..]
                .iter()
                .take_while(|b| !b"&\"' \\".contains(b))
                .count();
            let word = line[start..start + length]
                .iter()
                .map(|b| if *b == b'+' { b' ' } else { *b });
            shell::escaped_word(
                &Vec::from_iter(word),
                &mut reader,
                &mut moved(&mut hide, start),
            );
            self.done = start + length;
            let joint = [&b"&"[..], b"\\u0026"]
                .into_iter()
                .find(|it| line[self.done..].starts_with(it));
            at = self.done + joint.map_or(0, <[u8]>::len);
        }
    }

    /// A command with nothing to mark its end. `is_announced` says that a name such as `cmd:` did.
    fn in_sentence(&mut self, start: usize, is_announced: bool, found: &mut Found) {
        let line = self.line;
        let first = &line[values::words(line, start).next().unwrap_or_default()];
        let is_prose = vocabulary::is_phrase(vocabulary::without_punctuation(first));
        let is_named = is_announced
            && !is_prose
            && is_program(first)
            && !first.iter().any(|b| b":[".contains(b));
        if !is_named && !self.looks_like_command(start) {
            return;
        }
        let (limit, mut end) = (self.end_of_quoted_line(start), start);
        while end < limit {
            let at = after_spaces(line, end);
            let word_end = shell::word_end(&line[..limit], at).0;
            let word = &line[at.min(word_end)..word_end];
            if is_among(word, ENDS) || word.starts_with(b"err=") || word.starts_with(b"error=") {
                break;
            }
            end = word_end;
            if let [.., b':' | b']'] = word
                && !word.ends_with(b"]]")
                && crate::marker::find(word).all(|it| it.end < word.len())
            {
                end -= 1;
                break;
            }
        }
        self.read(start..end, Reader::default(), found);
    }

    /// A program's name that is no common word, and a flag soon after it.
    fn looks_like_command(&self, start: usize) -> bool {
        let first = &self.line[values::words(self.line, start).next().unwrap_or_default()];
        let is_known = Program::named(first) != Program::Other || is_among(first, CLIENTS);
        let is_name = is_known || !vocabulary::is_phrase(first);
        is_name && !first.ends_with(b":") && is_program(first) && self.has_flag(start)
    }

    fn has_flag(&self, start: usize) -> bool {
        let words = values::words(self.line, start)
            .take(1 + NEAR)
            .map(|it| &self.line[it]);
        let is_sentence = |word: &&[u8]| is_among(word, ENDS) || word.ends_with(b":");
        let is_argument = |word: &[u8]| is_flag(word) || word == b"|";
        words
            .take_while(|word| !is_sentence(word))
            .skip(1)
            .any(is_argument)
    }

    /// A trace may be quoted with the output that follows it. Only there do quotes span lines.
    fn trace(&mut self, start: usize, found: &mut Found) {
        let end = self.end_of_quoted_line(start);
        let quote = self.read(start..end, Reader::default(), found);
        let words = Vec::from_iter(
            values::words(self.line, start)
                .take(8)
                .map(|it| &self.line[it]),
        );
        self.prints_file = words.first().is_some_and(|it| is_among(it, PAGERS))
            && words
                .last()
                .is_some_and(|it| values::is_absolute(it) || values::is_address(it));
        if quote == Some(b'\'') && !self.quotes.1 {
            self.lists.go_on_in_quotes();
        }
    }

    /// A command that takes the rest of its line, or of the string or the field that it is in.
    fn read_to_the_end(&mut self, start: usize, reader: Reader, found: &mut Found) {
        let mut end = self.end_of_context(start);
        for trailer in [&b" (code="[..], b" ; ignore_errors="] {
            end =
                memchr::memmem::find(&self.line[start..end], trailer).map_or(end, |it| start + it);
        }
        // systemd's full stop, and pkexec's bracket.
        let is_closed =
            self.line[..start].ends_with(b"[COMMAND=") || self.line[..start].ends_with(b"ed ");
        end -= usize::from(is_closed && matches!(self.line[start..end], [.., b'.' | b']']));
        self.read(start..end, reader, found);
    }

    /// Gives the quote that is open at the command's end.
    fn read(&mut self, place: Range<usize>, mut reader: Reader, found: &mut Found) -> Option<u8> {
        let text = &self.line[place.clone()];
        let mut hide = |place| found.add(place, Kind::Argument);
        let hide = &mut moved(&mut hide, place.start);
        let open = match crate::escapes::undo(text).filter(|_| text.contains(&b'\\')) {
            Some(view) if place.end < self.line.len() => {
                shell::read(&view.text, &mut reader, &mut |it| hide(view.source_of(it)))
            }
            _ => shell::read(text, &mut reader, hide),
        };
        if place.end == self.line.len() && text.ends_with(b" \\") {
            self.lists.go_on(reader);
        }
        self.done = place.end;
        open
    }

    /// The string that opens at `quote`. Shell quotes may nest in single ones, unescaped.
    fn string(&self, quote: usize) -> Range<usize> {
        let place = values::quoted(self.line, quote);
        let later = self.line[place.end..]
            .iter()
            .take(4096)
            .rposition(|b| *b == b'\'');
        let is_cut = self
            .line
            .get(place.end + 1)
            .is_some_and(|b| !b" :,.)]".contains(b));
        match later {
            Some(later) if self.line[quote] == b'\'' && is_cut => place.start..place.end + later,
            _ => place,
        }
    }

    /// The end of the string that `start` is in, or else of the line.
    fn end_of_context(&mut self, start: usize) -> usize {
        let (mut at, mut is_open) = self.quotes;
        while at < start {
            is_open ^= self.line[at] == b'"';
            at += if self.line[at] == b'\\' { 2 } else { 1 };
        }
        self.quotes = (at, is_open);
        let mut end = start;
        while is_open && end < self.line.len() && self.line[end] != b'"' {
            end += if self.line[end] == b'\\' { 2 } else { 1 };
        }
        if is_open {
            end.min(self.line.len())
        } else {
            self.line.len()
        }
    }

    /// The same, but within a string only up to its next `\n`.
    fn end_of_quoted_line(&mut self, start: usize) -> usize {
        let end = self.end_of_context(start);
        let newline = memchr::memmem::find(&self.line[start..end], b"\\n");
        newline
            .filter(|_| self.quotes.1)
            .map_or(end, |it| start + it)
    }
}

/// Where the command of a shell's trace starts: `+ a b`, perhaps behind a logger's prefix or with
/// `PS4`'s own, or of a prompt: `$ a b`.
fn traced(line: &[u8]) -> Option<usize> {
    const PREFIX: usize = 96;
    let head = &line[..line.len().min(PREFIX)];
    let plus = match head {
        [b'$', b' ', ..] => 0,
        _ => memchr::memchr_iter(b'+', head).find(|&at| {
            matches!(
                head[..at],
                [] | [.., b':' | b']' | b'Z' | b'|', b' '] | [.., b'=', b'"']
            ) || head[..at]
                .iter()
                .all(|b| b.is_ascii_digit() || b"-:.TZ ".contains(b))
                && head[at - 1] == b' '
        })?,
    };
    let mut at = plus + 1 + line[plus + 1..].iter().take_while(|b| **b == b'+').count();
    let is_bare = line.get(at) == Some(&b' ');
    if !is_bare && !matches!(line.get(at), Some(b'(' | b'[' | b'/' | b'.' | b'a'..=b'z'))
        || is_bare && line.get(at + 1)?.is_ascii_whitespace()
    {
        return None;
    }
    let mut has_prefix = is_bare;
    for _ in 0..4 {
        at = after_spaces(line, at);
        let word = &line[at..shell::word_end(line, at).0];
        let is_place = word.ends_with(b":")
            || word.ends_with(b">")
            || (word.len() > 2 && word.starts_with(b"[") && word[1] != b'[')
            || (word.contains(&b':')
                && word
                    .last()
                    .is_some_and(|b| b.is_ascii_digit() || *b == b']')
                && !word.contains(&b'=')
                && !shell::is_marker(word));
        if !is_place || word.starts_with(b"\"") {
            let name = &word[values::unquoted(word, 0..word.len())];
            let is_start =
                is_program(name) && !generated::is_key(name) || kept::name_length(name).is_some();
            return (has_prefix && is_start && !name.is_empty() && !word.starts_with(b"\""))
                .then_some(at);
        }
        (at, has_prefix) = (at + word.len(), true);
    }
    None
}
