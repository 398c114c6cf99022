//! Calls to other nodes, over HTTP.

use std::time::Duration;

use bytes::Bytes;
use reqwest::{Client, RequestBuilder, StatusCode};

use super::http::{BACKFILL_PATH, FORWARD_PATH, IDLE_TIMEOUT};
use super::runtime::client_config;
use crate::log::Index;
use crate::peers::{PeerError, Peers};
use crate::subject::Outcome;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// A client for talking to nodes. It sends each request at most once, and only to the URL that it is given.
pub fn client() -> Client {
    let builder = Client::builder()
        .tls_backend_preconfigured(client_config().as_ref().clone())
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        // A request that crosses the server's closing of an idle connection would have an unknown outcome.
        .pool_idle_timeout(IDLE_TIMEOUT / 3);
    builder.build().expect("the TLS config is one that reqwest knows")
}

#[derive(Clone)]
pub struct HttpPeers(Client);

impl Default for HttpPeers {
    fn default() -> Self {
        Self(client())
    }
}

impl Peers for HttpPeers {
    async fn forward(&self, url: &str, payload: Bytes) -> Result<Outcome, PeerError> {
        match call(self.0.post(format!("{}{FORWARD_PATH}", url.trim_end_matches('/'))).body(payload)).await? {
            (StatusCode::OK, answer) => serde_json::from_slice(&answer).map_err(|_| PeerError::Lost),
            (status, _) if status.is_client_error() => Err(PeerError::Unreachable),
            _ => Err(PeerError::Lost),
        }
    }

    async fn fetch(&self, url: &str, from: Index, limit: u32) -> Result<Option<Bytes>, PeerError> {
        let url = format!("{}{BACKFILL_PATH}?from={from}&limit={limit}", url.trim_end_matches('/'));
        match call(self.0.get(url)).await? {
            (StatusCode::OK, batch) => Ok(Some(batch.into())),
            (StatusCode::NOT_FOUND, _) => Ok(None),
            _ => Err(PeerError::Lost),
        }
    }
}

async fn call(request: RequestBuilder) -> Result<(StatusCode, Vec<u8>), PeerError> {
    let mut response = request.send().await.map_err(|error| {
        if error.is_connect() || error.is_builder() { PeerError::Unreachable } else { PeerError::Lost }
    })?;
    let mut answer = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|_| PeerError::Lost)? {
        if answer.len() + chunk.len() > MAX_ANSWER_BYTES {
            return Err(PeerError::Lost);
        }
        answer.extend_from_slice(&chunk);
    }
    Ok((response.status(), answer))
}
