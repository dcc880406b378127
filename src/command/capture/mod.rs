//! Commands that keep something of the page as a file: pictures, recordings, PDF and HAR.

mod baselines;
mod compare;
mod documents;
mod film;
mod har;
mod keeper;
mod margins;
mod measure;
mod recording;
mod screenshot;
mod shot;

use std::path::{Component, Path};

pub use baselines::Baselines;
pub use documents::{HAR_FILE, keep_copy, write_har};
pub use keeper::{Keeper, Late};
pub use margins::{Annotation, Content, Margins};
pub use recording::{Recording, finish_recording};
pub use screenshot::{picturing_failure, save_jpeg};
pub use shot::{Aim, off_thread, shoot};

use super::signature::Param;
use super::{Args, Command, State};

pub const SCREENSHOTS: &[Command] = screenshot::COMMANDS;
pub const COMPARISONS: &[Command] = compare::COMMANDS;
pub const RECORDINGS: &[Command] = recording::COMMANDS;
pub const DOCUMENTS: &[Command] = documents::COMMANDS;

pub(super) const FILE: Param = Param::new("FILE").optional().checked(|name| {
    let parts = || Path::new(name).components();
    let stays_inside = parts().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if stays_inside && parts().any(|part| part != Component::CurDir) {
        Ok(())
    } else {
        Err("the picture's name must be a path inside the script's report folder".to_owned())
    }
});

/// The FILE argument, with secrets masked.
fn given_name(state: &State, args: &Args) -> Option<String> {
    let name = args.get("FILE")?.trim_start_matches("./");
    Some(state.keeper.mask(name, state.variables.used()))
}
