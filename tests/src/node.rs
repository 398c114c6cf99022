//! One node: a port and a data directory, and at times a process.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{Client, Port, Process, Signal, baton_node, until};

/// It is also its own [`Client`].
pub struct Node {
    process: Option<Process>,
    /// What follows `run --data-dir DIR --listen ADDR`. A change counts from the next start.
    pub args: Vec<String>,
    pub program: fn() -> Command,
    client: Client,
    folder: TempDir,
    port: Port,
}

impl Node {
    /// A node that may lead, not yet started.
    pub fn new(redis_url: &str, args: &[&str]) -> Self {
        let mut node = Self::follower(redis_url, args);
        node.args.extend(["--my-url".to_owned(), node.url().to_owned()]);
        node
    }

    /// A node without `my-url`, not yet started.
    pub fn follower(redis_url: &str, args: &[&str]) -> Self {
        let port = Port::reserve();
        let args = ["--redis-url", redis_url].iter().chain(args).map(ToString::to_string).collect();
        let (client, folder) = (Client::new(format!("http://{port}")), TempDir::new().unwrap());
        Self { process: None, args, program: baton_node, client, folder, port }
    }

    pub fn data_dir(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// The command that runs it.
    pub fn command(&self) -> Command {
        let mut command = (self.program)();
        command.args(["run", "--listen", &self.port.to_string(), "--data-dir"]).arg(self.data_dir()).args(&self.args);
        command
    }

    /// Returns once it answers.
    pub fn start(&mut self) {
        self.start_with(&mut self.command());
    }

    /// Starts it by a changed [`Node::command`].
    pub fn start_with(&mut self, command: &mut Command) {
        self.kill();
        let process = self.process.insert(Process::spawn(command));
        until("a node to answer", || {
            assert!(process.is_running(), "the node has ended");
            self.client.status().is_some()
        });
    }

    #[must_use]
    pub fn started(mut self) -> Self {
        self.start();
        self
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// SIGTERM. Gives what the process printed.
    pub fn stop(&mut self) -> String {
        let mut process = self.process.take().expect("the node is running");
        process.signal(Signal::TERM);
        assert!(process.wait().success(), "the node did not stop cleanly");
        process.log()
    }

    pub fn is_started(&self) -> bool {
        self.process.is_some()
    }

    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("the node is running")
    }

    pub fn is_chosen(&self) -> bool {
        self.status().is_some_and(|status| status.chosen)
    }

    /// Waits until the reason in its status contains `expected`.
    #[track_caller]
    pub fn wait_for_reason(&self, expected: &str) {
        let description = format!("{expected:?} in the status of {}", self.url());
        until(&description, || self.status().and_then(|status| status.reason).is_some_and(|it| it.contains(expected)));
    }

    #[track_caller]
    pub fn wait_for_count(&self, count: u64) {
        let what = format!("{} to hold {count} messages", self.url());
        until(&what, || self.status().is_some_and(|status| status.message_count.0 >= count));
    }
}

impl Deref for Node {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
