//! Follows a program's symbols and RTTI to what changed in one library.

use std::collections::{BTreeMap, BTreeSet};

use crate::gate::compare::exposure::{Exposure, closure, uses};
use crate::gate::linker::binding::{bind, versions};
use crate::gate::linker::uses::Reference;
use crate::gate::linker::{FileIndex, Processes};
use crate::model::programs::{LeadKind, LibraryUsage, ProgramLead};
use crate::model::surface::{Export, ExportKind, Surface, split_version};
use crate::model::{Change, Finding, FindingId, Findings, Gap, Harm, Severity};
use crate::names::stem;
use crate::symbols::{is_declared_in_source, may_mention, owner, readable};

/// All that ties one program to the library.
pub struct ProgramContents<'a> {
    pub file: FileIndex,
    /// Its own first, and then those of its other libraries.
    pub references: Vec<Reference<'a>>,
    /// The exports whose names it has as strings, if it loads the library by `dlopen`.
    pub looked_up: Vec<&'a str>,
    /// The classes that it has typeinfo for, and their bases.
    pub classes: Vec<&'a str>,
}

/// One export that a program depends on. Its name is made readable only if it leads somewhere.
#[derive(Clone, Copy)]
struct Dependence<'a> {
    key: &'a String,
    export: &'a Export,
    by: LeadKind,
    through: Option<&'a String>,
}

pub struct LeadTracer<'a> {
    all: &'a Processes,
    old: &'a Surface,
    new: &'a Surface,
    /// The exports and the types that findings or gaps are about.
    symbols: BTreeSet<String>,
    types: BTreeSet<String>,
}

/// The exports whose types were not compared, since they seemed private. These gaps stay only if a program imports one.
pub fn gaps_if_imported([old, new]: [&Surface; 2]) -> impl Iterator<Item = Gap> {
    let gap = |is_such: fn(&Export) -> bool, cause, cure| {
        let is_open = |(key, export): &(&String, &Export)| {
            is_such(export) && !export.is_described() && is_declared_in_source(key) && bind(new, key).is_some()
        };
        let exports: Vec<_> = old.symbols.iter().filter(is_open).map(|(key, _)| key.clone()).collect();
        (!exports.is_empty()).then(|| Gap { exports, ..Gap::new("the types of some imports", cause, cure) })
    };
    let undeclared = gap(
        |export| export.undeclared && export.is_promised(),
        "the headers do not declare them",
        "give the macros that unlock them with --cflags, or the debug files with --debug-dir",
    );
    let instances = gap(
        |export| export.instance && export.kind == ExportKind::Function,
        "they are instances of templates, which seemed to be there by chance",
        "give the headers that declare them with `extern template`",
    );
    undeclared.into_iter().chain(instances)
}

impl<'a> LeadTracer<'a> {
    pub fn new(all: &'a Processes, [old, new]: [&'a Surface; 2], report: &Findings) -> Self {
        let of_findings = report.findings.iter().flat_map(|finding| &finding.symbols);
        let symbols = of_findings.chain(report.gaps.iter().flat_map(|gap| &gap.exports)).cloned().collect();
        let types = report.findings.iter().filter_map(|finding| finding.type_name.clone()).collect();
        Self { all, old, new, symbols, types }
    }

    pub fn has_changed_types(&self) -> bool {
        !self.types.is_empty()
    }

    /// The exports that a program cannot start without, and that are gone.
    pub fn lost(&self, program: &ProgramContents<'a>) -> Vec<&'a String> {
        let needed = program.references.iter().filter(|it| !it.has_other_source && !it.import.is_optional);
        needed.map(|reference| reference.key).filter(|key| bind(self.new, key).is_none()).collect()
    }

    /// A symbol that counted as private, or as each client's own, is a break after all once a program imports it.
    pub fn raise_lost(&self, lost: BTreeSet<&'a String>, report: &mut Findings) {
        let is_removal = |finding: &Finding| finding.id == FindingId::SymbolRemoved;
        let mild = |finding: &&mut Finding| is_removal(finding) && finding.severity < Severity::Breaking;
        let mut raised: BTreeSet<_> =
            lost.iter().copied().filter(|key| !self.old.symbols[*key].is_promised()).collect();
        for finding in report.findings.iter_mut().filter(mild) {
            raised.extend(finding.symbols.iter().filter_map(|key| lost.get(key)));
            finding.symbols.retain(|key| !lost.contains(key));
        }
        report.findings.retain(|finding| !is_removal(finding) || !finding.symbols.is_empty());

        let breaking = report.findings.iter().filter(|finding| finding.severity == Severity::Breaking);
        breaking.flat_map(|finding| &finding.symbols).for_each(|key| _ = raised.remove(key));
        report.findings.extend(raised.into_iter().map(|key| {
            let harm = Harm::breaking("a program imports it, and fails with an undefined symbol");
            let subject = readable(split_version(key).0);
            let finding = Finding::judged(FindingId::SymbolRemoved, subject, Change::Removed(None), harm);
            Finding { symbols: vec![key.clone()], ..finding }
        }));
    }

    pub fn usage(&self, program: &ProgramContents<'a>) -> LibraryUsage {
        let mut dependences = self.dependences(program);
        dependences.sort_by_key(|dependence| dependence.by == LeadKind::WeakImport);
        // Where another library steps in, or the program has its own copy, a symbol is not missed.
        let replaceable: BTreeSet<_> =
            program.references.iter().filter(|it| it.has_other_source).map(|it| it.key).collect();
        let mut symbols = BTreeMap::new();
        for dependence in &dependences {
            let is_gone = bind(self.new, dependence.key).is_none();
            let is_spared = dependence.by == LeadKind::SharedSymbol || replaceable.contains(dependence.key);
            let matters = if is_gone { !is_spared } else { self.symbols.contains(dependence.key) };
            if matters {
                symbols.entry(dependence.key.clone()).or_insert_with(|| dependence.lead());
            }
        }
        let types = if self.types.is_empty() { BTreeMap::new() } else { self.types_reached(program, &dependences) };
        LibraryUsage { symbols, types, ..LibraryUsage::default() }
    }

    fn dependences(&self, program: &ProgramContents<'a>) -> Vec<Dependence<'a>> {
        let imported = program.references.iter().map(|Reference { file, import, key, .. }| Dependence {
            key,
            export: &self.old.symbols[*key],
            by: match () {
                () if import.copy_size.is_some() => LeadKind::Copy,
                () if import.is_optional => LeadKind::WeakImport,
                () => LeadKind::Import,
            },
            through: (*file != program.file).then(|| &self.all.files[*file].linkage.file),
        });
        let named = |by| {
            move |name| versions(self.old, name).map(move |(key, export)| Dependence { key, export, by, through: None })
        };

        let own = self.all.files[program.file].linkage.exports.keys().map(|name| &**name);
        let mut shared: Vec<_> = own.flat_map(named(LeadKind::SharedSymbol)).collect();
        shared.retain(|dependence| dependence.export.kind != ExportKind::Function);
        shared.sort_by_key(|dependence| dependence.key);
        imported.chain(program.looked_up.iter().copied().flat_map(named(LeadKind::Lookup))).chain(shared).collect()
    }

    /// The surest lead to each changed type: an import of the program itself, its RTTI, and then an import of a library.
    fn types_reached(
        &self,
        program: &ProgramContents<'a>,
        dependences: &[Dependence<'a>],
    ) -> BTreeMap<String, ProgramLead> {
        let (own, indirect): (Vec<_>, Vec<_>) = dependences.iter().partition(|dependence| dependence.through.is_none());
        let mut reached = BTreeMap::new();
        self.follow_exports(&own, &mut reached);
        for class in program.classes.iter().filter(|class| self.old.classes.contains_key(**class)) {
            let lead = || ProgramLead { by: LeadKind::Rtti, name: class.to_string(), through: None };
            self.follow_class(class, lead, &mut reached);
        }
        self.follow_exports(&indirect, &mut reached);
        if !self.old.evidence.dwarf {
            self.follow_untyped(dependences, &mut reached);
        }
        reached
    }

    fn follow_exports(&self, dependences: &[&Dependence<'a>], reached: &mut BTreeMap<String, ProgramLead>) {
        let exposure = Exposure::from_symbols(self.old, dependences.iter().map(|it| (it.key, it.export)));
        let by_key: BTreeMap<_, _> = dependences.iter().map(|it| (it.key.as_str(), it)).collect();
        for name in &self.types {
            if let Some(dependence) = exposure.origin(name).and_then(|key| by_key.get(key)) {
                reached.entry(name.clone()).or_insert_with(|| dependence.lead());
            }
        }
    }

    fn follow_class(&self, class: &str, lead: impl Fn() -> ProgramLead, reached: &mut BTreeMap<String, ProgramLead>) {
        let used =
            closure([class].into_iter(), |name| uses(self.old, name).into_iter().map(|(used, _)| used).collect());
        used.intersection(&self.types).for_each(|name| _ = reached.entry(name.clone()).or_insert_with(&lead));
    }

    /// A stripped library tells a function's class and parameters by its name, if at all, and never its result.
    fn follow_untyped(&self, dependences: &[Dependence<'a>], reached: &mut BTreeMap<String, ProgramLead>) {
        let is_untyped = |it: &&Dependence| {
            it.export.kind == ExportKind::Function && !it.export.is_described() && is_declared_in_source(it.name())
        };
        let untyped: Vec<_> = dependences.iter().filter(is_untyped).collect();
        for dependence in &untyped {
            owner(dependence.name()).inspect(|class| self.follow_class(class, || dependence.lead(), reached));
        }
        for name in &self.types {
            let mentions = may_mention(stem(name));
            let by_name = untyped.iter().find(|it| mentions(it.name())).map(|it| it.lead());
            let lead = by_name.or_else(|| Some(ProgramLead { by: LeadKind::UntypedImport, ..untyped.first()?.lead() }));
            lead.into_iter().for_each(|lead| _ = reached.entry(name.clone()).or_insert(lead));
        }
    }
}

impl<'a> Dependence<'a> {
    fn name(self) -> &'a str {
        split_version(self.key).0
    }

    fn lead(self) -> ProgramLead {
        ProgramLead { by: self.by, name: readable(self.name()), through: self.through.cloned() }
    }
}
