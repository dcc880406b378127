//! All that differs between operating systems. The two files have the same functions.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

pub use own::*;
use tokio::io::{AsyncRead, AsyncWrite};

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// Only asks whether anybody is there.
    Probe,
    Interrupt,
    Terminate,
    Kill,
}

/// What is to be done if this process ends without having done it.
pub enum Chore<'a> {
    Kill(u32),
    /// With some seconds to clean up.
    Terminate(u32),
    /// Withdraws one of those.
    Spare(u32),
    /// A temporary folder.
    Remove(&'a std::path::Path),
    /// The file that is being written, in place of the one named before.
    RemoveFile(Option<&'a std::path::Path>),
}

/// Our ends of a browser's pipes.
pub type Pipes = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);
