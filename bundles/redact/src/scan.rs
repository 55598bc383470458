//! Runs the rules over a text, line by line, and over what its lines decode to.

use std::borrow::Cow;

use super::blocks::Blocks;
use super::command::{Lists, Reader, Search};
use super::environment::Dump;
use super::found::{Found, Secret, Within, outside_markers};
use super::gate::{Cue, Gate};
use super::heading::{self, Heading};
use super::named::Pending;
use super::secret_objects::Printed;
use super::{byte_lists, encoded, escapes, generated, named, secret_objects, shapes, urls};

/// How many encodings, one inside another, are undone.
const MAX_DEPTH: u8 = 6;

/// What a line leaves open for the next.
#[derive(Clone, Default, PartialEq)]
pub struct Unfinished {
    blocks: Blocks,
    dump: Dump,
    pending: Option<Pending>,
    heading: Option<Heading>,
    lists: Lists,
    printed: Printed,
    /// Whether the lines' writer handles credentials, so that any word may be one.
    is_wary: bool,
}

impl Unfinished {
    pub fn wary() -> Unfinished {
        Unfinished {
            is_wary: true,
            ..Unfinished::default()
        }
    }

    /// Says whose arguments the next line starts.
    pub fn expect_arguments(&mut self, reader: Reader) {
        self.lists.expect(reader);
    }
}

#[derive(Default)]
pub struct Scanner {
    gate: Gate,
    depth: u8,
}

impl Scanner {
    /// The secrets of a line in order. They do not overlap, and hold no marker.
    pub fn find(&mut self, line: &str, open: &mut Unfinished) -> Vec<Secret> {
        self.line(line.as_bytes().trim_ascii_end(), open)
            .settle(line)
    }

    fn line(&mut self, line: &[u8], open: &mut Unfinished) -> Found {
        let mut found = Found::default();
        if let Some(pending) = open.pending.take() {
            open.pending = pending.settle(line, &mut found);
        }

        if let Some(heading) = open.heading.take() {
            open.heading = heading.settle(line, &mut found);
        }

        let mut cues = [false; Cue::COUNT];
        let (mut count, mut names_end) = (0, 0);
        let mut commands = Search::new(line, &mut open.lists, &mut found);
        if commands.prints_file {
            open.heading = Some(Heading::of_file());
        }
        for (cue, at) in self.gate.cues(line) {
            cues[cue as usize] = true;
            count += 1;
            match cue {
                Cue::Name if at >= names_end => {
                    let (pending, heading) = (&mut open.pending, &mut open.heading);
                    names_end = named::find_at(line, at, pending, heading, &mut found);
                }
                Cue::Command => commands.at(at, &mut found),
                Cue::Bytes => byte_lists::find_typed(line, at, &mut found),
                _ => {}
            }
        }
        let (spent, has_cue) = (commands.spent, count > commands.idle);
        let has = |cue: Cue| cues[cue as usize];
        if has(Cue::Name) {
            secret_objects::find_in_line(line, &mut found);
        }
        if has(Cue::Name) || has(Cue::Data) {
            byte_lists::find_plain(line, &mut found);
        }
        if has(Cue::Shape) {
            shapes::find_tokens(line, &mut found);
        }
        if has(Cue::Phrase) {
            shapes::find_phrases(line, &mut found);
        }
        generated::find_chosen(line, *b"!#@", &mut found);
        if !heading::has_header(line) {
            generated::find_chosen(line, *b"+$*", &mut found);
            generated::find_leet(line, &mut found);
        }
        if open.is_wary {
            generated::find_passwords(line, &mut found);
        }
        open.printed.find(line, has(Cue::Data), &mut found);
        open.dump.find(line, has(Cue::Environment), &mut found);
        open.blocks.find(line, has(Cue::Armour), self, &mut found);
        encoded::find(
            line,
            has(Cue::Armour) || open.blocks.is_inside(),
            self,
            &mut found,
        );

        if memchr::memchr3(b'@', b'%', b'\\', line).is_some() {
            urls::find(line, &mut found);
            // Backslashes are common, and hide no literal. A percent sign can hide any.
            if (has_cue || escapes::may_hide_words(line))
                && let Some(view) = escapes::undo(&without_cues(line, &spent))
            {
                for Secret { place, kind } in self.find_within(&view.text) {
                    found.add(view.source_of(place), kind);
                }
            }
        }
        found
    }
}

impl Within for Scanner {
    fn find_within(&mut self, decoded: &[u8]) -> Vec<Secret> {
        if self.depth == MAX_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let (mut found, mut open) = (Found::default(), Unfinished::default());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', decoded).chain([decoded.len()]) {
            let line = decoded[start..end].trim_ascii_end();
            for Secret { place, kind } in self.line(line, &mut open).0 {
                found.add(start + place.start..start + place.end, kind);
            }
            start = end + 1;
        }
        if decoded.contains(&b'\n') {
            secret_objects::find_in_document(decoded, &mut found);
        }
        self.depth -= 1;
        outside_markers(found.0, decoded)
    }
}

/// Masks the cues of commands that were already read. After unescaping, their quotes would no
/// longer show where they end.
fn without_cues<'a>(line: &'a [u8], cues: &[usize]) -> Cow<'a, [u8]> {
    let mut line = Cow::Borrowed(line);
    for &at in cues {
        line.to_mut()[at] = b'_';
    }
    line
}

/// The secrets that only a whole document shows.
pub fn find_in_document(text: &str) -> Vec<Secret> {
    let mut found = Found::default();
    secret_objects::find_in_document(text.as_bytes(), &mut found);
    found.settle(text)
}
