//! Commands that watch WebRTC connections.

use std::time::Duration;

use serde_json::{Map, Value};

use super::go_value::go_value;
use super::signature::{DURATION, Flag, Param};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{Deadline, RtcReport};
use crate::script::{parse_duration, positive};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const WAIT: Duration = Duration::from_secs(30);
const NUMBER: Param = Param::new("N").checked(|text| positive(text).map(drop));
const DIRECTION: &[Flag] = &[Flag::with(
    "--direction",
    Param::new("inbound|outbound")
        .checked(|text| super::condition::one_of(text, "inbound outbound")),
)];
const STATE: Param = Param::new("STATE").checked(check_state);

pub const COMMANDS: &[Command] = &[
    Command::new("rtc-inject", &[], Run::Now(inject))
        .about(
            "Watches the WebRTC connections of every later document, so it comes before `navigate` and the other `rtc-` commands. \
             Connections count from 0, and 0 is selected. A script with such commands gets a fake camera and microphone.",
        )
        .example("rtc-inject\nreload"),
    Command::new("rtc-select", &[Param::new("ID").checked(|text| parse_id(text).map(drop))], Run::Now(select))
        .about("Selects the connection that later commands read.")
        .example("rtc-inject\nrtc-select 1"),
    Command::new("rtc-wait", &[STATE, DURATION.optional()], Run::Later(|state, args| Box::pin(wait(state, args))))
        .checks()
        .about("Waits until some connection has this `connectionState`, and selects it. DUR defaults to 30s.")
        .example("rtc-inject\nreload\neval void new RTCPeerConnection()\nrtc-wait new"),
    Command::new("rtc-peers", &[], Run::Later(|state, _| Box::pin(print(state, peers))))
        .passive()
        .about("Prints `count: N`, then `ID STATE` for each connection.")
        .example("rtc-inject\nreload\nrtc-peers\nstdout 'count: 0'"),
    Command::new("rtc-state", &[], Run::Later(|state, _| Box::pin(print(state, |report, id| vec![state_of(report, id).to_owned()]))))
        .passive()
        .about("Prints the connection's state, or an empty line if there is no such connection.")
        .example("rtc-inject\nreload\nrtc-state"),
    Command::new("rtc-sdp", &[], Run::Later(|state, _| Box::pin(print(state, |RtcReport { sdp, .. }, _| sides(sdp.local.split_terminator('\n'), sdp.remote.split_terminator('\n'))))))
        .passive()
        .about("Prints `local:` and `remote:`, each above its session description.")
        .example("rtc-inject\nreload\nrtc-sdp"),
    Command::new("rtc-ice", &[], Run::Later(|state, _| Box::pin(print(state, |RtcReport { ice, .. }, _| sides(&ice.local, &ice.remote)))))
        .passive()
        .about("Prints `local:` and `remote:`, each above its candidates.")
        .example("rtc-inject\nreload\nrtc-ice"),
    Command::new("rtc-events", &[], Run::Later(|state, _| Box::pin(print(state, |report, _| report.events.clone()))))
        .passive()
        .about("Prints `EPOCH_MS TYPE STATE` for each change of the connection's states.")
        .example("rtc-inject\nreload\nrtc-events"),
    Command::new("rtc-tracks", &[], Run::Later(|state, _| Box::pin(print(state, |report, _| report.tracks.clone()))))
        .passive()
        .about("Prints a line such as `send audio: live` for each track, the received ones last.")
        .example("rtc-inject\nreload\nrtc-tracks"),
    Command::new("rtc-devices", &[], Run::Later(|state, _| Box::pin(devices(state))))
        .passive()
        .about("Prints `KIND: LABEL` for each media device. It needs no `rtc-inject`.")
        .example("rtc-devices\nstdout videoinput"),
    Command::new("rtc-stats", &[], Run::Later(|state, _| Box::pin(print(state, all_stats))))
        .passive()
        .about("Prints each record of the connection's statistics: `type: TYPE`, then its fields, indented. They are fetched once a second, so there are none in the first.")
        .example("rtc-inject\nreload\nrtc-stats"),
    Command::new("rtc-stats-video", &[], Run::Later(|state, args| Box::pin(media_stats(state, args, "video"))))
        .passive()
        .flags(DIRECTION)
        .about("Prints the fields of the `inbound-rtp` and then the `outbound-rtp` records for video.")
        .example("rtc-inject\nreload\nrtc-stats-video --direction inbound"),
    Command::new("rtc-stats-audio", &[], Run::Later(|state, args| Box::pin(media_stats(state, args, "audio"))))
        .passive()
        .flags(DIRECTION)
        .about("The same for audio.")
        .example("rtc-inject\nreload\nrtc-stats-audio"),
    Command::new("rtc-stats-transport", &[], Run::Later(|state, _| Box::pin(print(state, |report, _| flat(report, &["transport", "candidate-pair"], None)))))
        .passive()
        .about("Prints the fields of the `transport` and `candidate-pair` records.")
        .example("rtc-inject\nreload\nrtc-stats-transport"),
    Command::new("rtc-stats-poll", &[], Run::Later(|state, args| Box::pin(poll(state, args))))
        .passive()
        .flags(&[Flag::with("--duration", DURATION), Flag::with("--interval", DURATION)])
        .about("Samples the statistics, and prints `samples: N`, then the `avg`, `min` and `max` of `Rtt`, `PacketLoss` and `Bitrate`. Both flags are needed.")
        .example("rtc-inject\nreload\nrtc-stats-poll --duration 20ms --interval 10ms"),
    Command::new("rtc-mock-screenshare", &[], Run::Now(mock_screenshare))
        .flags(&[Flag::with("--width", NUMBER), Flag::with("--height", NUMBER), Flag::with("--fps", NUMBER)])
        .about("Has `getDisplayMedia` give a test picture in every later document, of 1280 by 720 at 30 frames a second unless told otherwise.")
        .example("rtc-inject\nrtc-mock-screenshare --fps 5"),
];

pub(super) fn check_state(text: &str) -> std::result::Result<(), String> {
    super::condition::one_of(text, "new connecting connected disconnected failed closed")
}

fn parse_id(text: &str) -> std::result::Result<i64, String> {
    text.parse().map_err(|_| format!("`{text}` is not the number of a connection"))
}

fn selected(state: &State) -> Result<i64> {
    state.rtc_connection.ok_or_else(|| Fault::no("`rtc-inject` must come first"))
}

fn inject(state: &mut State, _: &Args) -> Result {
    state.visit.watch_rtc();
    state.rtc_connection.get_or_insert(0);
    state.print("");
    Ok(())
}

fn select(state: &mut State, args: &Args) -> Result {
    selected(state)?;
    state.rtc_connection = args.parsed("ID", parse_id)?;
    state.print("");
    Ok(())
}

fn mock_screenshare(state: &mut State, args: &Args) -> Result {
    selected(state)?;
    let number = |flag, default| Result::Ok(args.parsed(flag, positive)?.unwrap_or(default));
    state.visit.mock_screenshare([
        number("--width", 1280)?,
        number("--height", 720)?,
        number("--fps", 30)?,
    ]);
    state.print("");
    Ok(())
}

/// With the selected connection's number.
pub(super) async fn report(state: &mut State) -> Result<(RtcReport, i64)> {
    let id = selected(state)?;
    let (page, deadline) = state.page().await?;
    let report = page.rtc_report(id, deadline).await?;
    Ok((
        report.ok_or_else(|| {
            Fault::no("this document is not watched; `rtc-inject` comes before `navigate`")
        })?,
        id,
    ))
}

pub(super) fn state_of(report: &RtcReport, id: i64) -> &str {
    usize::try_from(id).ok().and_then(|id| report.states.get(id)).map_or("", String::as_str)
}

async fn print(state: &mut State, lines: impl Fn(&RtcReport, i64) -> Vec<String>) -> Result {
    let (report, id) = report(state).await?;
    state.print(lines(&report, id).into_iter().map(|line| line + "\n").collect::<String>());
    Ok(())
}

async fn wait(state: &mut State, args: &Args) -> Result {
    let deadline = Deadline::after(args.parsed("DUR", parse_duration)?.unwrap_or(WAIT));
    loop {
        let (report, id) = report(state).await?;
        if let Some(found) = report.states.iter().position(|each| each == args.text("STATE")) {
            state.rtc_connection = Some(found as i64);
            return Ok(());
        } else if deadline.has_passed() {
            let fault = Fault::no(format!(
                "timed out after {deadline}: no connection is {}",
                args.text("STATE")
            ));
            return Err(
                fault.comparing(args.text("STATE"), peers(&report, id).join("\n").as_bytes())
            );
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

fn peers(report: &RtcReport, _: i64) -> Vec<String> {
    let each = report.states.iter().enumerate().map(|(id, state)| format!("{id} {state}"));
    [format!("count: {}", report.states.len())].into_iter().chain(each).collect()
}

fn sides<Lines: IntoIterator<Item: ToString>>(local: Lines, remote: Lines) -> Vec<String> {
    let side = |heading: &str, lines: Lines| {
        [heading.to_owned()].into_iter().chain(lines.into_iter().map(|line| line.to_string()))
    };
    side("local:", local).chain(side("remote:", remote)).collect()
}

async fn devices(state: &mut State) -> Result {
    const LIST: &str = r#"navigator.mediaDevices.enumerateDevices().then((all) => all.map((it) => `${it.kind}: ${it.label}\n`).join(""))"#;
    let (page, deadline) = state.page().await?;
    state.print(go_value(&page.value_of(LIST, deadline).await?));
    Ok(())
}

fn fields(record: &Map<String, Value>) -> Vec<String> {
    let mut fields = Vec::from_iter(record);
    fields.sort_by_key(|(key, _)| *key);
    fields.into_iter().map(|(key, value)| format!("{key}: {}", go_value(value))).collect()
}

fn all_stats(report: &RtcReport, _: i64) -> Vec<String> {
    let record = |record| {
        let (kind, others): (Vec<_>, Vec<_>) =
            fields(record).into_iter().partition(|it| it.starts_with("type: "));
        kind.into_iter().chain(others.into_iter().map(|line| format!("  {line}")))
    };
    report.stats.iter().flat_map(record).collect()
}

fn records<'a>(
    report: &'a RtcReport,
    of_type: &'a str,
    kind: Option<&'a str>,
) -> impl Iterator<Item = &'a Map<String, Value>> {
    let has = |record: &Map<String, Value>, key, wanted: &str| {
        record.get(key).is_some_and(|it| it == wanted)
    };
    report
        .stats
        .iter()
        .filter(move |it| has(it, "type", of_type) && kind.is_none_or(|kind| has(it, "kind", kind)))
}

fn flat(report: &RtcReport, types: &[&str], kind: Option<&str>) -> Vec<String> {
    types.iter().flat_map(|each| records(report, each, kind)).flat_map(fields).collect()
}

async fn media_stats(state: &mut State, args: &Args, kind: &str) -> Result {
    let types = ["inbound-rtp", "outbound-rtp"].into_iter();
    let types: Vec<_> = types.filter(|each| each.starts_with(args.text("--direction"))).collect();
    print(state, |report, _| flat(report, &types, Some(kind))).await
}

async fn poll(state: &mut State, args: &Args) -> Result {
    const FIGURES: [(&str, &str, Option<&str>, &str, usize); 3] = [
        ("Rtt", "candidate-pair", None, "currentRoundTripTime", 4),
        ("PacketLoss", "inbound-rtp", Some("video"), "packetsLost", 0),
        ("Bitrate", "candidate-pair", None, "availableOutgoingBitrate", 0),
    ];
    let given =
        |flag| Result::Ok(args.parsed(flag, parse_duration)?.filter(|time| !time.is_zero()));
    let (Some(duration), Some(interval)) = (given("--duration")?, given("--interval")?) else {
        return Err(Fault::usage(
            "`rtc-stats-poll` needs a `--duration` and an `--interval` above 0",
        ));
    };
    report(state).await?;
    let (start, mut samples) = (tokio::time::Instant::now(), Vec::new());
    for tick in (1..).map(|count| interval * count).take_while(|tick| *tick <= duration) {
        tokio::time::sleep_until(start + tick).await;
        let (report, _) = report(state).await?;
        let figure = |(_, of_type, kind, key, _)| {
            records(&report, of_type, kind)
                .filter_map(|it| it.get(key)?.as_f64())
                .reduce(f64::max)
                .unwrap_or(0.0)
        };
        samples.extend((!report.stats.is_empty()).then(|| FIGURES.map(figure)));
    }
    let mut printed = format!("samples: {}\n", samples.len());
    for (column, (name, .., decimals)) in
        FIGURES.into_iter().enumerate().filter(|_| !samples.is_empty())
    {
        let values = || samples.iter().map(|sample| sample[column]);
        let average = values().sum::<f64>() / samples.len() as f64;
        for (prefix, value) in [
            ("avg", average),
            ("min", values().fold(f64::MAX, f64::min)),
            ("max", values().fold(f64::MIN, f64::max)),
        ] {
            printed += &format!("{prefix}{name}: {value:.decimals$}\n");
        }
    }
    state.print(printed);
    Ok(())
}
