//! The Markdown and HTML pages.

use std::fs;

use crate::samples::sample_reports;
use crate::server::SERVER;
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
fn the_pages_work_from_disk_under_jenkins_and_without_javascript() {
    let project = sample_reports();
    let reports = project.path("reports");
    let served = reports.strip_prefix(std::env::temp_dir()).unwrap().display();
    let mut run = project.command("run --serve reports --root");
    run.arg(fixture("reports/pages")).env("JENKINS", format!("{}/jenkins/{served}", *SERVER));
    run.env("REPORTS", &reports).ran().exits(0).says("6 passed");
}

#[test]
fn a_curl_command_sends_hostile_text_as_it_is() {
    let body = "@/etc/hosts '\"$(touch pwned)`id`\\\n;";
    let script = format!(
        "navigate $SERVER/storage.html\nevalfile send.js\n-- send.js --\n\
         await (await fetch('/broken?[1-2]', {{method: 'PUT', headers: {{'X-A': \"'; touch pwned #\"}}, body: {body:?}}})).text()"
    );
    let project = Project::new(&[("a.txt", &script)]);
    project.run("run").exits(0);
    project.write("copy.txt", "navigate /a/report.html\neval 'document.querySelector(\".request .copyable pre\").textContent'\ncp stdout $ARG1\n");
    let file = project.path("curl.sh");
    project
        .run(&format!("run copy.txt --serve {REPORT} --report-dir other -- {}", file.display()))
        .exits(0);
    let mut shell = std::process::Command::new("sh");
    shell.arg(file).current_dir(project.path("")).env("no_proxy", "*").ran().exits(0).says(body);
    assert!(!project.path("pwned").exists());
}

#[test]
fn three_thousand_scripts_leave_small_pages_that_list_them_all() {
    let project = Project::new(&[]);
    let log = format!("> echo\n[stdout]\n{}", "a long line of output\n".repeat(1000));
    let result =
        |number: usize| match (format!("part-{}/script-{number:04}", number % 70), number % 23) {
            (name, 22) => cdptest::ScriptResult::new(name, "echo\n", &log)
                .failed(format!("wrong total {number}"))
                .picture("page.png", vec![0; 100_000]),
            (name, _) => {
                cdptest::ScriptResult::new(name, "# A description of some length.\necho\n", "")
            }
        };
    let results: Vec<_> = (0..3000).map(result).collect();
    cdptest::ReportWriter::write_all(project.path(REPORT), &results).unwrap();
    assert_eq!(project.json("report.json")["summary"]["failed"], 130);
    let pages = ["index.html".to_owned()]
        .into_iter()
        .chain((2..=6).map(|page| format!("index-{page}.html")));
    let pages: Vec<_> = pages.map(|page| project.read(&page)).collect();
    assert!(
        pages.iter().all(|page| page.len() < 700_000)
            && project.read("failures.md").len() < 150_000
    );
    assert_eq!(pages[0].matches("is-failed").count(), 130);
    assert_eq!(pages.concat().matches("class=\"name\"").count(), 3000);

    project.write("only.txt", "echo\n");
    project.run("run").exits(0);
    assert!(
        !project.report_path("index-2.html").exists()
            && !project.report_path("index-6.md").exists()
    );
}

#[test]
fn a_moved_report_works_in_a_browser_and_hostile_text_stays_text() {
    let name = "<b onmouseover=x> & #1 100% [é](y)";
    let script = format!(
        "# {HOSTILE}\n#\n# {HOSTILE}\nnavigate /page.html\nscreenshot 'a #1).png'\necho '{HOSTILE}'\n\
         eval 'const text = \"{HOSTILE}\"; console.error(document.title = document.body.innerText = text); \
         await (await fetch(\"/?\" + text, {{method: \"POST\", headers: {{hostile: text}}, body: text}})).text()'\n\
         exec printf '\\033[31mred\\0\\n::error::x'\nstdout -count=9 '\\Q{HOSTILE}\\E'\n-- page.html --\n<body>"
    );
    let project = Project::new(&[(&format!("{name}.txt"), &script)]);
    let words = format!(
        "run --verbose --html {REPORT}/single.html --summary {REPORT}/summary.md --junit junit.xml"
    );
    let ran = project.run(&words).exits(1).says("actual: red\n");
    assert_eq!(junit_cases(&project.text("junit.xml")), format!("{name}:failure"));
    assert!(!ran.printed.lines().any(|line| line.trim_start().starts_with("::")));

    // A Markdown reader's view of the pages is checked like the HTML ones.
    let folder = project.json("report.json")["scripts"][0]["folder"].as_str().unwrap().to_owned();
    let at_top = ["index.md", "failures.md", "summary.md"].map(str::to_owned);
    for page in
        at_top.into_iter().chain(["report.md", "failure.md"].map(|page| format!("{folder}/{page}")))
    {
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
    let at_top =
        ["index.html", "index.md.html", "failures.md.html", "summary.md.html", "single.html"];
    let in_folder = ["report.html", "report.md.html", "failure.md.html"]
        .map(|page| format!("{encoded}/{page}"));
    let inspect = at_top.map(str::to_owned).into_iter().chain(in_folder).map(|page| {
        format!(
            "navigate /{page}\ncount 'body script:not([type$=json]), [src=x], [onerror], [onmouseover], [href^=javascript], [style]'\nstdout ^0$\n\
             text body\nstdout '\\Q{HOSTILE}\\E'\nstdout '\\Q{name}\\E'\n\
             eval '[...document.querySelectorAll(\"[href], [src]\")].map((each) => each.href ?? each.src)'\nset LINKS\nnavigate /style.css\n\
             eval Promise.all(${{LINKS}}.map(async (url) => (await fetch(url)).status))\nstdout '^\\[(200,?)*\\]$'\n"
        )
    });
    project.write("inspect.txt", inspect.collect::<String>());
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
