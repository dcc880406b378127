//! Runs the `--server` command: starts it, waits until it answers, and stops its process group.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use axum::http::Uri;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{AppWatch, Health};
use crate::lines::LONGEST_LINE;
use crate::process::ProcessGroup;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const CONNECT_LIMIT: Duration = Duration::from_secs(2);
/// How long to read on after the program's exit, if a child of its own holds the output open.
const DRAIN_LIMIT: Duration = Duration::from_millis(200);

pub async fn supervise(
    command: String,
    url: String,
    limit: Duration,
    watch: AppWatch,
    stopped: oneshot::Receiver<()>,
) {
    let endpoint = Endpoint::of(&url).await;
    if endpoint.connect().await.is_some() {
        // Testing whatever is there could give any verdict.
        return watch.report_down(format!(
            "something already listens at {url}. Stop it, or leave out `--server` to test it"
        ));
    }
    let (mut process, reader) = match spawn(&command, &watch) {
        Ok(started) => started,
        Err(error) => return watch.report_down(format!("cannot start the app's server: {error}")),
    };
    let living = async {
        let starting = async {
            while !endpoint.answers().await {
                sleep(POLL_INTERVAL).await;
            }
        };
        if timeout(limit, starting).await.is_err() {
            return format!(
                "the app's server did not answer within {limit:?} (`--server-timeout`); tried {}",
                endpoint.describe()
            );
        }
        watch.health.send_replace(Health::Up);
        std::future::pending().await
    };
    tokio::select! {
        _ = stopped => {}
        cause = living => watch.report_down(cause),
        status = exit(&mut process) => {
            let _ = timeout(DRAIN_LIMIT, reader).await;
            watch.report_down(format!("the app's server has ended with {}", status.map_or_else(|error| error.to_string(), |status| status.to_string())));
        }
    }
    process.terminate().await;
}

/// A command that succeeds and leaves a child in its group, as `server &` does, has not ended.
async fn exit(process: &mut ProcessGroup) -> io::Result<ExitStatus> {
    let status = process.child.wait().await?;
    while status.success() && process.is_alive() {
        sleep(POLL_INTERVAL).await;
    }
    Ok(status)
}

fn spawn(command: &str, watch: &AppWatch) -> io::Result<(ProcessGroup, JoinHandle<()>)> {
    let (output, input) = io::pipe()?;
    let mut shell = Command::new("sh");
    // Some dev servers exit when their stdin closes, so it stays open.
    shell.args(["-c", command]).stdin(Stdio::piped()).stdout(input.try_clone()?).stderr(input);
    let mut process = ProcessGroup::spawn(shell)?;
    process.stop_if_orphaned()?;
    let stdin = process.child.stdin.take();

    let mut output = BufReader::new(pipe::Receiver::from_owned_fd(OwnedFd::from(output))?);
    let lines = watch.output.clone();
    let reader = tokio::spawn(async move {
        let _open = stdin;
        let mut line = Vec::new();
        while let Ok(1..) =
            (&mut output).take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut line).await
        {
            lines.send_modify(|lines| {
                lines.push(String::from_utf8_lossy(&line).trim_end().to_owned())
            });
            line.clear();
        }
    });
    Ok((process, reader))
}

struct Endpoint {
    uri: Uri,
    addresses: Vec<SocketAddr>,
}

impl Endpoint {
    async fn of(url: &str) -> Endpoint {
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
