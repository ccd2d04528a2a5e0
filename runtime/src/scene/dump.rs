//! What a scene holds, for a person.

use std::fmt::{self, Write};

use wsg_formats::Label;

use super::Scene;

/// A scene's use of video memory, without its views.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Bytes of its shared buffers that hold something.
    pub used_bytes: u64,
    /// Bytes of those buffers in all. They grow, and freed space is reused.
    pub reserved_bytes: u64,
    /// Images that it holds.
    pub images: u64,
}

impl Scene {
    /// Its use of video memory.
    pub fn memory_usage(&self) -> MemoryUsage {
        let (geometry, placements) = (&self.geometry, &self.placements);
        let arenas = [
            &geometry.positions,
            &geometry.words,
            &geometry.indices,
            &geometry.parts,
            &self.materials.records.arena,
            &placements.table.arena,
            &placements.poses.arena,
        ];
        let others = [
            &geometry.blocks,
            &placements.worlds,
            &placements.bounds,
            &self.variants.buffer,
            &self.draws.buffer,
        ];
        let buffers = arenas.iter().map(|arena| &arena.buffer).chain(others);
        MemoryUsage {
            used_bytes: arenas.iter().map(|arena| arena.used_bytes()).sum(),
            reserved_bytes: buffers.map(|buffer| buffer.raw.size()).sum(),
            images: self.materials.image_count,
        }
    }

    /// The device, settings, assets, level tables, batches and latest statistics, as text. It does
    /// not wait for the GPU; [`View::read_back`](crate::View::read_back) lists what a view drew.
    pub fn debug_dump(&self) -> String {
        let mut text = String::new();
        self.write_dump(&mut text).expect("a string takes any text");
        text
    }

    fn write_dump(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "adapter: {}", self.gpu.device().adapter_info().name)?;
        writeln!(out, "{:?}", self.gpu.capabilities())?;
        writeln!(
            out,
            "visibility: {} asked for, {} possible",
            self.mode,
            self.possible_mode()
        )?;
        writeln!(
            out,
            "culling: {}, levels: {}, {:?}",
            self.is_culling, self.is_lod_enabled, self.lod
        )?;
        writeln!(out, "{:?}", self.memory_usage())?;
        writeln!(
            out,
            "instances: {}, showing {} placements",
            self.instance_count(),
            self.variants.shown
        )?;
        for (handle, loaded) in self.assets.iter() {
            let asset = &loaded.asset;
            let name = asset
                .path()
                .map_or("(memory)".into(), |path| path.display().to_string());
            writeln!(
                out,
                "asset {} {name:?}: {} instances, {} materials",
                handle.index,
                loaded.instances.len(),
                loaded.materials.len()
            )?;
            for (index, mesh) in asset.rig.meshes.iter().enumerate() {
                let name = Label::name_in(&asset.metadata().meshes, index);
                writeln!(
                    out,
                    "  mesh {index} {name:?}: radius {}",
                    mesh.sphere.radius
                )?;
                for (number, level) in mesh.levels().iter().enumerate() {
                    let triangles: u64 = loaded.geometry.parts[level.parts()]
                        .iter()
                        .map(|part| u64::from(part.triangles))
                        .sum();
                    writeln!(
                        out,
                        "    level {number}: {triangles} triangles in {} parts, error {}",
                        level.part_count, level.error
                    )?;
                }
            }
        }
        for (index, (key, draws)) in self.draws.batches.iter().enumerate() {
            writeln!(
                out,
                "batch {index}: {} draws, texture set {}, {:?}",
                draws.len(),
                key.set,
                key.class
            )?;
        }
        writeln!(out, "blended draws: {}", self.draws.blended.len())?;
        self.recorder
            .latest
            .iter()
            .try_for_each(|stats| writeln!(out, "{stats:?}"))
    }
}
