//! Compares exported symbols, and what their mangled names do not show.

use std::collections::{BTreeMap, BTreeSet};

use super::passing::convention_change;
use super::renames::pair_renamed;
use super::types::{Sides, retyping_harm};
use crate::gate::linker::binding::{bind, has_other_variant, is_binding_unknown, versions};
use crate::model::FindingId::{self, *};
use crate::model::Severity::{Breaking, Compatible, Risky};
use crate::model::surface::{Export, ExportKind, Role, split_version};
use crate::model::{Finding, Harm, SharedCause};
use crate::symbols::{is_mangled, is_typeinfo, readable, template_of};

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
            found.add(SymbolAdded, key, new, "added".to_owned(), (Compatible, "old clients do not use it"));
        }
    }
    let mut findings = found.findings.into_values().collect();
    pair_renamed(sides, &mut findings);
    findings
}

struct SymbolDiff<'a> {
    sides: Sides<'a>,
    has_lost_rtti: bool,
    /// By readable name, so that the variants and thunks of a function are one finding.
    findings: BTreeMap<(String, FindingId), Finding>,
}

impl<'a> SymbolDiff<'a> {
    fn add(&mut self, id: FindingId, key: &str, export: &Export, change: String, harm: Harm) {
        let subject = readable(split_version(key).0);
        self.add_under(subject.clone(), key, Finding::judged(id, subject, change, harm).at(export.source.as_ref()));
    }

    fn add_under(&mut self, group: String, key: &str, mut finding: Finding) {
        if finding.severity == Breaking && self.sides.old.symbols.get(key).is_some_and(|old| old.undeclared) {
            finding.severity = Risky;
            finding.message += ", but no installed header declares it";
        }
        if finding.id == SymbolVersionChanged {
            let subject =
                split_version(key).1.map_or("each symbol".to_owned(), |version| format!("each symbol of {version}"));
            finding.context.cause = Some(SharedCause { subject, change: finding.change.clone() });
        }
        if finding.id == SymbolRemoved && is_typeinfo(key) && self.has_lost_rtti {
            let (subject, change) = ("RTTI".to_owned(), "is gone, as with -fno-rtti".to_owned());
            finding.context.cause = Some(SharedCause { subject, change });
        }
        let first = self.findings.entry((group, finding.id)).or_insert_with(|| finding.clone());
        if finding.severity > first.severity {
            (first.severity, first.message) = (finding.severity, finding.message);
        }
        if finding.subject != first.subject && first.affected.last() != Some(&finding.subject) {
            first.affected.push(finding.subject);
        }
        first.symbols.push(key.to_owned());
    }

    fn removed(&mut self, key: &str, old: &Export) {
        let harm = match old.role {
            Role::Required => (Breaking, "old clients that use it fail with an undefined symbol"),
            Role::Likely => (Risky, "it was weak, so only clients that lack a copy of their own fail to find it"),
            Role::Unseen => {
                (Risky, "a source file defines its class, so it is harmless unless clients have a header for it")
            }
            Role::Incidental if old.instance => return self.instance_removed(key, old),
            Role::Incidental | Role::Private => return,
        };
        let (name, version) = split_version(key);
        let Some((other, _)) = versions(self.sides.new, name).next().filter(|_| old.is_promised()) else {
            return self.add(SymbolRemoved, key, old, "removed".to_owned(), harm);
        };
        let change = match (version, split_version(other).1) {
            (Some(was), Some(is)) => format!("had version {was} and has {is}"),
            (Some(was), None) => format!("had version {was} and has none"),
            (None, is) => format!("had no version and has only {}, which is hidden", is.unwrap_or_default()),
        };
        self.add(SymbolVersionChanged, key, old, change, (Breaking, "old clients fail to load"));
    }

    /// All instances of one template are one finding. One that is only inlined now counts as not checked.
    fn instance_removed(&mut self, key: &str, old: &Export) {
        let name = split_version(key).0;
        if !self.sides.new.build.inlined.contains(name) {
            let harm =
                (Risky, "if it was instantiated explicitly, as for `extern template`, old clients fail to find it");
            let finding = Finding::judged(SymbolRemoved, readable(name), "removed".to_owned(), harm);
            self.add_under(template_of(name), key, finding.at(old.source.as_ref()));
        }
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
            let harm = (Risky, "some dynamic linkers refuse old clients");
            self.add(SymbolVersionChanged, key, old, format!("had version {version} and has none"), harm);
        }
        if old.kind != new.kind {
            let change = format!("was {} and is {}", noun(old.kind), noun(new.kind));
            return self.add(SymbolKindChanged, key, new, change, (Breaking, "old clients use it as before"));
        }
        match old.kind {
            ExportKind::Function => self.compare_function(key, old, new),
            ExportKind::Data | ExportKind::ThreadLocal => self.compare_variable(key, old, new),
        }
    }

    fn compare_function(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        // Which weak instances are required takes debug information to tell, so both sides would need it.
        let is_template = || readable(split_version(key).0).contains('<');
        if (old.role, new.role) == (Role::Required, Role::Incidental) && !is_template() {
            let harm = (Risky, "old clients work only while the library happens to keep a copy");
            self.add(SymbolMadeInline, key, old, "is now inline".to_owned(), harm);
        }
        let (Some(was), Some(is)) = (&old.result, &new.result) else { return };
        if let Some(severity) = self.sides.ignorable_result_retyped(was, is) {
            let harm = match severity {
                Breaking => (Breaking, "the symbol is the same, so old callers take the result for the old type"),
                _ if was == "void" => (severity, "old callers ignore it"),
                _ => retyping_harm(severity),
            };
            self.add(ResultTypeChanged, key, new, format!("result changed from {was} to {is}"), harm);
        }
        if let Some((change, harm)) = convention_change(self.sides, &old.convention, &new.convention) {
            self.add(ConventionChanged, key, new, change, harm);
        }
        self.compare_parameters(key, old, new);
    }

    fn compare_parameters(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        if old.this != new.this {
            let change = if new.this { "is no longer static" } else { "became static" };
            let harm = match old.parameters.is_empty() && old.this {
                true => (Risky, "old callers pass an object that it ignores"),
                false => (Breaking, "old callers disagree with it about `this`, which shifts every argument"),
            };
            self.add(ParametersChanged, key, new, change.to_owned(), harm);
        }
        // A mangled name holds the parameters, so any difference would be one of spelling.
        if !is_mangled(key)
            && let Some(severity) = self.sides.parameters_retyped(&old.parameters, &new.parameters)
        {
            let change =
                format!("parameters changed from ({}) to ({})", old.parameters.join(", "), new.parameters.join(", "));
            let harm = if severity == Breaking {
                (Breaking, "old callers pass the old arguments")
            } else {
                retyping_harm(severity)
            };
            self.add(ParametersChanged, key, new, change, harm);
        }
    }

    fn compare_variable(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        self.compare_size(key, old, new);
        if let (Some(was), Some(is)) = (&old.type_name, &new.type_name)
            && let Some(severity) = self.sides.retyped(was, is).filter(|_| old.size == new.size)
        {
            let change = format!("type changed from {was} to {is}");
            self.add(VariableTypeChanged, key, new, change, retyping_harm(severity));
        }
        if self.sides.old.is_format_1() || self.sides.new.is_format_1() {
            return;
        }
        if let Some((change, harm)) = constness_change(old, new) {
            self.add(VariableConstChanged, key, new, change.to_owned(), harm);
        }
        if new.protected && !old.protected {
            let harm = match new.read_only {
                true => (Risky, "a program's copy has the same value, but another address"),
                false => (Breaking, "a program's copy and the library's variable become two objects"),
            };
            self.add(VariableMadeProtected, key, new, "is now bound inside the library".to_owned(), harm);
        }
    }

    fn compare_size(&mut self, key: &str, old: &Export, new: &Export) {
        let Some((from, to)) = old.size.zip(new.size).filter(|(from, to)| from != to) else { return };
        let harm = match to > from {
            true => "old programs reserve the old size for their copy, and the library overruns it",
            false => "old clients read and write past its end",
        };
        // The file does not tell whether clients have the inline function that such a variable is local to.
        let severity = if old.is_promised() || old.type_name.is_some() { Breaking } else { Risky };
        self.add(SymbolSizeChanged, key, new, format!("size changed from {from} to {to}"), (severity, harm));
    }
}

/// A `const` variable with a constructor lies in writable memory, so the type and the place each tell a part.
fn constness_change(old: &Export, new: &Export) -> Option<(&'static str, Harm<'static>)> {
    let is_fixed = |export: &Export| export.constant || export.read_only;
    let are_described = old.is_described() && new.is_described();
    match (is_fixed(old), is_fixed(new)) {
        (false, true) if new.read_only => {
            Some(("moved to read-only memory", (Breaking, "old clients that write it crash")))
        }
        // No thread's variable lies in read-only memory, but the library has its value compiled in.
        (false, true) if are_described && new.kind == ExportKind::ThreadLocal => {
            Some(("became const", (Breaking, "the library ignores what old clients write")))
        }
        (false, true) if are_described => {
            Some(("became const", (Risky, "the library no longer expects old clients to write it")))
        }
        (true, false) if old.read_only || are_described => {
            Some(("is no longer constant", (Risky, "the library crashes if it writes a program's read-only copy")))
        }
        _ => None,
    }
}

fn noun(kind: ExportKind) -> &'static str {
    match kind {
        ExportKind::Function => "a function",
        ExportKind::Data => "a variable",
        ExportKind::ThreadLocal => "a thread-local variable",
    }
}
