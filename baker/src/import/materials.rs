//! The materials that the scene's meshes use, as metallic-roughness.

use glam::Vec4;
use wsg_formats::{AlphaMode, Material, NONE, Slot, TextureSlot};

use super::{
    buffers::Source,
    describe, extension,
    files::Files,
    images::{Images, Wanted},
    lookup,
    metadata::label,
    plan::MeshPlan,
    renumber, unused,
};
use crate::{
    Model, TextureMode,
    error::{Fault, Within, bail},
    schema::{
        self, Int, Map, Primitive,
        codes::{ALPHA_MODES, meaning},
        extension::{
            EMISSIVE_STRENGTH, EmissiveStrength, SPECULAR_GLOSSINESS, SpecularGlossiness,
            TRANSFORM, Transform, UNLIT,
        },
    },
    texture::Specular,
};

/// What a primitive takes from its material.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub material: u32,
    /// The file's UV sets that become the two baked ones.
    pub uv_sets: [usize; 2],
}

/// By material of the file.
pub(super) struct Bindings(Vec<Binding>);

impl Bindings {
    const DEFAULT: Binding = Binding {
        material: NONE,
        uv_sets: [0, 1],
    };

    pub fn of(&self, primitive: &Primitive) -> Binding {
        primitive
            .material
            .map_or(Self::DEFAULT, |Int(index)| self.0[index])
    }
}

pub(super) fn read(
    source: &Source,
    plans: &[MeshPlan],
    mode: TextureMode,
    files: &mut Files,
    model: &mut Model,
) -> Result<Bindings, Fault> {
    let root = source.root;
    let (used, numbers) = renumber(root.materials.len(), used_materials(source, plans)?);
    let binding = |&material| Binding {
        material,
        ..Bindings::DEFAULT
    };
    let mut bindings = Bindings(numbers.iter().map(binding).collect());
    let mut images = Images::default();
    for index in used {
        let material = &root.materials[index];
        let name = || describe("material", index, material);
        let mut reader = Reader {
            source,
            images: (mode != TextureMode::None).then_some(&mut images),
            findings: Vec::new(),
            uv_sets: Bindings::DEFAULT.uv_sets,
        };
        model
            .scene
            .materials
            .push(reader.material(material).within(name)?);
        model
            .scene
            .metadata
            .materials
            .push(label(source, material)?);
        model.warnings.extend(
            reader
                .findings
                .iter()
                .map(|finding| format!("{}: {finding}", name())),
        );
        bindings.0[index].uv_sets = reader.uv_sets;
    }
    model
        .warnings
        .extend(unused("material", &root.materials, &numbers));
    images.load(source, files, model)?;
    Ok(bindings)
}

fn used_materials(source: &Source, plans: &[MeshPlan]) -> Result<Vec<u32>, Fault> {
    let root = source.root;
    let mut used = Vec::new();
    for index in renumber(root.meshes.len(), MeshPlan::sources(plans)).0 {
        let mesh = &root.meshes[index];
        for material in mesh
            .primitives
            .iter()
            .filter_map(|primitive| primitive.material)
        {
            lookup(&root.materials, Some(material), "material")
                .within(|| describe("mesh", index, mesh))?;
            used.push(material.0 as u32);
        }
    }
    Ok(used)
}

/// Reads one material.
struct Reader<'a> {
    source: &'a Source<'a>,
    /// Absent when textures are not baked.
    images: Option<&'a mut Images>,
    findings: Vec<&'static str>,
    uv_sets: [usize; 2],
}

impl Reader<'_> {
    fn material(&mut self, source: &schema::Material) -> Result<Material, Fault> {
        let extensions = &source.extensions;
        let mode = source.alpha_mode.as_deref().unwrap_or("OPAQUE");
        let Some(alpha_mode): Option<AlphaMode> = meaning(&ALPHA_MODES, &mode.to_uppercase())
        else {
            bail!("the alpha mode {mode:?} is unknown; export the model again");
        };
        let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
        let (plain, pbr) = (Material::default(), &schema::MetallicRoughness::default());
        let pbr = source.pbr_metallic_roughness.as_ref().unwrap_or(pbr);
        // Some exporters write a strong emission as a factor over one.
        let emissive = source.emissive_factor.unwrap_or(plain.emissive);
        let brightest = emissive.into_iter().fold(1.0, f32::max);
        let strength: EmissiveStrength =
            extension(extensions, EMISSIVE_STRENGTH)?.unwrap_or_default();
        let mut material = Material {
            base_color: pbr
                .base_color_factor
                .unwrap_or(plain.base_color)
                .map(fraction),
            emissive: emissive.map(|channel| fraction(channel / brightest)),
            emissive_strength: (strength.emissive_strength.unwrap_or(1.0) * brightest)
                .clamp(0.0, f32::MAX),
            metallic: pbr.metallic_factor.map_or(plain.metallic, fraction),
            roughness: pbr.roughness_factor.map_or(plain.roughness, fraction),
            normal_scale: source
                .normal_texture
                .as_ref()
                .and_then(|map| map.scale)
                .unwrap_or(1.0),
            occlusion_strength: source
                .occlusion_texture
                .as_ref()
                .and_then(|map| map.strength)
                .map_or(1.0, fraction),
            alpha_cutoff: source.alpha_cutoff.unwrap_or(plain.alpha_cutoff).max(0.0),
            alpha_mode: alpha_mode as u32,
            flags: flag(source.double_sided, Material::DOUBLE_SIDED)
                | flag(extensions.contains_key(UNLIT), Material::UNLIT),
            ..plain
        };

        let specular: Option<SpecularGlossiness> = extension(extensions, SPECULAR_GLOSSINESS)?;
        let [color, surface] = match &specular {
            Some(specular) => [
                &specular.diffuse_texture,
                &specular.specular_glossiness_texture,
            ],
            None => [&pbr.base_color_texture, &pbr.metallic_roughness_texture],
        };
        let maps = [
            color,
            surface,
            &source.normal_texture,
            &source.occlusion_texture,
            &source.emissive_texture,
        ];
        let mut wanted = self.place_maps(maps.map(Option::as_ref), &mut material)?;
        if let Some(specular) = &specular {
            self.convert(specular, &mut wanted, &mut material);
        }
        for (slot, wanted) in material.textures.iter_mut().zip(wanted) {
            match (&mut self.images, wanted) {
                (Some(images), Some(wanted)) => slot.image = images.want(wanted),
                _ => *slot = TextureSlot::EMPTY,
            }
        }
        Ok(material)
    }

    /// Fills in all of each slot but its image, and gives the images.
    fn place_maps(
        &mut self,
        maps: [Option<&Map>; 5],
        material: &mut Material,
    ) -> Result<[Option<Wanted>; 5], Fault> {
        let (mut wanted, mut sets) = ([None; 5], [None; 5]);
        for (index, map) in maps.into_iter().enumerate() {
            let Some(map) = map else { continue };
            let slot = &mut material.textures[index];
            let transform: Transform = extension(&map.extensions, TRANSFORM)?.unwrap_or_default();
            slot.offset = transform.offset.unwrap_or(slot.offset);
            slot.rotation = transform.rotation.unwrap_or(slot.rotation);
            slot.scale = transform.scale.unwrap_or(slot.scale);
            sets[index] = Some(transform.tex_coord.or(map.tex_coord).unwrap_or_default().0);
            if let Some(images) = &mut self.images {
                let (image, sampler) = images.texture(self.source.root, map.index)?;
                (wanted[index], slot.sampler) = (image.map(Wanted::Plain), sampler);
                self.findings.extend(
                    image
                        .is_none()
                        .then_some("a texture with no image is left out"),
                );
            }
        }
        // A later UV set takes the place of one of the first two that no map reads.
        for (slot, set) in material.textures.iter_mut().zip(sets) {
            let Some(set) = set else { continue };
            let place = self.uv_sets.iter().position(|&baked| baked == set);
            match place.or_else(|| {
                self.uv_sets
                    .iter()
                    .rposition(|&baked| !sets.contains(&Some(baked)))
            }) {
                Some(place) => (self.uv_sets[place], slot.uv_set) = (set, place as u32),
                None => self
                    .findings
                    .push("its maps read more than two UV sets; the extra ones read the first"),
            }
        }
        Ok(wanted)
    }

    /// Turns specular-glossiness into metallic-roughness: texel by texel, unless factors suffice.
    fn convert(
        &mut self,
        source: &SpecularGlossiness,
        wanted: &mut [Option<Wanted>; 5],
        material: &mut Material,
    ) {
        const COLOR: usize = Slot::BaseColor as usize;
        const SURFACE: usize = Slot::MetallicRoughness as usize;
        let [red, green, blue] = source.specular_factor.unwrap_or([1.0; 3]);
        let factors = Specular {
            diffuse: source
                .diffuse_factor
                .unwrap_or([1.0; 4])
                .map(fraction)
                .into(),
            specular: [red, green, blue, source.glossiness_factor.unwrap_or(1.0)]
                .map(fraction)
                .into(),
        };
        let [diffuse, specular] = [COLOR, SURFACE].map(|slot| wanted[slot].and_then(Wanted::plain));
        if specular.is_none() && (diffuse.is_none() || factors.is_dielectric()) {
            let (color, [roughness, metallic]) = factors.to_metallic_roughness();
            (material.base_color, material.roughness, material.metallic) =
                (color.into(), roughness, metallic);
            return;
        }
        (material.base_color, material.roughness, material.metallic) = (Vec4::ONE.into(), 1.0, 1.0);
        let [color_slot, surface_slot] = [COLOR, SURFACE].map(|slot| material.textures[slot]);
        let aligned = TextureSlot {
            sampler: color_slot.sampler,
            ..surface_slot
        } == color_slot;
        let converted = |maps| Some(Wanted::converted(maps, factors));
        if diffuse.is_some() && specular.is_some() && !aligned {
            self.findings.push(
                "its diffuse and specular maps lie differently, so its conversion is approximate",
            );
            material.base_color = factors.diffuse.into();
            wanted[SURFACE] = converted([None, specular]);
        } else {
            material.textures[COLOR] = if diffuse.is_some() {
                color_slot
            } else {
                surface_slot
            };
            material.textures[SURFACE] = material.textures[COLOR];
            [wanted[COLOR], wanted[SURFACE]] = [converted([diffuse, specular]); 2];
        }
    }
}

fn fraction(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
