//! Saved state, setup scripts and `serial`.

mod at_once;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const STATE: &str = "target/cdptest-state/ada.json";
const SITE: (&str, &str) = ("site/index.html", "<p>");
const LOGIN: &str = "exec sh -c 'echo >> $0' $ARG1\nnavigate /\neval document.cookie = \"sid=\" + \"c00kie\".repeat(2)\n\
                     eval localStorage.auth = JSON.stringify({accessToken: \"t0ken\".repeat(2), name: \"Ada\"})\n\
                     navigate about:blank\nstate save ada\n";
const LOGGED_IN: &str = "state load ada\nnavigate /\neval document.cookie + JSON.parse(localStorage.auth).accessToken\n\
                         stdout '^sid=(c00kie){2}(t0ken){2}$'\nrequests\nstdout -count=1 '/ 200'\n\
                         user other\nnavigate /\neval document.cookie + localStorage.length\nstdout '^0$'\n";

fn run(project: &Project, words: &str) -> std::process::Command {
    project.command(&format!("run --serve site {words} -- {}", project.path("logins").display()))
}

fn logins(project: &Project) -> usize {
    fs::read(project.path("logins")).unwrap().len()
}

#[test]
fn the_script_that_saves_runs_first_and_once() {
    let project =
        Project::new(&[SITE, ("a.txt", LOGGED_IN), ("b.txt", LOGGED_IN), ("z-login.txt", LOGIN)]);
    run(&project, "").ran().exits(0);
    assert_eq!(logins(&project), 1);

    let mode = |path: &str| fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(STATE), mode("target/cdptest-state")), (0o600, 0o700));
    for (name, content) in project.report_files() {
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains("c00kiec00kie") && !text.contains("t0kent0ken"), "{name}");
    }

    // A filter brings it along. Without it, what it stored is used, although the port has changed.
    run(&project, "a.txt").ran().exits(0);
    assert_eq!((project.statuses().as_str(), logins(&project)), ("a:passed z-login:passed", 2));
    run(&project, "--exclude z-login.txt").ran().exits(0);
    assert_eq!(logins(&project), 2);
}

#[test]
fn a_token_in_json_inside_stored_json_is_masked() {
    let script = "navigate /p.html\nstate save a\neval t\n-- p.html --\n<script>t = 'inner' + 4711 * 9;\n\
        localStorage.root = JSON.stringify({auth: JSON.stringify({accessToken: t, name: 'A B'})})</script>";
    Project::new(&[("a.txt", script)])
        .run("run --verbose")
        .exits(0)
        .says("| [redacted:stored accessToken]\n");
}

#[test]
fn an_old_login_does_not_stand_in_for_one_that_failed() {
    let project = Project::new(&[SITE, ("a.txt", LOGGED_IN), ("login.txt", LOGIN)]);
    run(&project, "").ran().exits(0);
    project.write("login.txt", format!("exists missing\n{LOGIN}"));
    run(&project, "").ran().exits(1).says("no script with `state save ada` has passed");
    assert_eq!(project.statuses(), "a:failed login:failed");
}

#[test]
fn the_processes_of_one_nextest_run_log_in_once() {
    let project =
        Project::new(&[SITE, ("a.txt", LOGGED_IN), ("b.txt", LOGGED_IN), ("login.txt", LOGIN)]);
    let start = |script| {
        run(&project, script)
            .env("NEXTEST_RUN_ID", "one")
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in ["a.txt", "b.txt"].map(start) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(
        (project.statuses().as_str(), logins(&project)),
        ("a:passed b:passed login:passed", 1)
    );
}

#[test]
fn state_is_kept_out_of_the_report_folder_and_a_circle_does_not_hang() {
    let project = Project::new(&[
        ("a.txt", "state load b\nstate save a\n"),
        ("b.txt", "state load a\nstate save b\n"),
    ]);
    project
        .run("run --report-dir target")
        .exits(2)
        .says("saved state would lie in the report folder");
    project.run("run").exits(1).says("there is no saved state");
}

/// The stored file must stay as the release of that format wrote it.
#[test]
fn state_format_1_opens_whole_and_a_damaged_file_is_named() {
    let project = Project::new(&[SITE, ("a.txt", LOGGED_IN)]);
    project.write(STATE, fs::read(fixture("formats/state-1.json")).unwrap());
    run(&project, "").ran().exits(0);
    project.write(STATE, "{\n\"state\": ");
    run(&project, "").ran().exits(1).says("ada.json is damaged at line 2");
}

#[test]
fn serial_scripts_do_not_overlap_in_one_run_or_in_two() {
    let script = "exec mkdir $ARG1\nsleep 150ms\nrm $ARG1\nserial database\n";
    let project = Project::new(&[("a.txt", script), ("b.txt", script), ("c.txt", script)]);
    let words = |report| {
        format!("run --jobs 3 --report-dir {report} -- {}", project.path("in-use").display())
    };
    for child in ["one", "two"].map(|report| project.start(&words(report))) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }

    // Without the line, they do.
    let project = Project::new(&[
        ("a.txt", "exec mkdir $ARG1\nsleep 2s\nrm $ARG1\n"),
        ("b.txt", "exec mkdir $ARG1\nsleep 2s\nrm $ARG1\n"),
    ]);
    project.run(&format!("run -- {}", project.path("in-use").display())).exits(1);
}
