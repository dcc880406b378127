//! `--watch`, when files change while scripts are running.

use std::io::{BufRead, BufReader};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// Each run writes a log and a file of a new name, and rebuilds a source. It reads the page, and then
/// waits until the test has removed `.held`.
const SCRIPT: &str = "cp $ARG1/page.html seen\n\
    exec sh -c 'cd $0; echo >> app.log; mktemp upload.XXXXXX; echo 1 > built.js; touch .held; while [ -e .held ]; do sleep 0.02; done' $ARG1\n\
    grep Right seen\n";

#[test]
fn a_save_is_run_and_a_runs_own_files_start_no_loop() {
    let project = Project::new(&[("a.txt", SCRIPT), ("b.txt", "echo\n"), ("page.html", "Right")]);
    let words =
        format!("run --watch --report-dir . --junit j.xml -- {}", project.path("").display());
    let mut child = project.start(&words);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut next_run = |saved: Option<&str>| {
        eventually("a run", || project.path(".held").exists());
        saved.inspect(|page| project.write("page.html", page));
        std::fs::remove_file(project.path(".held")).unwrap();
        lines.find(|line| line.starts_with("watching")).unwrap();
        junit_cases(&project.text("j.xml"))
    };
    assert_eq!(next_run(Some("Wrong")), "a: b:");
    assert_eq!(next_run(Some("Right again")), "a:failure b:");
    assert_eq!(next_run(Some("Wrong again")), "a: b:");
    assert_eq!(next_run(None), "a:failure b:");

    // If those files started a run, it would be of both scripts.
    project.write("b.txt", "exists missing\n");
    eventually("the next run", || {
        assert!(!project.path(".held").exists(), "all scripts are running again");
        junit_cases(&project.text("j.xml")) == "b:failure"
    });
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
