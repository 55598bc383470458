//! A value that follows a word such as *password*, whatever stands between them: `the password
//! for admin is now x`, or `password "x";`.

use std::ops::Range;

use super::found::Found;
use super::generated;
use super::marker::Kind;
use super::names::Announcer;
use super::values;
use super::vocabulary::{self, is_among};

/// The words that are looked at after *password*, and after a word as common as *key*.
const REACH: usize = 14;
const SHORT_REACH: usize = 7;
/// After these, even a plain word is the value.
const LINKS: &str = "is was as be to now by -> => = : value val string";

/// Looks at the words from `from` on, and says whether one was a value.
pub fn find(line: &[u8], from: usize, announcer: Announcer, found: &mut Found) -> bool {
    let is_sure = announcer == Announcer::Password;
    let reach = if is_sure { REACH } else { SHORT_REACH };
    let mut is_linked = matches!(line.get(from), Some(b' ' | b'\t' | b'=' | b':'));
    // In Vault and Nomad, the "Secret ID" is the secret itself.
    let is_its_id = line[..from].ends_with(b"ecret") && line[from..].starts_with(b" ID");
    let mut label = &line[..0];
    let mut words = values::words(line, from).take(reach).enumerate().peekable();
    while let Some((index, word)) = words.next() {
        let (own_label, place) = values::labelled(line, word.clone());
        let text = &line[place.clone()];
        if text.starts_with(super::marker::OPENING.as_bytes()) {
            return true;
        }
        // `user=bob` and `"user":"bob"` are other fields, unless they are called `value`.
        let is_field = own_label.is_some() || matches!(line[..word.start], [.., b'=' | b':', b'"']);
        let this_label = own_label.unwrap_or(label);
        let says_value = this_label
            .split(|b| b"-_".contains(b))
            .any(|it| is_among(it, LINKS));
        let is_other = (is_field && index > 0 && !says_value && !is_sure)
            || (values::is_label_of_name(this_label) && !(is_its_id && index <= 2));
        let is_next = (is_linked && own_label.is_none()) || (is_field && says_value);
        let quoted = values::quoted_around(line, &word);
        let is_last = line.len() - word.end < 3 || line[word.end - 1] == b';';
        let is_value = if is_other && !(is_sure && is_last && generated::is_key(text)) {
            false
        } else if generated::is_password(text) {
            is_sure || !line[word.end..].starts_with(b"\" not found")
        } else if is_sure && is_next {
            let ends_line = |it: &Range<usize>| {
                line.len() - it.end < 3 && !values::is_harmless(&line[it.clone()])
            };
            is_unknown(text) || quoted.as_ref().is_some_and(ends_line)
        } else {
            // `secret = x`, `auth admin:x`, and `the token is x`.
            let is_login = index == 0 && own_label.is_some() && line[place.start - 1] == b':';
            let is_stated = (is_next || is_login) && is_last && text.len() >= 8;
            let is_plain = text.iter().all(u8::is_ascii_alphanumeric);
            is_stated && is_plain && is_unknown(text)
        };
        if is_value {
            let place = match quoted {
                Some(quoted) if is_sure => quoted,
                _ if is_sure && is_next => with_further_words(line, place),
                _ => place,
            };
            found.add(values::without_token_id(line, place), announcer.kind());
            return true;
        }
        let ends_clause = line[word.end - 1] == b':' && !is_among(text, "error failed err");
        is_linked = is_among(text, LINKS) || is_among(&line[word], LINKS) || ends_clause;
        is_linked &= !ends_clause || words.peek().is_some_and(|(_, next)| next.end == line.len());
        if !text.is_empty() {
            label = text;
        }
    }
    false
}

/// Looks at the words before the name, as in `x is not a valid password`.
pub fn find_before(line: &[u8], name: usize, announcer: Announcer, found: &mut Found) {
    const BYTES: usize = 120;
    if matches!(announcer, Announcer::Key(kind) if kind != Kind::Token) {
        return;
    }
    let mut label = &line[..0];
    let words = values::words(&line[..name], name.saturating_sub(BYTES));
    for word in words.skip(usize::from(name > BYTES)) {
        let (own_label, place) = values::labelled(line, word.clone());
        let text = &line[place.clone()];
        let is_quoted = values::quoted_around(line, &word).is_some();
        let is_echo = is_quoted && is_among(label, "value argument") && is_unknown(text);
        let is_named = text.contains(&b'=')
            || own_label.is_some()
            || values::is_label_of_name(label)
            || label == b"for";
        let is_chosen = text.iter().any(u8::is_ascii_uppercase) && announcer == Announcer::Password;
        if is_echo || ((is_quoted || is_chosen) && !is_named && generated::is_password(text)) {
            found.add(place, announcer.kind());
        }
        label = text;
    }
}

/// Whether a word is nothing that we know: no prose, path, address or number.
pub fn is_unknown(word: &[u8]) -> bool {
    word.len() > 3
        && !word.starts_with(b"-")
        && word.iter().any(u8::is_ascii_alphanumeric)
        && !vocabulary::is_phrase(word)
        && !vocabulary::is_reason(word)
        && !values::is_harmless(word)
        && !values::is_address(word)
        && !values::is_measure(word)
}

/// A passphrase with no quotes goes on up to a flag, a field, or the rest of the sentence.
pub fn with_further_words(line: &[u8], mut place: Range<usize>) -> Range<usize> {
    for _ in 0..REACH {
        let Some(rest) = line[place.end..].strip_prefix(b" ") else {
            break;
        };
        let length = rest
            .iter()
            .take_while(|b| b.is_ascii_alphanumeric())
            .count();
        let is_whole = matches!(rest[length..], [] | [b' ' | b'"' | b'\'' | b'\\', ..]);
        if length == 0 || !is_whole || vocabulary::is_word(&rest[..length]) {
            break;
        }
        place.end += 1 + length;
    }
    place
}
