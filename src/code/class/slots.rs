//! Which slots of a table are destructors and thunks, and the size that a deleting destructor states.

use super::object::{ObjectUse, StoredVptr};
use super::{SlotOutline, VtableOutline};
use crate::base::limits;
use crate::code::Code;
use crate::code::function::{Anchor, CallSite, Summary, Tracked};
use crate::code::reader::Callee;
use crate::loader::{Address, Platform};
use crate::model::SlotRole;
use crate::symbols::Runtime;

#[derive(Default)]
pub struct SlotFacts {
    pub role: Option<SlotRole>,
    pub deleted: Option<DeletedSize>,
}

/// The size that a slot's function passes to `operator delete` with `this`.
#[derive(Clone, Copy)]
pub struct DeletedSize {
    pub bytes: u64,
    pub instruction: Address,
    pub trust: DeleteTrust,
}

/// `virtual void release() { delete this; }` passes the size of its own class, in a derived class's table too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeleteTrust {
    /// The function is surely the deleting destructor.
    Sure,
    /// It is that, unless the class is seen to be larger.
    Likely,
    Doubtful,
}

/// A call that frees the complete object.
struct Deletion {
    bytes: Option<u64>,
    instruction: Address,
    /// The callee has no symbol, and only looks like a sized delete.
    is_guessed: bool,
    /// Every path ends with it.
    is_unconditional: bool,
    /// Under Microsoft's ABI a deleting destructor takes a flag, and returns the object that it has freed.
    has_microsofts_form: bool,
}

pub fn read(code: &Code, table: &VtableOutline) -> Vec<SlotFacts> {
    let mut facts: Vec<SlotFacts> = Vec::new();
    for (number, slot) in table.slots.iter().enumerate() {
        // Itanium's complete destructor, if this slot is the deleting one.
        let is_free = |before: &usize| !is_microsoft(code) && facts[*before].role != Some(SlotRole::DeletingDestructor);
        let before = number.checked_sub(1).filter(is_free);
        let (own, is_deleting) = read_slot(code, table, slot, before.map(|before| &table.slots[before]));
        if let Some(before) = before.filter(|before| is_deleting && !table.slots[*before].is_named) {
            facts[before].role = own.role.filter(|role| *role == SlotRole::Thunk).or(Some(SlotRole::Destructor));
        }
        facts.push(own);
    }
    facts
}

fn is_microsoft(code: &Code) -> bool {
    code.image.machine.platform == Platform::Msvc
}

/// Also says whether it is the deleting destructor, or a thunk to that.
fn read_slot(
    code: &Code,
    table: &VtableOutline,
    slot: &SlotOutline,
    before: Option<&SlotOutline>,
) -> (SlotFacts, bool) {
    let Some(function) = slot.function.filter(|_| !slot.is_named || slot.is_named_deleting) else {
        return (SlotFacts { role: slot.named_role, deleted: None }, false);
    };
    let this = ObjectUse::new(code, function, Anchor::THIS);
    let deletion = deletion(code, &this, table.vptr_offset, limits::CALL_DEPTH);
    let trust = deletion.as_ref().and_then(|deletion| match () {
        () if slot.is_named => Some(DeleteTrust::Sure),
        () if is_microsoft(code) => deletion.has_microsofts_form.then_some(DeleteTrust::Sure),
        () => trust_of_pair(code, before?.function, function, deletion),
    });
    let is_deleting = slot.is_named || trust.is_some_and(|trust| trust < DeleteTrust::Doubtful);
    let role = match () {
        () if slot.is_named => slot.named_role,
        () if table.vptr_offset != 0 && is_thunk(&this, is_microsoft(code)) => Some(SlotRole::Thunk),
        () => is_deleting.then_some(SlotRole::DeletingDestructor),
    };
    let deleted = deletion.zip(trust).and_then(|(deletion, trust)| {
        let trust = if deletion.is_guessed && !is_microsoft(code) { DeleteTrust::Doubtful } else { trust };
        Some(DeletedSize { bytes: deletion.bytes?, instruction: deletion.instruction, trust })
    });
    (SlotFacts { role, deleted }, is_deleting)
}

/// `offset` is that of `this` in the complete object.
fn deletion(code: &Code, this: &ObjectUse, offset: i64, depth: usize) -> Option<Deletion> {
    let summary = &this.summary;
    let frees = |call: &CallSite| {
        let size = call.arguments[code.convention.first_plain_argument + 1].number();
        let size = size.map(|size| size as u64).filter(|size| is_object_size(code, *size));
        let (bytes, is_guessed) = match call.runtime {
            Some(Runtime::SizedFree) => (size, false),
            Some(Runtime::Free) => (None, false),
            None if forwards_pointer(code, call.callee?) && (size.is_some() || summary.tests_flag) => {
                (size, !is_sized_delete(code, call.callee?))
            }
            _ => return None,
        };
        Some(Deletion {
            bytes,
            instruction: call.instruction,
            is_guessed,
            is_unconditional: summary.last_callee == call.callee,
            has_microsofts_form: summary.tests_flag || this.offset_of(summary.result).is_some(),
        })
    };
    let with_object = summary.calls.iter().filter(|call| this.passed_first(call) == Some(-offset));
    with_object.filter_map(frees).max_by_key(|deletion| deletion.bytes.is_some()).or_else(|| {
        let (passed, call) = only_jump(this)?;
        let inner = ObjectUse::new(code, call.callee?.address()?, Anchor::THIS);
        deletion(code, &inner, offset + passed, depth.checked_sub(1)?)
    })
}

/// An object with a vptr is a whole number of words.
pub fn is_object_size(code: &Code, bytes: u64) -> bool {
    bytes > 0 && bytes < limits::TOP_OFFSET && bytes.is_multiple_of(code.word())
}

/// A sized delete only hands its pointer on. That is how it is told where it is linked in without a symbol.
fn forwards_pointer(code: &Code, callee: Callee) -> bool {
    let Some(pointer) = unnamed_with_pointer(code, callee) else { return false };
    let Summary { touches, calls, .. } = &*pointer.summary;
    touches.is_empty() && calls.len() <= 1 && calls.iter().all(|call| pointer.passed_first(call) == Some(0))
}

fn unnamed_with_pointer<'a>(code: &Code<'a>, callee: Callee) -> Option<ObjectUse<'a>> {
    let function = callee.address().filter(|_| code.names(callee).next().is_none())?;
    Some(ObjectUse::new(code, function, Anchor::Argument(code.convention.first_plain_argument as u32)))
}

/// The standard library's calls the plain `operator delete`, which calls `free`.
fn is_sized_delete(code: &Code, callee: Callee) -> bool {
    let forwarded = |callee| {
        let pointer = unnamed_with_pointer(code, callee).filter(|_| forwards_pointer(code, callee))?;
        pointer.summary.calls.first().copied()
    };
    forwarded(callee).and_then(|plain| forwarded(plain.callee?)).is_some_and(|last| last.runtime == Some(Runtime::Free))
}

/// The tail call of a function that does nothing else, with the offset that it passes as `this`.
fn only_jump<'a>(this: &'a ObjectUse) -> Option<(i64, &'a CallSite)> {
    let [call] = &this.summary.calls[..] else { return None };
    let is_idle = this.summary.touches.len() <= usize::from(this.summary.reads_vtordisp);
    this.offset_of(call.arguments[0]).filter(|_| call.is_tail && is_idle).map(|passed| (passed, call))
}

/// Under Itanium only a thunk reaches back from its base. Under Microsoft's ABI an overrider does so itself.
fn is_thunk(this: &ObjectUse, is_microsoft: bool) -> bool {
    if is_microsoft {
        return only_jump(this).is_some_and(|(passed, _)| passed < 0 || this.summary.reads_vtordisp);
    }
    let mut offsets = this.touches().map(|(offset, _)| offset).chain(this.method_calls().map(|(_, passed, _)| passed));
    // A virtual thunk reads the vptr, adds what it finds before that, and jumps on.
    let reads_only_vptr = matches!(&this.summary.touches[..], [vptr] if vptr.place.offset == 0 && vptr.is_dereferenced);
    let is_virtual = reads_only_vptr && this.summary.last_callee.is_some() && this.method_calls().next().is_none();
    is_virtual || offsets.any(|offset| offset < 0)
}

/// Under Itanium the deleting destructor comes right after the complete one, and does all that that does.
fn trust_of_pair(
    code: &Code,
    complete: Option<Address>,
    deleting: Address,
    deletion: &Deletion,
) -> Option<DeleteTrust> {
    if !deletion.is_unconditional {
        return None;
    }
    let Some(complete) = complete else { return Some(DeleteTrust::Doubtful) };
    let [first, second] = [complete, deleting].map(|function| ObjectUse::new(code, function, Anchor::THIS));

    let sets_table = first.vptrs_at(0).iter().any(|vptr| matches!(vptr, StoredVptr::Table(_)));
    let calls_first = second.summary.calls.iter().any(|call| call.callee == Some(Callee::Here(complete)));
    // A class has a destructor of its own, so one that another table holds too is inherited or folded.
    let is_shared = || code.pointers_to(deleting).nth(1).is_some();
    let may_fill_result = code.convention.has_result_before_this && first.summary.result == Tracked::at(Anchor::THIS);
    Some(match () {
        () if sets_table && !may_fill_result => DeleteTrust::Sure,
        () if (calls_first || is_part_of(&first, &second)) && !is_shared() => DeleteTrust::Likely,
        () if sets_table => DeleteTrust::Likely,
        () => DeleteTrust::Doubtful,
    })
}

/// Whether the second function reads all that the first one reads, and calls more.
fn is_part_of(first: &ObjectUse, second: &ObjectUse) -> bool {
    let reads = |this: &ObjectUse| -> std::collections::BTreeSet<_> {
        this.touches().filter(|(_, touch)| touch.stored.is_none()).map(|(offset, _)| offset).collect()
    };
    let returns_constant = first.summary.result.number().is_some() && first.summary.touches.is_empty();
    !returns_constant && reads(first).is_subset(&reads(second))
}
