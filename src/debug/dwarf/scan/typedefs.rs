//! Finds the typedefs that lead to a class or a function.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::index::StemKey;
use super::name_ref::NameRef;
use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::definitions::{TypeId, TypedefScope};
use crate::debug::dwarf::file::{DwarfFile, FileKey};
use crate::debug::dwarf::unit::Unit;
use crate::debug::dwarf::{Die, DieId, Dwarf};
use crate::model::Source;

/// One search for a typedef is cheaper than an index of all, which only many searches pay for.
#[derive(Default)]
pub struct TypedefIndex {
    searches: AtomicUsize,
    by_stem: OnceLock<FxHashMap<StemKey, Vec<DieId>>>,
}

/// The typedefs of a unit that may lead to a class, as four bytes each: enough to tell which units to search.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct TypedefMarks(#[serde(with = "serde_bytes")] Vec<u8>);

impl TypedefMarks {
    fn mark(name_key: u64, scope: TypedefScope) -> [u8; 4] {
        (((name_key ^ name_key >> 32) as u32) << 1 | u32::from(scope == TypedefScope::Global)).to_le_bytes()
    }

    pub fn add(&mut self, name_key: u64, scope: TypedefScope) {
        self.0.extend(Self::mark(name_key, scope));
    }

    /// `wanted` is sorted.
    fn has_any(&self, wanted: &[[u8; 4]]) -> bool {
        self.0.as_chunks().0.iter().any(|mark| wanted.binary_search(mark).is_ok())
    }

    /// The marks that a typedef of this name can have in a file.
    fn possible(file: &DwarfFile, name: &str, scope: TypedefScope) -> Vec<[u8; 4]> {
        let marks_of = |key| [TypedefScope::Global, scope].map(|scope| Self::mark(key, scope));
        let mut marks: Vec<_> = NameRef::keys_of(file, name).into_iter().flat_map(marks_of).collect();
        marks.sort_unstable();
        marks.dedup();
        marks
    }
}

impl Dwarf {
    /// The typedefs with this identifier that lead to a class: their names, and those classes.
    pub fn class_typedefs(&self, stem: &str, scope: TypedefScope) -> Vec<(Arc<str>, TypeId)> {
        let leads_to_class = |typedef: Die| -> Parsed<_> {
            if typedef.name()?.is_none_or(|name| name != stem) { Ok(None) } else { name_and_class(typedef) }
        };
        if self.typedefs.searches.fetch_add(1, Ordering::Relaxed) >= limits::TYPEDEF_SEARCHES {
            let likely = self.typedefs_by_stem().get(&StemKey::of(stem)).into_iter().flatten();
            return likely.filter_map(|id| self.die(*id).and_then(leads_to_class).ok()?).collect();
        }
        // An escape stands for other bytes in the file.
        let is_verbatim = !stem.is_empty() && !stem.contains('\\');
        let mut by_file = FxHashMap::<FileKey, _>::default();
        let may_have_it = |unit: &Unit| {
            let wanted =
                by_file.entry(unit.file().key).or_insert_with(|| TypedefMarks::possible(unit.file(), stem, scope));
            !unit.facts.is_foreign && (!is_verbatim || unit.notes.typedefs.has_any(wanted))
        };
        self.search_units(may_have_it, &[gimli::DW_TAG_typedef], leads_to_class)
    }

    /// The typedefs outside classes and functions that lead to a class.
    pub fn outer_typedefs(&self) -> Vec<(Arc<str>, TypeId)> {
        let mut found = self.search(&[gimli::DW_TAG_typedef], |typedef| {
            let is_outer = typedef.parent()?.is_none_or(|parent| parent.tag() == gimli::DW_TAG_namespace);
            if is_outer { name_and_class(typedef) } else { Ok(None) }
        });
        found.sort();
        found.dedup_by(|a, b| a.0 == b.0);
        found
    }

    /// The typedefs outside templates that stand for a function or a pointer to one, each with that type as it is spelled.
    pub fn callback_typedefs(&self) -> Vec<(Arc<str>, String, Option<Source>)> {
        self.search(&[gimli::DW_TAG_typedef], |typedef| {
            let Some(ty) = typedef.unqualified()? else { return Ok(None) };
            let callee = if ty.tag() == gimli::DW_TAG_pointer_type { ty.bare_type()? } else { Some(ty) };
            if callee.is_none_or(|callee| callee.tag() != gimli::DW_TAG_subroutine_type) {
                return Ok(None);
            }
            let name = Some(typedef.qualified_name()?).filter(|name| !name.contains('<'));
            name.map(|name| Ok((name, ty.resolved_name()?, typedef.source()))).transpose()
        })
    }

    fn typedefs_by_stem(&self) -> &FxHashMap<StemKey, Vec<DieId>> {
        if let Some(known) = self.typedefs.by_stem.get() {
            return known;
        }
        // Not within `get_or_init`, since a worker that waits for the search may take up another lookup.
        let mut by_stem = FxHashMap::<_, Vec<_>>::default();
        let keyed = |typedef: Die| Ok(typedef.name()?.map(|name| (StemKey::of(&name), typedef.id)));
        for (key, id) in self.search(&[gimli::DW_TAG_typedef], keyed) {
            by_stem.entry(key).or_default().push(id);
        }
        self.typedefs.by_stem.get_or_init(|| by_stem)
    }
}

fn name_and_class(typedef: Die) -> Parsed<Option<(Arc<str>, TypeId)>> {
    let class = typedef.unqualified()?.filter(|ty| ty.is_class());
    class.map(|class| Ok((typedef.qualified_name()?, class.id.into()))).transpose()
}
