//! Commands that set up what the page finds: its device, its clock, and the answers to its dialogs.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::signature::{DURATION, Flag, Param, parses};
use super::{Args, Command, Fault, Result, Run, State};
use crate::browser::{ColorScheme, Device, DialogAnswer, Emulation, Position};
use crate::script::{Expectation, parse_duration, positive};

const fn pixels(name: &'static str) -> Param {
    Param::new(name).checked(|text| positive(text).map(drop))
}

pub const COMMANDS: &[Command] = &[
    Command::new("viewport", &[pixels("WIDTH"), pixels("HEIGHT")], Run::Later(|state, args| Box::pin(viewport(state, args))))
        .about("Sets the size of the user's viewport, at scale 1. It starts as 1280 by 720.")
        .example("viewport 800 600"),
    Command::new("emulate", &[], Run::Later(|state, args| Box::pin(emulate(state, args))))
        .flags(&[
            Flag::with("--device", Param::new("NAME").checked(parses::<Device>)),
            Flag::with("--color-scheme", Param::new("light|dark").checked(parses::<ColorScheme>)),
            Flag::with("--locale", Param::new("TAG")),
            Flag::with("--time-zone", Param::new("ZONE")),
            Flag::with("--position", Param::new("LATITUDE,LONGITUDE").checked(parses::<Position>)),
            Flag::switch("--offline"),
            Flag::switch("--online"),
        ])
        .about(
            "Changes what the user's tabs see. The devices are `desktop`, `phone`, `iphone` and `tablet`; each sets the size, \
             scale, touch screen and user agent. `--position` also grants the permission. Set a device or locale before `navigate`.",
        )
        .example("emulate --device phone --color-scheme dark --locale de-DE --time-zone Europe/Berlin"),
    Command::new("clock set", &[Param::new("TIME").checked(|text| parse_time(text).map(drop))], Run::Later(|state, args| Box::pin(set_clock(state, args))))
        .flags(&[Flag::switch("--frozen")])
        .about(
            "Sets the `Date` of all pages, from where it runs on; with `--frozen` it stands still. TIME without an offset is UTC. \
             Timers keep running either way, and workers keep the real time.",
        )
        .example("clock set 2030-01-31T09:00:00+01:00"),
    Command::new("clock advance", &[DURATION], Run::Later(|state, args| Box::pin(advance_clock(state, args))))
        .about("Moves the clock forward, and runs the timers that fall due. Only timers made after `clock set` are moved, so that comes before `navigate`.")
        .example("clock set --frozen 2030-01-31\nclock advance 30m"),
    Command::new("dialog accept", &[Param::new("TEXT").any()], Run::Later(|state, args| Box::pin(plan_dialog(state, args, true))))
        .about("Accepts the next alert, confirm, prompt or question about leaving the page, with TEXT for a prompt. It comes before the action, and several answer in turn. The script fails at its end if no dialog has taken the answer, unless the line starts with `?`.")
        .example("dialog accept Ada\neval 'prompt(\"Name?\")'\nstdout Ada"),
    Command::new("dialog dismiss", &[], Run::Later(|state, args| Box::pin(plan_dialog(state, args, false))))
        .about("Dismisses the next dialog, like `dialog accept`. At a question about leaving the page, it stays.")
        .example("dialog dismiss\neval 'confirm(\"Sure?\")'\nstdout false"),
];

/// What the commands have set so far.
#[derive(Default)]
pub struct Arrangement {
    /// By user.
    emulation: BTreeMap<String, Emulation>,
    clock: Option<Clock>,
}

#[derive(Clone, Copy)]
struct Clock {
    /// In milliseconds ahead of the real time.
    offset: i64,
    frozen: Option<i64>,
}

async fn viewport(state: &mut State, args: &Args) -> Result {
    let side =
        |name| args.parsed(name, positive).map(|pixels| i64::from(pixels.unwrap_or_default()));
    let (page, deadline) = state.page().await?;
    Ok(page.set_viewport(side("WIDTH")?, side("HEIGHT")?, deadline).await?)
}

async fn emulate(state: &mut State, args: &Args) -> Result {
    if args.is_empty() {
        return Err(Fault::usage("`emulate` needs a flag; `cdptest help emulate` lists them"));
    }
    let change = Emulation {
        device: args.parsed("--device", str::parse)?,
        color_scheme: args.parsed("--color-scheme", str::parse)?,
        locale: args.get("--locale").map(str::to_owned),
        time_zone: args.get("--time-zone").map(str::to_owned),
        position: args.parsed("--position", str::parse)?,
        offline: args.get("--offline").map(|_| true).or(args.get("--online").map(|_| false)),
        shaping: None,
    };
    change_emulation(state, change).await
}

pub(super) async fn change_emulation(state: &mut State, change: Emulation) -> Result {
    let (page, deadline) = state.page().await?;
    let before = state.arrangement.emulation.entry(state.visit.user_name().to_owned()).or_default();
    page.emulate(&change, before, deadline).await?;
    *before = Emulation {
        device: change.device.or(before.device),
        locale: change.locale.or(before.locale.take()),
        offline: change.offline.or(before.offline),
        shaping: change.shaping.or(before.shaping),
        ..change
    };
    Ok(())
}

fn parse_time(text: &str) -> std::result::Result<Timestamp, String> {
    let in_utc = || {
        text.parse::<jiff::civil::DateTime>()
            .and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time))
    };
    text.parse().or_else(|_| in_utc()).map_err(|_| {
        format!("`{text}` is not a time; write it like 2030-01-31 or 2030-01-31T09:00:00Z")
    })
}

async fn set_clock(state: &mut State, args: &Args) -> Result {
    let time = parse_time(args.text("TIME")).map_err(Fault::usage)?.as_millisecond();
    state.page().await?;
    move_clock(
        state,
        Clock {
            offset: time - Timestamp::now().as_millisecond(),
            frozen: args.get("--frozen").and(Some(time)),
        },
        0,
    )
    .await
}

async fn advance_clock(state: &mut State, args: &Args) -> Result {
    let Clock { offset, frozen } = state
        .arrangement
        .clock
        .ok_or_else(|| Fault::usage("`clock set` must come first, before `navigate`"))?;
    let millis = args.parsed("DUR", parse_duration)?.unwrap_or_default().as_millis() as i64;
    move_clock(
        state,
        Clock { offset: offset + millis, frozen: frozen.map(|time| time + millis) },
        millis,
    )
    .await
}

async fn move_clock(state: &mut State, clock: Clock, advance: i64) -> Result {
    state.arrangement.clock = Some(clock);
    let (page, deadline) = state.page().await?;
    Ok(page.set_clock(clock.offset, clock.frozen, advance, deadline).await?)
}

async fn plan_dialog(state: &mut State, args: &Args, accept: bool) -> Result {
    state.visit.plan_dialog(DialogAnswer {
        accept,
        text: args.get("TEXT").map(|_| args.all("TEXT").join(" ")),
        demanded_by: (args.expectation == Expectation::Success).then_some(state.step),
    });
    Ok(())
}
