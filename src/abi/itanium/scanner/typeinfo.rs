//! Typeinfo objects: a class's name and its direct bases.

use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::Placement;
use crate::loader::{Address, Image, Pointee};
use crate::names::printable;
use crate::symbols::itanium::{self, NameKind};

/// A pointer to a typeinfo object.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TypeinfoRef {
    Here(Address),
    /// In another binary: the mangled type.
    Imported(String),
}

pub struct Typeinfo {
    /// The mangled type, such as `N2v12InE`.
    pub mangled: String,
    pub bases: Vec<(TypeinfoRef, Placement)>,
}

/// The classes of typeinfo objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeinfoKind {
    NoBase,
    OneBase,
    Bases,
    /// Of a type that is no class, and this many words long.
    Other(u64),
}

impl TypeinfoKind {
    fn named(mangled: &str) -> Option<Self> {
        // libstdc++ has a class of its own for the exception that has two ABIs.
        if mangled == "St19__iosfail_type_info" {
            return Some(Self::OneBase);
        }
        Some(match itanium::abi_class(mangled)?.strip_suffix("_type_info")? {
            "__class" => Self::NoBase,
            "__si_class" => Self::OneBase,
            "__vmi_class" => Self::Bases,
            "__pointer" => Self::Other(4),
            "__pointer_to_member" => Self::Other(5),
            _ => Self::Other(2),
        })
    }

    /// The kind of an object whose first word is this pointer.
    pub fn of_vptr(image: &Image, vptr: Pointee) -> Option<Self> {
        if let Some((name, distance)) = image.name_of(vptr)
            && let Some(class) = NameKind::Vtable.type_in(name)
        {
            return Self::named(class).filter(|_| distance == 8 || distance == 2 * image.machine.word as i64);
        }
        // In a static program without symbols, that vtable's own typeinfo names it.
        let own = image.word(vptr.address?.plus(-(image.machine.word as i64))).address()?;
        let name = name_bytes(image, own)?;
        Self::named(str::from_utf8(name.get(..memchr::memchr(0, &name[..name.len().min(64)])?)?).ok()?)
    }

    fn at(image: &Image, address: Address) -> Option<Self> {
        Self::of_vptr(image, image.word(address).target()?)
    }

    /// The length of the object at an address.
    pub fn size(self, image: &Image, address: Address) -> u64 {
        let word = image.machine.word;
        match self {
            Self::NoBase => 2 * word,
            Self::OneBase => 3 * word,
            Self::Bases => 2 * word + 8 + 2 * word * base_count(image, address).unwrap_or(0),
            Self::Other(words) => words * word,
        }
    }
}

fn base_count(image: &Image, address: Address) -> Option<u64> {
    let count = u64::try_from(image.int(address.plus(2 * image.machine.word as i64 + 4), 4)?).ok();
    count.filter(|count| *count <= limits::SUBOBJECTS as u64)
}

fn name_bytes(image: &Image, typeinfo: Address) -> Option<&[u8]> {
    Some(image.bytes_at(image.word(typeinfo.plus(image.machine.word as i64)).address()?))
}

impl TypeinfoRef {
    /// `None` unless the pointer is to the typeinfo of a class.
    pub fn of(image: &Image, target: Pointee) -> Option<Self> {
        match target.address.filter(|address| !image.is_copied_in(*address)) {
            Some(address) => Typeinfo::is_at(image, address).then_some(Self::Here(address)),
            None => {
                let (name, _) = image.name_of(target).filter(|(_, distance)| *distance == 0)?;
                Some(Self::Imported(NameKind::Typeinfo.type_in(name)?.to_owned()))
            }
        }
    }

    pub fn mangled(&self, image: &Image) -> Parsed<String> {
        match self {
            Self::Here(address) => mangled_name(image, *address),
            Self::Imported(mangled) => Ok(mangled.clone()),
        }
    }
}

fn mangled_name(image: &Image, typeinfo: Address) -> Parsed<String> {
    let by_symbol = || {
        let target = image.word(typeinfo.plus(image.machine.word as i64)).target()?;
        Some(NameKind::TypeName.type_in(image.name_of(target)?.0)?.to_owned())
    };
    let stored = name_bytes(image, typeinfo)
        .and_then(|bytes| Some(&bytes[..memchr::memchr(0, &bytes[..bytes.len().min(limits::NAME_BYTES)])?]));
    // g++ puts a `*` before the name of a type with internal linkage.
    let stored = stored.filter(|name| !name.is_empty()).map(|name| printable(name).trim_start_matches('*').to_owned());
    Ok(stored.or_else(by_symbol).ok_or("a typeinfo object has no name")?)
}

impl Typeinfo {
    /// Whether the typeinfo of a class starts at an address.
    pub fn is_at(image: &Image, address: Address) -> bool {
        matches!(
            TypeinfoKind::at(image, address),
            Some(TypeinfoKind::NoBase | TypeinfoKind::OneBase | TypeinfoKind::Bases)
        )
    }

    pub fn read(image: &Image, address: Address) -> Parsed<Self> {
        let word = image.machine.word as i64;
        let base_at = |at: Address| {
            image
                .word(at)
                .target()
                .and_then(|target| TypeinfoRef::of(image, target))
                .ok_or("a base's typeinfo is damaged")
        };
        let listed_base = |index: u64| -> Parsed<_> {
            let at = address.plus(2 * word + 8 + 2 * word * index as i64);
            let offset_and_flags = image.int(at.plus(word), word as u64).ok_or("a typeinfo object is cut short")?;
            let (offset, is_virtual) = (offset_and_flags >> 8, offset_and_flags & 1 == 1);
            if offset.unsigned_abs() > limits::OBJECT_BYTES || is_virtual != (offset < 0) {
                return Err("a base's offset in its typeinfo makes no sense".into());
            }
            Ok((
                base_at(at)?,
                if is_virtual { Placement::Virtual { vtable_offset: offset } } else { Placement::At(offset) },
            ))
        };
        let bases = match TypeinfoKind::at(image, address) {
            Some(TypeinfoKind::NoBase) => Vec::new(),
            Some(TypeinfoKind::OneBase) => vec![(base_at(address.plus(2 * word))?, Placement::At(0))],
            Some(TypeinfoKind::Bases) => (0..base_count(image, address).ok_or_else(|| {
                Damage(format!("a typeinfo's count of bases is cut off, or past the limit of {}", limits::SUBOBJECTS))
            })?)
                .map(listed_base)
                .collect::<Parsed<_>>()?,
            _ => return Err("it is no class's typeinfo".into()),
        };
        Ok(Self { mangled: mangled_name(image, address)?, bases })
    }
}
