//! The parts of a class's report, worded once for the terminal and the page.

mod answers;
mod casts;
mod code;
mod construction;
mod descendants;

pub use code::{constructors, size_from_code};

use super::Radix;
use super::layout::LayoutRow;
use super::phrase::{Description, Phrase, Tone};
use super::table::{Column, Line, Panel};
use super::words::{self, VtableRow};
use crate::model::{Class, Inspection, Reorder, Vtable};

pub fn layout<'a>(rows: &[LayoutRow<'a>], radix: Radix) -> Panel<'a> {
    let lines = rows.iter().map(|row| Line::new(row.figures(radix), row.depth, row.describe(radix)));
    Panel::default().table(&[Column::Right("offset", 6), Column::Right("size", 4)], lines)
}

/// Lists the first `most` of them.
pub fn static_members(class: &Class, most: usize) -> Option<Panel<'_>> {
    let heading = Phrase::of(Tone::Heading, "static members").and(Tone::Quiet, ", outside the object");
    let lines = class.static_members.iter().take(most).map(|member| {
        let address = member.address.map_or("no address".to_owned(), |address| format!("{address:#x}"));
        Line::new([address], 0, words::static_member(class, member))
    });
    let rest = class.static_members.len().saturating_sub(most);
    let rest = (rest > 0).then(|| Phrase::of(Tone::Quiet, format!("and {rest} more, which --expand lists")));
    let section = Panel::new(heading, Phrase::default()).table(&[Column::Right("", 12)], lines).footnotes(rest);
    (!section.lines.is_empty()).then_some(section)
}

/// One line for each of [`words::vtable_rows`].
pub fn vtable<'a>(class: &'a Class, vtable: &'a Vtable, radix: Radix) -> Panel<'a> {
    let heading = match vtable.base_offset {
        None => Phrase::of(Tone::Heading, format!("{} for ", class.abi.vtable())).and(Tone::Mention, &vtable.class),
        Some(offset) => Phrase::of(Tone::Heading, "construction vtable for ")
            .and(Tone::Mention, &vtable.class)
            .and(Tone::Plain, format!(" at +{}", radix.of(offset))),
    };
    let lines = words::vtable_rows(vtable).into_iter().map(|row| match row {
        VtableRow::AddressPoint(table) => {
            let origin = words::table_origin(table.symbol.as_deref(), table.address);
            Line::new([], 2, Description::new(words::address_point(class.abi, vtable, table, radix), origin))
        }
        VtableRow::Entry(entry) => {
            let cells = [radix.of(entry.offset), words::entry_label(vtable, entry)];
            Line::new(cells, 0, words::entry(class, vtable, entry, radix))
        }
    });
    Panel::new(heading, words::vtable_origin(class, vtable)).table(&[Column::Right("", 6), Column::Left("")], lines)
}

/// One for each vbptr.
pub fn vbtables(class: &Class, radix: Radix) -> impl Iterator<Item = Panel<'_>> {
    class.vbptrs().iter().map(move |vbptr| {
        let heading = Phrase::of(Tone::Heading, "vbtable")
            .and(Tone::Pointer, format!(" for the vbptr at {}", radix.with_sign(vbptr.offset as i64)));
        let origin = match vbptr.address {
            Some(_) => words::table_origin(vbptr.symbol.as_deref(), vbptr.address),
            None => Phrase::of(Tone::Caution, "computed: not in the file"),
        };
        let lines = vbptr.entries.iter().map(|entry| {
            let way = Phrase::of(Tone::Quiet, if entry.offset == 0 { "back to " } else { "to " });
            Line::new([radix.of(entry.offset), radix.maybe(entry.value)], 0, way.and(Tone::Mention, &entry.base))
        });
        Panel::new(heading, origin).table(&[Column::Right("", 6), Column::Right("", 4)], lines)
    })
}

/// The sections of the views that were asked for.
pub fn views(inspection: &Inspection, radix: Radix) -> Vec<Panel<'_>> {
    [short_answers(inspection, radix), long_views(inspection, radix)].into_iter().flatten().collect()
}

/// Those of `--at`, `--call` and `--reorder`.
pub fn short_answers(inspection: &Inspection, radix: Radix) -> Vec<Panel<'_>> {
    let class = &inspection.class;
    let mut sections = Vec::new();
    sections.extend(inspection.at.iter().map(|answer| answers::at(class, answer, radix)));
    sections.extend(inspection.call.iter().map(|answer| answers::call(class, answer, radix)));
    sections.extend(inspection.reorder.iter().flatten().map(|advice| reorder(class, advice, radix)));
    sections.extend(inspection.no_reorder_because.iter().map(|reason| no_reorder(class, reason)));
    sections
}

/// Those of `--casts`, `--construction` and `--derived`.
pub fn long_views(inspection: &Inspection, radix: Radix) -> Vec<Panel<'_>> {
    let class = &inspection.class;
    let mut sections = Vec::new();
    sections.extend(inspection.casts.iter().flat_map(|all| casts::sections(class, all, radix)));
    sections.extend(inspection.construction.iter().flat_map(|steps| construction::sections(class, steps, radix)));
    sections.extend(inspection.descendants.iter().flat_map(|below| descendants::sections(class, below, radix)));
    sections
}

/// What the addresses that were asked about are to the class.
pub fn locations(inspection: &Inspection, radix: Radix) -> impl Iterator<Item = Panel<'_>> {
    answers::locations(&inspection.class, &inspection.located, radix)
}

fn no_reorder<'a>(class: &'a Class, reason: &'a str) -> Panel<'a> {
    let heading = Phrase::of(Tone::Heading, "no smaller order for ").and(Tone::Mention, &class.name);
    Panel::new(heading, Phrase::default()).footnotes([Phrase::of(Tone::Plain, reason)])
}

fn reorder<'a>(class: &'a Class, advice: &'a Reorder, radix: Radix) -> Panel<'a> {
    let size = class.size.unwrap_or(advice.size);
    let heading = Phrase::of(Tone::Heading, "a smaller order for ").and(Tone::Mention, &class.name);
    let saving = format!(
        "size {}, not {}: saves {}{}",
        radix.of(advice.size),
        radix.of(size),
        radix.bytes(size.saturating_sub(advice.size)),
        if advice.inferred { " (inferred)" } else { "" }
    );
    let warning = "This changes the ABI, and the order in which members are initialised.";
    Panel { code: &advice.declarations, ..Panel::new(heading, Phrase::of(Tone::Plain, saving)) }
        .footnotes([Phrase::of(Tone::Caution, warning)])
}
