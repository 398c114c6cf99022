//! The thread that writes a [`DiskHost`](super::DiskHost)'s log.
//!
//! One thread makes the writes in order, so that none outlasts a later one even if its caller has stopped waiting.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};

use crate::host::HostError;
use crate::store::{Directory, Store, Write};

const MAX_QUEUED_REQUESTS: usize = 16;

type Response<T> = oneshot::Sender<Result<T, HostError>>;

enum Request {
    Write(Write, Response<()>),
    LoadState(Response<Option<Bytes>>),
    Close(Response<()>),
}

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Writer(mpsc::Sender<Request>);

impl Writer {
    pub fn spawn(store: Arc<Store<impl Directory + Send + Sync + 'static>>) -> io::Result<Self> {
        let (sender, mut receiver) = mpsc::channel(MAX_QUEUED_REQUESTS);
        std::thread::Builder::new().name("log-writer".to_owned()).spawn(move || {
            let mut requests = Vec::new();
            while receiver.blocking_recv_many(&mut requests, MAX_QUEUED_REQUESTS) > 0 {
                serve_requests(&store, requests.drain(..));
            }
        })?;
        Ok(Self(sender))
    }

    pub async fn submit_write(&self, write: Write) -> Result<(), HostError> {
        self.send_request(|response| Request::Write(write, response)).await
    }

    pub async fn load_state(&self) -> Result<Option<Bytes>, HostError> {
        self.send_request(Request::LoadState).await
    }

    pub async fn close_store(&self) {
        self.send_request(Request::Close).await.ok();
    }

    async fn send_request<T>(&self, create_request: impl FnOnce(Response<T>) -> Request) -> Result<T, HostError> {
        let create_error = || HostError::Storage("the log is closed".to_owned());
        let (sender, receiver) = oneshot::channel();
        self.0.send(create_request(sender)).await.map_err(|_| create_error())?;
        receiver.await.map_err(|_| create_error())?
    }
}

/// Consecutive writes share a transaction and a sync.
fn serve_requests(store: &Store<impl Directory>, requests: impl Iterator<Item = Request>) {
    let mut batch = Vec::new();
    for request in requests {
        match request {
            Request::Write(write, response) => batch.push((write, response)),
            Request::LoadState(response) => {
                commit_batch(store, &mut batch);
                response.send(store.load_state()).ok();
            }
            Request::Close(response) => {
                commit_batch(store, &mut batch);
                store.close();
                response.send(Ok(())).ok();
            }
        }
    }
    commit_batch(store, &mut batch);
}

fn commit_batch(store: &Store<impl Directory>, batch: &mut Vec<(Write, Response<()>)>) {
    if batch.is_empty() {
        return;
    }
    let (writes, responses): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
    for (response, result) in responses.into_iter().zip(store.commit_writes(&writes)) {
        response.send(result).ok();
    }
}
