//! action.yml

use std::process::Command;

use crate::support::*;

fn action() -> String {
    std::fs::read_to_string(source("action.yml")).unwrap()
}

/// actionlint reads only an action's metadata, so its steps are checked as those of a workflow.
#[test]
fn actionlint_accepts_it_and_the_manuals_workflows() {
    let [example, shards] = ["docs/ci.md", "docs/large-suites.md"].map(|page| {
        let manual = std::fs::read_to_string(source(page)).unwrap();
        manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap().to_owned()
    });
    let example = example.replace("OWNER/cdptest@main", "./");
    let inputs = ["run", "working-directory", "artifact-name"]
        .map(|name| format!("{name}: {{type: string}}"));
    let steps = format!(
        "on: {{workflow_call: {{inputs: {{{}}}}}}}\njobs:\n test:\n  runs-on: ubuntu-latest\n  steps:{}",
        inputs.join(", "),
        action().split_once("\n  steps:").unwrap().1
    );
    let project = Project::new(&[
        ("action.yml", &action()),
        (".git/HEAD", ""),
        (".github/workflows/example.yml", &example),
        (".github/workflows/shards.yml", &shards),
        (".github/workflows/steps.yml", &steps),
    ]);
    let lint = || Command::new("actionlint").current_dir(project.path("")).ran();
    lint().exits(0);
    project.write(".github/workflows/example.yml", example.replace("run: cdptest", "rnu: cdptest"));
    lint().exits(1).says("input \"rnu\" is not defined");
}

#[test]
fn its_step_writes_the_summary_and_passes_on_the_exit_code() {
    let project = Project::new(&[("a.txt", "exists missing\n")]);
    let action = action();
    let step = action.lines().find_map(|line| line.trim().strip_prefix("run: exec ")).unwrap();
    let command = format!("'{}' run a.txt", env!("CARGO_BIN_EXE_cdptest"));
    let mut shell = Command::new("bash");
    shell.args(["-c", step]).current_dir(project.path("")).env("SUITE_COMMAND", command);
    shell.env("GITHUB_STEP_SUMMARY", project.path("summary")).ran().exits(1);
    assert_has(&project.text("summary"), "## cdptest: Failed");
}
