//! Parses the command that a summary records, with the parser of the command line itself.

use std::path::PathBuf;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::flags::Selection;
use super::{Arguments, Command};
use crate::campaign::Extent;
use crate::verify::{Invocation, ScenarioArguments};

pub(super) fn parse_recorded_command(line: &str) -> Result<Invocation, String> {
    let describe_error = |error: clap::Error| format!("it is invalid: {}", error.kind());
    let words = shlex::split(line).ok_or("it has an unclosed quote")?;
    let matches = Arguments::command().try_get_matches_from(words).map_err(describe_error)?;
    match (Arguments::from_arg_matches(&matches).map_err(describe_error)?.command, matches.subcommand()) {
        (Command::Run(command), _) => Ok(command.to_invocation()),
        (Command::Sweep(command), _) => Ok(command.to_invocation()),
        (Command::Replay(_), Some((_, matches))) => parse_replay(matches).map_err(describe_error),
        _ => Err("it does not save a simulated result".to_owned()),
    }
}

fn parse_replay(matches: &ArgMatches) -> Result<Invocation, clap::Error> {
    let path = matches.get_one::<PathBuf>("scenario").cloned().unwrap_or_default();
    let scenario = ScenarioArguments::Replayed(path.to_string_lossy().into_owned());
    let first_seed = matches.get_one::<u64>("seed").copied().unwrap_or_default();
    Ok(Invocation {
        first_seed,
        extent: Extent::Seeds(1),
        ..Selection::from_arg_matches(matches)?.to_invocation(scenario)
    })
}
