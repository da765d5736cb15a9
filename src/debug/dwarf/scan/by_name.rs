//! Finds the first definition of a name, and reads as few units as it can for that.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::index::StemKey;
use crate::base::diagnostics::lock;
use crate::base::limits;
use crate::debug::definitions::DebugInfo;
use crate::debug::dwarf::decode::coroutine::coroutine_of;
use crate::debug::dwarf::{ClassId, Dwarf};
use crate::names::{self, canonical, printable};

#[derive(Default)]
pub struct ByName {
    stems: FxHashMap<StemKey, StemProgress>,
    /// Among the definitions that have been named so far.
    first: FxHashMap<Arc<str>, ClassId>,
}

#[derive(Default)]
struct StemProgress {
    /// How many of its definitions have been met.
    met: usize,
    /// Those of them that have not been named, in order.
    waiting: VecDeque<WaitingClass>,
    /// How often a lookup has had to look at one of those.
    visits: usize,
}

struct WaitingClass {
    class: ClassId,
    /// Its own name and that of its scope, each as stated and as respelled. Its full name holds one form of each.
    /// Empty where its unit is in memory, so that naming it is cheap.
    parts: Vec<[String; 2]>,
}

impl WaitingClass {
    fn may_be_named(&self, name: &str) -> bool {
        self.parts.iter().all(|forms| forms.iter().any(|form| name.contains(form)))
    }
}

impl StemProgress {
    /// The first one before `known` that may have the name. Or any, once it is cheaper to name all than to pass them.
    fn next_waiting(&mut self, name: &str, known: Option<ClassId>) -> Option<ClassId> {
        let names_all = self.visits > limits::PASSES_OVER_NAMES * self.met;
        for waiting in self.waiting.iter().take_while(|waiting| known.is_none_or(|known| waiting.class < known)) {
            if names_all || waiting.may_be_named(name) {
                return Some(waiting.class);
            }
            self.visits += 1;
        }
        None
    }
}

impl ByName {
    fn note(&mut self, stem: StemKey, class: ClassId, name: Option<Arc<str>>) {
        let waiting = &mut self.stems.entry(stem).or_default().waiting;
        if let Ok(position) = waiting.binary_search_by_key(&class, |waiting| waiting.class) {
            waiting.remove(position);
        }
        if let Some(name) = name {
            self.first.entry(name).and_modify(|known| *known = class.min(*known)).or_insert(class);
        }
    }
}

impl Dwarf {
    /// The first definition of exactly this name. The scan goes no further than that.
    pub fn scan_for_name(&self, name: &str) -> Option<ClassId> {
        let stem = StemKey::of(names::stem(name));
        while let Some(class) = self.next_candidate(stem, name) {
            // This may read a unit, so other lookups go on meanwhile.
            let own_name = self.class_name(class).ok();
            lock(&self.by_name).note(stem, class, own_name);
        }
        lock(&self.by_name).first.get(name).copied()
    }

    /// Without reading its unit. Its scope may be an inline namespace that `name` leaves out, unless that is a template.
    pub fn may_be_namesake(&self, class: ClassId, name: &str) -> bool {
        let mut parts = self.name_parts(class).unwrap_or_default();
        parts.pop_if(|[scope, _]| !scope.contains('<'));
        WaitingClass { class, parts }.may_be_named(name)
    }

    /// A definition that has to be named before the answer is sure.
    fn next_candidate(&self, stem: StemKey, name: &str) -> Option<ClassId> {
        let ByName { stems, first } = &mut *lock(&self.by_name);
        let (progress, known) = (stems.entry(stem).or_default(), first.get(name).copied());
        let mut candidate = progress.next_waiting(name, known);
        while candidate.is_none() && known.is_none() {
            let class = self.scan_until(|index| index.by_stem.get(&stem)?.get(progress.met).copied())?;
            let waiting = WaitingClass { class, parts: self.name_parts(class).unwrap_or_default() };
            candidate = waiting.may_be_named(name).then_some(class);
            progress.met += 1;
            progress.waiting.push_back(waiting);
        }
        candidate
    }

    fn name_parts(&self, class: ClassId) -> Option<Vec<[String; 2]>> {
        let unit = Some(self.unit(self.home(class))).filter(|unit| unit.body.get().is_none())?;
        let definition = unit.notes.definitions.get((class.0 - unit.first_class.0) as usize)?;
        let stated = definition.name_parts.map(|part| part.read(unit, &[]).unwrap_or_default());
        if stated.iter().any(|part| coroutine_of(part).is_some()) {
            return None;
        }
        let stated = stated.into_iter().map(printable);
        Some(stated.map(|stated| [canonical(&stated), stated.into_owned()]).collect())
    }
}
