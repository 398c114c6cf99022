//! A campaign shrinks each finding once, within a budget that does not depend on the machine.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use baton_sim::campaign::{Campaign, Control};
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::Subjects;

use super::TWINS;

const SEED_COUNT: u64 = 6;

#[test]
fn each_finding_is_shrunk_once_whatever_the_job_count() {
    let run_campaign = |job_count: usize| {
        let (original, plan_count) = (Scenario::parse("twins", TWINS).unwrap(), Arc::new(AtomicU64::new(0)));
        let overrides = Overrides { subject: Some("nitro".to_owned()), ..Overrides::default() };
        let shared_count = plan_count.clone();
        let scenario = Scenario::generated("twins", "", SEED_COUNT, move |seed| {
            shared_count.fetch_add(1, Relaxed);
            original.plan(seed, &overrides)
        });
        let campaign = Campaign { jobs: NonZeroUsize::new(job_count).unwrap(), ..Campaign::new(vec![scenario]) };
        let summary = campaign.run(&Subjects::builtin(), &Control::default()).unwrap();
        assert_eq!(summary.total.failed_runs, SEED_COUNT);
        // One plan for each run, one to list the scenario's probes, and one for each search.
        assert_eq!(plan_count.load(Relaxed), SEED_COUNT + 1 + summary.findings.len() as u64);
        summary.findings
    };
    let findings = run_campaign(1);
    assert!(findings[0].source.contains("nodes = [\"a\"]"), "{}", findings[0].source);
    assert_eq!(findings, run_campaign(3));
}
