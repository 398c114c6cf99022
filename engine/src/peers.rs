//! The seam to other nodes, which are named by their `my-url`.

use bytes::Bytes;

use crate::log::Index;
use crate::subject::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PeerError {
    /// The request certainly had no effect, so it may be sent again.
    #[error("the peer could not be reached")]
    Unreachable,
    /// The request may have been acted on.
    #[error("the peer's answer was lost")]
    Lost,
}

/// Calls to other nodes. Each is sent at most once, and callers set their own deadlines. Connecting gives up within
/// a second with [`PeerError::Unreachable`].
pub trait Peers: Clone + Send + Sync + 'static {
    /// Calls [`crate::subject::Subject::submit_forwarded`] on a peer.
    fn forward(&self, url: &str, payload: Bytes) -> impl Future<Output = Result<Outcome, PeerError>> + Send;

    /// Calls [`crate::subject::Subject::serve_backfill`] on a peer.
    fn fetch(
        &self,
        url: &str,
        from: Index,
        limit: u32,
    ) -> impl Future<Output = Result<Option<Bytes>, PeerError>> + Send;
}
