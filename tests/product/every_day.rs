//! `init`, `doctor`, `repl`, `--watch` and the like.

mod saved_during_a_run;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::server::NOBODY;
use crate::support::*;

const PAGE: &str = "<label>Your name <input id=who></label><h1 id=out>-</h1>\
    <button onclick='setTimeout(() => out.textContent = `Hello, ${who.value}`, 300)'>Greet</button>";

fn with_input(command: &mut Command, input: &str) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn init_gives_a_suite_that_passes_and_changes_nothing_twice() {
    let manifest = "[package]\nname = 'shop'\n[dev-dependencies]\nregex = '1'";
    let project = Project::new(&[("Cargo.toml", manifest), (".gitignore", "*.log")]);
    project.run("init").exits(0).says("created tests/browser.rs");
    project.run("run").exits(0).says("passed   first");
    let files =
        || ["Cargo.toml", ".gitignore", "tests/browser/first.txt"].map(|it| project.text(it));
    let manifest: toml::Table = toml::from_str(&files()[0]).unwrap();
    assert_eq!(manifest["dev-dependencies"].as_table().unwrap().len(), 2);
    assert_eq!(manifest["test"][0]["harness"].as_bool(), Some(false));
    assert!(files()[1].starts_with("*.log\n#") && files()[1].ends_with("\n/target/\n"));

    project.write("tests/browser/first.txt", "echo mine\n");
    let before = files();
    project.run("init").exits(0).says("kept cdptest.toml");
    assert_eq!(files(), before);
}

#[test]
fn doctor_names_what_is_amiss() {
    let project = Project::new(&[("a.txt", "echo\n")]);
    project
        .run("doctor --serve .")
        .exits(0)
        .says("ok       browser: ")
        .says("ok       app")
        .says("1 script");
    project.run(&format!("doctor --url {}", *NOBODY)).exits(3).says("problem  app: ");
    project.run("doctor --browser /nowhere").exits(3).says("problem  browser: cannot start");
    project.run("doctor --report-dir a.txt/x").exits(3).says("problem  report folder");
}

#[test]
fn install_and_completions_print_what_they_have() {
    let project = Project::new(&[]);
    let printed = project.run("install").exits(0).printed;
    assert!(std::path::Path::new(printed.trim().rsplit_once("browser: ").unwrap().1).exists());
    project.write("words", project.run("completions bash").exits(0).printed);
    let complete = ". ./words; COMP_WORDS=(cdptest run --retr); COMP_CWORD=2; _cdptest cdptest --retr run; echo ${COMPREPLY[@]}";
    Command::new("bash")
        .args(["-c", complete])
        .current_dir(project.path(""))
        .ran()
        .says("--retries");
}

#[test]
fn headed_slow_and_open_reach_what_they_are_for() {
    let project = Project::new(&[(
        "a.txt",
        "eval start = Date.now()\neval Date.now() - start >= 400\nstdout true\n",
    )]);
    project.write_program("viewer", "cp \"$1\" seen.part && mv seen.part seen.html");
    project
        .command("run --slow 400ms --open")
        .env("BROWSER", project.path("viewer"))
        .ran()
        .exits(0);
    eventually("the report is opened", || project.path("seen.html").exists());
    assert_eq!(project.text("seen.html"), project.read("index.html"));

    project.write("a.txt", "[!headless] navigate about:blank\n");
    project.write_program("chrome", "echo \"$@\" > flags; echo 'Missing X server or $DISPLAY' >&2");
    project.run("run --headed --browser ./chrome").exits(3).says("no display for `--headed`");
    assert_lacks(&project.text("flags"), "--headless");
}

#[test]
fn the_repl_answers_each_line_and_saves_those_that_passed() {
    let project = Project::new(&[("site/index.html", PAGE), ("mine.txt", "echo\n")]);
    let good =
        "navigate /\nfill 'label=Your name' $WHO\nclick button=Greet\ntext h1\nstdout Hello\n";
    let input = format!(
        "clik x\n{good}stdout Bye\ntitle\n:undo\n:locators\n:save mine.txt\n:save new/a.txt\n:quit\nexists never\n"
    );
    let ran = with_input(
        project.command("repl --serve site --timeout 1s").env("WHO", "Wm7-Quartz"),
        &input,
    )
    .exits(0);
    let answers = Vec::from_iter(ran.printed.lines().filter(|it| ["ok", "failed"].contains(it)));
    assert_eq!(answers.join(" "), "failed ok ok ok ok ok failed ok ok ok failed ok");
    let ran = ran
        .says("did you mean `click`?")
        .says("Hello, [redacted:WHO]")
        .says("  | 'textbox=Your name'\n");
    assert_lacks(&ran.printed, "Quartz");
    assert_eq!([project.text("new/a.txt"), project.text("mine.txt")], [good, "echo\n"]);
    project.command("run new --serve site").env("WHO", "Ada").ran().exits(0);
}

#[test]
fn on_a_terminal_the_repl_completes_commands_and_locators() {
    let project = Project::new(&[("site/index.html", PAGE)]);
    let repl = format!("{} repl --serve site", env!("CARGO_BIN_EXE_cdptest"));
    let mut terminal = Command::new("script");
    terminal
        .args(["--quiet", "--command", &repl, "/dev/null"])
        .current_dir(project.path(""))
        .env("TERM", "xterm");
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    for keys in ["navig\t /\r", "fill 'textbox=Y\t Ada\r", ":save a.txt\r", ":quit\r"] {
        // The editor asks for bracketed paste when it is ready.
        let mut seen = Vec::new();
        while !seen.ends_with(b"[?2004h") {
            assert!(output.read_until(b'h', &mut seen).unwrap() > 0);
        }
        child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }
    child.wait().unwrap();
    assert_eq!(project.text("a.txt"), "navigate /\nfill 'textbox=Your name' Ada\n");
}

#[test]
fn a_pause_has_the_failing_page_and_leaves_its_evidence_alone() {
    let script = "navigate /\nfill input Ada\nexists missing\n";
    let project = Project::new(&[("site/index.html", PAGE), ("a.txt", script)]);
    let ran = with_input(
        &mut project.command("run --serve site --pause-on-failure"),
        "value input\nnavigate about:blank\n",
    );
    ran.exits(1).says("paused at a.txt:3").says("  | Ada\nok\n");
    assert_has(&project.read("a/failure.md"), "button=Greet");
    assert_lacks(&project.read("a/commands.log"), "about:blank");
}

#[test]
fn watch_runs_what_has_changed_in_the_same_browser() {
    let project = Project::new(&[
        ("t/a.txt", "navigate /\ntext p\nstdout One\n"),
        ("t/b.txt", "echo\n"),
        ("site/index.html", "<p>One"),
    ]);
    let browser = crate::own_browser::program();
    project.write_program(
        "chrome",
        &format!("echo started >> starts; exec {} \"$@\"", browser.display()),
    );
    let mut child =
        project.start("run --root t --serve site --watch --timeout 300ms --browser ./chrome");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut next_run =
        || lines.find(|line| line.starts_with("watching")).map(|_| project.statuses()).unwrap();
    assert_eq!(next_run(), "a:passed b:passed");
    project.write("t/b.txt", "exists missing\n");
    assert_eq!(next_run(), "b:failed");
    project.write("site/index.html", "<p>Two");
    assert_eq!(next_run(), "a:failed b:failed");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(
        (child.wait().unwrap().code(), project.text("starts")),
        (Some(130), "started\n".into())
    );
}
