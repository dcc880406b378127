//! Signals, dead browsers, and what is left behind.

use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const QUICK: &str = "navigate about:blank\n";

/// Five scripts, of which the third waits in a page until something ends it.
fn stuck_suite() -> Project {
    let project =
        Project::new(&[("1.txt", QUICK), ("2.txt", QUICK), ("4.txt", QUICK), ("5.txt", QUICK)]);
    project.write("3.txt", "screenshot begun.png\n! wait-visible --timeout 10m .never\n");
    project
}

fn start_and_reach_third(project: &Project) -> Child {
    let child = project.start("run --jobs 1 --junit junit.xml --html page.html");
    project.wait_for_statuses("1:passed 2:passed 3:running 4:pending 5:pending");
    eventually("the third script's picture", || project.report_path("3/begun.png").exists());
    child
}

/// The command lines and ids of the live processes of this project's browsers.
fn browser_processes(project: &Project) -> Vec<(String, Pid)> {
    let listed = Command::new("ps")
        .args(["-A", "-ww", "-o", "pid=,pgid=,stat=,args="])
        .ran()
        .exits(0)
        .printed;
    let rows: Vec<Vec<_>> = listed.lines().map(|line| line.split_whitespace().collect()).collect();
    let mark = project.temp.path().file_name().unwrap().to_str().unwrap();
    let groups: Vec<_> = rows
        .iter()
        .filter(|row| row.iter().any(|word| word.contains(mark)))
        .map(|row| row[1])
        .collect();
    let ours = rows.iter().filter(|row| groups.contains(&row[1]) && !row[2].starts_with('Z'));
    ours.map(|row| (row[3..].join(" "), Pid::from_raw(row[0].parse().unwrap()).unwrap())).collect()
}

fn kill_browser_processes(project: &Project, is_chosen: fn(&str) -> bool) {
    for (_, pid) in browser_processes(project).into_iter().filter(|(line, _)| is_chosen(line)) {
        // One may already have gone with another.
        let _ = kill_process(pid, Signal::KILL);
    }
}

pub fn assert_no_browser_stays(project: &Project) {
    eventually("the browser's end", || browser_processes(project).is_empty());
}

fn leftovers(project: &Project) -> usize {
    std::fs::read_dir(project.temp.path()).unwrap().count()
}

#[test]
fn a_killed_run_leaves_a_whole_index_that_is_no_pass_and_no_browser() {
    let project = stuck_suite();
    let mut child = start_and_reach_third(&project);
    assert!(!browser_processes(&project).is_empty());
    child.kill().unwrap();
    child.wait().unwrap();

    assert_no_browser_stays(&project);
    assert_eq!(project.statuses(), "1:passed 2:passed 3:running 4:pending 5:pending");
    let record = project.json("report.json");
    assert!(record["verdict"] == "incomplete" && record["exit_code"].is_null());
    assert_has(
        &project.read("index.md"),
        "5 scripts: 2 passed, 0 failed, 1 running, 2 pending\n\n**Incomplete",
    );
    for html in [project.read("index.html"), project.text("page.html")] {
        assert!(html.contains("<h1>Incomplete") && html.trim_end().ends_with("</html>"));
    }
    assert_eq!(junit_cases(&project.text("junit.xml")), "1: 2: 3:error 4:error 5:error");

    // The killed script's picture does not outlive its next run.
    project.write("3.txt", QUICK);
    project.run("run").exits(0);
    assert!(!project.report_path("3/begun.png").exists());
}

#[test]
fn a_browser_in_an_endless_loop_does_not_outlive_a_killed_run() {
    let project = Project::new(&[(
        "a.txt",
        "navigate about:blank\ntimeout 10m\nexec sh -c 'sleep 1; mkdir \"$0\"' $ARG1 &\neval for (;;);\n",
    )]);
    let mut child = project.start(&format!("run -- {}", project.path("looping").display()));
    eventually("the loop", || project.path("looping").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_no_browser_stays(&project);
}

#[test]
fn a_signal_interrupts_the_running_scripts_and_finishes_the_report() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let project = stuck_suite();
        let child = start_and_reach_third(&project);
        kill_process(Pid::from_child(&child), signal).unwrap();
        Ran::from(child.wait_with_output().unwrap()).exits(code).says("incomplete");

        assert_eq!(project.statuses(), "1:passed 2:passed 3:interrupted 4:pending 5:pending");
        assert_eq!(project.json("report.json")["exit_code"], code);
        assert_has(&project.text("junit.xml"), r#"<error type="interrupted""#);
        assert_has(&project.read("3/commands.log"), ".never\n[interrupted]");
        assert_no_browser_stays(&project);
        assert_eq!(leftovers(&project), 0);
    }
}

#[test]
fn a_dead_browser_ends_its_script_and_the_rest_run() {
    let project = stuck_suite();
    let child = start_and_reach_third(&project);
    kill_browser_processes(&project, |line| !line.contains("--type="));
    Ran::from(child.wait_with_output().unwrap()).exits(3).says("the browser has died");
    assert_eq!(project.statuses(), "1:passed 2:passed 3:error 4:passed 5:passed");
    assert_no_browser_stays(&project);
}

#[test]
fn a_dead_renderer_is_a_crash_and_not_a_timeout() {
    let project = stuck_suite();
    let child = start_and_reach_third(&project);
    kill_browser_processes(&project, |line| line.contains("--type=renderer"));
    Ran::from(child.wait_with_output().unwrap()).exits(1).says("the tab crashed");
    assert_eq!(project.statuses(), "1:passed 2:passed 3:failed 4:passed 5:passed");
}

#[test]
fn after_an_endless_loop_there_is_a_picture_and_the_next_script_runs() {
    let project = Project::new(&[
        ("1.txt", "navigate about:blank\ntimeout 200ms\neval for (;;);\n"),
        ("2.txt", QUICK),
    ]);
    project.run("run --jobs 1").exits(1).says("endless loop");
    assert_eq!(project.statuses(), "1:failed 2:passed");
    assert!(project.report_path("1/failure.png").exists());
    assert_no_browser_stays(&project);
}

#[test]
fn twenty_launches_leave_no_profile_and_touch_no_other() {
    let project = stuck_suite();
    let users_profile = project.temp.path().join("cdptest-profile-of-a-user");
    std::fs::create_dir(&users_profile).unwrap();
    let live = project.start("run 3.txt --report-dir live");
    eventually("the live run's picture", || project.path("live/3/begun.png").exists());

    for launch in 1..=20 {
        if launch == 10 {
            let mut killed = start_and_reach_third(&project);
            killed.kill().unwrap();
            killed.wait().unwrap();
            eventually("the killed run's folder is gone", || leftovers(&project) == 2);
            // As a machine that went down would leave it.
            let abandoned = project.temp.path().join("cdptest-abandoned");
            std::fs::create_dir(&abandoned).unwrap();
            std::fs::write(abandoned.join(".cdptest-scratch"), "").unwrap();
        } else {
            project.run("run 1.txt").exits(0);
        }
    }
    assert_eq!(leftovers(&project), 2);

    kill_process(Pid::from_child(&live), Signal::INT).unwrap();
    Ran::from(live.wait_with_output().unwrap()).exits(130).says("1 interrupted");
    assert!(users_profile.exists() && leftovers(&project) == 1);
    assert_no_browser_stays(&project);
}

/// Containers often have only 64 MB in /dev/shm, so Chrome must keep its shared memory elsewhere.
#[test]
#[cfg(target_os = "linux")]
fn a_heavy_page_uses_nothing_in_dev_shm() {
    let script = "navigate /page.html\nscreenshot\nmkdir $ARG1\nsleep 10m\n-- page.html --\n\
                  <div style='height: 20000px; background: linear-gradient(red, blue)'></div>";
    let project = Project::new(&[("a.txt", script)]);
    let mut child = project.start(&format!("run -- {}", project.path("drawn").display()));
    eventually("the picture", || project.path("drawn").exists());
    let read_maps = |(_, pid): (_, Pid)| std::fs::read_to_string(format!("/proc/{pid}/maps")).ok();
    let maps: String = browser_processes(&project).into_iter().filter_map(read_maps).collect();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(maps.contains("(deleted)") && !maps.contains("/dev/shm/"));
}

#[test]
fn a_programs_children_end_with_the_script() {
    let project = Project::new(&[]);
    project.write("a.txt", "exec sh -c 'sh -c \"sleep 600; : $0\" >/dev/null 2>&1 &' $WORK\nexec ps -A -ww -o args=\nstdout 'sleep 600; : '$WORK\n");
    project.run("run").exits(0);
    assert_no_browser_stays(&project);
}

#[test]
fn a_kill_or_a_second_signal_leaves_no_program_and_no_profile() {
    for signals in [&[Signal::KILL][..], &[Signal::INT, Signal::TERM]] {
        let script = "navigate about:blank\nexec sh -c 'trap \"\" INT TERM; mkdir $1; sleep 600; : $0' $WORK $ARG1\n";
        let project = Project::new(&[("a.txt", script)]);
        let child = project.start(&format!("run -- {}", project.path("started").display()));
        eventually("the program's start", || project.path("started").exists());
        signals.iter().for_each(|signal| kill_process(Pid::from_child(&child), *signal).unwrap());
        let code = child.wait_with_output().unwrap().status.code();
        assert!(matches!((signals.len(), code), (1, None) | (2, Some(130 | 143))), "{code:?}");
        assert_no_browser_stays(&project);
        eventually("the folder's removal", || leftovers(&project) == 0);
        assert_eq!(project.json("report.json")["verdict"], "incomplete");
    }
}

#[test]
fn a_browser_that_is_shut_down_is_no_failure_of_the_script() {
    let project = stuck_suite();
    let child = start_and_reach_third(&project);
    let processes = browser_processes(&project).into_iter();
    let (_, browser) = processes
        .rev()
        .find(|(line, _)| line.contains("--user-data-dir") && !line.contains("--type="))
        .unwrap();
    kill_process(browser, Signal::TERM).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(3).says("the browser has died");
}
