//! What an operator's config means for Nitro and for our engine, measured by simulation.

mod advice;
mod lab;
mod page;
mod skew;
mod trials;

use std::num::NonZeroUsize;
use std::time::Duration;

use baton_engine::config::{ConfigError, duration};
use serde::Serialize;

pub use self::advice::{Advice, Figures};
use self::lab::Lab;
pub use self::lab::Toll;
pub use self::skew::Skew;
use self::trials::Trial;
use crate::plan::span;
use crate::scenario::OperatorConfig;
use crate::world::{SetupError, Subjects};

/// The version of the JSON form.
const FORMAT: u32 = 1;

/// A config, and what it does not say about the deployment.
#[derive(Clone, Debug, Serialize)]
pub struct Question {
    pub config: OperatorConfig,
    /// Submissions a second while Redis fails over.
    pub rate: f64,
    /// How far Redis's replica is behind.
    #[serde(with = "span")]
    pub lag: Duration,
    /// The most runs behind each figure. A config that makes runs long gets fewer.
    #[serde(skip)]
    pub runs: u64,
}

/// One figure for each subject.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Both<T> {
    pub nitro: T,
    pub baton: T,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub fault: String,
    #[serde(flatten)]
    pub toll: Both<Toll>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub format: u32,
    #[serde(flatten)]
    pub question: Question,
    /// How many runs stand behind each figure.
    pub runs_each: u64,
    pub skew: Both<Skew>,
    pub outages: Vec<Row>,
    pub failovers: Vec<Row>,
    pub advice: Vec<Advice>,
}

#[derive(Debug, thiserror::Error)]
pub enum AssessError {
    #[error(
        "a fault would have to last {}, polled every {}, which is too long to assess; shorten lockout-duration or \
         lengthen update-interval, or use `baton run --config`",
        duration::format(*.fault),
        duration::format(*.poll)
    )]
    TooLong { fault: Duration, poll: Duration },
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Setup(#[from] SetupError),
}

pub fn assess(question: Question, jobs: NonZeroUsize) -> Result<Assessment, AssessError> {
    let subjects = Subjects::builtin();
    let lab = Lab::new(&question, &subjects, jobs)?;
    let rows = |trials: Vec<Trial>| -> Result<Vec<Row>, SetupError> {
        trials.into_iter().map(|trial| Ok(Row { toll: lab.toll(&trial)?, fault: trial.name })).collect()
    };
    let (outages, failovers) = (rows(trials::faults())?, rows(trials::failovers(&question))?);
    let figures = Figures::measure(&lab, &question)?;
    let advice = advice::consider(&question, &figures, &subjects, jobs)?;
    let skew = Both { nitro: figures.nitro.skew, baton: figures.baton.skew };
    Ok(Assessment { format: FORMAT, runs_each: lab.seeds, question, skew, outages, failovers, advice })
}

impl<T> Both<T> {
    fn try_each<E>(measure: impl Fn(&'static str) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { nitro: measure("nitro")?, baton: measure("baton")? })
    }
}
