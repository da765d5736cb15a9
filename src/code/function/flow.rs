//! What each event does to the state, and what of that goes into the summary.

use super::convention::{ARGUMENTS, ArgumentPlace};
use super::state::State;
use super::summary::{Anchor, CallSite, Pointer, StaticStore, Summary, Touch, Tracked};
use crate::code::Code;
use crate::code::decode::{Event, MemoryOperand, Operand, Reg};
use crate::code::reader::Callee;
use crate::loader::Address;
use crate::symbols::Runtime;

const ENTRY_STACK: Anchor = Anchor::Stack(0);
const VTORDISP_BYTES: u8 = 4;

/// Past this distance, what was loaded is an index into a table, and no pointer.
const POINTEE_BYTES: i32 = 1 << 16;

#[derive(PartialEq, Eq)]
pub enum Returns {
    Perhaps,
    Never,
}

/// What the paths that leave the function agree on.
#[derive(Clone, Copy)]
struct Exit {
    result: Tracked,
    last_callee: Tracked,
}

pub struct Flow<'a> {
    pub code: Code<'a>,
    /// That of the current event.
    pub instruction: Address,
    summary: Summary,
    exit: Option<Exit>,
    /// How often the stack pointer has been lost.
    stack_moves: u32,
}

impl<'a> Flow<'a> {
    pub fn new(code: Code<'a>) -> Self {
        Self { code, instruction: Address(0), summary: Summary::default(), exit: None, stack_moves: 0 }
    }

    fn word(&self) -> u8 {
        self.code.word() as u8
    }

    /// Where a word of the arguments lies, if the first is at `first`.
    fn stack_argument(&self, first: Tracked, index: u8) -> Option<Pointer> {
        first.plus(i64::from(index * self.word())).pointer()
    }

    pub fn entry_state(&self) -> State {
        let (mut state, stack) = (State::new(), Tracked::at(ENTRY_STACK));
        state.set(self.code.convention.stack, stack);
        for (number, passed) in (0..).zip(self.code.convention.arguments) {
            let value = Tracked::at(Anchor::Argument(number));
            match passed {
                ArgumentPlace::In(reg) => state.set(reg, value),
                // The return address comes first.
                ArgumentPlace::OnStack(index) => {
                    self.stack_argument(stack, index + 1)
                        .into_iter()
                        .for_each(|at| state.store(at, self.word(), value));
                }
            }
        }
        state
    }

    pub fn finish(mut self) -> Summary {
        if let Some(exit) = self.exit {
            (self.summary.result, self.summary.last_callee) = (exit.result, self.callee(exit.last_callee).0);
        }
        self.summary.touches.shrink_to_fit();
        self.summary.calls.shrink_to_fit();
        self.summary
    }

    pub fn apply(&mut self, state: &mut State, event: Event) {
        let (to, value) = match event {
            Event::Set(to, from) => (to, state.value_of(from)),
            Event::Add(to, left, right) => match (state.value_of(left), state.value_of(right)) {
                (value, Tracked::Number(amount)) | (Tracked::Number(amount), value) => (to, value.plus(amount)),
                _ => (to, Tracked::Unknown),
            },
            Event::Subtract(to, left, right) => (to, self.difference(state.value_of(left), state.value_of(right))),
            Event::Load(to, memory) => (to, self.load(state, memory)),
            Event::Store(memory, from) => return self.store(state, memory, state.value_of(from)),
            Event::UseAs(reg, usage) => {
                return self.read_into(state.get(reg)).into_iter().for_each(|read| read.usage = usage);
            }
            Event::Compare(left, right) => {
                self.summary.guesses_callee |= [left, right].iter().any(|side| self.is_function(state.value_of(*side)));
                return;
            }
            Event::TestLowestBit(reg) => {
                self.summary.tests_flag |= state.get(reg) == Tracked::at(Anchor::Argument(1));
                return;
            }
            _ => return,
        };
        match to == self.code.convention.stack && value.pointer().is_none() {
            true => self.lose_stack(state),
            false => state.set(to, value),
        }
    }

    fn is_function(&self, value: Tracked) -> bool {
        let is_code = |number| self.code.image.text_at(self.code.address(number)).is_some();
        value.number().is_some_and(is_code) || matches!(value, Tracked::Import(_))
    }

    /// What is pushed from here on can still be followed.
    fn lose_stack(&mut self, state: &mut State) {
        self.stack_moves += 1;
        state.set(self.code.convention.stack, Tracked::at(Anchor::Stack(self.stack_moves)));
    }

    /// The read that gave a value.
    fn read_into(&mut self, value: Tracked) -> Option<&mut Touch> {
        let Anchor::Loaded(index) = value.pointer()?.anchor else { return None };
        self.summary.touches.get_mut(index as usize)
    }

    /// A vtordisp is 0 in a finished object.
    fn difference(&mut self, left: Tracked, right: Tracked) -> Tracked {
        let before = left.plus(-i64::from(VTORDISP_BYTES)).pointer();
        if self.read_into(right).is_some_and(|read| Some(read.place) == before && read.width == VTORDISP_BYTES) {
            self.summary.reads_vtordisp = true;
            return left;
        }
        right.number().map_or(Tracked::Unknown, |amount| left.plus(amount.wrapping_neg()))
    }

    fn address_of(&mut self, state: &State, memory: MemoryOperand) -> Tracked {
        let address = memory.base.map_or(Tracked::Number(0), |base| state.get(base)).plus(memory.displacement);
        if address.pointer().is_some_and(|pointer| pointer.offset.unsigned_abs() < POINTEE_BYTES as u32) {
            self.read_into(address).into_iter().for_each(|read| read.is_dereferenced = true);
        }
        address
    }

    fn load(&mut self, state: &State, memory: MemoryOperand) -> Tracked {
        match self.address_of(state, memory) {
            Tracked::Pointer(place) if place.anchor.may_be_object() => {
                self.touch(place, memory, None);
                Tracked::at(Anchor::Loaded(self.summary.touches.len() as u32 - 1))
            }
            Tracked::Pointer(place @ Pointer { anchor: Anchor::Stack(_), .. }) => state.load(place, memory.width),
            Tracked::Number(cell) if memory.width == self.word() => self.constant_pointer(self.code.address(cell)),
            _ => Tracked::Unknown,
        }
    }

    /// What a cell of the global offset table, a VTT or a pool of constants holds.
    fn constant_pointer(&self, cell: Address) -> Tracked {
        let target = self.code.image.word(cell).target().filter(|_| !self.code.image.is_variable(cell));
        match target.and_then(Callee::of) {
            Some(Callee::Here(address)) => Tracked::Number(address.0 as i64),
            Some(Callee::Import(id)) => Tracked::Import(id),
            None => Tracked::Unknown,
        }
    }

    fn store(&mut self, state: &mut State, memory: MemoryOperand, value: Tracked) {
        match (self.address_of(state, memory), value) {
            (Tracked::Pointer(place), _) if place.anchor.may_be_object() => self.touch(place, memory, Some(value)),
            (Tracked::Pointer(place @ Pointer { anchor: Anchor::Stack(_), .. }), _) => {
                let is_pushed = memory.displacement < 0 && memory.base == Some(self.code.convention.stack);
                self.summary.tables_stored_elsewhere.extend(self.table_in(value).filter(|_| !is_pushed));
                state.store(place, memory.width, value);
            }
            (Tracked::Number(place), Tracked::Number(value)) if value != 0 && memory.width == self.word() => {
                let (place, value) = (self.code.address(place), self.code.address(value));
                self.summary.static_stores.push(StaticStore { place, value });
            }
            _ => self.summary.tables_stored_elsewhere.extend(self.table_in(value)),
        }
    }

    /// The address that a value is, if a vtable can lie there.
    fn table_in(&self, value: Tracked) -> Option<Address> {
        value.number().map(|number| self.code.address(number)).filter(|at| self.code.image.may_hold_table(*at))
    }

    /// Takes only the stores of tables from a run of events that several paths share, with what one of them brings.
    /// g++ merges the ends of `new A` and `new B`, so that one instruction sets the vptr of either.
    pub fn note_shared_stores(&mut self, state: &State, events: &[(Address, Event)]) {
        const EVENTS_TRIED: usize = 8;
        let is_simple = |event: &Event| matches!(event, Event::Set(..) | Event::Add(..) | Event::Store(..));
        let run = &events[..events.iter().take(EVENTS_TRIED).take_while(|(_, event)| is_simple(event)).count()];
        let stores_register = |(_, event): &(Address, Event)| matches!(event, Event::Store(_, Operand::Reg(_)));
        if !run.iter().any(stores_register) {
            return;
        }
        let mut state = state.clone();
        for &(at, event) in run {
            self.instruction = at;
            match event {
                Event::Store(_, from) if self.table_in(state.value_of(from)).is_none() => {}
                _ => self.apply(&mut state, event),
            }
        }
    }

    fn touch(&mut self, place: Pointer, memory: MemoryOperand, stored: Option<Tracked>) {
        self.summary.touches.push(Touch {
            instruction: self.instruction,
            place,
            width: memory.width,
            usage: memory.usage,
            stored,
            is_dereferenced: false,
            calls_before: self.summary.calls.len() as u32,
        });
    }

    fn callee(&self, target: Tracked) -> (Option<Callee>, Option<Runtime>) {
        match target {
            Tracked::Number(address) => {
                let (callee, runtime) = self.code.callee(self.code.address(address));
                (Some(callee), runtime)
            }
            Tracked::Import(id) => (Some(Callee::Import(id)), self.code.runtime(Callee::Import(id))),
            _ => (None, None),
        }
    }

    pub fn call(&mut self, state: &mut State, target: Operand) -> Returns {
        if let Some(reg) = self.register_for_return_address(state.value_of(target)) {
            const CALL_BYTES: i64 = 5;
            state.set(reg, Tracked::Number(self.instruction.plus(CALL_BYTES).0 as i64));
            return Returns::Perhaps;
        }
        self.enter(state, target, state.get(self.code.convention.stack), false)
    }

    pub fn tail_call(&mut self, state: &mut State, target: Operand) {
        let above_return_address = state.get(self.code.convention.stack).plus(self.word().into());
        if self.enter(state, target, above_return_address, true) == Returns::Perhaps {
            self.leave(state);
        }
    }

    /// On i386, g++ calls `mov (%esp), %ebx; ret` to learn where its code lies.
    fn register_for_return_address(&self, target: Tracked) -> Option<Reg> {
        const THUNK_BYTES: usize = 4;
        let entry =
            self.code.address(target.number().filter(|_| self.code.image.offset_table.is_some() && self.word() == 4)?);
        let mut events = Vec::new();
        self.code.image.text_at(entry)?.decode(|at, length, own| {
            events.extend_from_slice(own);
            at.wrapping_sub(entry.0) as usize + length < THUNK_BYTES
        });
        let top = Some(self.code.convention.stack);
        match events[..] {
            [Event::Load(to, MemoryOperand { base, displacement: 0, .. }), Event::Return { .. }] if base == top => {
                Some(to)
            }
            _ => None,
        }
    }

    fn arguments(&self, state: &State, first_on_stack: Tracked) -> [Tracked; ARGUMENTS] {
        self.code.convention.arguments.map(|passed| match passed {
            ArgumentPlace::In(reg) => state.argument_in(reg),
            ArgumentPlace::OnStack(index) => {
                self.stack_argument(first_on_stack, index).map_or(Tracked::Unknown, |at| state.load(at, self.word()))
            }
        })
    }

    fn enter(&mut self, state: &mut State, target: Operand, first_on_stack: Tracked, is_tail: bool) -> Returns {
        let (convention, target) = (self.code.convention, state.value_of(target));
        let ((callee, runtime), arguments) = (self.callee(target), self.arguments(state, first_on_stack));
        if runtime == Some(Runtime::NeverReturns) {
            return Returns::Never;
        }

        let is_object = |value: &Tracked| value.pointer().is_some_and(|pointer| pointer.anchor.may_be_object());
        let has_constant = arguments[..=convention.first_plain_argument].iter().any(|value| value.number().is_some());
        let is_telling = arguments.iter().any(is_object) || has_constant && callee.is_some();
        let result = is_telling.then(|| {
            self.summary.calls.push(CallSite { instruction: self.instruction, callee, runtime, arguments, is_tail });
            Tracked::at(Anchor::Result(self.summary.calls.len() as u32 - 1))
        });

        state.note_call();
        convention.results.iter().for_each(|reg| state.set(*reg, Tracked::Unknown));
        state.set(convention.results[0], result.unwrap_or_default());
        state.set(Reg::LAST_CALLEE, target);
        // Under System V a function that returns a class by value pops the pointer to that, which is mostly to the stack.
        let may_pop_result = matches!(convention.arguments[0], ArgumentPlace::OnStack(_))
            && matches!(arguments[0], Tracked::Pointer(Pointer { anchor: Anchor::Stack(_), .. }));
        if !is_tail && (may_pop_result || convention.callee_pops && runtime.is_none()) {
            match callee.and_then(|callee| self.code.popped_bytes(callee.address()?)) {
                Some(bytes) => state.set(convention.stack, state.get(convention.stack).plus(bytes.into())),
                None => self.lose_stack(state),
            }
        }
        Returns::Perhaps
    }

    pub fn has_frame(&self, state: &State) -> bool {
        let stack = state.get(self.code.convention.stack).pointer();
        stack.is_some_and(|stack| stack.anchor == ENTRY_STACK && stack.offset != 0)
    }

    pub fn leave(&mut self, state: &State) {
        let own = Exit { result: state.get(self.code.convention.results[0]), last_callee: state.get(Reg::LAST_CALLEE) };
        let agreed = |a, b| if a == b { a } else { Tracked::Unknown };
        self.exit = Some(self.exit.map_or(own, |known| Exit {
            result: agreed(known.result, own.result),
            last_callee: agreed(known.last_callee, own.last_callee),
        }));
    }
}
