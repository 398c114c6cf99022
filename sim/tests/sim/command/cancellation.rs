//! A stopped campaign delivers its results without waiting for the simulator.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use baton_sim::campaign::{Campaign, Control, Extent, Outcome, Seeds, Summary};
use baton_sim::scenario::{Overrides, Scenario};
use baton_sim::world::Subjects;

use super::{Desk, TWINS, assert_has};

/// Only bounds a test that fails.
const DEADLOCK_TIMEOUT: Duration = Duration::from_secs(120);

fn make_campaign() -> Campaign {
    let mut campaign = Campaign::new(vec![Scenario::parse("twins", TWINS).unwrap()]);
    campaign.setup.overrides = Overrides { subject: Some("nitro".to_owned()), ..Overrides::default() };
    campaign
}

/// Runs `campaign` with a generator that calls `should_block` with each seed. If that returns true, the generator stops
/// the campaign and blocks until the summary has been delivered.
fn run_with_blocked_seed(campaign: Campaign, should_block: impl Fn(u64) -> bool + Send + Sync + 'static) -> Summary {
    let (control, (sender, receiver)) = (Arc::new(Control::default()), mpsc::channel::<()>());
    let (original, overrides) = (campaign.scenarios[0].clone(), campaign.setup.overrides.clone());
    let (shared_control, receiver) = (control.clone(), Mutex::new(receiver));
    let scenario = Scenario::generated("twins", "", 4, move |seed| {
        if should_block(seed) {
            shared_control.stop.store(true, SeqCst);
            let received = receiver.lock().unwrap().recv_timeout(DEADLOCK_TIMEOUT);
            assert_eq!(received, Err(mpsc::RecvTimeoutError::Disconnected), "the summary waited for seed {seed}");
        }
        original.plan(seed, &overrides)
    });
    let campaign = Campaign { scenarios: vec![scenario], jobs: NonZeroUsize::MIN, ..campaign };
    let on_summary = |summary| {
        drop(sender);
        summary
    };
    campaign.run_with_callback(&Subjects::builtin(), &control, on_summary).unwrap()
}

#[test]
fn summary_does_not_wait_for_run_in_flight() {
    let mut summary = run_with_blocked_seed(make_campaign(), |seed| seed == 2);
    assert_eq!((summary.outcome, summary.total.runs, summary.parts[0].interrupted), (Outcome::Failed, 2, true));
    assert_eq!(summary.scenarios[0].seeds, [Seeds { first: 0, count: 2, step: 1 }]);
    assert!(summary.findings[0].partial && !summary.findings[0].circumstances().contains("feed"));

    let desk = Desk::new();
    summary.write(&desk.path("out")).unwrap();
    let replayed = desk.json(1, &format!("baton replay out/{}", summary.findings[0].case));
    assert_eq!(replayed["history_digest"], summary.findings[0].digest.to_string());
}

#[test]
fn summary_does_not_wait_for_shrinking() {
    // Seed 0 is planned to run it, to list the scenario's probes, and then to shrink it.
    let call_count = AtomicU64::new(0);
    let summary = run_with_blocked_seed(make_campaign(), move |seed| seed == 0 && call_count.fetch_add(1, SeqCst) == 2);
    assert_eq!((summary.outcome, summary.total.runs, summary.parts[0].interrupted), (Outcome::Failed, 4, false));
    let finding = &summary.findings[0];
    assert!(finding.partial && !finding.has_account());
    assert_has(&finding.message, "they share a URL");
}

#[test]
fn partial_finding_is_reported_and_verified() {
    let campaign = Campaign { extent: Extent::Seeds(2), shrink: false, ..make_campaign() };
    let mut summary = campaign.run(&Subjects::builtin(), &Control::default()).unwrap();
    for finding in &mut summary.findings {
        (finding.partial, finding.with_feed, finding.account) = (true, false, Default::default());
    }
    let desk = Desk::new();
    summary.write(&desk.path("out")).unwrap();
    desk.exits(1, "baton report out --out merged");
    assert_has(&desk.read("merged/report.md"), "stopped before this case was fully shrunk");
    desk.exits(0, "baton verify merged --all");
}
