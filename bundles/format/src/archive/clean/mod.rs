//! The one way from collected text to text that an archive takes.

pub mod pack;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use inquest_model::{Coverage, Record, Snapshot};
use inquest_redact::anonymize::Anonymizer;
use inquest_redact::{Carry, Redactor, Sieve};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::authors::Authors;
use super::segment::{self, Title};
use super::{escape, line};

/// Text that has been through the redactor. Nothing outside this module can make one.
pub struct Clean(String);

impl Clean {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Joins two segments of a log.
    pub fn followed_by(&self, next: &Clean) -> Clean {
        Clean(segment::join(&self.0, &next.0))
    }

    /// A segment with only the lines that `choose` numbers, and how many records went.
    pub fn thinned(&self, choose: impl FnOnce(&str) -> Vec<u64>) -> (Title, Clean, u64) {
        let (mut title, lines) = Title::split(&self.0).unwrap_or_default();
        let kept = choose(lines);
        let dropped = title.records.saturating_sub(kept.len() as u64);
        title.records = kept.len() as u64;
        title.dropped = title.dropped.saturating_add(dropped);
        if dropped > 0 && title.coverage == Coverage::Whole {
            title.coverage = Coverage::Thinned;
        }
        let text = title.line() + &segment::select(lines, &kept);
        (title, Clean(text), dropped)
    }
}

#[derive(Default)]
pub struct Cleaner {
    redactor: Redactor,
    anonymizer: Option<Anonymizer>,
    /// The units that keep their routine lines although they handle credentials.
    whole_units: Vec<String>,
    /// The number of such lines that went, by node and program.
    pub left_out: BTreeMap<String, BTreeMap<&'static str, u64>>,
}

impl Cleaner {
    pub fn new(
        redactor: Redactor,
        anonymizer: Option<Anonymizer>,
        whole_units: Vec<String>,
    ) -> Cleaner {
        Cleaner {
            redactor,
            anonymizer,
            whole_units,
            left_out: BTreeMap::new(),
        }
    }

    /// Prepares a snapshot for [`Cleaner::json`], which cannot tell a command from other strings.
    pub fn commands_of(&self, snapshot: &mut Snapshot) {
        self.redactor.commands_of(snapshot);
    }

    pub fn into_anonymizer(self) -> Option<Anonymizer> {
        self.anonymizer
    }

    /// A text file, or a name.
    pub fn text(&mut self, text: &str) -> Clean {
        let text = self.redactor.redact_document(text);
        Clean(self.anonymize(text).into_owned())
    }

    /// A JSON text, string by string, so that it stays JSON and keeps its lines.
    pub fn json(&mut self, json: &str) -> Clean {
        let mut out = String::with_capacity(json.len());
        let mut carry = Carry::default();
        let mut rest = json;
        while let Some((before, literal, after)) = next_string(rest) {
            // Only the strings of one array belong together, as a flag and its value do.
            let is_key = after.starts_with(':');
            if is_key || before.trim() != "," {
                carry = Carry::default();
            }
            let value: String = serde_json::from_str(literal).unwrap_or_default();
            let clean = match self.redactor.redact(&value, &mut carry) {
                clean if is_key => clean,
                clean => self.anonymize(clean),
            };
            out.push_str(before);
            match clean {
                Cow::Borrowed(_) => out.push_str(literal),
                Cow::Owned(clean) => out.push_str(&serde_json::Value::from(clean).to_string()),
            }
            rest = after;
        }
        out.push_str(rest);
        Clean(out)
    }

    /// JSON whose strings have their stand-ins already, and must not get stand-ins for those.
    pub fn json_of_clean_parts(&mut self, json: &str) -> Clean {
        let anonymizer = self.anonymizer.take();
        let clean = self.json(json);
        self.anonymizer = anonymizer;
        clean
    }

    /// A value with all its strings clean.
    pub fn value<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Option<T> {
        let json = self.json(&serde_json::to_string(value).ok()?);
        serde_json::from_str(json.as_str()).ok()
    }

    /// A segment with its title. `authors` is what the log's previous segment left open.
    pub fn segment(&mut self, title: &Title, lines: &str, authors: &mut Authors) -> (Title, Clean) {
        let mut clean_title: Title = self.value(title).unwrap_or_default();
        let mut out = clean_title.line();
        let body = out.len();
        out.reserve(lines.len() + lines.len() / 64);
        let (mut fields, mut clean_fields) = ("", Cow::Borrowed(""));
        let (mut decoder, mut restored) = (line::Decoder::default(), String::new());
        let mut author = authors.of(title, &Record::default(), &self.whole_units);
        // Routine lines of programs that handle credentials: dropped unless a failure follows them.
        let (mut sieve, mut routine) = (Sieve::default(), Vec::<Option<Range<usize>>>::new());
        for (line, escaped) in segment::lines(lines) {
            let Some(parts) = line::split(line) else {
                let clean = match line.starts_with(line::NOTE) {
                    true => self.json(line),
                    false => self.text(line),
                };
                out.extend([clean.as_str(), "\n"]);
                continue;
            };
            if parts.fields != fields {
                fields = parts.fields;
                clean_fields = self.string(fields, &mut Carry::default());
                author = authors.of(title, &decoder.fields(fields), &self.whole_units);
            }
            let start = out.len();
            out.extend([parts.stamp, &clean_fields, line::BAR]);
            let mut text = parts.text;
            if escaped {
                restored.clear();
                escape::restore_text(&mut restored, text);
                text = &restored;
            }
            match self.string(text, &mut author.carry) {
                Cow::Borrowed(_) => out.push_str(parts.text),
                Cow::Owned(clean) => escape::push_text(&mut out, &clean),
            }
            out.push('\n');
            if author.sifted.is_some() || !routine.is_empty() {
                let (record, next) = (
                    Record {
                        text,
                        ..decoder.last_fields()
                    },
                    routine.len(),
                );
                if !sieve.keeps(author.sifted, &record, || next, |it| routine[it] = None) {
                    routine.push(Some(start..out.len()));
                }
            }
        }
        for (name, count) in sieve.left_out() {
            let of_node = self.left_out.entry(title.node.clone()).or_default();
            *of_node.entry(name).or_default() += count;
            clean_title.records = clean_title.records.saturating_sub(count);
        }
        if !routine.is_empty() {
            out = clean_title.line() + &without(&out, body, routine.into_iter().flatten());
        }
        (clean_title, Clean(out))
    }

    fn string<'a>(&mut self, text: &'a str, carry: &mut Carry) -> Cow<'a, str> {
        let text = self.redactor.redact(text, carry);
        self.anonymize(text)
    }

    fn anonymize<'a>(&mut self, text: Cow<'a, str>) -> Cow<'a, str> {
        let anonymizer = self.anonymizer.as_mut();
        anonymizer
            .and_then(|it| it.replace(&text))
            .map_or(text, Cow::Owned)
    }
}

/// A text from `from` on, less some parts of it, which are in order.
fn without(text: &str, mut from: usize, parts: impl Iterator<Item = Range<usize>>) -> String {
    let mut rest = String::new();
    for part in parts {
        rest.push_str(&text[from..part.start]);
        from = part.end;
    }
    rest + &text[from..]
}

/// Splits JSON around its first string, which keeps its quotes.
fn next_string(json: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = json.split_at(json.find('"')?);
    let mut end = 1;
    loop {
        end += memchr::memchr2(b'"', b'\\', rest.as_bytes().get(end..)?)?;
        if rest.as_bytes()[end] == b'"' {
            let (literal, after) = rest.split_at(end + 1);
            return Some((before, literal, after));
        }
        end += 2;
    }
}
