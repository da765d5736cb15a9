//! What the bytes of a runtime's class hold. A surface keeps this in place of the class's shape.

use crate::base::limits;
use crate::debug::definitions::{DebugInfo, Placement, TypeForm, TypeId};
use crate::model::surface::{Scalar, ScalarKind};

/// By offset. `None` if a part is unknown, or there are more than a few.
pub fn scalars_of(debug: &dyn DebugInfo, class: TypeId, word: u64) -> Option<Vec<Scalar>> {
    let mut lister = ScalarLister { debug, word, scalars: Vec::new(), steps: 0 };
    lister.add(class, 0)?;
    lister.scalars.sort_by_key(|scalar| scalar.bit_offset);
    Some(lister.scalars)
}

struct ScalarLister<'a> {
    debug: &'a dyn DebugInfo,
    word: u64,
    scalars: Vec<Scalar>,
    steps: usize,
}

impl ScalarLister<'_> {
    /// Gives the bits that the type takes.
    fn add(&mut self, ty: TypeId, start: u64) -> Option<u64> {
        self.steps = Some(self.steps + 1).filter(|steps| *steps <= limits::TYPE_DEPTH)?;
        match self.debug.form(ty).ok()? {
            TypeForm::Class { .. } => self.add_class(ty, start),
            TypeForm::Array { of, count, .. } => self.add_array(of?, count.unwrap_or(0), start),
            _ => self.push(self.scalar(ty, start)?),
        }
    }

    fn add_class(&mut self, ty: TypeId, start: u64) -> Option<u64> {
        let class = self.debug.definition_of(ty).ok()??;
        let declared = self.debug.declarations(class).ok()?;
        for base in declared.bases {
            let Placement::At(offset) = base.placement else { return None };
            self.add(base.class, start.checked_add_signed(offset.checked_mul(8)?)?)?;
        }
        for member in declared.members {
            let start = start.checked_add(member.start.0)?;
            match member.width {
                Some(width) => self.push(Scalar { bit_size: width.0, ..self.scalar(member.ty?, start)? })?,
                None => self.add(member.ty?, start)?,
            };
        }
        self.debug.form(self.debug.outline(class).ty).ok()?.class_size()?.checked_mul(8)
    }

    fn add_array(&mut self, element: TypeId, count: u64, start: u64) -> Option<u64> {
        match self.scalar(element, start) {
            Some(scalar) => self.push(Scalar { count: scalar.count.checked_mul(count)?, ..scalar }),
            None => (0..count).try_fold(0u64, |bits, _| bits.checked_add(self.add(element, start.checked_add(bits)?)?)),
        }
    }

    fn scalar(&self, ty: TypeId, bit_offset: u64) -> Option<Scalar> {
        let (kind, size, count) = match self.debug.form(ty).ok()? {
            TypeForm::Bool => (ScalarKind::Integer, 1, 1),
            TypeForm::Integer { size, .. } => (ScalarKind::Integer, size, 1),
            TypeForm::Enum => (ScalarKind::Integer, self.debug.read_enum(ty).ok()?.size?, 1),
            TypeForm::Float { size, extended, complex } => {
                let parts = if complex { 2 } else { 1 };
                (if extended { ScalarKind::Extended } else { ScalarKind::Float }, size / parts, parts)
            }
            TypeForm::Pointer { .. } => (ScalarKind::Pointer, self.word, 1),
            // Members' pointers and vectors are too rare there to be worth their rules.
            _ => return None,
        };
        let type_name = (kind == ScalarKind::Pointer).then(|| self.debug.spelling(ty)).transpose().ok()?;
        Some(Scalar { kind, bit_offset, bit_size: size.checked_mul(8)?, count, type_name })
    }

    fn push(&mut self, scalar: Scalar) -> Option<u64> {
        let bits = scalar.bit_size.checked_mul(scalar.count)?;
        self.scalars.push(scalar);
        (self.scalars.len() <= limits::STANDARD_SCALARS).then_some(bits)
    }
}
