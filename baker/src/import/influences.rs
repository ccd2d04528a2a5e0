//! From any number of joints and weights a vertex to the four that matter most.

use wsg_formats::Influences;

use crate::error::{Fault, fault};

/// One `JOINTS_n` with its `WEIGHTS_n`.
pub(super) struct InfluenceSet {
    pub joints: Vec<[u32; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// What was lost by keeping four joints.
#[derive(Clone, Copy, Default)]
pub(super) struct Reduction {
    /// The vertices that had more.
    pub vertices: usize,
    /// The largest share of a vertex's weight that the others held.
    pub largest_share: f32,
}

impl Reduction {
    pub fn add(&mut self, other: Self) {
        self.vertices += other.vertices;
        self.largest_share = self.largest_share.max(other.largest_share);
    }
}

/// Each vertex's four heaviest joints, with weights that sum to one. A vertex with no weight
/// follows its first joint, as it does in viewers.
pub(super) fn best_four(
    sets: &[InfluenceSet],
    lost: &mut Reduction,
) -> Result<Vec<Influences>, Fault> {
    let count = sets.first().map_or(0, |set| set.joints.len());
    let mut pairs: Vec<(u32, f64)> = Vec::new();
    let reduce = |vertex: usize| {
        pairs.clear();
        let all = sets
            .iter()
            .flat_map(|set| set.joints[vertex].into_iter().zip(set.weights[vertex]));
        let weighty = all.filter(|(_, weight)| *weight > 0.0 && weight.is_finite());
        pairs.extend(weighty.map(|(joint, weight)| (joint, f64::from(weight))));
        if pairs.is_empty() {
            pairs.push((sets[0].joints[vertex][0], 1.0));
        }
        pairs.sort_by_key(|&(joint, _)| joint);
        pairs.dedup_by(|repeat, first| {
            first.1 += if repeat.0 == first.0 { repeat.1 } else { 0.0 };
            repeat.0 == first.0
        });
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));

        let sum = |pairs: &[(u32, f64)]| pairs.iter().map(|pair| pair.1).sum::<f64>();
        let (kept, rest) = pairs.split_at(pairs.len().min(4));
        let total = sum(kept);
        if !rest.is_empty() {
            let largest_share = (sum(rest) / sum(&pairs)) as f32;
            lost.add(Reduction {
                vertices: 1,
                largest_share,
            });
        }
        let mut influences = Influences::default();
        for (slot, &(joint, weight)) in kept.iter().enumerate() {
            influences.joints[slot] = u16::try_from(joint)
                .map_err(|_| fault!("joint {joint} is out of range; export the model again"))?;
            influences.weights[slot] = (weight / total) as f32;
        }
        Ok(influences)
    };
    (0..count).map(reduce).collect()
}
