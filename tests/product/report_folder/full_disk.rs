//! A disk with no room. A limit on the size of files stands in for it, which any user can set.

use super::{PASSES, with_file_limit};
use crate::support::*;

fn run_with_room(project: &Project, blocks: usize, words: &str) -> Ran {
    with_file_limit(project, "trap '' XFSZ;", blocks, words).ran()
}

#[test]
fn no_earlier_pass_is_left_to_be_read() {
    let words = "run --junit junit.xml --ctrf ctrf.json --json run.json --html page.html";
    for blocks in [0, 1, 8] {
        let project = Project::new(&[("a.txt", PASSES)]);
        project.run(words).exits(0);
        project.write("a.txt", "exists missing\n");
        run_with_room(&project, blocks, words).exits(4);
        let text = |name: &str| std::fs::read_to_string(project.path(name)).unwrap_or_default();
        for name in ["junit.xml", "ctrf.json", "run.json", "page.html"] {
            assert_eq!(text(name), "", "{name}");
        }
        assert_lacks(&text(&format!("{REPORT}/report.json")), r#""verdict": "passed""#);
        assert_lacks(&text(&format!("{REPORT}/index.md")), "**Passed");
        assert_lacks(&text(&format!("{REPORT}/index.html")), "verdict passed");
        project.run(words).exits(1);
    }
}

#[test]
fn a_full_temporary_folder_is_not_the_scripts_fault() {
    let large = "x".repeat(3 << 20);
    let project = Project::new(&[
        ("copies.txt", "! cp $ARG1 copy\n"),
        ("unpacks.txt", &format!("echo\n-- large --\n{large}\n")),
        ("large", &large),
    ]);
    let words = format!("run -- {}", project.path("large").display());
    run_with_room(&project, 2400, &words).exits(3).says("cannot unpack large");
    assert_eq!(project.statuses(), "copies:error unpacks:error");

    project.write("unpacks.txt", "echo\n-- a --\n-- a/b --\n");
    project.run("run unpacks.txt").exits(2);
}
