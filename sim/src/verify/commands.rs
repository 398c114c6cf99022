//! Checks that each recorded command would produce the scenarios, settings and seeds that the summary lists.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::same;
use crate::backend::BackendKind;
use crate::campaign::{Extent, Part, ScenarioResult, Shard, Summary};
use crate::scenario::Scenario;
use crate::sweep::{Depth, Stage};

/// The arguments of a recorded command that determine its runs.
pub struct Invocation {
    pub scenarios: ScenarioArguments,
    pub first_seed: u64,
    pub extent: Extent,
    pub shard: Shard,
    pub fail_fast: bool,
    pub subject: Option<String>,
    pub has_config: bool,
    pub max_outage: Option<Duration>,
    pub backend: BackendKind,
}

pub enum ScenarioArguments {
    /// Files, directories and built-in names.
    Paths(Vec<String>),
    /// The scenario of `baton replay`, which may replace the seeds that it pins.
    Replayed(String),
    Sweeps(Vec<Stage>, Depth),
}

/// Parses a command line, or returns why it cannot have produced a summary.
pub type CommandParser = fn(&str) -> Result<Invocation, String>;

type ResultsByName<'a> = BTreeMap<&'a str, &'a ScenarioResult>;

pub(super) fn check_commands(summary: &Summary, parse_command: CommandParser) -> Vec<String> {
    let results: ResultsByName<'_> = summary.scenarios.iter().map(|result| (result.name.as_str(), result)).collect();
    let mut discrepancies = Vec::new();
    let commanded: BTreeSet<_> = summary.parts.iter().flat_map(|part| &part.scenarios).map(String::as_str).collect();
    if !commanded.iter().eq(results.keys()) || results.len() != summary.scenarios.len() {
        discrepancies.push(format!("{}: `scenarios` and `parts` name different scenarios", Summary::FILE));
        return discrepancies;
    }
    let mut covered_counts = BTreeMap::new();
    for part in &summary.parts {
        let checked = check_arguments(summary, part, &results, parse_command)
            .and_then(|fail_fast| check_seeds(part, fail_fast, &results, &mut covered_counts));
        discrepancies.extend(checked.err().map(|why| format!("command `{}`: {why}", part.command)));
    }
    if discrepancies.is_empty() {
        let is_uncovered = |result: &&ScenarioResult| covered_counts[result.name.as_str()] < result.count_seeds();
        let uncovered = summary.scenarios.iter().filter(is_uncovered);
        discrepancies
            .extend(uncovered.map(|result| format!("scenario {}: no command runs all its seeds", result.name)));
    }
    discrepancies
}

/// Returns whether the campaign may have stopped at its first failure.
fn check_arguments(
    summary: &Summary,
    part: &Part,
    results: &ResultsByName<'_>,
    parse_command: CommandParser,
) -> Result<bool, String> {
    // A campaign that was run through the library has no command.
    if part.command.is_empty() {
        return Ok(true);
    }
    let (invocation, overrides) = (parse_command(&part.command)?, &summary.setup.overrides);
    let recorded = json!({
        "first_seed": part.first_seed,
        "extent": format!("{:?}", part.extent),
        "shard": part.shard,
        "subject": overrides.subject,
        "has_config": overrides.config.is_some(),
        "max_outage": overrides.max_outage.map(baton_engine::config::duration::format),
        "backend": summary.setup.backend,
    });
    let commanded = json!({
        "first_seed": invocation.first_seed,
        "extent": format!("{:?}", invocation.extent),
        "shard": invocation.shard,
        "subject": invocation.subject,
        "has_config": invocation.has_config,
        "max_outage": invocation.max_outage.map(baton_engine::config::duration::format),
        "backend": invocation.backend,
    });
    same(&recorded, "the command gives", &commanded)?;
    let own_results: Vec<_> = part.scenarios.iter().map(|name| results[name.as_str()]).collect();
    match &invocation.scenarios {
        ScenarioArguments::Paths(arguments) => check_paths(arguments, true, &own_results)?,
        ScenarioArguments::Replayed(argument) => check_paths(std::slice::from_ref(argument), false, &own_results)?,
        ScenarioArguments::Sweeps(stages, depth) => {
            let swept = own_results.iter().map(|result| result.sweep.as_ref().map(|sweep| (sweep.stage, sweep.depth)));
            if !swept.eq(stages.iter().map(|&stage| Some((stage, *depth)))) {
                return Err("the summary lists other sweeps".to_owned());
            }
        }
    }
    Ok(invocation.fail_fast)
}

/// Scenarios are compared by name, and built-ins also by content if `compare_sources`. A directory may have held any scenarios.
fn check_paths(arguments: &[String], compare_sources: bool, results: &[&ScenarioResult]) -> Result<(), String> {
    // Scenarios with equal names get a number as a prefix.
    let has_name = |result: &ScenarioResult, name: &str| {
        let is_number = |prefix: &str| prefix.strip_suffix('-').is_some_and(|number| number.parse::<u64>().is_ok());
        result.name.strip_suffix(name).is_some_and(|prefix| prefix.is_empty() || is_number(prefix))
    };
    let (mut expected, mut has_directory) = (Vec::new(), false);
    for argument in arguments {
        let built_ins = Scenario::built_in(argument).map_err(|error| error.to_string())?;
        if !built_ins.is_empty() {
            expected.extend(
                built_ins.iter().map(|scenario| (scenario.name.clone(), compare_sources.then(|| scenario.source()))),
            );
        } else if argument.ends_with(".toml") {
            expected.push((Path::new(argument).file_stem().unwrap_or_default().to_string_lossy().into_owned(), None));
        } else {
            has_directory = true;
        }
    }
    let matches = |result: &ScenarioResult, (name, source): &(String, Option<String>)| {
        has_name(result, name) && source.as_ref().is_none_or(|source| *source == result.source)
    };
    if let Some((name, _)) = expected.iter().find(|each| !results.iter().any(|result| matches(result, each))) {
        return Err(format!("it runs the scenario {name}, which the summary lacks or has with other content"));
    }
    match results.iter().find(|result| !has_directory && !expected.iter().any(|each| matches(result, each))) {
        Some(result) => Err(format!("it does not run the scenario {}", result.name)),
        None => Ok(()),
    }
}

/// Adds to `covered_counts` how many of each scenario's seeds belong to `part`.
fn check_seeds<'a>(
    part: &'a Part,
    fail_fast: bool,
    results: &ResultsByName<'_>,
    covered_counts: &mut BTreeMap<&'a str, u64>,
) -> Result<(), String> {
    let stopped_early = part.interrupted || fail_fast && part.scenarios.iter().any(|name| results[&**name].failed());
    for (index, name) in part.scenarios.iter().enumerate() {
        let result = results[name.as_str()];
        let scenario = Scenario::parse(name, &result.source).map_err(|error| error.to_string())?;
        let share = part.compute_share(index, &scenario).ok_or("its seeds are out of range")?;
        let seed_count = result.seeds.iter().map(|seeds| seeds.count_common(share.seeds)).fold(0, u64::saturating_add);
        let covered_count = covered_counts.entry(name).or_default();
        *covered_count = covered_count.saturating_add(seed_count);
        if stopped_early {
            continue;
        }
        if seed_count < share.required_count {
            return Err(format!("it runs {} seeds of {name}, but the summary has {seed_count}", share.required_count));
        }
        // Stored times are truncated to milliseconds.
        let is_early = |limit: Duration| part.elapsed.as_millis() < limit.as_millis();
        if seed_count < share.seeds.count && part.extent.get_time_limit().is_some_and(is_early) {
            return Err("it ended before its time limit, but is not marked as interrupted".to_owned());
        }
    }
    Ok(())
}
