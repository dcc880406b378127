//! Why a command did not succeed.

use crate::browser::BrowserError;
use crate::picture::PictureError;
use crate::record::Status;
use crate::report::ReportError;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FaultKind {
    /// The command ran, and its answer is no.
    No,
    /// A no from the network: a page could not be loaded.
    NotLoaded,
    /// The answer is yes, where `!` asked for no.
    UnexpectedSuccess,
    /// There is no answer: an unset variable, a broken page, the script's deadline.
    Failed,
    /// The command was used wrongly.
    Usage,
    CouldNotTest,
}

impl FaultKind {
    /// Only these satisfy `!` and `?`.
    pub fn is_answer(self) -> bool {
        matches!(self, FaultKind::No | FaultKind::NotLoaded)
    }

    pub fn status(self) -> Status {
        match self {
            FaultKind::No
            | FaultKind::NotLoaded
            | FaultKind::UnexpectedSuccess
            | FaultKind::Failed => Status::Failed,
            FaultKind::Usage => Status::Invalid,
            FaultKind::CouldNotTest => Status::Error,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault { kind, message: message.into(), expected: None, actual: None }
    }

    pub fn no(message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::No, message)
    }

    pub fn failed(message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Failed, message)
    }

    pub fn usage(message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Usage, message)
    }

    /// The same, unless its cause is a full disk, which says nothing of the script.
    pub fn unless_disk_is_full(self, cause: &std::io::Error) -> Fault {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match cause.kind() {
            FileTooLarge | QuotaExceeded | StorageFull => {
                Fault { kind: FaultKind::CouldNotTest, ..self }
            }
            _ => self,
        }
    }

    /// The same, as a failure that `!` and `?` do not accept.
    pub fn without_answer(self) -> Fault {
        Fault { kind: if self.kind.is_answer() { FaultKind::Failed } else { self.kind }, ..self }
    }

    pub fn comparing(self, expected: impl Into<String>, actual: &[u8]) -> Fault {
        Fault {
            expected: Some(expected.into()),
            actual: Some(String::from_utf8_lossy(actual).into_owned()),
            ..self
        }
    }
}

impl From<BrowserError> for Fault {
    fn from(error: BrowserError) -> Fault {
        let kind = match error {
            BrowserError::No(_) => FaultKind::No,
            BrowserError::Network { .. } => FaultKind::NotLoaded,
            BrowserError::Misuse(_) => FaultKind::Usage,
            BrowserError::PageBroken(_)
            | BrowserError::Ambiguous(_)
            | BrowserError::TabClosed
            | BrowserError::Protocol { .. } => FaultKind::Failed,
            BrowserError::Unavailable(_) => FaultKind::CouldNotTest,
        };
        Fault::new(kind, error.to_string())
    }
}

impl From<&ReportError> for Fault {
    fn from(error: &ReportError) -> Fault {
        Fault::new(FaultKind::CouldNotTest, error.to_string())
    }
}

impl From<PictureError> for Fault {
    fn from(error: PictureError) -> Fault {
        Fault::failed(error.to_string())
    }
}
