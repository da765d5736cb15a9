//! Words what the machine code tells of a class that has no definition.

use crate::model::{Class, CodeFacts, SizeSource};
use crate::report::Radix;
use crate::report::phrase::{Phrase, Tone};
use crate::report::table::{Column, Line, Panel};

/// The size with the instruction that gives it, or how far the class is seen to reach.
pub fn size_from_code(class: &Class, code: &CodeFacts, radix: Radix) -> Phrase<'static> {
    let origin = |what: &str| match code.size_instruction {
        Some(address) => Phrase::of(Tone::Quiet, format!("from the {what} at {address:#x}")),
        None => Phrase::of(Tone::Quiet, "from an object that holds it"),
    };
    let size = |bytes| Phrase::of(Tone::Plain, format!("size {}", radix.of(bytes)));
    let figure = match (class.size, code.size_source, code.min_size) {
        (Some(bytes), Some(SizeSource::Code), _) => size(bytes).also(origin("sized delete")),
        (Some(bytes), ..) => size(bytes).and(Tone::Caution, " (inferred)").also(origin("call")),
        (None, _, Some(least)) => Phrase::of(Tone::Caution, format!("size at least {} (inferred)", radix.of(least))),
        (None, _, None) => Phrase::of(Tone::Caution, "size unknown"),
    };
    figure.and(Tone::Quiet, "; names and padding need debug information")
}

pub fn constructors(class: &Class) -> Option<Panel<'_>> {
    let all = &class.code.as_ref().filter(|code| !code.constructors.is_empty())?.constructors;
    let lines = all.iter().map(|constructor| {
        let name = match &constructor.symbol {
            Some(symbol) => Phrase::of(Tone::Function, crate::symbols::readable(symbol)),
            None => Phrase::of(Tone::Plain, "sets the vptr").and(Tone::Caution, " (inferred)"),
        };
        Line::new([format!("{:#x}", constructor.address)], 0, name)
    });
    Some(
        Panel::new(Phrase::of(Tone::Heading, "constructors"), Phrase::default()).table(&[Column::Right("", 12)], lines),
    )
}
