//! Sentences about results that the terminal, the job summary and `junit.xml` share.

use indicatif::HumanCount;

use super::{Finding, ScenarioResult, Summary};

/// Such as `1 run` or `2,000 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Text that Markdown shows as it is, on one line.
pub fn markdown_text(raw: &str) -> String {
    let (mut escaped, mut letters) = (String::with_capacity(raw.len()), raw.chars().peekable());
    while let Some(letter) = letters.next() {
        // A colon inside a word may make a link or an emoji.
        if "\\`*_[]<>|&#~$@".contains(letter) || letter == ':' && letters.peek().is_some_and(|&next| next != ' ') {
            escaped.push('\\');
        }
        escaped.push(if letter.is_control() { ' ' } else { letter });
    }
    escaped
}

impl Summary {
    /// How much ran, and how much of it failed.
    pub fn headline(&self) -> String {
        format!(
            "{} of {}, {} with a violation; {} {}; digest {}.",
            counted(self.total.runs, "run"),
            self.subjects().join(", "),
            HumanCount(self.total.failed_runs),
            counted(self.total.simulated.as_secs(), "second"),
            if self.live().is_some() { "of real time" } else { "simulated" },
            self.total.digest,
        )
    }

    /// Everything other than a finding that keeps it from passing.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        let unrepeatable = self.scenarios.iter().filter_map(ScenarioResult::nondeterminism);
        unrepeatable.chain(self.regressions.iter().chain(&self.doubts).cloned())
    }
}

impl ScenarioResult {
    pub fn nondeterminism(&self) -> Option<String> {
        let (name, seed) = (&self.name, self.unrepeatable.first_seed?);
        Some(format!("{name}: seed {seed} gave two different histories, so something in the run is not deterministic."))
    }
}

impl Finding {
    pub fn title(&self) -> String {
        format!("{}: {}{}", self.invariant, self.cause, if self.expected { " (expected)" } else { "" })
    }

    /// How often it was seen, and what it depends on.
    pub fn circumstances(&self) -> String {
        let mut parts = vec![format!("{} of {}, such as seed {}", counted(self.runs, "run"), self.scenario, self.seed)];
        parts.extend(self.standing.iter().map(ToString::to_string));
        let feed = if self.with_feed { "also fails with the feed on" } else { "does not fail with the feed on" };
        parts.extend(self.was_tried_with_feed().then(|| feed.to_owned()));
        parts.extend(self.partial.then(|| "the campaign stopped before this case was fully shrunk".to_owned()));
        parts.extend(
            self.outside_assumptions.iter().map(|assumption| format!("breaks the assumption that {assumption}")),
        );
        parts.join("; ") + "."
    }
}

/// Rounded to three figures, or to a whole number if it has more.
pub fn three_figures(number: f64) -> String {
    let decimals = if number > 0.0 { (2.0 - number.log10().floor()).max(0.0) } else { 0.0 };
    format!("{number:.*}", decimals as usize)
}
