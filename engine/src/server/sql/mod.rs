//! A node's SQL runtime, and its HTTP interface.

pub(super) mod json;
mod routes;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use axum::Router;
pub(super) use routes::{MAX_BODY_BYTES, PATIENCE, QUERY_PATH, WRITES_PATH};

use super::Node;
use crate::host::Host;
use crate::sql::{self, Directory, Sql, SqlError};
use crate::subject::Subject;

/// A runtime that costs nothing until it is first used. Clones share it.
#[derive(Clone)]
pub struct SqlService {
    /// `None` if the service was shut down before its first use.
    runtime: Arc<OnceLock<Option<Sql>>>,
    start: Arc<dyn Fn() -> Sql + Send + Sync>,
}

impl SqlService {
    /// If the folder exists the runtime starts at once, since its outbox may hold acknowledged writes.
    pub fn new<S: Subject, H: Host>(node: &Node<S, H>, folder: PathBuf) -> Self {
        let (env, host, subject) = (node.env().clone(), node.host().clone(), node.subject().clone());
        let was_used = folder.exists();
        let start = move || {
            tracing::info!("starting SQL in {}", folder.display());
            sql::start(env.clone(), host.clone(), subject.clone(), Directory(folder.clone()))
        };
        let runtime = if was_used { OnceLock::from(Some(start())) } else { OnceLock::new() };
        Self { runtime: Arc::new(runtime), start: Arc::new(start) }
    }

    pub fn runtime(&self) -> Result<&Sql, SqlError> {
        self.runtime.get_or_init(|| Some((self.start)())).as_ref().ok_or(SqlError::Stopped)
    }

    /// Everything below `/sql`, for [`Node::serve`].
    pub fn routes(&self) -> Router {
        routes::routes(self.clone())
    }

    /// Due before the node hands off, so that pending writes can still reach the log.
    pub async fn shutdown(&self) {
        let Some(runtime) = self.runtime.get_or_init(|| None) else { return };
        match runtime.shutdown().await {
            Ok(0) => {}
            Ok(pending) => tracing::warn!("{pending} SQL writes are saved, and will be sent after the next start"),
            Err(error) => tracing::error!("SQL did not stop cleanly: {error}"),
        }
    }
}
