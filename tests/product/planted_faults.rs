//! A fault is planted in the demo app, and failure.md alone must lead to it.

use crate::server::{NOBODY, SERVER};
use crate::support::*;

const COUPON: &str = "cart/coupon.txt";
const FETCH: &str = r#"fetch("catalogue.json")"#;
const LOOK_UP: &str = "coupons[byId(";

fn shop() -> Project {
    let project = Project::new(&[]);
    project.copy(&fixture("demo"), "");
    project
}

fn plant(project: &Project, file: &str, good: &str, bad: &str) {
    let text = project.text(file);
    assert_has(&text, good);
    project.write(file, text.replace(good, bad));
}

#[track_caller]
fn assert_names(project: &Project, script: &str, clues: &[&str]) {
    project.run(&format!("run --root scripts --serve app --timeout 3s scripts/{script}")).exits(1);
    let page = project.read(&script.replace(".txt", "/failure.md"));
    assert!(page.len() <= 6000);
    clues.iter().for_each(|clue| assert_has(&page, clue));
}

#[track_caller]
fn assert_found(file: &str, good: &str, bad: &str, clues: &[&str]) {
    let project = shop();
    plant(&project, &format!("app/{file}"), good, bad);
    assert_names(&project, COUPON, clues);
}

#[test]
fn an_off_by_one_comparison() {
    let clues =
        ["free from 50.00 on", "actual: 4.50", "text=2 × Matcha 50.00", "- 'text=Shipping 4.50'"];
    assert_names(&shop(), "cart/free-shipping-fails-on-purpose.txt", &clues);
}

#[test]
fn an_exception_in_a_handler() {
    let error =
        "[after line 9] uncaught: TypeError: Cannot read properties of undefined (reading 'FREE')";
    let clues = [error, "47 | percentOff = coupons.all[byId(", "/shop.js:47:"];
    assert_found("shop.js", LOOK_UP, "coupons.all[byId(", &clues);
}

#[test]
fn a_script_that_does_not_parse() {
    let clues = ["uncaught: SyntaxError", "7 | let percentOff = ;"];
    assert_found("shop.js", "percentOff = 0;", "percentOff = ;", &clues);
}

#[test]
fn an_error_that_is_caught_and_logged() {
    let logs = "if (cart) return console.error('the cart is locked');\n  cart[target.value] =";
    let clues = ["error: the cart is locked", "40 | if (cart) return console.error("];
    assert_found("shop.js", "cart[target.value] =", logs, &clues);
}

#[test]
fn a_misspelt_file() {
    let clues = ["404 GET http", "/catalog.json (", "reply: 404 page not found"];
    assert_found("shop.js", FETCH, r#"fetch("catalog.json")"#, &clues);
}

#[test]
fn a_server_error() {
    let call = format!("fetch('{}/broken', {{method: 'POST', body: 'page=1'}})", *SERVER);
    let clues = ["500 POST", "sent: page=1", r#"reply: {"error": "relation teas does not exist"}"#];
    assert_found("shop.js", FETCH, &call, &clues);
}

#[test]
fn a_request_that_is_never_answered() {
    let call = format!("fetch('{}/hang')", *SERVER);
    assert_found("shop.js", FETCH, &call, &[&format!("pending GET {}/hang", *SERVER)]);
}

#[test]
fn a_server_that_is_not_there() {
    let call = format!("fetch('{}/teas')", *NOBODY);
    assert_found("shop.js", FETCH, &call, &["net::ERR_CONNECTION_REFUSED GET", "/teas ("]);
}

#[test]
fn a_request_to_another_origin() {
    let call = "fetch(`//localhost:${location.port}/catalogue.json`)";
    assert_found(
        "shop.js",
        FETCH,
        call,
        &["(CORS: MissingAllowOriginHeader) GET http://localhost"],
    );
}

#[test]
fn a_policy_that_forbids_the_script() {
    let policy =
        r#"<meta http-equiv="Content-Security-Policy" content="script-src 'none'"><title>"#;
    assert_found(
        "index.html",
        "<title>",
        policy,
        &["chrome: ", "Content Security Policy", "shop.js"],
    );
}

#[test]
fn a_renamed_element() {
    let project = shop();
    for file in ["app/index.html", "app/shop.js"] {
        plant(&project, file, r#""total""#, r#""order-total""#);
    }
    let clues = [
        "target: `#total` matches nothing",
        "nearest: `#order-total`",
        ">       - 'text=Total 22.50'",
    ];
    assert_names(&project, COUPON, &clues);
}

#[test]
fn an_overlay() {
    let overlay = r#"<div id="consent" style="position: fixed; inset: 0"></div><main>"#;
    assert_found("index.html", "<main>", overlay, &["covered by <div#consent>"]);
}

#[test]
fn a_hidden_panel() {
    let clues = ["hidden by `display: none` on <aside#cart>"];
    assert_found("index.html", r#"id="cart""#, r#"id="cart" style="display: none""#, &clues);
}

#[test]
fn a_field_that_refuses_its_value() {
    let clues = ["textbox=Coupon [value=FREE] [invalid: patternMismatch]"];
    assert_found("index.html", r#"id="coupon""#, r#"id="coupon" pattern="\d+""#, &clues);
}

/// The bundle has 100 lines of other code in front, and a map back to `src/shop.ts`.
#[test]
fn an_exception_in_a_bundle_with_a_source_map() {
    for is_inline in [false, true] {
        let project = shop();
        plant(&project, "app/shop.js", LOOK_UP, "coupons.all[byId(");
        let source = project.text("app/shop.js");
        let mut map = sourcemap::SourceMapBuilder::new(None);
        let id = map.add_source("src/shop.ts");
        map.set_source_contents(id, Some(&source.replace("percentOff", "discount")));
        for line in 0..source.lines().count() as u32 {
            map.add_raw(line + 100, 0, line, 2, Some(id), None, false);
        }
        let (map, mut json) = (map.into_sourcemap(), Vec::new());
        map.to_writer(&mut json).unwrap();
        project.write("app/maps/shop.map", json);
        let url = if is_inline { map.to_data_url().unwrap() } else { "maps/shop.map".to_owned() };
        project.write(
            "app/shop.js",
            format!("{}{source}//# sourceMappingURL={url}", "0;\n".repeat(100)),
        );
        // Without coverage, nothing is known of the scripts until the failure.
        project.write("cdptest.toml", format!("coverage = {is_inline}"));
        assert_names(&project, COUPON, &["47 | discount = coupons.all[", "(src/shop.ts:47:3)"]);
    }
}
