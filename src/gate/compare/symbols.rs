//! Compares exported symbols, and what their mangled names do not show.

use std::collections::{BTreeMap, BTreeSet};

use super::passing::convention_change;
use super::renames::pair_renamed;
use super::types::Sides;
use crate::gate::linker::binding::{bind, has_other_variant, is_binding_unknown, versions};
use crate::model::FindingId::{self, *};
use crate::model::Severity::{Breaking, Risky};
use crate::model::surface::{Export, ExportKind, Role, SurfaceFact, Type, split_version};
use crate::model::{Change, Finding, Harm, Leniency, Property, SharedCause};
use crate::names::conventions::is_private_version;
use crate::symbols::itanium::MangledName;
use crate::symbols::{class_of_table, is_mangled, is_typeinfo, readable, template_of};

pub fn compare_symbols(sides: Sides) -> Vec<Finding> {
    let has_lost_rtti = !sides.new.symbols.keys().any(|key| is_typeinfo(key));
    let mut found = SymbolDiff { sides, has_lost_rtti, findings: BTreeMap::new() };
    let mut bound = BTreeSet::new();
    for (key, old) in &sides.old.symbols {
        match bind(sides.new, key) {
            Some((new_key, new)) => {
                bound.insert(new_key);
                found.kept(key, old, new_key, new);
            }
            None if has_other_variant(sides.new, key) => {}
            None => found.removed(key, old),
        }
    }
    for (key, new) in sides.new.symbols.iter().filter(|(_, new)| new.role == Role::Required) {
        if !bound.contains(key) && !has_other_variant(sides.old, key) {
            found.added(key, new);
        }
    }
    let mut findings = found.findings.into_values().collect();
    pair_renamed(sides, &mut findings);
    findings
}

/// As `Traits<int>::flags`, which comes with an explicit instantiation of its class.
fn is_constant_of_template(key: &str, export: &Export) -> bool {
    const LARGEST_NUMBER: u64 = 8;
    let is_number = export.constant && export.size.is_some_and(|size| size <= LARGEST_NUMBER);
    is_number && crate::symbols::owner(split_version(key).0).is_some_and(|class| class.ends_with('>'))
}

struct SymbolDiff<'a> {
    sides: Sides<'a>,
    has_lost_rtti: bool,
    /// By readable name, so that the variants and thunks of a function are one finding.
    findings: BTreeMap<(String, FindingId), Finding>,
}

impl<'a> SymbolDiff<'a> {
    fn add(&mut self, id: FindingId, key: &str, export: &Export, change: Change, harm: Harm) {
        let subject = readable(split_version(key).0);
        self.add_under(subject.clone(), key, Finding::judged(id, subject, change, harm).at(export.source.as_ref()));
    }

    fn add_under(&mut self, group: String, key: &str, mut finding: Finding) {
        if self.sides.old.symbols.get(key).is_some_and(|old| old.undeclared) {
            finding.lower_to(Risky, Leniency::Undeclared);
        }
        if finding.id == SymbolVersionChanged {
            let subject =
                split_version(key).1.map_or("each symbol".to_owned(), |version| format!("each symbol of {version}"));
            finding.context.cause = Some(SharedCause { subject, change: finding.change.clone() });
        }
        if let Change::AddedToVersion(_) = finding.change {
            finding.context.cause =
                Some(SharedCause { subject: "new symbols".to_owned(), change: finding.change.clone() });
        }
        if finding.id == SymbolRemoved && is_typeinfo(key) && self.has_lost_rtti {
            finding.context.cause = Some(SharedCause { subject: "RTTI".to_owned(), change: Change::RttiGone });
        }
        let first = self.findings.entry((group, finding.id)).or_insert_with(|| finding.clone());
        if finding.severity > first.severity {
            (first.severity, first.lowered_by) = (finding.severity, finding.lowered_by);
            (first.change, first.effect) = (finding.change, finding.effect);
        }
        if finding.subject != first.subject && first.affected.last() != Some(&finding.subject) {
            first.affected.push(finding.subject);
        }
        first.symbols.push(key.to_owned());
    }

    /// A client of the new library that asks only for released versions starts with the old one too.
    fn added(&mut self, key: &str, new: &Export) {
        let (name, version) = split_version(key);
        let old = self.sides.old;
        let is_released =
            |version: &&str| old.versions.iter().any(|old| old == version) && !is_private_version(version);
        match version.filter(is_released).filter(|_| !new.undeclared && versions(old, name).next().is_none()) {
            Some(version) => {
                let harm = Harm::risky("new clients start with the old library too, and fail when they come to use it");
                self.add(SymbolAdded, key, new, Change::AddedToVersion(version.to_owned()), harm);
            }
            None => self.add(SymbolAdded, key, new, Change::Added(None), Harm::compatible("old clients do not use it")),
        }
    }

    fn removed(&mut self, key: &str, old: &Export) {
        let harm = match old.role {
            Role::Required if is_constant_of_template(key, old) => {
                Harm::risky("clients have its value compiled in, so only those that take its address fail to find it")
                    .by(Leniency::WeakSymbol)
            }
            Role::Required => Harm::breaking("old clients that use it fail with an undefined symbol"),
            Role::Likely => Harm::risky("it was weak, so only clients that lack a copy of their own fail to find it")
                .by(Leniency::WeakSymbol),
            Role::Unseen => {
                Harm::risky("a source file defines its class, so it is harmless unless clients have a header for it")
                    .by(Leniency::DefinedInSource)
            }
            Role::Incidental if old.instance => return self.instance_removed(key, old),
            Role::Incidental if self.sides.new.build.hidden.contains(key) => return self.table_hidden(key, old),
            Role::Incidental | Role::Private => return,
        };
        let (name, version) = split_version(key);
        let Some((other, _)) = versions(self.sides.new, name).next().filter(|_| old.is_promised()) else {
            return self.add(SymbolRemoved, key, old, Change::Removed(None), harm);
        };
        let change =
            Change::Version { from: version.map(str::to_owned), to: split_version(other).1.map(str::to_owned) };
        self.add(SymbolVersionChanged, key, old, change, Harm::breaking("old clients fail to load"));
    }

    /// All instances of one template are one finding. One that is only inlined now counts as not checked.
    fn instance_removed(&mut self, key: &str, old: &Export) {
        let name = split_version(key).0;
        if !self.sides.new.build.inlined.contains(name) {
            let harm =
                Harm::risky("if it was instantiated explicitly, as for `extern template`, old clients fail to find it")
                    .by(Leniency::WeakSymbol);
            let finding = Finding::judged(SymbolRemoved, readable(name), Change::Removed(None), harm);
            self.add_under(template_of(name), key, finding.at(old.source.as_ref()));
        }
    }

    /// The dynamic linker no longer makes the library's copy and a client's one object.
    fn table_hidden(&mut self, key: &str, old: &Export) {
        let Some(class) = class_of_table(key) else { return };
        let harm = Harm::risky("old clients have a copy at another address, so their catch or dynamic_cast may miss");
        let mut finding = Finding::judged(TableHidden, class.clone(), Change::Unexported, harm).at(old.source.as_ref());
        finding.context.cause =
            Some(SharedCause { subject: "each of several classes".to_owned(), change: Change::Unexported });
        self.add_under(class, key, finding);
    }

    fn kept(&mut self, key: &str, old: &'a Export, new_key: &str, new: &'a Export) {
        match old.role {
            Role::Private | Role::Unseen => return,
            // Each client has its own copy, but the dynamic linker makes them one.
            Role::Incidental => return self.compare_size(key, old, new),
            _ if is_binding_unknown(self.sides.new, key) => return,
            Role::Required | Role::Likely => {}
        }
        if let (Some(version), None) = (split_version(key).1, split_version(new_key).1) {
            let harm = Harm::risky("some dynamic linkers refuse old clients");
            self.add(
                SymbolVersionChanged,
                key,
                old,
                Change::Version { from: Some(version.to_owned()), to: None },
                harm,
            );
        }
        if old.forwarded || new.forwarded {
            return;
        }
        if old.kind != new.kind {
            let change = Change::Kind { from: old.kind, to: new.kind };
            return self.add(SymbolKindChanged, key, new, change, Harm::breaking("old clients use it as before"));
        }
        match old.kind {
            ExportKind::Function => self.compare_function(key, old, new),
            ExportKind::Data | ExportKind::ThreadLocal => self.compare_variable(key, old, new),
        }
    }

    fn compare_function(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        // Which weak instances are required takes debug information to tell, so both sides would need it.
        let may_be_inline = || {
            let name = MangledName::parse(split_version(key).0);
            !name.has_template_arguments() && !name.is_in_standard_namespace() && !name.may_support_runtime()
        };
        if (old.role, new.role) == (Role::Required, Role::Incidental) && may_be_inline() {
            let harm = Harm::risky("old clients work only while the library happens to keep a copy");
            self.add(SymbolMadeInline, key, old, Change::MadeInline, harm);
        }
        let (Some(was), Some(is)) = (&old.result, &new.result) else { return };
        if let Some(harm) = self.sides.ignorable_result_retyped(was, is) {
            let harm = match harm.severity {
                Breaking => Harm::breaking("the symbol is the same, so old callers take the result for the old type"),
                _ => harm,
            };
            self.add(ResultTypeChanged, key, new, Change::altered(Property::Result, was, is), harm);
        }
        if let Some((change, harm)) = convention_change(self.sides, &old.convention, &new.convention) {
            self.add(ConventionChanged, key, new, change, harm);
        }
        self.compare_parameters(key, old, new);
    }

    fn compare_parameters(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        if old.this != new.this {
            let change = if new.this { Change::MadeNonStatic } else { Change::MadeStatic };
            let harm = match old.parameters.is_empty() && old.this {
                true => Harm::risky("old callers pass an object that it ignores"),
                false => Harm::breaking("old callers disagree with it about `this`, which shifts every argument"),
            };
            self.add(ParametersChanged, key, new, change, harm);
        }
        // A mangled name holds the parameters, so they can differ only in spelling. But a class that has
        // another name in the debug information is compared nowhere else.
        let is_lost = |name: &String| {
            let class = if let Some(Type::Pointer { to }) = self.sides.old.types.get(name) { to } else { name };
            self.sides.old.classes.contains_key(class)
                && !self.sides.new.classes.contains_key(class)
                && !self.sides.new.types.contains_key(class)
        };
        let has_lost_class = old.parameters.len() == new.parameters.len() && old.parameters.iter().any(is_lost);
        if (!is_mangled(key) || has_lost_class)
            && let Some(harm) = self.sides.parameters_retyped(&old.parameters, &new.parameters)
            && (!is_mangled(key) || harm.severity == Breaking)
        {
            let change = Change::altered(Property::Parameters, old.parameters.join(", "), new.parameters.join(", "));
            let harm =
                if harm.severity == Breaking { Harm::breaking("old callers pass the old arguments") } else { harm };
            self.add(ParametersChanged, key, new, change, harm);
        }
    }

    fn compare_variable(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        self.compare_size(key, old, new);
        if let (Some(was), Some(is)) = (&old.type_name, &new.type_name)
            && let Some(harm) = self.sides.retyped(was, is).filter(|_| old.size == new.size)
        {
            let change = Change::altered(Property::Type, was, is);
            self.add(VariableTypeChanged, key, new, change, harm);
        }
        if !self.sides.both_know(SurfaceFact::VariableStorage) {
            return;
        }
        if let Some((change, harm)) = constness_change(old, new) {
            self.add(VariableConstChanged, key, new, change, harm);
        }
        if new.protected && !old.protected {
            let harm = match new.read_only {
                true => Harm::risky("a program's copy has the same value, but another address"),
                false => Harm::breaking("a program's copy and the library's variable become two objects"),
            };
            self.add(VariableMadeProtected, key, new, Change::MadeProtected, harm);
        }
    }

    fn compare_size(&mut self, key: &str, old: &Export, new: &Export) {
        let Some((from, to)) = old.size.zip(new.size).filter(|(from, to)| from != to) else { return };
        let effect = match to > from {
            true => "old programs reserve the old size for their copy, and the library overruns it",
            false => "old clients read and write past its end",
        };
        // The file does not tell whether clients have the inline function that such a variable is local to.
        let is_shared = old.is_promised() || old.type_name.is_some();
        let harm = if is_shared { Harm::breaking(effect) } else { Harm::risky(effect).by(Leniency::WeakSymbol) };
        self.add(SymbolSizeChanged, key, new, Change::altered(Property::Size, from, to), harm);
    }
}

/// A `const` variable with a constructor lies in writable memory, so the type and the place each tell a part.
fn constness_change(old: &Export, new: &Export) -> Option<(Change, Harm)> {
    let is_fixed = |export: &Export| export.constant || export.read_only;
    let are_described = old.is_described() && new.is_described();
    match (is_fixed(old), is_fixed(new)) {
        (false, true) if new.read_only => {
            Some((Change::MadeReadOnly, Harm::breaking("old clients that write it crash")))
        }
        // No thread's variable lies in read-only memory, but the library has its value compiled in.
        (false, true) if are_described && new.kind == ExportKind::ThreadLocal => {
            Some((Change::MadeConst, Harm::breaking("the library ignores what old clients write")))
        }
        (false, true) if are_described => {
            Some((Change::MadeConst, Harm::risky("the library no longer expects old clients to write it")))
        }
        (true, false) if old.read_only || are_described => {
            Some((Change::MadeWritable, Harm::risky("the library crashes if it writes a program's read-only copy")))
        }
        _ => None,
    }
}
