//! Commands that print, and those that set variables.

use super::signature::{Flag, Param};
use super::{Args, Command, Fault, Result, Run, State, help};

pub const COMMANDS: &[Command] = &[
    Command::new("env", &[Param::new("NAME[=VALUE]").any().checked(check_name)], Run::Now(env))
        .about(
            "Sets each `NAME=VALUE`, and prints each bare NAME. With no arguments it prints every variable. \
             A private inherited variable prints as `NAME=[redacted]`.",
        )
        .example("env COUPON=TEN\nenv COUPON\nstdout COUPON=TEN"),
    Command::new("set", &[Param::new("NAME").checked(check_name)], Run::Now(set))
        .about("Sets a variable to the stdout buffer, without its final newline.")
        .example("text .total\nset TOTAL\necho $TOTAL"),
    Command::new("secret", &[Param::new("NAME").one_or_more()], Run::Now(secret))
        .about("Masks a variable's value in all output, the lines before this one included.")
        .example("env PIN=90210\nsecret PIN"),
    Command::new("echo", &[Param::new("WORD").any()], Run::Now(echo))
        .about("Prints the words, joined by spaces, and a newline.")
        .example("echo hello $WORK"),
    Command::new("cat", &[Param::new("FILE").one_or_more()], Run::Now(cat))
        .about("Prints the files one after another.")
        .example("cat want.txt"),
    Command::new("help", &[Param::new("NAME").any()], Run::Now(help))
        .flags(&[Flag::switch("-v")])
        .about("Prints how to use commands and `[conditions]`. With no NAME it lists them, in full with `-v`.")
        .example("help click"),
];

fn check_name(text: &str) -> std::result::Result<(), String> {
    if text.is_empty() || text.starts_with('=') {
        Err("the variable's name is missing".to_owned())
    } else {
        Ok(())
    }
}

fn env(state: &mut State, args: &Args) -> Result {
    let variables = &mut state.variables;
    let all = variables.names();
    let given = args.all("NAME[=VALUE]");
    let mut printed = String::new();
    for word in if given.is_empty() { all.iter().map(String::as_str).collect() } else { given } {
        match word.split_once('=') {
            Some((name, value)) => variables.assign(name, value),
            None if variables.is_withheld(word) => printed.extend([word, "=[redacted]\n"]),
            None => printed.extend([word, "=", &variables.read(word).unwrap_or_default(), "\n"]),
        }
    }
    if !printed.is_empty() {
        state.print(printed);
    }
    Ok(())
}

fn set(state: &mut State, args: &Args) -> Result {
    let text = String::from_utf8_lossy(&state.stdout).into_owned();
    state.variables.assign(args.text("NAME"), text.strip_suffix('\n').unwrap_or(&text));
    Ok(())
}

fn secret(state: &mut State, args: &Args) -> Result {
    args.all("NAME").into_iter().try_for_each(|name| state.variables.mark_secret(name))
}

fn echo(state: &mut State, args: &Args) -> Result {
    state.print(args.all("WORD").join(" ") + "\n");
    Ok(())
}

fn cat(state: &mut State, args: &Args) -> Result {
    let read = |name| {
        std::fs::read(state.path(name))
            .map_err(|error| Fault::no(format!("cannot read {name}: {error}")))
    };
    let contents: Result<Vec<_>> = args.all("FILE").into_iter().map(read).collect();
    state.print(contents.as_deref().unwrap_or_default().concat());
    contents.map(drop)
}

fn help(state: &mut State, args: &Args) -> Result {
    let names = match args.all("NAME") {
        names if names.is_empty() && args.get("-v").is_some() => {
            super::all().map(|command| command.name).collect()
        }
        names => names,
    };
    let texts: std::result::Result<Vec<_>, _> =
        names.iter().map(|name| help::describe(name)).collect();
    state.print(if names.is_empty() {
        help::overview()
    } else {
        texts.map_err(Fault::usage)?.join("\n")
    });
    Ok(())
}
