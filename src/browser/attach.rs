//! Talks to a browser that somebody else has started with `--remote-debugging-port`.

use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::connection::Session;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A tab of a browser on this machine.
#[derive(Clone)]
pub struct ExistingTab {
    pub port: u16,
    pub id: String,
}

/// The browser's own session.
pub async fn connect(port: u16) -> Result<Session, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Version {
        web_socket_debugger_url: String,
    }
    let client = reqwest::Client::builder().no_proxy().build()?;
    let reply = client.get(format!("http://localhost:{port}/json/version")).send().await?;
    let Version { web_socket_debugger_url: url } = serde_json::from_slice(&reply.bytes().await?)?;
    let stream = TcpStream::connect(("localhost", port)).await?;
    // Without it, some round trips take 40 ms.
    stream.set_nodelay(true)?;
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let (socket, _) =
        async_tungstenite::tokio::client_async_with_config(url, stream, Some(unlimited)).await?;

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
