//! A complete object under either ABI, with the fields that the compiler added to it.

use crate::abi::graph::Object;
use crate::base::error::Parsed;
use crate::loader::{Address, SymbolId};
use crate::model::{Provenance, Span, Vbptr, Vtable, Vtordisp, VttEntry};

pub struct VptrPlace {
    pub offset: u64,
    /// The innermost subobject that is known to hold it.
    pub holder: usize,
}

/// What the debug information leaves to the ABI's rules.
#[derive(Default)]
pub struct Figures {
    pub is_packed: bool,
    /// `None` too under an ABI to which that makes no difference.
    pub is_pod: Option<bool>,
    pub data_size: Option<u64>,
    /// For each subobject, the room that it takes without its virtual bases.
    pub as_base: Vec<Option<u64>>,
    pub size_source: Option<Provenance>,
}

/// What a listing says of a class's tables.
pub struct TableOutline {
    pub symbol: Option<SymbolId>,
    pub address: Option<Address>,
    pub vptr_count: Option<usize>,
    /// In its first table.
    pub slot_count: Option<usize>,
}

/// The tables of a class: those in the file, or else the vtable that the ABI prescribes.
#[derive(Default)]
pub struct ClassTables {
    pub read: Option<Vtable>,
    pub computed: Option<Vtable>,
    pub construction: Vec<Vtable>,
    pub vtt: Vec<VttEntry>,
}

pub trait PlacedObject {
    fn object(&self) -> &Object;
    fn align(&self) -> Option<u64>;
    fn align_source(&self) -> Option<Provenance>;
    fn figures(&self) -> Figures;

    /// By offset.
    fn vptrs(&self) -> Vec<VptrPlace>;
    /// `None` under an ABI that has no such thing.
    fn vbptrs(&self) -> Option<&[Vbptr]> {
        None
    }
    fn vtordisps(&self) -> Option<&[Vtordisp]> {
        None
    }

    /// This names no function, and so is quicker than [`Self::tables`]. `vptrs` are those of [`Self::vptrs`].
    fn table_outline(&self, vptrs: &[VptrPlace]) -> Parsed<TableOutline>;
    fn tables(&self) -> Parsed<ClassTables>;

    /// The bytes of those vptrs, and of any vbptrs and vtordisps.
    fn hidden_fields(&self, vptrs: &[VptrPlace]) -> Vec<Span> {
        let word = |offset| Span { offset, size: self.object().class().word };
        let vbptrs = self.vbptrs().into_iter().flatten().map(|vbptr| word(vbptr.offset));
        let vtordisps = self.vtordisps().into_iter().flatten().map(Vtordisp::span);
        vptrs.iter().map(|place| word(place.offset)).chain(vbptrs).chain(vtordisps).collect()
    }
}
