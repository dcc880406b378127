//! `har` and `--har`.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn entries_come_in_the_order_of_their_start_with_true_times() {
    let script = "navigate $SERVER/redirect?to=/storage.html\n\
                  eval 'void await Promise.all([\"/slow?text=late\", \"/status/204\", \"'$NOBODY'/\"].map((url) => fetch(url).then((it) => it.text(), String)))'\n\
                  har some.har\neval 'void await (await fetch(\"/cached\")).text()'\n";
    let project = Project::new(&[("a.txt", script)]);
    project.run("run --har").exits(0);
    let entries = |file| {
        let all = project.json(file)["log"]["entries"].as_array().unwrap().clone();
        Vec::from_iter(all.into_iter().filter(|entry| entry["_resourceType"] != "other"))
    };
    let (some, all) = (entries("a/some.har"), entries("a/requests.har"));
    let statuses = |entries: &[Value]| {
        json!(Vec::from_iter(entries.iter().map(|it| &it["response"]["status"])))
    };
    assert_eq!(
        [statuses(&some), statuses(&all)],
        [json!([303, 200, 200, 204, 0]), json!([303, 200, 200, 204, 0, 200])]
    );
    assert_eq!(some[0]["response"]["redirectURL"], "/storage.html");
    assert_eq!(some[4]["response"]["_error"], "net::ERR_CONNECTION_REFUSED");

    let slow = &some[2];
    assert_eq!(
        json!([slow["response"]["content"]["text"], slow["request"]["queryString"]]),
        json!(["late", [{"name": "text", "value": "late"}]])
    );
    // The server sleeps that long before it answers.
    assert!(slow["timings"]["wait"].as_f64().unwrap() >= 295.0);
    let phases = ["blocked", "dns", "connect", "send", "wait", "receive"]
        .map(|it| slow["timings"][it].as_f64().unwrap().max(0.0));
    assert!((phases.iter().sum::<f64>() - slow["time"].as_f64().unwrap()).abs() < 0.01);
}

#[test]
fn hidden_fields_in_any_spelling_and_forms_in_other_charsets_give_nothing_away() {
    let script = "navigate /form.html\nfill '[name=pw]' Grün-Horse-42\nclick button\nhar\n";
    let form = "<form method=post enctype=multipart/form-data accept-charset=iso-8859-1><input type=password name=pw><button>Go</button></form>\
                <input name=a_token value=Horse1><input value='Horse2' name='b_token'><input name=plain value=Pony>";
    let project = Project::new(&[("a.txt", script), ("site/form.html", form)]);
    project.run("run a.txt --serve site").exits(0);
    let har = project.read("a/requests.har");
    assert_lacks(&har, "Horse");
    ["value=Pony", "POST"].iter().for_each(|part| assert_has(&har, part));
}

#[test]
fn cookies_tokens_and_secrets_are_masked_in_headers_urls_and_bodies() {
    let script = "navigate $SERVER/storage.html\nevalfile send.js\neval send('\"'$SHOWN'\"')\nhar\neval hidden('\"late\"')\nset T\nsecret T\n-- send.js --\n\
        hidden = (word) => ['un', 'declared', word].join('-');\n\
        async function send(known) { await fetch('/session');\n\
        const form = new FormData(); form.set('csrf_token', hidden('form')); form.set('note', 'plain words');\n\
        for (const body of [JSON.stringify({known, late: hidden('late'), password: hidden('json')}), form, new Blob(['\\xff', known])])\n\
        await (await fetch(`/broken?q=${known}&access_token=${hidden('query')}`, {method: 'POST', body, headers: {Authorization: 'Bearer ' + hidden('auth')}})).text() }";
    let project = Project::new(&[("a.txt", script)]);
    project.command("run").env("SHOWN", "inherited-value").ran().exits(0);
    let har = project.read("a/requests.har");
    ["undeclared-", "inherited-value"].iter().for_each(|part| assert_lacks(&har, part));
    for part in [
        "\"name\": \"sid\"",
        "?q=%5Bredacted:SHOWN%5D&",
        "[redacted:T]",
        "\\r\\n\\r\\nplain words\\r\\n",
    ] {
        assert_has(&har, part);
    }
}
