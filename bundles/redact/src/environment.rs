//! Dumps of a container's environment. Any variable may hold a secret, so few keep their value.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::found::Found;
use super::marker::Kind;
use super::{names, pattern, values, variables};

/// Go's `{Name:A,Value:b,ValueFrom:nil}`, with commas or spaces. A cut line lacks the end.
static GO_PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\{(?:Name|Key):([\w.-]+)[, ]Value:(.*?)(?:[, ]ValueFrom:|,\}|\}[\] ,]|\}?$)"#)
});
/// JSON, Go's `%#v` and YAML's flow style, up to the value's opening quote.
static QUOTED_PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)\b(name|key)["']?: ?["']?([\w.-]+)["']?,? ?["']?value["']?: ?["']"#)
});
/// What opens a list of `A=b`.
static LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)\benv(?:s|iron|ironment)?"?[:=] ?(?:\[\]string\{|\[)"#));

/// Where in a dump of several lines the last line was.
#[derive(Clone, Default, PartialEq)]
pub enum Dump {
    #[default]
    Outside,
    /// After `- name: A`, where A's value must go.
    Named(Kind),
    /// In the block of a `value: |` with this indent.
    Block(Kind, usize),
    /// In a JSON list of `"A=b"`.
    List,
}

impl Dump {
    pub fn find(&mut self, line: &[u8], has_cue: bool, found: &mut Found) {
        let indent = values::after_spaces(line, 0);
        *self = match std::mem::take(self) {
            Dump::Block(kind, parent) if indent > parent || line.is_empty() => {
                found.add(indent..line.len(), kind);
                Dump::Block(kind, parent)
            }
            Dump::List if line[indent..].starts_with(b"\"") => list(line, indent, found),
            Dump::Named(kind) if member(line, indent, "value").is_some() => {
                let place = member(line, indent, "value").unwrap_or_default();
                if values::opens_block(&line[place.clone()]) {
                    Dump::Block(kind, indent)
                } else {
                    add(line, place, kind, found);
                    Dump::Outside
                }
            }
            _ => {
                let name = member(line, indent, "name").or_else(|| member(line, indent, "key"));
                let kind = name.and_then(|name| kind_of(&line[name], false));
                kind.map_or(Dump::Outside, Dump::Named)
            }
        };
        if has_cue {
            pairs(line, found);
            let mut end = 0;
            while let Some(opening) = LIST.find_at(line, end) {
                end = opening.end();
                if let Dump::List = list(line, end, found) {
                    *self = Dump::List;
                }
            }
        }
    }
}

/// The value of a line like `- key: value` or `"key": "value",`.
#[inline(always)]
fn member(line: &[u8], indent: usize, key: &str) -> Option<Range<usize>> {
    let rest = &line[indent..];
    let rest = rest.strip_prefix(b"- ").unwrap_or(rest);
    let from = values::after_key(line, line.len() - rest.len(), key)?;
    Some(values::rest_of_line(line, from))
}

fn pairs(line: &[u8], found: &mut Found) {
    let is_env = || memchr::memmem::find(line, b"Env").is_some();
    let mut known_env = None;
    for pair in GO_PAIR.captures_iter(line) {
        let kind = kind_of(&pair[1], *known_env.get_or_insert_with(is_env));
        if let (Some(kind), Some(value)) = (kind, pair.get(2)) {
            add(line, value.range(), kind, found);
        }
    }
    for pair in QUOTED_PAIR.captures_iter(line) {
        if let Some(kind) = kind_of(&pair[2], false) {
            add(
                line,
                values::quoted(line, pair.get_match().end() - 1),
                kind,
                found,
            );
        }
    }
}

/// Goes through the items of a list from `at`, and says whether the list goes on below.
fn list(line: &[u8], mut at: usize, found: &mut Found) -> Dump {
    loop {
        at += line[at..].iter().take_while(|b| b" ,".contains(b)).count();
        let item = match line.get(at) {
            None => return Dump::List,
            Some(b'"') => values::quoted(line, at),
            Some(_) => at..at + line[at..].iter().take_while(|b| !b" ]".contains(b)).count(),
        };
        let name = line[item.clone()]
            .iter()
            .take_while(|b| names::is_name_byte(**b))
            .count();
        if name == 0 || line.get(item.start + name) != Some(&b'=') {
            return Dump::Outside;
        }
        if let Some(kind) = kind_of(&line[item.start..][..name], true) {
            add(line, item.start + name + 1..item.end, kind, found);
        }
        at = item.end + usize::from(line.get(item.end) == Some(&b'"'));
    }
}

/// The kind of marker for a variable's value; none where the value stays. Unless the pair is
/// known to be a variable, its name has to look like one.
fn kind_of(name: &[u8], is_variable: bool) -> Option<Kind> {
    if let Some((kind, names::Trust::Sure)) = names::classify(name) {
        return Some(kind);
    }
    // A password in a harmless variable's URL is found as in any other.
    let is_harmless = variables::is_harmless(name, b"");
    (!is_harmless && (is_variable || names::is_variable(name))).then_some(Kind::Environment)
}

fn add(line: &[u8], place: Range<usize>, kind: Kind, found: &mut Found) {
    if !values::is_harmless(&line[place.clone()]) {
        found.add(place, kind);
    }
}
