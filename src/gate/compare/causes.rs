//! Reports each root cause once: what follows from it in other classes and symbols is listed under it.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Cause, CausedFinding};
use super::exposure::parts;
use super::types::Sides;
use crate::model::FindingId::{self, *};
use crate::model::surface::split_version;
use crate::model::{Finding, Severity};
use crate::symbols::{is_thunk, owner};

/// The findings of each class and enum.
pub struct Causes<'a> {
    sides: Sides<'a>,
    roots: Vec<Finding>,
    /// For a type, the root findings that show in it, each with what it shows as.
    showing: BTreeMap<&'a str, BTreeSet<(FindingId, usize)>>,
}

/// Whether a finding in a part can be why a whole has a finding of that cause.
fn explains(id: FindingId, cause: Cause) -> bool {
    let bases = matches!(id, VptrAdded | VptrRemoved | BaseAdded | BaseRemoved | BaseVirtualityChanged | BaseMoved);
    let slots = matches!(
        id,
        SlotAdded | SlotRemoved | SlotReplaced | SlotMoved | SlotMadePure | ResultTypeChanged | ConventionChanged
    );
    match cause {
        Cause::Own => false,
        Cause::Layout => bases || matches!(id, SizeChanged | AlignmentChanged | DataSizeChanged | EnumSizeChanged),
        Cause::Vtable => bases || slots || id == VbaseOffsetMoved,
        Cause::Passing => matches!(id, PassingChanged | VptrAdded | VptrRemoved),
    }
}

impl<'a> Causes<'a> {
    pub fn trace(sides: Sides<'a>, mut changes: BTreeMap<&'a str, Vec<CausedFinding>>) -> Self {
        let mut causes = Self { sides, roots: Vec::new(), showing: BTreeMap::new() };
        for name in parts_first(sides, changes.keys().copied().collect()) {
            match changes.remove(name) {
                Some(changes) => causes.settle(name, changes),
                // The standard library's classes pass on those of what they hold.
                None if !sides.new.classes.contains_key(name) => {
                    let held = causes.showing_in(parts(sides.new, name));
                    causes.showing.insert(name, held);
                }
                None => {}
            }
        }
        causes
    }

    fn showing_in(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<(FindingId, usize)> {
        names.into_iter().filter_map(|name| self.showing.get(name)).flatten().copied().collect()
    }

    fn settle(&mut self, name: &'a str, changes: Vec<CausedFinding>) {
        let bases = self.sides.new.classes.get(name).into_iter().flat_map(|class| &class.bases);
        let in_bases = self.showing_in(bases.map(|base| base.name.as_str()));
        let in_parts = self.showing_in(parts(self.sides.new, name));
        // Allowing the root must not hide what the class's own source changed.
        let own = |ids: &[FindingId]| {
            changes.iter().any(|change| change.cause == Cause::Own && ids.contains(&change.finding.id))
        };
        let own_layout = own(&[MemberAdded, MemberRemoved, MemberTypeChanged, BitfieldChanged, BaseAdded, BaseRemoved]);
        let mut showing = BTreeSet::new();
        for CausedFinding { finding, cause } in changes {
            let candidates = if cause == Cause::Vtable { &in_bases } else { &in_parts };
            let fitting = || candidates.iter().filter(|(id, _)| explains(*id, cause));
            let root = fitting().find(|(id, _)| *id == finding.id).or(fitting().next());
            let index = match root.filter(|_| !(cause == Cause::Layout && own_layout)) {
                Some(&(_, root)) => {
                    self.absorb(root, name, finding.severity);
                    root
                }
                None => self.roots.len(),
            };
            showing.insert((finding.id, index));
            if index == self.roots.len() {
                self.roots.push(finding);
            }
        }
        self.showing.insert(name, showing);
    }

    /// The root is as bad as the worst that follows from it.
    fn absorb(&mut self, root: usize, affected: &str, severity: Severity) {
        let root = &mut self.roots[root];
        // What holds a class in place breaks when that grows, even at its end.
        root.context.is_growth_at_end &= severity < Severity::Breaking;
        if severity > root.severity {
            root.severity = severity;
            root.context.worse_for.push((severity, affected.to_owned()));
        }
        if root.type_name.as_deref() != Some(affected) && root.affected.last().is_none_or(|last| last != affected) {
            root.affected.push(affected.to_owned());
        }
    }

    /// Adds a finding about a symbol, unless a type's finding accounts for it.
    pub fn add_symbol(&mut self, finding: Finding) {
        match self.cause_of(&finding) {
            Some(root) => self.absorb(root, &finding.subject, finding.severity),
            None => self.roots.push(finding),
        }
    }

    fn cause_of(&self, finding: &Finding) -> Option<usize> {
        let key = finding.symbols.first()?;
        let old = self.sides.old.symbols.get(key)?;
        let is_thunk = is_thunk(key);
        let holder = match finding.id {
            SymbolSizeChanged => self.sides.old.element(old.type_name.as_ref()?).to_owned(),
            // A thunk's name holds the offset of a base.
            SymbolRemoved if is_thunk => owner(split_version(key).0)?,
            ResultTypeChanged | ConventionChanged => {
                let same = |root: &Finding| root.id == finding.id && root.subject == finding.subject;
                return self.roots.iter().position(same);
            }
            _ => return None,
        };
        let showing = self.showing.get(holder.as_str())?;
        showing
            .iter()
            .find(|(id, _)| explains(*id, Cause::Layout) || is_thunk && explains(*id, Cause::Vtable))
            .map(|(_, root)| *root)
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.roots
    }
}

/// The types and all their parts, each after its own parts.
fn parts_first<'a>(sides: Sides<'a>, names: Vec<&'a str>) -> Vec<&'a str> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    let mut stack: Vec<_> = names.into_iter().rev().map(|name| (name, false)).collect();
    while let Some((name, parts_done)) = stack.pop() {
        if parts_done {
            order.push(name);
        } else if seen.insert(name) {
            stack.push((name, true));
            stack.extend(parts(sides.new, name).into_iter().map(|part| (part, false)));
        }
    }
    order
}
