//! The figures that are worked out from times and outcomes.

use serde::{Deserialize, Serialize};

/// By nearest rank, so each is a time that was measured.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Percentiles {
    pub p50: u64,
    pub p95: u64,
    pub p99: u64,
}

impl Percentiles {
    pub(super) fn of(mut times: Vec<u64>) -> Option<Percentiles> {
        times.sort_unstable();
        let at = |percent: usize| {
            times.get((times.len() * percent).div_ceil(100).checked_sub(1)?).copied()
        };
        Some(Percentiles { p50: at(50)?, p95: at(95)?, p99: at(99)? })
    }
}

/// How a script fared under `--repeat`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Repeats {
    /// The rounds that passed or failed.
    pub rounds: usize,
    pub failed: usize,
    /// The failure rate, and the ends of its 95% Wilson interval, in percent.
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

impl Repeats {
    pub fn new(rounds: usize, failed: usize) -> Option<Repeats> {
        const Z: f64 = 1.959_964;
        let (n, rate) = (rounds as f64, failed as f64 / rounds as f64);
        let centre = rate + Z * Z / (2.0 * n);
        let reach = Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt();
        let percent = |share: f64| (share.abs() * 1000.0).round() / 10.0;
        let end = |offset: f64| percent((centre + offset) / (1.0 + Z * Z / n));
        (rounds > 0).then(|| Repeats {
            rounds,
            failed,
            rate: percent(rate),
            low: end(-reach),
            high: end(reach),
        })
    }

    pub fn is_mixed(self) -> bool {
        (1..self.rounds).contains(&self.failed)
    }
}

/// In percent, rounded down to a hundredth, so that a gate that is missed never looks met.
pub(super) fn rate(part: usize, whole: usize) -> Option<f64> {
    (part * 10_000).checked_div(whole).map(|rate| rate as f64 / 100.0)
}

/// The outcome of `--fail-under`, or of `--fail-under-coverage`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Gate {
    /// In percent.
    pub needed: f64,
    /// Rounded down to a hundredth. Absent if there was nothing to score.
    pub pass_rate: Option<f64>,
    pub met: bool,
}

impl Gate {
    pub(super) fn new(needed: f64, passed: usize, scored: usize) -> Gate {
        let pass_rate = rate(passed, scored);
        let met = scored > 0 && (passed * 100) as f64 / scored as f64 >= needed;
        Gate { needed, pass_rate, met }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_measured_times() {
        let of = |times: Vec<u64>| Percentiles::of(times).map(|p| [p.p50, p.p95, p.p99]);
        assert_eq!(of((1..=200).rev().collect()), Some([100, 190, 198]));
        assert_eq!(of(vec![7]), Some([7, 7, 7]));
        assert_eq!(of(Vec::new()), None);
    }

    #[test]
    fn the_interval_is_wilsons() {
        let of = |rounds, failed| Repeats::new(rounds, failed).map(|r| [r.low, r.rate, r.high]);
        assert_eq!(of(10, 0), Some([0.0, 0.0, 27.8]));
        assert_eq!(of(10, 5), Some([23.7, 50.0, 76.3]));
        assert_eq!(of(20, 20), Some([83.9, 100.0, 100.0]));
        assert_eq!(of(0, 0), None);
    }

    #[test]
    fn a_gate_is_met_exactly_and_never_by_rounding() {
        assert!(Gate::new(57.0, 57, 100).met && Gate::new(0.0, 0, 1).met);
        assert!(!Gate::new(66.67, 2, 3).met && !Gate::new(0.0, 0, 0).met);
        assert_eq!(Gate::new(66.67, 2, 3).pass_rate, Some(66.66));
    }
}
