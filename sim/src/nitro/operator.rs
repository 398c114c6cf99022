//! What an operator does to a Nitro cluster: plain writes that check nothing.

use baton_engine::config::{Config, SignerConfig, SymmetricConfig, SymmetricDangerous};
use baton_engine::env::Environment;
use baton_engine::log::Index;
use baton_engine::redis::RedisError;
use baton_engine::signing::{Signer, SignerError};
use baton_engine::wire::keys::{INVALID, SWITCHED_REDIS};

use super::client::Client;
use super::key::Key;

#[derive(Debug, thiserror::Error)]
pub enum OperatorError {
    #[error(transparent)]
    Redis(#[from] RedisError),
    #[error(transparent)]
    Key(#[from] SignerError),
}

async fn set<E: Environment>(env: &E, redis_url: &str, key: Key<'_>, value: &[u8]) -> Result<(), OperatorError> {
    let client = Client::new(env.clone(), redis_url);
    Ok(client.session().run(|request| _ = key.command(request, b"set", 1).word(value)).await?)
}

/// Sets the priority list, best first.
pub async fn set_priorities<E: Environment>(env: &E, redis_url: &str, urls: &[String]) -> Result<(), OperatorError> {
    set(env, redis_url, Key::Priorities, urls.join(",").as_bytes()).await
}

/// Sends every node to its `new-redis-url`. That server needs its own priority list first.
pub async fn switch_redis<E: Environment>(env: &E, old_redis_url: &str) -> Result<(), OperatorError> {
    set(env, old_redis_url, Key::Chosen, SWITCHED_REDIS).await
}

/// Marks an index as invalid. Nitro's tool signs with the HMAC key, or with zeros if that is empty.
pub async fn invalidate<E: Environment>(
    env: &E,
    redis_url: &str,
    hmac_key: &str,
    index: Index,
) -> Result<(), OperatorError> {
    let dangerous = SymmetricDangerous { disable_signature_verification: hmac_key.is_empty() };
    let symmetric = SymmetricConfig { signing_key: hmac_key.to_owned(), dangerous, ..SymmetricConfig::default() };
    let signing = SignerConfig { symmetric_sign: true, symmetric_fallback: true, symmetric, ..SignerConfig::default() };
    let signature = Signer::as_nitro_does(&signing, None)?.sign_message(index, INVALID);
    let (client, lifetime) = (Client::new(env.clone(), redis_url), Config::default().seq_num_duration);
    for (key, value) in [(Key::Message(index), INVALID), (Key::Signature(index), &signature)] {
        client.session().run(|request| key.set(request, &[value], lifetime)).await?;
    }
    Ok(())
}
