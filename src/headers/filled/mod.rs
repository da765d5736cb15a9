//! A binary's debug information, with that of its headers in the gaps. The binary's own definition always wins.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::TypeCarrier;
use super::reading::Reading;
use crate::base::error::Parsed;
use crate::debug::definitions::{
    Arrival, ClassId, ClassOutline, Compiler, DebugInfo, Declarations, Entity, EntityId, EntityKind, EnumDefinition,
    StatedClass, StatedConstant, StatedType, TypeForm, TypeId, TypedefScope,
};
use crate::debug::dwarf::Dwarf;
use crate::model::{FactSource, FactSources, Source};
use crate::names::{is_internal, is_unnamed};

mod ids;

pub use ids::is_from_headers;
use ids::{Id, Marked, PROBE};

pub struct Filled {
    own: Option<Arc<dyn DebugInfo>>,
    headers: Arc<Dwarf>,
    reading: Arc<Reading>,
    /// The classes of the headers that the binary contradicts.
    rejected: FxHashSet<ClassId>,
    origin: PathBuf,
}

impl Filled {
    /// `None` if no header compiled.
    pub fn new(
        own: Option<Arc<dyn DebugInfo>>,
        reading: &Arc<Reading>,
        rejected: FxHashSet<ClassId>,
        origin: &Path,
    ) -> Option<Self> {
        let headers = reading.object.as_ref()?.debug.clone();
        Some(Self { own, headers, reading: reading.clone(), rejected, origin: origin.to_owned() })
    }

    /// The reader that gave out an id, and the id as that one knows it.
    fn reader<I: Id>(&self, id: I) -> (&dyn DebugInfo, I) {
        match (&self.own, id.unmarked()) {
            (Some(own), None) => (&**own, id),
            (_, unmarked) => (&*self.headers, unmarked.unwrap_or(id)),
        }
    }

    /// Asks that reader, and marks the ids in an answer of the headers.
    fn ask<I: Id, T: Marked>(&self, id: I, question: impl FnOnce(&dyn DebugInfo, I) -> T) -> T {
        let (reader, plain) = self.reader(id);
        let answer = question(reader, plain);
        if id.unmarked().is_some() { answer.marked() } else { answer }
    }

    fn of_own<T: Default>(&self, question: impl FnOnce(&dyn DebugInfo) -> T) -> T {
        self.own.as_deref().map(question).unwrap_or_default()
    }

    fn own_named(&self, name: &str) -> Option<ClassId> {
        self.own.as_ref().filter(|_| !is_internal(name))?.first_named(name)
    }

    fn usable(&self, class: ClassId) -> Option<ClassId> {
        (!self.rejected.contains(&class)).then(|| class.marked())
    }

    /// Those of the headers' classes that the binary has no definition of. An unnamed one may be one of its own.
    fn in_gaps(&self, classes: impl IntoIterator<Item = ClassId>) -> impl Iterator<Item = ClassId> {
        let is_lacking = |class: &ClassId| {
            self.own.is_none()
                || self
                    .headers
                    .class_name(*class)
                    .is_ok_and(|name| !is_internal(&name) && self.own_named(&name).is_none())
        };
        classes.into_iter().filter(is_lacking).filter_map(|class| self.usable(class))
    }

    fn with_alignment(&self, mut stated: StatedClass<TypeId>) -> StatedClass<TypeId> {
        let measured = self.reading.measured.get(&stated.name).filter(|measured| Some(measured.size) == stated.size);
        stated.stated_align = stated.stated_align.or(measured.map(|measured| measured.align));
        stated
    }

    fn with_further_names(
        &self,
        question: impl Fn(&dyn DebugInfo) -> Vec<(Arc<str>, TypeId)>,
    ) -> Vec<(Arc<str>, TypeId)> {
        let mut all = self.of_own(&question);
        let known: FxHashSet<_> = all.iter().map(|(name, _)| name.clone()).collect();
        let further = question(&*self.headers).into_iter().filter(|(name, _)| !known.contains(name));
        all.extend(further.map(|(name, ty)| (name, ty.marked())));
        all
    }
}

impl DebugInfo for Filled {
    fn paths(&self) -> &[PathBuf] {
        self.own.as_ref().map_or(&[], |own| own.paths())
    }

    fn size(&self) -> usize {
        self.of_own(|own| own.size())
    }

    fn describes_types(&self) -> bool {
        true
    }

    fn typed_units(&self) -> Vec<&str> {
        self.own.as_ref().map(|own| own.typed_units()).unwrap_or_default()
    }

    fn hides_conventions(&self) -> bool {
        self.own.as_ref().map_or_else(|| self.headers.hides_conventions(), |own| own.hides_conventions())
    }

    /// Only the binary's own. Those of the headers are read from their text, which tells a version from a value.
    fn class_constants(&self, class: ClassId) -> Parsed<Vec<StatedConstant>> {
        if is_from_headers(class) { Ok(Vec::new()) } else { self.reader(class).0.class_constants(class) }
    }

    fn namespace_constants(&self) -> Vec<StatedConstant> {
        self.of_own(|own| own.namespace_constants())
    }

    fn keep_index(&self) {
        self.of_own(|own| own.keep_index());
    }

    /// Of the headers' classes, only the library's own.
    fn classes(&self) -> Vec<ClassId> {
        let further = self.in_gaps(self.reading.own.classes.iter().copied());
        self.of_own(|own| own.classes()).into_iter().chain(further).collect()
    }

    fn with_stem(&self, stem: &str) -> Vec<ClassId> {
        self.of_own(|own| own.with_stem(stem)).into_iter().chain(self.in_gaps(self.headers.with_stem(stem))).collect()
    }

    fn first_named(&self, name: &str) -> Option<ClassId> {
        self.of_own(|own| own.first_named(name)).or_else(|| self.usable(self.headers.first_named(name)?))
    }

    fn with_mangled_type(&self, mangled: &str) -> Option<ClassId> {
        self.of_own(|own| own.with_mangled_type(mangled))
    }

    fn typedefs_named(&self, stem: &str, scope: TypedefScope) -> Vec<(Arc<str>, TypeId)> {
        self.with_further_names(|reader| reader.typedefs_named(stem, scope))
    }

    fn namespace_typedefs(&self) -> Vec<(Arc<str>, TypeId)> {
        self.with_further_names(|reader| reader.namespace_typedefs())
    }

    fn declared_classes(&self, stem: &str) -> Vec<(Arc<str>, Compiler)> {
        self.of_own(|own| own.declared_classes(stem))
    }

    /// The binary's own come first, for those without a name.
    fn enums(&self, is_wanted: &(dyn Fn(&str) -> bool + Sync)) -> Vec<(Arc<str>, TypeId)> {
        let mut all = self.of_own(|own| own.enums(is_wanted));
        let mut further = self.headers.enums(is_wanted);
        further.retain(|(_, ty)| self.reading.own.enums.contains(ty));

        // An enum without a name is known by any of its enumerators. One that is only declared has no identity.
        let identities = |name: &Arc<str>, ty| match self.read_enum(ty).ok().and_then(|it| it.enumerators) {
            Some(all) if is_unnamed(name) => all.into_iter().map(|it| (name.clone(), Some(it.name))).collect(),
            definition => Vec::from_iter(definition.map(|_| (name.clone(), None))),
        };
        let rivals: FxHashSet<_> = further.iter().map(|(name, _)| name.clone()).collect();
        let own = all.iter().filter(|(name, _)| rivals.contains(name));
        let defined: FxHashSet<_> = own.flat_map(|(name, ty)| identities(name, *ty)).collect();
        let further = further.into_iter().map(|(name, ty)| (name, ty.marked()));
        let is_new = |all: Vec<_>| !all.is_empty() && all.iter().all(|identity| !defined.contains(identity));
        all.extend(further.filter(|(name, ty)| is_new(identities(name, *ty))));
        all
    }

    fn functions_at(&self, addresses: &FxHashSet<u64>) -> FxHashMap<u64, EntityId> {
        self.of_own(|own| own.functions_at(addresses))
    }

    fn entities<'n>(&self, symbols: &FxHashSet<&'n str>) -> FxHashMap<&'n str, EntityId> {
        let mut all = self.of_own(|own| own.entities(symbols));
        let lacks_types = |entity: &EntityId| {
            self.read_entity(*entity).is_ok_and(|own| matches!(own.kind, EntityKind::Foreign(_) | EntityKind::Untyped))
        };
        for symbol in symbols {
            let entity = match self.reading.declared.get(*symbol).and_then(|declared| declared.description) {
                Some(TypeCarrier::Member(entity)) => entity,
                Some(TypeCarrier::Probe(EntityId(probe))) => EntityId(probe | PROBE),
                None => continue,
            };
            if all.get(symbol).is_none_or(lacks_types) {
                all.insert(symbol, entity.marked());
            }
        }
        all
    }

    fn rust_classes(&self, stem: Option<&str>) -> Vec<ClassId> {
        self.of_own(|own| own.rust_classes(stem))
    }

    fn outline(&self, class: ClassId) -> ClassOutline {
        self.ask(class, |reader, class| reader.outline(class))
    }

    fn is_lambda(&self, class: ClassId) -> bool {
        let (reader, class) = self.reader(class);
        reader.is_lambda(class)
    }

    fn inline_namespaces(&self, class: ClassId) -> Vec<String> {
        let (reader, class) = self.reader(class);
        reader.inline_namespaces(class)
    }

    fn read_class(self: Arc<Self>, class: ClassId) -> Parsed<StatedClass<TypeId>> {
        if let Some(own) = self.own.clone().filter(|_| class.unmarked().is_none()) {
            return own.read_class(class).map(|stated| self.with_alignment(stated));
        }
        let mut stated = self.headers.clone().read_class(self.reader(class).1)?;
        stated.sources = FactSources::all(FactSource::Headers);
        stated.bases.iter_mut().for_each(|base| base.class = base.class.marked());
        for field in &mut stated.fields {
            if let StatedType::Class(ty) = &mut field.ty {
                *ty = ty.marked();
            }
        }
        Ok(self.with_alignment(stated))
    }

    fn declarations(&self, class: ClassId) -> Parsed<Declarations> {
        self.ask(class, |reader, class| reader.declarations(class))
    }

    fn enclosing_class_source(&self, class: ClassId) -> Option<Source> {
        let (reader, class) = self.reader(class);
        reader.enclosing_class_source(class)
    }

    fn mangled_types(&self, class: ClassId) -> Parsed<Vec<String>> {
        let (reader, class) = self.reader(class);
        reader.mangled_types(class)
    }

    fn method_addresses(&self, class: ClassId) -> Vec<u64> {
        if class.unmarked().is_some() { Vec::new() } else { self.of_own(|own| own.method_addresses(class)) }
    }

    fn is_in_c(&self, class: ClassId) -> Option<bool> {
        let (reader, class) = self.reader(class);
        reader.is_in_c(class)
    }

    fn unit_name(&self, class: ClassId) -> Option<&str> {
        self.own.as_ref().filter(|_| class.unmarked().is_none())?.unit_name(class)
    }

    fn unit_label(&self, class: ClassId) -> String {
        if class.unmarked().is_some() { "the headers".to_owned() } else { self.of_own(|own| own.unit_label(class)) }
    }

    fn file_of(&self, class: ClassId) -> &Path {
        self.own.as_ref().filter(|_| class.unmarked().is_none()).map_or(&self.origin, |own| own.file_of(class))
    }

    fn form(&self, ty: TypeId) -> Parsed<TypeForm> {
        self.ask(ty, |reader, ty| reader.form(ty))
    }

    fn type_name(&self, ty: TypeId) -> Parsed<Arc<str>> {
        let (reader, ty) = self.reader(ty);
        reader.type_name(ty)
    }

    fn spelling(&self, ty: TypeId) -> Parsed<String> {
        let (reader, ty) = self.reader(ty);
        reader.spelling(ty)
    }

    fn is_in_standard_namespace(&self, ty: TypeId) -> bool {
        let (reader, ty) = self.reader(ty);
        reader.is_in_standard_namespace(ty)
    }

    fn definition_of(&self, ty: TypeId) -> Parsed<Option<ClassId>> {
        let (reader, plain) = self.reader(ty);
        Ok(match (reader.definition_of(plain)?, ty.unmarked()) {
            (Some(own), None) => Some(own),
            (None, None) => {
                Some(self.type_name(ty)?).filter(|name| !is_internal(name)).and_then(|name| self.first_named(&name))
            }
            (of_headers, Some(_)) => self.own_named(&self.type_name(ty)?).or_else(|| self.usable(of_headers?)),
        })
    }

    fn template_arguments(&self, ty: TypeId) -> Parsed<Vec<TypeId>> {
        self.ask(ty, |reader, ty| reader.template_arguments(ty))
    }

    fn read_enum(&self, ty: TypeId) -> Parsed<EnumDefinition> {
        self.ask(ty, |reader, ty| reader.read_enum(ty))
    }

    fn read_entity(&self, entity: EntityId) -> Parsed<Entity> {
        match entity.unmarked() {
            Some(EntityId(probe)) if probe & PROBE != 0 => {
                Ok(self.headers.read_pointee(EntityId(probe & !PROBE))?.ok_or("a probe is no pointer")?.marked())
            }
            _ => self.ask(entity, |reader, entity| reader.read_entity(entity)),
        }
    }

    fn arrivals(&self, function: EntityId) -> Parsed<Vec<(TypeId, Arrival)>> {
        let own = self.own.as_ref().filter(|_| !is_from_headers(function));
        own.map_or(Ok(Vec::new()), |own| own.arrivals(function))
    }
}
