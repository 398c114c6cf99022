//! The simulators that are compared.

use std::rc::Rc;

use baton_sim::backend::{Backend, BackendKind};

use crate::madsim::Madsim;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Simulator {
    Fast,
    Turmoil,
    Madsim,
}

impl Simulator {
    pub fn backend(self) -> Rc<dyn Backend> {
        match self {
            Self::Fast => BackendKind::Fast.create(),
            Self::Turmoil => BackendKind::Turmoil.create(),
            Self::Madsim => Rc::new(Madsim::default()),
        }
    }
}
