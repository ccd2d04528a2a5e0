//! The skins that the scene's nodes use.

use glam::{Affine3A, Mat4};
use wsg_formats::{Joint, NONE, Skin};

use super::{buffers::Source, describe, hierarchy::Tree, lookup, metadata::label, renumber};
use crate::{
    Model, SourceMesh,
    error::{Fault, Within, ensure},
    schema,
};

pub(super) fn read(source: &Source, tree: &mut Tree, model: &mut Model) -> Result<(), Fault> {
    let root = source.root;
    let needs: Vec<usize> = model.meshes.iter().map(SourceMesh::joints_needed).collect();
    for (place, node) in model.scene.nodes.iter_mut().enumerate() {
        if node.skin != NONE {
            let (needed, found) = (
                needs[node.mesh as usize],
                root.skins[node.skin as usize].joints.len(),
            );
            ensure!(
                needed <= found,
                "{}: its mesh uses joint {}, and its skin has {found}; export the model again",
                tree.describe(root, place),
                needed - 1
            );
            node.skin = if needed == 0 { NONE } else { node.skin };
        }
    }
    let (used, numbers) = renumber(
        root.skins.len(),
        model.scene.nodes.iter().map(|node| node.skin),
    );
    for node in model
        .scene
        .nodes
        .iter_mut()
        .filter(|node| node.skin != NONE)
    {
        node.skin = numbers[node.skin as usize];
    }
    for index in used {
        let skin = &root.skins[index];
        add(source, skin, tree, model).within(|| describe("skin", index, skin))?;
    }
    Ok(())
}

fn add(
    source: &Source,
    skin: &schema::Skin,
    tree: &mut Tree,
    model: &mut Model,
) -> Result<(), Fault> {
    let count = skin.joints.len();
    let matrices: Vec<[f32; 16]> = match skin.inverse_bind_matrices {
        Some(_) => source
            .accessor(skin.inverse_bind_matrices)?
            .first(count)?
            .floats()?,
        None => vec![Mat4::IDENTITY.to_cols_array(); count],
    };
    model.scene.skins.push(Skin {
        first_joint: model.scene.joints.len() as u32,
        joint_count: count as u32,
    });
    model.scene.metadata.skins.push(label(source, skin)?);
    for (&joint, matrix) in skin.joints.iter().zip(&matrices) {
        lookup(&source.root.nodes, Some(joint), "node")?;
        let matrix = Affine3A::from_mat4(Mat4::from_cols_array(matrix));
        ensure!(
            matrix.is_finite(),
            "an inverse bind matrix is not finite; bind the mesh again"
        );
        let node = tree.place_or_add(source.root, joint.0, model);
        model.scene.joints.push(Joint {
            node,
            joint_from_mesh: matrix.to_cols_array(),
        });
    }
    Ok(())
}
