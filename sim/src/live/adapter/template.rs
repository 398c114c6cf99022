//! Text with `{{placeholders}}`.

use std::collections::BTreeMap;

use serde::Deserialize;

pub type Values = BTreeMap<String, String>;

/// Plain text at even places, and the names of placeholders at odd ones.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<String>);

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (mut rest, mut parts) = (text.as_str(), Vec::new());
        while let Some((plain, open)) = rest.split_once("{{") {
            let (name, after) = open.split_once("}}").ok_or("a placeholder that opens with {{ must close with }}")?;
            parts.extend([plain, name.trim()].map(str::to_owned));
            rest = after;
        }
        parts.push(rest.to_owned());
        Ok(Self(parts))
    }
}

pub fn is_port(name: &str) -> bool {
    name == "port" || name.starts_with("port-")
}

impl Template {
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0.iter().skip(1).step_by(2).map(String::as_str)
    }

    /// Its text, if it has no placeholder.
    pub fn plain(&self) -> Option<&str> {
        if let [text] = &self.0[..] { Some(text) } else { None }
    }

    /// Whether it is a URL that can only lead to one of the node's own ports.
    pub fn is_own_url(&self) -> bool {
        let [start, port, path, more @ ..] = &self.0[..] else { return false };
        start == "http://127.0.0.1:" && is_port(port) && (path.starts_with('/') || path.is_empty() && more.is_empty())
    }

    /// `own` is the one placeholder that changes from call to call.
    pub fn fill(&self, values: &Values, own: &str) -> String {
        let parts = self.0.iter().enumerate();
        parts
            .map(|(place, part)| if place % 2 == 0 { part } else { values.get(part).map_or(own, String::as_str) })
            .collect()
    }
}
