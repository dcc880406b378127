//! A script sees nothing that an earlier one stored.

use std::collections::BTreeSet;

use crate::server::SERVER;
use crate::support::*;

/// `store` also shows that the probe can see each thing, so `look` passing means something.
#[test]
fn nothing_carries_over_on_any_origin() {
    let origins = [SERVER.clone(), SERVER.replace("127.0.0.1", "localhost")];
    let for_origins = |lines: &str| {
        origins
            .iter()
            .map(|origin| format!("navigate {origin}/storage.html\n{lines}"))
            .collect::<String>()
    };
    let all = "cacheStorage cookie emulation fileSystem history httpCache indexedDB injected localStorage name pagehide permission serviceWorker sessionStorage";
    let store = format!(
        "inject 'window.injected = true'\nemulate --color-scheme dark --position 1,1\n{}",
        for_origins(&format!(
            "eval store()\neval location.reload()\neval found()\nstdout '^{all}$'\n"
        ))
    );
    let look = for_origins("eval found()\nstdout '^(history)?$'\n");
    let look = format!("navigate $SERVER/storage.html\neval found()\nstdout '\\A\\n\\z'\n{look}");
    let project = Project::new(&[("1-store.txt", &store), ("2-look.txt", &look)]);
    project.run("run --jobs 1").exits(0);
}

const OPEN: &str = "navigate $SERVER/storage.html?script\n";

/// Whether each of these scripts, run one after the other, has had a wiped tab.
fn reused(project: &Project, names: &[&str]) -> Vec<bool> {
    names
        .iter()
        .map(|name| project.json(&format!("{name}/result.json"))["reused_tab"] == true)
        .collect()
}

#[test]
fn a_wiped_tab_cannot_be_told_from_a_new_one() {
    let look = format!(
        "{OPEN}eval found()\nstdout '\\A\\n\\z'\neval atStart\ncookie get\nscreenshot\nsleep 200ms\ncount :hover\nconsole\nrequests\n! back\n\
         eval 'performance.getEntriesByType(\"resource\")[0].transferSize > 0'\nscreenshot\n"
    );
    let frame = "eval 'await new Promise((onload) => document.body.append(Object.assign(document.createElement(\"iframe\"), {src: location.href, onload})))'";
    let store = format!(
        "inject 'window.injected = true'\nemulate --color-scheme dark\nviewport 500 400\nmock */worker.js ''\nclock set 1990-01-01T00:00:00Z\n{OPEN}\
         {frame}\neval frames[0].storeLightly()\nclick button=Go\neval console.error(1), await storeLightly()\neval found()\n\
         stdout '^cookie emulation history httpCache injected localStorage name sessionStorage$'\n"
    );
    let project = Project::new(&[("1.txt", &look), ("2.txt", &store), ("3.txt", &look)]);
    project.run("run --jobs 1").exits(0);
    assert_eq!(reused(&project, &["1", "2", "3"]), [false, true, true]);
    let [new, wiped] = ["1", "3"].map(|name| {
        let log = project.read(&format!("{name}/commands.log")).replace(&format!("/{name}/"), "");
        // Requests end in any order.
        let log = BTreeSet::from_iter(
            log.lines().filter(|line| !line.contains("favicon")).map(str::to_owned),
        );
        let coverage = project.json(&format!("{name}/coverage.json"))["scripts"].clone();
        let page = coverage[format!("{}/storage.html?script", *SERVER)].clone();
        assert!(page["functions"].is_array());
        (log, page, Picture::read(&project, &format!("{name}/0001.png")).bytes)
    });
    assert_eq!((&new.0, &new.1), (&wiped.0, &wiped.1));
    assert!(new.2 == wiped.2);
    project.run("run --jobs 1 --reuse-tabs=off").exits(0);
    assert_eq!(reused(&project, &["2", "3"]), [false; 2]);
}

#[test]
fn in_any_doubt_a_tab_is_not_used_again() {
    let other = SERVER.replace("127.0.0.1", "localhost");
    let doubts = [
        format!("navigate {other}/storage.html\n{OPEN}"),
        format!("eval 'await new Promise((onload) => document.body.append(Object.assign(document.createElement(\"iframe\"), {{src: \"{other}/storage.html\", onload}})))'"),
        "eval 'void await new Promise((done) => indexedDB.open(\"a\").onsuccess = done)'".to_owned(),
        "eval 'void await (await navigator.storage.getDirectory()).getFileHandle(\"a\", {create: true})'".to_owned(),
        "eval 'void await navigator.serviceWorker.register(\"worker.js\")'".to_owned(),
        "eval 'void fetch(\"/hang\", {keepalive: true})'".to_owned(),
        "eval 'await (await fetch(\"/hints\")).text()'".to_owned(),
        "eval 'void fetchLater(\"/session\")'".to_owned(),
        "eval 'document.body.append(Object.assign(document.createElement(\"script\"), {type: \"speculationrules\", text: \"{}\"}))'".to_owned(),
        "emulate --position 1,1".to_owned(),
        "cdp Browser.getVersion".to_owned(),
        "tab new".to_owned(),
        format!("user other\n{OPEN}"),
    ];
    let project = Project::new(&[("last.txt", OPEN)]);
    let names = Vec::from_iter((10..10 + doubts.len()).map(|number| number.to_string()));
    names
        .iter()
        .zip(&doubts)
        .for_each(|(name, lines)| project.write(&format!("{name}.txt"), format!("{OPEN}{lines}")));
    project.run("run --jobs 1").exits(0);
    let names = Vec::from_iter(names[1..].iter().map(String::as_str).chain(["last"]));
    assert_eq!(reused(&project, &names), [false; 13]);
}

/// Each of these goes on when its document has gone. `late` is answered with a cookie.
#[test]
fn no_late_reply_reaches_the_next_script() {
    let senders = [
        "onpagehide = () => navigator.sendBeacon(late)",
        "onpagehide = () => new Image().src = late",
        "document.onvisibilitychange = () => fetch(late, {keepalive: true})",
        "fetch(late, {keepalive: true})",
        "fetch(\"/redirect?to=\" + late, {keepalive: true})",
        "fetchLater(late)",
        "Object.assign(document.body.appendChild(document.createElement(\"a\")), {href: \"#\", ping: late}).click()",
    ];
    let project = Project::new(&[]);
    let mut lookers = Vec::new();
    for (number, sender) in senders.iter().enumerate() {
        let send = format!("eval 'const late = \"/late?1500\"; void ({sender})'\n");
        project.write(&format!("{number}a.txt"), format!("{OPEN}{send}navigate $SERVER/slow\n"));
        let look = "sleep 1500ms\neval document.cookie.length\nstdout '^0$'\n";
        project.write(&format!("{number}b.txt"), format!("{OPEN}{look}"));
        lookers.push(format!("{number}b"));
    }
    project.run("run --jobs 1").exits(0);
    let lookers = Vec::from_iter(lookers.iter().map(String::as_str));
    assert_eq!(reused(&project, &lookers), [false; 7]);
}

#[test]
fn each_script_has_a_clipboard_of_its_own() {
    let script = |number: usize| {
        let paste =
            format!("fill input ''\npress Control+v\neval field.value\nstdout '^text {number}$'\n");
        format!(
            "navigate /page.html\nfocus input\npress Control+v\n\
             eval field.value + await navigator.clipboard.readText()\nstdout '^$'\n\
             fill input 'text {number}'\npress Control+a\npress Control+c\n{}-- page.html --\n<input id=field>",
            paste.repeat(5)
        )
    };
    let project = Project::new(&[]);
    (0..6).for_each(|number| project.write(&format!("{number}.txt"), script(number)));
    project.run("run --jobs 3").exits(0);
}
