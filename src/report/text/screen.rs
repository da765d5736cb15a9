//! Lays out headings and tables whose last column nests and folds.

use super::fold::{fold, pad, paint, width};
use crate::report::phrase::{Description, Phrase, Role};
use crate::report::short_names::ShortNames;
use crate::report::table::{Column, Line, Section};

/// Columns between cells, and for each level of nesting.
const GAP: usize = 2;
/// Deeper rows are not indented further, so that they keep room for their text.
const DEEPEST: usize = 16;

pub struct Screen<'a> {
    out: String,
    width: usize,
    names: ShortNames<'a>,
}

impl<'a> Screen<'a> {
    pub fn new(width: usize, names: ShortNames<'a>) -> Self {
        Self { out: String::new(), width, names }
    }

    pub fn finish(self) -> String {
        self.out
    }

    pub fn section(&mut self, section: Section) {
        self.out.push('\n');
        if !section.heading.is_empty() {
            self.heading(section.heading, section.remark);
        }
        if !section.lines.is_empty() {
            self.table(section.columns, section.lines);
        }
        for line in section.code {
            pad(&mut self.out, 2 * GAP);
            self.out.extend([line, "\n"]);
        }
        section.footnotes.into_iter().for_each(|footnote| self.line(GAP, footnote));
    }

    pub fn line(&mut self, indent: usize, mut phrase: Phrase) {
        self.names.apply(&mut phrase);
        pad(&mut self.out, indent);
        fold(&mut self.out, &phrase, indent, self.width);
        self.out.push('\n');
    }

    /// A heading with a remark at the right margin, or below it if they do not both fit.
    pub fn heading(&mut self, mut heading: Phrase, remark: Phrase) {
        self.names.apply(&mut heading);
        // On a wide terminal the margin would be too far away to read across.
        let margin = self.width.min(80).max(width(&heading) + GAP + width(&remark));
        if remark.is_empty() {
            self.line(0, heading);
        } else if margin <= self.width {
            let gap = " ".repeat(margin - width(&heading) - width(&remark));
            self.line(0, heading.and(Role::Plain, gap).then(remark));
        } else {
            self.line(0, heading);
            self.line(0, remark);
        }
    }

    fn table(&mut self, columns: &[Column], mut lines: Vec<Line>) {
        let widest = |index: usize| lines.iter().filter_map(|line| line.cells.get(index)).map(String::len).max();
        let least = |column: &Column| match column {
            Column::Right(_, least) => *least,
            Column::Left(heading) => heading.len(),
        };
        let widths: Vec<_> =
            columns.iter().enumerate().map(|(index, column)| widest(index).unwrap_or(0).max(least(column))).collect();
        self.column_headings(columns, &widths);

        let start = |line: &Line| {
            widths.iter().take(line.cells.len()).map(|width| width + GAP).sum::<usize>() + GAP * line.depth.min(DEEPEST)
        };
        for Line { description, .. } in &mut lines {
            self.names.apply(&mut description.text);
            self.names.apply(&mut description.note);
        }
        let earliest_note = |line: &Line| start(line) + width(&line.description.text) + GAP;
        let limit = self.width;
        let fits = |line: &Line, column: usize| column + width(&line.description.note) <= limit;
        let noted = lines.iter().filter(|line| !line.description.note.is_empty() && fits(line, earliest_note(line)));
        let note_column = noted.map(earliest_note).max().unwrap_or(0);

        for line in lines {
            let (start, earliest) = (start(&line), earliest_note(&line));
            let note_at = [note_column.max(earliest), earliest].into_iter().find(|&column| fits(&line, column));
            self.cells(columns, &widths, &line.cells);
            pad(&mut self.out, GAP * line.depth.min(DEEPEST));
            let Description { text, note, mut details } = line.description;
            fold(&mut self.out, &text, start, self.width);
            match note_at {
                _ if note.is_empty() => {}
                Some(column) => {
                    pad(&mut self.out, column - earliest + GAP);
                    fold(&mut self.out, &note, column, self.width);
                }
                None => details.insert(0, note),
            }
            self.out.push('\n');
            details.into_iter().for_each(|detail| self.line(start + GAP, detail));
        }
    }

    fn column_headings(&mut self, columns: &[Column], widths: &[usize]) {
        let headings = columns.iter().zip(widths).map(|(column, width)| match column {
            Column::Right(heading, _) => format!("{heading:>width$}"),
            Column::Left(heading) => format!("{heading:width$}"),
        });
        let headings = headings.collect::<Vec<_>>().join("  ");
        if !headings.trim().is_empty() {
            paint(&mut self.out, Role::Quiet, headings.trim_end());
            self.out.push('\n');
        }
    }

    fn cells(&mut self, columns: &[Column], widths: &[usize], cells: &[String]) {
        for ((column, width), cell) in columns.iter().zip(widths).zip(cells) {
            let spare = width - cell.len();
            let before = if let Column::Right(..) = column { spare } else { 0 };
            pad(&mut self.out, before);
            self.out.push_str(cell);
            pad(&mut self.out, spare - before + GAP);
        }
    }
}
