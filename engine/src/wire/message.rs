//! Making and reading messages. The common shape, a sequenced payload, is handled without a JSON parser.

use base64_simd::STANDARD;

use super::model::word;
pub use super::model::{BatchDataTokens, Header, Incoming, Message, RequestId, Wei};
use crate::log::Entry;
use crate::time::Wall;

const BEFORE_TIMESTAMP: &[u8] =
    br#"{"message":{"header":{"kind":3,"sender":"0xa4b000000000000000000073657175656e636572","blockNumber":0,"timestamp":"#;
const BEFORE_PAYLOAD: &[u8] = br#","requestId":null,"baseFeeL1":null},"l2Msg":""#;
const AFTER_PAYLOAD: &[u8] = br#""}"#;
const BEFORE_DELAYED_READ: &[u8] = br#","delayedMessagesRead":"#;

/// The id of Nitro's development chain.
const CHAIN_ID: u64 = 412_346;

/// A client's payload as the sequencer would wrap it.
pub fn sequenced(payload: &[u8], delayed_read: u64, now: Wall) -> Entry {
    let (mut timestamp, mut read) = (itoa::Buffer::new(), itoa::Buffer::new());
    let head = [BEFORE_TIMESTAMP, timestamp.format(now.unix_seconds()).as_bytes(), BEFORE_PAYLOAD];
    let tail = [AFTER_PAYLOAD, BEFORE_DELAYED_READ, read.format(delayed_read).as_bytes(), b"}"];
    let frame: usize = head.iter().chain(&tail).map(|part| part.len()).sum();
    // `Bytes` takes over a full vector without allocating again.
    let mut json = Vec::with_capacity(frame + STANDARD.encoded_length(payload.len()));
    head.iter().for_each(|part| json.extend_from_slice(part));
    STANDARD.encode_append(payload, &mut json);
    tail.iter().for_each(|part| json.extend_from_slice(part));
    Entry { json: json.into(), metadata: None }
}

/// What a follower stores for an index that an operator has invalidated.
pub fn placeholder(delayed_read: u64) -> Entry {
    let header = Header { kind: Header::INVALID, ..Header::default() };
    let message = Incoming { header, l2_msg: Some(Vec::new()), ..Incoming::default() };
    Message { message, delayed_messages_read: delayed_read }.to_entry()
}

/// A chain's first message. It is also the first delayed message, so it has read one.
pub fn init() -> Entry {
    let header =
        Header { kind: Header::INIT, request_id: Some(0.into()), base_fee_l1: Some(0.into()), ..Header::default() };
    let message = Incoming { header, l2_msg: Some(word(CHAIN_ID).to_vec()), ..Incoming::default() };
    Message { message, delayed_messages_read: 1 }.to_entry()
}

/// How many delayed messages a valid message has read. This does not check that the message is valid.
pub fn delayed_read(json: &[u8]) -> Option<u64> {
    match split_delayed_read(json) {
        Some((_, read)) => Some(read),
        None => Some(Message::from_json(json).ok()?.delayed_messages_read),
    }
}

/// A message's decoded `l2Msg`, or `None` if it has none or is not a message.
pub fn payload(json: &[u8]) -> Option<Vec<u8>> {
    let quickly = sequenced_base64(json).and_then(|text| STANDARD.decode_to_vec(text).ok());
    quickly.or_else(|| Message::from_json(json).ok()?.message.l2_msg)
}

pub fn is_valid(json: &[u8]) -> bool {
    sequenced_base64(json).is_some_and(|text| STANDARD.check(text).is_ok()) || Message::from_json(json).is_ok()
}

/// What stands where the payload would, if all around it is as [`sequenced`] writes it.
fn sequenced_base64(json: &[u8]) -> Option<&[u8]> {
    let (body, _) = split_delayed_read(json)?;
    let inner = body.strip_suffix(AFTER_PAYLOAD)?.strip_prefix(BEFORE_TIMESTAMP)?;
    let (timestamp, rest) = inner.split_at(inner.iter().position(|byte| !byte.is_ascii_digit())?);
    number(timestamp)?;
    rest.strip_prefix(BEFORE_PAYLOAD)
}

fn split_delayed_read(json: &[u8]) -> Option<(&[u8], u64)> {
    let open = json.strip_suffix(b"}")?;
    let (before, digits) = open.split_at(open.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    Some((before.strip_suffix(BEFORE_DELAYED_READ)?, number(digits)?))
}

/// A run of digits as JSON reads it, which allows no leading zero.
fn number(digits: &[u8]) -> Option<u64> {
    if matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    digits.iter().try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}
