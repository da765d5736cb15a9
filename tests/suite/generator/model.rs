//! A hierarchy as plain data. It says what the source says and nothing about layout.

/// An index into [`Hierarchy::classes`].
pub type ClassId = usize;

/// Classes in order of definition: each comes after its bases and its members' types.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hierarchy {
    pub classes: Vec<Class>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub name: String,
    pub bases: Vec<Base>,
    pub members: Vec<Member>,
    /// The virtual functions that this class declares.
    pub methods: Vec<Method>,
    pub destructor: Option<Destructor>,
    pub quirk: Option<Quirk>,
    pub packing: Option<Packing>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    Attribute,
    Pragma(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Base {
    pub class: ClassId,
    pub is_virtual: bool,
    pub is_public: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemberKind {
    Scalar(&'static str),
    Array(&'static str, u32),
    Aligned(&'static str, u32),
    Bitfield(&'static str, u32),
    /// A bitfield behind an unnamed one of this type and width, which DWARF leaves out.
    AfterUnnamed(&'static str, u32),
    /// A `char` of this many bits.
    OverWide(u32),
    /// A SIMD vector of this many bytes.
    Vector(u32),
    /// A `_BitInt` of this many bits, or where the compiler has none, a `long long`.
    WideInteger(u32),
    Object(ClassId),
    Objects(ClassId, u32),
}

/// What decides whether one function overrides another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    pub name: &'static str,
    pub parameters: &'static str,
    pub is_const: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Method {
    pub signature: Signature,
    /// Returns a pointer to the declaring class, where others return `int`.
    pub is_covariant: bool,
    pub body: Body,
}

/// A defined function returns its number, so equal numbers give code that can be merged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {
    Inline(u32),
    OutOfLine(u32),
    Pure,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Destructor {
    pub is_virtual: bool,
    pub is_inline: bool,
    /// How many of the class's virtual functions are declared before it.
    pub position: usize,
}

/// Something that may stop a class being a POD, and so frees its tail padding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    InlineConstructor,
    OutOfLineConstructor,
    DefaultedConstructor,
    CopyAssignment,
    PrivateData,
    MemberInitialiser,
}

impl MemberKind {
    pub fn is_bitfield(self) -> bool {
        matches!(self, Self::Bitfield(..) | Self::AfterUnnamed(..) | Self::OverWide(_))
    }
}
