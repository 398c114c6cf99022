//! The invariant checkers. Each has a file, sees every event once, and says what it does not check.

mod agreement;
mod availability;
mod budget;
mod causes;
mod costs;
mod delayed_order;
mod facts;
mod finality;
mod logs;
mod measures;
mod no_crash;
mod no_lost_message;
mod only_submitted;
mod outages;
mod progress;
mod safe_pruning;
mod servers;
mod service;
mod single_chosen;
mod single_writer;
mod verdicts;

pub use availability::{Availability, Conditions, ProgressRule, Voters, find_candidates};
pub use costs::{Cost, Costs};
pub use facts::{Facts, NodeFacts, Submission};
pub use finality::FinalityTracker;
pub use logs::{Logs, Version};
pub use measures::Measures;
pub use outages::{MIN_OUTAGE, Outage, OutageCause};
pub use progress::has_converged;
pub use servers::{Passing, RedisDisruption, Server, Servers};
pub use verdicts::{Invariant, Suspension, Verdicts, Violation};

use crate::history::{Cast, Event, NodeId, Report, ReportedCounts, Time};

/// Judges a history as it happens. Neither an [`Event`] nor the [`Facts`] hold what a subject says in its status.
pub trait Checker {
    /// `facts` are as they stood just before the event.
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts);

    fn finish(&mut self, _at: Time, _facts: &Facts, _verdicts: &mut Verdicts) {}
}

/// Every checker of one run.
pub(crate) struct Checks {
    facts: Facts,
    verdicts: Verdicts,
    meter: measures::Meter,
    outage_meter: outages::OutageMeter,
    ledger: costs::Ledger,
    single_chosen: single_chosen::SingleChosen,
    no_lost_message: no_lost_message::NoLostMessage,
    single_writer: single_writer::SingleWriter,
    only_submitted: only_submitted::OnlySubmitted,
    safe_pruning: safe_pruning::SafePruning,
    progress: progress::Progress,
    delayed_order: delayed_order::DelayedOrder,
    service: service::Service,
    added: Vec<Box<dyn Checker>>,
}

/// Calls a method of each checker. They are named one by one so that the calls can be inlined.
macro_rules! each_checker {
    ($checks:ident.$method:ident($($argument:expr),*)) => {
        let Checks { facts, verdicts, .. } = $checks;
        $checks.single_chosen.$method($($argument,)* facts, verdicts);
        $checks.no_lost_message.$method($($argument,)* facts, verdicts);
        agreement::Agreement.$method($($argument,)* facts, verdicts);
        $checks.single_writer.$method($($argument,)* facts, verdicts);
        $checks.only_submitted.$method($($argument,)* facts, verdicts);
        $checks.safe_pruning.$method($($argument,)* facts, verdicts);
        $checks.progress.$method($($argument,)* facts, verdicts);
        $checks.delayed_order.$method($($argument,)* facts, verdicts);
        no_crash::NoCrash.$method($($argument,)* facts, verdicts);
        for checker in &mut $checks.added {
            checker.$method($($argument,)* facts, verdicts);
        }
        $checks.service.$method($($argument,)* facts, verdicts);
    };
}

impl Checks {
    pub fn new(cast: Cast) -> Self {
        Self {
            verdicts: Verdicts::default(),
            meter: measures::Meter::default(),
            outage_meter: outages::OutageMeter::default(),
            ledger: costs::Ledger::new(cast.nodes.len()),
            single_chosen: single_chosen::SingleChosen::new(),
            no_lost_message: no_lost_message::NoLostMessage::default(),
            single_writer: single_writer::SingleWriter::default(),
            only_submitted: only_submitted::OnlySubmitted::default(),
            safe_pruning: safe_pruning::SafePruning::default(),
            progress: progress::Progress::new(cast.nodes.len()),
            delayed_order: delayed_order::DelayedOrder::new(cast.nodes.len()),
            service: service::Service::new(cast.nodes.len()),
            added: Vec::new(),
            facts: Facts::new(cast),
        }
    }

    pub fn add(&mut self, checker: Box<dyn Checker>) {
        self.added.push(checker);
    }

    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    pub fn cast_mut(&mut self) -> &mut Cast {
        &mut self.facts.cast
    }

    pub fn verdicts(&self) -> &Verdicts {
        &self.verdicts
    }

    #[inline]
    pub fn observe(&mut self, at: Time, event: &Event) {
        each_checker!(self.observe(at, event));
        self.meter.observe(at, event, &self.facts);
        self.outage_meter.observe(at, event, &self.facts);
        self.ledger.observe(at, event, &self.facts);
        self.facts.apply(at, event);
    }

    #[inline]
    pub fn spend(&mut self, cost: Cost, amount: u64) {
        self.ledger.costs[cost] += amount;
    }

    pub fn record_report(&mut self, node: NodeId, report: Report) {
        self.service.record_report(node, report);
    }

    pub fn record_counts(&mut self, counts: Vec<ReportedCounts>) {
        self.service.record_counts(counts);
    }

    pub fn is_at_rest(&self) -> bool {
        self.service.is_at_rest()
    }

    pub fn resumed(&self) -> bool {
        self.progress.resumed
    }

    pub fn settled(&self, now: Time) -> bool {
        let facts = &self.facts;
        facts.delayed_sequenced >= facts.delayed
            && facts.get_healthy_nodes().iter().all(|node| facts.logs.count(node) >= self.no_lost_message.needed())
            && has_converged(now, facts)
    }

    pub fn finish(mut self, at: Time) -> (Cast, Verdicts, Measures) {
        let checks = &mut self;
        each_checker!(checks.finish(at));
        self.outage_meter.finish(at, &self.facts);
        let (outage_start, outage) = self.outage_meter.longest;
        let measures = Measures {
            lost: self.no_lost_message.lost(),
            overlap: self.single_chosen.longest_overlap,
            outage,
            outages: self.outage_meter.outages,
            costs: self.ledger.finish(at, &self.facts),
            ..self.meter.finish()
        };
        budget::check_budget(&self.facts, &measures, outage_start, at, &mut self.verdicts);
        (self.facts.cast, self.verdicts, measures)
    }
}
