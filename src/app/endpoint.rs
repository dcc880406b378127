//! Where the `--server` command is to answer.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use axum::http::Uri;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::{AppWatch, Health, POLL_INTERVAL};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);

pub struct Endpoint {
    uri: Uri,
    addresses: Vec<SocketAddr>,
}

impl Endpoint {
    pub async fn of(url: &str) -> Endpoint {
        let uri: Uri = url.parse().unwrap_or_default();
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        // Chrome tries both for these names, whatever the system's resolver says.
        let addresses = if host == "localhost" || host.ends_with(".localhost") {
            vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
        } else {
            tokio::net::lookup_host((host, port)).await.into_iter().flatten().collect()
        };
        Endpoint { uri, addresses }
    }

    /// Says why a server of ours must not start, if something is there already. Testing that could
    /// give any verdict.
    pub async fn occupant(&self) -> Option<String> {
        self.connect().await.map(|_| {
            format!(
                "something already listens at {}. Stop it, or leave out `--server` to test it",
                self.uri
            )
        })
    }

    /// Tells `watch` when the server answers. It ends, with the cause, only if that takes too long.
    pub async fn await_start(&self, limit: Duration, watch: &AppWatch) -> String {
        let starting = async {
            while !self.answers().await {
                sleep(POLL_INTERVAL).await;
            }
        };
        if timeout(limit, starting).await.is_err() {
            return format!(
                "the app's server did not answer within {limit:?} (`--server-timeout`); tried {}",
                self.describe()
            );
        }
        watch.health.send_replace(Health::Up);
        std::future::pending().await
    }

    async fn connect(&self) -> Option<TcpStream> {
        timeout(CONNECT_LIMIT, TcpStream::connect(&self.addresses[..])).await.ok()?.ok()
    }

    /// Any reply counts, except those by which a proxy or server says that it is not ready.
    async fn answers(&self) -> bool {
        let Some(mut stream) = self.connect().await else { return false };
        if self.uri.scheme_str() == Some("https") {
            return true;
        }
        let host = self
            .uri
            .authority()
            .and_then(|authority| authority.as_str().rsplit('@').next())
            .unwrap_or_default();
        let request = format!(
            "GET {} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n",
            self.uri.path()
        );
        let mut start = [0; b"HTTP/1.1 200".len()];
        let replied = stream.write_all(request.as_bytes()).await.is_ok()
            && stream.read_exact(&mut start).await.is_ok();
        // Hanging up on the reply would make some servers log an error.
        let _ = timeout(POLL_INTERVAL, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
        replied && !matches!(&start[9..], b"502" | b"503" | b"504")
    }

    fn describe(&self) -> String {
        match &self.addresses[..] {
            [] => format!("no address, since {} does not resolve", self.uri),
            addresses => {
                addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(" and ")
            }
        }
    }
}
