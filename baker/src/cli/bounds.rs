//! The box round level 0 of every placement.
//!
//! A turned mesh's box is larger than the mesh, and turning all its vertices for each placement
//! would cost their product. So a few extreme vertices of each placement give a box that is too
//! small, and only the placements whose own boxes stick out of it have all their vertices turned.

use glam::{Affine3A, Vec3A};
use rayon::prelude::*;
use wsg_formats::{Aabb, BakedFile, FormatError, LevelData, world_transforms};

/// Vertices that may be turned beyond one pass over each mesh. Then boxes stand in for them.
const SPARE_WORK: u64 = 200_000_000;

struct Shape<'a> {
    level: LevelData<'a>,
    aabb: Aabb,
    /// The lowest and the highest vertex along each axis.
    extremes: [[f32; 3]; 6],
}

impl<'a> Shape<'a> {
    fn of(level: LevelData<'a>) -> Option<Self> {
        let mut points = level
            .parts
            .iter()
            .flat_map(|part| part.positions.iter().copied());
        let mut extremes = [points.next()?; 6];
        for point in points {
            for axis in 0..3 {
                if point[axis] < extremes[axis][axis] {
                    extremes[axis] = point;
                } else if point[axis] > extremes[axis + 3][axis] {
                    extremes[axis + 3] = point;
                }
            }
        }
        let aabb = Aabb::of(extremes)?;
        Some(Self {
            level,
            aabb,
            extremes,
        })
    }
}

/// The unposed bounds, exact unless that would take long, and never too small.
pub(super) fn placed(file: &BakedFile) -> Result<Option<Aabb>, FormatError> {
    placed_within(file, SPARE_WORK)
}

fn placed_within(file: &BakedFile, spare_work: u64) -> Result<Option<Aabb>, FormatError> {
    let shapes = file.meshes().par_iter();
    let shapes: Vec<Option<Shape>> = shapes
        .map(|mesh| file.level_data(&mesh.levels()[0]).map(Shape::of))
        .collect::<Result<_, _>>()?;
    let worlds = world_transforms(file.nodes(), file.floats());
    let placements = || {
        let nodes = file.nodes().iter().zip(&worlds);
        nodes.filter_map(|(node, world)| Some((shapes.get(node.mesh as usize)?.as_ref()?, world)))
    };
    let inner = placements().filter_map(|(shape, world)| moved(&shape.extremes, world));
    let Some(mut bounds) = inner.reduce(Aabb::union) else {
        return Ok(None);
    };
    let one_pass: u64 = shapes
        .iter()
        .flatten()
        .map(|shape| shape.level.vertex_count())
        .sum();
    let mut work = spare_work + one_pass;
    for (shape, world) in placements() {
        let outer = moved(&shape.aabb.corners(), world).map_or(bounds, |outer| outer.union(bounds));
        if outer == bounds {
            continue;
        }
        bounds = match work.checked_sub(shape.level.vertex_count()) {
            None => outer,
            Some(left) => {
                work = left;
                let parts = shape.level.parts.iter();
                parts
                    .filter_map(|part| moved(&part.positions, world))
                    .fold(bounds, Aabb::union)
            }
        };
    }
    Ok(Some(bounds))
}

fn moved(points: &[[f32; 3]], world_from_mesh: &Affine3A) -> Option<Aabb> {
    let moved = |&point| world_from_mesh.transform_point3a(Vec3A::from(point)).into();
    Aabb::of(points.iter().map(moved))
}

#[cfg(test)]
mod tests {
    use glam::{EulerRot, Quat};
    use wsg_formats::{Asset, Geometry, MeshData, Node};

    use super::*;

    #[test]
    fn bounds_are_exact_and_when_hurried_never_too_small() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..20 {
            let mut random = || [(); 3].map(|()| rng.f32() * 6.0 - 2.0);
            let cloud = Geometry {
                positions: (0..90).map(|_| random()).collect(),
                indices: (0..90).collect(),
                ..Geometry::default()
            };
            let nodes = (0..30).map(|_| Node {
                mesh: 0,
                translation: random(),
                rotation: Quat::from_euler(EulerRot::XYZ, random()[0], random()[0], 0.0).into(),
                scale: random(),
                ..Node::IDENTITY
            });
            let asset = Asset {
                nodes: nodes.collect(),
                meshes: vec![MeshData::new(
                    vec![LevelData::pack(std::slice::from_ref(&cloud), 0.0).unwrap()],
                    &[],
                )],
                ..Asset::default()
            };
            let worlds = world_transforms(&asset.nodes, &[]);
            let each = worlds
                .iter()
                .filter_map(|world| moved(&cloud.positions, world));
            let truth = each.reduce(Aabb::union).unwrap();

            let bytes = asset.encode().to_bytes();
            let file = BakedFile::parse(&bytes).unwrap();
            assert_eq!(placed(&file).unwrap(), Some(truth));
            let hurried = placed_within(&file, 0).unwrap().unwrap();
            assert_eq!(hurried.union(truth), hurried);
        }
    }
}
