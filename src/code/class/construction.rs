//! Where objects of a class are built: its constructors, the allocations for it, and its static objects.

use std::collections::BTreeMap;

use super::object::{ObjectUse, StoredVptr};
use super::walk::{Visit, walk};
use super::{ClassCode, VtableOutline};
use crate::base::limits;
use crate::code::Code;
use crate::code::function::{Anchor, CallSite, Pointer, Tracked};
use crate::code::reader::Callee;
use crate::loader::Address;
use crate::model::ImportAllocation;
use crate::symbols::MemberFunction;
use crate::symbols::Runtime;

pub struct AllocationSite {
    pub bytes: u64,
    pub instruction: Address,
    /// The function that makes it, with its result.
    pub visit: Visit,
}

#[derive(Default)]
pub struct Construction {
    pub constructors: Vec<Address>,
    /// Those at which the vptr is set in place. Callers of the constructors are looked for only if the size needs it.
    pub allocations: Vec<AllocationSite>,
    pub static_objects: Vec<Address>,
    /// The tables that the object has right before its own while it is built, or right after while it is destroyed.
    pub neighbours: Vec<Address>,
}

/// The allocation that a call makes, if it is passed a constant size.
fn allocation(code: &Code, function: Address, index: u32, call: &CallSite) -> Option<AllocationSite> {
    let size = call.arguments[code.convention.first_plain_argument].number()?;
    let bytes = u64::try_from(size).ok().filter(|bytes| (1..limits::TOP_OFFSET).contains(bytes))?;
    let visit = Visit::of(function, Anchor::Result(index));
    // In a static or stripped file the allocator has no name. What it is given must then be room for all that is used.
    let is_unnamed_allocator = || {
        call.callee.is_some_and(|callee| code.names(callee).next().is_none())
            && !code.image.is_data(Address(bytes))
            && (1..=bytes).contains(&walk(code, [visit]).extent())
    };
    let is_allocator = call.runtime.map_or_else(is_unnamed_allocator, |runtime| runtime == Runtime::Allocate);
    is_allocator.then_some(AllocationSite { bytes, instruction: call.instruction, visit })
}

/// The allocations in a function that it hands to a constructor.
fn allocations_for(code: &Code, function: Address, constructor: Callee) -> Vec<AllocationSite> {
    let summary = code.summary(function);
    let allocated = |call: &CallSite| match call.arguments[0] {
        Tracked::Pointer(Pointer { anchor: Anchor::Result(index), offset: 0 }) => {
            allocation(code, function, index, summary.calls.get(index as usize)?)
        }
        _ => None,
    };
    let calls = summary.calls.iter().filter(|call| call.callee == Some(constructor));
    calls.take(limits::CONSTRUCTOR_CALLS).filter_map(allocated).collect()
}

/// For each constructor that a binary imports, the least memory that it allocates for that.
pub fn allocations_for_imports(code: &Code) -> Vec<ImportAllocation> {
    let mut least = BTreeMap::<&str, AllocationSite>::new();
    let imports =
        code.image.symbols().filter(|(_, symbol)| !symbol.defined && MemberFunction::is_constructor(&symbol.name));
    for (id, symbol) in imports {
        let callee = Callee::Import(id);
        for found in code.callers_of(callee).into_iter().flat_map(|caller| allocations_for(code, caller, callee)) {
            if least.get(&*symbol.name).is_none_or(|known| found.bytes < known.bytes) {
                least.insert(&symbol.name, found);
            }
        }
    }
    let public = |(name, found): (&str, AllocationSite)| ImportAllocation {
        constructor: name.to_owned(),
        bytes: found.bytes,
        instruction: found.instruction.0,
    };
    least.into_iter().map(public).collect()
}

impl VtableOutline {
    /// Whether an object ends up with this table, and so is of this class and of no derived one.
    fn is_final_in(&self, object: &ObjectUse) -> bool {
        let vptrs = object.vptrs_at(self.vptr_offset);
        // The inlined destructor of an object that is freed again goes back to the tables of its bases.
        let sets_itself = || object.touches().any(|(at, touch)| at == self.vptr_offset && touch.stored.is_some());
        let may_go_back = || vptrs.len() > 1 && object.is_freed() && sets_itself();
        vptrs.last() == Some(&StoredVptr::Table(self.address_point)) && !may_go_back()
    }
}

impl Construction {
    pub fn find(class: &ClassCode) -> Self {
        let named = class
            .outline
            .methods
            .iter()
            .filter(|method| MemberFunction::is_constructor(&class.code.image.symbol(method.symbol).name));
        let mut found = Self { constructors: named.map(|method| method.address).collect(), ..Self::default() };
        if let Some(table) = class.outline.tables.first() {
            // g++ takes one address point of a group, and computes the others from it.
            let of_group = class.outline.tables.iter().filter(|other| other.group == table.group);
            let last = of_group.map(|other| other.address_point).fold(table.address_point, Address::max);
            for function in class.code.users_of(table.group..=last) {
                found.add_user(class, table, function);
            }
            let initialised = class.code.pointers_to(table.address_point);
            found.static_objects.extend(initialised.map(|vptr| vptr.plus(-table.vptr_offset)));
        }
        found.constructors.sort_unstable();
        found.constructors.dedup();
        found
    }

    /// Adds what a function builds that takes the address of the class's first table.
    fn add_user(&mut self, class: &ClassCode, table: &VtableOutline, function: Address) {
        let (code, own) = (&class.code, StoredVptr::Table(table.address_point));
        let this = ObjectUse::new(code, function, Anchor::THIS);
        let stores = this.summary.touches.iter().filter(|touch| this.stored_vptr(touch) == Some(own));
        let mut anchors: Vec<_> = stores.map(|touch| touch.place.anchor).take(limits::CONSTRUCTOR_CALLS).collect();
        // After the constructor of a base, code may go on with what that returns.
        anchors.push(Anchor::THIS);
        anchors.sort_unstable();
        anchors.dedup();

        for anchor in anchors {
            let object = this.other(anchor);
            let is_built = table.is_final_in(&object)
                && match anchor {
                    Anchor::THIS => self.add_constructor(class, table, function, &object),
                    Anchor::Result(index) => {
                        let found = allocation(code, function, index, &this.summary.calls[index as usize]);
                        found.map(|found| self.allocations.push(found)).is_some()
                    }
                    _ => false,
                };
            let vptrs = if is_built { object.vptrs_at(table.vptr_offset) } else { Vec::new() };
            if let [.., StoredVptr::Table(before), _] = vptrs[..] {
                self.neighbours.push(before);
            }
        }

        let statics = this.summary.static_stores.iter().filter(|store| store.value == table.address_point);
        self.static_objects.extend(statics.map(|store| store.place.plus(-table.vptr_offset)));
    }

    /// A destructor sets the vptr too. But it is in a slot, or reads the members, or goes on to a base's destructor.
    fn add_constructor(
        &mut self,
        class: &ClassCode,
        table: &VtableOutline,
        function: Address,
        this: &ObjectUse,
    ) -> bool {
        let code = &class.code;
        let is_constructor = match code.names(Callee::Here(function)).next() {
            Some(_) => self.constructors.contains(&function),
            None => {
                code.pointers_to(function).next().is_none()
                    // To set a bitfield, a constructor reads its bytes first.
                    && !this.reads_old_contents(code.word())
                    && !this.is_freed()
                    && this.vptrs_of_later_call(table.vptr_offset).is_empty()
            }
        };
        self.constructors.extend(is_constructor.then_some(function));
        is_constructor
    }
}

impl ClassCode<'_> {
    /// The allocations that are handed to one of its constructors, and become nothing larger.
    pub(super) fn allocations_by_callers(&self) -> Vec<AllocationSite> {
        let code = &self.code;
        let is_own = |found: &AllocationSite| {
            let object = ObjectUse::new(code, found.visit.function, found.visit.anchor);
            match self.outline.tables.first() {
                Some(table) => table.is_final_in(&object),
                // A class that starts with this one has more to set than this one's methods ever use.
                None => {
                    let offsets = object.touches().map(|(offset, _)| offset);
                    let furthest = offsets.chain(object.method_calls().map(|(_, offset, _)| offset)).max();
                    furthest.unwrap_or(0) < self.used_by_methods().extent().max(1) as i64
                }
            }
        };
        let callers =
            |function: Address| code.callers_of(Callee::Here(function)).into_iter().take(limits::CALLERS_FOLLOWED);
        // Without optimisation, clang's constructor of a complete object only calls that of a base object.
        let only_delegates = |caller: &Address| {
            let this = ObjectUse::new(code, *caller, Anchor::THIS);
            this.summary.touches.is_empty()
                && this.summary.calls.len() == 1
                && this.method_calls().any(|(_, passed, _)| passed == 0)
        };
        let wrappers = self.constructors().iter().flat_map(|constructor| callers(*constructor).filter(only_delegates));

        let mut found = Vec::new();
        for constructor in self.constructors().iter().copied().chain(wrappers) {
            for caller in callers(constructor) {
                found.extend(allocations_for(code, caller, Callee::Here(constructor)).into_iter().filter(is_own));
            }
        }
        found
    }

    /// The address points that its vptr holds just before or after its own: those of bases, nearest first.
    pub fn tables_of_bases(&self) -> Vec<Address> {
        let Some(table) = self.outline.tables.first() else { return Vec::new() };
        let mut tables = self.construction().neighbours.clone();
        for function in table.slots.iter().filter_map(|slot| slot.function) {
            let this = ObjectUse::new(&self.code, function, Anchor::THIS);
            let mut vptrs = this.vptrs_at(table.vptr_offset);
            vptrs.extend(this.vptrs_of_later_call(table.vptr_offset).first());
            if let [StoredVptr::Table(own), StoredVptr::Table(next), ..] = vptrs[..] {
                tables.extend((own == table.address_point && next != own).then_some(next));
            }
        }
        tables
    }
}

impl Code<'_> {
    /// Whether code stores an address at the start of an object. `group` is where its table starts.
    pub fn is_stored_as_vptr(&self, group: Address, address_point: Address) -> bool {
        // A C struct of function pointers is stored by its start, so a table that starts earlier needs less proof.
        let has_header = group < address_point;
        let is_it = |value: Tracked| value.number().is_some_and(|number| self.address(number) == address_point);
        let stores = |function: &Address| {
            let summary = self.summary(*function);
            summary
                .touches
                .iter()
                .any(|touch| (has_header || touch.place.offset == 0) && touch.stored.is_some_and(is_it))
                || has_header && summary.tables_stored_elsewhere.contains(&address_point)
                || has_header && summary.static_stores.iter().any(|store| store.value == address_point)
        };
        has_header && self.pointers_to(address_point).next().is_some()
            || self.users_of(group..=address_point).iter().any(stores)
    }
}
