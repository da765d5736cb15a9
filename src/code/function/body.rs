//! The events of one function, in the order of their addresses.

use std::ops::Range;

use crate::base::limits;
use crate::code::Code;
use crate::code::decode::{Event, Text};
use crate::loader::Address;

/// Where no table gives the end of a function, a jump forward by more than this is taken for a tail call.
const NEAR_JUMP_BYTES: u64 = 2048;

#[derive(Default)]
pub struct FunctionBody {
    extent: Range<u64>,
    /// Each with the address of its instruction.
    pub events: Vec<(Address, Event)>,
}

impl FunctionBody {
    pub fn at(code: &Code, entry: Address) -> Self {
        let Some(text) = code.image.text_at(entry) else { return Self::default() };
        let in_table = code.caches.functions.around(entry).map(|range| range.end - entry.0);
        let known = in_table.or_else(|| code.image.symbols_at(entry).map(|symbol| symbol.size).find(|size| *size > 0));
        let length = known.map_or(usize::MAX, |length| length as usize).min(limits::FUNCTION_BYTES);
        let text = Text { bytes: &text.bytes[..length.min(text.bytes.len())], ..text };

        let mut body = Self { extent: entry.0..entry.0, events: Vec::new() };
        let (mut furthest, mut has_frame) = (entry.0, false);
        text.decode(|at, length, events| {
            body.events.extend(events.iter().map(|event| (Address(at), *event)));
            body.extent.end = at.saturating_add(length as u64);
            let Some(last) = events.last().filter(|_| known.is_none()) else { return true };

            // It ends where a path does and no branch has led further. A thunk's jump has neither a frame nor a branch before it.
            has_frame |= matches!(last, Event::Add(to, ..) | Event::Subtract(to, ..) if *to == code.convention.stack);
            let is_local_jump = |to: u64| (has_frame || furthest > at) && to.wrapping_sub(at) < NEAR_JUMP_BYTES;
            let is_own = |to: &u64| matches!(last, Event::Branch(_)) || is_local_jump(*to);
            furthest = furthest.max(last.destination().filter(is_own).unwrap_or(0));
            !last.ends_path() || furthest > at
        });
        body
    }

    /// The bytes of arguments that it takes off the stack, if it returns by itself.
    pub fn popped_bytes(&self) -> Option<u16> {
        self.events
            .iter()
            .find_map(|(_, event)| if let Event::Return { popped } = event { Some(*popped) } else { None })
    }

    pub fn bytes(&self) -> usize {
        (self.extent.end - self.extent.start) as usize
    }

    /// The first event at or after an address in the function.
    pub fn position_of(&self, address: u64) -> Option<usize> {
        let position = || self.events.partition_point(|(at, _)| at.0 < address);
        self.extent.contains(&address).then(position).filter(|position| *position < self.events.len())
    }
}
