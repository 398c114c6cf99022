//! The course of a run: boot, faults, healing, settling and coming to rest.

use std::time::Duration;

use super::inspection::{inspect, report_statuses, status_of};
use super::state::{World, with};
use super::task::{Sleep, silence_contained_panics, sleep};
use super::{Snapshot, hangs, operator};
use crate::check::Facts;
use crate::history::{Event, Time};

const TICK: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const INSPECTION_INTERVAL: Duration = Duration::from_millis(250);
/// Added to the progress bound, so that a submission made a whole bound after healing is seen to fail.
const GRACE: Duration = Duration::from_secs(2);
/// How long healing waits for each restart that an operator still has to make, beyond the node's own delays.
const RESTART_ALLOWANCE: Duration = Duration::from_secs(30);
/// A cluster that is still storing or executing this long after healing makes the run inconclusive.
const MAX_SETTLING_TIME: Duration = Duration::from_hours(2);
const MAX_BOUNDS_AFTER_SPLIT: u32 = 4;

impl World {
    pub fn direct(&mut self) {
        silence_contained_panics();
        self.spawn(course());
        self.spawn(ticks());
        if let Some(moment) = self.options.stop_at {
            self.spawn(stop_at(moment));
        }
    }

    /// Long enough for the operator to finish, unless a node never stops.
    fn get_operator_timeout(&self) -> Duration {
        let delays = self.nodes.iter().map(|node| node.config.handoff_timeout + node.config.safe_shutdown_delay);
        let restarts = (2 * self.operations.unfinished + 1) * self.nodes.len() as u32;
        (delays.max().unwrap_or_default() + RESTART_ALLOWANCE).saturating_mul(restarts)
    }
}

async fn course() {
    operator::prepare_first_boot().await;
    let duration = with(|world| {
        world.reconcile();
        world.start_script();
        world.start_clients();
        world.start_chain();
        world.plan.duration
    });
    Sleep::until(Time::ZERO + duration).await;
    heal().await;
    settle().await;
    come_to_rest().await;
    report_statuses();
    with(World::finish);
}

/// Ends every fault, and waits for the restarts and procedures that the plan has already ordered.
async fn heal() {
    let deadline = with(|world| {
        world.undo_everything();
        world.release_delayed_packets();
        world.now() + world.get_operator_timeout()
    });
    let is_healed = |world: &mut World| {
        let has_started = |node| world.clients.serving.contains(node) || world.node(node).is_impaired;
        world.planned_ids().all(has_started) && world.operations.unfinished == 0
    };
    wait_until(|_| deadline, || with(is_healed)).await;
    with(|world| {
        world.record_backlogs();
        world.record(Event::Healed);
    });
}

/// Keeps load on the cluster until it acknowledges again, and then lets it converge. The timeouts restart for as long
/// as the cluster advances, because a slow node is not a stuck one.
async fn settle() {
    let application = with(|world| {
        world.start_probing();
        world.application.clone()
    });
    let get_resume_deadline = |facts: &Facts| {
        let required_since = facts.availability.is_required().then_some(facts.availability.disrupted_at);
        let start = facts.faults_changed_at.max(facts.last_backlog_at).max(required_since.unwrap_or_default());
        start + facts.get_progress_bound() + GRACE
    };
    wait_until(get_resume_deadline, || with(|world| world.history.resumed())).await;
    let stopped_at = with(|world| {
        world.clients.stopped = true;
        world.now()
    });
    application.iter().for_each(|application| application.quiesce());
    report_statuses();
    let has_settled = |world: &mut World| {
        // A cluster that never resumed has had its time, and in a live run more is only a longer wait.
        let is_hopeless = world.outside.is_some() && !world.history.resumed();
        world.clients.unanswered == 0 && (is_hopeless || world.history.settled(world.now()))
    };
    // The halves of a split cluster may go on storing for ever, and the run has failed already.
    let is_split = with(|world| world.history.verdicts().find_split().is_some());
    let get_deadline = |facts: &Facts| {
        let (bound, start) = (facts.get_progress_bound(), facts.get_idle_start().max(stopped_at));
        (if is_split { start.min(stopped_at + bound * MAX_BOUNDS_AFTER_SPLIT) } else { start }) + bound + GRACE
    };
    wait_until(get_deadline, || with(has_settled) && application.iter().all(|application| application.settled())).await;
}

/// Statuses, heartbeats and pruning trail the log by a few seconds.
async fn come_to_rest() {
    let is_due = |world: &mut World| {
        let history = &world.history;
        history.cast().promises_service && history.verdicts().find_split().is_none() && history.settled(world.now())
    };
    if !with(is_due) {
        return;
    }
    let start = with(|world| world.now());
    let is_waiting = |world: &mut World| {
        let facts = world.history.facts();
        !world.history.is_at_rest() && world.now() < start.max(facts.last_backlog_at) + facts.get_progress_bound()
    };
    inspect();
    while with(is_waiting) {
        sleep(INSPECTION_INTERVAL).await;
        inspect();
    }
}

async fn wait_until(get_deadline: impl Fn(&Facts) -> Time, condition: impl Fn() -> bool) {
    while !condition() && with(|world| world.now() < get_deadline(world.history.facts())) {
        with(|world| {
            if world.history.facts().healed.is_some_and(|healed| world.now() - healed > MAX_SETTLING_TIME) {
                let hours = MAX_SETTLING_TIME.as_secs() / 3_600;
                world.cut_short =
                    Some(format!("the cluster was still storing or executing {hours} hours after healing"));
                world.finish();
            }
        });
        sleep(POLL_INTERVAL).await;
    }
}

async fn ticks() {
    loop {
        sleep(TICK).await;
        hangs::beat();
        with(|world| {
            if world.outside.is_none() {
                world.tick_chain();
            }
            world.record_backlogs();
        });
        report_statuses();
    }
}

async fn stop_at(moment: Time) {
    Sleep::until(moment).await;
    let statuses = with(|world| world.node_ids()).map(status_of).collect();
    with(|world| {
        world.snapshot = Some(Snapshot::of(world, statuses));
        world.finish();
    });
}
