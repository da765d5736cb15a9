//! A complete object of the Itanium ABI.

use std::sync::Arc;

use super::ItaniumBinary;
use crate::abi::graph::{ClassDef, Object};
use crate::abi::itanium::scanner::Table;
use crate::abi::itanium::vtable::{Split, computed_vtable};
use crate::abi::seam::{ClassTables, Figures, PlacedObject, TableId, TableOutline, VptrPlace};
use crate::base::error::Parsed;
use crate::model::Provenance;

pub struct ItaniumObject<'a> {
    binary: ItaniumBinary<'a>,
    placing: Placing<'a>,
}

/// Where the offsets of the virtual bases come from.
enum Placing<'a> {
    Read(&'a Table, Split),
    Computed(Object),
}

impl<'a> ItaniumObject<'a> {
    pub fn new(binary: ItaniumBinary<'a>, class: &Arc<ClassDef>, table: Option<TableId>) -> Parsed<Self> {
        let placing = match table.map(|id| binary.directory().table(id)) {
            Some(table) => Placing::Read(table, binary.tables().split_complete(table, class)?),
            None => {
                let mut object = Object::new(class)?;
                object.compute_offsets();
                Placing::Computed(object)
            }
        };
        Ok(Self { binary, placing })
    }
}

impl PlacedObject for ItaniumObject<'_> {
    fn object(&self) -> &Object {
        match &self.placing {
            Placing::Read(_, split) => &split.object,
            Placing::Computed(object) => object,
        }
    }

    fn align(&self) -> Option<u64> {
        Some(self.object().class().alignment?.whole)
    }

    fn align_source(&self) -> Option<Provenance> {
        Some(match self.object().class().alignment?.source {
            Provenance::Computed if !self.object().has_regular_virtual_bases() => Provenance::Inferred,
            source => source,
        })
    }

    fn figures(&self) -> Figures {
        let (class, sizes) = (self.object().class(), self.object().data_sizes());
        Figures {
            is_packed: class.alignment.is_some_and(|alignment| alignment.is_packed),
            is_pod: class.sources.has_members().then(|| class.pod.is_likely()),
            data_size: sizes.whole,
            size_source: sizes.as_base[0].map(|_| sizes.source),
            as_base: sizes.as_base,
        }
    }

    fn vptrs(&self) -> Vec<VptrPlace> {
        let object = self.object();
        let mut owners: Vec<_> = match &self.placing {
            Placing::Read(_, split) => split.vptrs().map(|(offset, owner)| (Some(offset), owner)).collect(),
            Placing::Computed(_) => Vec::new(),
        };
        owners.extend(object.table_owners().into_iter().map(|owner| (object.subobjects[owner].offset, Some(owner))));

        let innermost = |offset, owner| {
            object.primary_chain(owner).take_while(|link| object.subobjects[*link].offset == Some(offset)).last()
        };
        let locate = |(offset, owner): (Option<i64>, Option<usize>)| {
            let holder = owner.and_then(|owner| innermost(offset?, owner)).unwrap_or(0);
            Some(VptrPlace { offset: u64::try_from(offset?).ok()?, holder })
        };
        let mut vptrs: Vec<_> = owners.into_iter().filter_map(locate).collect();
        vptrs.sort_by_key(|place| place.offset);
        vptrs.dedup_by_key(|place| place.offset);
        vptrs
    }

    fn table_outline(&self, vptrs: &[VptrPlace]) -> Parsed<TableOutline> {
        let class = self.object().class();
        let mut outline = TableOutline {
            symbol: None,
            address: None,
            vptr_count: class.is_defined.then(|| self.object().table_owners().len()),
            slot_count: class.slot_count(),
        };
        if let Placing::Read(table, split) = &self.placing {
            (outline.symbol, outline.address) = (table.group.symbol, Some(table.group.start));
            if split.vptrs().next().is_some() {
                outline.vptr_count = Some(vptrs.len());
                outline.slot_count = Some(self.binary.tables().primary_slot_count(split));
            }
        }
        Ok(outline)
    }

    fn tables(&self) -> Parsed<ClassTables> {
        let Placing::Read(table, split) = &self.placing else {
            let computed = computed_vtable(self.object(), self.binary.context.classes)?;
            return Ok(ClassTables { computed, ..ClassTables::default() });
        };
        let tables = self.binary.tables();
        let read = tables.label_complete(table, split)?;
        let (construction, vtt) = tables.construction(table, &split.object)?;
        Ok(ClassTables { read: Some(read), computed: None, construction, vtt })
    }
}
