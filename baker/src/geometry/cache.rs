//! Orders triangles for the GPU's vertex cache.
//!
//! This is Tipsify (Sander, Nehab and Barczak, 2007): emit the whole fan of a vertex, then go on to
//! the oldest neighbour whose own fan will still find it in the cache. meshoptimizer has it too,
//! but mispredicted branches make that one over twice as slow.

use std::hint::select_unpredictable;

const CACHE_SIZE: u32 = 16;
const LONGEST_CHAIN: usize = 12;

#[derive(Clone, Copy, Default)]
struct State {
    /// Its range in the list of triangles by vertex.
    first: u32,
    end: u32,
    /// Its corners that are yet to be emitted.
    left: u32,
    /// The count of misses when it last entered the cache.
    entered: u32,
}

/// Puts the far edges of a fan end to end. Triangles that follow on compress better.
#[inline]
fn chain(edges: &mut [[u32; 2]]) {
    if !(2..=LONGEST_CHAIN).contains(&edges.len()) {
        return;
    }
    let is_first =
        |[from, _]: &[u32; 2]| edges.iter().fold(true, |all, [_, to]| all & (to != from));
    let first = edges.iter().position(is_first);
    edges.swap(0, first.unwrap_or(0));
    for done in 1..edges.len() - 1 {
        let follows = |found: usize, at: usize| {
            select_unpredictable(edges[at][0] == edges[done - 1][1], at, found)
        };
        let next = (done..edges.len()).fold(done, follows);
        edges.swap(done, next);
    }
}

/// The same triangles in a better order.
pub fn order(triangles: &[[u32; 3]], vertex_count: usize) -> Vec<[u32; 3]> {
    let mut states = vec![State::default(); vertex_count];
    triangles
        .as_flattened()
        .iter()
        .for_each(|&vertex| states[vertex as usize].left += 1);
    let (mut total, mut widest) = (0, 0);
    for state in &mut states {
        (state.first, state.end) = (total, total);
        (total, widest) = (total + state.left, widest.max(state.left));
    }
    // Corner `i` of a triangle is `4 * triangle + i`.
    let mut by_vertex = vec![0; triangles.len() * 3];
    for (first, triangle) in (0u32..).step_by(4).zip(triangles) {
        for (corner, &vertex) in (first..).zip(triangle) {
            let end = &mut states[vertex as usize].end;
            by_vertex[*end as usize] = corner;
            *end += 1;
        }
    }

    let mut ordered: Vec<[u32; 3]> = Vec::with_capacity(triangles.len());
    let mut emitted = vec![false; triangles.len()];
    let mut fan = vec![0; widest as usize + 1];
    // Emitted vertices to fall back on at a dead end, latest last; then any vertex at all.
    let mut recent: Vec<[u32; 2]> = Vec::with_capacity(triangles.len());
    let mut unseen = 0..vertex_count as u32;
    let mut misses = CACHE_SIZE;
    let mut best = 0u64;
    loop {
        let has_work = |vertex: &u32| states[*vertex as usize].left > 0;
        let fallback = || {
            while let Some(pair) = recent.last() {
                match pair.iter().copied().rfind(has_work) {
                    None => recent.pop(),
                    found => return found,
                };
            }
            unseen.find(has_work)
        };
        let Some(hub) = (best != 0).then_some(best as u32).or_else(fallback) else {
            return ordered;
        };
        let State { first, end, .. } = states[hub as usize];
        let mut count = 0;
        for &corner in &by_vertex[first as usize..end as usize] {
            fan[count] = corner;
            count += usize::from(!std::mem::replace(&mut emitted[corner as usize / 4], true));
        }
        let mut fetch = |vertex: u32, corners: u32| {
            let state = &mut states[vertex as usize];
            let is_miss = misses - state.entered >= CACHE_SIZE;
            misses += u32::from(is_miss);
            state.entered = select_unpredictable(is_miss, misses, state.entered);
            state.left -= corners;
        };
        fetch(hub, count as u32);
        let start = recent.len();
        recent.extend(fan[..count].iter().map(|&corner| {
            let [a, b, c] = triangles[corner as usize / 4];
            let round = [b, c, a, b, c];
            [round[corner as usize % 4], round[corner as usize % 4 + 1]]
        }));
        chain(&mut recent[start..]);
        for &[b, c] in &recent[start..] {
            fetch(b, 1);
            fetch(c, 1);
            ordered.push([hub, b, c]);
        }
        let rank = |vertex: u32| {
            let State { left, entered, .. } = states[vertex as usize];
            let age = misses - entered + 1;
            let priority = select_unpredictable(age + 2 * left <= CACHE_SIZE, age + 1, 1);
            select_unpredictable(left > 0, u64::from(priority) << 32 | u64::from(vertex), 0)
        };
        let pairs = recent[start..].iter();
        best = pairs.fold(0, |best, &[b, c]| best.max(rank(b)).max(rank(c)));
    }
}
