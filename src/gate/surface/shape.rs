//! A class of the plain model as a shape, without what only its DWARF entries tell.

use crate::abi::graph::ClassDef;
use crate::model::surface::{BaseShape, ClassShape, Makers, SlotShape, TableShape, VbaseOffset};
use crate::model::{Class, Destructor, Entry, EntryKind, Provenance, Slot, SlotState, Vtable};

pub fn shape(class: &Class, definition: &ClassDef) -> ClassShape {
    let is_empty = |name: &str| definition.bases.iter().any(|base| *base.class.name == *name && base.class.is_empty);
    let indirect =
        (0..class.bases.len()).filter(|index| class.bases[*index].is_virtual && !class.direct_bases.contains(index));
    let bases =
        class.direct_bases.iter().copied().map(|index| (index, false)).chain(indirect.map(|index| (index, true)));
    let base = |(index, indirect): (usize, bool)| {
        let base = &class.bases[index];
        let offset = base.offset.filter(|_| base.offset_source != Some(Provenance::Inferred));
        BaseShape {
            name: base.name.clone(),
            offset,
            is_virtual: base.is_virtual,
            indirect,
            empty: is_empty(&base.name),
        }
    };
    let has_sure_vtordisps = class.main_vbptr().is_some() && class.data_size_source == Some(Provenance::Computed);
    ClassShape {
        evidence: class.evidence.summary(),
        kind: class.kind,
        size: class.size,
        align: class.align,
        base_size: class.base_size,
        align_inferred: class.align_source == Some(Provenance::Inferred),
        base_size_inferred: class.data_size_source == Some(Provenance::Inferred),
        pod_ended_by_dialect: false,
        special_members: 0,
        made_by: Makers::Anyone,
        trivial_for_calls: None,
        calls: Default::default(),
        maybe_private: false,
        bases: bases.map(base).collect(),
        members: Vec::new(),
        tables: class.any_vtable().map(tables).unwrap_or_default(),
        arguments: Vec::new(),
        dynamic: definition.is_dynamic && (class.abi.has_vptr_for_virtual_bases() || !definition.is_defined)
            || !class.vptrs.is_empty(),
        vbptr: class.main_vbptr().map(|vbptr| vbptr.offset),
        vbtable: class
            .main_vbptr()
            .into_iter()
            .flat_map(|vbptr| &vbptr.entries[1..])
            .map(|entry| entry.base.clone())
            .collect(),
        vtordisps: has_sure_vtordisps.then(|| class.vtordisps().iter().map(|vtordisp| vtordisp.base.clone()).collect()),
        source: class.source.clone(),
        part_sources: Default::default(),
    }
}

fn tables(vtable: &Vtable) -> Vec<TableShape> {
    let table = |(index, table): (usize, &crate::model::SubTable)| {
        let entries = vtable.entries_of(index);
        let vbase_offset = |entry: &Entry| {
            let base = entry.base.clone().filter(|_| entry.kind == EntryKind::VbaseOffset && !entry.inferred)?;
            Some(VbaseOffset { base, position: entry.offset as i64 - table.address_point as i64 })
        };
        // The zeros between two tables may be the slots of one or the offsets of the other.
        let mut doubtful =
            entries.iter().filter(|entry| entry.slot.is_some()).chain(vtable.entries_of(index + 1).first());
        TableShape {
            vptr_offset: table.vptr_offset,
            base: table.classes.first().filter(|_| index > 0).cloned(),
            vbase_offsets: entries.iter().filter_map(vbase_offset).collect(),
            length_inferred: vtable.inferred || vtable.symbol.is_some() && doubtful.any(|entry| entry.inferred),
            slots: entries.iter().filter_map(|entry| entry.slot.as_ref()).map(slot).collect(),
        }
    };
    vtable.tables.iter().enumerate().map(table).collect()
}

fn slot(slot: &Slot) -> SlotShape {
    let function = match slot.destructor {
        Some(Destructor::Complete) => Some(SlotShape::DESTRUCTOR.to_owned()),
        Some(Destructor::Deleting) => Some(SlotShape::DELETING_DESTRUCTOR.to_owned()),
        None => slot.signature.clone().filter(|_| slot.aliases.is_empty()),
    };
    // g++ empties the destructor's slots in an abstract class, and clang does not.
    let pure = match slot.state {
        _ if slot.destructor.is_some() => None,
        SlotState::Pure => Some(true),
        SlotState::Function => Some(false),
        SlotState::Deleted | SlotState::Null | SlotState::Unknown => None,
    };
    SlotShape { function, pure, ..SlotShape::default() }
}
