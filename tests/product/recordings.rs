//! `screenrecord`, `--filmstrip` and `pdf`.

use serde_json::json;

use crate::support::*;

const PAGE: &str = "-- page.html --\n<!doctype html><style>@keyframes glow { to { background: blue } }</style>\
    <div id=box style='width: 200px; height: 50px; background: lime; animation: glow 1s infinite'></div><p hidden></p><b style='position: absolute; left: -99px'>x</b>";

fn project(lines: &str) -> Project {
    Project::new(&[("a.txt", &format!("viewport 320 200\nnavigate /page.html\n{lines}\n{PAGE}"))])
}

#[test]
fn each_format_is_written_as_it_is_described() {
    let project = project(
        "screenrecord start --selector '#box'\nstdout '/a/screenrecord.gif$'\nsleep 1s\nscreenrecord stop\n\
         stdout '^format: gif\\nframes: \\d+\\nduration: [\\d.]+s\\nselector: #box\\n\\z'\n\
         video start last.png\nvideo stop\nstdout '^format: png$'\n\
         screen-record start --format frames --max-frames 2 --every-nth-frame 2 --quality 0 few\nsleep 2s\nscreen-record stop\n\
         stdout '/a/few\\nformat: frames\\nframes: 2\\n.*\\ntruncated: true$'",
    );
    project.run("run").exits(0);
    let frames = gif_frames(&project.report_path("a/screenrecord.gif"));
    assert!(frames.len() > 1 && (frames[0].width, frames[0].height) == (200, 50));
    assert!(
        frames.iter().all(|frame| (2..=100).contains(&frame.delay))
            && frames.last().unwrap().delay == 10
    );
    assert!(frames[0].buffer != frames[frames.len() / 2].buffer);
    assert_eq!(
        ["a/last.png", "a/few/frame-000002.png"].map(|name| Picture::read(&project, name).size),
        [(320, 200); 2]
    );
    let manifest = project.json("a/few/manifest.json");
    assert_eq!(
        json!([manifest["format"], manifest["frames"], manifest["truncated"]]),
        json!(["frames", 2, true])
    );
    assert_has(&project.read("a/report.md"), "![screenrecord.gif](screenrecord.gif)");
    assert_has(&project.read("a/report.html"), r#"<a href="few/manifest.json">"#);
}

#[test]
fn a_recording_is_kept_when_the_script_fails() {
    let project = project("screenrecord start broken\nreload\nexists missing");
    project.run("run").exits(1);
    assert!(!gif_frames(&project.report_path("a/broken.gif")).is_empty());
    assert_has(&project.read("a/commands.log"), "/a/broken.gif\nframes: ");
}

#[test]
fn what_cannot_be_recorded_is_refused() {
    let refused = "! screenrecord stop\n! screenrecord start --selector .absent\n! screenrecord start --selector p\n\
                   ! screenrecord start --selector b\nenv PATH=/nowhere\n! screenrecord start a.webm\nscreenrecord start\n! screenrecord start";
    project(refused)
        .run("run --verbose")
        .exits(0)
        .says("`b` is off screen")
        .says("needs ffmpeg")
        .says("already running");
    for (words, cause) in [
        ("--format mp4", "not one of gif"),
        ("--quality 101", "from 0 to 100"),
        ("--format frames a.gif", "does not fit"),
    ] {
        project(&format!("? screenrecord start {words}")).run("run").exits(2).says(cause);
    }
}

#[test]
fn a_filmstrip_has_a_small_picture_beside_each_action() {
    let project = project("viewport 1000 500\ntitle\nclick '#box'\nsleep 1ms");
    project.run("run --filmstrip").exits(0);
    let record = project.json("a/result.json");
    let steps = record["sections"][0]["steps"].as_array().unwrap().iter();
    let shown = Vec::from_iter(steps.map(|step| step["thumbnail"].is_string()));
    assert_eq!(shown, [false, true, true, false, true, false]);
    assert_eq!(Picture::read(&project, "a/filmstrip/0003.png").size, (400, 200));
    assert_has(
        &project.read("a/report.html"),
        r#"<img src="filmstrip/0003.png" alt="The page after line 5""#,
    );
}

#[test]
fn a_pdf_is_printed_and_linked() {
    let project = project("pdf\nstdout '/a/page.pdf$'");
    project.run("run").exits(0);
    assert!(std::fs::read(project.report_path("a/page.pdf")).unwrap().starts_with(b"%PDF-"));
    assert_has(&project.read("a/report.md"), "[page.pdf](page.pdf)");
}
