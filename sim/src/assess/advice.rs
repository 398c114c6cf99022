//! Other settings, each advised only if it measures better.

use std::num::NonZeroUsize;
use std::time::Duration;

use baton_engine::config::{Config, duration};
use serde::Serialize;
use serde_json::Value;

use super::lab::Lab;
use super::{AssessError, Both, Question, Skew, trials};
use crate::check::Invariant;
use crate::plan::{Settings, Signing};
use crate::story::rounded;
use crate::world::{SetupError, Subjects};

const ACCEPT_MISSING: &str = "signer.ecdsa.dangerous.accept-missing";
/// A smaller difference in an outage could be chance, since submissions arrive at random.
const NOISE_MS: u64 = 1_000;

/// The figures by which two configs are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Figures {
    pub skew: Skew,
    pub crash_outage_ms: u64,
    pub hiccup_outage_ms: u64,
    pub lost_in_failover: u64,
    pub believes_forgery: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// The options to change.
    pub set: Settings,
    /// Whether it takes an HMAC key, where the config has none.
    pub add_key: bool,
    pub figures: Both<Figures>,
    pub gains: Vec<String>,
    pub costs: Vec<String>,
}

impl Figures {
    pub(super) fn measure(lab: &Lab, question: &Question) -> Result<Both<Self>, SetupError> {
        Both::try_each(|subject| {
            Ok(Self {
                skew: Skew::measure(lab, subject)?,
                crash_outage_ms: lab.toll_of(subject, &trials::crash())?.median_outage_ms,
                hiccup_outage_ms: lab.toll_of(subject, &trials::hiccup())?.median_outage_ms,
                lost_in_failover: lab.toll_of(subject, &trials::failover_with_crash(question))?.lost,
                believes_forgery: lab
                    .toll_of(subject, &trials::forgery())?
                    .broken
                    .contains_key(&Invariant::OnlySubmitted),
            })
        })
    }

    /// Each figure that is clearly different from `old`, in words, and whether it is better.
    fn against(&self, old: &Self) -> Vec<(bool, String)> {
        let differ = |new: u64, old: u64, noise: u64| new.abs_diff(old) > noise.max(new.max(old) / 5);
        let outage = |fault: &str, new: u64, old: u64| {
            let [from, to] = [old, new].map(|millis| rounded(Duration::from_millis(millis)));
            differ(new, old, NOISE_MS).then(|| (new < old, format!("{fault} costs {to} instead of {from}")))
        };
        let (skew, old_skew) = (self.skew.tolerated_ms, old.skew.tolerated_ms);
        let (lost, old_lost) = (self.lost_in_failover, old.lost_in_failover);
        let forgery = if self.believes_forgery { "accepted" } else { "refused" };
        let differences = [
            differ(skew, old_skew, NOISE_MS / 2)
                .then(|| (skew > old_skew, format!("clocks may differ by {} instead of {}", self.skew, old.skew))),
            outage("a leader's crash", self.crash_outage_ms, old.crash_outage_ms),
            outage("a 2 s hiccup", self.hiccup_outage_ms, old.hiccup_outage_ms),
            differ(lost, old_lost, 2).then(|| {
                (lost < old_lost, format!("a failover with a crash loses {lost} messages instead of {old_lost}"))
            }),
            (self.believes_forgery != old.believes_forgery)
                .then(|| (old.believes_forgery, format!("a stranger's unsigned message is {forgery}"))),
        ];
        differences.into_iter().flatten().collect()
    }
}

fn candidates(config: &Config) -> Vec<Settings> {
    let span = |span: Duration| Value::from(duration::format(Duration::from_millis(span.as_millis().max(1) as u64)));
    let (lockout, spare, poll) = (config.lockout_duration, config.lockout_spare, Config::default().update_interval);
    let more_spare = if spare < lockout / 2 { lockout / 2 } else { (spare + lockout) / 2 };
    let changes = [
        Some(vec![("lockout-spare", span(more_spare))]),
        Some(vec![("lockout-duration", span(lockout / 2)), ("lockout-spare", span(lockout / 4))]),
        (config.update_interval > poll).then(|| vec![("update-interval", span(poll))]),
        Some(vec![(ACCEPT_MISSING, false.into())]),
    ];
    let settings =
        |change: Vec<(&str, Value)>| change.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    changes.into_iter().flatten().map(settings).collect()
}

pub(super) fn consider(
    question: &Question,
    before: &Both<Figures>,
    subjects: &Subjects,
    jobs: NonZeroUsize,
) -> Result<Vec<Advice>, AssessError> {
    let mut advice = Vec::new();
    for set in candidates(&Config::from_layers([&question.config.options])?) {
        let mut changed = question.clone();
        let add_key = set.contains_key(ACCEPT_MISSING) && question.config.signing == Signing::Unsigned;
        changed.config.signing = if add_key { Signing::Hmac } else { question.config.signing };
        changed.config.options.extend(set.clone());
        // At the edge of what is allowed, a change may step over it.
        let Ok(lab) = Lab::new(&changed, subjects, jobs) else { continue };
        let figures = Figures::measure(&lab, &changed)?;
        let (mut gains, mut costs) = (Vec::new(), Vec::new());
        for (subject, new, old) in [("Nitro", figures.nitro, before.nitro), ("Baton", figures.baton, before.baton)] {
            for (better, words) in new.against(&old) {
                (if better { &mut gains } else { &mut costs }).push(format!("on {subject}, {words}"));
            }
        }
        advice.extend((!gains.is_empty()).then_some(Advice { set, add_key, figures, gains, costs }));
    }
    Ok(advice)
}
