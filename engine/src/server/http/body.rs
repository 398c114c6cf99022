//! Request bodies within bounds, and errors as JSON.

use std::fmt::Display;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::StreamExt;

const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Closing a socket with unread bytes resets it, and the client never sees why. So this much excess is read first.
const DISCARDED_BYTES: usize = 16 << 20;

pub type Answer = Result<Response, Problem>;

pub struct Problem(pub StatusCode, pub String);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        problem(self.0, self.1)
    }
}

impl From<(StatusCode, String)> for Problem {
    fn from((status, error): (StatusCode, String)) -> Self {
        Self(status, error)
    }
}

/// An answer of the form `{"error": "..."}`.
pub fn problem(status: StatusCode, error: impl Display) -> Response {
    (status, Json(serde_json::json!({ "error": error.to_string() }))).into_response()
}

/// A whole body of at most `limit` bytes, or why not. Pass the error to [`problem`].
pub async fn read_body(request: Request, limit: usize) -> Result<Bytes, (StatusCode, String)> {
    let too_large = || (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than the limit of {limit} bytes"));
    let unsent = request.headers().contains_key(header::EXPECT);
    let worth_reading = if unsent { limit } else { limit + DISCARDED_BYTES };
    if request.body().size_hint().lower() > worth_reading as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, collect(request.into_body(), limit)).await {
        Ok(Ok(body)) => body.ok_or_else(too_large),
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, format!("the body could not be read: {error}"))),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {BODY_TIMEOUT:?}"))),
    }
}

async fn collect(body: Body, limit: usize) -> Result<Option<Bytes>, axum::Error> {
    let (mut chunks, mut kept, mut seen) = (body.into_data_stream(), Vec::new(), 0);
    while seen <= limit + DISCARDED_BYTES
        && let Some(chunk) = chunks.next().await.transpose()?
    {
        seen += chunk.len();
        if seen <= limit {
            kept.extend_from_slice(&chunk);
        }
    }
    Ok((seen <= limit).then(|| kept.into()))
}
