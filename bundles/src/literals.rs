//! Finds every occurrence of hundreds of literals, at several gigabytes a second.
//!
//! An automaton takes one dependent step for each byte, and the vectorised search of
//! `aho-corasick` holds at most 64 literals. This looks only at every fourth position: a literal
//! of 11 bytes or more covers one of those with 8 of its bytes, a *gram*. A small bit set of
//! such grams rules out nearly every position, and the rest are compared in full. Shorter literals
//! get a second pass with shorter grams and steps. Building one takes well under a millisecond.

use foldhash::HashMap;

const LONG: Shape = Shape { gram: 8, step: 4 };

/// The bits for each gram, which makes one position in this many a false alarm.
const SPARSENESS: usize = 128;

/// A set of literals to search for.
pub struct Literals {
    literals: Vec<Box<[u8]>>,
    passes: Vec<Pass>,
}

/// One occurrence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub start: usize,
    /// The literal's place among those given to [`Literals::new`].
    pub literal: usize,
}

/// Which bytes a pass looks at: `gram` of them, at every `step`th position.
#[derive(Clone, Copy)]
struct Shape {
    gram: usize,
    step: usize,
}

struct Pass {
    shape: Shape,
    /// Which hashes are those of a gram. Its length is a power of two.
    bits: Box<[u32]>,
    /// For each gram, the literals that hold it, and where.
    holders: HashMap<u64, Vec<Occurrence>>,
}

impl Literals {
    /// An empty literal is never found.
    pub fn new(literals: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Literals {
        let literals = Vec::from_iter(literals.into_iter().map(|it| Box::from(it.as_ref())));
        let numbered = literals.iter().map(Box::as_ref).enumerate();
        let (mut long, mut short): (Vec<_>, Vec<_>) = numbered
            .filter(|(_, literal): &(_, &[u8])| !literal.is_empty())
            .partition(|(_, literal)| literal.len() >= LONG.reach());
        if long.len() < short.len() {
            // They are too few to pay for a pass of their own.
            short.append(&mut long);
        }
        let shortest = short.iter().map(|(_, literal)| literal.len()).min();
        let short = shortest.map(|length| Pass::new(Shape::within(length), &short));
        let long = (!long.is_empty()).then(|| Pass::new(LONG, &long));
        Literals {
            passes: long.into_iter().chain(short).collect(),
            literals,
        }
    }

    /// Gives each occurrence once, overlapping ones too, in no particular order.
    #[inline]
    pub fn find(&self, text: &[u8], mut found: impl FnMut(Occurrence)) {
        for pass in &self.passes {
            let mut from = 0;
            while let Some((at, gram)) = pass.next_candidate(text, from) {
                for holder in pass.holders.get(&gram).into_iter().flatten() {
                    if let Some(start) = at.checked_sub(holder.start)
                        && text[start..].starts_with(&self.literals[holder.literal])
                    {
                        found(Occurrence { start, ..*holder });
                    }
                }
                from = at + pass.shape.step;
            }
        }
    }

    /// Where an occurrence ends.
    pub fn end(&self, occurrence: Occurrence) -> usize {
        occurrence.start + self.literals[occurrence.literal].len()
    }
}

impl Shape {
    /// The fastest shape that cannot miss a literal of this length.
    fn within(length: usize) -> Shape {
        let gram = length.min(4);
        Shape {
            gram,
            step: length - gram + 1,
        }
    }

    /// The length of the shortest literal that it cannot miss.
    fn reach(self) -> usize {
        self.gram + self.step - 1
    }
}

impl Pass {
    fn new(shape: Shape, literals: &[(usize, &[u8])]) -> Pass {
        let grams = |literal: &[u8]| Vec::from_iter(literal.windows(shape.gram).map(number));
        let mut uses = HashMap::<u64, usize>::default();
        for gram in literals.iter().flat_map(|(_, literal)| grams(literal)) {
            *uses.entry(gram).or_default() += 1;
        }

        let words = (literals.len() * shape.step * SPARSENESS / 32).next_power_of_two();
        let mut pass = Pass {
            shape,
            bits: vec![0; words.clamp(1 << 10, 1 << 13)].into(),
            holders: HashMap::default(),
        };
        for &(literal, bytes) in literals {
            // What many literals share, such as `container`, is common in logs too.
            let grams = Vec::from_iter(grams(bytes).into_iter().enumerate());
            let commonness =
                |run: &&[(usize, u64)]| run.iter().map(|(_, it)| uses[it]).sum::<usize>();
            let rarest = grams.windows(shape.step).min_by_key(commonness);
            for &(start, gram) in rarest.unwrap_or_default() {
                let (word, bit) = place(gram, pass.bits.len());
                pass.bits[word] |= bit;
                let holders = pass.holders.entry(gram).or_default();
                holders.push(Occurrence { start, literal });
            }
        }
        pass
    }

    /// The next of its positions, from `at` on, whose gram may be a literal's.
    fn next_candidate(&self, text: &[u8], mut at: usize) -> Option<(usize, u64)> {
        let Shape { gram, step } = self.shape;
        let mask = u64::MAX >> (64 - 8 * gram);
        let bits = Some(&*self.bits).filter(|bits| !bits.is_empty())?;
        let is_candidate = |gram| {
            let (word, bit) = place(gram, bits.len());
            bits[word] & bit != 0
        };
        let last = text.len().checked_sub(8);
        if let Some(last) = last {
            while at <= last {
                let gram = u64::from_le_bytes(*text[at..].first_chunk()?) & mask;
                if is_candidate(gram) {
                    return Some((at, gram));
                }
                at += step;
            }
        }
        let last = last.unwrap_or(0);
        let tail = number(&text[last..]);
        while at + gram <= text.len() {
            let gram = tail >> (8 * (at - last)) & mask;
            if is_candidate(gram) {
                return Some((at, gram));
            }
            at += step;
        }
        None
    }
}

/// Up to eight bytes, the first as the lowest.
#[inline]
fn number(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => bytes
            .iter()
            .rfold(0, |high, &low| high << 8 | u64::from(low)),
    }
}

/// The word and the bit of a gram, by Fibonacci hashing.
#[inline]
fn place(gram: u64, words: usize) -> (usize, u32) {
    let hash = gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 46;
    ((hash >> 5) as usize & (words - 1), 1 << (hash & 31))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

        /// The text is made of the literals and their parts, so that there is much to find.
        #[test]
        fn finds_what_a_plain_search_finds(
            shortest in 0..14_usize,
            literals in vec(vec(0..3_u8, 14..30), 1..12),
            lengths in vec(0..16_usize, 12),
            parts in vec((0..12_usize, 0..40_usize), 0..12),
        ) {
            let literals = Vec::from_iter(
                literals.iter().zip(lengths).map(|(it, more)| &it[..it.len().min(shortest + more)]),
            );
            let part = |&(index, length): &(usize, usize)| {
                literals[index % literals.len()].iter().copied().take(length)
            };
            let text = Vec::from_iter(parts.iter().flat_map(part));

            let mut expected = Vec::new();
            for start in 0..text.len() {
                for (literal, bytes) in literals.iter().enumerate() {
                    if !bytes.is_empty() && text[start..].starts_with(bytes) {
                        expected.push(Occurrence { start, literal });
                    }
                }
            }
            let mut found = Vec::new();
            Literals::new(&literals).find(&text, |it| found.push(it));
            found.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
