//! The words that logs and command lines are made of, which tell a sentence from a password.
//!
//! A word that is missing here costs a marker in its place, and never a secret. So the lists hold
//! no word that people pick as a password, such as `admin`, `root`, `test` or `welcome`.

use std::sync::LazyLock;

use foldhash::HashSet;

type Words = LazyLock<HashSet<&'static [u8]>>;

static SUBCOMMANDS: Words = LazyLock::new(|| words_of(include_str!("words/subcommands.txt")));
static PROSE: Words = LazyLock::new(|| words_of(include_str!("words/prose.txt")));

const LONGEST: usize = 24;
/// Each suffix, and the letters that it replaces in the stem.
const ENDINGS: &[(&str, &str)] = &[
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("er", ""),
    ("er", "e"),
    ("ly", ""),
];
/// What errors say where a secret would stand: `password: timeout`, `token: ExpiredToken`.
const COMPLAINTS: &str = "aborted bad blank canceled cancelled closed denied empty eof error \
    exceeded expired failed failure forbidden illegal incorrect insufficient invalid locked malformed \
    mismatch missing not refused rejected required revoked throttling timeout unable unauthenticated \
    unauthorized unavailable unchanged unexpected unknown unrecognized unset unsupported wrong";
/// What `nsswitch.conf` has after `passwd:`.
const NAME_SERVICES: &str = "altfiles cache compat db extrausers files ldap mymachines nis nisplus \
    sss systemd usrfiles winbind";
/// Few sentences do without one of these, and few passphrases have one.
const GRAMMAR: &str = "a an and are at be been but by can cannot could did does for from had has have \
    in is it must no not of on or should that the this to too was were will with";

fn words_of(text: &'static str) -> HashSet<&'static [u8]> {
    text.split_ascii_whitespace().map(str::as_bytes).collect()
}

/// Whether a word is among those of a list with spaces, in any case.
pub fn is_among(word: &[u8], list: &str) -> bool {
    let (list, Some(first)) = (list.as_bytes(), word.first()) else {
        return false;
    };
    let mut starts =
        memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), list);
    starts.any(|at| {
        let end = at + word.len();
        list.get(end).is_none_or(u8::is_ascii_whitespace)
            && list[..at].last().is_none_or(u8::is_ascii_whitespace)
            && list
                .get(at..end)
                .is_some_and(|listed| listed.eq_ignore_ascii_case(word))
    }) && !word.contains(&b' ')
}

/// `restart`, `daemon-reload`, `add_user`, `ipv4.address`.
pub fn is_subcommand(word: &[u8]) -> bool {
    word.split(|b| b"-_.".contains(b)).all(|part| {
        let digits = part.iter().rev().take_while(|b| b.is_ascii_digit()).count();
        SUBCOMMANDS.contains(part) || (digits == 1 && part.starts_with(b"ipv") && part.len() == 4)
    })
}

/// One word in any case, with any common ending.
pub fn is_word(word: &[u8]) -> bool {
    if word.len() > LONGEST {
        return false;
    }
    let is_listed = |word: &[u8]| PROSE.contains(word) || SUBCOMMANDS.contains(word);
    let lower = word.to_ascii_lowercase();
    is_listed(&lower)
        || ENDINGS.iter().any(|(ending, gone)| {
            match lower.strip_suffix(ending.as_bytes()) {
                // `stopped`
                Some([stem @ .., last]) if stem.last() == Some(last) && is_listed(stem) => true,
                Some(stem) => stem.len() > 2 && is_listed(&[stem, gone.as_bytes()].concat()),
                None => false,
            }
        })
}

/// Known words, perhaps joined: `couldn't`, `read-only`, `ExpiredToken`.
pub fn is_phrase(text: &[u8]) -> bool {
    let text = [&b"n't"[..], b"'s", b"'t"]
        .iter()
        .find_map(|ending| text.strip_suffix(*ending).filter(|stem| is_word(stem)))
        .unwrap_or(text);
    !text.is_empty()
        && (text.iter()).all(|b| b.is_ascii_alphabetic() || b"-_/".contains(b))
        && humps(text).all(is_word)
}

/// Whether the text after `password: ` says what went wrong, or is a sentence of some other kind.
pub fn is_reason(text: &[u8]) -> bool {
    let words = text.split(|b| *b == b' ').filter(|word| !word.is_empty());
    let words = Vec::from_iter(words.take(6).map(without_punctuation));
    let Some(first) = words.first() else {
        return false;
    };
    let is_letters = first
        .iter()
        .all(|b| b.is_ascii_alphabetic() || b"-_".contains(b));
    let is_complaint = humps(first).any(|hump| is_among(hump, COMPLAINTS));
    let known = words.iter().filter(|word| is_phrase(word)).count();
    let has_grammar = words.iter().any(|word| is_among(word, GRAMMAR));
    let complains = words.iter().any(|word| is_among(word, COMPLAINTS));
    (is_letters && is_complaint && (is_phrase(first) || humps(first).count() > 2))
        || is_among(first, NAME_SERVICES)
        || (is_phrase(first) && words.len() > 1 && (has_grammar || complains) && known > 1)
        || (words.len() > 2 && known == words.len())
}

/// Whether a line reads as a sentence or a complaint, and not as a row of data.
pub fn is_sentence(line: &[u8]) -> bool {
    has_any(line, GRAMMAR) || complains(line)
}

pub fn complains(line: &[u8]) -> bool {
    has_any(line, COMPLAINTS)
}

fn has_any(line: &[u8], list: &str) -> bool {
    let words = line.split(|b| *b == b' ').take(64);
    words
        .map(without_punctuation)
        .any(|word| is_among(word, list))
}

pub fn without_punctuation(word: &[u8]) -> &[u8] {
    let marks = word
        .iter()
        .rev()
        .take_while(|b| b".,:;)]}\"'\\".contains(b));
    &word[..word.len() - marks.count()]
}

/// The words and numbers of an identifier: `TLS`, `Bootstrap`, `2` of `TLSBootstrap_2`.
pub fn humps(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphanumeric)?..];
        let run =
            |from: usize, is: fn(&u8) -> bool| rest[from..].iter().take_while(|b| is(b)).count();
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if rest[0].is_ascii_digit() => run(0, u8::is_ascii_digit),
            upper @ (0 | 1) => upper + run(upper, u8::is_ascii_lowercase),
            upper => upper - usize::from(rest.get(upper).is_some_and(u8::is_ascii_lowercase)),
        };
        let hump;
        (hump, rest) = rest.split_at(length);
        Some(hump)
    })
}
