//! The `wsg-bake` command.

fn main() -> std::process::ExitCode {
    wsg_bake::cli::main()
}
