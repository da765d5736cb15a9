//! Which classes are trivial for the purpose of calls, and so are passed as plain bytes.

use rustc_hash::FxHashMap;

use super::special;
use crate::definitions::{ClassId, DebugInfo, Declarations};
use crate::error::Parsed;
use crate::limits;
use crate::program::Program;

pub struct Triviality<'a> {
    program: &'a Program,
    debug: &'a dyn DebugInfo,
    known: FxHashMap<ClassId, Option<bool>>,
}

impl<'a> Triviality<'a> {
    pub fn new(program: &'a Program, debug: &'a dyn DebugInfo) -> Self {
        Self { program, debug, known: FxHashMap::default() }
    }

    /// `None` where a part is only declared.
    pub fn of(&mut self, class: ClassId) -> Parsed<Option<bool>> {
        self.at_depth(class, 0)
    }

    fn at_depth(&mut self, class: ClassId, depth: usize) -> Parsed<Option<bool>> {
        if depth > limits::CLASS_DEPTH {
            return Ok(None);
        }
        if let Some(known) = self.known.get(&class) {
            return Ok(*known);
        }
        // A damaged class may hold itself.
        self.known.insert(class, None);
        let declared = self.debug.declarations(class)?;
        let answer = match declared.stated_trivial_for_calls {
            Some(stated) => Some(stated),
            None if self.program.resolver.defined(class)?.is_dynamic => Some(false),
            None if special::are_trivial_for_calls(&declared.special_members) => self.of_parts(&declared, depth)?,
            // clang does not mark `= default`.
            None => (!declared.compiler.is_clang()).then_some(false),
        };
        self.known.insert(class, answer);
        Ok(answer)
    }

    fn of_parts(&mut self, declared: &Declarations, depth: usize) -> Parsed<Option<bool>> {
        let mut answer = Some(true);
        for &part in &declared.held_classes {
            let definition = self.debug.definition_of(part)?;
            match definition.map(|class| self.at_depth(class, depth + 1)).transpose()?.flatten() {
                Some(true) => {}
                Some(false) => return Ok(Some(false)),
                None => answer = None,
            }
        }
        Ok(answer)
    }
}
