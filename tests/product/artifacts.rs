//! What one script leaves: its log and pictures.

use serde_json::json;

use crate::support::*;

const TALL_PAGE: &str = "-- page.html --\n<!doctype html><body style='margin: 0; height: 3000px'>\
    <p id=box style='position: absolute; margin: 0; left: 4px; top: 2000px; width: 200px; height: 50px; background: red'></p>";

#[test]
fn screenshots_show_the_whole_page_or_one_element() {
    let script = "navigate /page.html\nscreenshot\nstdout '/a/0001.png$'\nscreenshot-sel '#box'\nscreenshot-sel --padding 10 '#box' more/padded.png\nscreenshot-sel body 0001.png\n";
    let project = Project::new(&[("a.txt", &format!("{script}{TALL_PAGE}"))]);
    project.run("run").exits(0);
    let (red, white) = ([255, 0, 0], [255, 255, 255]);

    let whole = Picture::read(&project, "a/0001.png");
    assert!(whole.size == (1280, 3000) && whole.at(4, 2000) == red && whole.at(4, 1999) == white);
    let element = Picture::read(&project, "a/sel-0002.png");
    assert!(element.size == (200, 50) && element.at(0, 0) == red && element.at(199, 49) == red);
    let padded = Picture::read(&project, "a/more/padded.png");
    assert!(padded.size == (214, 70) && padded.at(4, 10) == red && padded.at(3, 9) == white);
    assert_eq!(Picture::read(&project, "a/0001-2.png").at(4, 2000), red);
}

#[test]
fn blur_leaves_no_trace_of_the_text_and_is_undone() {
    let script = "navigate /page.html\nscreenshot plain.png\nscreenshot one.png --blur p --blur .absent\nscreenshot again.png\n\
                  eval 'text.innerHTML = \"<b>other</b> words 😀\"'\nscreenshot --blur p two.png\n\
                  -- page.html --\n<style>#text { color: red !important }</style><p id=text style='height: 30px'>first</p>";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run").exits(0);
    let [plain, one, again, two] = ["plain", "one", "again", "two"]
        .map(|name| Picture::read(&project, &format!("a/{name}.png")).bytes);
    assert!(one == two && one != plain && again == plain);
}

#[test]
fn a_failure_is_pictured_and_recorded_with_its_place() {
    let script = "# A box.\n#\n# It is **red**.\nnavigate /page.html\neval void scrollTo(0, 2000)\n[short] echo\n\n# It is counted.\ntimeout 100ms\ncount p\nstdout 1\nstdout 2\n# Not reached.\necho\n";
    let project = Project::new(&[("a.txt", &format!("{script}{TALL_PAGE}"))]);
    project.run("run").exits(1);

    let picture = Picture::read(&project, "a/failure.png");
    assert!(picture.size == (1280, 720) && picture.at(4, 0) == [255, 0, 0]);
    let record = project.json("a/result.json");
    let failure = &record["failures"][0];
    assert_eq!(
        json!([failure["line"], failure["text"], failure["expected"], failure["actual"]]),
        json!([12, "stdout 2", "a match for `2`", "1\n"])
    );
    assert_eq!(
        json!([record["sections"][0]["title"], record["sections"][0]["prose"]]),
        json!(["A box.", "It is **red**."])
    );

    let times = regex::Regex::new(r"\(\d+\.\d{3}s\)").unwrap();
    let expected = "# A box. (T)\n> navigate /page.html\n> eval void scrollTo(0, 2000)\n[stdout]\nnull\n> [short] echo\n[condition not met]\n\
                    # It is counted. (T)\n> timeout 100ms\n> count p\n[stdout]\n1\n[read again for 100ms]\n> stdout 1\nmatched: 1\n> stdout 2\n[failed]\n\
                    a.txt:12: no match in stdout\n";
    assert_has(&times.replace_all(&project.read("a/commands.log"), "(T)"), expected);
    assert_has(&project.read("a/report.html"), "<strong>red</strong>");
    assert_has(&project.read("a/report.md"), "![The page at the moment of failure](failure.png)");
}

#[test]
fn a_picture_waits_for_a_late_font_and_says_when_it_gave_up() {
    let script = |font: &str| {
        format!(
            "timeout 2s\nnavigate /page.html\neval void (text.className = \'late\')\nscreenshot\neval document.fonts.status\n-- page.html --\n\
             <style>@font-face {{ font-family: Late; src: url({}/{font}) }} .late {{ font-family: Late }}</style><p id=text>Text",
            *crate::server::SERVER
        ).replace("'late'", "\"late\"")
    };
    let project = Project::new(&[("late.txt", &script("slow")), ("never.txt", &script("hang"))]);
    project.run("run").exits(0);
    assert_has(
        &project.read("late/commands.log"),
        "0001.png\n> eval document.fonts.status\n[stdout]\nloaded",
    );
    assert_has(&project.read("never/commands.log"), "[gave up waiting for font Late]");
}

#[test]
fn a_focused_field_looks_the_same_ten_times_and_keeps_its_focus() {
    let shots = "screenshot\nsleep 150ms\n".repeat(10);
    let script = |field| {
        format!(
            "navigate /page.html\nfill '{field}' Ada\n{shots}press x\nvalue '{field}'\nstdout Adax\n-- page.html --\n<input><iframe srcdoc='<input>'></iframe>"
        )
    };
    let project =
        Project::new(&[("a.txt", &script("input")), ("b.txt", &script("iframe >> input"))]);
    project.run("run").exits(0);
    for name in ["a", "b"] {
        let picture = |number| Picture::read(&project, &format!("{name}/{number:04}.png")).bytes;
        assert!((2..=10).all(|number| picture(number) == picture(1)));
    }
}

/// Each row's colour spells its number.
#[test]
fn a_very_tall_page_shows_each_row_and_each_fixed_bar_once() {
    let page = "navigate /page.html\nscreenshot tall.png\n-- page.html --\n<!doctype html><meta name=viewport content='width=device-width'><body style='margin: 0'>\
        <script>for (let n = 0; n < 200; n++) document.write(`<div style='height: 100px; background: rgb(${n}, 0, 255)'></div>`)</script>\
        <div style='position: fixed; top: 0; width: 9px; height: 20px; background: red'></div><div style='position: fixed; bottom: 0; width: 9px; height: 20px; background: lime'></div>";
    let dense = r#"cdp Emulation.setDeviceMetricsOverride '{"width": 200, "height": 600, "deviceScaleFactor": 2, "mobile": false}'"#;
    let project = Project::new(&[
        ("1.txt", &format!("viewport 200 600\n{page}")),
        ("2.txt", &format!("{dense}\n{page}")),
    ]);
    project.run("run").exits(0);
    for scale in [1, 2] {
        let picture = Picture::read(&project, &format!("{scale}/tall.png"));
        assert_eq!(picture.size.1 as usize, 20_000 * scale);
        assert!(
            (0..20_000 * scale).all(|y| picture.at(50, y) == [(y / scale / 100) as u8, 0, 255])
        );
        let height_of =
            |colour: [u8; 3]| (0..20_000 * scale).filter(|y| picture.at(2, *y) == colour).count();
        assert_eq!([height_of([255, 0, 0]), height_of([0, 255, 0])], [20 * scale; 2]);
    }
}
