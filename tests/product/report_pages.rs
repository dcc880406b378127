//! The Markdown and HTML pages.

use std::fs;

use crate::support::*;

const HOSTILE: &str =
    "</script></pre></details><img src=x onerror=alert(1)> ``` [x](javascript:alert(1)) ]]>";

#[test]
fn report_draws_the_same_bytes_again_from_the_records() {
    let project = Project::new(&[
        ("a.txt", "# Fails.\nscreenshot\nexists missing\n"),
        ("b/c.txt", "skip\n"),
        ("d.txt", "clikc\n"),
    ]);
    project.run("run").exits(2);
    let shown = || {
        project
            .report_files()
            .into_iter()
            .filter(|(name, _)| !name.contains(".cdptest"))
            .collect::<Vec<_>>()
    };
    let before = shown();
    for (name, _) in
        before.iter().filter(|(name, _)| !name.ends_with(".json") && !name.ends_with(".png"))
    {
        fs::remove_file(project.report_path(name)).unwrap();
    }
    project.run("report").exits(0).says("index.html");
    assert!(shown() == before);
    project.run("report b").exits(2).says("report.json");
}

#[test]
fn a_moved_report_works_in_a_browser_and_hostile_text_stays_text() {
    let name = "<b onmouseover=x> & #1 100% [é](y)";
    let script = format!(
        "# {HOSTILE}\n#\n# {HOSTILE}\nscreenshot 'a #1).png'\necho '{HOSTILE}'\neval 'console.log(document.title = \"{HOSTILE}\".slice(0, 60))'\nexec printf '\\033[31mred\\0\\n::error::x'\nstdout -count=9 '\\Q{HOSTILE}\\E'\n"
    );
    let project = Project::new(&[(&format!("{name}.txt"), &script)]);
    let ran = project.run("run --verbose").exits(1).says("actual: red\n");
    assert!(!ran.printed.lines().any(|line| line.trim_start().starts_with("::")));

    // A Markdown reader's view of both pages is checked like the HTML ones.
    let folder = project.json("report.json")["scripts"][0]["folder"].as_str().unwrap().to_owned();
    for page in ["index.md".to_owned(), format!("{folder}/report.md")] {
        let mut html = "<!doctype html><meta charset=utf-8>".to_owned();
        pulldown_cmark::html::push_html(
            &mut html,
            pulldown_cmark::Parser::new(&project.read(&page)),
        );
        project.write(&format!("{REPORT}/{page}.html"), html);
    }
    fs::rename(project.path(REPORT), project.path("moved")).unwrap();

    let encoded =
        percent_encoding::utf8_percent_encode(&folder, percent_encoding::NON_ALPHANUMERIC);
    let pages = [
        "index.html".to_owned(),
        "index.md.html".to_owned(),
        format!("{encoded}/report.html"),
        format!("{encoded}/report.md.html"),
    ];
    let inspect = pages.map(|page| {
        format!(
            "navigate /{page}\ncount 'script, [onerror], [onmouseover], [href^=javascript], [style]'\nstdout ^0$\n\
             text body\nstdout '\\Q{HOSTILE}\\E'\nstdout '\\Q{name}\\E'\n\
             eval 'Promise.all([...document.querySelectorAll(\"[href], [src]\")].map(async (each) => (await fetch(each.href ?? each.src)).status))'\n\
             stdout '^\\[(200,){{3,}}200\\]$'\n"
        )
    });
    project.write("inspect.txt", inspect.concat());
    project.run("run inspect.txt --serve moved").exits(0);
}

#[test]
fn the_index_inlines_failures_first_up_to_a_cap_and_links_the_rest() {
    let project = Project::new(&[("z.txt", "exists missing\n")]);
    (0..30).for_each(|number| project.write(&format!("{number:02}.txt"), "exec seq 100000\n"));
    project.run("run").exits(1);
    let index = project.read("index.md");
    assert!(index.len() < 500_000 && project.read("index.html").len() < 500_000);
    assert_has(&index, "## Contents\n\n- FAIL [z](#script-");
    assert_has(&index, " open>\n<summary>z: failed</summary>");
    assert_has(&index, "\">\n<summary>00: passed</summary>");
    assert_has(&index, "- PASS [29](29/report.md)");
    assert_has(&project.read("29/report.md"), "bytes cut ...]");
}
