//! Finds every occurrence of hundreds of literals, at gigabytes a second.
//!
//! An automaton takes one dependent step for each byte, and the vectorised search of
//! `aho-corasick` slows to its pace at a few dozen literals. This looks only at every fourth
//! position: a literal of 11 bytes or more covers one of those with 8 of its bytes, a *gram*. A
//! table of the grams' hashes rules out nearly every position, and the rest are compared in full.
//! Shorter literals get a second pass, with shorter grams and steps.

use std::iter::zip;

use foldhash::HashMap;

/// The shortest literal that the pass with the longest steps cannot miss.
const LONG: usize = 11;

/// How many positions are looked at in one turn of the loop.
const UNROLLED: usize = 8;

/// A set of literals to search for.
pub struct Literals {
    passes: Vec<Box<dyn Search>>,
}

/// One occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub start: usize,
    /// The literal's place among those given to [`Literals::new`].
    pub literal: usize,
}

type Found<'f> = dyn FnMut(Occurrence) + 'f;

trait Search: Send + Sync {
    fn find(&self, text: &[u8], found: &mut Found<'_>);
}

/// Looks at `GRAM` bytes at every `STEP`th position. As constants, they double its speed.
struct Pass<const GRAM: usize, const STEP: usize> {
    /// For each hash, the bucket of the grams that have it, or 0 if none has.
    table: Vec<u8>,
    buckets: [Vec<Holder>; 256],
}

/// A literal that holds some gram.
struct Holder {
    gram: u64,
    literal: usize,
    bytes: Box<[u8]>,
    /// Where it holds it.
    offset: usize,
}

impl Literals {
    /// An empty literal is never found.
    pub fn new<'l>(literals: impl IntoIterator<Item = &'l str>) -> Literals {
        let literals = Vec::from_iter(literals.into_iter().map(str::as_bytes).enumerate());
        let (mut long, mut short): (Vec<_>, Vec<_>) = (literals.iter())
            .filter(|(_, bytes)| !bytes.is_empty())
            .partition(|(_, bytes)| bytes.len() >= LONG);
        if long.len() < short.len() {
            // The long literals are too few to be worth a pass of their own.
            short.append(&mut long);
        }
        let pass = |literals: Vec<(usize, &[u8])>| {
            Some(match literals.iter().map(|(_, it)| it.len()).min()? {
                LONG.. => Pass::<8, 4>::boxed(&literals),
                5.. => Pass::<4, 2>::boxed(&literals),
                4 => Pass::<4, 1>::boxed(&literals),
                3 => Pass::<3, 1>::boxed(&literals),
                _ => Pass::<1, 1>::boxed(&literals),
            })
        };
        Literals {
            passes: [long, short].into_iter().filter_map(pass).collect(),
        }
    }

    /// Gives each occurrence once, overlapping ones too, in no particular order.
    pub fn find(&self, text: &[u8], found: &mut Found<'_>) {
        self.passes.iter().for_each(|pass| pass.find(text, found));
    }
}

impl<const GRAM: usize, const STEP: usize> Pass<GRAM, STEP> {
    /// Enough to keep the table about 1% full.
    const HASH_BITS: usize = if GRAM == 8 { 18 } else { 15 };

    fn boxed(literals: &[(usize, &[u8])]) -> Box<dyn Search> {
        let grams = |bytes: &[u8]| Vec::from_iter(bytes.windows(GRAM).map(number).enumerate());
        let mut uses = HashMap::<u64, usize>::default();
        for (_, gram) in literals.iter().flat_map(|(_, bytes)| grams(bytes)) {
            *uses.entry(gram).or_default() += 1;
        }
        // What many literals share, such as `container`, is common in logs too.
        let commonness = |run: &&[(usize, u64)]| run.iter().map(|(_, it)| uses[it]).sum::<usize>();

        let mut pass = Self {
            table: vec![0; 1 << Self::HASH_BITS],
            buckets: [const { Vec::new() }; 256],
        };
        let mut newest = 0;
        for &(literal, bytes) in literals {
            let grams = grams(bytes);
            let rarest = grams.windows(STEP).min_by_key(commonness);
            for &(offset, gram) in rarest.unwrap_or_default() {
                let bucket = &mut pass.table[Self::hash(gram)];
                if *bucket == 0 {
                    newest = newest % u8::MAX + 1;
                    *bucket = newest;
                }
                pass.buckets[usize::from(*bucket)].push(Holder {
                    gram,
                    literal,
                    bytes: bytes.into(),
                    offset,
                });
            }
        }
        Box::new(pass)
    }

    /// Fibonacci hashing of the first `GRAM` bytes of a [`number`].
    fn hash(bytes: u64) -> usize {
        let factor = 0x9e37_79b9_7f4a_7c15_u64 << (64 - 8 * GRAM);
        (bytes.wrapping_mul(factor) >> (64 - Self::HASH_BITS)) as usize
    }

    #[cold]
    fn compare(&self, text: &[u8], at: usize, bytes: u64, found: &mut Found<'_>) {
        let gram = bytes & u64::MAX >> (64 - 8 * GRAM);
        for holder in &self.buckets[usize::from(self.table[Self::hash(bytes)])] {
            // Most near misses differ in their first or last byte, which is cheaper than `memcmp`.
            if holder.gram == gram
                && let Some(start) = at.checked_sub(holder.offset)
                && text.get(start + holder.bytes.len() - 1) == holder.bytes.last()
                && text.get(start) == holder.bytes.first()
                && text[start..].starts_with(&holder.bytes)
            {
                let literal = holder.literal;
                found(Occurrence { start, literal });
            }
        }
    }
}

impl<const GRAM: usize, const STEP: usize> Search for Pass<GRAM, STEP> {
    fn find(&self, text: &[u8], found: &mut Found<'_>) {
        let table = &self.table[..1 << Self::HASH_BITS];
        let mut look = |at: usize, bytes: u64| {
            if table[Self::hash(bytes)] != 0 {
                self.compare(text, at, bytes, found);
            }
        };
        let mut at = 0;
        while let Some(stretch) = text.get(at..at + (UNROLLED - 1) * STEP + 8) {
            for offset in (0..UNROLLED).map(|turn| turn * STEP) {
                look(at + offset, number(&stretch[offset..]));
            }
            at += UNROLLED * STEP;
        }
        // Near the end, the last eight bytes are shifted: fewer could not be loaded in one step.
        let last = text.len().saturating_sub(8);
        while at + GRAM <= text.len() {
            let from = at.min(last);
            look(at, number(&text[from..]) >> (8 * (at - from)));
            at += STEP;
        }
    }
}

/// Whether two names are equal. They are too short to pay for a call of `memcmp`, which on some
/// processors is also a hundred times slower on an empty string, since that points at no memory.
#[inline]
pub fn same(one: &str, other: &str) -> bool {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    one.len() == other.len()
        && match one.last_chunk::<8>().zip(other.last_chunk::<8>()) {
            Some((a, b)) => {
                a == b && zip(one.as_chunks::<8>().0, other.as_chunks().0).all(|(a, b)| a == b)
            }
            None => zip(one, other).all(|(a, b)| a == b),
        }
}

/// Up to eight bytes, the first as the lowest.
#[inline]
fn number(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => (bytes.iter()).rfold(0, |high, &low| high << 8 | u64::from(low)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn names_differ_by_any_one_byte() {
        for length in 0..30 {
            let name = "a".repeat(length);
            assert!(same(&name, &name.clone()) && !same(&name, &format!("{name}a")));
            for at in 0..length {
                assert!(!same(
                    &name,
                    &format!("{}b{}", &name[..at], &name[at + 1..])
                ));
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        /// The text is made of the literals and their starts, so that there is much to find.
        #[test]
        fn finds_what_a_plain_search_finds(
            shortest in 0..14_usize,
            words in vec(("[a\\x00b]{30}", 0..16_usize), 1..12),
            parts in vec((0..12_usize, 0..40_usize), 0..12),
        ) {
            let literals = Vec::from_iter(words.iter().map(|(it, more)| &it[..shortest + more]));
            let part = |&(index, length): &(usize, usize)| {
                literals[index % literals.len()].bytes().take(length)
            };
            let text = Vec::from_iter(parts.iter().flat_map(part));

            let mut expected = Vec::new();
            for start in 0..text.len() {
                for (literal, word) in literals.iter().enumerate() {
                    if !word.is_empty() && text[start..].starts_with(word.as_bytes()) {
                        expected.push(Occurrence { start, literal });
                    }
                }
            }
            let mut found = Vec::new();
            Literals::new(literals).find(&text, &mut |it| found.push(it));
            found.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
