//! What the compiler makes of one side's headers, for one machine and language.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::alignments::{self, MeasuredClass};
use super::compiler::{Driver, Language};
use super::declared::{self, DeclaredSymbol, TypeCarrier};
use super::object::{HeaderObject, own_sources};
use super::recipes::{Build, Ingredients};
use super::units::{Fate, Patience, Units};
use super::vocabulary::Vocabulary;
use crate::base::scratch::Scratch;
use crate::debug::definitions::{ClassId, DebugInfo, EntityKind, TypeId};
use crate::model::surface::Inlined;
use crate::names::{is_unnamed, unqualified};

pub struct Reading {
    pub(super) build: Build,
    /// In the order of the installed files.
    pub(super) fates: Vec<Fate>,
    /// Each unit as `-E -dD` prints it.
    pub preprocessed: Vec<String>,
    /// What clients compile in from that text. Only a gate asks for it.
    pub(super) inlined: OnceLock<Inlined>,
    /// `None` if no header compiled.
    pub object: Option<HeaderObject>,
    pub(super) vocabulary: Vocabulary,
    /// For each symbol that was asked about.
    pub(super) declared: FxHashMap<String, DeclaredSymbol>,
    pub(super) own: OwnTypes,
    /// It is empty unless the headers pack a class.
    pub(super) measured: FxHashMap<Arc<str>, MeasuredClass>,
    /// The names of all classes and enums that a client gets, with the library's own.
    pub(super) defined: FxHashMap<Arc<str>, Definer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definer {
    OtherHeader,
    OwnHeader,
}

/// What the library's own headers define, and not those that they include from elsewhere.
#[derive(Default)]
pub struct OwnTypes {
    pub classes: Vec<ClassId>,
    pub enums: FxHashSet<TypeId>,
}

impl Reading {
    /// The error says which compiler is lacking.
    pub fn new(origin: &Path, ingredients: &Ingredients, build: &Build, symbols: &[String]) -> Result<Self, String> {
        let scratch = Scratch::folder().map_err(|cause| format!("no temporary folder can be made: {cause}"))?;
        let find = |language| {
            Driver::find(
                language,
                Some(build.machine),
                &ingredients.driver_flags(language, build.flags_for(language)),
                scratch.path(),
            )
        };
        let driver = find(build.language)?;
        let graph = ingredients.graph(&driver);
        let recipe = |driver: Driver| {
            let derived = build.flags_for(driver.language);
            ingredients.recipe(driver, &graph, derived)
        };

        let mut units = Units::new(ingredients.installed, &graph, symbols, scratch.path());
        let (other, patience) = match build.language {
            Language::C => (Language::Cxx, Patience::Short),
            Language::Cxx => (Language::C, Patience::Full),
        };
        units.compile(recipe(driver), patience);
        let mut lacking = String::new();
        if !units.left_for(other).is_empty() {
            match find(other) {
                Ok(driver) => units.compile(recipe(driver), Patience::Full),
                Err(cause) => lacking = cause,
            }
        }

        let fates = units.fates(&lacking);
        let (objects, preprocessed): (Vec<_>, Vec<_>) =
            units.compiled.into_iter().map(|unit| (unit.object, unit.text)).unzip();
        let object = (!objects.is_empty()).then(|| HeaderObject::open(origin, &objects));
        let mut reading = Self {
            build: build.clone(),
            fates,
            preprocessed,
            inlined: OnceLock::new(),
            object: object.transpose().map_err(|error| error.cause().to_owned())?,
            vocabulary: Vocabulary::default(),
            declared: FxHashMap::default(),
            own: OwnTypes::default(),
            measured: FxHashMap::default(),
            defined: FxHashMap::default(),
        };
        reading.take_stock(ingredients, symbols);
        Ok(reading)
    }

    fn take_stock(&mut self, ingredients: &Ingredients, symbols: &[String]) {
        let installed = ingredients.installed;
        for text in &self.preprocessed {
            self.vocabulary.add(text, |file| installed.name_of(file).is_some());
        }
        let Some(object) = &self.object else {
            return self.declared.extend(symbols.iter().map(|symbol| (symbol.clone(), DeclaredSymbol::NOWHERE)));
        };
        let (debug, mut is_own) = (&*object.debug, own_sources(installed));
        let mut define = |name: Arc<str>, is_own: bool| {
            let definer = self.defined.entry(name).or_insert(Definer::OtherHeader);
            *definer = if is_own { Definer::OwnHeader } else { *definer };
        };

        for class in debug.classes() {
            let is_own = is_own(debug.class_source(class));
            self.own.classes.extend(is_own.then_some(class));
            if is_own || !debug.is_in_standard_namespace(debug.outline(class).ty) {
                debug.class_name(class).into_iter().for_each(|name| define(name, is_own));
            }
        }
        for (name, ty) in debug.enums(&|_| true) {
            let Ok(definition) = debug.read_enum(ty) else { continue };
            let Some(enumerators) = definition.enumerators else { continue };
            let is_own = is_own(definition.source);
            self.own.enums.extend(is_own.then_some(ty));
            match is_unnamed(&name) {
                true => enumerators.iter().for_each(|it| define(unnamed_enum_key(&name, &it.name).into(), is_own)),
                false => define(name, is_own),
            }
        }
        if self.vocabulary.may_pack() {
            self.measured = alignments::answers(object);
        }
        self.declared =
            declared::of_symbols(symbols, self.preprocessed.len(), object, &self.own.classes, &self.vocabulary);
    }

    pub(super) fn class_of_variable(&self, symbol: &str) -> Option<ClassId> {
        let debug = &self.object.as_ref()?.debug;
        let entity = match self.declared.get(symbol)?.description? {
            TypeCarrier::Member(entity) => debug.read_entity(entity).ok()?,
            TypeCarrier::Probe(probe) => debug.read_pointee(probe).ok()??,
        };
        let EntityKind::Variable { ty: Some(ty), .. } = entity.kind else { return None };
        debug.form(ty).ok()?.class_size()?;
        debug.definition_of(ty).ok()?
    }

    /// Whether it answers for a binary with this build and these exports.
    pub(super) fn serves(&self, build: &Build, symbols: &BTreeSet<String>) -> bool {
        self.build == *build && symbols.iter().all(|symbol| self.declared.contains_key(symbol))
    }
}

/// An enum without a name goes by an enumerator: `geo::{enum with RED}` for `geo::{unnamed}`.
pub fn unnamed_enum_key(name: &str, enumerator: &str) -> String {
    format!("{}{{enum with {enumerator}}}", &name[..name.len() - unqualified(name).len()])
}
