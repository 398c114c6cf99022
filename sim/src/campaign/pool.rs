//! Independent pieces of work, spread over threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// One job for each core.
pub fn default_jobs() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Calls `work` on `jobs` threads at once, and gives what each returned.
pub fn on_threads<T: Send>(jobs: NonZeroUsize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    })
}

/// Calls `work` on `jobs` threads, each with its index. Calls `on_end` once they have all returned, or earlier if
/// `has_timed_out` returns true. In both cases it then waits for the threads.
pub(super) fn run_until<T>(
    jobs: NonZeroUsize,
    work: impl Fn(usize) + Sync,
    has_timed_out: impl Fn() -> bool,
    on_end: impl FnOnce() -> T,
) -> T {
    // Nothing is sent: the channel disconnects when the last thread ends.
    let (sender, receiver) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let spawn_thread = |(index, sender): (usize, mpsc::Sender<()>)| {
            let work = &work;
            scope.spawn(move || {
                let _sender = sender;
                work(index);
            })
        };
        let threads: Vec<_> = std::iter::repeat_n(sender, jobs.get()).enumerate().map(spawn_thread).collect();
        while receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if has_timed_out() {
                return on_end();
            }
        }
        threads.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        on_end()
    })
}

/// Converts every item, on up to `jobs` threads, keeping their order.
pub fn map<T: Sync, U: Send>(jobs: NonZeroUsize, items: &[T], convert: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let Some(useful) = NonZeroUsize::new(items.len()) else { return Vec::new() };
    let next = AtomicUsize::new(0);
    let places = || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
    let work = || places().map_while(|place| Some((place, convert(items.get(place)?)))).collect::<Vec<_>>();
    let mut converted: Vec<_> = on_threads(jobs.min(useful), work).into_iter().flatten().collect();
    converted.sort_by_key(|&(place, _)| place);
    converted.into_iter().map(|(_, item)| item).collect()
}
