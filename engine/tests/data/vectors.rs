//! Reads `vectors.json`: the bytes that Nitro's own code left in Redis. The end-to-end tests include this too.

#![allow(dead_code, reason = "each suite uses a part")]

use baton_engine::config::{Config, Options, parse_nitro_file};
use baton_engine::signing::EcdsaKey;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Vectors {
    pub messages: Vec<Input>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Input {
    pub kind: u8,
    pub sender: String,
    pub block_number: u64,
    pub timestamp: u64,
    pub request_id: Option<String>,
    pub base_fee_l1_decimal: Option<String>,
    pub l2_msg_hex: Option<String>,
    pub batch_gas_cost: Option<u64>,
    pub batch_data_tokens: Option<baton_engine::wire::message::BatchDataTokens>,
    pub delayed_messages_read: u64,
}

#[derive(Deserialize)]
pub struct Case {
    pub variant: String,
    pub mode: String,
    pub config: serde_json::Value,
    pub ecdsa_private_key: Option<String>,
    pub ecdsa_address: Option<String>,
    pub message_json: Vec<String>,
    pub after_sequencing: Vec<Stored>,
    pub follower_block_metadata_hex: Option<Vec<Option<String>>>,
    pub invalidate: Invalidation,
    pub finalize: Finalization,
}

#[derive(Deserialize)]
pub struct Stored {
    pub key: String,
    pub value_hex: String,
    pub ttl_s: Option<u64>,
}

#[derive(Deserialize)]
pub struct Invalidation {
    pub index: u64,
    pub set: Vec<Stored>,
    pub follower_message_json: Option<String>,
}

#[derive(Deserialize)]
pub struct Finalization {
    pub finalized_count: u64,
    pub set: Vec<Stored>,
}

pub fn vectors() -> Vectors {
    let vectors: Vectors = serde_json::from_str(include_str!("vectors.json")).unwrap();
    assert_eq!(vectors.cases.len(), 6);
    vectors
}

pub fn unhex(hex: &str) -> Vec<u8> {
    const_hex::decode(hex).unwrap()
}

pub fn value(stored: &[Stored], key: &str) -> Option<Vec<u8>> {
    stored.iter().find(|stored| stored.key == key).map(|stored| unhex(&stored.value_hex))
}

impl Case {
    pub fn name(&self) -> String {
        format!("{} {}", self.variant, self.mode)
    }

    pub fn options(&self) -> Options {
        parse_nitro_file("vectors.json", &self.config.to_string()).unwrap()
    }

    pub fn config(&self) -> Config {
        Config::from_layers([&self.options()]).unwrap()
    }

    pub fn ecdsa_key(&self) -> Option<EcdsaKey> {
        self.ecdsa_private_key.as_ref().map(|hex| EcdsaKey::from_hex(hex).unwrap())
    }

    pub fn metadata(&self, index: usize) -> Option<Vec<u8>> {
        self.follower_block_metadata_hex.as_ref()?[index].as_deref().map(unhex)
    }
}
