//! What the index says beyond the verdict: changes, things worth checking, gates and rates.

use serde_json::{Value, json};

use crate::support::*;

const PASSES: &str = "exists .\n";
const FAILS: &str = "exists missing\n";

/// The names in each list of the comparison.
fn changes(project: &Project) -> Value {
    let record = project.json("report.json");
    let names = |list: &str| {
        let positions = record["comparison"][list].as_array().unwrap().iter();
        Vec::from_iter(
            positions.map(|at| &record["scripts"][at.as_u64().unwrap() as usize]["name"]),
        )
    };
    json!([
        names("newly_failing"),
        names("fixed"),
        names("new"),
        record["comparison"]["gone"],
        names("slower")
    ])
}

#[test]
fn a_run_is_compared_with_the_folders_last_or_with_a_named_one() {
    let project =
        Project::new(&[("breaks.txt", PASSES), ("mended.txt", FAILS), ("same.txt", FAILS)]);
    ["gone.txt", "slows.txt"].iter().for_each(|name| project.write(name, PASSES));
    project.run("run --json first.json").exits(1);
    assert_has(&project.read("index.md"), "No comparison");

    std::fs::remove_file(project.path("gone.txt")).unwrap();
    for (name, script) in
        [("breaks", FAILS), ("mended", PASSES), ("new", PASSES), ("slows", "sleep 3s\n")]
    {
        project.write(&format!("{name}.txt"), script);
    }
    let expected = json!([["breaks"], ["mended"], ["new"], ["gone"], ["slows"]]);
    project.run("run").exits(1);
    assert_eq!(changes(&project), expected);
    assert_has(
        &project.read("index.md"),
        "**1 ×** Newly failing\n\n- FAIL [breaks](breaks/report.md)",
    );

    project.run("run --previous first.json").exits(1);
    assert_eq!(changes(&project), expected);
    project.run("run same.txt").exits(1);
    assert_eq!(changes(&project), json!([[], [], [], [], []]));
}

#[test]
fn a_missing_or_garbled_previous_run_is_no_comparison() {
    let project = Project::new(&[
        ("a.txt", PASSES),
        ("garbled", "{\"scripts\": ["),
        ("newer", r#"{"format_version": 99}"#),
    ]);
    for file in ["absent", "garbled", "newer", "/dev/zero"] {
        project.run(&format!("run --previous {file}")).exits(0);
        assert!(project.json("report.json")["comparison"].is_null());
    }
}

#[test]
fn the_processes_of_one_nextest_run_share_a_comparison_and_a_summary_but_no_gate() {
    let project = Project::new(&[("a.txt", PASSES), ("b.txt", PASSES)]);
    project.run("run").exits(0);
    project.write("a.txt", FAILS);
    for (script, code) in [("a.txt", 1), ("a.txt", 1), ("b.txt", 0)] {
        let mut run = project.command(&format!("run {script} --summary summary.md --fail-under 0"));
        run.env("NEXTEST_RUN_ID", "one").ran().exits(code);
    }
    assert_eq!(changes(&project), json!([["a"], [], [], [], []]));
    let summary = project.text("summary.md");
    assert!(
        summary.matches("## cdptest").count() == 1
            && summary.contains("2 scripts: 1 passed, 1 failed")
    );
}

#[test]
fn what_is_worth_checking_and_what_is_not_claimed_are_said() {
    let project = Project::new(&[
        ("idle.txt", "echo\n? exists missing\n[short] exists .\n"),
        ("denies.txt", "! exec false\n"),
        ("sources.txt", "source lib\n-- lib --\nexists .\n"),
        ("later.txt", "skip 'not yet'\n"),
        ("drafts/a.txt", FAILS),
    ]);
    project.run("run --exclude drafts --exclude darfts").exits(0);
    for part in [
        "**1 ×** Passed, but checks nothing\n\n- PASS [idle](idle/report.md)\n",
        "**1 ×** Filters that matched nothing\n\n- “--exclude darfts”\n",
        "Filters left out 1 script.\n\n**1 ×** Skipped\n\n- SKIP [later](later/report.md): not yet\n",
        "- Setting: `exclude = drafts`",
    ] {
        assert_has(&project.read("index.md"), part);
    }
    project.command("run denies.txt --exclude darfts").env("GITHUB_SHA", "0123abc").ran().exits(0);
    let index = project.read("index.md");
    assert!(
        index.contains("Only these paths were searched: denies.txt")
            && index.contains("Commit: `0123abc`")
    );
    assert_lacks(&index, "Worth checking");
}

#[test]
fn a_gate_decides_the_exit_code_and_failures_stay_failures() {
    let project = Project::new(&[
        ("a.txt", PASSES),
        ("b.txt", PASSES),
        ("c.txt", FAILS),
        ("d.txt", "skip\n"),
    ]);
    project
        .run("run --fail-under 66.6")
        .exits(0)
        .says("failed: 4 scripts")
        .says("gate: 66.66% passed, and 66.6% must pass.");
    assert_eq!(project.statuses(), "a:passed b:passed c:failed d:skipped");
    assert_has(
        &project.read("index.html"),
        "<div class=\"verdict failed\">\n  <h1>Failed, but within the gate",
    );
    project.run("run --fail-under 67%").exits(1);
    assert_has(&project.read("index.md"), "Exit code 1: the gate was missed.");
    project.run("run d.txt --fail-under 0").exits(1).says("Nothing was scored");
    project.run("run --fail-under NaN").exits(2).says("`NaN` is not a percentage");
}

#[test]
fn repeating_gives_a_failure_rate_and_keeps_the_first_failure() {
    let script = "exec sh -c 'echo x >> \"$0\"; wc -l < \"$0\"' $ARG1\nset ROUND\nscreenshot round-$ROUND.png\necho $ROUND\n! stdout '^[24]$'\n";
    let project =
        Project::new(&[("flaky.txt", script), ("steady.txt", PASSES), ("later.txt", "skip\n")]);
    let ran =
        project.run(&format!("run --repeat 5 -- {}", project.path("count").display())).exits(1);
    ran.says("failed 2 of 5 rounds: 40%, likely between 11.8% and 76.9%");
    assert_eq!(project.statuses(), "flaky:failed later:skipped steady:passed");
    let pictures = project.report_files().into_iter().map(|(name, _)| name);
    assert_eq!(
        Vec::from_iter(pictures.filter(|name| name.contains("round-"))),
        ["flaky/round-2.png"]
    );
    let index = project.read("index.md");
    assert_has(&index, "**1 ×** Flaky");
    assert_has(&index, "| `█▒▒▒▒▒▒▒▒▒···········` | 0% | 0% to 43.4% | 0 of 5 | [steady]");
    assert_has(&project.read("index.html"), r#"<rect class="interval" x="11.8%" width="65.1%""#);
}
