//! The pages against axe-core, and the JSON formats against their schemas.

use std::path::Path;
use std::process::Command;

use crate::samples::sample_reports;
use crate::support::*;
use crate::tool;

const SAMPLES: [&str; 4] = ["red", "green", "empty", "interrupted"];

#[test]
fn axe_finds_no_violation_in_light_or_dark_and_wide_or_narrow() {
    let project = sample_reports();
    project.write("reports/control.html", "<img src=x>");
    let audit = |page: &str| {
        let looks = [
            ("light", "1280 800"),
            ("dark", "1280 800"),
            ("light", "360 700"),
            ("dark", "360 700"),
        ];
        let looks = looks.map(|(scheme, size)| {
            format!("emulate --color-scheme {scheme}\nviewport {size}\neval violations()\nstdout '^\\[\\]$'\n")
        });
        format!(
            "navigate /{page}\nevalfile {}\nevalfile audit.js\n{}-- audit.js --\n\
             for (const each of document.querySelectorAll('details')) each.open = true;\n\
             violations = async () => (await axe.run({{preload: false, rules: {{'target-size': {{enabled: true}}}}}})).violations\
             .map(({{id, nodes}}) => [id, nodes[0].html, nodes[0].failureSummary])",
            tool("node_modules/axe-core/axe.min.js").display(),
            looks.concat()
        )
    };
    let files = walkdir::WalkDir::new(project.path("reports")).into_iter().map(Result::unwrap);
    let pages = files.filter(|file| file.path().extension().is_some_and(|kind| kind == "html"));
    for page in pages {
        let page = page.path().strip_prefix(project.path("reports")).unwrap().to_str().unwrap();
        project.write(&format!("audits/{page}.txt"), audit(page));
    }
    let run = |words: &str| {
        project.run(&format!("run --serve reports --timeout 1m --coverage=off {words}"))
    };
    assert!(
        ["red/coverage.html", "red/badge/report.html"]
            .iter()
            .all(|it| project.path(&format!("audits/{it}.txt")).exists())
    );
    run("audits/control.html.txt").exits(1).says("document-title");
    run("audits --exclude control.*").exits(0).says(" 0 failed");
}

#[test]
fn ctrf_and_the_records_fit_their_schemas() {
    let project = sample_reports();
    let check = |schema: &Path, pattern: &str| {
        let files = SAMPLES.map(|name| project.path(&pattern.replace('*', name)));
        Command::new("node").arg(tool("schema.mjs")).arg(schema).args(files).ran()
    };
    let (ctrf, ours) =
        (tool("node_modules/ctrf/dist/ctrf-schema-0.0.json"), source("docs/record.schema.json"));
    check(&ctrf, "reports/*.ctrf").exits(0);
    check(&ours, "reports/*.json").exits(0);
    check(&ctrf, "reports/*.json").exits(1).says("must have required property");
    check(&ours, "reports/*.ctrf").exits(1).says("must have required property");
}
