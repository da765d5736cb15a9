//! The classes of a binary, each once: those that DWARF defines, and those that only tables name.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Catalog;
use crate::abi::graph::ClassDef;
use crate::abi::seam::{BasesFrom, ClassSource, PlacedObject, RttiRef, TableId, Trace, Traced};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::ClassId;
use crate::model::Abi;
use crate::names;
use crate::symbols::query;

/// A class of the binary, ready to be described.
#[derive(Clone)]
pub struct Found {
    pub class: Arc<ClassDef>,
    pub table: Option<TableId>,
    pub definition: Option<ClassId>,
}

/// Which classes count where the user names none in particular.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    /// Not the standard library's either.
    Own,
    /// Not lambdas and other classes that have neither a name nor bases nor virtual functions.
    Named,
    All,
}

#[derive(Debug, Clone, Copy)]
pub enum Origin {
    Definition(ClassId),
    Traced(Trace),
}

/// A name, before the class behind it is decoded.
#[derive(Clone)]
pub struct Candidate {
    pub name: Arc<str>,
    pub origin: Origin,
}

impl From<Traced> for Candidate {
    fn from(Traced { name, trace }: Traced) -> Self {
        Self { name, origin: Origin::Traced(trace) }
    }
}

pub(super) struct Decoded {
    pub found: Vec<Found>,
    /// Some class could not be read, and cost a warning.
    pub has_skipped: bool,
}

impl Catalog {
    /// Every class, by name.
    pub fn all(&self, shown: Shown) -> Vec<Found> {
        self.decode(self.candidates(None, shown))
    }

    /// As [`Self::all`], a part at a time. Each is freed once the caller has dropped it and asks for the next.
    ///
    /// `None` unless the file has a PDB. With DWARF, a vtable may belong to a class of another name, in another part.
    pub fn all_in_batches(&self, shown: Shown) -> Option<impl Iterator<Item = Vec<Found>>> {
        self.program.debug_info().filter(|_| self.program.abi().kind() == Abi::Msvc)?;
        let mut candidates = self.candidates(None, shown);
        candidates.par_sort_by(|a, b| a.name.cmp(&b.name));

        let mut candidates = candidates.into_iter().peekable();
        Some(std::iter::from_fn(move || {
            let mut batch: Vec<_> = candidates.by_ref().take(limits::CLASSES_PER_BATCH).collect();
            let last = batch.last()?.name.clone();
            batch.extend(std::iter::from_fn(|| candidates.next_if(|namesake| namesake.name == last)));
            self.program.resolver.forget_unused();
            Some(self.decode(batch))
        }))
    }

    /// The names of all classes, or of those with one bare identifier.
    pub fn candidates(&self, stem: Option<&str>, shown: Shown) -> Vec<Candidate> {
        let (defined, mut undefined) = rayon::join(
            || self.defined_candidates(stem, shown),
            || self.program.abi().traced(stem, self.program.debug_info()),
        );
        undefined.retain(|candidate| shown > Shown::Own || !names::is_standard_library(&candidate.name));
        defined.into_iter().chain(undefined.into_iter().map(Candidate::from)).collect()
    }

    fn defined_candidates(&self, stem: Option<&str>, shown: Shown) -> Vec<Candidate> {
        let Some(debug) = self.program.debug_info() else { return Vec::new() };
        let classes = stem.map_or_else(|| debug.classes(), |stem| debug.with_stem(stem));
        let named = |class: ClassId| -> Parsed<_> {
            let definition = debug.outline(class);
            if shown == Shown::Own && debug.is_in_standard_namespace(definition.ty) {
                return Ok(None);
            }
            let name = debug.class_name(class)?;
            let is_hidden = shown < Shown::All
                && !definition.may_be_dynamic
                && (names::is_unnamed(&name) || names::is_made_for_rtti(&name) || debug.is_lambda(class))
                || shown == Shown::Own && names::is_standard_library(&name);
            Ok((!is_hidden).then_some(Candidate { name, origin: Origin::Definition(class) }))
        };
        let warn = |class, damage| {
            self.program.diagnostics().warn(debug.file_of(class), format!("a class is skipped: {damage}"))
        };
        classes.into_par_iter().filter_map(|class| named(class).map_err(|damage| warn(class, damage)).ok()?).collect()
    }

    /// The distinct classes behind some names. One that cannot be read costs a warning.
    pub fn decode(&self, candidates: Vec<Candidate>) -> Vec<Found> {
        self.decode_all(candidates).found
    }

    pub(super) fn decode_all(&self, candidates: Vec<Candidate>) -> Decoded {
        let has_skipped = AtomicBool::new(false);
        let decode_one = |candidate: &Candidate| {
            self.decode_one(candidate).unwrap_or_else(|damage| {
                self.warn_of(&candidate.name, &damage);
                has_skipped.store(true, Ordering::Relaxed);
                None
            })
        };
        let (defined, undefined): (Vec<_>, Vec<_>) =
            candidates.iter().partition(|candidate| matches!(candidate.origin, Origin::Definition(_)));
        let mut found: Vec<_> = defined.par_iter().copied().filter_map(decode_one).collect();

        // A table or typeinfo stands for a class of its own only if no definition accounts for it.
        let paired: FxHashSet<_> = found.iter().filter_map(|found| found.table).collect();
        let defined_names: FxHashSet<_> = defined.iter().map(|candidate| &*candidate.name).collect();
        let is_left = |candidate: &&Candidate| match candidate.origin {
            Origin::Traced(Trace::Table(table)) => !paired.contains(&table),
            _ => !defined_names.contains(&*candidate.name),
        };
        found.par_extend(undefined.into_par_iter().filter(is_left).filter_map(decode_one));

        found.par_sort_by(|a, b| a.class.name.cmp(&b.class.name));
        let found = found.par_chunk_by(|a, b| a.class.name == b.class.name).flat_map_iter(distinct).collect();
        Decoded { found, has_skipped: has_skipped.into_inner() }
    }

    pub fn warn_of(&self, class: &str, damage: &Damage) {
        self.program.diagnostics().warn(self.program.path(), format!("class {class} is skipped: {damage}"));
    }

    /// `None` for a typeinfo whose class DWARF defines, and so lists already.
    pub fn decode_one(&self, candidate: &Candidate) -> Parsed<Option<Found>> {
        match candidate.origin {
            Origin::Definition(class) => self.found(class).map(Some),
            Origin::Traced(Trace::Table(table)) => self.found_by_table(table, &candidate.name).map(Some),
            Origin::Traced(Trace::Rtti(_)) if self.defines_template_of(&candidate.name) => Ok(None),
            Origin::Traced(Trace::Rtti(address)) => {
                let class = self.program.resolver.described(&RttiRef::At(address), BasesFrom::Any)?;
                Ok(Some(Found { class, table: None, definition: None }))
            }
        }
    }

    fn found_by_table(&self, table: TableId, name: &str) -> Parsed<Found> {
        let abi = self.program.abi();
        match self.program.debug_info().and_then(|debug| abi.definition_of(debug, table, name)) {
            Some(class) => self.found(class),
            None => Ok(Found { class: abi.class_of_table(table)?, table: Some(table), definition: None }),
        }
    }

    /// Whether DWARF defines a class of this name, however it spells the template arguments.
    fn defines_template_of(&self, name: &str) -> bool {
        let Some(debug) = self.program.debug_info() else { return false };
        let template = query::template_of(name);
        let mut similar = debug.with_stem(names::stem(name)).into_iter();
        similar.any(|class| debug.class_name(class).is_ok_and(|own| query::template_of(&own) == template))
    }

    /// A class that the binary's DWARF defines.
    pub fn found(&self, id: ClassId) -> Parsed<Found> {
        let class = self.program.resolver.defined(id)?;
        let debug = self.program.debug_info().filter(|_| class.is_dynamic || !class.is_defined);
        let table = debug.map(|debug| self.program.abi().table_of(debug, id, &class.name)).transpose()?.flatten();
        Ok(Found { class, table, definition: Some(id) })
    }

    pub(super) fn place(&self, found: &Found) -> Parsed<Box<dyn PlacedObject + '_>> {
        self.program.abi().place(&found.class, found.table)
    }
}

/// What two definitions of one name must share to be one class.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fingerprint<'a> {
    size: Option<u64>,
    bases: Vec<(&'a str, Option<i64>)>,
    fields: Vec<(&'a str, u64, Option<u64>)>,
    types: &'a [String],
    slots: BTreeSet<(Option<usize>, &'a str)>,
}

impl<'a> Fingerprint<'a> {
    fn of(class: &'a ClassDef) -> Self {
        let details = class.details().ok();
        let methods = class.methods.iter().zip(class.method_details().unwrap_or_default());
        Self {
            size: class.size,
            bases: class.bases.iter().map(|base| (&*base.class.name, base.offset())).collect(),
            fields: class
                .fields
                .iter()
                .map(|field| (&*field.name, field.start.0, field.width.map(|width| width.0)))
                .collect(),
            types: details.map_or(&[], |details| &details.resolved_field_types),
            slots: methods
                .filter(|(method, _)| !method.is_implicit)
                .map(|(method, details)| (method.slot, &*details.signature))
                .collect(),
        }
    }
}

/// Whether two definitions are one class.
pub(super) fn is_repeat(one: &Found, other: &Found) -> bool {
    let have_two_tables = one.table.zip(other.table).is_some_and(|(one, other)| one != other);
    one.class.name == other.class.name
        && !have_two_tables
        && Fingerprint::of(&one.class) == Fingerprint::of(&other.class)
}

/// Of classes with one name, drops the repeats. A repeat that has lost its vtable is one too.
fn distinct(namesakes: &[Found]) -> Vec<Found> {
    if namesakes.len() == 1 {
        return namesakes.to_vec();
    }
    let (mut fingerprints, mut pairs) = (BTreeSet::new(), BTreeSet::new());
    let (with_table, without): (Vec<_>, Vec<_>) = namesakes.iter().partition(|found| found.table.is_some());
    let mut kept = Vec::new();
    for found in with_table.into_iter().chain(without) {
        let is_new = fingerprints.insert(Fingerprint::of(&found.class));
        if found.table.is_some_and(|table| pairs.insert(table)) || is_new {
            kept.push(found.clone());
        }
    }
    kept
}
