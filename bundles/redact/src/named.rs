//! Values that a name gives away: `--token x`, `password: x`, `"auth":"x"`, `AWS_SECRET=x`.

use std::ops::Range;

use super::following;
use super::found::Found;
use super::heading::Heading;
use super::marker::{self, Kind};
use super::names::Announcer;
use super::names::{self, Trust};
use super::values::{self, after_spaces};
use super::vocabulary;

/// A value is judged by this much of it, so that a line of nothing but names stays cheap.
const JUDGED_BYTES: usize = 256;
const SCHEMES: &[&str] = &["bearer ", "basic ", "token ", "negotiate "];
/// A secret whose name ended its line.
#[derive(Clone, Copy, PartialEq)]
pub enum Pending {
    /// The next line is a flag's value, or kubeadm's certificate key.
    Word(Kind, Trust),
    /// The lines that are indented deeper than this are a YAML block.
    Block(Kind, usize),
}

impl Pending {
    /// Finds the value in the next line, and gives what is still pending after it.
    pub fn settle(self, line: &[u8], found: &mut Found) -> Option<Pending> {
        let indent = after_spaces(line, 0);
        match self {
            Pending::Block(kind, parent) => {
                let is_armour = line[indent..].starts_with(b"-----");
                if indent > parent && !is_armour {
                    found.add(indent..line.len(), kind);
                }
                (indent > parent || line.is_empty()).then_some(self)
            }
            Pending::Word(kind, trust) => {
                let dash = if line[indent..].starts_with(b"- ") {
                    2
                } else {
                    0
                };
                let mut place = values::rest_of_line(line, indent + dash);
                if kind == Kind::CertificateKey {
                    // A log's own prefix may stand before it.
                    let word = line[place.clone()].rsplit(|b| *b == b' ').next()?;
                    place.start = place.end - word.len();
                }
                let goes_on = line[place.clone()]
                    .windows(2)
                    .position(|it| it == b" \\" || it == b" -");
                place.end = goes_on.map_or(place.end, |length| place.start + length);
                let value = &line[place.clone()];
                if value.ends_with(b":") {
                    return None;
                }
                if !value.contains(&b' ') && !value.starts_with(b"-") && is_secret(value, trust) {
                    found.add(values::without_token_id(line, place), kind);
                }
                None
            }
        }
    }
}

/// How a name and its value are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `name=value`, `"name": value`, `--name value`.
    Firm,
    /// `name: value` at the start of a line.
    Yaml,
    /// `name: value` within a line, which is also how errors are chained.
    Loose,
}

/// Looks at the name around `at`, and gives the offset up to which that settles the line.
pub fn find_at(
    line: &[u8],
    at: usize,
    pending: &mut Option<Pending>,
    heading: &mut Option<Heading>,
    found: &mut Found,
) -> usize {
    let name = names::around(line, at);
    if line[..name.start].ends_with(marker::OPENING.as_bytes()) {
        return name.end;
    }
    let before = found.count();
    let end = find_joined(line, name.clone(), pending, found);
    let is_in_path =
        matches!(line[..name.start], [.., b'/']) || matches!(line[name.end..], [b'/' | b'[', ..]);
    let announcer = names::announcer(&line[name.clone()]).filter(|_| !is_in_path);
    if let Some(announcer) = announcer
        && found.count() == before
        && !following::find(line, name.end, announcer, found)
    {
        following::find_before(line, name.start, announcer, found);
    }
    // A name such as `full-tokenid` has no secret beside it, but may head lines that do.
    let is_topic = [&b"token"[..], b"Token", b"ecret", b"asswd"]
        .iter()
        .any(|it| {
            line[at.saturating_sub(1)..]
                .windows(5)
                .take(6)
                .any(|w| w == *it)
        });
    let topic = (is_topic && !is_in_path).then_some(Announcer::Key(Kind::Secret));
    // The kernel's `Key type` and a controller's `key` are too common to count as headings.
    let is_common =
        vocabulary::is_among(&line[name], "key keys auth pass") && !line.ends_with(b":");
    if let Some(announcer) = announcer.or(topic)
        && (line.ends_with(b":") || !is_common && !super::heading::has_header(line))
    {
        *heading = Some(Heading::renewed(*heading, announcer));
    }
    end
}

/// The value that is joined to a name, as a field's or a flag's is.
fn find_joined(
    line: &[u8],
    name: Range<usize>,
    pending: &mut Option<Pending>,
    found: &mut Found,
) -> usize {
    let Range { start, end } = name;
    let name = &line[start..end];
    if end + 1 == line.len() && line.ends_with(b"certificate key:") {
        *pending = Some(Pending::Word(Kind::CertificateKey, Trust::Sure));
    }
    let Some((joint, from)) = joint(line, start..end) else {
        return end;
    };
    let Some((kind, trust)) = names::classify(name) else {
        return end;
    };
    let from = after_scheme(line, from);
    let is_open = match joint {
        Joint::Yaml => trust == Trust::Sure && from == line.len(),
        _ => name.starts_with(b"-") && matches!(line[from..], [] | [b'\\']),
    };
    if is_open {
        *pending = Some(Pending::Word(kind, trust));
    } else if values::opens_block(&line[from..]) {
        if trust != Trust::IfRandom {
            *pending = Some(Pending::Block(kind, start));
        }
    } else if let Some(place) = value(line, start..end, from, joint, (kind, trust)) {
        found.add(values::without_token_id(line, place.clone()), kind);
        return place.end;
    }
    end
}

/// How a value follows the name, and where it starts.
fn joint(line: &[u8], name: Range<usize>) -> Option<(Joint, usize)> {
    let word = &line[name.clone()];
    let is_flag = word.starts_with(b"-");
    let is_quoted = matches!(line.get(name.end), Some(b'"' | b'\''));
    let after = name.end + usize::from(is_quoted);
    let next = after_spaces(line, after);
    let (joint, length) = match line[next..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => (Joint::Firm, 2),
        // In `name= other=x` the value is empty.
        [b'=', b' ', ..] if next == after => return None,
        [b'=', ..] => (Joint::Firm, 1),
        [b':', ..] => {
            let before = line[..name.start].iter().rev();
            let is_first = before.take(JUDGED_BYTES).all(|b| b" \t-".contains(b))
                || line[..name.start].ends_with(b"  ");
            let is_json = is_quoted && matches!(line[..name.start], [.., b'"' | b'\'']);
            let is_go = line.get(next + 1).is_some_and(|b| *b != b' ');
            match (is_first, is_json || is_go) {
                (true, _) => (Joint::Yaml, 1),
                (_, true) if is_json || word[0].is_ascii_uppercase() || word == b"password" => {
                    (Joint::Firm, 1)
                }
                _ => (Joint::Loose, 1),
            }
        }
        [b',', ..] if is_flag && is_quoted => (Joint::Firm, 1),
        [b',', ..] if is_flag => (Joint::Loose, 1),
        // The audit log's `a1="--token" a2="x"`.
        [b'a', b'0'..=b'9', b'=', ..] if is_flag && is_quoted => (Joint::Firm, 3),
        [b'>', ..]
            if line[..name.start].ends_with(b"<")
                && line[next..]
                    .windows(2)
                    .take(JUDGED_BYTES)
                    .any(|it| it == b"</") =>
        {
            (Joint::Firm, 1)
        }
        // Go's `{NAME value nil}`.
        _ if next > after && line[..name.start].ends_with(b"{") && names::is_variable(word) => {
            (Joint::Firm, 0)
        }
        [b'-', b'p', ..] if word == b"sshpass" => (Joint::Firm, 2),
        [b'-', ..] => return None,
        [] if is_flag => (Joint::Firm, 0),
        // keepalived's configuration, and `aws configure set`.
        _ if next > after && (is_flag || word == b"auth_pass" || word.starts_with(b"aws_")) => {
            (Joint::Firm, 0)
        }
        _ => return None,
    };
    let from = after_spaces(line, next + length);
    // Go prints an empty field as `Name: Next:value`.
    let is_next_field = joint == Joint::Loose && is_field(&line[from..]);
    (!is_next_field).then_some((joint, from))
}

/// Skips the `Bearer ` of an `Authorization` header.
fn after_scheme(line: &[u8], from: usize) -> usize {
    let scheme = SCHEMES.iter().find(|scheme| {
        let start = line[from..].get(..scheme.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
    });
    from + scheme.map_or(0, |scheme| scheme.len())
}

fn value(
    line: &[u8],
    name: Range<usize>,
    from: usize,
    joint: Joint,
    (kind, trust): (Kind, Trust),
) -> Option<Range<usize>> {
    // Rust's `Some("x")`, Go's `string("x")`, Python's `b'x'`.
    let kind_of_string = line[from..]
        .iter()
        .take(16)
        .take_while(|b| b.is_ascii_alphabetic())
        .count();
    let from = match line[from + kind_of_string..] {
        [b'(', b'"' | b'\'', ..] if kind_of_string > 0 => from + kind_of_string + 1,
        [b'\'', ..] if matches!(line[from..from + kind_of_string], [b'b' | b'u']) => from + 1,
        _ => from,
    };
    let rest = &line[from..];
    let list = ["[]string{", "["]
        .into_iter()
        .find(|it| rest.starts_with(it.as_bytes()));
    if let Some(opening) = list.filter(|_| trust == Trust::Sure) {
        return in_list(line, from + opening.len());
    }
    // A shell's trace quotes the whole of `'NAME=two words'`.
    if line[..name.start].ends_with(b"'") && line[name.end..from] == *b"=" {
        let place = from..values::quoted(line, name.start - 1).end.max(from);
        return is_secret(&line[place.clone()], trust).then_some(place);
    }
    if let [b'"' | b'\'', ..] = rest {
        let place = values::quoted(line, from);
        let start = after_scheme(&line[..place.end], place.start);
        let value = &line[start..place.end];
        // What nests in a string is searched by its own names.
        let is_nested = matches!(value, [b'{', b'"' | b'\\', ..] | [b'[', b'/', ..]);
        let is_chained = joint == Joint::Loose && kind != Kind::Password && value.contains(&b' ');
        return (!is_nested && !is_chained && is_secret(value, trust)).then_some(start..place.end);
    }
    let structures = [
        "{", "[", "map[", "&", "(*", "\\\"", "\\\\", "\\n", "%22", "<nil>",
    ];
    if structures
        .iter()
        .any(|start| rest.starts_with(start.as_bytes()))
    {
        return None;
    }
    let in_query = matches!(line[..name.start], [.., b'?' | b'&']);
    let judged = &rest[..rest.len().min(JUDGED_BYTES)];
    let word = &rest[..bare_length(judged, in_query)];
    let is_last = word.len() == rest.len() || rest[word.len()..].starts_with(b" #");
    if joint != Joint::Firm && vocabulary::is_reason(judged) {
        return None;
    }
    let is_password = kind == Kind::Password;
    let is_sentence = match joint {
        // `secret "name": watch closed`
        Joint::Firm => line[name.end..from].ends_with(b"\": ") && values::is_prose(word),
        Joint::Yaml => !is_last && !is_password && values::is_prose(word),
        Joint::Loose => !(is_last && is_password) && values::is_prose(word),
    };
    if is_sentence || !is_secret(word, trust) {
        return None;
    }
    // In an environment file, a value runs to the end of its line.
    let is_first = matches!(line[..name.start].trim_ascii(), b"" | b"export");
    let is_alone = is_first && !rest.contains(&b'=') && trust == Trust::Sure;
    let place = from..from + bare_length(rest, in_query);
    Some(match joint {
        Joint::Yaml if is_password => from..from + line_length(rest),
        Joint::Firm if is_alone && !line[name].starts_with(b"-") => from..from + line_length(rest),
        _ if is_password => following::with_further_words(line, place),
        _ => place,
    })
}

/// What a list holds from `from` on, as in a header's `["x"]` or Go's `[83 51 99]`.
fn in_list(line: &[u8], from: usize) -> Option<Range<usize>> {
    let rest = &line[from..];
    if line[from - 1..].starts_with(marker::OPENING.as_bytes())
        || matches!(rest, [b'{' | b'\\', ..])
    {
        return None;
    }
    let place = match rest {
        [b'"' | b'\'', ..] => values::quoted(line, from),
        _ => {
            from..from
                + rest
                    .iter()
                    .take(8 * JUDGED_BYTES)
                    .position(|b| b"[]".contains(b))?
        }
    };
    let place = after_scheme(&line[..place.end], place.start)..place.end;
    is_secret(&line[place.clone()], Trust::Sure).then_some(place)
}

/// The length of the rest of a line that may itself stand in a quoted string.
fn line_length(rest: &[u8]) -> usize {
    let end = memchr::memmem::find(rest, b"\\n").unwrap_or(rest.len());
    end - rest[..end]
        .iter()
        .rev()
        .take_while(|b| b"\"\\".contains(b))
        .count()
}

/// The length of a value with no quotes.
fn bare_length(rest: &[u8], in_query: bool) -> usize {
    let ends_at = |at: &usize| match rest[*at..] {
        [b' ' | b'\t' | b'"' | b'\'' | b'`', ..] | [b'\\', b'"' | b'n' | b'\\', ..] => true,
        [b'<', b'/', ..] => true,
        [b'&', ..] if in_query => true,
        [b',' | b';' | b'&', ref after @ ..] => is_field(after),
        _ => false,
    };
    let word = &rest[..(0..rest.len()).find(ends_at).unwrap_or(rest.len())];
    let closers = word
        .iter()
        .rev()
        .take_while(|b| b",;)}]".contains(b))
        .count();
    let is_balanced = word.iter().any(|b| b"({[".contains(b));
    word.len() - if is_balanced { 0 } else { closers }
}

/// Whether a text starts like `Next:` or `next=`.
fn is_field(text: &[u8]) -> bool {
    let is_inner = |b: &&u8| b.is_ascii_alphabetic() || **b == b'_';
    let name = text.iter().take(JUDGED_BYTES).take_while(is_inner).count();
    name > 2 && matches!(text[name..], [b':', ..] | [b'=', b'!'..=b'<' | b'>'.., ..])
}

fn is_secret(value: &[u8], trust: Trust) -> bool {
    !values::is_harmless(value)
        && match trust {
            Trust::Sure => true,
            Trust::UnlessName => !values::is_object_name(value),
            Trust::IfRandom => values::is_random(value),
        }
}
