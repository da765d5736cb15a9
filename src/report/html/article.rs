//! One class on the page.

use maud::{Markup, html};

use super::catalogue::{ArticleId, Catalogue};
use super::markup::{Dress, Pen, hue, vbtable_point, wrapping};
use super::{byte_map, graph};
use crate::model::{Class, Vbptr, Vtable};
use crate::report::Radix;
use crate::report::layout::{self, LayoutRow, Occupant};
use crate::report::phrase::{Phrase, Tone};
use crate::report::sections;
use crate::report::short_names::ShortNames;
use crate::report::table::Panel;
use crate::report::words::{self, VtableRow};

pub fn article(catalogue: &Catalogue, id: ArticleId, cache_line: u64, radix: Radix) -> Markup {
    let inspection = catalogue.get(id);
    let class = &inspection.class;
    let pen = Pen { catalogue, id, names: ShortNames::of(class) };
    let rows = layout::rows(inspection, cache_line);
    let others = sections::static_members(class, usize::MAX)
        .into_iter()
        .chain(sections::constructors(class))
        .chain(sections::long_views(inspection, radix));
    let answers = sections::locations(inspection, radix).chain(sections::short_answers(inspection, radix));
    html! {
        article id=(catalogue.anchor(id)) data-row=(id.0) tabindex="-1" {
            header {
                h1 { (pen.phrase(&words::title(class))) }
                p {
                    (pen.phrase(&words::figures(inspection, radix)))
                    @if let Some(source) = &class.source { " " small title=(source.file) { (words::place(source)) } }
                }
            }
            @for section in answers { section.card.answer { (pen.section(&section, |_| Dress::default())) } }
            div.overview {
                @if !class.bases.is_empty() { section.card.graph { h2 { b { "inheritance" } } div.wide tabindex="0" { (graph::graph(&pen, class, radix)) } } }
                div.picture {
                    @if let Some(map) = byte_map::byte_map(class, &rows, cache_line, radix) { section.card.object { (map) } }
                    @if class.any_vtable().is_some() || !class.vbptrs().is_empty() { div.tables { (tables(&pen, class, radix)) } }
                }
            }
            @if !rows.is_empty() { section.card { (layout_table(&pen, &rows, radix)) } }
            @for section in others { section.card { (pen.section(&section, |_| Dress::default())) } }
            @if inspection.descendants.is_none() { (derived_links(&pen, class)) }
        }
    }
}

/// All that the object's hidden pointers lead to.
fn tables(pen: &Pen, class: &Class, radix: Radix) -> Markup {
    let start_of =
        |vbptr: &Vbptr| Dress { style: Some(hue(vbptr.base)), point: Some(vbtable_point(vbptr.offset)), link: None };
    html! {
        @if let Some(group) = class.any_vtable() { section.card.vtable { (vtable(pen, class, group, radix)) } }
        @for (vbptr, table) in class.vbptrs().iter().zip(sections::vbtables(class, radix)) {
            section.card.vtable { (pen.section(&table, |line| if line == 0 { start_of(vbptr) } else { Dress::default() })) }
        }
    }
}

fn vtable(pen: &Pen, class: &Class, vtable: &Vtable, radix: Radix) -> Markup {
    let rows = words::vtable_rows(vtable);
    pen.section(&sections::vtable(class, vtable, radix), |index| match rows[index] {
        VtableRow::AddressPoint(table) => {
            let vptr = class.vptrs.iter().find(|vptr| vptr.address_point == Some(table.address_point));
            Dress {
                style: Some(hue(vptr.and_then(|vptr| vptr.base))),
                point: Some(table.address_point.to_string()),
                link: None,
            }
        }
        VtableRow::Entry(_) => Dress::default(),
    })
}

fn layout_table(pen: &Pen, rows: &[LayoutRow], radix: Radix) -> Markup {
    let section = Panel { heading: Phrase::of(Tone::Heading, "layout"), ..sections::layout(rows, radix) };
    pen.section(&section, |index| {
        let row = &rows[index];
        let link = row.member().and_then(|member| pen.catalogue.find_in_type(&member.resolved_type));
        let is_coloured = matches!(
            row.item,
            Occupant::Base(..) | Occupant::Vptr(..) | Occupant::Vbptr | Occupant::Member(..) | Occupant::Accessed(_)
        );
        Dress { style: is_coloured.then(|| hue(row.subobject)), link: link.filter(|&id| id != pen.id), point: None }
    })
}

fn derived_links(pen: &Pen, class: &Class) -> Markup {
    let derived = pen.catalogue.directly_derived(&class.name);
    html! {
        @if !derived.is_empty() {
            section.card {
                h2 { b { "directly derived" } " " small { "on this page" } }
                ul { @for &id in derived { li { a href=(pen.catalogue.href(id)) { (wrapping(&pen.catalogue.get(id).class.name)) } } } }
            }
        }
    }
}
