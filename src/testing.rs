//! Shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same cases every time, so a failure can always be repeated.
/// `cargo xtask fuzz` names other seeds.
pub fn seeded() -> Config {
    let seed = std::env::var("FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap());
    Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}
