//! The shared vertex and index buffers, and the copy of a file's sections into them.

use std::ops::Range;

use bytemuck::cast_slice;
use rayon::prelude::*;
use wgpu::BufferUsages;
use wsg_formats::{BakedFile, MorphDelta, NONE, Part, Topology};

use crate::{
    AssetFile, Gpu, Result,
    memory::{Arena, Buffer, Span, Upload},
    records::PartRecord,
};

/// Vertices that share an entry of the table from which a shader finds a vertex's part.
const BLOCK: u32 = 32;
const POSITION_BYTES: usize = 12;
const MORPH_WORDS: u32 = size_of::<MorphDelta>() as u32 / 4;

pub(crate) struct GeometryBuffers {
    /// In blocks of vertices.
    pub positions: Arena,
    pub blocks: Buffer,
    /// Attributes and morph deltas.
    pub words: Arena,
    /// In pairs.
    pub indices: Arena,
    pub parts: Arena,
}

/// A file's place in the buffers.
#[derive(Default)]
pub(crate) struct Resident {
    blocks: Span,
    words: Span,
    index_pairs: Span,
    part_slots: Span,
    pub parts: Vec<ResidentPart>,
}

/// What drawing a part takes.
#[derive(Clone, Copy)]
pub(crate) struct ResidentPart {
    pub index_count: u32,
    pub first_index: u32,
    pub base_vertex: u32,
    pub triangles: u32,
    /// A slot in the scene's table.
    pub material: u32,
    pub topology: Topology,
}

/// Where a part starts and ends in the position, attribute and index streams, in bytes.
fn stream_bytes(part: &Part) -> [Range<usize>; 3] {
    let indices = part.indices().start..part.indices().end.next_multiple_of(2);
    [
        (part.vertices(), POSITION_BYTES),
        (part.attribute_words(), 4),
        (indices, 2),
    ]
    .map(|(range, size)| range.start * size..range.end * size)
}

fn staged_bytes(part: &Part) -> usize {
    stream_bytes(part).iter().map(Range::len).sum()
}

impl GeometryBuffers {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            positions: Arena::new(
                Buffer::new(gpu, "bytes of positions", BufferUsages::VERTEX)?,
                POSITION_BYTES * BLOCK as usize,
            ),
            blocks: Buffer::storage(gpu, "bytes of vertex blocks")?,
            words: Arena::new(Buffer::storage(gpu, "bytes of vertex attributes")?, 4),
            indices: Arena::new(
                Buffer::new(gpu, "bytes of indices", BufferUsages::INDEX)?,
                4,
            ),
            parts: Arena::new(
                Buffer::storage(gpu, "bytes of parts")?,
                size_of::<PartRecord>(),
            ),
        })
    }

    /// Fills `resident` as it goes, so that it can be released after a failure too.
    pub fn load<'a>(
        &mut self,
        gpu: &Gpu,
        file: &'a AssetFile,
        first_material: u32,
        resident: &mut Resident,
        upload: &mut Upload<'a>,
    ) -> Result<()> {
        let contents = file.contents();
        let Some(last) = contents.parts().last() else {
            return Ok(());
        };
        let [_, attribute_bytes, index_bytes] = stream_bytes(last).map(|range| range.end as u64);
        let morphs: &[u8] = cast_slice(contents.morph_deltas());
        resident.blocks = self
            .positions
            .allocate(gpu, last.vertices().end.div_ceil(BLOCK as usize) as u64)?;
        self.blocks.grow(gpu, u64::from(resident.blocks.end) * 8)?;
        resident.words = self
            .words
            .allocate(gpu, (attribute_bytes + morphs.len() as u64) / 4)?;
        resident.index_pairs = self.indices.allocate(gpu, index_bytes / 4)?;
        resident.part_slots = self.parts.allocate(gpu, contents.parts().len() as u64)?;

        let targets = [
            (
                &self.positions.buffer.raw,
                self.positions.offset(resident.blocks.start),
            ),
            (
                &self.words.buffer.raw,
                self.words.offset(resident.words.start),
            ),
            (
                &self.indices.buffer.raw,
                self.indices.offset(resident.index_pairs.start),
            ),
        ];
        let records = resident.describe(contents, first_material, (attribute_bytes / 4) as u32);
        upload.buffer(
            &self.parts.buffer.raw,
            self.parts.offset(resident.part_slots.start),
            cast_slice(&records).to_vec().into(),
        )?;
        self.upload_blocks(contents.parts(), resident, upload)?;
        upload.buffer(targets[1].0, targets[1].1 + attribute_bytes, morphs.into())?;
        let Some(streams) = contents.streams() else {
            return decode_and_upload(gpu, file, targets);
        };
        let sections = [
            cast_slice(streams.positions),
            cast_slice(streams.attributes),
            cast_slice::<_, u8>(streams.indices),
        ];
        (targets.into_iter().zip(sections))
            .try_for_each(|((buffer, offset), bytes)| upload.buffer(buffer, offset, bytes.into()))
    }

    /// See `wsg_blocks` in the shaders. It is made in pieces, so that the heap stays small.
    fn upload_blocks(
        &self,
        parts: &[Part],
        resident: &Resident,
        upload: &mut Upload,
    ) -> Result<()> {
        const PIECE: u32 = 1 << 15;
        let mut starts = parts[1..].iter().map(|part| part.vertex_offset).peekable();
        let mut part = resident.part_slots.start;
        for first in (0..resident.blocks.len() as u32).step_by(PIECE as usize) {
            let mut piece = vec![0; (resident.blocks.len() as u32 - first).min(PIECE) as usize * 8];
            for (block, bytes) in (first..).zip(piece.as_chunks_mut::<8>().0) {
                let mut entry = [part, 0];
                while let Some(start) = starts.next_if(|start| start / BLOCK == block) {
                    entry[1] |= 1 << (start % BLOCK);
                    part += 1;
                }
                *bytes = bytemuck::cast(entry);
            }
            upload.buffer(
                &self.blocks.raw,
                u64::from(resident.blocks.start + first) * 8,
                piece.into(),
            )?;
        }
        Ok(())
    }

    pub fn release(&mut self, resident: Resident) {
        self.positions.free(resident.blocks);
        self.words.free(resident.words);
        self.indices.free(resident.index_pairs);
        self.parts.free(resident.part_slots);
    }
}

impl Resident {
    /// Lists the parts for the CPU, and gives their records for the GPU.
    fn describe(
        &mut self,
        file: &BakedFile,
        first_material: u32,
        attribute_words: u32,
    ) -> Vec<PartRecord> {
        let levels = file
            .meshes()
            .iter()
            .flat_map(|mesh| (0..).zip(mesh.levels()));
        let parts = levels.flat_map(|(number, level)| {
            file.parts()[level.parts()]
                .iter()
                .map(move |part| (number, part))
        });
        let describe = |(level, part): (u32, &Part)| {
            let material = if part.material == NONE {
                0
            } else {
                first_material + part.material
            };
            let first_vertex = self.blocks.start * BLOCK + part.vertex_offset;
            self.parts.push(ResidentPart {
                index_count: part.index_count,
                first_index: self.index_pairs.start * 2 + part.index_offset,
                base_vertex: first_vertex,
                triangles: part.triangle_count(),
                material,
                topology: part.topology(),
            });
            let [uv0_grid, uv1_grid] = bytemuck::cast(part.layout.uv_grids);
            PartRecord {
                uv0_grid,
                uv1_grid,
                first_vertex,
                first_word: self.words.start + part.attribute_offset,
                first_morph_word: self.words.start
                    + attribute_words
                    + part.morph_offset * MORPH_WORDS,
                attributes: part.layout.attributes.0,
                material,
                level,
                padding: [0; 2],
            }
        };
        parts.map(describe).collect()
    }
}

/// Each thread decodes a part, checks it while it is in the cache, and puts it in staging memory.
fn decode_and_upload(
    gpu: &Gpu,
    file: &AssetFile,
    targets: [(&wgpu::Buffer, u64); 3],
) -> Result<()> {
    let (parts, mut first) = (file.contents().parts(), 0);
    while first < parts.len() {
        let (mut end, mut size) = (first + 1, staged_bytes(&parts[first]));
        while let Some(more) = parts
            .get(end)
            .map(staged_bytes)
            .filter(|more| size + more <= gpu.staging_bytes())
        {
            (end, size) = (end + 1, size + more);
        }
        let (from, to) = (stream_bytes(&parts[first]), stream_bytes(&parts[end - 1]));
        let sizes: [usize; 3] = std::array::from_fn(|stream| to[stream].end - from[stream].start);
        let fill = |mut rest: wgpu::WriteOnly<[u8]>| {
            let mut streams =
                sizes.map(|size| rest.split_off(..size).expect("the sizes were summed"));
            let room = |index| {
                let ranges = stream_bytes(&parts[index]);
                let take = |stream: usize| {
                    streams[stream]
                        .split_off(..ranges[stream].len())
                        .expect("parts follow one another")
                };
                (index, std::array::from_fn::<_, 3, _>(take))
            };
            let tasks: Vec<_> = (first..end).map(room).collect();
            tasks.into_par_iter().try_for_each(|(index, rooms)| {
                let data = file
                    .contents()
                    .part_data(index)
                    .map_err(|cause| file.refuse(cause))?;
                let decoded: [&[u8]; 3] = [
                    cast_slice(&data.positions),
                    cast_slice(&data.attributes),
                    cast_slice(&data.indices),
                ];
                rooms.into_iter().zip(decoded).for_each(|(room, bytes)| {
                    room.into_slice(..bytes.len()).copy_from_slice(bytes)
                });
                Ok(())
            })
        };
        gpu.stage(size, fill, |encoder, staged| {
            let mut at = 0;
            for (((buffer, offset), start), size) in targets.into_iter().zip(&from).zip(sizes) {
                encoder.copy_buffer_to_buffer(
                    staged,
                    at,
                    buffer,
                    offset + start.start as u64,
                    size as u64,
                );
                at += size as u64;
            }
        })?;
        first = end;
    }
    Ok(())
}
