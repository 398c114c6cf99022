//! Many seeds of some scenarios, run on every core and summed up.
//!
//! Memory does not grow with the number of seeds, and nothing in a [`Summary`] but its timings depends on the number
//! of jobs. Shards of a campaign merge into the same totals and digest as the whole.

mod assumptions;
mod baseline;
mod checksum;
mod comparison;
mod distribution;
mod explain;
mod finding;
mod gather;
mod job_summary;
mod judge;
mod junit;
mod live;
mod merge;
mod migrate;
mod outages;
mod output;
pub mod pool;
mod queue;
mod quote;
mod recount;
mod run;
mod scope;
mod seeds;
mod shrink_budget;
mod store;
mod summary;
mod sums;
mod tally;
mod words;
mod workers;

pub use assumptions::list_broken_assumptions;
pub(crate) use assumptions::{hides_foreign_majority, hides_witness_rollback};
pub use comparison::{ComparedScenario, Comparison};
pub use distribution::Distribution;
pub use explain::{Example, explain};
pub use finding::{Finding, Standing};
pub use live::Sampling;
pub use merge::MergeError;
pub use outages::{OutageExample, OutageGroup, OutageRow, Outages};
pub use output::{CommandInputs, OutputDirectory};
pub use queue::Share;
pub use quote::{escape_line, escape_text, quote_path, replay_command, shell_word};
pub use recount::recount;
pub use run::{Campaign, CampaignError, Control};
pub use seeds::{Extent, Seeds, Shard, ShardError};
pub use store::{StoreError, StoredSummary, write_file};
pub use summary::{Build, Cause, Counted, IncompleteRuns, Outcome, Part, Sample, ScenarioResult, Setup, Summary};
pub use sums::Sums;
pub use tally::{Digest, Struck, Submissions, Tally, Tested, Verdict};
pub use words::{counted, markdown_text, three_figures};
