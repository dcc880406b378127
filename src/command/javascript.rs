//! Commands that run JavaScript in the page, or speak the protocol underneath.

use super::signature::Param;
use super::{Args, Command, Result, Run, State};

pub const COMMANDS: &[Command] = &[
    Command::new("eval", &[Param::new("JS").one_or_more()], Run::Later(|state, args| Box::pin(eval(state, args))))
        .looking_once()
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
    Command::new("wait-for", &[Param::new("JS").one_or_more()], Run::Later(|state, args| Box::pin(wait_for(state, args))))
        .checks()
        .about("Evaluates an expression again and again, until it is truthy. An exception counts as not yet.")
        .example("wait-for document.fonts.ready"),
    Command::new("inject", &[Param::new("JS")], Run::Later(|state, args| Box::pin(inject(state, args))))
        .about("Runs JS at the start of every later document, but not in the current one.")
        .example("inject 'Math.random = () => 0.5'"),
    Command::new("inject-clear", &[], Run::Later(|state, _| Box::pin(clear_injected(state))))
        .about("Withdraws all injected scripts.")
        .example("inject-clear"),
    Command::new("cdp", &[Param::new("METHOD"), Param::new("JSON").optional().checked(|text| parse_params(text).map(drop))], Run::Later(|state, args| Box::pin(call_protocol(state, args))))
        .about("Sends a command of the DevTools protocol to the current tab, and prints its result as JSON.")
        .example("cdp Emulation.setCPUThrottlingRate '{\"rate\": 2}'"),
];

async fn eval(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    let result = page.evaluate(&args.all("JS").join(" "), deadline).await?;
    state.print(result);
    Ok(())
}

async fn eval_file(state: &mut State, args: &Args) -> Result {
    let code = state.read_text(args.text("FILE"))?;
    let (page, deadline) = state.page().await?;
    page.evaluate(&code, deadline).await?;
    Ok(())
}

async fn wait_for(state: &mut State, args: &Args) -> Result {
    let (page, deadline) = state.page().await?;
    Ok(page.wait_for(&args.all("JS").join(" "), deadline).await?)
}

async fn inject(state: &mut State, args: &Args) -> Result {
    state.visit.inject(args.text("JS"));
    Ok(())
}

async fn clear_injected(state: &mut State) -> Result {
    let (_, deadline) = state.page().await?;
    Ok(state.visit.clear_injected(deadline).await?)
}

fn parse_params(
    text: &str,
) -> std::result::Result<serde_json::Map<String, serde_json::Value>, String> {
    serde_json::from_str(text)
        .map_err(|error| format!("the parameters are not a JSON object: {error}"))
}

async fn call_protocol(state: &mut State, args: &Args) -> Result {
    let params = args.parsed("JSON", parse_params)?.unwrap_or_default();
    let (page, deadline) = state.page().await?;
    let result = page.call_protocol(args.text("METHOD"), params.into(), deadline).await?;
    state.print(format!("{result}\n"));
    Ok(())
}
