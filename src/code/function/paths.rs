//! Takes a function's blocks in the order of their addresses, each once, so the work grows only as the code does.
//!
//! A loop is thus seen in its first round. Whatever is found there is true of a path that the code has.

use std::collections::BTreeMap;

use super::body::FunctionBody;
use super::flow::{Flow, Returns};
use super::state::State;
use super::summary::{Summary, Tracked};
use crate::base::limits;
use crate::code::Code;
use crate::code::decode::{Event, Operand};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Plain,
    /// A jump leads to the event.
    Target,
    Done,
}

/// How a block is reached, surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Approach {
    Sure,
    /// From a call right before it, which may never return.
    AfterCall,
}

struct Paths<'a> {
    body: &'a FunctionBody,
    flow: Flow<'a>,
    marks: Vec<Mark>,
    /// By the position of the block's first event.
    pending: BTreeMap<(Approach, usize), Box<State>>,
    /// The state at its first switch, and the position from which further cases are looked for.
    switch: Option<(State, usize)>,
}

pub fn summarise(code: &Code, body: &FunctionBody) -> Summary {
    let mut marks = vec![Mark::Plain; body.events.len()];
    for target in body.events.iter().filter_map(|(_, event)| body.position_of(event.destination()?)) {
        marks[target] = Mark::Target;
    }
    let flow = Flow::new(*code);
    let entry = flow.entry_state();
    let mut paths = Paths { body, flow, marks, pending: BTreeMap::new(), switch: None };

    paths.reach(Approach::Sure, 0, &entry);
    while let Some((start, mut state)) = paths.next_block() {
        if paths.marks[start] != Mark::Done {
            paths.run_block(start, &mut state);
        }
    }
    paths.flow.finish()
}

impl Paths<'_> {
    fn next_block(&mut self) -> Option<(usize, Box<State>)> {
        self.pending.pop_first().map(|((_, start), state)| (start, state)).or_else(|| self.next_case())
    }

    fn reach(&mut self, arrival: Approach, position: usize, state: &State) {
        if self.marks.get(position).is_none_or(|mark| *mark == Mark::Done) {
            return;
        }
        let has_room = self.pending.len() < limits::PENDING_BLOCKS;
        match self.pending.get_mut(&(arrival, position)) {
            Some(known) => known.meet(state),
            None if has_room => _ = self.pending.insert((arrival, position), Box::new(state.clone())),
            None => {}
        }
    }

    /// A path ends here, and goes on with others.
    fn join(&mut self, arrival: Approach, position: usize, state: &State) {
        if arrival == Approach::Sure {
            self.flow.note_shared_stores(state, &self.body.events[position..]);
        }
        self.reach(arrival, position, state);
    }

    fn run_block(&mut self, start: usize, state: &mut State) {
        let mut arrival = Approach::Sure;
        for (position, &(at, event)) in self.body.events.iter().enumerate().skip(start) {
            if position > start && self.marks[position] != Mark::Plain {
                return self.join(arrival, position, state);
            }
            self.marks[position] = Mark::Done;
            arrival = if matches!(event, Event::Call(_)) { Approach::AfterCall } else { Approach::Sure };

            self.flow.instruction = at;
            match event {
                Event::Call(target) => {
                    if self.flow.call(state, target) == Returns::Never {
                        return;
                    }
                }
                Event::Branch(to) => self.jump(Operand::Number(to as i64), state),
                Event::Jump(target) => return self.jump(target, state),
                Event::Return { .. } => return self.flow.leave(state),
                Event::Stop => return,
                _ => self.flow.apply(state, event),
            }
        }
    }

    fn jump(&mut self, target: Operand, state: &State) {
        let value = state.value_of(target);
        if let Some(inside) = value.number().and_then(|to| self.body.position_of(self.flow.code.address(to).0)) {
            return self.join(Approach::Sure, inside, state);
        }
        if value == Tracked::Unknown && self.switch.is_none() {
            self.switch = Some((state.clone(), 1));
        }
        // With its frame still there, it goes to a cold part, which seldom tells anything new.
        if !self.flow.has_frame(state) {
            self.flow.tail_call(&mut state.clone(), target);
        }
    }

    /// The cases of a switch are the blocks that nothing else leads to.
    fn next_case(&mut self) -> Option<(usize, Box<State>)> {
        let (state, from) = self.switch.as_mut()?;
        let is_case = |at: &usize| self.marks[*at] == Mark::Plain && self.body.events[at - 1].1.ends_path();
        let case = (*from..self.marks.len()).find(is_case)?;
        *from = case + 1;
        Some((case, Box::new(state.clone())))
    }
}
