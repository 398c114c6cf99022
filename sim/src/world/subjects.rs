//! The coordinators that a plan may name.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use baton_engine::config::Config;
use baton_engine::coordinator;
use baton_engine::log::Index;
use baton_engine::probe::Probe;
use baton_engine::signing::{EcdsaKey, Signer};
use baton_engine::subject::{Claim, Outcome, Status, Subject};
use bytes::Bytes;
use futures::future::BoxFuture;

use super::memo::REMEMBERING;
use super::{SetupError, SimEnv, SimHost, SimPeers};
use crate::check::ProgressRule;
use crate::nitro::{self, Version};

/// A lease and its margin, then time to pass over dead candidates and to fetch what Redis lacks.
const BATON_PROGRESS_BOUND: Duration = Duration::from_secs(15);
const SOUND_KEYS: &str = "the simulator sets every key and signing option itself";

/// What a new process hands to its coordinator.
#[derive(Clone, Debug)]
pub struct Boot {
    pub env: SimEnv,
    /// Make every message with its `compose`, by which the checkers know where a message came from.
    pub host: SimHost,
    pub peers: SimPeers,
    /// The plan's options, with the simulator's own URLs and keys.
    pub config: Arc<Config>,
    pub ecdsa_key: Option<EcdsaKey>,
}

/// What a subject expects of the world around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A message is final once a majority stores it, and operators use Baton's tools.
    Baton,
    /// The parent chain says what is final, and operators edit Nitro's keys. One such subject makes it so for the
    /// whole run.
    Nitro,
}

/// What the simulator must know about a subject.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub name: &'static str,
    pub about: &'static str,
    pub style: Style,
    /// How soon it promises to acknowledge again once it can. `progress` holds it to this.
    pub progress_bound: fn(&Config) -> Duration,
    /// Under which faults it promises that.
    pub progress_rule: ProgressRule,
    /// Whether it is held to the invariants of service, such as `true-status`.
    pub promises_service: bool,
    /// Whether it activates its sequencer only once it has executed its log. `promises_service` implies it.
    pub executes_before_leading: bool,
    /// Every probe that it can report.
    pub probes: &'static [&'static Probe],
}

impl Profile {
    /// A subject on Nitro's protocol, which may take a lockout and half a minute to recover.
    pub fn new(name: &'static str, about: &'static str) -> Self {
        let progress_bound = |config: &Config| config.lockout_duration + Duration::from_secs(30);
        Self {
            name,
            about,
            style: Style::Nitro,
            progress_bound,
            progress_rule: ProgressRule::AnyNode,
            promises_service: false,
            executes_before_leading: false,
            probes: &[],
        }
    }
}

type Start = dyn Fn(Boot) -> Rc<dyn Running> + Send + Sync;

#[derive(Clone)]
pub(super) struct Registered {
    pub profile: Profile,
    pub start: Arc<Start>,
}

/// Coordinators by name. Add your own to run it under the same faults and checkers as the built-in ones.
///
/// ```
/// use baton_engine::subject::{Claim, Outcome, Refusal, Status, Subject};
/// use baton_sim::check::Invariant;
/// use baton_sim::plan::Plan;
/// use baton_sim::world::{self, Options, Profile, Subjects};
/// use bytes::Bytes;
///
/// #[derive(Clone)]
/// struct Idler;
///
/// impl Subject for Idler {
///     fn claim(&self) -> Claim { Claim::None }
///     fn status(&self) -> Status { Status::default() }
///     async fn submit(&self, _: Bytes) -> Outcome { Outcome::Refused(Refusal::NotChosen) }
///     async fn submit_forwarded(&self, _: Bytes) -> Outcome { Outcome::Refused(Refusal::NotChosen) }
/// }
///
/// let mut subjects = Subjects::builtin();
/// subjects.add(Profile::new("idler", "Never leads"), |_boot| Idler);
/// let plan = Plan { subject: "idler".to_owned(), ..Plan::default() };
/// let run = world::run(&plan, &subjects, Options::default())?;
/// assert!(run.judged.verdicts.violation(Invariant::Progress).is_some());
/// # Ok::<(), world::SetupError>(())
/// ```
#[derive(Clone, Default)]
pub struct Subjects(Vec<Registered>);

impl Subjects {
    /// `baton`, `nitro` and `nitro-2024`.
    pub fn builtin() -> Self {
        let mut subjects = Self::default();
        let baton = Profile {
            style: Style::Baton,
            progress_bound: |_| BATON_PROGRESS_BOUND,
            progress_rule: ProgressRule::Majority,
            promises_service: true,
            probes: coordinator::probes::ALL,
            ..Profile::new("baton", "Baton's coordinator, as baton-node runs it")
        };
        subjects.add(baton, |Boot { env, host, peers, config, ecdsa_key }| {
            let signer = config.build_signer(ecdsa_key).expect(SOUND_KEYS).with_arithmetic(REMEMBERING);
            coordinator::start(env, host, peers, config, signer)
        });
        let versions = [
            (Version::Of2026, "A model of Nitro's coordinator of April 2026"),
            (Version::Of2024, "A model of Nitro's coordinator of October 2024"),
        ];
        for (version, about) in versions {
            let profile = Profile {
                progress_bound: nitro::progress_bound,
                executes_before_leading: true,
                probes: nitro::probes::ALL,
                ..Profile::new(version.name(), about)
            };
            subjects.add(profile, move |Boot { env, host, peers, config, ecdsa_key }| {
                let signer =
                    Signer::as_nitro_does(&config.signer, ecdsa_key).expect(SOUND_KEYS).with_arithmetic(REMEMBERING);
                nitro::start(env, host, peers, config, signer, version)
            });
        }
        subjects
    }

    /// Adds a subject, in place of any with the same name. `start` is called inside each new process, and spawns
    /// the coordinator's tasks on [`Boot::env`].
    pub fn add<S: Subject>(
        &mut self,
        profile: Profile,
        start: impl Fn(Boot) -> S + Send + Sync + 'static,
    ) -> &mut Self {
        self.0.retain(|known| known.profile.name != profile.name);
        self.0.push(Registered { profile, start: Arc::new(move |boot| Rc::new(start(boot))) });
        self
    }

    pub fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.0.iter().map(|known| &known.profile)
    }

    pub fn get(&self, name: &str) -> Option<&Profile> {
        self.profiles().find(|profile| profile.name == name)
    }

    pub(super) fn find(&self, name: &str) -> Result<&Registered, SetupError> {
        self.0.iter().find(|known| known.profile.name == name).ok_or_else(|| SetupError::UnknownSubject {
            name: name.to_owned(),
            known: self.profiles().map(|profile| profile.name).collect::<Vec<_>>().join(", "),
        })
    }
}

impl fmt::Debug for Subjects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.profiles().map(|profile| profile.name)).finish()
    }
}

/// [`Subject`] with its type erased, so that one cluster can mix several.
pub trait Running {
    fn claim(&self) -> Claim;
    fn status(&self) -> Status;
    fn poll_soon(&self);
    fn submit(&self, payload: Bytes) -> BoxFuture<'static, Outcome>;
    fn submit_forwarded(&self, payload: Bytes) -> BoxFuture<'static, Outcome>;
    fn serve_backfill(&self, from: Index, limit: u32) -> BoxFuture<'static, Option<Bytes>>;
    fn avoid_lock(&self) -> BoxFuture<'static, ()>;
    fn seek_lock(&self) -> BoxFuture<'static, ()>;
    fn hand_off(&self) -> BoxFuture<'static, bool>;
    fn shutdown(&self) -> BoxFuture<'static, ()>;
}

macro_rules! boxed {
    ($($method:ident($($argument:ident: $kind:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self, $($argument: $kind),*) -> BoxFuture<'static, $output> {
            let subject = self.clone();
            Box::pin(async move { Subject::$method(&subject, $($argument),*).await })
        }
    )*};
}

impl<S: Subject> Running for S {
    fn claim(&self) -> Claim {
        Subject::claim(self)
    }

    fn status(&self) -> Status {
        Subject::status(self)
    }

    fn poll_soon(&self) {
        Subject::poll_soon(self);
    }

    boxed! {
        submit(payload: Bytes) -> Outcome;
        submit_forwarded(payload: Bytes) -> Outcome;
        serve_backfill(from: Index, limit: u32) -> Option<Bytes>;
        avoid_lock() -> ();
        seek_lock() -> ();
        hand_off() -> bool;
        shutdown() -> ();
    }
}
