//! What `GET /metrics` reports.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::subject::{Outcome, Status};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const OUTCOMES: [&str; 3] = ["accepted", "refused", "unknown"];

pub struct Metrics {
    submissions: Family<[(&'static str, &'static str); 1], Counter>,
    /// The family's counters, in the order of [`OUTCOMES`].
    by_outcome: [Counter; 3],
    seconds: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        let submissions = Family::<_, Counter>::default();
        let by_outcome = OUTCOMES.map(|outcome| submissions.get_or_create_owned(&[("outcome", outcome)]));
        Self { submissions, by_outcome, seconds: Histogram::new(exponential_buckets(0.000_25, 2.0, 17)) }
    }

    pub fn submitted(&self, outcome: Outcome, took: Duration) {
        let [accepted, refused, unknown] = &self.by_outcome;
        match outcome {
            Outcome::Accepted(_) => accepted.inc(),
            Outcome::Refused(_) => refused.inc(),
            Outcome::Unknown => unknown.inc(),
        };
        self.seconds.observe(took.as_secs_f64());
    }

    pub fn render(&self, status: &Status) -> String {
        let lag = status.cluster_count.map_or(0, |cluster| cluster.beyond(status.message_count));
        let gauges = [
            ("arb_sequencer_active", "1 while this node is chosen", u64::from(status.chosen)),
            ("baton_messages", "Messages in this node's log", status.message_count.0),
            ("baton_finalized_messages", "Messages that are final", status.finalized_count.0),
            ("baton_lag_messages", "Messages that the cluster has and this node lacks", lag),
            ("baton_member", "1 if this node may lead", u64::from(status.member)),
            ("baton_leader_known", "1 while submissions have somewhere to go", u64::from(status.leader.is_some())),
            ("baton_awaited_nodes", "Nodes that a first boot or recovery waits for", status.waiting_for.len() as u64),
            ("baton_halted", "1 once this node's log differs from the cluster's", u64::from(status.halted)),
        ];
        let mut registry = Registry::default();
        for (name, help, value) in gauges {
            registry.register(name, help, ConstGauge::new(value));
        }
        registry.register("baton_submissions", "Clients' submissions to this node", self.submissions.clone());
        registry.register("baton_submission_seconds", "Time to answer a submission", self.seconds.clone());
        let mut text = String::new();
        encode(&mut text, &registry).expect("writing to a string cannot fail");
        text
    }
}
