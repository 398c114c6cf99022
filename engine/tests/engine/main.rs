//! The engine through its public interface.

mod config;
mod durations;
mod signing;
#[cfg(feature = "server")]
mod sql;
#[cfg(feature = "server")]
mod store;
mod vectors;
mod wire;

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
