//! Faults scattered over a run: when each happens, and which others come with it.

use std::time::Duration;

use super::Generator;
use super::kinds::{self, REDIS_FAILURES};
use crate::plan::{Action, ActionKind as Kind, Event, Phase, Side, Step, Target};

/// Most faults leave a first boot this long to finish.
pub(super) const BOOT_MILLIS: u64 = 2_000;
/// About the most payload bytes that an overload sends.
const MAX_OVERLOAD_BYTES: u64 = 1 << 20;

/// What comes with a fault.
#[derive(Clone, Copy)]
enum Pattern {
    Alone,
    /// It stays, and the leader fails too. Many faults do harm only when leadership changes.
    WithLeaderFailure,
    /// It recurs at a fixed period.
    Repeated,
    /// Another node and Redis fail together nearby in time.
    WithZoneLoss,
    /// It happens during a burst that is more than the cluster can execute.
    WithOverload,
}

#[derive(Clone, Copy)]
enum Anchor {
    Start,
    Middle,
    End,
}

impl Generator<'_> {
    pub(super) fn add_scattered_faults(&mut self, count: u32) {
        let trigger_percent = self.dice.one_of(&[0, 30, 60, 100]);
        // Only the first fault gets a costly pattern, which bounds the size of a plan.
        let mut patterns = vec![
            (60, Pattern::Alone),
            (22, Pattern::WithLeaderFailure),
            (8, Pattern::WithZoneLoss),
            (12, Pattern::Repeated),
            (4, Pattern::WithOverload),
        ];
        for _ in 0..count {
            let (kind, at) = (self.dice.one_of(&self.swarm), self.draw_time());
            let on = self.dice.percent(trigger_percent).then(|| self.draw_event(at));
            let Some(index) = self.add_step(kind, at, on) else { continue };
            match self.dice.weighted(&patterns) {
                Pattern::Alone => {}
                Pattern::WithLeaderFailure => self.add_leader_failure(index),
                Pattern::Repeated => self.add_repeats(index),
                Pattern::WithZoneLoss => {
                    let at = self.draw_time();
                    self.add_zone_loss(at);
                }
                Pattern::WithOverload => self.add_overload(at),
            }
            patterns.truncate(2);
            if kind == Kind::NewRedisOutage {
                self.start_phase(Phase::Switch, at);
            }
        }
    }

    /// Any time at all or, since faults do most harm together, one near the start or the end of an earlier fault.
    fn draw_time(&mut self) -> Duration {
        let (dice, end) = (&mut self.dice, self.plan.duration);
        if !self.steps.is_empty() && dice.percent(60) {
            let earlier = &self.steps[dice.between(0, self.steps.len() as u64 - 1) as usize];
            let (start, lasts) = (earlier.at, earlier.lasts.unwrap_or(end).min(end.saturating_sub(earlier.at)));
            let near = match dice.weighted(&[(4, Anchor::Start), (3, Anchor::Middle), (3, Anchor::End)]) {
                Anchor::Start => start + dice.millis(1, 8_000),
                Anchor::Middle => start + Duration::from_millis(dice.between(0, lasts.as_millis() as u64)),
                Anchor::End if dice.percent(50) => (start + lasts).saturating_sub(dice.millis(1, 2_000)),
                Anchor::End => start + lasts + dice.millis(1, 2_000),
            };
            if near < end {
                return near;
            }
        }
        let end = end.as_millis() as u64;
        let earliest = if dice.percent(95) { BOOT_MILLIS.min(end / 4) } else { 0 };
        let latest = dice.weighted(&[(3, end / 4), (4, end / 2), (3, end.saturating_sub(1))]);
        Duration::from_millis(dice.between(earliest, latest))
    }

    /// A round trip of some phase, or a new leader. Unless that comes by itself, a step is added that causes it.
    fn draw_event(&mut self, at: Duration) -> Event {
        let phases = [
            (30, Phase::Commit),
            (30, Phase::Handoff),
            (18, Phase::Takeover),
            (15, Phase::Recovery),
            (7, Phase::Switch),
        ];
        let mut phase = self.dice.weighted(&phases);
        if phase != Phase::Commit && self.start_phase(phase, at).is_none() {
            phase = Phase::Commit;
        }
        let dice = &mut self.dice;
        if phase != Phase::Commit && dice.percent(15) {
            return Event {
                delay: if dice.percent(50) { Duration::ZERO } else { dice.millis(1, 2_000) },
                ..Event::chosen()
            };
        }
        let nth = dice.scaled(1, if phase == Phase::Commit { 6 } else { 40 }) as u32;
        let event = Event::round_trip(phase, nth, dice.one_of(&[Side::Before, Side::After]));
        if dice.percent(35) {
            // Writes are a small share of the round trips, and the ones that matter most.
            let command = Some(dice.one_of(&["EXEC", "EXEC", "PUBLISH", "PUBLISH", "SET", "DEL"]).to_owned());
            return Event { command, nth: dice.scaled(1, 4) as u32, ..event };
        }
        event
    }

    fn start_phase(&mut self, phase: Phase, at: Duration) -> Option<usize> {
        let kind = self.draw_kind(kinds::list_starters(phase))?;
        self.add_step_at(kind, if kind == Kind::Handoff { Target::Successor } else { Target::Leader }, at, None)
    }

    fn add_leader_failure(&mut self, index: usize) {
        let (kind, at) = (self.steps[index].action.kind(), self.steps[index].at + self.dice.millis(50, 4_000));
        if kind.can_last()
            && !kinds::list_starters(Phase::Takeover).contains(&kind)
            && let Some(failure_index) = self.start_phase(Phase::Takeover, at)
        {
            (self.steps[index].lasts, self.steps[failure_index].lasts) = (None, None);
        }
    }

    fn add_repeats(&mut self, index: usize) {
        let (period, kind) = (self.dice.millis(200, 20_000), self.steps[index].action.kind());
        if matches!(kind, Kind::Twin | Kind::ForeignDirectory | Kind::ForeignRedis | Kind::SwitchRedis) {
            return;
        }
        if kind.can_last() {
            self.steps[index].lasts = Some(self.dice.millis(20, period.as_millis() as u64));
        }
        let first = self.steps[index].clone();
        let repeats =
            (1..=self.dice.scaled(2, 12) as u32).map(|number| Step { at: first.at + period * number, ..first.clone() });
        self.steps.extend(repeats);
    }

    /// A node and Redis fail at one instant, often just as a commit has reached Redis.
    pub(super) fn add_zone_loss(&mut self, at: Duration) {
        let is_in_commit = self.dice.percent(50);
        let command = Some(self.dice.one_of(&["EXEC", "PUBLISH"]).to_owned());
        let on = is_in_commit.then(|| Event { command, ..Event::round_trip(Phase::Commit, 1, Side::After) });
        let node = if is_in_commit {
            Target::Trigger
        } else {
            self.dice.one_of(&[Target::Leader, Target::Follower, Target::Any])
        };
        if let Some(kind) = self.draw_kind(&[Kind::Crash, Kind::Crash, Kind::Crash, Kind::Partition, Kind::RestoreDisk])
            && let Some(index) = self.add_step_at(kind, node, at, on.clone())
        {
            self.steps[index].lasts = self.dice.percent(60).then(|| self.dice.millis(4_000, 30_000));
        }
        self.add_redis_failure(at, on);
    }

    /// Redis loses its data or its identity, and soon serves again.
    pub(super) fn add_redis_failure(&mut self, at: Duration, on: Option<Event>) {
        if let Some(kind) = self.draw_kind(REDIS_FAILURES)
            && let Some(index) = self.add_step(kind, at, on)
            && kind.can_last()
        {
            self.steps[index].lasts =
                Some(self.dice.millis(50, if kind == Kind::RedisRestart { 2_000 } else { 20_000 }));
        }
    }

    fn add_overload(&mut self, at: Duration) {
        let (start, by) = (at.saturating_sub(self.dice.millis(1, 3_000)), self.dice.millis(5, 50));
        let max_count =
            (MAX_OVERLOAD_BYTES / u64::from(self.plan.load.size.max).max(1)).min(self.get_message_budget() * 3);
        let count = self.dice.scaled(max_count / 16, max_count) as u32;
        self.add_action(start, Action::SlowExecution { node: Target::All, by });
        self.add_action(start, Action::Submit { node: Target::Leader, count });
    }

    fn get_message_budget(&self) -> u64 {
        super::cluster::get_message_budget(self.plan.signing, self.plan.load.size.max)
    }
}
