//! Scenario files: what they mean, and how wrong ones are refused.

mod errors;
mod noise;
mod patterns;
mod ranges;
mod retention;
mod shrinking;

use std::time::Duration;

use baton_sim::plan::Plan;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::Subjects;

use crate::command::{Desk, assert_has};

pub fn plan_of(text: &str) -> Plan {
    Scenario::parse("test", text).unwrap().plan(0, &Overrides::default())
}

#[test]
fn every_built_in_is_sound_and_survives_being_written_out() {
    for file in baton_scenarios::all() {
        let scenario = Scenario::parse(file.name, file.text).unwrap();
        scenario.check(&Overrides::default(), &Subjects::builtin()).unwrap();
        assert!(!scenario.about().is_empty(), "{}", file.name);
        assert_eq!(Scenario::built_in(file.name).unwrap().len(), 1, "{} names one scenario", file.name);
        assert_eq!(plan_of(&scenario.source()), plan_of(file.text), "{}", file.name);
    }
}

#[test]
fn every_drawn_plan_survives_being_saved_as_a_case() {
    let random = Scenario::built_in("random").unwrap().remove(0);
    for seed in 0..2_000 {
        let plan = random.plan(seed, &Overrides::default());
        let text = Scenario::case("case", "", &plan).source();
        let read = Scenario::parse("case", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(read.plan(read.own_seeds().unwrap().first, &Overrides::default()), plan, "{text}");
    }
}

#[test]
fn each_node_can_have_its_own_subject_and_config() {
    let plan = plan_of(
        r#"format = 1
        [cluster]
        subject = "nitro"
        config = { lockout-duration = "40s" }
        [cluster.node.b]
        subject = "baton"
        config = { lockout-duration = "50s" }"#,
    );
    let of =
        |place: usize| (plan.subject_of(&plan.nodes[place]), plan.config(&plan.nodes[place]).unwrap().lockout_duration);
    assert_eq!([of(0), of(1)], [("nitro", Duration::from_secs(40)), ("baton", Duration::from_secs(50))]);
}

#[test]
fn a_file_means_the_same_however_an_editor_saved_it() {
    let (desk, text) = (Desk::new(), baton_scenarios::all().find(|file| file.name == "late-write").unwrap().text);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.as_bytes(), text.trim_end().as_bytes(), text.replace('"', "'").as_bytes()] {
        desk.write("saved.toml", saved);
        assert_eq!(Scenario::read(&desk.path("saved.toml")).unwrap().plan(0, &Overrides::default()), plan_of(text));
    }
    desk.write("saved.toml", utf16);
    assert_has(&Scenario::read(&desk.path("saved.toml")).err().unwrap().problem, "save it as UTF-8");
}
