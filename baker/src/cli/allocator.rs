//! Tunes glibc's allocator for the bake. The other systems' allocators are left as they are.
//!
//! Each stage frees large arrays that the next one allocates again. By default glibc hands them
//! back to the kernel, and page faults take a tenth of a bake. mimalloc is no faster than this,
//! and needs a sixth more memory.

/// The address space of one of a worker's heaps.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const HEAP_BYTES: usize = 64 << 20;

/// Keeps freed memory for reuse. Call it before any thread is started.
pub(super) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [
        (libc::M_MMAP_THRESHOLD, HEAP_BYTES / 2),
        (libc::M_TRIM_THRESHOLD, HEAP_BYTES * 4),
        (libc::M_TOP_PAD, HEAP_BYTES * 2),
    ] {
        // SAFETY: `mallopt` takes only numbers.
        unsafe { libc::mallopt(setting, bytes as i32) };
    }
}

/// Asks for huge pages in this thread's heap, past the little that a tiny bake needs.
pub(super) fn use_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let block = Vec::<u8>::with_capacity(1 << 20);
        let end = (block.as_ptr().addr() + block.capacity()).next_multiple_of(1 << 16);
        // Only the main thread's heap has no fixed size.
        let is_main = rayon::current_thread_index().is_none();
        let bytes = HEAP_BYTES * (1 + usize::from(is_main)) - 2 * block.capacity();
        // SAFETY: this advice changes the contents of no memory, whatever lies there.
        unsafe { libc::madvise(end as *mut _, bytes, libc::MADV_HUGEPAGE) };
    }
}

/// Hands what was kept back to the system.
pub(super) fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes only a number.
    unsafe {
        libc::malloc_trim(0)
    };
}
