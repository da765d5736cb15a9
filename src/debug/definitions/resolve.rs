//! Puts classes in the place of the types that a definition refers to.

use super::{Compiler, StatedBase, StatedClass, StatedField, StatedType, TypeId};
use crate::base::error::Damage;
use crate::base::limits;

impl StatedClass<TypeId> {
    /// `class_of` gives the class of a base or a member, and its size if that is known.
    pub fn resolve<C, E: From<Damage>>(
        self,
        mut class_of: impl FnMut(TypeId) -> Result<(C, Option<u64>), E>,
    ) -> Result<StatedClass<C>, E> {
        let mut bases = Vec::with_capacity(self.bases.len());
        for StatedBase { class, placement } in self.bases {
            bases.push(StatedBase { class: class_of(class)?.0, placement });
        }

        let mut fields = Vec::with_capacity(self.fields.len());
        for StatedField { name, start, width, mut size, ty, count, mut element_size, is_atomic, mut stated_align } in
            self.fields
        {
            let ty = match ty {
                StatedType::Scalar { align, is_reference } => StatedType::Scalar { align, is_reference },
                StatedType::Class(ty) => {
                    let (class, class_size) = class_of(ty)?;
                    let atomic = class_size
                        .filter(|_| is_atomic)
                        .and_then(|size| width_as_atomic(size, self.compiler, self.word));
                    element_size = atomic.or(class_size);
                    size = total_size(element_size, count)?;
                    stated_align = stated_align.max(atomic);
                    StatedType::Class(class)
                }
            };
            fields.push(StatedField { name, start, width, size, ty, count, element_size, is_atomic, stated_align });
        }

        Ok(StatedClass {
            name: self.name,
            sources: self.sources,
            word: self.word,
            word_align: self.word_align,
            kind: self.kind,
            size: self.size,
            stated_align: self.stated_align,
            compiler: self.compiler,
            dialect: self.dialect,
            pod: self.pod,
            bases,
            fields,
            methods: self.methods,
            has_own_vptr: self.has_own_vptr,
            microsoft: self.microsoft,
            details: self.details,
            method_details: self.method_details,
            makeup: self.makeup,
            source: self.source,
        })
    }
}

/// Refuses a size or an offset that no object can have.
pub fn bounded_size(bytes: u64) -> Result<u64, Damage> {
    match bytes > limits::OBJECT_BYTES {
        true => Err(Damage(format!("a size or offset of {bytes} bytes is past the limit of {}", limits::OBJECT_BYTES))),
        false => Ok(bytes),
    }
}

/// The room of a member. An array of no elements takes none, even of a class that is only declared.
pub fn total_size(element: Option<u64>, count: Option<u64>) -> Result<Option<u64>, Damage> {
    match (element, count) {
        (_, Some(0)) => Ok(Some(0)),
        (Some(size), _) => bounded_size(size.saturating_mul(count.unwrap_or(1))).map(Some),
        (None, _) => Ok(None),
    }
}

/// The size and alignment of a small class under `_Atomic`. clang pads it to a power of two, and gcc does not.
fn width_as_atomic(size: u64, compiler: Compiler, word: u64) -> Option<u64> {
    match compiler.is_clang() {
        true => Some(size.next_power_of_two()).filter(|width| *width <= 2 * word),
        false => Some(size).filter(|size| size.is_power_of_two() && *size <= 16),
    }
}
