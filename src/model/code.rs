//! What the machine code tells of a class that no definition describes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Span;
use super::mirror::Primitive;

/// What a class gains from its code. Addresses are link-time addresses.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct CodeFacts {
    /// Where `size` comes from.
    pub size_source: Option<SizeSource>,
    /// The call that is passed that size.
    pub size_instruction: Option<u64>,
    /// The end of the furthest access, where `size` is unknown. A cast to a derived class can make it too large.
    pub min_size: Option<u64>,
    /// Each place that the class's code uses, by offset, without vptrs. Bytes between them may be members too.
    pub accessed: Vec<Access>,
    pub constructors: Vec<Constructor>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SizeSource {
    /// A sized delete or a symbol states it.
    Code,
    /// Only allocations give it. One may be for a larger object that starts with this class.
    Inferred,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CodeSize {
    pub bytes: u64,
    pub source: SizeSource,
    /// `None` where an object's symbol gives it, or the place of the next base in a derived class.
    pub instruction: Option<u64>,
}

/// A place in an object that code reads, writes or passes on.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Access {
    pub offset: u64,
    /// The narrowest access. `None` if only its address is passed to a function.
    pub size: Option<u64>,
    pub kind: AccessKind,
    /// The base that is known to hold it, as an index into `bases`.
    pub base: Option<usize>,
    /// The address of an instruction that uses it.
    pub instruction: u64,
}

impl Access {
    /// It is empty where only the address is used.
    pub fn span(&self) -> Span {
        Span { offset: self.offset, size: self.size.unwrap_or(0) }
    }

    pub fn name(&self) -> String {
        format!("field_{:#x}", self.offset)
    }

    /// The type of C that fits its kind and width.
    pub fn primitive(&self) -> Option<Primitive> {
        Some(match (self.kind, self.size?) {
            (AccessKind::Pointer, _) => Primitive::Pointer(Box::new(Primitive::Void)),
            (AccessKind::Float, 4) => Primitive::Float,
            (AccessKind::Float, 8) => Primitive::Double,
            (AccessKind::Integer, size @ (1 | 2 | 4 | 8)) => Primitive::Integer { size, signed: true },
            _ => return None,
        })
    }

    /// The same as text. The code does not tell whether an integer is signed, or a `bool` or an enum.
    pub fn type_name(&self) -> Option<String> {
        Some(match self.primitive()? {
            Primitive::Integer { size, .. } => format!("int{}", 8 * size),
            Primitive::Float => "float".to_owned(),
            Primitive::Double => "double".to_owned(),
            _ => "void*".to_owned(),
        })
    }
}

/// What code takes a place for. Of several, the last in this order counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    #[default]
    Unknown,
    Integer,
    Float,
    Pointer,
}

/// A function that builds the class in the place that it is given.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Constructor {
    pub address: u64,
    /// Without one, it may also be a function that returns the class by value.
    pub symbol: Option<String>,
}

/// What a slot's function is there for, beyond being a virtual function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SlotRole {
    Destructor,
    DeletingDestructor,
    Thunk,
}

/// What a slot gains where its class has no definition.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct SlotCode {
    pub role: Option<SlotRole>,
    /// For a function without a name, one that stays the same from build to build: `Shape::slot_3`, `Shape::~Shape`.
    pub label: Option<String>,
}

/// Memory that a binary allocates and hands to a constructor of another binary.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportAllocation {
    /// The constructor's symbol.
    pub constructor: String,
    /// The least of all such allocations. It can be more than the class needs, but never less.
    pub bytes: u64,
    pub instruction: u64,
}
