//! Commands that stand in for the server, and wait for what it sends.

use std::fs;

use super::arrange::change_emulation;
use super::signature::{DURATION, Flag, Param, parses};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Deadline, Emulation, Mock, Reply, Shaping, UrlPattern};
use crate::script::parse_duration;

const URLS: Param = Param::new("URLS").checked(parses::<UrlPattern>);

pub const COMMANDS: &[Command] = &[
    Command::new("mock", &[URLS, Param::new("BODY").optional()], Run::Later(|state, args| Box::pin(mock(state, args))))
        .flags(&[
            Flag::with("--status", Param::new("N").checked(|text| parse_status(text).map(drop))),
            Flag::with("--header", Param::new("'NAME: VALUE'").any().checked(|text| parse_header(text).map(drop))),
            Flag::with("--file", Param::new("FILE")),
            Flag::with("--method", Param::new("METHOD")),
            Flag::with("--delay", DURATION),
            Flag::switch("--abort"),
        ])
        .about(
            "Answers matching requests in the server's place, for all users, tabs, frames and workers. URLS is a whole URL, or a \
             path on any host; `*` is any text, and the query counts only if URLS has one. The reply is BODY or FILE, with \
             status 200 and a content type from FILE's extension or BODY's look, unless told otherwise. `--abort` fails \
             the request, and `--delay` alone holds back the server's own reply. A later mock wins over an earlier one.",
        )
        .example("mock /api/cart '{\"total\": 90}'\nmock --method POST --status 503 --delay 50ms /api/*"),
    Command::new("block", &[URLS], Run::Later(|state, args| Box::pin(add(state, args, Reply::Abort))))
        .about("Fails matching requests, like `mock --abort`.")
        .example("block *.png"),
    Command::new("mock-clear", &[], Run::Later(|state, _| Box::pin(async {
        state.visit.clear_mocks();
        Ok(())
    })))
    .about("Withdraws all mocks and blocks.")
    .example("mock-clear"),
    Command::new("network-emulate", &[], Run::Later(|state, args| Box::pin(shape(state, args))))
        .flags(&[
            Flag::with("--latency", amount("MS")),
            Flag::with("--down", amount("BYTES/S")),
            Flag::with("--up", amount("BYTES/S")),
            Flag::with("--loss", amount("PERCENT")),
            Flag::with("--queue", Param::new("PACKETS").checked(|text| parse_packets(text).map(drop))),
            Flag::switch("--reorder"),
        ])
        .about("Slows the user's network. The first three flags shape HTTP, and the others WebRTC's packets. Each call replaces the one before.")
        .example("network-emulate --latency 40 --down 500000"),
    Command::new("network-emulate-clear", &[], Run::Later(|state, args| Box::pin(shape(state, args))))
        .about("Gives the user's network its full speed again.")
        .example("network-emulate-clear"),
    Command::new("wait-download", &[Param::new("NAME"), DURATION.optional()], Run::Later(|state, args| Box::pin(wait_download(state, args))))
        .checks()
        .about("Waits until a download of this name is complete, and moves it to `$WORK/downloads`. It prints the path, and sets `$DOWNLOADED` to it.")
        .example("click link=Receipt\nwait-download want.txt\ncmp $DOWNLOADED want.txt"),
];

const fn amount(name: &'static str) -> Param {
    Param::new(name).checked(|text| parse_amount(text).map(drop))
}

fn parse_amount(text: &str) -> std::result::Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| format!("`{text}` is not a number"))
}

fn parse_packets(text: &str) -> std::result::Result<u32, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number of packets"))
}

async fn shape(state: &mut State, args: &Args) -> Result {
    let amount = |flag, default| Result::Ok(args.parsed(flag, parse_amount)?.unwrap_or(default));
    let shaping = Shaping {
        latency: amount("--latency", 0.0)?,
        download_throughput: amount("--down", -1.0)?,
        upload_throughput: amount("--up", -1.0)?,
        packet_loss: amount("--loss", 0.0)?,
        packet_queue_length: args.parsed("--queue", parse_packets)?.unwrap_or(0),
        packet_reordering: args.get("--reorder").is_some(),
    };
    change_emulation(state, Emulation { shaping: Some(shaping), ..Emulation::default() }).await
}

fn parse_status(text: &str) -> std::result::Result<u16, String> {
    text.parse()
        .ok()
        .filter(|status| (200..600).contains(status))
        .ok_or_else(|| format!("`{text}` is not a status from 200 to 599"))
}

fn parse_header(text: &str) -> std::result::Result<(String, String), String> {
    use axum::http::{HeaderName, HeaderValue};
    let is_valid = |(name, value): &(&str, &str)| {
        HeaderName::try_from(*name).is_ok() && HeaderValue::try_from(*value).is_ok()
    };
    let header = text
        .split_once(':')
        .filter(is_valid)
        .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    header.ok_or_else(|| format!("`{text}` is not a header; write it like 'Retry-After: 5'"))
}

async fn mock(state: &mut State, args: &Args) -> Result {
    let has_reply =
        ["--status", "--header", "--file", "BODY"].iter().any(|name| args.get(name).is_some());
    let reply = match (args.get("--abort"), has_reply) {
        (Some(_), true) => return Err(Fault::usage("a request that is aborted gets no reply")),
        (Some(_), false) => Reply::Abort,
        (None, false) if args.get("--delay").is_some() => Reply::Pass,
        (None, _) => reply(state, args)?,
    };
    add(state, args, reply).await
}

fn reply(state: &State, args: &Args) -> Result<Reply> {
    let (body, content_type) = match (args.get("--file"), args.get("BODY")) {
        (Some(_), Some(_)) => return Err(Fault::usage("give BODY or `--file`, not both")),
        (Some(name), None) => {
            let body = fs::read(state.path(name))
                .map_err(|error| Fault::failed(format!("cannot read {name}: {error}")))?;
            (body, mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream"))
        }
        (None, Some(text)) if text.starts_with(['{', '[']) => (text.into(), "application/json"),
        (None, Some(text)) if text.starts_with('<') => (text.into(), "text/html"),
        (None, text) => (text.unwrap_or_default().into(), "text/plain"),
    };
    let mut headers: Vec<_> = args
        .all("--header")
        .into_iter()
        .map(parse_header)
        .collect::<std::result::Result<_, _>>()
        .map_err(Fault::usage)?;
    if headers.iter().all(|(name, _)| name != "content-type") {
        headers.push(("content-type".to_owned(), crate::app::with_charset(content_type)));
    }
    Ok(Reply::With { status: args.parsed("--status", parse_status)?.unwrap_or(200), headers, body })
}

async fn add(state: &mut State, args: &Args, reply: Reply) -> Result {
    let delay = args.parsed("--delay", parse_duration)?.unwrap_or_default();
    let mock = Mock {
        pattern: args.value("URLS")?,
        method: args.get("--method").map(str::to_uppercase),
        delay,
        reply,
    };
    let (_, deadline) = state.page().await?;
    Ok(state.visit.mock(mock, deadline).await?)
}

async fn wait_download(state: &mut State, args: &Args) -> Result {
    let name = args.text("NAME");
    let deadline = Deadline::after(args.parsed("DUR", parse_duration)?.unwrap_or(state.timeout));
    let file = state.visit.download(name, deadline).await?;
    // Moving it lets the same name be waited for again.
    let folder = state.memory.downloads.clone().unwrap_or_else(|| state.work.join("downloads"));
    let kept = folder.join(name);
    // The folder may be on another disk.
    let moved = fs::create_dir_all(folder)
        .and_then(|()| fs::copy(&file, &kept))
        .and_then(|_| fs::remove_file(file));
    moved.map_err(|error| {
        Fault::failed(format!("cannot keep {name}: {error}")).unless_disk_is_full(&error)
    })?;
    state.variables.set("DOWNLOADED", kept.to_string_lossy());
    state.print(format!("{}\n", kept.display()));
    Ok(())
}
