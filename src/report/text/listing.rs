//! The list of a file's classes.

use std::io::{self, Write};

use rayon::prelude::*;

use super::fold::{fold, paint};
use crate::model::{ClassSummary, Provenance, SizeSource};
use crate::report::phrase::{Phrase, Tone};
use crate::report::words::{listed_size, number};
use crate::report::{Radix, TextOptions};

const HEADINGS: [&str; 6] = ["saving", "size", "align", "padding", "vptrs", "slots"];

/// Writes one row for each class, in the order given.
pub fn listing(out: &mut dyn Write, classes: &[ClassSummary], options: &TextOptions) -> io::Result<()> {
    if classes.is_empty() {
        return Ok(());
    }
    let first_column = usize::from(classes.iter().all(|class| class.saving.is_none()));
    let rows: Vec<_> = classes.par_iter().map(|class| figures(class, options.radix)).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].len()).fold(HEADINGS[column].len(), usize::max);
    let widths: [_; HEADINGS.len()] = std::array::from_fn(widest);
    let aligned = |row: &[String]| {
        let cells = row.iter().zip(widths).skip(first_column);
        cells.map(|(cell, width)| format!("{cell:>width$}  ")).collect::<String>()
    };

    let mut heading = String::new();
    paint(&mut heading, Tone::Quiet, &(aligned(&HEADINGS.map(str::to_owned)) + "class"));
    writeln!(out, "{heading}")?;
    let line = |(row, class): (&[String; HEADINGS.len()], &ClassSummary)| {
        let mut line = aligned(row);
        let column = line.len();
        fold(&mut line, &Phrase::of(Tone::Class, &class.name), column, options.width);
        line
    };
    let lines: Vec<_> = rows.par_iter().zip(classes).map(line).collect();
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// One for each heading.
fn figures(class: &ClassSummary, radix: Radix) -> [String; HEADINGS.len()] {
    [
        listed_size(class.saving.flatten(), class.saving_inferred, radix),
        listed_size(class.size, class.size_source == Some(SizeSource::Inferred), radix),
        listed_size(class.align, class.align_source == Some(Provenance::Inferred), radix),
        radix.maybe(class.padding_bytes),
        number(class.vptr_count),
        number(class.slot_count),
    ]
}
