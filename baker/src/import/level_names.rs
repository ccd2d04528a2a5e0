//! Which nodes and meshes are levels of one another, going by names that end in `_LOD0`, `_LOD1`...

use std::collections::{BTreeMap, BTreeSet, HashSet};

use glam::DAffine3;

/// A longer name marks no level. It is read once for each placement, of which there may be millions.
const LONGEST_NAME: usize = 256;

/// A name without its level suffix, and the level. Blender's copies, as `rock_LOD1.001`, have the
/// base `rock.001`.
pub(super) fn split(name: &str) -> Option<(String, usize)> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (base, suffix) = name.trim_end().rsplit_once('_')?;
    let (tag, rest) = suffix.split_at_checked(3)?;
    let (level, copy) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let is_level = tag.eq_ignore_ascii_case("lod") && digits(level);
    let level = level
        .parse()
        .ok()
        .filter(|_| is_level && (copy.is_empty() || digits(&copy[1..])))?;
    Some((format!("{base}{copy}"), level))
}

/// A node that may be a level.
pub(super) struct Candidate<'a> {
    pub place: usize,
    pub parent: u32,
    /// Its own name, and that of its mesh.
    pub names: [Option<&'a str>; 2],
}

/// Sets of nodes that are levels of one thing, finest first.
///
/// Siblings are matched first, and then what is left across the scene. A name with no suffix stands
/// in for a missing `_LOD0`. Where names repeat, nodes pair up in order of position.
pub(super) fn group(candidates: &[Candidate], worlds: &[DAffine3]) -> Vec<Vec<usize>> {
    let suffixed = |candidate: &Candidate| {
        let (base, level) = candidate
            .names
            .iter()
            .flatten()
            .find_map(|name| split(name))?;
        Some((base.to_lowercase(), Some(level)))
    };
    let mut bases = BTreeSet::new();
    bases.extend(candidates.iter().filter_map(suffixed).map(|(base, _)| base));
    let bases = Vec::from_iter(bases);
    let family = |candidate: &Candidate| {
        if let Some((base, level)) = suffixed(candidate) {
            return Some((bases.binary_search(&base).ok()?, level));
        }
        let names = candidate.names.iter().flatten();
        let mut names = names.filter(|name| name.len() <= LONGEST_NAME);
        let base = names.find_map(|name| bases.binary_search(&name.to_lowercase()).ok())?;
        Some((base, None))
    };
    let named = |candidate| Some((candidate, family(candidate)?));
    let mut members: Vec<_> = candidates.iter().filter_map(named).collect();
    members.sort_by(|(a, _), (b, _)| {
        let [a, b] = [a, b].map(|candidate| worlds[candidate.place].translation.to_array());
        let order = a.iter().zip(b).map(|(a, b)| a.total_cmp(&b));
        order.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
    });

    let mut groups: Vec<Vec<usize>> = Vec::new();
    for among_siblings in [true, false] {
        let taken: HashSet<usize> = groups.iter().flatten().copied().collect();
        let mut families: BTreeMap<_, BTreeMap<Option<usize>, Vec<usize>>> = BTreeMap::new();
        for (node, (base, level)) in members
            .iter()
            .filter(|(node, _)| !taken.contains(&node.place))
        {
            let family = families.entry((base, among_siblings.then_some(node.parent)));
            family
                .or_default()
                .entry(*level)
                .or_default()
                .push(node.place);
        }
        for mut family in families.into_values() {
            if family.contains_key(&Some(0)) {
                family.remove(&None);
            } else if among_siblings && !family.contains_key(&None) {
                continue;
            }
            let mut copies: Vec<Vec<usize>> = Vec::new();
            copies.resize_with(family.values().next().map_or(0, Vec::len), Vec::new);
            for level in family.values() {
                copies
                    .iter_mut()
                    .zip(level)
                    .for_each(|(copy, &place)| copy.push(place));
            }
            groups.extend(copies.into_iter().filter(|levels| levels.len() > 1));
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn suffixes_are_found_in_any_case_and_only_at_the_end() {
        assert_eq!(split("Big_rock_lod2"), Some(("Big_rock".into(), 2)));
        assert_eq!(split("rock_LOD1.003"), Some(("rock.003".into(), 1)));
        for name in [
            "rock",
            "rock_LOD",
            "rock_LOD+1",
            "rock_LOD1_base",
            "a_lodge1",
            "a_LOD1.x",
            "_é1",
        ] {
            assert_eq!(split(name), None, "{name}");
        }
    }
}
