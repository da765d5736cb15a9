//! Holds each client to the libraries that it binds to, and each host to its plugins.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::allocations::short_allocations;
use super::shared_types::SharedTypes;
use crate::classes::Catalog;
use crate::gate::linker::Loaded;
use crate::gate::linker::typeinfo::{RttiHolder, duplicate_typeinfos};
use crate::gate::surface::client::{DeclaredImports, own_rtti};
use crate::gate::surface::code_sizes::UndefinedClasses;
use crate::model::linkage::{Linkage, OwnRtti};
use crate::model::surface::{Surface, split_version};
use crate::model::{Finding, Findings, ImportAllocation, Leniency, Severity};
use crate::symbols::MemberFunction;

/// The C and C++ runtimes, whose types differ inside and outside by design. Their symbols are checked all the same.
const RUNTIMES: [&str; 8] =
    ["libc.so", "libm.so", "ld-linux", "ld-musl-", "libgcc_s.so", "libstdc++.so", "libc++.so", "libc++abi.so"];

pub fn is_runtime(path: &Path) -> bool {
    RUNTIMES.iter().any(|runtime| has_name_from(path, runtime))
}

/// Whether it is the C++ runtime that tells types apart by the address of their typeinfo.
pub fn is_libcxx(path: &Path) -> bool {
    has_name_from(path, "libc++.so") || has_name_from(path, "libc++abi.so")
}

fn has_name_from(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
}

/// An audited file, with what is read once for all its libraries.
pub struct Client<'a> {
    pub file: &'a Loaded,
    pub binary: &'a Catalog,
    declared: OnceCell<DeclaredImports<'a>>,
    allocations: OnceCell<Vec<ImportAllocation>>,
    /// Empty unless it uses libc++.
    rtti: BTreeMap<String, OwnRtti>,
}

/// What is kept of a library, which many files may need.
pub struct Provider {
    pub surface: Surface,
    /// Itself, if it has constructors and only its code can tell what they build.
    stripped: Option<Catalog>,
    undefined: OnceCell<UndefinedClasses>,
    /// Empty unless some audited file uses libc++.
    rtti: BTreeMap<String, OwnRtti>,
}

/// How a client comes to use a library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Linked,
    /// It may load it as a plugin.
    Hosted,
}

/// What came of one client and one library.
pub struct Agreement {
    pub report: Findings,
    pub types_compared: usize,
}

impl Provider {
    pub fn of(library: Catalog, wants_rtti: bool) -> Self {
        let rtti = if wants_rtti { own_rtti(&library) } else { BTreeMap::new() };
        let surface = crate::gate::surface::whole(&library);
        let is_sized_by_code = !surface.evidence.dwarf
            && surface.symbols.keys().any(|key| MemberFunction::is_constructor(split_version(key).0));
        Self { surface, stripped: is_sized_by_code.then_some(library), undefined: OnceCell::new(), rtti }
    }

    fn size_of(&self, class: &str) -> Option<u64> {
        let Some(binary) = &self.stripped else { return self.surface.classes.get(class)?.size };
        let size = self.undefined.get_or_init(|| UndefinedClasses::of(binary)).size(binary, class)?;
        (!size.uncertain).then_some(size.size)
    }
}

impl<'a> Client<'a> {
    pub fn new(file: &'a Loaded, binary: &'a Catalog, uses_libcxx: bool) -> Self {
        let rtti = if uses_libcxx { own_rtti(binary) } else { BTreeMap::new() };
        Self { file, binary, declared: OnceCell::new(), allocations: OnceCell::new(), rtti }
    }

    pub fn declared(&self) -> &DeclaredImports<'a> {
        self.declared.get_or_init(|| DeclaredImports::of(self.binary, &self.file.linkage))
    }
}

impl Agreement {
    pub fn between(client: &Client, library: &Loaded, provider: &Provider, symbols: &BTreeSet<&str>, tie: Tie) -> Self {
        let shared = SharedTypes::between(client, &library.linkage, &provider.surface, symbols);
        let mut report = shared.findings();
        if tie == Tie::Hosted {
            report.findings.retain(|finding| !shared.may_be_namesakes(&finding.subject));
            report.classes.retain(|sides| !shared.may_be_namesakes(&sides.class));
            report.findings.iter_mut().for_each(|finding| finding.lower_to(Severity::Risky, Leniency::MaybeLoaded));
        }
        let reported: BTreeSet<_> = report.findings.iter().map(|finding| finding.subject.clone()).collect();
        let overruns = allocation_conflicts(client, &library.linkage, provider, symbols).into_iter();
        report.findings.extend(overruns.filter(|finding| !reported.contains(&finding.subject)));
        report.findings.extend(typeinfo_conflicts(client, &library.linkage, provider, &shared));

        // A host is not known to use any class of a plugin, and the user is not asked about a library of the system.
        match shared.not_checked() {
            Some(gap) if tie == Tie::Linked && library.is_audited => report.skip(gap),
            Some(gap) => report.skip(gap.beyond_cure()),
            None => {}
        }
        Self { report: report.in_file(&client.file.linkage.file), types_compared: shared.compared() }
    }
}

fn allocation_conflicts(
    client: &Client,
    library: &Linkage,
    provider: &Provider,
    symbols: &BTreeSet<&str>,
) -> Vec<Finding> {
    if !symbols.iter().any(|symbol| MemberFunction::is_constructor(symbol)) {
        return Vec::new();
    }
    let allocations = client.allocations.get_or_init(|| client.binary.allocations_for_imports());
    short_allocations([&client.file.linkage, library], allocations, symbols, |class| provider.size_of(class))
}

fn typeinfo_conflicts(client: &Client, library: &Linkage, provider: &Provider, shared: &SharedTypes) -> Vec<Finding> {
    if client.rtti.is_empty() {
        return Vec::new();
    }
    let holders = [
        RttiHolder { linkage: &client.file.linkage, classes: &client.rtti },
        RttiHolder { linkage: library, classes: &provider.rtti },
    ];
    // Without debug information no import shows its result, so any class may cross.
    duplicate_typeinfos(holders, |class| shared.reaches(class) || !provider.surface.evidence.dwarf)
}
