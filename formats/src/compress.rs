//! Each part's positions, attributes and indices in the meshopt codecs.
//!
//! The calls go through `ffi`, since the safe wrappers fix the stride at compile time.

use meshopt::ffi;
use rayon::prelude::*;

use crate::{Part, PartData, Topology, part::start_at_lowest_corner, reader::CompressedPart};

const VERTEX_CODEC_VERSION: i32 = 1;
const VERTEX_CODEC_EFFORT: i32 = 3;

/// The table, and the streams that it describes.
pub(crate) fn encode(parts: &[&PartData]) -> (Vec<CompressedPart>, Vec<Vec<u8>>) {
    let streams: Vec<[Vec<u8>; 3]> = parts.par_iter().map(|data| encode_part(data)).collect();
    let mut end = 0;
    let row = |streams: &[Vec<u8>; 3]| {
        let sizes = streams.each_ref().map(|stream| stream.len() as u32);
        let row = CompressedPart {
            offset: end,
            sizes,
            padding: 0,
        };
        end += row.size();
        row
    };
    (streams.iter().map(row).collect(), streams.into_flattened())
}

fn encode_part(data: &PartData) -> [Vec<u8>; 3] {
    let count = data.positions.len();
    let indices: Vec<u32> = data.indices.iter().map(|&index| u32::from(index)).collect();
    let indices = match data.part.topology() {
        Topology::Triangles => meshopt::encode_index_buffer(&indices, count),
        _ => meshopt::encode_index_sequence(&indices, count),
    };
    [
        encode_vertices(bytemuck::cast_slice(&data.positions), count),
        encode_vertices(&data.attributes, count),
        indices.expect("the encoder sizes its own buffer"),
    ]
}

fn encode_vertices(words: &[u32], count: usize) -> Vec<u8> {
    if words.is_empty() {
        return Vec::new();
    }
    let stride = words.len() / count * 4;
    // SAFETY: `words` holds `count` vertices of `stride` bytes, a multiple of 4 and at most 56,
    // and the encoder is told the size of `encoded`.
    unsafe {
        let mut encoded = vec![0; ffi::meshopt_encodeVertexBufferBound(count, stride)];
        let size = ffi::meshopt_encodeVertexBufferLevel(
            encoded.as_mut_ptr(),
            encoded.len(),
            words.as_ptr().cast(),
            count,
            stride,
            VERTEX_CODEC_EFFORT,
            VERTEX_CODEC_VERSION,
        );
        encoded.truncate(size);
        encoded
    }
}

/// Fills the positions, attributes and indices of `data`, unless a stream is corrupt.
pub(crate) fn decode(streams: [&[u8]; 3], data: &mut PartData) -> Option<()> {
    let count = data.part.vertex_count as usize;
    let mut positions = vec![[0.0f32; 3]; count];
    let mut attributes = vec![0; data.part.attribute_words().len()];
    decode_vertices(streams[0], count, bytemuck::cast_slice_mut(&mut positions))?;
    decode_vertices(streams[1], count, &mut attributes)?;
    data.indices = decode_indices(streams[2], &data.part)?.into();
    (data.positions, data.attributes) = (positions.into(), attributes.into());
    Some(())
}

fn decode_vertices(encoded: &[u8], count: usize, words: &mut [u32]) -> Option<()> {
    if words.is_empty() {
        return Some(());
    }
    let stride = words.len() / count * 4;
    // SAFETY: `words` has room for `count` vertices of `stride` bytes, a multiple of 4 and at most
    // 56, and the decoder checks its reads against the length that it is given.
    let status = unsafe {
        ffi::meshopt_decodeVertexBuffer(
            words.as_mut_ptr().cast(),
            count,
            stride,
            encoded.as_ptr(),
            encoded.len(),
        )
    };
    (status == 0).then_some(())
}

fn decode_indices(encoded: &[u8], part: &Part) -> Option<Vec<u16>> {
    let count = part.index_count as usize;
    if part.topology() != Topology::Triangles {
        return meshopt::decode_index_sequence(encoded, count).ok();
    }
    let mut indices: Vec<u16> = meshopt::decode_index_buffer(encoded, count).ok()?;
    start_at_lowest_corner(&mut indices);
    Some(indices)
}
