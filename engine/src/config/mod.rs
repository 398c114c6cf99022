//! Nitro's `node.seq-coordinator` options.
//!
//! Each source (a file, flags, a scenario) gives a partial layer of [`Options`]. [`Config::from_layers`] lays them
//! over the defaults and checks the result.

pub mod duration;
mod error;
mod file;
mod layers;
mod options;
mod signer;

use std::fmt;
use std::time::Duration;

pub use error::{ConfigError, closest};
pub use file::{MAX_FILE_BYTES, parse_nitro_file, read_nitro_file, read_text};
pub use layers::{Options, merge, normalize};
pub use options::{Kind, OPTIONS, OptionSpec, PREFIX};
use serde::{Deserialize, Serialize};
pub use signer::{EcdsaConfig, EcdsaDangerous, SignerConfig, SymmetricConfig, SymmetricDangerous};

use crate::signing::{EcdsaKey, Signer, SignerError};

/// Nitro's default `my-url`, which means the same as an empty one.
pub const INVALID_URL: &str = "<?INVALID-URL?>";

const HIDDEN: &str = "***";

/// [`OPTIONS`] says what each field means.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub enable: bool,
    pub chosen_healthcheck_addr: String,
    pub redis_url: String,
    pub new_redis_url: String,
    pub redis_quorum_size: u64,
    #[serde(with = "duration")]
    pub lockout_duration: Duration,
    #[serde(with = "duration")]
    pub lockout_spare: Duration,
    #[serde(with = "duration")]
    pub seq_num_duration: Duration,
    #[serde(with = "duration")]
    pub block_metadata_duration: Duration,
    #[serde(with = "duration")]
    pub update_interval: Duration,
    #[serde(with = "duration")]
    pub retry_interval: Duration,
    #[serde(with = "duration")]
    pub handoff_timeout: Duration,
    #[serde(with = "duration")]
    pub safe_shutdown_delay: Duration,
    pub release_retries: i64,
    pub msg_per_poll: u64,
    pub my_url: String,
    pub delete_finalized_msgs: bool,
    pub signer: SignerConfig,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enable: false,
            chosen_healthcheck_addr: String::new(),
            redis_url: String::new(),
            new_redis_url: String::new(),
            redis_quorum_size: 1,
            lockout_duration: Duration::from_secs(60),
            lockout_spare: Duration::from_secs(30),
            seq_num_duration: Duration::from_hours(240),
            block_metadata_duration: Duration::from_hours(240),
            update_interval: Duration::from_millis(250),
            retry_interval: Duration::from_millis(50),
            handoff_timeout: Duration::from_secs(30),
            safe_shutdown_delay: Duration::from_secs(5),
            release_retries: 4,
            msg_per_poll: 2_000,
            my_url: INVALID_URL.to_owned(),
            delete_finalized_msgs: true,
            signer: SignerConfig::default(),
        }
    }
}

impl Config {
    /// This node's URL, or `None` if it only follows.
    pub fn url(&self) -> Option<&str> {
        Some(self.my_url.as_str()).filter(|url| !url.is_empty() && *url != INVALID_URL)
    }

    /// Refuses values that no cluster could run with. It does not require a `redis-url`.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.validate_durations()?;
        if self.lockout_spare >= self.lockout_duration {
            let (spare, lockout) = (duration::format(self.lockout_spare), duration::format(self.lockout_duration));
            let problem = format!("{spare} leaves no time to lead: make it less than lockout-duration ({lockout})");
            return Err(ConfigError::option("lockout-spare", problem));
        }
        for (option, value) in [("msg-per-poll", self.msg_per_poll), ("redis-quorum-size", self.redis_quorum_size)] {
            if value == 0 {
                return Err(ConfigError::option(option, "must be at least 1"));
            }
        }
        if self.my_url.contains(|letter: char| letter == ',' || letter.is_whitespace() || letter.is_control()) {
            return Err(ConfigError::option("my-url", "must be one URL, without commas or spaces"));
        }
        Ok(())
    }

    fn validate_durations(&self) -> Result<(), ConfigError> {
        let spans = [
            ("lockout-duration", self.lockout_duration, false),
            ("seq-num-duration", self.seq_num_duration, false),
            ("block-metadata-duration", self.block_metadata_duration, false),
            ("update-interval", self.update_interval, false),
            ("retry-interval", self.retry_interval, false),
            ("lockout-spare", self.lockout_spare, true),
            ("handoff-timeout", self.handoff_timeout, true),
            ("safe-shutdown-delay", self.safe_shutdown_delay, true),
        ];
        for (option, span, may_be_zero) in spans {
            if span < Duration::from_millis(1) && !(may_be_zero && span.is_zero()) {
                let hint = if span.is_zero() { "" } else { " (a bare number is nanoseconds: write \"30s\", not 30)" };
                let problem = format!("{} is too short: it must be at least 1ms{hint}", duration::format(span));
                return Err(ConfigError::option(option, problem));
            }
        }
        Ok(())
    }

    /// The signer that this config asks for, provided that a node which may lead can sign.
    pub fn build_signer(&self, ecdsa_key: Option<EcdsaKey>) -> Result<Signer, SignerError> {
        let signer = Signer::new(&self.signer, ecdsa_key)?;
        if self.url().is_some() && !signer.can_sign() { Err(SignerError::CannotSign) } else { Ok(signer) }
    }

    /// A copy that is safe to show: no keys, and no passwords in URLs.
    #[must_use]
    pub fn redacted(&self) -> Self {
        Self {
            redis_url: redact_url(&self.redis_url),
            new_redis_url: redact_url(&self.new_redis_url),
            my_url: self.url().map_or_else(|| self.my_url.clone(), redact_url),
            signer: SignerConfig { symmetric: self.signer.symmetric.redacted(), ..self.signer.clone() },
            ..self.clone()
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Config {}", serde_json::to_string(&self.redacted()).map_err(|_| fmt::Error)?)
    }
}

/// Hides a URL's login and query, either of which may hold a password. The URL need not be well formed.
pub fn redact_url(url: &str) -> String {
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'+');
    let (scheme, rest) = url.split_at(url.find("://").filter(|&end| is_scheme(&url[..end])).map_or(0, |end| end + 3));
    match (rest.rfind('@'), rest.find('?')) {
        (Some(login), Some(query)) if query < login => format!("{scheme}{HIDDEN}"),
        (Some(login), Some(query)) => format!("{scheme}{HIDDEN}{}?{HIDDEN}", &rest[login..query]),
        (Some(login), None) => format!("{scheme}{HIDDEN}{}", &rest[login..]),
        (None, Some(query)) => format!("{scheme}{}?{HIDDEN}", &rest[..query]),
        (None, None) => url.to_owned(),
    }
}
