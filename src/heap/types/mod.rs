//! The types of all the binaries in a process, each read when a pointer first leads to it.

mod containers;
mod derived;
mod fields;
mod links;
mod standard;
mod vptrs;

use std::ops::Index;
use std::rc::Rc;
use std::sync::Arc;

pub use containers::{Allocation, ContainerShape, ContainerWalk};
use derived::DerivedIndex;
pub use fields::TypedField;
pub use links::LinkTarget;
use links::TypedLink;
use rustc_hash::FxHashMap;
pub use standard::{SharedControl, StdShape};
use vptrs::VptrIndex;
pub use vptrs::VptrTarget;

use super::binaries::{BinaryIndex, OpenBinaries};
use crate::base::error::Parsed;
use crate::base::limits;
use crate::classes::{Catalog, Found};
use crate::debug::definitions::{ClassId, DebugInfo, TypeForm, TypeId};
use crate::model::surface::Enumerator;
use crate::names;

pub const WORD: u64 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeRef(u32);

/// A type as one binary's debug information mentions it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeMention {
    pub binary: BinaryIndex,
    pub id: TypeId,
}

pub struct HeapType {
    pub name: Arc<str>,
    /// At most [`limits::OBJECT_BYTES`].
    pub size: Option<u64>,
    pub align: u64,
    pub kind: HeapTypeKind,
    is_size_guessed: bool,
    fields: Option<Rc<[TypedField]>>,
    links: Option<Rc<[TypedLink]>>,
    shape: Option<Option<Rc<StdShape>>>,
}

#[derive(Clone)]
pub enum HeapTypeKind {
    Bool,
    Integer {
        signed: bool,
    },
    /// `char` in any of its forms, or `std::byte`: text, or raw storage.
    Byte {
        signed: bool,
    },
    Float,
    Enum(Rc<[Enumerator]>),
    /// `None` for `void`.
    Pointer(Option<TypeMention>),
    Array {
        of: TypeRef,
        count: u64,
    },
    /// `None` where no binary has more than its name.
    Class(Option<ClassOrigin>),
    /// The key and the value in a map's node.
    Entry {
        key: TypeRef,
        value: TypeRef,
        value_at: u64,
    },
    /// The content of a block that is counted as a whole, with the type of its elements if those can lead on.
    Buffer(Option<TypeRef>),
    Opaque,
}

#[derive(Clone)]
pub struct ClassOrigin {
    pub binary: BinaryIndex,
    pub found: Found,
}

impl HeapType {
    fn new(name: impl Into<Arc<str>>, size: Option<u64>, kind: HeapTypeKind) -> Self {
        let size = size.filter(|size| *size <= limits::OBJECT_BYTES);
        let most = if matches!(kind, HeapTypeKind::Class(_)) { WORD } else { 2 * WORD };
        let align = size.map_or(WORD, |size| (1 << size.max(1).trailing_zeros()).min(most));
        Self { name: name.into(), size, align, kind, is_size_guessed: false, fields: None, links: None, shape: None }
    }

    pub fn origin(&self) -> Option<&ClassOrigin> {
        if let HeapTypeKind::Class(origin) = &self.kind { origin.as_ref() } else { None }
    }

    pub fn is_class(&self) -> bool {
        matches!(self.kind, HeapTypeKind::Class(_))
    }

    pub fn is_dynamic(&self) -> bool {
        self.origin().is_some_and(|origin| origin.found.class.is_dynamic)
    }

    /// The distance between two of them in an array.
    pub fn stride(&self) -> u64 {
        self.size.unwrap_or(0)
    }
}

pub struct TypeTable<'p> {
    pub binaries: &'p OpenBinaries<'p>,
    types: Vec<HeapType>,
    mentioned: FxHashMap<TypeMention, TypeRef>,
    defined: FxHashMap<(BinaryIndex, ClassId), TypeRef>,
    buffers: FxHashMap<(String, Option<TypeRef>), TypeRef>,
    arrays_of: FxHashMap<TypeRef, TypeRef>,
    resized: FxHashMap<(TypeRef, u64), TypeRef>,
    vptrs: VptrIndex,
    derived: Option<DerivedIndex>,
    /// Of the types that are being read.
    depth: usize,
}

impl Index<TypeRef> for TypeTable<'_> {
    type Output = HeapType;

    #[inline]
    fn index(&self, ty: TypeRef) -> &HeapType {
        &self.types[ty.0 as usize]
    }
}

impl<'p> TypeTable<'p> {
    /// Stands for `void`, and for what cannot be read.
    pub const UNKNOWN: TypeRef = TypeRef(0);

    pub fn new(binaries: &'p OpenBinaries<'p>) -> Self {
        Self {
            binaries,
            types: vec![HeapType::new("void", None, HeapTypeKind::Opaque)],
            mentioned: FxHashMap::default(),
            defined: FxHashMap::default(),
            buffers: FxHashMap::default(),
            arrays_of: FxHashMap::default(),
            resized: FxHashMap::default(),
            vptrs: VptrIndex::new(binaries),
            derived: None,
            depth: 0,
        }
    }

    fn add(&mut self, ty: HeapType) -> TypeRef {
        self.types.push(ty);
        TypeRef(self.types.len() as u32 - 1)
    }

    fn get_mut(&mut self, ty: TypeRef) -> &mut HeapType {
        &mut self.types[ty.0 as usize]
    }

    /// Damaged debug information can nest a type in itself.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.depth < limits::TYPE_DEPTH).then(|| {
            self.depth += 1;
            let result = read(self);
            self.depth -= 1;
            result
        })
    }

    /// The class behind a type, with the catalog that describes it.
    pub fn class(&self, ty: TypeRef) -> Option<(&'p Catalog, Found)> {
        let origin = self[ty].origin()?;
        Some((self.binaries.catalog(origin.binary)?, origin.found.clone()))
    }

    /// A type that cannot be read costs a warning.
    pub fn of(&mut self, mention: TypeMention) -> TypeRef {
        if let Some(known) = self.mentioned.get(&mention) {
            return *known;
        }
        let Some(catalog) = self.binaries.catalog(mention.binary) else { return Self::UNKNOWN };
        let read = catalog.program.debug_info().and_then(|debug| self.nested(|table| table.read(debug, mention)));
        let warn =
            |damage| catalog.program.diagnostics().warn(catalog.program.path(), format!("a type is skipped: {damage}"));
        let ty = read.and_then(|read| read.map_err(warn).ok()).unwrap_or(Self::UNKNOWN);
        self.mentioned.insert(mention, ty);
        ty
    }

    fn of_maybe(&mut self, binary: BinaryIndex, id: Option<TypeId>) -> TypeRef {
        id.map_or(Self::UNKNOWN, |id| self.of(TypeMention { binary, id }))
    }

    pub fn pointee(&mut self, pointer: TypeRef) -> Option<TypeRef> {
        let HeapTypeKind::Pointer(to) = self[pointer].kind else { return None };
        Some(to.map_or(Self::UNKNOWN, |to| self.of(to)))
    }

    fn read(&mut self, debug: &dyn DebugInfo, TypeMention { binary, id }: TypeMention) -> Parsed<TypeRef> {
        let (size, kind) = match debug.form(id)? {
            TypeForm::Class { .. } => return self.read_class(debug, binary, id),
            TypeForm::Bool => (Some(1), HeapTypeKind::Bool),
            TypeForm::Integer { size: 1, signed } => (Some(1), HeapTypeKind::Byte { signed }),
            TypeForm::Integer { size, signed } => (Some(size), HeapTypeKind::Integer { signed }),
            TypeForm::Float { size, complex: false, .. } => (Some(size), HeapTypeKind::Float),
            TypeForm::Float { size, .. } => (Some(size), HeapTypeKind::Opaque),
            TypeForm::Pointer { to } => (Some(WORD), HeapTypeKind::Pointer(to.map(|id| TypeMention { binary, id }))),
            TypeForm::Enum if &*debug.type_name(id)? == "std::byte" => (Some(1), HeapTypeKind::Byte { signed: false }),
            TypeForm::Enum => {
                let read = debug.read_enum(id)?;
                (read.size, HeapTypeKind::Enum(read.enumerators.unwrap_or_default().into()))
            }
            TypeForm::Array { of, count, .. } | TypeForm::Vector { of, count } => {
                let (of, count) = (self.of_maybe(binary, of), count.unwrap_or(0));
                let size = self[of].size.and_then(|size| size.checked_mul(count));
                let array = HeapType::new(debug.spelling(id)?, size, HeapTypeKind::Array { of, count });
                return Ok(self.add(HeapType { align: self[of].align, ..array }));
            }
            TypeForm::MemberPointer { .. } | TypeForm::Function(_) | TypeForm::Unknown => (None, HeapTypeKind::Opaque),
        };
        Ok(self.add(HeapType::new(debug.spelling(id)?, size, kind)))
    }

    fn read_class(&mut self, debug: &dyn DebugInfo, binary: BinaryIndex, id: TypeId) -> Parsed<TypeRef> {
        if let Some(class) = debug.definition_of(id)? {
            return self.defined_class(binary, class);
        }
        let name = debug.type_name(id)?;
        match self.definition_anywhere(&name) {
            Some((binary, class)) => self.defined_class(binary, class),
            None => {
                let size = standard::size_of_string(&name);
                Ok(self.add(HeapType::new(name, size, HeapTypeKind::Class(None))))
            }
        }
    }

    fn definition_anywhere(&self, name: &str) -> Option<(BinaryIndex, ClassId)> {
        let mut binaries = self.binaries.all().filter(|_| !names::is_internal(name));
        binaries.find_map(|(binary, catalog)| Some((binary, catalog.program.debug_info()?.first_named(name)?)))
    }

    fn defined_class(&mut self, binary: BinaryIndex, class: ClassId) -> Parsed<TypeRef> {
        if let Some(known) = self.defined.get(&(binary, class)) {
            return Ok(*known);
        }
        let found = self.binaries.catalog(binary).ok_or("its binary is missing")?.found(class)?;
        let (size, has_alignment) = (found.class.size, found.class.alignment.is_some());
        let ty = self.add_class(binary, found, size);
        self.defined.insert((binary, class), ty);
        if !has_alignment {
            self.align_as_members(ty);
        }
        Ok(ty)
    }

    /// clang only declares `std::string`, which leaves a class that holds one without an alignment.
    /// A `long double` beside it still moves the class within a container's node.
    fn align_as_members(&mut self, ty: TypeRef) {
        let fields = self.nested(|table| table.fields(ty)).unwrap_or_default();
        let possible =
            fields.iter().map(|field| self[field.ty].align).filter(|align| self[ty].stride().is_multiple_of(*align));
        self.get_mut(ty).align = possible.fold(self[ty].align, u64::max);
    }

    fn add_class(&mut self, binary: BinaryIndex, found: Found, size: Option<u64>) -> TypeRef {
        let (name, alignment) = (found.class.name.clone(), found.class.alignment);
        let class = HeapType::new(name, size, HeapTypeKind::Class(Some(ClassOrigin { binary, found })));
        self.add(HeapType { align: alignment.map_or(class.align, |alignment| alignment.whole.max(1)), ..class })
    }

    /// A class without a known size, as the distance between the elements of one array shows it.
    pub fn with_size(&mut self, ty: TypeRef, size: u64) -> TypeRef {
        if let Some(known) = self.resized.get(&(ty, size)) {
            return *known;
        }
        let class = HeapType::new(self[ty].name.clone(), Some(size), self[ty].kind.clone());
        let resized = self.add(HeapType { is_size_guessed: true, ..class });
        self.resized.insert((ty, size), resized);
        resized
    }

    /// Whether its size comes from a binary, and not from [`Self::with_size`].
    pub fn has_stated_size(&self, ty: TypeRef) -> bool {
        !self[ty].is_size_guessed
    }

    fn buffer(&mut self, name: String, element: Option<TypeRef>) -> TypeRef {
        let key = (name, element);
        if let Some(known) = self.buffers.get(&key) {
            return *known;
        }
        let size = element.map_or(Some(1), |element| self[element].size);
        let buffer = self.add(HeapType::new(&*key.0, size, HeapTypeKind::Buffer(element)));
        self.buffers.insert(key, buffer);
        buffer
    }

    /// An array of scalars whose length nothing states.
    pub fn open_array_of(&mut self, element: TypeRef) -> TypeRef {
        if let Some(known) = self.arrays_of.get(&element) {
            return *known;
        }
        let array = self.buffer(format!("{}[]", self[element].name), Some(element));
        self.arrays_of.insert(element, array);
        array
    }

    /// What a `weak_ptr` keeps of a shared object that has died. Nothing in it leads on.
    pub fn expired_control(&mut self) -> TypeRef {
        self.buffer("blocks of expired shared objects".into(), None)
    }

    /// Whether it is plain bytes, in which a program may build other objects.
    pub fn is_storage(&self, ty: TypeRef) -> bool {
        match self[ty].kind {
            HeapTypeKind::Buffer(Some(of)) | HeapTypeKind::Array { of, .. } => self.is_storage(of),
            ref kind => matches!(kind, HeapTypeKind::Byte { .. }),
        }
    }
}
