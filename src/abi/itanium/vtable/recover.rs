//! Recovers the vtable groups and VTTs of a stripped binary from the tables that the scan found.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lengths::Lengths;
use super::split::{Ends, Split};
use super::vtt_search::find_vtts;
use super::{BasesFrom, ClassSource, Purpose};
use crate::abi::graph::ClassDef;
use crate::abi::itanium::layout::HEADER_ENTRIES;
use crate::abi::itanium::scanner::{Anchored, Directory, Group, Scan, Table, TypeSymbols, TypeinfoRef};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::loader::{Address, Image, Word};
use crate::symbols::itanium::NameKind;

/// A binary in which some tables have no symbol.
pub struct Stripped<'a> {
    pub image: &'a Image,
    pub symbols: &'a TypeSymbols,
    pub classes: &'a dyn ClassSource,
    pub warn: &'a dyn Fn(String),
}

/// A group that the scan found, with what is known of it so far.
pub(super) struct Recovered<'a> {
    pub anchored: &'a Anchored,
    pub class: Arc<ClassDef>,
    pub group: Group,
    /// The complete group whose VTT points into this one.
    pub built_for: Option<usize>,
    pub vtt: Option<Group>,
}

/// Ranks the groups that share a typeinfo. The least is the complete object's; earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SignsOfConstruction {
    lacks_symbol: bool,
    lacks_vtt: bool,
    /// Virtual bases lie nearer in a complete object than inside a derived class.
    furthest_virtual_base: Option<u64>,
    /// g++ leaves the destructors null in a construction vtable.
    zeros: usize,
}

impl Recovered<'_> {
    pub fn first_address_point(&self) -> Address {
        self.anchored.address_points[0]
    }

    pub fn has_imported_typeinfo(&self) -> bool {
        matches!(self.anchored.typeinfo, TypeinfoRef::Imported(_))
    }

    fn may_be_complete(&self, image: &Image) -> bool {
        match self.group.symbol {
            Some(id) => NameKind::of(&image.symbol(id).name) != NameKind::ConstructionVtable,
            // A class's vtable is emitted together with its typeinfo.
            None => !self.has_imported_typeinfo() && !self.is_bare_header(),
        }
    }

    /// A zero and a typeinfo pointer, with neither the slots nor the virtual bases that a vptr is for.
    fn is_bare_header(&self) -> bool {
        self.class.virtual_bases.is_empty() && self.group.end() == self.first_address_point()
    }

    fn signs_of_construction(&self, image: &Image) -> SignsOfConstruction {
        let words = self.group.plain_words(image).unwrap_or_default();
        SignsOfConstruction {
            lacks_symbol: self.group.symbol.is_none(),
            lacks_vtt: self.vtt.is_none(),
            furthest_virtual_base: words.iter().map_while(|word| word.int()).map(|offset| offset as u64).max(),
            zeros: words.iter().filter(|word| **word == Word::Int(0)).count(),
        }
    }

    /// Cuts a group without a symbol back to its last slot. `next` is the start of the group after it.
    fn close(&mut self, image: &Image, scan: &Scan, lengths: &Lengths, split: &Split, next: Option<Address>) {
        let purpose = if self.built_for.is_some() { Purpose::Construction } else { Purpose::CompleteObject };
        let last = split.frames.len() - 1;
        let slots = lengths.slot_count(image, split, last, purpose);

        // No padding comes before another table or a typeinfo, so zeros that reach one are slots.
        let abuts = Some(self.group.end()) == next || scan.is_table_start(self.group.end());
        let count = if abuts && !slots.is_sure { split.frames[last].most_slots } else { slots.count };
        let ceiling = split.owner_class(&split.frames[last]).and_then(|class| lengths.most_slots_of(&class.name));
        let count = ceiling.map_or(count, |ceiling| count.min(ceiling));
        self.group.size = (split.frames[last].address_point + count) as u64 * scan.entry_size;
    }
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
        if let Some(unnamed) = all[index].as_mut().filter(|recovered| recovered.group.symbol.is_none()) {
            unnamed.close(image, scan, &lengths, split, next);
        }
    }

    enter(image, &all, directory);
    lengths
}

/// The group from its first word to its last address point, or as its symbol has it.
fn find_start<'a>(
    binary: &Stripped,
    scan: &Scan,
    anchored: &'a Anchored,
    after: Option<Address>,
) -> Parsed<Recovered<'a>> {
    let class = binary.classes.described(&(&anchored.typeinfo).into(), BasesFrom::Rtti)?;
    let (first, last) = (anchored.address_points[0], anchored.address_points[anchored.address_points.len() - 1]);
    let top = top_offset_address(scan, first);
    let from_top = Group { start: top, size: last.since(top) as u64, symbol: None };

    let group = match binary.symbols.group_around(binary.image, top) {
        Some(named) => named,
        None if class.may_have_virtual_bases() => with_prefix(binary.image, scan, anchored, &class, from_top, after)?,
        None => from_top,
    };
    Ok(Recovered { anchored, class, group, built_for: None, vtt: None })
}

pub(super) fn top_offset_address(scan: &Scan, address_point: Address) -> Address {
    address_point.plus(-(HEADER_ENTRIES as i64) * scan.entry_size as i64)
}

/// Widens a group that starts at its first top offset over the prefix before that, but not below `floor`.
fn with_prefix(
    image: &Image,
    scan: &Scan,
    anchored: &Anchored,
    class: &Arc<ClassDef>,
    group: Group,
    floor: Option<Address>,
) -> Parsed<Group> {
    let back = |entries: usize| group.start.plus(-(entries as i64) * scan.entry_size as i64);
    let widened = |entries: usize| Group {
        start: back(entries),
        size: group.size + entries as u64 * scan.entry_size,
        symbol: None,
    };

    let before = (1..limits::SUBOBJECTS).map(back).take_while(|at| Some(*at) >= floor && !scan.is_typeinfo(*at));
    let offsets: Vec<_> = before.map_while(|at| scan.offset_at(image, at)).collect();
    let split = Split::new(widened(offsets.len()).read_from(image, scan, anchored)?, class, &[], Ends::Open)?;

    // An unknown base may hide virtual ones. Their offsets are those of the other tables' vptrs.
    let leads_to_table = |offset: &&i64| split.frames[1..].iter().any(|frame| frame.offset == **offset);
    Ok(widened(match &split.frames[0].prefix {
        Some(prefix) => prefix.entries.len(),
        None => offsets.iter().take_while(leads_to_table).count(),
    }))
}

/// Extends a group over all that can be its last slots.
fn open_split(image: &Image, scan: &Scan, recovered: &mut Recovered, next: Option<Address>) -> Parsed<Split> {
    let group = &mut recovered.group;
    if group.symbol.is_none() {
        let limit = group.end().plus((limits::TABLE_ENTRIES as u64 * scan.entry_size) as i64);
        group.size =
            scan.reach(image, group.end(), next.map_or(limit, |next| next.min(limit))).since(group.start) as u64;
    }
    let ends = if group.symbol.is_some() { Ends::of(group, image) } else { Ends::Open };
    Split::new(group.read_from(image, scan, recovered.anchored)?, &recovered.class, &[], ends)
}

/// The group of the complete object for each typeinfo, with its index, by address.
fn complete_groups<'a>(image: &Image, all: &'a [Option<Recovered<'a>>]) -> Vec<(usize, &'a Recovered<'a>)> {
    let mut by_typeinfo = FxHashMap::<&TypeinfoRef, (usize, &Recovered)>::default();
    for (index, own) in all.iter().enumerate() {
        let Some(own) = own.as_ref().filter(|own| own.built_for.is_none() && own.may_be_complete(image)) else {
            continue;
        };
        let (best_index, best) = *by_typeinfo.entry(&own.anchored.typeinfo).or_insert((index, own));
        if best_index != index && own.signs_of_construction(image) < best.signs_of_construction(image) {
            by_typeinfo.insert(&own.anchored.typeinfo, (index, own));
        }
    }

    let mut complete: Vec<_> = by_typeinfo.into_values().collect();
    complete.sort_unstable_by_key(|(index, _)| *index);
    complete
}

/// Enters one complete group for each typeinfo, with its VTT and construction groups.
fn enter(image: &Image, all: &[Option<Recovered>], directory: &mut Directory) {
    let mut construction = FxHashMap::<usize, Vec<Group>>::default();
    for own in all.iter().flatten() {
        if let Some(complete) = own.built_for {
            construction.entry(complete).or_default().push(own.group);
        }
    }

    for (index, own) in complete_groups(image, all) {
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
