//! What a file states about one class, before any rule is applied.
//!
//! `C` stands for the class of a base or a member: a reader gives its [`TypeId`](super::TypeId), and
//! [`StatedClass::resolve`] puts an ABI's own kind of class in its place.

use std::sync::{Arc, LazyLock};

use super::{Compiler, Dialect, MicrosoftFacts, Spelling};
use crate::base::error::{Damage, Parsed};
use crate::model::mirror::{Primitive, PrimitivePrototype};
use crate::model::{ClassKind, FactSources, Source};

/// A position or width in bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bits(pub u64);

impl Bits {
    pub fn of_bytes(bytes: u64) -> Self {
        Self(8 * bytes)
    }
}

#[derive(Clone)]
pub struct StatedBase<C> {
    pub class: C,
    pub placement: Placement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placement {
    At(i64),
    /// Its offset is in the vtable entry that far from the address point.
    Virtual {
        vtable_offset: i64,
    },
}

impl<C> StatedBase<C> {
    pub fn is_virtual(&self) -> bool {
        self.offset().is_none()
    }

    pub fn offset(&self) -> Option<i64> {
        if let Placement::At(offset) = self.placement { Some(offset) } else { None }
    }
}

#[derive(Clone)]
pub struct StatedField<C> {
    /// Empty for an anonymous union or struct.
    pub name: String,
    pub start: Bits,
    /// For a bitfield.
    pub width: Option<Bits>,
    /// The size of its type, unless that is a class which is only declared.
    pub size: Option<u64>,
    /// For an array, the type of its elements.
    pub ty: StatedType<C>,
    /// For an array, its elements in all dimensions. A flexible one has none.
    pub count: Option<u64>,
    /// The size of each of them; the same as `size` if it is no array.
    pub element_size: Option<u64>,
    /// It is declared `_Atomic`.
    pub is_atomic: bool,
    pub stated_align: Option<u64>,
}

#[derive(Clone)]
pub enum StatedType<C> {
    Scalar { align: u64, is_reference: bool },
    Class(C),
}

impl<C> StatedField<C> {
    pub fn is_array(&self) -> bool {
        self.count.is_some()
    }

    pub fn offset(&self) -> u64 {
        self.start.0 / 8
    }

    /// The byte after its last.
    pub fn end(&self) -> Option<u64> {
        match self.width {
            Some(width) => Some((self.start.0 + width.0).div_ceil(8)),
            None => Some(self.offset() + self.size?),
        }
    }

    pub fn class(&self) -> Option<&C> {
        if let StatedType::Class(class) = &self.ty { Some(class) } else { None }
    }
}

/// Whether a class is a POD for the purpose of layout, and so keeps its tail padding to itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pod {
    Yes,
    Likely,
    Unlikely,
    No,
}

impl Pod {
    pub fn is_likely(self) -> bool {
        self <= Self::Likely
    }

    pub fn is_sure(self) -> bool {
        matches!(self, Self::Yes | Self::No)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct VirtualMethod {
    /// In the class's own primary table. DWARF does not tell a destructor's.
    pub slot: Option<usize>,
    pub is_destructor: bool,
    pub is_implicit: bool,
    pub is_pure: bool,
    pub is_deleted: bool,
}

/// The text that a listing has no use for. Each list is in the order of the class's own.
#[derive(Default)]
pub struct Details {
    pub field_types: Vec<Spelling>,
    pub resolved_field_types: Vec<String>,
    pub statics: Vec<StaticField>,
}

/// What members and virtual functions are made of, which few questions need. Each list is in the order of the class's own.
#[derive(Default)]
pub struct Makeup {
    pub fields: Vec<FieldMakeup>,
    pub methods: Vec<Option<PrimitivePrototype>>,
}

pub struct FieldMakeup {
    /// Those of an array, outermost first, with 0 for an open one.
    pub bounds: Vec<u64>,
    /// The member or its elements, unless that is a class or a scalar that C lacks.
    pub primitive: Option<Primitive>,
    /// The same type as C++ spells it, without typedefs and qualifiers.
    pub element: String,
}

pub struct StaticField {
    pub name: String,
    pub ty: Spelling,
}

pub struct MethodDetails {
    pub signature: String,
    pub returns: String,
    /// The class that the result points or refers to.
    pub result_class: Option<Arc<str>>,
}

pub(super) type Deferred<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

pub struct StatedClass<C> {
    /// Within one hierarchy it is the class's identity, since its parts may come from several files.
    pub name: Arc<str>,
    pub sources: FactSources,
    /// The size of a pointer.
    pub word: u64,
    pub word_align: u64,
    pub kind: Option<ClassKind>,
    pub size: Option<u64>,
    pub stated_align: Option<u64>,
    pub compiler: Compiler,
    pub dialect: Dialect,
    /// By its own declarations alone.
    pub pod: Pod,
    pub bases: Vec<StatedBase<C>>,
    pub fields: Vec<StatedField<C>>,
    pub methods: Vec<VirtualMethod>,
    /// Without DWARF: whether a vtable shows that it has a vptr, its own or not.
    pub has_own_vptr: bool,
    pub microsoft: Option<Box<MicrosoftFacts>>,
    pub(super) details: Deferred<Parsed<Details>>,
    /// Apart from the rest, since counting slots needs these alone.
    pub(super) method_details: Deferred<Parsed<Vec<MethodDetails>>>,
    pub(super) makeup: Deferred<Parsed<Makeup>>,
    pub(super) source: Deferred<Option<Source>>,
}

impl<C> StatedClass<C> {
    pub fn named(name: Arc<str>, sources: FactSources, word: u64) -> Self {
        Self {
            name,
            sources,
            word,
            word_align: word,
            kind: None,
            size: None,
            stated_align: None,
            compiler: Compiler::default(),
            dialect: Dialect::default(),
            pod: Pod::Unlikely,
            bases: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            has_own_vptr: false,
            microsoft: None,
            details: LazyLock::new(Box::new(|| Ok(Details::default()))),
            method_details: LazyLock::new(Box::new(|| Ok(Vec::new()))),
            makeup: LazyLock::new(Box::new(|| Ok(Makeup::default()))),
            source: LazyLock::new(Box::new(|| None)),
        }
    }

    pub fn defer_details(&mut self, read: impl FnOnce() -> Parsed<Details> + Send + 'static) {
        self.details = LazyLock::new(Box::new(read));
    }

    pub fn defer_source(&mut self, read: impl FnOnce() -> Option<Source> + Send + 'static) {
        self.source = LazyLock::new(Box::new(read));
    }

    pub fn details(&self) -> Parsed<&Details> {
        self.details.as_ref().map_err(Damage::clone)
    }

    pub fn defer_method_details(&mut self, read: impl FnOnce() -> Parsed<Vec<MethodDetails>> + Send + 'static) {
        self.method_details = LazyLock::new(Box::new(read));
    }

    /// One for each of `methods`.
    pub fn method_details(&self) -> Parsed<&[MethodDetails]> {
        self.method_details.as_deref().map_err(Damage::clone)
    }

    pub fn defer_makeup(&mut self, read: impl FnOnce() -> Parsed<Makeup> + Send + 'static) {
        self.makeup = LazyLock::new(Box::new(read));
    }

    pub fn makeup(&self) -> Parsed<&Makeup> {
        self.makeup.as_ref().map_err(Damage::clone)
    }

    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    /// The first bit behind a member that another may take.
    pub fn bit_after(&self, field: &StatedField<C>) -> Option<Bits> {
        let size = Bits::of_bytes(field.size?).0;
        Some(Bits(match field.width {
            Some(width) if self.dialect.has_whole_bitfield_units() => {
                (field.start.0 + width.0).checked_next_multiple_of(size)?.min(Bits::of_bytes(self.size?).0)
            }
            Some(width) => field.start.0 + width.0,
            None => field.start.0 + size,
        }))
    }

    pub fn non_virtual_bases(&self) -> impl Iterator<Item = (u64, &C)> {
        self.bases.iter().filter_map(|base| Some((base.offset()? as u64, &base.class)))
    }
}
