//! Finds the signals in a record: one search for all gates, then the few patterns behind them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::literals::Literals;
use regex::bytes::Captures;

use super::{Kind, Pattern, format};
use crate::diagnose::facts::Facts;
use crate::diagnose::signals::Writer;
use crate::wording::quote;

pub(crate) struct Matcher {
    gates: Literals,
    literals: Vec<String>,
    /// For each literal, the signal that it opens.
    opens: Vec<usize>,
    signals: Vec<Signal>,
}

struct Signal {
    kind: Arc<Kind>,
    pattern: Option<Pattern>,
    unless: Option<Pattern>,
    from: Vec<Writer>,
    set: BTreeMap<String, String>,
}

/// A signal in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hit {
    signal: usize,
    /// Where its gate stands in the record.
    pub offset: usize,
}

impl Matcher {
    pub fn new<'a>(
        written: impl Iterator<Item = &'a format::Signal>,
        kinds: &BTreeMap<String, Arc<Kind>>,
    ) -> Matcher {
        let (mut literals, mut opens, mut signals) = (Vec::new(), Vec::new(), Vec::new());
        for signal in written {
            let Some(kind) = kinds.get(signal.kind.get_ref()) else {
                continue;
            };
            literals.extend(signal.gate.get_ref().iter().map(String::as_str));
            opens.resize(literals.len(), signals.len());
            signals.push(Signal {
                kind: Arc::clone(kind),
                pattern: signal.pattern.as_ref().map(Pattern::new),
                unless: signal.unless.as_ref().map(Pattern::new),
                from: signal.from.clone(),
                set: signal.set.clone(),
            });
        }
        Matcher {
            literals: literals.iter().copied().map(str::to_owned).collect(),
            gates: Literals::new(literals),
            opens,
            signals,
        }
    }

    /// Fills `hits` with the first signal of each kind that the text matches.
    pub fn find(&self, text: &str, writer: Writer, hits: &mut Vec<Hit>) {
        hits.clear();
        self.gates.find(text.as_bytes(), &mut |gate| {
            hits.push(Hit {
                signal: self.opens[gate.literal],
                offset: gate.start,
            });
        });
        hits.sort_unstable();
        hits.dedup_by_key(|hit| hit.signal);

        let mut kept = 0;
        for index in 0..hits.len() {
            let hit = hits[index];
            let taken = hits[..kept]
                .iter()
                .any(|&it| Arc::ptr_eq(self.kind(it), self.kind(hit)));
            if !taken && self.signals[hit.signal].matches(text, writer) {
                hits[kept] = hit;
                kept += 1;
            }
        }
        hits.truncate(kept);
    }

    /// Each gate, with the kind that it can give.
    pub fn gates(&self) -> impl Iterator<Item = (&str, &Kind)> {
        let kinds = self.opens.iter().map(|&signal| &*self.signals[signal].kind);
        self.literals.iter().map(String::as_str).zip(kinds)
    }

    pub fn kind(&self, hit: Hit) -> &Arc<Kind> {
        &self.signals[hit.signal].kind
    }

    /// The captures of a hit, from the redacted text: a captured piece of a secret is not
    /// recognised.
    pub fn captures(&self, hit: Hit, text: &str) -> Facts {
        let (signal, text) = (&self.signals[hit.signal], quote::redact(text));
        let groups = signal.groups(&text);
        (signal.values(groups.as_ref())).fold(Facts::default(), |facts, (name, value)| {
            facts.with(name, value)
        })
    }

    /// Adds the hit's subject to a key, which is for telling episodes apart and never shown.
    pub fn push_subject(&self, hit: Hit, text: &str, key: &mut String) {
        let signal = &self.signals[hit.signal];
        if !signal.kind.subject.is_empty() {
            let groups = signal.groups(text);
            for name in &signal.kind.subject {
                let values = signal.values(groups.as_ref()).filter(|it| it.0 == name);
                key.push('\0');
                key.push_str(&values.last().unwrap_or_default().1);
            }
        }
    }

    pub fn is_of_kind(&self, text: &str, kind: &str) -> bool {
        let mut hits = Vec::new();
        self.find(text, Writer::Unknown, &mut hits);
        hits.iter().any(|&hit| self.kind(hit).id == kind)
    }
}

impl Signal {
    fn groups<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.pattern.as_ref()?.regex()?.captures(text.as_bytes())
    }

    /// The captures that are not empty, each with its name. Of two with one name, the last counts.
    fn values<'s>(
        &'s self,
        groups: Option<&'s Captures<'_>>,
    ) -> impl Iterator<Item = (&'s str, Cow<'s, str>)> {
        let fixed = (self.set.iter()).map(|(name, value)| (name.as_str(), Cow::from(value)));
        let names = self.pattern.iter().flat_map(Pattern::names);
        let found = names.filter_map(move |(index, name)| {
            let value = groups?.get(*index)?.as_bytes();
            Some((name.as_str(), String::from_utf8_lossy(value)))
        });
        fixed.chain(found).filter(|(_, value)| !value.is_empty())
    }

    fn matches(&self, text: &str, writer: Writer) -> bool {
        writer.is_among(&self.from)
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(text))
            && !self
                .unless
                .iter()
                .chain(&self.kind.unless)
                .any(|unless| unless.is_match(text))
    }
}
