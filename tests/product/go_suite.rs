//! A suite as the Go tool's users have it, with their flags and variables.

use std::fs;

use serde_json::{Value, json};

use crate::own_browser::OwnBrowser;
use crate::support::*;

/// A copy of fixtures/go.
fn suite() -> Project {
    let project = Project::new(&[]);
    project.copy(&fixture("go"), "");
    project
}

fn run(project: &Project, words: &str) -> Ran {
    let mut command = project.command(&format!("run --root testdata --serve testdata {words}"));
    command.env("FIXTURE_ROOT", project.path("")).ran()
}

#[test]
fn native_scripts_pass() {
    run(&suite(), "--timeout 3s testdata/native/...").exits(0).says("4 passed");
}

#[test]
fn a_call_connects_with_a_fake_camera_while_other_scripts_get_none() {
    let project = suite();
    let script = "navigate /call.html\n! eval navigator.mediaDevices.getUserMedia({video: true})\n";
    project.write("testdata/rtc/without.txt", script);
    run(&project, "--timeout 30s testdata/rtc").exits(0).says("3 passed");
}

/// Each archive's member `prints` is what it must print.
#[test]
fn main_cdp_scripts_pass_and_print_what_they_should() {
    let project = suite();
    let ran = run(&project, "--timeout 3s testdata/cdpscript -- one two").exits(0);
    ran.says("8 passed").says("\nconditions hold\n");
    for file in fs::read_dir(project.path("testdata/cdpscript")).unwrap() {
        let file = file.unwrap().path();
        let name = format!("cdpscript/{}", file.file_stem().unwrap().display());
        let record = project.json(&format!("{name}/result.json"));
        let list = |value: &Value| value.as_array().unwrap().clone();
        let steps = list(&record["sections"]).into_iter().flat_map(|it| list(&it["steps"]));
        let printed = steps.flat_map(|step| {
            ["stdout", "stderr"].map(|buffer| step[buffer].as_str().unwrap_or_default().to_owned())
        });
        let varying = regex::Regex::new(&format!(r"\S*{REPORT}/{name}(\S*)( \()?(\d+)?")).unwrap();
        let printed = varying
            .replace_all(&String::from_iter(printed), |found: &regex::Captures| {
                format!("REPORT{}{}", &found[1], found.get(2).map_or("", |_| " (N"))
            })
            .into_owned();
        let script = fs::read_to_string(file).unwrap();
        assert_eq!(printed, script.split_once("-- prints --\n").unwrap().1, "{name}");
    }

    let start =
        |name| fs::read(project.report_path("cdpscript/files").join(name)).unwrap()[..3].to_vec();
    assert_eq!(
        ["shots/page.png", "page.jpg", "page.pdf", "got/receipt.json"].map(start),
        [b"\x89PN", b"\xff\xd8\xff", b"%PD", b"{\"t"]
    );
    let log = &project.json("cdpscript/traffic/out/all.har")["log"];
    let column = |list: &str, key: &str| {
        json!(Vec::from_iter(log[list].as_array().unwrap().iter().filter_map(|it| it.get(key))))
    };
    assert_eq!(column("entries", "comment"), json!(["tag:first-step"]));
    assert_eq!(column("_tagRanges", "tag"), json!(["first-step"]));
    assert_eq!(column("_annotations", "type"), json!(["note", "screenshot", "dom"]));
    assert_eq!(column("_annotations", "description"), json!(["a remark", "the page", ""]));
    let data = column("_annotations", "data");
    assert!(data[0].as_str().unwrap().starts_with("iVBOR"));
    assert_has(data[1].as_str().unwrap(), "Green tea</h1>");
}

#[test]
fn a_failed_assertion_gets_evidence_and_the_dialects_files_hold_no_secret() {
    let script = "Shows a key.\n-- main.cdp --\ngoto $FIXTURE_BASE_URL/page.html\ntag $KEY\njs 'void (p.textContent = a.href = \"'$KEY'\")'\n\
                  js 'a.href = URL.createObjectURL(new Blob([p.textContent]))'\ndownload-dir got\nclick a\nwait-download key.txt\n\
                  note $KEY\ncapture dom\nscreenshot a.jpg\nextract p\nhar a.har\nassert text p other\n\
                  -- page.html --\n<p id=p></p><a id=a download=key.txt>Key</a>";
    let project = Project::new(&[("a.txtar", script)]);
    let ran = project.command("run --timeout 2s").env("KEY", "Wm7-Quartz-Wombat").ran().exits(1);
    assert_lacks(&ran.says("a.txtar:15: the assertion does not hold for `p`").printed, "Quartz");
    assert_has(&project.read("a/failure.md"), "[redacted:KEY]");
    assert_eq!(project.read("a/got/key.txt"), "[redacted:KEY]");
    for (_, bytes) in project.report_files() {
        assert_lacks(&String::from_utf8_lossy(&bytes), "Quartz");
    }
}

#[test]
fn help_after_a_script_prints_its_comment_and_runs_nothing() {
    let project = suite();
    let help = |name| project.run(&format!("run testdata/cdpscript/{name}")).exits(0).printed;
    assert_eq!(
        help("source.cdpscript --help"),
        "source.cdpscript\n\nGreets people.\n\nusage:\n  source.cdpscript FIRST SECOND\n\nUsage: source.cdpscript FIRST SECOND\n"
    );
    assert!(help("fields.txtar -- -h").ends_with("\n\nUsage: fields.txtar [args...]\n"));
    assert!(!project.path(REPORT).exists());
}

#[test]
fn a_script_can_run_in_a_tab_that_is_already_open() {
    let script = "-- main.cdp --\n[!has-tab] js missing\nassert text h1 Open\nsnapshot -i\nclick @e1\nassert text h1 Clicked\nscreenshot a.png\n";
    let again = "[has-tab] text h1\nstdout Clicked\n";
    let project = Project::new(&[("a.txtar", script), ("b.txt", again)]);
    let page = "data:text/html,<h1 id=h>Open</h1><button onclick=h.append('Clicked')>Go</button>";
    let browser = OwnBrowser::start(&project, page, &[]);
    let tab = browser.tabs().remove(0);
    let words = |tab: &str| format!("run --port {} --tab {tab}", browser.port);
    project.run(&words(&tab)).exits(0).says("2 passed");
    assert_eq!(browser.tabs(), [tab]);
    project.run(&words("ABSENT")).exits(3).says("ABSENT");
    let nobody = crate::server::NOBODY.rsplit(':').next().unwrap();
    project.run(&format!("run --tab 1 --port {nobody}")).exits(3).says(nobody);
}

#[test]
fn the_artifact_root_is_the_first_that_is_given() {
    let script =
        "navigate /a.html\nscreenshot-compare --blur b p x.png\n-- a.html --\n<p><b>One</b></p>";
    let project = Project::new(&[("testdata/a.txt", script)]);
    let all = "-emit-artifacts -cdp-artifacts=flag";
    for (words, variable, report, baselines) in [
        ("-emit-artifacts", "", "testdata/artifacts", "testdata/artifacts"),
        (all, "", "flag", "flag"),
        (all, "variable", "variable", "variable"),
        ("-cdp-report-dir=report", "other", "report", "other"),
    ] {
        let mut command = project.command(&format!("run --root testdata -update-golden {words}"));
        command.env("CDPSCRIPTTEST_ARTIFACTS", variable).ran().exits(0).says("1 passed");
        assert!(project.path(report).join("a/coverage.json").exists());
        assert!(project.path(baselines).join("a/x.png").exists());
    }
    // Clearing a script's report spares the baseline that lies in it.
    project.run("run --root testdata -cdp-artifacts=flag -cdp-emit-unblurred").exits(0);
    let [blurred, plain] =
        ["x.png", "x-unblurred.png"].map(|it| Picture::open(&project.path("flag/a").join(it)));
    assert!(blurred.bytes != plain.bytes);
    project.run("run --root testdata -cdp-artifacts=flag -cdp-skip-blur --timeout 300ms").exits(1);
    assert!(Picture::open(&project.path("flag/a/x.current.png")).bytes == plain.bytes);
}

#[test]
fn a_detail_is_left_out_of_the_index_unless_it_fails() {
    let project = Project::new(&[
        ("hidden.txt", "# Small.\n# report:detail\n# report:overview\necho\n"),
        ("first.txt", "# report:overview\n# report:detail\n# Large.\necho\n"),
        ("late.txt", "echo\n# report:detail\n"),
        ("wrong.txt", "# report:detail\nexists missing\n"),
    ]);
    project.run("run").exits(1).says("4 scripts");
    let index = project.read("index.md");
    assert!(index.starts_with("# CDP Script Test Report\n\n3 scripts: 2 passed, 1 failed"));
    ["- PASS [first](#", ") — Large.\n", "- PASS [late]", "- FAIL [wrong]"]
        .iter()
        .for_each(|it| assert_has(&index, it));
    [index, project.read("index.html")].iter().for_each(|page| assert_lacks(page, "hidden/"));
    assert_has(&project.read("hidden/report.md"), "# hidden\n\n> Small.\n");
}

#[test]
fn check_names_the_lines_that_go_would_run_differently() {
    let native = "navigate /\nfill input Ada\neval [1]\nstdout '\\[1\\]'\nwait-not-visible p\nscreenshot-compare p\n\
                  screenshot --blur p\neval fetch(\"/\")\necho a#b $NOT_SET\nenv\n! grep a b\ntitle\nstdout '\\['\n";
    let project = Project::new(&[("a.txt", native), ("ours.txt", "fill label=Name Ada\n")]);
    let printed = project.run("check").exits(0).says("write `send-keys` to append").printed;
    let places = regex::Regex::new(r"(?m)^(\w+\.txt:\d+):\d+: note").unwrap();
    let places =
        Vec::from_iter(places.captures_iter(&printed).map(|it| it[1].replace("a.txt:", "")));
    assert_eq!(places.join(" "), "2 4 5 6 7 8 9 9 10 11");
}
