//! Keys for an asset's meshes, materials, nodes or clips that outlast a reload.
//!
//! An edit can reorder a file's tables, so a key follows its item's name. An item that a reload
//! drops keeps its key, and gets it back if a later reload returns it.

use std::{collections::HashMap, sync::OnceLock};

use wsg_formats::{Label, NONE};

/// A name, and how many earlier items have the same one.
type Identity = (String, u32);

#[derive(Default)]
pub(crate) struct Roster {
    len: u32,
    /// Both are empty while each key is its index.
    index_of_key: Vec<u32>,
    key_of_index: Vec<u32>,
    absent: HashMap<Identity, u32>,
    by_name: OnceLock<HashMap<String, u32>>,
}

impl Roster {
    /// The roster of `len` items, which follows `before` and its labels if there was one.
    pub fn new(len: usize, labels: &[Label], before: Option<(&Self, &[Label])>) -> Self {
        let mut roster = Self {
            len: len as u32,
            ..Self::default()
        };
        let Some((old, old_labels)) = before else {
            return roster;
        };
        if old.len == roster.len && old_labels == labels {
            return Self {
                index_of_key: old.index_of_key.clone(),
                key_of_index: old.key_of_index.clone(),
                absent: old.absent.clone(),
                ..roster
            };
        }
        let old_identities = identities(old.len, old_labels);
        roster.absent = old.absent.clone();
        roster
            .absent
            .extend(old_identities.iter().cloned().zip(old.keys()));
        roster.index_of_key = vec![NONE; roster.absent.len()];
        let by_name: Vec<_> = identities(roster.len, labels)
            .iter()
            .map(|identity| roster.absent.remove(identity))
            .collect();
        for (index, key) in by_name.into_iter().enumerate() {
            // A new name in the very place of one that went is a renaming.
            let place = old_identities.get(index).filter(|_| old.len == roster.len);
            let key = key
                .or_else(|| roster.absent.remove(place?))
                .unwrap_or(roster.index_of_key.len() as u32);
            roster
                .index_of_key
                .resize(roster.index_of_key.len().max(key as usize + 1), NONE);
            roster.index_of_key[key as usize] = index as u32;
            roster.key_of_index.push(key);
        }
        roster
    }

    pub fn index(&self, key: u32) -> Option<usize> {
        let index = self.index_of_key.get(key as usize).copied().unwrap_or(key);
        (index < self.len).then_some(index as usize)
    }

    pub fn key(&self, index: u32) -> u32 {
        self.key_of_index
            .get(index as usize)
            .copied()
            .unwrap_or(index)
    }

    /// In the file's order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = u32> {
        (0..self.len).map(|index| self.key(index))
    }

    /// The key of the first item called `name`.
    pub fn find(&self, labels: &[Label], name: &str) -> Option<u32> {
        let by_name = self.by_name.get_or_init(|| {
            let named = labels
                .iter()
                .zip(0..self.len)
                .rev()
                .filter(|(label, _)| !label.name.is_empty());
            named
                .map(|(label, index)| (label.name.clone(), index))
                .collect()
        });
        by_name.get(name).map(|&index| self.key(index))
    }
}

fn identities(len: u32, labels: &[Label]) -> Vec<Identity> {
    let mut seen = HashMap::new();
    let identity = |index| {
        let name = Label::name_in(labels, index);
        (
            name.to_owned(),
            *seen
                .entry(name)
                .and_modify(|count| *count += 1)
                .or_insert(0),
        )
    };
    (0..len as usize).map(identity).collect()
}
