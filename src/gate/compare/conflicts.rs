//! Finds the types that two parts of one process see differently.

use std::collections::BTreeMap;

use super::diff::type_findings;
use super::side_by_side::side_by_side;
use crate::model::FindingId::{self, *};
use crate::model::Severity::Breaking;
use crate::model::surface::{BaseShape, ClassShape, Surface, TableShape};
use crate::model::{Conflict, Finding, Findings, Harm, PartChange, SubclassClash};

/// The types as one unit or one file has them.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub surface: &'a Surface,
    /// Who holds this view of a class.
    pub holder: &'a dyn Fn(&str) -> String,
}

/// One finding for each type that differs in a way that breaks: `id`, or a more exact one.
pub fn conflicts(id: FindingId, first: View, second: View) -> Findings {
    let mut by_type = BTreeMap::<_, Vec<_>>::new();
    for finding in type_findings(first.surface, second.surface).into_iter().filter(is_conflict) {
        by_type.entry(finding.type_name.clone().unwrap_or_default()).or_default().push(finding);
    }
    let mut report = Findings::default();
    for (name, differences) in by_type {
        let holders = [(first.holder)(&name), (second.holder)(&name)];
        let shapes = first.surface.classes.get(&name).zip(second.surface.classes.get(&name));
        let id = match shapes {
            Some((a, b)) if differ_in_string_abi(a, b) => StringAbiMix,
            _ if id == LayoutMismatch && differences.iter().all(|difference| is_in_vtable(difference.id)) => {
                VtableMismatch
            }
            _ => id,
        };
        let conflict = Conflict::Definitions {
            holders: holders.clone(),
            in_string_abi: id == StringAbiMix,
            differences: part_changes(&name, &differences),
        };
        let mut affected: Vec<_> = differences.iter().flat_map(|difference| difference.affected.clone()).collect();
        affected.sort();
        affected.dedup();
        let finding = Finding::judged(id, &name, conflict, Harm::breaking("each misreads the other's objects"))
            .of_type(&name)
            .at(differences[0].source.as_ref());
        report.findings.push(Finding { affected, ..finding });
        report.classes.extend(shapes.map(|(a, b)| side_by_side(&name, holders.each_ref().map(String::as_str), a, b)));
    }
    report
}

/// Guesses about tail padding and purity differ between units without any harm.
fn is_conflict(finding: &Finding) -> bool {
    finding.severity == Breaking && !matches!(finding.id, DataSizeChanged | SlotMadePure)
}

fn is_in_vtable(id: FindingId) -> bool {
    matches!(id, SlotAdded | SlotRemoved | SlotReplaced | SlotMoved | ResultTypeChanged | VbaseOffsetMoved)
}

fn differ_in_string_abi(a: &ClassShape, b: &ClassShape) -> bool {
    let neutral = |name: &str| name.replace("__cxx11::", "");
    let mut types = a.members.iter().zip(&b.members).map(|(a, b)| (&a.type_name, &b.type_name));
    types.any(|(a, b)| a != b && neutral(a) == neutral(b))
}

/// The size comes first, since it says the most.
fn part_changes(class: &str, differences: &[Finding]) -> Vec<PartChange> {
    let mut ordered: Vec<_> = differences.iter().collect();
    ordered.sort_by_key(|difference| difference.id != SizeChanged);
    let part = |subject: &str| Some(subject.strip_prefix(class)?.strip_prefix("::")?.to_owned());
    ordered.into_iter().map(|it| PartChange { part: part(&it.subject), change: it.change.clone() }).collect()
}

/// Holds a client's subclasses to the library's bases. A client often only declares those bases,
/// but its subclasses show what it took them to be.
pub fn subclass_conflicts(client: View, library: View) -> Vec<Finding> {
    let mut by_base = BTreeMap::<_, Finding>::new();
    for (name, class) in client.surface.classes.iter().filter(|(name, _)| !library.surface.classes.contains_key(*name))
    {
        for base in class.bases.iter().filter(|base| !base.indirect) {
            let Some(shape) = library.surface.classes.get(&base.name) else { continue };
            let table = class.tables.iter().find(|table| u64::try_from(table.vptr_offset).ok() == base.offset);
            let slots = table.zip(shape.tables.first()).and_then(|(table, wanted)| slot_conflict(name, table, wanted));
            for (id, clash) in [(VtableMismatch, slots), (LayoutMismatch, overlap(class, base, shape))] {
                let Some(clash) = clash else { continue };
                let (client, library) = ((client.holder)(name), (library.holder)(&base.name));
                let conflict = Conflict::Subclass { client, library, subclass: name.clone(), clash };
                let first =
                    Finding::new(id, Breaking, &base.name, conflict).of_type(&base.name).at(shape.source.as_ref());
                by_base.entry((&base.name, id)).or_insert(first).affected.push(name.clone());
            }
        }
    }
    by_base.into_values().collect()
}

fn slot_conflict(subclass: &str, table: &TableShape, wanted: &TableShape) -> Option<SubclassClash> {
    let mut pairs = table.slots.iter().zip(&wanted.slots).enumerate();
    let differing = pairs
        .find(|(_, (has, wanted))| has.function.as_ref().zip(wanted.function.as_ref()).is_some_and(|(a, b)| a != b));
    if let Some((number, (has, wanted))) = differing {
        return Some(SubclassClash::OtherFunction {
            slot: number,
            wanted: wanted.label(subclass)?,
            held: has.label(subclass)?,
        });
    }
    let is_open = table.length_inferred || wanted.length_inferred;
    let (held, wanted) = (table.slots.len(), wanted.slots.len());
    (held < wanted && !is_open).then_some(SubclassClash::TooFewSlots { wanted, held })
}

fn overlap(class: &ClassShape, base: &BaseShape, shape: &ClassShape) -> Option<SubclassClash> {
    let start = base.offset?;
    // The end of the last member is certain, where the data size may be a guess.
    let used = shape.members.iter().map(|member| member.end() / 8).max()?;
    let end = start.saturating_add(used);
    match class.members.iter().find(|member| {
        (start..end).contains(&member.offset) && member.size.is_some_and(|size| size > 1 || member.offset > start)
    }) {
        Some(member) => Some(SubclassClash::Overwritten { used, member: member.name.clone(), offset: member.offset }),
        None => class.size.filter(|size| *size < end).map(|size| SubclassClash::Overrun { used, size }),
    }
}
