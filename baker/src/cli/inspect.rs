//! `wsg-bake inspect`

use serde::Serialize;
use serde_json::{Value, json};
use wsg_formats::{Aabb, BakedFile, FORMAT_VERSION, Label, Metadata, Provenance};

use super::{
    Stop,
    args::InspectArgs,
    bounds,
    console::{self, count, counted, distance, plain, size},
    stats::Stats,
    with_baked,
};
use crate::batch::{
    Failure,
    describe::{describe_shortfalls, title},
};

#[derive(Serialize)]
struct Inspection<'a> {
    format_version: u32,
    compressed: bool,
    bounds: Bounds,
    nodes: usize,
    skins: usize,
    cameras: usize,
    lights: usize,
    materials: Vec<&'a str>,
    animations: Vec<Animation<'a>>,
    #[serde(flatten)]
    stats: Stats<'a>,
    missed_targets: Vec<String>,
    baker: &'a str,
    options: Value,
    source_hash: String,
    inputs: Vec<Value>,
}

#[derive(Serialize)]
struct Bounds {
    min: [f32; 3],
    max: [f32; 3],
}

#[derive(Serialize)]
struct Animation<'a> {
    name: &'a str,
    seconds: f32,
}

pub(super) fn run(args: &InspectArgs) -> Result<(), Stop> {
    with_baked(&args.file, |file, metadata| {
        let corrupt = |error| Failure::new(&args.file, error);
        let recorded = file.provenance().map_err(corrupt)?;
        let bounds = bounds::placed(file).map_err(corrupt)?.unwrap_or_default();
        let inspection = Inspection::new(file, metadata, &recorded, bounds);
        if args.json {
            console::print_json(&inspection)
        } else {
            console::print(&format!(
                "{}: {}",
                plain(args.file.display()),
                inspection.text()
            ))
        }
    })
}

impl<'a> Inspection<'a> {
    fn new(
        file: &BakedFile,
        metadata: &'a Metadata,
        recorded: &'a Provenance,
        bounds: Aabb,
    ) -> Self {
        let animations = file
            .clips()
            .iter()
            .enumerate()
            .map(|(index, clip)| Animation {
                name: Label::name_in(&metadata.clips, index),
                seconds: clip.duration,
            });
        let materials = (0..file.materials().len()).map(|i| Label::name_in(&metadata.materials, i));
        let hex = |hash: u128| format!("{hash:032x}");
        let inputs = recorded
            .inputs
            .iter()
            .map(|i| json!({"path": i.path, "hash": hex(i.hash)}));
        Self {
            format_version: FORMAT_VERSION,
            compressed: file.is_compressed(),
            bounds: Bounds {
                min: bounds.min,
                max: bounds.max,
            },
            nodes: file.nodes().len(),
            skins: file.skins().len(),
            cameras: metadata.cameras.len(),
            lights: metadata.lights.len(),
            materials: materials.collect(),
            animations: animations.collect(),
            stats: Stats::of(file, metadata),
            missed_targets: describe_shortfalls(&recorded.shortfalls, &metadata.meshes),
            baker: &recorded.baker,
            options: serde_json::from_str(&recorded.options).unwrap_or_default(),
            source_hash: hex(recorded.source_hash),
            inputs: inputs.collect(),
        }
    }

    fn text(&self) -> String {
        let Stats { meshes, images, .. } = &self.stats;
        let corner = |point: [f32; 3]| point.map(|value| distance(value.into())).join(", ");
        let contents = [
            counted(meshes.len(), "mesh", "meshes"),
            counted(self.nodes, "node", "nodes"),
            counted(self.materials.len(), "material", "materials"),
            counted(images.len(), "image", "images"),
            counted(self.skins, "skin", "skins"),
            counted(self.cameras, "camera", "cameras"),
            counted(self.lights, "light", "lights"),
        ];
        let mut text = format!(
            "format {}, {}{}\n  {} triangles in {}\n  bounds ({}) to ({})\n  {}\n",
            self.format_version,
            size(self.stats.bytes),
            if self.compressed { ", compressed" } else { "" },
            count(self.stats.triangles),
            counted(self.stats.placements as usize, "placement", "placements"),
            corner(self.bounds.min),
            corner(self.bounds.max),
            contents.join(", "),
        );
        let tables = [
            self.mesh_table(),
            self.image_table(),
            self.animation_table(),
        ];
        for table in tables.iter().filter(|table| table.lines().nth(1).is_some()) {
            text += &format!("\n{table}");
        }
        text.extend(
            self.missed_targets
                .iter()
                .map(|missed| format!("  missed: {}\n", plain(missed))),
        );
        text
    }

    fn mesh_table(&self) -> String {
        let rows = self
            .stats
            .meshes
            .iter()
            .enumerate()
            .flat_map(|(index, mesh)| {
                mesh.levels.iter().enumerate().map(move |(number, level)| {
                    [
                        if number == 0 {
                            title(mesh.name, index)
                        } else {
                            String::new()
                        },
                        number.to_string(),
                        count(level.triangles),
                        count(level.vertices),
                        distance(level.error.into()),
                        size(level.bytes),
                    ]
                })
            });
        console::table(
            ["mesh", "level", "triangles", "vertices", "error", "size"],
            rows,
        )
    }

    fn image_table(&self) -> String {
        let rows = self.stats.images.iter().enumerate().map(|(index, image)| {
            let texels = format!("{}x{}", image.width, image.height);
            [
                title(image.name, index),
                image.format.clone(),
                texels,
                size(image.bytes),
            ]
        });
        console::table(["image", "format", "texels", "size"], rows)
    }

    fn animation_table(&self) -> String {
        let clips = self.animations.iter().enumerate();
        let rows =
            clips.map(|(index, clip)| [title(clip.name, index), format!("{:.2}", clip.seconds)]);
        console::table(["animation", "seconds"], rows)
    }
}
