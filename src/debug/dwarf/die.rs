//! One entry, with its attributes read when asked for.

use std::borrow::Cow;

use gimli::{Abbreviation, AttributeValue, DwAt, DwTag};

use super::file::DwarfFile;
use super::unit::{MISSING_SUPPLEMENT, Offset, Unit, UnitBody};
use super::{ClassId, DieId, Dwarf, Value};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{Compiler, DebugInfo};
use crate::names::printable;

#[derive(Clone, Copy)]
pub struct Die<'d> {
    pub id: DieId,
    pub(super) dwarf: &'d Dwarf,
    pub(super) unit: &'d Unit,
    pub(super) body: &'d UnitBody,
    abbreviation: &'d Abbreviation,
    attributes: Offset,
}

impl Dwarf {
    pub fn die(&self, id: DieId) -> Parsed<Die<'_>> {
        Ok(self.entry(id)?.ok_or("a reference leads to no entry")?)
    }

    pub fn class_die(&self, class: ClassId) -> Parsed<Die<'_>> {
        self.type_die(self.outline(class).ty)
    }

    /// `None` at the end of a list of children.
    fn entry(&self, id: DieId) -> Parsed<Option<Die<'_>>> {
        let unit = self.unit(id.unit);
        let body = self.body(unit)?;
        let mut entries = unit.entries_at(body, id.offset)?;
        let abbreviation = entries.read_abbreviation()?;
        let attributes = entries.next_offset().0 as Offset;
        Ok(abbreviation.map(|abbreviation| Die { id, dwarf: self, unit, body, abbreviation, attributes }))
    }

    fn die_in_section(&self, file: &DwarfFile, offset: usize) -> Parsed<Die<'_>> {
        let key = (file.key, file.info_section().ok_or("a reference leads to a missing section")?);
        let found = self.scan_until(|index| {
            let units = index.by_section.get(&key)?;
            units.get(units.partition_point(|(_, end, _)| *end <= offset)).copied()
        });
        let (start, _, unit) =
            found.filter(|(start, ..)| *start <= offset).ok_or("a reference leads to no readable unit")?;
        self.die(DieId { unit, offset: (offset - start) as Offset })
    }
}

impl<'d> Die<'d> {
    pub fn tag(self) -> DwTag {
        self.abbreviation.tag()
    }

    /// The access of a member of `class`.
    pub fn access_in(self, class: Self) -> gimli::DwAccess {
        match self.number(gimli::DW_AT_accessibility) {
            Some(access) => gimli::DwAccess(access as u8),
            None if class.tag() == gimli::DW_TAG_class_type && class.unit.header.encoding.version > 2 => {
                gimli::DW_ACCESS_private
            }
            None => gimli::DW_ACCESS_public,
        }
    }

    pub fn is_class(self) -> bool {
        matches!(self.tag(), gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type)
    }

    pub fn attribute(self, name: DwAt) -> Option<Value<'d>> {
        let specs = self.abbreviation.attributes();
        let index = specs.iter().position(|spec| spec.name() == name)?;
        let mut entries = self.unit.entries_at(self.body, self.attributes).ok()?;
        entries.skip_attributes(&specs[..index]).ok()?;
        let attribute = entries.read_attribute(specs[index]).ok()?;
        // Before DWARF 4, gimli takes a four-byte member location for a list's offset.
        Some(match attribute.raw_value() {
            AttributeValue::SecOffset(offset) if name == gimli::DW_AT_data_member_location => {
                AttributeValue::Udata(offset as u64)
            }
            value => value,
        })
    }

    pub fn flag(self, name: DwAt) -> bool {
        matches!(self.attribute(name), Some(AttributeValue::Flag(true)))
    }

    pub fn number(self, name: DwAt) -> Option<u64> {
        self.attribute(name)?.udata_value()
    }

    pub fn text(self, name: DwAt) -> Parsed<Option<Cow<'d, str>>> {
        self.attribute(name).map(|value| self.unit.string(value).map(printable)).transpose()
    }

    pub fn name(self) -> Parsed<Option<Cow<'d, str>>> {
        self.text(gimli::DW_AT_name)
    }

    pub fn linkage_name(self) -> Parsed<Option<Cow<'d, str>>> {
        Ok(self.text(gimli::DW_AT_linkage_name)?.or(self.text(gimli::DW_AT_MIPS_linkage_name)?))
    }

    pub fn reference(self, name: DwAt) -> Parsed<Option<Self>> {
        let (dwarf, file) = (self.dwarf, self.unit.file());
        Ok(Some(match self.attribute(name) {
            None => return Ok(None),
            Some(AttributeValue::UnitRef(offset)) => self.sibling_at(Offset::try_from(offset.0).unwrap_or(0))?,
            Some(AttributeValue::DebugInfoRef(offset)) => dwarf.die_in_section(file, offset.0)?,
            Some(AttributeValue::DebugInfoRefSup(offset)) => {
                dwarf.die_in_section(file.supplement.as_ref().ok_or(MISSING_SUPPLEMENT)?, offset.0)?
            }
            Some(AttributeValue::DebugTypesRef(signature)) => dwarf.die(
                dwarf
                    .scan_until(|index| index.by_signature.get(&signature.0).copied())
                    .ok_or("a type unit is missing")?,
            )?,
            Some(_) => return Err("an attribute is no reference".into()),
        }))
    }

    /// Another entry of the same unit.
    pub(super) fn sibling_at(self, offset: Offset) -> Parsed<Self> {
        self.dwarf.die(DieId { offset, ..self.id })
    }

    /// Its type, past any stub for a type unit. `None` is `void`.
    pub fn ty(self) -> Parsed<Option<Self>> {
        self.reference(gimli::DW_AT_type)?.map(Self::past_stub).transpose()
    }

    pub(super) fn past_stub(self) -> Parsed<Self> {
        Ok(self.reference(gimli::DW_AT_signature)?.unwrap_or(self))
    }

    /// The entry that this one completes or is a copy of.
    pub fn origin(self) -> Parsed<Option<Self>> {
        Ok(self.reference(gimli::DW_AT_abstract_origin)?.or(self.reference(gimli::DW_AT_specification)?))
    }

    /// The declaration that a definition or an inlined copy stands for, or itself.
    pub fn declaration(self) -> Parsed<Self> {
        let mut die = self;
        for _ in 0..limits::DECLARATION_LINKS {
            match die.origin()? {
                Some(next) => die = next,
                None => return Ok(die),
            }
        }
        Err("declarations refer to each other in a cycle".into())
    }

    /// The namespace, class or function around it. The scan notes a function only if it holds types.
    pub fn parent(self) -> Parsed<Option<Self>> {
        self.body.scope_of(self.id.offset).map(|offset| self.sibling_at(offset)?.past_stub()).transpose()
    }

    /// Which class it defines, if it is a definition.
    pub fn class_id(self) -> Option<ClassId> {
        let classes = &self.body.classes;
        classes.binary_search_by_key(&self.id.offset, |(offset, _)| *offset).ok().map(|at| classes[at].1)
    }

    /// The value of an enumerator or of a template's argument.
    pub fn constant_value(self) -> Option<i128> {
        match self.attribute(gimli::DW_AT_const_value)? {
            AttributeValue::Sdata(value) => Some(value.into()),
            other => other.udata_value().map(i128::from),
        }
    }

    /// Its children, with those of each pack in its place.
    pub fn unpacked_children(self, pack: DwTag) -> Parsed<Vec<Self>> {
        let mut all = Vec::new();
        for child in self.children()? {
            all.extend(if child.tag() == pack { child.children()? } else { vec![child] });
        }
        Ok(all)
    }

    /// A type unit states only its language, and a unit of dwz not even that. C++'s rules serve for C too.
    pub fn compiler(self) -> Compiler {
        let (facts, dwarf) = (&self.unit.facts, self.dwarf);
        let for_cpp = || if facts.is_c() { None } else { dwarf.scan_until(|index| index.cpp_compiler) };
        facts.compiler.or_else(for_cpp).or_else(|| dwarf.scan_until(|index| index.c_compiler)).unwrap_or_default()
    }

    pub fn children(self) -> Parsed<Vec<Self>> {
        let mut children = Vec::new();
        let mut entries = self.unit.entries_at(self.body, self.attributes)?;
        entries.skip_attributes(self.abbreviation.attributes())?;
        while self.abbreviation.has_children() && entries.next_depth() >= 0 {
            let (offset, depth) = (entries.next_offset().0 as Offset, entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else { continue };
            let child = Self {
                id: DieId { offset, ..self.id },
                abbreviation,
                attributes: entries.next_offset().0 as Offset,
                ..self
            };
            match child.next_sibling().filter(|_| depth == 0) {
                Some(next) => entries = self.unit.entries_at(self.body, next)?,
                None => entries.skip_attributes(abbreviation.attributes())?,
            }
            if depth == 0 {
                children.push(child);
            }
        }
        Ok(children)
    }

    /// Where the entry after its children is, if the scan or the compiler noted that.
    fn next_sibling(self) -> Option<Offset> {
        if self.is_class() && self.abbreviation.has_children() {
            let scopes = &self.body.scopes;
            return scopes.binary_search_by_key(&self.id.offset, |scope| scope.start).ok().map(|at| scopes[at].end);
        }
        match self.attribute(gimli::DW_AT_sibling)? {
            AttributeValue::UnitRef(next) => Offset::try_from(next.0).ok().filter(|next| *next > self.attributes),
            _ => None,
        }
    }

    /// Where a function's code starts.
    pub fn low_pc(self) -> Option<u64> {
        match self.attribute(gimli::DW_AT_low_pc).filter(|_| self.unit.file().has_linked_addresses)? {
            AttributeValue::Addr(address) => Some(address),
            AttributeValue::DebugAddrIndex(index) => self.indexed_address(index),
            _ => None,
        }
    }

    /// An entry of `.debug_addr`, which for a split unit stays in the binary.
    pub(super) fn indexed_address(self, index: gimli::DebugAddrIndex) -> Option<u64> {
        let owner = self.unit.skeleton.map_or(self.unit, |skeleton| self.dwarf.unit(skeleton));
        let table = gimli::DebugAddr::from(owner.file().slice(owner.file().bytes("addr").ok()?));
        table.get_address(owner.header.encoding.address_size, gimli::DebugAddrBase(owner.facts.addr_base), index).ok()
    }
}
