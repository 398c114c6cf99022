//! Partial sets of options, and how they combine.

use serde_json::{Map, Value};

use super::{Config, ConfigError, Kind, OPTIONS, OptionSpec, PREFIX, closest, duration};
use crate::signing::Address;

/// Some options, named below `node.seq-coordinator`, nested or with dotted keys.
pub type Options = Map<String, Value>;

/// Checks each option by itself, and gives them flat, with dotted keys and without nulls.
///
/// As in Nitro, the case of names does not matter, and text may stand for a number, a switch or a list.
pub fn normalize(layer: &Options) -> Result<Options, ConfigError> {
    let mut flat = Options::new();
    flatten("", layer, &mut flat)?;
    Ok(flat)
}

/// Combines layers, of which later ones win. The result is as from [`normalize`].
pub fn merge<'a>(layers: impl IntoIterator<Item = &'a Options>) -> Result<Options, ConfigError> {
    let mut merged = Options::new();
    for layer in layers {
        merged.extend(normalize(layer)?);
    }
    Ok(merged)
}

impl Config {
    /// The defaults under `layers`, of which later ones win, validated.
    pub fn from_layers<'a>(layers: impl IntoIterator<Item = &'a Options>) -> Result<Self, ConfigError> {
        let mut nested = Value::Object(Map::new());
        for (path, value) in merge(layers)? {
            *path.split('.').fold(&mut nested, |group, name| &mut group[name]) = value;
        }
        let config: Self = serde_json::from_value(nested).expect("normalized options have their fields' types");
        config.validate()?;
        Ok(config)
    }

    /// Every option that is set, as from [`normalize`]. Keys and passwords are included.
    pub fn to_options(&self) -> Options {
        let nested = serde_json::to_value(self).expect("every option has a JSON form");
        let lookup = |path: &str| path.split('.').fold(&nested, |group, name| &group[name]).clone();
        let all = OPTIONS.iter().map(|spec| (spec.path.to_owned(), lookup(spec.path)));
        all.filter(|(_, value)| !value.is_null()).collect()
    }
}

pub(super) fn join(parent: &str, name: &str) -> String {
    let name = name.trim().to_ascii_lowercase();
    if parent.is_empty() { name } else { format!("{parent}.{name}") }
}

/// The part of a dotted `path` that is below `group`.
pub(super) fn below<'a>(path: &'a str, group: &str) -> Option<&'a str> {
    path.strip_prefix(group)?.strip_prefix('.')
}

fn flatten(parent: &str, group: &Options, flat: &mut Options) -> Result<(), ConfigError> {
    for (name, value) in group {
        let path = join(parent, name);
        let spec = OPTIONS.iter().find(|spec| spec.path == path);
        if spec.is_none() && !OPTIONS.iter().any(|spec| below(spec.path, &path).is_some()) {
            return Err(unknown(&path));
        }
        match (spec, value) {
            (_, Value::Null) => {}
            (Some(spec), value) => {
                let value = coerce(spec, value).map_err(|problem| ConfigError::option(&path, problem))?;
                if flat.insert(path.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
                    return Err(ConfigError::option(&path, "is given twice, with different values: keep one"));
                }
            }
            (None, Value::Object(inner)) => flatten(&path, inner, flat)?,
            (None, _) => return Err(ConfigError::option(&path, "is a group of options: write them inside { }")),
        }
    }
    Ok(())
}

fn unknown(path: &str) -> ConfigError {
    let paths = || OPTIONS.iter().map(|spec| spec.path);
    let groups = paths().flat_map(|known| known.match_indices('.').map(move |(end, _)| &known[..end]));
    let name = path.rsplit('.').next();
    let misplaced = paths().find(|known| known.rsplit('.').next() == name);
    let problem = match misplaced.or_else(|| closest(path, paths().chain(groups))) {
        Some(known) => format!("there is no such option: did you mean {known}?"),
        None => format!("there is no such option of {PREFIX}: `baton-node run --help` lists them"),
    };
    ConfigError::option(&path.chars().take(100).collect::<String>(), problem)
}

fn coerce(spec: &OptionSpec, value: &Value) -> Result<Value, String> {
    let text = value.as_str().map(str::trim);
    // Nitro reads every JSON number as a float, so 2000.0 is a whole number there.
    let whole =
        value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0).map(|number| number.to_string());
    let digits = text.or(whole.as_deref());
    let (coerced, expected) = match spec.kind {
        Kind::Text => (text.map(Value::from), "text in quotes"),
        Kind::Switch => (value.as_bool().or_else(|| switch(text?)).map(Value::from), "true or false"),
        Kind::Unsigned => {
            (value.as_u64().or_else(|| digits?.parse().ok()).map(Value::from), "a whole number that is not negative")
        }
        Kind::Signed => (value.as_i64().or_else(|| digits?.parse().ok()).map(Value::from), "a whole number"),
        Kind::Addresses => (addresses(value), "a list of addresses, each 0x and 40 hex digits"),
        Kind::Duration => {
            let span = duration::deserialize(value).map_err(|error| error.to_string())?;
            return Ok(duration::format(span).into());
        }
    };
    coerced.ok_or_else(|| format!("must be {expected}"))
}

fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}

fn addresses(value: &Value) -> Option<Value> {
    let texts: Vec<&str> = match value {
        Value::String(text) => text.split(',').filter(|item| !item.trim().is_empty()).collect(),
        list => list.as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?,
    };
    texts.iter().map(|text| Some(text.trim().to_ascii_lowercase().parse::<Address>().ok()?.to_string())).collect()
}
