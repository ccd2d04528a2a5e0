//! The rules that make a file's records safe to follow.
//!
//! Ranges must follow one another and fill their table. That rules out overlaps, so the work of
//! any reader is linear in the file's size.

use std::ops::Range;

use crate::{
    AlphaMode, BakedFile, Filter, FormatError, Image, ImageFormat, Interpolation, MAX_IMAGE_SIZE,
    MAX_LEVELS, MAX_PART_VERTICES, Material, Mesh, Metadata, NONE, PartData, Property, Sphere,
    Topology, Wrap, error::require, geometry::all_finite,
};

type Checked = Result<(), FormatError>;

/// The vertex codec spends at least two bits on 256 equal bytes.
const MOST_COMPRESSION: usize = 1024;

pub(crate) fn tables(file: &BakedFile) -> Checked {
    require(
        all_finite(file.floats()),
        "float table",
        0,
        "a value is not finite",
    )?;
    meshes(file)?;
    parts(file)?;
    nodes(file)?;
    materials(file)?;
    images(file)?;
    skins(file)?;
    clips(file)
}

/// The end of the ranges seen so far in one table.
#[derive(Default)]
struct Cursor(usize);

impl Cursor {
    fn follows(&mut self, range: Range<usize>) -> bool {
        std::mem::replace(&mut self.0, range.end) == range.start
    }

    fn fills(&self, len: usize, table: &'static str) -> Checked {
        require(
            self.0 == len,
            table,
            len,
            "the table does not end where the ranges in it do",
        )
    }
}

fn optional(index: u32, len: usize) -> bool {
    index == NONE || (index as usize) < len
}

fn finite_sphere(sphere: &Sphere) -> bool {
    all_finite(&sphere.center) && sphere.radius.is_finite()
}

fn meshes(file: &BakedFile) -> Checked {
    let [mut parts, mut joints, mut targets]: [Cursor; 3] = Default::default();
    for (index, mesh) in file.meshes().iter().enumerate() {
        let check = |holds, rule| require(holds, "mesh", index, rule);
        check(
            (1..=MAX_LEVELS as u32).contains(&mesh.level_count),
            "it must have 1 to 4 levels",
        )?;
        let finite =
            finite_sphere(&mesh.sphere) && all_finite(&mesh.aabb.min) && all_finite(&mesh.aabb.max);
        check(
            finite && mesh.sphere.radius >= 0.0,
            "its bounds are not finite",
        )?;
        for level in mesh.levels() {
            check(
                level.error.is_finite() && level.error >= 0.0,
                "an error is negative or not finite",
            )?;
            check(
                parts.follows(level.parts()),
                "a level's parts do not follow those before",
            )?;
        }
        check(
            joints.follows(mesh.joint_bounds()),
            "its joint bounds do not follow those before",
        )?;
        check(
            targets.follows(mesh.targets()),
            "its morph targets do not follow those before",
        )?;
    }
    parts.fills(file.parts().len(), "part")?;
    joints.fills(file.joint_bounds().len(), "joint bound")?;
    targets.fills(file.morph_targets().len(), "morph target")?;
    require(
        file.joint_bounds().iter().all(finite_sphere),
        "joint bound table",
        0,
        "a value is not finite",
    )?;
    let finite = all_finite(bytemuck::cast_slice(file.morph_targets()));
    require(finite, "morph target table", 0, "a value is not finite")
}

fn parts(file: &BakedFile) -> Checked {
    let [mut vertices, mut words, mut indices, mut morphs, mut bytes]: [Cursor; 5] =
        Default::default();
    for (index, part) in file.parts().iter().enumerate() {
        let check = |holds, rule| require(holds, "part", index, rule);
        let counted = (1..=MAX_PART_VERTICES as u32).contains(&part.vertex_count);
        check(counted, "it must have 1 to 65,535 vertices")?;
        check(
            Topology::from_code(part.topology).is_some(),
            "its topology is unknown",
        )?;
        let whole = part
            .indices()
            .len()
            .is_multiple_of(part.topology().corners());
        check(
            whole && part.index_count > 0,
            "its indices are not a whole number of elements",
        )?;
        check(
            part.layout.attributes.is_valid(),
            "its attributes are unknown",
        )?;
        check(
            all_finite(bytemuck::cast_slice(&part.layout.uv_grids)),
            "a UV grid is not finite",
        )?;
        check(
            optional(part.material, file.materials().len()),
            "its material is out of range",
        )?;
        let follows = vertices.follows(part.vertices())
            && words.follows(part.attribute_words())
            && indices.follows(part.indices().start..part.indices().end.next_multiple_of(2))
            && morphs.follows(part.morph_deltas());
        check(follows, "its ranges do not follow those of the part before")?;
        if let Some(row) = file.compressed_parts().get(index) {
            let range = row.offset as usize..row.offset.saturating_add(row.size()) as usize;
            check(
                bytes.follows(range),
                "its compressed bytes do not follow those before",
            )?;
            let [position_bytes, attribute_bytes, index_bytes] =
                row.sizes.map(|size| size as usize);
            let possible = part.vertices().len() * 12 <= position_bytes * MOST_COMPRESSION
                && part.attribute_words().len() * 4 <= attribute_bytes * MOST_COMPRESSION
                && part.indices().len() <= index_bytes * 3;
            check(possible, "its compressed bytes are too few for its counts")?;
        }
    }
    morphs.fills(file.morph_deltas().len(), "morph delta")?;
    bytes.fills(file.compressed_geometry().len(), "compressed byte")?;
    if file.is_compressed() {
        return Cursor(file.parts().len()).fills(file.compressed_parts().len(), "compressed part");
    }
    vertices.fills(file.positions().len(), "position")?;
    words.fills(file.attributes().len(), "attribute word")?;
    indices.fills(file.indices().len(), "index")
}

/// Checks the values in a part that are indices into something.
pub(crate) fn contents(data: &PartData, index: usize, mesh: &Mesh) -> Checked {
    let check = |holds, rule| require(holds, "part", index, rule);
    let highest = data
        .indices
        .iter()
        .fold(0, |highest, &index| highest.max(index));
    check(
        u32::from(highest) < data.part.vertex_count,
        "an index is out of range",
    )?;
    let mut joints = data.influences().flat_map(|vertex| vertex.joints);
    check(
        joints.all(|joint| u32::from(joint) < mesh.joint_count),
        "a joint is out of range",
    )?;
    let mut deltas = Cursor::default();
    let follows = data.morph_ranges().all(|range| deltas.follows(range));
    check(
        follows && deltas.0 == data.morphs.len(),
        "its vertices' morph deltas do not follow one another",
    )?;
    check(
        data.morphs
            .iter()
            .all(|delta| delta.target < mesh.target_count),
        "a morph target is out of range",
    )
}

fn nodes(file: &BakedFile) -> Checked {
    let in_floats = |first: u32, count: u32| {
        first == NONE || crate::span(first, count).end <= file.floats().len()
    };
    for (index, node) in file.nodes().iter().enumerate() {
        let check = |holds, rule| require(holds, "node", index, rule);
        check(
            optional(node.parent, index),
            "its parent does not come before it",
        )?;
        check(
            optional(node.mesh, file.meshes().len()),
            "its mesh is out of range",
        )?;
        check(
            optional(node.skin, file.skins().len()),
            "its skin is out of range",
        )?;
        let mesh = file.meshes().get(node.mesh as usize);
        let (joints, targets) = mesh.map_or((0, 0), |mesh| (mesh.joint_count, mesh.target_count));
        let skin = file.skins().get(node.skin as usize);
        check(
            skin.is_none_or(|skin| skin.joint_count >= joints),
            "its skin has too few joints for its mesh",
        )?;
        check(
            in_floats(node.matrix, 12) && in_floats(node.weights, targets),
            "its floats are out of range",
        )?;
        let finite =
            all_finite(&node.translation) && all_finite(&node.rotation) && all_finite(&node.scale);
        check(finite, "its transform is not finite")?;
    }
    Ok(())
}

fn materials(file: &BakedFile) -> Checked {
    for (index, material) in file.materials().iter().enumerate() {
        let check = |holds, rule| require(holds, "material", index, rule);
        let factors = &bytemuck::bytes_of(material)[..std::mem::offset_of!(Material, alpha_mode)];
        check(
            all_finite(bytemuck::cast_slice(factors)),
            "a factor is not finite",
        )?;
        check(
            AlphaMode::from_code(material.alpha_mode).is_some(),
            "its alpha mode is unknown",
        )?;
        for map in &material.textures {
            let in_range = optional(map.image, file.images().len())
                && optional(map.sampler, file.samplers().len());
            check(
                in_range && map.uv_set < 2,
                "a map's image, sampler or UV set is out of range",
            )?;
            let finite =
                all_finite(&map.offset) && all_finite(&map.scale) && map.rotation.is_finite();
            check(finite, "a map's transform is not finite")?;
        }
    }
    for (index, sampler) in file.samplers().iter().enumerate() {
        let known = sampler.mag_filter.max(sampler.min_filter) < Filter::Off as u32
            && Filter::from_code(sampler.mip_filter).is_some()
            && sampler
                .wrap
                .iter()
                .all(|&wrap| Wrap::from_code(wrap).is_some());
        require(known, "sampler", index, "a filter or wrap mode is unknown")?;
    }
    Ok(())
}

fn images(file: &BakedFile) -> Checked {
    let mut texels = Cursor::default();
    for (index, image) in file.images().iter().enumerate() {
        let check = |holds, rule| require(holds, "image", index, rule);
        check(
            ImageFormat::from_code(image.format).is_some(),
            "its format is unknown",
        )?;
        let format = image.format();
        let fits = |side: u32| {
            (1..=MAX_IMAGE_SIZE).contains(&side) && side.is_multiple_of(format.block_size())
        };
        check(
            fits(image.width) && fits(image.height),
            "its sides must be whole blocks, up to 16,384 texels",
        )?;
        let full_chain = Image::new(format, image.width, image.height).mip_count;
        check(
            (1..=full_chain).contains(&image.mip_count),
            "its mip count does not suit its size",
        )?;
        let start = image.offset as usize;
        let follows = texels.follows(start..start.saturating_add(image.byte_size()));
        check(follows, "its texels do not follow those before")?;
    }
    texels.fills(file.texels().len(), "texel byte")
}

fn skins(file: &BakedFile) -> Checked {
    let mut joints = Cursor::default();
    for (index, skin) in file.skins().iter().enumerate() {
        let follows = joints.follows(skin.joints()) && skin.joint_count > 0;
        require(
            follows,
            "skin",
            index,
            "it has no joints, or they do not follow those before",
        )?;
    }
    for (index, joint) in file.joints().iter().enumerate() {
        require(
            (joint.node as usize) < file.nodes().len(),
            "joint",
            index,
            "its node is out of range",
        )?;
        require(
            all_finite(&joint.joint_from_mesh),
            "joint",
            index,
            "its matrix is not finite",
        )?;
    }
    joints.fills(file.joints().len(), "joint")
}

fn clips(file: &BakedFile) -> Checked {
    let mut channels = Cursor::default();
    for (index, clip) in file.clips().iter().enumerate() {
        let check = |holds, rule| require(holds, "clip", index, rule);
        check(
            channels.follows(clip.channels()),
            "its channels do not follow those before",
        )?;
        check(
            clip.duration.is_finite() && clip.duration >= 0.0,
            "its duration is negative or not finite",
        )?;
    }
    for (index, channel) in file.channels().iter().enumerate() {
        let check = |holds, rule| require(holds, "channel", index, rule);
        check(
            (channel.node as usize) < file.nodes().len(),
            "its node is out of range",
        )?;
        let known = Property::from_code(channel.property).is_some()
            && Interpolation::from_code(channel.interpolation).is_some();
        check(known, "its property or interpolation is unknown")?;
        let node = &file.nodes()[channel.node as usize];
        let width = match channel.property() {
            Property::Weights => file
                .meshes()
                .get(node.mesh as usize)
                .map_or(0, |mesh| mesh.target_count),
            _ if node.matrix != NONE => 0,
            Property::Rotation => 4,
            Property::Translation | Property::Scale => 3,
        };
        check(
            width > 0 && channel.width == width,
            "its values do not suit its node",
        )?;
        let in_range = channel.times().end.max(channel.values().end) <= file.floats().len();
        check(
            channel.key_count > 0 && in_range,
            "its keys are missing or out of range",
        )?;
    }
    channels.fills(file.channels().len(), "channel")
}

pub(crate) fn metadata(file: &BakedFile, metadata: &Metadata) -> Checked {
    let cameras = metadata.cameras.iter().map(|camera| camera.node);
    let mut nodes = cameras.chain(metadata.lights.iter().map(|light| light.node));
    let in_range = nodes.all(|node| (node as usize) < file.nodes().len())
        && metadata.meshes.len() <= file.meshes().len()
        && metadata.nodes.len() <= file.nodes().len()
        && metadata.materials.len() <= file.materials().len()
        && metadata.images.len() <= file.images().len()
        && metadata.skins.len() <= file.skins().len()
        && metadata.clips.len() <= file.clips().len();
    if in_range {
        Ok(())
    } else {
        Err(FormatError::Metadata(
            "it names an object that the file lacks".into(),
        ))
    }
}
