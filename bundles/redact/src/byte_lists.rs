//! Bytes as Go prints them: `[]uint8{0x68, 0x69}` and `[104 105]`. That is how a `Secret` gets
//! into a controller's log, and nobody reads a diagnosis out of them.

use super::found::Found;
use super::marker::Kind;

/// Fewer numbers than this are ports, cores or counts.
const MIN_BYTES: usize = 6;

/// Looks at what follows `uint8{` or `byte{` at `at`.
pub fn find_typed(line: &[u8], at: usize, found: &mut Found) {
    let Some(brace) = line[at..].iter().take(8).position(|b| *b == b'{') else {
        return;
    };
    let start = at + brace + 1;
    let is_inner = |b: &&u8| b.is_ascii_hexdigit() || b"x, ".contains(b);
    let length = line[start..].iter().take_while(is_inner).count();
    if line[start..].first().is_some_and(u8::is_ascii_digit) {
        found.add(start..start + length, Kind::Secret);
    }
}

/// Finds lists of numbers that spell a text.
pub fn find_plain(line: &[u8], found: &mut Found) {
    for start in memchr::memchr_iter(b'[', line).map(|bracket| bracket + 1) {
        let is_inner = |b: &&u8| b.is_ascii_digit() || b", ".contains(b);
        let list = &line[start..][..line[start..].iter().take_while(is_inner).count()];
        if list.len() < 3 * MIN_BYTES - 1 {
            continue;
        }
        let numbers = list
            .split(|b| !b.is_ascii_digit())
            .filter(|it| !it.is_empty());
        let bytes = numbers.map(|digits| str::from_utf8(digits).ok()?.parse::<u8>().ok());
        if let Some(bytes) = bytes.collect::<Option<Vec<u8>>>()
            && bytes.len() >= MIN_BYTES
            && !bytes.is_sorted()
            && (super::encoded::is_text(&bytes) || bytes.len() > 16)
        {
            found.add(start..start + list.len(), Kind::Secret);
        }
    }
}
