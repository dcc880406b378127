//! The public report writer.

use cdptest::{ReportWriter, ScriptResult, Verdict};

use crate::support::*;

const SOURCE: &str =
    "# Greets.\nenv API_TOKEN=written-literal\necho hi\n\n# Looks.\nscreenshot a.png\nstdout bye\n";
const LOG: &str = "# Greets. (0.001s)\n> env API_TOKEN=written-literal\n> echo hi\n[stdout]\nhi written-literal\n# Looks. (0.2s)\n\
                   > screenshot a.png\n[stdout]\n/somewhere/a.png\n> stdout bye\n";

#[test]
fn the_index_follows_each_update() {
    let project = Project::new(&[]);
    let mut writer = ReportWriter::create(project.path(REPORT), ["b", "a"]).unwrap();
    assert_eq!(project.statuses(), "a:pending b:pending");
    assert_eq!(
        writer.update(&ScriptResult::new("a", "echo\n", "> echo\n")).unwrap(),
        Verdict::Incomplete
    );
    assert_eq!(
        writer.update(&ScriptResult::new("b", "", "").skipped("later")).unwrap(),
        Verdict::Passed
    );
    assert_eq!(
        writer.update(&ScriptResult::new("../c", "", "free text").failed("broken")).unwrap(),
        Verdict::Failed
    );
    assert_eq!(project.statuses(), "../c:failed a:passed b:skipped");
    assert_has(&project.read("index.md"), "free text");
    assert!(!project.path("target/c").exists());

    writer.update(&ScriptResult::new("a", "echo again\n", "> echo again\n")).unwrap();
    assert_has(&project.read("index.html"), "echo again");
}

#[test]
fn a_whole_set_is_written_at_once() {
    let project = Project::new(&[]);
    let results = [
        ScriptResult::new("a", SOURCE, LOG),
        ScriptResult::new("b", SOURCE, LOG).failed("no match"),
    ];
    assert_eq!(ReportWriter::write_all(project.path(REPORT), &results).unwrap(), Verdict::Failed);
    assert_eq!(project.statuses(), "a:passed b:failed");
}

#[test]
fn one_scripts_report_pairs_its_source_with_its_log() {
    let project = Project::new(&[]);
    let result =
        ScriptResult::new("a", SOURCE, LOG).failed("no match").picture("a.png", *b"pixels");
    let folder = ReportWriter::write_script(project.path(REPORT), &result).unwrap();
    assert_eq!(std::fs::read(folder.join("a.png")).unwrap(), b"pixels");
    let page = project.read("a/report.md");
    for part in [
        "a:7: no match\n   7 | stdout bye",
        "[stdout]\nhi [redacted:API_TOKEN]\n```\n\n## Looks. (0.200s)",
        "a.png\n```\n\n![a.png](a.png)",
    ] {
        assert_has(&page, part);
    }
    assert_lacks(&page, "written-literal");
}
