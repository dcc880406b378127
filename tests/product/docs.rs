//! The manual agrees with the product.

use std::fs;

use crate::support::*;

#[test]
fn the_command_reference_is_up_to_date() {
    let generated = Project::new(&[]).run("help --markdown").exits(0).printed;
    assert!(
        fs::read_to_string(source("docs/commands.md")).unwrap() == generated,
        "run `cargo xtask docs`"
    );
}

#[test]
fn every_option_is_in_the_manual() {
    let manual = fs::read_to_string(source("docs/running.md")).unwrap();
    let help = Project::new(&[]).run("help run").exits(0).printed;
    let flags: Vec<_> = regex::Regex::new(r"(?m)^ +(--[a-z-]+)")
        .unwrap()
        .captures_iter(&help)
        .map(|found| found[1].to_owned())
        .collect();
    assert!(flags.len() > 10);
    flags.iter().for_each(|flag| assert_has(&manual, &format!("| `{flag}")));
}

#[test]
fn every_example_in_the_reference_and_the_readme_runs() {
    const FILES: &str = "\n-- want.txt --\ntotal\n-- setup.js --\n1\n-- redeem.cdp --\nfill label=Coupon $ARG1\n-- index.html --\n\
        <title>Shop</title><h1>Cart</h1><label>Coupon <input id=coupon></label><button>Apply</button><p class=total>90.00</p>\
        <label><input type=checkbox>Gift wrap</label><label>Delivery <select><option>Post<option>Next day</select></label>\
        <input type=file><a href=/ target=_blank>Help</a> <a href=want.txt download>Receipt</a>";
    let examples = |page| {
        let text = fs::read_to_string(source(page)).unwrap();
        text.split("```text\n")
            .skip(1)
            .map(|block| block.split("```").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let project = Project::new(&[("readme.txt", &examples("README.md")[0])]);
    for (number, example) in examples("docs/commands.md").iter().enumerate() {
        project.write(&format!("{number}.txt"), format!("navigate /index.html\n{example}{FILES}"));
    }
    // The example of a comparison has no baseline yet.
    project.run("run --update").exits(0);
    assert!(project.json("report.json")["summary"]["passed"].as_u64() > Some(70));
}
