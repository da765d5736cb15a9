//! Where functions are when no symbol says: unwind tables and PLT stubs.

use std::ops::Range;

use super::image::{Address, Image, Pointee};
use super::machine::Architecture;
use crate::code::decode::{InstructionSet, stub_cell};

/// The extents of functions, from the unwind tables.
#[derive(Default)]
pub struct FunctionRanges(Vec<Range<u64>>);

impl FunctionRanges {
    pub(super) fn new(mut ranges: Vec<Range<u64>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        Self(ranges)
    }

    /// The start and the length of each.
    pub(super) fn extents(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter().map(|range| (range.start, range.end.saturating_sub(range.start)))
    }

    /// The function that holds an address.
    pub fn around(&self, address: Address) -> Option<&Range<u64>> {
        let after = self.0.partition_point(|range| range.start <= address.0);
        self.0[..after].last().filter(|range| address.0 < range.end)
    }

    /// Whether the address is in the middle of a function, as a jump table's entries are.
    pub fn is_inside(&self, address: Address) -> bool {
        self.around(address).is_some_and(|range| range.start != address.0)
    }
}

impl Image {
    /// The cell that a PLT entry or the stub of an import jumps through.
    pub fn stub_cell(&self, stub: Address) -> Option<Address> {
        stub_cell(self.text_at(stub)?, self.offset_table.map(|table| table.0)).map(Address)
    }

    /// The function that a PLT stub jumps to. Relative vtables point to stubs.
    pub fn behind_stub(&self, stub: Address) -> Option<Pointee> {
        self.word(self.stub_cell(stub)?).target().filter(|target| target.symbol.is_some())
    }

    /// What a slot of a PE file stands for. It may point to a jump: one that incremental linking put
    /// before a function, or the stub of an import. An address that has a name of its own is no such jump.
    pub fn behind_jump(&self, address: Address) -> Pointee {
        let is_unnamed = self.symbols_at(address).next().is_none();
        let address = self.incremental_jump(address).filter(|_| is_unnamed).unwrap_or(address);
        let import = self.import_cell(address).and_then(|cell| self.word(cell).target());
        import.filter(|target| target.address.is_none()).unwrap_or(Pointee { address: Some(address), symbol: None })
    }

    /// Incremental linking makes a table of jumps on x86. A function that only calls another is one jump among padding.
    fn incremental_jump(&self, at: Address) -> Option<Address> {
        const JUMP_BYTES: i64 = 5;
        let jump = |at: Address| {
            let text = self.text_at(at).filter(|text| text.set != InstructionSet::Aarch64)?;
            let mut target = None;
            text.decode(|_, length, events| {
                target = events.first().filter(|event| event.ends_path() && length as i64 == JUMP_BYTES).copied();
                false
            });
            target?.destination().map(Address).filter(|target| self.is_code(*target))
        };
        jump(at).filter(|_| jump(at.plus(JUMP_BYTES)).or_else(|| jump(at.plus(-JUMP_BYTES))).is_some())
    }

    /// The cell that a stub of a PE file jumps through. On x64 a function that ends in such a jump marks it with `REX.W`.
    pub(super) fn import_cell(&self, stub: Address) -> Option<Address> {
        const REX_W: u8 = 0x48;
        let is_function =
            self.machine.architecture == Architecture::X86_64 && self.bytes_at(stub).starts_with(&[REX_W]);
        self.stub_cell(stub).filter(|_| !is_function)
    }
}
