//! Reports, their verification, sweeps and assessments, through the `baton` command.

mod assess;
mod browser;
mod pages;
mod released;
mod sweep;
mod verify;

use serde_json::Value;

use crate::command::Desk;

/// On Nitro it breaks `single-chosen`. On our engine it breaks nothing.
const SKEW: &str = r#"
format = 1
about = "A slow clock, then a cut."
duration = "12s"

[cluster.config]
lockout-duration = "6s"
lockout-spare = "1s"

[[step]]
at = "2s"
do = "clock-step"
node = "a"
by = "-4s"

[[step]]
at = "3s"
do = "partition"
node = "a"
"#;

impl Desk {
    /// It holds `skew.toml`.
    fn with_skew() -> Self {
        let desk = Self::new();
        desk.write("skew.toml", SKEW);
        desk
    }

    /// Checks the exit code, and gives standard output followed by standard error.
    #[track_caller]
    fn baton(&self, code: i32, arguments: &str) -> String {
        let (out, err) = self.exits(code, &format!("baton {arguments}"));
        out + &err
    }

    fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }
}
