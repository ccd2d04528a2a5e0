//! The nodes, which keep their indices, with their cameras and lights.

use glam::{Affine3A, Mat3, Mat4};
use wsg_formats::{Camera, Light, LightKind, NONE, Node, Projection};

use super::{Exporter, labelled, meshes::Exported, shear, unless};
use crate::schema::{
    self, Int, Lens, Scene, Spot,
    extension::{LIGHTS, Lights},
};

impl Exporter<'_> {
    pub fn scene(&mut self, meshes: &[Option<Exported>]) {
        let (nodes, floats) = (self.file.nodes(), self.file.floats());
        let mut scene = labelled(Scene::default(), Some(&self.metadata.scene));
        let mut holders = Vec::new();
        self.root.nodes.reserve(nodes.len());
        for (index, baked) in nodes.iter().enumerate() {
            let mut node = labelled(schema::Node::default(), self.metadata.nodes.get(index));
            if let Some(&Some(mesh)) = meshes.get(baked.mesh as usize) {
                node.mesh = Some(mesh.index);
                node.skin = unless(baked.skin, NONE)
                    .filter(|_| mesh.is_skinned)
                    .map(Int::from);
                if baked.weights != NONE {
                    let count = self.file.meshes()[baked.mesh as usize].target_count as usize;
                    node.weights = floats[baked.weights as usize..][..count].to_vec();
                }
            }
            let mut top = Int(index);
            if baked.matrix == NONE {
                node.translation = unless(baked.translation, Node::IDENTITY.translation);
                node.rotation = unless(baked.rotation, Node::IDENTITY.rotation);
                node.scale = unless(baked.scale, Node::IDENTITY.scale);
            } else if let Some(holder) = set_matrix(&mut node, baked.parent_from_local(floats)) {
                holders.push(schema::Node {
                    children: vec![top],
                    ..holder
                });
                top = Int(nodes.len() + holders.len() - 1);
            }
            match self.root.nodes.get_mut(baked.parent as usize) {
                Some(parent) => parent.children.push(top),
                None => scene.nodes.push(top),
            }
            self.root.nodes.push(node);
        }
        self.root.nodes.extend(holders);
        (self.root.scene, self.root.scenes) = (Some(Int(0)), vec![scene]);
        self.cameras_and_lights();
    }

    fn cameras_and_lights(&mut self) {
        let (cameras, lights) = (&self.metadata.cameras, &self.metadata.lights);
        for (index, camera) in cameras.iter().enumerate() {
            self.root.nodes[camera.node as usize].camera = Some(Int(index));
            self.root.cameras.push(export_camera(camera));
        }
        let mut root = std::mem::take(&mut self.root);
        for (index, light) in lights.iter().enumerate() {
            let reference = Lights {
                light: Some(Int(index)),
                ..Lights::default()
            };
            self.extend(
                &mut root.nodes[light.node as usize].extensions,
                LIGHTS,
                &reference,
            );
        }
        if !lights.is_empty() {
            let lights = lights.iter().map(export_light).collect();
            self.extend(
                &mut root.extensions,
                LIGHTS,
                &Lights {
                    lights,
                    light: None,
                },
            );
        }
        self.root = root;
    }
}

/// Gives `node` the transform. For a sheared one, also gives a node to put above it.
fn set_matrix(node: &mut schema::Node, matrix: Affine3A) -> Option<schema::Node> {
    if shear::is_decomposable(&matrix) {
        node.matrix = Some(Mat4::from(matrix).to_cols_array().into());
        return None;
    }
    let shear::Factors {
        outer,
        scale,
        inner,
    } = shear::factor(Mat3::from(matrix.matrix3).as_dmat3());
    node.rotation = Some(inner.as_quat().into());
    Some(schema::Node {
        translation: Some(matrix.translation.into()),
        rotation: Some(outer.as_quat().into()),
        scale: Some(scale.as_vec3().into()),
        ..schema::Node::default()
    })
}

fn export_camera(camera: &Camera) -> schema::Camera {
    let mut exported = labelled(schema::Camera::default(), Some(&camera.label));
    match camera.projection {
        Projection::Perspective {
            y_fov,
            aspect,
            near,
            far,
        } => {
            exported.r#type = Some("perspective".into());
            exported.perspective = Some(Lens {
                yfov: Some(y_fov),
                aspect_ratio: aspect,
                znear: Some(near),
                zfar: far,
                ..Lens::default()
            });
        }
        Projection::Orthographic {
            half_size,
            near,
            far,
        } => {
            exported.r#type = Some("orthographic".into());
            exported.orthographic = Some(Lens {
                xmag: Some(half_size[0]),
                ymag: Some(half_size[1]),
                znear: Some(near),
                zfar: Some(far),
                ..Lens::default()
            });
        }
    }
    exported
}

fn export_light(light: &Light) -> schema::Light {
    let (kind, spot) = match light.kind {
        LightKind::Directional => ("directional", None),
        LightKind::Point => ("point", None),
        LightKind::Spot {
            inner_angle,
            outer_angle,
        } => (
            "spot",
            Some(Spot {
                inner_cone_angle: Some(inner_angle),
                outer_cone_angle: Some(outer_angle),
            }),
        ),
    };
    schema::Light {
        r#type: Some(kind.into()),
        color: Some(light.color),
        intensity: Some(light.intensity),
        range: light.range,
        spot,
        ..labelled(schema::Light::default(), Some(&light.label))
    }
}
