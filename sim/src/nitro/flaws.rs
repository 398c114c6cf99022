//! The flaws that were confirmed by running Nitro's Go code, and how to tell that a violation is one of them.
//!
//! Only reports read this. The search for violations knows nothing of it.

use baton_engine::probe::Probe;

use super::{Version, probes};
use crate::check::{Invariant, Measures, Violation};
use crate::plan::{Action, ActionKind, Keep, Plan};

/// A flaw. The built-in scenario of the same name shows it.
#[derive(Debug)]
pub struct Flaw {
    pub name: &'static str,
    pub about: &'static str,
    /// `None` for a flaw that breaks no invariant.
    signature: Option<fn(&Evidence<'_>) -> bool>,
}

impl Flaw {
    pub fn breaks_an_invariant(&self) -> bool {
        self.signature.is_some()
    }
}

pub static ALL: &[Flaw] = &[
    Flaw {
        name: "handoff-race",
        about: "A write that is under way restores the lease after the lock is released.",
        signature: Some(|run| {
            run.is(Invariant::SingleChosen, "lock-released") && run.hit(&probes::LEASE_AFTER_RELEASE)
        }),
    },
    Flaw { name: "late-write", about: "A held-up write makes the lock anew after its release.", signature: None },
    Flaw {
        name: "lost-reply",
        about: "After a commit whose reply is lost, the leader stays chosen and can never write again.",
        signature: Some(|run| {
            // It says "chosen" for as long as it is stuck, and so for a moment beside a successor.
            let outstays = run.is(Invariant::SingleChosen, "lock-expired") && run.hit(&probes::LEASE_WITHOUT_LOCK);
            (run.stalls() || outstays) && run.hit(&probes::BLOCKED_BY_OWN_COMMIT)
        }),
    },
    Flaw {
        name: "clock-skew",
        about: "A leader whose clock is behind Redis's by more than the spare outlasts its lock.",
        signature: Some(|run| {
            // An expiry that is already past deletes the lock, which looks like a release.
            let expired_at_once =
                run.is(Invariant::SingleChosen, "lock-released") && !run.hit(&probes::LEASE_AFTER_RELEASE);
            (run.is(Invariant::SingleChosen, "lock-expired") || expired_at_once)
                && run.had(&[ActionKind::ClockStep, ActionKind::ClockDrift])
                && !run.hit(&probes::LEASE_WITHOUT_LOCK)
        }),
    },
    Flaw {
        name: "redis-rollback",
        about: "After Redis forgets, a lagging node takes over and replaces acknowledged messages.",
        signature: Some(|run| run.forks("after-redis-loss") && run.redis_forgot()),
    },
    Flaw {
        name: "redis-gap",
        about: "After Redis forgets, a lagging node can never get the messages in between.",
        signature: Some(|run| {
            run.strands("after-redis-loss") && run.hit(&probes::MESSAGE_MISSING) && run.redis_forgot()
        }),
    },
    Flaw {
        name: "switch-fork",
        about: "A lagging node that is first on the new Redis leads from its short log.",
        signature: Some(|run| run.forks("after-redis-switch")),
    },
    Flaw {
        name: "switch-alias",
        about: "A follower that lags at a switch never reads the old Redis.",
        signature: Some(|run| run.strands("after-redis-switch") && run.hit(&probes::WRONG_SERVER)),
    },
    Flaw {
        name: "same-url",
        about: "Two processes with one URL are both chosen.",
        signature: Some(|run| run.is(Invariant::SingleChosen, "same-url")),
    },
    Flaw { name: "dead-successor", about: "The leader releases the lock to a node that has died.", signature: None },
    Flaw {
        name: "avoid-ignored",
        about: "A node that cannot withdraw takes the lock that it avoids.",
        signature: None,
    },
    Flaw {
        name: "prune-past-count",
        about: "A finalized count ahead of Redis's count is stored as it is.",
        signature: Some(|run| run.is(Invariant::SafePruning, "finalized-past-count")),
    },
    Flaw {
        name: "unsigned-accepted",
        about: "Unsigned messages are accepted although a key is configured.",
        signature: Some(|run| {
            run.is(Invariant::OnlySubmitted, "never-submitted") && run.hit(&probes::UNSIGNED_ACCEPTED)
        }),
    },
    Flaw {
        name: "invalidate-stalls",
        about: "Without an HMAC key, followers refuse an invalidation and stop there.",
        signature: Some(|run| {
            let stops = run.strands("after-invalidation") || run.is(Invariant::Progress, "lock-not-taken");
            stops && run.hit(&probes::INVALIDATION_REFUSED)
        }),
    },
];

/// The confirmed flaw that a violation is an instance of. With none, it has been seen on the model only.
pub fn recognise(plan: &Plan, violation: &Violation, measures: &Measures) -> Option<&'static Flaw> {
    let runs_nitro = plan.nodes.iter().any(|node| plan.subject_of(node).parse::<Version>().is_ok());
    let evidence = Evidence { plan, violation, measures };
    ALL.iter().find(|flaw| runs_nitro && flaw.signature.is_some_and(|fits| fits(&evidence)))
}

struct Evidence<'a> {
    plan: &'a Plan,
    violation: &'a Violation,
    measures: &'a Measures,
}

impl Evidence<'_> {
    fn is(&self, invariant: Invariant, cause: &str) -> bool {
        self.violation.invariant == invariant && self.violation.cause == cause
    }

    fn stalls(&self) -> bool {
        self.is(Invariant::Progress, "chosen-but-failing") || self.is(Invariant::Progress, "lock-not-taken")
    }

    fn forks(&self, when: &str) -> bool {
        matches!(self.violation.cause.strip_suffix(when), Some("fork-" | "replaced-"))
    }

    /// Whether a log stays short.
    fn strands(&self, when: &str) -> bool {
        self.violation.cause.strip_suffix(when) == Some("log-stuck-")
    }

    fn redis_forgot(&self) -> bool {
        let forgets = |action: &Action| match action {
            Action::RedisRestart { keep, .. } => *keep != Keep::All,
            Action::RedisFailover { lag, stale } => !lag.is_zero() || !stale.is_empty(),
            Action::RedisRollback { lag } | Action::RedisDemote { lag } => !lag.is_zero(),
            other => *other == Action::RedisFlush,
        };
        self.plan.steps.iter().any(|step| forgets(&step.action) && self.had(&[step.action.kind()]))
    }

    fn hit(&self, probe: &Probe) -> bool {
        self.measures.probes.contains_key(probe.name)
    }

    /// Whether a fault of one of these kinds took effect.
    fn had(&self, kinds: &[ActionKind]) -> bool {
        self.measures.faults.keys().any(|(struck, _)| kinds.iter().any(|kind| *struck == <&str>::from(kind)))
    }
}
