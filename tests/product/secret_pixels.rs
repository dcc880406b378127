//! No secret is left in a picture. The pages draw theirs in red, and nothing else.

mod compared;
mod unnoticed;

use crate::support::*;

const SECRET: &str = "Wm7-Quartz-Wombat";
/// It has as many letters, but narrow ones.
const OTHER: &str = "il1.tiltil.jilfil";

/// The ways in which a page shows `S`. `put(element)` gives an element that text.
const PLACES: [(&str, &str); 27] = [
    ("text", "<p>Your key is <b id=a></b>, keep it.</p><script>put(a)</script>"),
    (
        "field",
        "<input id=a size=30><textarea id=b></textarea><script>a.value = b.value = S</script>",
    ),
    ("placeholder", "<input id=a size=30><script>a.placeholder = S</script>"),
    ("list", "<select><option id=a></select><script>put(a)</script>"),
    (
        "button",
        "<div style='display: flex'><button><span id=a></span></button><i>next</i></div><script>put(a)</script>",
    ),
    (
        "split",
        "<p><i id=a></i><b id=b></b></p><script>a.append(S.slice(0, 5)); b.append(S.slice(5))</script>",
    ),
    (
        "boxes",
        "<div id=a style='display: flex'></div><script>for (const c of S) a.insertAdjacentHTML('beforeend', `<div class=s>${c}</div>`)</script>",
    ),
    ("capitals", "<p id=a style='text-transform: uppercase'></p><script>put(a)</script>"),
    (
        "wrapped",
        "<p id=a style='width: 40px; word-break: break-all; height: 300px'></p><script>put(a)</script>",
    ),
    (
        "generated",
        "<style>p::after { content: attr(title); color: red }</style><p></p><script>document.querySelector('p').title = S</script>",
    ),
    (
        "turned",
        "<p id=a style='transform: rotate(20deg) scale(1.5); margin: 150px; width: 200px'></p><script>put(a)</script>",
    ),
    (
        "shadow",
        "<div id=a></div><script>put(a.attachShadow({mode: 'closed'}).appendChild(document.createElement('p')))</script>",
    ),
    (
        "frame",
        "<iframe src=inner.html style='border: 9px solid; padding: 7px; margin: 40px'></iframe>",
    ),
    (
        "scaled-frame",
        "<iframe src=inner.html style='transform: scale(1.7); margin: 150px'></iframe>",
    ),
    (
        "far-frame",
        "<iframe id=f style='margin: 40px'></iframe><script>f.src = `//localhost:${location.port}/outer.html`</script>",
    ),
    (
        "scrolled",
        "<p style='margin: 1500px 0' id=a></p><script>put(a).scrollIntoView({block: 'center'})</script>",
    ),
    (
        "fixed",
        "<p style='height: 3000px'></p><p id=a style='position: fixed; bottom: 40px; margin: 0; right: 20px'></p><script>put(a); scrollTo(0, 900)</script>",
    ),
    (
        "wide",
        "<p id=a style='margin: 300px 1900px; width: 200px'></p><script>put(a).scrollIntoView({inline: 'center'})</script>",
    ),
    (
        "right-to-left",
        "<p id=a style='margin: 300px 1900px; width: 200px'></p><script>document.dir = 'rtl'; put(a).scrollIntoView({inline: 'center'})</script>",
    ),
    (
        "vertical",
        "<p id=a style='margin: 100px 1900px'></p><script>document.body.style.writingMode = 'vertical-rl'; put(a).scrollIntoView({block: 'center'})</script>",
    ),
    ("label", "<select><option id=a></select><script>a.label = S</script>"),
    ("group", "<select size=3><optgroup id=a><option>x</select><script>a.label = S</script>"),
    (
        "reused",
        "<svg><defs><text id=t fill=red></text><use id=u href=#t /></defs><use href=#u y=100 /></svg><script>put(t)</script>",
    ),
    ("zero-width", "<p id=a></p><script>a.append([...S].join('\\u200b'))</script>"),
    ("grouped", "<p id=a></p><script>a.append(S.match(/.{1,4}/g).join(' '))</script>"),
    ("centred", "<p style='text-align: center'>Key: <b id=a></b></p><script>put(a)</script>"),
    (
        "in-a-sentence",
        "<style>::highlight(it) { color: red }</style><p id=p></p><script>p.append(`It is (as  said) ${S}.`); const r = new Range(); \
         r.setStart(p.firstChild, 17); r.setEnd(p.firstChild, 34); CSS.highlights.set('it', new Highlight(r))</script>",
    ),
];

/// The archive of a page that shows the `S` of the script's `inject` line. A cross-site frame may
/// run its script before it has a size to scroll in.
fn archive(body: &str) -> String {
    const HEAD: &str = "<!doctype html><style>#a, #b, .s, ::placeholder, select { color: red }</style><body>Some other text";
    format!(
        "-- page.html --\n{HEAD}{body}\n-- inner.html --\n{HEAD}<p style='height: 900px'></p><p id=a></p><script>put(a); (onresize = () => scrollTo(0, 2000))()</script>\n\
         -- outer.html --\n{HEAD}<iframe id=f height=80></iframe><script>f.src = `//127.0.0.1:${{location.port}}/inner.html`</script>"
    )
}

const OPEN: &str = "inject 'S = \"'$SHOWN'\"; put = (it) => (it.append(S), it.style.color = \"red\", it)'\nnavigate /page.html\n";

fn run(project: &Project, words: &str, secret: &str) -> Ran {
    project.command(words).env("SHOWN", secret).ran()
}

fn pictures(project: &Project) -> Vec<(String, Picture)> {
    let names = project.report_files().into_iter().map(|(name, _)| name);
    names
        .filter(|name| name.ends_with(".png"))
        .map(|name| (name.clone(), Picture::read(project, &name)))
        .collect()
}

#[test]
fn a_secret_is_covered_wherever_it_shows_and_whatever_its_letters() {
    let project = Project::new(&[]);
    for (name, body) in PLACES {
        project.write(
            &format!("{name}.txt"),
            format!("{OPEN}screenshot\nexists missing\n{}", archive(body)),
        );
    }
    let words = "run --coverage=off --browser-arg=--site-per-process";
    run(&project, &format!("{words} --allow-env SHOWN"), SECRET).exits(1);
    let bare = Vec::from_iter(
        pictures(&project).into_iter().filter(|(_, it)| it.red() == 0).map(|(name, _)| name),
    );
    assert!(bare.is_empty(), "the controls {bare:?} show no secret");

    let [one, other] = [SECRET, OTHER].map(|secret| {
        run(&project, words, secret).exits(1);
        pictures(&project)
    });
    assert_eq!([one.len(), other.len()], [2 * PLACES.len(); 2]);
    let leaking = Vec::from_iter(
        one.iter().chain(&other).filter(|(_, it)| it.red() > 0).map(|(name, _)| name),
    );
    assert!(leaking.is_empty(), "{leaking:?}");
    // In these, the letters decide the size of the cover.
    let is_moved = |name: &str| {
        ["wrapped/", "turned/", "vertical/", "reused/"].iter().any(|it| name.starts_with(it))
    };
    let unequal =
        one.iter().zip(&other).filter(|((name, a), (_, b))| a.bytes != b.bytes && !is_moved(name));
    assert_eq!(Vec::from_iter(unequal.map(|((name, _), _)| name)), [""; 0]);
    // The rest of the page is still there.
    let text = Picture::read(&project, "text/0001.png");
    assert!(
        (8..26).any(|y| (8..100).any(|x| text.at(x, y) == [0, 0, 0]))
            && text.at(600, 400) == [255; 3]
    );
}

#[test]
fn one_that_is_scrolled_out_of_an_inner_frame_leaves_no_cover() {
    let files = "-- page.html --\n<iframe src=outer.html></iframe>\n-- outer.html --\n<iframe src=inner.html></iframe>\n\
        -- inner.html --\n<p id=a style='margin-top: 900px'></p><script>put(a)</script>";
    let project = Project::new(&[("a.txt", &format!("{OPEN}screenshot\n{files}"))]);
    let [bare, masked] = ["run --allow-env SHOWN", "run"].map(|words| {
        run(&project, words, SECRET).exits(0);
        Picture::read(&project, "a/0001.png").bytes
    });
    assert!(bare == masked);
}

#[test]
fn on_a_phone_and_in_an_elements_picture_too() {
    let project = Project::new(&[]);
    for (name, body) in [PLACES[0], PLACES[15], PLACES[17]] {
        let script = format!(
            "emulate --device phone\n{OPEN}screenshot\nscreenshot-sel --padding 30 '#a'\nexists missing\n"
        );
        project.write(&format!("{name}.txt"), script + &archive(body));
    }
    run(&project, "run --filmstrip", SECRET).exits(1);
    let all = pictures(&project);
    assert_eq!(all.len(), 12, "{:?}", project.read("index.md"));
    assert_eq!(
        Vec::from_iter(all.iter().filter(|(_, it)| it.red() > 0).map(|(name, _)| name)),
        [""; 0]
    );
}

#[test]
fn the_page_does_not_notice() {
    let watches = "<p id=a></p><input><script>put(a); seen = []; onload = () => {\
        new MutationObserver((all) => seen.push(all[0].type)).observe(document, {subtree: true, childList: true, attributes: true, characterData: true});\
        for (const type of ['focus', 'blur', 'scroll', 'resize', 'selectionchange']) addEventListener(type, () => seen.push(type), true) }</script>";
    let script = format!(
        "{OPEN}screenshot\nscreenrecord start\nscreenrecord stop\neval seen\nstdout '^\\[\\]$'\n{}",
        archive(watches)
    );
    run(&Project::new(&[("a.txt", &script)]), "run", SECRET).exits(0);
}

#[test]
fn one_that_becomes_known_later_or_has_a_sensitive_name_is_covered() {
    let body = "<p id=a></p><input id=b name=api_token><script>S = ['made', 'up', 'here'].join('-'); put(a); b.value = 'q7'</script>";
    let script = "navigate /page.html\nscreenshot\nscreenshot-compare --update body b.png\nscreenrecord start r.png\nscreenrecord stop\npdf\nhar\n\
                  text p\nset T\nsecret T\n";
    let script = format!("inject 'put = (it) => it.append(S)'\n{script}{}", archive(body));
    let project = Project::new(&[("a.txt", &script)]);
    project.run("run").exits(0);
    let all = pictures(&project);
    assert!(all.len() == 3 && all.iter().all(|(_, picture)| picture.red() == 0));
    assert_eq!(Picture::open(&project.path("baselines/a/b.png")).red(), 0);
    assert!(!project.report_path("a/page.pdf").exists());
    assert_has(
        &project.read("a/report.md"),
        "[page.pdf is withheld: it shows a secret that became known later]",
    );
}

#[test]
fn a_picture_of_a_secret_that_moves_or_flashes_is_withheld() {
    let moves = "<p id=a style='animation: 100s linear move'></p><style>@keyframes move { to { translate: 0 600px } }</style><script>put(a)</script>";
    let started = "eval 'a.getAnimations()[0].ready.then(() => true)'\n";
    // It is on the page from just before each frame is drawn until just after.
    let flashes = "<p id=a></p><script>const { port1, port2 } = new MessageChannel(); port2.onmessage = () => a.replaceChildren();\
                   (function flash() { put(a); port1.postMessage(0); requestAnimationFrame(flash) })()</script>";
    let also_stands = format!("<p id=b></p><script>put(b)</script>{flashes}");
    let in_shadow = flashes.replace("<script>", "<script>const a = document.querySelector('p').attachShadow({mode: 'open'}).appendChild(document.createElement('b'));");
    let in_frame = format!("<iframe src=flash.html></iframe>\n-- flash.html --\n{flashes}");
    let project = Project::new(&[
        ("frame.txt", &format!("{OPEN}exists missing\n{}", archive(&in_frame))),
        ("shadow.txt", &format!("{OPEN}exists missing\n{}", archive(&in_shadow))),
        ("both.txt", &format!("{OPEN}exists missing\n{}", archive(&also_stands))),
        ("moves.txt", &format!("{OPEN}{started}screenshot\nexists missing\n{}", archive(moves))),
        ("flashes.txt", &format!("{OPEN}? screenshot-compare body\n{}", archive(flashes))),
    ]);
    run(&project, "run", SECRET).exits(1).says("flashes.txt:3: the picture is withheld");
    assert_eq!(Vec::from_iter(pictures(&project).into_iter().map(|(name, _)| name)), [""; 0]);
    assert_has(
        &project.read("moves/commands.log"),
        "> screenshot\n[the picture is withheld: a secret on the page moved",
    );
    for name in ["moves", "both", "frame", "shadow"] {
        assert_has(
            &project.read(&format!("{name}/failure.md")),
            "The picture of the page is withheld",
        );
    }
}

#[test]
fn a_recording_shows_no_part_of_a_secret_that_is_typed_or_comes_and_goes() {
    let body = "<input id=b size=30><p id=a></p><p id=c style='color: blue'></p>";
    let steps = "sleep 100ms\nsend-keys input $SHOWN\neval void put(a)\nsleep 300ms\neval a.replaceChildren()\nsleep 100ms\n\
                 eval 'void put(a), c.append(\"THE END\")'\n";
    let script = |name| {
        format!("viewport 400 200\n{OPEN}screenrecord start {name}\n{steps}{}", archive(body))
    };
    let project =
        Project::new(&[("frames.txt", &script("--format frames")), ("gif.txt", &script("a.gif"))]);
    let red_frames = || {
        let gif = gif_frames(&project.report_path("gif/a.gif"))
            .into_iter()
            .map(|it| count_red(&it.buffer, 4));
        [
            gif.filter(|red| *red > 0).count(),
            pictures(&project).iter().filter(|(_, it)| it.red() > 0).count(),
        ]
    };
    run(&project, "run --allow-env SHOWN", SECRET).exits(0);
    assert!(red_frames().iter().all(|count| *count > 0));
    run(&project, "run", SECRET).exits(0);
    assert_eq!(red_frames(), [0, 0]);
    // The last state is shown, although the frame that brought it could not be.
    let (_, last) = pictures(&project).pop().unwrap();
    assert!(
        (0..200).any(|y| (0..100).any(|x| last.at(x, y)[2].saturating_sub(last.at(x, y)[0]) > 80))
    );
}

#[test]
fn a_view_transition_brings_no_secret_into_a_recording() {
    let body = "<style>::view-transition-group(*), ::view-transition-old(*) { animation-duration: 1.5s }\
        ::view-transition-old(root) { animation-name: leave; z-index: 1 } @keyframes leave { to { translate: 0 100px } }</style>\
        <p id=a></p><script>put(a)</script>";
    let script = |change| {
        let steps = format!("eval 'await document.startViewTransition(() => {change}).finished'\n");
        format!("viewport 400 200\n{OPEN}screenrecord start a.gif\n{steps}{}", archive(body))
    };
    let project = Project::new(&[("goes.txt", &script("a.remove()")), ("stays.txt", &script("0"))]);
    let has_red = |name| {
        let frames = gif_frames(&project.report_path(name).join("a.gif"));
        frames.iter().any(|frame| count_red(&frame.buffer, 4) > 0)
    };
    run(&project, "run --allow-env SHOWN", SECRET).exits(0);
    assert_eq!(["goes", "stays"].map(has_red), [true; 2]);
    run(&project, "run", SECRET).exits(0);
    assert_eq!(["goes", "stays"].map(has_red), [false; 2]);
}

#[test]
fn screenshots_during_a_recording_bring_no_secret_into_it() {
    let body = "<p style='height: 900px'></p><p id=a></p><p style='height: 900px'></p><script>put(a)</script>";
    let steps = "screenshot-sel '#a'\nscreenshot\nsleep 300ms\nreload\n".repeat(3);
    let script = format!(
        "viewport 600 500\n{OPEN}screenrecord start --format frames\n{steps}{}",
        archive(body)
    );
    let project = Project::new(&[("a.txt", &script)]);
    run(&project, "run --filmstrip", SECRET).exits(0);
    let all = pictures(&project);
    let frames = Vec::from_iter(all.iter().filter(|(name, _)| name.contains("frame-")));
    assert!(frames.len() > 3 && frames.iter().all(|(_, it)| it.size == (600, 500)));
    assert!(all.iter().all(|(_, picture)| picture.red() == 0));
}

#[test]
fn the_message_about_an_invalid_field_is_covered() {
    let body = "<form><input id=b><button>Go</button></form><script>b.setCustomValidity(`Bad ${S}`)</script>";
    let script = format!("{OPEN}click button\nsleep 500ms\nscreenshot\n{}", archive(body));
    let project = Project::new(&[("a.txt", &script)]);
    let [one, other] = [SECRET, OTHER].map(|secret| {
        run(&project, "run", secret).exits(0);
        Picture::read(&project, "a/0001.png")
    });
    assert!(one.bytes == other.bytes && one.at(600, 600) == [255; 3]);
}

#[test]
fn an_open_list_is_covered() {
    let body = "<select><option>x<option>y<option id=a></select><script>put(a)</script>";
    let script = format!("{OPEN}click select\nsleep 500ms\nexists missing\n{}", archive(body));
    let project = Project::new(&[("a.txt", &script)]);
    run(&project, "run", SECRET).exits(1);
    assert_eq!(Picture::read(&project, "a/failure.png").red(), 0);
}

#[test]
fn a_baseline_that_shows_a_secret_does_not_bring_it_into_the_report() {
    let project = Project::new(&[(
        "a.txt",
        &format!("{OPEN}timeout 100ms\nscreenshot-compare body\n{}", archive(PLACES[0].1)),
    )]);
    run(&project, "run --update --allow-env SHOWN", SECRET).exits(0);
    run(&project, "run", SECRET).exits(0);
    assert_has(&project.read("a/commands.log"), "[the baseline shows a secret;");
    assert!(pictures(&project).iter().all(|(_, picture)| picture.red() == 0));
    run(&project, "run", OTHER).exits(1).says("the picture differs");
    let all = pictures(&project);
    assert!(all.iter().any(|(name, _)| name.ends_with("expected.png")));
    assert!(all.iter().all(|(_, picture)| picture.red() == 0));

    project.run("accept").exits(0);
    run(&project, "run", SECRET).exits(0);
}
