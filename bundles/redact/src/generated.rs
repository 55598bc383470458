//! Words that a program made up, or that a person chose as a password.
//!
//! Diagnosis needs ids in hex, and names. It never needs `u8Kq2ZxPw1Lm`, so such a word goes
//! wherever it stands, whatever it is.

use std::ops::Range;

use super::found::Found;
use super::marker::Kind;
use super::values;
use super::vocabulary::{self, humps};

/// Shorter words of mixed case are too often names.
pub const MIN_LENGTH: usize = 12;
/// Shorter words of one case are too often host names.
pub const MIN_LENGTH_IN_ONE_CASE: usize = 24;
/// How a certificate starts in base64: as DER, and as PEM.
const CERTIFICATES: [&[u8]; 2] = [b"MII", b"LS0tLS1CRUdJTiBDRVJU"];

/// Looks at one run of base64's alphabet.
pub fn find_in_run(line: &[u8], run: Range<usize>, found: &mut Found) {
    let text = &line[run.clone()];
    let mut start = run.start;
    for part in text.split(|b| matches!(b, b'/' | b'+' | b'=')) {
        let place = start..start + part.len();
        start = place.end + 1;
        if part.len() < MIN_LENGTH || part.starts_with(b"0x") || !is_scrambled(part) {
            continue;
        }
        // The `n` of a `\n` before it is not part of it, and nor is the `p` of `-p`.
        let is_flag = matches!(line[..run.start], [.., b' ' | b'"' | b'\'' | b'=', b'-']);
        let escape = usize::from(is_flag || line[..run.start].ends_with(b"\\"));
        let is_label =
            matches!(line[place.end..], [b'.', b'a'..=b'z', ..]) && !has_both_cases(part);
        if is_label || CERTIFICATES.iter().any(|it| text[escape..].starts_with(it)) {
            return;
        }
        let is_word = |part: &[u8]| part.len() > 2 && vocabulary::is_phrase(part);
        if text.split(|b| *b == b'/').any(is_word) {
            found.add(widened(line, place), Kind::Random);
        } else {
            return found.add(widened(line, run.start + escape..run.end), Kind::Random);
        }
    }
}

/// Takes in the further parts of a key that has `-` or `_` in its alphabet.
fn widened(line: &[u8], mut place: Range<usize>) -> Range<usize> {
    let is_part = |part: &[u8]| !part.is_empty() && !is_name(part);
    while let [b'-' | b'_', rest @ ..] = &line[place.end..]
        && let length = rest
            .iter()
            .take_while(|b| b.is_ascii_alphanumeric())
            .count()
        && is_part(&rest[..length])
    {
        place.end += 1 + length;
    }
    while let [rest @ .., b'-' | b'_'] = &line[..place.start]
        && let length = rest
            .iter()
            .rev()
            .take_while(|b| b.is_ascii_alphanumeric())
            .count()
        && is_part(&rest[rest.len() - length..])
    {
        place.start -= 1 + length;
    }
    place
}

fn has_both_cases(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase)
}

/// Whether letters and digits follow each other as no name's do.
fn is_scrambled(word: &[u8]) -> bool {
    let (upper, digits) = word.iter().fold((0, 0), |(upper, digits), b| {
        let (is_upper, is_digit) = (b.is_ascii_uppercase(), b.is_ascii_digit());
        (
            upper + usize::from(is_upper),
            digits + usize::from(is_digit),
        )
    });
    if upper == 0 || upper + digits == word.len() {
        let is_hex = || word.iter().filter(|b| b.is_ascii_hexdigit()).count() * 5 >= word.len() * 4;
        return word.len() >= MIN_LENGTH_IN_ONE_CASE
            && digits > 1
            && !is_hex()
            && humps(word).count() > 4;
    }
    // A random word of both cases changes between them every second character.
    let longest_hump = if digits > 0 { 4.0 } else { 2.7 };
    (upper + digits) as f32 * longest_hump >= word.len() as f32
        && humps(word).count() as f32 * longest_hump >= word.len() as f32
        && !is_hex_after_name(word)
        && !is_name(word)
}

/// As in `Pod0a1b2c3d4e5f`, or the `T` and `Z` of a time.
fn is_hex_after_name(word: &[u8]) -> bool {
    let is_plain = |b: &&u8| matches!(b, b'0'..=b'9' | b'a'..=b'f');
    word.iter().filter(is_plain).count() * 5 >= word.len() * 4
        && word.iter().filter(|b| b.is_ascii_uppercase()).count() < 3
}

/// Whether known words make up half of its letters, as in `IPv6DualStack` and `worker12`.
pub fn is_name(word: &[u8]) -> bool {
    let is_known = |hump: &&[u8]| hump.len() > 2 && vocabulary::is_word(hump);
    let known: usize = humps(word).filter(is_known).map(<[u8]>::len).sum();
    known * 2 >= word.iter().filter(|b| b.is_ascii_alphabetic()).count()
}

/// A key in any alphabet, hex too, or a UUID. Where nothing says that it is an id, it is a secret.
pub fn is_key(word: &[u8]) -> bool {
    let is_hex = |part: &[u8]| part.iter().all(u8::is_ascii_hexdigit);
    let parts = || word.split(|b| !b.is_ascii_alphanumeric());
    let is_grouped_hex = word.len() >= 19 && parts().all(|part| part.len() > 1 && is_hex(part));
    let width = parts().next().map_or(0, <[u8]>::len);
    let is_grouped = width > 3
        && parts().count() > 3
        && parts().all(|part| part.len() == width && !vocabulary::is_word(part));
    is_grouped
        || (is_grouped_hex && word.iter().any(u8::is_ascii_alphabetic))
        || parts().any(|part| {
            let has_digit = part.iter().any(u8::is_ascii_digit);
            (part.len() >= 16 && has_digit && !is_name(part))
                || (part.len() >= 16 && is_hex(part))
                || (part.len() >= 8 && has_both_cases(part) && is_scrambled(part))
        })
}

/// Whether a word is neither prose nor a name, a number, a path or an address: `Winter2024!`,
/// `s3cr3tpw`, or a key.
pub fn is_password(word: &[u8]) -> bool {
    if word.len() < 6 || values::is_harmless(word) || values::is_measure(word) {
        return false;
    }
    let is_pointer = word.starts_with(b"0x") && word.len() <= 18;
    if word.iter().all(u8::is_ascii_digit) || is_pointer {
        return false;
    }
    if values::is_address(word)
        || word.starts_with(b"-")
        || word.ends_with(b"-----")
        || word.starts_with(b"sha256:")
    {
        return false;
    }
    let has_letter = word.iter().any(u8::is_ascii_alphabetic);
    let has_digit = word.iter().any(u8::is_ascii_digit);
    let is_chosen =
        humps(word).any(|hump| vocabulary::is_among(hump, "pass passwd password secret"));
    let has_symbol = word[1..].iter().any(|b| b"!#$%&*+?@^~".contains(b));
    let is_odd = has_symbol && (has_digit || has_both_cases(word)) && word.len() < 24;
    let is_dated = word[0].is_ascii_uppercase() && humps(word).any(is_year);
    let is_numbered = has_digit && (is_chosen || !is_name(word)) && !values::is_object_name(word);
    is_key(word) || (has_letter && !is_code(word) && (is_odd || is_dated || is_numbered))
}

fn is_year(hump: &[u8]) -> bool {
    hump.len() == 4 && hump.starts_with(b"20")
}

/// `server.go:123]`, `*v1.Secret`, `system:node:cp1`, `kube-system/etcd-cp1_1`.
fn is_code(word: &[u8]) -> bool {
    let is_lower = |b: &u8| !b.is_ascii_uppercase() && !b"!#$%&*+?^~".contains(b);
    word.iter().any(|b| b"([{".contains(b))
        || !word.is_ascii()
        || word.iter().filter(|b| **b == b'/').count() > 1
        || word.windows(3).any(|it| it == b"v1.")
        || (word.iter().all(is_lower) && word.iter().any(|b| b":/".contains(b)))
}

/// Finds words that meet a password policy, with both cases, a digit and one of these symbols:
/// `Winter2024!`.
pub fn find_chosen(line: &[u8], [one, two, three]: [u8; 3], found: &mut Found) {
    const LENGTHS: std::ops::RangeInclusive<usize> = 8..=32;
    let is_inner = |b: &&u8| b.is_ascii_alphanumeric() || b"!#$%&*+?@^_-".contains(b);
    let symbols = memchr::memchr3_iter(one, two, three, line);
    for at in symbols.filter(|&at| at > 0 && line[at - 1].is_ascii_alphanumeric()) {
        let start = at
            - line[..at]
                .iter()
                .rev()
                .take(64)
                .take_while(is_inner)
                .count();
        let end = at + line[at..].iter().take(64).take_while(is_inner).count();
        let word = &line[start..end];
        // A mail address, a unit, or a part of a URL or of a path.
        let is_part = matches!(line[end..], [b'.' | b':', b'a'..=b'z' | b'0'..=b'9', ..])
            || line[..start].ends_with(b".")
            || word.contains(&b'%');
        let has_digit = word.iter().any(u8::is_ascii_digit);
        if LENGTHS.contains(&word.len()) && has_digit && has_both_cases(word) && !is_part {
            found.add(start..end, Kind::Password);
        }
    }
}

/// Finds words with digits for vowels, and a capital: `Qu3ue-W0rker`. No program names anything so.
pub fn find_leet(line: &[u8], found: &mut Found) {
    let is_inner = |b: &&u8| b.is_ascii_alphanumeric() || b"!#$%&*+?^_-.".contains(b);
    let mut done = 0;
    // Such a word has a capital, and few words do. So only theirs are looked at.
    while let Some(capital) = line[done..].iter().position(u8::is_ascii_uppercase) {
        let at = done + capital;
        let start = at - line[done..at].iter().rev().take_while(is_inner).count();
        done = at + line[at..].iter().take_while(is_inner).count();
        let word = vocabulary::without_punctuation(&line[start..done]);
        let is_in_path = line[..start].ends_with(b"/") || line[done..].starts_with(b"/");
        let has_digit_for_vowel = |four: &[u8]| matches!(four, [before, b'0' | b'1' | b'3' | b'4', b'a'..=b'z', b'a'..=b'z'] if before.is_ascii_alphabetic());
        if (8..=32).contains(&word.len())
            && word.windows(4).any(has_digit_for_vowel)
            && has_both_cases(word)
            && !is_in_path
            && !is_hex_after_name(word)
            && is_password(word)
        {
            found.add(start..start + word.len(), Kind::Password);
        }
    }
}

/// The password of `ann/t3albadg3r`, or else the whole word.
fn after_user(line: &[u8], word: Range<usize>) -> Range<usize> {
    let text = &line[word.clone()];
    let user = text.iter().take_while(|b| b.is_ascii_lowercase()).count();
    match &text[user..] {
        [b'/', rest @ ..]
            if user > 0 && rest.iter().all(u8::is_ascii_alphanumeric) && is_password(rest) =>
        {
            word.start + user + 1..word.end
        }
        _ => word,
    }
}

/// Finds each word that could be a password. It is for the lines of a program that handles them.
pub fn find_passwords(line: &[u8], found: &mut Found) {
    let mut label = &line[..0];
    for word in values::words(line, 0) {
        let (own_label, place) = values::labelled(line, word);
        let place = after_user(line, place);
        let text = &line[place.clone()];
        let is_container = text.len() == 64 && !text.iter().any(u8::is_ascii_uppercase);
        if is_password(text)
            && !is_container
            && !values::is_label_of_name(own_label.unwrap_or(label))
        {
            found.add(values::without_token_id(line, place), Kind::Password);
        }
        label = text;
    }
}
