//! The coverage of a Preact app that esbuild has bundled, against v8-to-istanbul and genhtml.

use serde_json::{Value, json};

use crate::support::*;
use crate::{program, tool};

fn covered_app() -> Project {
    let project = Project::new(&[("src/app.js", include_str!("tools/list-app.mjs"))]);
    project.copy(&tool("node_modules/preact/src"), "src/preact");
    let bundle =
        ["src/app.js", "--bundle", "--sourcemap", "--charset=utf8", "--outfile=site/mapped.js"];
    program(&project, tool("node_modules/.bin/esbuild"), bundle).exits(0);
    let bundle = project.text("site/mapped.js");
    let flat = bundle
        .lines()
        .filter(|line| !line.starts_with("//# "))
        .map(|line| line.trim().to_owned() + "\n");
    project.write("site/flat.js", flat.collect::<String>());
    for name in ["mapped", "flat"] {
        project
            .write(&format!("site/{name}.html"), format!("<body><script src={name}.js></script>"));
        let script = format!(
            "navigate /{name}.html\nclick button=Add\nclick button=Add\ncount p\nstdout 3\n"
        );
        project.write(&format!("{name}.txt"), script);
    }
    project.run("run --serve site --report-dir out").exits(0);
    project
}

#[test]
fn lines_agree_with_v8_to_istanbul_or_the_difference_is_explained() {
    let printed = program(&covered_app(), "node", [tool("istanbul.mjs")]).exits(0).printed;
    println!("{printed}");
    let found: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(json!([found["unequal"], found["unexplained"]]), json!([[], []]));
    assert!(["bundle", "mapped", "missed"].iter().all(|count| found[count].as_u64() > Some(200)));
}

#[test]
fn genhtml_reads_lcov_info_and_finds_the_same_total() {
    let project = covered_app();
    // This one is not on disk, so the report holds a copy.
    project.write("own.txt", "navigate /page.html\n-- page.html --\n<script>\nlet a;\n</script><script src=a.js></script>\n-- a.js --\nlet b;\n");
    for words in ["--serve site mapped.txt", "own.txt"] {
        project.run(&format!("run {words}")).exits(0);
        let share = &project.json("report.json")["run"]["coverage"];
        let ran =
            program(&project, "genhtml", [&format!("{REPORT}/lcov.info"), "-o", "html"]).exits(0);
        ran.says(&format!("({} of {} lines)", share["covered"], share["lines"]));
    }
}
