//! Random commands on several connections, sent to the model and to a real server.
#![allow(clippy::disallowed_methods, reason = "the real server runs on the real clock")]

mod pubsub;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use baton_engine::time::Wall;
use baton_sim::redis::{self, Condition, Eviction, MemoryLimit};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use tempfile::TempDir;

use super::{Bench, encode, seeded, split_reply, split_tokens};

const READ_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECTIONS: &[&str] = &["x", "y", "z"];
const CONDITIONS: &[Condition] = &[Condition::OutOfMemory, Condition::TooFewReplicas, Condition::ReadOnly];
const DENIED_COMMANDS: &[&str] = &["get", "set", "del", "watch", "multi", "exec"];

/// Commands, with their weights. A capital letter stands for a word that [`choices`] offers. Lifetimes are over or
/// far off, so that no reply depends on the moment, and each pattern fits one key, so that none depends on order.
const TEMPLATES: &[(u32, &[&str])] = &[
    (6, &["get K", "mget K K K", "exists K K", "pttl K", "ttl K", "keys G"]),
    (6, &["set K V", "set K V O", "set K V O O", "set K V U L", "set K V O U L", "set K V W T", "set K V U L U L"]),
    (3, &["del K", "del K K", "unlink K", "incr K", "mset K V K V", "persist K"]),
    (2, &["expire K L", "pexpire K L", "expireat K T", "pexpireat K T"]),
    (3, &["watch K", "watch K K"]),
    (3, &["multi"]),
    (4, &["exec"]),
    (1, &["unwatch", "discard", "select D", "flushdb", "flushall", "ping", "ping V", "echo V", "GeT K"]),
    (1, &["get", "set K", "mset K V K", "set K V U", "watch", "exec K", "nonsense V", "flushall K", "ping V V"]),
];

fn choices(word: &'static str) -> Vec<&'static str> {
    match word {
        "K" => vec!["a", "b", "cd"],
        "G" => vec!["a*", "?d", "[^ac]", "[b-c]?", "\\a"],
        "V" => vec!["", "1", "-5", "01", "text", "two\r\nlines", "9223372036854775807"],
        "O" => vec!["nx", "XX", "get", "keepttl", "never"],
        "U" => vec!["ex", "PX"],
        "L" => vec!["200000000", "500000000", "0", "-1", "soon", "9223372036854775807"],
        "W" => vec!["exat", "pxat"],
        "T" => vec!["1", "0", "90000000000000", "-1"],
        "D" => vec!["0", "1", "16", "one"],
        literal => vec![literal],
    }
}

#[derive(Clone, Debug)]
enum Move {
    Send(&'static str, Vec<&'static str>),
    HangUp(&'static str),
    Set(Condition, bool),
    SetPermission(&'static str, bool),
    /// Runs the commands, on connection x, while a script keeps the server busy.
    SendWhileBusy(Vec<Vec<&'static str>>),
}

fn generate_command(templates: &[(u32, &'static [&'static str])]) -> impl Strategy<Value = Vec<&'static str>> + use<> {
    let groups = templates.iter().map(|&(weight, group)| (weight, select(group))).collect();
    prop::strategy::Union::new_weighted(groups)
        .prop_flat_map(|template| template.split(' ').map(|word| select(choices(word))).collect::<Vec<_>>())
}

fn generate_moves(
    command: impl Strategy<Value = Vec<&'static str>> + 'static,
    denied_commands: &'static [&str],
) -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        60 => (select(CONNECTIONS), command).prop_map(|(connection, words)| Move::Send(connection, words)),
        1 => select(CONNECTIONS).prop_map(Move::HangUp),
        2 => (select(CONDITIONS), prop::bool::weighted(0.3)).prop_map(|(condition, on)| Move::Set(condition, on)),
        2 => (select(denied_commands), prop::bool::weighted(0.6)).prop_map(|(name, is_allowed)| Move::SetPermission(name, is_allowed)),
    ];
    vec(one, 1..120)
}

fn generate_busy_moves<S: Strategy<Value = Vec<&'static str>>>(
    generate: impl Fn() -> S,
) -> impl Strategy<Value = Vec<Move>> {
    let generate_sends = || vec(generate().prop_map(|words| Move::Send("x", words)), 0..10);
    (generate_sends(), vec(generate(), 1..15), generate_sends())
        .prop_map(|(before, during, after)| [before, vec![Move::SendWhileBusy(during)], after].concat())
}

struct RealServer {
    process: Child,
    socket: PathBuf,
    connections: BTreeMap<&'static str, UnixStream>,
    /// A primary that never answers, so that the server is read-only and keeps its keys.
    silent_primary: TcpListener,
    directory: TempDir,
}

impl RealServer {
    fn start(arguments: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let socket = directory.path().join("socket");
        let mut command = Command::new("redis-server");
        command
            .args(["--port", "0", "--save", "", "--unixsocket"])
            .arg(&socket)
            .args(arguments)
            .current_dir(&directory);
        let process = command.stdout(Stdio::null()).spawn().expect("redis-server is on the PATH");
        let silent_primary = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut server = Self { process, socket, connections: BTreeMap::new(), silent_primary, directory };
        let listens = |_| {
            std::thread::sleep(Duration::from_millis(10));
            UnixStream::connect(&server.socket).is_ok()
        };
        assert!((0..3_000).any(listens), "redis-server did not start");
        server.configure(&["config", "set", "busy-reply-threshold", "1"]);
        server
    }

    fn open_connection(&mut self, connection: &'static str) -> &mut UnixStream {
        self.connections.entry(connection).or_insert_with(|| {
            let stream = UnixStream::connect(&self.socket).unwrap();
            stream.set_read_timeout(Some(READ_TIMEOUT)).unwrap();
            stream
        })
    }

    /// Returns once the server has closed its end, and so has dropped the connection's subscriptions.
    fn close_connection(&mut self, connection: &str) {
        if let Some(mut stream) = self.connections.remove(connection) {
            stream.shutdown(Shutdown::Write).ok();
            stream.read_to_end(&mut Vec::new()).unwrap();
        }
    }

    /// Sends a command, and returns at least `token_count` tokens of output, unless the read times out.
    fn call_for_tokens(&mut self, connection: &'static str, arguments: &[&str], token_count: usize) -> Vec<String> {
        let stream = self.open_connection(connection);
        stream.write_all(&encode(arguments)).unwrap();
        let (mut output, mut chunk) = (Vec::new(), [0; 4096]);
        while split_tokens(&output).len() < token_count
            && let Ok(length @ 1..) = stream.read(&mut chunk)
        {
            output.extend_from_slice(&chunk[..length]);
        }
        split_tokens(&output)
    }

    fn call(&mut self, connection: &'static str, words: &[&str]) -> Vec<String> {
        let stream = self.open_connection(connection);
        stream.write_all(&encode(words)).unwrap();
        let (mut reply, mut chunk) = (Vec::new(), [0; 4096]);
        loop {
            let length = stream.read(&mut chunk).unwrap();
            assert!(length > 0, "redis-server hung up");
            reply.extend_from_slice(&chunk[..length]);
            if let Some(tokens) = split_reply(&reply) {
                return tokens;
            }
        }
    }

    fn set(&mut self, condition: Condition, on: bool) {
        let (level, port) = (if on { "1" } else { "0" }, self.silent_primary.local_addr().unwrap().port().to_string());
        let words: &[&str] = match condition {
            Condition::OutOfMemory => &["config", "set", "maxmemory", level],
            Condition::TooFewReplicas => &["config", "set", "min-replicas-to-write", level],
            _ if on => &["replicaof", "127.0.0.1", &port],
            _ => &["replicaof", "no", "one"],
        };
        self.configure(words);
    }

    fn configure(&mut self, words: &[&str]) {
        assert!(self.call("control", words)[0].starts_with("+OK"), "{words:?}");
    }

    /// Returns once the server answers `BUSY`.
    fn start_endless_script(&mut self) {
        self.call("script", &["echo", "connected"]);
        self.connections["script"]
            .try_clone()
            .unwrap()
            .write_all(&encode(&["eval", "while true do end", "0"]))
            .unwrap();
        while !self.call("control", &["echo", "idle"])[0].starts_with("-BUSY") {}
    }

    fn kill_script(&mut self) {
        self.configure(&["script", "kill"]);
        self.connections.remove("script");
        while self.call("control", &["echo", "idle"])[0].starts_with("-BUSY") {}
    }

    fn reset(&mut self) {
        CONNECTIONS.iter().for_each(|connection| self.close_connection(connection));
        self.connections.clear();
        self.configure(&["acl", "setuser", "default", "+@all"]);
        CONDITIONS.iter().for_each(|&condition| self.set(condition, false));
        assert_eq!(self.call("control", &["flushall"]), ["+OK\r\n"]);
    }
}

impl Drop for RealServer {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Keeps two digits of a long number, because a lifetime runs on between one server's reply and the other's.
fn blur_lifetimes(tokens: Vec<String>) -> Vec<String> {
    let blur = |token: String| match token.strip_prefix(':').and_then(|digits| digits.trim_end().parse::<f64>().ok()) {
        Some(number) if number > 1e4 => format!(":{number:.1e}"),
        _ => token,
    };
    tokens.into_iter().map(blur).collect()
}

/// Removes what may differ between two servers: HELLO's `id` and `role`, the advice that follows `MISCONF`, and the
/// order in which UNSUBSCRIBE lists channels, which is that of a hash table.
fn normalize_tokens(mut tokens: Vec<String>) -> Vec<String> {
    let find_successors = |tokens: &[String], name: &str| -> Vec<usize> {
        (1..tokens.len()).filter(|&index| tokens[index - 1].ends_with(&format!("\r\n{name}\r\n"))).collect()
    };
    for index in [find_successors(&tokens, "id"), find_successors(&tokens, "role")].concat() {
        tokens[index].clear();
    }
    let indexes = find_successors(&tokens, "unsubscribe");
    let mut channels: Vec<_> = indexes.iter().map(|&index| tokens[index].clone()).collect();
    channels.sort();
    indexes.into_iter().zip(channels).for_each(|(index, channel)| tokens[index] = channel);
    for token in tokens.iter_mut().filter(|token| token.starts_with("-MISCONF")) {
        token.truncate(token.find('.').unwrap());
    }
    blur_lifetimes(tokens)
}

/// Compares the replies to one command, and the messages that the connection has received before them.
fn compare_replies(
    real: &mut RealServer,
    model: &mut Bench,
    connection: &'static str,
    words: &[&str],
) -> Result<(), TestCaseError> {
    model.time.wall = Wall(0) + UNIX_EPOCH.elapsed().unwrap();
    let modelled = split_tokens(&model.send(connection, &encode(words)));
    let expected = real.call_for_tokens(connection, words, modelled.len().max(1));
    prop_assert_eq!(normalize_tokens(modelled), normalize_tokens(expected), "{}: {:?}", connection, words);
    Ok(())
}

/// Each line of `commands` is one command.
#[track_caller]
fn assert_same_replies(real: &mut RealServer, model: &mut Bench, commands: &str) {
    commands.lines().for_each(|line| compare_replies(real, model, "x", &line.split(' ').collect::<Vec<_>>()).unwrap());
}

fn compare(real: &mut RealServer, moves: &[Move]) -> Result<(), TestCaseError> {
    real.reset();
    let mut model = Bench::new();
    for next in moves {
        match *next {
            Move::Send(connection, ref words) => compare_replies(real, &mut model, connection, words)?,
            Move::HangUp(connection) => {
                model.close(connection);
                real.close_connection(connection);
            }
            Move::Set(condition, on) => {
                model.server.set_condition(condition, on);
                real.set(condition, on);
            }
            Move::SetPermission(name, is_allowed) => {
                model.server.set_permission(redis::Command::named(name.as_bytes()).unwrap(), is_allowed);
                real.configure(&[
                    "acl",
                    "setuser",
                    "default",
                    &format!("{}{name}", if is_allowed { '+' } else { '-' }),
                ]);
            }
            Move::SendWhileBusy(ref commands) => {
                model.server.set_condition(Condition::Busy, true);
                real.start_endless_script();
                let result = commands.iter().try_for_each(|words| compare_replies(real, &mut model, "x", words));
                real.kill_script();
                model.server.set_condition(Condition::Busy, false);
                result?;
            }
        }
    }
    // This reads the messages that no command has followed.
    CONNECTIONS.iter().try_for_each(|connection| compare_replies(real, &mut model, connection, &["reset"]))
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn random_commands_get_the_replies_of_a_real_server() {
    let real = RefCell::new(RealServer::start(&[]));
    let moves = generate_moves(generate_command(TEMPLATES), DENIED_COMMANDS);
    let result = TestRunner::new(seeded(1_000)).run(&moves, |moves| compare(&mut real.borrow_mut(), &moves));
    result.unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn busy_server_refuses_the_same_commands() {
    let real = RefCell::new(RealServer::start(&[]));
    let moves = generate_busy_moves(|| generate_command(TEMPLATES));
    let result = TestRunner::new(seeded(100)).run(&moves, |moves| compare(&mut real.borrow_mut(), &moves));
    result.unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn disabled_command_aborts_a_transaction() {
    let (mut real, mut model) = (RealServer::start(&["--rename-command", "del", ""]), Bench::new());
    assert_same_replies(&mut real, &mut model, "multi\nset a 1");
    model.server.set_condition(Condition::UnknownCommand, true);
    assert_same_replies(&mut real, &mut model, "del a b");
    model.server.set_condition(Condition::UnknownCommand, false);
    assert_same_replies(&mut real, &mut model, "exec\nget a");
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn memory_limit_evicts_before_it_refuses() {
    for policy in [None, Some(Eviction::VolatileLru), Some(Eviction::VolatileTtl)] {
        let (mut real, mut model) = (RealServer::start(&[]), Bench::new());
        assert_same_replies(&mut real, &mut model, "set persistent 1\nset volatile 1 ex 1000");
        let policy_name = policy.map_or("noeviction".to_owned(), |policy| policy.to_string());
        real.configure(&["config", "set", "maxmemory-policy", &policy_name, "maxmemory", "1"]);
        model.server.limit_memory(Some(MemoryLimit { bytes: 1, policy }));
        assert_same_replies(
            &mut real,
            &mut model,
            "mget persistent volatile\nset a 1\nmulti\nget a\nexec\ndel persistent",
        );
    }
}

#[test]
#[ignore = "needs redis-server 7.0"]
fn output_limit_applies_the_transaction_and_drops_the_rest() {
    let (mut real, mut model) = (RealServer::start(&[]), Bench::new());
    assert_same_replies(&mut real, &mut model, &format!("set large {}", "v".repeat(100_000)));
    let commands = ["incr before", "multi", "get large", "incr inside", "exec", "incr after"];
    let request: Vec<u8> = commands.iter().flat_map(|line| encode(&line.split(' ').collect::<Vec<_>>())).collect();

    real.configure(&["config", "set", "client-output-buffer-limit", "normal 50000 0 0"]);
    let (mut stream, mut real_replies) = (UnixStream::connect(&real.socket).unwrap(), Vec::new());
    stream.write_all(&request).unwrap();
    stream.read_to_end(&mut real_replies).unwrap();

    model.sessions.entry("limited".to_owned()).or_insert(model.server.accept(0)).limit_output(Some(50_000), 0);
    assert_eq!(model.send("limited", &request), real_replies);
    assert_same_replies(&mut real, &mut model, "mget before inside after");
}
