//! Two runs that write to one folder at the same time.

use std::io::{BufRead, BufReader};

use super::PASSES;
use crate::support::*;

/// It ends once the project has the file `go`.
const WAITS: &str = "exec sh -c 'until [ -e $0/go ]; do sleep 0.02; done' $ARG1\n";

fn start(project: &Project, words: &str) -> std::process::Child {
    project.start(&format!("run {words} -- {}", project.path("").display()))
}

fn finish(project: &Project, run: std::process::Child) -> Ran {
    project.write("go", "");
    run.wait_with_output().unwrap().into()
}

fn verdict(project: &Project) -> String {
    let record = project.json("report.json");
    format!("{} {}", record["verdict"].as_str().unwrap(), record["exit_code"])
}

#[test]
fn a_pass_that_ends_last_does_not_cover_the_others_failure() {
    let project = Project::new(&[("good.txt", WAITS), ("bad.txt", "exists missing\n")]);
    let good = start(&project, "good.txt --junit both.xml --json own.json");
    project.wait_for_statuses("good:running");
    project.run("run bad.txt --junit both.xml").exits(1);
    finish(&project, good).exits(0).says("passed: 1 script").says("also covers a run");

    assert_eq!([project.statuses(), verdict(&project)], ["bad:failed good:passed", "failed 1"]);
    assert_has(&project.read("failures.md"), "missing");
    assert_has(&project.read("index.md"), "2 runs wrote to this folder at once");
    assert_eq!(junit_cases(&project.text("both.xml")), "bad:failure good:");
    let own: serde_json::Value = serde_json::from_str(&project.text("own.json")).unwrap();
    assert_eq!(own["verdict"], "passed");

    // A later run stands alone.
    finish(&project, start(&project, "good.txt")).exits(0);
    assert_eq!([project.statuses(), verdict(&project)], ["good:passed", "passed 0"]);
}

#[test]
fn a_pass_within_a_failing_run_does_not_read_as_the_folders_verdict() {
    let project = Project::new(&[
        ("x/bad.txt", "exists missing\n"),
        ("x/slow.txt", WAITS),
        ("y.txt", PASSES),
    ]);
    let failing = start(&project, "x");
    project.wait_for_statuses("x/bad:failed x/slow:running");
    project.run("run y.txt --junit own.xml").exits(0);
    assert_eq!(
        [verdict(&project), junit_cases(&project.text("own.xml"))],
        ["incomplete null", "y:"]
    );
    finish(&project, failing).exits(1);
    assert_eq!(verdict(&project), "failed 1");
}

#[test]
fn the_processes_of_two_nextest_runs_may_take_turns() {
    let project =
        Project::new(&[("a.txt", PASSES), ("bad.txt", "exists missing\n"), ("c.txt", PASSES)]);
    for (script, run, code) in [("a", "one", 0), ("bad", "other", 1), ("c", "one", 0)] {
        project.command(&format!("run {script}.txt")).env("NEXTEST_RUN_ID", run).ran().exits(code);
    }
    assert_eq!(
        [project.statuses(), verdict(&project)],
        ["a:passed bad:failed c:passed", "failed 1"]
    );
}

#[test]
fn a_pass_that_has_waited_its_turn_does_not_cover_the_same_scripts_failure() {
    let project = Project::new(&[("a.txt", &format!("{WAITS}[short] exists missing\n"))]);
    let failing = start(&project, "--short");
    project.wait_for_statuses("a:running");
    let mut passing = start(&project, "");
    let mut notice = String::new();
    BufReader::new(passing.stderr.as_mut().unwrap()).read_line(&mut notice).unwrap();
    assert_has(&notice, "waiting for another run");
    finish(&project, failing).exits(1);
    finish(&project, passing).exits(0);
    assert_eq!(verdict(&project), "failed 1");
    assert_has(&project.read("index.md"), "at once: failed, passed.");
}
