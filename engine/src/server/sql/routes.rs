//! What each path below `/sql` does.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::SqlService;
use super::json::{JsonStatement, QueryAnswer, QueryRequest, Wait, WriteAnswer, WriteRequest};
use crate::server::http::{Answer, Problem, read_body};
use crate::server::runtime::off_thread;
use crate::sql::{Health, Sql, SqlError, Statement, View, Write, WriteId, WriteStatus};

pub const WRITES_PATH: &str = "/sql/writes";
pub const QUERY_PATH: &str = "/sql/query";
/// Room for the largest write, with its blobs in hex.
pub const MAX_BODY_BYTES: usize = 1 << 20;
/// The longest that a request waits.
pub const PATIENCE: Duration = Duration::from_secs(10);

const MAX_ID_BYTES: usize = 256;
/// Each may hold a whole result in memory.
const QUERIES_AT_ONCE: usize = 16;
/// More rows than this are made into JSON off the runtime's threads, on which the lease is renewed.
const FEW_ROWS: usize = 1_000;

struct Served {
    service: SqlService,
    queries: Semaphore,
}

type Shared = State<Arc<Served>>;

pub fn routes(service: SqlService) -> Router {
    Router::new()
        .route(WRITES_PATH, post(write))
        .route("/sql/writes/{id}", get(status))
        .route(QUERY_PATH, post(query))
        .route("/sql/status", get(progress))
        .with_state(Arc::new(Served { service, queries: Semaphore::new(QUERIES_AT_ONCE) }))
}

impl From<SqlError> for Problem {
    fn from(error: SqlError) -> Self {
        let status = match error {
            SqlError::Refused(_) | SqlError::ResultTooLarge => StatusCode::BAD_REQUEST,
            SqlError::NotAQuery => StatusCode::UNPROCESSABLE_ENTITY,
            SqlError::IdReused => StatusCode::CONFLICT,
            SqlError::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            SqlError::Incompatible(_) => StatusCode::INTERNAL_SERVER_ERROR,
            SqlError::Storage(_) | SqlError::Stopped => StatusCode::GATEWAY_TIMEOUT,
            SqlError::Busy | SqlError::OutboxFull | SqlError::NotReady | SqlError::Halted(_) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        Self(status, error.to_string())
    }
}

async fn write(State(served): Shared, request: Request) -> Answer {
    let WriteRequest { id, statements, wait } = parse(request).await?;
    let statements: Vec<_> = statements.into_iter().map(Statement::from).collect();
    let (write, deadline) = (Write::new(named(&id)?, &statements)?, Instant::now() + PATIENCE);
    let sql = caught_up(&served, deadline).await?;
    let in_doubt = |_| Problem(StatusCode::GATEWAY_TIMEOUT, "unknown: send it again, with the same id".to_owned());
    let mut status = timeout_at(deadline, sql.execute(write.clone())).await.map_err(in_doubt)??;
    let views: &[View] = match wait {
        Wait::Pending => &[],
        Wait::Sequenced => &[View::Live],
        Wait::Final => &[View::Live, View::Final],
    };
    for &view in views {
        match timeout_at(deadline, sql.wait(&write, view)).await {
            Ok(Ok(later)) => status = later,
            // The write is saved, whatever has happened since.
            _ => return Ok(told(StatusCode::ACCEPTED, id, status)),
        }
    }
    let rejected = matches!(status, WriteStatus::Rejected { .. });
    Ok(told(if rejected { StatusCode::CONFLICT } else { StatusCode::OK }, id, status))
}

async fn status(State(served): Shared, Path(id): Path<String>) -> Answer {
    let (lookup, deadline) = (named(&id)?, Instant::now() + PATIENCE);
    let sql = caught_up(&served, deadline).await?;
    let status = timeout_at(deadline, sql.status(lookup)).await.unwrap_or(Err(SqlError::Busy))?;
    Ok(told(StatusCode::OK, id, status))
}

async fn query(State(served): Shared, request: Request) -> Answer {
    let QueryRequest { sql: text, params, view, after } = parse(request).await?;
    let deadline = Instant::now() + PATIENCE;
    let sql = caught_up(&served, deadline).await?;
    if let Some(index) = after {
        let behind = |_| Problem(StatusCode::SERVICE_UNAVAILABLE, format!("the {view} view lacks message {index}"));
        let count = crate::log::Count(index.0.saturating_add(1));
        timeout_at(deadline, sql.reached(view, count)).await.map_err(behind)??;
    }
    let answer = async {
        let _turn = served.queries.acquire().await;
        let rows = sql.query(view, JsonStatement { sql: text, params }.into()).await?;
        let few = rows.rows.len() <= FEW_ROWS;
        let render = || Json(QueryAnswer::from(rows)).into_response();
        Ok(if few { render() } else { off_thread(render).await })
    };
    Ok(timeout_at(deadline, answer).await.unwrap_or(Err(SqlError::Busy))?)
}

async fn progress(State(served): Shared) -> Answer {
    Ok(Json(served.service.runtime()?.progress()).into_response())
}

/// A replica that is still reading the log would give stale answers, and seem to lack tables.
async fn caught_up(served: &Served, deadline: Instant) -> Result<&Sql, SqlError> {
    let sql = served.service.runtime()?;
    if sql.progress().health == Health::CatchingUp {
        let objection = |_| Err(sql.progress().health.objection().unwrap_or(SqlError::NotReady));
        timeout_at(deadline, sql.ready()).await.unwrap_or_else(objection)?;
    }
    Ok(sql)
}

async fn parse<T: DeserializeOwned>(request: Request) -> Result<T, Problem> {
    let body = read_body(request, MAX_BODY_BYTES).await?;
    serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
        .map_err(|error| Problem(StatusCode::BAD_REQUEST, format!("the body is not the JSON of a request: {error}")))
}

fn named(id: &str) -> Result<WriteId, Problem> {
    match id.len() {
        1..=MAX_ID_BYTES => Ok(WriteId::named(id)),
        _ => Err(Problem(StatusCode::BAD_REQUEST, format!("an id takes from 1 to {MAX_ID_BYTES} bytes"))),
    }
}

fn told(code: StatusCode, id: String, status: WriteStatus) -> Response {
    (code, Json(WriteAnswer { id, status })).into_response()
}
