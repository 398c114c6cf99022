//! `baton-node sql`: a client of one node's SQL runtime.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use bytes::Bytes;
use clap::Args;
use reqwest::{StatusCode, Url};
use serde::Deserialize;

use super::operate::explain;
use super::sources::Sources;
use super::table;
use crate::config::ConfigError;
use crate::env::Environment;
use crate::log::Index;
use crate::operator::Operator;
use crate::server::node::{check_node_url, check_redis_url};
use crate::server::sql::json::{JsonStatement, JsonValue, QueryAnswer, QueryRequest, Wait, WriteAnswer, WriteRequest};
use crate::server::sql::{MAX_BODY_BYTES, PATIENCE, QUERY_PATH, WRITES_PATH};
use crate::server::{TokioEnv, peers};
use crate::sql::{Value, View, WriteId, WriteStatus};

/// Long enough to ride out a failover.
const RETRY_FOR: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub(super) const MORE_HELP: &str = r#"SQL that only reads is a query. Anything else is one atomic write.

Examples:
  baton-node sql --node http://127.0.0.1:8541 "CREATE TABLE notes (id INTEGER PRIMARY KEY, text)"
  baton-node sql --config nitro.json --id note-1 "INSERT INTO notes VALUES (?, ?)" --params '[1, "hello"]'
  baton-node sql --redis-url redis://127.0.0.1:6379 "SELECT * FROM notes"
  baton-node sql --node http://127.0.0.1:8541 - < schema.sql"#;

#[derive(Args)]
pub(super) struct SqlArgs {
    /// One or more statements, or - to read them from standard input
    #[arg(required_unless_present = "status")]
    sql: Option<String>,
    /// The values for each ?, as a JSON array
    #[arg(long, value_name = "JSON", value_parser = params, default_value = "[]")]
    params: Params,
    /// The node to ask [default: the leader, found through Redis]
    #[arg(long, value_name = "URL")]
    node: Option<String>,
    /// Names a write, so that running the command again cannot repeat it [default: a new id]
    #[arg(long, value_name = "NAME")]
    id: Option<String>,
    /// How far a write must have come
    #[arg(long, value_name = "STATUS", default_value = "sequenced")]
    wait: Wait,
    /// Query only what is final
    #[arg(long = "final")]
    only_final: bool,
    /// Query a view that holds the message at this index
    #[arg(long, value_name = "INDEX")]
    after: Option<u64>,
    /// Show what became of the write with this id
    #[arg(long, value_name = "NAME", conflicts_with_all = ["sql", "id"])]
    status: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources<false>,
}

#[derive(Clone)]
struct Params(Vec<JsonValue>);

fn params(text: &str) -> Result<Params, String> {
    serde_json::from_str(text).map(Params).map_err(|error| format!(r#"{error}; write them as '[1, "text"]'"#))
}

struct Reply {
    code: StatusCode,
    body: Bytes,
}

impl Reply {
    fn complaint(&self) -> anyhow::Error {
        #[derive(Deserialize)]
        struct Complaint {
            error: String,
        }
        match serde_json::from_slice(&self.body) {
            _ if self.code == StatusCode::NOT_FOUND => anyhow!("the node has no SQL: it may run with --no-sql"),
            Ok(Complaint { error }) => anyhow!(table::printable(&error)),
            Err(_) => anyhow!("the node answered {}", self.code),
        }
    }

    fn read<'a, T: Deserialize<'a>>(&'a self) -> anyhow::Result<T> {
        serde_json::from_slice(&self.body).map_err(|_| self.complaint())
    }
}

impl SqlArgs {
    /// Gives what to print.
    pub async fn perform(&self) -> anyhow::Result<String> {
        if let Some(id) = &self.status {
            let reply = self.call(WRITES_PATH, Some(id), None, &mut false).await?;
            return Ok(self.shown(&reply, describe(&reply.read()?)));
        }
        let (sql, params) = (self.text()?, self.params.0.clone());
        if self.id.is_none() {
            let view = if self.only_final { View::Final } else { View::Live };
            let query = QueryRequest { sql: sql.clone(), params: params.clone(), view, after: self.after.map(Index) };
            let reply = self.call(QUERY_PATH, None, Some(serde_json::to_vec(&query)?), &mut false).await?;
            match reply.code {
                StatusCode::UNPROCESSABLE_ENTITY if !self.only_final => {}
                StatusCode::OK if self.json => return Ok(self.shown(&reply, String::new())),
                _ => return Ok(render(reply.read()?)),
            }
        }
        self.write(JsonStatement { sql, params }).await
    }

    fn text(&self) -> anyhow::Result<String> {
        if let Some(sql) = self.sql.clone().filter(|sql| sql != "-") {
            return Ok(sql);
        }
        let mut bytes = Vec::new();
        io::stdin().take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_BODY_BYTES {
            bail!("the input is larger than the limit of {MAX_BODY_BYTES} bytes: split it");
        }
        String::from_utf8(bytes).map_err(|_| anyhow!("the input is not UTF-8: save it as UTF-8"))
    }

    async fn write(&self, statement: JsonStatement) -> anyhow::Result<String> {
        let fresh = || WriteId::new(TokioEnv::default().wall(), rand::random()).to_string();
        let id = self.id.clone().unwrap_or_else(fresh);
        let in_doubt = format!("the write may yet take effect, so repeat it only with --id {}", table::printable(&id));
        let request = WriteRequest { id, statements: vec![statement], wait: self.wait };
        let mut doubted = false;
        let reply = self.call(WRITES_PATH, None, Some(serde_json::to_vec(&request)?), &mut doubted).await;
        let told = reply.and_then(|reply| Ok((describe(&reply.read()?), reply)));
        let (words, reply) = told.map_err(|error| if doubted { anyhow!("{error}; {in_doubt}") } else { error })?;
        match reply.code {
            StatusCode::OK => Ok(self.shown(&reply, words)),
            StatusCode::ACCEPTED => bail!("{words} It got no further in {PATIENCE:?}; {in_doubt}"),
            _ => bail!(words),
        }
    }

    fn shown(&self, reply: &Reply, words: String) -> String {
        if self.json { String::from_utf8_lossy(&reply.body).into_owned() } else { words }
    }

    /// A POST of `body`, or else a GET. Every request is safe to repeat, so it is repeated until it has an answer.
    /// `doubted` is set if an attempt may have had an effect.
    async fn call(
        &self,
        path: &str,
        id: Option<&str>,
        body: Option<Vec<u8>>,
        doubted: &mut bool,
    ) -> anyhow::Result<Reply> {
        let (client, body, deadline) = (peers::client(), body.map(Bytes::from), Instant::now() + RETRY_FOR);
        loop {
            let failure = match self.node().await? {
                None => anyhow!("no node leads: see `baton-node status`, or name a node with --node"),
                Some(node) => {
                    let mut url = Url::parse(&format!("{}{path}", node.trim_end_matches('/')))?;
                    url.path_segments_mut().expect("an HTTP URL has a path").extend(id);
                    let request = body.clone().map_or(client.get(url.clone()), |body| client.post(url).body(body));
                    let reply = async {
                        let response = request.timeout(2 * PATIENCE).send().await?;
                        reqwest::Result::Ok(Reply { code: response.status(), body: response.bytes().await? })
                    };
                    let reply = reply.await;
                    *doubted |= reply.as_ref().map_or_else(|error| !error.is_connect(), |reply| reply.code == 504);
                    match reply {
                        Ok(reply) if matches!(reply.code.as_u16(), 503 | 504) => reply.complaint(),
                        Ok(reply) => return Ok(reply),
                        Err(error) => anyhow!("cannot reach {node}: {}", anyhow!(error).root_cause()),
                    }
                }
            };
            if Instant::now() >= deadline {
                return Err(failure);
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    async fn node(&self) -> anyhow::Result<Option<String>> {
        let node = match &self.node {
            Some(node) => Some(node.clone()),
            None => self.leader().await?,
        };
        let checked = node.as_deref().map_or(Ok(()), check_node_url);
        checked.map_err(|problem| ConfigError::option("node", problem))?;
        Ok(node)
    }

    async fn leader(&self) -> anyhow::Result<Option<String>> {
        let redis_url = self.sources.load()?.redis_url;
        if redis_url.is_empty() {
            return Err(ConfigError::option("node", "is required, unless --redis-url or --config names a Redis").into());
        }
        check_redis_url("redis-url", &redis_url)?;
        let leader = Operator::new(TokioEnv::default(), &redis_url).lock_holder().await;
        leader.map_err(|error| explain(error, &redis_url))
    }
}

fn describe(WriteAnswer { id, status }: &WriteAnswer) -> String {
    let status = if *status == WriteStatus::Unknown { "unknown to this node".to_owned() } else { status.to_string() };
    table::printable(&format!("Write {id} is {status}."))
}

fn render(QueryAnswer { columns, rows, .. }: QueryAnswer) -> String {
    let cell = |JsonValue(value)| match value {
        Value::Null => "NULL".to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => format!("{number:?}"),
        Value::Text(text) => text,
        Value::Blob(blob) => format!("x'{}'", const_hex::encode(blob)),
    };
    table::render(std::iter::once(columns).chain(rows.into_iter().map(|row| row.into_iter().map(cell).collect())))
}
