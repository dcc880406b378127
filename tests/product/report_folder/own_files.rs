//! cdptest replaces and removes only what it wrote.

use std::fs;

use super::PASSES;
use crate::support::*;

const COVERED: &str = "navigate /p.html\nscreenshot shot.png\n-- p.html --\n<script src=a.js></script>\n-- a.js --\nlet a = 1;\n";
const MINE: &str = "{\"mine\": true}";

fn plant(project: &Project, names: &[&str]) {
    names.iter().for_each(|name| project.write(&format!("{REPORT}/{name}"), MINE));
}

#[track_caller]
fn assert_kept(project: &Project, names: &[&str]) {
    names.iter().for_each(|name| assert_eq!(project.read(name), MINE, "{name}"));
}

fn folder_of_first(project: &Project) -> String {
    project.json("report.json")["scripts"][0]["folder"].as_str().unwrap().to_owned()
}

#[test]
fn a_script_gets_another_folder_where_somebodys_file_is_in_the_way() {
    for name in ["a/report.md", "a/result.json", "a/failure.png", "a"] {
        let project = Project::new(&[("a.txt", PASSES)]);
        plant(&project, &[name]);
        project.run("run").exits(0);
        let folder = folder_of_first(&project);
        assert_has(&project.read(&format!("{folder}/report.md")), "echo fine");
        project.run("run --no-html").exits(0);
        assert_eq!(folder_of_first(&project), folder);
        assert_kept(&project, &[name]);
    }
}

#[test]
fn a_file_that_somebody_has_changed_is_theirs() {
    let project = Project::new(&[("a.txt", COVERED), ("gone.txt", PASSES)]);
    project.run("run").exits(0);
    let changed = ["a/report.md", "gone/commands.log", "lcov.info"];
    plant(&project, &changed);
    project.run("report").exits(4).says("has been changed since");
    fs::remove_file(project.path("gone.txt")).unwrap();
    project.write("a.txt", PASSES);
    project.run("run").exits(0);
    assert_kept(&project, &changed);
    assert_eq!(project.json("report.json")["earlier_scripts"], serde_json::json!([]));
    assert!(!project.report_path("a/shot.png").exists());
}

#[test]
fn files_that_are_added_later_outlast_every_command() {
    let project = Project::new(&[("a.txt", PASSES)]);
    project.run("run --report-dir part").exits(0);
    project.run("run --no-html").exits(0);
    let added = [
        "lcov.info",
        "failures.md",
        "coverage.md",
        "coverage.html",
        "coverage-total.json",
        "index.html",
        "style.css",
        "index.md.part",
        "a/report.md.part",
        "coverage.files/notes.html",
    ];
    plant(&project, &added);
    for words in ["run --no-html", "report", "merge part --no-html"] {
        project.run(words).exits(0);
    }
    project.run("run").exits(4).says("style.css was not written by cdptest");
    project.write("a.txt", "exists missing\n");
    project.run("run --no-html").exits(4).says("failures.md was not written by cdptest");
    assert_eq!(project.statuses(), "a:failed");
    assert_kept(&project, &added);
}

#[test]
fn a_file_in_place_of_a_scripts_old_folder_stays() {
    let project = Project::new(&[("a.txt", PASSES)]);
    project.run("run").exits(0);
    fs::remove_dir_all(project.report_path("a")).unwrap();
    plant(&project, &["a", "coverage.files"]);
    project.run("run").exits(0);
    assert_kept(&project, &["a", "coverage.files"]);
}

#[test]
fn a_picture_takes_the_next_free_name() {
    let project = Project::new(&[("a.txt", "screenshot shot.png\n")]);
    plant(&project, &["a/shot.png"]);
    (0..2).for_each(|_| drop(project.run("run --verbose").exits(0).says("/a/shot-2.png")));
    assert_kept(&project, &["a/shot.png"]);
}

/// An upload drops the hidden files. A ledger may also hold bare names, and the top have none.
#[test]
fn a_folder_without_checksums_is_used_again_and_leaves_nothing_stale() {
    for keeps_names in [false, true] {
        let failing = COVERED.replace("shot.png\n", "shot.png\nexists missing\n");
        let project = Project::new(&[("a.txt", &failing)]);
        project.run("run --retries 1").exits(1);
        for (name, content) in project.report_files() {
            if name.ends_with(".cdptest-files") && keeps_names {
                let text = String::from_utf8(content).unwrap();
                let names = text.lines().filter_map(|line| line.split_once('\t'));
                let names = String::from_iter(names.flat_map(|(_, name)| [name, "\n"]));
                fs::write(project.report_path(&name), names).unwrap();
            } else if name.contains(".cdptest") {
                fs::remove_file(project.report_path(&name)).unwrap();
            }
        }
        plant(&project, &["a/notes.md", "index-2.md"]);
        project.write("a.txt", PASSES);
        project.run("run --no-html --coverage=off").exits(0).says("1 script");
        let files = project.report_files().into_iter().map(|(name, _)| name);
        assert_eq!(
            Vec::from_iter(files.filter(|name| !name.contains(".cdptest"))).join(" "),
            "a/commands.log a/notes.md a/report.md a/result.json index-2.md index.md report.json"
        );
    }
}

#[test]
fn the_state_folder_loses_nobodys_file() {
    let project = Project::new(&[
        ("a.txt", "serial yarn\nstate save package\n"),
        ("package.json", MINE),
        ("yarn.lock", MINE),
    ]);
    project
        .run("run --state-dir .")
        .exits(1)
        .says("package.json is not a state that cdptest saved");
    assert_eq!([project.text("package.json"), project.text("yarn.lock")], [MINE; 2]);
}

#[test]
fn a_killed_accept_leaves_no_part_of_a_file() {
    let project =
        Project::new(&[("a.txt", "navigate data:text/html,Text\nscreenshot-compare body p.png\n")]);
    project.run("run");
    // The system ends a process that writes past this limit.
    let killed = super::with_file_limit(&project, "", 1, "accept").ran();
    assert_eq!(killed.code, None, "{}", killed.printed);
    let files = || fs::read_dir(project.path("baselines/a")).unwrap().count();
    eventually("the part is gone", || files() == 0);
    project.run("accept").exits(0).says("1 accepted");
    assert_eq!(files(), 1);
}
