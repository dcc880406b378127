//! Reads a command log that another program supplies.

use std::time::Duration;

use crate::record::{DraftStep, Outcome};
use crate::script::{Script, parse_duration};

/// Pairs the commands of a log with the lines of the source, in order. A section's time goes to
/// its first command.
pub fn read(log: &str, script: &Script) -> Vec<DraftStep> {
    let source: Vec<_> = script.source.lines().map(str::trim).collect();
    let step = |line, duration| DraftStep {
        line,
        duration,
        outcome: Outcome::Passed,
        ..DraftStep::default()
    };
    let mut steps: Vec<DraftStep> = Vec::new();
    let mut section_time = Duration::ZERO;
    let mut stream = "";
    for text in log.lines() {
        let reached = steps.last().map_or(0, |step| step.line);
        let ahead = |wanted: &str| source[reached..].iter().position(|line| *line == wanted.trim());
        if let Some(offset) = text.strip_prefix("> ").and_then(ahead) {
            steps.push(step(reached + offset + 1, std::mem::take(&mut section_time)));
            stream = "";
        } else if let Some(time) = heading_time(text) {
            section_time += time;
        } else if matches!(text, "[stdout]" | "[stderr]") {
            stream = text;
        } else if !(text.starts_with('#') && ahead(text).is_some()) {
            if steps.is_empty() {
                // Text before any command belongs to no line of the source.
                steps.push(step(0, Duration::ZERO));
            }
            let last = steps.len() - 1;
            match stream {
                "[stdout]" => steps[last].stdout.extend([text, "\n"]),
                "[stderr]" => steps[last].stderr.extend([text, "\n"]),
                _ => steps[last].notes.push(text.to_owned()),
            }
        }
    }
    steps
}

/// The time in `# A comment (0.123s)`.
fn heading_time(line: &str) -> Option<Duration> {
    parse_duration(line.strip_prefix('#')?.strip_suffix(')')?.rsplit_once(" (")?.1).ok()
}
