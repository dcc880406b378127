//! Commands that pause or end a script, or change how long it waits.

use std::time::Duration;

use super::signature::{DURATION, Param};
use super::{Args, Command, Ending, Result, Run, State};
use crate::script::parse_duration;

const MESSAGE: &[Param] = &[Param::new("MESSAGE").optional()];

pub const COMMANDS: &[Command] = &[
    Command::new("timeout", &[DURATION], Run::Now(timeout))
        .about("Sets how long each later wait may take. `0` restores the run's `--timeout`.")
        .example("timeout 30s"),
    Command::new("sleep", &[DURATION], Run::Later(|state, args| Box::pin(sleep(state, args))))
        .aliases(&["pause"])
        .background()
        .about("Pauses. Reads and actions wait by themselves, so this is rarely needed.")
        .example("sleep 10ms"),
    Command::new("stop", MESSAGE, Run::Now(|state, args| end(state, args, false)))
        .about("Ends the script now, as passed.")
        .example("[!element:.banner] stop 'nothing to dismiss'"),
    Command::new("skip", MESSAGE, Run::Now(|state, args| end(state, args, true)))
        .about("Ends the script now, as skipped.")
        .example("[short] skip 'takes a minute'"),
];

fn duration(args: &Args) -> Result<Duration> {
    Ok(args.parsed("DUR", parse_duration)?.unwrap_or_default())
}

fn timeout(state: &mut State, args: &Args) -> Result {
    state.timeout = Some(duration(args)?)
        .filter(|timeout| !timeout.is_zero())
        .unwrap_or(state.surroundings.timeout);
    Ok(())
}

async fn sleep(state: &mut State, args: &Args) -> Result {
    let end = tokio::time::Instant::now() + duration(args)?;
    if args.background {
        state.jobs.sleep_until(end);
    } else {
        tokio::time::sleep_until(end).await;
    }
    Ok(())
}

fn end(state: &mut State, args: &Args, skipped: bool) -> Result {
    state.ending = Some(Ending { skipped, reason: args.get("MESSAGE").map(str::to_owned) });
    Ok(())
}
