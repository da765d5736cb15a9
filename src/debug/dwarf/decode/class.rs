//! Decodes one class definition.

use std::sync::Arc;

use gimli::{AttributeValue, Operation};

use super::measure::Element;
use super::types::Typedefs;
use super::{pod, rust};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::{
    Bits, ClassId, Compiler, Details, Dialect, Makeup, MethodDetails, Placement, StatedBase, StatedClass, StatedField,
    StatedType, StaticField, TypeId, VirtualMethod, bounded_size, total_size,
};
use crate::debug::dwarf::{Die, DieId, Dwarf};
use crate::loader::{Architecture, Machine, Platform};
use crate::model::{ClassKind, FactSources};
use crate::symbols::itanium::NameKind;

/// The entries whose names and types are spelled only if someone asks.
#[derive(Default)]
struct Unspelled {
    fields: Vec<DieId>,
    statics: Vec<DieId>,
    methods: Vec<DieId>,
}

impl Dwarf {
    pub fn stated_class(self: Arc<Self>, id: ClassId) -> Parsed<StatedClass<TypeId>> {
        let die = self.class_die(id)?;
        let children = die.children()?;
        let variants = rust::variants(&children)?;
        let mut class =
            StatedClass::named(die.qualified_name()?, FactSources::DEBUG_INFO, die.unit.file().machine.pointer_size());
        class.kind = Some(match die.tag() {
            _ if variants.is_some() => ClassKind::Union,
            gimli::DW_TAG_union_type => ClassKind::Union,
            gimli::DW_TAG_class_type => ClassKind::Class,
            _ => ClassKind::Struct,
        });
        class.size = Some(bounded_size(die.number(gimli::DW_AT_byte_size).ok_or("its size is not a constant")?)?);
        class.stated_align = die.alignment()?.filter(|_| !die.is_temporary_in_frame());
        class.word_align = die.unit.file().machine.scalar_align(class.word);
        class.compiler = die.compiler();
        class.dialect = dialect(die.unit.file().machine);
        class.pod = match class.dialect {
            Dialect::AppleArm64 => pod::by_cxx11_declaration(die, &children)?,
            _ => pod::by_declaration(die, &children)?,
        };
        let mut unspelled = Unspelled::default();
        let tag = rust::tag_of_variant(die)?;
        for child in tag.into_iter().chain(variants.unwrap_or(children)) {
            match child.tag() {
                gimli::DW_TAG_inheritance => {
                    let base = child.bare_type()?.filter(|base| base.is_class()).ok_or("a base is no class")?;
                    class.bases.push(StatedBase { class: base.id.into(), placement: placement(child)? });
                }
                // clang 21 and later describe the vtable with an artificial variable.
                gimli::DW_TAG_variable | gimli::DW_TAG_member if is_artificial_static(child) => {}
                gimli::DW_TAG_variable => unspelled.statics.push(child.id),
                gimli::DW_TAG_member if child.flag(gimli::DW_AT_declaration) => unspelled.statics.push(child.id),
                gimli::DW_TAG_member if is_vptr(child)? => class.has_own_vptr = true,
                gimli::DW_TAG_member => {
                    class.fields.push(field(child)?);
                    unspelled.fields.push(child.id);
                }
                gimli::DW_TAG_subprogram => {
                    if let Some(method) = virtual_method(child)? {
                        class.methods.push(method);
                        unspelled.methods.push(child.id);
                    }
                }
                _ => {}
            }
        }
        if class.compiler == Compiler::Rustc {
            rust::correct_fields(&mut class, &self)?;
        }
        let (dwarf, unspelled) = (self.clone(), Arc::new(unspelled));
        class.defer_makeup({
            let unspelled = unspelled.clone();
            move || dwarf.makeup(&unspelled)
        });
        let id = die.id;
        let warn = {
            let (dwarf, name) = (self.clone(), class.name.clone());
            move |damage: &Damage| dwarf.diagnostics.warn(dwarf.unit_path(id.unit), format!("class {name}: {damage}"))
        };
        class.defer_details({
            let (dwarf, unspelled, warn) = (self.clone(), unspelled.clone(), warn.clone());
            move || dwarf.details(&unspelled).inspect_err(warn)
        });
        let dwarf = self.clone();
        class.defer_method_details(move || dwarf.method_details(&unspelled).inspect_err(warn));
        let dwarf = self.clone();
        class.defer_source(move || dwarf.die(id).ok()?.source());
        Ok(class)
    }

    fn makeup(&self, unspelled: &Unspelled) -> Parsed<Makeup> {
        Ok(Makeup {
            fields: unspelled.fields.iter().map(|id| self.die(*id)?.field_makeup()).collect::<Parsed<_>>()?,
            methods: unspelled.methods.iter().map(|id| self.die(*id)?.primitive_prototype()).collect::<Parsed<_>>()?,
        })
    }

    fn details(&self, unspelled: &Unspelled) -> Parsed<Details> {
        let mut details = Details::default();
        for &id in &unspelled.fields {
            let die = self.die(id)?;
            details.field_types.push(die.type_spelling(Typedefs::Kept)?);
            details.resolved_field_types.push(die.type_spelling(Typedefs::Resolved)?.type_name());
        }
        for &id in &unspelled.statics {
            let die = self.die(id)?;
            details.statics.push(StaticField {
                name: die.name()?.unwrap_or_default().into_owned(),
                ty: die.type_spelling(Typedefs::Kept)?,
            });
        }
        Ok(details)
    }

    fn method_details(&self, unspelled: &Unspelled) -> Parsed<Vec<MethodDetails>> {
        let details = |id: &DieId| {
            let die = self.die(*id)?;
            let returns = die.type_spelling(Typedefs::Resolved)?.type_name();
            let result_class = pointed_class(die)?.map(Die::qualified_name).transpose()?;
            Ok(MethodDetails { signature: die.signature()?, returns, result_class })
        };
        unspelled.methods.iter().map(details).collect()
    }
}

fn dialect(machine: Machine) -> Dialect {
    match (machine.platform, machine.architecture) {
        (Platform::MinGw, _) => Dialect::MinGw,
        (Platform::Apple, Architecture::Aarch64) => Dialect::AppleArm64,
        _ => Dialect::Itanium,
    }
}

fn pointed_class(function: Die) -> Parsed<Option<Die>> {
    let pointer = function.bare_type()?.filter(|result| !result.is_class());
    Ok(pointer.map(Die::bare_type).transpose()?.flatten().filter(|pointee| pointee.is_class()))
}

fn is_artificial_static(child: Die) -> bool {
    let is_static = child.tag() == gimli::DW_TAG_variable || child.flag(gimli::DW_AT_declaration);
    is_static && child.flag(gimli::DW_AT_artificial)
}

pub fn is_vptr(member: Die) -> Parsed<bool> {
    Ok(member.flag(gimli::DW_AT_artificial) && member.name()?.is_some_and(|name| name.starts_with("_vptr")))
}

/// The one constant in a location or slot, whether it stands alone or in an expression.
pub fn constant(die: Die, name: gimli::DwAt) -> Parsed<Option<u64>> {
    let mut operations = match die.attribute(name) {
        None => return Ok(None),
        Some(AttributeValue::Block(bytes) | AttributeValue::Exprloc(gimli::Expression(bytes))) => {
            gimli::Expression(bytes).operations(die.unit.header.encoding)
        }
        Some(value) => return Ok(Some(bounded_size(value.udata_value().ok_or("a position is no constant")?)?)),
    };
    while let Some(operation) = operations.next()? {
        match operation {
            Operation::UnsignedConstant { value } | Operation::PlusConstant { value } => {
                return bounded_size(value).map(Some);
            }
            Operation::SignedConstant { value } => return bounded_size(value.unsigned_abs()).map(Some),
            _ => {}
        }
    }
    Err("a position is no constant".into())
}

pub fn is_virtual(die: Die) -> bool {
    die.number(gimli::DW_AT_virtuality).is_some_and(|virtuality| virtuality != 0)
}

pub fn placement(inheritance: Die) -> Parsed<Placement> {
    let number = constant(inheritance, gimli::DW_AT_data_member_location)?.unwrap_or(0) as i64;
    // The expression of a virtual base reads the word that far below the address point.
    Ok(if is_virtual(inheritance) { Placement::Virtual { vtable_offset: -number } } else { Placement::At(number) })
}

pub fn field(member: Die) -> Parsed<StatedField<TypeId>> {
    let measure = member.measure()?;
    let (ty, element_size) = match measure.element {
        Element::Scalar { size, align, is_reference } => (StatedType::Scalar { align, is_reference }, Some(size)),
        Element::Unread => (StatedType::Scalar { align: 1, is_reference: false }, None),
        Element::Class(class) => (StatedType::Class(class.id.into()), None),
    };
    let size = total_size(element_size, measure.count)?;
    let width = member.number(gimli::DW_AT_bit_size).map(bounded_size).transpose()?;
    Ok(StatedField {
        name: member.name()?.unwrap_or_default().into_owned(),
        start: first_bit(member, width, size)?,
        // clang counts the padding of a field that is wider than its type, and g++ does not.
        width: width.map(|width| Bits(width.min(8 * size.unwrap_or(width)))),
        size,
        ty,
        count: measure.count,
        element_size,
        is_atomic: measure.is_atomic,
        stated_align: member.alignment()?.or(measure.align),
    })
}

fn first_bit(member: Die, width: Option<u64>, type_size: Option<u64>) -> Parsed<Bits> {
    let location = Bits::of_bytes(constant(member, gimli::DW_AT_data_member_location)?.unwrap_or(0));
    if let Some(bits) = member.number(gimli::DW_AT_data_bit_offset) {
        return Ok(Bits(bounded_size(bits)?));
    }
    let (Some(width), Some(from_top)) = (width, member.attribute(gimli::DW_AT_bit_offset)) else { return Ok(location) };

    // The form before DWARF 4 counts from the most significant bit of a storage unit, and can be negative.
    let from_top = match from_top {
        AttributeValue::Sdata(bits) => bits,
        other => other.udata_value().unwrap_or(0) as i64,
    };
    let unit_bits = 8 * bounded_size(member.number(gimli::DW_AT_byte_size).or(type_size).unwrap_or(0))? as i64;
    let within = match member.unit.file().machine.big_endian {
        true => from_top,
        false => (unit_bits - width as i64).saturating_sub(from_top),
    };
    Ok(Bits(bounded_size(location.0.checked_add_signed(within).ok_or("a bitfield starts before its class")?)?))
}

fn virtual_method(function: Die) -> Parsed<Option<VirtualMethod>> {
    if !is_virtual(function) {
        return Ok(None);
    }
    let name = function.name()?.unwrap_or_default();
    let is_destructor = name.starts_with('~');
    // g++ lists covariant thunks as members.
    if !is_destructor
        && (function.flag(gimli::DW_AT_artificial) && !name.starts_with("operator") || NameKind::of(&name).is_thunk())
    {
        return Ok(None);
    }
    // A destructor's location is missing in g++, and 0 in clang.
    let slot = if is_destructor { None } else { constant(function, gimli::DW_AT_vtable_elem_location)? };
    if let Some(slot) = slot.filter(|slot| *slot >= limits::TABLE_ENTRIES as u64) {
        return Err(Damage::past_limit("slots", slot, limits::TABLE_ENTRIES));
    }
    Ok(Some(VirtualMethod {
        slot: slot.map(|slot| slot as usize),
        is_destructor,
        is_implicit: function.flag(gimli::DW_AT_artificial),
        is_pure: function.number(gimli::DW_AT_virtuality) == Some(gimli::DW_VIRTUALITY_pure_virtual.0.into()),
        is_deleted: function.flag(gimli::DW_AT_deleted),
    }))
}
