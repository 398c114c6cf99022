//! Stores a run's events in bounded memory, or passes them to a sink. Checkers and the digest see every event regardless.

use super::{Cast, Change, Event, History, NodeSet, Time};

/// Holds the answer and the Redis write of each of the most messages that a scenario may send, after an eviction too.
const DEFAULT_CAPACITY: usize = 6_000_000;

/// Receives each event as it occurs, including round trips and remarks.
pub struct TraceSink {
    /// Earlier events are skipped, and their text is never formatted.
    pub start: Time,
    pub write_event: Box<WriteEvent>,
}

type WriteEvent = dyn FnMut(&Cast, Time, &Event);

pub(super) struct Retention {
    pub events: Vec<(Time, Event)>,
    /// How many evicted events a story or a timeline could have shown.
    pub omitted_count: u64,
    capacity: usize,
    sink: Option<TraceSink>,
}

/// Events of a lower priority are evicted first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Priority {
    /// No story or timeline reads it.
    Detail,
    /// Its count grows with the load or with the length of the run.
    Traffic,
    /// A fault, or a change to a process or to the cluster.
    Structure,
}

fn get_priority(event: &Event) -> Priority {
    match event {
        Event::Applied { change: Change::Invalidated(_), .. } => Priority::Structure,
        Event::Applied { change: Change::Message(_) | Change::Lock { .. }, .. }
        | Event::Answered { .. }
        | Event::Claimed { .. }
        | Event::Sampled { .. }
        | Event::Sql { .. }
        | Event::RoundTrip { .. }
        | Event::Remark { .. } => Priority::Traffic,
        Event::Applied { .. }
        | Event::Submitted { .. }
        | Event::Stored { .. }
        | Event::ReadThrough { .. }
        | Event::Delayed { .. }
        | Event::Finalized { .. }
        | Event::Probe { .. } => Priority::Detail,
        _ => Priority::Structure,
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { events: Vec::new(), omitted_count: 0, capacity: DEFAULT_CAPACITY, sink: None }
    }
}

impl Retention {
    /// Whether an event at `at` would be stored or passed on.
    #[inline]
    pub fn accepts_time(&self, at: Time) -> bool {
        self.sink.as_ref().is_none_or(|sink| at >= sink.start)
    }

    /// Frees at least a quarter of the capacity, so that eviction takes amortized constant time.
    #[cold]
    fn evict_events(&mut self, focus: Time) {
        self.evict_details();
        for priority in [Priority::Traffic, Priority::Structure] {
            self.evict_farthest(priority, self.events.len().saturating_sub(self.capacity / 4 * 3), focus);
        }
    }

    /// Each node's last `Stored` stays, because it gives the length of the node's log.
    fn evict_details(&mut self) {
        let mut last_stored = [None; NodeSet::CAPACITY];
        for (index, (_, event)) in self.events.iter().enumerate() {
            if let Event::Stored { node, .. } = event {
                last_stored[node.place()] = Some(index);
            }
        }
        let mut indexes = 0..;
        self.events.retain(|(_, event)| match (indexes.next(), event) {
            (index, Event::Stored { node, .. }) => last_stored[node.place()] == index,
            _ => get_priority(event) != Priority::Detail,
        });
    }

    /// Evicts up to `count` events of `priority`, and keeps a contiguous series of them around `focus`.
    fn evict_farthest(&mut self, priority: Priority, count: usize, focus: Time) {
        if count == 0 {
            return;
        }
        let times = self.events.iter().filter(|(_, event)| get_priority(event) == priority).map(|(at, _)| *at);
        let (total_count, focus_index) = (times.clone().count(), times.take_while(|&at| at <= focus).count());
        let evicted_count = count.min(total_count);
        let kept_count = total_count - evicted_count;
        let first_kept = focus_index.saturating_sub(kept_count / 2).min(evicted_count);
        let mut is_kept = (0..).map(|index| (first_kept..first_kept + kept_count).contains(&index));
        self.events.retain(|(_, event)| get_priority(event) != priority || is_kept.next() == Some(true));
        self.omitted_count += evicted_count as u64;
    }
}

impl History {
    /// Sets how many events are stored at most.
    pub fn set_event_capacity(&mut self, capacity: usize) {
        self.retention.capacity = capacity;
    }

    /// Passes the stored events and all later ones to `sink`, and stores none.
    pub fn set_trace_sink(&mut self, sink: TraceSink) {
        self.retention.sink = Some(sink);
        std::mem::take(&mut self.retention.events).into_iter().for_each(|(at, event)| self.retain_event(at, event));
    }

    pub(super) fn retain_event(&mut self, at: Time, event: Event) {
        let retention = &mut self.retention;
        if let Some(sink) = &mut retention.sink {
            if at >= sink.start {
                (sink.write_event)(&self.checks.facts().cast, at, &event);
            }
            return;
        }
        if retention.events.len() >= retention.capacity {
            retention.evict_events(self.checks.verdicts().violations().first().map_or(at, |first| first.at));
        }
        retention.events.push((at, event));
    }
}
