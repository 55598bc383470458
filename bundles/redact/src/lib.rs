//! Keeps what diagnosis needs of a text, and puts markers for the rest. See `docs/privacy.md`.
//!
//! Where secrets are likely, only what is known to be harmless stays: in a command line
//! (`command`), an environment (`variables`), and the log of a program that handles credentials
//! (`handlers`). In all other text the scanner looks for them.
//!
//! It knows a secret by its shape (a JWT), by its name (`--token`), or by where it stands (a URL,
//! an environment dump, a PEM block). Escaped and encoded text is decoded and searched again.
//! Newlines are never touched, and redacted text does not change when it is redacted again.
//!
//! ```
//! use inquest_redact::redact;
//!
//! assert_eq!(redact("via http://ops:hunter2@proxy:3128"), "via http://ops:[redacted:password]@proxy:3128");
//! ```
//!
//! This crate is internal to `inquest`. Its items may change in any release.

#![doc(hidden)]

pub mod anonymize;
pub mod configuration;

mod blocks;
mod byte_lists;
mod command;
mod encoded;
mod environment;
mod escapes;
mod following;
mod found;
mod gate;
mod generated;
mod handlers;
mod heading;
mod marker;
mod named;
mod names;
mod scan;
mod secret_objects;
mod shapes;
mod snapshot;
#[cfg(test)]
mod tests;
mod urls;
mod values;
mod variables;
mod vocabulary;

use std::borrow::Cow;

use found::Secret;
pub use handlers::{Handler, Sieve, describe_left_out};
pub use marker::count_markers;
use marker::{Kind, Markers};
use scan::{Scanner, Unfinished};
pub(crate) use variables::is_harmless_variable;

/// Replacing one secret can expose another beside it, so redacted text is searched again. A line
/// that still shows one after this many passes is replaced whole.
const MAX_PASSES: usize = 6;

/// Redacts one text, such as a quote. Its markers name only the kind, so they never vary.
pub fn redact(text: &str) -> Cow<'_, str> {
    Redactor::default().redact_document(text)
}

/// Redacts the consecutive lines of one stream, where a secret may span several.
#[derive(Default)]
pub struct Lines {
    redactor: Redactor,
    carry: Carry,
}

impl Lines {
    /// For the lines of one writer, which may handle credentials.
    pub fn of(handler: Option<&Handler>) -> Lines {
        Lines {
            carry: Carry::of(handler),
            ..Lines::default()
        }
    }

    /// Takes the next line, or the next few, without the last newline.
    pub fn redact<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        self.redactor.redact(line, &mut self.carry)
    }
}

/// What the lines of a stream leave open for the next.
#[derive(Default)]
pub struct Carry {
    original: Unfinished,
    /// What their redacted forms leave open, where that differs. A later redaction goes by this.
    redacted: Option<Unfinished>,
}

impl Carry {
    pub fn of(handler: Option<&Handler>) -> Carry {
        Carry {
            original: handler.map_or_else(Unfinished::default, |_| Unfinished::wary()),
            redacted: None,
        }
    }
}

/// Redacts any number of streams with the same markers.
#[derive(Default)]
pub struct Redactor {
    scanner: Scanner,
    markers: Markers,
}

impl Redactor {
    /// One whose markers are equal for equal secrets, under a key that dies with it.
    pub fn keyed() -> Redactor {
        Redactor {
            markers: Markers::keyed(),
            ..Redactor::default()
        }
    }

    /// Redacts the next lines of a stream.
    pub fn redact<'a>(&mut self, text: &'a str, carry: &mut Carry) -> Cow<'a, str> {
        if memchr::memchr(b'\n', text.as_bytes()).is_none() {
            return self.line(text, carry);
        }
        let mut programs = command::programs_of_lists(text).into_iter().peekable();
        let lines = text.split('\n').enumerate().map(|(number, line)| {
            if let Some((_, reader)) = programs.next_if(|(at, _)| *at == number) {
                let states = [Some(&mut carry.original), carry.redacted.as_mut()];
                states
                    .into_iter()
                    .flatten()
                    .for_each(|it| it.expect_arguments(reader));
            }
            self.line(line, carry)
        });
        let lines = Vec::from_iter(lines);
        if lines.iter().all(|line| matches!(line, Cow::Borrowed(_))) {
            return Cow::Borrowed(text);
        }
        Cow::Owned(lines.join("\n"))
    }

    /// Redacts a text that is all there, so that a line can be judged by those below it too.
    pub fn redact_document<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for pass in 0..MAX_PASSES {
            let secrets = scan::find_in_document(&text);
            if !secrets.is_empty() {
                text = Cow::Owned(self.replace(&text, &secrets));
            } else if pass > 0 {
                break;
            }
            match self.redact(&text, &mut Carry::default()) {
                Cow::Owned(redacted) => text = Cow::Owned(redacted),
                Cow::Borrowed(_) if secrets.is_empty() => break,
                Cow::Borrowed(_) => {}
            }
        }
        text
    }

    fn line<'a>(&mut self, line: &'a str, carry: &mut Carry) -> Cow<'a, str> {
        let differs = carry.redacted.is_some();
        let before = (carry.redacted.take()).unwrap_or_else(|| carry.original.clone());
        let mut secrets = self.scanner.find(line, &mut carry.original);
        let mut line = Cow::Borrowed(line);
        if secrets.is_empty() && !differs {
            return line;
        }
        for pass in 0..=MAX_PASSES {
            if pass == MAX_PASSES {
                let (place, kind) = (0..line.len(), Kind::Secret);
                secrets = vec![Secret { place, kind }];
            }
            if !secrets.is_empty() {
                line = Cow::Owned(self.replace(&line, &secrets));
            }
            let mut after = before.clone();
            secrets = self.scanner.find(&line, &mut after);
            carry.redacted = (after != carry.original).then_some(after);
            if secrets.is_empty() {
                break;
            }
        }
        line
    }

    fn replace(&self, text: &str, secrets: &[Secret]) -> String {
        let mut out = String::with_capacity(text.len());
        let mut end = 0;
        for Secret { place, kind } in secrets {
            out.push_str(&text[end..place.start]);
            let secret = &text[place.clone()];
            match kind {
                Kind::HexCommand => out.push_str(&command::decoded(secret)),
                _ => self.markers.push(&mut out, *kind, secret),
            }
            end = place.end;
        }
        out.push_str(&text[end..]);
        out
    }
}

/// Compiles one of this module's patterns. They are ASCII, which is quick to compile.
fn pattern(source: &str) -> regex::bytes::Regex {
    let regex = regex::bytes::RegexBuilder::new(source)
        .unicode(false)
        .build();
    regex.expect("the tests use every pattern")
}
