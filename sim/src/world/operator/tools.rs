//! The operator's commands: Baton's own for a cluster of Baton nodes, and plain edits of Nitro's keys otherwise.
//! Each says whether it is known to have worked.

use std::fmt::Display;

use baton_engine::log::Index;
use baton_engine::operator::Operator;

use crate::history::NodeId;
use crate::nitro::operator as nitro;
use crate::world::state::with;
use crate::world::{SimEnv, Style};

pub struct Tools {
    env: SimEnv,
    redis_url: String,
    style: Style,
}

impl Tools {
    /// For the nodes that run now, and the Redis in use.
    pub fn now() -> Self {
        with(|world| Self {
            env: SimEnv(world.operator()),
            redis_url: world.redis.in_use().url(),
            style: if world.runs_style(Style::Nitro) { Style::Nitro } else { Style::Baton },
        })
    }

    pub async fn set_priorities(self, urls: &[String]) -> bool {
        match self.style {
            Style::Baton => self.worked(self.baton().set_priorities(urls).await),
            Style::Nitro => self.worked(nitro::set_priorities(&self.env, &self.redis_url, urls).await),
        }
    }

    pub async fn switch_redis(self, new_url: &str) -> bool {
        match self.style {
            Style::Baton => self.worked(self.baton().switch_redis(new_url).await),
            Style::Nitro => self.worked(nitro::switch_redis(&self.env, &self.redis_url).await),
        }
    }

    pub async fn invalidate(self, index: Index) -> bool {
        if self.style == Style::Baton {
            return self.worked(self.baton().invalidate(index).await);
        }
        let key = with(|world| world.node(NodeId(0)).keyring.hmac_key()).map(const_hex::encode).unwrap_or_default();
        self.worked(nitro::invalidate(&self.env, &self.redis_url, &key, index).await)
    }

    pub async fn force_recovery(self) -> bool {
        self.worked(self.baton().recover().await)
    }

    pub async fn set_beside_nitro(self, enabled: bool) -> bool {
        self.worked(self.baton().set_beside_nitro(enabled).await)
    }

    fn baton(&self) -> Operator<SimEnv> {
        Operator::new(self.env, &self.redis_url)
    }

    fn worked<T, E: Display>(&self, result: Result<T, E>) -> bool {
        result.inspect_err(|error| self.env.remark(|| format!("the operator's command fails: {error}"))).is_ok()
    }
}
