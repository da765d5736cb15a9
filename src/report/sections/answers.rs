//! Words the answers to questions by number.

use super::descendants::overridden_by;
use crate::model::{AtOffset, Class, Dispatch, Location, LocationKind, Occupancy, OccupancyKind};
use crate::report::Radix;
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::table::{Column, Line, Panel};
use crate::report::words;

pub fn at<'a>(class: &'a Class, answer: &'a AtOffset<Occupancy>, radix: Radix) -> Panel<'a> {
    let heading = Phrase::of(Tone::Heading, format!("at offset {}", radix.of(answer.offset)));
    let remark = match class.size {
        _ if !answer.found.is_empty() => Phrase::default(),
        Some(size) => Phrase::of(Tone::Caution, format!("nothing: the object ends at {}", radix.of(size))),
        None => Phrase::of(Tone::Caution, "unknown: members need -g"),
    };
    let lines = answer.found.iter().map(|found| occupancy(class, found, answer.offset, radix));
    Panel::new(heading, remark).table(&[Column::Right("offset", 6), Column::Right("size", 4)], lines)
}

fn occupancy<'a>(class: &Class, found: &'a Occupancy, asked: u64, radix: Radix) -> Line<'a> {
    let cells = match found.bit_offset.zip(found.bit_size) {
        Some((first, bits)) => [format!("{}:{}", radix.of(first / 8), first % 8), format!(":{bits}")],
        None => [radix.of(found.offset), radix.of(found.size)],
    };
    let tone = match found.kind {
        OccupancyKind::Member | OccupancyKind::Accessed => Tone::Plain,
        OccupancyKind::Vptr | OccupancyKind::Vbptr | OccupancyKind::Vtordisp => Tone::Pointer,
        OccupancyKind::Padding => Tone::Waste,
        OccupancyKind::Opaque => Tone::Caution,
    };
    let ty = found.type_name.as_ref().map(|name| Phrase::of(Tone::Quiet, name));
    let owner = (found.owner != class.name).then(|| Phrase::of(Tone::Quiet, "in ").and(Tone::Mention, &found.owner));
    let within = (asked > found.offset && found.bit_size.is_none())
        .then(|| Phrase::of(Tone::Caution, format!("{} into it", radix.bytes(asked - found.offset))));
    let note = Phrase::list([ty, owner, within].into_iter().flatten());
    Line::new(cells, 0, Description::new(Phrase::of(tone, &found.path), note))
}

pub fn call<'a>(class: &'a Class, answer: &'a AtOffset<Dispatch>, radix: Radix) -> Panel<'a> {
    let heading = Phrase::of(Tone::Heading, format!("a call through [vptr + {:#x}]", answer.offset));
    let remark = match class.any_vtable() {
        _ if !answer.found.is_empty() => Phrase::default(),
        None => Phrase::of(Tone::Caution, "it has no vtable in this file"),
        Some(vtable) if !answer.offset.is_multiple_of(vtable.entry_size) => {
            Phrase::of(Tone::Caution, format!("no slot starts there: each has {}", radix.bytes(vtable.entry_size)))
        }
        Some(_) => Phrase::of(Tone::Caution, "that is past the last slot of each table"),
    };
    let line = |call: &'a Dispatch| {
        let thunk = call.thunk.iter().map(|thunk| words::thunk(thunk, radix));
        let details = thunk.chain([overridden_by(&call.overridden_by)]).collect();
        let note = if call.inferred { Phrase::of(Tone::Caution, "inferred") } else { Phrase::default() };
        let cells = [radix.with_sign(call.vptr_offset), call.slot.to_string()];
        Line::new(cells, 0, Description { text: words::reached(&call.target), note, details })
    };
    Panel::new(heading, remark)
        .table(&[Column::Right("vptr", 6), Column::Right("slot", 4)], answer.found.iter().map(line))
}

/// One panel for each address.
pub fn locations<'a>(class: &'a Class, all: &'a [Location], radix: Radix) -> impl Iterator<Item = Panel<'a>> {
    all.chunk_by(|a, b| a.address == b.address).map(move |same| {
        let heading = Phrase::of(Tone::Heading, format!("address {:#x}", same[0].address));
        let lines = same.iter().map(|found| Line::new([], 1, location(class, found, radix)));
        Panel::new(heading, Phrase::default()).table(&[], lines)
    })
}

fn location<'a>(class: &'a Class, found: &'a Location, radix: Radix) -> Description<'a> {
    let under_construction = found.construction_vtable.and_then(|index| class.construction_vtables.get(index));
    let group = under_construction.or(class.vtable.as_ref());
    let entry = group.and_then(|group| group.entries.iter().find(|entry| entry.offset == found.entry));
    let role = match (found.kind, found.slot) {
        (LocationKind::AddressPoint, _) => "is the value of".to_owned(),
        (LocationKind::Function, Some(slot)) => format!("is the function in slot {slot} behind"),
        (LocationKind::Typeinfo, _) => "is the typeinfo behind".to_owned(),
        _ => format!("is the entry at vtable + {}, in the table of", radix.of(found.entry)),
    };
    let sharers = Phrase::list(found.classes.iter().map(|name| Phrase::of(Tone::Mention, name)));
    let mut text = Phrase::of(Tone::Plain, role)
        .and(Tone::Pointer, format!(" the vptr at {}", radix.with_sign(found.vptr_offset)));
    if !sharers.is_empty() {
        text = text.and(Tone::Quiet, " (").then(sharers).and(Tone::Quiet, ")");
    }

    let moment = under_construction.map(|vtable| {
        Phrase::of(Tone::Caution, "while its base ")
            .and(Tone::Mention, &vtable.class)
            .and(Tone::Caution, " is built or destroyed")
    });
    let function =
        entry.filter(|_| found.slot.is_some()).and_then(|entry| Some(words::callee(entry, entry.slot.as_ref()?)));
    Description { details: moment.into_iter().chain(function).collect(), ..text.into() }
}
