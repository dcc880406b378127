//! Reports of each kind, for the tests that look at pages.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// A project whose folder `reports` holds `red`, `green`, `empty` and `interrupted`. Each was
/// written elsewhere and moved there, and has its exports beside it, as `red.html` and so on.
pub fn sample_reports() -> Project {
    let project = Project::new(&[("waits/1.txt", "sleep 10m\n"), ("waits/2.txt", "echo\n")]);
    project.copy(&fixture("reports/suite"), "suite");
    let words = |name: &str, rest: &str| {
        let files = [("junit", "xml"), ("ctrf", "ctrf"), ("json", "json"), ("html", "html")];
        let files = files.map(|(flag, extension)| format!("--{flag} reports/{name}.{extension}"));
        format!("run {} {rest}", files.join(" "))
    };
    let keep = |name: &str| {
        std::fs::rename(project.path(REPORT), project.path("reports").join(name)).unwrap();
    };
    project.run("run --root suite suite/idle.txt").exits(0);
    project.run(&words("red", "--root suite --repeat 2 --filmstrip")).exits(2);
    keep("red");
    project.run(&words("green", "--root suite/cart --exclude checkout.txt")).exits(0);
    keep("green");
    project.run(&words("empty", "--root suite suite/later.txt --fail-under 50")).exits(1);
    keep("empty");
    let child = project.start(&words("interrupted", "--root waits --jobs 1"));
    project.wait_for_statuses("1:running 2:pending");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(143);
    keep("interrupted");
    project
}
