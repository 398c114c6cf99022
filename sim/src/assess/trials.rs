//! The faults that an assessment tries, in an operator's words.

use std::time::Duration;

use super::Question;
use crate::plan::{Action, DataDirectory, Direction, Eviction, Keep, RedisError, Shift, Step, Target};

const BRIEF: Duration = Duration::from_secs(2);
const SECOND: Duration = Duration::from_secs(1);
/// How long the old primary went on taking writes in a real Sentinel failover under a partition.
const TWO_PRIMARIES: Duration = Duration::from_secs(22);
/// How long a node has been cut off when Redis fails over.
const LEFT_BEHIND: Duration = Duration::from_secs(10);

pub(super) struct Trial {
    pub name: String,
    /// Times count from the first fault.
    pub steps: Vec<Step>,
    /// When everything is repaired. Without it, that waits until the subject has done all that it will.
    pub over: Option<Duration>,
    pub rate: f64,
}

fn now(action: Action) -> Step {
    Step::at(Duration::ZERO, action)
}

impl Trial {
    fn lasting(name: &str, action: Action) -> Self {
        Self { name: name.to_owned(), steps: vec![now(action)], over: None, rate: 4.0 }
    }

    fn brief(name: &str, action: Action) -> Self {
        Self { steps: vec![now(action.clone()).lasting(BRIEF)], over: Some(BRIEF * 2), ..Self::lasting(name, action) }
    }

    fn once(name: &str, action: Action) -> Self {
        Self { over: Some(BRIEF * 2), ..Self::lasting(name, action) }
    }
}

fn cut_off(node: Target) -> Action {
    Action::Partition { node, from: None, direction: Direction::Both }
}

fn clock_step(node: Target, sign: i64, by: Duration) -> Action {
    Action::ClockStep { node, by: Shift { micros: sign * by.as_micros() as i64 } }
}

pub(super) fn crash() -> Trial {
    Trial::lasting("The leader crashes", Action::Crash { node: Target::Leader })
}

pub(super) fn hiccup() -> Trial {
    Trial::brief("The leader is cut off for 2 s", cut_off(Target::Leader))
}

pub(super) fn forgery() -> Trial {
    Trial::once("A stranger writes an unsigned message", Action::ForgeMessage)
}

pub(super) fn faults() -> Vec<Trial> {
    let (node, commit) = (|| Target::Leader, || Some("EXEC".to_owned()));
    let restart = |keep| Action::RedisRestart { keep, lag: Duration::ZERO };
    vec![
        Trial::once("A planned handoff", Action::Handoff { node: Target::Successor }),
        Trial::lasting("The leader is shut down", Action::Stop { node: node() }),
        crash(),
        Trial::lasting("The leader freezes", Action::Pause { node: node(), stop_clock: false }),
        Trial::lasting("The leader is cut off", cut_off(node())),
        hiccup(),
        Trial::once("The leader's connections are reset", Action::Reset { node: node() }),
        Trial::once("A commit is lost", Action::LoseRequest { node: node(), command: commit() }),
        Trial::once("A commit's reply is lost", Action::LoseReply { node: node(), command: commit() }),
        Trial::lasting("The leader's disk is full", Action::DiskFull { node: node() }),
        Trial::lasting("The leader's clock is set back 5 min", clock_step(node(), -1, SECOND * 300)),
        Trial::lasting(
            "A second process has the leader's URL",
            Action::Twin { node: node(), data: DataDirectory::Empty },
        ),
        Trial::lasting("A follower crashes", Action::Crash { node: Target::Follower }),
        Trial::brief("Redis stalls for 2 s", Action::RedisStall),
        Trial::brief(
            "Redis is full for 2 s",
            Action::RedisError { error: RedisError::Oom, node: None, command: None, percent: None },
        ),
        Trial::brief("Redis restarts in 2 s, with its data", restart(Keep::All)),
        Trial {
            // Adding a listed node sets the lost list again, as an operator must for Nitro.
            steps: vec![
                now(restart(Keep::None)).lasting(BRIEF),
                Step::at(BRIEF + Duration::from_secs(1), Action::AddNode { node: Target::All }),
            ],
            ..Trial::brief("Redis restarts in 2 s, empty", restart(Keep::None))
        },
        Trial::once(
            "Redis evicts every key that expires",
            Action::RedisEvict { policy: Eviction::VolatileTtl, percent: 100 },
        ),
        Trial {
            steps: vec![now(Action::Crash { node: Target::Follower }), now(restart(Keep::All)).lasting(BRIEF)],
            ..Trial::lasting("Redis restarts while a follower is down", restart(Keep::All))
        },
        forgery(),
    ]
}

fn failover(question: &Question, name: &str, before: Duration, stale: Vec<Target>, beside: Option<Step>) -> Trial {
    let lasts = (!stale.is_empty()).then_some(TWO_PRIMARIES);
    let failover =
        Step { lasts, ..Step::at(question.lag + before, Action::RedisFailover { lag: question.lag, stale }) };
    let over = Some(failover.at + lasts.unwrap_or(BRIEF));
    Trial { name: name.to_owned(), steps: beside.into_iter().chain([failover]).collect(), over, rate: question.rate }
}

pub(super) fn failover_with_crash(question: &Question) -> Trial {
    let crash = Step::at(question.lag, Action::Crash { node: Target::Leader });
    Trial {
        over: None,
        ..failover(question, "The leader crashes at the same time", Duration::ZERO, Vec::new(), Some(crash))
    }
}

pub(super) fn failovers(question: &Question) -> Vec<Trial> {
    let straggler = now(cut_off(Target::Follower)).lasting(question.lag + LEFT_BEHIND);
    vec![
        failover(question, "Nothing else goes wrong", Duration::ZERO, Vec::new(), None),
        failover_with_crash(question),
        failover(question, "A follower has been cut off for 10 s", LEFT_BEHIND, Vec::new(), Some(straggler)),
        failover(question, "The leader keeps the old primary for 22 s", Duration::ZERO, vec![Target::Leader], None),
    ]
}

/// The two ways in which a leader that is cut off can outlast its lock: its clock is behind, or Redis's jumps ahead.
pub(super) fn skewed(skew: Duration) -> [Trial; 2] {
    let trial = |first, second| Trial {
        name: String::new(),
        steps: vec![now(first), Step::at(BRIEF, second)],
        over: None,
        rate: 2.0,
    };
    [
        trial(clock_step(Target::Leader, -1, skew), cut_off(Target::Leader)),
        trial(cut_off(Target::Leader), clock_step(Target::Redis, 1, skew)),
    ]
}
