//! Two runs that share a state folder.

use std::process::Stdio;

use super::SITE;
use crate::support::*;

const LOGIN: &str = "navigate /\nexists $ARG1/may-$ARG2\ncookie set who $ARG2\nstate save user\n";
/// It loads the state once the project has the file `go-NAME`.
const LATE: &str = "exec sh -c 'touch $0/at-$1; until [ -e $0/go-$1 ]; do sleep 0.02; done' $ARG1 $ARG2\n\
                    state load user\nnavigate /\neval document.cookie == \"who=$ARG2\"\nstdout true\n";

fn run_as(project: &Project, who: &str, words: &str, by_nextest: bool) -> std::process::Command {
    let folder = project.path("").display().to_string();
    let mut run =
        project.command(&format!("run --serve site --report-dir {who} {words} -- {folder} {who}"));
    run.envs(by_nextest.then_some(("NEXTEST_RUN_ID", who)));
    run
}

/// Ada's run waits before it loads the state, while the whole of Bob's goes by.
fn overtake(project: &Project, words: &str, by_nextest: bool, bobs_exit: i32) {
    let ada = run_as(project, "ada", words, by_nextest).stdout(Stdio::piped()).spawn().unwrap();
    eventually("Ada's login", || project.path("at-ada").exists());
    project.write("go-bob", "");
    run_as(project, "bob", "", by_nextest).ran().exits(bobs_exit);
    project.write("go-ada", "");
    Ran::from(ada.wait_with_output().unwrap()).exits(0);
}

fn project() -> Project {
    Project::new(&[SITE, ("a.txt", LATE), ("login.txt", LOGIN), ("may-ada", ""), ("may-bob", "")])
}

#[test]
fn each_run_loads_its_own_login() {
    for by_nextest in [true, false] {
        let project = project();
        overtake(&project, "a.txt", by_nextest, 0);
        let left = std::fs::read_dir(project.path("target/cdptest-state")).unwrap().count();
        assert_eq!(left, if by_nextest { 4 } else { 2 }, "beside .gitignore and user.json");
    }
}

#[test]
fn a_login_that_fails_takes_no_other_runs_away() {
    let project = project();
    std::fs::remove_file(project.path("may-bob")).unwrap();
    overtake(&project, "", false, 1);
}

#[test]
fn a_run_with_no_login_keeps_the_one_that_was_there_at_its_start() {
    let project = project();
    run_as(&project, "ada", "login.txt", false).ran().exits(0);
    overtake(&project, "--exclude login.txt", false, 0);
}
