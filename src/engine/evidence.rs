//! What is taken from the page when a script has ended: the failure, the console and coverage.

use std::time::Duration;

use super::Engine;
use super::steps::Runner;
use crate::browser::{Area, BrowserError, Deadline, Page, Reading, Visit};
use crate::command::Pictures;
use crate::record::{Draft, DraftPage, Status};
use crate::redact::{Redactor, Secret};
use crate::report::{ReportError, ScriptFolder};

/// For each piece of evidence. A page that hangs gives up the rest.
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// Completes the draft, and returns it with the redactor that knows all this script has learnt.
pub async fn gather(
    runner: Runner,
    folder: &ScriptFolder,
    engine: &Engine,
) -> (Draft, Redactor, Option<ReportError>) {
    let Runner { mut state, mut draft, known, .. } = runner;
    let mut is_responsive = draft.status != Status::Interrupted;
    if let (Some(failure), Some(page)) = (draft.failures.first_mut(), state.visit.open_page()) {
        let (url, pending_requests) = (page.last_url(), page.pending_requests());
        let seen = failure.page.insert(DraftPage {
            url,
            title: String::new(),
            screenshot: None,
            pending_requests,
        });
        is_responsive = picture_failure(page, seen, &mut state.pictures).await.is_ok();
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
    (draft.console, draft.page_errors) = state.visit.console_and_errors();

    let credentials = credentials_of(&state.visit).await;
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
    seen: &mut DraftPage,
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

async fn credentials_of(visit: &Visit) -> Vec<Secret> {
    let cookies = visit.all_cookies(Deadline::after(TIME_LIMIT)).await;
    let authorizations =
        visit.authorizations().into_iter().map(|token| Secret::new("authorization", token));
    cookies
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| Secret::cookie(name, value))
        .chain(authorizations.filter(Secret::is_long))
        .collect()
}
