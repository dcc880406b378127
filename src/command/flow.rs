//! Commands that pause, end or extend a script, or say how it is run.

use std::time::Duration;

use super::signature::{DURATION, Flag, NAME, Param};
use super::{Args, Command, Ending, Fault, Result, Run, State};
use crate::script::parse_duration;

/// The group of a bare `serial`.
pub const DEFAULT_GROUP: &str = "serial";
const MESSAGE: &[Param] = &[Param::new("MESSAGE").optional()];

pub const COMMANDS: &[Command] = &[
    Command::new("timeout", &[DURATION], Run::Now(timeout))
        .about("Sets how long each later wait may take. `0` restores the run's `--timeout`.")
        .example("timeout 30s"),
    Command::new("sleep", &[DURATION], Run::Later(|state, args| Box::pin(sleep(state, args))))
        .passive()
        .aliases(&["pause"])
        .background()
        .about("Pauses. Reads and actions wait by themselves, so this is rarely needed.")
        .example("sleep 10ms"),
    Command::new("source", &[Param::new("PATH"), Param::new("ARG").any()], Run::Source)
        .flags(&[Flag::with("-as", NAME.checked(check_command_name))])
        .about(
            "Runs the lines of another file, with the arguments as `$ARG1`, ... and `$ARGC`. With `-as` it runs nothing, and \
             makes NAME a command that does. PATH is a file of the archive, or lies beside this file or below the runner's \
             folder. Give it an extension such as `.cdp`, so that it is not taken for a script.",
        )
        .example("source -as redeem redeem.cdp\nredeem 'TEN OFF'"),
    Command::new("serial", &[NAME.optional()], Run::Now(check_group))
        .about("Keeps the script from overlapping with the others that give the same NAME, or none. It holds for the whole script, wherever it stands.")
        .example("serial database"),
    Command::new("stop", MESSAGE, Run::Now(|state, args| end(state, args, false)))
        .about("Ends the script now, as passed.")
        .example("[!element:.banner] stop 'nothing to dismiss'"),
    Command::new("skip", MESSAGE, Run::Now(|state, args| end(state, args, true)))
        .about("Ends the script now, as skipped.")
        .example("[short] skip 'takes a minute'"),
];

fn check_command_name(name: &str) -> std::result::Result<(), String> {
    if super::is_built_in(name) {
        Err(format!("there is a built-in command `{name}`"))
    } else {
        Ok(())
    }
}

/// The scheduler has read the line before the script began, which it cannot do for a variable.
fn check_group(_: &mut State, args: &Args) -> Result {
    if args.has_variables {
        Err(Fault::usage("the NAME of `serial` cannot hold a variable"))
    } else {
        Ok(())
    }
}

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
