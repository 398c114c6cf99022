//! Pub/sub through the nodes' Redis proxies. The test connects to them as the nodes would.

use std::time::Duration;

use baton_engine::env::{Environment, Stream, before};
use baton_engine::redis::{Connection, Pipeline, Push, RedisError, Subscriber};
use baton_engine::server::{RedisStream, TokioEnv};
use baton_tests::{Signal, baton_node, eventually};

use super::{Folder, NITRO_ADAPTER};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The test starts each fault by publishing on the channel that the step's `key` names.
const SCENARIO: &str = r#"
format = 1
duration = "10m"
load = { rate = 0 }
step = [
    { at = "0s", on = { command = "PUBLISH", key = "partition" }, do = "partition", node = "b", from = "redis", for = "2s" },
    { at = "0s", on = { command = "PUBLISH", key = "error" }, do = "redis-error", error = "NOPERM", command = "SUBSCRIBE", node = "c" },
    { at = "0s", on = { command = "PUBLISH", key = "demote" }, do = "redis-demote" },
    { at = "0s", on = { command = "PUBLISH", key = "limit" }, do = "redis-output-limit", bytes = 100000 },
    { at = "0s", on = { command = "PUBLISH", key = "restart" }, do = "redis-restart", for = "100ms" },
]"#;

/// Runs `baton-node`, and writes each node's Redis URL to a file that has the node's name.
fn build_adapter() -> String {
    let script = r#"echo "$2" > "$1.tmp"; mv "$1.tmp" "$1"; shift 2; exec "$@""#;
    let program = baton_node().get_program().to_string_lossy().into_owned();
    let start = format!(r#""sh", "-c", {script:?}, "sh", "{{{{name}}}}", "{{{{redis-url}}}}", {program:?}"#);
    NITRO_ADAPTER.replace("\"nitro-node\"", &start).replace("subject = \"nitro\"", "subject = \"baton\"")
}

fn build_pipeline(commands: &str) -> Pipeline {
    let mut pipeline = Pipeline::default();
    commands.lines().for_each(|line| _ = pipeline.command(&line.split(' ').map(str::as_bytes).collect::<Vec<_>>()));
    pipeline
}

/// Returns the number of subscribers, on a new connection to `url`.
async fn publish_message(env: &TokioEnv, url: &str, channel_and_payload: &str) -> i64 {
    let mut connection = Connection::open(env, url, TIMEOUT).await.unwrap();
    let pipeline = build_pipeline(&format!("PUBLISH {channel_and_payload}"));
    connection.round_trip(env, &pipeline, TIMEOUT).await.unwrap().integer().unwrap()
}

async fn open_subscriber(env: &TokioEnv, url: &str) -> Result<Subscriber<RedisStream>, RedisError> {
    Subscriber::open(env, url, &[b"x", b"partition"], TIMEOUT).await
}

async fn receive_payload(
    env: &TokioEnv,
    subscriber: &mut Subscriber<RedisStream>,
    timeout: Duration,
) -> Result<String, RedisError> {
    match before(env, env.now() + timeout, subscriber.receive_push()).await.ok_or(RedisError::TimedOut)?? {
        Push::Message { payload, .. } => Ok(String::from_utf8_lossy(payload).into_owned()),
        Push::Pong => Ok("pong".to_owned()),
    }
}

/// Sends `commands`, and reads until the output, with spaces for line ends, ends with `expected`.
async fn assert_output(env: &TokioEnv, stream: &mut RedisStream, commands: &str, expected: &str) {
    stream.send(build_pipeline(commands).bytes()).await.unwrap();
    let (mut output, format_output) =
        (Vec::new(), |output: &[u8]| String::from_utf8_lossy(output).replace("\r\n", " "));
    while !format_output(&output).trim_end().ends_with(expected) {
        let received = before(env, env.now() + TIMEOUT, stream.receive(&mut output)).await;
        assert!(matches!(received, Some(Ok(1..))), "expected {expected:?} at the end of {:?}", format_output(&output));
    }
}

async fn check_resp3_and_transactions(env: &TokioEnv, publisher_url: &str, subscriber_url: &str) {
    let mut stream = env.connect(subscriber_url).await.unwrap();
    let confirmations = "+OK +QUEUED *1 >3 $9 subscribe $1 p :1 >3 $9 subscribe $1 q :2 +OK";
    assert_output(env, &mut stream, "HELLO 3\nMULTI\nSUBSCRIBE p q\nEXEC\nMULTI", confirmations).await;
    assert_eq!(publish_message(env, publisher_url, "p 1").await, 1);
    assert_output(env, &mut stream, "", ">3 $7 message $1 p $1 1").await;
    assert_output(env, &mut stream, "PUBLISH q 2\nEXEC", "+QUEUED *1 >3 $7 message $1 q $1 2 :1").await;
    assert_output(env, &mut stream, "RESET\nPUBLISH q 3\nQUIT", "+RESET :0 +OK").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn proxy_carries_pushed_messages_under_faults() {
    let directory = Folder::with(&[("it.toml", SCENARIO), ("adapter.toml", &build_adapter())]);
    let (mut run, env) = (directory.play(&["it.toml", "--adapter", "adapter.toml"]), &TokioEnv::default());
    let read_url = |name| Some(run.folder.read(name).trim().to_owned()).filter(|url| !url.is_empty());
    let [a, b, c] = &["a", "b", "c"].map(|name| eventually("the node's Redis URL", || read_url(name)));
    check_resp3_and_transactions(env, a, b).await;

    let (mut at_b, mut at_c) = (open_subscriber(env, b).await.unwrap(), open_subscriber(env, c).await.unwrap());
    let started = env.now();
    assert_eq!(publish_message(env, a, "partition held").await, 2);
    assert_eq!(receive_payload(env, &mut at_c, TIMEOUT).await.unwrap(), "held");
    assert_eq!(receive_payload(env, &mut at_b, TIMEOUT).await.unwrap(), "held");
    assert!(env.now() - started >= Duration::from_secs(2), "the partition lasts for 2 s");

    publish_message(env, a, "error start").await;
    assert!(matches!(open_subscriber(env, c).await, Err(RedisError::Reply(error)) if error.starts_with("NOPERM")));
    let large_payload = "v".repeat(1 << 20);
    assert_eq!(publish_message(env, a, &format!("x {large_payload}")).await, 2);
    at_b.send_ping(env, TIMEOUT).await.unwrap();
    assert!(receive_payload(env, &mut at_b, TIMEOUT).await.unwrap() == large_payload);
    assert_eq!(receive_payload(env, &mut at_b, TIMEOUT).await.unwrap(), "pong");

    // The demoted server receives messages only once it has synchronised with the new primary.
    publish_message(env, a, "demote start").await;
    let deadline = env.now() + TIMEOUT;
    while receive_payload(env, &mut at_b, Duration::from_millis(200)).await.ok().as_deref() != Some("propagated") {
        assert!(env.now() < deadline, "no message reached the demoted server");
        assert_eq!(publish_message(env, a, "x propagated").await, 0);
    }

    let is_disconnected = |result| matches!(result, Err(RedisError::Closed | RedisError::Io(_)));
    let mut at_b = open_subscriber(env, b).await.unwrap();
    publish_message(env, a, "limit start").await;
    assert_eq!(publish_message(env, a, &format!("x {large_payload}")).await, 1);
    assert!(is_disconnected(receive_payload(env, &mut at_b, TIMEOUT).await));

    let mut at_b = open_subscriber(env, b).await.unwrap();
    let mut publisher = env.connect(a).await.unwrap();
    assert_output(env, &mut publisher, "PUBLISH x 1", ":1").await;
    assert_eq!(receive_payload(env, &mut at_b, TIMEOUT).await.unwrap(), "1");
    publisher.send(build_pipeline("PUBLISH restart start").bytes()).await.unwrap();
    assert!(is_disconnected(receive_payload(env, &mut at_b, TIMEOUT).await));
    run.baton.signal(Signal::INT);
    run.exits_with(3);
}
