//! The docs' examples work as they are written.

use baton_sim::plan::ActionKind;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::Subjects;
use strum::VariantArray;

use super::{Desk, assert_has, in_project};

fn page(name: &str) -> String {
    std::fs::read_to_string(in_project(&format!("docs/{name}.md"))).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Each `$` line must exit as its comment says, or else with 0, and print what follows it. `...` stands for any text.
#[test]
fn a_red_job_leads_to_a_committed_regression_case() {
    let (desk, page) = (Desk::new(), page("debugging"));
    desk.exits(0, "git init -q && git config user.name test && git config user.email test@example.invalid");
    for example in blocks(&page, "console").flat_map(|block| block.split("$ ").skip(1)) {
        let (line, shown) = example.split_once('\n').unwrap();
        let code = line.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
        let printed = desk.prints(code, line);
        shown.lines().flat_map(|line| line.split("...")).for_each(|part| assert_has(&printed, part.trim()));
    }
    assert_has(&desk.prints(0, "git show --stat"), "regressions/");
}

#[test]
fn scenario_and_fault_pages_have_valid_examples_and_every_verb() {
    let page = page("scenarios") + &page("faults");
    assert!(blocks(&page, "toml").count() > 1);
    for block in blocks(&page, "toml") {
        let text = if block.starts_with("format") { block.to_owned() } else { format!("format = 1\n{block}") };
        Scenario::parse("example", &text).unwrap().check(&Overrides::default(), &Subjects::builtin()).unwrap();
    }
    ActionKind::VARIANTS.iter().for_each(|kind| assert_has(&page, &format!("`{kind}`")));
}

#[test]
fn the_command_page_has_every_flag() {
    let (desk, page) = (Desk::new(), page("commands"));
    for command in ["run", "replay", "shrink", "list", "report"] {
        let help = desk.prints(0, &format!("baton {command} -h"));
        let flags = help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
        flags.for_each(|flag| assert_has(&page, flag.trim_end_matches(|letter: char| !letter.is_alphabetic())));
    }
}
