//! Commands over several lines: a manifest's `command` and `args` in YAML or JSON or as `kubectl
//! describe` prints them, and a command that goes on after a `\` or inside a quote.

use super::reader::shell;
use super::reader::{Reader, moved};
use crate::found::Found;
use crate::marker::Kind;
use crate::values::{self, after_spaces};

/// The lines that a quote may stay open for. A trace that was cut must not cost the log after it.
const QUOTED_LINES: u8 = 40;

/// The command that the last line was in.
#[derive(Clone, Default, PartialEq)]
pub struct Lists {
    open: Open,
    /// How the last `command` left off, for the `args` in the same column below it.
    program: Option<(usize, Reader)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Open {
    #[default]
    Nothing,
    /// Under a key in this column. A script within the list has a reader of its own.
    List {
        column: usize,
        reader: Reader,
        script: Option<Reader>,
    },
    Continued(Reader),
    /// In single quotes, for at most so many more lines.
    Quoted(u8),
}

impl Lists {
    /// The next lines are the items of the key at `column`, if that starts its line.
    pub(super) fn open(&mut self, line: &[u8], column: usize, is_arguments: bool) {
        let is_indent = line[..column].iter().all(|b| b" \t-\"".contains(b));
        let column = if is_indent { key_column(line) } else { 0 };
        let reader = match is_arguments {
            true => self.program().unwrap_or(Reader::of_arguments()),
            false => Reader::default(),
        };
        let script = values::opens_block(line.rsplit(|b| *b == b' ').next().unwrap_or_default());
        self.open = match is_indent {
            true => Open::List {
                column,
                reader,
                script: script.then(Reader::default),
            },
            false => Open::Nothing,
        };
    }

    /// Notes a list that was all on one line.
    pub(super) fn ran(&mut self, line: &[u8], column: usize, reader: Reader, is_arguments: bool) {
        let is_indent = line[..column].iter().all(|b| b" \t-\"".contains(b));
        self.program = (is_indent && !is_arguments).then(|| (key_column(line), reader));
    }

    pub(super) fn program(&self) -> Option<Reader> {
        self.program.map(|(_, reader)| reader)
    }

    /// Says whose arguments the next line starts, from a look at the whole document.
    pub fn expect(&mut self, reader: Reader) {
        (self.open, self.program) = (Open::Nothing, Some((0, reader)));
    }

    pub(super) fn go_on(&mut self, reader: Reader) {
        self.open = Open::Continued(reader);
    }

    pub(super) fn go_on_in_quotes(&mut self) {
        self.open = Open::Quoted(QUOTED_LINES);
    }

    /// Reads a line if it belongs to the open command, and says whether it did.
    pub(super) fn take(&mut self, line: &[u8], found: &mut Found) -> bool {
        if self.open == Open::Nothing && self.program.is_none() {
            return false;
        }
        let mut hide = |place| found.add(place, Kind::Argument);
        let indent = after_spaces(line, 0);
        let is_item = matches!(line[indent..], [b'-'] | [b'-', b' ', ..]);
        match std::mem::take(&mut self.open) {
            Open::List {
                column,
                mut reader,
                mut script,
            } if indent > column || (indent == column && is_item) || line.is_empty() => {
                // A scheduler's plugin has `args` too, and they are a map.
                let key = line[indent..]
                    .iter()
                    .take_while(|b| b.is_ascii_alphabetic())
                    .count();
                if script.is_none()
                    && key > 0
                    && matches!(line[indent + key..], [b':'] | [b':', b' ', ..])
                {
                    return false;
                }
                let is_item = is_item && (script.is_none() || indent <= column + 2);
                let start = after_spaces(line, indent + usize::from(is_item));
                let text = &line[start..];
                let hide = &mut moved(&mut hide, start);
                match &mut script {
                    _ if is_item && values::opens_block(text) => script = Some(Reader::default()),
                    Some(script) if !is_item => {
                        shell::read(text, script, hide);
                        if !text.ends_with(b"\\") {
                            script.restart();
                        }
                    }
                    _ if text.is_empty() || text.starts_with(b"#") => {}
                    _ => {
                        let is_quoted = matches!(text, [b'"' | b'\'', ..]);
                        let end = if is_quoted {
                            (values::quoted(text, 0).end + 1).min(text.len())
                        } else {
                            text.len()
                        };
                        script = reader
                            .expects_script()
                            .then(Reader::default)
                            .filter(|_| !text.starts_with(b"-") && !is_quoted);
                        match is_quoted {
                            true => shell::escaped_word(&text[..end], &mut reader, hide),
                            false => reader.word(text, hide),
                        }
                        if is_quoted && text[end..].len() > 1 {
                            shell::read_list(
                                &text[end..],
                                b']',
                                &mut reader,
                                &mut moved(hide, end),
                            );
                        }
                    }
                }
                self.open = Open::List {
                    column,
                    reader,
                    script,
                };
                self.program = Some((column, reader));
                return true;
            }
            Open::Continued(mut reader) => {
                shell::read(line, &mut reader, &mut hide);
                if line.ends_with(b"\\") {
                    self.go_on(reader);
                }
                return true;
            }
            // A line that starts with `+` is the trace's next command, so the quote ends there.
            Open::Quoted(patience) if !line.starts_with(b"+") => {
                let end = line.iter().position(|b| *b == b'\'');
                hide(indent..end.unwrap_or(line.len()).max(indent));
                match (end, patience.checked_sub(1)) {
                    (Some(end), _) => {
                        let reader = &mut Reader::of_arguments();
                        shell::read(&line[end + 1..], reader, &mut moved(&mut hide, end + 1));
                    }
                    (None, Some(patience)) => self.open = Open::Quoted(patience),
                    (None, None) => {}
                }
                return true;
            }
            _ => {}
        }
        // Another container starts further left.
        self.program = self.program.filter(|(column, _)| indent >= *column);
        false
    }
}

/// Where the key of `  - key:` starts.
fn key_column(line: &[u8]) -> usize {
    line.iter().take_while(|b| b" \t-".contains(b)).count()
}

/// For each line that starts `args`, by its number: the reader after the container's `command`,
/// which may stand below it, or else one for the program that its image is named after.
pub fn programs_of_lists(text: &str) -> Vec<(usize, Reader)> {
    /// How far from `args` the other keys of its container are looked for.
    const REACH: usize = 500;
    if !text.contains("args") {
        return Vec::new();
    }
    let lines = Vec::from_iter(text.split('\n').map(str::as_bytes));
    let value_of = |line: &[u8], key: &str| values::after_key(line, key_column(line), key);
    let starts = (0..lines.len()).filter(|&number| value_of(lines[number], "args").is_some());
    let with_reader = starts.map(|number| {
        let column = key_column(lines[number]);
        let is_inside = |it: &usize| {
            after_spaces(lines[*it], 0) >= column || lines[*it].trim_ascii().is_empty()
        };
        let first = (0..=number)
            .rev()
            .take(REACH)
            .find(|it| !is_inside(it))
            .unwrap_or(0);
        let below = (number + 1..lines.len()).take(REACH).take_while(is_inside);
        let keys = (first..number)
            .chain(below)
            .filter(|it| key_column(lines[*it]) == column);
        let find = |key| {
            keys.clone()
                .find_map(|it| Some((it, value_of(lines[it], key)?)))
        };
        let mut reader = Reader::of_arguments();
        if let Some((at, _)) = find("command") {
            let (mut lists, mut found) = (Lists::default(), Found::default());
            let line = lines[at].trim_ascii_end();
            super::Search::new(line, &mut lists, &mut found).at(column + 1, &mut found);
            let mut items = lines[at + 1..].iter().take(REACH);
            let mut last = lists.program();
            while items
                .next()
                .is_some_and(|line| lists.take(line.trim_ascii_end(), &mut found))
            {
                last = lists.program();
            }
            reader = last.unwrap_or(reader);
        } else if let Some((at, from)) = find("image") {
            let image = &lines[at][values::rest_of_line(lines[at], from)];
            let name = image.rsplit(|b| *b == b'/').next().unwrap_or(image);
            reader.restart();
            reader.word(
                name.split(|b| b":@".contains(b)).next().unwrap_or(name),
                &mut |_| (),
            );
        }
        (number, reader)
    });
    with_reader.collect()
}
