//! The app under test: where it answers, and, if cdptest has started it, whether it is alive.

mod endpoint;
mod files;
mod program;
mod shared;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};
use tokio::task::{JoinHandle, JoinSet};

pub use files::{FileServer, with_charset};

use crate::lines::{LONGEST_LINE, Lines};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const LINES_OF_EVIDENCE: usize = 30;

/// A server in this process. Its future ends, with the reason, only if it has died.
pub type InProcess = Box<dyn FnOnce(TcpListener) -> BoxFuture<'static, String> + Send + Sync>;

/// Where the base URL comes from.
pub enum Source {
    /// Somebody else runs it.
    Url(String),
    Folder(PathBuf),
    Program(Program),
    InProcess(InProcess),
}

pub struct Program {
    pub command: String,
    pub url: String,
    pub timeout: Duration,
}

#[derive(Clone, PartialEq)]
enum Health {
    Starting,
    Up,
    Down(String),
}

/// What the scripts may know of the app.
#[derive(Clone)]
pub struct AppWatch {
    health: watch::Sender<Health>,
    output: Arc<watch::Sender<Lines>>,
    /// Where the processes that share a server tell each other their secrets.
    pub ledger: Option<PathBuf>,
}

pub struct App {
    pub url: Option<String>,
    pub watch: AppWatch,
    _files: Option<FileServer>,
    /// Asks the supervisor to stop what it runs, and waits for that.
    supervisor: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl App {
    /// Returns at once; `AppWatch::started` waits.
    pub async fn start(source: Option<Source>) -> std::io::Result<App> {
        let watch = AppWatch {
            health: watch::Sender::new(Health::Up),
            output: Arc::default(),
            ledger: None,
        };
        let mut app = App { url: None, watch: watch.clone(), _files: None, supervisor: None };
        let (stop, stopped) = oneshot::channel();
        match source {
            None => {}
            Some(Source::Url(url)) => app.url = Some(url),
            Some(Source::Folder(folder)) => {
                app.url = Some(app._files.insert(FileServer::start(&folder).await?).url.clone())
            }
            Some(Source::Program(program)) => {
                watch.health.send_replace(Health::Starting);
                app.url = Some(program.url.clone());
                app.watch.ledger = shared::ledger(&program);
                let supervisor = match std::env::var_os(shared::RUN_ID) {
                    Some(_) => tokio::spawn(shared::supervise(program, watch, stopped)),
                    None => tokio::spawn(program::supervise(program, watch, stopped)),
                };
                app.supervisor = Some((stop, supervisor));
            }
            Some(Source::InProcess(serve)) => {
                let listener = TcpListener::bind("127.0.0.1:0").await?;
                app.url = Some(format!("http://{}", listener.local_addr()?));
                app.supervisor = Some((
                    stop,
                    tokio::spawn(supervise_in_process(serve, listener, watch, stopped)),
                ));
            }
        }
        Ok(app)
    }

    pub async fn stop(self) {
        if let Some((stop, supervisor)) = self.supervisor {
            drop(stop);
            let _ = supervisor.await;
        }
    }
}

async fn supervise_in_process(
    serve: InProcess,
    listener: TcpListener,
    watch: AppWatch,
    stopped: oneshot::Receiver<()>,
) {
    let mut server = JoinSet::new();
    server.spawn(async { serve(listener).await });
    tokio::select! {
        _ = stopped => {}
        Some(ended) = server.join_next() => watch.report_down(format!("the app's server has ended: {}", ended.unwrap_or_else(|panic| panic.to_string()))),
    }
}

impl AppWatch {
    /// Ends when the app answers, or never will.
    pub async fn started(&self) {
        let _ = self.health.subscribe().wait_for(|health| *health != Health::Starting).await;
    }

    /// Ends when the app has died.
    pub async fn died(&self) {
        let _ = self.health.subscribe().wait_for(|health| matches!(health, Health::Down(_))).await;
    }

    pub fn cause_of_death(&self) -> Option<String> {
        match &*self.health.borrow() {
            Health::Down(cause) => Some(cause.clone()),
            _ => None,
        }
    }

    /// The last lines that a `--server` program has printed.
    pub fn last_output(&self) -> Option<String> {
        Some(self.output.borrow().last(LINES_OF_EVIDENCE).join("\n"))
            .filter(|text| !text.is_empty())
    }

    /// Keeps the lines of `output`. At its end, `goes_on` says whether more may come.
    async fn read_output(&self, output: impl AsyncRead + Unpin, mut goes_on: impl FnMut() -> bool) {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        loop {
            let mut limited = (&mut output).take(LONGEST_LINE as u64 + 1);
            let is_at_end = limited.read_until(b'\n', &mut line).await.unwrap_or(0) == 0;
            let is_over = is_at_end && !goes_on();
            if line.ends_with(b"\n") || line.len() > LONGEST_LINE || (is_over && !line.is_empty()) {
                let text =
                    String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end().to_owned();
                self.output.send_modify(|lines| lines.push(text));
            }
            if is_over {
                return;
            } else if is_at_end {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        }
    }

    fn report_down(&self, cause: String) {
        self.health.send_replace(Health::Down(cause));
    }
}
