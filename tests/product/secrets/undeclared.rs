//! Secrets that are split, copied or echoed, or that only their place gives away.

use super::everything;
use crate::app_server::with_app;
use crate::support::*;

/// Page code for a token that the script's source does not spell. `made('A')` holds `7A-7A`.
const MADE: &str = "made = (letter) => Array(4).fill(7 + letter).join('-')";

#[test]
fn a_value_that_the_page_splits_is_masked_in_the_tree_the_har_and_the_log() {
    let script = "exec sh -c 'echo \"$0\" > page.html' '<ul><li><code>'$A'</code><mark>'$B'</mark></ul><h2><a href=#>'$A'</a>'$B'</h2>\
        <p>'$A'&shy;<wbr>'$B'</p><div style=display:flex> <b>'$A'</b> <b>'$B'</b> </div><script>document.title = \"'$A'\\u200b'$B'\"</script>'\n\
        navigate /page.html\ntext body\nhtml body\ntitle\nsnapshot ul\nhar\ntimeout 100ms\nclick link=Marmot\n-- page.html --\n";
    let project = Project::new(&[("a.txt", script)]);
    let halves = [("A", "Marmot-4"), ("B", "1-Thistle"), ("WHOLE", "Marmot-41-Thistle")];
    let ran = project.command("run --allow-env A --allow-env B").envs(halves).ran().exits(1);
    let all = everything(&project, &ran);
    ["Marmot-4", "Thistle"].iter().for_each(|part| assert_lacks(&all, part));
    assert_has(
        &project.read("a/requests.har"),
        "<code>[redacted:WHOLE]</code><mark>[redacted:WHOLE]</mark>",
    );
    assert_has(&project.read("a/page.txt"), "link=[redacted:WHOLE]");
}

#[test]
fn a_token_that_is_masked_under_its_name_is_masked_where_it_is_echoed() {
    let script = format!(
        "mock /post ok\nnavigate /page.html\neval 'await run()'\nconsole\ntext p\nhar\nscreenshot\n\
        -- grant.json --\n{{\"access_token\": \"7G-7G-7G-7G\", \"scope\": \"read-only-7\"}}\n\
        -- page.html --\n<input type=hidden name=authenticity_token><p style='color: red'></p><script>{MADE}; async function run() {{\n\
        await fetch('/post?sig=' + made('Q'), {{method: 'POST', body: new URLSearchParams({{_csrf: made('F'), note: 'plain-note-7'}})}});\n\
        await fetch('/post', {{method: 'POST', body: JSON.stringify({{refreshToken: made('J')}})}});\n\
        await (await fetch('/grant.json')).text(); document.querySelector('input').value = made('H');\n\
        location.hash = 'id_token=' + made('U'); localStorage.jwt = made('L'); localStorage.clear(); sessionStorage.user = JSON.stringify({{accessKey: made('S')}});\n\
        const all = [...'QFJGHULS'].map(made).join(' and '); document.querySelector('p').append(all);\n\
        console.log(all, made('C'), 'plain-note-7 read-only-7'); console.log({{session: made('C')}}) }}</script>"
    );
    let project = Project::new(&[("a.txt", &script)]);
    let ran = project.run("run --verbose").exits(0).says("plain-note-7 read-only-7");
    let all = everything(&project, &ran);
    "QFJGHULSC".chars().for_each(|letter| assert_lacks(&all, &format!("7{letter}-7{letter}")));
    assert_eq!(Picture::read(&project, "a/0001.png").red(), 0);
}

#[test]
fn a_token_in_a_mocks_reply_is_masked_where_it_is_echoed() {
    let script = "mock /grant '{\"id_token\": \"Plover-31\"}'\nnavigate /p.html\n\
        eval 'Object.values(await (await fetch(\"/grant\")).json())[0]'\n-- p.html --\n";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project.run("run --verbose").exits(0).says("| [redacted]\n");
    assert_lacks(&everything(&project, &ran), "Plover");
}

#[test]
fn a_short_secret_stays_one_when_it_is_copied() {
    let script = "echo code $CODE\nset LINE\necho <$LINE>\nenv AGAIN=$LINE\necho ($AGAIN)\necho other\nset PLAIN\necho $PLAIN zq\n";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project.command("run --verbose").env("CODE", "zq").ran().exits(0);
    ran.says("| <code [redacted:CODE]>\n").says("| (code [redacted:CODE])\n").says("| other zq\n");
}

#[test]
fn a_password_is_one_after_its_field_was_made_to_show_it() {
    let toggles =
        "<input id=a type=password><button onclick=\"previousSibling.type = 'text'\">Show</button>";
    let pages = [
        ("toggled", toggles.to_owned()),
        ("swapped", "<p><input type=password><button onclick=\"previousSibling.outerHTML = '<input id=a>'\">Show</button>".to_owned()),
        ("shadow", format!("<div><template shadowrootmode=open>{toggles}</template></div>")),
    ];
    let project = Project::new(&[]);
    for (name, page) in &pages {
        let lines = format!(
            "navigate /p.html\nclick button\nfill '#a' Shown-{name}\nfill '#b' Kept-{name}\nexists missing"
        );
        project.write(
            &format!("{name}.txt"),
            format!("{lines}\n-- p.html --\n{page}<div><input id=b></div>"),
        );
    }
    let ran = project.run("run").exits(1);
    let all = everything(&project, &ran);
    assert_lacks(&all, "Shown-");
    pages.iter().for_each(|(name, _)| assert_has(&all, &format!("[value=Kept-{name}]")));
}

#[test]
fn the_sources_that_coverage_copies_lose_their_keys() {
    let code = "const BILLING_SECRET = \"Heron-one-1\"; console.log('using', BILLING_SECRET);\nwindow.apiKey='Heron-2';\nconst dbPass =\n  `Heron-3`;\n\
        window['accessKey'] = window.MAPS_TOKEN ?? 'Heron-4';\nconst compass = 'north-1', sort_key = 'price-1';\n";
    let project = Project::new(&[
        ("a.txt", "navigate /\n"),
        ("site/index.html", "<script src=app.js></script>"),
        ("site/app.js", code),
    ]);
    let ran = project.run("run a.txt --serve site").exits(0);
    let all = everything(&project, &ran);
    assert_lacks(&all, "Heron");
    assert_has(&all, "log: using [redacted]");
    assert_has(&all, "const compass = 'north-1', sort_key = 'price-1';");
}

/// The two runs are what nextest makes of two tests: processes with one id, and one server.
#[test]
fn a_shared_servers_output_loses_the_secrets_of_other_processes() {
    let (project, port) = with_app(&[
        ("a.txt", "navigate $SERVER/session\nenv ADMIN_PASSWORD=walrus\n"),
        ("b.txt", "navigate /undeclared-session-${N:-4711}/${W:-walrus}\nnavigate /die\n"),
    ]);
    let run = |script: &str| {
        let mut run =
            project.command(&format!("run {script} --url http://127.0.0.1:{port} --server"));
        run.arg(format!("./app 127.0.0.1:{port}")).env("NEXTEST_RUN_ID", "1").ran()
    };
    run("a.txt").exits(0);
    run("b.txt").says("GET /[redacted:cookie sid]/[redacted:ADMIN_PASSWORD] HTTP/1.1");
}
