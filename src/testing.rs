//! Shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same cases every time, so a failure can always be repeated.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
