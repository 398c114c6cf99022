//! Conversations on which Redis 7, Redis 8 and Valkey all gave the same replies.

use std::time::Duration;

use serde::Deserialize;

use super::{Bench, encode, split_reply};

#[derive(Deserialize)]
struct Recording {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Step {
    Reply { conn: String, send: Vec<Argument>, reply: String, compare: Option<Compare> },
    Range { conn: String, send: Vec<Argument>, range: (i64, i64) },
    Close { conn: String, close: bool },
    Sleep { sleep_ms: u64 },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Argument {
    Text(String),
    Time { now_plus_ms: i64 },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compare {
    FirstWord,
    ScanAnyOrder,
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

fn call(bench: &mut Bench, connection: &str, arguments: &[Argument]) -> Vec<u8> {
    let spell = |argument: &Argument| match argument {
        Argument::Text(text) => latin1(text),
        Argument::Time { now_plus_ms } => (bench.time.wall.unix_millis() + now_plus_ms).to_string().into_bytes(),
    };
    let request = encode(&arguments.iter().map(spell).collect::<Vec<_>>());
    bench.send(connection, &request)
}

fn comparable(reply: &[u8], compare: Option<Compare>) -> Vec<String> {
    let mut tokens = split_reply(reply).unwrap();
    match compare {
        None => {}
        Some(Compare::FirstWord) => {
            for error in tokens.iter_mut().filter(|token| token.starts_with('-')) {
                error.truncate(error.find([' ', '\r']).unwrap());
            }
        }
        // The keys come after the outer header, the cursor and the inner header.
        Some(Compare::ScanAnyOrder) => tokens[3..].sort(),
    }
    tokens
}

#[test]
fn every_recorded_case_gets_the_recorded_replies() {
    let recording: Recording = serde_json::from_str(include_str!("../../data/transcripts.json")).unwrap();
    assert_eq!(recording.cases.len(), 69);
    for Case { name, steps } in recording.cases {
        let mut bench = Bench::new();
        for (place, step) in steps.into_iter().enumerate() {
            match step {
                Step::Reply { conn, send, reply, compare } => {
                    let got = comparable(&call(&mut bench, &conn, &send), compare);
                    assert_eq!(got, comparable(&latin1(&reply), compare), "{name}, step {place}");
                }
                Step::Range { conn, send, range: (low, high) } => {
                    let reply = String::from_utf8(call(&mut bench, &conn, &send)).unwrap();
                    let number = reply.strip_prefix(':').and_then(|digits| digits.trim_end().parse().ok());
                    assert!(number.is_some_and(|got| (low..=high).contains(&got)), "{name}, step {place}: {reply}");
                }
                Step::Close { conn, close } => {
                    assert!(close);
                    bench.close(&conn);
                }
                Step::Sleep { sleep_ms } => bench.wait(Duration::from_millis(sleep_ms)),
            }
        }
    }
}
