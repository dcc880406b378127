//! The `cdptest` command.

fn main() -> std::process::ExitCode {
    cdptest::cli::main()
}
