//! Reads Microsoft's RTTI, as `rttidata.h` lays it out.

use crate::base::error::{Damage, Parsed};
use crate::base::limits;
use crate::debug::definitions::Placement;
use crate::loader::{Address, Image};
use crate::names::printable;

/// A base's descriptor links to that base's own hierarchy.
const HAS_HIERARCHY: i64 = 0x40;

/// The field of 32 bits with this number.
fn field(image: &Image, start: Address, number: i64) -> Option<i64> {
    image.int(start.plus(4 * number), 4)
}

/// On 64-bit machines a link counts from the image's base.
fn link(image: &Image, start: Address, number: i64) -> Option<Address> {
    let stored = field(image, start, number)? as u32;
    Some(if image.machine.word == 8 { image.base().plus(stored.into()) } else { Address(stored.into()) })
}

/// The decorated name in a `type_info`, behind its vfptr and a spare word: `Shape@geo@@` for `.?AUShape@geo@@`.
fn decorated_name(image: &Image, type_info: Address) -> Option<String> {
    let rest = image.bytes_at(type_info.plus(2 * image.machine.word as i64)).strip_prefix(b".?A")?.get(1..)?;
    let end = memchr::memchr(0, &rest[..rest.len().min(2 * limits::DECORATED_BYTES)])?;
    Some(printable(&rest[..end]).into_owned())
}

/// The complete object locator, which the word before a vftable points to.
pub struct Locator {
    pub class: String,
    /// Where the table's vfptr lies in a complete object.
    pub offset: u64,
    pub hierarchy: Address,
}

impl Locator {
    /// `None` if something else lies there.
    pub fn read(image: &Image, at: Address) -> Option<Self> {
        let is_wide = image.machine.word == 8;
        if field(image, at, 0)? != i64::from(is_wide) || is_wide && link(image, at, 5)? != at {
            return None;
        }
        let offset = u64::try_from(field(image, at, 1)?).ok().filter(|offset| *offset <= limits::TOP_OFFSET)?;
        let (type_info, hierarchy) = (link(image, at, 3)?, link(image, at, 4)?);
        // A class is the first in its own list of bases.
        let first = link(image, link(image, hierarchy, 3)?, 0)?;
        (link(image, first, 0)? == type_info).then_some(())?;
        Some(Self { class: decorated_name(image, type_info)?, offset, hierarchy })
    }
}

pub struct RttiBase {
    pub decorated: String,
    pub placement: Placement,
    pub hierarchy: Option<Address>,
}

/// The direct bases of a class.
pub struct ClassHierarchy {
    pub bases: Vec<RttiBase>,
}

impl ClassHierarchy {
    /// The file lists the class and all its bases, each before its own, and with their number.
    pub fn read(image: &Image, at: Address) -> Parsed<Self> {
        let damaged = || Damage("its RTTI is damaged".to_owned());
        let (count, list) = field(image, at, 2).zip(link(image, at, 3)).ok_or_else(damaged)?;
        if count > limits::SUBOBJECTS as i64 {
            return Err(Damage::past_limit("base subobjects", count, limits::SUBOBJECTS));
        }
        let entry = |index| link(image, list, index).and_then(|at| read_base(image, at)).ok_or_else(damaged);

        let (mut bases, mut index) = (Vec::new(), 1);
        while index < count {
            let (base, within) = entry(index)?;
            bases.push(base);
            index += 1 + i64::from(within);
        }
        Ok(Self { bases })
    }
}

/// Also gives the number of its own bases.
fn read_base(image: &Image, at: Address) -> Option<(RttiBase, u32)> {
    let [within, offset, vbptr, vtable_offset, attributes] = [1, 2, 3, 4, 5].map(|number| field(image, at, number));
    let placement = match vbptr? {
        -1 => Placement::At(offset.filter(|offset| *offset >= 0)?),
        _ => Placement::Virtual { vtable_offset: vtable_offset? },
    };
    let hierarchy = link(image, at, 6).filter(|_| attributes.is_some_and(|flags| flags & HAS_HIERARCHY != 0));
    Some((RttiBase { decorated: decorated_name(image, link(image, at, 0)?)?, placement, hierarchy }, within? as u32))
}
