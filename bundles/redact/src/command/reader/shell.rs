//! Splits a command as a shell would, or as a list in JSON, Go or Python has it.

use std::ops::Range;

use super::{Reader, moved};
use crate::command::kept::{self, Hide};
use crate::{escapes, marker};

/// Reads a command or a script. Gives the quote that is still open at its end, if any.
pub fn read(text: &[u8], reader: &mut Reader, hide: &mut Hide<'_>) -> Option<u8> {
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        match text[at..] {
            [b'\\', b'\n', ..] => at += 2,
            [b'\\'] => at += 1,
            [b'#', b' ' | b'!', ..]
                if text[..at].trim_ascii_end().is_empty() || starts_line(text, at) =>
            {
                at += text[at..].iter().take_while(|b| **b != b'\n').count();
            }
            _ if byte.is_ascii_whitespace() => {
                if byte == b'\n' {
                    reader.restart();
                }
                at += 1;
            }
            _ => {
                let (end, open) = word_end(text, at);
                word(&text[at..end], reader, &mut moved(hide, at));
                if open.is_some() {
                    return open;
                }
                at = end;
            }
        }
    }
    None
}

fn starts_line(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().find(|b| !b" \t".contains(b)) == Some(&b'\n')
}

/// The end of the word that starts at `at`, and the quote that is open there.
pub fn word_end(text: &[u8], mut at: usize) -> (usize, Option<u8>) {
    let (start, mut open) = (at, None);
    while let Some(&byte) = text.get(at) {
        match (open, byte) {
            (None | Some(b'"'), b'\\') => at += 1,
            (Some(quote), _) if quote == byte => open = None,
            // dash's traces and sudo's records quote nothing, so `don't` opens no string.
            (None, b'"' | b'\'')
                if at == start || !text[at - 1].is_ascii_alphanumeric() || at == start + 2 =>
            {
                open = Some(byte);
            }
            (None, _) if byte.is_ascii_whitespace() => break,
            _ => {}
        }
        at += 1;
    }
    (at.min(text.len()), open)
}

/// Takes off what the shell puts around a word: `$(cat`, `>/dev/null`, `done;`.
fn word(text: &[u8], reader: &mut Reader, hide: &mut Hide<'_>) {
    let opening = [&b"$("[..], b"<(", b"(", b"`"]
        .into_iter()
        .find(|it| text.starts_with(it) && text.len() > it.len());
    let digit = usize::from(text[0].is_ascii_digit() || text[0] == b'&');
    let arrows = text[digit..]
        .iter()
        .take_while(|b| b"<>&".contains(b))
        .count();
    let is_redirection = arrows > 0 && text[digit] != b'&';
    let start = match opening {
        Some(opening) => opening.len(),
        None if is_redirection => digit + arrows,
        None => 0,
    };
    let closers = text[start..]
        .iter()
        .rev()
        .take_while(|b| b";)`".contains(b));
    let end = text.len() - closers.count();
    if opening.is_some() {
        reader.restart();
    }
    if is_redirection {
        kept::value(text, start..end, hide);
    } else if start < end {
        reader.word(&text[start..end], &mut moved(hide, start));
    }
    if text.ends_with(b";") {
        reader.restart();
    }
}

/// Reads a word that may hold escapes, as one of a JSON list or of a URL does.
pub fn escaped_word(text: &[u8], reader: &mut Reader, hide: &mut Hide<'_>) {
    match escapes::undo(text) {
        Some(view) => reader.word(&view.text, &mut |place| hide(view.source_of(place))),
        None => reader.word(text, hide),
    }
}

/// Reads `"a","b"]`, `'a', 'b']` or `a b]`, and gives the offset after the closing bracket.
pub fn read_list(text: &[u8], closer: u8, reader: &mut Reader, hide: &mut Hide<'_>) -> usize {
    let end = list_end(text, closer);
    let list = &text[..end];
    let items = items(list);
    // Go prints `[a b]`, YAML has `[a, b]`.
    let is_separated = |item: &Range<usize>| {
        matches!(list[item.start], b'"' | b'\'') || !list[item.clone()].contains(&b' ')
    };
    if items.iter().all(is_separated) {
        for item in items {
            escaped_word(&list[item.clone()], reader, &mut moved(hide, item.start));
        }
    } else {
        read(list, reader, hide);
    }
    (end + 1).min(text.len())
}

fn list_end(text: &[u8], closer: u8) -> usize {
    let opener = if closer == b']' { b'[' } else { b'{' };
    let is_quoted = matches!(text.trim_ascii_start(), [b'"' | b'\'', ..]);
    let (mut at, mut depth) = (0, 0);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' | b'\'' if is_quoted => at = crate::values::quoted(text, at).end,
            _ if byte == closer && depth == 0 => return at,
            _ if byte == closer => depth -= 1,
            _ if byte == opener => depth += 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

fn items(list: &[u8]) -> Vec<Range<usize>> {
    let (mut items, mut at) = (Vec::new(), 0);
    while let Some(skipped) = list[at..].iter().position(|b| !b" ,".contains(b)) {
        let start = at + skipped;
        at = match list[start] {
            b'"' | b'\'' => (crate::values::quoted(list, start).end + 1).min(list.len()),
            _ => memchr::memmem::find(&list[start..], b", ").map_or(list.len(), |it| start + it),
        };
        items.push(start..at);
    }
    items
}

/// Whether a `[` opens a marker, and no list.
pub fn is_marker(text: &[u8]) -> bool {
    text.starts_with(marker::OPENING.as_bytes())
}
