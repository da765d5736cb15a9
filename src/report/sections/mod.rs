//! The parts of a class's report, worded once for the terminal and the page.

mod casts;
mod construction;
mod descendants;

use super::layout::Row;
use super::phrase::{Phrase, Role};
use super::table::{Column, Line, Section};
use super::words::{self, VtableRow, count};
use crate::model::{Class, Inspection, Reorder, Vtable};

pub fn layout<'a>(rows: &[Row<'a>]) -> Section<'a> {
    let lines = rows.iter().map(|row| Line::new(row.figures(), row.depth, row.describe()));
    Section::default().table(&[Column::Right("offset", 6), Column::Right("size", 4)], lines)
}

/// Lists the first `most` of them.
pub fn static_members(class: &Class, most: usize) -> Option<Section<'_>> {
    let heading = Phrase::of(Role::Heading, "static members").and(Role::Quiet, ", outside the object");
    let lines = class.static_members.iter().take(most).map(|member| {
        let address = member.address.map_or("no address".to_owned(), |address| format!("{address:#x}"));
        Line::new([address], 0, words::static_member(class, member))
    });
    let rest = class.static_members.len().saturating_sub(most);
    let rest = (rest > 0).then(|| Phrase::of(Role::Quiet, format!("and {rest} more, which --expand lists")));
    let section = Section::new(heading, Phrase::default()).table(&[Column::Right("", 12)], lines).footnotes(rest);
    (!section.lines.is_empty()).then_some(section)
}

/// One line for each of [`words::vtable_rows`].
pub fn vtable<'a>(class: &'a Class, vtable: &'a Vtable) -> Section<'a> {
    let heading = match vtable.base_offset {
        None => Phrase::of(Role::Heading, "vtable for ").and(Role::Mention, &vtable.class),
        Some(offset) => Phrase::of(Role::Heading, "construction vtable for ")
            .and(Role::Mention, &vtable.class)
            .and(Role::Plain, format!(" at +{offset}")),
    };
    let lines = words::vtable_rows(vtable).into_iter().map(|row| match row {
        VtableRow::AddressPoint(table) => Line::new([], 2, words::address_point(vtable, table)),
        VtableRow::Entry(entry) => {
            Line::new([entry.offset.to_string(), words::entry_label(entry)], 0, words::entry(class, vtable, entry))
        }
    });
    Section::new(heading, words::vtable_origin(class, vtable)).table(&[Column::Right("", 6), Column::Left("")], lines)
}

/// The sections of the views that were asked for.
pub fn views(inspection: &Inspection) -> Vec<Section<'_>> {
    let class = &inspection.class;
    let mut sections = Vec::new();
    sections.extend(inspection.casts.iter().flat_map(|all| casts::sections(class, all)));
    sections.extend(inspection.construction.iter().flat_map(|steps| construction::sections(class, steps)));
    sections.extend(inspection.reorder.iter().flatten().map(|advice| reorder(class, advice)));
    sections.extend(inspection.descendants.iter().flat_map(|below| descendants::sections(class, below)));
    sections
}

fn reorder<'a>(class: &'a Class, advice: &'a Reorder) -> Section<'a> {
    let size = class.size.unwrap_or(advice.size);
    let heading = Phrase::of(Role::Heading, "a smaller order for ").and(Role::Mention, &class.name);
    let saving = format!("size {}, not {size}: saves {}", advice.size, count(size.saturating_sub(advice.size), "byte"));
    let warning = "This changes the ABI, and the order in which members are initialised.";
    Section { code: &advice.declarations, ..Section::new(heading, Phrase::of(Role::Plain, saving)) }
        .footnotes([Phrase::of(Role::Caution, warning)])
}
