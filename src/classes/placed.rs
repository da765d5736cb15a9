//! A complete object under either ABI, with the fields that the compiler added to it.

use super::Catalog;
use super::catalog::Found;
use crate::abi::graph::Object;
use crate::abi::itanium::vtable::Split;
use crate::abi::msvc::vtable::MicrosoftObject;
use crate::base::error::Parsed;
use crate::model::{Provenance, Span, Vtordisp};

/// A class with its virtual bases placed: as its tables say, or else by the ABI's rules.
pub enum PlacedObject {
    Read(Split),
    Computed(Object),
    Microsoft(MicrosoftObject),
}

pub struct VptrPlace {
    pub offset: u64,
    /// The innermost subobject that is known to hold it.
    pub holder: usize,
}

/// What the debug information leaves to the ABI's rules.
#[derive(Default)]
pub struct Figures {
    pub align_source: Option<Provenance>,
    pub is_packed: bool,
    pub data_size: Option<u64>,
    /// For each subobject, the room that it takes without its virtual bases.
    pub as_base: Vec<Option<u64>>,
    pub size_source: Option<Provenance>,
}

impl PlacedObject {
    pub fn object(&self) -> &Object {
        match self {
            Self::Read(split) => &split.object,
            Self::Computed(object) => object,
            Self::Microsoft(placed) => &placed.object,
        }
    }

    pub fn microsoft(&self) -> Option<&MicrosoftObject> {
        if let Self::Microsoft(placed) = self { Some(placed) } else { None }
    }

    pub fn align(&self) -> Option<u64> {
        match self.microsoft() {
            Some(placed) => Some(placed.layout.as_ref()?.align),
            None => Some(self.object().class().alignment?.whole),
        }
    }

    /// By offset.
    pub fn vptrs(&self) -> Vec<VptrPlace> {
        let object = self.object();
        let mut owners: Vec<_> = match self {
            Self::Read(split) => split.vptrs().map(|(offset, owner)| (Some(offset), owner)).collect(),
            Self::Computed(_) => Vec::new(),
            Self::Microsoft(placed) => {
                return placed
                    .vfptrs
                    .iter()
                    .map(|vfptr| VptrPlace { offset: vfptr.offset, holder: vfptr.holder })
                    .collect();
            }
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

    /// The bytes of those vptrs, and of any vbptrs and vtordisps.
    pub fn hidden_fields(&self, vptrs: &[VptrPlace]) -> Vec<Span> {
        let word = |offset| Span { offset, size: self.object().class().word };
        let mut fields: Vec<_> = vptrs.iter().map(|place| word(place.offset)).collect();
        if let Some(placed) = self.microsoft() {
            fields.extend(placed.vbptrs.iter().map(|vbptr| word(vbptr.offset)));
            fields.extend(placed.vtordisps.iter().map(Vtordisp::span));
        }
        fields
    }
}

impl Catalog {
    pub fn place(&self, found: &Found) -> Parsed<PlacedObject> {
        if let Some(tables) = self.program.own().microsoft() {
            return tables.place(&found.class).map(PlacedObject::Microsoft);
        }
        let Some(table) = found.table.map(|id| self.program.directory().table(id)) else {
            let mut object = Object::new(&found.class)?;
            object.compute_offsets();
            return Ok(PlacedObject::Computed(object));
        };
        self.program.tables().split_complete(table, &found.class).map(PlacedObject::Read)
    }

    pub(super) fn figures(&self, placed: &PlacedObject) -> Figures {
        let (object, class) = (placed.object(), placed.object().class());
        let Some(tables) = self.program.own().microsoft() else { return itanium_figures(object) };
        let as_base = object.subobjects.iter().map(|part| Some(tables.layout(&part.class)?.base_size)).collect();
        let Some(layout) = tables.layout(class) else { return Figures { as_base, ..Figures::default() } };
        Figures {
            align_source: Some(layout.align_source),
            is_packed: layout.is_packed,
            // No tail padding is ever reused.
            data_size: class.size,
            as_base,
            size_source: Some(layout.base_size_source),
        }
    }
}

fn itanium_figures(object: &Object) -> Figures {
    let (alignment, sizes) = (object.class().alignment, object.data_sizes());
    Figures {
        align_source: alignment.map(|alignment| match alignment.source {
            Provenance::Computed if !object.has_regular_virtual_bases() => Provenance::Inferred,
            source => source,
        }),
        is_packed: alignment.is_some_and(|alignment| alignment.is_packed),
        data_size: sizes.whole,
        size_source: sizes.as_base[0].map(|_| sizes.source),
        as_base: sizes.as_base,
    }
}
