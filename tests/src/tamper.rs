//! Changing a baked file behind the writer's back.

use xxhash_rust::xxh3::xxh3_64;

/// Makes the size and checksums of a changed `.wsgmesh` valid again, as far as its table allows.
pub fn reseal(file: &mut [u8]) {
    const ROW: usize = 32;
    let number = |bytes: &[u8]| bytemuck::pod_read_unaligned::<u64>(&bytes[..8]) as usize;
    let Some(count) = file.get(20..32).map(|rest| number(rest) & 0xffff_ffff) else {
        return;
    };
    let (size, table_end) = (file.len(), ROW + count * ROW);
    if table_end > size {
        return;
    }
    for row in (ROW..table_end).step_by(ROW) {
        let (offset, length) = (number(&file[row + 8..]), number(&file[row + 16..]));
        if let Some(section) = file.get(offset..offset.saturating_add(length)) {
            let hashes: Vec<u64> = section.chunks(256 << 10).map(xxh3_64).collect();
            file[row + 24..row + ROW]
                .copy_from_slice(&xxh3_64(bytemuck::cast_slice(&hashes)).to_le_bytes());
        }
    }
    file[24..32].copy_from_slice(&(size as u64).to_le_bytes());
    let checksum = xxh3_64(&file[16..table_end]);
    file[8..16].copy_from_slice(&checksum.to_le_bytes());
}
