//! The one unit of a debug file, with the entries for scopes, scalars, enums, pointers and arrays.

use gimli::write::{Address, AttributeValue, DwarfUnit, UnitEntryId};
use gimli::{DwAt, DwAte, DwTag};
use rustc_hash::FxHashMap;

use crate::model::Enumeration;
use crate::model::machine::Machine;
use crate::model::mirror::{Primitive, PrimitivePrototype};
use crate::names;

pub struct UnitDraft {
    pub dwarf: DwarfUnit,
    pub machine: Machine,
    /// The first class or namespace of each qualified name.
    scopes: FxHashMap<String, UnitEntryId>,
    scalars: FxHashMap<&'static str, UnitEntryId>,
    enums: FxHashMap<String, Vec<(Enumeration, UnitEntryId)>>,
    /// By what they point to.
    pointers: FxHashMap<Option<UnitEntryId>, UnitEntryId>,
    arrays: FxHashMap<(UnitEntryId, Vec<u64>), UnitEntryId>,
}

impl UnitDraft {
    pub fn new(file: &str, machine: Machine) -> Self {
        // More tools read version 4 than 5.
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: machine.word as u8 };
        let mut draft = Self {
            dwarf: DwarfUnit::new(encoding),
            machine,
            scopes: FxHashMap::default(),
            scalars: FxHashMap::default(),
            enums: FxHashMap::default(),
            pointers: FxHashMap::default(),
            arrays: FxHashMap::default(),
        };
        let root = draft.root();
        draft.set_text(root, gimli::DW_AT_name, file);
        draft.set_text(root, gimli::DW_AT_producer, concat!("vtinspect ", env!("CARGO_PKG_VERSION")));
        draft.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C_plus_plus));
        draft.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        draft
    }

    pub fn root(&self) -> UnitEntryId {
        self.dwarf.unit.root()
    }

    /// An empty name gives an entry without one.
    pub fn add(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        if !name.is_empty() {
            self.set_text(entry, gimli::DW_AT_name, name);
        }
        entry
    }

    pub fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    pub fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &str) {
        let id = self.dwarf.strings.add(text);
        self.set(entry, name, AttributeValue::StringRef(id));
    }

    pub fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: u64) {
        self.set(entry, name, AttributeValue::Udata(number));
    }

    pub fn set_flag(&mut self, entry: UnitEntryId, name: DwAt) {
        self.set(entry, name, AttributeValue::FlagPresent);
    }

    /// `None` is `void`.
    pub fn set_type(&mut self, entry: UnitEntryId, ty: impl Into<Option<UnitEntryId>>) {
        if let Some(ty) = ty.into() {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    /// Adds an entry in the scopes of its qualified name. Any scope that is not a class so far becomes a namespace.
    pub fn add_qualified(&mut self, tag: DwTag, qualified: &str) -> UnitEntryId {
        let mut scopes = names::scopes(qualified);
        let own = scopes.pop().unwrap_or(qualified);
        let (mut parent, mut prefix) = (self.root(), String::new());
        for scope in scopes {
            prefix += scope;
            parent = self.scopes.get(&prefix).copied().unwrap_or_else(|| {
                let name = if scope == names::ANONYMOUS_NAMESPACE { "" } else { scope };
                let namespace = self.add(parent, gimli::DW_TAG_namespace, name);
                *self.scopes.entry(prefix.clone()).or_insert(namespace)
            });
            prefix += "::";
        }
        let entry = self.add(parent, tag, own);
        self.scopes.entry(qualified.to_owned()).or_insert(entry);
        entry
    }

    /// `None` is `void`.
    pub fn primitive(&mut self, ty: &Primitive) -> Option<UnitEntryId> {
        Some(match ty {
            Primitive::Void => return None,
            Primitive::Bool => self.scalar("bool", gimli::DW_ATE_boolean, 1),
            Primitive::Char => self.scalar("char", gimli::DW_ATE_signed_char, 1),
            Primitive::Integer { size, signed } => self.integer(*size, *signed),
            Primitive::Float => self.scalar("float", gimli::DW_ATE_float, 4),
            Primitive::Double => self.scalar("double", gimli::DW_ATE_float, 8),
            Primitive::LongDouble { size } => self.scalar("long double", gimli::DW_ATE_float, *size),
            Primitive::Pointer(pointee) => {
                let pointee = self.primitive(pointee);
                self.pointer(pointee)
            }
            Primitive::PointerToClass(name) => {
                let class = self.class_named(name);
                self.pointer(Some(class))
            }
            Primitive::Enum(enumeration, _) => self.enumeration(enumeration),
            Primitive::Function(prototype) => {
                let function = self.add(self.root(), gimli::DW_TAG_subroutine_type, "");
                self.add_prototype(function, prototype);
                function
            }
        })
    }

    pub fn add_prototype(&mut self, function: UnitEntryId, prototype: &PrimitivePrototype) {
        let result = self.primitive(&prototype.result);
        self.set_type(function, result);
        for ty in &prototype.parameters {
            let (ty, parameter) = (self.primitive(ty), self.add(function, gimli::DW_TAG_formal_parameter, ""));
            self.set_type(parameter, ty);
        }
    }

    /// One that is not written is declared.
    fn class_named(&mut self, name: &str) -> UnitEntryId {
        let is_class = |entry: &UnitEntryId| self.dwarf.unit.get(*entry).tag() != gimli::DW_TAG_namespace;
        self.scopes.get(name).copied().filter(is_class).unwrap_or_else(|| {
            let class = self.add_qualified(gimli::DW_TAG_structure_type, name);
            self.set_flag(class, gimli::DW_AT_declaration);
            self.scopes.insert(name.to_owned(), class);
            class
        })
    }

    fn scalar(&mut self, name: &'static str, encoding: DwAte, size: u64) -> UnitEntryId {
        self.scalars.get(name).copied().unwrap_or_else(|| {
            let scalar = self.add(self.root(), gimli::DW_TAG_base_type, name);
            self.set(scalar, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
            self.set_number(scalar, gimli::DW_AT_byte_size, size);
            *self.scalars.entry(name).or_insert(scalar)
        })
    }

    /// `size` is 1, 2, 4 or 8.
    pub fn integer(&mut self, size: u64, is_signed: bool) -> UnitEntryId {
        let encoding = if is_signed { gimli::DW_ATE_signed } else { gimli::DW_ATE_unsigned };
        self.scalar(crate::report::c::integer(size, is_signed), encoding, size)
    }

    pub fn enumeration(&mut self, enumeration: &Enumeration) -> UnitEntryId {
        let is_same =
            |other: &Enumeration| (other.size, &other.enumerators) == (enumeration.size, &enumeration.enumerators);
        if let Some((_, known)) =
            self.enums.get(&enumeration.name).into_iter().flatten().find(|(other, _)| is_same(other))
        {
            return *known;
        }
        let entry = self.add_qualified(gimli::DW_TAG_enumeration_type, &enumeration.name);
        enumeration.size.into_iter().for_each(|size| self.set_number(entry, gimli::DW_AT_byte_size, size));
        if enumeration.scoped {
            self.set_flag(entry, gimli::DW_AT_enum_class);
        }
        for one in enumeration.enumerators.iter().flatten() {
            let enumerator = self.add(entry, gimli::DW_TAG_enumerator, &one.name);
            let value = u64::try_from(one.value).map_or(AttributeValue::Sdata(one.value as i64), AttributeValue::Udata);
            self.set(enumerator, gimli::DW_AT_const_value, value);
        }
        self.enums.entry(enumeration.name.clone()).or_default().push((enumeration.clone(), entry));
        entry
    }

    pub fn pointer(&mut self, pointee: Option<UnitEntryId>) -> UnitEntryId {
        self.pointers.get(&pointee).copied().unwrap_or_else(|| {
            let pointer = self.add(self.root(), gimli::DW_TAG_pointer_type, "");
            self.set_number(pointer, gimli::DW_AT_byte_size, self.machine.pointer_size());
            self.set_type(pointer, pointee);
            *self.pointers.entry(pointee).or_insert(pointer)
        })
    }

    /// Without bounds it is the element itself. A bound of 0 is an open one.
    pub fn array(&mut self, element: UnitEntryId, bounds: &[u64]) -> UnitEntryId {
        if bounds.is_empty() {
            return element;
        }
        let key = (element, bounds.to_vec());
        self.arrays.get(&key).copied().unwrap_or_else(|| {
            let array = self.add(self.root(), gimli::DW_TAG_array_type, "");
            self.set_type(array, element);
            for &bound in bounds {
                let range = self.add(array, gimli::DW_TAG_subrange_type, "");
                bound
                    .checked_sub(1)
                    .into_iter()
                    .for_each(|last| self.set_number(range, gimli::DW_AT_upper_bound, last));
            }
            *self.arrays.entry(key).or_insert(array)
        })
    }

    pub fn bytes(&mut self, count: u64) -> UnitEntryId {
        let byte = self.integer(1, false);
        self.array(byte, &[count])
    }
}
