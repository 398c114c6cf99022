//! Reading Nitro's config files, and refusing bad ones.

use std::time::Duration;

use baton_engine::config::{self, Config, ConfigError, MAX_FILE_BYTES, OPTIONS, Options, SignerConfig, redact_url};
use proptest::prelude::*;
use serde_json::{Value, json};

fn layer(value: Value) -> Options {
    serde_json::from_value(value).unwrap()
}

fn load(text: &str) -> Result<Config, ConfigError> {
    Config::from_layers([&config::parse_nitro_file("nitro.json", text)?])
}

fn complaint(section: Value) -> String {
    load(&json!({"node": {"seq-coordinator": section}}).to_string()).unwrap_err().to_string()
}

#[test]
fn the_table_and_the_struct_have_the_same_options() {
    let mut config = Config::default();
    config.signer.ecdsa.dangerous.accept_missing = Some(false);
    let flat = config::normalize(&layer(serde_json::to_value(&config).unwrap())).unwrap();
    assert_eq!(flat.len(), OPTIONS.len());
    assert_eq!(flat, config.to_options());
    assert_eq!(Config::from_layers([&flat]), Ok(config));
    assert_eq!(OPTIONS[1].variable(), "NITRO_NODE_SEQ__COORDINATOR_MY__URL");
}

#[test]
fn a_file_means_the_same_however_it_is_written() {
    let expected = Config { lockout_spare: Duration::from_secs(1), msg_per_poll: 7, enable: true, ..Config::default() };
    for text in [
        r#"{"chain":{"id":1},"node":{"sequencer":true,"seq-coordinator":{"lockout-spare":"1s","msg-per-poll":7,"enable":true}}}"#,
        "\u{feff}{\r\n\"Node\": {\"Seq-Coordinator\": {\"Lockout-Spare \": \" 1s\", \"msg-per-poll\": \"7\",\r\n\"enable\": \"TRUE\"}}}\r\n",
        r#"{"node.seq-coordinator.enable":true,"node":{"seq-coordinator.msg-per-poll":7,"seq-coordinator":{"lockout-spare":1e9}}}"#,
        r#"{"node.seq-coordinator":{"lockout-spare":1000000000,"msg-per-poll":7.0,"enable":true,"my-url":null,"signer":{}}}"#,
    ] {
        assert_eq!(load(text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn later_layers_win_option_by_option() {
    let low = layer(json!({"my-url": "http://a", "signer": {"symmetric-sign": true, "symmetric-fallback": true}}));
    let high = layer(json!({"my-url": "", "signer.symmetric-fallback": false}));
    let config = Config::from_layers([&low, &high]).unwrap();
    assert_eq!((config.url(), config.signer.symmetric_sign, config.signer.symmetric_fallback), (None, true, false));
    assert_eq!(Config::default().url(), None);
}

#[test]
fn errors_name_the_place_and_the_fix() {
    for (section, expected) in [
        (
            json!({"lockout-duraton": "1m"}),
            "nitro.json: option lockout-duraton: there is no such option: did you mean lockout-duration?",
        ),
        (json!({"redis_url": "x"}), "did you mean redis-url?"),
        (json!({"signer": {"signing-key": "x"}}), "did you mean signer.symmetric.signing-key?"),
        (json!({"signer": true}), "option signer: is a group"),
        (json!({"msg-per-poll": -1}), "option msg-per-poll: must be a whole number that is not negative"),
        (json!({"msg-per-poll": 1.5}), "must be a whole number"),
        (json!({"msg-per-poll": 0}), "must be at least 1"),
        (json!({"update-interval": "0s"}), "option update-interval: 0s is too short"),
        (json!({"lockout-spare": 30}), "a bare number is nanoseconds"),
        (json!({"lockout-spare": 0.5}), "lacks a unit"),
        (json!({"lockout-duration": "30s"}), "make it less than lockout-duration (30s)"),
        (json!({"my-url": "http://a,http://b"}), "must be one URL"),
        (json!({"signer.ecdsa.allowed-addresses": ["0x12"]}), "40 hex digits"),
        (json!({"signer.symmetric-sign": true, "signer": {"symmetric-sign": false}}), "is given twice"),
    ] {
        let complaint = complaint(section);
        assert!(complaint.contains(expected), "{complaint}");
    }
    let error = |text| load(text).unwrap_err().to_string();
    assert_eq!(error("\r\n"), "nitro.json: the file is empty");
    assert!(error("{\n  \"node\": {},\n}").starts_with("nitro.json:3:1: trailing comma"));
    assert!(error(r#"{"node": {"seq-cordinator": {}}}"#).contains("is node.seq-cordinator meant to be it?"));
    assert!(error(r#"{"redis-url": "redis://a"}"#).contains("put the options inside"));
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(config::read_nitro_file(file.path()).unwrap_err().to_string().contains("limit of 1 MiB"));
}

#[test]
fn a_key_may_be_in_a_file_and_a_mistyped_one_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{}\r\n", "ab".repeat(32))).unwrap();
    let mut signer = SignerConfig::hmac([0; 32]);
    signer.symmetric.signing_key = file.path().display().to_string();
    signer.resolve().unwrap();
    assert_eq!(signer, SignerConfig::hmac([0xab; 32]));

    signer.symmetric.signing_key.pop();
    let complaint = signer.resolve().unwrap_err().to_string();
    assert!(complaint.contains("signer.symmetric.signing-key") && !complaint.contains("abab"), "{complaint}");
}

#[test]
fn secrets_are_hidden() {
    assert_eq!(redact_url("redis://me:hunter2@a:1/2"), "redis://***@a:1/2");
    assert_eq!(redact_url("redis://a:1/2"), "redis://a:1/2");
    for url in [":hunter2@a", "redis://:x@y/hunter2?z@a", "redis+sentinel://a/m?password=x@hunter2", "me:hunter2://x@a"]
    {
        let config = Config { new_redis_url: url.into(), signer: SignerConfig::hmac([0xab; 32]), ..Config::default() };
        let shown = format!("{config:?} {}", serde_json::to_string(&config.redacted()).unwrap());
        assert!(!shown.contains("hunter2") && !shown.contains("abab"), "{shown}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let texts = prop_oneof![any::<String>(), "[0-9.]{1,25}(ms|s|h|)", "(true|0|0x[0-9a-f]{40})"];
    let leaves = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        texts.prop_map(Value::from),
    ];
    leaves.prop_recursive(2, 6, 3, |inner| {
        let group = prop::collection::btree_map("(signer|ecdsa|symmetric|my-url|.{0,3})", inner.clone(), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Value::from), group.prop_map(|group| json!(group))]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_value_of_any_option_is_refused_or_reads_back(value in any_json()) {
        for name in OPTIONS.iter().map(|spec| spec.path).chain(["signer", ""]) {
            if let Ok(config) = load(&json!({"node.seq-coordinator": {name: value}}).to_string()) {
                prop_assert_eq!(Config::from_layers([&config.to_options()]), Ok(config));
            }
        }
    }

    #[test]
    fn any_other_file_is_refused_by_name(bytes: Vec<u8>, json in any_json()) {
        for text in [String::from_utf8_lossy(&bytes).into_owned(), json.to_string()] {
            prop_assert!(load(&text).unwrap_err().to_string().starts_with("nitro.json:"));
        }
    }

    #[test]
    fn a_file_with_any_bytes_spliced_in_is_refused_or_reads_back(
        cuts: [prop::sample::Index; 2],
        noise in prop_oneof![any::<Vec<u8>>(), "[-0-9.e\"{}:,]{0,3}".prop_map(String::into_bytes)],
    ) {
        let mut bytes = json!({"node": {"seq-coordinator": Config::default()}}).to_string().into_bytes();
        let start = cuts[0].index(bytes.len());
        bytes.splice(start..bytes.len().min(start + cuts[1].index(4)), noise);
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, bytes)?;
        if let Ok(config) = config::read_nitro_file(file.path()).and_then(|options| Config::from_layers([&options])) {
            prop_assert_eq!(Config::from_layers([&config.to_options()]), Ok(config));
        }
    }

    #[test]
    fn no_password_survives_redaction(before in "[:/?@a#]{0,6}", after in "[:/?@a#]{0,6}") {
        for url in [format!("redis://:{before}hunter2{after}@a"), format!("redis://a?password={before}hunter2{after}")] {
            prop_assert!(!redact_url(&url).contains("hunter2"), "{}", url);
        }
    }
}
