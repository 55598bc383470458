//! Named values from the evidence, and the templates that they fill.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::wording::quote;

/// A longer value is cut in a sentence, and is no name that a command could use.
const LONGEST: usize = 240;

/// The captures of a signal, or what a class found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Facts(BTreeMap<String, String>);

impl Facts {
    pub fn set(&mut self, name: &str, value: impl Display) {
        let value = value.to_string();
        if !value.is_empty() {
            self.0.insert(name.to_owned(), value);
        }
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Facts {
        self.set(name, value);
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Facts {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn parse<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// About the memory that the values take.
    pub fn bytes(&self) -> usize {
        self.0.values().map(String::len).sum()
    }

    /// Cuts each value to twice the length that is ever shown. They must be redacted already.
    pub fn shorten(&mut self) {
        for value in self.0.values_mut().filter(|it| it.len() > 2 * LONGEST) {
            *value = quote::cut(value, 2 * LONGEST);
        }
    }

    /// Takes over those of the other's facts that this lacks.
    pub fn fill_from(&mut self, other: &Facts) {
        for (name, value) in &other.0 {
            self.0.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    /// Fills in each `{name}`, or `{name|fallback}`. A part in `[[ ]]` is left out when a fact
    /// in it is unknown; elsewhere, that gives None.
    pub fn sentence(&self, template: &str) -> Option<String> {
        fill(template, &|name| {
            Some(quote::cut(&quote::redact(self.get(name)?), LONGEST))
        })
    }

    /// The same for a shell command. None too when a value is not a plausible name.
    pub fn command(&self, template: &str) -> Option<String> {
        self.command_in(&Facts::default(), template)
    }

    /// The same, where a name that is no fact may be one of `words`, which are put in as they are.
    pub fn command_in(&self, words: &Facts, template: &str) -> Option<String> {
        fill(template, &|name| match self.get(name) {
            Some(value) => shell_word(&quote::redact(value)),
            None => words.get(name).map(str::to_owned),
        })
    }

    /// As the report has them: redacted, with numbers as numbers.
    pub fn to_json(&self) -> BTreeMap<String, serde_json::Value> {
        let json = |value: &str| match value.parse::<u32>() {
            Ok(number) if number.to_string() == value => number.into(),
            _ => quote::cut(&quote::redact(value), LONGEST).into(),
        };
        self.0
            .iter()
            .map(|(name, value)| (name.clone(), json(value)))
            .collect()
    }
}

/// `show` gives the text for a name.
fn fill(template: &str, show: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("[[")
        && let Some((optional, after)) = after.split_once("]]")
    {
        text += &substitute(before, show)?;
        text += &substitute(optional, show).unwrap_or_default();
        rest = after;
    }
    Some(text + &substitute(rest, show)?)
}

fn substitute(template: &str, show: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let mut pieces = template.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some((name, fallback, after)) = placeholder(piece) else {
            text.push('{');
            text += piece;
            continue;
        };
        text += show(name).as_deref().or(fallback)?;
        text += after;
    }
    Some(text)
}

/// Splits `name|fallback}after`. Other braces, as in a Go template, are not placeholders.
fn placeholder(piece: &str) -> Option<(&str, Option<&str>, &str)> {
    let (inside, after) = piece.split_once('}')?;
    let (name, fallback) = inside
        .split_once('|')
        .map_or((inside, None), |(a, b)| (a, Some(b)));
    let is_name = !name.is_empty() && name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
    is_name.then_some((name, fallback, after))
}

/// The value as one word of a shell command that cannot be read as an option.
fn shell_word(value: &str) -> Option<String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:@=+,".contains(c);
    let quotable = |c: char| plain(c) || "[] ~".contains(c);
    let is_name = value.len() <= LONGEST && !value.starts_with('-') && !value.contains("[redacted");
    if !is_name || !value.chars().all(quotable) {
        return None;
    }
    Some(if value.chars().all(plain) {
        value.to_owned()
    } else {
        format!("'{value}'")
    })
}

#[cfg(test)]
mod tests {
    use super::Facts;

    #[test]
    fn fills_what_is_known_and_leaves_out_the_rest() {
        let facts = Facts::default().with("port", 6080);
        let sentence = |template| facts.sentence(template);
        assert_eq!(
            sentence("{who|it} holds {port}[[ as {pid}]]").unwrap(),
            "it holds 6080"
        );
        assert_eq!(
            sentence("{{.Names}} {} [[:{port}]]").unwrap(),
            "{{.Names}} {} :6080"
        );
        assert_eq!(sentence("pid {pid}"), None);
    }

    #[test]
    fn a_name_from_a_log_cannot_become_a_command() {
        let command = |name| {
            Facts::default()
                .with("name", name)
                .command("podman rm {name}")
        };
        assert_eq!(command("etcd-signer").unwrap(), "podman rm etcd-signer");
        assert_eq!(command("my disk").unwrap(), "podman rm 'my disk'");
        for hostile in ["a; reboot", "$(id)", "`id`", "--all", "a'b", "a\nb", "*"] {
            assert_eq!(command(hostile), None, "{hostile}");
        }
    }
}
