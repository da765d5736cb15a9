//! One PE file's headers, free of its word size.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::read::coff::{SectionTable, SymbolTable};
use object::read::pe::{self as read, DataDirectories, ImageNtHeaders, ImageOptionalHeader, PeFile};
use object::{LittleEndian as LE, Object, pe};

use super::pdb::PdbIdentity;
use super::platform::platform_of;
use crate::base::error::{Damage, Error, Parsed, Result};
use crate::loader::machine::{Architecture, Machine, Platform};
use crate::loader::{Address, map_file};
use crate::names::printable;

/// Only short, well-known names of sections matter, and each function can have a long one.
const SECTION_NAME_BYTES: usize = 32;

pub struct CoffSection {
    pub name: String,
    pub flags: pe::SectionFlags,
    pub address: Address,
    pub size: u64,
    /// Shorter than `size` where the rest is zeros.
    pub stored: Bytes,
}

impl CoffSection {
    pub fn is_code(&self) -> bool {
        self.flags.contains(pe::IMAGE_SCN_MEM_EXECUTE)
    }

    pub fn is_writable(&self) -> bool {
        self.flags.contains(pe::IMAGE_SCN_MEM_WRITE)
    }

    pub fn is_loaded(&self) -> bool {
        let is_for_linker = self.flags.intersects(pe::IMAGE_SCN_LNK_REMOVE | pe::IMAGE_SCN_LNK_INFO);
        !is_for_linker && !self.name.starts_with(".debug") && !self.name.starts_with(".zdebug")
    }
}

/// What the debug directory says of the PDB.
pub struct PdbLink {
    /// As on the machine that linked it. Empty where GNU ld wrote the entry only for its build ID.
    pub path: String,
    pub identity: PdbIdentity,
}

impl PdbLink {
    pub fn file_name(&self) -> Option<&str> {
        self.path.rsplit(['/', '\\', ':']).next().filter(|name| !["", ".", ".."].contains(name))
    }
}

pub struct Pe {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub machine: Machine,
    pub base: Address,
    pub is_dll: bool,
    pub linker_version: u8,
    /// Only Microsoft's linker writes one.
    pub has_rich_header: bool,
    pub sections: Vec<CoffSection>,
    pub pdb: Option<PdbLink>,
}

/// The tables that borrow from the file.
pub struct PeTables<'a> {
    pub directories: DataDirectories<'a>,
    pub sections: SectionTable<'a>,
    pub symbols: SymbolTable<'a>,
}

impl Pe {
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, map_file(path)?)
    }

    pub fn parse(path: &Path, bytes: Bytes) -> Result<Self> {
        if !super::has_magic(&bytes) {
            return Err(Error::file(path, "is not a PE file; name the file that objcopy or the linker wrote"));
        }
        let parsed = match read::optional_header_magic(&bytes[..]) {
            Ok(pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC) => parse::<pe::ImageNtHeaders64>(path, &bytes),
            Ok(_) => parse::<pe::ImageNtHeaders32>(path, &bytes),
            Err(error) => Err(error.into()),
        };
        let mut file = parsed.map_err(|damage| damaged(path, &damage))?;
        file.machine.platform = platform_of(&file);
        Ok(file)
    }

    pub fn tables(&self) -> Parsed<PeTables<'_>> {
        match self.machine.word {
            8 => tables::<pe::ImageNtHeaders64>(&self.bytes),
            _ => tables::<pe::ImageNtHeaders32>(&self.bytes),
        }
    }

    /// The address that lies this far from the image's base.
    pub fn at(&self, distance: u32) -> Address {
        self.base.plus(distance.into())
    }

    pub fn section(&self, name: &str) -> Option<&CoffSection> {
        self.sections.iter().find(|section| section.name == name && !section.stored.is_empty())
    }

    pub fn has_dwarf(&self) -> bool {
        self.section(".debug_info").or(self.section(".zdebug_info")).is_some()
    }

    /// Whether this is the debug half of a binary: it has the headers of code, but no code.
    pub fn is_debug_only(&self) -> bool {
        self.sections.iter().find(|section| section.is_code()).is_some_and(|code| code.stored.is_empty())
    }
}

pub fn damaged(path: &Path, damage: &Damage) -> Error {
    Error::file(path, format!("the PE file is truncated or damaged ({damage}); copy or build it again"))
}

/// `word` is what the headers say, where they do.
pub fn machine(number: pe::Machine, word: Option<u64>, platform: Platform) -> Machine {
    let (architecture, word) = match (number, word) {
        (pe::IMAGE_FILE_MACHINE_AMD64, None | Some(8)) => (Architecture::X86_64, 8),
        (pe::IMAGE_FILE_MACHINE_ARM64, None | Some(8)) => (Architecture::Aarch64, 8),
        (pe::IMAGE_FILE_MACHINE_I386, None | Some(4)) => (Architecture::I386, 4),
        (pe::IMAGE_FILE_MACHINE_ARMNT, None | Some(4)) => (Architecture::Arm, 4),
        _ => {
            let unknown = Architecture::Unsupported { container: "pe", number: number.0, is_usually_big_endian: false };
            (unknown, word.unwrap_or(8))
        }
    };
    Machine { architecture, word, big_endian: false, platform }
}

pub fn section_name(name: &[u8]) -> String {
    printable(&name[..name.len().min(SECTION_NAME_BYTES)]).into_owned()
}

fn tables<H: ImageNtHeaders>(data: &[u8]) -> Parsed<PeTables<'_>> {
    let mut offset = pe::ImageDosHeader::parse(data)?.nt_headers_offset().into();
    let (headers, directories) = H::parse(data, &mut offset)?;
    Ok(PeTables { directories, sections: headers.sections(data, offset)?, symbols: headers.symbols(data)? })
}

fn parse<H: ImageNtHeaders>(path: &Path, bytes: &Bytes) -> Parsed<Pe> {
    let data = &bytes[..];
    let file = PeFile::<H>::parse(data)?;
    let (header, optional) = (file.nt_headers().file_header(), file.nt_headers().optional_header());
    let base = Address(optional.image_base());

    let (strings, mut sections) = (tables::<H>(data)?.symbols.strings(), Vec::new());
    for section in file.section_table().iter() {
        let (distance, size) = section.pe_address_range();
        sections.push(CoffSection {
            // A tool that strips the string table may leave a long name's reference to it.
            name: section_name(section.name(strings).unwrap_or(section.raw_name())),
            flags: section.characteristics.get(LE),
            address: base.plus(distance.into()),
            size: size.into(),
            stored: bytes.slice_ref(section.pe_data(data)?),
        });
    }

    // A debug file keeps the directory's entry without the section that it leads to.
    let pdb = file.pdb_info().ok().flatten().map(|info| PdbLink {
        path: printable(info.path()).into_owned(),
        identity: PdbIdentity { guid: info.guid(), age: info.age() },
    });
    Ok(Pe {
        path: path.to_owned(),
        bytes: bytes.clone(),
        machine: machine(header.machine.get(LE), Some(if file.is_64() { 8 } else { 4 }), Platform::Msvc),
        base,
        is_dll: header.characteristics.get(LE).contains(pe::IMAGE_FILE_DLL),
        linker_version: optional.major_linker_version(),
        has_rich_header: file.rich_header_info().is_some(),
        sections,
        pdb,
    })
}
