//! Which classes are trivial for the purpose of calls, and so are passed as plain bytes.

pub mod call_traits;

use rustc_hash::{FxHashMap, FxHashSet};

use super::special::{Nature, Natures};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{Arrival, ClassId, DebugInfo};
use crate::loader::SymbolKind;
use crate::program::{Program, offered};

pub struct Triviality<'a> {
    program: &'a Program,
    debug: &'a dyn DebugInfo,
    known: FxHashMap<ClassId, Natures>,
    /// Read when the declarations first leave a class open.
    arrivals: Option<FxHashMap<ClassId, Arrival>>,
}

impl<'a> Triviality<'a> {
    pub fn new(program: &'a Program, debug: &'a dyn DebugInfo) -> Self {
        Self { program, debug, known: FxHashMap::default(), arrivals: None }
    }

    /// `None` where neither its declarations nor a function that takes it tell.
    pub fn of(&mut self, class: ClassId) -> Parsed<Option<bool>> {
        if !self.program.abi().kind().passes_trivial_classes_as_bytes() {
            return Ok(None);
        }
        if let Some(declared) = self.natures(class, 0)?.are_trivial_for_calls() {
            return Ok(Some(declared));
        }
        let arrivals = self.arrivals.get_or_insert_with(|| arrivals_at_exports(self.program, self.debug));
        Ok(arrivals.get(&class).map(|arrival| *arrival == Arrival::AsBytes))
    }

    fn natures(&mut self, class: ClassId, depth: usize) -> Parsed<Natures> {
        const UNKNOWN: Natures = Natures::all(Nature::Unknown);
        if let Some(known) = self.known.get(&class).copied().or((depth > limits::CLASS_DEPTH).then_some(UNKNOWN)) {
            return Ok(known);
        }
        // A damaged class may hold itself.
        self.known.insert(class, UNKNOWN);
        let declared = self.debug.declarations(class)?;
        let natures = match declared.stated_trivial_for_calls {
            Some(true) => Natures::all(Nature::Trivial),
            Some(false) => Natures::all(Nature::NonTrivial),
            None if self.program.resolver.defined(class)?.is_dynamic => Natures::all(Nature::NonTrivial),
            None => {
                let mut defaulted = Natures::all(Nature::Trivial);
                for &part in &declared.held_classes {
                    let natures = self.debug.definition_of(part)?.map(|part| self.natures(part, depth + 1));
                    defaulted = defaulted.with_part(natures.transpose()?.unwrap_or(UNKNOWN));
                }
                // clang does not mark `= default`.
                let provided = if declared.compiler.is_clang() { Nature::Unknown } else { Nature::NonTrivial };
                Natures::declared(&declared.special_members, defaulted, provided)
            }
        };
        self.known.insert(class, natures);
        Ok(natures)
    }
}

/// An exported function keeps to the ABI, where the optimiser's private copies need not.
fn arrivals_at_exports(program: &Program, debug: &dyn DebugInfo) -> FxHashMap<ClassId, Arrival> {
    let functions = offered(&program.own().image).filter(|symbol| symbol.kind == SymbolKind::Function);
    let addresses: FxHashSet<_> = functions.filter_map(|symbol| Some(symbol.address?.0)).collect();
    let mut arrivals = FxHashMap::default();
    for function in debug.functions_at(&addresses).into_values() {
        // They only settle a doubt, so whatever cannot be read is left out.
        for (ty, arrival) in debug.arrivals(function).unwrap_or_default() {
            let Ok(Some(class)) = debug.definition_of(ty) else { continue };
            // The optimiser may follow the value out of a hidden pointer, but makes none up.
            if arrival == Arrival::ByHiddenPointer || !arrivals.contains_key(&class) {
                arrivals.insert(class, arrival);
            }
        }
    }
    arrivals
}
