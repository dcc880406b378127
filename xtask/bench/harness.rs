fn main() -> std::process::ExitCode {
    cdptest::Harness::new("scripts").run()
}
