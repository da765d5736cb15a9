//! The one error type.

use std::fmt;
use std::path::Path;

use crate::names::printable;

/// The result of anything that reads a file.
pub type Result<T> = std::result::Result<T, Error>;

/// Why there is no answer. Its text names the file, the cause and what to do.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    /// Printable. Bad usage has none.
    file: Option<String>,
    cause: String,
    /// What the cause goes on to list, each on a line.
    items: Vec<String>,
}

/// The kinds of [`Error`] that a caller may want to tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file is missing, damaged, unsupported or past a limit.
    Unreadable,
    /// The file has no class of that name.
    NoSuchClass,
    /// The name fits several classes.
    Ambiguous,
    /// The request itself makes no sense.
    Usage,
}

impl Error {
    /// What went wrong, in general.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, path: &Path, cause: impl fmt::Display) -> Self {
        let file = printable(path.as_os_str().as_encoded_bytes()).into_owned();
        Self { kind, file: Some(file), cause: cause.to_string(), items: Vec::new() }
    }

    pub(crate) fn file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unreadable, path, cause)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, file: None, cause: message.into(), items: Vec::new() }
    }

    pub(crate) fn listing(self, items: Vec<String>) -> Self {
        Self { items, ..self }
    }

    pub(crate) fn reworded(&self, reword: impl Fn(&str) -> String) -> Self {
        Self { file: self.file.as_deref().map(&reword), cause: reword(&self.cause), ..self.clone() }
    }

    pub(crate) fn on_one_line(&self) -> String {
        self.text(" ")
    }

    fn text(&self, before_item: &str) -> String {
        let file = self.file.as_ref().map_or(String::new(), |file| format!("{file}: "));
        self.items.iter().fold(file + &self.cause, |text, item| text + before_item + item)
    }

    /// The path of the file that is at fault, as the text gives it.
    pub(crate) fn file_name(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The text after the file's name.
    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text("\n  "))
    }
}

impl std::error::Error for Error {}

/// Why one entry of a file could not be read. It costs that entry, not the file.
#[derive(Debug, Clone)]
pub(crate) struct Damage(pub String);

/// The result of reading one entry.
pub(crate) type Parsed<T> = std::result::Result<T, Damage>;

impl Damage {
    /// `reached` is the count at which the counting stopped.
    pub fn past_limit(things: &str, reached: impl fmt::Display, limit: impl fmt::Display) -> Self {
        Self(format!("it has {reached} or more {things}, past the limit of {limit}"))
    }

    pub fn nested_past(what: &str, levels: usize) -> Self {
        Self(format!("{what} past the limit of {levels} levels, or in a cycle"))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<&str> for Damage {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}
