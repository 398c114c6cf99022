//! Clients that keep submitting, and the check that nothing they were told was false.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use baton_engine::wire::message;

use crate::{Client, Cluster, until};

const WRITERS_PER_NODE: usize = 2;
const PAUSE: Duration = Duration::from_millis(2);
const PREFIX: &str = "load ";

#[derive(Default)]
struct Shared {
    /// It makes the payloads of different loads distinct.
    load_id: u64,
    stop: AtomicBool,
    sent: AtomicU64,
    /// One more than the number of the latest submission that was accepted.
    accepted_up_to: AtomicU64,
}

/// Writers on every node of a cluster.
pub struct Load {
    shared: Arc<Shared>,
    writers: Vec<JoinHandle<Ledger>>,
}

/// Payloads, by the answer that they got.
#[derive(Debug, Default)]
pub struct Ledger {
    pub accepted: Vec<(String, u64)>,
    pub refused: Vec<String>,
    pub unknown: Vec<String>,
}

impl Load {
    /// Returns once submissions are being accepted.
    pub fn start(cluster: &Cluster) -> Self {
        static NEXT_LOAD_ID: AtomicU64 = AtomicU64::new(0);
        let shared = Arc::new(Shared { load_id: NEXT_LOAD_ID.fetch_add(1, Ordering::SeqCst), ..Shared::default() });
        let writers = cluster.urls().repeat(WRITERS_PER_NODE).into_iter().map(|url| {
            let (client, shared) = (Client::new(url), Arc::clone(&shared));
            thread::spawn(move || write(&client, &shared))
        });
        let load = Self { writers: writers.collect(), shared };
        load.wait_for_progress();
        load
    }

    /// Waits until a submission is accepted that was sent well after this call.
    #[track_caller]
    pub fn wait_for_progress(&self) {
        let goal = self.shared.sent.load(Ordering::SeqCst) + 50;
        until("submissions to be accepted", || self.shared.accepted_up_to.load(Ordering::SeqCst) > goal);
    }

    /// Stops once there is progress, and checks every answer against the log that all started nodes settle on.
    #[track_caller]
    pub fn verify(self, cluster: &Cluster) -> Ledger {
        self.wait_for_progress();
        let ledger = self.stop_writers();
        assert_eq!(ledger.check(&cluster.settled_log()), Ok(()));
        ledger
    }

    /// Returns the responses, unchecked.
    pub fn stop_writers(mut self) -> Ledger {
        self.shared.stop.store(true, Ordering::SeqCst);
        let mut ledger = Ledger::default();
        for part in self.writers.drain(..).map(|writer| writer.join().unwrap()) {
            ledger.accepted.extend(part.accepted);
            ledger.refused.extend(part.refused);
            ledger.unknown.extend(part.unknown);
        }
        let Ledger { accepted, refused, unknown } = &ledger;
        eprintln!("{} accepted, {} refused, {} unknown", accepted.len(), refused.len(), unknown.len());
        ledger
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.stop.store(true, Ordering::SeqCst);
    }
}

fn write(client: &Client, shared: &Shared) -> Ledger {
    let mut ledger = Ledger::default();
    while !shared.stop.load(Ordering::SeqCst) {
        let number = shared.sent.fetch_add(1, Ordering::SeqCst);
        let payload = format!("{PREFIX}{}.{number}", shared.load_id);
        match client.post("/messages", payload.as_bytes()).map(|answer| (answer.index(), answer.status)) {
            Some((Some(index), _)) => {
                ledger.accepted.push((payload, index));
                shared.accepted_up_to.fetch_max(number + 1, Ordering::SeqCst);
            }
            Some((_, 503)) => ledger.refused.push(payload),
            Some((_, 504)) | None => ledger.unknown.push(payload),
            Some((_, status)) => panic!("a submission was answered with {status}"),
        }
        thread::sleep(PAUSE);
    }
    ledger
}

impl Ledger {
    /// Accepted payloads are at their index, refused ones are nowhere, and none is there twice.
    pub fn check(&self, log: &[String]) -> Result<(), String> {
        let mut places = BTreeMap::new();
        for (index, json) in (0..).zip(log) {
            let payload = String::from_utf8_lossy(&message::payload(json.as_bytes()).unwrap_or_default()).into_owned();
            if payload.starts_with(PREFIX) && places.insert(payload, index).is_some() {
                return Err(format!("message {index} repeats an earlier one"));
            }
        }
        if let Some((payload, index)) = self.accepted.iter().find(|(payload, at)| places.get(payload) != Some(at)) {
            return Err(format!("{payload:?} was accepted at {index}, and is at {:?}", places.get(payload)));
        }
        match self.refused.iter().find(|payload| places.contains_key(*payload)) {
            Some(payload) => Err(format!("{payload:?} was refused, and is in the log")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use baton_engine::time::Wall;

    use super::*;

    #[test]
    fn a_lost_repeated_or_refused_message_is_noticed() {
        let log = |payloads: &[&str]| -> Vec<String> {
            let json = |payload: &&str| message::sequenced(payload.as_bytes(), 1, Wall(0)).json;
            payloads.iter().map(|payload| String::from_utf8(json(payload).into()).unwrap()).collect()
        };
        let ledger = Ledger { accepted: vec![("load 1".into(), 0)], refused: vec!["load 2".into()], unknown: vec![] };
        assert_eq!(ledger.check(&log(&["load 1", "load 3"])), Ok(()));
        for wrong in [&["load 3", "load 1"][..], &[], &["load 1", "load 2"], &["load 1", "load 3", "load 3"]] {
            assert!(ledger.check(&log(wrong)).is_err(), "{wrong:?}");
        }
    }
}
