//! A user's crate, outside the checkout, under the real `cargo test`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

const MAIN: &str = "fn main() -> std::process::ExitCode {\n    cdptest::Harness::new(\"tests/browser\").serve(\"site\").run()\n}\n";

/// A command that panics, and a server that dies at its first connection.
const BROKEN_MAIN: &str = r#"fn main() -> std::process::ExitCode {
    cdptest::Harness::new("tests/broken")
        .command("explode", async |_| panic!("boom"))
        .server(async |listener| listener.accept().await.map(|_| "gave up"))
        .run()
}"#;

/// Shared with this build, so that the dependencies are not compiled again.
pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned()
}

/// With the test targets named.
pub fn manifest(package: &str, tests: &[&str]) -> String {
    let ours = std::fs::read_to_string(source("Cargo.toml")).unwrap();
    let tests = tests.iter().map(|name| format!("[[test]]\nname = '{name}'\nharness = false\n"));
    format!(
        "[package]\nname = '{package}'\nedition = '2024'\n[dev-dependencies]\ncdptest.path = {:?}\n{}{}",
        source(""),
        String::from_iter(tests),
        &ours[ours.find("[profile.dev]").unwrap()..],
    )
}

fn users_crate() -> Project {
    let manifest = manifest("newcomer", &["browser", "admin", "broken"]);
    Project::new(&[
        ("Cargo.toml", &manifest),
        ("Cargo.lock", &std::fs::read_to_string(source("Cargo.lock")).unwrap()),
        ("site/index.html", "<h1>Hello</h1>"),
        ("tests/browser.rs", MAIN),
        ("tests/browser/home.txt", "navigate /\ntext h1\nstdout Hello\n"),
        ("tests/browser/home/broken.txt", "echo one\nstdout two\n"),
        ("tests/browser/later.txt", "skip 'not yet'\n"),
        ("tests/broken.rs", BROKEN_MAIN),
        ("tests/broken/panics.txt", "navigate about:blank\n! explode\n"),
        ("tests/broken/server.txt", "navigate /\n"),
        ("tests/admin.rs", &MAIN.replace("browser", "admin")),
        ("tests/admin/home.txt", "echo admin\n"),
    ])
}

/// Starts the binary as cargo does with `build.build-dir` and its new layout. Building it that way
/// would compile every dependency again.
fn assert_new_layout_is_understood(project: &Project) {
    let mut build = Command::new(env!("CARGO"));
    build.args(["test", "--offline", "--no-run", "--message-format=json", "--test=browser"]);
    let built =
        build.current_dir(project.path("")).env("CARGO_TARGET_DIR", target()).ran().exits(0);
    let messages = built.printed.lines().flat_map(serde_json::from_str::<serde_json::Value>);
    let binary = messages.filter_map(|it| Some(it["executable"].as_str()?.to_owned())).next_back();
    for (build_dir, triple) in [("out", ""), ("elsewhere", "/x86_64-unknown-linux-gnu")] {
        let folder = format!("{build_dir}{triple}/debug/build/newcomer/0123456789abcdef/out");
        let program = project.path(&folder).join("browser-0123456789abcdef");
        project.write(&format!("{folder}/.keep"), "");
        project.write("out/CACHEDIR.TAG", "");
        Command::new("cp").args(&binary).arg(&program).ran().exits(0);
        let libraries = [format!("out{triple}/debug"), folder].map(|it| project.path(&it));
        let libraries = std::env::join_paths(libraries).unwrap();
        let mut run = Command::new(program);
        run.arg("broken").current_dir(project.path("")).env("CARGO_PKG_NAME", "newcomer");
        run.env("LD_LIBRARY_PATH", &libraries).env("DYLD_FALLBACK_LIBRARY_PATH", &libraries);
        let ran = run.env_remove("CDPTEST_REPORT_DIR").env_remove("NEXTEST_RUN_ID").ran().exits(1);
        ran.says("/out/cdptest/newcomer/browser/index.html");
        let evidence = project.text("out/cdptest/newcomer/browser/home/broken/failure.md");
        assert_has(&evidence, "cargo test -p newcomer --test browser");
    }
}

/// One test, since the cases share one build.
#[test]
fn each_script_is_a_test_case() {
    let project = users_crate();
    let cargo_test = |words: &str| {
        let mut command = Command::new(env!("CARGO"));
        command.args(["test", "--offline"]).args(words.split(' ')).current_dir(project.path(""));
        command
            .env("CARGO_TARGET_DIR", target())
            .env("TMPDIR", project.temp.path())
            .env_remove("NEXTEST_RUN_ID")
            .env_remove("CDPTEST_REPORT_DIR")
            .ran()
    };
    let browser =
        |words: &str| cargo_test(&format!("--test browser -- --report-dir {REPORT} {words}"));

    let default_report = target().join("cdptest/newcomer/browser");
    let _ = std::fs::remove_dir_all(&default_report);
    cargo_test("--test browser")
        .exits(1)
        .says("test result: FAILED. 1 passed; 1 failed; 1 ignored")
        .says("tests/browser/home/broken.txt:2: no match in stdout")
        .says(&format!("report: {}/index.html", default_report.display()));
    assert!(default_report.join("home/coverage.json").exists());
    let evidence = std::fs::read_to_string(default_report.join("home/broken/failure.md")).unwrap();
    let rerun = evidence.split("```sh\ncargo test ").nth(1).unwrap().lines().next().unwrap();
    cargo_test(rerun).exits(1).says("0 passed; 1 failed").says("home/broken/failure.md");

    assert_new_layout_is_understood(&project);

    browser("--list").exits(0).says("home: test\nhome/broken: test\nlater: test\n");
    assert_lacks(&browser("--list --ignored").exits(0).printed, "home");
    browser("--ignored").exits(0).says("0 passed; 0 failed; 0 ignored; 0 measured; 3 filtered out");
    browser("nothing-has-this-name").exits(0).says("3 filtered out");
    assert!(!project.path(REPORT).exists());

    browser("home hoem").exits(1).says("1 passed; 1 failed; 0 ignored; 0 measured; 1 filtered out");
    assert_has(&project.read("index.md"), "Filters that matched nothing\n\n- “hoem”");
    assert_has(&project.read("index.md"), "Filters left out 1 script.");
    browser("--exact home later --test-threads 1 --nocapture")
        .exits(0)
        .says("1 passed; 0 failed; 1 ignored");
    browser("--skip broken --skip later").exits(0).says("2 filtered out");
    browser("--no-such-flag").exits(2);
    browser("--list --shard 2/2").exits(0).says("home/broken: test\n");
    browser("--fail-fast --test-threads 1").exits(1).says("1 passed; 1 failed; 1 ignored");
    browser("--last-failed").exits(1).says("0 passed; 1 failed; 1 ignored");

    cargo_test("--test broken -- panics --report-dir broken")
        .exits(1)
        .says("panics.txt:2: `explode`")
        .says("boom");
    crate::processes::assert_no_browser_stays(&project);
    cargo_test("--test broken -- server --report-dir broken")
        .exits(3)
        .says("the app's server has ended: Ok(\"gave up\")");

    // Two test binaries share a folder, and a script's name.
    cargo_test(&format!("--test admin -- -cdp-report-dir={REPORT} -emit-cdp-report -emit-cdp-report-html -emit-cdp-report-combined")).exits(0);
    let record = project.json("report.json");
    assert_eq!(
        statuses(&record["earlier_scripts"]),
        "home:passed home/broken:failed later:skipped"
    );
    assert_has(&project.read("home/commands.log"), "Hello");
    assert_has(
        &project
            .read(&format!("{}/commands.log", record["scripts"][0]["folder"].as_str().unwrap())),
        "admin",
    );
}
