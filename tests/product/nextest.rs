//! A user's crate under the real nextest.

use std::process::Command;

use crate::app_server::{UP, is_free, with_app};
use crate::harness::{manifest, target};
use crate::support::*;

/// One test, since the cases share one build.
#[test]
#[ignore = "it needs nextest; `cargo xtask validate` runs it"]
fn the_processes_of_a_run_share_a_report_and_a_server() {
    let main = |folder| {
        format!(
            "fn main() -> std::process::ExitCode {{ cdptest::Harness::new(\"{folder}\").run() }}"
        )
    };
    let (project, port) = with_app(&[
        ("Cargo.toml", &manifest("many", &["one", "two"])),
        ("Cargo.lock", &std::fs::read_to_string(source("Cargo.lock")).unwrap()),
        ("tests/one.rs", &main("one")),
        ("tests/two.rs", &main("two")),
        ("two/retried.txt", &crate::retries::THIRD_TIME.replace("$ARG1", "$CARGO_MANIFEST_DIR")),
    ]);
    (1..=7).for_each(|number| project.write(&format!("one/{number}.txt"), UP));
    let server = format!("echo once >> starts; ./app 127.0.0.1:{port}");
    let settings = |server: &str| {
        let text = format!(
            "report-dir = '{REPORT}'\nurl = 'http://127.0.0.1:{port}'\nserver = '{server}'"
        );
        project.write("cdptest.toml", text);
    };
    let nextest = |words: &str| {
        let mut command = Command::new(env!("CARGO"));
        command
            .arg("nextest")
            .args(words.split(' '))
            .arg("--offline")
            .current_dir(project.path(""));
        command.env("CARGO_TARGET_DIR", target()).env("TMPDIR", project.temp.path());
        let ran = command.env_remove("CDPTEST_REPORT_DIR").ran();
        eventually("the server's end", || {
            is_free(port) && project.temp.path().read_dir().unwrap().count() == 0
        });
        ran
    };
    settings(&server);
    nextest("list").exits(0).says("retried");
    assert!(!project.path("starts").exists() && !project.path(REPORT).exists());

    nextest("run --test-threads 8 --retries 2").exits(0).says("8 passed (1 flaky)");
    let passed = String::from_iter((1..=7).map(|number| format!("{number}:passed ")));
    assert_eq!(project.statuses(), passed + "retried:flaky");
    assert_has(&project.read("retried/attempt-2/failure.md"), "no match");
    assert_has(&project.read("index.md"), "nextest chose the scripts");
    assert_eq!(project.text("starts"), "once\n");

    nextest("run --test one --partition count:1/4").exits(0);
    assert_eq!(project.statuses(), "1:passed 5:passed");
    settings("echo no database; exit 7");
    nextest("run --test two").exits(100).says("has ended with exit status: 7").says("no database");
}
