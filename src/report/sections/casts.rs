//! Words the casts of a class and the virtual calls through each base.

use crate::model::{Abi, Call, Cast, Class, VtableRead};
use crate::report::Radix;
use crate::report::phrase::{Description, Phrase, Tone};
use crate::report::table::{Column, Line, Panel};
use crate::report::words;

pub fn sections<'a>(class: &'a Class, casts: &'a [Cast], radix: Radix) -> Vec<Panel<'a>> {
    let mut callers: Vec<_> = casts.iter().filter(|cast| !calls_of(cast).is_empty()).collect();
    // Among those that share a vptr, a base comes before the classes that extend its table.
    callers.sort_by_key(|cast| {
        (cast.adjustment, calls_of(cast).last().map(|call| call.slot), std::cmp::Reverse(cast.base))
    });
    let sharer = |index: usize| {
        let earlier = *callers.get(index.checked_sub(1)?)?;
        (earlier.adjustment == callers[index].adjustment).then_some(earlier)
    };
    let calls = callers.iter().enumerate().map(|(index, cast)| calls(class, cast, sharer(index), radix));
    [conversions(class, casts, radix)].into_iter().chain(calls).collect()
}

fn calls_of(cast: &Cast) -> &[Call] {
    cast.calls.as_deref().unwrap_or_default()
}

fn pointer_to(name: &str) -> Phrase<'_> {
    Phrase::of(Tone::Mention, name).and(Tone::Plain, "*")
}

/// The pointer type, with what tells a repeated base from its twins.
fn destination<'a>(class: &'a Class, cast: &'a Cast) -> Phrase<'a> {
    let base = cast.base.and_then(|index| class.bases.get(index));
    match base.filter(|_| cast.ambiguous) {
        None => pointer_to(&cast.to),
        Some(base) if base.is_virtual => pointer_to(&cast.to).and(Tone::Quiet, " (virtual)"),
        Some(base) => {
            let holder = class.name_of(base.parent);
            pointer_to(&cast.to).and(Tone::Quiet, " (in ").and(Tone::Mention, holder).and(Tone::Quiet, ")")
        }
    }
}

fn conversions<'a>(class: &'a Class, casts: &'a [Cast], radix: Radix) -> Panel<'a> {
    let line = |cast: &'a Cast| {
        let how =
            cast.from_vtable.as_ref().map_or(Phrase::of(Tone::Quiet, "a constant"), |read| reading(class, read, radix));
        let ambiguous = if cast.ambiguous { Phrase::of(Tone::Caution, "ambiguous") } else { Phrase::default() };
        let text = Phrase::of(Tone::Quiet, "to ").then(destination(class, cast));
        Line::new([radix.maybe(cast.adjustment)], 0, Description::new(text, ambiguous.also(how)))
    };
    let heading = Phrase::of(Tone::Heading, "casts from ").then(pointer_to(&class.name));
    let remark =
        words::unknown_bases(class).or(class.bases.is_empty().then(|| Phrase::of(Tone::Quiet, "it has no bases")));
    let lines = casts.iter().filter(|cast| cast.base.is_some()).map(line);
    Panel::new(heading, remark.unwrap_or_default()).table(&[Column::Right("adds", 6)], lines)
}

fn reading<'a>(class: &'a Class, read: &VtableRead, radix: Radix) -> Phrase<'a> {
    let place = match (read.entry, read.from_address_point, read.vbptr) {
        (Some(entry), _, Some(vbptr)) => {
            format!("read at vbtable + {}, from the vbptr at +{}", radix.of(entry), radix.of(vbptr))
        }
        _ if class.abi == Abi::Msvc => "read from a vbtable".to_owned(),
        (Some(entry), Some(distance), _) => {
            format!("read at vptr {} (vtable + {})", radix.term(distance), radix.of(entry))
        }
        _ => "read from the vtable".to_owned(),
    };
    let inferred = if read.inferred { Phrase::of(Tone::Caution, "inferred") } else { Phrase::default() };
    let then = (read.then != Some(0)).then(|| {
        Phrase::of(Tone::Quiet, format!("plus {} within ", radix.maybe(read.then)))
            .and(Tone::Mention, class.name_of(Some(read.virtual_base)))
    });
    Phrase::of(Tone::Pointer, place).also(inferred).also(then.unwrap_or_default())
}

/// `sharer` is a base with the same vptr, whose calls are listed already.
fn calls<'a>(class: &'a Class, cast: &'a Cast, sharer: Option<&'a Cast>, radix: Radix) -> Panel<'a> {
    let is_kept = |call: &Call| calls_of(cast).binary_search_by_key(&call.slot, |own| own.slot).is_ok();
    let sharer = sharer.filter(|sharer| calls_of(sharer).iter().all(is_kept));
    let listed = sharer.map(calls_of).unwrap_or_default();
    let is_new = |call: &&Call| listed.binary_search_by_key(&call.slot, |listed| listed.slot).is_err();
    let line = |call: &'a Call| {
        let pointer =
            call.member_pointer.map(|pointer| format!("{{{}, {}}}", radix.of(pointer.ptr), radix.of(pointer.adj)));
        let details = call.thunk.iter().map(|thunk| words::thunk(thunk, radix)).collect();
        let description = Description { details, ..words::reached(&call.target).into() };
        Line::new([call.slot.to_string(), pointer.unwrap_or_default()], 0, description)
    };
    let lines: Vec<_> = calls_of(cast).iter().filter(is_new).map(line).collect();

    let mut heading = Phrase::of(Tone::Heading, "calls through ").then(destination(class, cast));
    if let Some(sharer) = sharer {
        let more = if lines.is_empty() { "" } else { ", and" };
        heading = heading.and(Tone::Quiet, ": as through ").then(pointer_to(&sharer.to)).and(Tone::Quiet, more);
    }
    let remark = Phrase::of(Tone::Pointer, format!("by the {} at +{}", class.abi.vptr(), radix.maybe(cast.adjustment)));
    let growth = cast.member_pointer_adjustment.filter(|&growth| growth != 0 && !lines.is_empty()).map(|growth| {
        Phrase::of(Tone::Quiet, "as a pointer to a member of ")
            .and(Tone::Mention, &class.name)
            .and(Tone::Quiet, format!(", adj is {} more", radix.of(growth)))
    });
    let columns: &[_] = match class.abi {
        Abi::Itanium => &[Column::Right("slot", 6), Column::Left("{ptr, adj}")],
        // A pointer to a virtual function holds the address of a thunk there.
        Abi::Msvc => &[Column::Right("slot", 6)],
    };
    Panel::new(heading, remark).table(columns, lines).footnotes(growth)
}
