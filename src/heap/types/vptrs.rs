//! Tells the class of an object from the value of any of its vptrs.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{SharedControl, StdShape, TypeRef, TypeTable, WORD};
use crate::abi::seam::{TableId, Trace};
use crate::classes::{Candidate, Origin};
use crate::heap::binaries::{BinaryIndex, OpenBinaries};
use crate::loader::Address;
use crate::symbols::itanium as mangling;

/// What a vptr says of the object around it.
#[derive(Clone, Copy)]
pub struct VptrTarget {
    pub ty: TypeRef,
    /// Of this vptr in the complete object.
    pub offset: u64,
    /// The least size of the object, even where its class has no known size.
    pub extent: u64,
    /// For the control block of a shared object.
    pub control: Option<SharedControl>,
    group: usize,
}

/// One vptr of a class.
#[derive(Clone, Copy)]
struct ExpectedVptr {
    offset: u64,
    /// From the start of the vtable group.
    address_point: u64,
}

pub struct VptrIndex {
    /// For each binary that a word has pointed into, the link-time ranges of its vtable groups, in order.
    tables: FxHashMap<BinaryIndex, Vec<(Range<u64>, TableId)>>,
    /// For the run-time address of each object that was copied into the program, that of the original.
    originals: FxHashMap<u64, u64>,
    /// The class of each group and its position in `groups`.
    classes: FxHashMap<(BinaryIndex, TableId), Option<(TypeRef, usize)>>,
    groups: Vec<Vec<ExpectedVptr>>,
    known: FxHashMap<u64, Option<VptrTarget>>,
}

impl VptrIndex {
    pub fn new(binaries: &OpenBinaries) -> Self {
        Self {
            tables: FxHashMap::default(),
            originals: binaries.copied_objects().into_iter().map(|(original, copy)| (copy, original)).collect(),
            classes: FxHashMap::default(),
            groups: Vec::new(),
            known: FxHashMap::default(),
        }
    }
}

impl TypeTable<'_> {
    /// `None` for any word that is no address point.
    #[inline]
    pub fn vptr(&mut self, word: u64) -> Option<VptrTarget> {
        if word == 0 || !word.is_multiple_of(4) {
            return None;
        }
        if let Some(known) = self.vptrs.known.get(&word) {
            return *known;
        }
        self.binaries.process.binary_at(word)?;
        let target = self.find_vptr(word);
        self.vptrs.known.insert(word, target);
        target
    }

    /// The complete object that a vptr at this address belongs to, if its other vptrs agree.
    #[inline]
    pub fn object_with_vptr(&mut self, address: u64, word: u64) -> Option<(u64, VptrTarget)> {
        let target = self.vptr(word)?;
        let (start, all) = (address.checked_sub(target.offset)?, &self.vptrs.groups[target.group]);
        if all.len() > 1 {
            let own = all.iter().find(|vptr| vptr.offset == target.offset)?.address_point;
            let (memory, group) = (&self.binaries.process.memory, word.wrapping_sub(own));
            let agrees =
                |vptr: &ExpectedVptr| memory.word(start + vptr.offset) == Some(group.wrapping_add(vptr.address_point));
            all.iter().all(agrees).then_some(())?;
        }
        Some((start, target))
    }

    /// The class of the complete object that starts at an address with a vptr.
    #[inline]
    pub fn object_starting_at(&mut self, address: u64, word: u64) -> Option<VptrTarget> {
        self.object_with_vptr(address, word).map(|(_, target)| target).filter(|target| target.offset == 0)
    }

    fn find_vptr(&mut self, word: u64) -> Option<VptrTarget> {
        let (binary, catalog, address) = self.binaries.link_time(self.in_original(word))?;
        if catalog.program.own().image.is_only_code(address) {
            return None;
        }
        let tables = self.vptrs.tables.entry(binary).or_insert_with(|| {
            let mut tables = catalog.program.abi().table_extents();
            tables.sort_by_key(|(range, _)| range.start);
            tables
        });
        // The address point of a table without functions is at the end of its group.
        let (range, table) = tables[..tables.partition_point(|(range, _)| range.start < address.0)].last()?.clone();
        let (ty, group) = (address.0 <= range.end).then(|| self.class_of_table(binary, table))??;

        let all = &self.vptrs.groups[group];
        let offset = all.iter().find(|vptr| vptr.address_point == address.0 - range.start)?.offset;
        let last = all.iter().map(|vptr| vptr.offset).max()?;
        let control =
            self.shape(ty).and_then(|shape| if let StdShape::Control(control) = *shape { Some(control) } else { None });
        Some(VptrTarget { ty, offset, extent: self[ty].stride().max(last + WORD), control, group })
    }

    /// A program has its own copy of a library's vtable that it uses, and only zeros for that in its file.
    fn in_original(&self, word: u64) -> u64 {
        let original = || {
            let (_, catalog, address) = self.binaries.link_time(word)?;
            let (_, distance) = catalog.program.own().image.symbol_around(Address(address.0.checked_sub(1)?))?;
            let distance = distance as u64 + 1;
            Some(self.vptrs.originals.get(&word.wrapping_sub(distance))?.wrapping_add(distance))
        };
        original().unwrap_or(word)
    }

    fn class_of_table(&mut self, binary: BinaryIndex, table: TableId) -> Option<(TypeRef, usize)> {
        if let Some(known) = self.vptrs.classes.get(&(binary, table)) {
            return *known;
        }
        let read = self.read_table(binary, table).map(|(ty, vptrs)| {
            self.vptrs.groups.push(vptrs);
            (ty, self.vptrs.groups.len() - 1)
        });
        self.vptrs.classes.insert((binary, table), read);
        read
    }

    fn read_table(&mut self, binary: BinaryIndex, table: TableId) -> Option<(TypeRef, Vec<ExpectedVptr>)> {
        let catalog = self.binaries.catalog(binary)?;
        let name = mangling::type_name(catalog.program.abi().mangled_type(table));
        let candidate = Candidate { name: name.as_str().into(), origin: Origin::Traced(Trace::Table(table)) };
        let found = catalog.decode_one(&candidate).map_err(|damage| catalog.warn_of(&name, &damage)).ok()??;

        let tables = catalog.describe_or_warn(&found)?.vtable?.tables;
        let expected = |table: &crate::model::SubTable| {
            let offset =
                u64::try_from(table.vptr_offset).ok().filter(|offset| *offset <= crate::base::limits::OBJECT_BYTES)?;
            Some(ExpectedVptr { offset, address_point: table.address_point })
        };
        let vptrs = tables.iter().filter_map(expected).collect();

        // A stripped library may have the vtable of a class that the program's debug information defines.
        let definition = found.definition.map(|class| (binary, class)).or_else(|| self.definition_anywhere(&name));
        let ty = match definition {
            Some((binary, class)) => self.defined_class(binary, class).ok()?,
            None => {
                let from_code = || catalog.size_from_code(&found).filter(|size| catalog.can_rely_on(*size, &found));
                let size = found.class.size.or_else(|| Some(from_code()?.bytes));
                self.add_class(binary, found, size)
            }
        };
        Some((ty, vptrs))
    }
}
