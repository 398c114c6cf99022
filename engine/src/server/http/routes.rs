//! What each path does.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::metrics::{self, Metrics};
use super::{Answer, Problem, problem, read_body};
use crate::env::Environment;
use crate::host::Host;
use crate::log::{Entry, Index};
use crate::server::TokioEnv;
use crate::subject::{MAX_PAYLOAD_BYTES, Outcome, Refusal, Subject};

pub const FORWARD_PATH: &str = "/peer/forward";
pub const BACKFILL_PATH: &str = "/peer/backfill";

const MAX_PAGE: u32 = 10_000;
const JSON: &str = "application/json";
const BINARY: &str = "application/octet-stream";
const PATHS: &str = "POST /messages, GET /messages/N, GET /messages?from=N&limit=N, GET /status, GET /metrics and, unless it is off, POST /sql/writes and POST /sql/query";

struct Served<S, H> {
    subject: S,
    host: H,
    metrics: Metrics,
}

type Shared<S, H> = State<Arc<Served<S, H>>>;

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self(StatusCode::BAD_REQUEST, rejection.body_text())
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Page {
    from: Index,
    limit: u32,
}

impl Default for Page {
    fn default() -> Self {
        Self { from: Index(0), limit: 100 }
    }
}

#[derive(Serialize)]
struct Accepted {
    index: Index,
}

pub fn routes<S: Subject, H: Host>(subject: S, host: H) -> Router {
    Router::new()
        .route("/messages", post(submit).get(page))
        .route("/messages/{index}", get(message))
        .route("/messages/{index}/metadata", get(metadata))
        .route("/status", get(async |State(node): Shared<S, H>| Json(node.subject.status())))
        .route("/metrics", get(report))
        .route(FORWARD_PATH, post(forwarded))
        .route(BACKFILL_PATH, get(backfill))
        .fallback(async || problem(StatusCode::NOT_FOUND, format!("no such path: there are {PATHS}")))
        .with_state(Arc::new(Served { subject, host, metrics: Metrics::new() }))
}

/// Nitro's chosen health check, which answers alike on every path.
pub fn health_routes(env: TokioEnv, subject: impl Subject) -> Router {
    Router::new().fallback(async move || {
        if subject.claim().holds(env.now(), env.wall()) { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
    })
}

async fn submit<S: Subject, H: Host>(State(node): Shared<S, H>, request: Request) -> Answer {
    let payload = read_body(request, MAX_PAYLOAD_BYTES).await?;
    let began = Instant::now();
    let outcome = node.subject.submit(payload).await;
    node.metrics.submitted(outcome, began.elapsed());
    Ok(match outcome {
        Outcome::Accepted(index) => Json(Accepted { index }).into_response(),
        Outcome::Refused(refusal @ Refusal::TooLarge) => problem(StatusCode::PAYLOAD_TOO_LARGE, refusal),
        Outcome::Refused(refusal) => {
            let reason = node.subject.status().reason.map_or_else(String::new, |reason| format!(" ({reason})"));
            problem(StatusCode::SERVICE_UNAVAILABLE, format!("refused, and safe to send again: {refusal}{reason}"))
        }
        Outcome::Unknown => problem(StatusCode::GATEWAY_TIMEOUT, "unknown: the message may yet appear, at most once"),
    })
}

async fn forwarded<S: Subject, H: Host>(State(node): Shared<S, H>, request: Request) -> Answer {
    let payload = read_body(request, MAX_PAYLOAD_BYTES).await?;
    Ok(Json(node.subject.submit_forwarded(payload).await).into_response())
}

async fn backfill<S: Subject, H: Host>(State(node): Shared<S, H>, page: Result<Query<Page>, QueryRejection>) -> Answer {
    let Query(Page { from, limit }) = page?;
    let absent = || Problem(StatusCode::NOT_FOUND, format!("this node cannot serve message {from}"));
    if !node.host.count().contains(from) || from < node.host.get_first_index() {
        return Err(absent());
    }
    let batch = node.subject.serve_backfill(from, limit.min(MAX_PAGE)).await.ok_or_else(absent)?;
    Ok(([(CONTENT_TYPE, BINARY)], batch).into_response())
}

async fn message<S: Subject, H: Host>(State(node): Shared<S, H>, Path(index): Path<String>) -> Answer {
    Ok(([(CONTENT_TYPE, JSON)], entry(&node.host, &index).await?.json).into_response())
}

async fn metadata<S: Subject, H: Host>(State(node): Shared<S, H>, Path(index): Path<String>) -> Answer {
    let metadata = entry(&node.host, &index).await?.metadata;
    let absent = || Problem(StatusCode::NOT_FOUND, format!("message {index} has no block metadata"));
    Ok(([(CONTENT_TYPE, BINARY)], metadata.ok_or_else(absent)?).into_response())
}

async fn page<S: Subject, H: Host>(State(node): Shared<S, H>, page: Result<Query<Page>, QueryRejection>) -> Answer {
    let Query(Page { from, limit }) = page?;
    let entries = read(&node.host, from, limit.min(MAX_PAGE)).await?;
    let items = entries.iter().map(|entry| &entry.json[..]).collect::<Vec<_>>().join(&b',');
    Ok(([(CONTENT_TYPE, JSON)], [b"[", &items[..], b"]"].concat()).into_response())
}

async fn report<S: Subject, H: Host>(State(node): Shared<S, H>) -> Response {
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], node.metrics.render(&node.subject.status())).into_response()
}

async fn entry(host: &impl Host, index: &str) -> Result<Entry, Problem> {
    let index =
        index.parse().map_err(|_| Problem(StatusCode::BAD_REQUEST, "an index is a number from 0".to_owned()))?;
    read(host, Index(index), 1).await?.pop().ok_or_else(|| {
        Problem(
            StatusCode::NOT_FOUND,
            format!("there is no message {index} here yet: the message count is {}", host.count()),
        )
    })
}

/// A response does not label its messages, so a read below the first index fails instead of starting later.
async fn read(host: &impl Host, from: Index, limit: u32) -> Result<Vec<Entry>, Problem> {
    let first_index = host.get_first_index();
    if from < first_index {
        let reason = format!("message {from} is not stored: this log starts at index {first_index}");
        return Err(Problem(StatusCode::NOT_FOUND, reason));
    }
    host.read(from, limit as usize).await.map_err(|error| Problem(StatusCode::SERVICE_UNAVAILABLE, error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::MemoryHost;

    #[tokio::test]
    async fn read_below_first_index_is_not_found() {
        let host = MemoryHost::default();
        host.set_first_index(Index(7)).await.unwrap();
        host.append(Index(7), vec![crate::wire::message::init()]).await.unwrap();
        for result in [entry(&host, "6").await.map(drop), read(&host, Index(6), 100).await.map(drop)] {
            let Err(Problem(status, reason)) = result else { panic!("index 6 was read") };
            assert_eq!(status, StatusCode::NOT_FOUND);
            assert_eq!(reason, "message 6 is not stored: this log starts at index 7");
        }
        assert!(entry(&host, "7").await.is_ok());
    }
}
