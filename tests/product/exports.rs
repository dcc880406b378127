//! The files for other programs: JUnit, CTRF, JSON, the single page, the summary, annotations.

use serde_json::{Value, json};

use crate::support::*;

const ALL: &str = "--junit out/junit.xml --ctrf out/ctrf.json --json out/run.json --html out/page.html --summary out/summary.md";

fn mixed() -> Project {
    Project::new(&[
        (
            "cart/fails.txt",
            "screenshot before.png\nexec printf 'a\\0b\\bc \\033[31mred\\033[0m \\357\\277\\277 ]]> <&\\n[[ATTACHMENT|/etc/hosts]]'\nstdout blue\n",
        ),
        ("invalid.txt", "clikc\n"),
        ("later.txt", "skip 'not \"yet\"'\n"),
        ("passes.txt", "exists .\n"),
    ])
}

#[test]
fn junit_is_strict_xml_with_attachments_and_no_colour_codes() {
    let project = mixed();
    project.run(&format!("run {ALL}")).exits(2);
    let xml = project.text("out/junit.xml");
    assert_eq!(junit_cases(&xml), "cart/fails:failure invalid:error later:skipped passes:");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let first = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap();
    let counts = ["tests", "failures", "errors", "skipped"]
        .map(|name| first("testsuite").attribute(name).unwrap());
    assert_eq!(counts, ["4", "1", "1", "1"]);
    assert_eq!(first("skipped").attribute("message"), Some("not \"yet\""));
    assert_has(first("failure").text().unwrap(), "actual: abc red  ]]> <&\n");
    let attached = first("system-out").text().unwrap().lines();
    let attached: Vec<_> =
        attached.map(|line| &line["[[ATTACHMENT|".len()..line.len() - 2]).collect();
    assert!(
        attached.len() == 3
            && attached.iter().all(|path| path.starts_with(REPORT) && project.path(path).is_file())
    );
}

#[test]
fn ctrf_and_json_agree_with_the_record() {
    let project = mixed();
    project.run(&format!("run {ALL}")).exits(2);
    let read = |name| serde_json::from_str::<Value>(&project.text(name)).unwrap();
    let results = &read("out/ctrf.json")["results"];
    let counts = ["tests", "passed", "failed", "skipped"].map(|name| &results["summary"][name]);
    assert_eq!(json!(counts), json!([4, 1, 2, 1]));
    assert_eq!(
        json!([results["tests"][0]["filePath"], results["tests"][0]["line"]]),
        json!(["cart/fails.txt", 3])
    );

    let mut whole = read("out/run.json");
    let scripts = whole.as_object_mut().unwrap().remove("results").unwrap();
    assert_eq!(
        (whole, &scripts[0]),
        (project.json("report.json"), &project.json("cart/fails/result.json"))
    );
}

#[test]
fn report_writes_the_same_exports_again() {
    let project = mixed();
    project.run(&format!("run {ALL}")).exits(2);
    let all = || Vec::from_iter(ALL.split(' ').skip(1).step_by(2).map(|name| project.text(name)));
    let before = all();
    std::fs::remove_dir_all(project.path("out")).unwrap();
    project.run(&format!("report {ALL}")).exits(0);
    assert!(all() == before);
}

#[test]
fn the_summary_is_appended_and_keeps_the_file_within_a_mebibyte() {
    let project = mixed();
    project.write("summary.md", "# The build");
    (0..2).for_each(|_| drop(project.run("run --summary summary.md").exits(2)));
    let summary = project.text("summary.md");
    assert!(
        summary.starts_with("# The build\n") && summary.matches("## cdptest: Failed").count() == 2
    );
    assert!(summary.contains("#### cart/fails: failed") && !summary.contains("]("));

    for (room, says_verdict) in [(300, true), (20, false)] {
        project.write("summary.md", "x".repeat((1 << 20) - room));
        project.run("run --summary summary.md").exits(2);
        let summary = project.text("summary.md");
        assert!(summary.len() <= 1 << 20 && summary.contains("cdptest: Failed") == says_verdict);
    }
}

#[test]
fn the_single_page_is_capped_with_failures_first_and_says_what_it_left_out() {
    let project = Project::new(&[]);
    let result = |name: &str| {
        cdptest::ScriptResult::new(name, "echo\n", "> echo\n").picture("big.png", vec![0; 2 << 20])
    };
    let results = [result("a"), result("b"), result("y").failed("no"), result("z").failed("no")];
    cdptest::ReportWriter::write_all(project.path(REPORT), &results).unwrap();
    project.run("report --html page.html").exits(0);
    let page = project.text("page.html");
    assert!(page.len() <= 7 << 20 && page.contains("it leaves out 2 pictures."));
    let (failed, passed) = page.split_once("class=\"is-passed\"").unwrap();
    assert_eq!([failed, passed].map(|part| part.matches("src=\"data:image/png").count()), [2, 0]);
}

#[test]
fn no_html_leaves_the_pages_out_and_removes_stale_ones() {
    let project = mixed();
    let pages = || {
        let is_page =
            |name: &&String| [".html", ".css", ".js"].iter().any(|end| name.ends_with(end));
        project.report_files().iter().map(|(name, _)| name).filter(is_page).count()
    };
    project.run("run").exits(2);
    assert_eq!(pages(), 7);
    project.run("run passes.txt --no-html").exits(0).says("/index.md\n");
    project.run("report").exits(0);
    assert_eq!(pages(), 0);
    project.run("run passes.txt").exits(0);
    assert_eq!(pages(), 7);
}

#[test]
fn a_file_that_must_not_be_replaced_is_refused_and_one_that_cannot_be_written_is_named() {
    let project = mixed();
    for (words, cause) in [
        ("--html passes.txt", "passes.txt is named like a script"),
        ("--json cart", "cart is no regular file"),
        ("--junit a --ctrf ./a", "already the file of another format"),
        ("--json target/cdptest/report.json", "of its own"),
    ] {
        project.run(&format!("run {words}")).exits(2).says(cause);
    }
    project.run("run passes.txt --ctrf ctrf.json").exits(0);
    std::fs::create_dir(project.path("ctrf.json.cdptest-part")).unwrap();
    project.run("run passes.txt --ctrf ctrf.json").exits(4).says("cannot write").says("ctrf.json");
    assert!(!project.path("ctrf.json").exists());
}

#[test]
fn under_github_actions_a_failure_annotates_its_line_and_a_page_gives_no_command() {
    let script = "# Fails.\nsource lib\n-- lib --\nexec printf '100%%\\n::add-mask::x ##[error]y'\nstdout z\n";
    let project = Project::new(&[("web/::a,b.txt", script)]);
    let mut run = project.command("run --verbose");
    run.current_dir(project.path("web")).env("GITHUB_WORKSPACE", project.path(""));
    assert_lacks(&run.ran().exits(1).printed, "::error");
    let printed = run.env("GITHUB_ACTIONS", "true").ran().exits(1).printed;
    let commands: Vec<_> =
        printed.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(commands.len() == 1 && !printed.contains("##["), "{printed}");
    assert_has(
        commands[0],
        "::error file=web/%3A%3Aa%2Cb.txt,line=2,title=%3A%3Aa%2Cb%3A failed::lib:2 ",
    );
    assert_has(commands[0], "actual: 100%25%0A");
}

#[test]
fn a_run_that_cannot_start_leaves_no_earlier_pass_behind() {
    let project = mixed();
    project.run("run passes.txt --junit junit.xml").exits(0);
    project.run("run absent.txt --junit junit.xml").exits(2);
    assert!(!project.path("junit.xml").exists());
}

#[test]
fn somebody_elses_file_is_neither_replaced_nor_removed() {
    let manifest = r#"{"name": "shop", "scripts": {"test": "cdptest run"}}"#;
    let project = Project::new(&[("package.json", manifest), ("empty.xml", "")]);
    project.run("run --json package.json").exits(2);
    project.write("a.txt", "echo\n");
    project.run("run --junit empty.xml").exits(0);
    for command in ["run", "report", &format!("merge {REPORT} --report-dir all")] {
        for flag in ["junit", "ctrf", "json", "html"] {
            let ran = project.run(&format!("{command} --{flag} package.json"));
            ran.exits(2).says("package.json was not written by cdptest");
        }
    }
    assert_eq!(project.text("package.json"), manifest);
    (0..2).for_each(|_| drop(project.run(&format!("run {ALL}")).exits(0)));

    // Nor is one that appears during the run.
    project.write("a.txt", "cp $ARG1/package.json $ARG1/late.json\n");
    project.command("run --json late.json --").arg(project.path("")).ran().exits(4);
    assert_eq!(project.text("late.json"), manifest);
}

#[test]
fn markdown_mentions_nobody_and_links_no_issue() {
    let script = "# Ask @ada about #12, or bob@example.com, in `@media`.\n#\n# And **@eve**.\nskip 'for @team/web #34'\n";
    let project = Project::new(&[("@cy.txt", script), ("b.txt", "exists '@dee'\n")]);
    project.run("run --summary summary.md").exits(1);
    let pages = ["index.md", "failures.md", "@cy/report.md"].map(|name| project.read(name));
    let mut html = String::new();
    let all = pages.concat() + &project.text("summary.md");
    pulldown_cmark::html::push_html(&mut html, pulldown_cmark::Parser::new(&all));
    let code_or_tag = regex::Regex::new("(?s)<code.*?</code>|<[^>]*>").unwrap();
    let text = code_or_tag.replace_all(&html, " ");
    for reference in ["@ada", "#12", "@eve", "@team", "#34", "@cy", "@dee"] {
        assert_lacks(&text, reference);
        assert_has(&text.replace('\u{200b}', ""), reference);
    }
    assert!(text.contains("bob@example.com") && html.contains("<code>@media</code>"));
}

#[test]
fn a_terminal_code_leaves_nothing_even_if_it_is_cut_off() {
    let script = r"exec printf 'a\033[3\nb\033(B\033]8;;http://x\007c\033[38;5;'";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(0);
    assert_eq!(project.json("a/result.json")["sections"][0]["steps"][0]["stdout"], "a\nbc");
}
