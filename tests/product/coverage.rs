//! coverage.json, and the run's total.

use serde_json::{Value, json};

use crate::support::*;

/// Line 3 runs when it is called, and line 5 never does.
fn function(name: &str) -> String {
    format!("function {name}(first) {{\n  if (first) {{\n    return 1;\n  }}\n  return 2;\n}}\n")
}

/// The hits of lines 3 and 5 of a file.
fn hits(project: &Project, script: &str, file: &str) -> Value {
    let coverage = project.json(&format!("{script}/coverage.json"));
    let found =
        coverage["scripts"].as_object().unwrap().iter().find(|(url, _)| url.ends_with(file));
    found.map_or(Value::Null, |(_, it)| json!([it["lines"]["3"], it["lines"]["5"]]))
}

#[test]
fn counts_survive_navigations_popups_and_frames() {
    let files = format!(
        "-- app.js --\n{}-- other.js --\n{}-- plain.html --\n<p>\n\
         -- other.html --\n<script src=other.js></script><button onclick='other(1); window.close()'>x</button>\n\
         -- page.html --\n<script src=app.js></script><script>const far = `//localhost:${{location.port}}/`; debugger</script>\n\
         <button id=leave onclick='work(1); location = \"plain.html\"; work(1)'>x</button>\n\
         <button id=far onclick='work(1); work(1); location = far + \"plain.html\"'>x</button>\n\
         <button id=reload onclick='work(1); location.reload()'>x</button>\n\
         <button id=popup onclick='work(1); window.open(\"other.html\")'>x</button>\n\
         <button id=farPopup onclick='work(1); window.open(far + \"other.html\")'>x</button>\n\
         <button id=frame onclick='work(1); document.body.append(Object.assign(document.createElement(\"iframe\"), {{src: far + \"other.html\"}}))'>x</button>",
        function("work"),
        function("other")
    );
    let scripts = [
        ("leave", "", false),
        ("far", "", false),
        ("reload", "eval work(1)\n", false),
        ("popup", "tab popup\nclick button\ntab main\neval work(1)\n", true),
        ("farPopup", "tab popup\nclick button\ntab main\neval work(1)\n", true),
        ("frame", "click 'iframe >> button'\neval work(1)\nnavigate /plain.html\n", true),
    ];
    let project = Project::new(&[]);
    for (name, rest, _) in scripts {
        project.write(
            &format!("{name}.txt"),
            format!("navigate /page.html\nclick '#{name}'\n{rest}{files}"),
        );
    }
    for flag in ["", "--browser-arg=--site-per-process"] {
        project.run(&format!("run {flag}")).exits(0);
        for (name, _, has_other) in scripts {
            let other = if has_other { json!([1, 0]) } else { Value::Null };
            let counted = [hits(&project, name, "app.js"), hits(&project, name, "other.js")];
            assert_eq!(counted, [json!([2, 0]), other], "{name} {flag}");
        }
    }
}

/// `src/NAME.ts` has a comment on its first line; the bundle has it all on one.
fn bundle(project: &Project, name: &str, map_url: impl Fn(&sourcemap::SourceMap) -> String) {
    let source = format!("// 😀\n{}", function(name));
    let mut map = sourcemap::SourceMapBuilder::new(None);
    let (own, library) =
        (map.add_source(&format!("../../src/{name}.ts")), map.add_source("../node_modules/a.js"));
    map.set_source_contents(own, Some(&source));
    let mut code = "'😀😀';".to_owned();
    map.add_raw(0, 0, 0, 0, Some(library), None, false);
    for (line, text) in (1..).zip(function(name).lines()) {
        map.add_raw(0, code.encode_utf16().count() as u32, line, 0, Some(own), None, false);
        code += text.trim();
    }
    let (map, mut json) = (map.into_sourcemap(), Vec::new());
    map.to_writer(&mut json).unwrap();
    project.write(&format!("site/js/{name}.map"), json);
    project.write(&format!("src/{name}.ts"), source);
    project.write(
        &format!("site/js/{name}.js"),
        format!("{code}\n{name}(1)\n//# sourceMappingURL={}", map_url(&map)),
    );
}

fn bundled_app() -> Project {
    let tags =
        ["inline", "external", "missing"].map(|name| format!("<script src=js/{name}.js></script>"));
    let project = Project::new(&[
        ("site/index.html", &tags.concat()),
        ("scripts/a.txt", "navigate /\n"),
        ("scripts/b.txt", "navigate /\neval external(0)\n"),
    ]);
    bundle(&project, "inline", |map| map.to_data_url().unwrap());
    bundle(&project, "external", |_| "external.map".to_owned());
    bundle(&project, "missing", |_| "absent.map".to_owned());
    project
}

#[test]
fn source_maps_lead_back_to_the_sources_and_a_missing_one_is_named() {
    let project = bundled_app();
    project.run("run --root scripts --serve site").exits(0);
    let coverage = project.json("a/coverage.json");
    let lines = json!({"lines": {"2": 1, "3": 1, "4": 1, "6": 0}});
    assert_eq!(coverage["sources"], json!({"src/external.ts": lines, "src/inline.ts": lines}));
    assert_has(coverage["warnings"][0].as_str().unwrap(), "/js/missing.js cannot be read");

    let lcov = project.read("lcov.info");
    let record =
        |file, rest| format!("SF:{}\n{rest}", project.path(file).canonicalize().unwrap().display());
    assert_has(
        &lcov,
        &record("src/inline.ts", "DA:2,2\nDA:3,2\nDA:4,2\nDA:6,0\nLF:4\nLH:3\nend_of_record"),
    );
    assert_has(&lcov, &record("src/external.ts", "DA:2,3\nDA:3,3\nDA:4,2\nDA:6,1\n"));
    assert_has(&lcov, &record("site/js/missing.js", "DA:1,2\n"));
    assert_has(&project.read("coverage.md"), "|---|\n| 75% | 1 of 4 | src/inline.ts |");

    let look = "navigate /index.html\nclick 'link=of lines ran'\ntext .notice\nstdout missing.js\n\
                click 'td a'\ntext .missed\nstdout '^✗ +return 2;$'\n";
    project.write("look.txt", look);
    project.run(&format!("run look.txt --serve {REPORT} --report-dir other")).exits(0);
}

#[test]
fn a_gate_on_coverage_decides_the_exit_code() {
    let project = bundled_app();
    let run = |words: &str| project.run(&format!("run --root scripts --serve site {words}"));
    run("--fail-under-coverage 90.9")
        .exits(0)
        .says("gate: 90.9% of the lines ran, and 90.9% must run.");
    run("--fail-under-coverage 91").exits(1).says("failed: 2 scripts: 2 passed");
    assert_has(&project.read("index.md"), "Exit code 1: the coverage gate was missed.");
    run("--fail-under-coverage 100 --coverage-exclude src/inline.ts").exits(0);
    run("--fail-under-coverage 0 --coverage-exclude *").exits(1).says("No line was counted");
    assert!(
        !project.report_path("lcov.info").exists()
            && !project.report_path("coverage.files").exists()
    );
    run("--fail-under-coverage 0 --coverage=off").exits(2).says("needs coverage");
}

#[test]
fn the_processes_of_one_nextest_run_add_up() {
    let project = bundled_app();
    for name in ["a", "b"] {
        let mut run =
            project.command(&format!("run --root scripts --serve site scripts/{name}.txt"));
        run.env("NEXTEST_RUN_ID", "one").ran().exits(0);
    }
    assert_has(&project.read("lcov.info"), "DA:2,3\nDA:3,3\nDA:4,2\n");
}

#[test]
fn a_source_is_masked_and_no_file_is_read_that_a_map_only_names() {
    let project = Project::new(&[
        ("private.js", "not for the report\n"),
        ("site/index.html", "<script src=app.js></script><script src=nosy.js></script>"),
        (
            "site/app.js",
            "const known = 'inherited-value-1';\nconst config = { apiKey: 'undeclared-value-2' };\nlet plain;\n",
        ),
        ("site/nosy.js", "0\n//# sourceMappingURL=nosy.map"),
        (
            "site/nosy.map",
            r#"{"version": 3, "sources": ["../private.js"], "names": [], "mappings": "AAAA"}"#,
        ),
        ("a.txt", "navigate /\nnavigate $SERVER/careless-login.html\n"),
    ]);
    project.command("run a.txt --serve site").env("VALUE", "inherited-value-1").ran().exits(0);
    let all: Vec<u8> =
        project.report_files().into_iter().flat_map(|(_, content)| content).collect();
    let all = String::from_utf8_lossy(&all);
    ["-value-", "not for the report"].iter().for_each(|part| assert_lacks(&all, part));
    assert_has(
        &all,
        "const known = '[redacted:VALUE]';\\nconst config = { apiKey: '[redacted]' };\\nlet plain;",
    );
    // Its inline script is counted, but a server could have put anything there.
    assert_has(
        &project.read("coverage.html"),
        "careless-login.html <span class=\"quiet\">(text not kept)",
    );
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
