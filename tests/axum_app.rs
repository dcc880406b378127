//! An example: an axum app that runs in the test's own process, with a command and a condition
//! added from Rust. Its scripts are in tests/axum_app.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::response::Html;
use axum::routing::{get, post};

type Messages = Arc<Mutex<Vec<String>>>;

fn app(messages: Messages) -> Router {
    let list = async |State(messages): State<Messages>| messages.lock().unwrap().join("\n");
    let add =
        async |State(messages): State<Messages>, text: String| messages.lock().unwrap().push(text);
    Router::new()
        .route("/", get(Html(include_str!("axum_app/chat.html"))))
        .route("/messages", post(add).get(list))
        .with_state(messages)
}

fn main() -> ExitCode {
    let messages = Messages::default();
    let app = app(messages.clone());
    cdptest::Harness::new("tests/axum_app")
        .server(async |listener| axum::serve(listener, app).await)
        .command("seed COUNT", move |call| {
            let messages = messages.clone();
            async move {
                let count: usize = call.args()[0].parse()?;
                *messages.lock().unwrap() =
                    (1..=count).map(|number| format!("Message {number}")).collect();
                Ok(format!("seeded {count}"))
            }
        })
        .condition("feature", |name| name == "chat")
        .run()
}
