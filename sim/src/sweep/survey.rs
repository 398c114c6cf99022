//! The undisturbed run of a stage, and the round trips in it that a sweep aims at.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Depth, Stage};
use crate::campaign::Setup;
use crate::history::{self, Judged, Keep, NodeId, Time};
use crate::plan::{Event, Phase, Plan, Target};
use crate::world::{self, Options, SetupError, Subjects};

/// A cluster has booted after this long and a few polls.
const BOOT: Duration = Duration::from_secs(1);
const BOOT_POLLS: u32 = 6;
/// By how much a long fault outlasts the subject's progress bound, so that a stall under it is judged. In a pair, of
/// which there are far more, it outlasts a takeover by this much.
const MARGIN: Duration = Duration::from_secs(2);
/// How many of the leader's next round trips are added to a commit or a takeover, which may take only one. They are
/// where one that a first fault disturbed is finished.
const AFTERMATH: usize = 2;

pub(super) struct Survey {
    pub plan: Plan,
    /// When the phase is set in motion.
    pub start: Duration,
    /// How long a long fault lasts.
    pub long: Duration,
    pub trips: Vec<Trip>,
}

pub(super) struct Trip {
    /// Names it by its sender's count within the phase, which other nodes' traffic cannot shift.
    pub event: Event,
    pub about: String,
}

struct Sent<'a> {
    at: Time,
    node: NodeId,
    phase: Option<Phase>,
    commands: &'a str,
}

impl Survey {
    pub fn take(stage: Stage, depth: Depth, setup: &Setup, subjects: &Subjects) -> Result<Self, SetupError> {
        let (mut plan, overrides) = (Plan::default(), &setup.overrides);
        plan.subject = overrides.subject.clone().unwrap_or(plan.subject);
        plan.budget.max_outage = overrides.max_outage;
        if let Some(config) = &overrides.config {
            (plan.config, plan.signing) = (config.options.clone(), config.signing);
        }
        let node = &plan.nodes[0];
        let config = plan.config(node).map_err(|source| SetupError::Config { node: node.name.clone(), source })?;
        let bound = subjects.get(&plan.subject).map(|profile| (profile.progress_bound)(&config));
        let (start, stall) = (BOOT + config.update_interval * BOOT_POLLS, bound.unwrap_or_default() + MARGIN);
        // A switch begins by restarting every node.
        plan.duration = start + (stall + config.safe_shutdown_delay) * plan.nodes.len() as u32;
        let options = Options { keep: Keep::Everything, stop_at: Some(Time::ZERO + plan.duration), ..setup.options() };
        let staged = |stage: Stage| {
            let mut plan = plan.clone();
            stage.set(&mut plan, start);
            world::run(&plan, subjects, options).map(|run| (plan, run.judged))
        };
        let long = match depth {
            Depth::Singly => stall,
            Depth::Pairs => takeover_time(&staged(Stage::Takeover)?.1, start).map_or(stall, |time| time + MARGIN),
        };

        let (mut plan, run) = staged(stage)?;
        let sent = sent_since(&run, Time::ZERO + start);
        let chosen = in_phase(&sent, stage.phase(), depth);
        let over = chosen.last().map_or(start, |&last| Duration::from_secs((sent[last].at - Time::ZERO).as_secs()));
        plan.duration = over + long + MARGIN;
        let trips = chosen.into_iter().map(|place| trip(&run, &sent[..=place], stage.phase())).collect();
        Ok(Self { plan, start, long, trips })
    }
}

/// In whole seconds, how long after `start` a node first tries to take over.
fn takeover_time(run: &Judged, start: Duration) -> Option<Duration> {
    let start = Time::ZERO + start;
    let first = sent_since(run, start).into_iter().find(|trip| trip.phase == Some(Phase::Takeover))?;
    Some(Duration::from_secs((first.at - start).as_secs_f64().round() as u64))
}

fn sent_since(run: &Judged, start: Time) -> Vec<Sent<'_>> {
    let later = run.events.iter().filter(|(at, _)| *at >= start);
    let trips = later.filter_map(|(at, event)| match *event {
        history::Event::RoundTrip { node, phase, ref commands } => {
            Some(Sent { at: *at, node, phase, commands: &commands.0 })
        }
        _ => None,
    });
    trips.collect()
}

/// The places of the phase's round trips. Commits go on all the time, so the first stands for them.
fn in_phase(sent: &[Sent], phase: Phase, depth: Depth) -> Vec<usize> {
    let is_in = |place: &usize| sent[*place].phase == Some(phase);
    let by_same_node = |from: usize| (from..sent.len()).filter(move |&place| sent[place].node == sent[from].node);
    let mut places: Vec<_> = match (0..sent.len()).find(is_in) {
        Some(first) if phase == Phase::Commit => by_same_node(first).take_while(is_in).collect(),
        _ => (0..sent.len()).filter(is_in).collect(),
    };
    if let Some(&last) = places.last().filter(|_| matches!(phase, Phase::Commit | Phase::Takeover)) {
        places.extend(by_same_node(last).skip(1).take(AFTERMATH));
    }
    // A waiting node polls dozens of times, and pairs grow with the square of that.
    let mut polls = BTreeSet::new();
    let mut is_new =
        |trip: &Sent<'_>| trip.commands.contains("EXEC") || polls.insert((trip.node, trip.commands.to_owned()));
    places.retain(|&place| depth == Depth::Singly || is_new(&sent[place]));
    places
}

/// The last of `sent`.
fn trip(run: &Judged, sent: &[Sent], phase: Phase) -> Trip {
    let this = &sent[sent.len() - 1];
    let its_own = sent.iter().filter(|earlier| earlier.node == this.node);
    let nth = its_own.skip_while(|earlier| earlier.phase != Some(phase)).count() as u32;
    let name = run.cast.name(this.node);
    let event = Event { phase: Some(phase), sender: Some(Target::Node(name.to_owned())), nth, ..Event::default() };
    Trip { event, about: format!("{} {name}: {}", this.at, this.commands) }
}
