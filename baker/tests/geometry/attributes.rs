//! Normals, UVs, colours and tangents follow the vertices, and their changes count as error.

use glam::{Vec2, Vec3};
use wsg_formats::Geometry;
use wsg_tests::shapes;

use crate::{levels, oracle, portion};

#[test]
fn a_flat_shaded_mesh_reduces_closed_and_faceted() {
    let mut rock = shapes::soup(&shapes::rock(14));
    let faces = oracle::triangles(std::slice::from_ref(&rock)).into_iter();
    let normals = faces.map(|face| oracle::area_normal(&face).normalize().as_vec3().into());
    rock.normals = normals.flat_map(|normal: [f32; 3]| [normal; 3]).collect();
    let last = &levels(&[rock])[3];
    assert!(oracle::open_edges(&last.triangles()).is_empty());
    assert!(last.primitives[0].positions.len() > last.count() * 2);
}

#[test]
fn no_triangle_crosses_a_seam_and_the_texture_stays_put() {
    let terrain = shapes::terrain(48);
    let mut islands = Geometry::default();
    for island in 0..4 {
        let is_inside = |p: Vec3| i32::from(p.x > 0.0) + 2 * i32::from(p.z > p.x * 0.4) == island;
        let mut geometry = portion(&terrain, is_inside);
        (geometry.uvs[0].iter_mut()).for_each(|uv| uv[0] += island as f32 * 3.0);
        islands.append(&geometry);
    }
    for level in levels(&[islands]) {
        let geometry = &level.primitives[0];
        let island = |vertex: &u32| ((geometry.uvs[0][*vertex as usize][0] + 1.0) / 3.0).floor();
        for triangle in geometry.indices.chunks(3) {
            for vertex in triangle {
                let [x, _, z] = geometry.positions[*vertex as usize];
                let wanted = (Vec2::new(x, z) + 1.0) / 2.0 + Vec2::X * island(&triangle[0]) * 3.0;
                // Where a jagged seam is straightened, UVs stop at the island's edge, within a cell.
                let slide = wanted.distance(geometry.uvs[0][*vertex as usize].into());
                assert!(slide < 1.5 / 48.0, "{slide}");
            }
        }
    }
}

#[test]
fn normals_are_inherited_whatever_the_winding() {
    let mut rock = shapes::rock(12);
    rock.normals.fill([0.0, 1.0, 0.0]);
    let last = levels(&[rock]).remove(3).primitives.remove(0);
    assert!(last.normals.iter().all(|normal| normal[1] > 0.9999));
}

#[test]
fn tangents_stay_square_to_their_normals() {
    let mut terrain = shapes::terrain(30);
    let along = |&normal: &[f32; 3]| Vec3::X.reject_from(normal.into()).normalize().extend(-1.0);
    terrain.tangents = terrain.normals.iter().map(|n| along(n).into()).collect();
    let last = levels(&[terrain]).remove(3).primitives.remove(0);
    assert_eq!(last.tangents.len(), last.normals.len());
    for (tangent, &normal) in last.tangents.iter().zip(&last.normals) {
        assert!(Vec3::from_slice(tangent).dot(normal.into()).abs() < 0.01);
        assert!(tangent[0] > 0.5 && tangent[3] == -1.0);
    }
}

#[test]
fn a_painted_spot_on_flat_ground_stays() {
    let mut floor = shapes::square(48);
    let shade = |[x, y, _]: [f32; 3]| (2.0 - Vec2::new(x, y).length() * 5.0).clamp(0.0, 1.0);
    floor.colors = floor.positions.iter().map(|&p| [shade(p); 4]).collect();
    let last = levels(&[floor]).remove(3).primitives.remove(0);
    assert!(last.colors.iter().any(|color| color[0] > 0.95));
    for (&position, color) in last.positions.iter().zip(&last.colors) {
        assert!((color[0] - shade(position)).abs() < 0.1);
    }
}

#[test]
fn on_flat_ground_only_a_change_of_look_is_an_error() {
    let floor = shapes::square(32);
    let error = |change: &dyn Fn(&mut Geometry, usize, f32)| {
        let (mut floor, mut rng) = (floor.clone(), fastrand::Rng::with_seed(1));
        floor.colors = vec![[1.0; 4]; floor.positions.len()];
        (0..floor.positions.len()).for_each(|vertex| change(&mut floor, vertex, rng.f32()));
        levels(&[floor])[3].error
    };
    assert!(error(&|_, _, _| ()) < 1e-4);
    assert!(error(&|floor, vertex, noise| floor.colors[vertex][0] = noise) > 0.01);
    assert!(error(&|floor, vertex, noise| floor.normals[vertex][0] = noise) > 0.005);
    assert!(error(&|floor, vertex, noise| floor.uvs[0][vertex][0] += noise * 0.02) > 0.005);
}
