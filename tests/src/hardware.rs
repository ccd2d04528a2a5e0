//! What a benchmark ran on.

/// The processor's name, where the system tells it, and the number of threads.
pub fn hardware() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let listed = info
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = listed
        .map(|(_, name)| name.trim().into())
        .or(std::env::var("PROCESSOR_IDENTIFIER").ok());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    format!(
        "{}, {threads} threads",
        name.unwrap_or(std::env::consts::ARCH.into())
    )
}
