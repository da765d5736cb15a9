//! What the analysis of a class's code starts from: its tables, and the methods that symbols name.

use crate::classes::Catalog;
use crate::code::{ClassSketch, NamedMethod, SlotOutline, VtableOutline};
use crate::loader::Address;
use crate::model::{Class, Destructor, Entry, Slot, SlotRole, SlotState, Vtable};
use crate::symbols::MemberFunction;

fn role_by_symbol(slot: &Slot) -> Option<SlotRole> {
    match (slot.thunk, slot.destructor?) {
        (Some(_), _) => Some(SlotRole::Thunk),
        (None, Destructor::Complete) => Some(SlotRole::Destructor),
        (None, Destructor::Deleting) => Some(SlotRole::DeletingDestructor),
    }
}

fn slot_outline(entry: &Entry) -> Option<SlotOutline> {
    let slot = entry.slot.as_ref()?;
    let role = role_by_symbol(slot).or(slot.thunk.map(|_| SlotRole::Thunk));
    Some(SlotOutline {
        function: entry.address.filter(|_| slot.state == SlotState::Function).map(Address),
        is_named: entry.symbol.is_some() && slot.signature.is_some(),
        named_role: role,
        is_named_deleting: slot.destructor == Some(Destructor::Deleting),
    })
}

fn table_outlines(vtable: &Vtable) -> Vec<VtableOutline> {
    let outline = |(index, table): (usize, &crate::model::SubTable)| {
        // Under Microsoft's ABI each table lies apart.
        let group = table.address.or(vtable.address)?;
        Some(VtableOutline {
            vptr_offset: table.vptr_offset,
            group: Address(group),
            address_point: Address(table.address.unwrap_or(group.wrapping_add(table.address_point))),
            slots: vtable.entries_of(index).iter().filter_map(slot_outline).collect(),
        })
    };
    vtable.tables.iter().enumerate().map_while(outline).collect()
}

impl Catalog {
    pub(super) fn outline(&self, class: &Class) -> ClassSketch {
        let image = &self.program.own().image;
        let named = |id| {
            let symbol = image.symbol(id);
            Some(NamedMethod { address: symbol.address?, symbol: id })
        };
        let mut slots = class.vtable.iter().flat_map(|vtable| &vtable.entries).filter_map(|entry| entry.slot.as_ref());
        // Without virtual bases, only an abstract class has a null slot: a destructor, or a pure function in a static file.
        let has_virtual_base = class.bases.iter().any(|base| base.is_virtual);
        let vptrs = class.vptrs.iter().map(|vptr| vptr.offset);
        let mut methods: Vec<_> = self.methods_of(&class.name).into_iter().filter_map(named).collect();
        // Folded code may take the object of another class for its first argument, but lays it out alike.
        methods
            .sort_by_key(|method| (method.address, !MemberFunction::is_constructor(&image.symbol(method.symbol).name)));
        methods.dedup_by_key(|method| method.address);
        ClassSketch {
            tables: class.vtable.as_ref().map(table_outlines).unwrap_or_default(),
            hidden_fields: vptrs.chain(class.vbptrs().iter().map(|vbptr| vbptr.offset)).collect(),
            is_abstract: slots
                .any(|slot| slot.state == SlotState::Pure || slot.state == SlotState::Null && !has_virtual_base),
            methods,
        }
    }
}
