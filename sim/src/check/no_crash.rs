//! `no-panic` and `no-livelock`: no process panics, and none spins while time stands still.
//!
//! Not checked: a process that is merely busy, or one that waits for ever, which is for `progress`. Every process that
//! starts puts them to the test.

use super::{Checker, Facts, Invariant, Verdicts};
use crate::history::{Event, NodeId, Process, Time};

/// How many words of a panic's message make its cause.
const CAUSE_WORDS: usize = 6;

pub(super) struct NoCrash;

impl Checker for NoCrash {
    #[inline]
    fn observe(&mut self, at: Time, event: &Event, facts: &Facts, verdicts: &mut Verdicts) {
        let name = |node: Option<NodeId>| node.map_or("The simulation", |node| facts.cast.name(node));
        match event {
            Event::Process { state: Process::Started, .. } => {
                verdicts.exercise(Invariant::NoPanic);
                verdicts.exercise(Invariant::NoLivelock);
            }
            Event::Panicked { node, message } => verdicts
                .violate(Invariant::NoPanic, at, &cause(&message.0), || format!("{} panics: {message}", name(*node))),
            Event::Livelocked { node } => verdicts.violate(Invariant::NoLivelock, at, "time-stands-still", || {
                format!("{} keeps running while time stands still.", name(*node))
            }),
            _ => {}
        }
    }
}

/// The message's first words without its numbers, which vary from seed to seed.
fn cause(message: &str) -> String {
    let words = message.split(|letter: char| !letter.is_ascii_alphanumeric());
    let plain = words.filter(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let cause = plain.take(CAUSE_WORDS).collect::<Vec<_>>().join("-").to_lowercase();
    if cause.is_empty() { "panic".to_owned() } else { cause }
}
