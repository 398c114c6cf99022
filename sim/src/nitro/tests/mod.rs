//! The model sends what the Go code sent, step by step.

mod capture;
mod rig;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use baton_engine::config::{Config, SignerConfig};
use baton_engine::log::{Count, Entry};
use baton_engine::signing::Signer;
use baton_engine::wire::message::{self, Message};
use futures::executor::block_on;

use self::capture::{Capture, Step};
use self::rig::{Memory, Rig, Words};
use super::node::{Node, locked};
use super::{Version, operator};

/// A node whose sync monitor is off, as in the capture.
async fn node(rig: &Rig, url: &str, hmac_key: [u8; 32], version: Version) -> Node<Rig, Memory> {
    let config = Config { my_url: url.to_owned(), signer: SignerConfig::hmac(hmac_key), ..Config::default() };
    let signer = Signer::as_nitro_does(&config.signer, None).unwrap();
    let node = Node::new(rig.clone(), Memory::default(), Arc::new(config), signer, version);
    node.store_init_message().await;
    node.sync_target.store(1, SeqCst);
    node
}

fn captured_message() -> Entry {
    let mut message = Message::from_json(&message::sequenced(b"hi1", 0, Default::default()).json).unwrap();
    (message.message.header.block_number, message.message.header.timestamp) = (21_000_000, 1_730_000_000);
    Entry { metadata: Some(vec![0, 1].into()), ..message.to_entry() }
}

async fn perform(step: &Step, node: &Node<Rig, Memory>) {
    match step.title.split_once(' ').unwrap().1 {
        "sequences one message (index 1)" => {
            let mut tail = node.tail.lock().await;
            node.find_tail(&mut tail).await.unwrap();
            node.sequence(&mut tail, captured_message()).await.unwrap();
        }
        "AvoidLockout" => node.avoid_lock().await,
        "StopAndWait" => node.stop().await,
        poll => {
            match poll {
                "poll initialising finalizedMsgCount = 1" => *locked(&node.host.finalized) = Count(1),
                "poll advancing finalizedMsgCount to 2" => *locked(&node.host.finalized) = Count(2),
                _ => {}
            }
            node.poll().await;
        }
    }
}

/// Commands as text, with each absolute expiry as the nearest second since the step began.
fn readable(commands: impl Iterator<Item = Words>, step: &Step) -> Vec<String> {
    let spell = |mut words: Words| {
        if words[0] == b"pexpireat" {
            let millis: i64 = str::from_utf8(&words[2]).unwrap().parse().unwrap();
            words[2] = format!("+{}s", (millis - step.began.unix_millis() + 500) / 1_000).into_bytes();
        }
        words.join(&b' ').escape_ascii().to_string()
    };
    commands.filter(|words| words[0] != b"client").map(spell).collect()
}

async fn replay(version: Version) {
    let (Capture { urls, hmac_key, steps }, rig) = (Capture::of(version), Rig::new());
    let (a, b) = (node(&rig, &urls[0], hmac_key, version).await, node(&rig, &urls[1], hmac_key, version).await);
    operator::set_priorities(&rig, "", &urls).await.unwrap();
    assert_eq!(steps.len(), 15);
    for step in &steps {
        locked(&rig.0).round_trips.clear();
        locked(&rig.0).time.wall = step.began;
        perform(step, if step.title.starts_with('A') { &a } else { &b }).await;

        let sent = std::mem::take(&mut locked(&rig.0).round_trips);
        let name = |words: &Words| String::from_utf8(words[0].clone()).unwrap();
        let names: Vec<Vec<_>> = sent.iter().map(|commands| commands.iter().map(name).collect()).collect();
        assert_eq!(names, step.round_trips, "{}", step.title);
        let captured = readable(step.commands.iter().cloned(), step);
        assert_eq!(readable(sent.into_iter().flatten(), step), captured, "{}", step.title);
    }
    let metadata = captured_message().metadata.filter(|_| version == Version::Of2026);
    assert_eq!(locked(&b.host.log)[1], Entry { metadata, ..captured_message() });
}

#[test]
fn nitro_2024_sends_the_captured_round_trips() {
    block_on(replay(Version::Of2024));
}

#[test]
fn nitro_sends_the_captured_round_trips() {
    block_on(replay(Version::Of2026));
}
