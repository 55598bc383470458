//! Takes the strings out of our source: those of tests are seeds, and those of parsers are words
//! for a dictionary. So neither falls behind the code.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::product;

/// libFuzzer takes no longer word.
const LONGEST_WORD: usize = 64;

/// The text of these files, and of all in these folders.
pub fn files(paths: &[&str]) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for path in paths {
        for entry in WalkDir::new(product::workspace().join(path)).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                texts.push(fs::read_to_string(entry.path())?);
            }
        }
    }
    Ok(texts)
}

/// The string literals of Rust source.
pub fn strings(paths: &[&str]) -> Result<BTreeSet<String>> {
    // Comments and characters are matched too, so that a quote in them starts nothing.
    let token = Regex::new(r##"(?s)//[^\n]*|'\\?.'|\br#"(.*?)"#|\br"(.*?)"|"((?:[^"\\]|\\.)*)""##)?;
    let escape = Regex::new(r"\\(?:\n\s*|x(..)|u\{(\w+)\}|(.))")?;
    let mut strings = BTreeSet::new();
    for source in files(paths)? {
        for token in token.captures_iter(&source) {
            if let Some(raw) = token.get(1).or(token.get(2)) {
                strings.insert(raw.as_str().to_owned());
            } else if let Some(escaped) = token.get(3) {
                strings.insert(escape.replace_all(escaped.as_str(), unescape).into_owned());
            }
        }
    }
    Ok(strings)
}

fn unescape(escape: &Captures<'_>) -> String {
    if let Some(digits) = escape.get(1).or(escape.get(2)) {
        let code = u32::from_str_radix(digits.as_str(), 16).ok();
        return String::from_iter(code.and_then(char::from_u32));
    }
    let text = match escape.get(3).map_or("", |letter| letter.as_str()) {
        "n" => "\n",
        "r" => "\r",
        "t" => "\t",
        "0" => "\0",
        other => other,
    };
    text.to_owned()
}

/// The strings of these parsers in libFuzzer's format, with some that often break one.
pub fn dictionary(parsers: &[&str]) -> Result<String> {
    let awkward = [
        "é",
        "月",
        "💣",
        "\u{a0}",
        "\x1b[2J",
        "4294967295",
        "9223372036854775807",
        "18446744073709551615",
        "9999-12-31T23:59:59Z",
        "0000-01-01T00:00:00Z",
    ];
    let mut words = strings(parsers)?;
    words.extend(awkward.map(String::from));
    words.retain(|word| (2..=LONGEST_WORD).contains(&word.len()));
    let entry = |word: String| {
        let escaped = String::from_iter(word.bytes().map(|byte| format!("\\x{byte:02x}")));
        format!("\"{escaped}\"\n")
    };
    Ok(words.into_iter().map(entry).collect())
}
