//! Compiles as many of the headers as can be, in as few units as it takes, and accounts for each header.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::compiler::{Complaint, ComplaintKind, Culprit, Language, Recipe, UnitSource, Workshop};
use super::draft::DraftUnit;
use super::includes::{IncludeGraph, is_error_line};
use super::installed::{FileId, FileKind, Installed};
use super::object::HeaderObject;
use super::vocabulary::Vocabulary;
use super::{alignments, instances, probes};
use crate::base::limits;
use crate::names::printable;

/// What became of one header.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    Compiled,
    /// A part or a private header that no other header included.
    Unused,
    /// It stops whoever includes it with an `#error` of its own. Each of these has the compiler's reason.
    Refuses(String),
    /// It fails, and a compiled header includes it only under a condition, as one for another system.
    Variant(String),
    Failed(String),
}

/// Why a header was given up.
#[derive(Clone)]
struct Setback {
    kind: ComplaintKind,
    is_own_refusal: bool,
    reason: String,
}

pub struct CompiledUnit {
    pub object: PathBuf,
    /// After the preprocessor, with line markers and macros.
    pub text: String,
}

pub struct Units<'a> {
    installed: &'a Installed,
    graph: &'a IncludeGraph,
    workshop: Workshop<'a>,
    /// The exports to ask about, sorted.
    symbols: &'a [String],
    read: FxHashSet<FileId>,
    setbacks: Vec<Option<Setback>>,
    pub compiled: Vec<CompiledUnit>,
}

/// Whether a header that fails after another is tried alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Full,
    /// Another language is still to come, which will try it anyway.
    Short,
}

impl<'a> Units<'a> {
    pub fn new(installed: &'a Installed, graph: &'a IncludeGraph, symbols: &'a [String], folder: &'a Path) -> Self {
        let setbacks = vec![None; installed.files.len()];
        let workshop = Workshop::new(folder);
        Self { installed, graph, workshop, symbols, read: FxHashSet::default(), setbacks, compiled: Vec::new() }
    }

    /// The headers that no unit has read, and that a compiler of this language might take.
    pub fn left_for(&self, language: Language) -> Vec<FileId> {
        let may_do = |file: &FileId| {
            let setback = self.setbacks[*file].as_ref().map(|setback| setback.kind);
            match (self.installed.files[*file].kind, language) {
                _ if self.read.contains(file) || setback == Some(ComplaintKind::Forbidden) => false,
                (FileKind::Header | FileKind::CxxHeader, Language::Cxx) => true,
                (FileKind::Header, Language::C) => setback != Some(ComplaintKind::MissingFile),
                _ => false,
            }
        };
        (0..self.installed.files.len()).filter(may_do).collect()
    }

    pub fn compile(&mut self, mut recipe: Recipe, patience: Patience) {
        let mut left = self.left_for(recipe.driver.language);
        let mut may_change_standard = recipe.driver.language == Language::Cxx && !recipe.names_standard();
        while !left.is_empty() && !self.workshop.is_exhausted() {
            let mut draft = DraftUnit::new(left);
            while (!draft.is_empty() || draft.cover(self.graph, |_| false)) && !self.workshop.is_exhausted() {
                let Err(complaints) = self.attempt(&recipe, &mut draft) else { break };
                if complaints[0].kind == ComplaintKind::Other && std::mem::take(&mut may_change_standard) {
                    let other = with_other_standard(&recipe, &complaints);
                    match self.attempt(&other, &mut draft) {
                        Ok(()) => {
                            recipe = other;
                            break;
                        }
                        Err(fewer) if blamed(&fewer) < blamed(&complaints) => {
                            recipe = other;
                            continue;
                        }
                        Err(_) => {}
                    }
                }
                self.mend(&mut draft, &complaints, recipe.driver.language, patience);
            }
            left = draft.postponed;
            left.retain(|file| !self.read.contains(file));
        }
    }

    /// Lines may be added to the draft, but none is moved.
    fn attempt(&mut self, recipe: &Recipe, draft: &mut DraftUnit) -> Result<(), Vec<Complaint>> {
        let (text, read) = loop {
            let source = UnitSource { entries: &draft.entries(self.installed), probes: &[] };
            let expanded = self.workshop.preprocess(recipe, &source)?;
            let read: FxHashSet<_> = expanded.files.iter().filter_map(|file| self.installed.at_real(file)).collect();
            if self.workshop.is_exhausted() || !draft.cover(self.graph, |file| read.contains(&file)) {
                break (expanded.text, read);
            }
        };

        let mut vocabulary = Vocabulary::default();
        vocabulary.add(&text, |file| self.installed.name_of(file).is_some());
        let (entries, unit) = (draft.entries(self.installed), self.compiled.len());
        let mut probes = probes::for_symbols(self.symbols, unit, recipe.driver.language, &vocabulary);
        let mut object = self.compile_with(recipe, &entries, &mut probes)?;

        // An instance that has been laid out may point to further ones.
        let mut asked = FxHashSet::default();
        for _ in (0..limits::PROBE_ROUNDS).filter(|_| recipe.driver.language == Language::Cxx) {
            let Ok(opened) = HeaderObject::open(&object, std::slice::from_ref(&object)) else { break };
            let mut missing = instances::missing(&opened, unit, self.symbols, self.installed, &vocabulary);
            missing.retain(|class| asked.insert(class.clone()));
            if missing.is_empty() {
                break;
            }
            probes.extend(missing.iter().filter_map(|class| probes::for_instance(class)));
            match self.compile_with(recipe, &entries, &mut probes) {
                // With no probe left, it would tell less than the object that we have.
                Ok(fuller) if !probes.is_empty() => object = fuller,
                _ => break,
            }
        }
        let opened = vocabulary.may_pack().then(|| HeaderObject::open(&object, std::slice::from_ref(&object)));
        if let Some(Ok(opened)) = opened {
            probes.extend(alignments::probes(&opened, self.installed, unit, recipe.driver.language));
            let fuller = self.compile_with(recipe, &entries, &mut probes).ok();
            object = fuller.filter(|_| !probes.is_empty()).unwrap_or(object);
        }
        self.read.extend(read);
        self.compiled.push(CompiledUnit { object, text });
        Ok(())
    }

    /// Drops the probes that fail. An error is left only if a header is to blame.
    fn compile_with(
        &mut self,
        recipe: &Recipe,
        entries: &[&Path],
        probes: &mut Vec<String>,
    ) -> Result<PathBuf, Vec<Complaint>> {
        let mut round = 0;
        loop {
            round += 1;
            let complaints = match self.workshop.compile(recipe, &UnitSource { entries, probes }) {
                Ok(object) => return Ok(object),
                Err(complaints) => complaints,
            };
            let probe_of = |complaint: &Complaint| match complaint.culprit {
                Culprit::Probe(at) if at < probes.len() => Some(at),
                _ => None,
            };
            let failed: FxHashSet<_> = complaints.iter().filter_map(probe_of).collect();
            let blames_header = complaints.iter().any(|complaint| matches!(complaint.culprit, Culprit::Entry(_)));
            if blames_header || probes.is_empty() || complaints[0].kind == ComplaintKind::Forbidden {
                return Err(complaints);
            }
            let gives_up = failed.is_empty() || round == limits::PROBE_ROUNDS;
            let kept =
                std::mem::take(probes).into_iter().enumerate().filter(|(at, _)| !gives_up && !failed.contains(at));
            probes.extend(kept.map(|(_, probe)| probe));
        }
    }

    fn mend(&mut self, draft: &mut DraftUnit, complaints: &[Complaint], language: Language, patience: Patience) {
        let is_sure = |complaint: &Complaint| patience == Patience::Short || self.refusing_header(complaint).is_some();
        for (file, complaint) in draft.mend(complaints, is_sure) {
            let refusing = self.refusing_header(complaint);
            let setback = Setback {
                kind: complaint.kind,
                is_own_refusal: refusing == Some(file),
                reason: reason(self.installed, complaint),
            };
            // An includer may define what an `#error` asks for. Any other error is that of all includers too.
            let source = self.header_of(complaint).filter(|_| refusing.is_none());
            let dependants = source.map(|source| self.graph.dependants(source)).filter(|all| all.contains(&file));
            for file in draft.remove(&dependants.unwrap_or_default()).into_iter().chain([file]) {
                // What C++ says of a header tells more than that C does not know `class`.
                if language == Language::Cxx || self.setbacks[file].is_none() {
                    self.setbacks[file] = Some(setback.clone());
                }
            }
        }
    }

    fn header_of(&self, complaint: &Complaint) -> Option<FileId> {
        self.installed.at(&complaint.place.as_ref()?.file)
    }

    /// The header whose `#error` it is.
    fn refusing_header(&self, complaint: &Complaint) -> Option<FileId> {
        let line = complaint.place.as_ref()?.line;
        self.header_of(complaint).filter(|file| is_error_line(&self.installed.files[*file].text(), line))
    }

    /// `untried` is the reason for a header that no compiler got to.
    pub fn fates(&self, untried: &str) -> Vec<Fate> {
        let untried = if self.workshop.is_exhausted() { "too many other headers failed before it" } else { untried };
        let is_variant = |file| self.graph.conditional_includers(file).any(|includer| self.read.contains(&includer));
        let fate = |(file, setback): (FileId, &Option<Setback>)| match (self.installed.files[file].kind, setback) {
            _ if self.read.contains(&file) => Fate::Compiled,
            (FileKind::Part | FileKind::Private, _) => Fate::Unused,
            (FileKind::OutOfReach, _) => {
                Fate::Failed("it is a link that leads out of the folders of the headers, or has an odd name".to_owned())
            }
            (_, None) => Fate::Failed(untried.to_owned()),
            (_, Some(Setback { is_own_refusal: true, reason, .. })) => Fate::Refuses(reason.clone()),
            (_, Some(Setback { reason, .. })) if is_variant(file) => Fate::Variant(reason.clone()),
            (_, Some(Setback { reason, .. })) => Fate::Failed(reason.clone()),
        };
        self.setbacks.iter().enumerate().map(fate).collect()
    }
}

/// The compiler's message, with the header under its installed name.
pub fn reason(installed: &Installed, complaint: &Complaint) -> String {
    let place = complaint.place.as_ref().map(|place| {
        let file = installed.name_of(&place.file).unwrap_or_else(|| place.file.display().to_string());
        format!("{file}:{}: ", place.line)
    });
    let message = complaint.message.chars().take(limits::REASON_CHARS);
    printable(place.unwrap_or_default().chars().chain(message).collect::<String>().as_bytes()).into_owned()
}

/// Headers from before C++17 may have `throw(E)` or `register`, which both compilers say. Others may need C++20.
pub fn with_other_standard(recipe: &Recipe, complaints: &[Complaint]) -> Recipe {
    let is_too_old = complaints.iter().any(|complaint| complaint.message.contains("C++17 does not allow"));
    let standard = if is_too_old { "-std=gnu++14" } else { "-std=gnu++2a" };
    Recipe { flags: [&recipe.flags[..], &[standard.into()]].concat(), ..recipe.clone() }
}

/// How many of a unit's headers some errors lead back to. An error without a header counts as all.
fn blamed(complaints: &[Complaint]) -> usize {
    let entry = |complaint: &Complaint| if let Culprit::Entry(at) = complaint.culprit { Some(at) } else { None };
    Some(complaints.iter().filter_map(entry).collect::<FxHashSet<_>>().len())
        .filter(|count| *count > 0)
        .unwrap_or(usize::MAX)
}
