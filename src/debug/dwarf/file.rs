//! The DWARF sections of one file.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use gimli::{
    Abbreviations, DebugAbbrev, DebugAbbrevOffset, DebugCuIndex, DebugTuIndex, IndexSectionId, RunTimeEndian, UnitIndex,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Slice;
use super::line_headers::LineHeaders;
use crate::base::diagnostics::lock;
use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::loader::{DebugSections, Machine, SectionData};

/// The files of one binary are numbered as they are opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileKey(pub u64);

pub struct DwarfFile {
    pub key: FileKey,
    pub path: PathBuf,
    pub machine: Machine,
    pub has_linked_addresses: bool,
    /// The file that dwz moved shared entries to.
    pub supplement: Option<Arc<DwarfFile>>,
    /// Whether its units are the halves that `-gsplit-dwarf` keeps out of the binary.
    pub is_split: bool,
    sections: Vec<(String, SectionData)>,
    /// In a `.dwp` package.
    shares: FxHashMap<PackagedUnit, Share>,
    abbreviations: Mutex<FxHashMap<usize, Arc<Abbreviations>>>,
    pub line_headers: Mutex<LineHeaders>,
}

/// A unit of a package, by its section and its offset there.
#[derive(PartialEq, Eq, Hash)]
enum PackagedUnit {
    Info(usize),
    Types(usize),
}

/// Where one unit's part of each section starts in a package.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Share {
    pub abbrev: usize,
    pub str_offsets: usize,
    pub line: usize,
}

/// One section of units.
#[derive(Clone)]
pub struct Part {
    pub file: Arc<DwarfFile>,
    pub section: usize,
}

impl Part {
    pub fn key(&self) -> (FileKey, usize) {
        (self.file.key, self.section)
    }

    pub fn data(&self) -> &SectionData {
        &self.file.sections[self.section].1
    }

    pub fn is_types(&self) -> bool {
        self.file.sections[self.section].0 == "types"
    }
}

pub fn holds_units(section: &str) -> bool {
    matches!(section, "info" | "types")
}

/// Which sections to take of an object that has both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitHalf {
    Plain,
    /// Those named `.dwo`.
    Split,
}

impl DwarfFile {
    pub fn new(key: FileKey, debug: DebugSections, half: UnitHalf, supplement: Option<Arc<Self>>) -> Arc<Self> {
        let is_split = half == UnitHalf::Split;
        let wanted = debug
            .sections
            .into_iter()
            .filter(|(name, _)| name.ends_with(".dwo") == is_split || name.ends_with("_index"));
        let mut file = Self {
            key,
            path: debug.path,
            machine: debug.machine,
            has_linked_addresses: debug.has_linked_addresses,
            supplement,
            is_split,
            sections: wanted.map(|(name, data)| (name.trim_end_matches(".dwo").to_owned(), data)).collect(),
            shares: FxHashMap::default(),
            abbreviations: Mutex::default(),
            line_headers: Mutex::default(),
        };
        file.shares = file.read_shares();
        Arc::new(file)
    }

    pub fn parts(self: &Arc<Self>) -> Vec<Part> {
        (0..self.sections.len())
            .filter(|section| holds_units(&self.sections[*section].0))
            .map(|section| Part { file: self.clone(), section })
            .collect()
    }

    pub fn section(&self, name: &str) -> Option<&SectionData> {
        self.sections.iter().find(|(own, _)| own == name).map(|(_, data)| data)
    }

    /// The section that references by offset count in.
    pub fn info_section(&self) -> Option<usize> {
        self.sections.iter().position(|(name, _)| name == "info")
    }

    /// A whole section; empty if there is none.
    pub fn bytes(&self, name: &str) -> Parsed<&[u8]> {
        self.section(name).map_or(Ok(&[]), |data| Ok(&data.bytes()?[..]))
    }

    pub fn slice<'a>(&self, bytes: &'a [u8]) -> Slice<'a> {
        Slice::new(bytes, self.endian())
    }

    pub fn endian(&self) -> RunTimeEndian {
        if self.machine.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little }
    }

    pub fn string(&self, section: &str, offset: usize) -> Parsed<&[u8]> {
        let outside =
            || Damage(format!("a name is outside .debug_{section}, or past the limit of {} bytes", limits::NAME_BYTES));
        let rest = self.bytes(section)?.get(offset..).ok_or_else(outside)?;
        Ok(&rest[..memchr::memchr(0, &rest[..rest.len().min(limits::NAME_BYTES)]).ok_or_else(outside)?])
    }

    pub fn parse_abbreviations(&self, offset: usize) -> Parsed<Abbreviations> {
        Ok(DebugAbbrev::from(self.slice(self.bytes("abbrev")?)).abbreviations(DebugAbbrevOffset(offset))?)
    }

    /// As [`Self::parse_abbreviations`], but kept, since many units can share one table.
    pub fn abbreviations(&self, offset: usize) -> Parsed<Arc<Abbreviations>> {
        if let Some(known) = lock(&self.abbreviations).get(&offset) {
            return Ok(known.clone());
        }
        let parsed = Arc::new(self.parse_abbreviations(offset)?);
        Ok(lock(&self.abbreviations).entry(offset).or_insert(parsed).clone())
    }

    /// Bytes that start with the header of a line table.
    pub fn line_table(&self, offset: usize) -> Option<Cow<'_, [u8]>> {
        let section = self.section("line")?;
        match section.is_compressed() {
            true => lock(&self.line_headers).table(self, section, offset).map(Cow::Owned),
            false => section.bytes().ok()?.get(offset..).map(Cow::Borrowed),
        }
    }

    /// Inflates up to a line table ahead of need, unless another thread is at it.
    pub fn prepare_line_table(&self, offset: usize) {
        if let Some(section) = self.section("line").filter(|section| section.is_compressed())
            && let Ok(mut headers) = self.line_headers.try_lock()
        {
            headers.read_through(self, section, offset);
        }
    }

    pub fn read_line_headers_through(&self, offset: usize) {
        if let Some(section) = self.section("line").filter(|section| section.is_compressed()) {
            lock(&self.line_headers).read_through(self, section, offset);
        }
    }

    pub fn share(&self, part: &Part, unit_offset: usize) -> Parsed<Share> {
        let is_package = self.section("cu_index").is_some();
        let unit = if part.is_types() { PackagedUnit::Types(unit_offset) } else { PackagedUnit::Info(unit_offset) };
        let share = self.shares.get(&unit).copied();
        Ok(share.or((!is_package).then(Share::default)).ok_or("a unit is not in the index of its package")?)
    }

    /// Whether this is a package that holds the split unit with this identifier.
    pub fn packages(&self, dwo_id: u64) -> bool {
        self.compile_unit_index().is_some_and(|index| index.find(dwo_id).is_some())
    }

    fn compile_unit_index(&self) -> Option<UnitIndex<Slice<'_>>> {
        DebugCuIndex::from(self.slice(self.bytes("cu_index").ok()?)).index().ok()
    }

    fn type_unit_index(&self) -> Option<UnitIndex<Slice<'_>>> {
        DebugTuIndex::from(self.slice(self.bytes("tu_index").ok()?)).index().ok()
    }

    fn read_shares(&self) -> FxHashMap<PackagedUnit, Share> {
        let mut shares = FxHashMap::default();
        for index in [self.compile_unit_index(), self.type_unit_index()]
            .iter()
            .flatten()
            .filter(|index| index.section_count() > 0)
        {
            for sections in (1..=index.unit_count()).map_while(|row| index.sections(row).ok()) {
                let (mut unit, mut share) = (PackagedUnit::Info(0), Share::default());
                for section in sections {
                    let offset = section.offset as usize;
                    match section.section {
                        IndexSectionId::DebugInfo => unit = PackagedUnit::Info(offset),
                        IndexSectionId::DebugTypes => unit = PackagedUnit::Types(offset),
                        IndexSectionId::DebugAbbrev => share.abbrev = offset,
                        IndexSectionId::DebugStrOffsets => share.str_offsets = offset,
                        IndexSectionId::DebugLine => share.line = offset,
                        _ => {}
                    }
                }
                shares.insert(unit, share);
            }
        }
        shares
    }
}
