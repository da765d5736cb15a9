//! Holds a class to a rule, and writes the rule that a class keeps.

use std::collections::BTreeMap;

use crate::model::FindingId::{self, *};
use crate::model::rules::Rule;
use crate::model::{Breach, Class, Destructor, Finding, Provenance, RuleMeasure, Severity, Slot, SubTable};
use crate::names::{canonical, scopes, stem};
use crate::symbols::query::{Query, closest};

/// Why a name in a rule has no number.
enum Miss {
    Absent,
    Undecided,
    Ambiguous(Vec<String>),
}

pub fn hold(class: &Class, rule: &Rule, cache_line: u64) -> Vec<Finding> {
    let mut judge = Judge { class, findings: Vec::new() };
    judge.exactly(RuleSize, RuleMeasure::Size, class.size, rule.size);
    judge.at_most(RuleSize, RuleMeasure::Size, class.size, rule.max_size);
    judge.exactly(RuleAlign, RuleMeasure::Alignment, sure_align(class), rule.align);
    judge.at_most(RulePadding, RuleMeasure::Padding, class.padding_bytes(), rule.max_padding);
    let lines = class.size.map(|size| size.div_ceil(cache_line));
    judge.at_most(RuleCacheLines, RuleMeasure::CacheLines { line_size: cache_line }, lines, rule.max_cache_lines);
    match (rule.no_vptr, has_vptr(class)) {
        (Some(_), None) => judge.undecided(None, RuleMeasure::Vptr),
        (Some(true), Some(true)) => judge.add(RuleVptr, None, Breach::HasVptr),
        (Some(false), Some(false)) => judge.add(RuleVptr, None, Breach::LacksVptr),
        _ => {}
    }
    for (name, wanted) in &rule.offsets {
        let names = class
            .members
            .iter()
            .map(|member| member.name.clone())
            .chain(class.bases.iter().map(|base| base.name.clone()));
        judge.named(RuleOffset, name, offset_of(class, name), *wanted, names);
    }
    for (name, wanted) in &rule.slots {
        judge.named(
            RuleSlot,
            name,
            slot_of(class, name),
            *wanted,
            slots(class).filter_map(|(_, slot)| slot.signature.clone()),
        );
    }
    judge.findings
}

/// A rule of all that the file tells for certain.
pub fn rule_of(class: &Class) -> Rule {
    // Each name is looked up again, so that the rule has none that `hold` would not find.
    fn known(names: impl Iterator<Item = String>, find: impl Fn(&str) -> Result<u64, Miss>) -> BTreeMap<String, u64> {
        names.filter_map(|name| find(&name).ok().map(|number| (name, number))).collect()
    }
    let own = class.members.iter().filter(|member| member.base.is_none() && !member.name.is_empty());
    let parts = own.map(|member| member.name.clone()).chain(class.bases.iter().map(|base| base.name.clone()));
    let primary = slots(class).filter(|(table, _)| table.vptr_offset == 0);
    Rule {
        name: class.name.clone(),
        size: class.size,
        align: sure_align(class),
        max_padding: class.padding_bytes(),
        no_vptr: (has_vptr(class) == Some(false)).then_some(true),
        offsets: known(parts, |name| offset_of(class, name)),
        slots: known(primary.filter_map(|(_, slot)| function(class, slot)), |name| slot_of(class, name)),
        ..Rule::default()
    }
}

struct Judge<'a> {
    class: &'a Class,
    findings: Vec<Finding>,
}

impl Judge<'_> {
    fn add(&mut self, id: FindingId, part: Option<&str>, breach: Breach) {
        let name = &self.class.name;
        let subject = part.map_or(name.clone(), |part| format!("{name}::{part}"));
        self.findings
            .push(Finding::new(id, Severity::Breaking, subject, breach).of_type(name).at(self.class.source.as_ref()));
    }

    fn undecided(&mut self, part: Option<&str>, measure: RuleMeasure) {
        let breach = match self.class.evidence.has_members() {
            true => Breach::Open(measure),
            false => Breach::Undefined(measure),
        };
        self.add(RuleUndecided, part, breach);
    }

    fn exactly(&mut self, id: FindingId, measure: RuleMeasure, found: Option<u64>, wanted: Option<u64>) {
        match (found, wanted) {
            (None, Some(_)) => self.undecided(None, measure),
            (Some(found), Some(wanted)) if found != wanted => {
                self.add(id, None, Breach::Differs { measure, found, wanted })
            }
            _ => {}
        }
    }

    fn at_most(&mut self, id: FindingId, measure: RuleMeasure, found: Option<u64>, most: Option<u64>) {
        match (found, most) {
            (None, Some(_)) => self.undecided(None, measure),
            (Some(found), Some(most)) if found > most => self.add(id, None, Breach::Exceeds { measure, found, most }),
            _ => {}
        }
    }

    fn named(
        &mut self,
        id: FindingId,
        name: &str,
        found: Result<u64, Miss>,
        wanted: u64,
        known: impl Iterator<Item = String>,
    ) {
        let measure = if id == RuleSlot { RuleMeasure::Slot } else { RuleMeasure::Offset };
        match found {
            Ok(found) if found == wanted => {}
            Ok(found) => self.add(id, Some(name), Breach::Differs { measure, found, wanted }),
            Err(Miss::Undecided) => self.undecided(Some(name), measure),
            Err(Miss::Ambiguous(names)) => {
                self.add(RuleUnmatched, Some(name), Breach::Ambiguous { measure, names });
            }
            Err(Miss::Absent) => {
                let known: Vec<_> = known.collect();
                let near = closest(name, known.iter().map(String::as_str));
                let nearest = near.first().map(|near| near.to_string());
                self.add(RuleUnmatched, Some(name), Breach::Absent { measure, nearest });
            }
        }
    }
}

fn sure_align(class: &Class) -> Option<u64> {
    class.align.filter(|_| class.align_source != Some(Provenance::Inferred))
}

fn is_complete(class: &Class) -> bool {
    class.evidence.has_members() && class.bases.iter().all(|base| base.evidence.has_members())
}

fn has_vptr(class: &Class) -> Option<bool> {
    let has_one = !class.vptrs.is_empty() || class.vtable.is_some();
    (has_one || is_complete(class)).then_some(has_one)
}

/// The one number that all that fit a name agree on.
fn only(mut found: Vec<(Option<u64>, String)>, is_complete: bool) -> Result<u64, Miss> {
    found.dedup_by_key(|(number, _)| *number);
    match &found[..] {
        [] if is_complete => Err(Miss::Absent),
        [] | [(None, _)] => Err(Miss::Undecided),
        [(Some(number), _)] => Ok(*number),
        _ => Err(Miss::Ambiguous(found.into_iter().map(|(_, name)| name).collect())),
    }
}

/// Splits `Base::name` into the class, if one is given, and the name.
fn owner_and_name(typed: &str) -> (Option<Query>, &str) {
    let name = scopes(typed).pop().unwrap_or(typed);
    (typed[..typed.len() - name.len()].strip_suffix("::").map(Query::parse), name)
}

fn offset_of(class: &Class, typed: &str) -> Result<u64, Miss> {
    let (owner, name) = owner_and_name(typed);
    let is_owner = |name: &str| owner.as_ref().is_none_or(|owner| owner.fit(name).is_some());
    let mut members: Vec<_> =
        class.members.iter().filter(|member| member.name == name && is_owner(&member.owner)).collect();
    if members.iter().any(|member| member.base.is_none()) {
        members.retain(|member| member.base.is_none());
    }
    let sure = |base: Option<usize>, offset: Option<u64>| {
        offset.filter(|_| base.and_then(|base| class.bases.get(base)?.offset_source) != Some(Provenance::Inferred))
    };
    let mut found: Vec<_> =
        members.iter().map(|m| (sure(m.base, m.offset), format!("{}::{}", m.owner, m.name))).collect();
    if found.is_empty() {
        let bases = Query::parse(typed).best(class.bases.iter().enumerate(), |(_, base)| &base.name).into_iter();
        found.extend(bases.map(|(index, base)| (sure(Some(index), base.offset), base.name.clone())));
    }
    only(found, is_complete(class))
}

fn slots(class: &Class) -> impl Iterator<Item = (&SubTable, &Slot)> {
    class.any_vtable().into_iter().flat_map(|vtable| {
        vtable.tables.iter().enumerate().flat_map(|(index, table)| {
            vtable.entries_of(index).iter().filter_map(move |entry| Some((table, entry.slot.as_ref()?)))
        })
    })
}

/// A destructor goes by the first of its two slots.
fn function(class: &Class, slot: &Slot) -> Option<String> {
    match slot.destructor {
        Some(Destructor::Complete) => Some(format!("~{}()", stem(&class.name))),
        Some(Destructor::Deleting) => None,
        None => slot.signature.clone(),
    }
}

/// The slot in the first table that has the function. `area` and `area()` also fit `area() const`.
fn slot_of(class: &Class, typed: &str) -> Result<u64, Miss> {
    let (owner, name) = owner_and_name(typed);
    let name = canonical(name).replace("(void)", "()");
    let serves_owner = |table: &SubTable| {
        owner.as_ref().is_none_or(|owner| table.classes.iter().any(|name| owner.fit(name).is_some()))
    };
    let all: Vec<_> = slots(class)
        .filter(|(table, _)| serves_owner(table))
        .filter_map(|(_, slot)| Some((slot.number, function(class, slot)?)))
        .collect();
    let is_exact = all.iter().any(|(_, function)| *function == name);
    let fits = |function: &str| match function.strip_prefix(name.as_str()) {
        Some(rest) if is_exact => rest.is_empty(),
        Some(rest) => name.contains('(') || rest.starts_with('('),
        None => false,
    };
    let fitting: Vec<_> = all.into_iter().filter(|(_, function)| fits(function)).collect();
    // A function can have a slot in several tables, and a covariant one two in the same.
    let mut first_slots = BTreeMap::new();
    for (number, function) in fitting {
        first_slots.entry(function).or_insert(number as u64);
    }
    let all_named = slots(class).all(|(_, slot)| slot.signature.is_some() || slot.destructor.is_some());
    let is_complete = all_named && (class.any_vtable().is_some() || has_vptr(class) == Some(false));
    only(first_slots.into_iter().map(|(function, number)| (Some(number), function)).collect(), is_complete)
}
