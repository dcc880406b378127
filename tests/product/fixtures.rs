//! Runs the fixture folders that need the test server.

use std::fs;

use crate::server::NOBODY;
use crate::support::*;

#[test]
fn every_navigation_ends() {
    Project::new(&[]).command("run --root").arg(fixture("navigation")).ran().exits(0);
}

/// Each file starts with `# status: ...`, and lines `# says: ...` that its failure must hold.
#[test]
fn every_check_can_fail_and_says_why() {
    let project = Project::new(&[]);
    project.command("run --root").arg(fixture("failing")).ran().exits(2);
    let mut wrong = Vec::new();
    for file in fs::read_dir(fixture("failing")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let script = fs::read_to_string(&file).unwrap();
        let stated = |prefix| script.lines().filter_map(move |line| line.strip_prefix(prefix));
        let status = project.json(&format!("{name}/result.json"))["status"].clone();
        let log = project.read(&format!("{name}/commands.log"));
        // The log repeats the comments in its headings.
        let said: String =
            log.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
        if stated("# status: ").ne(status.as_str())
            || !stated("# says: ").all(|text| said.contains(text))
        {
            wrong.push(format!("{name} is {status}:\n{log}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_confirm_is_answered_the_same_way_a_hundred_times() {
    let page = "-- page.html --\n<script>answers = []</script><button onclick=\"answers.push(confirm('Sure?'))\">a</button>";
    let script = format!(
        "navigate /page.html\n{}eval answers.join()\nstdout '^(false,){{99}}false$'\n{page}",
        "click button\n".repeat(100)
    );
    let project = Project::new(&[("ask.txt", &script)]);
    project.run("run").exits(0);
    assert_eq!(
        project
            .read("ask/commands.log")
            .matches("> click button\n[confirm dialog dismissed: Sure?]\n")
            .count(),
        100
    );
}

#[test]
fn an_alert_during_the_load_is_logged() {
    assert_has(
        &log_of_fixture("browser", "dialogs"),
        "> navigate /index.html\n[alert dialog accepted: on load]\n",
    );
}

/// The headless shell keeps all frames in one process unless it is told otherwise.
#[test]
fn frames_and_popups_work_across_processes() {
    let project = Project::new(&[]);
    project
        .command("run --browser-arg=--site-per-process --root")
        .arg(fixture("scripts/tabs"))
        .ran()
        .exits(0);
}

#[test]
fn no_line_passes_for_want_of_an_app() {
    let away = "navigate 'data:text/html,<a href='$NOBODY'/a>a</a>'\n";
    let project = Project::new(&[
        ("click.txt", &format!("{away}! click a\n")),
        ("navigate.txt", "! navigate /admin\n"),
    ]);
    project.command("run --url").arg(&*NOBODY).ran().exits(3).says("the app does not answer");
    assert_eq!(project.statuses(), "click:error navigate:error");
}
