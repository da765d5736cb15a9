//! What one function does with the objects that it is given or allocates. It depends on no other function's summary.

use super::convention::ARGUMENTS;
use crate::code::decode::Usage;
use crate::code::reader::Callee;
use crate::loader::{Address, SymbolId};
use crate::symbols::Runtime;

/// A value that the function does not compute, and that pointers count from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    Argument(u32),
    /// What a call returned, by its index in [`Summary::calls`].
    Result(u32),
    /// What was read from an object, by its index in [`Summary::touches`].
    Loaded(u32),
    /// The stack pointer: 0 at the entry, and another number wherever it moves by an unknown amount.
    Stack(u32),
}

impl Anchor {
    pub const THIS: Self = Self::Argument(0);

    pub fn may_be_object(self) -> bool {
        matches!(self, Self::Argument(_) | Self::Result(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub anchor: Anchor,
    pub offset: i32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tracked {
    #[default]
    Unknown,
    /// A constant or an address.
    Number(i64),
    Pointer(Pointer),
    /// An address in or of something in another binary.
    Import(SymbolId),
}

impl Tracked {
    pub fn at(anchor: Anchor) -> Self {
        Self::Pointer(Pointer { anchor, offset: 0 })
    }

    pub fn pointer(self) -> Option<Pointer> {
        if let Self::Pointer(pointer) = self { Some(pointer) } else { None }
    }

    pub fn number(self) -> Option<i64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn plus(self, amount: i64) -> Self {
        match self {
            Self::Number(number) => Self::Number(number.wrapping_add(amount)),
            Self::Pointer(pointer) => {
                let offset = i32::try_from(amount).ok().and_then(|amount| pointer.offset.checked_add(amount));
                offset.map_or(Self::Unknown, |offset| Self::Pointer(Pointer { offset, ..pointer }))
            }
            Self::Unknown | Self::Import(_) => self,
        }
    }
}

/// A read or a write of an object.
#[derive(Debug, Clone, Copy)]
pub struct Touch {
    pub instruction: Address,
    pub place: Pointer,
    pub width: u8,
    pub usage: Usage,
    /// `None` for a read.
    pub stored: Option<Tracked>,
    /// What was read is then used as an address.
    pub is_dereferenced: bool,
    /// How many of the function's calls come before it.
    pub calls_before: u32,
}

/// A call or a tail call that is passed an object, or a constant first.
#[derive(Debug, Clone, Copy)]
pub struct CallSite {
    pub instruction: Address,
    /// `None` for a call through a pointer.
    pub callee: Option<Callee>,
    pub runtime: Option<Runtime>,
    pub arguments: [Tracked; ARGUMENTS],
    pub is_tail: bool,
}

/// A constant that is stored at a fixed address, as the vptr of a static object is.
#[derive(Debug, Clone, Copy)]
pub struct StaticStore {
    pub place: Address,
    pub value: Address,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub touches: Vec<Touch>,
    pub calls: Vec<CallSite>,
    pub static_stores: Vec<StaticStore>,
    /// The addresses of constant data that it stores in no known object: on its stack, or in memory from a pool.
    pub tables_stored_elsewhere: Vec<Address>,
    /// What it returns on every path.
    pub result: Tracked,
    /// What it calls last on every path.
    pub last_callee: Option<Callee>,
    /// It tests the lowest bit of the argument after `this`.
    pub tests_flag: bool,
    /// It compares something with the address of a function, as g++ does where it has inlined a likely overrider.
    pub guesses_callee: bool,
    /// It subtracts from `this` the vtordisp that lies before that.
    pub reads_vtordisp: bool,
}
