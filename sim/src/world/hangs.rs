//! Notices, from another thread, a subject that never gives control back. A run cannot see that from inside, nor end it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::plan::Plan;

static THREADS: Mutex<Vec<Weak<Mutex<Option<Pulse>>>>> = Mutex::new(Vec::new());

thread_local! {
    static PULSE: Arc<Mutex<Option<Pulse>>> = {
        let pulse = Arc::default();
        let mut threads = lock(&THREADS);
        threads.retain(|thread| thread.strong_count() > 0);
        threads.push(Arc::downgrade(&pulse));
        pulse
    };
}

/// A run that is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hung {
    pub subject: String,
    pub seed: u64,
}

struct Pulse {
    run: Hung,
    has_beaten: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says what this thread runs from now on.
pub(super) fn announce(plan: Option<&Plan>) {
    let run = plan.map(|plan| Hung { subject: plan.subject.clone(), seed: plan.seed });
    PULSE.with(|pulse| *lock(pulse) = run.map(|run| Pulse { run, has_beaten: true }));
}

pub(super) fn beat() {
    PULSE.with(|pulse| lock(pulse).iter_mut().for_each(|pulse| pulse.has_beaten = true));
}

/// The runs, on any thread, that have shown no sign of life since the last call. A sound one shows some many times a
/// second.
pub fn hung_runs() -> Vec<Hung> {
    let silent = |pulse: &mut Pulse| (!std::mem::take(&mut pulse.has_beaten)).then(|| pulse.run.clone());
    lock(&THREADS).iter().filter_map(|thread| silent(lock(&*thread.upgrade()?).as_mut()?)).collect()
}
