//! What is taken from the page when a script has ended: the failure, the console and coverage.

use std::time::Duration;

use super::steps::Runner;
use crate::browser::coverage::Collected;
use crate::browser::{Area, BrowserError, Deadline, Page, Reading};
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
    with_coverage: bool,
) -> (Draft, Redactor, Option<ReportError>) {
    let Runner { mut state, mut draft, known, .. } = runner;
    let mut collected = Collected::default();
    let mut credentials = Vec::new();
    if let Some(mut page) = state.page.take() {
        let mut is_responsive = draft.status != Status::Interrupted;
        if let Some(failure) = draft.failures.first_mut() {
            let seen = failure.page.insert(DraftPage {
                url: page.last_url(),
                title: String::new(),
                screenshot: None,
                pending_requests: page.pending_requests(),
            });
            is_responsive = picture_failure(&page, seen, &mut state.pictures).await.is_ok();
        }
        if is_responsive && let Err(error) = page.gather_coverage(Deadline::after(TIME_LIMIT)).await
        {
            let notes = draft.steps.last_mut().map(|step| &mut step.notes);
            notes
                .into_iter()
                .for_each(|notes| notes.push(format!("[coverage is incomplete: {error}]")));
        }
        collected = page.take_coverage();
        credentials = credentials_of(&page).await;
        draft.console = page.take_console();
    }

    let redactor = known.redactor().with(&credentials);
    for (old, new) in state.pictures.mask_names(&redactor) {
        for step in draft.steps.iter_mut().filter(|step| step.pictures.contains(&old)) {
            step.stdout = step.stdout.replace(&old, &new);
            step.pictures = vec![new.clone()];
        }
    }
    let saved =
        with_coverage.then(|| folder.save_coverage(&super::coverage::mask(collected, &redactor)));
    draft.has_coverage = matches!(saved, Some(Ok(())));
    (draft, redactor, state.pictures.write_error.or(saved.and_then(Result::err)))
}

async fn picture_failure(
    page: &Page,
    seen: &mut DraftPage,
    pictures: &mut Pictures,
) -> Result<(), BrowserError> {
    let at_once = Deadline::after(Duration::ZERO);
    seen.title = page.read(Reading::Title, "", false, at_once).await?;
    let png = match pictures.viewport.take() {
        Some(png) => png,
        None => page.screenshot(Area::Viewport, &[], at_once).await?.png,
    };
    seen.screenshot = pictures.save(ScriptFolder::FAILURE_PICTURE, &png).ok();
    Ok(())
}

/// They mean nothing outside this script's context, so only its own record is searched for them.
async fn credentials_of(page: &Page) -> Vec<Secret> {
    let cookies =
        page.cookies(Deadline::after(TIME_LIMIT)).await.into_iter().map(|(name, value)| {
            let label = format!("cookie {name}");
            // A short value, such as `dark`, is a cookie only beside its name.
            Some(Secret::new(&label, &value))
                .filter(Secret::is_long)
                .unwrap_or_else(|| Secret::new(label, format!("{name}={value}")))
        });
    let authorizations =
        page.authorizations().into_iter().map(|token| Secret::new("authorization", token));
    cookies.chain(authorizations.filter(Secret::is_long)).collect()
}
