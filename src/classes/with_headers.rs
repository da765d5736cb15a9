//! Adds the types of the installed headers to a binary's, once the binary has been given the chance to contradict them.
//!
//! The flags of the library's build are not known, and a macro can change a layout. So each class of the headers is
//! held to all that the file states of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Catalog};
use crate::base::diagnostics::Diagnostics;
use crate::base::error::Result;
use crate::base::prose::{counted, some_of};
use crate::debug::definitions::{ClassId, DebugInfo};
use crate::headers::{Build, ClientView, Headers, Misfits};
use crate::loader::SymbolKind;
use crate::model::{Class, Provenance, SizeSource, Vtable};
use crate::names::is_internal;
use crate::program::{Options, offered};

/// For each class of the headers that the binary contradicts, how.
type Contradictions = BTreeMap<ClassId, String>;

impl Catalog {
    pub(super) fn with_headers(self, headers: Option<&Arc<Headers>>) -> Result<Self> {
        let Some(headers) = headers else { return Ok(self) };
        let image = &self.program.own().image;
        let build = Build::of(image, self.program.debug_info().is_some_and(has_cxx_types));
        let mut view = ClientView::of(headers, &build, &offered(image).map(|symbol| symbol.name.to_string()).collect());

        if let Some(lack) = view.record().lacked {
            self.program.diagnostics().hint(format!(
                "the headers are not compiled, since {lack}: a type is public if its file is installed, and every export counts as declared; name another compiler in CXX and CC"
            ));
        }

        let misfits = match view.reading().and_then(|reading| reading.object.as_ref()) {
            Some(object) => {
                let mut model =
                    Self::alone(object.as_input(view.origin())?, &Options::default(), &Diagnostics::default())?;
                model.program.replace_types(Some(object.debug.clone()));
                self.misfits(&model, &*object.debug, &view)
            }
            None => Misfits::default(),
        };
        let mut program = self.program;
        let filled = view.fill(program.own().debug_info().cloned(), misfits);
        program.replace_types(filled);
        program.headers = Some(view);
        Ok(Self::new(program))
    }

    /// `model` has the classes of the headers, laid out by themselves.
    fn misfits(&self, model: &Self, headers: &dyn DebugInfo, view: &ClientView) -> Misfits {
        let mut contradictions = self.contradicted_by_definitions(headers);
        contradictions.extend(self.contradicted_by_variables(model, view));
        contradictions.extend(self.contradicted_by_tables(model, headers));
        let mut misfits = Misfits::default();
        if contradictions.is_empty() {
            return misfits;
        }

        let holders = holders(headers);
        let is_lost = |name: &Arc<str>| {
            view.defines(name)
                && !is_internal(name)
                && self.program.debug_info().is_none_or(|own| own.first_named(name).is_none())
        };
        for (class, contradiction) in contradictions {
            let affected = with_holders(class, &holders);
            let names = affected.iter().filter_map(|class| headers.class_name(*class).ok());
            let lost: BTreeSet<_> = names.filter(is_lost).map(|name| name.to_string()).collect();
            if let (Ok(found), false) = (model.found(class), lost.is_empty()) {
                let macros = found.class.source().map(|source| view.macros_near(source)).unwrap_or_default();
                let flags: Vec<_> = macros.iter().map(|name| format!("-D{name}")).collect();
                let guess =
                    if flags.is_empty() { String::new() } else { format!(" (its header tests {})", some_of(&flags)) };
                misfits.reasons.insert(format!("{} {contradiction}{guess}", found.class.name));
            }
            misfits.undescribed.extend(lost);
            misfits.classes.extend(affected);
        }
        misfits
    }

    /// The binary's own definition wins anyway, but one that only the headers have may hold such a class.
    fn contradicted_by_definitions(&self, headers: &dyn DebugInfo) -> Contradictions {
        let Some(own) = self.program.debug_info() else { return Contradictions::new() };
        let size = |debug: &dyn DebugInfo, class| debug.form(debug.outline(class).ty).ok()?.class_size();
        let contradiction = |class| {
            let name = headers.class_name(class).ok().filter(|name| !is_internal(name))?;
            Some((class, other_size(size(own, own.first_named(&name)?)?, size(headers, class)?)?))
        };
        headers.classes().into_iter().filter_map(contradiction).collect()
    }

    fn contradicted_by_variables(&self, model: &Self, view: &ClientView) -> Contradictions {
        let image = &self.program.own().image;
        let variables = offered(image).filter(|symbol| {
            image.has_sizes() && symbol.kind != SymbolKind::Function && symbol.size > 0 && !symbol.is_superseded()
        });
        let contradiction = |symbol: &crate::loader::Symbol| {
            let class = view.class_of_variable(&symbol.name)?;
            let definition = model.found(class).ok()?.class;
            // An initialiser can fill a flexible array.
            let may_grow = definition.fields.last().is_some_and(|last| last.size == Some(0));
            let size = definition.size.filter(|size| !(may_grow && symbol.size > *size))?;
            Some((class, other_size(symbol.size, size)?))
        };
        variables.filter_map(contradiction).collect()
    }

    fn contradicted_by_tables(&self, model: &Self, headers: &dyn DebugInfo) -> Contradictions {
        let own = self.program.debug_info();
        let contradiction = |candidate: Candidate| {
            let is_gap =
                !is_internal(&candidate.name) && own.is_none_or(|own| own.first_named(&candidate.name).is_none());
            let class = headers.first_named(&candidate.name).filter(|_| is_gap)?;
            let found = self.decode_one(&candidate).ok()??;
            let (built, declared) = (self.describe(&found).ok()?, model.describe(&model.found(class).ok()?).ok()?);
            let contradiction = (self
                .size_from_code(&found)
                .filter(|size| size.source == SizeSource::Code)
                .map(|size| size.bytes)
                .zip(declared.size))
            .and_then(|(built, declared)| other_size(built, declared))
            .or_else(|| other_bases(&built, &declared))
            .or_else(|| other_vtable(built.vtable.as_ref()?, &declared))?;
            Some((class, contradiction))
        };
        let mut traced = self.program.abi().traced(None, None).into_iter().map(Candidate::from).collect::<Vec<_>>();
        traced.retain(|candidate| !crate::names::is_standard_library(&candidate.name));
        traced.into_par_iter().filter_map(contradiction).collect()
    }
}

fn has_cxx_types(debug: &dyn DebugInfo) -> bool {
    debug.classes().into_iter().any(|class| debug.is_in_c(class) == Some(false))
}

fn other_size(built: u64, declared: u64) -> Option<String> {
    (built != declared)
        .then(|| format!("has {} in the binary and {declared} in the headers", counted(built as usize, "byte")))
}

fn other_bases(built: &Class, declared: &Class) -> Option<String> {
    let [own, of_headers] = [built, declared].map(|class| class.direct_bases.iter().map(|index| &class.bases[*index]));
    if built.evidence.has_bases() && own.len() != of_headers.len() {
        return Some(format!(
            "has {} in the binary and {} in the headers",
            counted(own.len(), "base"),
            of_headers.len()
        ));
    }
    own.zip(of_headers).find_map(|(own, of_headers)| {
        let sure = |base: &crate::model::Base| base.offset.filter(|_| base.offset_source != Some(Provenance::Inferred));
        let (built, declared) = sure(own).zip(sure(of_headers)).filter(|(built, declared)| built != declared)?;
        Some(format!("has its base {} at offset {built} in the binary and at {declared} in the headers", own.name))
    })
}

fn other_vtable(built: &Vtable, declared: &Class) -> Option<String> {
    let Some(expected) = declared.any_vtable() else {
        return declared.vptrs.is_empty().then(|| "has a vtable in the binary and none in the headers".to_owned());
    };
    let (own, of_headers) = (built.entries.len(), expected.entries.len());
    if !built.inferred && !expected.inferred && own != of_headers {
        return Some(format!("has {own} entries in its vtable in the binary and {of_headers} in the headers"));
    }

    // Only a function of the headers that is in another slot counts: the linker may have folded others with it.
    let function = |entry: &crate::model::Entry| {
        let slot = entry
            .slot
            .as_ref()
            .filter(|slot| slot.aliases.is_empty() && slot.destructor.is_none() && !entry.inferred)?;
        Some((slot.overrider.clone()?, slot.signature.clone()?))
    };
    let places: FxHashSet<_> =
        expected.entries.iter().filter_map(|entry| Some((function(entry)?, entry.offset))).collect();
    let known: FxHashSet<_> = places.iter().map(|(function, _)| function).collect();
    let own =
        built.entries.iter().filter(|_| !built.inferred).filter_map(|entry| Some((function(entry)?, entry.offset)));
    let own: Vec<_> = own.filter(|(function, _)| known.contains(function)).collect();
    let is_in_place =
        |function: &(String, String)| own.iter().any(|place| place.0 == *function && places.contains(place));
    let ((_, signature), _) = own.iter().find(|place| !places.contains(*place) && !is_in_place(&place.0))?;
    Some(format!("has {signature} in one slot in the binary and in another in the headers"))
}

/// For each class, those that have it as a base or a member.
fn holders(debug: &dyn DebugInfo) -> FxHashMap<ClassId, Vec<ClassId>> {
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for class in debug.classes() {
        let held = debug.declarations(class).map(|declared| declared.held_classes).unwrap_or_default();
        held.into_iter()
            .filter_map(|ty| debug.definition_of(ty).ok()?)
            .for_each(|held| holders.entry(held).or_default().push(class));
    }
    holders
}

fn with_holders(class: ClassId, holders: &FxHashMap<ClassId, Vec<ClassId>>) -> FxHashSet<ClassId> {
    let (mut all, mut open) = (FxHashSet::from_iter([class]), vec![class]);
    while let Some(class) = open.pop() {
        open.extend(holders.get(&class).into_iter().flatten().filter(|holder| all.insert(**holder)));
    }
    all
}
