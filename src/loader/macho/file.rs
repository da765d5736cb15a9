//! One Mach-O file's headers, and the slices of a universal file. Only 64-bit, little-endian ones are read.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::read::macho::{
    FatArch, LoadCommandData, LoadCommandVariant, MachHeader, MachOFatFile, Section as _, Segment as _,
};
use object::{LittleEndian as LE, macho};

use super::debug_files::file_in_bundle;
use crate::base::diagnostics::Diagnostics;
use crate::base::error::{Damage, Error, Parsed, Result};
use crate::loader::container::FileRole;
use crate::loader::debug::dwarf_name;
use crate::loader::{Address, Architecture, DebugSections, Machine, Platform, SectionData, map_file};
use crate::names::printable;

pub type MachHeader64 = macho::MachHeader64<LE>;

const THIN_MAGIC: [u8; 4] = macho::MH_MAGIC_64.to_le_bytes();

/// A Java class has the same magic, and its version where a universal file has its count, from 45 up.
const MOST_SLICES: u32 = 44;

pub struct MachSection {
    pub name: String,
    pub segment: String,
    pub flags: macho::SectionFlags,
    pub address: Address,
    pub size: u64,
    pub stored: Bytes,
    pub relocations: Vec<macho::RelocationInfo>,
}

pub struct MachSegment {
    pub address: Address,
    pub stored: Bytes,
}

pub struct MachO {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub machine: Machine,
    is_arm64e: bool,
    pub role: FileRole,
    /// The address of its header.
    pub base: Address,
    pub uuid: Option<[u8; 16]>,
    pub install_name: Option<String>,
    /// The install names of the libraries whose exports it offers too.
    pub reexports: Vec<String>,
    pub segments: Vec<MachSegment>,
    pub sections: Vec<MachSection>,
}

fn is_universal(bytes: &[u8]) -> bool {
    matches!(bytes, [0xca, 0xfe, 0xba, 0xbe | 0xbf, 0, 0, 0, count, ..] if u32::from(*count) <= MOST_SLICES)
}

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&THIN_MAGIC) || is_universal(bytes)
}

/// Whether it may be a program or a library: it is neither an object nor a universal archive of them.
pub fn is_linked(bytes: &[u8]) -> bool {
    const TYPE_AT: usize = 12;
    let is_linked_slice = |slice: &[u8]| slice.starts_with(&THIN_MAGIC) && slice.get(TYPE_AT) != Some(&1);
    has_magic(bytes) && parts(bytes).map_or(true, |parts| parts.into_iter().any(is_linked_slice))
}

/// Whether it is Mach-O, or a universal file of such, that we do not read.
pub fn is_of_32_bits(bytes: &[u8]) -> bool {
    let magic = macho::MH_MAGIC;
    let has_magic = |part: &&[u8]| part.starts_with(&magic.to_le_bytes()) || part.starts_with(&magic.to_be_bytes());
    parts(bytes).is_ok_and(|parts| parts.iter().any(has_magic))
}

fn parts(bytes: &[u8]) -> Parsed<Vec<&[u8]>> {
    fn of<Arch: FatArch>(bytes: &[u8]) -> Parsed<Vec<&[u8]>> {
        MachOFatFile::<Arch>::parse(bytes)?.arches().iter().map(|arch| Ok(arch.data(bytes)?)).collect()
    }
    match bytes.get(3) {
        _ if !is_universal(bytes) => Ok(vec![bytes]),
        Some(0xbf) => of::<macho::FatArch64>(bytes),
        _ => of::<macho::FatArch32>(bytes),
    }
}

/// Mach-O of any word size and byte order, a static library, or bitcode.
fn is_known_slice(slice: &[u8]) -> bool {
    matches!(slice, [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, ..] | [b'!', b'<', ..] | [0xde, 0xc0, ..])
}

/// The first slice and the others. Those of 32 bits are left out.
pub fn slices(path: &Path, bytes: &Bytes) -> Result<(MachO, Vec<MachO>)> {
    let read = || -> Parsed<Vec<_>> {
        let parts = parts(bytes)?;
        if is_universal(bytes) && !parts.iter().all(|part| is_known_slice(part)) {
            return Err("a slice starts with no magic".into());
        }
        let readable = parts.into_iter().filter(|part| part.starts_with(&THIN_MAGIC));
        readable.map(|part| MachO::parse(path, bytes.slice_ref(part))).collect()
    };
    let mut all = read().map_err(|damage| damaged(path, &damage))?.into_iter();
    let first = all
        .next()
        .ok_or_else(|| Error::file(path, "holds no 64-bit Mach-O object or linked file; name one that does"))?;
    Ok((first, all.collect()))
}

fn damaged(path: &Path, damage: &Damage) -> Error {
    Error::file(path, format!("the Mach-O file is truncated or damaged ({damage}); copy or build it again"))
}

impl MachO {
    /// Each slice of a file, or of the file in a dSYM bundle.
    pub fn open_all(path: &Path) -> Result<Vec<Self>> {
        let path = file_in_bundle(path).unwrap_or_else(|| path.to_owned());
        let (first, others) = slices(&path, &map_file(&path)?)?;
        Ok([first].into_iter().chain(others).collect())
    }

    pub fn parse(path: &Path, bytes: Bytes) -> Parsed<Self> {
        let header = MachHeader64::parse(&bytes[..], 0)?;
        let architecture = match header.cputype(LE) {
            macho::CPU_TYPE_X86_64 => Architecture::X86_64,
            macho::CPU_TYPE_ARM64 => Architecture::Aarch64,
            other => {
                Architecture::Unsupported { container: "macho", number: other.0 as u16, is_usually_big_endian: false }
            }
        };
        let mut file = Self {
            path: path.to_owned(),
            bytes: bytes.clone(),
            machine: Machine { architecture, word: 8, big_endian: false, platform: Platform::Apple },
            is_arm64e: header.cpusubtype(LE).0 & 0xff == macho::CPU_SUBTYPE_ARM64E.0,
            role: match header.filetype(LE) {
                macho::MH_OBJECT => FileRole::Object,
                macho::MH_EXECUTE => FileRole::Program,
                macho::MH_DSYM => FileRole::DebugFile,
                _ => FileRole::Library,
            },
            base: Address(0),
            uuid: None,
            install_name: None,
            reexports: Vec::new(),
            segments: Vec::new(),
            sections: Vec::new(),
        };
        for command in commands(&bytes)? {
            match command.variant()? {
                LoadCommandVariant::Segment64(segment, sections) => file.add_segment(segment, sections)?,
                LoadCommandVariant::Uuid(uuid) => file.uuid = Some(uuid.uuid),
                LoadCommandVariant::Dylib(other) if command.cmd() == macho::LC_REEXPORT_DYLIB => {
                    file.reexports.push(printable(command.string(LE, other.dylib.name)?).into_owned());
                }
                LoadCommandVariant::IdDylib(id) => {
                    file.install_name = Some(printable(command.string(LE, id.dylib.name)?).into_owned());
                }
                _ => {}
            }
        }
        Ok(file)
    }

    fn add_segment(&mut self, segment: &macho::SegmentCommand64<LE>, sections: &[u8]) -> Parsed<()> {
        let (bytes, address) = (self.bytes.clone(), Address(segment.vmaddr(LE)));
        let stored = segment.data(LE, &bytes[..]).map_err(|()| "a segment is past the end of the file")?;
        self.segments.push(MachSegment { address, stored: bytes.slice_ref(stored) });
        if segment.name() == b"__TEXT" {
            self.base = address;
        }

        for section in segment.sections(LE, sections)? {
            // A dSYM keeps the headers of the binary's sections, without their contents.
            let offset = u64::from(section.offset(LE));
            let stored = if offset == 0 { &[] } else { section.data(LE, &bytes[..], offset)? };
            let is_data_of_object = self.role == FileRole::Object && section.segment_name().starts_with(b"__DATA");
            let relocations = if is_data_of_object { section.relocations(LE, &bytes[..])? } else { &[] };
            if self.sections.len() > usize::from(u8::MAX) {
                return Err(Damage::past_limit("sections", self.sections.len(), u8::MAX));
            }
            self.sections.push(MachSection {
                name: printable(section.name()).into_owned(),
                segment: printable(section.segment_name()).into_owned(),
                flags: section.flags(LE),
                address: Address(section.addr(LE)),
                size: section.size(LE),
                stored: bytes.slice_ref(stored),
                relocations: relocations.iter().map(|relocation| relocation.info(LE)).collect(),
            });
        }
        Ok(())
    }

    /// As `lipo` and `--arch` have it.
    pub fn architecture_name(&self) -> String {
        match self.machine.architecture {
            Architecture::X86_64 => "x86_64".to_owned(),
            Architecture::Aarch64 if self.is_arm64e => "arm64e".to_owned(),
            Architecture::Aarch64 => "arm64".to_owned(),
            _ => self.machine.name(),
        }
    }

    pub fn damaged(&self, damage: &Damage) -> Error {
        damaged(&self.path, damage)
    }

    pub fn has_dwarf(&self) -> bool {
        self.sections.iter().any(|section| section.name == "__debug_info" && !section.stored.is_empty())
    }

    /// They refer to each other by plain offsets, even in an object.
    pub fn debug_sections(&self, diagnostics: &Diagnostics) -> DebugSections {
        let mut sections = Vec::new();
        for section in &self.sections {
            let Some(name) = dwarf_name(&section.name, "__") else { continue };
            match SectionData::of_section(&section.name, &section.stored) {
                Ok(data) => sections.push((name.to_owned(), data)),
                Err(damage) => diagnostics.warn(&self.path, format!("{}: {damage}", section.name)),
            }
        }
        DebugSections { path: self.path.clone(), machine: self.machine, has_linked_addresses: true, sections }
    }
}

pub fn commands(bytes: &[u8]) -> Parsed<Vec<LoadCommandData<'_, LE>>> {
    Ok(MachHeader64::parse(bytes, 0)?.load_commands(LE, bytes, 0)?.collect::<object::Result<_>>()?)
}

impl MachSection {
    pub fn is_code(&self) -> bool {
        self.flags.intersects(macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS)
    }

    pub fn is_loaded(&self) -> bool {
        !["__DWARF", "__LD"].contains(&&*self.segment) && self.size > 0
    }
}
