//! `ready`, and uncaught errors.

use crate::support::*;

/// The button gets its handler 800 ms after the load, and the field is reset then.
const HYDRATES: &str = "-- page.html --\n<input id=field><button id=button>0</button><script>onload = () => setTimeout(() => {\n\
                        field.value = ''; button.onclick = () => button.textContent++; window.hydrated = true }, 800)</script>";

#[test]
fn ready_holds_back_actions_after_every_load() {
    let steps = "fill input kept\nclick button\nwait-for window.hydrated\neval field.value + button.textContent\nstdout '^kept1$'\n";
    let project = Project::new(&[(
        "a.txt",
        &format!("navigate /page.html\n{steps}reload\n{steps}{HYDRATES}"),
    )]);
    project.run("run --ready window.hydrated").exits(0);
    project
        .run("run --ready window.never --timeout 2s")
        .exits(1)
        .says("a.txt:2: the page is not `ready`")
        .says("`window.never`: it is false");
}

#[test]
fn a_wait_for_webassembly_is_in_the_log() {
    assert_has(
        &log_of_fixture("startup", "webassembly"),
        "> click button\n[waited for the page's WebAssembly]",
    );
}

#[test]
fn a_rejection_that_eval_awaits_is_not_the_pages_but_any_other_is() {
    let awaited = "! eval 'Promise.reject(new Error(\"own\"))'\n".repeat(10);
    let other = "eval 'Promise.reject(new Error(\"other\")); new Promise((done) => setTimeout(done, 100))'\n";
    let project = Project::new(&[("a.txt", &awaited), ("b.txt", other)]);
    project.run("run --fail-on-page-error").exits(1).says("uncaught error: Error: other");
    assert_eq!(project.statuses(), "a:passed b:failed");
}

#[test]
fn an_uncaught_error_is_worth_checking_and_fails_only_on_request() {
    let project = Project::new(&[(
        "a.txt",
        "navigate /page.html\ntitle\n-- page.html --\n<script>Promise.reject(new Error('<b>lost</b>'))</script>",
    )]);
    project.run("run").exits(0);
    assert_has(
        &project.read("index.md"),
        "## Worth checking\n\n**1 ×** Passed, but its page threw\n\n- PASS [a](a/report.md): Error: &lt;b\\>lost",
    );
    assert_has(&project.read("index.html"), "<span class=\"quiet\">Error: &#60;b&#62;lost");
    project
        .run("run --fail-on-page-error")
        .exits(1)
        .says("the page has an uncaught error: Error: <b>lost</b>");
    assert_lacks(&project.read("index.md"), "Worth checking");
}

#[test]
fn an_error_that_the_last_lines_request_brings_still_fails() {
    let page = "-- page.html --\n<button onclick=\"fetch('/api').then((reply) => reply.json())\">a</button>";
    let project = Project::new(&[(
        "a.txt",
        &format!("mock --delay 300ms /api oops\nnavigate /page.html\nclick button\n{page}"),
    )]);
    project
        .run("run --fail-on-page-error")
        .exits(1)
        .says("a.txt:3: the page has an uncaught error: SyntaxError");
}

#[test]
fn ready_also_holds_in_a_page_that_is_reached_while_the_action_waits() {
    let first = "-- first.html --\n<script>hydrated = true; setTimeout(() => location = 'page.html', 300)</script>\n";
    let script = format!(
        "navigate /first.html\nclick button\neval button.textContent\nstdout '^1$'\n{first}{HYDRATES}"
    );
    Project::new(&[("a.txt", &script)]).run("run --ready window.hydrated").exits(0);
}
