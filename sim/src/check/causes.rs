//! The causes that each invariant can be violated with, so that scenarios can be validated and causes listed.

use strum::VariantArray;

use super::{Invariant, RedisDisruption};

impl Invariant {
    /// Every cause that a violation can have. It is empty for `no-panic`, whose cause comes from the panic's message.
    pub fn list_causes(self) -> Vec<String> {
        let (causes, prefix) = self.get_cause_table();
        let by_disruption = prefix.into_iter().flat_map(add_disruption_suffixes);
        causes.split_whitespace().map(str::to_owned).chain(by_disruption).collect()
    }

    /// Whether an earlier release reported this cause and no checker does now.
    pub fn is_retired_cause(self, cause: &str) -> bool {
        match self {
            Self::Progress => matches!(cause, "halted" | "recovery-stuck" | "needless-wait"),
            Self::NoLostMessage => add_disruption_suffixes("never-copied").any(|retired| retired == cause),
            _ => false,
        }
    }

    /// The fixed causes, and the prefix of those that end with the last disruption.
    fn get_cause_table(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::SingleChosen => {
                ("same-url lock-never-passed lock-released lock-expired lock-overwritten lock-lost", None)
            }
            Self::NoLostMessage => ("index-out-of-reach in-no-log", Some("replaced")),
            Self::Agreement => ("", Some("fork")),
            Self::SingleWriter => ("lock-held-by-another lock-not-held redis-switched", None),
            Self::OnlySubmitted => ("never-submitted not-invalidated sequenced-twice refused-but-sequenced", None),
            Self::DelayedOrder => ("repeated skipped not-yet-sent never-sequenced", None),
            Self::SafePruning => ("deleted-before-final finalized-past-count finalized-lowered", None),
            Self::Progress => (
                "chosen-but-failing broken-leader-stays lock-held-unused lock-not-taken leader-refuses-load \
                 leader-not-executing leader-keeps-changing nobody-leads top-not-leading",
                Some("log-stuck"),
            ),
            Self::Budget => ("max-outage min-ack-ratio", None),
            Self::SqlExactlyOnce => (
                "forgotten wrong-verdict verdict-changed applied-twice refused-but-applied lost rejected-but-applied \
                 never-decided",
                None,
            ),
            Self::SqlConvergence => (
                "final-too-early write-from-nowhere differs-from-replay replicas-diverge random-differs never-caught-up",
                None,
            ),
            Self::TimelyAnswer => ("answer-overdue", None),
            Self::FitLeader => {
                ("not-executed delayed-waiting backlog-empty stays-active took-lock-while-avoiding", None)
            }
            Self::SteadyLead => ("needless-lapse needless-failure no-rest", None),
            Self::TrueStatus => (
                "wrong-leader waits-for-nothing wrong-reason wrong-duty wrong-chosen wrong-count wrong-finalized \
                 wrong-membership",
                None,
            ),
            Self::TidyRedis => ("wrong-lock wrong-count liveliness-missing not-pruned", None),
            Self::NoPanic => ("", None),
            Self::NoLivelock => ("time-stands-still", None),
        }
    }
}

fn add_disruption_suffixes(prefix: &str) -> impl Iterator<Item = String> {
    RedisDisruption::VARIANTS.iter().map(move |disruption| format!("{prefix}-{disruption}"))
}
