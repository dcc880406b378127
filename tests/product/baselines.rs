//! `screenshot-compare`, and the baselines that it keeps.

use std::fs;

use crate::support::*;

const CARD: &str = "<!doctype html><div id=card style='width: 600px; height: 300px; font: 14px sans-serif'>\
    <p id=text>Total: 1.80</p><div id=disc style='width: 80px; height: 80px; margin: 9px; border-radius: 50%; background: navy'></div>\
    <div id=badge style='width: 6px; height: 6px; background: #28a745'></div></div>";

/// A script that runs `$ARG1` in the page, and then compares the card.
fn script(lines: &str) -> String {
    format!(
        "navigate /page.html\neval ${{ARG1:-0}}\ntimeout 300ms\n{lines}\n-- page.html --\n{CARD}"
    )
}

fn with_baseline() -> Project {
    let project =
        Project::new(&[("shop/card.txt", &script("screenshot-compare '#card' card.png"))]);
    project.run("run --update").exits(0);
    project
}

const BASELINE: &str = "shop/baselines/card/card.png";
const TURN_RED: &str = "badge.style.background='red'";

#[test]
fn a_first_capture_waits_in_the_report_until_it_is_accepted() {
    let lines = "screenshot-compare '#card' card.png\nscreenshot-compare '#card' card.png\nstdout '^diff: 0.00%$'\nscreenshot-compare '#disc'";
    let project = Project::new(&[("shop/card.txt", &script(lines))]);
    let ran = project
        .run("run")
        .exits(1)
        .says(&format!("card.txt:4: there is no baseline {BASELINE}, nor 1 more."));
    ran.says("cdptest accept --report-dir target/cdptest shop/card\n");
    assert!(
        !project.path("shop/baselines").exists()
            && project.report_path("shop/card/card.new.png").exists()
    );
    assert_has(
        &project.read("index.md"),
        "New baselines\n\n- FAIL [shop/card](shop/card/report.md): 2, not yet accepted",
    );

    project.run("accept shop/crad").exits(2).says("did you mean `shop/card`?");
    project
        .run("accept")
        .exits(0)
        .says(&format!("accepted {BASELINE}\n"))
        .says("cmp-0001.png")
        .says("2 accepted");
    project.run("run").exits(0);
    assert_eq!(Picture::open(&project.path(BASELINE)).size, (600, 300));
}

#[test]
fn a_script_that_checks_for_a_new_baseline_passes_and_no_other_check_counts() {
    let compare = "screenshot-compare '#card'\n";
    let project = Project::new(&[
        ("checks.txt", &script(&format!("{compare}stdout 'baseline (created|updated)'"))),
        (
            "anything.txt",
            &script(&format!("{compare}stdout .\nstdout baselines/\n? stdout created")),
        ),
        ("negated.txt", &script(&format!("! {compare}"))),
        ("absent.txt", &script("! screenshot-compare --update .absent")),
    ]);
    project.run("run").exits(1);
    assert_eq!(project.statuses(), "absent:failed anything:failed checks:passed negated:failed");
}

#[test]
fn smoothing_passes_and_any_change_that_can_be_seen_fails() {
    let project = with_baseline();
    let before = fs::read(project.path(BASELINE)).unwrap();
    for noise in [
        "disc.style.transform='translate(.2px,.2px)'",
        "disc.style.rotate='17deg'",
        "card.style.background='#fefefe'",
    ] {
        project.run(&format!("run -- {noise}")).exits(0);
        assert!(project.report_path("shop/card/card.diff.png").exists(), "{noise} changed nothing");
    }
    for change in [
        TURN_RED,
        "badge.style.background='#3cb85a'",
        "text.innerText=text.innerText.replace('.',',')",
        "text.innerText=text.innerText.replace(8,6)",
        "text.style.color='#444'",
        "badge.style.translate='1px'",
        "card.style.background='#f6f6f6'",
    ] {
        let ran = project.run(&format!("run -- {change}"));
        assert_eq!(ran.code, Some(1), "{change}");
        ran.says("the picture differs");
    }
    project
        .run("run -- card.style.width='601px'")
        .exits(1)
        .says("it is 601 by 300 px, not 600 by 300");
    assert_has(&project.read("shop/card/commands.log"), "diff: 100.00%");
    assert!(fs::read(project.path(BASELINE)).unwrap() == before);
}

#[test]
fn a_mismatch_can_be_reviewed_and_accepted() {
    let project = with_baseline();
    project
        .run(&format!("run -- {TURN_RED}"))
        .exits(1)
        .says("36 pixels (0.02%) within x 0 to 5 and y ");
    let difference = Picture::read(&project, "shop/card/card.diff.png");
    assert_eq!(difference.bytes.chunks(4).filter(|pixel| *pixel == [255, 0, 40, 220]).count(), 36);
    assert_has(&project.read("shop/card/failure.md"), "![Difference](card.diff.png)");

    let look = "navigate /shop/card/report.html\ncount '.failure .trio img'\nstdout 3\nfocus role=slider\npress End\n\
                attr '.overlay img + img' style\nstdout 100%\nwait-visible 'button=Copy the accept command'\n";
    project.write("look.cdp", look);
    project.run(&format!("run look.cdp --serve {REPORT} --report-dir other")).exits(0);

    // From another folder, the baseline still goes to its place.
    fs::create_dir(project.path("elsewhere")).unwrap();
    let mut accept = project.command(&format!("accept --report-dir ../{REPORT} shop/card"));
    accept.current_dir(project.path("elsewhere")).ran().exits(0);
    project.run(&format!("run -- {TURN_RED}")).exits(0);
    project.run("run").exits(1);
}

#[test]
fn a_threshold_a_negation_and_a_late_match() {
    let project = with_baseline();
    let with = |lines: &str| {
        project.write("shop/card.txt", script(lines));
        project.run(&format!("run -- {TURN_RED}"))
    };
    with("screenshot-compare --threshold 0.03 '#card' card.png\nstdout '^diff: 0.02%$'").exits(0);
    with("screenshot-compare --threshold 0.01 '#card' card.png").exits(1);
    with("! screenshot-compare '#card' card.png").exits(0);
    project.run("accept").exits(0).says("0 accepted");
    with("timeout 10s\neval 'setTimeout(() => badge.style.background = \"#28a745\", 400)'\nscreenshot-compare '#card' card.png").exits(0);
    project.write(BASELINE, "version https://git-lfs");
    with("? screenshot-compare '#card' card.png").exits(1).says("card.png is no PNG");
}

#[test]
fn a_baseline_from_another_browser_says_so_when_it_differs() {
    let project = with_baseline();
    let picture = Picture::open(&project.path(BASELINE));
    let mut encoder =
        png::Encoder::new(fs::File::create(project.path(BASELINE)).unwrap(), 600, 300);
    encoder.set_color(if picture.bytes.len() == 600 * 300 * 3 {
        png::ColorType::Rgb
    } else {
        png::ColorType::Rgba
    });
    encoder
        .add_itxt_chunk(
            "cdptest".into(),
            r#"{"platform": "macos aarch64", "browser": "Chrome/141"}"#.into(),
        )
        .unwrap();
    encoder.write_header().unwrap().write_image_data(&picture.bytes).unwrap();
    project.run("run").exits(0);
    project
        .run(&format!("run -- {TURN_RED}"))
        .exits(1)
        .says("the baseline was made on macos aarch64 with Chrome/141; this is ");
}

#[test]
fn the_folder_can_be_named_in_our_way_and_in_gos() {
    let project =
        Project::new(&[("shop/card.txt", &script("screenshot-compare '#card' card.png"))]);
    project.run("run --baselines one --update --report-dir out").exits(0);
    project.run("run -cdp-artifacts=two -update-golden").exits(0);
    project
        .command("run")
        .envs([("CDPSCRIPTTEST_ARTIFACTS", "three"), ("UPDATE_GOLDEN", "yes")])
        .ran()
        .exits(0);
    assert!(
        ["one", "two", "three"]
            .iter()
            .all(|it| project.path(it).join("shop/card/card.png").exists())
    );
    assert!(!project.path("shop/baselines").exists());
}

#[test]
fn unused_baselines_are_listed_and_pruned_only_where_that_is_certain() {
    let both = "screenshot-compare '#card' kept.png\nscreenshot-compare '#disc' second.png";
    let first = both.lines().next().unwrap();
    for (flag, folder) in [("", "baselines"), ("--baselines golden", "golden")] {
        let names = ["dropped", "fails", "skips", "stops", "renamed", "excluded"];
        let project = Project::new(&[(&format!("{folder}/mine/notes.png"), "")]);
        names.iter().for_each(|name| project.write(&format!("{name}.txt"), script(both)));
        project.run(&format!("run --update {flag}")).exits(0);

        project.write("dropped.txt", script(first));
        project.write("fails.txt", script(&format!("{first}\nexists missing")));
        project.write("skips.txt", script(&both.replace('\n', "\n[short] ")));
        project.write("stops.txt", script(&both.replace('\n', "\nstop\n")));
        fs::remove_file(project.path("renamed.txt")).unwrap();
        project.run(&format!("run --exclude excluded.txt {flag}")).exits(1);
        assert_has(&project.read("index.md"), "**3 ×** Unused baselines");
        project.run("accept").exits(0);
        let left = || {
            names.map(|name| {
                fs::read_dir(project.path(folder).join(name)).map_or(0, Iterator::count)
            })
        };
        assert_eq!(left(), [2; 6]);
        project.run("accept --prune").exits(0).says("3 removed");
        assert_eq!(left(), [1, 2, 2, 2, 0, 2]);
        assert!(project.path(folder).join("mine/notes.png").exists());
    }
}

#[test]
fn a_baseline_is_not_pruned_if_its_script_has_changed_since_the_run() {
    let project = with_baseline();
    project.write("shop/card.txt", script("# screenshot-compare '#card' card.png"));
    project.run("run").exits(0);
    project.write("shop/card.txt", script("screenshot-compare '#card' card.png"));
    project.run("accept --prune").exits(0).says("has changed since it ran").says("0 removed");
    assert!(project.path(BASELINE).exists());
}

#[test]
fn updating_one_baseline_with_two_pictures_says_so() {
    let lines = "screenshot-compare '#card' x.png\nscreenshot-compare '#disc' x.png";
    let project = Project::new(&[("a.txt", &script(lines))]);
    project.run("run --update").exits(0);
    assert_eq!(project.read("a/commands.log").matches("an earlier line's baseline").count(), 1);
}

#[test]
fn another_scripts_cookie_covers_nothing_and_any_cover_is_named() {
    let page = "navigate /p.html\ntimeout 100ms\nscreenshot-compare h1\n-- p.html --\n<h1>Plan: standard</h1>";
    let project = Project::new(&[
        ("a.txt", "cookie set plan standard localhost\ncookie get plan\n"),
        ("b.txt", page),
    ]);
    project.run("run b.txt --update").exits(0);
    project.run("run --jobs 1").exits(0);
    project.command("run b.txt").env("TIER_SECRET", "standard").ran().exits(0);
    assert_has(
        &project.read("b/commands.log"),
        "covered to the line's end: [redacted:TIER_SECRET]",
    );
}

#[test]
fn a_check_that_a_match_would_pass_too_excuses_no_missing_baseline() {
    let lines = "screenshot-compare '#card'\nstdout 'baseline created|diff: 0.00%'";
    Project::new(&[("a.txt", &script(lines))]).run("run").exits(1).says("there is no baseline");
}

#[test]
fn an_element_that_keeps_changing_gives_no_baseline() {
    let project = Project::new(&[("a.txt", &script("screenshot-compare '#card'"))]);
    let ran = project.run("run --update -- setInterval(()=>text.innerText=Math.random(),1)");
    ran.exits(1).says("the element keeps changing");
}

#[test]
fn a_script_whose_sourced_file_may_be_another_keeps_its_baselines() {
    let lines = "[short] env FILE=one.cdp\nsource ${FILE:-two.cdp}\n\
                 -- one.cdp --\nscreenshot-compare p one.png\n-- two.cdp --\nscreenshot-compare p two.png";
    let project = Project::new(&[("a.txt", &script(lines))]);
    project.run("run --update --short").exits(0);
    project.run("run --update").exits(0);
    project.run("accept --prune").exits(0);
    assert!(project.path("baselines/a/one.png").exists());
}

#[test]
fn only_the_part_of_an_element_that_can_be_seen_is_pictured() {
    let page = "<div style='height: 60px; width: 90px; overflow: hidden'><div id=cut style='height: 200px'></div>\
                <div id=free style='position: fixed; top: 0; height: 200px; width: 50px'></div></div><iframe height=70 srcdoc='<p style=height:300px;width:40px>'></iframe>";
    let lines = "screenshot-sel '#cut' cut.png\nscreenshot-sel '#free' free.png\nscreenshot-sel 'iframe >> p' framed.png";
    let script = format!("navigate /page.html\n{lines}\n-- page.html --\n{page}");
    let project = Project::new(&[("a.txt", &script)]);
    project.run("run").exits(0);
    let size = |name| Picture::read(&project, &format!("a/{name}.png")).size;
    assert_eq!([size("cut"), size("free")], [(90, 60), (50, 200)]);
    assert!(size("framed").1 <= 74);
    assert_has(
        &project.read("a/commands.log"),
        "[only 90 by 60 px of the element's 90 by 200 px can be seen]",
    );
}
