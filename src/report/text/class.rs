//! One class on the screen.

use super::screen::Screen;
use crate::model::Inspection;
use crate::report::phrase::{Phrase, Tone};
use crate::report::short_names::ShortNames;
use crate::report::{TextOptions, layout, sections, words};

/// Static members on the default screen, which they would otherwise crowd: `std::ios_base` has over 30.
const STATICS: usize = 4;

pub fn draw(inspection: &Inspection, options: &TextOptions) -> String {
    let class = &inspection.class;
    let mut screen = Screen::new(options.width, ShortNames::of(class));
    let place = class.source.as_ref().map(|source| Phrase::of(Tone::Quiet, words::place(source)));
    screen.heading(words::title(class), place.unwrap_or_default());
    screen.line(0, words::figures(class));
    let rows = layout::rows(inspection, options.cache_line);
    let layout = (!rows.is_empty()).then(|| sections::layout(&rows));
    let vtable = class.any_vtable().map(|vtable| sections::vtable(class, vtable));
    let statics = sections::static_members(class, if inspection.expanded.is_some() { usize::MAX } else { STATICS });
    let usual = [layout, statics, vtable].into_iter().flatten();
    usual.chain(sections::views(inspection)).for_each(|section| screen.section(section));
    screen.finish()
}
