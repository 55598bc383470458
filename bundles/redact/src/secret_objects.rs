//! The data of a Kubernetes `Secret`, whatever its keys are called.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::found::Found;
use super::marker::Kind;
use super::{pattern, values};

static KIND: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bkind"?: ?"?Secret(?:List)?\b"#));
static DATA_MAP: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:data|stringData)": ?\{"#));
static MEMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\A[ ,]*"[^"]*": ?""#));
static DATA_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\A[ -]*|[=:]"?|,)"?(?:data|stringData)"?:(?: \{)?\z"#));

fn has_secret(text: &[u8]) -> bool {
    static WORD: LazyLock<memmem::Finder<'static>> = LazyLock::new(|| memmem::Finder::new("kind"));
    WORD.find(text).is_some() && KIND.is_match(text)
}

/// In JSON on one line.
pub fn find_in_line(line: &[u8], found: &mut Found) {
    if !has_secret(line) {
        return;
    }
    for map in DATA_MAP.find_iter(line) {
        let mut at = map.end();
        while let Some(key) = line.get(at..).and_then(|rest| MEMBER.find(rest)) {
            let value = values::quoted(line, at + key.end() - 1);
            at = value.end + 1;
            found.add(value, Kind::Secret);
        }
    }
}

static KIND_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bkind"?: "?(\w+)"?,?\z"#));
static DATA_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\A|[ \t])("?)(data|stringData)"?:(?: \{)?\z"#));

/// Where in an object that a log prints line by line the last line was.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Printed {
    /// Whether its `kind` said `Secret`, if that came first. `kubectl` prints it after the data.
    is_secret: Option<bool>,
    /// The column of `data`, and whether all values under it go, or only those in base64.
    data: Option<(usize, bool)>,
}

impl Printed {
    pub fn find(&mut self, line: &[u8], has_cue: bool, found: &mut Found) {
        if let Some((column, is_sure)) = self.data {
            // A logger's prefix is as wide on each line.
            let start = values::after_spaces(line, column.min(line.len()));
            if start > column || line.is_empty() {
                let is_key = |b: &&u8| super::names::is_name_byte(**b) || **b == b'"';
                let colon = start + line[start..].iter().take_while(is_key).count();
                let has_key = matches!(line[colon..], [b':'] | [b':', b' ', ..]);
                let place = values::rest_of_line(line, if has_key { colon + 1 } else { start });
                let value = &line[place.clone()];
                if !values::opens_block(value) && (is_sure || has_key && is_encoded(value)) {
                    found.add(place, Kind::Secret);
                }
                return;
            }
            *self = Printed::default();
        }
        if !has_cue {
            return;
        }
        if line.ends_with(b":") || line.ends_with(b"{") {
            if let Some(key) = DATA_KEY.captures(line) {
                let is_sure = self.is_secret == Some(true) || &key[2] == b"stringData";
                self.data = key.get(1).map(|it| (it.start(), is_sure));
            }
        } else if line.len() < 256
            && let Some(kind) = KIND_LINE.captures(line)
        {
            self.is_secret = Some(&kind[1] == b"Secret");
        }
    }
}

/// Whether a value is base64, and no word or number.
fn is_encoded(value: &[u8]) -> bool {
    let is_inner = |b: &u8| super::encoded::is_base64(*b) || *b == b'=';
    value.len().is_multiple_of(4)
        && value.iter().all(is_inner)
        && (value.ends_with(b"=") || values::is_mixed_case(value))
        && !super::vocabulary::is_phrase(value)
}

/// In YAML or indented JSON, where `kind` may come after the data.
pub fn find_in_document(text: &[u8], found: &mut Found) {
    if !has_secret(text) {
        return;
    }
    // The indent of `data`, and that of its keys.
    let (mut data, mut keys) = (None, None);
    let mut start = 0;
    for whole in text.split(|b| *b == b'\n') {
        let line = whole.trim_ascii_end();
        let indent = values::after_spaces(line, 0);
        if data.is_some_and(|data| indent > data) {
            let colon = line.iter().position(|b| *b == b':');
            let value = match colon {
                Some(colon) if indent == *keys.get_or_insert(indent) => {
                    values::rest_of_line(line, colon + 1)
                }
                _ => indent..line.len(),
            };
            if !values::opens_block(&line[value.clone()]) {
                found.add(start + value.start..start + value.end, Kind::Secret);
            }
        } else if !line.is_empty() {
            let is_data = DATA_LINE.is_match(line);
            let dash = if line[indent..].starts_with(b"- ") {
                2
            } else {
                0
            };
            (data, keys) = (is_data.then_some(indent + dash), None);
        }
        start += whole.len() + 1;
    }
}
