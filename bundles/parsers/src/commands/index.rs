//! Finds a thing's earlier mention in a listing, without going through the listing for each row.

use std::any::TypeId;
use std::collections::{BTreeSet, HashMap};

use inquest_model::{Cited, Extent, Place, Snapshot};

use super::merge::{Key, Merge};

/// The most items with one key that are compared. No real table has more.
const MOST_COMPARED: usize = 64;

/// Of the listings of one snapshot.
#[derive(Debug, Default)]
pub(crate) struct Index(HashMap<TypeId, Keys>);

/// Of one listing.
#[derive(Debug, Default)]
struct Keys {
    /// One for each of its first items, with that item's position.
    positions: BTreeSet<(Key, usize)>,
    id_lengths: BTreeSet<usize>,
}

impl Index {
    /// Adds a thing to its listing, or to what the listing already has of it.
    pub(super) fn add<T: Merge>(&mut self, snapshot: &mut Snapshot, value: T, at: Place) {
        let listing = T::listing(snapshot);
        listing.extent = listing.extent.max(Extent::Partial);
        let keys = self.0.entry(TypeId::of::<T>()).or_default();
        keys.catch_up(&listing.items);
        let is_same = |&position: &usize| {
            let known = listing.items.get(position);
            known.is_some_and(|known| known.is_same(&value))
        };
        match keys.like(value.key()).into_iter().filter(is_same).max() {
            Some(position) => listing.items[position].update(value),
            None => listing.items.push(Cited { value, at }),
        }
    }
}

impl Keys {
    /// Items also come from documents, which know of no index.
    fn catch_up<T: Merge>(&mut self, items: &[Cited<T>]) {
        let known = self.positions.len();
        for (position, item) in (known..).zip(items.get(known..).unwrap_or_default()) {
            let key = item.key();
            if let Key::Id(id) = &key {
                self.id_lengths.insert(id.len());
            }
            self.positions.insert((key, position));
        }
    }

    /// The positions of the items that may be the same as one with this key.
    fn like(&self, key: Key) -> Vec<usize> {
        let equal = |key: Key| {
            let all = self.positions.range((key.clone(), 0)..=(key, usize::MAX));
            all.rev().take(MOST_COMPARED).map(|(_, position)| *position)
        };
        let Key::Id(id) = &key else {
            return equal(key).collect();
        };
        let shorter = (self.id_lengths.range(..id.len()))
            .filter_map(|&length| id.get(..length))
            .flat_map(|start| equal(Key::Id(start.to_owned())));
        let longer = (self.positions.range((key.clone(), 0)..))
            .take_while(|(other, _)| matches!(other, Key::Id(other) if other.starts_with(id)))
            .take(MOST_COMPARED);
        shorter
            .chain(longer.map(|(_, position)| *position))
            .collect()
    }
}
