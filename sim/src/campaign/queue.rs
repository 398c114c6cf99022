//! The seeds that have yet to run, and the order in which scenarios get them.

use std::collections::VecDeque;
use std::time::Duration;

use super::Seeds;

/// Under a time limit, open-ended scenarios get at least this many times the runs and the time of the others.
const OPEN_ENDED_WEIGHT: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub scenario: usize,
    pub seed: u64,
    pub is_first: bool,
}

/// The seeds of one scenario that one shard runs.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub seeds: Seeds,
    /// How many of them run even after the time limit.
    pub required_count: u64,
    /// Whether it has a time limit, and each seed draws a new plan.
    pub is_open_ended: bool,
}

/// Scenarios that are scheduled round-robin.
#[derive(Default)]
struct Group {
    scenarios: VecDeque<usize>,
    run_count: u64,
    elapsed: Duration,
}

/// Each scenario's seeds are taken in order, so the taken seeds have no gaps.
pub(super) struct Queue {
    shares: Vec<Share>,
    taken_counts: Vec<u64>,
    /// Indexed by [`Share::is_open_ended`].
    groups: [Group; 2],
    time_limit: Option<Duration>,
}

impl Queue {
    pub fn new(shares: Vec<Share>, time_limit: Option<Duration>) -> Self {
        let mut groups = <[Group; 2]>::default();
        for (index, share) in shares.iter().enumerate().filter(|(_, share)| share.seeds.count > 0) {
            groups[usize::from(share.is_open_ended)].scenarios.push_back(index);
        }
        Self { taken_counts: vec![0; shares.len()], shares, groups, time_limit }
    }

    /// `elapsed` is the time since the start of the campaign.
    pub fn take_ticket(&mut self, elapsed: Duration) -> Option<Ticket> {
        if self.time_limit.take_if(|limit| elapsed >= *limit).is_some() {
            self.drop_optional_seeds();
        }
        let group = &mut self.groups[usize::from(self.is_open_ended_next())];
        let scenario = group.scenarios.pop_front()?;
        let (seeds, taken_count) = (self.shares[scenario].seeds, &mut self.taken_counts[scenario]);
        let ticket = Ticket { scenario, seed: seeds.nth(*taken_count)?, is_first: *taken_count == 0 };
        *taken_count += 1;
        group.run_count += 1;
        if *taken_count < seeds.count {
            group.scenarios.push_back(scenario);
        }
        Some(ticket)
    }

    pub fn record_duration(&mut self, ticket: Ticket, duration: Duration) {
        self.groups[usize::from(self.shares[ticket.scenario].is_open_ended)].elapsed += duration;
    }

    fn is_open_ended_next(&self) -> bool {
        let [scripted, open_ended] = &self.groups;
        let is_behind = open_ended.run_count < scripted.run_count * u64::from(OPEN_ENDED_WEIGHT)
            || open_ended.elapsed < scripted.elapsed * OPEN_ENDED_WEIGHT;
        !open_ended.scenarios.is_empty() && (is_behind || scripted.scenarios.is_empty())
    }

    fn drop_optional_seeds(&mut self) {
        self.shares.iter_mut().for_each(|share| share.seeds.count = share.required_count);
        for group in &mut self.groups {
            group.scenarios.retain(|&index| self.taken_counts[index] < self.shares[index].seeds.count);
        }
    }

    pub fn close(&mut self) {
        self.groups.iter_mut().for_each(|group| group.scenarios.clear());
    }

    pub fn is_empty(&self) -> bool {
        self.groups.iter().all(|group| group.scenarios.is_empty())
    }

    /// For each scenario, the seeds that have been taken.
    pub fn get_taken_seeds(&self) -> Vec<Seeds> {
        self.shares.iter().zip(&self.taken_counts).map(|(share, &count)| Seeds { count, ..share.seeds }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIME_LIMIT: Duration = Duration::from_secs(100);

    fn make_share(count: u64, required_count: u64, is_open_ended: bool) -> Share {
        Share { seeds: Seeds { first: 0, count, step: 1 }, required_count, is_open_ended }
    }

    /// Returns the run count of each share, where a run of share `index` takes `run_millis(index)`.
    fn drain_queue(shares: Vec<Share>, run_millis: impl Fn(usize) -> u64) -> Vec<u64> {
        let (mut queue, mut elapsed) = (Queue::new(shares, Some(TIME_LIMIT)), Duration::ZERO);
        while let Some(ticket) = queue.take_ticket(elapsed) {
            let duration = Duration::from_millis(run_millis(ticket.scenario));
            queue.record_duration(ticket, duration);
            elapsed += duration;
        }
        queue.get_taken_seeds().iter().map(|seeds| seeds.count).collect()
    }

    #[test]
    fn open_ended_scenario_gets_most_runs_and_time_at_any_cost_ratio() {
        for scripted_millis in [1, 10, 200] {
            let shares = (0..28).map(|index| make_share(Seeds::MAX, 1, index == 0)).collect();
            let run_counts = drain_queue(shares, |index| if index == 0 { 10 } else { scripted_millis });
            assert!(run_counts[0] * 4 > run_counts.iter().sum::<u64>() * 3, "{run_counts:?}");
            assert!(Duration::from_millis(run_counts[0] * 10) > TIME_LIMIT * 3 / 4, "{run_counts:?}");
            assert!(run_counts.iter().all(|&count| count > 1), "{run_counts:?}");
        }
    }

    #[test]
    fn required_seeds_run_after_time_limit() {
        let shares = vec![make_share(Seeds::MAX, 1, true), make_share(32, 32, false), make_share(Seeds::MAX, 1, false)];
        assert_eq!(drain_queue(shares, |_| 1_000_000), [1, 32, 1]);
    }
}
