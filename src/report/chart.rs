//! Lays out the charts. Places are percentages, so the SVG needs no style and fits any width.

use std::cmp::Reverse;

use crate::record::{Entry, Percentiles, RunRecord, ScriptRecord, Status};

const MOST_SPANS: usize = 300;
const MOST_BARS: usize = 200;
const LANE_HEIGHT: usize = 20;

pub struct Timeline<'a> {
    pub spans: Vec<Span<'a>>,
    pub height: usize,
    pub left_out: usize,
    pub duration_ms: u64,
}

pub struct Span<'a> {
    pub entry: &'a Entry,
    pub x: f64,
    pub width: f64,
    pub y: usize,
}

impl Span<'_> {
    /// Tells the status without its colour.
    pub fn mark(&self) -> &'static str {
        match self.entry.status {
            Status::Passed => "✓",
            status if status.is_problem() => "✗",
            _ => "–",
        }
    }
}

/// Scripts that ran at the same time lie in different lanes. Of too many, the problems and the
/// longest are shown.
pub fn timeline(record: &RunRecord) -> Timeline<'_> {
    let start = |entry: &Entry| {
        Some(entry.started_at?.duration_since(record.run.started_at).as_millis().max(0) as u64)
    };
    let mut ran: Vec<_> = record
        .scripts
        .iter()
        .filter(|entry| !entry.is_unlisted)
        .filter_map(|entry| Some((start(entry)?, entry)))
        .collect();
    // Shards that were merged may have started long after each other.
    let ends = ran.iter().map(|(start, entry)| start + entry.duration_ms);
    let duration_ms = ends.fold(record.run.duration_ms, u64::max);
    let left_out = ran.len().saturating_sub(MOST_SPANS);
    ran.sort_by_key(|(_, entry)| Reverse((entry.status.is_problem(), entry.duration_ms)));
    ran.truncate(MOST_SPANS);
    ran.sort_by_key(|(start, _)| *start);

    let mut busy_until: Vec<u64> = Vec::new();
    let span = |(start, entry): (u64, &'_ Entry)| {
        let free = busy_until.iter().position(|end| *end <= start);
        let lane = free.unwrap_or(busy_until.len());
        busy_until.resize(busy_until.len().max(lane + 1), 0);
        busy_until[lane] = start + entry.duration_ms;
        let width = percent(entry.duration_ms, duration_ms).max(0.4);
        (percent(start, duration_ms).min(100.0 - width), width, lane * LANE_HEIGHT)
    };
    let places: Vec<_> = ran.iter().copied().map(span).collect();
    let spans =
        ran.iter().zip(places).map(|((_, entry), (x, width, y))| Span { entry, x, width, y });
    Timeline {
        spans: spans.collect(),
        height: busy_until.len() * LANE_HEIGHT,
        left_out,
        duration_ms,
    }
}

/// Times in the order in which they were measured, with their percentiles.
pub struct Times {
    pub title: &'static str,
    pub bars: Vec<Bar>,
    pub width: f64,
    /// The name, the milliseconds, and the distance from the top.
    pub levels: [(&'static str, u64, f64); 3],
}

pub struct Bar {
    pub label: String,
    pub x: f64,
    pub height: f64,
}

pub fn times(record: &ScriptRecord) -> Vec<Times> {
    let steps = record.steps().map(|step| (step.duration_ms, &*step.text));
    let ended = record.requests().filter(|request| !request.pending);
    let requests = ended.map(|request| (request.duration_ms, &*request.url));
    let charts = [
        record.step_times.map(|levels| Times::new("Steps", steps.collect(), levels)),
        record.request_times.map(|levels| Times::new("Requests", requests.collect(), levels)),
    ];
    charts.into_iter().flatten().collect()
}

impl Times {
    /// Of too many times, each bar shows the longest of a few.
    fn new(title: &'static str, times: Vec<(u64, &str)>, levels: Percentiles) -> Times {
        let groups = times.chunks(times.len().div_ceil(MOST_BARS).max(1));
        let shown: Vec<_> = groups.filter_map(|group| group.iter().max()).collect();
        let top = shown.iter().map(|(time, _)| *time).max().unwrap_or(0);
        let height = |time| percent(time, top) * 0.95;
        let step = 100.0 / shown.len().max(12) as f64;
        let bar = |(position, (time, label)): (usize, &&(u64, &str))| Bar {
            label: format!("{time} ms: {}", &label[..label.floor_char_boundary(120)]),
            x: position as f64 * step,
            height: height(*time).max(1.0),
        };
        Times {
            title,
            bars: shown.iter().enumerate().map(bar).collect(),
            width: step * 0.8,
            levels: [("p50", levels.p50), ("p95", levels.p95), ("p99", levels.p99)]
                .map(|(name, time)| (name, time, 99.0 - height(time))),
        }
    }
}

fn percent(part: u64, whole: u64) -> f64 {
    (100.0 * part as f64 / whole.max(1) as f64).min(100.0)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::record::{Exit, RunInfo};

    #[test]
    fn a_shard_that_started_late_is_not_drawn_over_the_first() {
        let run = RunInfo { duration_ms: 1000, ..RunInfo::starting_now() };
        let entries = [0, 3].map(|delay| Entry {
            started_at: Some(run.started_at + Duration::from_secs(delay)),
            duration_ms: 1000,
            ..Entry::pending("", "", "", &run.id)
        });
        let record = RunRecord::conclude(run, entries.into(), Exit::Success, None);
        let places = timeline(&record).spans.into_iter().map(|span| (span.x, span.width));
        assert_eq!(Vec::from_iter(places), [(0.0, 25.0), (75.0, 25.0)]);
    }
}
