//! The frame of a coroutine, which both compilers describe as a struct that is named after the coroutine's symbol.

use crate::debug::dwarf::Die;
use crate::names;
use crate::symbols::itanium;

/// The bare identifier that every frame gets. No program may declare it.
pub const FRAME_STEM: &str = "__CoroutineFrame";

/// The symbol of the coroutine, if this is the name that g++ or clang states for its frame.
pub fn coroutine_of(stated: &[u8]) -> Option<&[u8]> {
    // Where the assembler takes no dot in a symbol, g++ uses a dollar.
    [&b".Frame"[..], b"$Frame", b".coro_frame_ty"].iter().find_map(|suffix| stated.strip_suffix(*suffix))
}

/// `net::fetch(int)::__CoroutineFrame` for `_ZN3net5fetchEi.Frame`.
pub fn frame_name(stated: &str) -> Option<String> {
    let symbol = &stated[..coroutine_of(stated.as_bytes())?.len()];
    let Some(readable) = itanium::demangle(symbol).map(|text| itanium::spelled_out(&text)) else {
        return Some(format!("{symbol}::{FRAME_STEM}"));
    };
    // A function template's symbol spells its result type first.
    let name_start = readable.find(names::entity_name(&readable)).unwrap_or(0);
    Some(format!("{}::{FRAME_STEM}", &readable[name_start..]))
}

impl Die<'_> {
    pub fn is_coroutine_frame(self) -> bool {
        self.is_class()
            && self.name().is_ok_and(|name| name.is_some_and(|name| coroutine_of(name.as_bytes()).is_some()))
    }

    /// clang makes up a struct for each temporary in a frame, and states its alignment in bits.
    pub fn is_temporary_in_frame(self) -> bool {
        self.parent().is_ok_and(|parent| parent.is_some_and(Self::is_coroutine_frame))
    }
}
