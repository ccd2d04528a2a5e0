//! Large zeroed arrays.

use rayon::prelude::*;

/// `len` zeros. Writing them takes the page faults, which all threads should share.
pub(crate) fn zeros<T: bytemuck::Zeroable + Copy + Send>(len: usize) -> Vec<T> {
    let zeros = rayon::iter::repeat_n(T::zeroed(), len);
    zeros.with_min_len((1 << 20) / size_of::<T>()).collect()
}
