//! `--retries`, `--fail-fast`, `--last-failed` and `--run-timeout`.

use serde_json::json;

use crate::support::*;

/// It passes from its third run on, which it counts in the folder `$ARG1`.
pub const THIRD_TIME: &str = "navigate 'data:text/html,<p>Page'\nscreenshot a.png\nexec sh -c 'echo run >> $0/runs; cat $0/runs' $ARG1\nstdout 'run\\nrun\\nrun'\n";

fn run(project: &Project, words: &str) -> Ran {
    project.command(&format!("run {words} --")).arg(project.path("")).ran()
}

#[test]
fn a_pass_after_failures_is_flaky_and_keeps_each_attempts_evidence() {
    let project = Project::new(&[("a.txt", THIRD_TIME), ("b.txt", "echo\n")]);
    let ran = run(&project, "--retries 5 --junit j.xml --ctrf c.json").exits(0);
    ran.says("1 passed, 0 failed, 1 flaky").says("a/attempt-2/failure.md");
    assert_eq!(project.statuses(), "a:flaky b:passed");
    for attempt in ["attempt-1", "attempt-2"] {
        assert_has(&project.read(&format!("a/{attempt}/failure.md")), "a.txt:4: no match");
        assert_has(&project.read(&format!("a/{attempt}/report.html")), "\"../../style.css\"");
        assert_has(&project.read("a/report.html"), &format!("\"{attempt}/report.html\""));
        assert!(
            ["a.png", "failure.png"]
                .iter()
                .all(|it| project.report_path(&format!("a/{attempt}/{it}")).exists())
        );
    }
    assert!(!project.report_path("a/failure.md").exists());
    assert_has(&project.read("index.md"), "passed at attempt 3, after: no match in stdout");
    assert_eq!(junit_cases(&project.text("j.xml")), "a:flakyFailure b:");
    assert_has(&project.text("c.json"), "\"retries\": 2");
    let before = project.report_files();
    project.run("report").exits(0);
    assert!(before == project.report_files());

    run(&project, "--retries 1").exits(0);
    assert!(!project.report_path("a/attempt-1").exists());
    project.write("runs", "run\n");
    run(&project, "--retries 1 --fail-on-flaky --junit j.xml").exits(1);
    assert_has(&project.read("index.md"), "**Failed.** Exit code 1: a script is flaky.");
    assert_eq!(junit_cases(&project.text("j.xml")), "a:failure b:");
    project.write("runs", "");
    run(&project, "--retries 1").exits(1);
    assert_eq!(project.statuses() + &project.text("runs"), "a:failed b:passedrun\nrun\n");
    run(&project, "--retries 1 --repeat 2").exits(2).says("would hide");
}

#[test]
fn fail_fast_leaves_the_rest_and_last_failed_takes_it_up() {
    let project =
        Project::new(&[("1.txt", "echo\n"), ("2.txt", "exists x\n"), ("3.txt", "echo\n")]);
    project.run("run --last-failed").exits(2).says("needs an earlier run");
    project.run("run --jobs 1 --fail-fast").exits(1).says("`--fail-fast` ended the run");
    assert_eq!(project.statuses(), "1:passed 2:failed 3:pending");
    let record = project.json("report.json");
    assert_eq!(json!([record["verdict"], record["exit_code"]]), json!(["failed", 1]));

    project.run("run --last-failed").exits(1);
    assert_eq!(project.statuses(), "2:failed 3:passed");
    project.write("2.txt", "echo\n");
    project.run("run --last-failed").exits(0);
    assert_eq!(project.statuses(), "2:passed");
    project.run("run --last-failed").exits(0).says("nothing ran");
    project.run("run --fail-fast --fail-under 5").exits(2).says("needs the whole run");
}

#[test]
fn at_the_runs_deadline_skipped_interrupted_and_unstarted_are_counted_apart() {
    let project = Project::new(&[
        ("1.txt", "skip\n"),
        ("2.txt", "sleep 10m\n"),
        ("3.txt", "echo\n"),
        ("4.txt", "echo\n"),
    ]);
    let ran = project.run("run --jobs 1 --retries 1 --run-timeout 2s").exits(3);
    ran.says("1 skipped, 1 interrupted, 2 pending").says("`--run-timeout`");
    let record = project.json("report.json");
    assert_eq!(json!([record["verdict"], record["exit_code"]]), json!(["incomplete", 3]));
    project.run("run 3.txt --run-timeout 10m").exits(0);
}

#[test]
fn a_second_run_of_a_script_waits_for_the_first_and_another_scripts_does_not() {
    let waits = "exec sh -c 'mkdir $0/in; until [ -d $0/go ]; do sleep 0.02; done' $ARG1\n";
    let project = Project::new(&[("a.txt", waits), ("b.txt", "echo\n")]);
    let start = || project.start(&format!("run a.txt -- {}", project.path("").display()));
    let first = start();
    eventually("the first run", || project.path("in").exists());
    let mut second = start();
    let mut line = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(second.stderr.as_mut().unwrap()),
        &mut line,
    )
    .unwrap();
    assert_has(&line, "waiting for another run");
    project.run("run b.txt").exits(0);

    std::fs::create_dir(project.path("go")).unwrap();
    for run in [first, second] {
        Ran::from(run.wait_with_output().unwrap()).exits(0).says("1 script: 1 passed");
    }
    assert_eq!(project.statuses(), "a:passed b:passed");
    assert!(project.report_files().iter().all(|(name, _)| !name.contains("claim")));
}

#[test]
fn a_skip_does_not_mend_the_failure_before_it() {
    let script =
        "exec sh -c 'ls $0; mkdir -p $0/tried' $ARG1\n[stdout:tried] skip\nexists missing\n";
    let project = Project::new(&[("a.txt", script)]);
    run(&project, "--retries 2").exits(1).says("a.txt:3: cannot find missing");
}

#[test]
fn last_failed_runs_a_script_that_has_never_run() {
    let project = Project::new(&[("old.txt", "echo\n"), ("unpicked.txt", "echo\n")]);
    project.run("run old.txt").exits(0);
    project.write("new.txt", "exists missing\n");
    project.run("run --last-failed").exits(1);
    assert_eq!(project.statuses(), "new:failed unpicked:passed");
}
