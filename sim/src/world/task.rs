//! Tasks that live, pause and die with their process, and whose panics and spinning are findings.

use std::any::Any;
use std::cell::Cell;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Once;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use baton_engine::time::Monotonic;

use super::node::Pid;
use super::state::{World, ask, finished, unless_finished, with};
use super::subjects::Running;
use super::watchdog::Halt;
use crate::backend::Timer;
use crate::history::{Event, NodeId, Time};

thread_local! {
    /// Whether a panic on this thread will be caught and reported as a finding.
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
    static PANIC_PLACE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Keeps the panics that runs report off standard error. Any other panic goes to the hook that was there before.
pub fn silence_contained_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match CONTAINED.get() {
            true => PANIC_PLACE.set(panic.location().map(describe_location)),
            false => earlier(panic),
        }));
    });
}

/// A dependency's path is cut to start at its crate, because the rest names a directory of the build machine.
fn describe_location(location: &panic::Location<'_>) -> String {
    let path = location.file();
    let crate_start = path.starts_with('/').then(|| path[..path.rfind("/src/")?].rfind('/')).flatten();
    format!("{}:{}:{}", &path[crate_start.map_or(0, |index| index + 1)..], location.line(), location.column())
}

/// Runs `work`. If it panics or spins, that is recorded and the run ends.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    CONTAINED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(false);
    result.map_err(|payload| with(|world| world.abort(&*payload))).ok()
}

impl World {
    #[inline]
    pub fn spawn_in(&self, pid: Pid, work: impl Future<Output = ()> + 'static) {
        self.backend.spawn(pid.node.place(), Box::pin(supervise(Task { pid, slot: None }, work)));
    }

    /// Starts one of the world's own tasks.
    pub fn spawn(&self, work: impl Future<Output = ()> + 'static) {
        self.spawn_in(self.operator(), work);
    }

    #[cold]
    fn abort(&mut self, payload: &(dyn Any + Send)) {
        let node = self.watchdog.current.and_then(|node| self.in_cast(node));
        match payload.downcast_ref() {
            Some(Halt::Livelock) => self.record(Event::Livelocked { node }),
            Some(Halt::CutShort(why)) => self.cut_short = Some(why.clone()),
            None => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
                let place = PANIC_PLACE.take().map(|place| format!(" (at {place})")).unwrap_or_default();
                self.record(Event::Panicked { node, message: format!("{text}{place}").into() });
            }
        }
        self.finish();
    }
}

struct Task {
    pid: Pid,
    /// Its place among its process's tasks, once it has been polled.
    slot: Option<usize>,
}

enum Turn {
    Dead,
    Paused,
    Run(Option<Rc<dyn Running>>),
}

impl Task {
    #[inline]
    fn enter(&mut self, world: &mut World, context: &Context<'_>) -> Turn {
        world.watchdog.current = Some(self.pid.node);
        world.step();
        let Some(process) = world.process_mut(self.pid) else { return Turn::Dead };
        self.slot.get_or_insert_with(|| process.tasks.insert(context.waker().clone()));
        if process.paused { Turn::Paused } else { Turn::Run(process.subject.clone()) }
    }

    /// `work` is polled with a context, and dropped without one.
    fn take_turn(&mut self, context: &mut Context<'_>, work: &mut Work<'_>) -> Poll<()> {
        let subject = match with(|world| self.enter(world, context)) {
            Turn::Dead => return work(None),
            Turn::Paused => return Poll::Pending,
            Turn::Run(subject) => subject,
        };
        let poll = work(Some(context));
        // A claim changes only while one of the process's tasks runs, so looking after each makes it exact.
        let claim = subject.map(|subject| subject.claim());
        unless_finished(|world| {
            let Some(process) = world.process_mut(self.pid) else { return };
            if let Some(slot) = self.slot.take_if(|_| poll.is_ready()) {
                process.tasks.remove(slot);
            }
            if let Some(claim) = claim.filter(|&claim| claim != process.claim) {
                process.claim = claim;
                world.restate_claim(self.pid.node);
            }
        });
        poll
    }

    fn poll(&mut self, context: &mut Context<'_>, work: &mut Work<'_>) -> Poll<()> {
        if finished() {
            return Poll::Pending;
        }
        contain(|| self.take_turn(context, work)).unwrap_or(Poll::Ready(()))
    }
}

type Work<'a> = dyn FnMut(Option<&mut Context<'_>>) -> Poll<()> + 'a;

/// The work is dropped within its last turn, so that its destructors are contained too.
async fn supervise(mut task: Task, work: impl Future<Output = ()>) {
    let mut work = pin!(Some(work));
    poll_fn(|context| {
        task.poll(context, &mut |context| {
            if let Some((running, context)) = work.as_mut().as_pin_mut().zip(context) {
                ready!(running.poll(context));
            }
            work.set(None);
            Poll::Ready(())
        })
    })
    .await;
}

#[derive(Clone, Copy)]
enum Deadline {
    True(Time),
    On(NodeId, Monotonic),
}

pub struct Sleep {
    deadline: Deadline,
    timer: Option<Timer>,
    timer_due: Time,
}

impl Sleep {
    #[inline]
    pub fn until(moment: Time) -> Self {
        Self { deadline: Deadline::True(moment), timer: None, timer_due: moment }
    }

    #[inline]
    pub fn on_clock_of(node: NodeId, deadline: Monotonic) -> Self {
        Self { deadline: Deadline::On(node, deadline), timer: None, timer_due: Time::NEVER }
    }
}

/// Sleeps in true time.
#[inline]
pub fn sleep(span: Duration) -> Sleep {
    Sleep::until(with(|world| world.now()) + span)
}

/// Looks every `interval` until `done`. Only the run's end bounds it.
pub async fn wait_for(interval: Duration, mut done: impl FnMut(&mut World) -> bool) {
    while !with(&mut done) {
        sleep(interval).await;
    }
}

impl Future for Sleep {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        ask(|world| {
            let due = match self.deadline {
                Deadline::True(moment) => moment,
                Deadline::On(node, deadline) => world.node(node).clocks.when_monotonic(deadline),
            };
            let moved = std::mem::replace(&mut self.timer_due, due) != due;
            if let Some(stale) = self.timer.take_if(|_| moved) {
                world.backend.release(stale);
            }
            if due == Time::NEVER { Poll::Pending } else { world.backend.poll_sleep(&mut self.timer, due.0, context) }
        })
    }
}

impl Drop for Sleep {
    #[inline]
    fn drop(&mut self) {
        if let Some(timer) = self.timer {
            unless_finished(|world| world.backend.release(timer));
        }
    }
}
