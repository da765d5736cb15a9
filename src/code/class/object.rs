//! One object within one function: which of the function's pointers lead into it, and the vptrs that it is given.

use std::sync::Arc;

use crate::base::limits;
use crate::code::Code;
use crate::code::function::{Anchor, CallSite, Pointer, Summary, Touch, Tracked};
use crate::code::reader::Callee;
use crate::loader::Address;
use crate::symbols::Runtime;
use crate::symbols::{self, MemberFunction};

pub struct ObjectUse<'a> {
    code: Code<'a>,
    pub summary: Arc<Summary>,
    anchor: Anchor,
}

/// What is stored where an object has its vptr.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoredVptr {
    Table(Address),
    /// A table of another binary, or one that the caller passed in a VTT.
    Other,
}

impl<'a> ObjectUse<'a> {
    pub fn new(code: &Code<'a>, function: Address, anchor: Anchor) -> Self {
        Self { code: *code, summary: code.summary(function), anchor }
    }

    /// Another object in the same function.
    pub fn other(&self, anchor: Anchor) -> Self {
        Self { code: self.code, summary: self.summary.clone(), anchor }
    }

    /// Where in the object a value points.
    pub fn offset_of(&self, value: Tracked) -> Option<i64> {
        self.offset_within(value.pointer()?, limits::CALL_DEPTH)
    }

    fn offset_within(&self, pointer: Pointer, depth: usize) -> Option<i64> {
        match pointer.anchor {
            anchor if anchor == self.anchor => Some(pointer.offset.into()),
            Anchor::Result(index) if self.code.convention.structors_return_this => {
                let (call, depth) = (self.summary.calls.get(index as usize)?, depth.checked_sub(1)?);
                let passed = self.offset_within(call.arguments[0].pointer()?, depth)?;
                self.returns_this(call.callee?, depth).then_some(passed + i64::from(pointer.offset))
            }
            _ => None,
        }
    }

    fn returns_this(&self, callee: Callee, depth: usize) -> bool {
        match callee {
            Callee::Import(_) => {
                self.code.names(callee).any(|name| symbols::is_structor(name) || MemberFunction::is_constructor(name))
            }
            Callee::Here(function) => {
                let inner = Self::new(&self.code, function, Anchor::THIS);
                inner.summary.result.pointer().and_then(|result| inner.offset_within(result, depth)) == Some(0)
            }
        }
    }

    /// The function's own reads and writes of it, each with its offset.
    pub fn touches(&self) -> impl Iterator<Item = (i64, &Touch)> {
        self.summary.touches.iter().filter_map(|touch| Some((self.offset_of(Tracked::Pointer(touch.place))?, touch)))
    }

    /// The calls that get a pointer into it as their `this`, each with its index and that offset.
    pub fn method_calls(&self) -> impl Iterator<Item = (u32, i64, &CallSite)> {
        (0..)
            .zip(&self.summary.calls)
            .filter_map(|(index, call)| Some((index, self.offset_of(call.arguments[0])?, call)))
    }

    /// The offset of what a call of a plain function gets first.
    pub fn passed_first(&self, call: &CallSite) -> Option<i64> {
        self.offset_of(call.arguments[self.code.convention.first_plain_argument])
    }

    pub fn is_freed(&self) -> bool {
        let frees = |call: &&CallSite| matches!(call.runtime, Some(Runtime::Free | Runtime::SizedFree));
        self.summary.calls.iter().filter(frees).any(|call| self.passed_first(call) == Some(0))
    }

    /// Whether it reads something that was there before: before it wrote there, or let a callee do so.
    /// Reads of fewer than `least_width` bytes do not count.
    pub fn reads_old_contents(&self, least_width: u64) -> bool {
        let first_call = self.method_calls().next().map_or(u32::MAX, |(index, ..)| index);
        let mut written = Vec::new();
        for (offset, touch) in self.touches().take_while(|(_, touch)| touch.calls_before <= first_call) {
            match touch.stored {
                Some(_) if written.len() == limits::STACK_SLOTS => return false,
                Some(_) => written.push(offset..offset + i64::from(touch.width)),
                None if u64::from(touch.width) < least_width => {}
                None if !written.iter().any(|range| range.contains(&offset)) => return true,
                None => {}
            }
        }
        false
    }

    pub fn stored_vptr(&self, touch: &Touch) -> Option<StoredVptr> {
        match touch.stored.filter(|_| u64::from(touch.width) == self.code.word())? {
            Tracked::Number(number) => {
                let address = self.code.address(number);
                // A table without functions ends at its address point.
                self.code.image.may_hold_table(address.plus(-1)).then_some(StoredVptr::Table(address))
            }
            Tracked::Pointer(Pointer { anchor: Anchor::Argument(_) | Anchor::Stack(_), .. }) => None,
            _ => Some(StoredVptr::Other),
        }
    }

    /// The vptrs that it gets at an offset, in order: those of a base's constructor, and then the function's own.
    pub fn vptrs_at(&self, offset: i64) -> Vec<StoredVptr> {
        let mut budget = limits::CONSTRUCTOR_CALLS;
        self.vptrs_within(offset, &mut budget)
    }

    fn vptrs_within(&self, offset: i64, budget: &mut usize) -> Vec<StoredVptr> {
        let at_offset = self.touches().filter(|(own, _)| *own == offset);
        let own: Vec<_> =
            at_offset.filter_map(|(_, touch)| Some((touch.calls_before, self.stored_vptr(touch)?))).collect();
        let calls_before_own = own.first().map_or(u32::MAX, |(calls_before, _)| *calls_before);

        let mut vptrs = Vec::new();
        for (_, passed, call) in self.method_calls().take_while(|(index, ..)| *index < calls_before_own) {
            let Some(Callee::Here(callee)) = call.callee.filter(|_| passed == 0 && *budget > 0) else { continue };
            *budget -= 1;
            vptrs = Self::new(&self.code, callee, Anchor::THIS).vptrs_within(offset, budget);
            if !vptrs.is_empty() {
                break;
            }
        }
        vptrs.extend(own.into_iter().map(|(_, vptr)| vptr));
        vptrs.dedup();
        vptrs
    }

    /// The vptrs that it gets from the first callee that sets any, after the function has set one itself.
    pub fn vptrs_of_later_call(&self, offset: i64) -> Vec<StoredVptr> {
        let first = self.touches().find(|(own, touch)| *own == offset && self.stored_vptr(touch).is_some());
        let calls_before = first.map_or(u32::MAX, |(_, touch)| touch.calls_before);
        let later = self.method_calls().filter(|(index, passed, _)| *index >= calls_before && *passed == 0);
        let callees = later.filter_map(|(.., call)| call.callee?.address()).take(limits::CONSTRUCTOR_CALLS);
        let mut sequences = callees.map(|callee| Self::new(&self.code, callee, Anchor::THIS).vptrs_at(offset));
        sequences.find(|vptrs| !vptrs.is_empty()).unwrap_or_default()
    }
}
