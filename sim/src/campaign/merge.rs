//! Joining the results of shards, or of campaigns with the same settings.

use std::collections::BTreeMap;

use super::{Finding, ScenarioResult, Standing, Summary};

/// `first` and `second` say where the results came from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("there are no results to merge")]
    Nothing,
    #[error("{first} and {second} cannot be merged: {why}")]
    Mismatch { first: String, second: String, why: String },
}

impl Summary {
    /// Each summary comes with a name for messages. Missing shards are no error: they make the result inconclusive.
    pub fn merge(inputs: &[(String, Self)]) -> Result<Self, MergeError> {
        let (_, model) = inputs.first().ok_or(MergeError::Nothing)?;
        for (place, (second, later)) in inputs.iter().enumerate() {
            for (first, earlier) in &inputs[..place] {
                if let Some(why) = mismatch(earlier, later) {
                    return Err(MergeError::Mismatch { first: first.clone(), second: second.clone(), why });
                }
            }
        }
        let summaries = || inputs.iter().map(|(_, summary)| summary);
        let (mut scenarios, mut indexes) = (Vec::<ScenarioResult>::new(), BTreeMap::new());
        for result in summaries().flat_map(|summary| &summary.scenarios) {
            let index = *indexes.entry(&result.name).or_insert(scenarios.len());
            match scenarios.get_mut(index) {
                Some(known) => known.merge(result),
                None => scenarios.push(result.clone()),
            }
        }
        let mut parts: Vec<_> = summaries().flat_map(|summary| summary.parts.clone()).collect();
        parts.sort_by_key(|part| (part.first_seed, part.shard));
        let findings = best_findings(summaries().flat_map(|summary| &summary.findings), &scenarios);
        let mut merged = Self::new(model.build.clone(), model.setup.clone(), parts, scenarios, findings);
        merged.merged = true;
        merged.add_regressions(summaries().flat_map(|summary| summary.regressions.clone()));
        summaries().flat_map(|summary| summary.baselines.clone()).for_each(|each| merged.add_comparison(each));
        merged.probe_meanings = summaries().flat_map(|summary| summary.probe_meanings.clone()).collect();
        merged.judge();
        Ok(merged)
    }
}

fn mismatch(one: &Summary, other: &Summary) -> Option<String> {
    let (ours, theirs) = (&one.setup, &other.setup);
    if one.build != other.build {
        return Some(format!("they come from different builds, {} and {}", one.build, other.build));
    }
    if one.live().map(|live| &live.programs) != other.live().map(|live| &live.programs) {
        return Some("they did not run on the same real programs".to_owned());
    }
    if ours.backend != theirs.backend {
        return Some(format!("they ran on different backends, {} and {}", ours.backend, theirs.backend));
    }
    if ours.overrides.config != theirs.overrides.config {
        return Some("they ran with different settings for --config".to_owned());
    }
    if ours.overrides.subject != theirs.overrides.subject {
        return Some("they ran with different settings for --subject".to_owned());
    }
    if ours.overrides.max_outage != theirs.overrides.max_outage {
        return Some("they ran with different settings for --max-outage".to_owned());
    }
    let pairs = one.parts.iter().flat_map(|part| other.parts.iter().map(move |theirs| (part, theirs)));
    for (ours, theirs) in pairs {
        if ours.is_sibling(theirs) && ours.shard == theirs.shard {
            return Some(format!("they overlap: both hold shard {} of the same campaign", ours.shard));
        }
    }
    let by_name: BTreeMap<_, _> = other.scenarios.iter().map(|result| (&result.name, result)).collect();
    one.scenarios.iter().find_map(|ours| clash(ours, by_name.get(&ours.name)?)).or_else(|| stray_shards(one, other))
}

fn clash(one: &ScenarioResult, other: &ScenarioResult) -> Option<String> {
    if one.source != other.source {
        return Some(format!("they ran different scenarios under the name {}", one.name));
    }
    let shared = one.seeds.iter().find_map(|ours| other.seeds.iter().find_map(|&theirs| ours.shared_with(theirs)));
    shared.map(|seed| format!("they overlap: both ran seed {seed} of {}", one.name))
}

/// Two lone shards that were meant for one campaign, but were given different seeds or scenarios.
fn stray_shards(one: &Summary, other: &Summary) -> Option<String> {
    let ([ours], [theirs]) = (&one.parts[..], &other.parts[..]) else { return None };
    (ours.shard.of() > 1 && theirs.shard.of() > 1 && !ours.is_sibling(theirs))
        .then(|| format!("they are shards with different settings: `{}` and `{}`", ours.command, theirs.command))
}

/// For each cause, the finding with the smallest case, counting the runs of every input.
fn best_findings<'a>(all: impl Iterator<Item = &'a Finding>, scenarios: &[ScenarioResult]) -> Vec<Finding> {
    fn flaw(finding: &Finding) -> Option<&String> {
        if let Some(Standing::Confirmed(flaw)) = &finding.standing { Some(flaw) } else { None }
    }
    fn key(finding: &Finding) -> impl Ord {
        (&finding.scenario, finding.invariant, &finding.cause, flaw(finding))
    }
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|finding| (key(finding), finding.partial, finding.steps.len(), finding.seed));
    all.dedup_by_key(|finding| key(finding));
    let causes_by_name: BTreeMap<_, _> = scenarios.iter().map(|result| (&result.name, &result.causes)).collect();
    let counted = all.into_iter().map(|finding| {
        let mut causes = causes_by_name.get(&finding.scenario).copied().into_iter().flatten();
        let same = causes.find(|cause| {
            (cause.invariant, &cause.cause, cause.flaw.as_ref()) == (finding.invariant, &finding.cause, flaw(finding))
        });
        Finding { runs: same.map_or(finding.runs, |cause| cause.seen.runs), ..finding.clone() }
    });
    counted.collect()
}
