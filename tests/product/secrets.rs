//! No secret reaches a file or the console.

mod readable;
mod undeclared;

use base64::Engine;

use crate::support::*;

/// Its plain parts survive every encoding, so a search for them finds any of those.
const PASSWORD: &str = "Xylo7 &<\"qZ9'wv/+é";
const TOKEN: &str = "ghp_Kj83hWq0PzmT41uv";

/// Every other format, written where `everything` reads it.
fn exports() -> String {
    ["junit", "ctrf", "json", "html", "summary"]
        .map(|flag| format!("--{flag} {REPORT}/as-{flag}"))
        .join(" ")
}

/// The console, and the name and text of each file.
fn everything(project: &Project, ran: &Ran) -> String {
    let files = project.report_files().into_iter().map(|(name, content)| {
        format!("{name}\n{}\n", String::from_utf8(content).unwrap_or_default())
    });
    files.chain([ran.printed.clone()]).collect()
}

#[test]
fn a_failing_login_on_a_careless_page_leaks_nothing() {
    let script = "# Signs in.\nenv\nexec env\nnavigate $SERVER/careless-login.html\nfill '#first' $APP_PASSWORD\n\
                  send-keys '#second' $github_pat\nclick button\nscreenshot $github_pat.png\nurl\nhtml body\neval document.cookie\n\
                  eval ({all: echo.innerText})\ntimeout 200ms\n? click [data-x=$github_pat]\neval stall()\n\
                  title\nstdout $APP_PASSWORD\nstdout ^Welcome$github_pat\n";
    let project = Project::new(&[("login.txt", script)]);
    let ran = project
        .command(&format!("run --verbose {}", exports()))
        .env("GITHUB_ACTIONS", "true")
        .env("APP_PASSWORD", PASSWORD)
        .env("github_pat", TOKEN)
        .ran()
        .exits(1);
    let ran = ran
        .says("login.txt:18")
        .says("actual: [redacted:APP_PASSWORD] [redacted:github_pat]")
        .says("APP_PASSWORD=[redacted]\n");

    let all = everything(&project, &ran);
    let latin1: Vec<u8> = format!("someone:{PASSWORD}:{TOKEN}").chars().map(|c| c as u8).collect();
    let basic = base64::engine::general_purpose::STANDARD.encode(latin1);
    for part in ["Xylo7", "qZ9", "Kj83", "41uv", &basic[12..20], &basic[44..52]] {
        assert_lacks(&all, part);
    }
    // The places were reached, so their absence is masking's work.
    for masked in [
        "log: signing in [redacted",
        "uncaught: Error: refused [redacted",
        "accepted: [redacted",
        "/hang?p=[redacted",
    ] {
        assert_has(&project.read("login/result.json"), masked);
    }
    assert_has(&project.read("login/coverage.json"), "worker.js?p=[redacted:APP_PASSWORD]");
}

#[test]
fn literals_in_the_source_are_masked_even_if_their_line_is_never_reached() {
    let project = Project::new(&[
        (
            "early.txt",
            "echo marked-later-1\nexists missing\nenv X=marked-later-1 'MY_TOKEN=it''s a token' PIN_KEY=q7\nsecret X\nfill '#password' unreached-9\n-- f --\nmarked-later-1\n",
        ),
        (
            "invalid.txt",
            "env DB_PASSWORD=in-invalid-1\nclikc in-invalid-1\nenv API_SECRET='unclosed-quote\nfil label=Password in-invalid-2\nfill label=Password 'in-invalid-3\n",
        ),
        (
            "typed.txt",
            "echo typed-lit'eral-'2\nscreenshot typed-literal-2.png\nnavigate $SERVER/careless-login.html\nfill '#first' typed-literal-2\nfill '#first' z9\n",
        ),
    ]);
    let ran = project.run("run --verbose").exits(2);
    let all = everything(&project, &ran);
    for part in [
        "marked-later",
        "a token",
        "q7",
        "unreached",
        "in-invalid",
        "unclosed-quote",
        "typed-literal",
        " z9",
    ] {
        assert_lacks(&all, part);
    }
    assert_has(&project.read("early/report.md"), "env X=[redacted:X]");
    let picture =
        project.json("typed/result.json")["sections"][0]["steps"][1]["pictures"][0].clone();
    assert!(project.report_path("typed").join(picture.as_str().unwrap()).exists());
}

#[test]
fn a_slip_in_typing_gives_no_secret_away() {
    let project = Project::new(&[
        ("dollar.txt", "fill label=Password Slip$pedDollar\n"),
        ("in-env.txt", "env DB_PASSWORD=Slip$pedInEnv\n"),
        ("spaces.txt", "env A_TOKEN = Slipped-1\nenv B_TOKEN= Slipped-2\nenv C_TOKEN =Slipped-3\n"),
        ("unset.txt", "env ID=7\nenv MY_TOKEN=of-$ID\nfill label=Password $FORGOTTEN\n"),
    ]);
    let ran = project.run("run --verbose").exits(2).says("the variable FORGOTTEN is not set");
    let all = everything(&project, &ran);
    ["Slip", "pedDollar", "pedInEnv"].iter().for_each(|part| assert_lacks(&all, part));
}

#[test]
fn nested_and_encoded_fields_are_masked_in_every_file() {
    let script = "navigate $SERVER/storage.html\n\
        eval 'v = \"DEIRUB\".split(\"\").reverse().join(\"\"); 0'\n\
        eval 'await fetch(\"/broken?next=\" + encodeURIComponent(\"/cb?tok\" + \"en=\" + v), \
            {method: \"POST\", body: JSON.stringify({password: {old: v, new: [v]}})}); 0'\nexists missing\n";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project.run("run --har").exits(1);
    assert_has(&project.read("a/requests.log"), r#"{"old":"[redacted]","new":["[redacted]"]}"#);
    assert_lacks(&everything(&project, &ran), "BURIED");
}

#[test]
fn short_values_are_masked_once_they_are_used() {
    let script =
        "echo a zqx wxyz7 unused7\nenv COPY=-$TINY-\necho $PIN\necho <$COPY>\nstdout other$TINY\n";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project
        .command("run")
        .envs([("TINY", "zqx"), ("PIN", "wxyz7"), ("UNUSED", "unused7")])
        .ran()
        .exits(1);
    ran.says("a match for `other[redacted:TINY]`").says("actual: <-[redacted:TINY]->");
    assert_has(&project.read("a/commands.log"), "[stdout]\na zqx [redacted:PIN] unused7\n");
}

#[test]
fn cookies_and_authorization_are_masked_without_being_declared() {
    let script = "navigate $SERVER/storage.html\neval await fetch('\"/session\"')\necho ${A:-undeclared}-session-4711\n\
                  eval 'const t = [...\"1x-reraeb\"].reverse().join(\"\"); await fetch(\"/status/200\", {headers: {Authorization: `Token ${t}`}}); t'\n\
                  eval 'document.cookie = `s=${6 * 7}`; document.cookie'\ncdp Network.clearBrowserCookies\neval 'document.cookie = `s=${6 * 7}`'\n";
    let project = Project::new(&[("a.txt", script)]);
    project
        .run("run --verbose")
        .exits(0)
        .says("| [redacted:cookie sid]\n")
        .says("| [redacted:authorization]\n")
        .says("| [redacted:cookie s]\n");
}

#[test]
fn a_report_stays_readable_in_a_ci_environment() {
    let text = "production build of example-org/web-shop on feature/checkout by integration: true, 1 of 3, main, Linux";
    let project = Project::new(&[(
        "a.txt",
        &format!("exec echo {text} $SHOP_REGION\nenv NODE_ENV CARGO_REGISTRY_TOKEN\n"),
    )]);
    let variables = "CI=true NODE_ENV=production GITHUB_REPOSITORY=example-org/web-shop GITHUB_REF_NAME=feature/checkout \
                     GITHUB_JOB=integration CARGO_PKG_NAME=web-shop DEFAULT_BRANCH=main RETRIES=3 FLAG=1 PLATFORM=Linux \
                     USE_TOKEN=true SHOP_REGION=northern-europe SHOP_API_KEY=unshown-key CARGO_REGISTRY_TOKEN=cio-0123456789";
    let variables = variables.split(' ').filter_map(|pair| pair.split_once('='));
    let ran = project.command("run --verbose --allow-env SHOP_*").envs(variables).ran().exits(0);
    ran.says(&format!("| {text} northern-europe\n"))
        .says("| NODE_ENV=production\n")
        .says("| CARGO_REGISTRY_TOKEN=[redacted]\n");
}

#[test]
fn errors_are_masked_and_chrome_gets_no_private_variable() {
    let project = Project::new(&[("a.txt", "navigate about:blank\n")]);
    project
        .command("run --timeout")
        .arg(TOKEN)
        .env("github_pat", TOKEN)
        .ran()
        .exits(2)
        .says("`[redacted:github_pat]` is not a duration");

    project.write_program("chrome", &format!("env > {}", project.path("seen").display()));
    project
        .command("run --browser ./chrome")
        .env("github_pat", TOKEN)
        .env("LANG", "de_DE.UTF-8")
        .ran()
        .exits(3);
    let seen = std::fs::read_to_string(project.path("seen")).unwrap();
    assert!(seen.contains("LANG=de_DE") && !seen.contains(TOKEN));
}

#[test]
fn a_password_is_masked_although_it_was_never_typed() {
    let project = Project::new(&[
        (
            "stuck.txt",
            "navigate /page.html\ntimeout 100ms\nfill input never-typed-1\n-- page.html --\n<input type=password disabled>",
        ),
        (
            "passed-on.txt",
            "source login.cdp ada never-typed-2\n-- login.cdp --\nexists missing\nfill label=Password $ARG2\n",
        ),
        ("variable.txt", "env PW=never-typed-3\nexists missing\nfill label=Password $PW\n"),
        (
            "set.txt",
            "eval [...\"4-depyt-reven\"].reverse().join(\"\")\nset T\nsecret T\ncookie set sid never-typed-5 localhost\ncookie clear\n",
        ),
    ]);
    let ran = project.run("run --verbose").exits(1).says("| [redacted:T]\n");
    assert_lacks(&everything(&project, &ran), "never-typed");
}

#[test]
fn a_secret_that_the_console_takes_for_a_format_is_masked() {
    let script = "inject 'show = (text) => console.log(text, \"x\", \"y\")'\nnavigate /page.html\n\
                  fill input $APP_PASSWORD\neval show(field.value)\n-- page.html --\n<input id=field>";
    let project = Project::new(&[("a.txt", script)]);
    let ran = project.command("run").env("APP_PASSWORD", "Quince%sWombat%cZither").ran().exits(0);
    let all = everything(&project, &ran);
    ["Quince", "Wombat", "Zither"].iter().for_each(|part| assert_lacks(&all, part));
    assert_has(&all, "log: [redacted:APP_PASSWORD]x[redacted:APP_PASSWORD]");
}

#[test]
fn the_evidence_of_requests_and_fields_leaks_nothing() {
    let script = "navigate /page.html\nfill label=Note $github_pat\neval 'await send(note.value)'\nexists missing\n\
        -- page.html --\n<label>Note <input id=note></label><label>Access token <input id=shown></label>\n\
        <script>const hidden = (word) => ['un', 'declared', word].join('-'); shown.value = hidden('field');\n\
        async function send(text) { const headers = {apikey: hidden('header'), Authorization: 'Custom ' + hidden('auth'), 'X-Note': text};\n\
        const body = JSON.stringify({text, password: hidden('body'), echo: hidden('header')});\n\
        await (await fetch('/missing?t=' + text, {method: 'POST', headers, body})).text(); console.error(new Error(text)) }</script>";
    let project = Project::new(&[("a.txt", script)]);
    let mut run =
        project.command(&format!("run {} --browser-arg=--x=1&token=undeclared-flag", exports()));
    let ran = run.args(["--", "undeclared-argument"]).env("github_pat", TOKEN).ran().exits(1);
    let all = everything(&project, &ran);
    ["undeclared-", "Kj83"].iter().for_each(|part| assert_lacks(&all, part));
    for masked in [
        "apikey: [redacted]",
        "X-Note: [redacted:github_pat]",
        "[value=[redacted:field]",
        "-- ARG1",
    ] {
        assert_has(&all, masked);
    }
}

#[test]
fn a_password_that_is_pressed_key_by_key_is_masked() {
    let keys: String = "Q7zK9wX4".chars().map(|key| format!("press {key}\n")).collect();
    let script = format!(
        "navigate /page.html\nfocus input\n{keys}press Enter\nexists missing\n-- page.html --\n<form><input type=password name=pw></form>"
    );
    let project = Project::new(&[("a.txt", &script)]);
    let ran = project.run("run").exits(1).says("?pw=[redacted:password]");
    ["Q7zK", "press Q"].iter().for_each(|part| assert_lacks(&everything(&project, &ran), part));
}
