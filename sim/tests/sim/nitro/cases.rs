//! Cases are small, and outlive changes that have nothing to do with them.

#[path = "../../../benches/flaws/pinging.rs"]
mod pinging;

use baton_sim::campaign::{Campaign, Control};
use baton_sim::history::Keep;
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::{self, Options, Subjects};

use super::{campaign, play};

#[test]
fn cases_from_noisy_runs_are_small_and_survive_an_extra_ping() {
    let noisy = r#"format = 1
        duration = "20s"
        cluster = { nodes = 4, config = { lockout-duration = "4s", lockout-spare = "2s" } }
        random = { faults = ["twin", "forge-message", "lose-reply", "redis-flush", "priorities", "partition", "reset"], count = 8 }"#;
    let campaign = Campaign { shrink: true, ..campaign(vec![Scenario::parse("noisy", noisy).unwrap()], "nitro", 12) };
    let (subjects, changed) = (Subjects::builtin(), pinging::subjects());
    let findings = campaign.run(&subjects, &Control::default()).unwrap().findings;
    assert!(findings.len() >= 3);

    let small = findings.iter().filter(|finding| finding.steps.len() <= 3).count();
    assert!(small * 2 > findings.len(), "{:#?}", findings.iter().map(|finding| &finding.steps).collect::<Vec<_>>());
    for finding in &findings {
        let case = Scenario::parse("case", &finding.source).unwrap();
        let plan = case.plan(case.own_seeds().unwrap().first, &Overrides::default());
        assert_eq!(play(&plan, Keep::Nothing).digest, finding.digest.0);
        assert_ne!(world::run(&plan, &changed, Options::default()).unwrap().judged.digest, finding.digest.0);
        assert!(pinging::reproduces(&finding.source, &subjects), "{}", finding.source);
    }
    let lasting = findings.iter().filter(|finding| pinging::reproduces(&finding.source, &changed)).count();
    assert!(lasting >= findings.len() - findings.len().div_ceil(10), "{lasting} of {}", findings.len());
}
