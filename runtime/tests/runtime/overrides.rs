//! Many materials in one scene, and changing them.

use wsg_runtime::{
    formats::{ImageFormat, Material, TextureSlot},
    glam::Vec3,
};

use crate::{shapes::*, support::*, swatches::*};

#[test]
fn overrides_change_one_instance_and_edits_change_all() {
    let halves = [-1.0, 1.0].map(|y| with_material(moved(quad(), Vec3::Y * y), u32::from(y < 0.0)));
    let mut model = asset(
        vec![mesh(&halves)],
        vec![unlit([1.0, 0.0, 0.0, 1.0]), unlit([0.0, 1.0, 0.0, 1.0])],
    );
    model.metadata.materials = labels(&["top", "bottom"]);
    for mut stage in stages() {
        let asset = stage.load(&model);
        let [left, _] =
            [-1.0, 1.0].map(|x| stage.scene.spawn_prefab(asset, at(x, 0.0, 0.0)).unwrap());
        let top = stage
            .scene
            .asset(asset)
            .unwrap()
            .find_material("top")
            .unwrap();
        let blue = stage
            .scene
            .create_material(&unlit([0.0, 0.0, 1.0, 1.0]), &[], &[])
            .unwrap();
        let look = |stage: &mut Stage| stage.shoot(&front(2.0)).quarters();
        assert_eq!(look(&mut stage), [RED, RED, GREEN, GREEN]);

        stage
            .scene
            .override_material(left, Some(top), blue)
            .unwrap();
        assert_eq!(look(&mut stage), [BLUE, RED, GREEN, GREEN]);
        stage.scene.override_material(left, None, blue).unwrap();
        assert_eq!(look(&mut stage), [BLUE, RED, BLUE, GREEN]);
        stage
            .scene
            .set_material(blue, &unlit([0.0, 0.0, 1.0, 0.0]))
            .unwrap();
        stage.scene.set_material(top, &unlit([1.0; 4])).unwrap();
        assert_eq!(look(&mut stage), [BLACK, WHITE, BLACK, GREEN]);
        stage.scene.unload(blue.asset()).unwrap();
        assert_eq!(look(&mut stage), [WHITE, WHITE, GREEN, GREEN]);

        // A copy keeps its images after the original is gone.
        let textured = stage.load(&flag(quad()));
        let original = stage
            .scene
            .asset(textured)
            .unwrap()
            .materials()
            .next()
            .unwrap();
        let copy = stage.scene.copy_material(original).unwrap();
        stage.scene.unload(textured).unwrap();
        stage
            .scene
            .override_material(left, Some(top), copy)
            .unwrap();
        assert_eq!(stage.shoot(&front(2.0)).at(-0.75, 0.25), BLUE);
        stage.scene.clear_overrides(left).unwrap();
        assert_eq!(look(&mut stage), [WHITE, WHITE, GREEN, GREEN]);
    }
}

#[test]
fn many_textures_take_one_draw_with_binding_arrays_and_one_each_without() {
    let color = |index: u32| [index as u8 * 15, 255 - index as u8 * 15, 7];
    let place = |index: u32| {
        Vec3::new(
            (index % 4) as f32 * 2.0 - 3.0,
            (index / 4) as f32 * 2.0 - 3.0,
            0.0,
        )
    };
    let material = |image| Material {
        textures: [TextureSlot {
            image,
            ..TextureSlot::EMPTY
        }; 5],
        ..unlit([1.0; 4])
    };
    let mut tiles = asset(
        (0..16)
            .map(|index| mesh(&[with_material(moved(quad(), place(index)), index)]))
            .collect(),
        (0..16).map(material).collect(),
    );
    tiles.images = (0..16)
        .map(|index| solid(ImageFormat::Rgba8Srgb, color(index)))
        .collect();
    for mut stage in stages() {
        stage.place(&tiles);
        let picture = stage.shoot(&front(4.0));
        (0..16).for_each(|index| {
            assert_near(
                picture.at(place(index).x / 4.0, place(index).y / 4.0),
                color(index),
            )
        });
        assert_eq!(
            stage.stats().draw_calls,
            if stage.gpu.capabilities().image_array.is_some() {
                1
            } else {
                16
            }
        );
    }
}
