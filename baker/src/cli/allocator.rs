//! Tunes the system's allocator for the bake.
//!
//! Each stage frees large arrays that the next one allocates again. By default glibc hands them
//! back to the kernel, and the page faults take about a twentieth of a bake. mimalloc is no
//! faster than this, and needs a sixth more memory.

/// Keeps freed memory for reuse. The other systems' allocators are left as they are.
pub(super) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [
        (libc::M_MMAP_THRESHOLD, 32 << 20),
        (libc::M_TRIM_THRESHOLD, 128 << 20),
        (libc::M_TOP_PAD, 4 << 20),
    ] {
        // SAFETY: `mallopt` takes only numbers, and no other thread has been started.
        unsafe { libc::mallopt(setting, bytes) };
    }
}
