//! Borders that must fit a neighbour stay as they are.

use glam::Vec3;
use wsg_bake::{MeshOptions, Model};
use wsg_formats::Node;
use wsg_tests::shapes;

use crate::{Level, bake, eighths, levels, levels_with, model, moved, oracle, portion};

fn rim(level: &Level) -> Vec<[oracle::Point; 2]> {
    oracle::open_edges(&level.triangles())
}

fn on_side(level: &Level, x: f64) -> Vec<[oracle::Point; 2]> {
    let is_there = |edge: &[oracle::Point; 2]| edge.iter().all(|end| f64::from_bits(end[0]) == x);
    rim(level).into_iter().filter(is_there).collect()
}

fn place(model: &mut Model, mesh: u32, translation: [f32; 3]) {
    model.scene.nodes.push(Node {
        mesh,
        translation,
        ..Node::IDENTITY
    });
}

#[test]
fn a_border_that_touches_another_mesh_stays_and_the_others_reduce() {
    let terrain = shapes::terrain(64);
    let mut scene = model(&[portion(&terrain, |center| center.x < 0.0)]);
    let east = moved(portion(&terrain, |center| center.x > 0.0), |p| p - Vec3::X);
    scene.meshes.extend(model(&[east]).meshes);
    place(&mut scene, 1, [1.0, 0.0, 0.0]);
    for (mesh, x) in bake(scene, eighths()).asset.meshes.iter().zip([0.0, -1.0]) {
        let levels = Level::all(mesh);
        assert_eq!(on_side(&levels[3], x).len(), 64);
        assert_eq!(on_side(&levels[3], x), on_side(&levels[0], x));
        assert!(rim(&levels[3]).len() < rim(&levels[0]).len() * 3 / 4);
    }
}

#[test]
fn a_mesh_that_is_tiled_keeps_the_borders_where_its_copies_meet() {
    let mut scene = model(&[shapes::square(32)]);
    place(&mut scene, 0, [2.0, 0.0, 0.0]);
    let last = Level::all(&bake(scene, eighths()).asset.meshes[0]).remove(3);
    assert_eq!([-1.0, 1.0].map(|x| on_side(&last, x).len()), [32, 32]);
}

#[test]
fn lock_border_keeps_the_whole_rim() {
    let tile = [shapes::terrain(48)];
    let options = MeshOptions {
        lock_border: true,
        ..eighths()
    };
    let (locked, free) = (levels_with(&tile, options), levels(&tile));
    assert_eq!(rim(&locked[3]), rim(&locked[0]));
    assert!(rim(&free[3]).len() < rim(&free[0]).len());
}
