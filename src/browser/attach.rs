//! Talks to a browser over a WebSocket.

use std::path::Path;

use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::handshake::client::Request;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use url::Url;

use super::connection::Session;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// To a browser of ours that has no pipe, once it has written its port into its profile.
pub async fn connect_to_own(profile: &Path) -> Result<Session, Failure> {
    loop {
        let written = std::fs::read_to_string(profile.join("DevToolsActivePort"));
        if let Some((port, path)) = written.unwrap_or_default().split_once('\n') {
            return connect(&format!("ws://127.0.0.1:{port}{path}").parse()?).await;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
}

/// Asks an `http` endpoint for the path of its socket.
async fn socket_of(url: &Url) -> Result<Url, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        web_socket_debugger_url: String,
    }
    let mut version = url.clone();
    version.set_path(&format!("{}/json/version", url.path().trim_end_matches('/')));
    let client = reqwest::Client::builder().no_proxy().build()?;
    let ask = async |host: &str| {
        client
            .get(version.clone())
            .header("host", host)
            .send()
            .await?
            .error_for_status()?
            .bytes()
            .await
    };
    // Chrome answers only to an address or to `localhost`, while a proxy may need its own name.
    let reply = match ask(url.authority().rsplit('@').next().unwrap_or_default()).await {
        Err(error) if error.is_status() => ask("localhost").await,
        reply => reply,
    };
    let reply = reply.map_err(|error| match error.status() {
        Some(status) => format!("it answers {status}"),
        None => "it cannot be reached".to_owned(),
    })?;
    let Version { web_socket_debugger_url } =
        serde_json::from_slice(&reply).map_err(|_| "it is no DevTools endpoint")?;
    // The host that it names may be one inside a container.
    let named = Url::parse(&web_socket_debugger_url)?;
    let mut socket = url.clone();
    let _ = socket.set_scheme("ws");
    socket.set_path(named.path());
    socket.set_query(named.query().or(url.query()));
    Ok(socket)
}

/// The browser's own session.
pub async fn connect(url: &Url) -> Result<Session, Failure> {
    let url = if url.scheme() == "http" { socket_of(url).await? } else { url.clone() };
    let mut request = url.as_str().into_client_request()?;
    if let Some(password) = url.password() {
        let login = format!("{}:{password}", url.username());
        let login = STANDARD.encode(Vec::from_iter(percent_encoding::percent_decode_str(&login)));
        request.headers_mut().insert("authorization", format!("Basic {login}").parse()?);
    }
    let mut under_other_name = request.clone();
    under_other_name.headers_mut().insert("host", "localhost".parse()?);
    match open(&url, request).await {
        Err(error) => open(&url, under_other_name).await.map_err(|_| error),
        opened => opened,
    }
}

async fn open(url: &Url, request: Request) -> Result<Session, Failure> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let stream = TcpStream::connect((host, url.port_or_known_default().unwrap_or(80))).await?;
    // Without it, some round trips take 40 ms.
    stream.set_nodelay(true)?;
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let (socket, _) =
        async_tungstenite::tokio::client_async_with_config(request, stream, Some(unlimited))
            .await?;

    // A session speaks NUL-ended JSON, as over the pipe.
    let (mut sink, mut messages) = socket.split();
    let (input, mut to_session) = tokio::io::duplex(1 << 16);
    let (output, from_session) = tokio::io::duplex(1 << 16);
    tokio::spawn(async move {
        while let Some(Ok(message)) = messages.next().await {
            if message.is_text()
                && to_session.write_all(&[&message.into_data()[..], b"\0"].concat()).await.is_err()
            {
                break;
            }
        }
    });
    tokio::spawn(async move {
        let mut calls = BufReader::new(from_session).split(0);
        while let Ok(Some(call)) = calls.next_segment().await
            && sink.send(Message::text(String::from_utf8_lossy(&call).into_owned())).await.is_ok()
        {
        }
    });
    Ok(Session::connect(input, output))
}
