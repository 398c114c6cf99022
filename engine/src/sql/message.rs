//! Writes as the payload of a message: a mark, a version, a nonce, and then one [`Stamped`] write after another.

use bytes::Bytes;

use super::{Write, WriteId};
use crate::time::Wall;

const MARK: &[u8] = b"baton-sql\0";
const VERSION: u8 = 1;
const NONCE_BYTES: usize = 8;

/// Where a write's time and random functions get their values. Its author draws it once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub time: Wall,
    pub seed: [u8; 16],
}

/// A write as the log and the outbox hold it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamped {
    pub write: Write,
    pub stamp: Stamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Another user's, which takes an index and does nothing.
    Foreign,
    /// It bears the mark, but cannot be read for this reason.
    Malformed(&'static str),
    Writes(Vec<Stamped>),
}

/// The start of a payload. The nonce tells one attempt at sending the same writes from the next.
pub fn header(nonce: u64) -> Vec<u8> {
    [MARK, &[VERSION], &nonce.to_le_bytes()].concat()
}

pub fn decode(payload: Bytes) -> Payload {
    match payload.strip_prefix(MARK) {
        None => Payload::Foreign,
        Some([VERSION, ..]) => {
            writes(&payload).map_or(Payload::Malformed("the message is not well formed"), Payload::Writes)
        }
        // Halting instead would let anyone who can submit a message stop every replica.
        Some(_) => Payload::Malformed("the message is in a format that this version does not know"),
    }
}

fn writes(payload: &Bytes) -> Option<Vec<Stamped>> {
    let mut rest = payload.get(MARK.len() + 1 + NONCE_BYTES..)?;
    let mut writes = Vec::new();
    while !rest.is_empty() {
        writes.push(Stamped::take(payload, &mut rest)?);
    }
    Some(writes)
}

impl Stamped {
    /// The id, the time, the seed and the length of the body.
    const HEAD_BYTES: usize = 32 + 8 + 16 + 4;

    pub fn encoded_len(&self) -> usize {
        Self::HEAD_BYTES + self.write.body.len()
    }

    pub fn encode(&self, into: &mut Vec<u8>) {
        into.extend_from_slice(&self.write.id.0);
        into.extend_from_slice(&self.stamp.time.0.to_le_bytes());
        into.extend_from_slice(&self.stamp.seed);
        into.extend_from_slice(&(self.write.body.len() as u32).to_le_bytes());
        into.extend_from_slice(&self.write.body);
    }

    pub(super) fn decode(bytes: &Bytes) -> Option<Self> {
        Self::take(bytes, &mut &bytes[..])
    }

    /// Reads one from the front of `rest`, which lies within `whole`.
    fn take(whole: &Bytes, rest: &mut &[u8]) -> Option<Self> {
        let id = WriteId(take_array(rest)?);
        let stamp = Stamp { time: Wall(i64::from_le_bytes(take_array(rest)?)), seed: take_array(rest)? };
        let length = u32::from_le_bytes(take_array(rest)?) as usize;
        let body = whole.slice_ref(rest.split_off(..length)?);
        Some(Self { write: Write { id, body }, stamp })
    }
}

fn take_array<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}
