//! A Redis of a test's own.

use std::process::Command;

use baton_sim::redis::{Server, serve};
use redis::{FromRedisValue, RedisResult, ToRedisArgs};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use crate::{Port, Process, until};

enum Running {
    Real(Process),
    Model { _runtime: Runtime },
}

pub struct Redis {
    running: Option<Running>,
    /// Those of a real server.
    args: Option<Vec<String>>,
    folder: TempDir,
    port: Port,
}

impl Redis {
    /// The `redis-server` on the `PATH`, without persistence.
    pub fn real() -> Self {
        Self::real_with(&[])
    }

    pub fn real_with(args: &[&str]) -> Self {
        Self::started(Some(args.iter().map(ToString::to_string).collect()))
    }

    /// The Redis model, for tests that must pass with only Rust installed.
    pub fn model() -> Self {
        Self::started(None)
    }

    fn started(args: Option<Vec<String>>) -> Self {
        let mut redis = Self { running: None, args, folder: TempDir::new().unwrap(), port: Port::reserve() };
        redis.start();
        redis
    }

    /// Starts it again, on the same port.
    pub fn start(&mut self) {
        self.kill();
        self.running = Some(match &self.args {
            Some(args) => Running::Real(self.spawn(args)),
            None => Running::Model { _runtime: self.serve_model() },
        });
    }

    fn spawn(&self, args: &[String]) -> Process {
        // Sentinel must have a file to rewrite.
        let file = self.folder.path().join("redis.conf");
        let (port, folder) = (self.port.number(), self.folder.path());
        std::fs::write(&file, format!("bind 127.0.0.1\nport {port}\ndir {folder:?}\nsave \"\"\n")).unwrap();
        let mut process = Process::spawn(Command::new("redis-server").arg(file).args(args));
        until("Redis to listen", || {
            assert!(process.is_running(), "Redis has ended");
            std::net::TcpStream::connect(self.port.to_string()).is_ok()
        });
        process
    }

    fn serve_model(&self) -> Runtime {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind(self.port.to_string())).unwrap();
        let started = std::time::UNIX_EPOCH.elapsed().unwrap();
        runtime.spawn(serve(listener, Server::new(started.as_nanos() as u64)));
        runtime
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    pub fn process(&mut self) -> &mut Process {
        match &mut self.running {
            Some(Running::Real(process)) => process,
            _ => panic!("no real server is running"),
        }
    }

    pub fn port(&self) -> &Port {
        &self.port
    }

    /// With the password of `--requirepass`, if there is one.
    pub fn url(&self) -> String {
        let password = self.args.iter().flatten().skip_while(|arg| *arg != "--requirepass").nth(1);
        let login = password.map_or_else(String::new, |password| format!(":{password}@"));
        format!("redis://{login}{}", self.port)
    }

    pub fn try_command<T: FromRedisValue>(&self, words: impl ToRedisArgs) -> RedisResult<T> {
        redis::Cmd::new().arg(words).query(&mut redis::Client::open(self.url())?.get_connection()?)
    }

    /// Takes a slice or a tuple of words.
    #[track_caller]
    pub fn command<T: FromRedisValue>(&self, words: impl ToRedisArgs) -> T {
        self.try_command(words).unwrap()
    }

    #[track_caller]
    pub fn get_info_field(&self, name: &str) -> String {
        let info: String = self.command("INFO");
        info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).expect("INFO has the field").to_owned()
    }

    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.command(("GET", key))
    }

    pub fn set(&self, key: &str, value: impl AsRef<[u8]>) {
        self.command(("SET", key, value.as_ref()))
    }
}
