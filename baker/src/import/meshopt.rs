//! Buffer views in the meshopt codecs. The calls go through `ffi`, since the safe wrappers fix the
//! stride at compile time.

use std::ffi::c_void;

use meshopt::ffi;

use super::required;
use crate::{
    error::{Fault, bail, ensure},
    limits::Budget,
    schema::{Int, extension::Meshopt},
};

type Decoder = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> i32;
type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);

pub(super) fn decode(encoded: &[u8], codec: &Meshopt, budget: &Budget) -> Result<Vec<u8>, Fault> {
    let Int(count) = required(codec.count, "count")?;
    let Int(stride) = required(codec.byte_stride, "byteStride")?;
    let mode = required(codec.mode.as_deref(), "mode")?;
    let decoder: Decoder = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => bail!(
            "meshopt has no mode {mode:?} for {count} elements of {stride} bytes; compress it again"
        ),
    };
    let filter: Option<Filter> = match (codec.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("EXPONENTIAL", 4..) => Some(ffi::meshopt_decodeFilterExp),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        (name, _) => bail!("meshopt has no filter {name:?} for {stride} bytes; compress it again"),
    };
    budget.charge(count, stride)?;
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let decoded = words.as_mut_ptr().cast();
    // SAFETY: `words` is aligned and has room for `count` elements of `stride` bytes, which the
    // match above holds to what the decoder takes. It checks its reads against the length given.
    let status = unsafe { decoder(decoded, count, stride, encoded.as_ptr(), encoded.len()) };
    ensure!(
        status == 0,
        "its meshopt data is corrupt; compress it again"
    );
    if let Some(filter) = filter {
        // SAFETY: the same elements, whose stride the match above holds to what the filter takes.
        unsafe { filter(decoded, count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..count * stride].to_vec())
}
