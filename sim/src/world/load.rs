//! Clients: what they submit, when, and to whom.

use std::time::Duration;

use baton_engine::subject::{Outcome, Refusal};
use bytes::Bytes;
use futures::channel::oneshot;

use super::Handle;
use super::clock::nanos;
use super::messages::{application_payload, client_payload};
use super::node::Pid;
use super::state::{World, unless_finished, with};
use super::task::{Sleep, sleep};
use crate::history::{Event, NodeId, NodeSet, SubmissionId, Time};
use crate::plan::Bursts;

/// Past either of these a run is cut short, to bound its memory.
const MAX_SUBMISSIONS: u32 = 2_000_000;
const MAX_PAYLOAD_BYTES: u64 = 512 << 20;
/// How long a waiting client holds back after a failure.
const BACK_OFF: Duration = Duration::from_millis(20);
/// The least time between two submissions of a waiting client, if its links are faster still.
const MIN_CLIENT_ROUND_TRIP: Duration = Duration::from_micros(100);
/// After healing, a submission goes out at least this often until one is acknowledged.
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
pub const PROBE_RATE: f64 = 1_000.0 / PROBE_INTERVAL.as_millis() as f64;

#[derive(Default)]
pub struct Clients {
    pub submitted: u32,
    pub payload_bytes: u64,
    pub unanswered: u64,
    /// Nodes that a load balancer would use: started, not paused and not shutting down.
    pub serving: NodeSet,
    pub stopped: bool,
}

/// A submission that awaits its answer. If its task dies with the node, the outcome is unknown.
struct Pending {
    id: SubmissionId,
    outcome: Outcome,
}

impl Pending {
    #[inline]
    async fn submit(mut self, pid: Pid, payload: Bytes) -> Outcome {
        let answer = Handle(pid).running().submit(payload);
        self.outcome = answer.await;
        self.outcome
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        unless_finished(|world| world.answer(self.id, self.outcome));
    }
}

/// The submission outlives an application that stops waiting, which must not count as the coordinator's failure.
pub async fn submit_for_application(pid: Pid, content: Bytes) -> Outcome {
    let (told, answer) = oneshot::channel();
    with(|world| {
        let id = world.open_submission(pid.node, content.len());
        let pending = Pending { id, outcome: Outcome::Unknown };
        world.spawn_in(pid, async move {
            _ = told.send(pending.submit(pid, application_payload(id, &content)).await);
        });
    });
    answer.await.unwrap_or(Outcome::Unknown)
}

impl World {
    pub fn start_clients(&mut self) {
        let load = &self.plan.load;
        if load.rate > 0.0 {
            self.spawn(steady(load.rate));
        }
        (0..load.waiting).for_each(|_| self.spawn(waiting()));
        if let Some(bursts) = load.bursts.filter(|bursts| !bursts.every.is_zero()) {
            self.spawn(bursting(bursts));
        }
    }

    /// Keeps a healed cluster asked, whatever the plan's load is.
    pub fn start_probing(&mut self) {
        self.spawn(async {
            while with(|world| world.offer_if(!world.clients.stopped)) {
                sleep(PROBE_INTERVAL).await;
            }
        });
    }

    fn offer_if(&mut self, wanted: bool) -> bool {
        if wanted {
            self.offer(None);
        }
        wanted
    }

    /// Submits to a node that is drawn at random. The draws do not depend on which nodes are up.
    #[inline]
    fn offer(&mut self, told: Option<oneshot::Sender<Outcome>>) {
        let serving = self.clients.serving;
        let node = serving.iter().nth(self.chance.load.place(serving.len())).unwrap_or(NodeId(0));
        let size = self.chance.load.between(self.plan.load.size.map(u64::from));
        self.submit(node, size as usize, told);
    }

    #[inline]
    pub fn submit(&mut self, node: NodeId, size: usize, told: Option<oneshot::Sender<Outcome>>) {
        if self.cut_short.is_some() {
            return;
        }
        let id = self.open_submission(node, size);
        let Some(pid) = self.listening(node) else { return self.answer(id, Outcome::Refused(Refusal::Stopped)) };
        let pending = Pending { id, outcome: Outcome::Unknown };
        self.spawn_in(pid, async move {
            let outcome = pending.submit(pid, client_payload(id, size)).await;
            told.map(|told| told.send(outcome));
        });
    }

    #[inline]
    fn open_submission(&mut self, node: NodeId, size: usize) -> SubmissionId {
        let id = SubmissionId(self.clients.submitted);
        self.watchdog.note_message();
        self.clients.submitted += 1;
        self.clients.unanswered += 1;
        self.clients.payload_bytes += size as u64;
        self.record(Event::Submitted { id, node });
        if id.0 >= MAX_SUBMISSIONS || self.clients.payload_bytes > MAX_PAYLOAD_BYTES {
            let mebibytes = MAX_PAYLOAD_BYTES >> 20;
            self.cut_short = Some(format!("the load passed {MAX_SUBMISSIONS} submissions or {mebibytes} MiB"));
            self.finish();
        }
        id
    }

    #[inline]
    fn answer(&mut self, id: SubmissionId, outcome: Outcome) {
        self.clients.unanswered -= 1;
        self.watchdog.note_message();
        self.record(Event::Answered { id, outcome });
    }

    /// The end of the idle spell, if clients are in one.
    #[inline]
    fn idle_until(&self) -> Option<Time> {
        let idle = self.plan.load.idle?;
        let (now, every) = (self.now().0, nanos(idle.every));
        let left = every - now.checked_rem(every)?;
        (left <= nanos(idle.lasts)).then_some(Time(now + left))
    }
}

async fn steady(rate: f64) {
    let mut due = Time::ZERO;
    while let Some(gap) = with(|world| (!world.clients.stopped).then(|| world.chance.load.gap(rate))) {
        due = due + gap;
        Sleep::until(due).await;
        with(|world| world.offer_if(!world.clients.stopped && world.idle_until().is_none()));
    }
}

async fn waiting() {
    while with(|world| !world.clients.stopped) {
        if let Some(end) = with(|world| world.idle_until()) {
            Sleep::until(end).await;
            continue;
        }
        let (told, answer) = oneshot::channel();
        // A lone node needs no network to commit, and with an instant disk it would answer without end in one instant.
        let earliest_next = with(|world| world.now() + (world.plan.latency.min * 2).max(MIN_CLIENT_ROUND_TRIP));
        with(|world| world.offer(Some(told)));
        if !matches!(answer.await, Ok(Outcome::Accepted(_))) {
            sleep(BACK_OFF).await;
        } else if with(|world| world.now() < earliest_next) {
            Sleep::until(earliest_next).await;
        }
    }
}

async fn bursting(bursts: Bursts) {
    while with(|world| !world.clients.stopped) {
        sleep(bursts.every).await;
        with(|world| {
            for _ in 0..bursts.count {
                world.offer_if(!world.clients.stopped && world.idle_until().is_none());
            }
        });
    }
}
