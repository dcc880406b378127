//! Output that only grows, of which the end is kept.

use std::collections::VecDeque;

/// A longer line is left out whole: a cut before masking could leave half a secret.
pub const LONGEST_LINE: usize = 1 << 20;
pub const MOST_BYTES: usize = 16 << 20;
const MOST_BYTES_SHOWN: usize = 2 * LONGEST_LINE;
pub const MOST_LINES: usize = 100_000;

#[derive(Default)]
pub struct Lines {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: usize,
    has_gap: bool,
}

impl Lines {
    pub fn push(&mut self, line: String) {
        self.lines.push_back(String::new());
        self.replace(self.count() - 1, line);
    }

    /// Replaces the line that had this number, from 0, if it is still kept.
    pub fn replace(&mut self, number: usize, mut line: String) {
        let Some(kept) =
            number.checked_sub(self.dropped).and_then(|index| self.lines.get_mut(index))
        else {
            return;
        };
        if line.len() > LONGEST_LINE {
            self.has_gap = true;
            line = format!("[a line of over {} MiB left out]", LONGEST_LINE >> 20);
        }
        self.bytes = self.bytes - kept.len() + line.len();
        *kept = line;
        while self.bytes > MOST_BYTES || self.lines.len() > MOST_LINES {
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
            self.dropped += 1;
        }
    }

    /// How many lines there have been.
    pub fn count(&self) -> usize {
        self.dropped + self.lines.len()
    }

    /// `None` if any has been left out.
    pub fn all(&self) -> Option<impl Iterator<Item = &str>> {
        (self.dropped == 0 && !self.has_gap).then(|| self.lines.iter().map(String::as_str))
    }

    /// The last lines, after one that counts the others.
    pub fn last(&self, most: usize) -> Vec<String> {
        let mut bytes = 0;
        let fitting = self.lines.iter().rev().take(most).take_while(|line| {
            bytes += line.len();
            bytes <= MOST_BYTES_SHOWN
        });
        let skipped = self.lines.len() - fitting.count();
        let earlier = self.dropped + skipped;
        let notice = (earlier > 0).then(|| format!("[{earlier} earlier lines left out]"));
        notice.into_iter().chain(self.lines.iter().skip(skipped).cloned()).collect()
    }
}
