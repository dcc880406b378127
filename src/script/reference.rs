//! Variable references: `$NAME`, `${NAME}` and `${NAME:-default}`.

#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub name: String,
    pub default: Option<String>,
}

impl Reference {
    /// Reads the reference at the start of `text`, and its length. `Ok(None)` is a plain `$`.
    pub fn parse(text: &str) -> Result<Option<(Reference, usize)>, &'static str> {
        let Some(rest) = text.strip_prefix('$') else { return Ok(None) };
        if let Some(braced) = rest.strip_prefix('{') {
            let (inner, _) = braced.split_once('}').ok_or("this `${` is never closed")?;
            let (name, default) = match inner.split_once(":-") {
                Some((name, default)) => (name, Some(default.to_owned())),
                None => (inner, None),
            };
            if name.is_empty() {
                return Err("this `${}` names no variable");
            }
            return Ok(Some((Reference { name: name.to_owned(), default }, inner.len() + 3)));
        }
        let len = if rest.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c)) {
            1
        } else {
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())
        };
        Ok((len > 0).then(|| (Reference { name: rest[..len].to_owned(), default: None }, len + 1)))
    }
}
