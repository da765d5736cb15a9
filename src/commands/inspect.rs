//! The default command: chooses classes of a binary, and lists or describes them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::headers::NamedHeaders;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::prose::counted;
use crate::classes::{Catalog, Filter, Found, Inspector, Shown, Views};
use crate::headers::{HeaderSource, compile_source, is_source_or_header};
use crate::loader::packages::{Unpacked, is_package};
use crate::model::mirror::{ElfOutline, Mirror};
use crate::model::{ClassSummary, Enumeration, Evidence, Inspection};
use crate::program::{Options, Program};
use crate::symbols::query::{Query, is_address};

pub struct InspectRequest<'a> {
    pub file: &'a Path,
    /// Queries for the classes to show. None stands for the whole file.
    pub classes: &'a [String],
    pub wanted: Wanted,
    pub breadth: Breadth,
    pub filter: &'a Filter,
    pub order: ListOrder,
    pub views: Views,
    /// Whether nothing but [`ChosenClasses::summaries`] will be asked for.
    pub is_listing: bool,
    /// Whether further definitions of a name are left to [`ChosenClasses::namesakes`], which may take long.
    pub defers_namesakes: bool,
    pub headers: NamedHeaders<'a>,
    pub options: &'a Options,
}

impl InspectRequest<'_> {
    /// `--at` or `--call` without a class. Only the classes that have an answer are shown.
    fn asks_every_class(&self) -> bool {
        self.classes.is_empty() && (self.views.at.is_some() || self.views.call.is_some())
    }

    /// `None` where the answer takes a search through the whole file.
    fn few_classes(&self) -> Option<Vec<String>> {
        let queries: Vec<_> =
            self.classes.iter().filter(|typed| !is_address(typed)).map(|typed| Query::parse(typed)).collect();
        let is_search = self.wanted == Wanted::Enums || self.views.derived || self.views.call.is_some();
        let is_few = !is_search && !self.classes.is_empty() && queries.iter().all(Query::may_be_name);
        is_few.then(|| queries.iter().map(|query| query.text().to_owned()).collect())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// An enum stands in where no class has a name.
    Classes,
    Enums,
}

/// Whether the standard library's classes and unnamed ones count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    Usual,
    All,
}

impl Breadth {
    fn shown(self, usual: Shown) -> Shown {
        if self == Self::All { Shown::All } else { usual }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListOrder {
    /// By name, or in the order of the queries.
    AsFound,
    LargestFirst,
    MostPaddingFirst,
    GreatestSavingFirst,
}

/// The classes that a request names, found but not yet described, and its enums. There is at least one of either.
pub struct ChosenClasses<'a> {
    request: &'a InspectRequest<'a>,
    binary: &'a Catalog,
    found: Vec<Found>,
    /// In place of `found`, where the classes were freed as they were listed.
    listed: Vec<ClassSummary>,
    /// Those that stood for classes.
    addresses: Vec<u64>,
    pub enums: Vec<Enumeration>,
    /// They are the whole file's, less those that [`Breadth::All`] adds.
    pub is_abridged: bool,
}

/// Classes to browse among.
pub struct ClassesWithRelatives {
    /// The chosen ones in the order asked for, and then their relatives.
    pub classes: Vec<Inspection>,
    pub chosen_count: usize,
}

/// A source file or a header is compiled, and its object stands for the binary.
pub fn open(request: &InspectRequest, diagnostics: &Diagnostics) -> Result<Catalog> {
    let options = Options { few_classes: request.few_classes(), ..request.options.clone() };
    if is_source_or_header(request.file) {
        let includes = HeaderSource { folders: request.headers.paths, roots: &[], cflags: request.headers.cflags };
        let object = compile_source(request.file, includes, request.classes, diagnostics)?;
        return Program::of_input(object, &options, diagnostics).map(Catalog::new);
    }
    if is_package(request.file) {
        return Err(Error::file(
            request.file,
            "is a package or is compressed; unpack it first, and name a binary in it",
        ));
    }
    let mut unpacked = Unpacked::default();
    let headers = request.headers.open(&[], &mut unpacked, diagnostics)?;
    Catalog::load(request.file, &Options { headers, ..options }, diagnostics)
}

pub fn choose<'a>(request: &'a InspectRequest, binary: &'a Catalog) -> Result<ChosenClasses<'a>> {
    let mut chosen = ChosenClasses {
        request,
        binary,
        found: Vec::new(),
        listed: Vec::new(),
        addresses: Vec::new(),
        enums: Vec::new(),
        is_abridged: false,
    };
    if request.is_listing && chosen.list_in_batches()? {
        return Ok(chosen);
    }
    match request.classes {
        [] if request.wanted == Wanted::Enums => chosen.add_enums("*", request.breadth.shown(Shown::Own))?,
        [] => chosen.add_whole_file()?,
        queries => queries.iter().try_for_each(|query| chosen.add_matching(query))?,
    }

    if !request.defers_namesakes {
        chosen.found.extend(chosen.further_definitions());
    }
    let mut seen = FxHashSet::default();
    chosen.found.retain(|found| seen.insert((found.class.name.clone(), found.definition, found.table)));
    chosen.narrow()?;
    chosen.rank();
    Ok(chosen)
}

impl ChosenClasses<'_> {
    /// Says whether the file can be listed so, and has classes of the kind that is asked for.
    fn list_in_batches(&mut self) -> Result<bool> {
        let (shown, mut count) = (self.request.breadth.shown(Shown::Own), 0);
        for batch in self.binary.all_in_batches(shown).into_iter().flatten() {
            count += batch.len();
            self.listed.extend(self.summarised(&self.binary.filtered(batch, self.request.filter)));
        }
        if self.listed.is_empty() && count > 0 && *self.request.filter != Filter::default() {
            return Err(self.none_passes(count));
        }
        self.listed.sort_by_key(|class| {
            Reverse(match self.request.order {
                ListOrder::AsFound => None,
                ListOrder::LargestFirst => class.size,
                ListOrder::MostPaddingFirst => class.padding_bytes,
                ListOrder::GreatestSavingFirst => class.saving.flatten(),
            })
        });
        self.is_abridged = count > 0 && shown == Shown::Own;
        Ok(count > 0)
    }

    fn none_passes(&self, count: usize) -> Error {
        self.no(format!("none of {} passes the filters", counted(count, "class")))
    }

    /// A file with no class of its own shows the others.
    fn add_whole_file(&mut self) -> Result<()> {
        let narrowest = self.request.breadth.shown(Shown::Own);
        for shown in [Shown::Own, Shown::Named, Shown::All].into_iter().filter(|shown| *shown >= narrowest) {
            self.found = self.binary.with_classes_of_code(self.binary.all(shown), "*", shown);
            if self.found.is_empty() || shown == Shown::All {
                self.found.extend(self.binary.decode(self.binary.rust_candidates(None, shown)));
            }
            if !self.found.is_empty() {
                self.is_abridged = shown == Shown::Own;
                return Ok(());
            }
        }
        Err(self.binary.no_classes())
    }

    fn add_matching(&mut self, typed: &str) -> Result<()> {
        let shown = self.request.breadth.shown(Shown::Named);
        if self.request.wanted == Wanted::Enums {
            return self.add_enums(typed, shown);
        }
        if is_address(typed) {
            let address = self.binary.start_of_function_around(self.binary.typed_address(typed)?);
            self.addresses.push(address);
            return self.binary.at_address(address).map(|found| self.found.extend(found));
        }
        let selected = self.binary.select_with_code(typed, shown).or_else(|miss| {
            // What derives from a class is known even if only another library defines it.
            let may_be_base = miss.kind() == ErrorKind::NoSuchClass && self.request.views.derived;
            may_be_base.then(|| self.binary.bases_named(typed)).filter(|bases| !bases.is_empty()).ok_or(miss)
        });
        match selected {
            Err(miss) if miss.kind() == ErrorKind::NoSuchClass && !Query::parse(typed).is_glob() => {
                self.add_enums(typed, shown).or_else(|_| {
                    let owners = self.binary.owners_of_member(typed, shown);
                    (!owners.is_empty()).then(|| self.found.extend(owners)).ok_or(miss)
                })
            }
            found => found.map(|found| self.found.extend(found)),
        }
    }

    fn add_enums(&mut self, typed: &str, shown: Shown) -> Result<()> {
        let enums = self.binary.select_enums(typed, shown);
        if enums.is_empty() {
            return Err(self.no(format!(
                "no enum matches {typed}; compilers describe only those that the code uses, and only with -g"
            )));
        }
        self.enums.extend(enums);
        Ok(())
    }

    fn further_definitions(&self) -> Vec<Found> {
        let mut known = self.found.clone();
        for typed in self.request.classes.iter().filter(|typed| !is_address(typed)) {
            known.extend(self.binary.namesakes(typed, &known));
        }
        known.split_off(self.found.len())
    }

    /// The classes that the request has deferred.
    pub fn namesakes(&self) -> Vec<Inspection> {
        let further = if self.request.defers_namesakes { self.further_definitions() } else { Vec::new() };
        if further.is_empty() { Vec::new() } else { inspect(&self.inspector(), &further) }
    }

    fn narrow(&mut self) -> Result<()> {
        let count = self.found.len();
        self.found = self.binary.filtered(std::mem::take(&mut self.found), self.request.filter);
        if self.found.is_empty() && count > 0 {
            return Err(self.none_passes(count));
        }
        Ok(())
    }

    /// Stably, and with unknown figures last.
    fn rank(&mut self) {
        let binary = self.binary;
        let figure: &(dyn Fn(&Found) -> Option<u64> + Sync) = match self.request.order {
            ListOrder::AsFound => return,
            ListOrder::LargestFirst => &|found| binary.size_of(found),
            ListOrder::MostPaddingFirst => &|found| binary.summarise(found)?.padding_bytes,
            ListOrder::GreatestSavingFirst => &|found| binary.saved_bytes(found),
        };
        self.found.par_sort_by_cached_key(|found| Reverse(figure(found)));
    }

    /// Leaves out the classes that no other order makes smaller. Says whether any is left.
    pub fn keep_those_that_can_shrink(&mut self) -> bool {
        let binary = self.binary;
        self.found = std::mem::take(&mut self.found)
            .into_par_iter()
            .filter(|found| binary.saved_bytes(found) > Some(0))
            .collect();
        !self.found.is_empty()
    }

    pub fn summaries(&self) -> Result<Cow<'_, [ClassSummary]>> {
        let classes: Cow<[_]> =
            if self.listed.is_empty() { self.summarised(&self.found).into() } else { (&self.listed).into() };
        if classes.is_empty() { Err(self.binary.no_classes()) } else { Ok(classes) }
    }

    fn summarised(&self, classes: &[Found]) -> Vec<ClassSummary> {
        let summarise = |found| {
            let saving = (self.request.order == ListOrder::GreatestSavingFirst).then(|| self.binary.saving(found));
            let saving_inferred = saving.flatten().is_some_and(|saving| saving.is_inferred);
            let saving = saving.map(|saving| saving.map(|saving| saving.bytes));
            Some(ClassSummary { saving, saving_inferred, ..self.binary.summarise(found)? })
        };
        classes.par_iter().filter_map(summarise).collect()
    }

    pub fn mirrors(&self) -> Result<Vec<Mirror>> {
        let mirrors = self.inspector().mirrors(&self.found);
        if mirrors.is_empty() && !self.found.is_empty() { Err(self.unreadable()) } else { Ok(mirrors) }
    }

    pub fn elf_outline(&self) -> Result<ElfOutline> {
        let cause = "a debug file is written only for a linked ELF file with section headers; use --format c";
        self.binary.program.own().input.elf_outline().ok_or_else(|| Error::file(self.binary.program.path(), cause))
    }

    /// The name of the machine, and the size of a pointer.
    pub fn machine(&self) -> (String, u64) {
        let machine = self.binary.program.own().image.machine;
        (machine.name(), machine.word)
    }

    pub fn is_for_windows(&self) -> bool {
        self.binary.program.own().image.machine.platform.is_windows()
    }

    /// Other names of classes: each typedef's with that of its class.
    pub fn typedefs(&self) -> Vec<(String, String)> {
        self.binary.namespace_typedefs()
    }

    /// Describes the classes as they are asked for, so that a whole binary need not be in memory.
    pub fn stream(&self) -> Result<impl Iterator<Item = Inspection>> {
        let (inspector, batches) = (self.inspector(), self.found.chunks(limits::CLASSES_AT_A_TIME));
        let mut classes = batches.flat_map(move |batch| self.worth_showing(inspect(&inspector, batch))).peekable();
        if classes.peek().is_none() && !self.found.is_empty() { Err(self.unreadable()) } else { Ok(classes) }
    }

    pub fn all_at_once(&self) -> Result<Vec<Inspection>> {
        self.inspected_by(&self.inspector())
    }

    pub fn with_relatives(&self) -> Result<ClassesWithRelatives> {
        let inspector = self.inspector();
        let mut classes = self.inspected_by(&inspector)?;
        let chosen_count = classes.len();
        classes.extend(inspect(&inspector, &inspector.relatives(&self.found)));
        Ok(ClassesWithRelatives { classes, chosen_count })
    }

    /// What the descriptions so far rest on.
    pub fn evidence(&self) -> Evidence {
        self.binary.program.evidence()
    }

    /// Hints at what the descriptions lacked.
    pub fn finish(self) {
        self.binary.program.hint_at_missing_evidence();
    }

    fn inspector(&self) -> Inspector<'_> {
        Inspector::new(self.binary, self.request.views).locating(&self.addresses)
    }

    fn inspected_by(&self, inspector: &Inspector) -> Result<Vec<Inspection>> {
        let classes = self.worth_showing(inspect(inspector, &self.found));
        if classes.is_empty() { Err(self.unreadable()) } else { Ok(classes) }
    }

    fn worth_showing(&self, mut classes: Vec<Inspection>) -> Vec<Inspection> {
        classes.retain(|class| !self.request.asks_every_class() || has_answer(class));
        classes
    }

    fn no(&self, cause: String) -> Error {
        Error::new(ErrorKind::NoSuchClass, self.binary.program.path(), cause)
    }

    /// The error for a run that has no class to show.
    fn unreadable(&self) -> Error {
        if self.request.asks_every_class() && !self.binary.program.diagnostics().has_warnings() {
            return self.no("no class has anything at that offset".to_owned());
        }
        let cause = "the classes asked for cannot be read; see the warnings";
        Error::new(ErrorKind::Unreadable, self.binary.program.path(), cause)
    }
}

fn inspect(inspector: &Inspector, found: &[Found]) -> Vec<Inspection> {
    found.par_iter().filter_map(|found| inspector.inspect(found)).collect()
}

/// Whether `--at` or `--call` found something.
pub fn has_answer(class: &Inspection) -> bool {
    class.at.as_ref().is_some_and(|at| !at.found.is_empty())
        || class.call.as_ref().is_some_and(|call| !call.found.is_empty())
}
