//! One class on the screen.

use super::screen::{Column, Line, Screen};
use crate::model::{Class, Vtable};
use crate::report::phrase::{Phrase, Role};
use crate::report::short_names::ShortNames;
use crate::report::words::{self, VtableRow};
use crate::report::{TextOptions, layout};

pub fn draw(class: &Class, options: &TextOptions) -> String {
    let mut screen = Screen::new(options.width, ShortNames::of(class));
    let place = class.source.as_ref().map(|source| Phrase::of(Role::Quiet, words::place(source)));
    screen.heading(words::title(class), place.unwrap_or_default());
    screen.line(0, words::figures(class));
    draw_layout(&mut screen, class, options.cache_line);
    draw_static_members(&mut screen, class);
    if let Some(vtable) = class.any_vtable() {
        draw_vtable(&mut screen, class, vtable);
    }
    screen.finish()
}

fn draw_layout(screen: &mut Screen, class: &Class, cache_line: u64) {
    let rows = layout::rows(class, cache_line);
    if rows.is_empty() {
        return;
    }
    screen.blank();
    let lines = rows.iter().map(|row| Line::new(row.figures(), row.depth, row.describe()));
    screen.table(&[Column::Right("offset", 6), Column::Right("size", 4)], lines.collect());
}

fn draw_static_members(screen: &mut Screen, class: &Class) {
    if class.static_members.is_empty() {
        return;
    }
    screen.blank();
    screen.line(0, Phrase::of(Role::Heading, "static members").and(Role::Quiet, ", outside the object"));
    let lines = class.static_members.iter().map(|member| {
        let address = member.address.map_or("no address".to_owned(), |address| format!("{address:#x}"));
        Line::new([address], 0, words::static_member(class, member))
    });
    screen.table(&[Column::Right("", 12)], lines.collect());
}

fn draw_vtable(screen: &mut Screen, class: &Class, vtable: &Vtable) {
    screen.blank();
    let heading = Phrase::of(Role::Heading, "vtable for ").and(Role::Mention, &vtable.class);
    screen.heading(heading, words::vtable_origin(class, vtable));
    let lines = words::vtable_rows(vtable).into_iter().map(|row| match row {
        VtableRow::AddressPoint(table) => Line::new([], 2, words::address_point(vtable, table)),
        VtableRow::Entry(entry) => {
            Line::new([entry.offset.to_string(), words::entry_label(entry)], 0, words::entry(class, vtable, entry))
        }
    });
    screen.table(&[Column::Right("", 6), Column::Left], lines.collect());
}
