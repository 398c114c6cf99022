//! Remembers the latest hashes and signers of a run, since every node checks the same signatures.

use baton_engine::signing::{Address, Arithmetic};
use xxhash_rust::xxh3::xxh3_64;

use super::state::with;

/// Enough for the messages of one poll, and few enough to stay in the processor's cache.
const SLOTS: usize = 256;
const LONGEST_INPUT: usize = 16 << 10;

pub const REMEMBERING: Arithmetic = Arithmetic {
    keccak: |key, parts| with(|world| world.memos.hashes.get(key, parts, || (Arithmetic::PLAIN.keccak)(key, parts))),
    recover: |signature, hash| {
        with(|world| world.memos.signers.get(signature, &[&hash], || (Arithmetic::PLAIN.recover)(signature, hash)))
    },
};

#[derive(Default)]
pub struct Memos {
    hashes: Memo<[u8; 32]>,
    signers: Memo<Option<Address>>,
}

/// Inputs are compared whole, so an answer is never another input's.
#[derive(Default)]
struct Memo<T> {
    slots: Vec<(Vec<u8>, Option<T>)>,
    input: Vec<u8>,
}

impl<T: Copy> Memo<T> {
    /// `work` must depend on nothing but `first` and `rest`, joined.
    fn get(&mut self, first: &[u8], rest: &[&[u8]], work: impl FnOnce() -> T) -> T {
        if rest.iter().any(|part| part.len() > LONGEST_INPUT) {
            return work();
        }
        first.clone_into(&mut self.input);
        rest.iter().for_each(|part| self.input.extend_from_slice(part));
        self.slots.resize(SLOTS, (Vec::new(), None));
        let (input, answer) = &mut self.slots[xxh3_64(&self.input) as usize % SLOTS];
        if *input != self.input {
            std::mem::swap(input, &mut self.input);
            *answer = None;
        }
        *answer.get_or_insert_with(work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_reused_for_the_same_input_alone() {
        let mut memo = Memo::default();
        for number in (0..4 * SLOTS).chain(0..4 * SLOTS) {
            let digits = number.to_be_bytes();
            assert_eq!(memo.get(b"key", &[&digits], || number), number);
            assert_eq!(memo.get(b"key", &[&digits], || unreachable!()), number);
            assert_eq!(memo.get(b"other", &[&digits], || !number), !number);
        }
    }
}
