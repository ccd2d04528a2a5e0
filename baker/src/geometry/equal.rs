//! Finds items that are equal, near or connected.

use rayon::prelude::*;
use wsg_formats::NONE;

/// Below this many items, a loop is not worth sharing between threads.
pub const GRAIN: usize = 16_384;

/// A quick hash of a few words.
pub fn hash_words(words: impl IntoIterator<Item = u32>) -> u64 {
    words.into_iter().fold(0x243f_6a88_85a3_08d3, |hash, word| {
        let product = u128::from(hash ^ u64::from(word)) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}

/// A number from 0 to 1 that looks random but follows from `seed`.
pub fn noise(seed: u32) -> f32 {
    (hash_words([seed, 0]) >> 40) as f32 / (1 << 24) as f32
}

/// A position's bits, with -0 as 0.
pub fn position_bits(position: [f32; 3]) -> [u32; 3] {
    position.map(|value| (value + 0.0).to_bits())
}

/// The places of the flags that are set, found with no branch to mispredict.
pub fn listed(flags: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut places, mut count) = (vec![0; flags.len() + 1], 0);
    for (place, flag) in (0..).zip(flags) {
        places[count] = place;
        count += usize::from(flag);
    }
    places.truncate(count);
    places
}

/// For each of `count` items, the first item that is equal to it.
///
/// Many items are first dealt into shards by hash, so that each thread's table fits its cache.
pub fn first_equal(
    count: usize,
    hash: impl Fn(usize) -> u64 + Sync,
    equal: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<u32> {
    let shards = count.div_ceil(GRAIN);
    let chunk_size = count.div_ceil(32).max(GRAIN);
    let deal = |chunk: usize| {
        let items = chunk * chunk_size..count.min((chunk + 1) * chunk_size);
        let mut lists: Vec<Vec<[u32; 2]>> = (0..shards)
            .map(|_| Vec::with_capacity(items.len() / shards * 9 / 8))
            .collect();
        for item in items {
            let hash = hash(item);
            lists[(((hash >> 32) * shards as u64) >> 32) as usize].push([hash as u32, item as u32]);
        }
        lists
    };
    let dealt: Vec<_> = (0..count.div_ceil(chunk_size))
        .into_par_iter()
        .map(deal)
        .collect();
    let repeats_in = |shard: usize| {
        let lists = || dealt.iter().map(|lists| &lists[shard]);
        let room = lists().map(Vec::len).sum::<usize>() * 3;
        let mut slots = vec![[0, NONE]; room.next_power_of_two()];
        let mask = slots.len() - 1;
        let mut repeats = Vec::new();
        for &[hash, item] in lists().flatten() {
            let mut slot = hash as usize & mask;
            loop {
                match slots[slot] {
                    [_, NONE] => break slots[slot] = [hash, item],
                    [other, first] if other == hash && equal(first as usize, item as usize) => {
                        break repeats.push([item, first]);
                    }
                    _ => slot = (slot + 1) & mask,
                }
            }
        }
        repeats
    };
    let repeats: Vec<_> = (0..shards).into_par_iter().map(repeats_in).collect();
    let mut first: Vec<u32> = (0..count as u32).collect();
    repeats
        .iter()
        .flatten()
        .for_each(|&[item, earlier]| first[item as usize] = earlier);
    first
}

/// Sets of items, each named by its lowest member.
pub struct Sets(pub Vec<u32>);

impl Sets {
    /// Each of `count` items alone.
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    fn find(&mut self, mut item: u32) -> u32 {
        while self.0[item as usize] != item {
            let above = self.0[self.0[item as usize] as usize];
            self.0[item as usize] = above;
            item = above;
        }
        item
    }

    /// Joins the sets of `a` and `b`.
    pub fn join(&mut self, a: u32, b: u32) {
        if self.0[a as usize] != self.0[b as usize] {
            let (a, b) = (self.find(a), self.find(b));
            self.0[a.max(b) as usize] = a.min(b);
        }
    }

    /// The lowest member of each item's set.
    pub fn into_names(mut self) -> Vec<u32> {
        for item in 0..self.0.len() {
            self.0[item] = self.0[self.0[item] as usize];
        }
        self.0
    }
}

/// For each position, the first of those that a chain of steps within `tolerance` on each axis
/// joins it to. Only positions with the same `class` are joined.
///
/// Two such positions share a cell in at least one of four staggered grids.
pub fn first_near(
    positions: &[glam::DVec3],
    tolerance: f64,
    class: impl Fn(usize) -> u64 + Sync,
) -> Vec<u32> {
    let mut sets = Sets::new(positions.len());
    let cells_per_unit = 0.25 / tolerance.max(f64::MIN_POSITIVE);
    for stagger in [0.125, 0.375, 0.625, 0.875] {
        // Adding 1.5 * 2^52 rounds to a whole number, far quicker than `floor` does.
        let cell = |item: usize| {
            (positions[item] * cells_per_unit + stagger + 6_755_399_441_055_744.0)
                .to_array()
                .map(f64::to_bits)
        };
        let hash = |item| hash_words(cell(item).map(|bits| bits as u32)) ^ class(item);
        let first = first_equal(positions.len(), hash, |a, b| {
            cell(a) == cell(b) && class(a) == class(b)
        });
        (0..)
            .zip(first)
            .for_each(|(item, first)| sets.join(item, first));
    }
    sets.into_names()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_equal_items_is_found() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, 3, 4, 70_000] {
            let items: Vec<u32> = (0..count).map(|_| rng.u32(0..=count / 2)).collect();
            let mut seen = std::collections::HashMap::new();
            let expected: Vec<u32> = (0..)
                .zip(&items)
                .map(|(i, item)| *seen.entry(item).or_insert(i))
                .collect();
            let found = first_equal(
                items.len(),
                |i| hash_words([items[i]]),
                |a, b| items[a] == items[b],
            );
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn near_positions_join_wherever_the_grid_falls() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut random = || glam::DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0;
        let pairs = (0..2000).map(|_| (random(), random()));
        let positions: Vec<_> = pairs
            .flat_map(|(p, offset)| [p, p + offset * 0.99e-6])
            .collect();
        let expected: Vec<u32> = (0..4000).map(|item| item & !1).collect();
        assert_eq!(first_near(&positions, 1e-6, |_| 0), expected);
    }
}
