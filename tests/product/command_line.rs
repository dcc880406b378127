//! Arguments, settings, messages and exit codes.

use crate::server::NOBODY;
use crate::support::*;

const PASSES: &str = "echo fine\nstdout fine\n";
const NEEDS_PAGE: &str = "navigate about:blank\n";

#[test]
fn a_misspelt_command_is_shown_in_place_without_a_browser() {
    let project =
        Project::new(&[("shop/cart.txt", "navigate /\n\t! clikc button\n"), ("valid.txt", PASSES)]);
    let mistake = "shop/cart.txt:2:4: unknown command `clikc`\n   2 | \t! clikc button\n     | \t  ^^^^^\n      help: did you mean `click`?\n";
    assert_eq!(
        project.run("check").exits(2).printed,
        format!("{mistake}\n2 scripts checked: 1 invalid\n")
    );
    assert!(!project.path(REPORT).exists());
    project.run("check valid.txt").exits(0);

    project.run("run --browser missing").exits(2).says(mistake);
    assert_eq!(project.statuses(), "shop/cart:invalid valid:passed");
}

#[test]
fn a_pipe_gets_plain_lines_and_the_reports_path() {
    let project = Project::new(&[("a.txt", PASSES)]);
    let ran = project
        .run("run")
        .exits(0)
        .says("passed   a (")
        .says("passed: 1 script: 1 passed, 0 failed in ");
    assert!(ran.printed.ends_with("/target/cdptest/index.html\n") && !ran.printed.contains('\x1b'));
}

#[test]
fn no_scripts_is_a_usage_error() {
    let project = Project::new(&[("notes.md", "")]);
    project.run("run").exits(2).says("no scripts were found in .").says(".txtar");
    project.run("run missing.txt").exits(2).says("cannot read missing.txt");
    assert!(!project.path(REPORT).exists());
}

#[test]
fn a_text_file_that_is_no_script_suggests_exclude() {
    let project = Project::new(&[("a.txt", PASSES), ("site/robots.txt", "User-agent: *\n")]);
    project.run("run").exits(2).says("--exclude GLOB");
    for glob in ["robots.txt", "site", "site/*", "**/rob*"] {
        project.run(&format!("run --exclude {glob}")).exits(0);
        assert_eq!(project.json("report.json")["earlier_scripts"], serde_json::json!([]));
    }
}

#[test]
fn a_script_has_one_name_however_it_is_selected() {
    let project = Project::new(&[
        ("a/b.txtar", PASSES),
        ("a/c.cdpscript", PASSES),
        ("a/baselines/x.txt", "no"),
    ]);
    for words in ["run", "run a", "run ./a/b.txtar a/../a/c.cdpscript a"] {
        project.run(words).exits(0);
        assert_eq!(project.statuses(), "a/b:passed a/c:passed");
    }
    project.write("a/b.txt", PASSES);
    project.run("run").exits(2).says("are both named `a/b`");
}

#[test]
fn no_browser_fails_only_the_scripts_that_need_one() {
    let project = Project::new(&[("page.txt", "! navigate about:blank\n"), ("plain.txt", PASSES)]);
    project
        .run("run --browser /no/such/chrome")
        .exits(3)
        .says("cannot start the browser /no/such/chrome")
        .says("--browser PATH");
    assert_eq!(project.statuses(), "page:error plain:passed");
    project.run("run --browser /no/such/chrome plain.txt").exits(0);
}

#[test]
fn a_sandbox_that_cannot_start_names_the_flag() {
    let project = Project::new(&[("page.txt", NEEDS_PAGE)]);
    project.write_program("chrome", "echo 'No usable sandbox!' >&2; exit 1");
    project
        .run("run --browser ./chrome")
        .exits(3)
        .says("--browser-arg=--no-sandbox")
        .says("No usable sandbox!");
}

#[test]
fn an_app_that_does_not_answer_could_not_be_tested() {
    let project = Project::new(&[("page.txt", "navigate /\n")]);
    project.run(&format!("run --url {}", *NOBODY)).exits(3).says("the app does not answer");
}

#[test]
fn an_unwritable_report_folder_is_named() {
    let project = Project::new(&[("a.txt", PASSES), ("taken", "a file")]);
    project
        .run("run --report-dir taken/report")
        .exits(4)
        .says("cannot write")
        .says("taken/report")
        .says("--report-dir");
}

#[test]
fn all_skipped_is_not_a_pass() {
    let project = Project::new(&[("a.txt", "[short] skip 'too long'\nexists missing\n")]);
    project.run("run -short").exits(0).says("too long").says("nothing ran");
    assert_eq!(project.json("report.json")["verdict"], "nothing-ran");
    project.run("run").exits(1);
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_file() {
    let project = Project::new(&[
        ("suite/a.txt", "echo $BASE_URL $ARG2 $ARGC\n"),
        ("cdptest.toml", "root = 'suite'\nurl = 'http://file'\nverbose = true\njobs = 1\n"),
    ]);
    project.run("run -- x y").exits(0).says("| http://file y 2\n").says("passed   a ");
    project
        .command("run -- x y")
        .env("CDPTEST_URL", "http://variable")
        .ran()
        .says("| http://variable y");
    project
        .command("run --url http://flag -- x -v")
        .env("CDPTEST_URL", "http://variable")
        .ran()
        .says("| http://flag -v");
    project.run("run --serve suite -- x y").says("| http://127.0.0.1:");
}

#[test]
fn a_bad_setting_names_its_place() {
    let project = Project::new(&[("a.txt", PASSES)]);
    project.run("run --timeout 5").exits(2).says("--timeout: `5` is not a duration");
    project.run("run --url localhost:3000").exits(2).says("like http://localhost:3000");
    project.run("run --url http://a --serve .").exits(2).says("--url and --serve both give");
    project.run("run --serve missing").exits(2).says("cannot serve missing");
    project.run("run --jbos 2").exits(2).says("--jobs");
    project.command("run").env("CDPTEST_JOBS", "0").ran().exits(2).says("CDPTEST_JOBS: `0` is not");
    project.write("cdptest.toml", "jobs = 1\nreport_dir = 'x'\n");
    project
        .run("run")
        .exits(2)
        .says("cdptest.toml:2: report_dir: there is no such option; did you mean `report-dir`?");
}

#[test]
fn the_scripts_deadline_is_not_a_no() {
    let project = Project::new(&[("a.txt", "! exec sh -c 'echo begun; sleep 600'\n")]);
    project
        .run("run --script-timeout 2s")
        .exits(1)
        .says("a.txt:1: the script ran past its limit of 2s");
    assert_has(&project.read("a/commands.log"), "[stdout]\nbegun\n");
}

#[test]
fn jobs_is_how_many_run_at_a_time() {
    let project = Project::new(&[]);
    let shared = project.path("").display().to_string();
    let meet = |own, other| {
        format!(
            "mkdir {shared}/{own}\nexec sh -c 'until [ -e {shared}/{other} ]; do sleep 0.01; done'\n"
        )
    };
    project.write("a.txt", meet("a", "b"));
    project.write("b.txt", meet("b", "a"));
    project.run("run --jobs 1 --script-timeout 1s").exits(1);
    assert_eq!(project.statuses(), "a:failed b:passed");
    ["a", "b"].iter().for_each(|name| std::fs::remove_dir(project.path(name)).unwrap());
    project.run("run --jobs 2").exits(0);
}

#[test]
fn help_explains_subcommands_and_script_commands() {
    let project = Project::new(&[]);
    project.run("help").exits(0).says("  check ").says("  wait-visible ");
    project.run("help run").exits(0).says("--script-timeout");
    project.run("help goto").exits(0).says("navigate PATH");
    project.run("help clikc").exits(2).says("did you mean `click`?");
    project.run("").exits(2).says("run");
}

#[test]
fn commands_added_from_rust_can_be_listed_for_check() {
    let listed = "added-command = ['seed COUNT [NAME]']\nadded-condition = ['feature']\n";
    let project =
        Project::new(&[("a.txt", "seed 1\n[feature:x] seed 1 a\n"), ("b.txt", "! seed\nsed 1\n")]);
    project.run("check a.txt").exits(2).says("unknown command `seed`");
    project.write("cdptest.toml", listed);
    project.run("check a.txt").exits(0);
    project
        .run("check b.txt")
        .exits(2)
        .says("usage: seed COUNT [NAME]")
        .says("did you mean `seed`?");
    project.run("run a.txt").exits(2).says("`seed` is added from Rust");
}
