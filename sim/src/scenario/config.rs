//! What the simulator keeps of a Nitro config: its timings and its signing mode, and never a URL, key or address.

use std::path::Path;

use baton_engine::config::{self, Config, ConfigError, Kind, OPTIONS, Options, duration};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plan::{Settings, Signing, span};

/// The options that choose a signing mode. The simulator sets them from the mode.
const MODE_SWITCHES: [&str; 3] =
    ["signer.symmetric-sign", "signer.symmetric-fallback", "signer.ecdsa.accept-sequencer"];
/// Lifetimes of keys, which a run never has to wait out.
const MAY_BE_LONG: [&str; 2] = ["seq-num-duration", "block-metadata-duration"];

/// An operator's config, as far as a simulation uses it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperatorConfig {
    pub options: Settings,
    pub signing: Signing,
}

impl OperatorConfig {
    /// Reads the `node.seq-coordinator` part of a Nitro config file.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let within = |error: ConfigError| error.within(&path.display().to_string());
        let (options, signing) = simulated(&config::read_nitro_file(path)?).map_err(within)?;
        Config::from_layers([&options]).map_err(within)?;
        Ok(Self { options, signing: signing.unwrap_or(Signing::Unsigned) })
    }
}

impl super::Overrides {
    /// The options that a run uses unless its scenario sets or draws others.
    pub fn resolved_config(&self) -> Settings {
        let given = self.config.as_ref().map(|config| config.options.clone()).unwrap_or_default();
        let resolved = Config::from_layers([&given]).and_then(|config| simulated(&config.to_options()));
        resolved.map_or(given, |(options, _)| options)
    }
}

/// The options that are kept, and the signing mode if the others choose one.
pub(super) fn simulated(options: &Options) -> Result<(Settings, Option<Signing>), ConfigError> {
    let all = config::normalize(options)?;
    let mut kept = Settings::new();
    for (spec, value) in OPTIONS.iter().filter_map(|spec| Some((spec, all.get(spec.path)?))) {
        if matches!(spec.kind, Kind::Text | Kind::Addresses)
            || spec.path == "enable"
            || MODE_SWITCHES.contains(&spec.path)
        {
            continue;
        }
        let span = value.as_str().and_then(|text| duration::parse(text).ok());
        if span.is_some_and(|span| span > span::MAX) && !MAY_BE_LONG.contains(&spec.path) {
            let problem = format!("is past the simulator's limit of {}", duration::format(span::MAX));
            return Err(ConfigError::option(spec.path, problem));
        }
        // TOML's whole numbers are signed, and a case must be able to hold this.
        let value = if value.is_u64() && !value.is_i64() { i64::MAX.into() } else { value.clone() };
        kept.insert(spec.path.to_owned(), value);
    }
    Ok((kept, signing_mode(&all)))
}

fn signing_mode(options: &Options) -> Option<Signing> {
    let is_set = |option| match options.get(option) {
        Some(Value::Bool(on)) => *on,
        Some(Value::String(text)) => !text.is_empty(),
        Some(Value::Array(items)) => !items.is_empty(),
        _ => false,
    };
    if is_set("signer.symmetric-sign") {
        Some(Signing::Hmac)
    } else if is_set("signer.ecdsa.allowed-addresses") {
        Some(Signing::Ecdsa)
    } else if is_set("signer.symmetric.signing-key") {
        Some(Signing::Hmac)
    } else {
        options.contains_key("signer.symmetric-sign").then_some(Signing::Unsigned)
    }
}
