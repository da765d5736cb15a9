//! One class or enum on the screen.

use super::screen::Screen;
use crate::base::prose::counted;
use crate::model::{Enumeration, Inspection, Location, LocationKind};
use crate::report::phrase::{Phrase, Tone};
use crate::report::short_names::ShortNames;
use crate::report::table::{Column, Line, Panel};
use crate::report::{Detail, TextOptions, layout, sections, words};

/// Static members on the default screen, which they would otherwise crowd: `std::ios_base` has over 30.
const STATICS: usize = 4;

pub fn draw(inspection: &Inspection, options: &TextOptions) -> String {
    let (class, radix) = (&inspection.class, options.radix);
    let mut screen = Screen::new(options.width, ShortNames::of(class));
    let place = class.source.as_ref().map(|source| Phrase::of(Tone::Quiet, words::place(source)));
    screen.heading(words::title(class), place.unwrap_or_default());
    screen.line(0, words::figures(inspection, radix));
    sections::locations(inspection, radix).for_each(|section| screen.section(section));

    // Many classes can hold one function.
    let is_of_function = |location: &Location| location.kind == LocationKind::Function;
    if options.detail == Detail::Whole && !inspection.located.iter().any(is_of_function) {
        layout_and_vtable(inspection, options).for_each(|section| screen.section(section));
    }
    sections::views(inspection, radix).into_iter().for_each(|section| screen.section(section));
    screen.finish()
}

fn layout_and_vtable<'a>(inspection: &'a Inspection, options: &TextOptions) -> impl Iterator<Item = Panel<'a>> {
    let (class, radix) = (&inspection.class, options.radix);
    let rows = layout::rows(inspection, options.cache_line);
    let layout = (!rows.is_empty()).then(|| sections::layout(&rows, radix));
    let vtable = class.any_vtable().map(|vtable| sections::vtable(class, vtable, radix));
    let statics = sections::static_members(class, if inspection.expanded.is_some() { usize::MAX } else { STATICS });
    [layout, statics, sections::constructors(class), vtable]
        .into_iter()
        .flatten()
        .chain(sections::vbtables(class, radix))
}

pub fn draw_enum(enumeration: &Enumeration, options: &TextOptions) -> String {
    let mut screen = Screen::new(options.width, ShortNames::default());
    let keyword = if enumeration.scoped { "enum class " } else { "enum " };
    let underlying = enumeration.underlying.as_ref().map(|ty| format!(" : {ty}")).unwrap_or_default();
    let title = Phrase::of(Tone::Plain, keyword).and(Tone::Heading, &enumeration.name).and(Tone::Plain, underlying);
    let place = enumeration.source.as_ref().map(|source| Phrase::of(Tone::Quiet, words::place(source)));
    screen.heading(title, place.unwrap_or_default());

    let count = match &enumeration.enumerators {
        Some(all) => Phrase::of(Tone::Plain, counted(all.len(), "enumerator")),
        None => Phrase::of(Tone::Caution, "only declared: its enumerators are unknown"),
    };
    screen.line(0, Phrase::of(Tone::Plain, format!("size {}", options.radix.maybe(enumeration.size))).also(count));
    if let Some(all @ [_, ..]) = enumeration.enumerators.as_deref() {
        let lines =
            all.iter().map(|one| Line::new([options.radix.of(one.value)], 0, Phrase::of(Tone::Plain, &one.name)));
        screen.section(Panel::default().table(&[Column::Right("value", 6)], lines));
    }
    screen.finish()
}
