//! What is taken from the page when a script has ended: the failure, its traffic and coverage.

use std::time::Duration;

use super::steps::Runner;
use super::{Engine, traffic};
use crate::browser::{Area, Complaint, Deadline, Page, Reading};
use crate::command::capture::{
    Aim, HAR_FILE, Keeper, Late, finish_recording, off_thread, shoot, write_har,
};
use crate::command::{Result, State};
use crate::coverage::Served;
use crate::record::{Draft, PageAtFailure, PageError, Status};
use crate::redact::{Redactor, Secret, is_credential};
use crate::report::{ReportError, ScriptFolder};

/// For each piece of evidence. A page that hangs gives up the rest.
pub const TIME_LIMIT: Duration = Duration::from_secs(5);
/// The longest side of the picture of a failure, which a model must be able to take in.
const LONGEST_SIDE: f64 = 2000.0;

/// Completes the draft, and returns it with the redactor that knows all this script has learnt.
pub async fn gather(
    mut runner: Runner,
    folder: &ScriptFolder,
    engine: &Engine,
) -> (Draft, Redactor, Option<ReportError>) {
    look_at_failure(&mut runner).await;
    let Runner { mut state, mut draft, has_answered, .. } = runner;
    let is_responsive = has_answered.unwrap_or(draft.status != Status::Interrupted);
    finish_recording(&mut state).await;
    let (collected, is_whole) =
        state.visit.coverage(is_responsive.then(|| Deadline::after(TIME_LIMIT))).await;
    state
        .log
        .notes
        .extend((!is_whole).then(|| "[coverage is incomplete: a page does not answer]".to_owned()));
    if engine.har {
        // A file that cannot be written is the keeper's error.
        let _ = write_har(&mut state, HAR_FILE).await;
    }
    if let Some(last) = draft.steps.last_mut() {
        last.notes.append(&mut state.log.notes);
        last.pictures.append(&mut state.log.pictures);
        last.files.append(&mut state.log.files);
    }
    traffic::add(&mut draft, &state.visit, is_responsive).await;
    if draft.status == Status::Passed {
        draft.unused_baselines = state.baselines.unused();
    }

    let mut redactor = redactor_for_text(&draft, &state).await;
    // Other scripts' credentials mean nothing here, except in the server's output.
    if let Some(others) = &state.surroundings.browser.options().credentials {
        redactor = redactor.and(&others.redactor());
    }
    let served = match &state.surroundings.base_url {
        Some(_) => engine.served.clone().map(|folder| Served { folder, lasts: true }),
        None => Some(Served { folder: state.work.clone(), lasts: false }),
    };
    draft.reused_tab = state.visit.has_reused_tab();
    // The browser can discard the pages meanwhile.
    let mut keeper = state.end();
    let mut saved = None;
    if let Some(tally) = engine.coverage.clone() {
        let (folder, for_sources) = (folder.clone(), redactor.clone());
        let (outcome, tokens) = off_thread(move || {
            let (coverage, tokens) = tally.add(&collected, served.as_ref(), &for_sources);
            (folder.save_coverage(&coverage), tokens)
        })
        .await;
        (saved, redactor) = (Some(outcome), redactor.with(&tokens));
        keeper.known.learn_found(tokens);
    }
    mask_files(&mut draft, &mut keeper).await;
    draft.has_coverage = matches!(saved, Some(Ok(())));
    (draft, redactor, keeper.write_error.or(saved.and_then(std::result::Result::err)))
}

/// Learns the tokens that the draft holds under a sensitive name, and knows all that the script does.
pub async fn redactor_for_text(draft: &Draft, state: &State) -> Redactor {
    state.keeper.known.learn_found(draft.texts().flat_map(Secret::found_in));
    let redactor = state.redactor().await;
    match state.variables.has_handed_over() {
        true => redactor.with(&state.variables.private_words()),
        false => redactor,
    }
}

/// Adds the page to the failure, once.
pub async fn look_at_failure(runner: &mut Runner) {
    let Runner { state, draft, known, has_answered: has_answered @ None, .. } = runner else {
        return;
    };
    let (Some(failure), Some(page)) =
        (draft.failures.first_mut(), state.visit.open_page().cloned())
    else {
        return;
    };
    let (url, pending_requests) = (page.last_url(), page.pending_requests());
    let seen = failure.page.insert(PageAtFailure { url, pending_requests, ..Default::default() });
    let complaints = if *has_answered.insert(picture_failure(&page, seen, state).await.is_ok()) {
        known.learn_alone(look_around(&page, seen, &state.redactor().await).await);
        state.visit.traced_complaints(&page, Deadline::after(TIME_LIMIT)).await
    } else {
        state.visit.complaints()
    };
    let error = |Complaint { text, code, count, step }| PageError { text, code, count, step };
    seen.errors = complaints.into_iter().map(error).collect();
}

async fn picture_failure(
    page: &Page,
    seen: &mut PageAtFailure<String>,
    state: &mut State,
) -> Result {
    let at_once = Deadline::after(Duration::ZERO);
    seen.title = page.read(Reading::Title, None, "", None, at_once).await?.trim_end().to_owned();
    let fits = |side: f64| side <= LONGEST_SIDE;
    let shot =
        match state.keeper.viewport.take().filter(|shot| shot.viewport_side.is_some_and(fits)) {
            Some(shot) => Ok(shot),
            None => shoot(state, page, Aim::at(Area::Viewport(LONGEST_SIDE)), at_once).await?,
        };
    match shot {
        Ok(shot) => seen.screenshot = shot.keep(state, ScriptFolder::FAILURE_PICTURE).ok(),
        Err(why) => seen.withheld = Some(why.to_string()),
    }
    Ok(())
}

/// Adds the role tree. Returns what it would give away: the values of sensitive fields, and the
/// parts of secrets that are spread over several elements.
async fn look_around(
    page: &Page,
    seen: &mut PageAtFailure<String>,
    redactor: &Redactor,
) -> Vec<Secret> {
    let vicinity = page.vicinity(Deadline::after(TIME_LIMIT)).await.unwrap_or_default();
    (seen.target, seen.nearest) = (vicinity.target, vicinity.nearest);
    (seen.tree, seen.tree_focus) = (vicinity.tree, vicinity.focus);
    let secret = |(names, value): (Vec<String>, String)| {
        names.iter().any(|name| is_credential(name, &value)).then(|| Secret::new("field", value))
    };
    let fields = vicinity.fields.into_iter().filter_map(secret);
    // One that is known keeps its name.
    let unknown = fields.filter(|secret| !redactor.hides(secret));
    unknown.chain(redactor.parts_in(&vicinity.texts)).collect()
}

/// Masks the secrets that became known after a file was written, in its content and its name.
pub async fn mask_files(draft: &mut Draft, keeper: &mut Keeper) {
    let redactor = &keeper.known.redactor();
    for (step, files, late) in keeper.mask_late(redactor).await {
        let note = match late {
            Late::Unchanged => continue,
            Late::Covered => "[a secret that became known later is covered too]".to_owned(),
            Late::Withheld(why) => {
                files.iter().for_each(|file| draft.rename_file(file, None));
                format!("[{} is withheld: {why}]", files.last().map_or("", String::as_str))
            }
        };
        draft.steps.get_mut(step).into_iter().for_each(|step| step.notes.push(note.clone()));
    }
    for (old, new) in keeper.mask_names(redactor) {
        draft.rename_file(&old, Some(&new));
    }
}
