//! Sequences of acts, in which a node misses some acts and returns in a later one with what it knew before.
//!
//! An act is one change to the cluster, and the cluster has time to adapt before the next. Faults that are scattered at
//! random almost never line up like this.

use std::time::Duration;

use super::Generator;
use super::kinds::{ABSENCES, LIST_EDITS, has_url, list_names};
use super::schedule::BOOT_MILLIS;
use crate::plan::{Action, ActionKind as Kind, Event, Role, Side, Step, Target};

/// A shorter run has no time for several acts.
const MIN_DURATION: Duration = Duration::from_secs(14);
const MAX_ACTS: u32 = 5;
const MAX_GAP_MILLIS: u64 = 20_000;

#[derive(Clone, Copy)]
enum Act {
    /// Only the load goes on.
    Idle,
    ListEdit,
    /// An operator's procedure that is not an edit of the list.
    Procedure,
    RedisFailure,
    ZoneLoss,
    /// A fault of one of the seed's favoured kinds.
    Fault,
}

/// When a node leaves, relative to the first act that it misses.
#[derive(Clone, Copy)]
enum Departure {
    BeforeBoot,
    BeforeAct,
    /// While it handles the act.
    AtRoundTrip,
    /// After its disk has slowed down during the act, so that it has acted on more than it has saved.
    AfterDiskFault,
}

/// Nodes that are away from one act until a later one.
struct Absence {
    names: Vec<String>,
    start: Duration,
    end: Duration,
}

fn create_target(mut names: Vec<String>) -> Target {
    if names.len() == 1 {
        Target::Node(names.remove(0))
    } else {
        Target::List(names.into_iter().map(Target::Node).collect())
    }
}

impl Generator<'_> {
    pub(super) fn can_add_sequence(&self, fault_count: u32) -> bool {
        let can_be_absent = ABSENCES.iter().any(|kind| self.allowed.contains(kind));
        fault_count >= 2 && can_be_absent && self.plan.nodes.len() > 1 && self.plan.duration >= MIN_DURATION
    }

    /// Returns the number of acts, which is at most `max_count`.
    pub(super) fn add_sequence(&mut self, max_count: u32) -> u32 {
        let act_count = self.dice.between(2, max_count.min(MAX_ACTS).into()) as usize;
        let times = self.draw_act_times(act_count);
        let (&last_time, earlier_times) = times.split_last().expect("a sequence has two or more acts");
        let departure_index = self.dice.between(0, act_count as u64 - 2) as usize;
        let absence = self.add_absence(times[departure_index], last_time);
        for (index, &at) in earlier_times.iter().enumerate() {
            // The act that a node leaves in is mostly one that changes what it must remember.
            let weight = if index == departure_index { 8 } else { 3 };
            let acts = [
                (2, Act::Idle),
                (weight, Act::ListEdit),
                (1, Act::Procedure),
                (weight, Act::RedisFailure),
                (1, Act::ZoneLoss),
                (2, Act::Fault),
            ];
            let act = self.dice.weighted(&acts);
            self.add_act(act, at);
        }
        // A mode that is set and later cleared is the only setting that a node can miss the end of.
        let has_mode = self.allowed.contains(&Kind::BesideNitro) && self.dice.percent(10);
        if has_mode {
            let end = absence.start + last_time.saturating_sub(absence.start) / 2;
            self.add_action(absence.start / 2, Action::BesideNitro { enabled: true });
            self.add_action(end, Action::BesideNitro { enabled: false });
        }
        if self.dice.percent(if has_mode { 80 } else { 25 }) {
            self.add_delisting(&absence);
        }
        self.add_last_act(&absence, &times);
        act_count as u32
    }

    /// Leaves at least one gap after the last act.
    fn draw_act_times(&mut self, count: usize) -> Vec<Duration> {
        let available = self.plan.duration.as_millis() as u64 - BOOT_MILLIS;
        let max_gap = (available / (count as u64 + 1)).min(MAX_GAP_MILLIS);
        let mut millis = BOOT_MILLIS;
        let mut draw_next_time = || {
            millis += self.dice.between(max_gap / 3, max_gap);
            Duration::from_millis(millis)
        };
        (0..count).map(|_| draw_next_time()).collect()
    }

    /// One node leaves or, now and then, every listed node does and only the spares remain.
    fn add_absence(&mut self, act_time: Duration, last_time: Duration) -> Absence {
        let listed = list_names(self.plan, |node| node.role == Role::Listed);
        let has_spare = self.plan.nodes.iter().any(|node| node.role == Role::Spare);
        let names = if has_spare && self.dice.percent(30) { listed.clone() } else { vec![self.draw_name()] };
        let (nodes, end) = (create_target(names.clone()), last_time + self.dice.millis(100, 4_000));
        let unbooted_weight = if listed.contains(&names[0]) { 0 } else { 6 };
        let departures = [
            (unbooted_weight, Departure::BeforeBoot),
            (3, Departure::BeforeAct),
            (3, Departure::AtRoundTrip),
            (3, Departure::AfterDiskFault),
        ];
        let (start, on) = match self.dice.weighted(&departures) {
            Departure::BeforeBoot => (Duration::ZERO, None),
            Departure::BeforeAct => (act_time.saturating_sub(self.dice.millis(1, 1_000)), None),
            Departure::AtRoundTrip => {
                let (sender, command) =
                    (Target::Node(names[0].clone()), self.dice.percent(60).then(|| "EXEC".to_owned()));
                let nth = self.dice.between(1, if command.is_some() { 6 } else { 10 }) as u32;
                (act_time, Some(Event { sender: Some(sender), command, nth, side: Side::After, ..Event::default() }))
            }
            Departure::AfterDiskFault => {
                let lasts = Duration::from_millis(self.dice.between(500, 3_000));
                let action = Action::SlowDisk { node: nodes.clone(), by: lasts * self.dice.between(2, 8) as u32 / 10 };
                if self.allowed.contains(&Kind::SlowDisk) {
                    self.steps.push(Step::at(act_time, action).lasting(lasts + Duration::from_millis(1)));
                }
                (act_time + lasts, None)
            }
        };
        let end = end.max(start + Duration::from_secs(1));
        self.add_downtime(nodes, start, on, end - start);
        Absence { names, start: start.max(act_time), end }
    }

    fn add_downtime(&mut self, node: Target, at: Duration, on: Option<Event>, lasts: Duration) {
        let kind = self.draw_kind(ABSENCES).expect("`can_add_sequence` found an allowed kind");
        if let Some(index) = self.add_step_at(kind, node, at, on) {
            self.steps[index].lasts = Some(lasts);
        }
    }

    /// The operator takes the absent node off the list, and mostly puts it back before it returns.
    fn add_delisting(&mut self, absence: &Absence) {
        let (node, length) = (create_target(absence.names.clone()), absence.end - absence.start);
        if list_names(self.plan, has_url).contains(&absence.names[0]) {
            self.add_action(absence.start + length / 10, Action::RemoveNode { node: node.clone() });
            if self.dice.percent(70) {
                self.add_action(absence.start + length * 6 / 10, Action::AddNode { node });
            }
        }
    }

    fn add_act(&mut self, act: Act, at: Duration) {
        let kind = match act {
            Act::Idle => None,
            Act::ListEdit => self.draw_kind(LIST_EDITS),
            Act::Procedure => {
                self.draw_kind(&[Kind::SwitchRedis, Kind::RotateKey, Kind::Invalidate, Kind::RollingRestart])
            }
            Act::RedisFailure => return self.add_redis_failure(at, None),
            Act::ZoneLoss => return self.add_zone_loss(at),
            Act::Fault => Some(self.dice.one_of(&self.swarm)),
        };
        if let Some(kind) = kind {
            self.add_step(kind, at, None);
        }
    }

    /// The absent node returns shortly after this act, often to find the others gone.
    fn add_last_act(&mut self, absence: &Absence, times: &[Duration]) {
        let at = times[times.len() - 1];
        let act = self.dice.weighted(&[(1, Act::Idle), (6, Act::RedisFailure), (3, Act::ZoneLoss), (2, Act::Fault)]);
        if !matches!(act, Act::ZoneLoss) && self.dice.percent(65) {
            let others = list_names(self.plan, |node| !absence.names.contains(&node.name));
            let lasts = absence.end - at + self.dice.millis(2_000, 20_000);
            self.add_downtime(create_target(others), at, None, lasts);
        }
        // A replica or a snapshot from just before an earlier act undoes what the absent node missed, or what it saw.
        let earlier = self.dice.one_of(&times[..times.len() - 1]);
        self.forced_lag = self.dice.percent(70).then(|| at - earlier + self.dice.millis(1, 1_000));
        self.add_act(act, at);
        self.forced_lag = None;
    }
}
