//! The questions that the reader of a debug format answers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Arrival, Compiler, Declarations, Entity, EnumDefinition, StatedClass, StatedConstant, StoredVariable, TypeForm,
};
use crate::base::error::Parsed;
use crate::model::Source;

/// One mention of a type, without typedefs and qualifiers. It may only declare a class. `None` stands for `void`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u64);

/// The definition of a function or a variable, or its declaration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EntityId(pub u64);

/// Distinct class definitions are numbered in file order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u32);

/// What is known of a definition before it is decoded.
#[derive(Debug, Clone, Copy)]
pub struct ClassOutline {
    pub ty: TypeId,
    /// It has a base or a virtual function.
    pub may_be_dynamic: bool,
    /// A class of this name in another unit may be another class.
    pub is_internal: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypedefScope {
    /// In no namespace, class or function.
    Global,
    Any,
}

/// All the debug information of one binary. It is read only as far as the questions demand.
pub trait DebugInfo: Send + Sync {
    /// The files that it was opened from.
    fn paths(&self) -> &[PathBuf];
    /// Its size in bytes, inflated.
    fn size(&self) -> usize;
    /// With `-g1` there are functions, but each looks like `void f()`.
    fn describes_types(&self) -> bool;
    /// The source files whose units describe their types.
    fn typed_units(&self) -> Vec<&str>;
    /// Whether any of it is from a compiler that does not state calling conventions.
    fn hides_conventions(&self) -> bool;

    /// Keeps what would speed up a later run, if the format has anything to keep.
    fn keep_index(&self) {}

    /// Every distinct definition.
    fn classes(&self) -> Vec<ClassId>;
    /// Every definition with this bare identifier, and perhaps a few others.
    fn with_stem(&self, stem: &str) -> Vec<ClassId>;
    /// The first definition of exactly this name. Reading goes no further than that.
    fn first_named(&self, name: &str) -> Option<ClassId>;
    /// Every definition of this name, with or without further namespaces in it, and perhaps others of its identifier.
    fn possible_namesakes(&self, name: &str) -> Vec<ClassId> {
        self.with_stem(crate::names::stem(name))
    }
    /// The first definition of a mangled type, in a format that states those.
    fn with_mangled_type(&self, _mangled: &str) -> Option<ClassId> {
        None
    }
    /// The typedefs with this identifier that lead to a class: their names, and those classes. Some may be outside `scope`.
    fn typedefs_named(&self, stem: &str, scope: TypedefScope) -> Vec<(Arc<str>, TypeId)>;
    /// The typedefs outside classes and functions that lead to a class, each name once: their names, and those classes.
    fn namespace_typedefs(&self) -> Vec<(Arc<str>, TypeId)>;
    /// The classes with this identifier that are declared, each with the compiler of its unit.
    fn declared_classes(&self, stem: &str) -> Vec<(Arc<str>, Compiler)>;
    /// Whether a class of Objective-C has this name. The lookups above leave those out.
    fn has_objective_c_class(&self, _name: &str) -> bool {
        false
    }
    /// The enums whose identifier is wanted, and perhaps a few others, with their qualified names.
    fn enums(&self, is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Vec<(Arc<str>, TypeId)>;
    /// The functions whose code starts at these addresses.
    fn functions_at(&self, addresses: &FxHashSet<u64>) -> FxHashMap<u64, EntityId>;
    /// The first definition of each of these symbols that has one.
    fn entities<'n>(&self, symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId>;
    /// The first declaration of each of these symbols that states its types, in a format that declares what it imports.
    fn declared_entities<'n>(&self, _symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId> {
        FxHashMap::default()
    }

    /// The structs, unions and enums with data of Rust, which the lookups above leave out: all, or those with one stem.
    fn rust_classes(&self, _stem: Option<&str>) -> Vec<ClassId> {
        Vec::new()
    }

    /// The global, static and thread-local variables, in a format that is read for them.
    /// `unplaced` are the names of further ones to give, although no place is stated for them.
    fn stored_variables(&self, _unplaced: &FxHashSet<&str>) -> Vec<StoredVariable> {
        Vec::new()
    }

    /// The integer constants of a class, in a format that is read for them.
    fn class_constants(&self, _class: ClassId) -> Parsed<Vec<StatedConstant>> {
        Ok(Vec::new())
    }
    /// Those outside classes and functions.
    fn namespace_constants(&self) -> Vec<StatedConstant> {
        Vec::new()
    }

    fn outline(&self, class: ClassId) -> ClassOutline;
    /// Whether it is a lambda's closure, whatever name a typedef has lent it.
    fn is_lambda(&self, _class: ClassId) -> bool {
        false
    }
    /// The inline namespaces around it, by their own names.
    fn inline_namespaces(&self, class: ClassId) -> Vec<String>;
    fn class_name(&self, class: ClassId) -> Parsed<Arc<str>> {
        self.type_name(self.outline(class).ty)
    }
    /// What its layout rests on.
    fn read_class(self: Arc<Self>, class: ClassId) -> Parsed<StatedClass<TypeId>>;
    /// What its clients see besides.
    fn declarations(&self, class: ClassId) -> Parsed<Declarations>;
    /// The classes in which it, as a member, does not keep the alignment of a pointer. A large file may tell only some.
    fn unaligned_holders(&self, _class: ClassId) -> Vec<ClassId> {
        Vec::new()
    }
    /// For a nested class, where the class around it is defined.
    fn enclosing_class_source(&self, class: ClassId) -> Option<Source>;
    /// The mangled types that may be this class's; empty if no member's linkage name tells.
    fn mangled_types(&self, class: ClassId) -> Parsed<Vec<String>>;
    /// Where the code of its member functions starts.
    fn method_addresses(&self, class: ClassId) -> Vec<u64>;
    /// Whether its unit is in C. `None` where that does not say, as one that dwz made.
    fn is_in_c(&self, class: ClassId) -> Option<bool>;
    /// The source file whose unit defines it; `None` for a unit that several share.
    fn unit_name(&self, class: ClassId) -> Option<&str>;
    /// That unit in words, for a message.
    fn unit_label(&self, class: ClassId) -> String;
    /// The file that holds its definition.
    fn file_of(&self, class: ClassId) -> &Path;

    fn form(&self, ty: TypeId) -> Parsed<TypeForm>;
    /// The qualified name of a class or an enum.
    fn type_name(&self, ty: TypeId) -> Parsed<Arc<str>>;
    /// Any type as C++ spells it.
    fn spelling(&self, ty: TypeId) -> Parsed<String>;
    /// Whether it is in a namespace of the C++ implementation. This is quicker than spelling its name.
    fn is_in_standard_namespace(&self, ty: TypeId) -> bool;
    /// The definition of a class that a type defines or declares.
    fn definition_of(&self, ty: TypeId) -> Parsed<Option<ClassId>>;
    /// The types among the arguments of a template's instance.
    fn template_arguments(&self, ty: TypeId) -> Parsed<Vec<TypeId>>;
    fn read_enum(&self, ty: TypeId) -> Parsed<EnumDefinition>;

    fn read_entity(&self, entity: EntityId) -> Parsed<Entity>;
    /// Those of a function's parameters of class type whose places tell how they arrive.
    fn arrivals(&self, function: EntityId) -> Parsed<Vec<(TypeId, Arrival)>>;
}
