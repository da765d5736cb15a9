//! Compares exported symbols, and what their mangled names do not show.

use std::collections::BTreeMap;

use super::members::retyping_harm;
use super::types::Sides;
use crate::demangle::{is_mangled, readable, variants};
use crate::model::Finding;
use crate::model::FindingId::{self, *};
use crate::model::Severity::{self, Breaking, Compatible, Risky};
use crate::model::surface::{Export, ExportKind, Role, Surface, split_version};

/// Each version of a name.
fn versions<'a>(surface: &'a Surface, name: &'a str) -> impl Iterator<Item = (&'a String, &'a Export)> {
    let versioned = surface.symbols.range(format!("{name}@")..format!("{name}A"));
    surface.symbols.get_key_value(name).into_iter().chain(versioned)
}

/// What a reference to `key` binds to in the other surface. One without a version takes any.
pub fn counterpart<'a>(other: &'a Surface, key: &'a str) -> Option<&'a Export> {
    other.symbols.get(key).or_else(|| match split_version(key) {
        (name, None) => versions(other, name).map(|(_, export)| export).min_by_key(|export| export.superseded),
        _ => None,
    })
}

/// Compilers differ in whether they emit the variant of a constructor or destructor that no client
/// can call: the complete one of an abstract class, the base one of a final class.
fn has_other_variant(surface: &Surface, key: &str) -> bool {
    let (name, version) = split_version(key);
    let keyed = |twin: String| version.map_or(twin.clone(), |version| format!("{twin}@{version}"));
    variants(name).into_iter().any(|twin| surface.symbols.contains_key(&keyed(twin)))
}

pub fn compare_symbols(sides: Sides) -> Vec<Finding> {
    let mut found = Symbols { sides, findings: BTreeMap::new() };
    for (key, old) in &sides.old.symbols {
        match counterpart(sides.new, key) {
            Some(new) if old.is_promised() => found.kept(key, old, new),
            // Each client has its own copy, but the dynamic linker makes them one.
            Some(new) if old.role == Role::Incidental => found.compare_size(key, old, new),
            None if old.is_promised() && !has_other_variant(sides.new, key) => found.removed(key, old),
            _ => {}
        }
    }
    for (key, new) in sides.new.symbols.iter().filter(|(_, new)| new.role == Role::Required) {
        let was_there = sides.old.symbols.contains_key(key) || sides.old.symbols.contains_key(split_version(key).0);
        if !was_there && !has_other_variant(sides.old, key) {
            found.add(SymbolAdded, Compatible, key, new, "added: old clients do not use it".to_owned());
        }
    }
    found.findings.into_values().collect()
}

struct Symbols<'a> {
    sides: Sides<'a>,
    /// By readable name, so that the variants and thunks of a function are one finding.
    findings: BTreeMap<(String, FindingId), Finding>,
}

impl<'a> Symbols<'a> {
    fn add(&mut self, id: FindingId, severity: Severity, key: &str, export: &Export, message: String) {
        let subject = readable(split_version(key).0);
        let finding = self
            .findings
            .entry((subject.clone(), id))
            .or_insert_with(|| Finding::new(id, severity, subject, message).at(export.source.as_ref()));
        finding.severity = finding.severity.max(severity);
        finding.symbols.push(key.to_owned());
    }

    fn removed(&mut self, key: &'a str, old: &Export) {
        let (name, version) = split_version(key);
        if let (Some(version), Some((other, _))) = (version, versions(self.sides.new, name).next()) {
            let mut offered = self.sides.new.symbols.keys().filter_map(|key| split_version(key).1).peekable();
            let loads = offered.peek().is_none() || offered.any(|offered| offered == version);
            let (severity, now) = match split_version(other).1 {
                Some(other) => (Breaking, format!("has {other}: old clients fail to load")),
                None if loads => (Risky, "has none: some dynamic linkers refuse old clients".to_owned()),
                None => (Breaking, "has none: old clients fail to load".to_owned()),
            };
            return self.add(SymbolVersionChanged, severity, key, old, format!("had version {version} and {now}"));
        }
        let (severity, message) = match old.role {
            Role::Required => (Breaking, "removed: old clients that use it fail with an undefined symbol"),
            _ => (Risky, "removed: it was weak, so only clients that lack a copy of their own fail to find it"),
        };
        self.add(SymbolRemoved, severity, key, old, message.to_owned());
    }

    fn kept(&mut self, key: &str, old: &'a Export, new: &'a Export) {
        if old.kind != new.kind {
            let message = format!("was {} and is {}: old clients use it as before", noun(old.kind), noun(new.kind));
            return self.add(SymbolKindChanged, Breaking, key, new, message);
        }
        // Which weak symbols are required takes debug information to tell, so both sides need it.
        let is_template = || readable(split_version(key).0).contains('<');
        if (old.role, new.role) == (Role::Required, Role::Incidental)
            && old.kind == ExportKind::Function
            && !is_template()
        {
            let message = "is now inline: old clients work only while the library happens to keep a copy";
            self.add(SymbolMadeInline, Risky, key, old, message.to_owned());
        }
        self.compare_size(key, old, new);
        if let (Some(was), Some(is)) = (&old.type_name, &new.type_name)
            && let Some(severity) = self.sides.stored_retyped(was, is).filter(|_| old.size == new.size)
        {
            let message = format!("type changed from {was} to {is}: {}", retyping_harm(severity));
            self.add(VariableTypeChanged, severity, key, new, message);
        }
        let (Some(was), Some(is)) = (&old.result, &new.result) else { return };
        if let Some(severity) = self.sides.result_retyped(was, is) {
            let harm = match severity {
                Breaking => "the symbol is the same, so old callers take the result for the old type",
                _ if was == "void" => "old callers ignore it",
                _ => retyping_harm(severity),
            };
            self.add(ResultTypeChanged, severity, key, new, format!("result changed from {was} to {is}: {harm}"));
        }
        if old.this != new.this {
            let change = if new.this { "is no longer static" } else { "became static" };
            let (severity, harm) = match old.parameters.is_empty() && old.this {
                true => (Risky, "old callers pass an object that it ignores"),
                false => (Breaking, "old callers disagree with it about `this`, which shifts every argument"),
            };
            self.add(ParametersChanged, severity, key, new, format!("{change}: {harm}"));
        }
        // A mangled name holds the parameters, so any difference would be one of spelling.
        if let Some(severity) =
            self.sides.parameters_retyped(&old.parameters, &new.parameters).filter(|_| !is_mangled(key))
        {
            let (was, is) = (old.parameters.join(", "), new.parameters.join(", "));
            let harm =
                if severity == Breaking { "old callers pass the old arguments" } else { retyping_harm(severity) };
            self.add(
                ParametersChanged,
                severity,
                key,
                new,
                format!("parameters changed from ({was}) to ({is}): {harm}"),
            );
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
        self.add(SymbolSizeChanged, severity, key, new, format!("size changed from {from} to {to}: {harm}"));
    }
}

fn noun(kind: ExportKind) -> &'static str {
    match kind {
        ExportKind::Function => "a function",
        ExportKind::Data => "a variable",
        ExportKind::ThreadLocal => "a thread-local variable",
    }
}
