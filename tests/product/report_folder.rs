//! What the report folder keeps, drops and refuses.

mod at_once;
mod full_disk;
mod own_files;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::support::*;

const PASSES: &str = "echo fine\n";

fn earlier(project: &Project) -> String {
    statuses(&project.json("report.json")["earlier_scripts"])
}

/// cdptest, after the shell code `setup`, unable to write past `blocks` of 512 bytes in any file.
fn with_file_limit(project: &Project, setup: &str, blocks: usize, words: &str) -> Command {
    let (plain, mut shell) = (project.command(words), Command::new("sh"));
    shell.args(["-c", &format!("{setup} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" \"$@\"")]);
    shell.arg(plain.get_program()).args(plain.get_args()).current_dir(project.path(""));
    shell.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

#[test]
fn a_filtered_run_keeps_the_other_scripts_evidence_outside_its_verdict() {
    let project =
        Project::new(&[("a.txt", PASSES), ("a/b.txt", "screenshot kept.png\nexists missing\n")]);
    project.run("run").exits(1);
    let evidence = || {
        project
            .report_files()
            .into_iter()
            .filter(|(name, _)| name.starts_with("a/b/"))
            .collect::<Vec<_>>()
    };
    let before = evidence();

    project.run("run a.txt").exits(0);
    assert!(before.iter().any(|(name, _)| name == "a/b/kept.png") && evidence() == before);
    assert_eq!((project.statuses(), earlier(&project)), ("a:passed".into(), "a/b:failed".into()));
    assert_eq!(project.json("report.json")["verdict"], "passed");
    assert_has(&project.read("index.md"), "## From an earlier run");
    assert_has(&project.read("index.html"), r#"href="a/b/report.html""#);
}

#[test]
fn a_rerun_clears_only_what_cdptest_wrote_and_a_full_run_drops_what_is_gone() {
    let project = Project::new(&[
        ("a.txt", "screenshot old/shot.png\n"),
        ("gone/b.txt", PASSES),
        ("c.txt", PASSES),
    ]);
    project.run("run").exits(0);
    project.write(&format!("{REPORT}/a/mine.png"), "");
    project.write("a.txt", PASSES);
    fs::remove_file(project.path("gone/b.txt")).unwrap();

    project.run("run a.txt").exits(0);
    assert_eq!(earlier(&project), "c:passed gone/b:passed");
    project.run("run --exclude c.txt").exits(0);
    assert_eq!(earlier(&project), "c:passed");
    assert_eq!(
        ["a/mine.png", "a/old", "gone"].map(|name| project.report_path(name).exists()),
        [true, false, false]
    );
}

#[test]
fn a_report_folder_hides_no_script_and_adds_none() {
    let project = Project::new(&[
        ("x/a.txt", "echo\n"),
        ("y/b.txt", "navigate about:blank\nexists no\n"),
        ("y/typo.txt", "clikc\n"),
        ("out/notes.txt", "Some notes\n"),
    ]);
    for _ in 0..2 {
        let mut inside = project.command("run --report-dir .");
        inside.current_dir(project.path("y")).ran().exits(2).says("2 scripts");
    }
    assert!(project.path("y/b/page.txt").exists());
    project.run("run x --report-dir out").exits(0);
    project.write("out/later.txt", PASSES);
    project.run("run").exits(2);
    assert_eq!(project.statuses(), "out/later:passed x/a:passed y/b:failed y/typo:invalid");
}

#[test]
fn somebody_elses_index_is_not_replaced() {
    let project = Project::new(&[("a.txt", PASSES), ("site/index.html", "mine")]);
    project.run("run --report-dir site").exits(4).says("index.html was not written by cdptest");
    assert_eq!(fs::read_dir(project.path("site")).unwrap().count(), 1);
}

#[test]
fn a_file_that_cannot_be_written_is_named_and_the_rest_are_written() {
    let project = Project::new(&[("a.txt", PASSES)]);
    project.run("run").exits(0);
    fs::remove_file(project.report_path("a/report.html")).unwrap();
    fs::create_dir(project.report_path("a/report.html")).unwrap();
    project.run("run").exits(4).says("a/report.html");
    let record = project.json("report.json");
    assert!(record["exit_code"] == 4 && record["verdict"] == "failed");
    assert_has(&project.read("a/report.md"), "echo fine");
}

#[test]
fn a_garbled_index_is_replaced_and_a_newer_one_is_not() {
    let project = Project::new(&[("a.txt", PASSES)]);
    project.run("run").exits(0);
    project.write(&format!("{REPORT}/report.json"), "{");
    project.run("report").exits(2).says("cannot read");
    project.run("run").exits(0);
    project.write(&format!("{REPORT}/report.json"), r#"{"format_version": 99}"#);
    project.run("run").exits(4).says("newer cdptest");
}

#[test]
fn similar_names_get_distinct_folders_that_are_the_same_on_each_run() {
    // The extensions let a disk that ignores case hold both scripts.
    let project = Project::new(&[("a+b.txt", PASSES), ("a=b.txt", PASSES), ("A+B.txtar", PASSES)]);
    let folders = |words| {
        project.run(words).exits(0);
        let scripts = project.json("report.json")["scripts"].as_array().unwrap().clone();
        scripts
            .iter()
            .map(|script| script["folder"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let first = folders("run");
    assert_eq!(first.iter().map(|folder| folder.to_lowercase()).collect::<BTreeSet<_>>().len(), 3);
    assert_eq!(first[1..], ["a+b", "a=b"]);
    assert_eq!(folders("run A+B.txtar"), first[..1]);
    fs::remove_dir_all(project.path(REPORT)).unwrap();
    assert_eq!(folders("run a=b.txt A+B.txtar a+b.txt"), first);
}

#[test]
fn long_and_awkward_names_give_short_legal_paths_and_are_shown_in_full() {
    let long = "é".repeat(120);
    let project = Project::new(&[
        (&format!("{long}.txt"), &format!("screenshot {long}.png\n")),
        ("what: now?.txt", "screenshot a:b?.png\n"),
    ]);
    project.run("run").exits(0);
    let files = project.report_files();
    assert_eq!(files.iter().filter(|(name, _)| name.ends_with(".png")).count(), 2);
    for (name, _) in files {
        assert!(name.len() < 140 && !name.contains([':', '?']), "{name}");
    }
    let index = project.read("index.html");
    for name in
        [&format!(">{long}<"), &format!("screenshot {long}.png"), ">what: now?<", "a:b?.png"]
    {
        assert_has(&index, name);
    }
}

#[test]
fn runs_at_the_same_time_lose_no_update() {
    let project = Project::new(&[]);
    (0..8).for_each(|number| project.write(&format!("{number}.txt"), PASSES));
    let start = |number| {
        project
            .command(&format!("run {number}.txt"))
            .env("NEXTEST_RUN_ID", "one")
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in (0..8).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(project.json("report.json")["summary"]["passed"], 8);
}

/// The stored folder must stay as the release of that format wrote it.
#[test]
fn format_version_1_opens_whole() {
    let project = Project::new(&[]);
    project.copy(&fixture("formats/1"), REPORT);
    project.run("report").exits(0);
    assert_has(&project.read("index.md"), "1 script: 0 passed, 1 failed");
    assert_has(&project.read("index.md"), "- PASS [sign-in](sign-in/report.md)");
    assert_has(&project.read("cart/free-shipping-fails-on-purpose/report.md"), "actual: 4.50");
    assert_has(&project.read("failures.md"), "actual: 4.50");
    assert_has(&project.read("sign-in/report.html"), "signing in with [redacted:SHOP_PASSWORD]");
}

#[test]
fn format_version_1_opens_with_its_evidence_attempts_coverage_and_baselines() {
    let project = Project::new(&[("other.txt", "echo\n")]);
    project.copy(&fixture("formats/1-evidence"), "");
    project.run("merge report").exits(1).says("1 passed, 1 failed, 1 flaky");
    assert_has(&project.read("total/failure.md"), "404 GET");
    assert_has(&project.read("retried/attempt-1/failure.md"), "no match in stderr");
    assert_has(&project.read("lcov.info"), "DA:2,0");
    // Only its stamp tells that this file is ours.
    project.run("run").exits(0);
    project.run("accept --prune").exits(0).says("removed  baselines/heading/heading.png");
}
