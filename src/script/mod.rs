//! The script format. Text in, [`Script`] out: no I/O, and no knowledge of particular commands.

mod archive;
mod diagnostic;
mod line;
mod reference;
mod word;

pub use archive::Member;
pub use diagnostic::{Diagnostic, nearest};
pub use line::{Condition, Expectation, Line};
pub use reference::Reference;
pub use word::{Piece, Word};

/// The largest script file, archive members included.
pub const MAX_BYTES: usize = 16 << 20;

/// Which words a script's lines use.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Native,
    /// The lines are those of the member `main.cdp`, and what comes before the members is help.
    MainCdp,
}

/// A parsed script file.
#[derive(Debug, Default)]
pub struct Script {
    /// The whole file, with `\n` line ends and no byte-order mark.
    pub source: String,
    pub dialect: Dialect,
    /// Its words are split again once their variables are expanded.
    pub is_plain: bool,
    pub comments: Vec<Comment>,
    pub lines: Vec<Line>,
    pub members: Vec<Member>,
    /// Syntax errors. The lines that they name are missing from `lines`.
    pub diagnostics: Vec<Diagnostic>,
    /// The numbers of those lines.
    pub unparsed: Vec<usize>,
}

/// A run of adjacent lines that start with `#`. It opens a section of the report.
#[derive(Debug, PartialEq)]
pub struct Comment {
    pub first_line: usize,
    pub last_line: usize,
}

impl Script {
    pub fn parse(bytes: &[u8]) -> Script {
        Script::decoded(bytes, Script::from_source)
    }

    /// A file that a `main.cdp` sources. It has no quotes, prefixes or trailing comments.
    pub fn parse_plain(bytes: &[u8]) -> Script {
        Script::decoded(bytes, |source| {
            let mut script =
                Script { dialect: Dialect::MainCdp, is_plain: true, ..Script::default() };
            (1..).zip(source.lines()).for_each(|(number, text)| {
                script.add_line(number, Line::parse_plain(number, text))
            });
            Script { source, ..script }
        })
    }

    fn decoded(bytes: &[u8], parse: impl FnOnce(String) -> Script) -> Script {
        match decode(bytes) {
            Ok(source) => parse(source),
            Err(diagnostic) => Script { diagnostics: vec![diagnostic], ..Script::default() },
        }
    }

    pub fn unreadable(error: &std::io::Error) -> Script {
        let diagnostics = vec![Diagnostic::new(1, 0..0, format!("cannot read the file: {error}"))];
        Script { diagnostics, ..Script::default() }
    }

    fn from_source(source: String) -> Script {
        let (body, members) = archive::split(&source);
        let mut script = Script::default();
        let main = members.iter().rfind(|member| member.name == "main.cdp");
        if main.is_some() {
            script.dialect = Dialect::MainCdp;
            (1..=body.lines().count()).for_each(|number| script.add_comment_line(number));
        }
        let (first, lines) = main.map_or((1, body), |main| (main.line + 1, &main.content));
        for (number, text) in (first..).zip(lines.lines()) {
            if text.starts_with('#') {
                script.add_comment_line(number);
            } else {
                script.add_line(number, Line::parse(number, text));
            }
        }
        Script { source, members, ..script }
    }

    fn add_line(&mut self, number: usize, parsed: Result<Option<Line>, Diagnostic>) {
        match parsed {
            Ok(line) => self.lines.extend(line),
            Err(diagnostic) => {
                self.diagnostics.push(diagnostic);
                self.unparsed.push(number);
            }
        }
    }

    /// Whether the first directive before the first command is `# report:detail`.
    pub fn is_detail(&self) -> bool {
        let before = self.lines.first().map_or(0, |line| line.number - 1);
        self.source.lines().take(before).find_map(directive) == Some("detail")
    }

    /// What `--help` prints for a `main.cdp` archive.
    pub fn help(&self, file_name: &str) -> String {
        let lines = archive::split(&self.source).0.lines().filter(|line| !line.starts_with("#!"));
        let lines: Vec<_> = lines
            .map(|line| {
                line.strip_prefix('#').map_or(line, |it| it.strip_prefix(' ').unwrap_or(it))
            })
            .collect();
        let after_label = |line: &str| {
            line.trim_start().get(..6).is_some_and(|it| it.eq_ignore_ascii_case("usage:"))
        };
        let mut rest = lines.iter().skip_while(|line| !after_label(line)).map(|line| line.trim());
        let usage = rest
            .next()
            .map(|first| first[6..].trim())
            .into_iter()
            .chain(rest)
            .find(|text| !text.is_empty());
        let usage = usage.map_or_else(|| format!("{file_name} [args...]"), str::to_owned);
        format!("{file_name}\n\n{}\n\nUsage: {usage}\n", lines.join("\n").trim())
    }

    fn add_comment_line(&mut self, number: usize) {
        match self.comments.last_mut() {
            Some(comment) if comment.last_line + 1 == number => comment.last_line = number,
            _ => self.comments.push(Comment { first_line: number, last_line: number }),
        }
    }
}

/// The word of `# report:detail` or `# report:overview`.
pub fn directive(line: &str) -> Option<&str> {
    line.strip_prefix('#')?
        .trim()
        .strip_prefix("report:")
        .filter(|word| matches!(*word, "detail" | "overview"))
}

fn decode(bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() > MAX_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(Diagnostic::new(1, 0..0, message).help("serve large files with `--serve DIR`"));
    }
    let not_utf8 = |offset: usize| {
        let line = 1 + bytes[..offset].iter().filter(|&&byte| byte == b'\n').count();
        Diagnostic::new(line, 0..0, "the file is not UTF-8 text").help("save it as UTF-8")
    };
    let text = str::from_utf8(bytes).map_err(|error| not_utf8(error.valid_up_to()))?;
    if let Some(offset) = text.find('\0') {
        return Err(not_utf8(offset));
    }
    // Read as one line, such a file would run its first command and pass.
    if !text.contains('\n') && text.trim_end().contains('\r') {
        return Err(Diagnostic::new(1, 0..0, "the lines of this file end in a bare CR")
            .help("save it with LF or CRLF line ends"));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Parses a duration such as `250ms`, `1.5s` or `1m30s`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    // Longer waits are mistakes, and would overflow a deadline.
    const LONGEST: std::time::Duration = std::time::Duration::from_secs(1000 * 3600);
    let wrong = || format!("`{text}` is not a duration; write it like 250ms, 1.5s or 1m30s");
    let text = if text == "0" {
        "0s".to_owned()
    } else if text.starts_with('.') {
        format!("0{text}")
    } else {
        text.to_owned()
    };
    let signed: jiff::SignedDuration = text.parse().map_err(|_| wrong())?;
    match signed.try_into().map_err(|_| wrong())? {
        duration if duration > LONGEST => {
            Err(format!("`{text}` is longer than the limit of 1000h"))
        }
        duration => Ok(duration),
    }
}

pub fn positive(text: &str) -> Result<u32, String> {
    text.parse()
        .ok()
        .filter(|number| *number > 0)
        .ok_or_else(|| format!("`{text}` is not a number of 1 or more"))
}

pub fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or_else(|| format!("`{text}` is not a percentage from 0 to 100"))
}

pub fn has_script_extension(file: &std::path::Path) -> bool {
    file.extension().is_some_and(|own| ["txtar", "cdpscript", "txt"].iter().any(|it| own == *it))
}

#[cfg(test)]
mod tests;
