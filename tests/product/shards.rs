//! `--shard` and `cdptest merge`.

use std::fs;

use serde_json::json;

use crate::support::*;

/// Each call gives another checkout of one suite.
fn checkout() -> Project {
    let visit = |call: &str| format!("navigate /\neval {call}\n");
    Project::new(&[
        ("site/index.html", "<script src=app.js></script><p>Shop"),
        ("site/app.js", "function a() {\n  return 1;\n}\nfunction b() {\n  return 2;\n}\n"),
        ("cart.txt", &visit("a()")),
        ("cart/broken.txt", &(visit("b()") + "screenshot more/x.png\nexists missing\n")),
        ("login.txt", "navigate /\nstate save ada\n"),
        ("orders.txt", "state load ada\n"),
    ])
}

/// Runs each shard in a checkout of its own, and gathers the reports as an upload would.
fn gathered(count: usize) -> Project {
    let gathered = Project::new(&[]);
    for index in 1..=count {
        let own = checkout();
        own.run(&format!("run --serve site --shard {index}/{count} --fail-under-coverage 100"));
        assert_has(&own.read("index.md"), &format!("This is shard {index} of {count}."));
        for (name, content) in
            own.report_files().iter().filter(|(name, _)| !name.contains(".cdptest"))
        {
            gathered.write(&format!("{index}/{name}"), content);
        }
    }
    gathered
}

#[test]
fn shards_merge_with_their_files_and_coverage() {
    let project = gathered(5);
    project.run("merge 1 2 3 4 5 --junit j.xml").exits(1).says("4 scripts: 3 passed, 1 failed");
    assert_eq!(project.statuses(), "cart:passed cart/broken:failed login:passed orders:passed");
    assert_has(&project.read("index.html"), "\"cart/broken/more/x.png\"");
    assert!(
        ["failure.png", "more/x.png"]
            .iter()
            .all(|it| project.report_path("cart/broken").join(it).exists())
    );
    assert_has(&project.read("lcov.info"), "DA:2,1\n");
    assert_has(&project.read("lcov.info"), "DA:5,1\n");
    assert_eq!(junit_cases(&project.text("j.xml")), "cart: cart/broken:failure login: orders:");
    project.run("merge 1 2 3 4 5 --fail-under 75 --fail-under-coverage 100").exits(0);

    // What is missing must not be made up for by the last merge.
    project.run("merge 1 3 4 5 --junit j.xml").exits(3).says("shard 2 of 5 is missing");
    assert_eq!(project.json("report.json")["verdict"], "incomplete");
    assert_lacks(&project.statuses(), "broken");
    assert_has(&project.read("index.md"), "shard 2 of 5 is missing");
    assert_has(&junit_cases(&project.text("j.xml")), "is missing:error");
    project.run("merge 1 2 3 4 5 1").exits(3).says("shard 1 of 5 is doubled: 1, 1");
    project.run("merge 1 2 absent 4 5").exits(3).says("shard 3 of 5 is missing").says("absent");
    project.run("merge absent").exits(2);
    project.run("merge 1 2 --report-dir 2").exits(2).says("into itself");
    fs::remove_file(project.path("1/cart/result.json")).unwrap();
    project.run("merge 1 2 3 4 5").exits(3).says("1 has no record of cart");
}

#[test]
fn times_balance_the_shards_and_shards_of_different_splits_do_not_merge() {
    let project = Project::new(&[
        ("a.txt", "echo\n"),
        ("b.txt", "echo\n"),
        ("c.txt", "sleep 1s\n"),
        ("d.txt", "echo\n"),
    ]);
    project.run("run --report-dir before").exits(0);
    let names = |words: &str| {
        project.run(&format!("run {words}")).exits(0);
        project.statuses().replace(":passed", "")
    };
    let splits = ["1/2", "2/2", "1/2 --previous before", "2/2 --previous before"];
    assert_eq!(
        json!(splits.map(|it| names(&format!("--shard {it}")))),
        json!(["a c", "b d", "c", "a b d"])
    );
    project.run("run --shard 1/2 --report-dir plain").exits(0);
    project
        .run(&format!("merge plain {REPORT} --report-dir both"))
        .exits(3)
        .says("another `--previous`");
    for wrong in ["0/2", "3/2", "2", "1/99999999999"] {
        project.run(&format!("run --shard {wrong}")).exits(2).says("is not a shard");
    }
}

#[test]
fn shards_of_different_code_do_not_make_a_pass() {
    let project = Project::new(&[("a.txt", "echo\n"), ("b.txt", "echo\n")]);
    let shard = |index: usize, commit: &str| {
        let mut run = project.command(&format!("run --shard {index}/2 --report-dir {index}"));
        run.env("GITHUB_SHA", commit).ran().exits(0);
    };
    shard(1, "aaaa111");
    shard(2, "bbbb222");
    project.run("merge 1 2").exits(3).says("1 is of commit aaaa111, but 2 of commit bbbb222");
    assert_eq!(project.json("report.json")["verdict"], "incomplete");
    project.write("a.txt", "echo\r\n");
    shard(2, "aaaa111");
    project.run("merge 1 2").exits(0);
    project.write("a.txt", "exists missing\n");
    shard(2, "aaaa111");
    project.run("merge 1 2").exits(3).says("1 and 2 ran different versions of the scripts");
}
