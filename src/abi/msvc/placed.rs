//! A complete object of Microsoft's ABI, as the seam shows it.

use super::vtable::{MicrosoftObject, MicrosoftTables};
use crate::abi::graph::Object;
use crate::abi::seam::{ClassSource, ClassTables, Figures, PlacedObject, TableOutline, VptrPlace};
use crate::base::error::Parsed;
use crate::model::{Provenance, Vbptr, Vtordisp};

pub struct PlacedMicrosoftObject<'a> {
    pub placed: MicrosoftObject,
    pub tables: MicrosoftTables<'a>,
    pub classes: &'a dyn ClassSource,
}

impl PlacedObject for PlacedMicrosoftObject<'_> {
    fn object(&self) -> &Object {
        &self.placed.object
    }

    fn align(&self) -> Option<u64> {
        Some(self.placed.layout.as_ref()?.align)
    }

    fn align_source(&self) -> Option<Provenance> {
        Some(self.placed.layout.as_ref()?.align_source)
    }

    fn figures(&self) -> Figures {
        let parts = self.object().subobjects.iter();
        let as_base = parts.map(|part| Some(self.tables.layout(&part.class)?.base_size)).collect();
        let Some(layout) = &self.placed.layout else { return Figures { as_base, ..Figures::default() } };
        Figures {
            is_packed: layout.is_packed,
            is_pod: None,
            // No tail padding is ever reused.
            data_size: self.object().class().size,
            as_base,
            size_source: Some(layout.base_size_source),
        }
    }

    fn vptrs(&self) -> Vec<VptrPlace> {
        self.placed.vfptrs.iter().map(|vfptr| VptrPlace { offset: vfptr.offset, holder: vfptr.holder }).collect()
    }

    fn vbptrs(&self) -> Option<&[Vbptr]> {
        Some(&self.placed.vbptrs)
    }

    fn vtordisps(&self) -> Option<&[Vtordisp]> {
        Some(&self.placed.vtordisps)
    }

    fn table_outline(&self, vptrs: &[VptrPlace]) -> Parsed<TableOutline> {
        let first = self.placed.vfptrs.iter().find_map(|vfptr| vfptr.table);
        let slot_count = self.tables.slot_count(&self.placed, &|name| self.classes.named(name))?;
        Ok(TableOutline {
            symbol: first.and_then(|table| table.symbol),
            address: first.map(|table| table.address),
            vptr_count: slot_count.map(|_| vptrs.len()),
            slot_count,
        })
    }

    fn tables(&self) -> Parsed<ClassTables> {
        Ok(match self.tables.vtable(&self.placed, &|name| self.classes.named(name))? {
            Some(read) if read.address.is_some() => ClassTables { read: Some(read), ..ClassTables::default() },
            computed => ClassTables { computed, ..ClassTables::default() },
        })
    }
}
