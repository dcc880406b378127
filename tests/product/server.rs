//! A server with the replies that a file server cannot give.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Path;
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, Redirect};
use axum::routing::{any, get};
use futures_util::{StreamExt, stream};
use tower_http::services::ServeDir;

/// Its URL. It starts on first use, and runs until the tests end.
pub static SERVER: LazyLock<String> = LazyLock::new(|| {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes()).await
        })
    });
    url
});

/// A URL that refuses connections: its port is taken, but nobody listens there.
pub static NOBODY: LazyLock<String> = LazyLock::new(|| {
    let socket = Box::leak(Box::new(tokio::net::TcpSocket::new_v4().unwrap()));
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    format!("http://{}", socket.local_addr().unwrap())
});

fn query(uri: &Uri) -> HashMap<&str, &str> {
    uri.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('=')).collect()
}

fn routes() -> axum::Router {
    static COUNTER: AtomicUsize = AtomicUsize::new(0);
    let slow = async |uri: Uri| {
        tokio::time::sleep(Duration::from_millis(300)).await;
        Html(query(&uri).get("text").unwrap_or(&"slow").to_string())
    };
    let endless = async || {
        let start = stream::iter([Ok::<_, Infallible>("<p>the start</p>")]);
        Html(Body::from_stream(start.chain(stream::pending())))
    };
    let stalled_error = async || {
        let start = stream::iter([Ok::<_, Infallible>("the pool is exhausted")]);
        (StatusCode::SERVICE_UNAVAILABLE, Html(Body::from_stream(start.chain(stream::pending()))))
    };
    let cached = async || {
        (
            [(header::CACHE_CONTROL, "max-age=3600")],
            COUNTER.fetch_add(1, Ordering::Relaxed).to_string(),
        )
    };
    // Sets a cookie after so many milliseconds.
    let late = async |uri: Uri| {
        tokio::time::sleep(Duration::from_millis(uri.query().unwrap().parse().unwrap())).await;
        [(header::SET_COOKIE, "late=1")]
    };
    let news = async |uri: Uri| {
        if uri.query() != Some("first") {
            std::future::pending().await
        }
    };
    let locked = async || {
        let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=shop")];
        (StatusCode::UNAUTHORIZED, challenge, Html("<h1>Who are you?</h1>"))
    };
    let third_party = async || {
        let cookie = [(header::SET_COOKIE, "guest=1; SameSite=None; Secure")];
        (
            cookie,
            Html(
                "<body><script>document.write(document.cookie.length > 0 ? 'kept' : 'lost')</script>",
            ),
        )
    };
    let allow_all_origins = async |mut response: axum::response::Response| {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*".parse().unwrap());
        response
    };
    let as_jenkins = async |mut response: axum::response::Response| {
        let policy =
            "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'";
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy.parse().unwrap());
        response
    };
    let temporary_folders =
        axum::Router::new().fallback_service(ServeDir::new(std::env::temp_dir()));
    axum::Router::new()
        .nest("/jenkins", temporary_folders.layer(axum::middleware::map_response(as_jenkins)))
        .route(
            "/status/{code}",
            get(async |Path(code): Path<u16>| StatusCode::from_u16(code).unwrap()),
        )
        .route(
            "/broken",
            any(async |body: String| {
                (
                    StatusCode::INTERNAL_SERVER_ERROR,
                    format!("{{\"error\": \"relation teas does not exist\"}} {body}"),
                )
            }),
        )
        .route("/stalled-error", get(stalled_error))
        .route(
            "/error-page",
            get(async || {
                (
                    StatusCode::BAD_GATEWAY,
                    Html(format!(
                        "<!DOCTYPE html><style>{}</style><h1>No upstream</h1>",
                        "a{} ".repeat(5000)
                    )),
                )
            }),
        )
        .route("/download", get(async || ([(header::CONTENT_DISPOSITION, "attachment")], "a file")))
        .route("/redirect", get(async |uri: Uri| Redirect::to(query(&uri)["to"])))
        .route("/hang", get(std::future::pending::<()>))
        .route("/endless", get(endless))
        .route("/slow", get(slow))
        .route("/cached", get(cached))
        .route("/late", any(late))
        .route(
            "/dropped",
            get(async || Body::from_stream(stream::iter([Err::<&str, _>("dropped")]))),
        )
        .route(
            "/events",
            get(async move || ([(header::CONTENT_TYPE, "text/event-stream")], endless().await)),
        )
        .route("/news", get(news))
        .route("/unread", get(async || ([(header::CACHE_CONTROL, "no-store")], "unread")))
        .route("/locked", get(locked))
        .route("/third-party", get(third_party))
        .route("/hints", get(async || [("accept-ch", "Sec-CH-UA-Arch")]))
        .route(
            "/session",
            get(async || [(header::SET_COOKIE, "sid=undeclared-session-4711; HttpOnly")]),
        )
        .fallback_service(ServeDir::new(crate::support::fixture("pages")))
        .layer(axum::middleware::map_response(allow_all_origins))
}
