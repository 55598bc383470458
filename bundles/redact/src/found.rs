//! The places of the secrets that the rules have found in a text.

use std::ops::Range;

use super::marker::{self, Kind};

/// Searches what some text decodes to, with all rules. Its secrets may overlap.
pub trait Within {
    fn find_within(&mut self, decoded: &[u8]) -> Vec<Secret>;
}

pub struct Secret {
    pub place: Range<usize>,
    pub kind: Kind,
}

/// The secrets of one line, in any order. They may overlap.
#[derive(Default)]
pub struct Found(pub Vec<Secret>);

impl Found {
    pub fn add(&mut self, place: Range<usize>, kind: Kind) {
        if !place.is_empty() {
            self.0.push(Secret { place, kind });
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Makes the secrets fit to be cut out of the text, one after the other.
    pub fn settle(mut self, text: &str) -> Vec<Secret> {
        for Secret { place, .. } in &mut self.0 {
            while !text.is_char_boundary(place.start) {
                place.start -= 1;
            }
            while !text.is_char_boundary(place.end) {
                place.end += 1;
            }
        }
        outside_markers(merge(self.0), text.as_bytes())
    }
}

/// Sorts secrets, and joins those that overlap.
fn merge(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.place.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.place.start < kept.place.end;
        if overlaps {
            kept.place.end = kept.place.end.max(next.place.end);
            kept.kind = kept.kind.min(next.kind);
        }
        overlaps
    });
    secrets
}

/// Cuts out of the secrets the markers that an earlier redaction left.
pub fn outside_markers(mut secrets: Vec<Secret>, text: &[u8]) -> Vec<Secret> {
    if secrets.is_empty() {
        return secrets;
    }
    let markers: Vec<_> = marker::find(text).collect();
    let mut outside = Vec::new();
    for Secret { mut place, kind } in secrets.drain(..) {
        let first = markers.partition_point(|marker| marker.end <= place.start);
        for marker in markers[first..].iter().take_while(|m| m.start < place.end) {
            outside.push((place.start..marker.start.max(place.start), kind));
            place.start = marker.end.min(place.end);
        }
        outside.push((place, kind));
    }
    let outside = outside.into_iter().filter(|(place, _)| !place.is_empty());
    outside
        .map(|(place, kind)| Secret { place, kind })
        .collect()
}
