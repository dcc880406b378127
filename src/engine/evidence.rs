//! What is taken from the page when a script has ended: the failure, its traffic and coverage.

use std::time::Duration;

use super::steps::Runner;
use super::{Engine, traffic};
use crate::browser::{Area, BrowserError, Complaint, Deadline, Page, Reading, Visit};
use crate::command::Pictures;
use crate::record::{Draft, PageAtFailure, PageError, Status};
use crate::redact::{Redactor, Secret, is_sensitive};
use crate::report::{ReportError, ScriptFolder};

/// For each piece of evidence. A page that hangs gives up the rest.
pub const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Completes the draft, and returns it with the redactor that knows all this script has learnt.
pub async fn gather(
    runner: Runner,
    folder: &ScriptFolder,
    engine: &Engine,
) -> (Draft, Redactor, Option<ReportError>) {
    let Runner { mut state, mut draft, known, .. } = runner;
    let mut is_responsive = draft.status != Status::Interrupted;
    let mut credentials = Vec::new();
    if let (Some(failure), Some(page)) = (draft.failures.first_mut(), state.visit.open_page()) {
        let (url, pending_requests) = (page.last_url(), page.pending_requests());
        let seen =
            failure.page.insert(PageAtFailure { url, pending_requests, ..Default::default() });
        is_responsive = picture_failure(page, seen, &mut state.pictures).await.is_ok();
        let complaints = if is_responsive {
            credentials = look_around(page, seen).await;
            state.visit.traced_complaints(page, Deadline::after(TIME_LIMIT)).await
        } else {
            state.visit.complaints()
        };
        let error = |Complaint { text, code, count, step }| PageError { text, code, count, step };
        seen.errors = complaints.into_iter().map(error).collect();
    }
    if is_responsive
        && let Err(error) = state.visit.gather_all_coverage(Deadline::after(TIME_LIMIT)).await
    {
        draft
            .steps
            .last_mut()
            .into_iter()
            .for_each(|step| step.notes.push(format!("[coverage is incomplete: {error}]")));
    }
    traffic::add(&mut draft, &state.visit, is_responsive).await;

    credentials.extend(credentials_of(&state.visit).await);
    // They mean nothing to other scripts, unless the server's output shows them there.
    if engine.app.last_output().is_some() {
        known.learn(credentials.iter().filter(|secret| secret.is_long()).cloned());
    }
    let redactor = known.redactor().with(&credentials);
    for (old, new) in state.pictures.mask_names(&redactor) {
        for step in draft.steps.iter_mut().filter(|step| step.pictures.contains(&old)) {
            step.stdout = step.stdout.replace(&old, &new);
            step.pictures = vec![new.clone()];
        }
    }
    let saved = engine
        .coverage
        .then(|| folder.save_coverage(&super::coverage::mask(state.visit.coverage(), &redactor)));
    draft.has_coverage = matches!(saved, Some(Ok(())));
    (draft, redactor, state.pictures.write_error.or(saved.and_then(Result::err)))
}

async fn picture_failure(
    page: &Page,
    seen: &mut PageAtFailure<String>,
    pictures: &mut Pictures,
) -> Result<(), BrowserError> {
    let at_once = Deadline::after(Duration::ZERO);
    seen.title = page.read(Reading::Title, None, "", None, at_once).await?.trim_end().to_owned();
    let png = match pictures.viewport.take() {
        Some(png) => png,
        None => page.screenshot(Area::Viewport, &[], at_once).await?.png,
    };
    seen.screenshot = pictures.save(ScriptFolder::FAILURE_PICTURE, &png).ok();
    Ok(())
}

/// Adds the role tree. Returns the values of the sensitive fields that it would show.
async fn look_around(page: &Page, seen: &mut PageAtFailure<String>) -> Vec<Secret> {
    let vicinity = page.vicinity(Deadline::after(TIME_LIMIT)).await.unwrap_or_default();
    (seen.target, seen.nearest) = (vicinity.target, vicinity.nearest);
    (seen.tree, seen.tree_focus) = (vicinity.tree, vicinity.focus);
    let secret = |(names, value): (Vec<String>, String)| {
        let name = names.into_iter().find(|name| is_sensitive(&name.replace(' ', "_")));
        name.map(|_| Secret::new("field", value))
    };
    vicinity.fields.into_iter().filter_map(secret).collect()
}

async fn credentials_of(visit: &Visit) -> Vec<Secret> {
    let cookies = visit.all_cookies(Deadline::after(TIME_LIMIT)).await;
    let tokens = visit.credentials().into_iter().map(|(name, token)| Secret::new(name, token));
    cookies
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| Secret::cookie(name, value))
        .chain(tokens.filter(Secret::is_long))
        .collect()
}
