//! A single-threaded executor that jumps from event to event.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures::future::LocalBoxFuture;
use slab::Slab;

use super::queue::Queue;
use super::{Backend, Driver, Machine, Nanos, Packet, Timer};

thread_local! {
    /// A waker must be `Send`, so it reaches the executor through its thread.
    static READY: RefCell<Ready> = const { RefCell::new(Ready { order: VecDeque::new(), queued: Vec::new() }) };
}

struct Ready {
    order: VecDeque<usize>,
    queued: Vec<bool>,
}

impl Ready {
    #[inline]
    fn push(&mut self, task: usize) {
        if let Some(queued @ false) = self.queued.get_mut(task) {
            *queued = true;
            self.order.push_back(task);
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        let task = self.order.pop_front()?;
        self.queued[task] = false;
        Some(task)
    }
}

/// Wakes whichever task holds a slot. A waker that outlives its task causes a harmless extra poll of the next.
struct SlotWaker(usize);

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        READY.with_borrow_mut(|ready| ready.push(self.0));
    }
}

struct Task {
    future: LocalBoxFuture<'static, ()>,
    waker: Waker,
}

#[derive(Default)]
struct Tasks {
    /// Empty while free, and while the task is being polled.
    slots: Vec<Option<Task>>,
    free: Vec<(usize, Waker)>,
}

enum Event {
    /// The usual timer, which wakes a task with no need to copy its waker.
    WakeTask(usize),
    Wake(Waker),
    Deliver(Packet),
}

#[derive(Default)]
struct Events {
    queue: Queue,
    slots: Slab<Event>,
}

impl Events {
    #[inline]
    fn add(&mut self, due: Nanos, event: Event) -> usize {
        let slot = self.slots.insert(event);
        self.queue.insert(slot, due);
        slot
    }
}

/// The default backend. One runs on a thread at a time.
#[derive(Default)]
pub struct Fast {
    now: Cell<Nanos>,
    tasks: RefCell<Tasks>,
    /// The slot of the task that is being polled, and the address of its waker.
    polling: Cell<(usize, usize)>,
    events: RefCell<Events>,
}

impl Fast {
    fn poll(&self, slot: usize) {
        let Some(mut task) = self.tasks.borrow_mut().slots[slot].take() else { return };
        self.polling.set((slot, task.waker.data().addr()));
        if task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending() {
            self.tasks.borrow_mut().slots[slot] = Some(task);
        } else {
            self.tasks.borrow_mut().free.push((slot, task.waker));
        }
    }

    /// Moves to the next event. False if there is none.
    fn advance(&self, deliver: fn(Packet)) -> bool {
        let mut events = self.events.borrow_mut();
        let Some((slot, due)) = events.queue.pop() else { return false };
        self.now.set(due.max(self.now.get()));
        match &mut events.slots[slot] {
            Event::WakeTask(task) => READY.with_borrow_mut(|ready| ready.push(*task)),
            Event::Wake(waker) => waker.wake_by_ref(),
            Event::Deliver(packet) => {
                let packet = std::mem::take(packet);
                events.slots.remove(slot);
                drop(events);
                deliver(packet);
            }
        }
        true
    }
}

impl Backend for Fast {
    fn now(&self) -> Nanos {
        self.now.get()
    }

    fn spawn(&self, _machine: Machine, future: LocalBoxFuture<'static, ()>) {
        let mut tasks = self.tasks.borrow_mut();
        let (slot, waker) = tasks.free.pop().unwrap_or_else(|| {
            let slot = tasks.slots.len();
            if slot == 0 {
                READY.set(Ready { order: VecDeque::new(), queued: Vec::new() });
            }
            tasks.slots.push(None);
            READY.with_borrow_mut(|ready| ready.queued.push(false));
            (slot, Waker::from(Arc::new(SlotWaker(slot))))
        });
        waker.wake_by_ref();
        tasks.slots[slot] = Some(Task { future, waker });
    }

    fn poll_sleep(&self, timer: &mut Option<Timer>, due: Nanos, context: &mut Context<'_>) -> Poll<()> {
        if due <= self.now.get() {
            return Poll::Ready(());
        }
        let event = match self.polling.get() {
            (task, waker) if waker == context.waker().data().addr() => Event::WakeTask(task),
            _ => Event::Wake(context.waker().clone()),
        };
        let mut events = self.events.borrow_mut();
        match *timer {
            None => *timer = Some(Timer(events.add(due, event))),
            Some(Timer(slot)) => events.slots[slot] = event,
        }
        Poll::Pending
    }

    fn release(&self, Timer(slot): Timer) {
        let mut events = self.events.borrow_mut();
        events.queue.remove(slot);
        events.slots.remove(slot);
    }

    fn send(&self, _from: Machine, _to: Machine, due: Nanos, packet: Packet) {
        self.events.borrow_mut().add(due, Event::Deliver(packet));
    }

    fn run(self: Rc<Self>, driver: Driver) {
        while !(driver.finished)() {
            match READY.with_borrow_mut(Ready::pop) {
                Some(slot) => self.poll(slot),
                None if self.advance(driver.deliver) => {}
                None => break,
            }
        }
        drop(self.tasks.take());
        READY.set(Ready { order: VecDeque::new(), queued: Vec::new() });
    }
}
