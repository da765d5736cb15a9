//! Lays out headings and tables whose last column nests and folds.

use super::fold::{fold, pad, paint, width};
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::short_names::ShortNames;
use crate::report::table::{Column, Line, Panel};

/// Columns between cells, and for each level of nesting.
const GAP: usize = 2;
/// Deeper rows are not indented further, so that they keep room for their text.
const DEEPEST: usize = 16;
/// On a wide terminal, a remark at the margin would be too far away to read across.
const FARTHEST_MARGIN: usize = 80;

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

    pub fn section(&mut self, section: Panel) {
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
        let margin = self.width.min(FARTHEST_MARGIN).max(width(&heading) + GAP + width(&remark));
        if remark.is_empty() {
            self.line(0, heading);
        } else if margin <= self.width {
            let gap = " ".repeat(margin - width(&heading) - width(&remark));
            self.line(0, heading.and(Tone::Plain, gap).then(remark));
        } else {
            self.line(0, heading);
            self.line(0, remark);
        }
    }

    fn table(&mut self, columns: &[Column], mut lines: Vec<Line>) {
        let widths = column_widths(columns, &lines);
        self.column_headings(columns, &widths);
        for Line { description, .. } in &mut lines {
            self.names.apply(&mut description.text);
            self.names.apply(&mut description.note);
        }

        // Notes line up behind the longest text that leaves room for its own note.
        let noted = lines.iter().filter(|line| !line.description.note.is_empty());
        let fitting = |line: &Line| Some(earliest_note(line, &widths)).filter(|&column| self.note_fits(line, column));
        let note_column = noted.filter_map(fitting).max().unwrap_or(0);

        for line in lines {
            self.cells(columns, &widths, &line.cells);
            self.description(line, &widths, note_column);
        }
    }

    fn note_fits(&self, line: &Line, column: usize) -> bool {
        column + width(&line.description.note) <= self.width
    }

    /// The note goes in the common column, or else right behind the text, or else below it.
    fn description(&mut self, line: Line, widths: &[usize], note_column: usize) {
        let (start, earliest) = (text_start(&line, widths), earliest_note(&line, widths));
        let note_at = [note_column.max(earliest), earliest].into_iter().find(|&column| self.note_fits(&line, column));
        pad(&mut self.out, indent(&line));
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

    fn column_headings(&mut self, columns: &[Column], widths: &[usize]) {
        let headings = columns.iter().zip(widths).map(|(column, width)| match column {
            Column::Right(heading, _) => format!("{heading:>width$}"),
            Column::Left(heading) => format!("{heading:width$}"),
        });
        let headings = headings.collect::<Vec<_>>().join("  ");
        if !headings.trim().is_empty() {
            paint(&mut self.out, Tone::Quiet, headings.trim_end());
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

fn column_widths(columns: &[Column], lines: &[Line]) -> Vec<usize> {
    let width_of = |(index, column): (usize, &Column)| {
        let least = match column {
            Column::Right(_, least) => *least,
            Column::Left(heading) => heading.len(),
        };
        lines.iter().filter_map(|line| line.cells.get(index)).map(String::len).fold(least, usize::max)
    };
    columns.iter().enumerate().map(width_of).collect()
}

fn indent(line: &Line) -> usize {
    GAP * line.depth.min(DEEPEST)
}

fn text_start(line: &Line, widths: &[usize]) -> usize {
    widths.iter().take(line.cells.len()).map(|width| width + GAP).sum::<usize>() + indent(line)
}

fn earliest_note(line: &Line, widths: &[usize]) -> usize {
    text_start(line, widths) + width(&line.description.text) + GAP
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_line_up_and_one_without_room_goes_below() {
        let line = |text, note| {
            Line::new(
                ["0".to_owned()],
                0,
                Description::new(Phrase::of(Tone::Plain, text), Phrase::of(Tone::Plain, note)),
            )
        };
        let mut screen = Screen::new(20, ShortNames::default());
        screen.table(&[Column::Right("", 2)], vec![line("a", "x"), line("bbb", "y"), line("cccccccccccccc", "z z")]);
        assert_eq!(screen.finish(), " 0  a    x\n 0  bbb  y\n 0  cccccccccccccc\n      z z\n");
    }
}
