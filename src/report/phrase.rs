//! Text whose pieces say what they are, so that each format can colour and link them in its own way.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Heading,
    /// A class's name where it is introduced.
    Class,
    /// A class's name where it is mentioned again, which may be shortened.
    Mention,
    Function,
    /// A vptr and what it points to.
    Pointer,
    Quiet,
    /// Wasted room.
    Waste,
    /// What is unknown, computed or inferred, or needs care.
    Caution,
}

#[derive(Debug, Clone, Default)]
pub struct Phrase<'a> {
    pub pieces: Vec<(Tone, Cow<'a, str>)>,
}

impl<'a> Phrase<'a> {
    pub fn of(tone: Tone, text: impl Into<Cow<'a, str>>) -> Self {
        Self::default().and(tone, text)
    }

    pub fn and(mut self, tone: Tone, text: impl Into<Cow<'a, str>>) -> Self {
        self.pieces.push((tone, text.into()));
        self
    }

    pub fn then(mut self, other: Self) -> Self {
        self.pieces.extend(other.pieces);
        self
    }

    /// Appends `other` after a comma, if both have something to say.
    pub fn also(self, other: Self) -> Self {
        if self.is_empty() || other.is_empty() { self.then(other) } else { self.and(Tone::Quiet, ", ").then(other) }
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        items.into_iter().fold(Self::default(), Self::also)
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }
}

/// What one row of a table says: the thing itself, a remark on it, and details below.
#[derive(Debug, Clone, Default)]
pub struct Description<'a> {
    pub text: Phrase<'a>,
    pub note: Phrase<'a>,
    pub details: Vec<Phrase<'a>>,
}

impl<'a> Description<'a> {
    pub fn new(text: Phrase<'a>, note: Phrase<'a>) -> Self {
        Self { text, note, details: Vec::new() }
    }
}

impl<'a> From<Phrase<'a>> for Description<'a> {
    fn from(text: Phrase<'a>) -> Self {
        Self { text, ..Self::default() }
    }
}
