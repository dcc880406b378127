//! Commands that run JavaScript in the page.

use super::signature::Param;
use super::{Args, Command, Fault, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("eval", &[Param::new("JS").one_or_more()], Run::Later(|state, args| Box::pin(eval(state, args))))
        .aliases(&["js"])
        .about(
            "Evaluates the words, joined by spaces, once, and prints the result. It awaits a promise, and fails on an \
             exception or a rejection. A string prints as it is and the rest as JSON, with `null` for `undefined`.",
        )
        .example("eval '({width: innerWidth})'\nstdout '{\"width\":1280}'"),
    Command::new("evalfile", &[Param::new("FILE")], Run::Later(|state, args| Box::pin(eval_file(state, args))))
        .aliases(&["jsfile"])
        .about("Evaluates a file like `eval`, and prints nothing.")
        .example("evalfile setup.js"),
    Command::new("inject", &[Param::new("JS")], Run::Later(|state, args| Box::pin(inject(state, args))))
        .about("Runs JS at the start of every later document, but not in the current one.")
        .example("inject 'Math.random = () => 0.5'"),
    Command::new("inject-clear", &[], Run::Later(|state, _| Box::pin(clear_injected(state))))
        .about("Withdraws all injected scripts.")
        .example("inject-clear"),
];

async fn eval(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let result = page.evaluate(&args.all("JS").join(" "), deadline).await?;
    state.print(result + "\n");
    Ok(())
}

async fn eval_file(state: &mut State, args: &Args) -> Result {
    let name = args.text("FILE");
    let code = std::fs::read_to_string(state.path(name))
        .map_err(|error| Fault::failed(format!("cannot read {name}: {error}")))?;
    let (page, deadline) = state.page().await?;
    page.evaluate(&code, deadline).await?;
    Ok(())
}

async fn inject(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.inject(args.text("JS"), deadline).await?)
}

async fn clear_injected(state: &mut State) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.clear_injected(deadline).await?)
}
