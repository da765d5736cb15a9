//! How much room a member's type takes.

use super::types::{is_alias, too_deep};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::dwarf::Die;

/// A member's type, without its array bounds.
pub enum Element<'d> {
    Scalar {
        size: u64,
        align: u64,
        is_reference: bool,
    },
    Class(Die<'d>),
    /// Of a kind that we do not know. Its bytes are opaque.
    Unread,
}

pub struct Measure<'d> {
    pub element: Element<'d>,
    /// How many elements, if it is an array. A flexible one has none.
    pub count: Option<u64>,
    /// What a typedef sets, which may be less than the element's own.
    pub align: Option<u64>,
    pub is_atomic: bool,
}

/// What lies between a member and the class or scalar that it is made of.
#[derive(Default)]
struct Wrapping {
    count: Option<u64>,
    /// The elements of a SIMD vector, which is padded to a power of two.
    lanes: Option<u64>,
    align: Option<u64>,
    is_atomic: bool,
}

impl<'d> Die<'d> {
    /// The class that a member or a base holds in place, alone or in an array.
    pub fn held_class(self) -> Parsed<Option<Self>> {
        Ok(if let Element::Class(class) = self.measure()?.element { Some(class) } else { None })
    }

    pub fn measure(self) -> Parsed<Measure<'d>> {
        let (mut ty, mut wrapping) = (self, Wrapping::default());
        for _ in 0..limits::TYPE_DEPTH {
            ty = ty.ty()?.ok_or("a member has no type")?;
            if ty.is_class() {
                return Ok(wrapping.around(Element::Class(ty)));
            }
            if is_unread_type(ty.tag()) {
                return Ok(wrapping.around(Element::Unread));
            }
            wrapping.align = wrapping.align.or(ty.alignment()?);
            match ty.scalar_size()? {
                Some(size) => return Ok(wrapping.around(ty.scalar(size, &wrapping))),
                None => wrapping.add(ty)?,
            }
        }
        Err(too_deep())
    }

    /// `None` for a type that takes its size from another.
    fn scalar_size(self) -> Parsed<Option<u64>> {
        use gimli::*;
        let (stated, word) = (self.number(DW_AT_byte_size), self.unit.file().machine.pointer_size());
        Ok(match self.tag() {
            tag if is_alias(tag) || tag == DW_TAG_array_type => None,
            DW_TAG_enumeration_type => stated,
            DW_TAG_base_type => Some(stated.ok_or("a type has no size")?),
            DW_TAG_ptr_to_member_type => {
                let is_to_function = self.bare_type()?.is_some_and(|pointee| pointee.tag() == DW_TAG_subroutine_type);
                Some(if is_to_function { 2 * word } else { word })
            }
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type | DW_TAG_unspecified_type => {
                Some(stated.unwrap_or(word))
            }
            _ => return Err("a member's type is no type".into()),
        })
    }

    fn scalar(self, element_size: u64, wrapping: &Wrapping) -> Element<'d> {
        let (machine, size) = (self.unit.file().machine, element_size.saturating_mul(wrapping.lanes.unwrap_or(1)));
        let align = match self.tag() {
            _ if wrapping.lanes.is_some() => machine.vector_align(size),
            _ if wrapping.is_atomic && size.is_power_of_two() => size.min(16),
            gimli::DW_TAG_ptr_to_member_type => machine.scalar_align(machine.pointer_size()),
            _ if size > 8 && self.is_bit_precise() => machine.bit_precise_align(),
            _ if self.is_complex() => machine.scalar_align(size / 2),
            _ => machine.scalar_align(size),
        };
        let is_reference = matches!(self.tag(), gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type);
        Element::Scalar { size, align, is_reference }
    }

    /// Only its name tells `_BitInt(128)` from `__int128`.
    fn is_bit_precise(self) -> bool {
        self.name().is_ok_and(|name| name.is_some_and(|name| name.contains("_BitInt")))
    }

    /// Both compilers give complex integers the first of the vendors' codes.
    pub fn is_complex(self) -> bool {
        let encoding = self.number(gimli::DW_AT_encoding).map(|code| gimli::DwAte(code as u8));
        matches!(encoding, Some(gimli::DW_ATE_complex_float | gimli::DW_ATE_lo_user))
    }
}

/// The types of other languages, and those that vendors add. A reference to any other entry is damage.
fn is_unread_type(tag: gimli::DwTag) -> bool {
    use gimli::*;
    let of_other_languages = [
        DW_TAG_string_type,
        DW_TAG_set_type,
        DW_TAG_subrange_type,
        DW_TAG_file_type,
        DW_TAG_packed_type,
        DW_TAG_shared_type,
        DW_TAG_interface_type,
        DW_TAG_coarray_type,
        DW_TAG_dynamic_type,
        DW_TAG_immutable_type,
    ];
    of_other_languages.contains(&tag) || tag >= DW_TAG_lo_user && !is_alias(tag)
}

impl Wrapping {
    fn around<'d>(&self, element: Element<'d>) -> Measure<'d> {
        Measure { element, count: self.count, align: self.align, is_atomic: self.is_atomic }
    }

    fn add(&mut self, ty: Die) -> Parsed<()> {
        self.is_atomic |= ty.tag() == gimli::DW_TAG_atomic_type;
        if ty.tag() != gimli::DW_TAG_array_type {
            return Ok(());
        }
        let elements = ty.bounds()?.into_iter().fold(1, |all: u64, bound| all.saturating_mul(bound.unwrap_or(0)));
        match ty.flag(gimli::DW_AT_GNU_vector) {
            true => self.lanes = Some(elements.min(limits::VECTOR_LANES).next_power_of_two()),
            false => self.count = Some(self.count.unwrap_or(1).saturating_mul(elements)),
        }
        Ok(())
    }
}
