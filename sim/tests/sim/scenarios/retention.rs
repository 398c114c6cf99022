//! A run with more events than can be stored still has its verdicts, digest and story.

use baton_sim::history::{Event, History, Judged, Keep, Time};
use baton_sim::story::Account;
use baton_sim::world::{self, Options, Subjects};

use super::plan_of;
use crate::command::{Desk, assert_has};

/// Records the events of a run that violates `single-chosen` midway, with a capacity that depends on their count.
/// Returns the unbounded history and the bounded one.
fn record_with_capacity(get_capacity: impl Fn(usize) -> usize) -> (Judged, Judged) {
    let plan = plan_of(
        "format = 1\nduration = '30s'\ncluster.nodes = 5\nload.rate = 20
        step = [{ at = '8s', do = 'pause', node = 'leader', stop-clock = true, for = '8s' }]",
    );
    let options = Options { keep: Keep::Events, ..Options::default() };
    let run = world::run(&plan, &Subjects::builtin(), options).unwrap().judged;
    let [complete, bounded] = [usize::MAX, get_capacity(run.events.len())].map(|capacity| {
        let mut history = History::new(run.cast.clone(), Keep::Events);
        history.set_event_capacity(capacity);
        run.events.iter().for_each(|(at, event)| history.record(*at, event.clone()));
        let judged = history.finish(run.ended);
        assert!(judged.events.len() <= capacity, "{} events", judged.events.len());
        judged
    });
    assert_eq!((bounded.digest, &bounded.verdicts), (complete.digest, &complete.verdicts));
    (complete, bounded)
}

#[test]
fn evicting_details_leaves_the_story_unchanged() {
    let (run, bounded) = record_with_capacity(|event_count| event_count * 3 / 4);
    assert_eq!(bounded.omitted_event_count, 0);
    assert_eq!(Account::new(&bounded), Account::new(&run));
}

#[test]
fn evicting_traffic_keeps_the_faults_and_the_events_around_the_violation() {
    let (run, bounded) = record_with_capacity(|event_count| event_count / 8);
    let violation_time = run.verdicts.violations()[0].at;
    assert!(bounded.omitted_event_count > 0);
    let is_near = |at: Time| (at - violation_time).max(violation_time - at).as_millis() < 300;
    let select_events = |run: &Judged| -> Vec<_> {
        let selected = run.events.iter().filter(|(at, event)| match event {
            Event::Answered { .. } | Event::Claimed { .. } => is_near(*at),
            _ => matches!(event, Event::FaultBegan { .. } | Event::FaultEnded { .. } | Event::Process { .. }),
        });
        selected.cloned().collect()
    };
    assert_eq!(select_events(&bounded), select_events(&run));
}

#[test]
fn the_capacity_also_bounds_structural_events() {
    assert!(record_with_capacity(|_| 16).1.omitted_event_count > 0);
}

#[test]
fn a_violation_after_millions_of_events_is_replayed() {
    let directory = Desk::new();
    directory.write("late.toml", include_str!("late-violation.toml"));
    let story = directory.prints(1, "baton replay late.toml");
    assert_has(&story, "VIOLATED single-chosen");
    assert!(!story.contains("cut short") && !story.contains("omits"), "{story}");
}
