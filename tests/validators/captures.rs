//! Pictures, videos, PDF and HAR, as other programs read them.

use crate::support::*;
use crate::{program, tool};

const SECRET: &str = "WOMBATQUARTZ";
const OPEN: &str =
    "navigate /page.html\neval 'void (shown.innerText = field.value = \"'$SHOWN'\")'\n";
const PAGE: &str = "-- page.html --\n<body style='font: 32px sans-serif'><p>WELCOME HOME<p id=shown></p><input id=field style='font: inherit'>";

#[test]
fn ocr_reads_the_secret_from_a_control_and_not_from_the_report() {
    let lines = "screenshot page.png\nscreenrecord start film.webm\nsleep 300ms\nscreenrecord stop\n\
                 screenrecord start film.gif\nscreenrecord stop\npdf\nexists missing\n";
    let project = Project::new(&[("a.txt", &format!("{OPEN}{lines}{PAGE}"))]);
    for (flag, is_control) in [("--allow-env SHOWN", true), ("", false)] {
        project.command(&format!("run {flag}")).env("SHOWN", SECRET).ran().exits(1);
        let file = |name: &str| format!("{REPORT}/a/{name}");
        for name in ["film.webm", "film.gif"] {
            let frame = ["-y", "-i", &file(name), "-update", "1", &file(&format!("{name}.png"))];
            program(&project, "ffmpeg", frame).exits(0);
        }
        program(&project, "pdftoppm", ["-png", "-singlefile", &file("page.pdf"), &file("print")])
            .exits(0);
        for name in ["page.png", "failure.png", "film.webm.png", "film.gif.png", "print.png"] {
            let read =
                program(&project, "tesseract", [&file(name), "-", "--psm", "11"]).exits(0).printed;
            assert!(
                read.contains("WELCOME") && read.contains(SECRET) == is_control,
                "{name}: {read}"
            );
        }
        let text = program(&project, "pdftotext", [&file("page.pdf"), "-"]).exits(0).printed;
        assert_eq!(text.contains(SECRET), is_control);
    }
}

#[test]
fn a_video_is_vp9_at_ten_frames_a_second() {
    let lines = "navigate /page.html\nscreenrecord start --format webm --selector input\nsend-keys input Ada\nsleep 300ms\n";
    let project = Project::new(&[("a.txt", &format!("{lines}{PAGE}"))]);
    project.run("run").exits(0);
    let probe =
        program(&project, "ffprobe", ["-show_streams", &format!("{REPORT}/a/screenrecord.webm")]);
    probe.exits(0).says("codec_name=vp9").says("pix_fmt=yuv420p").says("r_frame_rate=10/1");
    assert_has(&project.read("a/report.html"), "<video src=\"screenrecord.webm\"");
}

#[test]
fn a_validator_accepts_the_har() {
    let script = "navigate $SERVER/redirect?to=/session\nnavigate $SERVER/careless-login.html?token=abc&q=a%20b\n\
                  eval 'void await fetch(\"/broken\", {method: \"POST\", body: new Blob([\"\\xff\"])})'\n? navigate $NOBODY\n";
    let project =
        Project::new(&[("a.txt", script), ("control.har", r#"{"log": {"version": "1.2"}}"#)]);
    project.run("run --har").exits(0);
    assert!(project.json("a/requests.har")["log"]["entries"].as_array().unwrap().len() >= 5);
    program(&project, "node", [tool("har.mjs"), project.report_path("a/requests.har")]).exits(0);
    program(&project, "node", [tool("har.mjs"), project.path("control.har")]).exits(1);
}
