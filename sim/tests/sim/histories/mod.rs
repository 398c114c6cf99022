//! The checkers and the story on histories written out event by event, where every edge can be placed exactly.

mod availability;
mod degradation;
mod outages;
mod progress;
mod repeated_faults;
mod safety;
mod service;
mod story;

use std::time::Duration;

use baton_engine::log::{Count, Index};
use baton_engine::subject::{Outcome, Refusal};
use baton_sim::check::{Invariant, ProgressRule};
use baton_sim::history::{
    Actor, Cast, CastNode, Change, Event, Fault, FaultId, Finality, History, Holder, Judged, Keep, Message, NodeId,
    NodeSet, Origin, Process, Report, ServerId, SubmissionId, Target, Time,
};
use baton_sim::plan::Budget;

pub const A: NodeId = NodeId(0);
pub const B: NodeId = NodeId(1);
pub const C: NodeId = NodeId(2);
const REDIS: ServerId = ServerId(0);
const BOUND_SECONDS: f64 = 10.0;
const REFUSED: Outcome = Outcome::Refused(Refusal::NotChosen);

fn time(seconds: f64) -> Time {
    Time::ZERO + Duration::from_secs_f64(seconds)
}

/// A history of three healthy, listed nodes.
pub struct Script {
    history: History,
    now: Time,
    submissions: u32,
}

impl Script {
    pub fn new() -> Self {
        Self::with(Finality::ParentChain, Keep::Events)
    }

    fn with(finality: Finality, keep: Keep) -> Self {
        Self::configure(keep, |cast| cast.finality = finality)
    }

    fn promising_service() -> Self {
        Self::configure(Keep::Events, |cast| cast.promises_service = true)
    }

    fn configure(keep: Keep, change: impl FnOnce(&mut Cast)) -> Self {
        let progress_bound = Duration::from_secs_f64(BOUND_SECONDS);
        let mut cast = Cast {
            nodes: ["a", "b", "c"].map(|name| CastNode { name: name.into(), url: format!("http://{name}") }).into(),
            planned_count: 3,
            servers: vec!["redis".into()],
            finality: Finality::ParentChain,
            progress_bound,
            progress_rule: ProgressRule::AnyNode,
            budget: Budget::default(),
            promises_service: false,
            executes_before_leading: false,
        };
        change(&mut cast);
        let history = History::new(cast, keep);
        let mut script = Self { history, now: Time::ZERO, submissions: 0 };
        script.set_list(&[A, B, C]).say(Event::RedisHealth { well: true });
        for node in [A, B, C] {
            script.process(node, Process::Started).health(node, true, NodeSet::ALL);
        }
        script
    }

    pub fn at(&mut self, seconds: f64) -> &mut Self {
        self.now = time(seconds);
        self
    }

    pub fn say(&mut self, event: Event) -> &mut Self {
        self.history.record(self.now, event);
        self
    }

    fn set_list(&mut self, order: &[NodeId]) -> &mut Self {
        self.say(Event::Listed { order: order.into(), unknown_count: 0 })
    }

    fn report(&mut self, node: NodeId, report: Report) -> &mut Self {
        self.history.record_report(self.now, node, report);
        self
    }

    fn process(&mut self, node: NodeId, state: Process) -> &mut Self {
        self.say(Event::Process { node, state })
    }

    fn health(&mut self, node: NodeId, well: bool, reaches: NodeSet) -> &mut Self {
        self.say(Event::Health { node, well, can_vote: well, reaches })
    }

    pub fn fault(&mut self, kind: &'static str, about: &str) -> &mut Self {
        let fault = Fault { kind, target: Target::Node(A), phase: None, about: about.into() };
        self.say(Event::FaultBegan { id: FaultId(0), fault: fault.into() })
    }

    fn claim(&mut self, node: NodeId, until: f64) -> &mut Self {
        self.say(Event::Claimed { node, until: time(until) })
    }

    fn write(&mut self, node: NodeId, change: Change) -> &mut Self {
        self.say(Event::Applied { server: REDIS, by: Actor::Node(node), change })
    }

    pub fn lead(&mut self, node: NodeId, until: f64) -> &mut Self {
        self.write(node, Change::Lock { holder: Holder::Node(node), until: time(until) }).claim(node, until)
    }

    fn submit(&mut self, node: NodeId) -> SubmissionId {
        let id = SubmissionId(self.submissions);
        self.submissions += 1;
        self.say(Event::Submitted { id, node });
        id
    }

    fn answer(&mut self, id: SubmissionId, outcome: Outcome) -> &mut Self {
        self.say(Event::Answered { id, outcome })
    }

    fn refuse(&mut self, node: NodeId) -> &mut Self {
        let id = self.submit(node);
        self.answer(id, REFUSED)
    }

    fn store(&mut self, node: NodeId, index: u64, origin: Origin) -> &mut Self {
        let message = Message { hash: Message::hash_of(origin.to_string().as_bytes()), origin };
        self.say(Event::Stored { node, index: Index(index), message })
    }

    /// The first of `nodes` sequences a new submission, all of them store it, and it is acknowledged.
    pub fn commit(&mut self, index: u64, nodes: &[NodeId]) -> &mut Self {
        let id = self.submit(nodes[0]);
        self.write(nodes[0], Change::Message(Index(index)));
        for &node in nodes {
            self.store(node, index, Origin::Submission(id));
        }
        self.answer(id, Outcome::Accepted(Index(index)))
    }

    pub fn finish(self) -> Judged {
        self.history.finish(self.now)
    }

    /// Each violation as `invariant/cause`.
    fn causes(self) -> Vec<String> {
        self.finish().verdicts.violations().iter().map(|found| format!("{}/{}", found.invariant, found.cause)).collect()
    }
}

const NONE: [&str; 0] = [];

#[test]
fn a_quiet_run_exercises_only_what_it_tests() {
    let mut script = Script::new();
    script.lead(A, 60.0).commit(0, &[A, B]).commit(1, &[A, B, C]).at(30.0);
    let verdicts = script.finish().verdicts;
    let exercised = Invariant::ALL.iter().map(|&invariant| (invariant.name(), verdicts.exercised(invariant)));
    let exercised: Vec<_> = exercised.filter(|(_, count)| *count > 0).collect();
    assert_eq!(exercised, [("no-lost-message", 2), ("agreement", 3), ("no-panic", 3), ("no-livelock", 3)]);
    assert_eq!(verdicts.violations(), []);
}

#[test]
fn the_digest_depends_on_events_and_times_but_not_on_what_is_kept_or_said() {
    let digest = |keep, seconds, words: &str| {
        let mut script = Script::with(Finality::ParentChain, keep);
        script.at(seconds).lead(A, 60.0).fault("crash", words).commit(0, &[A]);
        script.history.remark(script.now, Target::Cluster, || words.to_owned());
        script.finish().digest
    };
    let plain = digest(Keep::Nothing, 1.0, "one");
    assert_eq!(plain, digest(Keep::Everything, 1.0, "other"));
    assert_ne!(plain, digest(Keep::Nothing, 1.000_000_001, "one"));
}

#[test]
fn redis_keys_are_read_as_nitro_writes_them() {
    let script = Script::new();
    let read = |key: &str, value: Option<&[u8]>| Change::of(script.history.cast(), key.as_bytes(), value, Time(7));
    assert_eq!(read("coordinator.chosen", Some(b"http://b")), Change::Lock { holder: Holder::Node(B), until: Time(7) });
    assert_eq!(read("coordinator.msg.12", Some(b"{}")), Change::Message(Index(12)));
    assert_eq!(read("coordinator.msg.12", Some(b"signatureINVALID")), Change::Invalidated(Index(12)));
    assert_eq!(read("coordinator.msg.12", None), Change::MessageDeleted(Index(12)));
    assert_eq!(read("coordinator.msg.sig.12", None), Change::Other);
    assert_eq!(read("coordinator.msgCount", Some(b"sig\0\0\0\0\0\0\x01\0")), Change::Count(Some(Count(256))));
    assert_eq!(read("coordinator.liveliness.http://c", Some(b"OK")), Change::Wants { node: C, wants: true });
}
