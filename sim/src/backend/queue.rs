//! Items in order of time, any of which can be taken out early.
//!
//! Nearly every timer is a timeout that is dropped long before it is due. It sits at the bottom of the heap, where
//! adding and removing cost next to nothing, and the heap stays as small as the number of live items.

use super::Nanos;

const NOT_QUEUED: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Node {
    /// The due time, then the order of insertion.
    rank: u128,
    slot: usize,
}

/// A binary heap of slot numbers, each of which is in it at most once.
#[derive(Default)]
pub struct Queue {
    heap: Vec<Node>,
    positions: Vec<usize>,
    inserted: u64,
}

impl Queue {
    #[inline]
    pub fn insert(&mut self, slot: usize, due: Nanos) {
        if slot >= self.positions.len() {
            self.positions.resize(slot + 1, NOT_QUEUED);
        }
        self.inserted += 1;
        let node = Node { rank: u128::from(due) << 64 | u128::from(self.inserted), slot };
        self.heap.push(node);
        self.rise(self.heap.len() - 1, node);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(usize, Nanos)> {
        let first = *self.heap.first()?;
        self.remove(first.slot);
        Some((first.slot, (first.rank >> 64) as Nanos))
    }

    /// Does nothing if the slot has already come out.
    #[inline]
    pub fn remove(&mut self, slot: usize) {
        let mut hole = std::mem::replace(&mut self.positions[slot], NOT_QUEUED);
        if hole == NOT_QUEUED {
            return;
        }
        let Some(last) = self.heap.pop().filter(|last| last.slot != slot) else { return };
        // The last node nearly always belongs at the bottom, so the hole goes all the way down first.
        loop {
            let left = 2 * hole + 1;
            let child = match self.heap.get(left..) {
                Some([first, second, ..]) => left + usize::from(second.rank < first.rank),
                Some([_]) => left,
                _ => break,
            };
            self.place(hole, self.heap[child]);
            hole = child;
        }
        self.rise(hole, last);
    }

    #[inline]
    fn rise(&mut self, mut hole: usize, node: Node) {
        while hole > 0 && node.rank < self.heap[(hole - 1) / 2].rank {
            self.place(hole, self.heap[(hole - 1) / 2]);
            hole = (hole - 1) / 2;
        }
        self.place(hole, node);
    }

    #[inline]
    fn place(&mut self, position: usize, node: Node) {
        self.heap[position] = node;
        self.positions[node.slot] = position;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn agrees_with_a_sorted_list(steps in prop::collection::vec((0..4u8, 0..20u64), 0..200)) {
            let (mut queue, mut list) = (Queue::default(), Vec::new());
            for (slot, (step, number)) in steps.into_iter().enumerate() {
                match step {
                    0 if !list.is_empty() => prop_assert_eq!(queue.pop(), Some(list.remove(0))),
                    1 if !list.is_empty() => queue.remove(list.remove(number as usize % list.len()).0),
                    _ => {
                        queue.insert(slot, number);
                        list.insert(list.partition_point(|&(_, due)| due <= number), (slot, number));
                    }
                }
            }
            prop_assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<Vec<_>>(), list);
        }
    }
}
