//! Steps that wait: those with an event, and those that lose or delay a round trip.

use std::rc::Rc;
use std::time::Duration;

use baton_engine::config::duration;

use super::Cue;
use crate::history::{Keep, NodeId, NodeSet};
use crate::plan::{Event, EventKind, Phase, Side, Target};
use crate::world::net::{ChannelId, Far, Way};
use crate::world::redis::{Commands, commands};
use crate::world::state::{World, with};
use crate::world::task::sleep;

/// A step whose event has yet to come.
pub struct PendingTrigger {
    step: usize,
    /// Zero until the phase has begun.
    match_count: u32,
    /// Once the event has come, if the step waits for Redis to apply the request.
    cue: Option<Cue>,
}

/// Drops the next request or reply that matches `nodes` and `command`, or delays it by `delay`.
pub struct Trap {
    pub step: usize,
    pub nodes: NodeSet,
    pub command: Option<String>,
    pub way: Way,
    /// `None` loses it.
    pub delay: Option<Duration>,
}

impl World {
    pub(super) fn register_trigger(&mut self, step: usize, kind: EventKind) {
        if self.script.over {
            return;
        }
        let triggers = match kind {
            EventKind::RoundTrip => &mut self.script.round_trip_triggers,
            EventKind::Chosen => &mut self.script.chosen_triggers,
        };
        triggers.push(PendingTrigger { step, match_count: 0, cue: None });
    }

    /// Call each time `node` goes from not chosen to chosen.
    ///
    /// The caller may be in the node's own task or in [`World::reconcile`], so a triggered step gets a task of its own.
    pub fn notify_chosen(&mut self, node: NodeId) {
        self.script.leaders.record_chosen(node);
        self.record_leader_style(node);
        self.record_nitro_followers();
        let mut triggers = std::mem::take(&mut self.script.chosen_triggers);
        triggers.retain_mut(|trigger| {
            let event = self.plan.steps[trigger.step].on.as_ref().expect("a pending trigger's step has an event");
            trigger.match_count += u32::from(self.matches_sender(event, node));
            let is_due = trigger.match_count >= event.nth.max(1);
            if is_due {
                self.schedule_step(Cue { step: trigger.step, sender: Some(node), phase: None }, event.delay);
            }
            !is_due
        });
        self.script.chosen_triggers = triggers;
    }

    fn matches_sender(&self, event: &Event, sender: NodeId) -> bool {
        let matches = |target: &Target| *target == Target::Any || self.ends(target, Some(sender)).contains(sender);
        event.sender.as_ref().is_none_or(|filter| filter.list_members().iter().any(matches))
    }

    /// A request has come to the far end of its link.
    #[inline]
    pub fn notice_request(&mut self, id: ChannelId, request: &[u8]) {
        if self.options.keep == Keep::Everything
            || !self.script.round_trip_triggers.is_empty()
            || !self.script.traps.is_empty()
        {
            self.examine_request(id, commands(request));
        }
    }

    /// Redis has applied a request, and has yet to send the reply.
    #[inline]
    pub fn notice_reply(&mut self, id: ChannelId, request: &[u8]) {
        if !self.script.round_trip_triggers.is_empty() || !self.script.traps.is_empty() {
            self.examine_reply(id, commands(request));
        }
    }

    fn redis_client(&self, id: ChannelId) -> Option<NodeId> {
        let channel = self.network.channels.get(id).filter(|channel| matches!(channel.far, Far::Redis { .. }))?;
        self.in_cast(channel.client)
    }

    fn examine_request(&mut self, id: ChannelId, request: Commands<'_>) {
        let Some(sender) = self.redis_client(id) else { return };
        let phase = self.phase_of(sender, request);
        self.history.round_trip(self.now(), sender, phase, || request.outline());
        let plan = Rc::clone(&self.plan);
        let mut due = Vec::new();
        for mut trigger in std::mem::take(&mut self.script.round_trip_triggers) {
            let event = plan.steps[trigger.step].on.as_ref().expect("a pending trigger's step has an event");
            let cue = Cue { step: trigger.step, sender: Some(sender), phase };
            if trigger.cue.is_none() && self.completes(&mut trigger, event, sender, phase, request) {
                if event.side == Side::Before {
                    due.push(cue);
                    continue;
                }
                trigger.cue = Some(cue);
                self.network.channels[id].steps_after.push(cue.step);
            }
            self.script.round_trip_triggers.push(trigger);
        }
        due.into_iter().for_each(|cue| self.fire_trigger(cue));
        self.spring_traps(id, sender, Way::Up, request);
    }

    /// Counts a round trip if it passes the event's filters, and says whether it is the one.
    fn completes(
        &self,
        trigger: &mut PendingTrigger,
        event: &Event,
        sender: NodeId,
        phase: Option<Phase>,
        request: Commands<'_>,
    ) -> bool {
        let passes = (trigger.match_count > 0 || event.phase.is_none() || event.phase == phase)
            && self.matches_sender(event, sender)
            && request.hold(event.command.as_deref(), event.key.as_ref().map(String::as_bytes));
        trigger.match_count += u32::from(passes);
        passes && trigger.match_count >= event.nth
    }

    fn examine_reply(&mut self, id: ChannelId, request: Commands<'_>) {
        let Some(sender) = self.redis_client(id) else { return };
        let steps = std::mem::take(&mut self.network.channels[id].steps_after);
        let due: Vec<_> =
            self.script.round_trip_triggers.extract_if(.., |trigger| steps.contains(&trigger.step)).collect();
        due.into_iter().filter_map(|trigger| trigger.cue).for_each(|cue| self.fire_trigger(cue));
        self.spring_traps(id, sender, Way::Down, request);
    }

    fn fire_trigger(&mut self, cue: Cue) {
        match self.plan.steps[cue.step].on.as_ref().map(|event| event.delay).unwrap_or_default() {
            Duration::ZERO => self.happen(cue),
            delay => self.schedule_step(cue, delay),
        }
    }

    fn schedule_step(&self, cue: Cue, delay: Duration) {
        self.spawn(async move {
            sleep(delay).await;
            with(|world| world.happen(Cue { phase: world.phase(), ..cue }));
        });
    }

    fn spring_traps(&mut self, id: ChannelId, sender: NodeId, way: Way, request: Commands<'_>) {
        let catches = |trap: &mut Trap| {
            trap.way == way && trap.nodes.contains(sender) && request.hold(trap.command.as_deref(), None)
        };
        for trap in self.script.traps.extract_if(.., catches).collect::<Vec<_>>() {
            let what = if way == Way::Up { "its request" } else { "the reply to" };
            let clause = match trap.delay {
                None => format!("loses {what} {}", request.names()),
                Some(by) => format!("has {what} {} delayed by {}", request.names(), duration::format(by)),
            };
            let cue = Cue { step: trap.step, sender: Some(sender), phase: self.phase_of(sender, request) };
            self.struck(cue, [sender].into_iter().collect(), clause);
            match trap.delay {
                None => self.lose(id, way),
                Some(by) => self.delay(id, way, by),
            }
        }
    }
}
