//! Where options come from. As in Nitro, flags override the file, and variables override both.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::Value;

use crate::config::{self, Config, ConfigError, Kind, OPTIONS, OptionSpec, Options, PREFIX, closest};

const VARIABLE_PREFIX: &str = "NITRO_NODE_SEQ__COORDINATOR_";
/// Options with a short flag too.
const SHORT: [&str; 2] = ["redis-url", "my-url"];

/// `--config`, and a dotted flag for each option. Help lists all of them only if `LISTED`.
#[derive(Clone, Default)]
pub struct Sources<const LISTED: bool> {
    file: Option<PathBuf>,
    flags: Options,
}

impl<const LISTED: bool> Sources<LISTED> {
    pub fn load(&self) -> Result<Config, ConfigError> {
        let file = self.file.as_deref().map(config::read_nitro_file).transpose()?.unwrap_or_default();
        let flags = config::normalize(&self.flags).map_err(|error| error.within("command line"))?;
        Config::from_layers([&file, &flags, &variables()?])
    }
}

fn variables() -> Result<Options, ConfigError> {
    let names: Vec<_> = OPTIONS.iter().map(OptionSpec::variable).collect();
    let mut layer = Options::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let Some(short) = name.strip_prefix(VARIABLE_PREFIX) else { continue };
        let Some(known) = names.iter().position(|known| *known == name) else {
            let near = closest(short, names.iter().map(|known| &known[VARIABLE_PREFIX.len()..]));
            let fix = near.map_or_else(String::new, |near| format!(": did you mean {VARIABLE_PREFIX}{near}?"));
            return Err(ConfigError::option(&name, format!("this environment variable names no option{fix}")));
        };
        let one = Options::from_iter([(OPTIONS[known].path.to_owned(), Value::from(value.to_string_lossy()))]);
        layer.extend(config::normalize(&one).map_err(|error| error.within(&name))?);
    }
    Ok(layer)
}

fn flag(spec: &OptionSpec, default: Option<&Value>, listed: bool) -> Arg {
    let default = match default {
        Some(Value::String(text)) if !text.is_empty() && text != config::INVALID_URL => format!(" [default: {text}]"),
        Some(value @ (Value::Bool(_) | Value::Number(_))) => format!(" [default: {value}]"),
        _ => String::new(),
    };
    let dotted = format!("{PREFIX}.{}", spec.path);
    let flag = Arg::new(spec.path).help(format!("{}{default}", spec.about));
    // As in Nitro, a repeated flag replaces the earlier one, but adds to a list.
    let flag = if spec.kind == Kind::Addresses { flag } else { flag.overrides_with(spec.path) };
    let flag = match (SHORT.contains(&spec.path), listed) {
        (true, true) => flag.long(spec.path).visible_alias(dotted),
        (true, false) => flag.long(spec.path).alias(dotted).hide(spec.path != "redis-url"),
        (false, _) => flag.long(dotted).hide(!listed).hide_short_help(true).help_heading("Nitro's options"),
    };
    match spec.kind {
        Kind::Switch => flag.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Kind::Text if spec.path.ends_with("url") => flag.value_name("URL"),
        Kind::Text => flag.value_name("TEXT"),
        Kind::Duration => flag.value_name("DURATION"),
        Kind::Unsigned | Kind::Signed => flag.value_name("N").allow_negative_numbers(true),
        Kind::Addresses => flag.value_name("ADDRESS,..").action(ArgAction::Append),
    }
}

impl<const LISTED: bool> Args for Sources<LISTED> {
    fn augment_args(command: Command) -> Command {
        let file = Arg::new("config")
            .long("config")
            .alias("conf.file")
            .value_name("NITRO.json")
            .value_parser(clap::value_parser!(PathBuf))
            .help("A Nitro config file, of which node.seq-coordinator is read");
        let defaults = Config::default().to_options();
        let flags = OPTIONS.iter().map(|spec| flag(spec, defaults.get(spec.path), LISTED));
        command.args(std::iter::once(file).chain(flags).map(|flag| flag.global(!LISTED)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const LISTED: bool> FromArgMatches for Sources<LISTED> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = OPTIONS.iter().filter_map(|spec| {
            let values: Vec<_> = matches.get_many::<String>(spec.path)?.map(String::as_str).collect();
            Some((spec.path.to_owned(), Value::from(values.join(","))))
        });
        Ok(Self { file: matches.get_one("config").cloned(), flags: given.collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|sources| *self = sources)
    }
}
