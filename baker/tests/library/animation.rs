//! Skins, morph targets and clips, in and out.

use serde_json::json;
use wsg_formats::{Asset, Geometry, Influences, Interpolation, NONE, Property};
use wsg_tests::{Gltf, features, models, shapes};

use crate::{assert_says, bake, export, import, try_import};

type Keys = (u32, Property, Interpolation, Vec<f32>, Vec<f32>);

fn channels(scene: &Asset) -> Vec<Keys> {
    let keys = |channel: &wsg_formats::Channel| {
        let [times, values] =
            [channel.times(), channel.values()].map(|range| scene.floats[range].to_vec());
        (
            channel.node,
            channel.property(),
            channel.interpolation(),
            times,
            values,
        )
    };
    scene.channels.iter().map(keys).collect()
}

/// The weight of each joint.
fn dense(vertex: &Influences) -> [f32; 3] {
    let mut weights = [0.0; 3];
    vertex
        .joints
        .iter()
        .zip(vertex.weights)
        .for_each(|(&joint, weight)| weights[usize::from(joint)] += weight);
    weights
}

/// The vertex of `source` that each vertex of `exported` is.
fn origins<'a>(
    exported: &'a Geometry,
    source: &'a Geometry,
) -> impl Iterator<Item = (usize, usize)> {
    let origin = |position| {
        source
            .positions
            .iter()
            .position(|other| other == position)
            .unwrap()
    };
    exported.positions.iter().map(origin).enumerate()
}

#[test]
fn a_skin_and_its_clip_come_back_from_an_export() {
    let source = models::bending_cylinder(8);
    let exported = export(&bake(&source), 0);
    let [before, after] = [&source, &exported].map(|gltf| import(gltf).scene);
    assert_eq!(
        before
            .joints
            .iter()
            .map(|joint| joint.node)
            .collect::<Vec<_>>(),
        [1, 2, 3]
    );
    assert_eq!(before.joints[2].joint_from_mesh[9..], [0.0, -2.0, 0.0]);
    assert_eq!(
        (&before.nodes, &before.joints, channels(&before)),
        (&after.nodes, &after.joints, channels(&after))
    );

    let [tube, back] = [&source, &exported].map(|gltf| gltf.geometry(0, 0));
    for (vertex, origin) in origins(&back, &tube) {
        let (found, expected) = (
            dense(&back.influences[vertex]),
            dense(&tube.influences[origin]),
        );
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(a, b)| (a - b).abs() < 1e-4)
        );
    }
}

#[test]
fn morph_targets_weights_and_each_interpolation_come_back_from_an_export() {
    let source = features::morph();
    let exported = export(&bake(&source), 0);
    for gltf in [&source, &exported] {
        let model = import(gltf);
        let scene = &model.scene;
        assert_eq!(
            (
                &model.meshes[0].weights[..],
                scene.floats[scene.nodes[0].weights as usize]
            ),
            (&[0.25][..], 0.75)
        );
        assert_eq!(
            scene
                .clips
                .iter()
                .map(|clip| clip.duration)
                .collect::<Vec<_>>(),
            [1.0, 0.5, 2.0]
        );
        assert_eq!(scene.metadata.clips[2].name, "grow");
        let found = channels(scene);
        assert_eq!(
            found[0],
            (
                0,
                Property::Weights,
                Interpolation::Linear,
                vec![0.0, 1.0],
                vec![0.0, 1.0]
            )
        );
        assert_eq!(
            (found[1].2, found[2].2, found[2].4.len()),
            (Interpolation::Step, Interpolation::Cubic, 18)
        );
    }
    let [square, back] = [&source, &exported].map(|gltf| gltf.geometry(0, 0));
    for (vertex, origin) in origins(&back, &square) {
        assert_eq!(
            back.targets[0].positions[vertex],
            square.targets[0].positions[origin]
        );
    }
}

#[test]
fn the_best_four_influences_are_kept_and_the_loss_is_reported() {
    let first = Influences {
        joints: [0, 1, 2, 3],
        weights: [0.05, 0.4, 0.2, 0.1],
    };
    let mut gltf = Gltf::of(&Geometry {
        influences: vec![first; 4],
        ..shapes::square(1)
    });
    let (joints, weights) = (
        gltf.accessor(5121, &[[4u8, 2, 99, 99]; 4]),
        gltf.floats(&[[0.2, 0.05, 0.0, 0.0]; 4]),
    );
    let attributes = &mut gltf.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_1"], attributes["WEIGHTS_1"]) = (joints.into(), weights.into());
    // The joints are outside the scene, too.
    let joints = [(); 5].map(|()| gltf.add("nodes", json!({})));
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", json!({"joints": joints})).into();

    let model = import(&gltf);
    let kept = model.meshes[0].primitives[0].influences[0];
    assert_eq!((kept.joints, model.scene.nodes.len()), ([1, 2, 4, 3], 6));
    assert!(
        kept.weights
            .iter()
            .zip([0.4, 0.25, 0.2, 0.1])
            .all(|(a, b)| (a - b / 0.95).abs() < 1e-6)
    );
    assert_says(&model.warnings[0], &["4 vertices", "5.00%"]);

    gltf.json["skins"][0]["joints"] = json!([1, 2]);
    assert_says(try_import(&gltf).unwrap_err(), &["node 0", "joint 4"]);
}

#[test]
fn a_mesh_that_no_skin_poses_pays_nothing() {
    let model = import(&Gltf::of(&shapes::skinned_cylinder(2)));
    assert!(model.meshes[0].primitives[0].influences.is_empty());
}

#[test]
fn clips_that_bend_the_rules_play_as_in_viewers() {
    let mut gltf = Gltf::of(&shapes::square(1));
    gltf.json["nodes"][0]["matrix"] = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 1, 2, 3, 1]);
    gltf.clip(
        "jump",
        (0, "rotation"),
        "LINEAR",
        &[0.0, 1.0, 1.0],
        &[[0.0, 0.0, 0.0, 2.0]; 3],
    );
    let outside = gltf.add("nodes", json!({}));
    gltf.clip(
        "elsewhere",
        (outside, "scale"),
        "LINEAR",
        &[0.0],
        &[[1.0; 3]],
    );
    let model = import(&gltf);
    let (node, found) = (model.scene.nodes[0], channels(&model.scene));
    assert_eq!(
        (node.matrix, node.translation, node.scale),
        (NONE, [1.0, 2.0, 3.0], [2.0; 3])
    );
    assert_eq!((found.len(), found[0].4[3]), (1, 1.0));
    assert!(found[0].3.is_sorted_by(|a, b| a < b));
    assert_says(&model.warnings[0], &["elsewhere", "left out"]);

    gltf.clip(
        "short",
        (0, "scale"),
        "CUBICSPLINE",
        &[0.0, 1.0],
        &[[1.0; 3]; 2],
    );
    assert_says(
        try_import(&gltf).unwrap_err(),
        &["animation 2 \"short\"", "channel 0", "need 18"],
    );
}
