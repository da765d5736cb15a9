//! Decides once per abbreviation which attributes the scan reads, and how it skips the rest.

use std::hash::BuildHasher;

use gimli::{Abbreviation, Abbreviations, DwAt, DwForm, Encoding};
use rustc_hash::FxBuildHasher;

use crate::error::Parsed;
use crate::limits;

/// What an entry means to the scan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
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
enum Field {
    Ignored,
    Name,
    Target,
    /// A size, position or slot, which counts toward the fingerprint.
    Shape(DwAt),
}

#[derive(Clone, Copy)]
struct Step {
    skip: u32,
    width: Width,
    field: Field,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub role: Role,
    pub tag: gimli::DwTag,
    pub has_children: bool,
    pub name_form: Option<DwForm>,
    /// The form of its type, or for a class of the declaration that it completes.
    pub target_form: Option<DwForm>,
    steps: (u32, u32),
    tail: u32,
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
    big_endian: bool,
    by_code: Vec<Option<Plan>>,
    steps: Vec<Step>,
}

pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

impl Plans {
    pub fn new(abbreviations: Abbreviations, encoding: Encoding, big_endian: bool) -> Self {
        Self { abbreviations, encoding, big_endian, by_code: Vec::new(), steps: Vec::new() }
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
        Ok(plan)
    }

    /// Moves past an entry's attributes, reading those that the plan wants.
    #[inline(always)]
    pub fn run(&self, plan: &Plan, bytes: &[u8], at: &mut usize) -> Option<Values> {
        let mut values = Values { shape: plan.constant_shape, ..Values::default() };
        for step in &self.steps[plan.steps.0 as usize..plan.steps.1 as usize] {
            *at += step.skip as usize;
            let value = self.value(step.width, step.field != Field::Ignored, bytes, at)?;
            match step.field {
                Field::Ignored => {}
                Field::Name => values.name = value,
                Field::Target => values.target = value,
                // A sum, since an abbreviation may hold any of the values itself.
                Field::Shape(name) => values.shape = values.shape.wrapping_add(mix(name.0.into(), value)),
            }
        }
        *at += plan.tail as usize;
        Some(values)
    }

    #[inline(always)]
    fn value(&self, width: Width, is_wanted: bool, bytes: &[u8], at: &mut usize) -> Option<u64> {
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
                Some(if is_wanted { FxBuildHasher.hash_one(block) } else { 0 })
            }
            Width::Indirect => self.indirect(bytes, at),
        }
    }

    #[cold]
    fn indirect(&self, bytes: &[u8], at: &mut usize) -> Option<u64> {
        let width = width(DwForm(leb(bytes, at)? as u16), self.encoding).filter(|width| *width != Width::Indirect)?;
        self.value(width, true, bytes, at)
    }

    #[inline(always)]
    fn fixed(&self, len: u8, bytes: &[u8], at: &mut usize) -> Option<u64> {
        let field = bytes.get(*at..*at + usize::from(len))?;
        *at += field.len();
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(match (field, self.big_endian) {
            (&[a, b, c, d], false) => u32::from_le_bytes([a, b, c, d]).into(),
            (_, false) => field.iter().rev().fold(0, append),
            (_, true) => field.iter().fold(0, append),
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

fn role(abbreviation: &Abbreviation) -> Role {
    use gimli::*;
    let has = |name| abbreviation.attributes().iter().any(|spec| spec.name() == name);
    match abbreviation.tag() {
        DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type => {
            let is_defined = has(DW_AT_byte_size) && !has(DW_AT_declaration) && !has(DW_AT_signature);
            if is_defined { Role::Class } else { Role::ClassDeclaration }
        }
        // Which implicit functions a class lists depends on what its unit uses.
        DW_TAG_subprogram if has(DW_AT_virtuality) && !has(DW_AT_artificial) => Role::VirtualFunction,
        DW_TAG_subprogram => Role::Function,
        DW_TAG_member if !has(DW_AT_declaration) => Role::Member,
        DW_TAG_inheritance => Role::Inheritance,
        DW_TAG_template_type_parameter
        | DW_TAG_template_value_parameter
        | DW_TAG_GNU_template_parameter_pack
        | DW_TAG_GNU_template_template_param => Role::TemplateParameter,
        DW_TAG_typedef => Role::Typedef,
        DW_TAG_enumeration_type => Role::Enum,
        DW_TAG_base_type
        | DW_TAG_pointer_type
        | DW_TAG_reference_type
        | DW_TAG_const_type
        | DW_TAG_volatile_type
        | DW_TAG_array_type => Role::OtherType,
        DW_TAG_namespace => Role::Namespace,
        _ => Role::Other,
    }
}

fn field(role: Role, name: DwAt) -> Field {
    use gimli::*;
    match (role, name) {
        (Role::Other | Role::Function | Role::TemplateParameter, _) => Field::Ignored,
        (_, DW_AT_name) => Field::Name,
        (Role::Class | Role::ClassDeclaration, DW_AT_specification | DW_AT_signature) => Field::Target,
        (Role::Member | Role::Inheritance | Role::Typedef | Role::OtherType, DW_AT_type) => Field::Target,
        (_, DW_AT_byte_size | DW_AT_alignment | DW_AT_data_member_location | DW_AT_vtable_elem_location)
        | (_, DW_AT_bit_size | DW_AT_bit_offset | DW_AT_data_bit_offset) => Field::Shape(name),
        _ => Field::Ignored,
    }
}

fn plan(abbreviation: &Abbreviation, encoding: Encoding, steps: &mut Vec<Step>) -> Parsed<Plan> {
    let first = steps.len() as u32;
    let mut plan = Plan {
        role: role(abbreviation),
        tag: abbreviation.tag(),
        has_children: abbreviation.has_children(),
        name_form: None,
        target_form: None,
        steps: (first, first),
        tail: 0,
        constant_shape: 0,
    };
    for spec in abbreviation.attributes() {
        let (field, width) =
            (field(plan.role, spec.name()), width(spec.form(), encoding).ok_or("an attribute has an unknown form")?);
        match field {
            Field::Name => plan.name_form = Some(spec.form()),
            Field::Target => plan.target_form = Some(spec.form()),
            _ => {}
        }
        match (field, width, spec.implicit_const_value()) {
            (Field::Shape(name), _, Some(value)) => {
                plan.constant_shape = plan.constant_shape.wrapping_add(mix(name.0.into(), value as u64))
            }
            (Field::Ignored, Width::Fixed(len), _) => plan.tail = plan.tail.saturating_add(len.into()),
            _ => steps.push(Step { skip: std::mem::take(&mut plan.tail), width, field }),
        }
    }
    plan.steps.1 = steps.len() as u32;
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
