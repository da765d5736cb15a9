//! One unit: its header, what its root entry says, and what the scan noted in it.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use gimli::{Abbreviations, AttributeValue, DebugInfo, DebugTypes, Encoding, EntriesRaw, Format, UnitOffset, UnitType};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::detail::debug_level;
use super::file::{DwarfFile, Part, Share};
use super::scan::holders::UnalignedMember;
use super::scan::index::FirstDefinition;
use super::scan::typedefs::TypedefMarks;
use super::{ClassId, Slice, UnitId, Value};
use crate::base::error::{Damage, Parsed};
use crate::debug::definitions::Compiler;
use crate::names::printable;

/// An entry's distance from the start of its unit.
pub type Offset = u32;

/// The extent of a namespace, class or function that holds types.
#[derive(Clone, Copy)]
pub struct TypeScope {
    pub start: Offset,
    pub end: Offset,
    pub parent: Option<u32>,
}

pub struct Unit {
    pub part: Part,
    pub header: UnitHeader,
    pub facts: RootFacts,
    pub notes: UnitNotes,
    /// That of the first of `notes.definitions`. The others follow it.
    pub first_class: ClassId,
    /// For a split unit, its other half in the binary.
    pub skeleton: Option<UnitId>,
    /// See [`super::Dwarf::body`].
    pub body: OnceLock<Parsed<UnitBody>>,
    pub names: Mutex<FxHashMap<Offset, Arc<str>>>,
    pub source_files: OnceLock<Vec<Option<Arc<str>>>>,
    pub is_terse: OnceLock<bool>,
    pub unaligned_members: OnceLock<Vec<UnalignedMember>>,
    abbreviations: OnceLock<Parsed<Arc<Abbreviations>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct UnitHeader {
    /// Its offset in its section.
    pub start: usize,
    len: Offset,
    #[serde(with = "KeptEncoding")]
    pub encoding: Encoding,
    pub root: Offset,
    pub abbrev_offset: usize,
    /// For a type unit, its signature and its type.
    pub signature: Option<(u64, Offset)>,
    share: Share,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Encoding")]
struct KeptEncoding {
    address_size: u8,
    #[serde(with = "KeptFormat")]
    format: Format,
    version: u16,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Format")]
enum KeptFormat {
    Dwarf64,
    Dwarf32,
}

impl UnitHeader {
    pub fn extent(&self) -> Range<usize> {
        self.start..self.start.saturating_add(self.len as usize)
    }
}

/// What lookups need to know of a unit without its entries.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct UnitNotes {
    /// Those that repeat no earlier one, by offset.
    pub definitions: Vec<FirstDefinition>,
    /// Repeats count too.
    pub has_classes: bool,
    pub typedefs: TypedefMarks,
    /// Typedefs of a type in another unit, which may be an unnamed class.
    pub far_typedefs: Vec<Offset>,
}

/// The entries of a unit, and how they nest.
#[derive(Default)]
pub struct UnitBody {
    pub bytes: Bytes,
    /// By start.
    pub scopes: Vec<TypeScope>,
    /// Each unnamed type that a typedef names, with that typedef; by type.
    pub aliases: Vec<(Offset, Offset)>,
    /// Each class definition, with the first one that is like it; by offset.
    pub classes: Vec<(Offset, ClassId)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RootFacts {
    pub name: String,
    pub directory: String,
    pub compiler: Option<Compiler>,
    /// A language other than C or C++, whose types follow other rules.
    pub is_foreign: bool,
    /// A `DW_LANG` code.
    pub language: Option<u16>,
    /// The level of `-g`, where gcc records its flags.
    pub debug_level: Option<u8>,
    /// A type unit or a partial one, which serves many source files.
    pub is_shared: bool,
    pub dwo_id: Option<u64>,
    pub dwo_name: Option<String>,
    pub line_table: Option<usize>,
    pub addr_base: usize,
    str_offsets_base: usize,
}

impl RootFacts {
    pub fn is_c(&self) -> bool {
        // C89, C, C99, C11, C17 and C23.
        matches!(self.language, Some(0x01 | 0x02 | 0x0c | 0x1d | 0x2c | 0x3e))
    }
}

impl Unit {
    pub fn new(part: Part, header: UnitHeader, facts: RootFacts, notes: UnitNotes) -> Self {
        Self {
            part,
            header,
            facts,
            notes,
            first_class: ClassId(0),
            skeleton: None,
            body: OnceLock::new(),
            names: Mutex::default(),
            source_files: OnceLock::new(),
            is_terse: OnceLock::new(),
            unaligned_members: OnceLock::new(),
            abbreviations: OnceLock::new(),
        }
    }

    /// Reads the header. [`Self::read_root`] comes next.
    pub fn parse(part: &Part, start: usize, bytes: &[u8]) -> Parsed<Self> {
        let slice = part.file.slice(bytes);
        let header = if part.is_types() {
            DebugTypes::from(slice).units().next()?
        } else {
            DebugInfo::from(slice).units().next()?
        };
        let header = header.ok_or("a unit is empty")?;
        let len = Offset::try_from(bytes.len()).map_err(|_| "a unit is larger than 4 GiB")?;
        let share = part.file.share(part, start)?;
        let (mut facts, mut signature) = (RootFacts::default(), None);
        match header.type_() {
            UnitType::Type { type_signature, type_offset } | UnitType::SplitType { type_signature, type_offset } => {
                signature = Some((type_signature.0, type_offset.0 as Offset));
            }
            UnitType::Skeleton(id) | UnitType::SplitCompilation(id) => facts.dwo_id = Some(id.0),
            UnitType::Compilation | UnitType::Partial => {}
        }
        if part.file.is_split {
            let header_size =
                if header.version() < 5 { 0 } else { usize::from(header.format().initial_length_size()) + 4 };
            facts.str_offsets_base = share.str_offsets + header_size;
            facts.line_table = Some(share.line);
        }
        let header = UnitHeader {
            start,
            len,
            encoding: header.encoding(),
            root: header.header_size() as Offset,
            abbrev_offset: share.abbrev.saturating_add(header.debug_abbrev_offset().0),
            signature,
            share,
        };
        Ok(Self::new(part.clone(), header, facts, UnitNotes::default()))
    }

    pub fn read_root(&mut self, bytes: &[u8], abbreviations: &Abbreviations) -> Parsed<()> {
        let input = self.file().slice(&bytes[self.header.root as usize..]);
        let mut root = gimli::DebuggingInformationEntry::null();
        EntriesRaw::new(input, self.header.encoding, abbreviations, UnitOffset(0)).read_entry(&mut root)?;
        let number = |name| {
            let value = root.attr_value_raw(name)?;
            value.udata_value().or(value.offset_value().map(|offset| offset as u64))
        };
        let facts = &mut self.facts;
        facts.str_offsets_base =
            number(gimli::DW_AT_str_offsets_base).map_or(facts.str_offsets_base, |base| base as usize);
        facts.addr_base = number(gimli::DW_AT_addr_base).or(number(gimli::DW_AT_GNU_addr_base)).unwrap_or(0) as usize;
        facts.dwo_id = facts.dwo_id.or(number(gimli::DW_AT_GNU_dwo_id));
        facts.line_table = number(gimli::DW_AT_stmt_list)
            .map(|at| self.header.share.line.saturating_add(at as usize))
            .or(facts.line_table);
        facts.is_foreign = number(gimli::DW_AT_language).is_some_and(|code| !is_c_family(code));
        facts.language = number(gimli::DW_AT_language).map(|code| code as u16);
        facts.is_shared = matches!(root.tag(), gimli::DW_TAG_partial_unit | gimli::DW_TAG_type_unit);
        let text = |name| {
            root.attr_value(name).map(|value| Ok::<_, Damage>(printable(self.string(value)?).into_owned())).transpose()
        };
        let (name, directory, producer) =
            (text(gimli::DW_AT_name)?, text(gimli::DW_AT_comp_dir)?, text(gimli::DW_AT_producer)?);
        self.facts.dwo_name = text(gimli::DW_AT_dwo_name)?.or(text(gimli::DW_AT_GNU_dwo_name)?);
        self.facts.name = name.unwrap_or_default();
        self.facts.directory = directory.unwrap_or_default();
        self.facts.debug_level = producer.as_deref().and_then(debug_level);
        self.facts.compiler = producer.as_deref().map(Compiler::from_producer);
        Ok(())
    }

    pub fn file(&self) -> &DwarfFile {
        &self.part.file
    }

    pub fn is_rust(&self) -> bool {
        self.facts.compiler == Some(Compiler::Rustc)
    }

    pub fn abbreviations(&self) -> Parsed<&Abbreviations> {
        let parsed = self.abbreviations.get_or_init(|| self.file().abbreviations(self.header.abbrev_offset));
        parsed.as_deref().map_err(Damage::clone)
    }

    pub fn entries_at<'a>(&'a self, body: &'a UnitBody, offset: Offset) -> Parsed<EntriesRaw<'a, Slice<'a>>> {
        let bytes = body.bytes.get(offset as usize..).filter(|_| offset >= self.header.root);
        let input = self.file().slice(bytes.ok_or("a reference is outside its unit")?);
        Ok(EntriesRaw::new(input, self.header.encoding, self.abbreviations()?, UnitOffset(offset as usize)))
    }

    pub fn string<'a>(&'a self, value: Value<'a>) -> Parsed<&'a [u8]> {
        let file = self.file();
        match value {
            AttributeValue::String(text) => Ok(text.slice()),
            AttributeValue::DebugStrRef(offset) => file.string("str", offset.0),
            AttributeValue::DebugLineStrRef(offset) => file.string("line_str", offset.0),
            AttributeValue::DebugStrOffsetsIndex(index) => {
                let offset = self.string_offset(file.bytes("str_offsets")?, index.0 as u64);
                file.string("str", offset.ok_or("a name's index is outside its table")? as usize)
            }
            AttributeValue::DebugStrRefSup(offset) => {
                file.supplement.as_ref().ok_or(MISSING_SUPPLEMENT)?.string("str", offset.0)
            }
            _ => Err("a name is not a string".into()),
        }
    }

    pub fn string_offset(&self, table: &[u8], index: u64) -> Option<u64> {
        let size = usize::from(self.header.encoding.format.word_size());
        let at = (index as usize).checked_mul(size)?.checked_add(self.facts.str_offsets_base)?;
        let offset = self.file().machine.read(table.get(at..)?.get(..size)?);
        Some(if size == 4 { u64::from(offset as u32) } else { offset as u64 })
    }
}

impl UnitBody {
    /// The innermost namespace, class or function around an entry.
    pub fn scope_of(&self, offset: Offset) -> Option<Offset> {
        let mut scope = self.scopes[..self.scopes.partition_point(|scope| scope.start < offset)].last()?;
        while scope.end <= offset {
            scope = &self.scopes[scope.parent? as usize];
        }
        Some(scope.start)
    }
}

pub const MISSING_SUPPLEMENT: &str = "part of it is in the missing dwz file";

fn is_c_family(language: u64) -> bool {
    // C, C++, Objective-C and HIP in all their versions, as the DWARF registry numbers them.
    matches!(
        language,
        0x01 | 0x02 | 0x04 | 0x0c | 0x10 | 0x11 | 0x19 | 0x1a | 0x1d | 0x21 | 0x2a..=0x2c | 0x30 | 0x3a | 0x3e
    )
}
