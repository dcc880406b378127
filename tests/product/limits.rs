//! Pages and programs that bring far too much.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::*;

/// Runs a script, and demands that cdptest has stayed below 300 MB.
fn run(lines: &str, words: &str) -> Ran {
    let project = Project::new(&[("a.txt", &format!("navigate $SERVER/storage.html\n{lines}\n"))]);
    project.write(
        "z.txt",
        "exec sh -c 'grep VmHWM /proc/$PPID/status'\nstdout '\\s([12]\\d{5}|\\d{1,5}) kB'\n",
    );
    let ran = project.run(&format!("run --jobs 1 {words}"));
    assert!(project.statuses().ends_with("z:passed"), "{}", ran.printed);
    assert!(project.report_files().iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 20 << 20);
    ran
}

/// `cargo xtask scale` logs a million.
#[test]
fn a_flood_of_console_lines_is_cut() {
    run("timeout 100s\neval for (let n = 0; n < 101000; n++) console.log(n)\nconsole", "")
        .exits(1)
        .says("limit");
}

#[test]
fn a_huge_result_is_refused() {
    for code in ["\"x\".repeat(1e8)", "[\"x\".repeat(1e8)]"] {
        run(&format!("timeout 60s\n? eval {code}"), "").exits(1).says("past the limit of 32 MiB");
    }
}

#[test]
fn a_huge_reply_is_left_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        let _ = stream.read(&mut [0; 4096])?;
        write!(
            stream,
            "HTTP/1.1 500 No\r\nAccess-Control-Allow-Origin: *\r\nContent-Length: 500000000\r\n\r\n"
        )?;
        std::io::copy(&mut std::io::repeat(b'x').take(500_000_000), &mut stream)
    });
    let fetch = format!(
        "eval await (await fetch(\"http://{address}/\")).body.pipeTo(new WritableStream())"
    );
    run(&format!("timeout 100s\n{fetch}\nexists missing"), "--har")
        .exits(1)
        .says("a.txt:4")
        .says("500");
}

#[test]
fn an_endless_program_is_stopped() {
    run("exec yes", "").exits(1).says("limit of 64 MiB");
    run("exec sleep 600", "--script-timeout 3s").exits(1).says("past its limit");
}

#[test]
fn a_tab_that_runs_out_of_memory_has_crashed() {
    let hoard = "timeout 100s\neval for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))";
    run(hoard, "--browser-arg=--js-flags=--max-old-space-size=64").exits(1).says("the tab crashed");
}

#[test]
fn the_file_server_serves_nothing_outside_its_root() {
    let script = "exec sh -c 'echo $BASE_URL > $0/url.part; mv $0/url.part $0/url; until [ -d $0/go ]; do sleep 0.02; done' $ARG1\n";
    let project = Project::new(&[("a.txt", script), ("site/in", "inside"), ("out", "outside")]);
    std::os::unix::fs::symlink("../out", project.path("site/link")).unwrap();
    let child = project.start(&format!("run a.txt --serve site -- {}", project.path("").display()));
    eventually("the server", || project.path("url").exists());
    let port: u16 =
        project.text("url").trim().strip_prefix("http://127.0.0.1:").unwrap().parse().unwrap();
    let get = |path: &str| {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    };
    assert_has(&get("/in"), "inside");
    for path in [
        "/../out",
        "/%2e%2e/out",
        "/..%2fout",
        "/link",
        &format!("/{}", project.path("out").display()),
    ] {
        assert_has(&get(path), " 404 ");
    }
    // It would have this address too, if it listened on all.
    assert!(TcpListener::bind(("127.0.0.2", port)).is_ok());
    std::fs::create_dir(project.path("go")).unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_full_disk_is_named_and_replaces_no_good_file() {
    let project = Project::new(&[
        ("a.txt", "echo\n"),
        ("b.txt", "symlink $ARG1/index.html.cdptest-part -> /dev/full\n"),
    ]);
    project.run("run a.txt").exits(0);
    for (scripts, file) in [("b.txt", "index.html"), ("c.txt d.txt", "d/result.json")] {
        project.write(
            "c.txt",
            "mkdir $ARG1/d\nsymlink $ARG1/d/result.json.cdptest-part -> /dev/full\n",
        );
        project.write("d.txt", "echo\n");
        let ran =
            project.command(&format!("run --jobs 1 {scripts} --")).arg(project.path(REPORT)).ran();
        ran.exits(4).says(&format!("{file}: No space left"));
        assert_eq!(project.json("report.json")["exit_code"], 4);
        assert!(project.read("index.html").trim_end().ends_with("</html>"));
    }
}
