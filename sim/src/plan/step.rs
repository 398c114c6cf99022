//! When something happens.

use std::time::Duration;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::{Action, Target, span};

/// One fault, or one thing that an operator does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// When it happens or, with an event, when the simulator starts to look out for that.
    #[serde(with = "span")]
    pub at: Duration,
    /// A step whose event has not come by the plan's duration never happens.
    pub on: Option<Event>,
    pub action: Action,
    /// When it is undone, counted from when it happened. Without this, and at the latest, a fault is undone at the
    /// plan's duration. An operator's edit stays.
    #[serde(default, rename = "for", with = "span::optional")]
    pub lasts: Option<Duration>,
}

impl Step {
    pub fn at(at: Duration, action: Action) -> Self {
        Self { at, on: None, action, lasts: None }
    }

    #[must_use]
    pub fn lasting(self, lasts: Duration) -> Self {
        Self { lasts: Some(lasts), ..self }
    }

    /// The action's targets, then the event's sender.
    pub fn list_targets_mut(&mut self) -> Vec<&mut Target> {
        let mut targets = self.action.targets_mut();
        targets.extend(self.on.iter_mut().flat_map(|event| &mut event.sender));
        targets
    }
}

/// What triggers a step: the `nth` occurrence from the step's time on that passes every filter.
///
/// With no delay, an action on requests or replies that is aimed at [`Target::Trigger`] hits the triggering round trip.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Event {
    /// `phase`, `command`, `key` and `side` apply only to [`EventKind::RoundTrip`].
    #[serde(rename = "event")]
    pub kind: EventKind,
    /// Counting starts with the first round trip of such a phase. `None` counts every round trip.
    pub phase: Option<Phase>,
    /// Only occurrences at these nodes.
    pub sender: Option<Target>,
    /// Only round trips that hold this command, in upper case.
    pub command: Option<String>,
    /// Only round trips in which a command (that command, if one is given) names a key that starts like this.
    pub key: Option<String>,
    /// Counts from 1.
    pub nth: u32,
    pub side: Side,
    /// How long after the event the step happens.
    #[serde(with = "span")]
    pub delay: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// A node sends a request to Redis.
    #[default]
    RoundTrip,
    /// A node starts to answer "chosen".
    Chosen,
}

impl Default for Event {
    /// The very next round trip.
    fn default() -> Self {
        Self {
            kind: EventKind::RoundTrip,
            phase: None,
            sender: None,
            command: None,
            key: None,
            nth: 1,
            side: Side::Before,
            delay: Duration::ZERO,
        }
    }
}

impl Event {
    pub fn round_trip(phase: Phase, nth: u32, side: Side) -> Self {
        Self { phase: Some(phase), nth, side, ..Self::default() }
    }

    /// The next time that a node starts to answer "chosen".
    pub fn chosen() -> Self {
        Self { kind: EventKind::Chosen, ..Self::default() }
    }
}

/// Not derived, because whether `side` is written depends on `kind`.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_round_trip = self.kind == EventKind::RoundTrip;
        let mut table = serializer.serialize_map(None)?;
        serialize_if_some(&mut table, "event", (!is_round_trip).then_some(self.kind))?;
        serialize_if_some(&mut table, "phase", self.phase)?;
        serialize_if_some(&mut table, "sender", self.sender.as_ref())?;
        serialize_if_some(&mut table, "command", self.command.as_ref())?;
        serialize_if_some(&mut table, "key", self.key.as_ref())?;
        serialize_if_some(&mut table, "nth", (self.nth != 1).then_some(self.nth))?;
        serialize_if_some(&mut table, "side", is_round_trip.then_some(self.side))?;
        serialize_if_some(&mut table, "delay", (!self.delay.is_zero()).then_some(span::Span(self.delay)))?;
        table.end()
    }
}

fn serialize_if_some<M: SerializeMap>(table: &mut M, key: &str, value: Option<impl Serialize>) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| table.serialize_entry(key, &value))
}

/// What the cluster is in the middle of, as an outsider can tell.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// The leader is writing a message.
    Commit,
    /// A live leader is passing the lock on.
    Handoff,
    /// A node is taking a lock that nobody holds.
    Takeover,
    /// Redis has lost data or changed identity, and nobody leads again yet.
    Recovery,
    /// The cluster is moving to another Redis.
    Switch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// The request has been sent, and Redis has yet to apply it.
    #[default]
    Before,
    /// Redis has applied it, and the reply has yet to arrive.
    After,
}
