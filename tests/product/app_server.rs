//! `--server`: starting the app, its death, and stopping it.

use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use crate::server::{NOBODY, SERVER};
use crate::support::*;

pub const UP: &str = "navigate /\ntext h1\nstdout Up\n";

/// A project that holds fixtures/server as the program `app`, and a free port for it.
pub fn with_app(files: &[(&str, &str)]) -> (Project, u16) {
    // Below the range that the system hands out, so nothing else takes it meanwhile.
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 500) as u16 * 20;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    let port = ports.find(|port| TcpStream::connect(("localhost", *port)).is_err()).unwrap();
    let project = Project::new(files);
    Command::new("rustc")
        .args(["--edition=2024", "-o"])
        .arg(project.path("app"))
        .arg(fixture("server/main.rs"))
        .ran()
        .exits(0);
    (project, port)
}

fn run(project: &Project, words: &str, server: &str) -> Command {
    let mut command = project.command(&format!("run {words} --server"));
    command.arg(server);
    command
}

pub fn is_free(port: u16) -> bool {
    TcpStream::connect(("localhost", port)).is_err()
}

#[test]
fn a_slow_wrapper_is_waited_for_and_its_child_may_clean_up() {
    let (project, port) = with_app(&[("a.txt", UP)]);
    project.write_program(
        "child",
        &format!("trap 'sleep 0.3; touch cleaned; exit' TERM\n./app 127.0.0.1:{port} &\nwait"),
    );
    run(&project, &format!("--url http://localhost:{port}"), "sleep 0.5; ./child; echo unreached")
        .ran()
        .exits(0);
    assert!(project.path("cleaned").exists() && is_free(port));
}

#[test]
fn localhost_may_be_ipv6_alone() {
    let (project, port) = with_app(&[("a.txt", UP)]);
    // On a machine without IPv6, the evidence must say why the server could not start.
    let ran =
        run(&project, &format!("--url http://localhost:{port}"), &format!("./app '[::1]:{port}'"))
            .ran();
    if TcpListener::bind("[::1]:0").is_ok() {
        ran.exits(0)
    } else {
        ran.exits(3).says("panicked")
    };
}

#[test]
fn a_server_that_ignores_the_signal_is_killed() {
    let (project, port) = with_app(&[("a.txt", UP)]);
    run(
        &project,
        &format!("--url http://127.0.0.1:{port}"),
        &format!("trap '' TERM; ./app 127.0.0.1:{port}"),
    )
    .ran()
    .exits(0);
    eventually("the port's release", || is_free(port));
}

#[test]
fn a_killed_run_takes_its_server_along() {
    let (project, port) = with_app(&[("a.txt", "sleep 10m\n")]);
    let mut child = run(
        &project,
        &format!("--url http://127.0.0.1:{port}"),
        &format!("./app 127.0.0.1:{port}"),
    )
    .spawn()
    .unwrap();
    eventually("the server's start", || !is_free(port));
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the port's release", || is_free(port));
}

#[test]
fn a_dead_server_ends_the_scripts_at_once_with_its_last_lines() {
    let waits = "navigate /\n! wait-visible --timeout 10m .never\n";
    let (project, port) =
        with_app(&[("1.txt", waits), ("2.txt", "? navigate /die\nsleep 10m\n"), ("3.txt", UP)]);
    let ran = run(
        &project,
        &format!("--jobs 2 --url http://127.0.0.1:{port}"),
        &format!("./app 127.0.0.1:{port}"),
    )
    .env("DB_PASSWORD", "in-the-log-1")
    .ran();
    ran.exits(3)
        .says("the app's server has ended with exit status: 7")
        .says("the database is gone");
    assert_eq!(project.statuses(), "1:error 2:error 3:error");
    assert_has(&project.read("2/failure.md"), "the database is gone");
    assert_has(&project.read("3/report.md"), "GET /die HTTP/1.1 with [redacted:DB_PASSWORD]");
}

#[test]
fn a_failing_script_shows_what_the_server_printed() {
    let (project, port) = with_app(&[("a.txt", "navigate /cart\nexists missing\n")]);
    run(&project, &format!("--url http://127.0.0.1:{port}"), &format!("./app 127.0.0.1:{port}"))
        .ran()
        .exits(1)
        .says("| GET /cart HTTP/1.1");
}

#[test]
fn a_server_that_cannot_be_tested_says_why() {
    let project = Project::new(&[("a.txt", UP)]);
    let url = NOBODY.replace("127.0.0.1", "localhost");
    let port = url.rsplit(':').next().unwrap();
    run(&project, &format!("--url {url} --server-timeout 1s"), "echo compiling; sleep 600")
        .ran()
        .exits(3)
        .says(&format!(
            "did not answer within 1s (`--server-timeout`); tried 127.0.0.1:{port} and [::1]:{port}"
        ))
        .says("server: compiling");
    run(&project, &format!("--url {url}"), "no-such-program")
        .ran()
        .exits(3)
        .says("exit status: 127")
        .says("no-such-program");
    run(&project, &format!("--url {}", *SERVER), "touch started")
        .ran()
        .exits(3)
        .says("something already listens");
    assert!(!project.path("started").exists());
    run(&project, "", "true").ran().exits(2).says("`--server` needs `--url`");
}

#[test]
fn the_servers_coloured_and_hostile_output_keeps_its_words_in_every_format() {
    let (project, port) = with_app(&[("a.txt", "exists missing\n")]);
    let server = format!(
        r"printf '\033[1;31mFATAL\033[0m ]]> </script><img src=x> ```\0\n'; ./app 127.0.0.1:{port}"
    );
    let words = format!("--url http://127.0.0.1:{port} --junit a.xml --html a.html --summary a.md");
    run(&project, &words, &server).ran().exits(1);
    let words = "FATAL ]]> </script><img src=x> ```\n";
    let junit = project.text("a.xml");
    let document = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        document.descendants().any(|node| node.text().is_some_and(|text| text.contains(words)))
    );
    assert_has(&project.text("a.md"), &format!("````page\n{words}"));
    assert_lacks(&project.text("a.html"), "<img src=x");
}

#[test]
fn a_cookie_of_a_script_that_is_still_running_is_masked_in_the_servers_output() {
    let (project, port) = with_app(&[
        (
            "a.txt",
            "navigate $SERVER/session\nmkdir $ARG1/in\nexec sh -c 'until [ -f $0/target/cdptest/b/result.json ]; do sleep 0.05; done' $ARG1\n",
        ),
        ("b.txt", "exec sh -c 'until [ -d $0/in ]; do sleep 0.05; done' $ARG1\nexists missing\n"),
    ]);
    project.write("log", "new session undeclared-session-4711 { password: 'in-the-log-2' }\n");
    let mut run = run(
        &project,
        &format!("--jobs 2 --url http://127.0.0.1:{port}"),
        &format!("cat log; ./app 127.0.0.1:{port}"),
    );
    run.arg("--")
        .arg(project.path(""))
        .ran()
        .exits(1)
        .says("new session [redacted:cookie sid] { password: '[redacted]' }");
}
