//! Binds a file's imports as the dynamic linker would, and says what goes wrong.

use std::collections::{BTreeMap, BTreeSet};

use super::misfits::BoundImport;
use super::versioning::{VersionCheck, VersionedDefinition, choose};
use crate::model::FindingId::*;
use crate::model::Severity::Breaking;
use crate::model::linkage::{Definition, Import, Linkage, NeededVersion};
use crate::model::{Conflict, Finding, Harm, SharedCause};
use crate::symbols::{StringAbi, identifiers, is_mangled, is_structor, owner, readable};

/// The files in which an import is looked up.
pub struct Scope<'a> {
    /// In the order of lookup, and so with the program first.
    pub files: Vec<&'a Linkage>,
    /// Whether it is all of a process, so that no unknown program can add a symbol.
    pub is_closed: bool,
    /// As in its process.
    pub processor: Option<&'static str>,
    pub ignores_versions: bool,
}

impl<'a> Scope<'a> {
    /// The index of the file that an import binds to, with its definition there.
    pub fn bind(&self, file: &Linkage, import: &Import) -> Option<(usize, &'a Definition)> {
        let mut others = self.files.iter().enumerate().filter(|(_, other)| !std::ptr::eq(**other, file));
        let find = if self.ignores_versions { current_definition_in } else { definition_in };
        others.find_map(|(index, other)| Some((index, find(other, import)?)))
    }
}

/// What an import would bind to in one library.
pub fn definition_in<'a>(library: &'a Linkage, import: &Import) -> Option<&'a Definition> {
    let offered = library.exports.get(&import.name)?.iter().map(|definition| VersionedDefinition {
        definition,
        version: definition.version.as_deref(),
        is_superseded: definition.superseded,
    });
    choose(offered, import.version.as_deref(), &library.versions)
}

/// musl passes over the older versions of a symbol, and looks at no version's name.
fn current_definition_in<'a>(library: &'a Linkage, import: &Import) -> Option<&'a Definition> {
    library.exports.get(&import.name)?.iter().find(|definition| !definition.superseded)
}

/// What became of one file's imports.
#[derive(Default)]
pub struct Linked<'a> {
    pub findings: Vec<Finding>,
    /// By the index in the scope of the file that defines them.
    pub bound: BTreeMap<usize, Vec<&'a Import>>,
    /// Those that it cannot do without.
    pub unbound: Vec<&'a Import>,
}

pub fn link<'a>(file: &'a Linkage, scope: &Scope) -> Linked<'a> {
    let mut linked = Linked::default();
    for import in &file.imports {
        match scope.bind(file, import) {
            Some((index, definition)) => {
                let binding = BoundImport { client: file, import, library: scope.files[index], definition };
                linked.findings.extend(binding.fault().map(|finding| about(import, finding)));
                linked.bound.entry(index).or_default().push(import);
            }
            None => linked.unbound.extend((!import.is_optional).then_some(import)),
        }
    }
    // An import that is missing for the same cause says more.
    if !linked.unbound.iter().any(|import| is_mangled(&import.name)) {
        let used = linked.bound.iter().filter(|(_, imports)| imports.iter().any(|import| is_mangled(&import.name)));
        linked.findings.extend(string_abi_mix(file, used.map(|(index, _)| scope.files[*index])));
    }
    linked
}

pub fn missing_version(file: &Linkage, needed: &NeededVersion, library: &Linkage) -> Option<Finding> {
    let (harm, has_others) = match VersionCheck::of(&needed.name, &library.versions) {
        VersionCheck::Defined => return None,
        VersionCheck::Unversioned => (Harm::risky("some dynamic linkers warn, and others refuse to load it"), false),
        VersionCheck::Missing => (Harm::breaking("it fails to load"), true),
    };
    let conflict = Conflict::Version { client: file.file.clone(), library: library.file.clone(), has_others };
    let mut finding = Finding::judged(VersionMissing, &needed.name, conflict, harm);
    finding.context.versions.insert(needed.name.clone());
    Some(finding)
}

fn about(import: &Import, mut finding: Finding) -> Finding {
    finding.context.versions.insert(import.version.as_deref().unwrap_or_default().to_owned());
    Finding { symbols: vec![import.name.to_string()], ..finding }
}

/// The findings for imports that no file of the scope defines.
pub fn missing_symbols(file: &Linkage, missing: &[&Import], scope: &Scope) -> Vec<Finding> {
    let relatives = Relatives::of(file, missing, scope);
    let judge = |import: &&Import| {
        let (subject, abi) = (readable(&import.name), StringAbi::of(&import.name));
        if let Some(library) = relatives.with_other_string_abi(import) {
            let flags = [abi, abi.other()].map(|abi| abi.flag().to_string());
            let conflict = Conflict::ImportsStringAbi { client: file.file.clone(), library: library.to_owned(), flags };
            return about(import, Finding::new(StringAbiMix, Breaking, subject, conflict));
        }

        let loader = scope.files.first().filter(|first| !std::ptr::eq(**first, file));
        let change = Conflict::Undefined {
            client: file.file.clone(),
            version: import.version.as_deref().map(str::to_owned),
            loader: loader.map(|first| first.file.clone()),
            processor: scope.processor,
        };
        if scope.is_closed || import.version.is_some() || relatives.have_class_of(import) {
            return about(
                import,
                Finding::judged(SymbolMissing, subject, change, Harm::breaking("it fails with an undefined symbol")),
            );
        }
        let harm = Harm::risky("it fails unless the program that loads it has the definition; audit them together");
        let mut finding = about(import, Finding::judged(SymbolMissing, subject, change, harm));
        finding.context.cause = Some(SharedCause { subject: file.file.clone(), change: Conflict::Plugin.into() });
        finding
    };
    missing.iter().map(judge).collect()
}

/// What the libraries in a scope export that is akin to the missing symbols.
#[derive(Default)]
struct Relatives<'a> {
    /// The file of each, by its name without the ABI of strings, and by that ABI.
    by_neutral_name: BTreeMap<(String, StringAbi), &'a str>,
    /// Those that a library constructs out of line. A plugin's host would not define their other members.
    classes: BTreeSet<String>,
}

impl<'a> Relatives<'a> {
    fn of(file: &Linkage, missing: &[&Import], scope: &Scope<'a>) -> Self {
        let mut relatives = Self::default();
        // Demangling every export is slow, so only those that start as a missing symbol does are tried.
        let starts: BTreeSet<_> = missing.iter().filter_map(|import| identifiers(&import.name).next()).collect();
        let is_akin = |name: &str| identifiers(name).next().is_some_and(|start| starts.contains(start));
        for library in scope.files.iter().filter(|library| !starts.is_empty() && !std::ptr::eq(**library, file)) {
            for (name, definitions) in library.exports.iter().filter(|(name, _)| is_akin(name)) {
                if let Some(neutral) = StringAbi::neutral_name(name) {
                    relatives.by_neutral_name.entry((neutral, StringAbi::of(name))).or_insert(&library.file);
                }
                if is_structor(name) && definitions.iter().any(|definition| !definition.weak) {
                    relatives.classes.extend(owner(name));
                }
            }
        }
        relatives
    }

    fn with_other_string_abi(&self, import: &Import) -> Option<&'a str> {
        self.by_neutral_name
            .get(&(StringAbi::neutral_name(&import.name)?, StringAbi::of(&import.name).other()))
            .copied()
    }

    fn have_class_of(&self, import: &Import) -> bool {
        owner(&import.name).is_some_and(|class| self.classes.contains(&class))
    }
}

/// A mix that links. It crashes only if a string crosses inside a class, which symbols do not show.
fn string_abi_mix<'a>(file: &Linkage, libraries: impl Iterator<Item = &'a Linkage>) -> Vec<Finding> {
    const HARM: &str = "a class that holds a std::string or std::list has two layouts, which is fatal if one is shared";
    let abis = |file: &Linkage| -> Vec<_> {
        let used: BTreeSet<_> = file.imports.iter().filter_map(|import| StringAbi::of_member(&import.name)).collect();
        used.into_iter().collect()
    };
    let mixed = |conflict: Conflict| Finding::judged(StringAbiMix, &file.file, conflict, Harm::risky(HARM));
    match abis(file)[..] {
        [] => Vec::new(),
        [abi] => {
            let flags = [abi, abi.other()].map(|abi| abi.flag().to_string());
            let opposite = libraries.filter(|library| abis(library) == [abi.other()]);
            opposite
                .map(|library| {
                    mixed(Conflict::LibrarysStringAbi { library: library.file.clone(), flags: flags.clone() })
                })
                .collect()
        }
        _ => vec![mixed(Conflict::UnitsStringAbi)],
    }
}
