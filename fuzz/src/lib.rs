//! What the targets share.

/// Keeps all work on the fuzzer's thread, where its coverage is steady.
pub fn use_one_thread() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread();
    pool.build_global().unwrap();
}
