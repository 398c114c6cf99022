//! The stretches of time in which something was so: the common ground of stories and timelines.

use crate::history::{Actor, Change, Event, Fault, Holder, Judged, NodeId, Process, ServerId, Time};

/// A stretch of time. It is `cut` if an event ended it, rather than its own deadline or the end of the run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch<T> {
    pub from: Time,
    pub to: Time,
    pub cut: bool,
    pub what: T,
}

/// Stretches in order, of which only the last may still be open.
struct Track<T>(Vec<Stretch<T>>);

impl<T: PartialEq> Track<T> {
    /// From `at`, `what` is so until `until`, or nothing is.
    fn set(&mut self, at: Time, what: Option<T>, until: Time) {
        let what = what.filter(|_| at < until);
        if let Some(last) = self.0.last_mut().filter(|last| at <= last.to) {
            if what.as_ref() == Some(&last.what) {
                (last.to, last.cut) = (until, false);
                return;
            }
            (last.to, last.cut) = (at, last.cut || at < last.to);
        }
        self.0.extend(what.map(|what| Stretch { from: at, to: until, cut: false, what }));
    }

    fn close(mut self, end: Time) -> Vec<Stretch<T>> {
        if let Some(last) = self.0.last_mut() {
            last.to = last.to.min(end);
        }
        self.0
    }
}

/// When the node would have answered "chosen", pauses aside.
pub(super) fn claims(run: &Judged, of: NodeId) -> Vec<Stretch<()>> {
    let mut track = Track(Vec::new());
    for (at, event) in &run.events {
        match *event {
            Event::Claimed { node, until } if node == of => track.set(*at, Some(()), until),
            Event::Sampled { node, chosen, .. } if node == of => track.set(*at, chosen.then_some(()), Time::NEVER),
            Event::Process { node, state: Process::Crashed | Process::Stopped } if node == of => {
                track.set(*at, None, *at)
            }
            _ => {}
        }
    }
    track.close(run.ended)
}

/// When the node was paused, crashed or stopped.
pub(super) fn absences(run: &Judged, of: NodeId) -> Vec<Stretch<Process>> {
    let mut track = Track(Vec::new());
    track.set(Time::ZERO, Some(Process::Stopped), Time::NEVER);
    for (at, event) in &run.events {
        if let Event::Process { node, state } = *event
            && node == of
        {
            let absent = !matches!(state, Process::Started | Process::Resumed);
            track.set(*at, absent.then_some(state), Time::NEVER);
        }
    }
    track.close(run.ended).into_iter().filter(|stretch| stretch.from < stretch.to).collect()
}

/// Who held the lock on a server.
pub(super) fn locks(run: &Judged, of: ServerId) -> Vec<Stretch<Holder>> {
    let mut track = Track(Vec::new());
    for (at, event) in &run.events {
        match *event {
            Event::Applied { server, by, change: Change::Lock { holder, until } } if server == of => {
                let expired = by == Actor::Server && (holder == Holder::Nobody || until <= *at);
                if let Some(last) = track.0.last_mut().filter(|_| expired) {
                    last.to = last.to.min(*at);
                }
                track.set(*at, (holder != Holder::Nobody).then_some(holder), until);
            }
            Event::Reloaded { server } if server == of => track.set(*at, None, *at),
            _ => {}
        }
    }
    track.close(run.ended)
}

/// The faults that took effect. One that is over at once has no length.
pub(super) fn faults(run: &Judged) -> Vec<Stretch<&Fault>> {
    let mut faults = Vec::new();
    for (at, event) in &run.events {
        match event {
            Event::FaultBegan { id, fault } => {
                faults.push((id, Stretch { from: *at, to: *at, cut: false, what: &**fault }))
            }
            Event::FaultEnded { id } => {
                if let Some((_, stretch)) = faults.iter_mut().rfind(|(began, _)| *began == id) {
                    (stretch.to, stretch.cut) = (*at, true);
                }
            }
            _ => {}
        }
    }
    faults.into_iter().map(|(_, stretch)| stretch).collect()
}
