//! Bytes that no client should send.

use baton_engine::redis::resp::read_token;
use baton_sim::redis::{Command, holds_command};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use strum::VariantArray;

use super::{Bench, encode, seeded};

const AWKWARD_WORDS: &[&str] = &[
    "",
    "k",
    "0",
    "1",
    "-1",
    "2",
    "3",
    "*",
    "[",
    "[^",
    "\\",
    "ex",
    "px",
    "pxat",
    "exat",
    "get",
    "match",
    "count",
    "auth",
    "setname",
    "9223372036854775807",
    "-9223372036854775808",
    "9223372036854775",
    "\r\n",
];

fn command() -> impl Strategy<Value = Vec<u8>> {
    (select(Command::VARIANTS), vec(select(AWKWARD_WORDS), 0..6))
        .prop_map(|(command, words)| encode(&[&[command.name()], &words[..]].concat()))
}

/// Real commands, pieces of the protocol and plain noise, mixed.
fn stream() -> impl Strategy<Value = Vec<u8>> {
    let framing = "[-+$*:%_0-9a \r\n]{0,24}".prop_map(String::into_bytes);
    let cut_short =
        (command(), any::<prop::sample::Index>()).prop_map(|(bytes, end)| bytes[..end.index(bytes.len())].to_vec());
    vec(prop_oneof![12 => command(), 1 => framing, 1 => cut_short, 1 => vec(any::<u8>(), 0..24)], 0..30)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn any_bytes_get_the_same_replies_however_they_are_cut(bytes in stream(), piece in 1..20usize) {
        let (mut at_once, mut in_pieces) = (Bench::new(), Bench::new());
        let replies: Vec<u8> = bytes.chunks(piece).flat_map(|chunk| in_pieces.send("x", chunk)).collect();
        prop_assert_eq!(at_once.send("x", &bytes), replies);
        prop_assert_eq!(at_once.say("set other 1"), "+OK");
    }

    #[test]
    fn reading_any_bytes_moves_forward_within_them(bytes in stream()) {
        holds_command(&bytes, b"exec");
        for at in 0..=bytes.len() {
            if let Ok(Some((_, next))) = read_token(&bytes, at) {
                prop_assert!(at < next && next <= bytes.len());
            }
        }
    }
}

#[test]
fn a_length_past_the_limit_is_refused_before_its_bytes_arrive() {
    for request in [&b"*1\r\n$536870913\r\n"[..], b"*99999999999\r\n", b"*1\r\n*1\r\n", &[b'a'; 70_000]] {
        assert!(Bench::new().send("x", request).starts_with(b"-ERR Protocol error"));
    }
}
