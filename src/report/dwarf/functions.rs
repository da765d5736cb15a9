//! The entries for virtual functions and constructors: a declaration in the class, and a definition with `this`.

use std::collections::BTreeMap;

use gimli::write::{
    Address, AttributeValue, EndianVec, Expression, LineProgram, LineString, Location, LocationList, Range, RangeList,
    UnitEntryId, Writer,
};
use gimli::{LineEncoding, Register};

use super::DebugFile;
use super::types::UnitDraft;
use crate::model::machine::{Architecture, Machine};
use crate::model::mirror::{Mirror, PrimitivePrototype};
use crate::model::{Class, Entry, SlotRole, SlotState};
use crate::names;

/// A member function of one class.
struct OwnFunction<'a> {
    name: String,
    symbol: Option<&'a str>,
    address: Option<u64>,
    /// In the class's primary table.
    slot: Option<usize>,
    prototype: Option<&'a PrimitivePrototype>,
}

/// The entries of a function's declaration and of its class.
#[derive(Clone, Copy)]
struct Declared {
    function: UnitEntryId,
    class: UnitEntryId,
}

impl UnitDraft {
    /// `classes` has the entry of each mirror.
    pub fn add_functions(&mut self, debug: &DebugFile, classes: &[UnitEntryId]) {
        // Where the linker has folded functions, the first one gets the code.
        let mut by_address = BTreeMap::new();
        for (mirror, &class) in debug.mirrors.iter().zip(classes) {
            for own in virtual_functions(mirror).chain(constructors(&mirror.class)) {
                let declared = Declared { function: self.declare(class, &own), class };
                let address = own.address.map(|address| self.machine.code_address(address));
                if let Some(address) = address.filter(|address| debug.outline.is_code(*address)) {
                    by_address.entry(address).or_insert(declared);
                }
            }
        }
        if by_address.is_empty() {
            return;
        }

        // One whose end is unknown covers its first byte, which is enough to break on it.
        let length = |address: &u64| debug.outline.function_lengths.get(address).copied().unwrap_or(1);
        let next_starts = by_address.keys().skip(1).chain([&u64::MAX]);
        let extents: Vec<_> =
            by_address.keys().zip(next_starts).map(|(at, next)| (*at, length(at).min(next - at))).collect();
        for (declared, (address, length)) in by_address.values().zip(&extents) {
            self.define(*declared, *address, *length);
        }
        self.add_ranges_and_lines(debug.file, &extents);
    }

    fn declare(&mut self, class: UnitEntryId, own: &OwnFunction) -> UnitEntryId {
        let function = self.add(class, gimli::DW_TAG_subprogram, &own.name);
        self.set_flag(function, gimli::DW_AT_declaration);
        self.set_flag(function, gimli::DW_AT_external);
        own.symbol.into_iter().for_each(|symbol| self.set_text(function, gimli::DW_AT_linkage_name, symbol));
        if let Some(slot) = own.slot {
            self.set(function, gimli::DW_AT_virtuality, AttributeValue::Virtuality(gimli::DW_VIRTUALITY_virtual));
            self.set(function, gimli::DW_AT_vtable_elem_location, AttributeValue::Exprloc(slot_location(slot)));
            self.set(function, gimli::DW_AT_containing_type, AttributeValue::UnitRef(class));
        }
        self.add_this(function, class);
        own.prototype.into_iter().for_each(|prototype| self.add_prototype(function, prototype));
        function
    }

    fn add_this(&mut self, function: UnitEntryId, class: UnitEntryId) -> UnitEntryId {
        let (ty, this) = (self.pointer(Some(class)), self.add(function, gimli::DW_TAG_formal_parameter, "this"));
        self.set_type(this, ty);
        self.set_flag(this, gimli::DW_AT_artificial);
        self.set(function, gimli::DW_AT_object_pointer, AttributeValue::UnitRef(this));
        this
    }

    fn define(&mut self, declared: Declared, address: u64, length: u64) {
        let (function, begin) = (self.add(self.root(), gimli::DW_TAG_subprogram, ""), Address::Constant(address));
        self.set(function, gimli::DW_AT_specification, AttributeValue::UnitRef(declared.function));
        self.set(function, gimli::DW_AT_low_pc, AttributeValue::Address(begin));
        self.set_number(function, gimli::DW_AT_high_pc, length);
        let this = self.add_this(function, declared.class);
        // The first instruction may already overwrite it.
        if let Some(data) = first_argument(self.machine) {
            let at_entry =
                self.dwarf.unit.locations.add(LocationList(vec![Location::StartLength { begin, length: 1, data }]));
            self.set(this, gimli::DW_AT_location, AttributeValue::LocationListRef(at_entry));
        }
    }

    /// Each function gets one line, which says that it has no prologue. A breakpoint then stops where `this` is known.
    fn add_ranges_and_lines(&mut self, file: &str, extents: &[(u64, u64)]) {
        let name = || LineString::String(format!("{file} (no source)").into_bytes());
        let (encoding, folder) = (self.dwarf.unit.encoding(), LineString::String(b".".to_vec()));
        let mut lines = LineProgram::new(encoding, LineEncoding::default(), folder, None, name(), None);
        let source = lines.add_file(name(), lines.default_directory(), None);
        let mut ranges = Vec::new();
        for (line, &(address, length)) in (1..).zip(extents) {
            lines.begin_sequence(Some(Address::Constant(address)));
            let row = lines.row();
            (row.file, row.line, row.prologue_end) = (source, line, true);
            lines.generate_row();
            lines.end_sequence(length);
            ranges.push(Range::StartLength { begin: Address::Constant(address), length });
        }
        self.dwarf.unit.line_program = lines;
        let ranges = self.dwarf.unit.ranges.add(RangeList(ranges));
        self.set(self.root(), gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    }
}

/// gdb knows a slot only by `DW_OP_constu`, for which gimli would write a shorter operation.
fn slot_location(slot: usize) -> Expression {
    let mut bytes = EndianVec::new(gimli::LittleEndian);
    _ = bytes.write_u8(gimli::DW_OP_constu.0).and_then(|()| bytes.write_uleb128(slot as u64));
    Expression::raw(bytes.into_vec())
}

/// Where it is as a function starts, by DWARF's numbers for the registers of each psABI.
fn first_argument(machine: Machine) -> Option<Expression> {
    let mut location = Expression::new();
    match machine.architecture {
        Architecture::X86_64 => location.op_reg(gimli::X86_64::RDI),
        // Behind the return address.
        Architecture::I386 => location.op_breg(gimli::X86::ESP, 4),
        Architecture::Aarch64 => location.op_reg(gimli::AArch64::X0),
        Architecture::Arm => location.op_reg(gimli::Arm::R0),
        Architecture::Riscv64 => location.op_reg(gimli::RiscV::A0),
        Architecture::PowerPc | Architecture::PowerPc64 => location.op_reg(Register(3)),
        Architecture::S390x => location.op_reg(Register(2)),
        Architecture::Unsupported { .. } => return None,
    }
    Some(location)
}

fn virtual_functions(mirror: &Mirror) -> impl Iterator<Item = OwnFunction<'_>> {
    let primary = mirror.class.any_vtable().map_or(&[][..], |vtable| vtable.entries_of(0));
    primary.iter().filter_map(|entry| virtual_function(mirror, entry))
}

/// `None` for a base's function, and for a thunk, whose `this` is not yet the class's.
fn virtual_function<'a>(Mirror { class, prototypes, .. }: &'a Mirror, entry: &'a Entry) -> Option<OwnFunction<'a>> {
    let slot = entry.slot.as_ref()?;
    let (label, role) = slot.code.as_ref().map_or((None, None), |code| (code.label.as_deref(), code.role));
    let name = match (slot.overrider.as_ref().zip(slot.signature.as_ref()), label) {
        (Some((owner, signature)), _) => Some(bare_name(signature).to_owned()).filter(|_| *owner == class.name)?,
        (None, Some(label)) => label.strip_prefix(&*class.name)?.strip_prefix("::")?.to_owned(),
        (None, None) => (slot.state == SlotState::Pure).then(|| format!("slot_{}", slot.number))?,
    };
    let has_code = slot.state == SlotState::Function && slot.thunk.is_none() && role != Some(SlotRole::Thunk);
    Some(OwnFunction {
        name,
        symbol: entry.symbol.as_deref().filter(|_| has_code),
        address: entry.address.filter(|_| has_code),
        slot: Some(slot.number),
        prototype: slot.signature.clone().and_then(|signature| prototypes.get(&(class.name.clone(), signature))),
    })
}

/// `area` of `area(int) const`, and `operator()` of `operator()(int)`.
fn bare_name(signature: &str) -> &str {
    if signature.starts_with("operator") {
        names::entity_name(signature)
    } else {
        names::function_identifier(signature)
    }
}

fn constructors(class: &Class) -> impl Iterator<Item = OwnFunction<'_>> {
    class.code.iter().flat_map(|code| &code.constructors).map(|constructor| OwnFunction {
        name: names::stem(&class.name).to_owned(),
        symbol: constructor.symbol.as_deref(),
        address: Some(constructor.address),
        slot: None,
        prototype: None,
    })
}
