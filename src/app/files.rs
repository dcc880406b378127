//! Serves a folder's files on a free loopback port.

use std::io;
use std::path::{Path, PathBuf};

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::task::JoinHandle;
use tower_http::services::ServeDir;

/// Stops listening when dropped.
pub struct FileServer {
    pub url: String,
    task: JoinHandle<()>,
}

impl FileServer {
    pub async fn start(root: &Path) -> io::Result<FileServer> {
        let root = root.canonicalize()?;
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let app = axum::Router::new()
            .fallback_service(ServeDir::new(&root))
            .layer(middleware::from_fn_with_state(root, answer));
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let task = tokio::spawn(async move { drop(axum::serve(listener, app).await) });
        Ok(FileServer { url, task })
    }
}

impl Drop for FileServer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn answer(State(root): State<PathBuf>, mut request: Request, next: Next) -> Response {
    let path =
        percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    let file = root.join(path.trim_start_matches('/'));
    let links_outside = [file.join("index.html"), file]
        .iter()
        .any(|file| file.canonicalize().is_ok_and(|real| !real.starts_with(&root)));
    // A script may rewrite a file twice within the second that a date can tell apart.
    request.headers_mut().remove(header::IF_MODIFIED_SINCE);
    let mut response =
        if links_outside { StatusCode::NOT_FOUND.into_response() } else { next.run(request).await };
    if response.status() == StatusCode::NOT_FOUND {
        // With an empty body, Chrome would show its own error page under another URL.
        return (StatusCode::NOT_FOUND, "404 page not found\n").into_response();
    }
    let headers = response.headers_mut();
    let content_type =
        headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).map(with_charset);
    if let Some(Ok(content_type)) = content_type.map(HeaderValue::try_from) {
        headers.insert(header::CONTENT_TYPE, content_type);
    }
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    response
}

/// Without this, Chrome reads text as Windows-1252.
pub fn with_charset(content_type: &str) -> String {
    content_type.to_owned() + if content_type.starts_with("text/") { "; charset=utf-8" } else { "" }
}
