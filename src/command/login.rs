//! Commands for cookies, and for keeping a login from one script to the next.

use super::signature::{NAME, Param};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Cookie, SavedState};
use crate::redact::{Secret, is_credential, stored_strings};
use crate::state_folder::Stored;

const COOKIE: Param = Param::new("NAME");
/// A stored value of this length may be a token, whatever its key.
const TOKEN_LENGTH: usize = 20;

pub const COMMANDS: &[Command] = &[
    Command::new("cookie get", &[COOKIE.optional()], Run::Later(|state, args| Box::pin(get(state, args))))
        .about("Prints a cookie's value, and fails if the user has none of that name. With no NAME it prints them all as JSON.")
        .example("cookie set theme dark\ncookie get theme\nstdout '^dark$'"),
    Command::new(
        "cookie set",
        &[COOKIE, Param::new("VALUE"), Param::new("DOMAIN").optional(), Param::new("PATH").optional()],
        Run::Later(|state, args| Box::pin(set(state, args))),
    )
    .about("Sets a cookie for the current page's host, or before any `navigate` for the base URL's.")
    .example("cookie set theme dark"),
    Command::new("cookie clear", &[COOKIE.optional()], Run::Later(|state, args| Box::pin(clear(state, args))))
        .about("Removes the user's cookies of that name, or all of them.")
        .example("cookie clear"),
    Command::new("state save", &[NAME], Run::Later(|state, args| Box::pin(save(state, args))))
        .about("Saves the user's cookies and local storage under NAME. The script then runs before those that load NAME.")
        .example("state save customer"),
    Command::new("state load", &[NAME], Run::Later(|state, args| Box::pin(load(state, args))))
        .about("Gives the user the cookies and local storage that were saved under NAME.")
        .example("state load customer\nnavigate /index.html"),
];

/// The page's URL, or before it has one the base URL.
fn current_url(state: &State) -> Option<String> {
    state
        .visit
        .open_page()
        .map(|page| page.last_url())
        .filter(|url| url.starts_with("http"))
        .or(state.base_url.clone())
}

fn origin(url: &str) -> String {
    url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")
}

async fn named_cookies(state: &mut State, args: &Args) -> Result<Vec<Cookie>> {
    let (page, deadline) = state.page().await?;
    let mut cookies = page.cookies(deadline).await?;
    cookies.retain(|cookie| args.get("NAME").is_none_or(|name| name == cookie.name));
    cookies.iter().for_each(|cookie| state.visit.learn_cookie(&cookie.name, &cookie.value));
    Ok(cookies)
}

async fn get(state: &mut State, args: &Args) -> Result {
    let cookies = named_cookies(state, args).await?;
    let host = current_url(state)
        .and_then(|url| Some(url.parse::<axum::http::Uri>().ok()?.host()?.to_owned()))
        .unwrap_or_default();
    let printed = match (
        args.get("NAME"),
        cookies.iter().find(|cookie| cookie.is_for(&host)).or(cookies.first()),
    ) {
        (None, _) => serde_json::to_string_pretty(&cookies).unwrap_or_default(),
        (Some(_), Some(cookie)) => cookie.value.clone(),
        (Some(name), None) => return Err(Fault::no(format!("there is no cookie {name}"))),
    };
    state.log.hidden.extend(
        cookies.iter().map(|cookie| Secret::new(format!("cookie {}", cookie.name), &cookie.value)),
    );
    state.print(printed + "\n");
    Ok(())
}

async fn set(state: &mut State, args: &Args) -> Result {
    state.visit.learn_cookie(args.text("NAME"), args.text("VALUE"));
    let url = current_url(state).or(args.get("DOMAIN").map(|_| String::new()));
    let url = url.ok_or_else(|| Fault::usage("a cookie needs a page, a base URL or a DOMAIN"))?;
    let cookie = Cookie::new(
        args.text("NAME"),
        args.text("VALUE"),
        &url,
        args.get("DOMAIN"),
        args.get("PATH"),
    );
    let (page, deadline) = state.page().await?;
    Ok(page.set_cookies(&[cookie], deadline).await?)
}

async fn clear(state: &mut State, args: &Args) -> Result {
    let cookies = named_cookies(state, args).await?;
    let (page, deadline) = state.page().await?;
    Ok(page.remove_cookies(cookies, deadline).await?)
}

async fn save(state: &mut State, args: &Args) -> Result {
    let (_, deadline) = state.page().await?;
    let saved = state.visit.save_state(deadline).await?;
    learn_credentials(state, &saved);
    let base_origin = state.base_url.as_deref().map(origin);
    state.surroundings.states.save(args.text("NAME"), base_origin, saved).map_err(Fault::failed)
}

async fn load(state: &mut State, args: &Args) -> Result {
    let Stored { base_origin, state: mut saved, .. } =
        state.surroundings.states.load::<SavedState>(args.text("NAME")).map_err(Fault::failed)?;
    // A server on a free port has another origin in each run.
    if let (Some(then), Some(now)) = (base_origin, state.base_url.as_deref().map(origin))
        && then.rsplit_once(':').map(|(host, _)| host)
            == now.rsplit_once(':').map(|(host, _)| host).filter(|host| host.contains("//"))
        && let Some(items) = saved.local_storage.remove(&then)
    {
        saved.local_storage.insert(now, items);
    }
    learn_credentials(state, &saved);
    let (_, deadline) = state.page().await?;
    Ok(state.visit.load_state(&saved, deadline).await?)
}

/// A saved state is shared, so the whole run learns these.
fn learn_credentials(state: &mut State, saved: &SavedState) {
    for cookie in &saved.cookies {
        state.variables.touch(Secret::cookie(&cookie.name, &cookie.value));
    }
    let items = saved.local_storage.values().flatten();
    for (key, text) in items.flat_map(|(key, text)| stored_strings(key, text)) {
        if is_credential(&key, &text) || (text.len() >= TOKEN_LENGTH && !text.contains(' ')) {
            state.variables.touch(Secret::new(format!("stored {key}"), text));
        }
    }
}
