//! Follows an object into the functions that it is passed to.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::ClassCode;
use super::object::ObjectUse;
use super::places::Places;
use crate::base::limits;
use crate::code::Code;
use crate::code::function::{Anchor, Pointer, Touch, Tracked};
use crate::loader::Address;
use crate::model::SlotRole;
use crate::symbols::MemberFunction;

/// A function that has a pointer into the object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Visit {
    pub function: Address,
    pub anchor: Anchor,
    /// Where that points.
    pub offset: i64,
}

impl Visit {
    pub fn of(function: Address, anchor: Anchor) -> Self {
        Self { function, anchor, offset: 0 }
    }
}

/// The places that these functions and their callees use. Nearer callees come first, until the limit is reached.
pub fn walk(code: &Code, starts: impl IntoIterator<Item = Visit>) -> Places {
    let (mut places, mut seen, mut steps) = (Places::default(), FxHashSet::default(), 0);
    let mut queue: VecDeque<_> =
        starts.into_iter().filter(|visit| seen.insert(*visit)).map(|visit| (visit, 0, false)).collect();
    while let Some((visit, depth, follows_guess)) = queue.pop_front().filter(|_| steps < limits::CLASS_STEPS) {
        let object = ObjectUse::new(code, visit.function, visit.anchor);
        steps += 1 + object.summary.touches.len() + object.summary.calls.len();
        let follows_guess = follows_guess || object.summary.guesses_callee;
        object
            .touches()
            .for_each(|(offset, touch)| places.add_touch(code, visit.offset + offset, touch, follows_guess));

        for call in object.summary.calls.iter().filter(|call| call.runtime.is_none()) {
            for (number, argument) in (0..).zip(call.arguments) {
                let Some(passed) = object.offset_of(argument) else { continue };
                let offset = visit.offset + passed;
                if passed != 0 {
                    places.add_address(offset, call.instruction);
                }
                let callee = call.callee.and_then(|callee| callee.address()).filter(|_| depth < limits::CALL_DEPTH);
                let next = callee.map(|function| Visit { function, anchor: Anchor::Argument(number), offset });
                queue.extend(
                    next.filter(|next| offset >= 0 && seen.insert(*next)).map(|next| (next, depth + 1, follows_guess)),
                );
            }
        }
    }
    places
}

/// What a method does not write at the start of its object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// A vptr lies there, or the method is `const`.
    Fixed,
    Writable,
}

impl ClassCode<'_> {
    pub(super) fn used_by_methods(&self) -> &Places {
        self.used_by_methods.get_or_init(|| walk(&self.code, self.slot_visits().chain(self.method_visits())))
    }

    fn slot_visits(&self) -> impl Iterator<Item = Visit> {
        self.outline.tables.iter().zip(&self.slots).flat_map(move |(table, facts)| {
            table.slots.iter().zip(facts).filter_map(move |(slot, facts)| {
                let is_destructor = matches!(facts.role, Some(SlotRole::Destructor | SlotRole::DeletingDestructor));
                let function = slot.function?;
                let anchor = if is_destructor { Anchor::THIS } else { self.this_of(function, Start::Fixed)? };
                Some(Visit { function, anchor, offset: table.vptr_offset })
            })
        })
    }

    fn method_visits(&self) -> impl Iterator<Item = Visit> {
        let starts_with_vptr = self.outline.hidden_fields.contains(&0);
        self.outline.methods.iter().filter_map(move |method| {
            let start = if starts_with_vptr { Start::Fixed } else { Start::Writable };
            let anchor = match MemberFunction::of(&self.code.image.symbol(method.symbol).name)? {
                MemberFunction::Constructor | MemberFunction::Destructor => Anchor::THIS,
                MemberFunction::Const => self.this_of(method.address, Start::Fixed)?,
                MemberFunction::Plain => self.this_of(method.address, start)?,
                MemberFunction::PerhapsStatic { parameters } => {
                    let anchor = self.this_of(method.address, start)?;
                    (anchor == Anchor::THIS && self.uses_argument(method.address, parameters)).then_some(anchor)?
                }
            };
            Some(Visit::of(method.address, anchor))
        })
    }

    fn uses_argument(&self, function: Address, number: u32) -> bool {
        let is_it = |pointer: Pointer| pointer.anchor == Anchor::Argument(number);
        let uses = |touch: &Touch| is_it(touch.place) || touch.stored.and_then(Tracked::pointer).is_some_and(is_it);
        self.code.summary(function).touches.iter().any(uses)
    }

    /// A method that returns a class by value may get the place for that first, which it then returns.
    /// `None` where that cannot be told from `return *this`.
    fn this_of(&self, function: Address, start: Start) -> Option<Anchor> {
        if !self.code.convention.has_result_before_this {
            return Some(Anchor::THIS);
        }
        let first = ObjectUse::new(&self.code, function, Anchor::THIS);
        if first.reads_old_contents(1) {
            return Some(Anchor::THIS);
        }
        let mut budget = limits::CONSTRUCTOR_CALLS;
        if start == Start::Fixed && self.fills_result(&first, &mut budget) {
            return Some(Anchor::Argument(1));
        }
        (first.summary.result != Tracked::at(Anchor::THIS)).then_some(Anchor::THIS)
    }

    /// Whether it, or a callee, writes the first bytes of something that it returns or that gets no vptr.
    fn fills_result(&self, first: &ObjectUse, budget: &mut usize) -> bool {
        let is_returned = first.summary.result == Tracked::at(Anchor::THIS);
        let mut writes = first.touches().filter(|(offset, touch)| *offset == 0 && touch.stored.is_some());
        if let Some((_, write)) = writes.next() {
            return is_returned || first.stored_vptr(write).is_none();
        }
        let passed_on = first.method_calls().filter(|(_, passed, _)| *passed == 0);
        passed_on.filter_map(|(.., call)| call.callee?.address()).take(1).any(|callee| {
            *budget = budget.saturating_sub(1);
            *budget > 0 && self.fills_result(&ObjectUse::new(&self.code, callee, Anchor::THIS), budget)
        })
    }
}
