//! Commands that load pages.

use super::signature::Param;
use super::{Args, Command, Fault, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("navigate", &[Param::new("PATH")], Run::Later(|state, args| Box::pin(navigate(state, args))))
        .aliases(&["goto"])
        .about(
            "Loads PATH below the base URL, or an absolute URL, and waits for the load event. It follows redirects by \
             header, `meta` and script. It fails on a network error; an HTTP error page is not a failure.",
        )
        .example("navigate /index.html"),
    Command::new("back", &[], Run::Later(|state, _| Box::pin(travel(state, -1))))
        .about("Goes back in the history, and waits for the page. It fails if there is none.")
        .example("navigate /want.txt\nback"),
    Command::new("forward", &[], Run::Later(|state, _| Box::pin(travel(state, 1))))
        .about("Goes forward, like `back`.")
        .example("navigate /want.txt\nback\nforward"),
    Command::new("reload", &[], Run::Later(|state, _| Box::pin(travel(state, 0))))
        .about("Loads the page again.")
        .example("reload"),
    Command::new("set-base-url", &[Param::new("URL")], Run::Now(set_base_url))
        .aliases(&["setBaseURL"])
        .about("Changes the base URL, and `$BASE_URL`.")
        .example("set-base-url $BASE_URL/admin"),
];

fn set_base_url(state: &mut State, args: &Args) -> Result {
    state.set_base_url(args.text("URL"));
    state.print("");
    Ok(())
}

async fn navigate(state: &mut State, args: &Args) -> Result {
    let url = resolve(state.base_url.as_deref(), args.text("PATH"))?;
    let (page, deadline) = state.page().await?;
    Ok(page.navigate(&url, deadline).await?)
}

async fn travel(state: &mut State, offset: isize) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(if offset == 0 { page.reload(deadline).await } else { page.go(offset, deadline).await }?)
}

fn resolve(base: Option<&str>, path: &str) -> Result<String> {
    let scheme = path.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    if matches!(
        scheme.as_deref(),
        Some("http" | "https" | "file" | "data" | "about" | "blob" | "chrome")
    ) {
        return Ok(path.to_owned());
    }
    let base = base.filter(|base| !base.is_empty()).ok_or_else(|| {
        Fault::usage(format!("`{path}` needs a base URL. Pass `--url URL` or `--serve DIR`, or put the page in the script's archive"))
    })?;
    // Plain appending, except where it would double a slash or run into the host's name.
    let is_origin = base.matches('/').count() == 2 && base.contains("://");
    Ok(match path.strip_prefix('/') {
        Some(rest) if base.ends_with('/') => format!("{base}{rest}"),
        None if is_origin => format!("{base}/{path}"),
        _ => format!("{base}{path}"),
    })
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn paths_are_appended_and_absolute_urls_stand_alone() {
        for (base, path, url) in [
            ("http://a:1", "/x", "http://a:1/x"),
            ("http://a:1/", "/x", "http://a:1/x"),
            ("http://a:1", "x", "http://a:1/x"),
            ("http://a/app", "?q=http://b", "http://a/app?q=http://b"),
            ("http://a/app", "HTTPS://b/", "HTTPS://b/"),
        ] {
            assert_eq!(resolve(Some(base), path).unwrap(), url);
        }
    }
}
