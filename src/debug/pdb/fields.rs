//! The list of a class's bases, members and functions, or of an enum's values.

use super::records::{Cursor, RawName, RecordStream, TypeIndex};
use crate::base::error::{Damage, Parsed};
use crate::base::limits;

const LF_FIELDLIST: u16 = 0x1203;
const LF_METHODLIST: u16 = 0x1206;
const LF_BCLASS: u16 = 0x1400;
const LF_VBCLASS: u16 = 0x1401;
const LF_IVBCLASS: u16 = 0x1402;
const LF_INDEX: u16 = 0x1404;
const LF_VFUNCTAB: u16 = 0x1409;
const LF_FRIENDCLS: u16 = 0x140a;
const LF_ENUMERATE: u16 = 0x1502;
const LF_FRIENDFCN: u16 = 0x150c;
const LF_MEMBER: u16 = 0x150d;
const LF_STMEMBER: u16 = 0x150e;
const LF_METHOD: u16 = 0x150f;
const LF_NESTTYPE: u16 = 0x1510;
const LF_ONEMETHOD: u16 = 0x1511;
const LF_NESTTYPEEX: u16 = 0x1512;
const LF_BINTERFACE: u16 = 0x151a;

/// Bytes from this one up fill the room between two fields.
const LF_PAD0: u8 = 0xf0;

#[derive(Clone, Copy)]
pub struct FieldAttributes(u16);

impl FieldAttributes {
    fn method_kind(self) -> u16 {
        self.0 >> 2 & 7
    }

    pub fn is_private(self) -> bool {
        self.0 & 3 == 1
    }

    pub fn is_public(self) -> bool {
        self.0 & 3 == 3
    }

    pub fn is_virtual(self) -> bool {
        matches!(self.method_kind(), 1 | 4..=6)
    }

    pub fn is_pure(self) -> bool {
        matches!(self.method_kind(), 5 | 6)
    }

    fn adds_slot(self) -> bool {
        matches!(self.method_kind(), 4 | 6)
    }

    /// The compiler declared it, whether or not it made the code.
    pub fn is_implicit(self) -> bool {
        self.0 & 0x120 != 0
    }
}

pub struct ListedMember<'a> {
    pub name: RawName<'a>,
    pub attributes: FieldAttributes,
    pub ty: TypeIndex,
    pub offset: u64,
}

pub struct ListedMethod<'a> {
    pub name: RawName<'a>,
    pub attributes: FieldAttributes,
    pub ty: TypeIndex,
    /// Where the slot that it adds lies in the vftable.
    pub slot_offset: Option<u64>,
}

pub enum ListedBase {
    At { class: TypeIndex, offset: u64 },
    Virtual { class: TypeIndex, is_direct: bool, vbptr: u64, index: u64 },
}

#[derive(Default)]
pub struct FieldList<'a> {
    pub bases: Vec<ListedBase>,
    pub has_vfptr: bool,
    /// Those of anonymous unions and structs stand among the others.
    pub members: Vec<ListedMember<'a>>,
    pub statics: Vec<(RawName<'a>, TypeIndex)>,
    /// The overloads of one name lie together.
    pub methods: Vec<ListedMethod<'a>>,
    pub enumerators: Vec<(RawName<'a>, i128)>,
    /// All that was read, of whatever kind.
    count: usize,
}

impl RecordStream {
    pub fn fields(&self, first: TypeIndex) -> Parsed<FieldList<'_>> {
        let (mut list, mut next) = (FieldList::default(), first);
        while next != TypeIndex::NONE {
            let (LF_FIELDLIST, mut rest) = self.raw(next)? else { return Err("its members are not listed".into()) };
            next = TypeIndex::NONE;
            while !rest.0.is_empty() {
                match rest.u16()? {
                    LF_INDEX => next = rest.skip(2)?.index()?,
                    kind => self.read_field(kind, &mut rest, &mut list)?,
                }
                rest.skip(rest.0.iter().take_while(|byte| **byte >= LF_PAD0).count())?;
                list.count_one()?;
            }
        }
        Ok(list)
    }

    fn read_field<'a>(&'a self, kind: u16, rest: &mut Cursor<'a>, list: &mut FieldList<'a>) -> Parsed<()> {
        let attributes = FieldAttributes(rest.u16()?);
        match kind {
            LF_BCLASS | LF_BINTERFACE => list.bases.push(ListedBase::At { class: rest.index()?, offset: rest.size()? }),
            LF_VBCLASS | LF_IVBCLASS => {
                let (class, vbptr, index) = (rest.index()?, rest.skip(4)?.size()?, rest.size()?);
                list.bases.push(ListedBase::Virtual { class, is_direct: kind == LF_VBCLASS, vbptr, index });
            }
            LF_VFUNCTAB => list.has_vfptr = rest.index().map(|_| true)?,
            LF_MEMBER => {
                let (ty, offset) = (rest.index()?, rest.size()?);
                list.members.push(ListedMember { name: rest.name(), attributes, ty, offset });
            }
            LF_STMEMBER => {
                let ty = rest.index()?;
                list.statics.push((rest.name(), ty));
            }
            LF_ONEMETHOD => {
                let (ty, slot_offset) = (rest.index()?, slot_offset(attributes, rest)?);
                list.methods.push(ListedMethod { name: rest.name(), attributes, ty, slot_offset });
            }
            LF_METHOD => self.read_overloads(rest.index()?, rest.name(), list)?,
            LF_ENUMERATE => {
                let value = rest.number()?;
                list.enumerators.push((rest.name(), value));
            }
            LF_NESTTYPE | LF_NESTTYPEEX | LF_FRIENDFCN => _ = rest.skip(4)?.name(),
            LF_FRIENDCLS => _ = rest.skip(4)?,
            // Nothing tells its length, and so where the next one starts.
            _ => return Err(Damage(format!("a member is of the unknown kind {kind:#x}"))),
        }
        Ok(())
    }

    fn read_overloads<'a>(&self, overloads: TypeIndex, name: RawName<'a>, list: &mut FieldList<'a>) -> Parsed<()> {
        let (LF_METHODLIST, mut rest) = self.raw(overloads)? else { return Err("its overloads are not listed".into()) };
        while !rest.0.is_empty() {
            let (attributes, ty) = (FieldAttributes(rest.u16()?), rest.skip(2)?.index()?);
            list.methods.push(ListedMethod { name, attributes, ty, slot_offset: slot_offset(attributes, &mut rest)? });
            list.count_one()?;
        }
        Ok(())
    }
}

fn slot_offset(attributes: FieldAttributes, rest: &mut Cursor) -> Parsed<Option<u64>> {
    attributes.adds_slot().then(|| rest.u32().map(u64::from)).transpose()
}

impl FieldList<'_> {
    /// This also ends a list that continues with itself.
    fn count_one(&mut self) -> Parsed<()> {
        self.count += 1;
        match self.count > limits::MEMBERS {
            true => Err(Damage::past_limit("members", self.count, limits::MEMBERS)),
            false => Ok(()),
        }
    }
}
