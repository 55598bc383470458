//! The commands in audit records, which the kernel writes in hex if they hold a space.

use super::reader::{Reader, moved};
use crate::found::Found;
use crate::marker::Kind;

/// The length of the upper-case hex that makes up the field at the start of a text.
pub fn hex_length(text: &[u8]) -> Option<usize> {
    let is_digit = |b: &&u8| matches!(b, b'0'..=b'9' | b'A'..=b'F');
    let length = text.iter().take_while(is_digit).count();
    let goes_on = text.get(length).is_some_and(u8::is_ascii_alphanumeric);
    (length >= 4 && !goes_on).then_some(length)
}

/// A command in hex as audit writes one that needs none, so that it can be judged and read.
pub fn decoded(hex: &str) -> String {
    let bytes = hex::decode(&hex[..hex.len() / 2 * 2]).unwrap_or_default();
    let is_plain = |b: &u8| b.is_ascii_graphic() && !b"\"'\\".contains(b);
    // With NUL between the arguments, each is known to be one word, spaces and all.
    let is_split = bytes.contains(&0);
    let mut text = String::from('"');
    for (index, word) in bytes.split(|b| *b == 0).enumerate() {
        let quote = if is_split && !word.iter().all(is_plain) {
            "'"
        } else {
            ""
        };
        text.extend([if index > 0 { " " } else { "" }, quote]);
        text.extend(word.iter().map(|b| match b {
            b'"' | b'\'' if !is_split => '\'',
            _ if is_plain(b) => char::from(*b),
            _ => ' ',
        }));
        text.push_str(quote);
    }
    text + "\""
}

/// Reads `a0="mysql" a1=2D70 a2[0]=…`. A long command goes on in further records, with no `a0`.
pub fn find_arguments(line: &[u8], from: usize, found: &mut Found) {
    let fields = Vec::from_iter((from..line.len()).filter_map(|at| field(line, at)));
    let mut reader = Reader::of_arguments();
    let mut hide = |place| found.add(place, Kind::Argument);
    for (index, &(start, value)) in fields.iter().enumerate() {
        if line[start..].starts_with(b" a0=") {
            reader.restart();
        }
        let next = fields.get(index + 1).map_or(line.len(), |(next, _)| *next);
        let word = &line[value..next];
        // `ausearch -i` decodes, and quotes nothing.
        let word = match word {
            [b'"', ..] => &word[..(crate::values::quoted(word, 0).end + 1).min(word.len())],
            _ => word,
        };
        match hex_length(word) {
            _ if line[start..value].ends_with(b"_len=") => {}
            Some(length) => {
                reader.word(b"?", &mut |_| ());
                hide(value..value + length);
            }
            None => reader.word(word, &mut moved(&mut hide, value)),
        }
    }
}

/// The places of ` a1=`, ` a1[0]=` or ` a1_len=`, and of the value after it.
fn field(line: &[u8], at: usize) -> Option<(usize, usize)> {
    let [b' ', b'a', b'0'..=b'9', rest @ ..] = &line[at..] else {
        return None;
    };
    let is_inner = |b: &&u8| b.is_ascii_digit() || b"[]_len".contains(b);
    let length = rest.iter().take(12).take_while(is_inner).count();
    (rest.get(length) == Some(&b'=')).then_some((at, at + 4 + length))
}
