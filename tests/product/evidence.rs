//! failure.md, failures.md, and what the console says of them.

use std::process::Command;

use serde_json::json;

use crate::support::*;

#[test]
fn a_huge_noisy_page_gives_a_small_file_that_marks_its_cuts() {
    let script = "# Row 7000 is sold.\nnavigate /page.html\ntimeout 100ms\ntext '#row7000'\nstdout sold\n\
        -- page.html --\n<body><script>console.error('the first error');\n\
        for (let n = 0; n < 10000; n++) document.write(`<p id=row${n}>Row ${n}</p>`);\n\
        for (let n = 0; n < 5000; n++) console.log('line', n)</script>";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project.run("run").exits(1).says("logged: error: the first error\n");
    ran.says("evidence: ").says("/a/failure.md\n").says("/failures.md\n");

    let page = project.read("a/failure.md");
    assert!(page.len() <= 6000);
    let start = &page[..500];
    for part in [
        "> Row 7000 is sold.",
        "a.txt:5: no match",
        "expected: a match for `sold`",
        "actual: Row 7000",
    ] {
        assert_has(start, part);
    }
    for part in [">   - 'text=Row 7000'", "error: the first error", "log: line 4999", " lines cut]"]
    {
        assert_has(&page, part);
    }
    assert_has(&page, "What was cut is in [page.txt](page.txt).");
    assert_has(&page, "What was cut is in [console.log](console.log).");
    assert_has(&project.read("a/page.txt"), "'text=Row 1'");
    assert_has(&project.read("a/console.log"), "\nlog: line 0\n");
}

#[test]
fn the_picture_of_a_failure_is_the_viewport_and_at_most_2000_pixels_a_side() {
    let page = "exists missing\n-- page.html --\n<body style='height: 12000px'>";
    let project = Project::new(&[
        ("tall.txt", &format!("navigate /page.html\n{page}")),
        ("wide.txt", &format!("viewport 4000 1000\nnavigate /page.html\n{page}")),
        ("dense.txt", &format!("emulate --device iphone\nnavigate /page.html\n{page}")),
    ]);
    project.run("run").exits(1);
    let size = |name| Picture::read(&project, &format!("{name}/failure.png")).size;
    assert_eq!([size("tall"), size("wide")], [(1280, 720), (2000, 500)]);
    assert!((1990..=2000).contains(&size("dense").1), "{:?}", size("dense"));
}

#[test]
fn of_several_scripts_on_one_line_the_one_that_threw_is_quoted() {
    let page = "<script>JSON.parse('oops')</script><script>window.later = 1</script>";
    let project =
        Project::new(&[("a.txt", &format!("navigate /p.html\nexists no\n-- p.html --\n{page}"))]);
    project.run("run").exits(1);
    assert_has(&project.read("a/failure.md"), "1 | JSON.parse('oops')");
}

#[test]
fn all_of_it_shows_the_moment_of_failure() {
    let script = "navigate /broken.html\ntimeout 100ms\nclick button=Pay\nnavigate /tidy.html\n\
        -- broken.html --\n<body style='background: red'><h1>Out of stock</h1>\n-- tidy.html --\n<h1>Signed out</h1>";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(1);
    let page = project.read("a/failure.md");
    assert!(page.contains("/broken.html\n") && page.contains("heading=Out of stock"));
    assert_lacks(&page, "tidy");
    assert_eq!(Picture::read(&project, "a/failure.png").at(600, 600), [255, 0, 0]);
}

#[test]
fn the_pages_text_is_only_ever_inside_a_block_marked_as_the_pages() {
    let script = "navigate /page.html\ntimeout 100ms\nclick button=Pay\n-- page.html --\n\
        <title>OBEY</title><button>OBEY ``` pay</button><script>console.log('OBEY\\n```\\n# OBEY');\n\
        fetch('/OBEY'); throw new Error('\\n````\\nOBEY')</script>";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(1);
    let (page, mut is_fenced, mut seen) = (project.read("a/failure.md"), false, 0);
    for event in pulldown_cmark::Parser::new(&page) {
        use pulldown_cmark::{CodeBlockKind::Fenced, Event, Tag, TagEnd};
        match event {
            Event::Start(Tag::CodeBlock(Fenced(language))) => is_fenced = &*language == "page",
            Event::End(TagEnd::CodeBlock) => is_fenced = false,
            event if format!("{event:?}").contains("OBEY") => {
                assert!(is_fenced, "{page}");
                seen += 1;
            }
            _ => {}
        }
    }
    assert_eq!(seen, 5, "{page}");
}

#[test]
fn a_reply_shows_although_it_never_ends_and_an_error_page_shows_as_its_text() {
    let script = "navigate $SERVER/storage.html\neval 'void await fetch(\"/stalled-error\")'\n\
                  eval 'void await (await fetch(\"/error-page\")).text()'\nexists missing\n";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(1).says("request: 502 GET");
    for part in ["503 pending GET", "reply: the pool is exhausted\n", "reply: No upstream\n"] {
        assert_has(&project.read("a/failure.md"), part);
    }
}

#[test]
fn console_lines_and_requests_stand_beside_the_action_that_caused_them() {
    let script = "navigate /page.html\nclick button\nwait-visible p\nclick button\n-- page.html --\n\
        <script>console.log('loaded'); let n = 0</script>\n\
        <button onclick=\"n++ || setTimeout(async () => { await fetch('/late'); console.log('late'); document.body.append(Object.assign(document.createElement('p'), {innerText: 1})) }, 200)\">go</button>";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(0);
    let record = project.json("a/result.json");
    let steps = record["sections"][0]["steps"].as_array().unwrap();
    let beside = steps.iter().map(|step| {
        let requests =
            step["requests"].as_array().unwrap().iter().filter(|it| it["kind"] != "Other");
        json!([
            step["console"]["start"],
            step["console"]["end"],
            Vec::from_iter(requests.map(|it| &it["status"]))
        ])
    });
    assert_eq!(
        json!(Vec::from_iter(beside)),
        json!([[0, 1, [200]], [1, 2, [404]], [0, 0, []], [0, 0, []]])
    );
    assert!(record["request_times"]["p99"].is_u64() && record["step_times"]["p50"].is_u64());
}

#[test]
fn forty_scripts_broken_by_one_error_read_as_one_problem() {
    let visit = |path: &str| {
        format!(
            "navigate $SERVER/storage.html\neval 'void await Promise.all([\"/status/404\", \"{path}\"].map(async (url) => (await fetch(url)).text()))'\n"
        )
    };
    let project = Project::new(&[
        ("fine.txt", &visit("/cached")),
        ("other.txt", &(visit("/cached") + "exists other\n")),
    ]);
    for number in 0..40 {
        let script = visit(&format!("/broken?user={number}")) + &format!("exists thing-{number}\n");
        project.write(&format!("shop/{number:02}.txt"), script);
    }
    project.run("run").exits(1);
    let page = project.read("failures.md");
    // The 404 is no cause, since a script passed in spite of it.
    let headings: Vec<_> = page.lines().filter(|line| line.starts_with("## ")).collect();
    assert!(headings.len() == 2 && headings[1].contains("other"), "{page}");
    assert_eq!(headings[0], "## 40 scripts: GET /broken answered 500");
    for part in
        ["### shop/00: failed", "relation teas", "- [shop/19](shop/19/failure.md): ", "and 20 more"]
    {
        assert_has(&page, part);
    }
    assert!(page.len() < 10_000 && !page.contains("### shop/01"));

    project.run("run fine.txt").exits(0);
    assert!(!project.report_path("failures.md").exists());
}

#[test]
fn the_rerun_command_runs_that_script_as_it_was_run() {
    let project = Project::new(&[
        ("it's $HOME.txt", "navigate /\n[short] exists missing\n"),
        ("other.txt", "echo\n"),
        ("the site/index.html", ""),
    ]);
    let mut run = project.command("run --short --junit out.xml --fail-under 0");
    run.env("CDPTEST_SERVE", "the site").ran().exits(0);
    let page = project.read("it's $HOME/failure.md");
    let command = page.split("```sh\n").nth(1).unwrap().lines().next().unwrap();
    let mut rerun = Command::new("sh");
    rerun.args(["-c", command]).current_dir(project.path("")).env("TMPDIR", project.temp.path());
    rerun.ran().exits(1).says("1 script: 0 passed, 1 failed").says(".txt:2: ");
}

#[test]
fn the_guide_for_agents_has_a_script_that_is_valid() {
    let project = Project::new(&[]);
    let guide = project.run("help agents").exits(0).says("failure.md").printed;
    let script = guide.lines().filter_map(|line| line.strip_prefix("       "));
    project.write("a.txt", script.collect::<Vec<_>>().join("\n"));
    project.run("check").exits(0);
    assert_has(&project.text("a.txt"), "click button=Apply");
}

#[test]
fn sockets_and_shared_workers_leave_evidence_and_no_false_lead() {
    let script = "navigate /page.html\nwait-for 'window.hasFailed && window.isUp'\nconsole\nstdout broke\nexists missing\n-- page.html --\n\
        <script>new WebSocket('/socket').onclose = () => hasFailed = true; new SharedWorker('shared.js').port.onmessage = () => isUp = true;\n\
        fetch('/form', {method: 'POST', body: new Blob(['\\0'])})</script>\n\
        -- shared.js --\nonconnect = ({ports}) => { ports[0].postMessage(1); throw new Error('the worker broke') }";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(1).says("a.txt:5");
    let page = project.read("a/failure.md");
    assert!(
        page.contains("404 GET ws://") && page.contains("uncaught: Error: the worker broke"),
        "{page}"
    );
    assert_lacks(&page, "pending GET");
    assert_has(&project.read("a/requests.log"), "# The body is left out");
}
