//! Long unbroken words: base64 that holds a secret, bootstrap tokens, and random ones.

use std::io::Read;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use memchr::memmem;

use super::found::{Found, Within};
use super::marker::Kind;
use super::{generated, values};

/// The shortest word that is looked at.
pub const MIN_LENGTH: usize = 16;
/// The most that gzip inside base64 is inflated to.
const INFLATED_BYTES: u64 = 4 << 20;

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub fn is_base64(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0_u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The runs of at least [`MIN_LENGTH`] base64 characters, with their padding.
pub fn runs(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    runs_of::<MIN_LENGTH>(line)
}

/// A bit for each of the first 64 bytes that is base64. With no branch, this compiles to vector code.
fn base64_bits(text: &[u8]) -> u64 {
    let mut block = [0; 64];
    match text.first_chunk() {
        Some(whole) => block = *whole,
        None => block[..text.len()].copy_from_slice(text),
    }
    for byte in &mut block {
        let is_letter = (*byte | 0x20).wrapping_sub(b'a') < 26;
        *byte = u8::from(is_letter | (byte.wrapping_sub(b'/') < 11) | (*byte == b'+'));
    }
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let eights = block.as_chunks().0.iter().rev();
    eights.fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// `MIN_LENGTH` is from 8 to 16.
fn runs_of<const MIN_LENGTH: usize>(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // The bits are those of the 64 bytes from `base`, less the runs that were given.
    let (mut base, mut bits) = (0, base64_bits(line));
    std::iter::from_fn(move || {
        let (start, mut end) = loop {
            // Each bit that is left starts that many ones.
            let starts = [1, 2, 4, MIN_LENGTH - 8]
                .iter()
                .fold(bits, |ones, by| ones & (ones >> by));
            if starts != 0 {
                let offset = starts.trailing_zeros();
                let start = base + offset as usize;
                break (start, start + (bits >> offset).trailing_ones() as usize);
            }
            if base + 64 >= line.len() {
                return None;
            }
            base += 64 - bits.leading_ones() as usize;
            bits = base64_bits(&line[base..]);
        };
        let mut is_open = end == base + 64;
        while is_open {
            let more = base64_bits(&line[end..]).trailing_ones();
            (end, is_open) = (end + more as usize, more == 64);
        }
        end += line[end..]
            .iter()
            .take(2)
            .take_while(|b| **b == b'=')
            .count();
        match end - base {
            given @ ..64 => bits &= u64::MAX << given,
            _ => (base, bits) = (end, base64_bits(&line[end..])),
        }
        Some(start..end)
    })
}

/// `is_in_block` says that the line is part of a PEM block, which is judged as a whole.
pub fn find(line: &[u8], is_in_block: bool, scanner: &mut impl Within, found: &mut Found) {
    let mut done = 0;
    for run in runs_of::<{ generated::MIN_LENGTH }>(line) {
        if run.start < done {
            continue;
        }
        // Most long words are ids in hex, or names in lower case.
        let (has_upper, is_past_hex) = letters_of(&line[run.clone()]);
        let may_be_random =
            has_upper || run.len() >= generated::MIN_LENGTH_IN_ONE_CASE && is_past_hex;
        if may_be_random && !is_in_block {
            generated::find_in_run(line, run.clone(), found);
        }
        if run.len() < MIN_LENGTH {
            continue;
        }
        if let Some(secret) = bootstrap_secret(line, run.start) {
            found.add(secret, Kind::BootstrapToken);
        } else if has_upper && values::is_mixed_case(&line[run.clone()]) {
            let run = with_url_alphabet(line, run);
            done = run.end;
            if let Some(kind) = secret_within(&line[run.clone()], scanner) {
                // The `n` of a `\n` before it is not part of it.
                let escape = usize::from(line[..run.start].ends_with(b"\\"));
                found.add(run.start + escape..run.end, kind);
            }
        }
    }
}

/// Whether a run of eight bytes or more has a capital, and whether it has a small letter after `f`.
fn letters_of(run: &[u8]) -> (bool, bool) {
    const EACH: u64 = u64::MAX / 0xff;
    let (mut capitals, mut late) = (0, 0);
    for eight in run.as_chunks::<8>().0.iter().chain(run.last_chunk()) {
        let bytes = u64::from_le_bytes(*eight);
        // In this alphabet only letters have the bit 0x40, and only capitals lack 0x20.
        capitals |= bytes & !(bytes << 1) & (0x40 * EACH);
        late |= (bytes + u64::from(0x7f - b'f') * EACH) & (0x80 * EACH);
    }
    (capitals != 0, late != 0)
}

/// The second half of `abcdef.0123456789abcdef`, if it starts at `start`.
fn bootstrap_secret(line: &[u8], start: usize) -> Option<Range<usize>> {
    let is_lower = |part: &[u8]| part.iter().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
    let is_joined =
        |byte: Option<&u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || b"-_".contains(b));
    let (before, [id @ .., b'.']) = line[..start].split_at(start.checked_sub(7)?) else {
        return None;
    };
    let (secret, after) = line[start..].split_at_checked(16)?;
    // An event is named for its object and, in hex, its time in nanoseconds.
    let is_event = secret[0] == b'1' && secret.iter().all(u8::is_ascii_hexdigit);
    // As in `config.imageregistryxyz.io`.
    let is_domain = secret.iter().all(u8::is_ascii_lowercase)
        && (before.ends_with(b".") || matches!(after, [b'.', b'a'..=b'z', ..]));
    let stands_alone = !is_joined(before.last()) && !is_joined(after.first());
    (is_lower(id) && is_lower(secret) && stands_alone && !is_event && !is_domain)
        .then_some(start..start + 16)
}

/// Widens a run over the `-` and `_` of base64 for URLs.
fn with_url_alphabet(line: &[u8], run: Range<usize>) -> Range<usize> {
    let is_inner = |b: &&u8| b.is_ascii_alphanumeric() || b"-_".contains(b);
    let before = line[..run.start]
        .iter()
        .rev()
        .take(4 * MIN_LENGTH)
        .take_while(is_inner);
    let mut start = run.start - before.count();
    if !values::is_mixed_case(&line[start..run.start]) {
        start = run.start;
    }
    if line[run.end - 1] == b'=' {
        return start..run.end;
    }
    let end = run.end + line[run.end..].iter().take_while(is_inner).count();
    start
        ..end
            + line[end..]
                .iter()
                .take(2)
                .take_while(|b| **b == b'=')
                .count()
}

/// Decodes base64 of either alphabet, also where its end is cut.
pub fn decode(word: &[u8]) -> Option<Vec<u8>> {
    let standard = word.iter().filter(|b| **b != b'=').map(|b| match b {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    });
    let mut standard: Vec<u8> = standard.collect();
    if standard.len() % 4 == 1 {
        standard.pop();
    }
    LENIENT.decode(standard).ok()
}

/// The kind of secret that a word of base64 holds, if any.
pub fn secret_within(word: &[u8], scanner: &mut impl Within) -> Option<Kind> {
    // Other letters may be glued to its front, so each alignment is tried.
    (0..4).find_map(|skip| {
        let mut bytes = decode(word.get(skip..)?)?;
        if bytes.starts_with(&[0x1f, 0x8b, 0x08]) {
            let mut inflated = Vec::new();
            // What comes before an error is searched all the same.
            let _ = flate2::read::GzDecoder::new(bytes.as_slice())
                .take(INFLATED_BYTES)
                .read_to_end(&mut inflated);
            if inflated.len() as u64 == INFLATED_BYTES {
                return Some(Kind::Secret);
            }
            bytes = inflated;
        }
        if is_private_key(&bytes) {
            return Some(Kind::PrivateKey);
        }
        if !is_text(&bytes) {
            return None;
        }
        let holds = |text: &str| memmem::find(&bytes, text.as_bytes()).is_some();
        let found = scanner
            .find_within(&bytes)
            .into_iter()
            .map(|secret| secret.kind);
        // Wrapped base64 shows these a line before their secret.
        let announced = [
            (holds("PRIVATE KEY-----"), Kind::PrivateKey),
            (holds("\"auths\""), Kind::PullSecret),
            (skip == 0 && is_login(&bytes), Kind::BasicAuth),
        ];
        let announced = announced
            .into_iter()
            .filter_map(|(holds, kind)| holds.then_some(kind));
        found.chain(announced).min()
    })
}

pub fn is_text(bytes: &[u8]) -> bool {
    let is_plain = |b: &&u8| b.is_ascii_graphic() || b.is_ascii_whitespace();
    bytes.iter().filter(is_plain).count() * 5 >= bytes.len() * 4
}

/// `user:password`.
pub fn is_login(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let Some(colon) = text.iter().position(|b| *b == b':') else {
        return false;
    };
    let is_user = |b: &u8| b.is_ascii_alphanumeric() || b"._-+@$|\\".contains(b);
    let (user, password) = (&text[..colon], &text[colon + 1..]);
    user.len() > 1
        && user.iter().all(is_user)
        && password.len() > 2
        && !password.starts_with(b"//")
        && password.iter().all(u8::is_ascii_graphic)
}

/// DER that starts with a version of 0 or 1, as PKCS #1, PKCS #8 and SEC 1 do, or of 3, as
/// PKCS #12 does. A certificate and a public key start with another sequence.
fn is_private_key(bytes: &[u8]) -> bool {
    let content = match bytes {
        [0x30, 0x82, _, _, content @ ..] | [0x30, 0x81, _, content @ ..] => content,
        [0x30, 0..=0x7f, content @ ..] => content,
        _ => return bytes.starts_with(b"openssh-key-v1"),
    };
    matches!(content, [0x02, 0x01, 0 | 1 | 3, 0x02 | 0x04 | 0x30, ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_letter_is_seen_at_any_place_in_a_run() {
        let alphabet = (0..=u8::MAX).filter(|b| is_base64(*b) || *b == b'=');
        for (byte, at) in alphabet.flat_map(|byte| (0..21).map(move |at| (byte, at))) {
            let mut run = [b'0'; 21];
            run[at] = byte;
            assert_eq!(letters_of(&run), (byte.is_ascii_uppercase(), byte > b'f'));
        }
    }

    #[test]
    fn a_run_is_found_at_any_place_and_length() {
        for (before, length) in (0..140).flat_map(|before| (10..150).map(move |it| (before, it))) {
            let gap = "a-".repeat(70);
            let word = "aZ09+/".chars().cycle().take(length);
            let line = format!(
                "{}{}= :@[`{{.",
                &gap[140 - before..],
                String::from_iter(word)
            );
            let expected = (length >= MIN_LENGTH).then_some(before..before + length + 1);
            assert_eq!(
                Vec::from_iter(runs(line.as_bytes())),
                Vec::from_iter(expected),
                "{line}"
            );
        }
    }
}
