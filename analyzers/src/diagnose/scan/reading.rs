//! All that the text of one record gives, whenever and wherever it was logged.

use std::cell::OnceCell;

use crate::diagnose::lives::Words;
use crate::diagnose::rules::{Hit, Matcher};
use crate::diagnose::signals::{Level, Peer, Writer};
use crate::wording::templates::template;

/// It keeps its buffers from one record to the next.
#[derive(Default)]
pub(super) struct Reading {
    /// What the text's own header says.
    pub level: Option<Level>,
    hits: Vec<Hit>,
    /// One for each hit, and then spare ones.
    keys: Vec<Key>,
    /// Empty until it is asked for.
    template: String,
    message: OnceCell<u64>,
    /// The life of the pod that it names.
    pub pod: OnceCell<Option<usize>>,
}

/// Tells the folds of one source apart: the kind, the peer, and then the subject.
#[derive(Clone)]
pub(super) struct Key {
    pub text: String,
    pub peer: Peer,
    subject_start: usize,
}

impl Key {
    const EMPTY: Key = Key {
        text: String::new(),
        peer: Peer::Unknown,
        subject_start: 0,
    };

    pub fn without_subject(&self) -> &str {
        &self.text[..self.subject_start]
    }
}

impl Reading {
    /// `above` are the lines that the text may be a wrapped part of, the nearest first.
    pub fn fill<'t>(
        &mut self,
        matcher: &Matcher,
        text: &'t str,
        writer: Writer,
        above: impl Iterator<Item = &'t str>,
    ) {
        self.level = Level::stated(text);
        self.template.clear();
        (self.message, self.pod) = Default::default();
        matcher.find(text, writer, &mut self.hits);
        if self.hits.is_empty() {
            return;
        }
        // Whom the writer was talking to is read only if a signal asks.
        let asks = self.hits.iter().any(|hit| matcher.kind(*hit).by_peer);
        let lines = std::iter::once(text).chain(above).filter(|_| asks);
        let mut peers = lines.map(|line| Peer::of(line, writer == Writer::Bootstrap));
        let peer = peers.find(|&peer| peer != Peer::Unknown);

        (self.keys).resize(self.keys.len().max(self.hits.len()), Key::EMPTY);
        for (&hit, key) in self.hits.iter().zip(&mut self.keys) {
            let kind = matcher.kind(hit);
            key.peer = peer.filter(|_| kind.by_peer).unwrap_or(Peer::Unknown);
            kind.id.clone_into(&mut key.text);
            key.text.extend(['\0', char::from(key.peer as u8)]);
            key.subject_start = key.text.len();
            matcher.push_subject(hit, text, &mut key.text);
        }
    }

    pub fn signals(&self) -> impl Iterator<Item = (Hit, &Key)> {
        self.hits.iter().copied().zip(&self.keys)
    }

    pub fn has_signal(&self) -> bool {
        !self.hits.is_empty()
    }

    pub fn template(&mut self, text: &str) -> &str {
        if self.template.is_empty() {
            template(text, &mut self.template);
        }
        &self.template
    }

    pub fn words<'a>(&'a self, text: &'a str) -> Words<'a> {
        let key = &self.message;
        Words { text, key }
    }
}
