//! A whole node: a coordinator, its host and its listeners.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures::FutureExt;
use futures::future::{OptionFuture, join};
use reqwest::Url;

use super::http::{self, Listener};
use super::runtime::RedisAddress;
use super::{HttpPeers, TokioEnv};
use crate::config::{Config, ConfigError, redact_url};
use crate::coordinator::{self, Coordinator};
use crate::env::Environment;
use crate::host::Host;
use crate::signing::{EcdsaKey, Signer, SignerError};
use crate::subject::Subject;

const DEFAULT_PORT: u16 = 8547;
const FIRST_CONTACT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error("cannot listen on {address}: {cause}; give a free HOST:PORT of this machine")]
    Listen { address: String, cause: io::Error },
    #[error("cannot log in to {redacted_url}: {cause}")]
    Login { redacted_url: String, cause: io::Error },
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub config: Config,
    /// `HOST:PORT`, a bare port on loopback, or `:PORT` on every interface. By default, `my-url`'s port on loopback.
    pub listen: Option<String>,
    pub ecdsa_key: Option<EcdsaKey>,
}

impl Settings {
    /// Checks all that can be checked without a network, and reads the key files.
    pub fn resolve(&mut self) -> Result<Signer, NodeError> {
        let config = &mut self.config;
        config.validate()?;
        check_redis_url("redis-url", &config.redis_url)?;
        if !config.new_redis_url.is_empty() {
            check_redis_url("new-redis-url", &config.new_redis_url)?;
        }
        if let Some(url) = config.url() {
            check_node_url(url).map_err(|problem| ConfigError::option("my-url", problem))?;
        }
        config.signer.resolve()?;
        Ok(config.build_signer(self.ecdsa_key.clone())?)
    }

    fn listen_address(&self) -> String {
        let own_port = || Url::parse(self.config.url()?).ok()?.port();
        self.listen.clone().unwrap_or_else(|| own_port().unwrap_or(DEFAULT_PORT).to_string())
    }
}

pub(super) fn check_redis_url(option: &str, url: &str) -> Result<(), ConfigError> {
    if url.is_empty() {
        let problem = format!("is required: set it in the config file, or pass --{option} redis://HOST:PORT");
        return Err(ConfigError::option(option, problem));
    }
    url.parse::<RedisAddress>().map(drop).map_err(|error| ConfigError::option(option, error.to_string()))
}

/// A node's URL is shown in logs and statuses and is called by its peers.
pub(super) fn check_node_url(text: &str) -> Result<(), &'static str> {
    match Url::parse(text) {
        Ok(url) if url.password().is_some() || url.query().is_some() || url.fragment().is_some() => {
            Err("must not hold a password, a query or a fragment")
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        _ => Err("must be where other nodes reach the node, such as http://HOST:PORT"),
    }
}

/// A running coordinator whose ports are bound. Peers reach it only once [`Node::serve`] runs.
pub struct Node<S, H> {
    env: TokioEnv,
    subject: S,
    host: H,
    listener: Listener,
    health: Option<Listener>,
}

impl<H: Host> Node<Coordinator<TokioEnv, H, HttpPeers>, H> {
    /// Starts Baton's coordinator. A Redis that refuses the login is an error; one that is down is waited for.
    pub async fn new(settings: Settings, host: H) -> Result<Self, NodeError> {
        Self::with_subject(settings, host, coordinator::start).await
    }
}

impl<S: Subject, H: Host> Node<S, H> {
    /// As [`Node::new`], with whichever coordinator `start` starts.
    pub async fn with_subject(
        mut settings: Settings,
        host: H,
        start: impl FnOnce(TokioEnv, H, HttpPeers, Arc<Config>, Signer) -> S,
    ) -> Result<Self, NodeError> {
        let signer = settings.resolve()?;
        let listener = bind(&settings.listen_address()).await?;
        let health = Some(settings.config.chosen_healthcheck_addr.as_str()).filter(|address| !address.is_empty());
        let health = OptionFuture::from(health.map(bind)).await.transpose()?;
        let (env, config) = (TokioEnv::default(), settings.config);
        for url in [&config.redis_url, &config.new_redis_url].into_iter().filter(|url| !url.is_empty()) {
            try_login(&env, url).await?;
        }
        if config.redis_quorum_size > 1 && matches!(config.redis_url.parse(), Ok(RedisAddress::Server(_))) {
            tracing::warn!("redis-quorum-size has no effect without a redis+sentinel:// URL");
        }
        let role = config.url().map_or_else(|| "without my-url, so only following".into(), |url| format!("as {url}"));
        tracing::info!("listening on {} {role}, with {} messages and {signer:?}", listener.address, host.count());
        let subject = start(env.clone(), host.clone(), HttpPeers::default(), Arc::new(config), signer);
        Ok(Self { env, subject, host, listener, health })
    }

    pub fn env(&self) -> &TokioEnv {
        &self.env
    }

    pub fn subject(&self) -> &S {
        &self.subject
    }

    pub fn host(&self) -> &H {
        &self.host
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// Serves HTTP, with `extra` routes beside the node's own. After `stop` it hands off, goes on forwarding for
    /// `safe-shutdown-delay`, and returns once the last request is answered.
    pub async fn serve(self, extra: Router, stop: impl Future<Output = ()>) {
        let Self { env, subject, host, listener, health } = self;
        let routes = http::routes(subject.clone(), host).merge(extra);
        let health_routes = http::health_routes(env, subject.clone());
        let stopped = stop.then(|()| subject.shutdown()).shared();
        let health = health.map(|health| health.serve(health_routes, stopped.clone()));
        join(listener.serve(routes, stopped), OptionFuture::from(health)).await;
    }
}

async fn bind(address: &str) -> Result<Listener, NodeError> {
    Listener::bind(address).await.map_err(|cause| NodeError::Listen { address: address.to_owned(), cause })
}

async fn try_login(env: &TokioEnv, url: &str) -> Result<(), NodeError> {
    let connected = tokio::time::timeout(FIRST_CONTACT, env.connect(url)).await;
    match connected.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())) {
        Ok(_) => {}
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied && cause.raw_os_error().is_none() => {
            return Err(NodeError::Login { redacted_url: redact_url(url), cause });
        }
        Err(cause) => tracing::warn!("cannot reach Redis at {}: {cause}; the node will keep trying", redact_url(url)),
    }
    Ok(())
}
