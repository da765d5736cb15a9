//! The reader's whole interface. No entry of DWARF gets past it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::index::StemKey;
use super::{Die, DieId, Dwarf};
use crate::base::diagnostics::lock;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{
    Arrival, ClassId, ClassOutline, Compiler, DebugInfo, Declarations, Entity, EntityId, EnumDefinition, StatedClass,
    StatedConstant, StoredVariable, TypeForm, TypeId, TypedefScope,
};
use crate::model::Source;
use crate::names::without_arguments;

impl DebugInfo for Dwarf {
    fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    fn size(&self) -> usize {
        self.size
    }

    fn describes_types(&self) -> bool {
        !self.classes().is_empty() || self.source_units().any(|unit| !self.is_terse(unit))
    }

    fn typed_units(&self) -> Vec<&str> {
        self.source_units()
            .filter(|unit| !self.is_terse(*unit))
            .map(|unit| self.unit(unit).facts.name.as_str())
            .collect()
    }

    fn hides_conventions(&self) -> bool {
        self.source_units().any(|unit| self.unit(unit).facts.compiler.is_some_and(|compiler| !compiler.is_clang()))
    }

    fn class_constants(&self, class: ClassId) -> Parsed<Vec<StatedConstant>> {
        self.constants_of_class(class)
    }

    fn namespace_constants(&self) -> Vec<StatedConstant> {
        self.constants_of_namespaces()
    }

    fn keep_index(&self) {
        self.write_index();
    }

    fn classes(&self) -> Vec<ClassId> {
        self.scan_all();
        self.load_bodies(self.unit_ids().filter(|id| !self.unit(*id).notes.definitions.is_empty()));
        (0..self.definitions.count() as u32)
            .map(ClassId)
            .filter(|class| !self.unit(self.home(*class)).is_rust())
            .collect()
    }

    fn with_stem(&self, stem: &str) -> Vec<ClassId> {
        self.scan_all();
        lock(&self.index).by_stem.get(&StemKey::of(stem)).cloned().unwrap_or_default()
    }

    fn first_named(&self, name: &str) -> Option<ClassId> {
        self.scan_for_name(name)
    }

    fn possible_namesakes(&self, name: &str) -> Vec<ClassId> {
        let mut classes = self.with_stem(crate::names::stem(name));
        classes.retain(|class| self.may_be_namesake(*class, name));
        self.load_bodies(classes.iter().map(|class| self.home(*class)).collect::<BTreeSet<_>>().into_iter());
        classes
    }

    fn has_objective_c_class(&self, name: &str) -> bool {
        let found = self.search_any_language(&[gimli::DW_TAG_structure_type], |die| {
            let is_objective_c = die.attribute(gimli::DW_AT_APPLE_runtime_class).is_some();
            Ok((is_objective_c && die.name()?.is_some_and(|own| own == name)).then_some(()))
        });
        !found.is_empty()
    }

    fn unaligned_holders(&self, class: ClassId) -> Vec<ClassId> {
        self.holders_of(class)
    }

    fn typedefs_named(&self, stem: &str, scope: TypedefScope) -> Vec<(Arc<str>, TypeId)> {
        self.class_typedefs(stem, scope)
    }

    fn namespace_typedefs(&self) -> Vec<(Arc<str>, TypeId)> {
        self.outer_typedefs()
    }

    fn declared_classes(&self, stem: &str) -> Vec<(Arc<str>, Compiler)> {
        self.search(&[gimli::DW_TAG_structure_type, gimli::DW_TAG_class_type, gimli::DW_TAG_union_type], |die| {
            let is_wanted =
                die.flag(gimli::DW_AT_declaration) && die.name()?.is_some_and(|name| without_arguments(&name) == stem);
            is_wanted.then(|| Ok((die.qualified_name()?, die.compiler()))).transpose()
        })
    }

    fn inline_namespaces(&self, class: ClassId) -> Vec<String> {
        let outwards =
            std::iter::successors(self.class_die(class).ok(), |die| die.declaration().ok()?.parent().ok()?);
        let is_inline = |scope: &Die| scope.tag() == gimli::DW_TAG_namespace && scope.flag(gimli::DW_AT_export_symbols);
        let inline = outwards.take(limits::TYPE_DEPTH).filter(is_inline);
        inline.filter_map(|namespace| Some(namespace.name().ok()??.into_owned())).collect()
    }

    fn enums(&self, is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Vec<(Arc<str>, TypeId)> {
        self.search(&[gimli::DW_TAG_enumeration_type], |die| {
            // A typedef may name one that has no name of its own.
            let may_be = die.name()?.is_none_or(|name| is_wanted(&name));
            may_be.then(|| Ok((die.qualified_name()?, die.id.into()))).transpose()
        })
    }

    fn functions_at(&self, addresses: &FxHashSet<u64>) -> FxHashMap<u64, EntityId> {
        let found = self.search(&[gimli::DW_TAG_subprogram], |die| {
            Ok(die.low_pc().filter(|at| addresses.contains(at)).map(|at| (at, EntityId(die.id.packed()))))
        });
        found.into_iter().rev().collect()
    }

    fn entities<'n>(&self, symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId> {
        let found = self.search_any_language(&[gimli::DW_TAG_subprogram, gimli::DW_TAG_variable], |die| {
            let symbol = die.defined_symbol()?.and_then(|name| symbols.get(&*name));
            Ok(symbol.map(|symbol| (*symbol, EntityId(die.id.packed()))))
        });
        // Reversed, so that the first definition wins.
        found.into_iter().rev().collect()
    }

    fn declared_entities<'n>(&self, symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId> {
        let found = self.search(&[gimli::DW_TAG_subprogram, gimli::DW_TAG_variable], |die| {
            let Some(symbol) = die.declared_symbol()?.and_then(|name| symbols.get(&*name)) else { return Ok(None) };
            Ok(die.states_types()?.then(|| (*symbol, EntityId(die.id.packed()))))
        });
        found.into_iter().rev().collect()
    }

    fn stored_variables(&self, unplaced: &FxHashSet<&str>) -> Vec<StoredVariable> {
        self.search(&[gimli::DW_TAG_variable], |die| die.stored_variable(unplaced))
    }

    fn rust_classes(&self, stem: Option<&str>) -> Vec<ClassId> {
        self.scan_all();
        let (wanted, index) = (stem.map(StemKey::of), lock(&self.index));
        let named = index.rust_classes.iter().filter(|(_, own)| wanted.is_none_or(|wanted| wanted == *own));
        named.map(|(class, _)| *class).collect()
    }

    fn is_lambda(&self, class: ClassId) -> bool {
        self.class_die(class).and_then(Die::is_lambda).unwrap_or(false)
    }

    fn outline(&self, class: ClassId) -> ClassOutline {
        self.definitions[class.0 as usize]
    }

    fn read_class(self: Arc<Self>, class: ClassId) -> Parsed<StatedClass<TypeId>> {
        self.stated_class(class)
    }

    fn declarations(&self, class: ClassId) -> Parsed<Declarations> {
        self.class_die(class)?.declarations()
    }

    fn enclosing_class_source(&self, class: ClassId) -> Option<Source> {
        let outer = self.class_die(class).and_then(Die::declaration).and_then(Die::parent).ok()??;
        outer.source().filter(|_| outer.is_class())
    }

    fn mangled_types(&self, class: ClassId) -> Parsed<Vec<String>> {
        self.class_die(class)?.mangled_types()
    }

    fn method_addresses(&self, class: ClassId) -> Vec<u64> {
        self.code_of(class)
    }

    fn is_in_c(&self, class: ClassId) -> Option<bool> {
        let facts = &self.unit(self.home(class)).facts;
        facts.language.map(|_| facts.is_c())
    }

    fn unit_name(&self, class: ClassId) -> Option<&str> {
        Some(self.unit(self.home(class)).facts.name.as_str()).filter(|name| !name.is_empty())
    }

    fn unit_label(&self, class: ClassId) -> String {
        let shared = || format!("the shared unit at {:#x}", self.unit(self.home(class)).header.start);
        self.unit_name(class).map_or_else(shared, str::to_owned)
    }

    fn file_of(&self, class: ClassId) -> &Path {
        self.unit_path(self.home(class))
    }

    fn form(&self, ty: TypeId) -> Parsed<TypeForm> {
        self.type_die(ty)?.form()
    }

    fn type_name(&self, ty: TypeId) -> Parsed<Arc<str>> {
        self.type_die(ty)?.qualified_name()
    }

    fn spelling(&self, ty: TypeId) -> Parsed<String> {
        self.type_die(ty)?.resolved_name()
    }

    fn is_in_standard_namespace(&self, ty: TypeId) -> bool {
        self.type_die(ty).is_ok_and(Die::is_standard_library)
    }

    fn definition_of(&self, ty: TypeId) -> Parsed<Option<ClassId>> {
        self.class_behind(self.type_die(ty)?)
    }

    fn template_arguments(&self, ty: TypeId) -> Parsed<Vec<TypeId>> {
        self.type_die(ty)?.type_arguments()
    }

    fn read_enum(&self, ty: TypeId) -> Parsed<EnumDefinition> {
        self.type_die(ty)?.enum_definition()
    }

    fn read_entity(&self, entity: EntityId) -> Parsed<Entity> {
        self.die(DieId::unpacked(entity.0))?.entity()
    }

    fn arrivals(&self, function: EntityId) -> Parsed<Vec<(TypeId, Arrival)>> {
        self.die(DieId::unpacked(function.0))?.arrivals()
    }
}
