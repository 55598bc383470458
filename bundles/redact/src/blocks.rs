//! Secrets that go on for several lines: PEM blocks, and base64 that is wrapped.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::encoded::{self, is_base64};
use super::found::{Found, Within};
use super::marker::Kind;
use super::{pattern, values};

/// The lines of other programs that may come between two lines of a PEM block in a journal.
const PEM_PATIENCE: u8 = 100;
const BASE64_PATIENCE: u8 = 2;
/// The widths that PEM, OpenSSH and `base64` wrap at.
const WIDTHS: [usize; 3] = [64, 70, 76];

static ARMOUR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----(BEGIN|END)[ +]([A-Za-z0-9 +]{1,40})-----"));

#[derive(Clone, Copy, PartialEq)]
struct Open {
    /// None in a block that is public, such as a certificate.
    kind: Option<Kind>,
    patience: u8,
    /// The lines since the last one of the body.
    strangers: u8,
    /// Whether the body's last line was of full width, so that more of it is due.
    goes_on: bool,
}

/// The block that the last line was in.
#[derive(Clone, Default, PartialEq)]
pub struct Blocks {
    open: Option<Open>,
    /// The base64 that ended the last line, if it was of full width.
    tail: Vec<u8>,
}

impl Blocks {
    /// Whether the last line was part of a block.
    pub fn is_inside(&self) -> bool {
        self.open.is_some_and(|open| open.strangers == 0)
    }

    pub fn find(
        &mut self,
        line: &[u8],
        has_armour: bool,
        scanner: &mut impl Within,
        found: &mut Found,
    ) {
        let word = last_word(line);
        if has_armour && self.armoured(line, found) {
            self.tail.clear();
            return;
        }
        let is_full = WIDTHS.contains(&word.len()) && values::is_mixed_case(&line[word.clone()]);
        if self.open.is_none() && (is_full || !self.tail.is_empty()) {
            let kind = self.wrapped_secret(line, word.clone(), scanner);
            self.open = kind.map(|kind| Open {
                kind: Some(kind),
                patience: BASE64_PATIENCE,
                strangers: 0,
                goes_on: !self.tail.is_empty(),
            });
        }
        if let Some(open) = self.open {
            self.body(line, open, found);
        }
        self.tail.clear();
        if is_full {
            self.tail.extend_from_slice(&line[word]);
        }
    }

    /// Follows the `BEGIN` and `END` of a line, and says whether it has any.
    fn armoured(&mut self, line: &[u8], found: &mut Found) -> bool {
        let mut from = None;
        for armour in ARMOUR.captures_iter(line) {
            let whole = armour.get_match();
            if let Some(kind) = self.open.and_then(|open| open.kind) {
                body_between(line, from.unwrap_or(0)..whole.start(), kind, found);
            }
            let label = armour[2].to_ascii_uppercase();
            let says = |word: &[u8]| memchr::memmem::find(&label, word).is_some();
            let is_private = says(b"PRIVATE") || (says(b"KEY") && !says(b"PUBLIC"));
            self.open = (&armour[1] == b"BEGIN").then_some(Open {
                kind: is_private.then_some(Kind::PrivateKey),
                patience: PEM_PATIENCE,
                strangers: 0,
                goes_on: false,
            });
            from = Some(whole.end());
        }
        if let (Some(from), Some(kind)) = (from, self.open.and_then(|open| open.kind)) {
            body_between(line, from..line.len(), kind, found);
        }
        from.is_some()
    }

    /// A secret in base64 that may straddle two lines, or a line of a key that lost its `BEGIN`.
    fn wrapped_secret(
        &self,
        line: &[u8],
        word: Range<usize>,
        scanner: &mut impl Within,
    ) -> Option<Kind> {
        let stands_alone = word.start == values::after_spaces(line, 0);
        let word = &line[word];
        let joined = [&self.tail, word].concat();
        encoded::secret_within(&joined, scanner).or_else(|| {
            let is_binary = encoded::decode(word).is_some_and(|bytes| !encoded::is_text(&bytes));
            let is_pem = word.len() == WIDTHS[0] && values::is_mixed_case(word);
            (stands_alone && is_pem && is_binary).then_some(Kind::PrivateKey)
        })
    }

    fn body(&mut self, line: &[u8], mut open: Open, found: &mut Found) {
        let mut parts: Vec<_> = encoded::runs(line).collect();
        parts.retain(|run| values::is_mixed_case(&line[run.clone()]));
        // The last line may be too short to look random.
        let word = last_word(line);
        let is_short_end = word.len().is_multiple_of(4) || line.ends_with(b"=");
        let stands_alone = word.start == values::after_spaces(line, 0);
        let is_likely = open.strangers == 0 || values::is_mixed_case(&line[word.clone()]);
        let is_due = open.goes_on && (stands_alone || (is_short_end && is_likely));
        if !word.is_empty() && (is_due || (stands_alone && is_short_end)) {
            parts.push(word.clone());
        }
        if !parts.is_empty() {
            // A word of another program may be taken for the end, so only padding ends it.
            open.goes_on = (open.goes_on || WIDTHS.contains(&word.len())) && !line.ends_with(b"=");
        }
        let is_body = parts.iter().any(|part| part.len() >= encoded::MIN_LENGTH);
        open.strangers = if is_body { 0 } else { open.strangers + 1 };
        self.open = (open.strangers < open.patience).then_some(open);
        if let Some(kind) = open.kind {
            parts.into_iter().for_each(|part| found.add(part, kind));
        }
    }
}

/// The base64 that ends a line, before any quote that closes it.
fn last_word(line: &[u8]) -> Range<usize> {
    let end = line.len()
        - line
            .iter()
            .rev()
            .take_while(|b| b"\"',".contains(b))
            .count();
    let padding = line[..end]
        .iter()
        .rev()
        .take(2)
        .take_while(|b| **b == b'=')
        .count();
    let letters = line[..end - padding]
        .iter()
        .rev()
        .take_while(|b| is_base64(**b));
    end - padding - letters.count()..end
}

/// The part of a key that shares a line with its armour, whatever stands for its newlines.
fn body_between(line: &[u8], place: Range<usize>, kind: Kind, found: &mut Found) {
    let between = &line[place.clone()];
    let mut runs =
        encoded::runs(between).filter(|run| values::is_mixed_case(&between[run.clone()]));
    let Some(first) = runs.next() else { return };
    let last = runs.last().unwrap_or(first.clone());
    let is_body = |b: &&u8| is_base64(**b) || b"=\\% ".contains(b);
    let before = between[..first.start]
        .iter()
        .rev()
        .take_while(is_body)
        .count();
    let after = between[last.end..].iter().take_while(is_body).count();
    let end = last.end + after;
    // A backslash at the end belongs to the quote that follows.
    let end = end
        - between[..end]
            .iter()
            .rev()
            .take_while(|b| **b == b'\\')
            .count();
    found.add(place.start + first.start - before..place.start + end, kind);
}
