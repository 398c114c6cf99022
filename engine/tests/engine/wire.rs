//! The quick ways to make and read a message agree with the JSON parser.

use baton_engine::time::Wall;
use baton_engine::wire::message::{self, Header, Message};
use proptest::prelude::*;

#[test]
fn fields_of_newer_versions_are_passed_over() {
    let json = String::from_utf8(message::sequenced(b"hi", 7, Wall(0)).json.to_vec()).unwrap();
    let newer = json.replace(r#":7}"#, r#":7,"later":{"x":1,"delayedMessagesRead":9}}"#);
    let newer = newer.replace(r#""aGk="}"#, r#""aGk=","more":"eA=="}"#);
    assert!(message::is_valid(newer.as_bytes()));
    assert_eq!(message::delayed_read(newer.as_bytes()), Some(7));
    assert_eq!(message::payload(newer.as_bytes()), Some(b"hi".to_vec()));
}

#[test]
fn the_init_message_is_the_first_delayed_one() {
    let init = Message::from_json(&message::init().json).unwrap();
    assert_eq!((init.message.header.kind, init.delayed_messages_read), (Header::INIT, 1));
}

#[test]
fn other_bytes_are_not_messages() {
    for json in ["", "INVALID", "{}", "null", r#"{"delayedMessagesRead":1}"#] {
        assert!(!message::is_valid(json.as_bytes()), "{json}");
        assert_eq!(message::payload(json.as_bytes()), None);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_sequenced_message_is_what_the_encoder_writes(payload: Vec<u8>, read: u64, now: i64) {
        let json = message::sequenced(&payload, read, Wall(now)).json;
        let parsed = Message::from_json(&json).unwrap();
        prop_assert_eq!(parsed.to_json(), &json[..]);
        prop_assert_eq!(parsed.message.header.kind, Header::SEQUENCED);
        prop_assert_eq!(parsed.message.header.timestamp, Wall(now).unix_seconds());
        prop_assert_eq!(parsed.message.l2_msg, Some(payload));
        prop_assert_eq!(parsed.delayed_messages_read, read);
    }

    #[test]
    fn a_changed_byte_is_judged_as_the_parser_judges_it(payload: [u8; 5], read: u16, byte in "[0-9A=\"}, ]") {
        let whole = message::sequenced(&payload, read.into(), Wall(1 << 40)).json;
        for at in 0..whole.len() {
            let mut json = whole.to_vec();
            json[at] = byte.as_bytes()[0];
            let parsed = Message::from_json(&json).ok();
            prop_assert_eq!(message::is_valid(&json), parsed.is_some());
            if let Some(parsed) = &parsed {
                prop_assert_eq!(message::delayed_read(&json), Some(parsed.delayed_messages_read));
            }
            prop_assert_eq!(message::payload(&json), parsed.and_then(|parsed| parsed.message.l2_msg));
        }
    }

    #[test]
    fn any_bytes_spliced_in_are_judged_as_the_parser_judges_them(cuts: [prop::sample::Index; 2], noise: Vec<u8>) {
        let mut json = message::sequenced(b"hello", 7, Wall(1 << 40)).json.to_vec();
        let [start, end] = cuts.map(|cut| cut.index(json.len() + 1));
        json.splice(start.min(end)..start.max(end), noise);
        let parsed = Message::from_json(&json).ok();
        prop_assert_eq!(message::is_valid(&json), parsed.is_some());
        prop_assert!(message::delayed_read(&json).is_some() || parsed.is_none());
        prop_assert_eq!(message::payload(&json), parsed.and_then(|parsed| parsed.message.l2_msg));
    }
}
