//! `--connect`.

use std::process::Command;

use crate::own_browser::OwnBrowser;
use crate::server::NOBODY;
use crate::support::*;

/// Such a browser has no switch for roles.
#[test]
fn the_script_fixtures_pass_in_a_browser_with_no_flags_of_ours() {
    let project = Project::new(&[]);
    let browser = OwnBrowser::start(&project, "about:blank", &["--hide-scrollbars"]);
    let tabs = browser.tabs();
    for folder in ["locators", "actions", "tabs"] {
        let mut run =
            project.command(&format!("run --connect http://127.0.0.1:{} --root", browser.port));
        run.arg(fixture("scripts").join(folder)).ran().exits(0);
    }
    eventually("only its own tab is left", || browser.tabs() == tabs);
}

#[test]
fn scripts_are_spread_and_tokens_masked_and_a_kill_leaves_no_tab() {
    let script = "navigate about:blank\neval navigator.userAgent\nsleep 300ms\nexists missing\n";
    let project = Project::new(&[("a.txt", script), ("b.txt", script)]);
    let [one, other] = ["One", "Other"]
        .map(|name| OwnBrowser::start(&project, "about:blank", &[&format!("--user-agent={name}")]));
    let urls = format!(
        "--connect http://ada:hunter2-pass@localhost:{}?token=t0ken-of-the-grid --connect {}",
        one.port, other.socket
    );
    let printed = project
        .run(&format!("run {urls} --verbose"))
        .exits(1)
        .says("| One")
        .says("| Other")
        .printed;
    let files =
        project.report_files().into_iter().map(|(_, it)| String::from_utf8_lossy(&it).into_owned());
    for text in files.chain([printed]) {
        ["hunter2", "t0ken", other.socket.rsplit('/').next().unwrap()]
            .iter()
            .for_each(|it| assert_lacks(&text, it));
    }

    project.write("a.txt", "navigate about:blank\nsleep 10m\n");
    let mut run = project.start(&format!("run a.txt --connect {}", other.socket));
    eventually("the script's tab", || other.tabs().len() == 2);
    Command::new("kill").args(["-9", &run.id().to_string()]).ran().exits(0);
    run.wait().unwrap();
    eventually("its end", || other.tabs().len() == 1);
}

#[test]
fn a_browser_that_cannot_be_reached_is_named_without_its_token() {
    let project = Project::new(&[("a.txt", "navigate about:blank\n")]);
    for url in [NOBODY.clone(), NOBODY.replace("http", "ws")] {
        let ran = project.run(&format!("run --connect {url}/?k=t0ken-of-the-grid")).exits(3);
        assert_lacks(&ran.says(&format!("cannot use the browser at {url}")).printed, "t0ken");
    }
    assert_lacks(
        &project.run("run --connect wss://grid/t0ken").exits(2).says("TLS").printed,
        "t0ken",
    );
}

#[test]
fn a_dead_or_silent_browser_takes_no_script_from_a_live_one() {
    let project = Project::new(&[]);
    (1..=8).for_each(|number| project.write(&format!("{number}.txt"), "navigate about:blank\n"));
    let live = OwnBrowser::start(&project, "about:blank", &[]);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("http://{}", silent.local_addr().unwrap());
    let urls = [&*NOBODY, &silent, &live.socket].map(|url| format!("--connect {url}")).join(" ");
    let ran = project.run(&format!("run --jobs 3 {urls}")).exits(0).says("8 passed");
    ran.says(&format!("cannot use the browser at {}", *NOBODY));
}

#[test]
fn the_scripts_after_a_browsers_death_go_to_the_other() {
    let waits = "navigate about:blank\nexec sh -c 'touch $0/at; until [ -e $0/go ]; do sleep 0.02; done' $ARG1\n";
    let visit = "navigate about:blank\n";
    let project = Project::new(&[("a.txt", waits), ("b.txt", visit), ("c.txt", visit)]);
    let [dying, live] = [(); 2].map(|()| OwnBrowser::start(&project, "about:blank", &[]));
    let urls = format!("--connect {} --connect {}", dying.socket, live.socket);
    let run = project.start(&format!("run --jobs 1 {urls} -- {}", project.path("").display()));
    eventually("the first script", || project.path("at").exists());
    drop(dying);
    project.write("go", "");
    run.wait_with_output().unwrap();
    assert_has(&project.statuses(), " b:passed c:passed");
}
