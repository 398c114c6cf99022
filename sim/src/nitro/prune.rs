//! Deleting final messages from Redis. Nothing here is watched, and nothing checks the lock.

use baton_engine::env::Environment;
use baton_engine::host::Host;
use baton_engine::log::{Count, Index};

use super::client::Session;
use super::key::Key;
use super::node::{Node, Trouble, locked};

const KEYS_PER_DELETE: usize = 1_000;

/// Block metadata is left to expire.
fn keys_of(index: u64) -> [Key<'static>; 2] {
    [Key::Message(Index(index)), Key::Signature(Index(index))]
}

impl<E: Environment, H: Host> Node<E, H> {
    pub async fn prune(&self) -> Result<(), Trouble> {
        // Nitro knows only of the parent chain's finality.
        let finalized = self.host.finalized(Count(0));
        if finalized == Count(0) {
            return Ok(());
        }
        let mut redis = self.redis().session();
        let doomed = match self.read_signed(&mut redis, Key::FinalizedCount).await? {
            None => stored_below(&mut redis, finalized).await?,
            Some(pruned) => {
                let until = finalized.min(self.read_count(&mut redis).await?);
                if until <= pruned {
                    return Ok(());
                }
                (pruned.0..until.0).flat_map(keys_of).collect()
            }
        };
        for keys in doomed.rchunks(KEYS_PER_DELETE) {
            redis.delete(keys).await?;
        }
        let signed = self.signer.sign_count(finalized);
        redis.run(|request| Key::FinalizedCount.set(request, &[&signed], self.config.seq_num_duration)).await?;
        locked(&self.seen).finalized = finalized;
        Ok(())
    }
}

/// The keys of the unbroken run of messages that ends at `finalized`, newest first and without index 0.
async fn stored_below<E: Environment>(
    redis: &mut Session<'_, E>,
    finalized: Count,
) -> Result<Vec<Key<'static>>, Trouble> {
    let mut found = Vec::new();
    for keys in (1..finalized.0).rev().map(keys_of) {
        if !redis.any_exists(&keys).await? {
            break;
        }
        found.extend(keys);
    }
    Ok(found)
}
