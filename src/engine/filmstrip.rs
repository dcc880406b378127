//! A small picture after each action.

use std::time::Duration;

use crate::browser::{Area, Deadline};
use crate::command::State;
use crate::command::capture::{Aim, shoot};
use crate::record::DraftStep;

const LONGEST_SIDE: f64 = 400.0;
const MOST: usize = 300;

#[derive(Default)]
pub struct Filmstrip {
    count: usize,
}

impl Filmstrip {
    /// A picture that cannot be taken is left out: the script must fare as it would without.
    pub async fn add(&mut self, state: &mut State, step: &mut DraftStep) {
        let Some(page) = state.visit.open_page().filter(|page| page.is_at_rest()).cloned() else {
            return;
        };
        self.count += 1;
        if self.count > MOST {
            step.notes.extend(
                (self.count == MOST + 1)
                    .then(|| format!("[the filmstrip ends after {MOST} pictures]")),
            );
            return;
        }
        // Scaling would cost a recording the frames that show what the action has done.
        let longest = if state.recording.is_some() { f64::MAX } else { LONGEST_SIDE };
        let aim = Aim { persists: false, ..Aim::at(Area::Viewport(longest)) };
        match shoot(state, &page, aim, Deadline::after(Duration::ZERO)).await {
            Ok(Ok(shot)) => {
                step.thumbnail = shot.keep(state, &format!("filmstrip/{:04}.png", self.count)).ok()
            }
            Ok(Err(why)) => {
                step.notes.push(format!("[the filmstrip's picture is withheld: {why}]"))
            }
            Err(_) => {}
        }
    }
}
