//! Installs a browser if there is none.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{Run, cargo};

/// The browser that cdptest will use.
pub fn ensure() -> Result<PathBuf> {
    if let Some(named) = std::env::var_os("CDPTEST_BROWSER").filter(|path| !path.is_empty()) {
        return Ok(named.into());
    }
    let printed = cargo(&["run", "--locked", "--", "install"]).read()?;
    Ok(printed.trim_end().rsplit_once("browser: ").context("no browser was named")?.1.into())
}
