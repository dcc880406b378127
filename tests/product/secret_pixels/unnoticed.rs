//! Taking a picture changes nothing that the page can see.

use super::{OPEN, SECRET, archive, run};
use crate::support::*;

const WATCHFUL: &str = "<meta name=viewport content='width=device-width'>\
    <style>* { transition: opacity 20s, color 20s } @media (max-width: 300px) { #top { opacity: 0.5 } input { display: none } }</style>\
    <div id=top style='height: 50vh'><input><b id=near>Near</b></div><p id=a></p><p style='height: 2000px'></p>\
    <p id=far style='height: 40px; background: blue'></p>\
    <script>put(a).prepend('Key: '); seen = []; const note = (what) => () => seen.push(what);\
    for (const type of ['resize', 'scroll', 'mouseover', 'mouseout', 'focus', 'blur', 'transitionrun', 'transitionend']) addEventListener(type, note(type), true);\
    visualViewport.onresize = note('visual'); (query = matchMedia('(max-width: 300px)')).onchange = note('media');\
    (touch = matchMedia('(hover: none) and (pointer: coarse)')).onchange = note('pointer');\
    state = () => [scrollY, touch.matches, document.activeElement.localName].join();\
    new ResizeObserver(note('size')).observe(near.parentNode); new IntersectionObserver(note('view')).observe(far);\
    new MutationObserver(note('mutation')).observe(document, {subtree: true, childList: true, attributes: true});\
    frames = async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }</script>";

#[test]
fn no_kind_of_picture_resizes_scrolls_or_changes_the_page() {
    let lines = "focus input\nhover '#near'\neval 'scrollTo(0, 20); await frames(); before = state(); seen = []'\n\
        screenshot whole.png\nscreenshot-sel '#far' far.png\nscreenshot --blur '#top'\nscreenshot-compare --update body\n\
        timeout 100ms\n? wait-visible '#none'\ntimeout 10s\neval 'await frames(); state() === before ? seen : state()'\nstdout '^\\[\\]$'\n\
        eval 'far.scrollIntoView(); await frames(); seen'\nstdout scroll.*view\n";
    let script = format!("{OPEN}{lines}{}", archive(WATCHFUL));
    let project = Project::new(&[
        ("a.txt", &script),
        ("phone.txt", &format!("emulate --device phone\n{script}")),
    ]);
    run(&project, "run --filmstrip", SECRET).exits(0);
    for name in ["a/whole.png", "a/far.png", "phone/whole.png", "phone/far.png"] {
        let picture = Picture::read(&project, name);
        let rows = 0..picture.size.1 as usize;
        assert!(rows.filter(|y| picture.at(100, *y) == [0, 0, 255]).count() >= 40, "{name}");
    }
}

#[test]
fn an_observer_hears_of_a_real_change_that_came_during_a_picture() {
    let body = "<p id=a style='height: 2000px'></p><script>sizes = []; new ResizeObserver(([it]) => sizes.push(it.contentRect.height)).observe(a);\
        (function watch() { if (a.getAnimations().length) a.style.height = '2100px'; else setTimeout(watch) })()</script>";
    let lines = "screenshot --blur p\nwait-for 'sizes.join() === \"2000,2100\"'\n";
    run(&Project::new(&[("a.txt", &format!("{OPEN}{lines}{}", archive(body)))]), "run", SECRET)
        .exits(0);
}

#[test]
fn a_smooth_scroll_goes_on_to_its_end() {
    let lines = "eval 'onscrollend = () => (ended = scrollY); scrollTo({top: 1500, behavior: \"smooth\"})'\n\
        screenshot\nwait-for 'window.ended === 1500 && scrollY === 1500'\n";
    let script = format!("{OPEN}{lines}{}", archive("<p style='height: 3000px'></p>"));
    run(&Project::new(&[("a.txt", &script)]), "run", SECRET).exits(0);
}

#[test]
fn what_must_be_scrolled_to_show_an_element_is_scrolled_back() {
    let blue = "<p style=\"margin: 900px 0; height: 40px; background: blue\"></p>";
    let body = format!(
        "<div id=list style='height: 100px; overflow: auto'>{blue}</div><p style='height: 3000px'></p>\
         <iframe id=inner srcdoc='{blue}'></iframe><p style='height: 3000px'></p><main style='content-visibility: auto'>{blue}</main>"
    );
    let lines = "screenshot-sel '#list p' 1.png\nscreenshot-sel 'iframe >> p' 2.png\nscreenshot-sel 'main p' 3.png\n\
        eval [scrollY,list.scrollTop,inner.contentWindow.scrollY]\nstdout '^\\[0,0,0\\]$'\n";
    let project = Project::new(&[("a.txt", &format!("{OPEN}{lines}{}", archive(&body)))]);
    run(&project, "run", SECRET).exits(0);
    for number in 1..=3 {
        assert_eq!(Picture::read(&project, &format!("a/{number}.png")).at(20, 20), [0, 0, 255]);
    }
}

#[test]
fn a_blur_outranks_an_important_rule() {
    let body = "<style>p, b { filter: none !important; background: red !important; opacity: 1 !important }</style><p id=a><b>Text</b></p>";
    let lines = "screenshot --blur p\neval a.outerHTML\n! stdout style\n";
    let project = Project::new(&[("a.txt", &format!("{OPEN}{lines}{}", archive(body)))]);
    run(&project, "run", SECRET).exits(0);
    assert_eq!(Picture::read(&project, "a/0001.png").red(), 0);
}
