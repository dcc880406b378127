//! What is no secret stays readable.

use super::everything;
use crate::support::*;

#[test]
fn a_weak_password_is_masked_in_its_own_script_only() {
    let project = Project::new(&[
        (
            "admin/a.txt",
            "navigate /p.html\nfill '#password' admin\nenv DB_PASS=password\nenv API_TOKEN=Kestrel-77\n\
                         echo I am admin\nexists missing\n-- p.html --\n<input id=password type=password>",
        ),
        (
            "admin/b.txt",
            "navigate /p.html\ntext h1\nscreenshot\necho Kestrel-77\nexists missing\n\
                         -- p.html --\n<h1 style='color: red'>The admin has no password</h1>",
        ),
    ]);
    let ran = project.run("run --verbose --jobs 1").exits(1).says("| The admin has no password\n");
    assert_lacks(&everything(&project, &ran.says("| I am [redacted:password]\n")), "Kestrel");
    for name in ["a", "b"] {
        let record = project.json(&format!("admin/{name}/result.json"));
        assert_has(record["rerun"].as_str().unwrap(), &format!("admin/{name}.txt"));
    }
    assert!(Picture::read(&project, "admin/b/0001.png").red() > 0);
}

#[test]
fn a_variable_that_spells_a_word_hides_it_only_where_a_program_may_print_it() {
    let text = "garden-shop, checkout/v2, a newsletter and its password";
    let project = Project::new(&[
        ("page.txt", &format!("navigate /p.html\ntext p\n-- p.html --\n<p>{text}</p>")),
        ("program.txt", "exec printenv SOME_TOOL_JOB\n"),
    ]);
    let variables = [
        ("npm_package_name", "garden-shop"),
        ("TRAVIS_BRANCH", "checkout/v2"),
        ("SOME_TOOL_JOB", "newsletter"),
        ("POSTGRES_PASSWORD", "password"),
    ];
    let ran = project.command("run --verbose").envs(variables).ran().exits(0);
    ran.says(&format!("| {text}\n")).says("| [redacted:SOME_TOOL_JOB]\n");
}

#[test]
fn notices_and_complaints_about_credentials_are_no_credentials() {
    let complaint = r#"{"errors":{"password":["is too short"]}}"#;
    let script = format!(
        "navigate /p.html?sort_key=name-2&compass=north-2\nurl\ntext p\nscreenshot\neval 'await (await fetch(\"/e.json\")).text()'\n\
        -- e.json --\n{complaint}\n-- p.html --\n<p style='color: red'>Authorization: needed for this step</p>"
    );
    let project = Project::new(&[("a.txt", &script)]);
    let ran = project.run("run --verbose").exits(0).says("?sort_key=name-2&compass=north-2\n");
    ran.says("| Authorization: needed for this step\n").says(&format!("| {complaint}\n"));
    assert!(Picture::read(&project, "a/0001.png").red() > 0);
}
