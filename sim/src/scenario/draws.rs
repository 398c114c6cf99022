//! What a scenario leaves to its seed, as far as a campaign needs to know.

use super::Scenario;
use crate::plan::ActionKind;

impl Scenario {
    /// Whether each seed draws a new plan, rather than new timings for a fixed one.
    pub fn is_open_ended(&self) -> bool {
        self.file.random.is_some()
    }

    /// The kinds of fault that its `[random]` table draws from.
    pub fn list_drawn_kinds(&self) -> Vec<ActionKind> {
        self.file.random.iter().flat_map(|random| random.kinds()).collect()
    }
}
