//! What one script leaves: its log, pictures and coverage.

use serde_json::json;

use crate::support::*;

const TALL_PAGE: &str = "-- page.html --\n<!doctype html><body style='margin: 0; height: 3000px'>\
    <p id=box style='position: absolute; margin: 0; left: 4px; top: 2000px; width: 200px; height: 50px; background: red'></p>";

#[test]
fn screenshots_show_the_whole_page_or_one_element() {
    let script = "navigate /page.html\nscreenshot\nstdout '/a/0001.png$'\nscreenshot-sel '#box'\nscreenshot-sel --padding 10 '#box' more/padded.png\nscreenshot-sel body 0001.png\n";
    let project = Project::new(&[("a.txt", &format!("{script}{TALL_PAGE}"))]);
    project.run("run").exits(0);
    let (red, white) = ([255, 0, 0], [255, 255, 255]);

    let whole = Picture::read(&project, "a/0001.png");
    assert!(whole.size == (1280, 3000) && whole.at(4, 2000) == red && whole.at(4, 1999) == white);
    let element = Picture::read(&project, "a/sel-0002.png");
    assert!(element.size == (200, 50) && element.at(0, 0) == red && element.at(199, 49) == red);
    let padded = Picture::read(&project, "a/more/padded.png");
    assert!(padded.size == (214, 70) && padded.at(4, 10) == red && padded.at(3, 9) == white);
    assert_eq!(Picture::read(&project, "a/0001-2.png").at(4, 2000), red);
}

#[test]
fn blur_leaves_no_trace_of_the_text_and_is_undone() {
    let script = "navigate /page.html\nscreenshot plain.png\nscreenshot one.png --blur p --blur .absent\nscreenshot again.png\n\
                  eval 'text.innerHTML = \"<b>other</b> words 😀\"'\nscreenshot --blur p two.png\n\
                  -- page.html --\n<style>#text { color: red !important }</style><p id=text style='height: 30px'>first</p>";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(0);
    let [plain, one, again, two] = ["plain", "one", "again", "two"]
        .map(|name| Picture::read(&project, &format!("a/{name}.png")).bytes);
    assert!(one == two && one != plain && again == plain);
}

#[test]
fn a_failure_is_pictured_and_recorded_with_its_place() {
    let script = "# A box.\n#\n# It is **red**.\nnavigate /page.html\neval void scrollTo(0, 2000)\n[short] echo\n\n# It is counted.\ntimeout 100ms\ncount p\nstdout 1\nstdout 2\n# Not reached.\necho\n";
    let project = Project::new(&[("a.txt", &format!("{script}{TALL_PAGE}"))]);
    project.run("run").exits(1);

    let picture = Picture::read(&project, "a/failure.png");
    assert!(picture.size == (1280, 720) && picture.at(4, 0) == [255, 0, 0]);
    let record = project.json("a/result.json");
    let failure = &record["failures"][0];
    assert_eq!(
        json!([failure["line"], failure["text"], failure["expected"], failure["actual"]]),
        json!([12, "stdout 2", "a match for `2`", "1\n"])
    );
    assert_eq!(
        json!([record["sections"][0]["title"], record["sections"][0]["prose"]]),
        json!(["A box.", "It is **red**."])
    );

    let times = regex::Regex::new(r"\(\d+\.\d{3}s\)").unwrap();
    let expected = "# A box. (T)\n> navigate /page.html\n> eval void scrollTo(0, 2000)\n[stdout]\nnull\n> [short] echo\n[condition not met]\n\
                    # It is counted. (T)\n> timeout 100ms\n> count p\n[stdout]\n1\n[read again for 100ms]\n> stdout 1\nmatched: 1\n> stdout 2\n[failed]\n\
                    a.txt:12: no match in stdout\n";
    assert_has(&times.replace_all(&project.read("a/commands.log"), "(T)"), expected);
    assert_has(&project.read("a/report.html"), "<strong>red</strong>");
    assert_has(&project.read("a/report.md"), "![The page at the moment of failure](failure.png)");
}

#[test]
fn coverage_counts_lines_functions_and_rules_across_pages() {
    let script = "navigate /page.html\neval pick(true)\nnavigate /page.html\neval pick(true)\nnavigate /plain.html\n\
                  -- page.html --\n<link rel=stylesheet href=app.css><script src=app.js></script><script>let a;</script><script>let b;\nlet c;</script><p>\n\
                  -- plain.html --\n<p>\n\
                  -- app.css --\np { color: red }\nh1 { color: blue }\n\
                  -- app.js --\n// 😀😀\nfunction pick(first) {\n  if (first) {\n    return 1;\n  }\n\n  return 2;\n}\nfunction unused() {\n  return 3;\n}\n";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(0);
    let coverage = project.json("a/coverage.json");
    let scripts = coverage["scripts"].as_object().unwrap();
    let names: Vec<_> = scripts.keys().map(|url| url.rsplit('/').next().unwrap()).collect();
    assert_eq!(names, ["app.js", "page.html", "page.html (2)"]);

    let app = scripts.values().next().unwrap();
    assert_eq!(
        ["2", "4", "6", "7", "10"].map(|line| app["lines"][line].as_u64()),
        [Some(2), Some(2), None, Some(0), Some(0)]
    );
    let summary = |function: &serde_json::Value| {
        json!([
            function["name"],
            function["start_line"],
            function["end_line"],
            function["hit_count"]
        ])
    };
    let functions: Vec<_> = app["functions"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(json!(functions), json!([["", 1, 11, 2], ["pick", 2, 8, 2], ["unused", 9, 11, 0]]));

    let sheet = &coverage["css"][0];
    assert!(sheet["url"].as_str().unwrap().ends_with("/app.css"));
    assert_eq!(json!([sheet["used_bytes"], sheet["total_bytes"]]), json!([16, 36]));
}

#[test]
fn coverage_is_nearly_empty_without_scripts_and_can_be_turned_off() {
    let project = Project::new(&[("a.txt", "navigate /page.html\n-- page.html --\n<p>")]);
    project.run("run").exits(0);
    assert_eq!(
        project.json("a/coverage.json").as_object().unwrap().keys().collect::<Vec<_>>(),
        ["name", "timestamp"]
    );
    for (name, value) in [
        ("CDPTEST_COVERAGE", "0"),
        ("CDPTEST_COVERAGE", "off"),
        ("CDPSCRIPTTEST_COVERAGE", "FALSE"),
    ] {
        project.command("run").env(name, value).ran().exits(0);
        assert!(!project.report_path("a/coverage.json").exists());
    }
}
