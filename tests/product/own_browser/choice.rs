//! Which browser cdptest starts, and with which switches.

use std::process::Command;

use super::program;
use crate::support::*;

const VISIT: (&str, &str) = ("a.txt", "navigate about:blank\n");

/// With the project's folders `first` and `second` ahead of all others on `PATH`.
fn searching(project: &Project, words: &str) -> Command {
    let [first, second] = ["first", "second"].map(|it| project.path(it).display().to_string());
    let mut command = project.command(words);
    command.env("PATH", format!("{first}:{second}:{}", std::env::var("PATH").unwrap()));
    command.env_remove("CDPTEST_BROWSER");
    command
}

fn with_browsers(first: &str) -> Project {
    let project = Project::new(&[VISIT, ("first/.keep", ""), ("second/.keep", "")]);
    project.write_program("first/chromium-headless-shell", first);
    let works = format!("touch second/used; exec {} \"$@\"", program().display());
    project.write_program("second/chromium-headless-shell", &works);
    project
}

#[test]
fn the_next_browser_is_tried_unless_one_was_named() {
    let project = with_browsers("echo 'No usable sandbox!' >&2; exit 1");
    searching(&project, "run").ran().exits(0);
    assert!(project.path("second/used").exists());
    searching(&project, "install").ran().exits(0).says("/second/chromium-headless-shell\n");
    let named = "run --browser first/chromium-headless-shell";
    searching(&project, named).ran().exits(3).says("Its sandbox cannot start here");
}

#[test]
fn a_snap_is_passed_over() {
    let project = with_browsers("touch first/used; exec /snap/bin/chromium \"$@\"");
    searching(&project, "install").ran().exits(0).says("/second/chromium-headless-shell\n");
    assert!(!project.path("first/used").exists());
}

#[test]
fn install_fails_if_no_browser_shows_a_page_afterwards() {
    let project = with_browsers("exit 1");
    for installer in ["apt-get", "curl", "sudo"] {
        project.write_program(&format!("first/{installer}"), "touch asked");
    }
    // With this switch, every browser exits at once.
    let ran = searching(&project, "install").env("CDPTEST_BROWSER_ARG", "--version").ran();
    ran.exits(3).says("cannot start the browser").says("cannot install a browser");
    assert!(project.path("asked").exists());
}

#[test]
fn a_browser_before_142_is_refused() {
    let project = Project::new(&[VISIT]);
    let reply = r#"head -c 20 <&3 | sed -E 's/[^0-9]*([0-9]+).*/{"id":\1,"result":{"product":"Chrome\/141.0"}}/' >&4"#;
    project.write_program("old", &format!("{reply}; printf '\\0' >&4; cat <&3"));
    project.run("run --browser ./old").exits(3).says("needs version 142 or later");
}

#[test]
fn a_users_lists_add_to_ours() {
    let script = "navigate about:blank\neval \"computedRole\" in document.body\nstdout true\n";
    let project = Project::new(&[("a.txt", script)]);
    let note = format!("printf '%s\\n' \"$@\" > switches; exec {} \"$@\"", program().display());
    project.write_program("chrome", &note);
    let switches = [
        "disable-features=Mine",
        "disable-features=Too",
        "enable-features=Translate",
        "enable-blink-features=Other",
    ];
    let mut run = project.command("run --browser ./chrome");
    let inherited = std::env::var("CDPTEST_BROWSER_ARG").unwrap_or_default();
    run.env("CDPTEST_BROWSER_ARG", format!("--{} {inherited}", switches.join(" --")))
        .ran()
        .exits(0);
    let given = project.text("switches");
    let disabled = Vec::from_iter(given.lines().filter(|it| it.starts_with("--disable-features")));
    assert!(disabled.len() == 1 && disabled[0].contains("MediaRouter"), "{given}");
    assert!(disabled[0].ends_with(",Mine,Too") && !disabled[0].contains("Translate"), "{given}");
}
