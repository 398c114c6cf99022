//! One question to a node, by HTTP or by a command.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use futures::future::join;
use rustix::process::Pid;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use ureq::Agent;

use super::template::{Template, Values};
use super::{Adapter, check_command, check_placeholders};
use crate::scenario::Complaint;

const MAX_ANSWER_BYTES: u64 = 16 << 20;
/// Shorter than servers keep an idle connection, so that no request crosses its closing.
const MAX_IDLE: Duration = Duration::from_secs(2);
const IDLE_CONNECTIONS: usize = 64;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    get: Option<Template>,
    post: Option<Template>,
    /// JSON. Without it, the body is the payload.
    body: Option<Template>,
    pub(super) run: Option<Vec<Template>>,
    /// A JSON pointer to the part of the answer that matters.
    field: Option<String>,
    /// The HTTP statuses or exit codes that mean not chosen, refused, or no such message.
    #[serde(default)]
    no: Vec<i32>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Yes(Bytes),
    No,
    /// The question certainly never reached the node.
    Unsent,
    /// With what happened.
    Unclear(String),
}

impl Call {
    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.get, &self.post, &self.body].into_iter().flatten().chain(self.run.iter().flatten())
    }

    pub(super) fn check(&self, table: &str, own: Option<&str>) -> Result<(), Complaint> {
        let refuse = |key: &str, problem: &str| Err(Complaint::about(&format!("{table}.{key}"), problem));
        let own_url = "a URL starts with http://127.0.0.1:{{port}}/, or with another of the node's own ports";
        match (&self.get, &self.post, &self.run) {
            (Some(url), None, None) if !url.is_own_url() => refuse("get", own_url),
            (None, Some(url), None) if !url.is_own_url() => refuse("post", own_url),
            (_, None, _) if self.body.is_some() => refuse("body", "only a `post` has a body"),
            (Some(_), None, None) | (None, Some(_), None) => Ok(()),
            (None, None, Some(command)) => check_command(&format!("{table}.run"), command),
            _ => refuse("", "give exactly one of `get`, `post` and `run`"),
        }?;
        if self.field.as_ref().is_some_and(|field| !field.starts_with('/')) {
            return refuse("field", "a field is a JSON pointer, such as \"/result/index\"");
        }
        check_placeholders(table, self.templates(), own)
    }

    pub fn has_field(&self) -> bool {
        self.field.is_some()
    }

    /// The part of an answer that matters, with a string out of its quotes. `None` if there is no such part.
    pub fn pick(&self, answer: &Bytes) -> Option<Bytes> {
        let Some(field) = &self.field else { return Some(answer.clone()) };
        Some(match serde_json::from_slice::<Value>(answer).ok()?.pointer_mut(field)?.take() {
            Value::String(text) => text.into(),
            other => other.to_string().into(),
        })
    }

    fn interpret(&self, code: i32, succeeded: bool, body: Vec<u8>) -> Answer {
        match code {
            _ if self.no.contains(&code) => Answer::No,
            _ if succeeded => Answer::Yes(body.into()),
            _ => Answer::Unclear(format!("the answer has code {code}")),
        }
    }
}

/// Asks one process.
pub struct Caller {
    pub adapter: Adapter,
    values: Values,
    /// Commands join the node's process group, so that they end with it.
    group: Pid,
    agent: Agent,
}

impl Caller {
    pub fn new(adapter: Adapter, values: Values, group: Pid) -> Self {
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let config = config.max_idle_connections(IDLE_CONNECTIONS).max_idle_connections_per_host(IDLE_CONNECTIONS);
        Self { adapter, values, group, agent: config.max_idle_age(MAX_IDLE).build().into() }
    }

    /// `own` fills the call's own placeholder, and `input` is its body or standard input.
    pub async fn ask(&self, call: &Call, own: &str, input: Bytes, patience: Duration) -> Answer {
        let answered = match &call.run {
            Some(words) => {
                let ran = tokio::time::timeout(patience, self.run(words, own, &input)).await;
                ran.unwrap_or_else(|late| Err(late.into())).map(|(code, body)| call.interpret(code, code == 0, body))
            }
            None => {
                let fetched = self.fetch(call, own, input, patience).await;
                fetched.map(|(status, body)| call.interpret(status, (200..300).contains(&status), body))
            }
        };
        answered.unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::ConnectionRefused => Answer::Unsent,
            _ => Answer::Unclear(error.to_string()),
        })
    }

    async fn run(&self, words: &[Template], own: &str, input: &[u8]) -> io::Result<(i32, Vec<u8>)> {
        let mut command = tokio::process::Command::from(self.adapter.command(words, &self.values, own));
        command.process_group(self.group.as_raw_pid()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Starting a program blocks, which would hold up every proxy.
        let mut child = tokio::task::spawn_blocking(move || command.spawn()).await??;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        let (mut stdout, mut output) = (stdout.take(MAX_ANSWER_BYTES), Vec::new());
        // A command need not read its input.
        let feed = async move { stdin.write_all(input).await.ok() };
        join(feed, stdout.read_to_end(&mut output)).await.1?;
        let status = child.wait().await?;
        Ok((status.code().ok_or_else(|| io::Error::other(status.to_string()))?, output))
    }

    async fn fetch(&self, call: &Call, own: &str, input: Bytes, patience: Duration) -> io::Result<(i32, Vec<u8>)> {
        let [get, post, json] =
            [&call.get, &call.post, &call.body].map(|text| text.as_ref().map(|text| text.fill(&self.values, own)));
        let (method, url) = get.map_or_else(|| ("POST", post.unwrap_or_default()), |url| ("GET", url));
        let (kind, body) = json.map_or(("application/octet-stream", input), |json| ("application/json", json.into()));
        let agent = self.agent.clone();
        let fetch = move || {
            let request = ureq::http::Request::builder().method(method).uri(url).header("content-type", kind);
            // A timeout on the whole call would cost a further thread, for looking up the address.
            let request = agent.configure_request(request.body(&body[..])?).timeout_connect(Some(patience));
            let request = request.timeout_per_read(Some(patience)).timeout_per_write(Some(patience));
            let mut response = agent.run(request.build())?;
            let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
            Ok((response.status().as_u16().into(), body))
        };
        tokio::task::spawn_blocking(fetch).await?.map_err(ureq::Error::into_io)
    }
}
