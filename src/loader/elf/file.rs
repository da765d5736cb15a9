//! One ELF file's headers, free of its word size and byte order.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::Endianness;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{CompressionHeader, FileHeader, ProgramHeader, SectionHeader};

use super::machine::machine;
use crate::base::error::{Damage, Error, Parsed, Result};
use crate::loader::compressed::{Codec, SectionData};
use crate::loader::map::{describe_foreign, map_file};
use crate::loader::{ImageKind, Machine};
use crate::names::printable;

pub type Header32 = FileHeader32<Endianness>;
pub type Header64 = FileHeader64<Endianness>;

/// Calls a function that is generic over the ELF class.
macro_rules! by_class {
    ($machine:expr, $function:ident($($argument:expr),*)) => {
        match $machine.word {
            8 => $function::<$crate::loader::elf::file::Header64>($($argument),*),
            _ => $function::<$crate::loader::elf::file::Header32>($($argument),*),
        }
    };
}
pub(super) use by_class;

pub struct ElfSection {
    pub name: String,
    pub kind: elf::SectionType,
    flags: elf::SectionFlags,
    pub address: u64,
    pub size: u64,
    /// Empty where the file does not store the contents.
    pub stored: Bytes,
}

impl ElfSection {
    pub fn is_loaded(&self) -> bool {
        self.has(elf::SHF_ALLOC) && !self.has(elf::SHF_TLS)
    }

    pub fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }
}

pub struct Segment {
    pub kind: elf::ProgramType,
    pub executable: bool,
    pub writable: bool,
    pub address: u64,
    pub size: u64,
    pub stored: Bytes,
}

pub struct Elf {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub machine: Machine,
    /// As in the header, even for a machine that we do not know.
    pub e_machine: elf::Machine,
    pub kind: ImageKind,
    pub sections: Vec<ElfSection>,
    pub segments: Vec<Segment>,
    pub build_id: Option<Vec<u8>>,
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, map_file(path)?)
    }

    pub fn parse(path: &Path, bytes: Bytes) -> Result<Self> {
        let parsed = match bytes[..] {
            [0x7f, b'E', b'L', b'F', 1, ..] => parse::<Header32>(path, &bytes),
            [0x7f, b'E', b'L', b'F', ..] => parse::<Header64>(path, &bytes),
            _ => return Err(Error::file(path, describe_foreign(&bytes))),
        };
        let file = parsed.map_err(|cause| {
            Error::file(path, format!("the ELF file is truncated or damaged ({cause}); copy or build it again"))
        })?;
        let file = file.ok_or_else(|| {
            Error::file(path, "is a core dump; name the program that wrote it, or use `vtinspect heap`")
        })?;
        if file.is_slim_lto() {
            return Err(Error::file(
                path,
                "is GCC bytecode for LTO, with no layouts yet; inspect the linked file, or add -ffat-lto-objects",
            ));
        }
        Ok(file)
    }

    pub fn damaged(&self, damage: &Damage) -> Error {
        Error::file(&self.path, format!("the ELF file is damaged ({damage}); copy or build it again"))
    }

    pub fn section(&self, name: &str) -> Option<&ElfSection> {
        self.sections.iter().find(|section| section.name == name && !section.stored.is_empty())
    }

    pub fn segment(&self, kind: elf::ProgramType) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.kind == kind && !segment.stored.is_empty())
    }

    /// `g++ -flto` without `-ffat-lto-objects` writes no code, and marks the object with a symbol.
    fn is_slim_lto(&self) -> bool {
        let has_bytecode = self.sections.iter().any(|section| section.name.starts_with(".gnu.lto_"));
        has_bytecode && has_slim_lto_mark(&self.bytes)
    }

    pub fn has_dwarf(&self) -> bool {
        [".debug_info", ".zdebug_info", ".debug_info.dwo"].iter().any(|name| self.section(name).is_some())
    }

    /// Whether this is the debug half of a binary: it has the headers of code, but no code.
    pub fn is_debug_only(&self) -> bool {
        let is_code = |section: &&ElfSection| section.has(elf::SHF_EXECINSTR) && section.size > 0;
        self.sections.iter().find(is_code).is_some_and(|code| code.stored.is_empty())
    }

    /// The stored bytes from a load address to the end of its segment.
    pub fn loaded_at(&self, address: u64) -> Option<&[u8]> {
        self.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD).find_map(|segment| {
            let offset = usize::try_from(address.checked_sub(segment.address)?).ok()?;
            segment.stored.get(offset..).filter(|bytes| !bytes.is_empty())
        })
    }

    /// A section's contents, compressed or not.
    pub fn contents(&self, section: &ElfSection) -> Parsed<SectionData> {
        let stored = &section.stored;
        if section.has(elf::SHF_COMPRESSED) {
            return by_class!(self.machine, compressed(self.machine, stored));
        }
        SectionData::of_section(&section.name, stored)
    }
}

pub fn has_slim_lto_mark(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\0__gnu_lto_slim\0").is_some()
}

fn compressed<H: FileHeader<Endian = Endianness>>(machine: Machine, stored: &Bytes) -> Parsed<SectionData> {
    let (header, rest) =
        object::pod::from_bytes::<H::CompressionHeader>(stored).map_err(|()| "a compression header is cut short")?;
    let codec = match header.ch_type(machine.endian()) {
        elf::ELFCOMPRESS_ZLIB => Codec::Zlib,
        elf::ELFCOMPRESS_ZSTD => Codec::Zstd,
        other => return Err(Damage(format!("unknown compression {}", other.0))),
    };
    SectionData::compressed(codec, stored.slice_ref(rest), header.ch_size(machine.endian()).into())
}

/// `None` for a core dump.
fn parse<H: FileHeader<Endian = Endianness>>(path: &Path, bytes: &Bytes) -> Parsed<Option<Elf>> {
    let data = &bytes[..];
    let header = H::parse(data)?;
    let endian = header.endian()?;
    let kind = match header.e_type(endian) {
        elf::ET_REL => ImageKind::Object,
        elf::ET_EXEC => ImageKind::Fixed,
        elf::ET_DYN => ImageKind::Movable,
        elf::ET_CORE => return Ok(None),
        _ => return Err("unknown file type".into()),
    };

    let mut notes = Vec::new();
    let table = header.sections(endian, data)?;
    let mut sections = Vec::with_capacity(table.len());
    for section in table.iter() {
        notes.extend(section.notes(endian, data).ok().flatten());
        let name = table.section_name(endian, section)?;
        sections.push(ElfSection {
            // Only short, well-known names matter, and each function can have a long one.
            name: printable(&name[..name.len().min(32)]).into_owned(),
            kind: section.sh_type(endian),
            flags: section.sh_flags(endian),
            address: section.sh_addr(endian).into(),
            size: section.sh_size(endian).into(),
            stored: match section.sh_type(endian) {
                elf::SHT_NULL => Bytes::new(),
                _ => bytes.slice_ref(section.data(endian, data)?),
            },
        });
    }

    let mut segments = Vec::new();
    for segment in header.program_headers(endian, data)? {
        let stored = match segment.data(endian, data) {
            Ok(stored) => bytes.slice_ref(stored),
            // Some tools leave the binary's segments in its debug file.
            Err(()) if !sections.is_empty() => Bytes::new(),
            Err(()) => return Err("a segment is past the end of the file".into()),
        };
        notes.extend(segment.notes(endian, data).ok().flatten());
        segments.push(Segment {
            kind: segment.p_type(endian),
            executable: segment.p_flags(endian).0 & elf::PF_X.0 != 0,
            writable: segment.p_flags(endian).0 & elf::PF_W.0 != 0,
            address: segment.p_vaddr(endian).into(),
            size: segment.p_memsz(endian).into(),
            stored,
        });
    }

    let build_id = notes
        .into_iter()
        .flat_map(|notes| notes.map_while(std::result::Result::ok))
        .find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID)
        .map(|note| note.desc().to_vec());
    let e_machine = header.e_machine(endian);
    let machine = machine(e_machine, if header.is_type_64() { 8 } else { 4 }, endian);
    Ok(Some(Elf {
        path: path.to_owned(),
        bytes: bytes.clone(),
        machine,
        e_machine,
        kind,
        sections,
        segments,
        build_id,
    }))
}

impl From<object::Error> for Damage {
    fn from(error: object::Error) -> Self {
        Self(error.to_string())
    }
}
