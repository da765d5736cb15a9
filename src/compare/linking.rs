//! Binds a file's imports as the dynamic linker would, and says what goes wrong.

use std::collections::{BTreeMap, BTreeSet};

use crate::demangle::{StringAbi, first_identifier, is_mangled, owner, readable};
use crate::model::Finding;
use crate::model::FindingId::*;
use crate::model::Severity::{Breaking, Risky};
use crate::model::linkage::{Definition, Import, Linkage};

/// The files in which an import is looked up.
pub struct Scope<'a> {
    /// In the order of lookup.
    pub files: Vec<&'a Linkage>,
    /// Whether every needed library was found.
    pub is_complete: bool,
    /// Whether it is all of a process, so that no unknown program can add a symbol.
    pub is_closed: bool,
}

impl<'a> Scope<'a> {
    /// The index of the file that an import binds to, with its definition there.
    pub fn bind(&self, file: &Linkage, import: &Import) -> Option<(usize, &'a Definition)> {
        let mut others = self.files.iter().enumerate().filter(|(_, other)| !std::ptr::eq(**other, file));
        others.find_map(|(index, other)| Some((index, other.definition(import)?)))
    }
}

pub fn link(file: &Linkage, scope: &Scope) -> Vec<Finding> {
    let (mut findings, mut missing, mut used) = (Vec::new(), Vec::new(), BTreeSet::new());
    for import in &file.imports {
        match scope.bind(file, import) {
            Some((index, definition)) => {
                findings.extend(copy_mismatch(file, import, scope.files[index], definition));
                used.extend(is_mangled(&import.name).then_some(index));
            }
            None if import.is_optional || !scope.is_complete => {}
            None => missing.push(import),
        }
    }
    findings.extend(unbound(file, &missing, scope));
    if !findings.iter().any(|finding| finding.id == StringAbiMix) {
        findings.extend(string_abi_mix(file, used.into_iter().map(|index| scope.files[index])));
    }
    findings
}

fn about(import: &Import, finding: Finding) -> Finding {
    Finding { symbols: vec![import.name.clone()], ..finding }
}

fn copy_mismatch(file: &Linkage, import: &Import, library: &Linkage, definition: &Definition) -> Option<Finding> {
    let (reserved, size) = (import.copy_size?, definition.size);
    let harm = if size > reserved { "the library overruns the copy" } else { "the program reads past what is copied" };
    let message = format!(
        "{} reserves {reserved} bytes for it, but {} defines {size}: {harm}; link the program again",
        file.file, library.file
    );
    (reserved != size).then(|| about(import, Finding::new(CopySizeMismatch, Breaking, readable(&import.name), message)))
}

fn unbound(file: &Linkage, missing: &[&Import], scope: &Scope) -> Vec<Finding> {
    let (mut by_neutral_name, mut classes) = (BTreeMap::new(), BTreeSet::new());
    // Demangling every export is slow, so only those that share an identifier with a missing symbol are tried.
    let identifiers: BTreeSet<_> = missing.iter().filter_map(|import| first_identifier(&import.name)).collect();
    for library in scope.files.iter().copied().chain([file]).filter(|_| !identifiers.is_empty()) {
        for name in
            library.exports.keys().filter(|name| first_identifier(name).is_some_and(|own| identifiers.contains(own)))
        {
            by_neutral_name.extend(StringAbi::neutral_name(name).map(|neutral| (neutral, (name, &library.file))));
            classes.extend(owner(name));
        }
    }
    let judge = |import: &&Import| {
        let subject = readable(&import.name);
        let abi = StringAbi::of(&import.name);
        let twin = StringAbi::neutral_name(&import.name).and_then(|neutral| by_neutral_name.get(&neutral));
        if let Some((_, library)) = twin.filter(|(twin, _)| StringAbi::of(twin) != abi) {
            let (own, other) = (abi.flag(), abi.other().flag());
            let message =
                format!("{} needs it with {own}, but {library} defines it with {other}; build both alike", file.file);
            return about(import, Finding::new(StringAbiMix, Breaking, subject, message));
        }
        let version = import.version.as_ref().map_or(String::new(), |version| format!(" in version {version}"));
        let has_home = import.version.is_some() || owner(&import.name).is_some_and(|class| classes.contains(&class));
        let (severity, harm) = match scope.is_closed || has_home {
            true => (Breaking, "it fails with an undefined symbol"),
            false => (Risky, "it fails unless the program that loads it does; audit them together"),
        };
        let message = format!("{} needs it{version}, but none of its libraries defines it: {harm}", file.file);
        about(import, Finding::new(SymbolMissing, severity, subject, message))
    };
    missing.iter().map(judge).collect()
}

/// A mix that links. It crashes only if a string crosses inside a class, which symbols do not show.
fn string_abi_mix<'a>(file: &Linkage, libraries: impl Iterator<Item = &'a Linkage>) -> Vec<Finding> {
    const HARM: &str = "a class that holds a std::string or std::list has two layouts, which is fatal if one is shared";
    let abis = |file: &Linkage| -> Vec<_> {
        let used: BTreeSet<_> = file.imports.iter().filter_map(|import| StringAbi::of_member(&import.name)).collect();
        used.into_iter().collect()
    };
    let mixed = |message| Finding::new(StringAbiMix, Risky, &file.file, message);
    match abis(file)[..] {
        [] => Vec::new(),
        [abi] => {
            let (own, other) = (abi.flag(), abi.other().flag());
            let opposite = libraries.filter(|library| abis(library) == [abi.other()]);
            opposite
                .map(|library| mixed(format!("is built with {own}, but {} with {other}: {HARM}", library.file)))
                .collect()
        }
        _ => vec![mixed(format!("its units differ in _GLIBCXX_USE_CXX11_ABI: {HARM}"))],
    }
}
