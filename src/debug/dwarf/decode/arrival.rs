//! How a function gets its parameters of class type. g++ does not state it, but says where each one lies.

use gimli::{AttributeValue, Expression, Operation, RawLocListEntry};

use crate::base::error::Parsed;
use crate::debug::definitions::{Arrival, TypeId};
use crate::debug::dwarf::{Die, Slice};
use crate::loader::Architecture;

impl<'d> Die<'d> {
    pub fn arrivals(self) -> Parsed<Vec<(TypeId, Arrival)>> {
        let mut arrivals = Vec::new();
        for parameter in self.declared_parameters()? {
            if let Some(class) = parameter.declaration()?.bare_type()?.filter(|ty| ty.is_class()) {
                arrivals.extend(parameter.arrival().map(|arrival| (class.id.into(), arrival)));
            }
        }
        Ok(arrivals)
    }

    fn arrival(self) -> Option<Arrival> {
        let mut reader = self.first_location()?.operations(self.unit.header.encoding);
        let operations: Vec<_> = std::iter::from_fn(|| reader.next().ok()?).take(3).collect();
        match operations[..] {
            [Operation::FrameOffset { .. } | Operation::RegisterOffset { .. }, Operation::Deref { .. }] => {
                Some(Arrival::ByHiddenPointer)
            }
            [Operation::RegisterOffset { register, offset: 0, .. }] if self.holds_argument(register) => {
                Some(Arrival::ByHiddenPointer)
            }
            [Operation::FrameOffset { .. }] | [Operation::Register { .. }, ..] => Some(Arrival::AsBytes),
            _ => None,
        }
    }

    /// Whether a register may hold an argument on entry, and so is no pointer into the stack.
    fn holds_argument(self, register: gimli::Register) -> bool {
        match self.unit.file().machine.architecture {
            // rdx, rcx, rsi, rdi, r8 and r9.
            Architecture::X86_64 => matches!(register.0, 1 | 2 | 4 | 5 | 8 | 9),
            Architecture::Aarch64 => register.0 < 8,
            _ => false,
        }
    }

    /// Where a parameter lies when its function starts.
    fn first_location(self) -> Option<Expression<Slice<'d>>> {
        let offset = match self.attribute(gimli::DW_AT_location)? {
            AttributeValue::Exprloc(expression) => return Some(expression),
            AttributeValue::Block(bytes) => return Some(Expression(bytes)),
            AttributeValue::SecOffset(offset) if !self.unit.file().is_split => offset,
            _ => return None,
        };
        let file = self.unit.file();
        let section = |name| file.bytes(name).ok().map(|bytes| file.slice(bytes));
        let lists = gimli::LocationLists::new(section("loc")?.into(), section("loclists")?.into());
        let mut entries = lists.raw_locations(gimli::LocationListsOffset(offset), self.unit.header.encoding).ok()?;
        loop {
            match entries.next().ok()?? {
                RawLocListEntry::AddressOrOffsetPair { data, .. }
                | RawLocListEntry::OffsetPair { data, .. }
                | RawLocListEntry::StartEnd { data, .. }
                | RawLocListEntry::StartLength { data, .. } => return Some(data),
                _ => {}
            }
        }
    }
}
