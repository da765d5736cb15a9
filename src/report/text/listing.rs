//! The list of a file's classes.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};

use super::fold::{fold, paint};
use crate::model::{ClassSummary, Provenance, SizeSource};
use crate::report::phrase::{Phrase, Tone};
use crate::report::words::{listed_size, number};
use crate::report::{Radix, TextOptions};

/// Writes one row for each class, in the order given.
pub fn listing(out: &mut dyn Write, classes: &[ClassSummary], options: &TextOptions) -> io::Result<()> {
    if classes.is_empty() {
        return Ok(());
    }
    // Names stay out of the table, which would pad every row to the longest of them.
    let table = figures(classes, options.radix);
    let mut rows = table.lines();
    let mut line = String::new();
    paint(&mut line, Tone::Quiet, &format!("{}class", rows.next().unwrap_or_default()));
    writeln!(out, "{line}")?;
    for (mut line, class) in rows.zip(classes) {
        let column = line.len();
        fold(&mut line, &Phrase::of(Tone::Class, &class.name), column, options.width);
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn figures(classes: &[ClassSummary], radix: Radix) -> Table {
    let mut table = Table::new();
    let saving = classes.iter().any(|class| class.saving.is_some()).then_some("saving");
    let headings = saving.into_iter().chain(["size", "align", "padding", "vptrs", "slots"]);
    table.load_style(presets::NOTHING).force_no_tty().set_header(headings.collect::<Vec<_>>());
    table.add_rows(classes.iter().map(|class| {
        let ClassSummary { size, size_source, align, padding_bytes, vptr_count, slot_count, .. } = *class;
        let size = listed_size(size, size_source == Some(SizeSource::Inferred), radix);
        let align = listed_size(align, class.align_source == Some(Provenance::Inferred), radix);
        let figures = [size, align, radix.maybe(padding_bytes), number(vptr_count), number(slot_count)];
        class
            .saving
            .map(|bytes| listed_size(bytes, class.saving_inferred, radix))
            .into_iter()
            .chain(figures)
            .collect::<Vec<_>>()
    }));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2)).set_cell_alignment(CellAlignment::Right);
    }
    table
}
