//! Commands that work on files. Paths start at the script's current folder.

use std::{fs, io};

use aho_corasick::{AhoCorasick, MatchKind};

use super::signature::{Flag, Param};
use super::{Args, Command, Fault, FaultKind, Result, Run, State};
use crate::script::Expectation;
use crate::system;

const PATH: Param = Param::new("PATH")
    .checked(|path| if path.is_empty() { Err("the path is empty".to_owned()) } else { Ok(()) });
const ARROW: Param = Param::new("->")
    .checked(|word| if word == "->" { Ok(()) } else { Err("`->` must stand here".to_owned()) });

pub const COMMANDS: &[Command] = &[
    Command::new("exists", &[PATH.one_or_more()], Run::Now(exists))
        .checks()
        .flags(&[Flag::switch("-readonly"), Flag::switch("-exec")])
        .about("Demands that every path exists, and after `!` that none does. With `-readonly` it may have no write bit; with `-exec` it needs an execute bit.")
        .example("exists want.txt\n! exists missing"),
    Command::new("cd", &[PATH], Run::Now(cd)).about("Changes the current folder, and `$PWD`.").example("cd $TMPDIR"),
    Command::new("mkdir", &[PATH.one_or_more()], Run::Now(|state, args| each_path(state, args, "create", |path| fs::create_dir_all(path))))
        .about("Creates folders, with their parents.")
        .example("mkdir out/pages"),
    Command::new("rm", &[PATH.one_or_more()], Run::Now(|state, args| each_path(state, args, "remove", crate::paths::remove_tree)))
        .about("Removes files and whole folders. A missing path is fine.")
        .example("rm want.txt missing"),
    Command::new("mv", &[Param::new("OLD"), Param::new("NEW")], Run::Now(mv))
        .about("Renames a file or folder.")
        .example("mv want.txt kept.txt"),
    Command::new("cp", &[Param::new("SOURCE").one_or_more(), Param::new("DESTINATION")], Run::Now(cp))
        .about("Copies files. A source may be `stdout` or `stderr`. Several sources need an existing folder.")
        .example("html h1\ncp stdout heading.html"),
    Command::new("chmod", &[Param::new("MODE").checked(|text| parse_mode(text).map(drop)), PATH.one_or_more()], Run::Now(chmod))
        .about("Sets permission bits. MODE is at most `0777`, and octal if it starts with 0.")
        .example("chmod 0444 want.txt"),
    Command::new("symlink", &[PATH, ARROW, Param::new("TARGET")], Run::Now(symlink))
        .about("Makes PATH a symbolic link to TARGET.")
        .example("symlink link.txt -> want.txt"),
    Command::new("replace", &[Param::new("OLD NEW").pairs().checked(|text| unescape(text).map(drop)), Param::new("FILE")], Run::Now(replace))
        .about("Replaces literal text in a file, in one pass. OLD and NEW take escapes such as `\\n`, `\\x41` and `\\u00e9`.")
        .example("replace total 'sum\\n' want.txt"),
];

fn cannot(verb: &str, name: &str) -> impl Fn(io::Error) -> Fault {
    move |error| Fault::no(format!("cannot {verb} {name}: {error}")).unless_disk_is_full(&error)
}

fn each_path(
    state: &State,
    args: &Args,
    verb: &str,
    act: impl Fn(&std::path::Path) -> io::Result<()>,
) -> Result {
    args.all("PATH")
        .into_iter()
        .try_for_each(|name| act(&state.path(name)).map_err(cannot(verb, name)))
}

fn exists(state: &mut State, args: &Args) -> Result {
    let check = |name: &str| {
        let mode = system::mode(&fs::metadata(state.path(name)).map_err(cannot("find", name))?);
        if args.get("-readonly").is_some() && mode & 0o222 != 0 {
            return Err(Fault::no(format!("{name} is writable")));
        }
        if args.get("-exec").is_some() && mode & 0o111 == 0 {
            return Err(Fault::no(format!("{name} is not executable")));
        }
        Ok(())
    };
    let names = args.all("PATH");
    if args.expectation == Expectation::Failure
        && let Some(name) = names.iter().find(|name| check(name).is_ok())
    {
        let message =
            format!("unexpected success: {name} exists, and `!` demands that no path does");
        return Err(Fault::new(FaultKind::UnexpectedSuccess, message));
    }
    names.into_iter().try_for_each(check)
}

fn cd(state: &mut State, args: &Args) -> Result {
    let folder = state.path(args.text("PATH"));
    if !folder.is_dir() {
        return Err(Fault::no(format!("there is no folder {}", args.text("PATH"))));
    }
    state.enter(folder);
    Ok(())
}

fn mv(state: &mut State, args: &Args) -> Result {
    fs::rename(state.path(args.text("OLD")), state.path(args.text("NEW")))
        .map_err(cannot("move", args.text("OLD")))
}

fn cp(state: &mut State, args: &Args) -> Result {
    let sources = args.all("SOURCE");
    let destination = state.path(args.text("DESTINATION"));
    if sources.len() > 1 && !destination.is_dir() {
        return Err(Fault::no(format!("there is no folder {}", args.text("DESTINATION"))));
    }
    for name in sources {
        let source = state.path(name);
        let target = source
            .file_name()
            .filter(|_| destination.is_dir())
            .map_or(destination.clone(), |file| destination.join(file));
        // Reading first keeps a copy onto itself from emptying the file.
        let copied = state.content(name).and_then(|content| fs::write(&target, content));
        copied.map_err(cannot("copy", name))?;
        if let Ok(metadata) = fs::metadata(source) {
            fs::set_permissions(&target, metadata.permissions()).map_err(cannot("copy", name))?;
        }
    }
    Ok(())
}

fn parse_mode(text: &str) -> std::result::Result<u32, String> {
    let mode = u32::from_str_radix(
        text.trim_start_matches("0o"),
        if text.starts_with('0') { 8 } else { 10 },
    );
    mode.ok()
        .filter(|mode| *mode <= 0o777)
        .ok_or_else(|| format!("`{text}` is not a mode; write it like 0644"))
}

fn chmod(state: &mut State, args: &Args) -> Result {
    let mode = parse_mode(args.text("MODE")).map_err(Fault::usage)?;
    each_path(state, args, "change", |path| system::set_mode(path, mode))
}

fn symlink(state: &mut State, args: &Args) -> Result {
    each_path(state, args, "link", |path| system::symlink(args.text("TARGET"), path))
}

fn replace(state: &mut State, args: &Args) -> Result {
    let words: std::result::Result<Vec<_>, _> =
        args.all("OLD NEW").into_iter().map(unescape).collect();
    let words = words.map_err(Fault::usage)?;
    let (old, new): (Vec<_>, Vec<_>) = words.chunks(2).map(|pair| (&pair[0], &pair[1])).unzip();
    let searcher = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(old)
        .map_err(|error| Fault::usage(error.to_string()))?;
    let path = state.path(args.text("FILE"));
    let replaced = fs::read(&path)
        .and_then(|content| fs::write(&path, searcher.replace_all_bytes(&content, &new)));
    replaced.map_err(cannot("change", args.text("FILE")))
}

/// Undoes the escapes of a Go string literal.
fn unescape(text: &str) -> std::result::Result<Vec<u8>, String> {
    let wrong =
        || format!("`{text}` has a backslash that starts no escape; write a plain one as \\\\");
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let number = |digits: std::ops::Range<usize>, radix| {
            u32::from_str_radix(escape.get(digits)?, radix).ok()
        };
        let byte = |digits, radix| Some(vec![u8::try_from(number(digits, radix)?).ok()?]);
        let character =
            |digits| Some(char::from_u32(number(digits, 16)?)?.to_string().into_bytes());
        let (len, decoded) = match escape.chars().next().ok_or_else(wrong)? {
            'x' => (3, byte(1..3, 16)),
            'u' => (5, character(1..5)),
            'U' => (9, character(1..9)),
            '0'..='7' => (3, byte(0..3, 8)),
            letter => (
                1,
                "abfnrtv\\\"".find(letter).map(|index| vec![b"\x07\x08\x0c\n\r\t\x0b\\\""[index]]),
            ),
        };
        bytes.extend(decoded.ok_or_else(wrong)?);
        rest = &escape[len..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}
