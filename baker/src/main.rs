//! The `wsg-bake` command.

#[global_allocator]
static ALLOCATOR: wsg_bake::cli::Allocator = wsg_bake::cli::Allocator;

fn main() -> std::process::ExitCode {
    wsg_bake::cli::main()
}
