//! Pub/sub on the model and on a real server.

use std::cell::RefCell;
use std::io::Write;

use baton_engine::time::Monotonic;
use baton_sim::redis::{Condition, OutputStatus, SubscriberLimit};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::{
    Bench, CONNECTIONS, RealServer, TEMPLATES, compare, compare_replies, encode, generate_busy_moves, generate_command,
    generate_moves, seeded,
};

const PUBSUB_TEMPLATES: &[(u32, &[&str])] = &[
    (4, &["subscribe K", "subscribe K K K"]),
    (8, &["publish K V"]),
    (3, &["unsubscribe", "unsubscribe K", "unsubscribe K K"]),
    (3, &["hello 3", "hello 3", "hello 2", "reset"]),
    (3, &["multi", "exec"]),
    (2, &["ping", "ping V", "select D", "client setname K"]),
    (1, &["subscribe", "publish K", "publish K V V", "reset K"]),
];
const DENIED_COMMANDS: &[&str] = &["publish", "subscribe", "unsubscribe", "reset", "ping", "get", "exec"];

/// Connection x subscribes in RESP2, y subscribes in RESP3, and z publishes.
const ERROR_STATE_COMMANDS: &str = "x subscribe a b\ny hello 3\ny subscribe a\nz publish a 1\nx ping\nx get k\nx set k v\n\
    y ping\ny get k\ny publish a 2\nz multi\nz publish b 3\nz exec\nx unsubscribe a\nz publish a 4\nx reset\ny reset\n\
    x subscribe a\nz publish a 5\nx unsubscribe";

fn generate_mixed_command() -> impl Strategy<Value = Vec<&'static str>> {
    prop_oneof![generate_command(TEMPLATES), generate_command(PUBSUB_TEMPLATES), generate_command(PUBSUB_TEMPLATES)]
}

/// Each line of `commands` is a connection's name and a command.
#[track_caller]
fn assert_same_output(real: &mut RealServer, model: &mut Bench, commands: &'static str) {
    for line in commands.lines() {
        let arguments: Vec<_> = line.split(' ').collect();
        compare_replies(real, model, arguments[0], &arguments[1..]).unwrap();
    }
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn random_pubsub_commands_get_the_output_of_a_real_server() {
    let real = RefCell::new(RealServer::start(&[]));
    let moves = generate_moves(generate_mixed_command(), DENIED_COMMANDS);
    let result = TestRunner::new(seeded(1_000)).run(&moves, |moves| compare(&mut real.borrow_mut(), &moves));
    result.unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn busy_server_refuses_the_same_pubsub_commands() {
    let real = RefCell::new(RealServer::start(&[]));
    let moves = generate_busy_moves(generate_mixed_command);
    let result = TestRunner::new(seeded(100)).run(&moves, |moves| compare(&mut real.borrow_mut(), &moves));
    result.unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn loading_server_serves_pubsub() {
    let arguments = "--enable-debug-command yes --rdbcompression no --key-load-delay 10000 \
        --loading-process-events-interval-bytes 1024";
    let (mut real, mut model) = (RealServer::start(&arguments.split(' ').collect::<Vec<_>>()), Bench::new());
    real.configure(&["debug", "populate", "10000", "key", "1024"]);
    real.open_connection("loader").write_all(&encode(&["debug", "reload"])).unwrap();
    while !real.call("control", &["ping"])[0].starts_with("-LOADING") {}
    model.server.set_condition(Condition::Loading, true);
    assert_same_output(&mut real, &mut model, ERROR_STATE_COMMANDS);
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn server_that_failed_to_save_serves_pubsub() {
    let (mut real, mut model) = (RealServer::start(&[]), Bench::new());
    std::fs::create_dir(real.directory.path().join("dump.rdb")).unwrap();
    real.configure(&["config", "set", "save", "1000 1"]);
    real.call("control", &["bgsave"]);
    while !real.call("control", &["ping"])[0].starts_with("-MISCONF") {}
    model.server.set_condition(Condition::FailedSave, true);
    assert_same_output(&mut real, &mut model, ERROR_STATE_COMMANDS);
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn password_applies_to_new_and_reset_connections() {
    let (mut real, mut model) = (RealServer::start(&[]), Bench::new());
    CONNECTIONS.iter().for_each(|connection| compare_replies(&mut real, &mut model, connection, &["ping"]).unwrap());
    real.configure(&["config", "set", "requirepass", "secret"]);
    model.server.require_password(Some(b"secret"));
    assert_same_output(&mut real, &mut model, ERROR_STATE_COMMANDS);
    assert_same_output(&mut real, &mut model, "new publish a 6\nnew reset\nnew auth secret\nnew publish a 7");
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn quit_ends_a_subscription() {
    let (mut real, mut model) = (RealServer::start(&[]), Bench::new());
    assert_same_output(&mut real, &mut model, "x subscribe a\ny publish a 1\nx quit");
    real.close_connection("x");
    model.close("x");
    assert_same_output(&mut real, &mut model, "y publish a 2");
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn subscriber_limit_has_the_defaults_of_a_real_server() {
    let (mut real, payload) = (RealServer::start(&[]), "v".repeat(1 << 20));
    let limits = real.call("control", &["config", "get", "client-output-buffer-limit"]).concat();
    assert!(limits.contains(&format!("pubsub {} {} 60", 32 << 20, 8 << 20)), "{limits}");
    real.call("x", &["subscribe", "a"]);
    let real_count = (0..100).position(|_| real.call("y", &["publish", "a", &payload]) == [":0\r\n"]).unwrap();
    let model_count = (0..100).position(|count| {
        SubscriberLimit::default().check_output(count << 20, payload.len(), None, Monotonic(0))
            == OutputStatus::Exceeded
    });
    assert!(real_count.abs_diff(model_count.unwrap()) <= 2, "{real_count} and {model_count:?}");
}
