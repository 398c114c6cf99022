//! What is wrong with a config, and where.

/// None of these quotes a key or a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error("{file}:{line}:{column}: {problem}")]
    Syntax { file: String, line: usize, column: usize, problem: String },
    /// `option` is a dotted path below `node.seq-coordinator`. `origin` is a file or a variable, if one is to blame.
    #[error("{}option {option}: {problem}", origin.as_ref().map_or_else(String::new, |origin| format!("{origin}: ")))]
    Option { origin: Option<String>, option: String, problem: String },
}

impl ConfigError {
    pub fn option(option: &str, problem: impl Into<String>) -> Self {
        Self::Option { origin: None, option: option.to_owned(), problem: problem.into() }
    }

    pub(super) fn file(file: &str, problem: impl ToString) -> Self {
        Self::File { file: file.to_owned(), problem: problem.to_string() }
    }

    /// Says where a bad option came from.
    #[must_use]
    pub fn within(mut self, place: &str) -> Self {
        if let Self::Option { origin, .. } = &mut self {
            *origin = Some(place.to_owned());
        }
        self
    }
}

/// The known name that `given` most likely misspells.
pub fn closest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 100;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let scored = known.into_iter().map(|name| (strsim::normalized_damerau_levenshtein(given, name), name));
    scored.filter(|(score, _)| *score >= 0.55).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
