//! What a process is started with: its ports and its files.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use baton_engine::config::{Config, PREFIX};
use serde_json::Value;

use crate::live::adapter::{HEALTH_PORT, Values};
use crate::live::{Adapter, Port};
use crate::world::Boot;

/// What stays the same from one of a node's processes to the next.
#[derive(Default)]
pub struct Machine {
    /// By placeholder or, for a proxy, by the simulator's URL of that Redis.
    ports: BTreeMap<String, Port>,
}

impl Machine {
    pub fn port(&mut self, name: &str) -> io::Result<&Port> {
        if !self.ports.contains_key(name) {
            self.ports.insert(name.to_owned(), Port::reserve()?);
        }
        Ok(&self.ports[name])
    }

    /// Writes the node's files, and gives the placeholders' values.
    pub fn prepare(&mut self, adapter: &Adapter, boot: &Boot, home: &Path, data: &Path) -> io::Result<Values> {
        let mut config = Config { enable: true, ..Config::clone(&boot.config) };
        config.chosen_healthcheck_addr = self.port(HEALTH_PORT)?.to_string();
        for url in [&mut config.redis_url, &mut config.new_redis_url].into_iter().filter(|url| !url.is_empty()) {
            *url = format!("redis://{}", self.port(url)?);
        }
        let (config_file, key_file) = (home.join("nitro.json"), home.join("ecdsa.key"));
        fs::create_dir_all(data)?;
        fs::write(&config_file, format!("{:#}\n", nitro_file(&config)))?;
        fs::write(&key_file, boot.env.ecdsa_secret().map(const_hex::encode).unwrap_or_default())?;

        let paths = [("data", data), ("config", &config_file), ("ecdsa-key-file", &key_file)];
        let texts = [("name", boot.env.name()), ("url", config.my_url), ("redis-url", config.redis_url)];
        let values = paths.map(|(name, path)| (name, path.display().to_string())).into_iter().chain(texts);
        let mut values: Values = values.map(|(name, value)| (name.to_owned(), value)).collect();
        for name in adapter.ports() {
            values.insert(name.to_owned(), self.port(name)?.number().to_string());
        }
        Ok(values)
    }
}

/// Defaults are left out, since a release of Nitro refuses options that it does not have yet.
fn nitro_file(config: &Config) -> Value {
    let (mut file, defaults) = (Value::Null, Config::default().to_options());
    for (path, value) in config.to_options().into_iter().filter(|(path, value)| defaults.get(path) != Some(value)) {
        *PREFIX.split('.').chain(path.split('.')).fold(&mut file, |group, name| &mut group[name]) = value;
    }
    file
}
