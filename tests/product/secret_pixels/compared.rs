//! Comparisons of pictures that hold a secret.

use super::{OPEN, OTHER, SECRET, archive, run};
use crate::support::*;

const BASELINE: &str = "baselines/a/card.png";
const COVER: [u8; 3] = [64, 64, 72];

/// `$ARG1` changes the page before it is compared.
fn project(open: &str, body: &str) -> Project {
    let lines = "eval ${ARG1:-0}\ntimeout 100ms\nscreenshot-compare --blur time div card.png";
    Project::new(&[(
        "a.txt",
        &format!("{open}{lines}\n{}", archive(&format!("<div>{body}</div>"))),
    )])
}

const LINE: &str = "<i id=dot style='display: inline-block; width: 9px; height: 9px; background: green'></i>\
    <span id=line></span> <span id=rest>until May</span> <time>noon</time><script>line.append(`Your key is ${S}, valid`)</script>";

#[test]
fn a_change_beside_a_secret_is_seen_and_another_secret_is_none() {
    let project = project(OPEN, LINE);
    run(&project, "run --update", SECRET).exits(0);
    let baseline = Picture::open(&project.path(BASELINE));
    let is_covered = |x| baseline.at(x, 9) == COVER;
    assert!(!is_covered(70) && (100..1260).all(is_covered));
    let stored = std::fs::read(project.path(BASELINE)).unwrap();
    assert_lacks(&String::from_utf8_lossy(&stored), "Quartz");

    run(&project, "run -- document.querySelector('time').append(1)", OTHER).exits(0);
    run(&project, "run -- rest.append('be')", SECRET)
        .exits(1)
        .says("reads `Your key is [redacted], valid until Maybe`, not `Your key is [redacted], valid until May`");
    run(&project, "run -- dot.style.background='blue'", SECRET).exits(1).says("pixels");
    run(&project, "run -- line.firstChild.replaceData(12,17,'undefined')", SECRET).exits(1);
}

#[test]
fn a_label_stays_readable_where_the_secret_has_no_fixed_start() {
    for body in [
        "<table width=100%><tr><td>Label<td id=a><td id=rest>active</table>",
        "<p style='display: flex; justify-content: space-between; margin: 0'><b>Label</b><b id=a></b><b id=rest>active</b></p>",
    ] {
        let project = project(OPEN, &format!("{body}<script>put(a)</script>"));
        let [one, other] = [SECRET, OTHER].map(|secret| {
            run(&project, "run --update", secret).exits(0);
            Picture::read(&project, "a/card.current.png")
        });
        assert!(one.bytes == other.bytes && one.red() == 0 && one.at(20, 2) != COVER);
        run(&project, "run -- rest.append('!')", SECRET).exits(1).says("active!");
    }
}

#[test]
fn a_verdict_depends_on_no_other_script_and_no_unrelated_variable() {
    let project = project("inject 'S = \"plan\" + \"-7-gold\"'\nnavigate /page.html\n", LINE);
    project.write("0.txt", "env PLAN_TOKEN=plan-7-gold\n");
    let ways = [("a.txt", ""), ("a.txt", "plan-7-gold"), ("--jobs 1", "")];
    for (made, value) in ways {
        run(&project, &format!("run --update {made}"), value).exits(0);
        for (words, value) in ways {
            run(&project, &format!("run {words}"), value).exits(0);
            run(&project, &format!("run {words} -- rest.append('be')"), value).exits(1);
        }
    }
}

#[test]
fn a_secret_that_becomes_known_later_leaves_a_baseline_that_matches_and_does_not_quote_it() {
    let body = "<div><p id=a></p></div><script>put(a).append(' then ', late = 'Heron' + 6 * 7 + '!')</script>";
    let lines = "screenshot-compare div card.png\neval late\nset T\nsecret T\n";
    let project = Project::new(&[("a.txt", &format!("{OPEN}{lines}{}", archive(body)))]);
    run(&project, "run --update", SECRET).exits(0);
    run(&project, "run", SECRET).exits(0);
    let files = project.report_files().into_iter().map(|(_, content)| content);
    for content in files.chain([std::fs::read(project.path(BASELINE)).unwrap()]) {
        assert_lacks(&String::from_utf8_lossy(&content), "Heron42");
    }
}

#[test]
fn a_baseline_whose_covers_are_whole_bands_still_matches() {
    let project = project(OPEN, &format!("{LINE}<p id=below>More</p>"));
    run(&project, "run --update", SECRET).exits(0);
    let mut picture = Picture::open(&project.path(BASELINE));
    let (width, height) = picture.size;
    let rows = picture.bytes.chunks_mut(4 * width as usize);
    for row in rows.filter(|row| row[row.len() - 4..][..3] == COVER) {
        row.chunks_mut(4).for_each(|pixel| pixel[..3].copy_from_slice(&COVER));
    }
    let mut encoder =
        png::Encoder::new(std::fs::File::create(project.path(BASELINE)).unwrap(), width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.add_itxt_chunk("cdptest".into(), r#"{"covered": "[redacted:SHOWN]"}"#.into()).unwrap();
    encoder.write_header().unwrap().write_image_data(&picture.bytes).unwrap();

    run(&project, "run", OTHER).exits(0);
    run(&project, "run --allow-env SHOWN", SECRET).exits(0);
    run(&project, "run -- line.replaceChildren('none')", SECRET).exits(1);
    run(&project, "run -- below.append('over')", SECRET).exits(1);
    assert_eq!(Picture::read(&project, "a/card.expected.png").red(), 0);
}
