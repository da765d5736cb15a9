//! Reads the CodeView types and symbols of a PDB. One quick pass indexes names, and a definition is decoded when asked for.

mod built_in;
mod class;
mod declarations;
mod entities;
mod fields;
mod reader;
mod records;
mod sources;
mod spelling;
mod streams;
mod types;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use entities::EntityIndex;
use records::{RecordStream, Tagged, TypeIndex, TypeRecord};
use rustc_hash::FxHashMap;
use sources::SourceIndex;
pub use streams::public_symbols;
use streams::{PdbModules, TYPE_STREAM};

use crate::base::diagnostics::Diagnostics;
use crate::base::error::Parsed;
use crate::debug::definitions::{ClassId, TypeId};
use crate::loader::{Machine, PdbFile};
use crate::names;
use crate::symbols::msvc::respelled;

pub struct Pdb {
    file: PdbFile,
    paths: [PathBuf; 1],
    machine: Machine,
    diagnostics: Diagnostics,
    types: RecordStream,
    /// The definitions, in file order. A [`ClassId`] is the type index of one.
    classes: Vec<TypeIndex>,
    enums: Vec<TypeIndex>,
    /// The definitions of both by [`Tagged::key`]. Units that differ in a class each bring one.
    by_key: FxHashMap<Bytes, Vec<TypeIndex>>,
    by_stem: OnceLock<FxHashMap<String, Vec<TypeIndex>>>,
    by_name: OnceLock<FxHashMap<Arc<str>, TypeIndex>>,
    typedefs: OnceLock<Vec<(Arc<str>, TypeId)>>,
    sources: OnceLock<SourceIndex>,
    modules: OnceLock<PdbModules>,
    entities: OnceLock<EntityIndex>,
}

impl From<TypeIndex> for TypeId {
    fn from(index: TypeIndex) -> Self {
        Self(index.0.into())
    }
}

impl From<TypeId> for TypeIndex {
    fn from(ty: TypeId) -> Self {
        Self(ty.0 as u32)
    }
}

impl From<ClassId> for TypeIndex {
    fn from(class: ClassId) -> Self {
        Self(class.0)
    }
}

impl Pdb {
    /// `None` for a stripped PDB, which has only public symbols.
    pub fn read(file: PdbFile, diagnostics: &Diagnostics) -> Parsed<Option<Self>> {
        let types = RecordStream::new(streams::stream(&file, TYPE_STREAM)?)?;
        let (mut classes, mut enums, mut by_key) = (Vec::new(), Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for index in types.indices() {
            match types.raw(index).and_then(|(kind, rest)| Tagged::read(kind, rest)) {
                Ok(Some(tagged)) if !tagged.is_declaration() => {
                    if tagged.is_class() { &mut classes } else { &mut enums }.push(index);
                    by_key.entry(types.bytes.slice_ref(tagged.key())).or_default().push(index);
                }
                Ok(_) => {}
                Err(damage) => diagnostics.warn(&file.path, format!("type {:#x} is skipped: {damage}", index.0)),
            }
        }
        let has_types = types.indices().next().is_some();
        Ok(has_types.then(|| Self {
            paths: [file.path.clone()],
            machine: file.machine,
            file,
            diagnostics: diagnostics.clone(),
            types,
            classes,
            enums,
            by_key,
            by_stem: OnceLock::new(),
            by_name: OnceLock::new(),
            typedefs: OnceLock::new(),
            sources: OnceLock::new(),
            modules: OnceLock::new(),
            entities: OnceLock::new(),
        }))
    }

    /// What a stream holds, or else a warning and nothing.
    fn or_warn<T: Default>(&self, what: &str, read: Parsed<T>) -> T {
        let warn = |damage| self.diagnostics.warn(&self.file.path, format!("its {what} cannot be read: {damage}"));
        read.map_err(warn).unwrap_or_default()
    }

    fn tagged(&self, index: TypeIndex) -> Parsed<Tagged<'_>> {
        match self.types.record(index)? {
            TypeRecord::Tagged(tagged) => Ok(tagged),
            _ => Err("a type is neither a class nor an enum".into()),
        }
    }

    fn name_of(&self, index: TypeIndex) -> Parsed<Arc<str>> {
        Ok(respelled(&self.tagged(index)?.name.text()).into())
    }

    /// The definition of what a record defines or declares. Nothing says which of several a `user` means, but the
    /// types that one unit brought lie together.
    fn definition(&self, index: TypeIndex, user: TypeIndex) -> Parsed<Option<TypeIndex>> {
        let tagged = self.tagged(index)?;
        if !tagged.is_declaration() {
            return Ok(Some(index));
        }
        let all = self.by_key.get(tagged.key()).map_or(&[][..], Vec::as_slice);
        let after = all.partition_point(|definition| *definition < user);
        let around = all[after.saturating_sub(1)..].iter().take(2).copied();
        let is_alike = |other: &TypeIndex| self.tagged(*other).is_ok_and(|other| other.is_class() == tagged.is_class());
        Ok(around.filter(is_alike).min_by_key(|definition| definition.0.abs_diff(user.0)))
    }

    fn with_stem(&self, stem: &str) -> &[TypeIndex] {
        let by_stem = self.by_stem.get_or_init(|| {
            let mut by_stem = FxHashMap::<_, Vec<_>>::default();
            for (index, tagged) in self.classes.iter().filter_map(|index| Some((*index, self.tagged(*index).ok()?))) {
                by_stem.entry(stem_of(&tagged)).or_default().push(index);
            }
            by_stem
        });
        by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    /// The first class or enum of this name.
    fn named(&self, name: &str) -> Option<TypeIndex> {
        let by_name = self.by_name.get_or_init(|| {
            let all = self.classes.iter().chain(&self.enums).rev();
            all.filter_map(|index| Some((self.name_of(*index).ok()?, *index))).collect()
        });
        by_name.get(name).copied()
    }
}

/// Only a name without an identifier of its own needs respelling for this.
fn stem_of(tagged: &Tagged) -> String {
    let name = tagged.name.text();
    match names::stem(&name) {
        "" => names::stem(&respelled(&name)).to_owned(),
        stem => stem.to_owned(),
    }
}
