//! Classes with what another language or a debugger needs to declare their likes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::machine::Machine;
use super::{Class, Enumeration};

/// A scalar that C has too.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Primitive {
    Void,
    Bool,
    Char,
    Integer {
        size: u64,
        signed: bool,
    },
    Float,
    Double,
    LongDouble {
        size: u64,
    },
    /// A pointer or a reference. What it leads to is `Void` if C has no name for that.
    Pointer(Box<Primitive>),
    PointerToClass(Arc<str>),
    /// With the integer that holds it.
    Enum(Arc<Enumeration>, Box<Primitive>),
    /// Only behind a pointer.
    Function(Box<PrimitivePrototype>),
}

impl Primitive {
    /// Levels of pointers that keep their type. Deeper ones point to `void`.
    pub const POINTER_LEVELS: usize = 4;
    /// A callback with more parameters gets no prototype.
    pub const CALLBACK_PARAMETERS: usize = 64;

    /// An enum as its integer.
    pub fn plain(&self) -> &Self {
        if let Self::Enum(_, integer) = self { integer.plain() } else { self }
    }
}

/// A function that takes and gives only primitives, by the usual convention.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrimitivePrototype {
    pub result: Primitive,
    /// Without `this`.
    pub parameters: Vec<Primitive>,
}

/// What a member is made of.
#[derive(Debug, Clone)]
pub enum Material {
    Primitive(Primitive),
    /// An index into the list of mirrors, lower than that of the class which holds it.
    Class(usize),
    Bytes,
}

#[derive(Debug, Clone)]
pub struct Storage {
    pub material: Material,
    /// For an array, outermost first.
    pub bounds: Vec<u64>,
}

pub struct Mirror {
    pub class: Arc<Class>,
    /// As its tables have it, where the file has those.
    pub mangled_type: Option<String>,
    /// One for each of the class's `members`.
    pub storage: Vec<Storage>,
    /// By the class of the overrider and the signature.
    pub prototypes: BTreeMap<(String, String), PrimitivePrototype>,
}

/// What a debug file repeats of its linked ELF binary.
pub struct ElfOutline {
    pub machine: Machine,
    /// The header's `e_type`, `e_machine` and `e_flags`.
    pub file_type: u16,
    pub machine_code: u16,
    pub flags: u32,
    pub build_id: Option<Vec<u8>>,
    pub sections: Vec<LoadedSection>,
    /// The bytes of each function by its address, from the unwind tables.
    pub function_lengths: BTreeMap<u64, u64>,
}

/// The first bytes after the ELF header in a debug file that we wrote.
pub const OWN_DEBUG_FILE_MARK: &[u8] = b"written by vtinspect\0";

pub struct LoadedSection {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_code: bool,
    pub is_writable: bool,
}

impl ElfOutline {
    /// As an index into `sections`.
    pub fn section_at(&self, address: u64) -> Option<usize> {
        self.sections.iter().position(|section| address.wrapping_sub(section.address) < section.size)
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.section_at(address).is_some_and(|index| self.sections[index].is_code)
    }
}
