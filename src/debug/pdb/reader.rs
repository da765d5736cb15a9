//! Answers the questions of [`DebugInfo`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::class::decorated;
use super::records::{Tagged, TypeIndex};
use super::{Pdb, stem_of};
use crate::base::error::Parsed;
use crate::debug::definitions::{
    Arrival, ClassId, ClassOutline, Compiler, DebugInfo, Declarations, Entity, EntityId, EnumDefinition, StatedClass,
    TypeForm, TypeId, TypedefScope,
};
use crate::model::Source;
use crate::names;

fn class_ids(definitions: &[TypeIndex]) -> Vec<ClassId> {
    definitions.iter().map(|index| ClassId(index.0)).collect()
}

impl DebugInfo for Pdb {
    fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// All its names are indexed at once, so there is nothing to gain by stopping early.
    fn size(&self) -> usize {
        self.types.bytes.len().min(crate::base::limits::LARGE_DEBUG_BYTES)
    }

    fn describes_types(&self) -> bool {
        true
    }

    fn typed_units(&self) -> Vec<&str> {
        Vec::new()
    }

    fn hides_conventions(&self) -> bool {
        false
    }

    fn classes(&self) -> Vec<ClassId> {
        class_ids(&self.classes)
    }

    fn with_stem(&self, stem: &str) -> Vec<ClassId> {
        class_ids(Pdb::with_stem(self, stem))
    }

    fn first_named(&self, name: &str) -> Option<ClassId> {
        self.named(name).filter(|index| self.classes.binary_search(index).is_ok()).map(|index| ClassId(index.0))
    }

    fn with_mangled_type(&self, mangled: &str) -> Option<ClassId> {
        let is_class = |index: &&TypeIndex| self.classes.binary_search(index).is_ok();
        let exact = self.by_key.get(mangled.as_bytes()).and_then(|all| all.iter().find(is_class));
        // The key of a local class ends in a hash.
        let similar = || {
            let stem = crate::symbols::msvc::stem_if_local(mangled)?;
            let is_it = |tagged: Tagged| decorated(&tagged).is_some_and(|own| *own == *mangled);
            Pdb::with_stem(self, stem).iter().find(|index| self.tagged(**index).is_ok_and(is_it))
        };
        exact.or_else(similar).map(|index| ClassId(index.0))
    }

    fn typedefs_named(&self, stem: &str, _: TypedefScope) -> Vec<(Arc<str>, TypeId)> {
        let is_it = |name: &str| name.contains(stem) && names::stem(name) == stem;
        self.class_typedefs().iter().filter(|(name, _)| is_it(name)).cloned().collect()
    }

    fn namespace_typedefs(&self) -> Vec<(Arc<str>, TypeId)> {
        let mut typedefs: Vec<_> =
            self.class_typedefs().iter().filter(|(name, _)| !name.contains('<')).cloned().collect();
        typedefs.dedup_by(|a, b| a.0 == b.0);
        typedefs
    }

    fn declared_classes(&self, stem: &str) -> Vec<(Arc<str>, Compiler)> {
        let is_it = |tagged: Tagged| tagged.is_class() && tagged.is_declaration() && stem_of(&tagged) == stem;
        let declared = self.types.indices().filter(|index| self.tagged(*index).is_ok_and(is_it));
        declared.filter_map(|index| Some((self.name_of(index).ok()?, Compiler::Cl))).collect()
    }

    fn enums(&self, is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Vec<(Arc<str>, TypeId)> {
        let wanted =
            self.enums.iter().filter(|index| self.tagged(**index).is_ok_and(|tagged| is_wanted(&stem_of(&tagged))));
        wanted.filter_map(|index| Some((self.name_of(*index).ok()?, (*index).into()))).collect()
    }

    /// Only ELF's ifuncs and g++'s parameters are looked up so.
    fn functions_at(&self, _: &FxHashSet<u64>) -> FxHashMap<u64, EntityId> {
        FxHashMap::default()
    }

    fn entities<'n>(&self, symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId> {
        symbols.par_iter().filter_map(|symbol| Some((*symbol, self.entity_of(symbol)?))).collect()
    }

    fn outline(&self, class: ClassId) -> ClassOutline {
        let is_internal = |tagged: Tagged| tagged.is_local() || tagged.name.0.contains(&b'`');
        ClassOutline {
            ty: TypeIndex::from(class).into(),
            // Only unnamed classes and the clients of a library are sifted by this, so it need not be sharp.
            may_be_dynamic: self
                .tagged(class.into())
                .is_ok_and(|tagged| !tagged.name.0.ends_with(b">") || !stem_of(&tagged).starts_with('{')),
            is_internal: self.tagged(class.into()).is_ok_and(is_internal),
        }
    }

    fn inline_namespaces(&self, _: ClassId) -> Vec<String> {
        Vec::new()
    }

    fn read_class(self: Arc<Self>, class: ClassId) -> Parsed<StatedClass<TypeId>> {
        self.stated_class(class.into())
    }

    fn declarations(&self, class: ClassId) -> Parsed<Declarations> {
        self.class_declarations(class.into())
    }

    fn enclosing_class_source(&self, class: ClassId) -> Option<Source> {
        let name = self.name_of(class.into()).ok()?;
        self.source(self.named(name.strip_suffix(names::unqualified(&name))?.strip_suffix("::")?)?)
    }

    fn mangled_types(&self, class: ClassId) -> Parsed<Vec<String>> {
        Ok(Vec::from_iter(decorated(&self.tagged(class.into())?).map(|name| name.to_string())))
    }

    fn method_addresses(&self, _: ClassId) -> Vec<u64> {
        Vec::new()
    }

    fn is_in_c(&self, _: ClassId) -> Option<bool> {
        None
    }

    fn unit_name(&self, class: ClassId) -> Option<&str> {
        self.module_of(class.into())
    }

    fn unit_label(&self, class: ClassId) -> String {
        let module = self.module_of(class.into()).and_then(|path| path.rsplit('/').next());
        module.map_or_else(|| format!("type {:#x}", class.0), str::to_owned)
    }

    fn file_of(&self, _: ClassId) -> &Path {
        &self.file.path
    }

    fn form(&self, ty: TypeId) -> Parsed<TypeForm> {
        self.type_form(ty.into())
    }

    fn type_name(&self, ty: TypeId) -> Parsed<Arc<str>> {
        self.name_of(ty.into())
    }

    fn spelling(&self, ty: TypeId) -> Parsed<String> {
        Ok(self.spell(ty.into())?.type_name())
    }

    fn is_in_standard_namespace(&self, ty: TypeId) -> bool {
        self.tagged(ty.into()).is_ok_and(|tagged| tagged.name.0.starts_with(b"std::"))
    }

    fn definition_of(&self, ty: TypeId) -> Parsed<Option<ClassId>> {
        if !self.tagged(ty.into())?.is_class() {
            return Ok(None);
        }
        Ok(self.definition(ty.into(), ty.into())?.map(|index| ClassId(index.0)))
    }

    fn template_arguments(&self, ty: TypeId) -> Parsed<Vec<TypeId>> {
        self.arguments_by_name(ty.into())
    }

    fn read_enum(&self, ty: TypeId) -> Parsed<EnumDefinition> {
        self.enumeration(ty.into())
    }

    fn read_entity(&self, entity: EntityId) -> Parsed<Entity> {
        self.entity(entity)
    }

    fn arrivals(&self, _: EntityId) -> Parsed<Vec<(TypeId, Arrival)>> {
        Ok(Vec::new())
    }
}
