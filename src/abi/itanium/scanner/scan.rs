//! Finds typeinfo objects, and the tables that point to them, in a binary without symbols.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::typeinfo::TypeinfoKind;
use super::{TypeinfoRef, nameless, relative};
use crate::base::limits;
use crate::loader::{Address, FunctionRanges, Image, Pointee, Word};
use crate::symbols::itanium;

/// The tables of one group, before its ends are known.
pub struct Anchored {
    pub typeinfo: TypeinfoRef,
    pub address_points: Vec<Address>,
}

/// A pointer to an address point, such as an entry of a VTT.
pub struct TablePointer {
    pub at: Address,
    pub target: Address,
    /// The index of the group that it points into.
    pub group: usize,
}

#[derive(Default)]
pub struct Scan {
    /// Those of classes.
    pub typeinfos: Vec<Address>,
    /// By address.
    pub groups: Vec<Anchored>,
    /// By their own address.
    pub table_pointers: Vec<TablePointer>,
    pub entry_size: u64,
    with_table: FxHashSet<Address>,
    typeinfo_extents: Vec<Range<Address>>,
    /// Where pointers lead, other than to address points, and what code takes the address of.
    referenced: Vec<Address>,
    functions: FunctionRanges,
    /// Where a table without RTTI may have its first function.
    pub(super) functions_after_zeros: Vec<Address>,
}

impl Scan {
    pub fn new(image: &Image, functions: FunctionRanges) -> Self {
        let pointers = image.pointers();
        let mut scan = Self { entry_size: image.machine.word, functions, ..Self::default() };
        scan.find_typeinfos(image, &pointers);

        let links = scan.links_to_typeinfos(image, &pointers);
        if scan.has_relative_vtables(image) {
            scan.find_relative_tables(image, links);
        } else {
            scan.find_plain_tables(image, links);
        }

        scan.functions_after_zeros = nameless::after_zeros(image, pointers.iter().map(|(at, _)| *at));
        if !scan.groups.is_empty() || !scan.functions_after_zeros.is_empty() {
            scan.referenced = image.addresses_taken_by_code();
        }
        scan.sort_pointers(&pointers);
        scan
    }

    /// The pointers to typeinfos of classes, but for those by which a typeinfo names its bases.
    fn links_to_typeinfos(&self, image: &Image, pointers: &[(Address, Pointee)]) -> Vec<(Address, TypeinfoRef)> {
        let outside = pointers.iter().filter(|(at, _)| !self.is_typeinfo(*at));
        outside.filter_map(|(at, target)| Some((*at, self.class_typeinfo(image, *target)?))).collect()
    }

    /// A typeinfo's own vptr tells: it points past a header of two four-byte entries, not of two words.
    fn has_relative_vtables(&self, image: &Image) -> bool {
        let vptr = self.typeinfos.first().and_then(|typeinfo| image.word(*typeinfo).target());
        let header_size = vptr.and_then(|vptr| image.name_of(vptr)).map(|(_, distance)| distance);
        image.machine.word == 8 && header_size == Some(8)
    }

    fn find_plain_tables(&mut self, image: &Image, links: Vec<(Address, TypeinfoRef)>) {
        // A cell for exception handling also points to a typeinfo, but is a variable.
        for (at, typeinfo) in links.into_iter().filter(|(at, _)| !image.is_variable(*at)) {
            self.add_table(image, at.plus(image.machine.word as i64), typeinfo);
        }
    }

    /// Parts the pointers to address points from all others.
    fn sort_pointers(&mut self, pointers: &[(Address, Pointee)]) {
        let groups = self.groups.iter().enumerate();
        let group_at: FxHashMap<_, _> =
            groups.flat_map(|(index, group)| group.address_points.iter().map(move |at| (*at, index))).collect();

        for (at, target) in pointers.iter().filter_map(|(at, target)| Some((*at, target.address?))) {
            match group_at.get(&target) {
                Some(&group) => self.table_pointers.push(TablePointer { at, target, group }),
                None => self.referenced.push(target),
            }
        }
        self.referenced.sort_unstable();
    }

    fn find_typeinfos(&mut self, image: &Image, pointers: &[(Address, Pointee)]) {
        for &(at, target) in
            pointers.iter().filter(|(_, target)| !target.address.is_some_and(|to| image.is_only_code(to)))
        {
            // A cell that only holds the address of that vtable has other things after it.
            let has_name = || TypeinfoRef::Here(at).mangled(image).is_ok();
            if let Some(kind) = TypeinfoKind::of_vptr(image, target).filter(|_| has_name()) {
                self.typeinfo_extents.push(at..at.plus(kind.size(image, at) as i64));
                self.typeinfos.extend((!matches!(kind, TypeinfoKind::Other(_))).then_some(at));
            }
        }
    }

    fn class_typeinfo(&self, image: &Image, target: Pointee) -> Option<TypeinfoRef> {
        match target.address.filter(|address| !image.is_copied_in(*address)) {
            Some(address) => self.typeinfos.binary_search(&address).is_ok().then_some(TypeinfoRef::Here(address)),
            None => TypeinfoRef::of(image, target),
        }
    }

    fn find_relative_tables(&mut self, image: &Image, cells: Vec<(Address, TypeinfoRef)>) {
        self.entry_size = relative::ENTRY_SIZE;
        let cells: FxHashMap<_, _> = cells.into_iter().collect();
        for (start, bytes) in image.data() {
            for (index, entry) in bytes.chunks_exact(4).enumerate() {
                let (address_point, distance) = (start.plus(4 * index as i64 + 4), image.machine.read(entry));
                if let Some(typeinfo) = cells.get(&address_point.plus(distance)).filter(|_| distance != 0) {
                    self.add_table(image, address_point, typeinfo.clone());
                }
            }
        }
    }

    fn add_table(&mut self, image: &Image, address_point: Address, typeinfo: TypeinfoRef) {
        let top = self.offset_at(image, address_point.plus(-2 * self.entry_size as i64));
        match (top.filter(|top| top.unsigned_abs() < limits::TOP_OFFSET), self.groups.last_mut()) {
            (Some(0), _) => {
                self.with_table.extend(if let TypeinfoRef::Here(address) = typeinfo { Some(address) } else { None });
                self.groups.push(Anchored { typeinfo, address_points: vec![address_point] });
            }
            (Some(_), Some(group)) if group.typeinfo == typeinfo => group.address_points.push(address_point),
            _ => {}
        }
    }

    /// The entry at an address, if it can be an offset.
    pub fn offset_at(&self, image: &Image, address: Address) -> Option<i64> {
        if self.entry_size == image.machine.word {
            image.word(address).int()
        } else {
            image.int(address, self.entry_size)
        }
    }

    /// Whether a vtable points to this typeinfo.
    pub fn has_table(&self, typeinfo: Address) -> bool {
        self.with_table.contains(&typeinfo)
    }

    /// Whether an address is inside a typeinfo object.
    pub fn is_typeinfo(&self, address: Address) -> bool {
        let before = self.typeinfo_extents.partition_point(|extent| extent.start <= address);
        self.typeinfo_extents[..before].last().is_some_and(|extent| address < extent.end)
    }

    /// Whether a typeinfo object or a VTT has a word here.
    pub fn is_table_start(&self, address: Address) -> bool {
        self.is_typeinfo(address) || self.table_pointers.binary_search_by_key(&address, |pointer| pointer.at).is_ok()
    }

    /// The end of the functions and zeros after an address point, up to a limit.
    pub fn reach(&self, image: &Image, address_point: Address, limit: Address) -> Address {
        let starts_object = |at: Address| {
            self.is_table_start(at)
                || image.symbols_at(at).any(|symbol| symbol.size > 0)
                || at != address_point && self.is_referenced(at)
        };
        let mut at = address_point;
        while at < limit && image.is_same_section(address_point.plus(-1), at) && !starts_object(at) {
            let word = match self.offset_at(image, at) {
                Some(value) if self.entry_size != image.machine.word => {
                    relative::function(image, address_point, value).map_or(Word::Int(value), Word::Pointer)
                }
                _ => image.word(at),
            };
            if word != Word::Int(0) && !word.target().is_some_and(|target| self.is_function(image, target)) {
                break;
            }
            at = at.plus(self.entry_size as i64);
        }
        at
    }

    pub(super) fn is_referenced(&self, address: Address) -> bool {
        self.referenced.binary_search(&address).is_ok()
    }

    pub(super) fn is_function(&self, image: &Image, target: Pointee) -> bool {
        let name = target.symbol.map(|(id, _)| image.symbol(id));
        // A slot holds a member function, a thunk or a stand-in from the runtime.
        let fits_slot = |name: &str| itanium::may_be_member_or_thunk(name) || name.starts_with("__cxa_");
        match target.address.map(|address| Address(image.machine.code_address(address.0))) {
            _ if name.is_some_and(|symbol| !symbol.name.is_empty() && !fits_slot(&symbol.name)) => false,
            Some(address) => {
                image.is_code(address)
                    && (!self.functions.is_inside(address) || image.symbols_at(address).next().is_some())
            }
            None => name.is_some_and(|symbol| symbol.kind != crate::loader::SymbolKind::Data),
        }
    }
}
