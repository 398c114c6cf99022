//! The latest value of an order to one task.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use futures::task::AtomicWaker;

#[derive(Default)]
pub(super) struct Slot<T> {
    value: Mutex<T>,
    is_changed: AtomicBool,
    waker: AtomicWaker,
}

impl<T: Clone + PartialEq> Slot<T> {
    /// A change made through the guard wakes no task.
    pub fn lock_value(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_value(&self, value: T) {
        let mut current = self.lock_value();
        if *current != value {
            *current = value;
            drop(current);
            self.wake_reader();
        }
    }

    pub fn wake_reader(&self) {
        self.is_changed.store(true, Ordering::Release);
        self.waker.wake();
    }

    /// Returns the value, and makes [`Slot::wait_for_change`] wait for a later one.
    pub fn read_value(&self) -> T {
        self.is_changed.store(false, Ordering::Release);
        self.lock_value().clone()
    }

    pub fn wait_for_change(&self) -> impl Future<Output = ()> {
        poll_fn(|context| {
            self.waker.register(context.waker());
            if self.is_changed.load(Ordering::Acquire) { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}
