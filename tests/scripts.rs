//! Runs the scripts that must pass. To add a test, add a file to fixtures/scripts.

fn main() -> std::process::ExitCode {
    cdptest::Harness::new("fixtures/scripts").run()
}
