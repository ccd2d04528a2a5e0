//! Tunes glibc's allocator for the bake. The other systems' allocators are left as they are.
//!
//! Each stage frees large arrays that the next one allocates again. By default glibc hands them
//! back to the kernel, and page faults take a tenth of a bake. So memory is kept, and comes in huge
//! pages. mimalloc is no faster than this, and needs a sixth more memory.

use std::alloc::{GlobalAlloc, Layout, System};

const MIB: usize = 1 << 20;
/// The address space of one of a worker's heaps.
const HEAP_BYTES: usize = 64 * MIB;

/// The system's allocator, with huge pages for large blocks.
pub struct Allocator;

// SAFETY: each call goes to `System` as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are `System`'s conditions.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Asks for huge pages in `bytes` from `start`, if they are many.
#[inline]
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn advised(start: *mut u8, bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if bytes >= 8 * MIB && !start.is_null() {
        let page = start.map_addr(|address| address & !4095);
        // SAFETY: this advice changes the contents of no memory, whatever lies there.
        unsafe {
            libc::madvise(
                page.cast(),
                bytes + start.addr() % 4096,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    start
}

/// Keeps freed memory for reuse. Call it before any thread is started.
pub(super) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [
        (libc::M_MMAP_THRESHOLD, HEAP_BYTES / 2),
        (libc::M_TRIM_THRESHOLD, HEAP_BYTES * 4),
        (libc::M_TOP_PAD, HEAP_BYTES),
    ] {
        // SAFETY: `mallopt` takes only numbers.
        unsafe { libc::mallopt(setting, bytes as i32) };
    }
}

/// Asks for huge pages in this thread's heap, past the little that a tiny bake needs.
pub(super) fn use_huge_pages() {
    let mut block = Vec::<u8>::with_capacity(MIB);
    advised(block.as_mut_ptr().wrapping_add(MIB), HEAP_BYTES - 2 * MIB);
}

/// Hands what was kept back to the system.
pub(super) fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes only a number.
    unsafe {
        libc::malloc_trim(0)
    };
}
