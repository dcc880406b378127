//! The txtar container: a script, then files that each start with a `-- name --` line.

/// A file carried in a script's archive.
#[derive(Debug, PartialEq)]
pub struct Member {
    pub name: String,
    /// The line of its marker.
    pub line: usize,
    pub content: String,
}

/// Splits an archive into the text before the first marker, and its members.
pub fn split(source: &str) -> (&str, Vec<Member>) {
    let mut body_len = 0;
    let mut members: Vec<Member> = Vec::new();
    for (line, text) in (1..).zip(source.split_inclusive('\n')) {
        if let Some(name) = marker_name(text) {
            members.push(Member { name: name.to_owned(), line, content: String::new() });
        } else if let Some(member) = members.last_mut() {
            member.content.push_str(text.strip_suffix('\n').unwrap_or(text));
            member.content.push('\n');
        } else {
            body_len += text.len();
        }
    }
    (&source[..body_len], members)
}

fn marker_name(line: &str) -> Option<&str> {
    let name = line.trim_end().strip_prefix("-- ")?.strip_suffix(" --")?.trim();
    (!name.is_empty()).then_some(name)
}
