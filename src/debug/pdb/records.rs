//! The CodeView records of a type stream, as `cvinfo.h` lays them out.
//!
//! `pdb2` gives the streams. Its own parser of records panics on a damaged one, and drops `&` and `&&` qualifiers.

use std::borrow::Cow;

use bytes::{Buf, Bytes};

use crate::base::error::{Damage, Parsed};
use crate::model::ClassKind;
use crate::names::printable;

/// Those below [`Self::FIRST`] are built in, and have no record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeIndex(pub u32);

impl TypeIndex {
    pub const FIRST: u32 = 0x1000;
    /// No list of fields, no `this`, or the `...` among parameters.
    pub const NONE: Self = Self(0);
    pub const VOID: Self = Self(3);
}

/// What is left of one record.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl From<bytes::TryGetError> for Damage {
    fn from(_: bytes::TryGetError) -> Self {
        "a record is cut short".into()
    }
}

impl<'a> Cursor<'a> {
    pub fn u8(&mut self) -> Parsed<u8> {
        Ok(self.0.try_get_u8()?)
    }

    pub fn u16(&mut self) -> Parsed<u16> {
        Ok(self.0.try_get_u16_le()?)
    }

    pub fn u32(&mut self) -> Parsed<u32> {
        Ok(self.0.try_get_u32_le()?)
    }

    pub fn index(&mut self) -> Parsed<TypeIndex> {
        self.u32().map(TypeIndex)
    }

    pub fn skip(&mut self, bytes: usize) -> Parsed<&mut Self> {
        self.0 = self.0.get(bytes..).ok_or("a record is cut short")?;
        Ok(self)
    }

    /// A small number stands for itself, and a larger one follows the code of its type.
    pub fn number(&mut self) -> Parsed<i128> {
        Ok(match self.u16()? {
            small @ ..0x8000 => small.into(),
            0x8000 => self.0.try_get_i8()?.into(),
            0x8001 => self.0.try_get_i16_le()?.into(),
            0x8002 => self.u16()?.into(),
            0x8003 => self.0.try_get_i32_le()?.into(),
            0x8004 => self.u32()?.into(),
            0x8009 => self.0.try_get_i64_le()?.into(),
            0x800a => self.0.try_get_u64_le()?.into(),
            _ => return Err("a number is of an unknown kind".into()),
        })
    }

    /// A size or an offset.
    pub fn size(&mut self) -> Parsed<u64> {
        crate::debug::definitions::bounded_size(u64::try_from(self.number()?).map_err(|_| "a size is negative")?)
    }

    /// A record that grew too long has lost the end of its last name.
    pub fn name(&mut self) -> RawName<'a> {
        let (name, rest) = self.0.split_at(memchr::memchr(0, self.0).unwrap_or(self.0.len()));
        self.0 = rest.get(1..).unwrap_or_default();
        RawName(name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RawName<'a>(pub &'a [u8]);

impl<'a> RawName<'a> {
    pub fn text(self) -> Cow<'a, str> {
        printable(self.0)
    }
}

/// The types of a PDB, or the ids that go with them.
#[derive(Default)]
pub struct RecordStream {
    pub bytes: Bytes,
    starts: Vec<u32>,
}

impl RecordStream {
    pub fn new(bytes: Bytes) -> Parsed<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut header = Cursor(&bytes);
        let (mut at, first, end) = (header.skip(4)?.u32()? as usize, header.u32()?, header.u32()?);
        if first != TypeIndex::FIRST && first != end {
            return Err("its types are numbered in an unknown way".into());
        }
        let mut starts = Vec::new();
        for _ in first..end {
            starts.push(u32::try_from(at).map_err(|_| "its types take more than 4 GiB")?);
            at += 2 + usize::from(Cursor(&bytes).skip(at)?.u16()?);
        }
        if at > bytes.len() { Err("its last type is cut short".into()) } else { Ok(Self { bytes, starts }) }
    }

    pub fn indices(&self) -> impl Iterator<Item = TypeIndex> + use<> {
        (TypeIndex::FIRST..).take(self.starts.len()).map(TypeIndex)
    }

    /// The kind of a record, and its contents.
    pub fn raw(&self, index: TypeIndex) -> Parsed<(u16, Cursor<'_>)> {
        let start = index.0.checked_sub(TypeIndex::FIRST).and_then(|number| self.starts.get(number as usize));
        let mut rest = Cursor(&self.bytes[*start.ok_or("a type is not in the file")? as usize..]);
        let length = rest.u16()?;
        let mut record = Cursor(&rest.0[..length.into()]);
        Ok((record.u16()?, record))
    }

    pub fn record(&self, index: TypeIndex) -> Parsed<TypeRecord<'_>> {
        if index.0 < TypeIndex::FIRST {
            return Ok(TypeRecord::BuiltIn(index));
        }
        let (kind, mut rest) = self.raw(index)?;
        Ok(match kind {
            LF_MODIFIER => TypeRecord::Modified { of: rest.index()?, qualifiers: Qualifiers(rest.u16()?) },
            LF_POINTER => TypeRecord::Pointer(PointerRecord::read(rest)?),
            LF_PROCEDURE | LF_MFUNCTION => TypeRecord::Function(FunctionRecord::read(kind, rest)?),
            LF_ARRAY => TypeRecord::Array { of: rest.index()?, bytes: rest.skip(4)?.size()? },
            LF_BITFIELD => TypeRecord::Bitfield { of: rest.index()?, width: rest.u8()?, position: rest.u8()? },
            _ => Tagged::read(kind, rest)?.map_or(TypeRecord::Other, TypeRecord::Tagged),
        })
    }

    pub fn arguments(&self, list: TypeIndex) -> Parsed<Vec<TypeIndex>> {
        let (LF_ARGLIST, mut rest) = self.raw(list)? else { return Err("a function has no parameter list".into()) };
        (0..rest.u32()?).map(|_| rest.index()).collect()
    }
}

const LF_MODIFIER: u16 = 0x1001;
const LF_POINTER: u16 = 0x1002;
const LF_PROCEDURE: u16 = 0x1008;
const LF_MFUNCTION: u16 = 0x1009;
const LF_ARGLIST: u16 = 0x1201;
const LF_BITFIELD: u16 = 0x1205;
const LF_ARRAY: u16 = 0x1503;
const LF_CLASS: u16 = 0x1504;
const LF_STRUCTURE: u16 = 0x1505;
const LF_UNION: u16 = 0x1506;
const LF_ENUM: u16 = 0x1507;
const LF_INTERFACE: u16 = 0x1519;
// The same with 32 bits of properties, since Visual Studio 2019.
const LF_CLASS2: u16 = 0x1608;
const LF_STRUCTURE2: u16 = 0x1609;
const LF_UNION2: u16 = 0x160a;
const LF_INTERFACE2: u16 = 0x160b;

#[derive(Clone, Copy)]
pub enum TypeRecord<'a> {
    BuiltIn(TypeIndex),
    Modified { of: TypeIndex, qualifiers: Qualifiers },
    Pointer(PointerRecord),
    Function(FunctionRecord),
    Array { of: TypeIndex, bytes: u64 },
    Bitfield { of: TypeIndex, width: u8, position: u8 },
    Tagged(Tagged<'a>),
    Other,
}

#[derive(Clone, Copy, Default)]
pub struct Qualifiers(u16);

impl Qualifiers {
    pub fn is_const(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        [(1, "const"), (2, "volatile")].into_iter().filter(move |(bit, _)| self.0 & bit != 0).map(|(_, word)| word)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PointerMode {
    Plain,
    Reference,
    RvalueReference,
    ToData(TypeIndex),
    ToFunction(TypeIndex),
}

#[derive(Clone, Copy)]
pub struct PointerRecord {
    pub to: TypeIndex,
    pub mode: PointerMode,
    pub qualifiers: Qualifiers,
    /// `None` where it is left to the machine.
    pub size: Option<u64>,
    /// For `this`: the `&` or `&&` behind its function's parameters.
    pub function_reference: &'static str,
}

impl PointerRecord {
    fn read(mut rest: Cursor) -> Parsed<Self> {
        let (to, attributes) = (rest.index()?, rest.u32()?);
        let bit = |number: u32| (attributes >> number & 1) as u16;
        Ok(Self {
            to,
            mode: match attributes >> 5 & 7 {
                1 => PointerMode::Reference,
                2 => PointerMode::ToData(rest.index()?),
                3 => PointerMode::ToFunction(rest.index()?),
                4 => PointerMode::RvalueReference,
                _ => PointerMode::Plain,
            },
            qualifiers: Qualifiers(bit(10) | bit(9) << 1),
            size: Some(u64::from(attributes >> 13 & 0x3f)).filter(|size| *size > 0),
            function_reference: ["", "&", "&&", ""][usize::from(bit(20) | bit(21) << 1)],
        })
    }
}

#[derive(Clone, Copy)]
pub struct FunctionRecord {
    pub result: TypeIndex,
    pub class: Option<TypeIndex>,
    /// The type of `this`, which a static member lacks.
    pub this: Option<TypeIndex>,
    pub convention: u8,
    pub parameters: TypeIndex,
    /// How far into an object of its class `this` points.
    pub this_offset: i32,
}

impl FunctionRecord {
    fn read(kind: u16, mut rest: Cursor) -> Parsed<Self> {
        let result = rest.index()?;
        let is_member = kind == LF_MFUNCTION;
        let (class, this) = if is_member { (Some(rest.index()?), Some(rest.index()?)) } else { (None, None) };
        Ok(Self {
            result,
            class,
            this: this.filter(|this| ![TypeIndex::NONE, TypeIndex::VOID].contains(this)),
            convention: rest.u8()?,
            parameters: rest.skip(3)?.index()?,
            this_offset: if is_member { rest.u32()? as i32 } else { 0 },
        })
    }
}

#[derive(Clone, Copy)]
pub enum Tag {
    Class { kind: ClassKind, size: u64 },
    Enum { underlying: TypeIndex },
}

/// A class, a union or an enum.
#[derive(Clone, Copy)]
pub struct Tagged<'a> {
    pub tag: Tag,
    properties: u16,
    pub fields: TypeIndex,
    pub name: RawName<'a>,
    /// As RTTI has it: `.?AUShape@geo@@`.
    pub unique_name: Option<RawName<'a>>,
}

impl<'a> Tagged<'a> {
    /// `None` for a record of another kind.
    pub fn read(kind: u16, mut rest: Cursor<'a>) -> Parsed<Option<Self>> {
        let class = match kind {
            LF_CLASS | LF_CLASS2 => Some(ClassKind::Class),
            LF_STRUCTURE | LF_STRUCTURE2 | LF_INTERFACE | LF_INTERFACE2 => Some(ClassKind::Struct),
            LF_UNION | LF_UNION2 => Some(ClassKind::Union),
            LF_ENUM => None,
            _ => return Ok(None),
        };
        let is_wide = kind >= LF_CLASS2;
        let properties = if is_wide { rest.u32()? as u16 } else { rest.skip(2)?.u16()? };

        let (tag, fields) = match class {
            None => (Tag::Enum { underlying: rest.index()? }, rest.index()?),
            Some(kind) => {
                let fields = rest.index()?;
                // The list of derived classes and the shape of the vftable, and in the wide form a count of the fields.
                rest.skip(if kind == ClassKind::Union { 0 } else { 8 })?;
                is_wide.then(|| rest.number()).transpose()?;
                (Tag::Class { kind, size: rest.size()? }, fields)
            }
        };
        let name = rest.name();
        Ok(Some(Self { tag, properties, fields, name, unique_name: (properties & 0x200 != 0).then(|| rest.name()) }))
    }

    pub fn is_declaration(&self) -> bool {
        self.properties & 0x80 != 0
    }

    /// It has constructors or a destructor. clang leaves the mark off a trivial class that declares them.
    pub fn has_structors(&self) -> bool {
        self.properties & 0x2 != 0
    }

    /// It is defined in a function.
    pub fn is_local(&self) -> bool {
        self.properties & 0x100 != 0
    }

    /// It is a SIMD vector, such as `__m128`.
    pub fn is_intrinsic(&self) -> bool {
        self.properties & 0x2000 != 0
    }

    pub fn is_class(&self) -> bool {
        matches!(self.tag, Tag::Class { .. })
    }

    /// What a declaration shares with its definition. The keyword in a unique name may differ between the two.
    pub fn key(&self) -> &'a [u8] {
        self.unique_name.map_or(self.name.0, |unique| unique.0.get(".?AU".len()..).unwrap_or(unique.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_small_or_follows_its_kind() {
        let mut rest = Cursor(&[0xff, 0x7f, 0x00, 0x80, 0xfe, 0x04, 0x80, 0, 0, 0, 0x80, 0x04, 0x80, 1]);
        assert_eq!([(); 3].map(|()| rest.number().unwrap()), [0x7fff, -2, 1 << 31]);
        assert!(rest.number().is_err());
    }

    #[test]
    fn a_stream_that_claims_more_types_than_it_holds_is_refused() {
        let stream = |end: u32| {
            let header = [0, 16, TypeIndex::FIRST, end].map(u32::to_le_bytes).concat();
            RecordStream::new([&header[..], &[2, 0, 0x01, 0x10]].concat().into())
        };
        assert!(stream(0x1001).is_ok());
        assert!(stream(u32::MAX).is_err());
    }
}
