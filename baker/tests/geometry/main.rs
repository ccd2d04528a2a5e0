//! The weld and the levels, through the library, on meshes with one property each.

mod attributes;
mod borders;
mod deforming;
mod oracle;
mod parts;
mod random;
mod shape;
mod targets;
mod weld;

use wsg_bake::{Baked, Baker, MeshOptions, Model, Options, SourceMesh};
use wsg_formats::{BakedFile, Geometry, MeshData};

struct Level {
    primitives: Vec<Geometry>,
    error: f32,
}

impl Level {
    fn all(mesh: &MeshData) -> Vec<Self> {
        let unpack = |level: &wsg_formats::LevelData| Self {
            primitives: level.unpack(mesh.targets.len()),
            error: level.error,
        };
        mesh.levels.iter().map(unpack).collect()
    }

    fn triangles(&self) -> Vec<oracle::Triangle> {
        oracle::triangles(&self.primitives)
    }

    fn count(&self) -> usize {
        self.primitives.iter().map(Geometry::triangle_count).sum()
    }
}

fn model(primitives: &[Geometry]) -> Model {
    Model::from(SourceMesh {
        primitives: primitives.to_vec(),
        ..SourceMesh::default()
    })
}

fn eighths() -> MeshOptions {
    MeshOptions {
        ratios: vec![0.5, 0.25, 0.125],
        ..MeshOptions::default()
    }
}

/// Bakes, and checks that the reader accepts the result.
fn bake(model: Model, mesh: MeshOptions) -> Baked {
    let options = Options {
        mesh,
        ..Options::default()
    };
    let baked = Baker::new(&options).bake(model).unwrap();
    BakedFile::parse(&baked.encode().to_bytes()).unwrap();
    baked
}

fn levels_with(primitives: &[Geometry], options: MeshOptions) -> Vec<Level> {
    Level::all(&bake(model(primitives), options).asset.meshes[0])
}

/// The levels at a half, a quarter and an eighth, which must be reached.
#[track_caller]
fn levels(primitives: &[Geometry]) -> Vec<Level> {
    let levels = levels_with(primitives, eighths());
    let counts: Vec<usize> = levels.iter().map(Level::count).collect();
    let is_reached = |level: usize| counts[level] * 100 <= (counts[0] >> level) * 103;
    assert!(counts.len() == 4 && (1..4).all(is_reached), "{counts:?}");
    levels
}

/// The triangles of `geometry` for which `keep` holds at the centre.
fn portion(geometry: &Geometry, keep: impl Fn(glam::Vec3) -> bool) -> Geometry {
    let position = |&vertex: &u32| glam::Vec3::from(geometry.positions[vertex as usize]);
    let kept = (geometry.indices.chunks(3))
        .filter(|triangle| keep(triangle.iter().map(position).sum::<glam::Vec3>() / 3.0));
    Geometry {
        indices: kept.flatten().copied().collect(),
        ..geometry.clone()
    }
}

fn moved(mut geometry: Geometry, to: impl Fn(glam::Vec3) -> glam::Vec3) -> Geometry {
    for position in &mut geometry.positions {
        *position = to((*position).into()).into();
    }
    geometry
}
