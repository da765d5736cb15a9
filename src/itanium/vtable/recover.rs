//! Recovers the vtable groups and VTTs of a stripped binary from the tables that the scan found.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lengths::Lengths;
use super::split::{Ends, Split};
use super::{ClassSource, Sources};
use crate::error::Parsed;
use crate::itanium::layout::{ClassDef, Object};
use crate::itanium::scanner::{Anchored, Directory, Group, Scan, Table, TypeSymbols, TypeinfoRef};
use crate::limits;
use crate::loader::{Address, Image, Word};

/// A binary in which some tables have no symbol.
pub struct Stripped<'a> {
    pub image: &'a Image,
    pub symbols: &'a TypeSymbols,
    pub classes: &'a dyn ClassSource,
    pub warn: &'a dyn Fn(String),
}

struct Recovered<'a> {
    anchored: &'a Anchored,
    class: Arc<ClassDef>,
    group: Group,
    /// The complete group whose VTT points into this one.
    built_for: Option<usize>,
    vtt: Option<Group>,
}

/// Adds what has no symbol to the directory, and gives what that taught about the lengths of tables.
pub fn recover(binary: &Stripped, scan: &Scan, directory: &mut Directory) -> Lengths {
    let image = binary.image;
    directory.add_typeinfos(scan.typeinfos.iter().copied());
    let warn = |anchored: &Anchored, damage| {
        let at = anchored.address_points[0].0;
        (binary.warn)(format!("the vtable near {at:#x} is skipped: {damage}"));
    };
    let mut all: Vec<Option<Recovered>> = Vec::new();
    for (index, anchored) in scan.groups.iter().enumerate() {
        let after = index.checked_sub(1).and_then(|before| scan.groups[before].address_points.last().copied());
        all.push(find_start(binary, scan, anchored, after).map_err(|damage| warn(anchored, damage)).ok());
    }
    find_vtts(image, scan, &mut all);
    let (mut splits, mut kept) = (Vec::new(), Vec::new());
    for index in 0..all.len() {
        let next = all.get(index + 1).and_then(|next| Some(next.as_ref()?.group.start));
        let Some(recovered) = &mut all[index] else { continue };
        match open_split(image, scan, recovered, next) {
            Ok(split) => {
                splits.push(split);
                kept.push((index, next));
            }
            Err(damage) => {
                warn(recovered.anchored, damage);
                all[index] = None;
            }
        }
    }
    let lengths = Lengths::learn(&splits);
    for ((index, next), split) in kept.into_iter().zip(&splits) {
        let Some(recovered) = all[index].as_mut().filter(|recovered| recovered.group.symbol.is_none()) else {
            continue;
        };
        let last = split.frames.len() - 1;
        let slots = lengths.slot_count(image, split, last, recovered.built_for.is_some());
        // Nothing pads the way to another table or typeinfo, so zeros that reach one are slots.
        let abuts = Some(recovered.group.end()) == next || scan.is_table_start(recovered.group.end());
        let count = if abuts && !slots.is_sure { split.frames[last].most_slots } else { slots.count };
        recovered.group.size = (split.frames[last].address_point + count) as u64 * scan.entry_size;
    }
    enter(image, all, directory);
    lengths
}

/// The group from its first word to its last address point, or as its symbol has it.
fn find_start<'a>(
    binary: &Stripped,
    scan: &Scan,
    anchored: &'a Anchored,
    after: Option<Address>,
) -> Parsed<Recovered<'a>> {
    let (image, step) = (binary.image, scan.entry_size as i64);
    let class = binary.classes.described(&anchored.typeinfo, Sources::Rtti)?;
    let (first, last) = (anchored.address_points[0], anchored.address_points[anchored.address_points.len() - 1]);
    let top = first.plus(-2 * step);
    let mut group = Group { start: top, size: last.since(top) as u64, symbol: None };
    if let Some(named) = binary.symbols.group_around(image, top) {
        group = named;
    } else if !class.virtual_bases.is_empty() || !class.has_known_bases {
        let before = (1..limits::SUBOBJECTS as i64).map(|back| top.plus(-back * step));
        let offsets: Vec<_> = before
            .take_while(|at| Some(*at) >= after && !scan.is_typeinfo(*at))
            .map_while(|at| scan.offset_at(image, at))
            .collect();
        let widened = |entries: usize| Group {
            start: top.plus(-(entries as i64) * step),
            size: group.size + entries as u64 * scan.entry_size,
            symbol: None,
        };
        let split = Split::new(widened(offsets.len()).read_from(image, scan, anchored)?, &class, &[], Ends::Open)?;
        // An unknown base may hide virtual ones, whose offsets are those of other tables.
        let by_value = || {
            offsets.iter().take_while(|offset| split.frames[1..].iter().any(|frame| frame.offset == **offset)).count()
        };
        group = widened(split.frames[0].prefix.as_ref().map_or_else(by_value, |prefix| prefix.entries.len()));
    }
    Ok(Recovered { anchored, class, group, built_for: None, vtt: None })
}

/// Extends a group over all that can be its last slots.
fn open_split(image: &Image, scan: &Scan, recovered: &mut Recovered, next: Option<Address>) -> Parsed<Split> {
    let group = &mut recovered.group;
    if group.symbol.is_none() {
        let limit = group.end().plus((limits::TABLE_ENTRIES as u64 * scan.entry_size) as i64);
        group.size =
            scan.reach(image, group.end(), next.map_or(limit, |next| next.min(limit))).since(group.start) as u64;
    }
    let ends = if group.symbol.is_some() { Ends::Exact } else { Ends::Open };
    Split::new(group.read_from(image, scan, recovered.anchored)?, &recovered.class, &[], ends)
}

/// A VTT is a run of pointers that starts with a complete table's. Its other groups are for construction.
fn find_vtts(image: &Image, scan: &Scan, all: &mut [Option<Recovered>]) {
    let word = image.machine.word;
    let mut pointers = scan.table_pointers.iter().peekable();
    while let Some(&(start, target, complete)) = pointers.next() {
        let has_vtt =
            |own: &&Recovered| own.anchored.address_points[0] == target && own.vtt.is_none() && own.built_for.is_none();
        let Some(own) = all[complete]
            .as_ref()
            .filter(has_vtt)
            .filter(|own| own.group.start < target.plus(-2 * scan.entry_size as i64))
        else {
            continue;
        };
        let Ok(object) = Object::new(&own.class) else { continue };
        let has_known_bases = own.class.has_known_bases;
        let bases = object.subobjects[1..]
            .iter()
            .filter(|base| !base.class.virtual_bases.is_empty() || !base.class.has_known_bases);
        let mut awaited: Vec<_> = bases.map(|base| base.class.name.clone()).collect();
        let mut vtt = Group { start, size: word, symbol: None };
        while let Some(&&(at, _, index)) = pointers.peek()
            && at == vtt.end()
            && let Some(other) = &mut all[index]
        {
            if index != complete && other.built_for != Some(complete) {
                let is_complete = other.group.symbol.is_some_and(|id| image.symbol(id).name.starts_with("_ZTV"));
                match awaited.iter().position(|name| *name == other.class.name) {
                    Some(base) if !is_complete => _ = awaited.swap_remove(base),
                    None if !has_known_bases && matches!(other.anchored.typeinfo, TypeinfoRef::Imported(_)) => {}
                    _ => break,
                }
                other.built_for = Some(complete);
            }
            vtt.size += word;
            pointers.next();
        }
        all[complete].iter_mut().for_each(|own| own.vtt = Some(vtt));
    }
}

/// Enters one complete group for each typeinfo, with its VTT and construction groups.
fn enter(image: &Image, all: Vec<Option<Recovered>>, directory: &mut Directory) {
    let mut complete = FxHashMap::<&TypeinfoRef, (usize, &Recovered)>::default();
    let mut construction = FxHashMap::<usize, Vec<Group>>::default();
    // Where no VTT tells: in a complete object the virtual bases lie nearest.
    let rank = |own: &Recovered| {
        let words = own.group.plain_words(image).unwrap_or_default();
        let spread = words.iter().map_while(|word| word.int()).map(|offset| offset as u64).max();
        (
            own.group.symbol.is_none(),
            own.vtt.is_none(),
            spread,
            words.iter().filter(|word| **word == Word::Int(0)).count(),
        )
    };
    for (index, own) in all.iter().enumerate().filter_map(|(index, own)| Some((index, own.as_ref()?))) {
        let is_named_construction = own.group.symbol.is_some_and(|id| image.symbol(id).name.starts_with("_ZTC"));
        let is_bare_header = own.class.virtual_bases.is_empty() && own.group.end() == own.anchored.address_points[0];
        match own.built_for {
            Some(complete) => construction.entry(complete).or_default().push(own.group),
            None if is_named_construction || is_bare_header && own.group.symbol.is_none() => {}
            None if own.group.symbol.is_none() && matches!(own.anchored.typeinfo, TypeinfoRef::Imported(_)) => {}
            None => {
                let best = complete.entry(&own.anchored.typeinfo).or_insert((index, own));
                *best = if best.0 != index && rank(own) < rank(best.1) { (index, own) } else { *best };
            }
        }
    }
    let mut complete: Vec<_> = complete.into_values().collect();
    complete.sort_unstable_by_key(|(index, _)| *index);
    for (index, own) in complete {
        let Ok(mangled) = own.anchored.typeinfo.mangled(image) else { continue };
        let named = directory.of_type(&mangled).iter().copied().find(|id| directory.table(*id).group == own.group);
        let id = named
            .unwrap_or_else(|| directory.add(Table { mangled, group: own.group, vtt: None, construction: Vec::new() }));
        let table = directory.table_mut(id);
        table.vtt = table.vtt.or(own.vtt);
        let found = construction.remove(&index).unwrap_or_default();
        table.construction.extend(found.into_iter().filter(|group| group.symbol.is_none()));
    }
}
