//! Names, extras, cameras, lights and the extensions that are not baked.

use std::collections::BTreeMap;

use wsg_formats::{Camera, Label, Light, LightKind, NONE, Projection};

use super::{buffers::Source, describe, extension, hierarchy::Tree, lookup, required, some_of};
use crate::{
    Model,
    error::{Fault, Within, bail},
    schema::{
        self, Labelled,
        extension::{BAKED, LIGHTS, Lights},
    },
};

/// What is written on `object`. It is charged to the budget, as many copies may be asked for.
pub(super) fn label(source: &Source, object: &impl Labelled) -> Result<Label, Fault> {
    let (name, extras, extensions) = object.label();
    let unbaked = extensions
        .iter()
        .filter(|(name, _)| !BAKED.contains(&name.as_str()));
    let unbaked = Some(unbaked.collect::<BTreeMap<_, _>>()).filter(|all| !all.is_empty());
    let label = Label {
        name: name.clone().unwrap_or_default(),
        extras: extras
            .as_ref()
            .map(|raw| raw.get().into())
            .unwrap_or_default(),
        extensions: unbaked
            .and_then(|all| serde_json::to_string(&all).ok())
            .unwrap_or_default(),
    };
    let size = label.name.len() + label.extras.len() + label.extensions.len();
    if size > 0 {
        source.budget.charge(size, 1)?;
    }
    Ok(label)
}

pub(super) fn read(source: &Source, tree: &Tree, model: &mut Model) -> Result<(), Fault> {
    let (root, metadata) = (source.root, &mut model.scene.metadata);
    metadata.root = label(source, root)?;
    if let Some(asset) = &root.asset {
        metadata.asset = Label {
            name: asset.copyright.clone().unwrap_or_default(),
            ..label(source, asset)?
        };
    }
    if let Some(scene) = tree.scene {
        metadata.scene = label(source, &root.scenes[scene])?;
    }
    let lights = extension::<Lights>(&root.extensions, LIGHTS)?
        .unwrap_or_default()
        .lights;
    for (place, &origin) in tree
        .origins
        .iter()
        .enumerate()
        .filter(|(_, origin)| **origin != NONE)
    {
        let node = &root.nodes[origin as usize];
        let mut add = || {
            let label = label(source, node)?;
            if label != Label::default() {
                metadata.nodes.resize_with(place, Label::default);
                metadata.nodes.push(label);
            }
            if node.camera.is_some() {
                let camera = lookup(&root.cameras, node.camera, "camera")?;
                metadata
                    .cameras
                    .push(read_camera(source, camera, place).within(|| "its camera")?);
            }
            if let Some(Lights { light, .. }) = extension(&node.extensions, LIGHTS)?
                && !tree.hidden[origin as usize]
            {
                let light = lookup(&lights, light, "light")?;
                metadata
                    .lights
                    .push(read_light(source, light, place).within(|| "its light")?);
            }
            Ok(())
        };
        add().within(|| describe("node", origin as usize, node))?;
    }
    warn_of_the_rest(source, tree, model);
    Ok(())
}

fn warn_of_the_rest(source: &Source, tree: &Tree, model: &mut Model) {
    let root = source.root;
    let unbaked = root
        .extensions_used
        .iter()
        .filter(|name| !BAKED.contains(&name.as_str()));
    for name in unbaked {
        model.warnings.push(format!(
            "the extension {} is not rendered; its JSON is kept as metadata, without any images or \
             other data that only it uses",
            name.escape_debug()
        ));
    }
    let scenes = root
        .scenes
        .iter()
        .enumerate()
        .filter(|(index, _)| Some(*index) != tree.scene);
    let others = some_of(scenes.map(|(index, scene)| describe("scene", index, scene)));
    model
        .warnings
        .extend(others.map(|names| format!("{names}: left out; --scene picks the one to bake")));
}

fn read_camera(source: &Source, camera: &schema::Camera, place: usize) -> Result<Camera, Fault> {
    let is_orthographic = camera.r#type.as_deref() == Some("orthographic");
    let projection = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) if !is_orthographic => Projection::Perspective {
            y_fov: required(lens.yfov, "yfov")?,
            aspect: lens.aspect_ratio.filter(|&aspect| aspect > 0.0),
            near: required(lens.znear, "znear")?,
            far: lens.zfar.filter(|&far| far > 0.0),
        },
        (_, Some(lens)) => Projection::Orthographic {
            half_size: [required(lens.xmag, "xmag")?, required(lens.ymag, "ymag")?],
            near: required(lens.znear, "znear")?,
            far: required(lens.zfar, "zfar")?,
        },
        _ => return required(None, "projection"),
    };
    Ok(Camera {
        label: label(source, camera)?,
        node: place as u32,
        projection,
    })
}

fn read_light(source: &Source, light: &schema::Light, place: usize) -> Result<Light, Fault> {
    let spot = light.spot.as_ref();
    let kind = match required(light.r#type.as_deref(), "type")? {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner_angle: spot.and_then(|spot| spot.inner_cone_angle).unwrap_or(0.0),
            outer_angle: spot
                .and_then(|spot| spot.outer_cone_angle)
                .unwrap_or(std::f32::consts::FRAC_PI_4),
        },
        other => bail!("the type {other:?} is unknown; export the model again"),
    };
    Ok(Light {
        label: label(source, light)?,
        node: place as u32,
        kind,
        color: light.color.unwrap_or([1.0; 3]),
        intensity: light.intensity.unwrap_or(1.0),
        range: light.range.filter(|&range| range > 0.0),
    })
}
