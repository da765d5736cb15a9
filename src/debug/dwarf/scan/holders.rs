//! Finds the classes that hold another off the alignment of a pointer, which may show that it is packed.

use crate::base::error::Parsed;
use crate::base::limits;
use crate::debug::dwarf::decode::class::constant;
use crate::debug::dwarf::{ClassId, Dwarf, UnitId};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct UnalignedMember {
    held: ClassId,
    holder: ClassId,
}

impl Dwarf {
    /// In a large file only the class's own unit counts, since a query does not read the others.
    pub fn holders_of(&self, class: ClassId) -> Vec<ClassId> {
        let is_large = self.size > limits::LARGE_DEBUG_BYTES;
        if !is_large {
            self.scan_all();
        }
        let home = self.home(class);
        let units = if is_large { home.0..home.0 + 1 } else { 0..self.next_unit().0 };
        let in_unit = |unit| {
            let all = self.unaligned_members(UnitId(unit));
            all[all.partition_point(|member| member.held < class)..]
                .iter()
                .take_while(move |member| member.held == class)
        };
        units.flat_map(in_unit).map(|member| member.holder).collect()
    }

    /// Of the classes that a unit is the first to define, in order. Damage is reported where such a class is read.
    fn unaligned_members(&self, id: UnitId) -> &[UnalignedMember] {
        let unit = self.unit(id);
        unit.unaligned_members.get_or_init(|| {
            let holders = (unit.first_class.0..).take(unit.notes.definitions.len()).map(ClassId);
            let mut all: Vec<_> = holders.flat_map(|holder| self.unaligned_in(holder).unwrap_or_default()).collect();
            all.sort_unstable();
            all.dedup();
            all
        })
    }

    /// Where the holder's size is off the alignment, so is a member of the next element in an array.
    fn unaligned_in(&self, holder: ClassId) -> Parsed<Vec<UnalignedMember>> {
        let (die, mut found) = (self.class_die(holder)?, Vec::new());
        let (size, word) = (die.number(gimli::DW_AT_byte_size).unwrap_or(0), die.unit.file().machine.pointer_size());
        // Most of a C++ file's classes are empty, and the standard library holds none that is packed in this way.
        if size <= 2 || die.is_standard_library() {
            return Ok(found);
        }
        for member in die.children()?.into_iter().filter(|child| child.tag() == gimli::DW_TAG_member) {
            if constant(member, gimli::DW_AT_data_member_location)?.is_some_and(|offset| (offset | size) % word != 0) {
                let held = member.held_class()?.and_then(|class| class.class_id());
                found.extend(held.map(|held| UnalignedMember { held, holder }));
            }
        }
        Ok(found)
    }
}
