//! Decides once per abbreviation which attributes the scan reads, and how it skips the rest.

use std::hash::BuildHasher;

use gimli::{Abbreviation, Abbreviations, DwAt, DwForm, Encoding, RunTimeEndian};
use rustc_hash::FxBuildHasher;

use super::stride::{Stride, Strides};
use crate::base::error::Parsed;
use crate::base::limits;

/// What an entry means to the scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DieRole {
    Other,
    Function,
    VirtualFunction,
    Member,
    Inheritance,
    TemplateParameter,
    Typedef,
    Enum,
    /// A pointer, qualifier, array or built-in type.
    OtherType,
    ClassDeclaration,
    Class,
    Namespace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Fixed(u8),
    Leb,
    Text,
    /// Bytes after their count, which is that wide; 0 for LEB128.
    Block(u8),
    Indirect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AttributeUse {
    Ignored,
    Name,
    Target,
    /// A size, position or slot, which counts toward the fingerprint.
    Shape(DwAt),
}

/// Skips attributes of fixed size, and then reads one.
#[derive(Clone, Copy)]
struct ReadStep {
    skip: u32,
    width: Width,
    usage: AttributeUse,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub role: DieRole,
    pub tag: gimli::DwTag,
    pub has_children: bool,
    pub name_form: Option<DwForm>,
    /// The form of its type, or for a class of the declaration that it completes.
    pub target_form: Option<DwForm>,
    /// Its part of [`Plans::steps`].
    first_step: u32,
    end_step: u32,
    /// Bytes to skip after the last step.
    tail: u32,
    /// What the values that the abbreviation itself holds add to [`Values::shape`].
    constant_shape: u64,
}

impl Plan {
    pub fn has_local_target(&self) -> bool {
        use gimli::*;
        matches!(self.target_form, Some(DW_FORM_ref4 | DW_FORM_ref_udata | DW_FORM_ref2 | DW_FORM_ref1 | DW_FORM_ref8))
    }
}

/// The raw values of the attributes that were read. For an inline name, its position.
#[derive(Default, Clone, Copy)]
pub struct Values {
    pub name: u64,
    pub target: u64,
    pub shape: u64,
}

/// The plans of one abbreviation table, each made when first met.
pub struct Plans {
    pub abbreviations: Abbreviations,
    encoding: Encoding,
    endian: RunTimeEndian,
    by_code: Vec<Option<Plan>>,
    steps: Vec<ReadStep>,
    pub strides: Strides,
}

pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

impl Plans {
    pub fn new(abbreviations: Abbreviations, encoding: Encoding, endian: RunTimeEndian) -> Self {
        Self { abbreviations, encoding, endian, by_code: Vec::new(), steps: Vec::new(), strides: Strides::default() }
    }

    /// Reads an entry's code. `None` ends a list of children.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8], at: &mut usize) -> Parsed<Option<Plan>> {
        let code = leb(bytes, at).ok_or(CUT_SHORT)? as usize;
        match self.by_code.get(code) {
            Some(Some(plan)) => Ok(Some(*plan)),
            _ if code == 0 => Ok(None),
            _ => self.learn(code).map(Some),
        }
    }

    #[cold]
    fn learn(&mut self, code: usize) -> Parsed<Plan> {
        let abbreviation = self.abbreviations.get(code as u64).filter(|_| code <= limits::ABBREVIATION_CODE);
        let plan = plan(abbreviation.ok_or("an entry has an unknown abbreviation")?, self.encoding, &mut self.steps)?;
        self.by_code.resize(self.by_code.len().max(code + 1), None);
        self.by_code[code] = Some(plan);
        self.strides.set(code, self.stride(&plan).unwrap_or_default());
        Ok(plan)
    }

    fn stride(&self, plan: &Plan) -> Option<Stride> {
        matches!(plan.role, DieRole::Other | DieRole::OtherType | DieRole::Function).then_some(())?;
        let mut len = 1 + u64::from(plan.tail);
        for step in &self.steps[plan.first_step as usize..plan.end_step as usize] {
            let Width::Fixed(width) = step.width else { return None };
            len += u64::from(step.skip) + u64::from(width);
        }
        let is_function = plan.role == DieRole::Function;
        Some(Stride { len: len.try_into().ok()?, depth_change: plan.has_children.into(), is_function })
    }

    /// Moves past an entry's attributes, reading those that the plan wants.
    #[inline(always)]
    pub fn run(&self, plan: &Plan, bytes: &[u8], at: &mut usize) -> Option<Values> {
        let mut values = Values { shape: plan.constant_shape, ..Values::default() };
        for step in &self.steps[plan.first_step as usize..plan.end_step as usize] {
            *at += step.skip as usize;
            let value = self.value(step.width, step.usage, bytes, at)?;
            match step.usage {
                AttributeUse::Ignored => {}
                AttributeUse::Name => values.name = value,
                AttributeUse::Target => values.target = value,
                // A sum, since an abbreviation may hold any of the values itself.
                AttributeUse::Shape(name) => values.shape = values.shape.wrapping_add(mix(name.0.into(), value)),
            }
        }
        *at += plan.tail as usize;
        Some(values)
    }

    #[inline(always)]
    fn value(&self, width: Width, usage: AttributeUse, bytes: &[u8], at: &mut usize) -> Option<u64> {
        let start = *at;
        match width {
            Width::Fixed(len) => self.fixed(len, bytes, at),
            Width::Leb => leb(bytes, at),
            Width::Text => {
                *at += 1 + bytes.get(start..)?.iter().position(|byte| *byte == 0)?;
                Some(start as u64)
            }
            Width::Block(count) => {
                let len = if count == 0 { leb(bytes, at)? } else { self.fixed(count, bytes, at)? };
                let block = bytes.get(*at..)?.get(..len as usize)?;
                *at += block.len();
                Some(if matches!(usage, AttributeUse::Ignored) { 0 } else { FxBuildHasher.hash_one(block) })
            }
            Width::Indirect => self.indirect(usage, bytes, at),
        }
    }

    #[cold]
    fn indirect(&self, usage: AttributeUse, bytes: &[u8], at: &mut usize) -> Option<u64> {
        let width = width(DwForm(leb(bytes, at)? as u16), self.encoding).filter(|width| *width != Width::Indirect)?;
        self.value(width, usage, bytes, at)
    }

    #[inline(always)]
    fn fixed(&self, len: u8, bytes: &[u8], at: &mut usize) -> Option<u64> {
        let field = bytes.get(*at..*at + usize::from(len))?;
        *at += field.len();
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(match (field, self.endian) {
            (&[a, b, c, d], RunTimeEndian::Little) => u32::from_le_bytes([a, b, c, d]).into(),
            (_, RunTimeEndian::Little) => field.iter().rev().fold(0, append),
            (_, RunTimeEndian::Big) => field.iter().fold(0, append),
        })
    }
}

pub const CUT_SHORT: &str = "an entry runs past the end of its unit";

#[inline(always)]
fn leb(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (mut value, mut shift) = (0, 0u32);
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7f).wrapping_shl(shift);
        if byte < 0x80 {
            return Some(value);
        }
        shift = shift.wrapping_add(7);
    }
}

fn role(abbreviation: &Abbreviation) -> DieRole {
    use gimli::*;
    let has = |name| abbreviation.attributes().iter().any(|spec| spec.name() == name);
    match abbreviation.tag() {
        DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type => {
            let is_defined = has(DW_AT_byte_size) && !has(DW_AT_declaration) && !has(DW_AT_signature);
            // Objective-C's runtime places the instance variables, and DWARF has 0 for each.
            if is_defined && !has(DW_AT_APPLE_runtime_class) { DieRole::Class } else { DieRole::ClassDeclaration }
        }
        // Which implicit functions a class lists depends on what its unit uses.
        DW_TAG_subprogram if has(DW_AT_virtuality) && !has(DW_AT_artificial) => DieRole::VirtualFunction,
        DW_TAG_subprogram => DieRole::Function,
        DW_TAG_member if !has(DW_AT_declaration) => DieRole::Member,
        DW_TAG_inheritance => DieRole::Inheritance,
        DW_TAG_template_type_parameter
        | DW_TAG_template_value_parameter
        | DW_TAG_GNU_template_parameter_pack
        | DW_TAG_GNU_template_template_param => DieRole::TemplateParameter,
        DW_TAG_typedef => DieRole::Typedef,
        DW_TAG_enumeration_type => DieRole::Enum,
        DW_TAG_base_type
        | DW_TAG_pointer_type
        | DW_TAG_reference_type
        | DW_TAG_const_type
        | DW_TAG_volatile_type
        | DW_TAG_array_type => DieRole::OtherType,
        DW_TAG_namespace => DieRole::Namespace,
        _ => DieRole::Other,
    }
}

/// A virtual function goes by its symbol, which tells `put(int)` from `put(long)`.
fn naming_attribute(abbreviation: &Abbreviation, role: DieRole) -> DwAt {
    let mut names =
        abbreviation.attributes().iter().map(|spec| spec.name()).filter(|_| role == DieRole::VirtualFunction);
    let symbol = names.find(|name| matches!(*name, gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name));
    symbol.unwrap_or(gimli::DW_AT_name)
}

fn attribute_use(role: DieRole, name: DwAt, naming: DwAt) -> AttributeUse {
    use gimli::*;
    match (role, name) {
        (DieRole::Other | DieRole::Function | DieRole::TemplateParameter, _) => AttributeUse::Ignored,
        _ if name == naming => AttributeUse::Name,
        (DieRole::Class | DieRole::ClassDeclaration, DW_AT_specification | DW_AT_signature) => AttributeUse::Target,
        (DieRole::Member | DieRole::Inheritance | DieRole::Typedef | DieRole::OtherType, DW_AT_type) => {
            AttributeUse::Target
        }
        (_, DW_AT_byte_size | DW_AT_alignment | DW_AT_data_member_location | DW_AT_vtable_elem_location)
        | (_, DW_AT_bit_size | DW_AT_bit_offset | DW_AT_data_bit_offset) => AttributeUse::Shape(name),
        _ => AttributeUse::Ignored,
    }
}

fn plan(abbreviation: &Abbreviation, encoding: Encoding, steps: &mut Vec<ReadStep>) -> Parsed<Plan> {
    let first = steps.len() as u32;
    let mut plan = Plan {
        role: role(abbreviation),
        tag: abbreviation.tag(),
        has_children: abbreviation.has_children(),
        name_form: None,
        target_form: None,
        first_step: first,
        end_step: first,
        tail: 0,
        constant_shape: 0,
    };
    let naming = naming_attribute(abbreviation, plan.role);
    for spec in abbreviation.attributes() {
        let usage = attribute_use(plan.role, spec.name(), naming);
        let width = width(spec.form(), encoding).ok_or("an attribute has an unknown form")?;
        match usage {
            AttributeUse::Name => plan.name_form = Some(spec.form()),
            AttributeUse::Target => plan.target_form = Some(spec.form()),
            _ => {}
        }
        match (usage, width, spec.implicit_const_value()) {
            (AttributeUse::Shape(name), _, Some(value)) => {
                plan.constant_shape = plan.constant_shape.wrapping_add(mix(name.0.into(), value as u64))
            }
            (AttributeUse::Ignored, Width::Fixed(len), _) => plan.tail = plan.tail.saturating_add(len.into()),
            _ => steps.push(ReadStep { skip: std::mem::take(&mut plan.tail), width, usage }),
        }
    }
    plan.end_step = steps.len() as u32;
    Ok(plan)
}

fn width(form: DwForm, encoding: Encoding) -> Option<Width> {
    use gimli::*;
    Some(match form {
        DW_FORM_flag_present | DW_FORM_implicit_const => Width::Fixed(0),
        DW_FORM_data1 | DW_FORM_flag | DW_FORM_ref1 | DW_FORM_strx1 | DW_FORM_addrx1 => Width::Fixed(1),
        DW_FORM_data2 | DW_FORM_ref2 | DW_FORM_strx2 | DW_FORM_addrx2 => Width::Fixed(2),
        DW_FORM_strx3 | DW_FORM_addrx3 => Width::Fixed(3),
        DW_FORM_data4 | DW_FORM_ref4 | DW_FORM_ref_sup4 | DW_FORM_strx4 | DW_FORM_addrx4 => Width::Fixed(4),
        DW_FORM_data8 | DW_FORM_ref8 | DW_FORM_ref_sup8 | DW_FORM_ref_sig8 => Width::Fixed(8),
        DW_FORM_data16 => Width::Fixed(16),
        DW_FORM_addr => Width::Fixed(encoding.address_size),
        DW_FORM_ref_addr if encoding.version == 2 => Width::Fixed(encoding.address_size),
        DW_FORM_ref_addr | DW_FORM_sec_offset | DW_FORM_strp | DW_FORM_line_strp | DW_FORM_strp_sup
        | DW_FORM_GNU_ref_alt | DW_FORM_GNU_strp_alt => Width::Fixed(encoding.format.word_size()),
        DW_FORM_udata
        | DW_FORM_sdata
        | DW_FORM_ref_udata
        | DW_FORM_strx
        | DW_FORM_addrx
        | DW_FORM_loclistx
        | DW_FORM_rnglistx
        | DW_FORM_GNU_str_index
        | DW_FORM_GNU_addr_index => Width::Leb,
        DW_FORM_string => Width::Text,
        DW_FORM_block | DW_FORM_exprloc => Width::Block(0),
        DW_FORM_block1 => Width::Block(1),
        DW_FORM_block2 => Width::Block(2),
        DW_FORM_block4 => Width::Block(4),
        DW_FORM_indirect => Width::Indirect,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENCODING: Encoding = Encoding { format: gimli::Format::Dwarf32, version: 5, address_size: 8 };

    /// Two kinds of `DW_TAG_member`, with a line (`data2`), an inline name, a type (`ref4`) and an offset.
    /// The first stores its offset as `data1`; the second has it as an `implicit_const` of 8.
    const MEMBERS: &[u8] = &[
        1, 0x0d, 0, 0x3b, 0x05, 0x03, 0x08, 0x49, 0x13, 0x38, 0x0b, 0, 0, //
        2, 0x0d, 0, 0x3b, 0x05, 0x03, 0x08, 0x49, 0x13, 0x38, 0x21, 8, 0, 0, 0,
    ];

    /// The values of an entry that fills the bytes.
    fn read(entry: &[u8]) -> Option<Values> {
        let table = gimli::DebugAbbrev::new(MEMBERS, gimli::LittleEndian).abbreviations(gimli::DebugAbbrevOffset(0));
        let (mut plans, mut at) = (Plans::new(table.unwrap(), ENCODING, RunTimeEndian::Little), 0);
        let plan = plans.next(entry, &mut at).unwrap().unwrap();
        assert_eq!(plan.role, DieRole::Member);
        plans.run(&plan, entry, &mut at).filter(|_| at == entry.len())
    }

    #[test]
    fn leb_reads_the_standards_examples() {
        assert_eq!(leb(&[0x7f], &mut 0), Some(127));
        assert_eq!(leb(&[0x80, 1], &mut 0), Some(128));
        assert_eq!(leb(&[0xb9, 100], &mut 0), Some(12857));
        assert_eq!(leb(&[0x80], &mut 0), None);
    }

    #[test]
    fn a_plan_finds_the_name_and_the_type() {
        let values = read(&[1, 9, 0, b'x', 0, 0x34, 0x12, 0, 0, 8]).unwrap();
        assert_eq!((values.name, values.target), (3, 0x1234));
        assert!(read(&[1, 9, 0, b'x', 0, 0x34, 0x12]).is_none());
    }

    #[test]
    fn the_shape_follows_the_offset_however_it_is_stored_and_not_the_line() {
        let shape = |entry: &[u8]| read(entry).unwrap().shape;
        assert_eq!(shape(&[1, 9, 0, 0, 1, 0, 0, 0, 8]), shape(&[2, 7, 0, 0, 1, 0, 0, 0]));
        assert_ne!(shape(&[1, 9, 0, 0, 1, 0, 0, 0, 8]), shape(&[1, 9, 0, 0, 1, 0, 0, 0, 4]));
    }
}
