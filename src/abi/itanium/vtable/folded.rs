//! The names of each function that a slot points to, gathered and demangled once for all slots.
//!
//! A linker folds thousands of empty functions into one address, which thousands of slots then hold.

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::targets::{DELETED, PURE};
use crate::base::diagnostics::lock;
use crate::loader::{Address, Image, Pointee, SymbolId, SymbolKind};
use crate::symbols::itanium::{Method, NameList};

#[derive(Default)]
pub struct FoldedNames {
    positions: Mutex<FxHashMap<SlotTarget, usize>>,
    all: boxcar::Vec<TargetNames>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SlotTarget {
    /// A relocation names it, so no other name counts.
    Symbol(SymbolId),
    Code(Address),
    Nothing,
}

pub struct TargetNames {
    /// Sorted.
    pub names: NameList,
    /// The one among them that the runtime has for a pure or deleted function.
    pub stand_in: Option<&'static str>,
    methods: Vec<OnceLock<Option<Method>>>,
}

impl FoldedNames {
    pub fn of(&self, image: &Image, pointee: Pointee) -> &TargetNames {
        let target = match (pointee.symbol, pointee.address) {
            (Some((id, 0)), _) if !image.symbol(id).name.is_empty() => SlotTarget::Symbol(id),
            (_, Some(address)) => SlotTarget::Code(Address(image.machine.code_address(address.0))),
            (_, None) => SlotTarget::Nothing,
        };
        &self.all
            [*lock(&self.positions).entry(target).or_insert_with(|| self.all.push(TargetNames::new(image, target)))]
    }
}

impl TargetNames {
    fn new(image: &Image, target: SlotTarget) -> Self {
        let mut names = match target {
            SlotTarget::Symbol(id) => vec![image.symbol(id).plain_name()],
            SlotTarget::Code(at) => {
                let functions = image.symbols_at(at).filter(|symbol| symbol.kind != SymbolKind::ThreadLocal);
                functions.map(|symbol| symbol.plain_name()).collect()
            }
            SlotTarget::Nothing => Vec::new(),
        };
        names.sort_unstable();
        names.dedup();
        let stand_in = [PURE, DELETED].into_iter().find(|stand_in| names.contains(stand_in));
        Self { stand_in, methods: names.iter().map(|_| OnceLock::new()).collect(), names: names.into_iter().collect() }
    }

    /// The name at a position, if it is a member function's, and what it says.
    pub fn method(&self, position: usize) -> Option<(&str, &Method)> {
        let name = self.names.get(position);
        Some((name, self.methods[position].get_or_init(|| Method::parse(name)).as_ref()?))
    }
}
