//! How C++ spells a type.

use super::Pdb;
use super::built_in::{BuiltIn, built_in};
use super::fields::ListedMethod;
use super::records::{FunctionRecord, PointerMode, TypeIndex, TypeRecord};
use super::types::too_deep;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::Spelling;
use crate::symbols::msvc::respelled;

/// Spells one type within the limits.
struct RecordSpeller<'a> {
    pdb: &'a Pdb,
    steps: usize,
}

impl Pdb {
    pub(super) fn spell(&self, index: TypeIndex) -> Parsed<Spelling> {
        RecordSpeller { pdb: self, steps: 0 }.spell(index, 0)
    }

    /// A function's name, parameters and qualifiers: `area(int) const`.
    pub(super) fn signature(&self, method: &ListedMethod) -> Parsed<String> {
        Ok(respelled(&method.name.text()) + &self.spell_parameters(&self.function(method.ty)?)?)
    }

    pub(super) fn spell_parameters(&self, function: &FunctionRecord) -> Parsed<String> {
        RecordSpeller { pdb: self, steps: 0 }.parameters(function, 0)
    }
}

impl RecordSpeller<'_> {
    fn spell(&mut self, index: TypeIndex, depth: usize) -> Parsed<Spelling> {
        self.steps += 1;
        if self.steps > limits::TYPE_STEPS {
            return Err(Damage::past_limit("parts in one type", self.steps, limits::TYPE_STEPS));
        }
        if depth > limits::TYPE_DEPTH {
            return Err(too_deep());
        }
        let (pdb, depth) = (self.pdb, depth + 1);
        Ok(match pdb.types.record(index)? {
            TypeRecord::BuiltIn(index) => match built_in(index, pdb.machine.word) {
                BuiltIn::Void => Spelling::plain("void"),
                BuiltIn::Scalar { name, .. } => Spelling::plain(name),
                BuiltIn::Pointer { to, .. } => self.spell(to, depth)?.behind("*"),
                BuiltIn::Unknown => Spelling::plain("?"),
            },
            TypeRecord::Modified { of, qualifiers } => {
                qualifiers.words().fold(self.spell(of, depth)?, Spelling::qualified)
            }
            TypeRecord::Pointer(pointer) => {
                let operator = match pointer.mode {
                    PointerMode::Plain => "*".to_owned(),
                    PointerMode::Reference => "&".to_owned(),
                    PointerMode::RvalueReference => "&&".to_owned(),
                    PointerMode::ToData(class) | PointerMode::ToFunction(class) => {
                        format!("{}::*", pdb.name_of(class)?)
                    }
                };
                pointer.qualifiers.words().fold(self.spell(pointer.to, depth)?.behind(&operator), Spelling::qualified)
            }
            TypeRecord::Array { of, .. } => {
                let bound = pdb.elements(index, index)?.bounds.first().copied().flatten().filter(|count| *count > 0);
                self.spell(of, depth)?.followed_by(bound.map_or("[]".to_owned(), |count| format!("[{count}]")))
            }
            TypeRecord::Function(function) => {
                self.spell(function.result, depth)?.followed_by(self.parameters(&function, depth)?)
            }
            TypeRecord::Bitfield { of, .. } => self.spell(of, depth)?,
            TypeRecord::Tagged(_) => Spelling::plain(&*pdb.name_of(index)?),
            TypeRecord::Other => Spelling::plain("?"),
        })
    }

    /// The parameter list with the qualifiers after it.
    fn parameters(&mut self, function: &FunctionRecord, depth: usize) -> Parsed<String> {
        let mut list = String::new();
        for parameter in self.pdb.types.arguments(function.parameters)? {
            list += if list.is_empty() { "" } else { ", " };
            list += &match parameter {
                TypeIndex::NONE => "...".to_owned(),
                _ => self.without_own_qualifiers(parameter, depth)?,
            };
            if list.len() > limits::NAME_BYTES {
                return Err(Damage::past_limit("bytes in a name", list.len(), limits::NAME_BYTES));
            }
        }
        Ok(format!("({list}){}", function.this.map(|this| self.this_qualifiers(this)).transpose()?.unwrap_or_default()))
    }

    /// A qualifier on the parameter itself is no part of the function's type.
    fn without_own_qualifiers(&mut self, parameter: TypeIndex, depth: usize) -> Parsed<String> {
        Ok(match self.pdb.bare(parameter)? {
            (_, TypeRecord::Pointer(pointer)) if pointer.mode == PointerMode::Plain => {
                self.spell(pointer.to, depth + 1)?.behind("*").type_name()
            }
            (bare, _) => self.spell(bare, depth)?.type_name(),
        })
    }

    fn this_qualifiers(&self, this: TypeIndex) -> Parsed<String> {
        let (_, TypeRecord::Pointer(pointer)) = self.pdb.bare(this)? else { return Ok(String::new()) };
        let words: String = match self.pdb.types.record(pointer.to)? {
            TypeRecord::Modified { qualifiers, .. } => qualifiers.words().flat_map(|word| [" ", word]).collect(),
            _ => String::new(),
        };
        Ok(words + pointer.function_reference)
    }
}
