//! Headed tables of phrases, which each format lays out in its own way.

use super::phrase::{Description, Phrase};

/// A column of figures or labels, before the description.
#[derive(Clone, Copy)]
pub enum Column {
    /// With its heading and least width.
    Right(&'static str, usize),
    Left(&'static str),
}

impl Column {
    pub fn heading(self) -> &'static str {
        let (Self::Right(heading, _) | Self::Left(heading)) = self;
        heading
    }
}

pub struct Line<'a> {
    /// Where there are fewer cells than columns, the description starts early.
    pub cells: Vec<String>,
    pub depth: usize,
    pub description: Description<'a>,
}

impl<'a> Line<'a> {
    pub fn new(cells: impl Into<Vec<String>>, depth: usize, description: impl Into<Description<'a>>) -> Self {
        Self { cells: cells.into(), depth, description: description.into() }
    }
}

#[derive(Default)]
pub struct Panel<'a> {
    pub heading: Phrase<'a>,
    /// Stands beside the heading.
    pub remark: Phrase<'a>,
    pub columns: &'static [Column],
    pub lines: Vec<Line<'a>>,
    /// Source text, which must not be folded or shortened.
    pub code: &'a [String],
    pub footnotes: Vec<Phrase<'a>>,
}

impl<'a> Panel<'a> {
    pub fn new(heading: Phrase<'a>, remark: Phrase<'a>) -> Self {
        Self { heading, remark, ..Self::default() }
    }

    pub fn table(self, columns: &'static [Column], lines: impl IntoIterator<Item = Line<'a>>) -> Self {
        Self { columns, lines: lines.into_iter().collect(), ..self }
    }

    pub fn footnotes(self, footnotes: impl IntoIterator<Item = Phrase<'a>>) -> Self {
        Self { footnotes: footnotes.into_iter().collect(), ..self }
    }
}
